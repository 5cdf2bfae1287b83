"""Finds where an answer is highest or lowest."""

import math
from fractions import Fraction
from itertools import groupby, pairwise

from oddsmith.ir.nodes import Number
from oddsmith.ir.values import to_float
from oddsmith.results.analysis.sections import paired_difference
from oddsmith.results.find.curve import Curve
from oddsmith.results.find.narrowing import Finding, bisected, by_brent

_GOLDEN = Fraction(382, 1000)  # of the longer side of a bracket
_MOST_PEAKS = 3  # that are each narrowed down
_PLAYED_SHARE = 200  # A simulated optimum is narrowed to this part of the range.
_RIVALS = 20  # About this many values compete to be the simulated optimum.


def find_optimum(curve: Curve) -> Finding:
    find, grid = curve.find, curve.grid
    best = max(grid, key=lambda value: _merit(curve, value))
    if all(_is_level(curve, best, value) for value in grid):
        note = f"No optimum: {find.question} is the same at each of {len(grid)} values tried."
        return Finding(None, [note], is_doubtful=True)
    peaks = sorted(_peaks(curve), key=lambda value: -_merit(curve, value))
    climbed = {peak: _climbed(curve, peak) for peak in peaks[:_MOST_PEAKS]}
    tops = sorted(climbed.values())
    finding = Finding(best := max(tops, key=lambda value: _merit(curve, value)), others=tops)
    if not curve.is_exact:
        low, high = finding.interval = _edge(curve, best, grid[0]), _edge(curve, best, grid[-1])
        peaks = [best, *(peak for peak in peaks if not low <= climbed.get(peak, peak) <= high)]
    if peaks[1:]:
        finding.is_doubtful = True
        listed = ", ".join(map(curve.text, sorted(peaks)))
        finding.notes.append(
            f"Several optima: {find.question} turns near {find.param} = {listed}. This is the best "
            "that was found; narrow the range to look closer."
        )
    if best in (find.low, find.high):
        finding.notes.append("This is an end of the range, so a better value may lie beyond it.")
    return finding


def _merit(curve: Curve, value: Number) -> Fraction | float:
    return curve[value].gap if curve.find.goal == "maximize" else -curve[value].gap


def _is_level(curve: Curve, a: Number, b: Number) -> bool:
    """Whether the answers are equal, to within the solver's error."""
    x, y = curve[a], curve[b]
    is_rounded = curve.is_exact and isinstance(x.gap - y.gap, float)
    return x.low <= y.high and y.low <= x.high if is_rounded else x.gap == y.gap


def _peaks(curve: Curve) -> list[Number]:
    """The values of the grid at which a rise turns into a fall. The ends count."""
    grid = curve.grid
    steps = pairwise(grid)
    moves = [
        (_merit(curve, b) > _merit(curve, a), b) for a, b in steps if not _is_level(curve, a, b)
    ]
    runs = groupby([(True, grid[0]), *moves], key=lambda move: move[0])
    return [list(run)[-1][1] for is_rising, run in runs if is_rising]


def _climbed(curve: Curve, peak: Number) -> Number:
    """The best value between the peak's neighbours on the grid."""
    at = curve.grid.index(peak)
    a, b = curve.grid[max(0, at - 1)], curve.grid[min(at + 1, len(curve.grid) - 1)]
    if curve.is_exact and not curve.step:
        rise, fall = _slope(curve, a), _slope(curve, b)
        if (peak == a and rise < 0) or (peak == b and fall > 0):
            return peak
        if rise > 0 > fall:
            bracket = by_brent(
                curve, a, b, lambda x: _slope(curve, x) <= 0, lambda x: _slope(curve, x)
            )
            top = max(peak, bracket[1], key=lambda value: _merit(curve, value))
            if top != peak or curve.is_resolved(peak, bracket[1]):
                return top
    return _golden_section(curve, a, peak, b)


def _slope(curve: Curve, value: Number) -> float:
    """A central difference. Near a peak, comparing floats would give only half their digits.

    Floats need a step that is far above their rounding, and fractions do not.
    """
    span = curve.find.high - curve.find.low
    while True:
        is_rounded = any(isinstance(probe.gap, float) for probe in curve.probes.values())
        size = min(abs(float(value)) or math.inf, float(span)) * (1e-5 if is_rounded else 1e-11)
        step = Fraction(f"{size:.0e}")
        a, b = max(value - step, curve.grid[0]), min(value + step, curve.grid[-1])
        rise = _merit(curve, b) - _merit(curve, a)
        if is_rounded or isinstance(rise, Fraction):
            return to_float(rise / (b - a))


def _golden_section(curve: Curve, a: Number, best: Number, b: Number) -> Number:
    """Of equally good values, it keeps the least."""
    while not (_is_settled(curve, a, best) and _is_settled(curve, best, b)):
        far = a if best - a > b - best else b
        value = curve.rounded(best + _GOLDEN * (far - best))
        if value == best:
            break
        if (_merit(curve, value), -value) > (_merit(curve, best), -best):
            best, value = value, best
        a, b = (value, b) if value < best else (a, value)
    return best


def _is_settled(curve: Curve, a: Number, b: Number) -> bool:
    span = curve.find.high - curve.find.low
    return curve.is_resolved(a, b) or (
        not curve.is_exact and abs(float(a - b)) * _PLAYED_SHARE < span
    )


def _edge(curve: Curve, best: Number, end: Number) -> Number:
    """How far towards that end the trials cannot tell the answer from the best one.

    The best was picked from many values, so each comparison is made at Bonferroni's level.
    """
    confidence = 1 - 2 * (1 - curve.search.experiment.confidence) / _RIVALS

    def may_be_best(value: Number) -> bool:
        ours, theirs = curve[value].played, curve[best].played
        assert ours and theirs
        difference = paired_difference(ours, theirs, confidence)
        if difference.ci_low is None or difference.ci_high is None:
            return not (difference.note and _merit(curve, value) < _merit(curve, best))
        return difference.ci_high >= 0 if curve.find.goal == "maximize" else difference.ci_low <= 0

    if may_be_best(end):
        return end
    outside, inside = bisected(curve, end, best, may_be_best, lambda a, b: _is_settled(curve, a, b))
    return inside if curve.step and abs(outside - inside) == curve.step else outside
