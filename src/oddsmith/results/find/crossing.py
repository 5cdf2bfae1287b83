"""Finds where an answer meets its target."""

import math
import operator
from collections.abc import Callable
from itertools import pairwise

from oddsmith.ir.nodes import Number
from oddsmith.ir.values import to_float
from oddsmith.results.find.curve import Curve
from oddsmith.results.find.narrowing import Bracket, Finding, bisected, by_brent

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_JUMP = 1e-6  # of the curve's height: a larger gap beside a crossing shows that it is a jump
_FINE = 0.02  # of an interval's width: simulated answers that differ by less are alike
_WIDEN = "Widen the range with 'from' and 'to'."


def find_crossing(curve: Curve) -> Finding:
    return _equal(curve) if curve.find.goal == "==" else _least(curve)


def _side(curve: Curve, value: Number) -> int:
    """1 above the target, -1 below it, and 0 on it, to within the solver's error."""
    probe = curve[value]
    if curve.is_exact and isinstance(probe.gap, float) and probe.low <= 0 <= probe.high:
        return 0
    return (probe.gap > 0) - (probe.gap < 0)


def _equal(curve: Curve) -> Finding:
    find, grid = curve.find, curve.grid
    brackets = [(grid[0], grid[0])] if _side(curve, grid[0]) == 0 else []
    for a, b in pairwise(grid):
        if (side := _side(curve, a)) and _side(curve, b) != side:
            brackets.append(_reaching(curve, a, b, side))
    values = [
        min(reversed(pair), key=lambda value: abs(to_float(curve[value].gap))) for pair in brackets
    ]
    if not values:
        where = "above" if _side(curve, grid[0]) > 0 else "below"
        note = f"No crossing: {find.question} is {where} its target {_all_along(curve)} {_WIDEN}"
        return Finding(None, [note], is_doubtful=True)
    if not any(_side(curve, value) for value in grid):
        note = f"No crossing: {find.question} is on its target {_all_along(curve)}"
        return Finding(None, [note], is_doubtful=True)
    if values[1:]:
        note = (
            f"Several crossings: {find.question} meets its target at {_listed(curve, values)}. "
            "Narrow the range to one of them."
        )
        return Finding(None, [note], is_doubtful=True, others=values)
    (a, b), finding = brackets[0], Finding(values[0])
    gaps = [curve[value].gap for value in grid]
    if curve.step and _side(curve, b):
        finding.notes.append(
            f"No {'step' if find.step else 'whole value'} meets the target. This is the nearer of "
            f"{curve.text(a)} and {curve.text(b)}, where "
            f"{find.question} is {curve[a].answer:.6g} and {curve[b].answer:.6g}."
        )
    elif curve.is_exact and abs(to_float(curve[values[0]].gap)) > _JUMP * (max(gaps) - min(gaps)):
        finding.notes.append(
            f"No value meets the target: here {find.question} jumps from {curve[a].answer:.6g} "
            f"to {curve[b].answer:.6g}."
        )
    if not curve.is_exact:
        finding.interval = _interval(curve, a, b, _side(curve, a) or -_side(curve, grid[-1]))
    return finding


def _reaching(curve: Curve, a: Number, b: Number, side: int) -> Bracket:
    return _narrowed(curve, a, b, lambda value: _side(curve, value) != side)


def _least(curve: Curve) -> Finding:
    """The least value at which an inequality holds."""
    find, grid = curve.find, curve.grid

    def holds(value: Number) -> bool:
        return bool(_COMPARISONS[find.goal](_side(curve, value), 0))

    changes = [
        _narrowed(curve, *((b, a) if holds(a) else (a, b)), holds)
        for a, b in pairwise(grid)
        if holds(a) != holds(b)
    ]
    edges = [inside for _, inside in changes]
    if not edges:
        if holds(grid[0]):
            note = f"No crossing: the condition holds {_all_along(curve)} {_WIDEN}"
            return Finding(grid[0], [note], is_doubtful=True)
        note = f"No crossing: the condition fails {_all_along(curve)} {_WIDEN}"
        return Finding(None, [note], is_doubtful=True)
    finding = Finding(grid[0] if holds(grid[0]) else edges[0], others=edges)
    if edges[1:]:
        finding.is_doubtful = True
        finding.notes.append(
            f"Several crossings: the condition starts or stops holding at {_listed(curve, edges)}. "
            "This is the least value found at which it holds."
        )
    elif holds(grid[0]):
        finding.notes.append(
            f"The condition holds from the start of the range up to {curve.describe(edges[0])}."
        )
    if not curve.is_exact and not holds(grid[0]):
        low, high = _interval(curve, *changes[0], side=-1 if ">" in find.goal else 1)
        finding.interval = low if low is None else low + curve.step, high
    return finding


def _narrowed(curve: Curve, a: Number, b: Number, holds: Callable[[Number], bool]) -> Bracket:
    if curve.step:
        return bisected(curve, a, b, holds)
    if curve.is_exact:
        return by_brent(curve, a, b, holds, lambda value: to_float(curve[value].gap))

    def are_alike(x: Number, y: Number) -> bool:
        return (
            abs(float(curve[x].gap - curve[y].gap))
            < _FINE * (curve[x].high - curve[x].low)
            < math.inf
        )

    return bisected(curve, a, b, holds, are_alike)


def _interval(curve: Curve, a: Number, b: Number, side: int) -> tuple[Number | None, Number | None]:
    """The nearest values around a crossing whose intervals leave the target out.

    The curve starts on `side` of the target. An end is None if it lies outside the range.
    """

    def nearest(start: Number, beyond: list[Number], wanted: int) -> Number | None:
        def is_clear(value: Number) -> bool:
            return curve[value].low > 0 if wanted > 0 else curve[value].high < 0

        if is_clear(start):
            return start
        end = next(filter(is_clear, beyond), None)
        return None if end is None else _narrowed(curve, start, end, is_clear)[1]

    before = [value for value in reversed(curve.grid) if value < a]
    return nearest(a, before, side), nearest(b, [v for v in curve.grid if v > b], -side)


def _all_along(curve: Curve) -> str:
    answers = [curve[value].answer for value in curve.grid]
    return (
        f"at each of {len(answers)} values of {curve.find.param} from {curve.text(curve.grid[0])} "
        f"to {curve.text(curve.grid[-1])}, with answers from {min(answers):.6g} to "
        f"{max(answers):.6g}."
    )


def _listed(curve: Curve, values: list[Number]) -> str:
    *first, last = map(curve.text, values)
    return f"{curve.find.param} = {', '.join(first)} and {last}"
