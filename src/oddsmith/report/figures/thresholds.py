"""Finds the probability questions that are a threshold on a plotted value."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from matplotlib.axes import Axes

from oddsmith.errors import GameError
from oddsmith.ir.evaluate import constant
from oddsmith.ir.nodes import Expr, Op
from oddsmith.ir.values import to_float
from oddsmith.report.digits import number
from oddsmith.report.figures.style import MARKED
from oddsmith.report.study import Study, clip

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_SIGNS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "="}
_DASHES = ((4, 2), (1, 1.5), (6, 2, 1, 2), (9, 3))  # one for each threshold that is marked


@dataclass(frozen=True)
class Threshold:
    question: str
    comparison: str
    value: float

    def edge(self, first: float, step: float) -> float:
        """Where the threshold falls among bars that stand a step apart."""
        if self.comparison == "==":
            return self.value
        place = round((self.value - first) / step, 4)
        last_below = math.ceil(place) - 1 if self.comparison in (">=", "<") else math.floor(place)
        return first + step * (last_below + 0.5)


def thresholds_on(study: Study, plotted: Expr) -> list[Threshold]:
    """At the baseline. `2 * won > games` is a threshold on `won`, and a chain gives two."""
    found = []
    for question in study.singles:
        if not question.is_event:
            continue
        for test in _comparisons(question.values[0]):
            line = _linear(study, Op(test.type, "-", test.args), plotted)
            if line and line[0] and abs(value := to_float(-line[1] / line[0])) < 1e18:
                comparison = test.name if line[0] > 0 else _MIRRORED[test.name]
                found.append(Threshold(question.name, comparison, value))
    return found[: len(_DASHES)]


def _comparisons(condition: Expr) -> Iterator[Op]:
    if isinstance(condition, Op) and condition.name == "and":
        for part in condition.args:
            yield from _comparisons(part)
    elif isinstance(condition, Op) and condition.name in _MIRRORED:
        yield from [condition] if condition.args[0].type.is_number else []


def _linear(study: Study, expr: Expr, plotted: Expr) -> tuple[Fraction, Fraction] | None:
    """The slope and offset of the expression, if it is a straight line in the plotted value."""
    if expr == plotted:
        return Fraction(1), Fraction(0)
    if isinstance(plotted, Op) and plotted.name == "float":
        return _linear(study, expr, plotted.args[0])
    if isinstance(expr, Op) and expr.name == "float" and expr.reads:
        return _linear(study, expr.args[0], plotted)
    if expr.is_constant:
        experiment = study.experiment
        try:
            return Fraction(0), Fraction(constant(expr, experiment.baseline, experiment.limits))
        except GameError:
            return None
    if not (isinstance(expr, Op) and expr.name in ("+", "-", "*", "/") and len(expr.args) == 2):
        return None
    left, right = (_linear(study, side, plotted) for side in expr.args)
    if left is None or right is None:
        return None
    (a, b), (c, d) = left, right
    if expr.name == "*":
        return None if a and c else (a * d + b * c, b * d)
    if expr.name == "/":
        return None if c or not d else (a / d, b / d)
    return (a + c, b + d) if expr.name == "+" else (a - c, b - d)


def mark_thresholds(
    axes: Axes,
    thresholds: list[Threshold],
    name: str,
    bars: tuple[float, float] | None = None,
    is_upright: bool = False,
) -> None:
    """Draw horizontal lines, or vertical ones between bars if `bars` gives their start and step.

    With `is_upright` they are vertical, at their own values. Those far outside the plot are left
    off, as they would squeeze it flat.
    """
    low, high = axes.get_xlim() if bars or is_upright else axes.get_ylim()
    for threshold, dashes in zip(thresholds, _DASHES, strict=False):
        value = threshold.value
        if low - (high - low) / 2 <= value <= high + (high - low) / 2:
            test = f"{clip(name, 20)} {_SIGNS[threshold.comparison]} {number(value, 6)}"
            question = threshold.question.lstrip("_")  # or Matplotlib's legend would skip it
            (axes.axvline if bars or is_upright else axes.axhline)(
                threshold.edge(*bars) if bars else value,
                0,
                0.84 if bars else 1,  # a histogram has its mean and spread along the top
                color=MARKED,
                lw=1.4,
                dashes=dashes,
                zorder=5,
                label=f"{clip(question, 24)}: {test}",
                gid="threshold",
            )
