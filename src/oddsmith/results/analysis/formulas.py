"""Compares a user's formula with the exact answer or, where there can be none, with the trials."""

import math
from fractions import Fraction
from typing import Any

from oddsmith.errors import GameError
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.nodes import Draw, Op, Point, subexpressions
from oddsmith.ir.passes.continuity import discrete_part
from oddsmith.ir.types import REAL, Key, Value
from oddsmith.ir.values import to_float
from oddsmith.limits import Limits
from oddsmith.questions.agreement import chance_agrees
from oddsmith.questions.answers import ONE_VALUE, Answer, ExactRow
from oddsmith.questions.game import CheckedGame
from oddsmith.questions.histogram import BIN_HIGH, Histogram
from oddsmith.questions.tally import Sample

_TOLERANCE = 1e-9  # relative, where one side is not a fraction
_QUADRATURE_TOLERANCE = 1e-6  # allowed for, though QUADPACK aims a hundred times lower


class Formula:
    """One question's formula at one point, if it has one. That of a histogram is a density."""

    def __init__(self, game: CheckedGame, name: str, point: Point, limits: Limits) -> None:
        expr, self._question = game.formulas.get(name), game.questions[name]
        slots = {column: at for at, column in enumerate(self._question.columns)}
        self._evaluator = Evaluator(point, limits, slots, exact=True)
        self._closure = self._evaluator.compile(expr) if expr else None
        self._is_rounded = self._question.has_bins or any(
            part.type == REAL or (isinstance(part, Op) and part.name == "sqrt")
            for part in (subexpressions(expr) if expr else ())
        )
        self.is_truth = expr is not None and isinstance(
            discrete_part(game.watched, self._question.depends_on, point, limits), Draw
        )

    def columns(self, answer: Answer, sample: Sample) -> dict[str, Any]:
        if not self._closure:
            return {}
        exact = answer.exact
        try:
            is_bin = self._question.has_bins
            value = self._integral(answer, sample) if is_bin else self._value(answer.key)
        except GameError:
            return {"formula_holds": exact and False}
        if exact is None:
            holds = None
        elif exact.fraction is not None and not self._is_rounded:
            holds = value == Fraction(exact.fraction)
        else:
            allowed = exact.error + _TOLERANCE * abs(exact.value)
            holds = abs(to_float(value) - exact.value) <= allowed
        return {"formula": to_float(value), "formula_holds": holds}

    def _value(self, key: Key) -> Value:
        assert self._closure is not None
        self._evaluator.steps = 0
        return self._closure(key)

    def _integral(self, answer: Answer, sample: Sample) -> float:
        """A chosen bin may reach past where the density holds, so it ends with the trials."""
        from scipy.integrate import quad  # SciPy is slow to import.

        assert isinstance(self._question, Histogram)
        *group, low = answer.key
        high = answer.extra[BIN_HIGH]
        if sample.sketch and not self._question.edges:
            low, high = max(low, sample.sketch.lows[0]), min(high, sample.sketch.highs[-1])

        def density(x: float) -> float:
            return to_float(self._value((*group, x)))

        return float(quad(density, low, max(low, high), epsabs=0, epsrel=1e-8, full_output=True)[0])

    def agrees(self, truth: float | None, wide: Answer, sample: Sample) -> bool | None:
        """Whether the trials are consistent with the formula's value.

        `wide` has an interval that should miss as rarely as a test of agreement alarms.
        """
        found = wide.estimate
        if truth is None or found.estimate is None:
            return None
        slack = abs(truth) * (_QUADRATURE_TOLERANCE if self._question.has_bins else _TOLERANCE)
        if self._question.is_chance and not self._question.counts_turns:
            hits, is_chance = round(found.estimate * sample.matched), 0 <= truth <= 1 + slack
            return is_chance and chance_agrees(
                hits, sample.matched, ExactRow(min(truth, 1), None, slack)
            )
        if found.ci_low is None and found.ci_high is None:
            return (found.note == ONE_VALUE and abs(found.estimate - truth) <= slack) or None
        low = -math.inf if found.ci_low is None else found.ci_low
        high = math.inf if found.ci_high is None else found.ci_high
        return low - slack <= truth <= high + slack
