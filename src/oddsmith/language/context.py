"""What the checker knows while it works through one game's rules."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from oddsmith.errors import InputError, OddsmithError, Place, Problems
from oddsmith.language.evaluate import constant
from oddsmith.language.program import Expr, Op, Point, Statement, Var
from oddsmith.language.syntax import Code
from oddsmith.language.types import UNKNOWN, Type, Value, join
from oddsmith.limits import Limits

_ENOUGH_PROBLEMS = 30
_FULL_PASSES = 4  # all passes together may do this many times limits.program_size
_LINKS_PER_LEVEL = 4  # of an expression's height, for each level of limits.nesting
_SELECTING = ("index", "look_up", "get", "if")  # these choose among values, and build none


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
    failed: set[str] = field(default_factory=set)
    assignments: Counter[str] = field(default_factory=Counter)
    state: frozenset[str] = frozenset()
    is_reachable: bool = True
    exits: dict[int, list[dict[str, Expr]]] = field(default_factory=dict)  # names, at each Leave
    loops: list[tuple[int, int]] = field(default_factory=list)  # labels of break and continue
    returning: int | None = None  # the label of a function's end


class Context:
    def __init__(self, params: Mapping[str, Type], point: Point, limits: Limits) -> None:
        self.params = params
        self.point = point
        self.limits = limits
        self.functions: dict[str, tuple[ast.FunctionDef, Code]] = {}
        self.types: dict[str, Type] = {}  # of variables; kept from one pass to the next
        self._total_size = 0  # over all passes
        self.restart()

    def restart(self) -> None:
        """Begin a pass. Passes repeat until no variable's type widens."""
        self.problems = Problems()
        self.named: set[str] = set()  # params that the text names, even if nothing comes of it
        self.consulted: set[str] = set()  # params whose values shaped the program
        self.frame = Frame(Code(""), "")
        self.out: list[Statement] = []
        self.calls: list[str] = []
        self.labels: set[str] = set()  # written where they become a value
        self.sought_labels: dict[str, Place] = {}  # written where they are only looked for
        self.has_widened = False
        self.may_take_roots = False
        self._numbers: Counter[str] = Counter()
        self._size = 0
        self._depth = 0
        self._heights: dict[int, tuple[Expr, int]] = {}  # by id, which holding the Expr keeps valid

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
        outer, self.frame = self.frame, frame
        try:
            yield
        finally:
            self.frame = outer

    @contextmanager
    def capture(self) -> Iterator[list[Statement]]:
        """Collect the statements that the block emits, in place of emitting them."""
        outer, self.out = self.out, []
        try:
            yield self.out
        finally:
            self.out = outer

    def number(self, series: str) -> int:
        self._numbers[series] += 1
        return self._numbers[series]

    def temporary(self, type_: Type) -> Var:
        return Var(type_, f"#{self.number('temporary')}")

    def variable(self, name: str, type_: Type) -> Var:
        """The variable of that name, widened if need be to hold the type as well."""
        known = self.types.get(name, UNKNOWN)
        joined = join(known, type_)
        if joined is None:
            raise InputError(
                f"this gives {type_.describe()} here and {known.describe()} elsewhere. "
                "Keep to one kind, or use another name."
            )
        self.has_widened |= name in self.types and joined != known
        self.types[name] = joined
        return Var(joined, name)

    def op(self, name: str, type_: Type, node: ast.AST, *args: Expr) -> Op:
        expr = Op(type_, name, args, self.place(node))
        if not (type_.is_single or type_.is_flat_list or expr.is_constant or name in _SELECTING):
            raise InputError(
                "tables and lists of lists are constant: they cannot be built from draws or "
                "variables. Use flat lists."
            )
        self.check_extent(expr)
        return expr

    def check_extent(self, expr: Expr) -> None:
        self.limits.check("program_size", expr.size)
        self.limits.check("nesting", self._height(expr) // _LINKS_PER_LEVEL)

    def _height(self, expr: Expr) -> int:
        """How deep a reader recurses. Chains and named constants go deeper than their text."""
        if id(expr) not in self._heights:
            self._heights[id(expr)] = expr, 1 + max(map(self._height, expr.parts), default=0)
        return self._heights[id(expr)][1]

    def value(self, expr: Expr) -> Value:
        """The value of a constant on which the shape of the program depends."""
        self.consulted |= expr.params
        return constant(expr, self.point, self.limits)


def need(expr: Expr, holds: bool, what: str, wanted: str) -> Expr:
    """The expression, if its type is one that `what` can take."""
    if not holds:
        hint = ""
        if wanted.startswith("a whole") and expr.type.is_number:
            hint = " Use // or round() to make it whole."
        raise InputError(f"{what} needs {wanted}, not {expr.type.describe()}.{hint}")
    return expr


def need_whole(expr: Expr, what: str) -> Expr:
    return need(expr, expr.type.is_whole, what, "a whole number")


def need_number(expr: Expr, what: str) -> Expr:
    return need(expr, expr.type.is_number, what, "a number")
