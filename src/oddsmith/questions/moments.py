"""mean(x), std(x) and variance(x)"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from flint import fmpq

from oddsmith.ir.values import to_float
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Estimate, ExactRow
from oddsmith.questions.influence import Linearized, Products, centred, combined
from oddsmith.questions.law import LAST_DIGIT, Law, Rational, as_float, as_fmpq, square_root
from oddsmith.questions.question import SmoothStatistic, Statistic
from oddsmith.questions.tally import Pairs, Sample


class Mean(Statistic):
    kind = "mean"
    usage = "mean(step)"
    power_sums = 2
    degree = 1
    terms = ((), (0,))

    def linearized(self, sample: Sample) -> Linearized:
        mean = sample.moment(1, Fraction(0), self.unit)
        return Linearized(mean, {(0,): Fraction(1), (): -mean})

    def exact(self, law: Law) -> ExactRow:
        moments = _moments(law)
        row = law.row(moments.mean, moments.mean_error)
        row.facts = moments.facts(law, fourth=None)
        return row

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        return intervals.mean(sample, self.unit, confidence)

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool | None:
        return agreement.moments_agree(sample, self.unit, exact, with_spread=False)

    def difference(
        self, base: Self, x: Sample, y: Sample, pairs: Pairs, confidence: float
    ) -> Estimate:
        return intervals.mean_difference(x, y, pairs, self.unit, confidence)


class StandardDeviation(Statistic):
    kind = "std"
    usage = "std(step)"
    power_sums = 4
    degree = 2
    terms = ((), (0,), (0, 0))

    def linearized(self, sample: Sample) -> Linearized:
        variance = _linearized_variance(sample, self.unit)
        spread = intervals.root(variance.value)
        return Linearized(spread, combined((spread and 1 / (2 * spread), variance.influence)))

    def exact(self, law: Law) -> ExactRow:
        return spread_row(law)

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        return intervals.spread(sample, self.unit, confidence)

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool | None:
        return agreement.moments_agree(sample, self.unit, exact, with_spread=True)


class Variance(SmoothStatistic, StandardDeviation):
    kind = "variance"
    usage = "variance(step)"

    def products(self, sample: Sample) -> Products:
        return super().products(replace(sample, sums=[sample.matched, *sample.sums]))

    def linearized(self, sample: Sample) -> Linearized:
        return _linearized_variance(sample, self.unit)

    def exact(self, law: Law) -> ExactRow:
        moments = _moments(law)
        row = law.row(moments.variance, moments.variance_error)
        row.facts = moments.facts(law, _fourth(law, moments.mean))
        return row

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        """The square of the interval for the standard deviation."""
        spread = super().estimate(sample, confidence)
        if spread.estimate is None:
            return spread
        value = to_float(intervals.mean_and_variance(sample, self.unit)[1])
        error = spread.std_error and 2 * spread.estimate * spread.std_error
        low, high = (end and end * end for end in (spread.ci_low, spread.ci_high))
        return Estimate(value, error, low and min(low, value), high, spread.note)


def _linearized_variance(sample: Sample, unit: int) -> Linearized:
    mean, variance = intervals.mean_and_variance(sample, unit)
    return Linearized(variance, centred(0, 0, [mean], sample.moment(2, mean, unit)))


def spread_row(law: Law) -> ExactRow:
    """The exact standard deviation."""
    moments = _moments(law)
    spread, loose = square_root(moments.variance), moments.variance_error
    error = min(math.sqrt(loose), loose / (as_float(spread) or math.ulp(0)))
    row = law.row(spread, error + LAST_DIGIT * as_float(spread))
    row.fraction = row.fraction if spread * spread == moments.variance else None
    row.facts = moments.facts(law, _fourth(law, moments.mean))
    return row


def _fourth(law: Law, mean: Rational) -> float | None:
    """The fourth central moment, if the law has it."""
    if law.moments is None:
        return as_float(sum((as_fmpq(x) - mean) ** 4 * p for (x,), p in law.chances.items()))
    return as_float(law.moments.central((4,))) if (4,) in law.moments.means else None


@dataclass(frozen=True)
class _Moments:
    mean: Rational
    mean_error: float
    variance: Rational
    variance_error: float

    def facts(self, law: Law, fourth: float | None) -> dict[str, object]:
        """What the interval and the test of agreement need."""
        mean = law.row(self.mean, self.mean_error)
        return {
            "mean": mean.fraction or repr(mean.value),
            "mean_error": mean.error,
            "fourth": fourth,
            "is_constant": not self.variance and (law.is_exact or not self.variance_error),
            "variance": as_float(self.variance),
            "variance_error": 0.0 if law.is_exact else self.variance_error,
        }


def _moments(law: Law) -> _Moments:
    if law.moments is not None:
        mean, size = law.moments.means[1,], law.moments.sizes[1,]
        variance = max(fmpq(), law.moments.central((2,)))
        variance_error = 4 * law.moment_rounding * as_float(law.moments.sizes[2,])
    else:
        pairs = [(as_fmpq(x), chance) for (x,), chance in law.chances.items()]
        mean, size = sum(x * p for x, p in pairs), sum(abs(x) * p for x, p in pairs)
        variance = sum(x * x * p for x, p in pairs) - mean * mean
        variance_error = 2 * law.rounding * as_float(variance)
    tail = 2 * law.slack * law.reach if law.slack else 0.0
    variance_error += 4 * tail * law.reach if law.slack else 0.0
    return _Moments(mean, tail + law.rounding * as_float(size), variance, variance_error)
