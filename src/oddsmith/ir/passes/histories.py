"""Adds hidden state that remembers something of a trial's walk. It takes no draws."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from oddsmith.errors import Place
from oddsmith.ir.nodes import TURNS, Assign, Expr, Op, Program, StateVariable, Var, rewrite, whole
from oddsmith.ir.passes.clocks import COMPARISONS
from oddsmith.ir.types import WHOLE

_TURNS_SO_FAR = Op(WHOLE, "+", (TURNS, whole(1)))  # within a turn, `turns` has not yet counted it


@dataclass(frozen=True)
class History:
    """A variable that starts as `start` after setup, and takes in `value` after each turn."""

    var: Var
    start: Expr
    operation: Literal["or", "and", "max", "min", "+"]
    value: Expr
    is_before: bool = False  # it takes in the value from before each turn instead
    place: Place | None = field(default=None, compare=False, repr=False)


def with_histories(program: Program, histories: Iterable[History]) -> Program:
    """The same game, with these as further state. Each may read those that come before it."""
    if not (histories := tuple(dict.fromkeys(histories))):
        return program
    setup = tuple(Assign(h.var, h.start, h.place) for h in histories)
    before = tuple(_update(h, h.value) for h in histories if h.is_before)
    after = tuple(_update(h, rewrite(h.value, _within_turn)) for h in histories if not h.is_before)
    return replace(
        program,
        setup=program.setup + setup,
        turn=None if program.turn is None else before + program.turn + after,
        state=program.state + tuple(StateVariable(h.var) for h in histories),
    )


def _within_turn(expr: Expr) -> Expr | None:
    """A comparison with a constant keeps its form, so that the solver can stop counting there."""
    if isinstance(expr, Op) and expr.name in COMPARISONS and TURNS in expr.args:
        other = expr.args[expr.args[0] == TURNS]
        if other.is_constant and other.type == WHOLE:
            less = Op(WHOLE, "-", (other, whole(1)))
            return replace(expr, args=tuple(TURNS if arg == TURNS else less for arg in expr.args))
    return _TURNS_SO_FAR if expr == TURNS else None


def _update(history: History, value: Expr) -> Assign:
    var, place = history.var, history.place
    return Assign(var, Op(var.type, history.operation, (var, value), place), place)


def histories_for(reads: frozenset[str], known: Iterable[History]) -> tuple[History, ...]:
    """Those that it takes to know these variables, in their order."""
    needed: list[History] = []
    for history in reversed(list(known)):
        if history.var.name in reads:
            needed.append(history)
            reads |= history.value.reads
    return tuple(reversed(needed))
