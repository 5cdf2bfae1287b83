"""The checked `Program`: the one form that the interpreter, the kernel and the solver read.

Functions are inlined and every draw is a statement of its own, so expressions are pure.
Lists are values: changing an item assigns the whole variable.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeAlias, assert_never

from oddsmith.caching import cached_property
from oddsmith.errors import Place
from oddsmith.ir.layout import columns_of, values_of
from oddsmith.ir.legend import Legend
from oddsmith.ir.types import BOOLEAN, FRACTION, WHOLE, Type, Value


def _place() -> Any:
    return field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class _ExprBase:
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
class Const(_ExprBase):
    value: Value


@dataclass(frozen=True)
class Param(_ExprBase):
    name: str

    @cached_property
    def params(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Var(_ExprBase):
    name: str

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Op(_ExprBase):
    """An entry of `operations.OPERATIONS`, applied to its operands."""

    name: str
    args: tuple["Expr", ...]
    place: Place | None = _place()

    @property
    def parts(self) -> tuple["Expr", ...]:
        return self.args


@dataclass(frozen=True)
class Clause:
    var: Var
    items: "Expr"
    condition: "Expr"


@dataclass(frozen=True)
class Each(_ExprBase):
    """A comprehension, whose items are gathered by one of `GATHERS`."""

    gather: str
    clauses: tuple[Clause, ...]
    item: "Expr"
    counted: bool = False  # whether each item counts against the limit on loop steps
    place: Place | None = _place()

    @property
    def parts(self) -> tuple["Expr", ...]:
        return (*(part for c in self.clauses for part in (c.items, c.condition)), self.item)

    @cached_property
    def reads(self) -> frozenset[str]:
        inner = frozenset().union(*(part.reads for part in self.parts))
        return inner - {clause.var.name for clause in self.clauses}


Expr: TypeAlias = Const | Param | Var | Op | Each
GATHERS = ("list", "sum", "any", "all", "min", "max")

TRUE = Const(BOOLEAN, True)
FALSE = Const(BOOLEAN, False)
TURNS = Var(WHOLE, "turns")


def whole(number: int) -> Const:
    return Const(WHOLE, number)


@dataclass(frozen=True)
class Roll:
    """One die, or a list of `count`. The faces are 1 to `sides` unless `faces` lists them.

    With `law`, it is instead one draw from a named law, such as "normal": see `ir/laws.py`.
    """

    sides: Expr | None = None
    faces: Expr | None = None
    weights: Expr | None = None
    count: Expr | None = None
    deal: bool = False  # without replacement
    reroll: str = ""  # "ro" or "rr", of results from `lowest` to `highest`
    lowest: Expr | None = None
    highest: Expr | None = None
    explode: str = ""  # "!" or "!!"
    explodes_from: Expr | None = None  # the lowest face that explodes; by default the top one
    explodes_once: bool = False
    law: str = ""  # "uniform" lies from `lowest` to `highest`; the others take the fields below
    mean: Expr | None = None
    sd: Expr | None = None
    tries: Expr | None = None
    chance: Expr | None = None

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
    shown: Expr | None = field(default=None, compare=False, repr=False)  # by a replay, if not `var`


@dataclass(frozen=True)
class Chance:
    var: Var
    value: Expr
    place: Place | None = _place()


@dataclass(frozen=True)
class Choose:
    """Sets `var` to the index of the option that a strategy takes. It draws nothing.

    The front end has required that there is an option, and that the side is 0 or 1.
    """

    var: Var
    options: Expr
    side: Expr  # 0 serves the objective, and 1 opposes it
    site: int  # counts the game's choices from 1; each call of a function has its own
    sees: tuple[Expr, ...] = ()  # what the strategy looks at, once `passes.choices` has found that
    names: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # variables, as written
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
    """A block that a `Leave` with its label jumps out of. It serves break, continue and return."""

    label: int
    body: "Block"


@dataclass(frozen=True)
class Leave:
    label: int


Statement: TypeAlias = Assign | Draw | Chance | Choose | Require | If | For | Loop | Scope | Leave
Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True)
class StateVariable:
    var: Var
    length: int | None = None  # of a list
    keys: tuple[Value, ...] | None = None  # of a pile, whose variable is the list of its values
    is_padded: bool = False  # whether the list may have fewer items, and blanks after them

    @cached_property
    def values(self) -> dict[str, Type]:
        """The name and the type of each single value in it."""
        places = None if self.length is None else self.keys or range(self.length)
        return values_of(self.var.name, self.var.type, places)

    @cached_property
    def columns(self) -> dict[str, Type]:
        return columns_of(self.values)


@dataclass(frozen=True, eq=False)
class Program:
    setup: Block
    turn: Block | None
    repeat: Expr | None
    until: Expr | None
    state: tuple[StateVariable, ...]
    turn_place: Place | None = None
    language: int = 1  # the first version of the language in which its rules have this meaning
    packs_tuples: bool = False  # if so, a tuple in its rules is not the same as a list
    legend: Legend = field(default_factory=Legend)

    @cached_property
    def columns(self) -> dict[str, Type]:
        """The stored columns of the state."""
        return {name: type_ for part in self.state for name, type_ in part.columns.items()}

    @cached_property
    def fractions(self) -> list[str]:
        """The fractions in the state. Each has the columns `layout.fraction_columns`."""
        return [name for part in self.state for name, t in part.values.items() if t == FRACTION]

    @cached_property
    def expressions(self) -> list[Expr]:
        statements = walk(self.setup + (self.turn or ()))
        found = [expr for statement in statements for expr in expressions_of(statement)]
        return found + [expr for expr in (self.repeat, self.until) if expr is not None]


Point: TypeAlias = dict[str, Value]
Number: TypeAlias = int | Fraction


def blocks_of(statement: Statement) -> tuple[Block, ...]:
    match statement:
        case If():
            return statement.body, statement.otherwise
        case For() | Loop() | Scope():
            return (statement.body,)
        case Assign() | Draw() | Chance() | Choose() | Require() | Leave():
            return ()
        case _:
            assert_never(statement)


def expressions_of(statement: Statement) -> tuple[Expr, ...]:
    """The statement's own expressions, without those of the blocks in it."""
    match statement:
        case Assign() | Chance() | Require() | If() | For():
            return (statement.value,)
        case Draw():
            return tuple(statement.roll.inputs.values())
        case Choose():
            return statement.options, statement.side, *statement.sees
        case Loop() | Scope() | Leave():
            return ()
        case _:
            assert_never(statement)


def target_of(statement: Statement) -> Var | None:
    match statement:
        case Assign() | Draw() | Chance() | Choose() | For():
            return statement.var
        case Require() | If() | Loop() | Scope() | Leave():
            return None
        case _:
            assert_never(statement)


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
    match expr:
        case Const() | Param() | Var():
            return expr
        case Op():
            return replace(expr, args=tuple(rewrite(arg, change) for arg in expr.args))
        case Each():
            clauses = tuple(
                Clause(c.var, rewrite(c.items, change), rewrite(c.condition, change))
                for c in expr.clauses
            )
            return replace(expr, clauses=clauses, item=rewrite(expr.item, change))
        case _:
            assert_never(expr)


def with_expressions(statement: Statement, change: Callable[[Expr], Expr]) -> Statement:
    match statement:
        case Assign() | Chance() | Require() | If() | For():
            return replace(statement, value=change(statement.value))
        case Draw():
            inputs: dict[str, Any] = {name: change(e) for name, e in statement.roll.inputs.items()}
            return replace(statement, roll=replace(statement.roll, **inputs))
        case Choose():
            options, side, *sees = map(change, expressions_of(statement))
            return replace(statement, options=options, side=side, sees=tuple(sees))
        case Loop() | Scope() | Leave():
            return statement
        case _:
            assert_never(statement)


def with_blocks(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    match statement:
        case If():
            return If(statement.value, change(statement.body), change(statement.otherwise))
        case For() | Loop() | Scope():
            return replace(statement, body=change(statement.body))
        case Assign() | Draw() | Chance() | Choose() | Require() | Leave():
            return statement
        case _:
            assert_never(statement)
