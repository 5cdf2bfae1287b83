"""The checked `Program`: the one form that the interpreter, the kernel and the solver read.

Functions are inlined and every draw is a statement of its own, so expressions are pure.
Lists are values: changing an item assigns the whole variable.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from oddsmith.errors import Place
from oddsmith.language.types import BOOLEAN, WHOLE, Type, Value


def _place() -> Any:
    return field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Expr:
    type: Type

    @property
    def parts(self) -> tuple["Expr", ...]:
        return ()

    @cached_property
    def reads(self) -> frozenset[str]:
        """The variables that the value depends on."""
        return frozenset().union(*(part.reads for part in self.parts))

    @cached_property
    def params(self) -> frozenset[str]:
        return frozenset().union(*(part.params for part in self.parts))

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @property
    def is_constant(self) -> bool:
        """Whether the params alone decide the value, which is then exact at any size."""
        return not self.reads


@dataclass(frozen=True)
class Const(Expr):
    value: Value


@dataclass(frozen=True)
class Param(Expr):
    name: str

    @cached_property
    def params(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Var(Expr):
    name: str

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Op(Expr):
    """An entry of `operations.OPERATIONS`, or one of the lazy `and`, `or` and `if`."""

    name: str
    args: tuple[Expr, ...]
    place: Place | None = _place()

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.args


@dataclass(frozen=True)
class Clause:
    var: Var
    items: Expr
    condition: Expr


@dataclass(frozen=True)
class Each(Expr):
    """A comprehension, gathered by `list`, `sum`, `any`, `all`, `min` or `max`."""

    gather: str
    clauses: tuple[Clause, ...]
    item: Expr
    counted: bool = False  # whether its passes are loop steps: true of those a user wrote
    place: Place | None = _place()

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (*(part for c in self.clauses for part in (c.items, c.condition)), self.item)

    @cached_property
    def reads(self) -> frozenset[str]:
        inner = frozenset().union(*(part.reads for part in self.parts))
        return inner - {clause.var.name for clause in self.clauses}


TRUE = Const(BOOLEAN, True)
FALSE = Const(BOOLEAN, False)
TURNS = Var(WHOLE, "turns")


def whole(number: int) -> Const:
    return Const(WHOLE, number)


@dataclass(frozen=True)
class Roll:
    """One die, or a list of `count`. The faces are 1 to `sides` unless `faces` lists them."""

    sides: Expr | None = None
    faces: Expr | None = None
    weights: Expr | None = None
    count: Expr | None = None
    deal: bool = False  # without replacement
    reroll: str = ""  # "ro" or "rr", of results from `lowest` to `highest`
    lowest: Expr | None = None
    highest: Expr | None = None
    explode: str = ""  # "!" or "!!"

    @property
    def inputs(self) -> dict[str, Expr]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Expr)}


@dataclass(frozen=True)
class Assign:
    var: Var
    value: Expr
    place: Place | None = _place()


@dataclass(frozen=True)
class Draw:
    var: Var
    roll: Roll
    place: Place | None = _place()


@dataclass(frozen=True)
class Chance:
    var: Var
    value: Expr
    place: Place | None = _place()


@dataclass(frozen=True)
class Require:
    value: Expr
    message: str
    place: Place | None = _place()


@dataclass(frozen=True)
class If:
    value: Expr
    body: "Block"
    otherwise: "Block" = ()


@dataclass(frozen=True)
class For:
    var: Var
    value: Expr
    body: "Block"
    place: Place | None = _place()


@dataclass(frozen=True)
class Loop:
    """Repeats its body until a `Leave` ends it."""

    body: "Block"
    place: Place | None = _place()


@dataclass(frozen=True)
class Scope:
    """What `Leave` jumps to the end of: that is how break, continue and return are made."""

    label: int
    body: "Block"


@dataclass(frozen=True)
class Leave:
    label: int


Statement: TypeAlias = Assign | Draw | Chance | Require | If | For | Loop | Scope | Leave
Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True)
class StateVariable:
    var: Var
    length: int | None = None  # of a list

    @property
    def columns(self) -> list[str]:
        if self.length is None:
            return [self.var.name]
        return [f"{self.var.name}_{index}" for index in range(self.length)]


@dataclass(frozen=True, eq=False)
class Program:
    setup: Block
    turn: Block | None
    repeat: Expr | None
    until: Expr | None
    state: tuple[StateVariable, ...]
    turn_place: Place | None = None

    @cached_property
    def columns(self) -> dict[str, Type]:
        """The stored columns of the state."""
        return {
            column: part.var.type if part.length is None else WHOLE
            for part in self.state
            for column in part.columns
        }

    @cached_property
    def expressions(self) -> list[Expr]:
        statements = walk(self.setup + (self.turn or ()))
        found = [expr for statement in statements for expr in expressions_of(statement)]
        return found + [expr for expr in (self.repeat, self.until) if expr is not None]


@dataclass(frozen=True)
class Question:
    name: str
    kind: str
    values: tuple[Expr, ...]
    given: Expr
    by: tuple[Expr, ...]
    level: Expr | None  # a quantile's q
    value_names: tuple[str, ...]
    by_names: tuple[str, ...]
    place: Place | None = _place()

    @property
    def is_table(self) -> bool:
        return self.kind == "distribution" or bool(self.by)

    @property
    def columns(self) -> dict[str, Type]:
        """The value columns of its table: the groups, then a distribution's values."""
        named = list(zip(self.by_names, self.by, strict=True))
        if self.kind == "distribution":
            named += zip(self.value_names, self.values, strict=True)
        return {name: expr.type for name, expr in named}

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.given, *self.by, *self.values)

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(expr.reads for expr in self.expressions))

    @property
    def is_cumulative(self) -> bool:
        """Whether it is the distribution of one number, which has `at_least` and `at_most`."""
        return self.kind == "distribution" and [v.type.is_number for v in self.values] == [True]


Point: TypeAlias = dict[str, Value]
Number: TypeAlias = int | Fraction


def blocks_of(statement: Statement) -> tuple[Block, ...]:
    if isinstance(statement, If):
        return statement.body, statement.otherwise
    return (statement.body,) if isinstance(statement, For | Loop | Scope) else ()


def expressions_of(statement: Statement) -> tuple[Expr, ...]:
    """The statement's own expressions, without those of the blocks in it."""
    if isinstance(statement, Draw):
        return tuple(statement.roll.inputs.values())
    return () if isinstance(statement, Loop | Scope | Leave) else (statement.value,)


def target_of(statement: Statement) -> Var | None:
    return statement.var if isinstance(statement, Assign | Draw | Chance | For) else None


def walk(block: Block) -> Iterator[Statement]:
    """Every statement in the order written, nested ones included."""
    for statement in block:
        yield statement
        for inner in blocks_of(statement):
            yield from walk(inner)


def can_leave(block: Block) -> bool:
    """Whether a Leave in the block can jump out of it."""
    statements = list(walk(block))
    inner = {statement.label for statement in statements if isinstance(statement, Scope)}
    return any(isinstance(s, Leave) and s.label not in inner for s in statements)


def assigned_in(block: Block) -> dict[str, Var]:
    return {var.name: var for statement in walk(block) if (var := target_of(statement))}


def subexpressions(expr: Expr) -> Iterator[Expr]:
    yield expr
    for part in expr.parts:
        yield from subexpressions(part)


def rewrite(expr: Expr, change: Callable[[Expr], Expr | None]) -> Expr:
    """The expression with its outermost parts for which `change` gives something replaced."""
    if (changed := change(expr)) is not None:
        return changed
    if isinstance(expr, Op):
        return replace(expr, args=tuple(rewrite(arg, change) for arg in expr.args))
    if isinstance(expr, Each):
        clauses = tuple(
            Clause(c.var, rewrite(c.items, change), rewrite(c.condition, change))
            for c in expr.clauses
        )
        return replace(expr, clauses=clauses, item=rewrite(expr.item, change))
    return expr


def with_expressions(statement: Statement, change: Callable[[Expr], Expr]) -> Statement:
    if isinstance(statement, Draw):
        inputs: dict[str, Any] = {name: change(e) for name, e in statement.roll.inputs.items()}
        return replace(statement, roll=replace(statement.roll, **inputs))
    if isinstance(statement, Loop | Scope | Leave):
        return statement
    return replace(statement, value=change(statement.value))


def with_blocks(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    if isinstance(statement, If):
        return If(statement.value, change(statement.body), change(statement.otherwise))
    if isinstance(statement, For | Loop | Scope):
        return replace(statement, body=change(statement.body))
    return statement
