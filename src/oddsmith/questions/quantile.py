"""quantile(x, q), percentile(x, p) and median(x)"""

import ast
import math
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, Self

from flint import fmpq

from oddsmith.errors import InputError
from oddsmith.frontend.context import need_number
from oddsmith.frontend.statements import Checker
from oddsmith.ir.evaluate import constant
from oddsmith.ir.nodes import Const, Point, whole
from oddsmith.ir.types import FRACTION, REAL, Value
from oddsmith.ir.values import to_float
from oddsmith.limits import Limits
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Estimate, Exact, ExactRow
from oddsmith.questions.law import LAST_DIGIT, Law, Rational, as_float, as_fmpq
from oddsmith.questions.question import Statistic
from oddsmith.questions.tally import Readings, Sample, Tally, sketch_tally


class Quantile(Statistic):
    kind = "quantile"
    usage = "quantile(step, 0.95)"

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        if len(args) != 2:
            raise cls.misused()
        level = need_number(checker.expression(args[1]), "a quantile's level")
        if not level.is_constant or not 0 <= checker.value(level) <= 1:
            raise InputError("a quantile's level is a constant from 0 to 1, such as 0.95.")
        return super().check_arguments(checker, args[:1]) | {"level": level}

    def at(self, point: Point, limits: Limits) -> Self:
        assert self.level is not None
        return replace(self, level=Const(self.level.type, constant(self.level, point, limits)))

    @property
    def subject(self) -> str:
        if self.kind != "quantile" or not isinstance(self.level, Const):
            return super().subject
        return f"quantile({self.value_names[0]}, {float(self.level.value):g})"

    @property
    def _share(self) -> Value:
        assert isinstance(self.level, Const)
        return Fraction(self.level.value)

    def tally(self, readings: Readings) -> Tally:
        if self.values[0].type == REAL:
            return sketch_tally(readings, for_ranks=True)
        return super().tally(readings)

    def exact(self, law: Law) -> ExactRow:
        values, upto = [key[0] for key in law.chances], list(accumulate(law.chances.values()))

        def rank(level: Rational) -> int:
            return next((at for at, reached in enumerate(upto) if reached >= level), len(upto) - 1)

        level = as_fmpq(self._share)
        at = rank(level)
        # Lost games could lie on either side, so the level is known only to within this margin.
        margin = fmpq() if law.is_exact else fmpq(*(law.slack + law.rounding).as_integer_ratio())
        error = to_float(values[rank(level + margin)] - values[rank(level - margin)])
        if to_float(values[at]) != values[at]:
            error += LAST_DIGIT * abs(to_float(values[at]))
        if law.has_lost and not margin < level < 1 - margin:
            error = math.inf
        row = law.row(as_fmpq(values[at]), error)
        row.facts = {"at_most": as_float(upto[at]), "below": as_float(upto[at - 1]) if at else 0.0}
        return row

    def is_tight(self, row: ExactRow, exact: Exact) -> bool:
        """Its error is a whole step between two values, however little was lost."""
        return row.error < math.inf and (super().is_tight(row, exact) or not exact.note)

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        return intervals.quantile(sample, self._share, confidence)

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool:
        return agreement.quantile_agrees(sample, estimate.estimate or 0, exact)


class Percentile(Quantile):
    """A quantile whose level is out of 100."""

    usage = "percentile(step, 95)"

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        if len(args) != 2:
            raise cls.misused()
        rank = need_number(checker.expression(args[1]), "a percentile")
        if not rank.is_constant or not 1 <= checker.value(rank) <= 100:
            raise InputError(
                "a percentile is a constant from 1 to 100, such as 95. For a share, write "
                "quantile(x, 0.95)."
            )
        level = checker.arithmetic("/", args[1], rank, whole(100))
        return super(Quantile, cls).check_arguments(checker, args[:1]) | {"level": level}


class Median(Quantile):
    kind = "median"
    usage = "median(step)"

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        arguments = super(Quantile, cls).check_arguments(checker, args)
        return arguments | {"level": Const(FRACTION, Fraction(1, 2))}
