"""What the checker knows while it works through one game's rules."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from oddsmith.errors import InputError, OddsmithError, Place, Problems
from oddsmith.frontend.effects import Effects, nodes_in
from oddsmith.frontend.optionals import can_be_optional
from oddsmith.frontend.own_names import FromParam
from oddsmith.frontend.picks import Pick
from oddsmith.frontend.piles import Pile, is_pile, on_piles
from oddsmith.frontend.referents import EITHER, MIXED, Heap, Needs, NeedsReferencesError
from oddsmith.frontend.shuffles import Unordered
from oddsmith.frontend.syntax import Code
from oddsmith.ir.evaluate import constant, constant_if_defined
from oddsmith.ir.nodes import TURNS, Assign, Expr, Op, Param, Point, Statement, Var
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.passes.histories import History
from oddsmith.ir.passes.lengths import fixed_length
from oddsmith.ir.passes.widening import widened_operands
from oddsmith.ir.types import BOOLEAN, LABEL, UNKNOWN, WHOLE, Type, Value, join, list_of
from oddsmith.limits import Limits

if TYPE_CHECKING:
    from oddsmith.frontend.growing import Growing

NEW_KINDS = 2
"""The first version of the language with whole fields among fractions, and all kinds of state."""

NESTED_IS_CONSTANT = (
    "a list or table of lists, tables or records cannot be built from variables here. Build it in "
    "'setup' or 'turn', or use flat lists."
)

_NO_NONE = " For a number or None, assign each on a line of its own: x = None, and x = 3."
_ORDERING = ("<", "<=", ">", ">=", "min", "max", "highest", "lowest")
_ENOUGH_PROBLEMS = 30
_FULL_PASSES = 4  # all passes together may do this many times limits.program_size
_LINKS_PER_LEVEL = 4  # of an expression's height, for each level of limits.nesting


_Site = tuple[object, ...]  # where in the text, in which call, and what is asked there


class FollowOnError(Exception):
    """A name is used whose assignment failed. That failure is already reported."""


@dataclass
class Frame:
    """One block or one call of a function, and the names that mean something in it."""

    code: Code
    title: str  # how messages name it
    may_draw: bool = False
    prefix: str = ""  # sets its variables apart from those of other frames
    names: dict[str, Expr] = field(default_factory=dict)  # assigned on every path to here
    gone: dict[str, str] = field(default_factory=dict)  # why a name cannot be used
    dormant: dict[str, Expr] = field(default_factory=dict)  # of setup; state only once it is read
    failed: set[str] = field(default_factory=set)
    assignments: Counter[str] = field(default_factory=Counter)
    state: frozenset[str] = frozenset()
    popped: frozenset[str] = frozenset()  # what the statement being checked changes midway
    is_reachable: bool = True
    exits: dict[int, list[dict[str, Expr]]] = field(default_factory=dict)  # the names at each Leave
    loops: list[tuple[int, int]] = field(default_factory=list)  # labels of break and continue
    returning: int | None = None  # the label of a function's end
    game: "Frame | None" = None  # of a function: the block whose variables it sees
    at_statement: dict[str, Expr] | None = None  # the names, without those of comprehensions
    body: list[ast.stmt] = field(default_factory=list)
    statement: ast.stmt | None = None  # the one being checked
    calls_midway: bool = False  # whether a record may change during it
    before_loop: frozenset[str] = frozenset()  # the names that the open loops read from before them
    walk_names: frozenset[str] = frozenset()  # in a question: the variables that a walk has


@dataclass(frozen=True)
class Mutation:
    """An assignment that in Python changes a list, and does not bind the name to another."""

    statement: Statement
    resizes: bool


class Context:
    def __init__(
        self, params: Mapping[str, Type], point: Point, limits: Limits, language: int
    ) -> None:
        self.language = language
        self.params = params
        self.point = point
        self.limits = limits
        self.functions: dict[str, tuple[ast.FunctionDef, Code]] = {}
        self.has_references = False
        self.packs_tuples = False
        self.packed_labels: dict[object, set[str]] = {}  # that each field of a tuple can hold
        self.heap = Heap(Needs(), ())
        self.bodies: dict[str, list[ast.stmt]] = {}  # the blocks of the rules, by their keys
        self.mixed_numbers: dict[str, Value] = {}  # the numbers among labels, by their text
        self.has_few_numbers = False  # whether `str` takes a shorter range of numbers
        self.has_nulls = False  # whether the rules read a param that can be null
        self.optional: frozenset[str] = frozenset()  # the names that hold a number or None
        self.wanted_optional: set[str] = set()
        self.kept: Mapping[str, str] = {}  # the turn's variables made state, and how they start
        self.wanted_kept: set[str] = set()
        self.unset: frozenset[str] = frozenset()  # the names that start as None
        self.wanted_unset: set[str] = set()
        self.renames: dict[str, str] = {}  # of the variables whose names the results keep
        self.renamed = 0  # how many of those `bodies` has
        self.mixing: set[str] = set()  # the variables that are given numbers and labels
        self.effects = Effects({})
        self.unordered = Unordered()
        self.growing: dict[str, Growing] = {}  # the lists in the state whose length changes
        self.types: dict[str, Type] = {}  # of variables; kept from one pass to the next
        self.holders: dict[str, Pile | Pick] = {}  # of the variables held in another form
        self.recorded: set[str] = set()  # dormant variables that something has read
        self.read_later: set[str] = set()  # as `recorded`, with the constants
        self.witnessed: set[str] = set()  # the lists whose length a sample game changed
        self.played_with: set[str] = set()  # the params of that game
        self.answers: dict[_Site, dict[Value, None]] = {}  # to `possible`
        self.keeps_field_kinds = False  # whether t["n"] is whole in {"n": 2, "p": 0.5}
        self.has_whole_fields = False  # whether that matters
        self._total_size = 0  # over all passes
        self.restart()

    def restart(self) -> None:
        """Begin a pass. Passes repeat until no variable's type widens."""
        self.problems = Problems()
        self.named: set[str] = set()  # params that the text names, used or not
        # The params whose values shaped the program. Those of a sample game count in all passes.
        self.consulted: set[str] = set(self.played_with)
        self.frames = [Frame(Code(""), "")]
        self.heap.restart()
        self.wants_references = False
        self.has_empty_loop = False
        self.packed_parts: dict[int, tuple[Expr, list[Expr]]] = {}  # by the tuple's id
        self.bound: list[Statement] = []  # what gives values to variables, outside the program
        self.out: list[Statement] = []
        self.calls: list[str] = []
        self.labels: set[str] = set()  # written where they become a value
        self.sought_labels: dict[str, Place] = {}  # written where they are only looked for
        self.list_types: dict[ast.AST, Type] = {}  # of the syntax that gives a list or a table
        self.mutations: dict[int, Mutation] = {}  # by the statement's id
        self.shared_arguments: set[ast.expr] = set()  # those that a call does not copy
        self.resized: set[str] = set()  # the variables whose length a method changes
        self.asserted_room = 0  # the most that an `assert len(xs) <= n` allows
        self.lengths: dict[str, int] = {}  # of the lists in the state that keep theirs
        self.clause_variables: set[str] = set()  # those that comprehensions bind
        self.assigned_in_turn: set[str] = set()
        self.bound_in_turn: set[str] = set()  # assigned as a whole
        self.asked: list[tuple[_Site, Expr]] = []
        self.new_piles: dict[str, Expr] = {}  # each variable, and a value with its keys
        self.picked: dict[str, list[Expr]] = {}  # what each recorded record is assigned
        self.histories: dict[History, History] = {}  # each as asked for, then with its variable
        self.language_needed = 1
        self.warnings: dict[Place, str] = {}
        self.has_widened = False
        self.is_in_formula = False
        self._numbers: Counter[str] = Counter()
        self._origins: dict[str, tuple[object, ...]] = {}  # the outline of each held reference
        self._size = 0
        self._depth = 0
        self._heights: dict[int, tuple[Expr, int]] = {}  # by id; each entry keeps its Expr alive

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def site(self, node: ast.AST) -> _Site:
        return self.place(node), *self.calls

    def place(self, node: ast.AST) -> Place:
        return self.frame.code.place(node)

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Locate at this node any error from within that has no place yet."""
        if len(self.problems.errors) > _ENOUGH_PROBLEMS:
            raise FollowOnError
        self._size += 1
        self._total_size += 1
        self._depth += 1
        try:
            self.limits.check("program_size", max(self._size, self._total_size // _FULL_PASSES))
            self.limits.check("nesting", self._depth // 2)
            yield
        except OddsmithError as error:
            if error.place is None:
                raise type(error)(error.message, self.place(node)) from None
            raise
        finally:
            self._depth -= 1

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    @contextmanager
    def naming(self, names: Mapping[str, Expr]) -> Iterator[None]:
        """Give the names these meanings for a while."""
        outer = self.frame.names
        self.frame.names = {**outer, **names}
        try:
            yield
        finally:
            self.frame.names = outer

    @contextmanager
    def capture(self) -> Iterator[list[Statement]]:
        """Collect the statements that the block emits, instead of emitting them."""
        outer, self.out = self.out, []
        try:
            yield self.out
        except (OddsmithError, FollowOnError):
            self.bound += self.out
            raise
        finally:
            self.out = outer

    def number(self, series: str) -> int:
        self._numbers[series] += 1
        return self._numbers[series]

    def temporary(self, type_: Type) -> Var:
        return Var(type_, f"#{self.number('temporary')}")

    def held(self, node: ast.AST, value: Expr) -> Expr:
        """The value as it is now, whatever is assigned next."""
        if value.is_constant or (isinstance(value, Var) and value.name.startswith("#")):
            return value
        if is_pile(value):
            return self.op("table", node, value.args[0], self.held(node, value.args[1]))
        var = self.temporary(value.type)
        if value.type.has_role:
            self._origins[var.name] = self._outline(value)
        self.out.append(Assign(var, value, self.place(node)))
        return var

    def once(self, node: ast.AST, value: Expr) -> Expr:
        """The value, worked out once. Where no statement can stand, it is worked out each time."""
        is_in_expression = not self.frame.may_draw or value.reads & self.clause_variables
        return value if is_in_expression else self.held(node, value)

    def length_in_state(self, items: Expr) -> int | None:
        return fixed_length(items, self.value_if_defined, self.lengths)

    def variable(self, name: str, type_: Type) -> Var:
        """The variable of that name, widened if need be to hold the type as well."""
        known = self.types.get(name, UNKNOWN)
        if type_.parts and known == LABEL and "None" in self.labels:  # it was only None so far
            known, self.has_widened = type_, True
        need_one_shape([known, type_])
        if name not in self.mixing and self._can_mix(name, known, type_):
            is_from_param = self.has_nulls and known.role == MIXED
            self.mixing.update([] if is_from_param else [name])
            self.types[name], self.has_widened = type_ if is_from_param else EITHER, True
        if known == list_of(WHOLE) and type_.is_flat_list and type_.element.role == MIXED:
            self.mixing.add(name)
            known, self.has_widened = type_, True
        joined = join(known, type_)
        if joined is None:
            is_none = "None" in self.labels and LABEL in (known, type_)
            is_none &= known.is_number or type_.is_number
            self.wanted_optional.update([name.rpartition(".")[2]] * is_none)
            raise InputError(
                f"this gives {type_.describe()} here and {known.describe()} elsewhere. "
                f"Keep to one kind, or use another name.{_NO_NONE * is_none}"
            )
        is_wider = joined != known or joined.has_role != known.has_role
        self.has_widened |= name in self.types and is_wider
        self.types[name] = joined
        return Var(joined, name)

    def _can_mix(self, name: str, known: Type, type_: Type) -> bool:
        """Whether the variable is given a number and a label, and is not just a number or None."""
        label, number = (known, type_) if known == LABEL else (type_, known)
        if label != LABEL or label.role not in ("", MIXED) or number.parts:
            return False
        if self.has_nulls and known.role == MIXED:
            return number.is_number
        is_optional = name.rpartition(".")[2] in can_be_optional(self.bodies.values())
        return number in (WHOLE, BOOLEAN) and not is_optional

    def stored(self, name: str) -> Var:
        """The variable as the program has it."""
        holder, type_ = self.holders.get(name), self.types[name]
        return Var(holder.stored_type(type_) if holder else type_, name)

    def current(self, known: Expr) -> Expr:
        """What a name stands for, with the type that its variable has by now."""
        is_variable = isinstance(known, Var) and known.name in self.types
        return self.stored(*known.reads) if is_variable else known

    def read(self, name: str) -> Expr:
        """The value of the variable."""
        holder, var = self.holders.get(name), self.stored(name)
        if name in self.growing and not self.frame.may_draw:
            return self.growing[name].items(var)
        return holder.read(var, self.types[name]) if holder else var

    def not_yet_known(self, node: ast.AST, message: str) -> Expr:
        """Note an error that a later assignment may lift, and go on so that the pass sees that."""
        self.problems.add(InputError(message, self.place(node)))
        return self.temporary(UNKNOWN)

    def record(self, name: str) -> None:
        """Make a dormant variable state, from the next pass on."""
        self.has_widened |= name not in self.recorded
        self.recorded.add(name)

    def will_change(self, name: str, table: Expr) -> None:
        """Make a pile, from the next pass on, of the table that has this name in the frame."""
        frame = self.frame
        known = frame.names.get(name)
        if known is None and name in self.params:
            raise self.copying(name)
        if table.type.fields or not table.type.element.is_single:
            raise NeedsReferencesError(f"{table.type.describe()} cannot change here.")
        variable = known.name if isinstance(known, Var) else frame.prefix + name
        if known is None:
            self.record(variable := name)
        if "#" in variable:
            raise NeedsReferencesError(
                "a loop's variable cannot be changed by key. Copy it to another name."
            )
        if not is_pile(table):
            self.new_piles.setdefault(variable, table)

    def copying(self, param: str) -> InputError:
        """From the next pass on, a variable that starts as the param takes its place."""
        nodes = nodes_in(node for body in self.bodies.values() for node in body)
        taken = {*self.params, *(node.id for node in nodes if isinstance(node, ast.Name))}
        if self.frame.may_draw and f"{param}_" not in taken:
            self.renames[param], self.has_widened = f"{param}_", True
        return InputError(f"{param!r} is a param and cannot change. Copy it to another name.")

    def meant(self, name: str) -> str:
        """The variable that a name in `until`, a question or notation stands for."""
        frame = self.frame
        if name not in self.renames or frame.names.get(name, TURNS) != TURNS:
            return name
        if name in self.params:
            is_param = isinstance(frame.statement, FromParam) or frame.title == "'repeat'"
            is_param |= self.is_in_formula or frame.title == "a default"
            return name if is_param or len(self.renames) > self.renamed else self.renames[name]
        is_of_walk = name == "turn" and name in frame.names  # as in ever(turn == 3)
        return name if is_of_walk else self.renames[name]

    def is_referring(self, name: str) -> bool:
        return (self._owner_of(name), name) in self.heap.needs.boxed

    def will_refer(self, name: str) -> None:
        """Make the name, in the next check, a reference to its list or table."""
        if self.frame.may_draw:
            self.heap.needs.boxed.add((self._owner_of(name), name))

    def _owner_of(self, name: str) -> str:
        is_local = self.calls and name in {"return", *self.effects.reach(self.calls[-1]).local}
        return self.calls[-1] if is_local else ""

    def possible(self, node: ast.AST, expr: Expr) -> list[Value]:
        """The labels or tables that the expression can give. The last pass has them all."""
        if expr.is_constant:
            return [self.value(expr)]
        site = self.place(node), self.frame.prefix, expr.type.role, self._outline(expr)
        self.asked.append((site, expr))
        found = self.answers.get(site, ())  # with 0 if a list of labels is padded with it
        return [value for value in found if expr.type != LABEL or isinstance(value, str)]

    def _outline(self, expr: Expr) -> tuple[object, ...]:
        """What stays of an expression from pass to pass, as temporaries are numbered afresh."""
        if isinstance(expr, Var) and expr.name in self._origins:
            return self._origins[expr.name]
        name = expr.name.partition("#")[0] if isinstance(expr, Var | Op) else ""
        return name, *map(self._outline, expr.parts)

    def op(self, name: str, node: ast.AST, *args: Expr) -> Expr:
        """The operation on these operands, typed by its entry in the registry."""
        if any(map(is_pile, args)):
            return on_piles(self, name, node, *args)
        if name in _ORDERING and any(arg.type.has_role and arg.type.role != "set" for arg in args):
            raise InputError("these have no order of their own. Use a field, or give a key=.")
        if self.packs_tuples:
            need_one_shape(_to_be_alike(name, [arg.type for arg in args]))
        operation, args = OPERATIONS[name], widened_operands(name, args)
        type_ = operation.signature.result_for([arg.type for arg in args])
        if type_ is None:
            given = " and ".join(arg.type.describe() for arg in args)
            raise InputError(f"{name} cannot take {given}. It takes {operation.signature}.")
        if type_.kind == "list" and type_.role and name != "if":
            type_ = replace(type_, role="")
        expr = Op(type_, name, args, self.place(node))
        is_flat = type_.is_single or type_.element.is_single
        if not (is_flat or expr.is_constant or operation.selects):
            raise NeedsReferencesError(NESTED_IS_CONSTANT)
        self.check_extent(expr)
        return expr

    def check_extent(self, expr: Expr) -> None:
        self.limits.check("program_size", expr.size)
        self.limits.check("nesting", self._height(expr) // _LINKS_PER_LEVEL)

    def _height(self, expr: Expr) -> int:
        """The depth of the expression's tree. Chains and named constants add to the text's."""
        if id(expr) not in self._heights:
            self._heights[id(expr)] = expr, 1 + max(map(self._height, expr.parts), default=0)
        return self._heights[id(expr)][1]

    def value(self, expr: Expr) -> Value:
        """The value of a constant on which the shape of the program depends."""
        self.consulted |= expr.params
        return constant(expr, self.point, self.limits)

    def value_if_defined(self, expr: Expr) -> Value | None:
        self.consulted |= expr.params
        return constant_if_defined(expr, self.point, self.limits)


def _to_be_alike(name: str, types: list[Type]) -> list[Type]:
    """The types of the operands that the operation mixes."""
    match name:
        case "list" | "concatenate" | "position":
            return types
        case "if":
            return types[1:]
        case "replace":
            return types[::2]
        case "look_up" | "has" | "get":
            return [types[0].key or UNKNOWN, types[1]]
    return []


def need_one_shape(types: list[Type]) -> None:
    """Packed tuples mix only with others of their own sort."""
    if any(type_.item for type_ in types):
        need_one_shape([type_.item or type_ for type_ in types])
    elif len({type_.shape for type_ in types if type_ != UNKNOWN}) > 1:
        raise InputError(
            "this mixes a tuple with a value of another length or kind. Write each as (a, b), "
            "with the same kinds in the same places."
        )


def need(expr: Expr, holds: bool, what: str, wanted: str) -> Expr:
    """The expression, if its type is one that `what` can take."""
    if not holds:
        hint = ""
        if wanted.startswith("a whole") and expr.type.is_number:
            hint = " Use // or round() to make it whole."
        if MIXED in (expr.type.role, expr.type.element.role):
            hint = " It is a number or a label: where it is a number, write int(x)."
        elif isinstance(expr, Param) and expr.type == LABEL:
            hint = " A param is a plain value: do any arithmetic in 'setup'."
        if expr.type.parts:
            raise InputError(f"{what} needs {wanted}, not a tuple. Take an item, as in x[0].")
        raise InputError(f"{what} needs {wanted}, not {expr.type.describe()}.{hint}")
    return expr


def need_whole(expr: Expr, what: str) -> Expr:
    return need(expr, expr.type.is_whole and not expr.type.parts, what, "a whole number")


def need_number(expr: Expr, what: str) -> Expr:
    return need(expr, expr.type.is_number and not expr.type.parts, what, "a number")
