"""Narrows a bracket down to the place where a condition changes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from oddsmith.ir.nodes import Number
from oddsmith.results.find.curve import Curve

Bracket = tuple[Number, Number]
_LEAST = 1e-300  # stands for a distance of 0, which would end Brent's method on a level stretch


@dataclass
class Finding:
    """What a search concludes."""

    value: Number | None
    notes: list[str] = field(default_factory=list)
    is_doubtful: bool = False  # no value fits, or several do
    interval: tuple[Number | None, Number | None] = (None, None)
    others: list[Number] = field(default_factory=list)  # further values that the notes name


def bisected(
    curve: Curve,
    start: Number,
    end: Number,
    holds: Callable[[Number], bool],
    is_close: Callable[[Number, Number], bool] = lambda a, b: False,
) -> Bracket:
    """Two close values: it fails at the first, as at `start`, and holds at the second."""
    a, b = next(step for step in curve.steps(start, end) if holds(step[1]))
    while not (curve.is_resolved(a, b) or is_close(a, b)):
        middle = curve.rounded((a + b) // 2 if curve.is_whole else (a + b) / 2)
        a, b = (a, middle) if holds(middle) else (middle, b)
    return a, b


def by_brent(
    curve: Curve,
    start: Number,
    end: Number,
    holds: Callable[[Number], bool],
    distance: Callable[[Number], float],
) -> Bracket:
    """As `bisected`, in far fewer steps where the distance from the change falls smoothly."""
    from scipy.optimize import brentq  # SciPy is slow to import.

    ends, bracket = {float(start): start, float(end): end}, {False: start, True: end}

    def signed(x: float) -> float:
        value = ends[x] if x in ends else curve.rounded(x)
        bracket[side := holds(value)] = value
        return math.copysign(max(abs(distance(value)), _LEAST), 1 if side else -1)

    if len(ends) == 2:
        brentq(signed, *ends, xtol=curve.tolerance(0), rtol=1e-10, maxiter=500)
    return bracket[False], bracket[True]
