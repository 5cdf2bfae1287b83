"""covariance(x, y) and correlation(x, y)"""

import ast
import math
from dataclasses import asdict, replace
from fractions import Fraction
from typing import Any, ClassVar

from oddsmith.frontend.context import need_number
from oddsmith.frontend.statements import Checker
from oddsmith.ir.types import Key
from oddsmith.ir.values import to_float
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import NEVER_VARIES, ONE_VALUE, Estimate, Exact, ExactRow
from oddsmith.questions.influence import Linearized, Term, centred, combined, products_of
from oddsmith.questions.law import LAST_DIGIT, Law, Rational, as_float, as_fmpq, square_root
from oddsmith.questions.moments import spread_row
from oddsmith.questions.question import SmoothStatistic
from oddsmith.questions.tally import Readings, Sample, Tally, products_tally, tally_of


class Covariance(SmoothStatistic):
    kind = "covariance"
    usage = "covariance(x, y)"
    degree = 2
    terms: ClassVar[tuple[Term, ...]] = ((), (0,), (1,), (0, 1))

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        if len(args) != 2:
            raise cls.misused()
        return {"values": tuple(need_number(checker.expression(arg), cls.kind) for arg in args)}

    def tally(self, readings: Readings) -> Tally:
        """The sums of products, with the moments of x and of y as its parts."""
        tally = products_tally(readings, products_of(self.terms), self.unit)
        tally.attach([tally_of(readings.part(at, 1), 4, self.unit) for at in range(2)])
        return tally

    def exact(self, law: Law) -> ExactRow:
        return _covariance_row(law)[1]

    def linearized(self, sample: Sample) -> Linearized:
        return self._comoment(sample, 0, 1)

    def _comoment(self, sample: Sample, a: int, b: int) -> Linearized:
        """The unbiased covariance of two of the values."""
        products, n = self.products(sample), sample.matched
        means = [products.sum((at,)) / n for at in range(2)]
        plain = products.sum((a, b)) / n - means[a] * means[b]
        return Linearized(plain * n / max(1, n - 1), centred(a, b, means, plain))

    def _variance_of(self, linear: Linearized, sample: Sample) -> Fraction:
        squares = self.products(sample).sum_of_squares(linear.influence)
        return squares / (sample.matched * (sample.matched - 1))

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        if sample.matched < 2:
            return Estimate()
        linear = self.linearized(sample)
        if any(map(_is_one_value, sample.parts)):
            return Estimate(0.0, note=ONE_VALUE)
        # The second term, of the next order, keeps the error of a two-point law above 0.
        x, y = (self._comoment(sample, at, at).value for at in range(2))
        variance = self._variance_of(linear, sample) + 2 * x * y / sample.matched**2
        return intervals.t_interval(linear.value, variance, sample.matched - 1, confidence)

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool | None:
        """The test of a mean, on the product of the distances from the exact means."""
        facts, products = exact.facts, self.products(sample)
        rows = [ExactRow(**row) for row in facts["spreads"]]
        means, reaches = [Fraction(row.facts["mean"]) for row in rows], []
        for part, mean in zip(sample.parts, means, strict=True):
            reaches.append(max(abs(Fraction(end, self.unit) - mean) for end in part.extremes or ()))
        terms = centred(0, 1, means, Fraction(0)).items()
        seen = to_float(sum(c * products.sum(term) for term, c in terms) / sample.matched)
        covariance, (x, y) = facts["covariance"], map(to_float, reaches)
        slack = facts["covariance_error"] + sum(r.facts["mean_error"] for r in rows) * (x + y + 1)
        if not math.isfinite(x * y + facts["scatter"] + slack):
            return None
        gap = abs(seen - covariance) - slack - LAST_DIGIT * abs(covariance)
        farthest = x * y + abs(covariance)
        return agreement.within_bernstein(gap, sample.matched, facts["scatter"], farthest)


class Correlation(Covariance):
    kind = "correlation"
    usage = "correlation(x, y)"
    terms = (*Covariance.terms, (0, 0), (1, 1))

    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        if all(_comoment(law, at, at) for at in range(2)):
            super().add_exact(exact, group, law)
        else:
            exact.undefined[group] = NEVER_VARIES

    def exact(self, law: Law) -> ExactRow:
        covariance, known = _covariance_row(law)
        product = _comoment(law, 0, 0) * _comoment(law, 1, 1)
        if product <= 0:  # Rounding has hidden a spread.
            return ExactRow(0.0, None, 1.0)
        root = square_root(product)
        spreads = known.facts["spreads"]
        loose = sum(row["error"] / (row["value"] or math.ulp(0)) for row in spreads)
        error = known.error / (as_float(root) or math.ulp(0)) + 2 * loose + LAST_DIGIT
        row = law.row(covariance / root, error)
        row.fraction = row.fraction if root * root == product or not covariance else None
        row.facts = known.facts | {"is_constant": law.is_exact and covariance**2 == product}
        return row

    def linearized(self, sample: Sample) -> Linearized:
        xy, xx, yy = (self._comoment(sample, *pair) for pair in ((0, 1), (0, 0), (1, 1)))
        root = intervals.root(xx.value * yy.value)
        value, lift = xy.value / root, Fraction(sample.matched, sample.matched - 1)
        influence = combined(
            (lift / root, xy.influence),
            (-lift * value / (2 * xx.value), xx.influence),
            (-lift * value / (2 * yy.value), yy.influence),
        )
        return Linearized(value, influence)

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        """The delta method on Fisher's scale, which assumes no normal law."""
        if any(map(_is_one_value, sample.parts)):
            return Estimate(note=NEVER_VARIES)
        linear, n = self.linearized(sample), sample.matched
        value = max(-1.0, min(1.0, float(linear.value)))
        if abs(value) == 1:
            return Estimate(value, note=ONE_VALUE)
        if n < 4:
            return Estimate(value)
        variance = self._variance_of(linear, sample) * Fraction(n - 1, n - 3)
        centre, slope = Fraction(math.atanh(value)), 1 - linear.value**2
        fisher = intervals.t_interval(centre, variance / slope**2, n - 3, confidence)
        low, high = (math.tanh(end or 0) for end in (fisher.ci_low, fisher.ci_high))
        return Estimate(value, math.sqrt(variance), low, high)

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool | None:
        """The covariance and both standard deviations agree."""
        spreads = (
            agreement.moments_agree(part, self.unit, ExactRow(**row), with_spread=True)
            for part, row in zip(sample.parts, exact.facts["spreads"], strict=True)
        )
        return agreement.all_agree([super().agrees(sample, estimate, exact), *spreads])


def _is_one_value(sample: Sample) -> bool:
    return len(set(sample.extremes or ())) < 2


def _comoment(law: Law, a: int, b: int, power: int = 1) -> Rational:
    """The mean of a power of the product of two values' distances from their means."""
    if law.moments:
        return law.moments.central(tuple(power * (a, b).count(at) for at in range(2)))
    rows = [(as_fmpq(key[a]), as_fmpq(key[b]), chance) for key, chance in law.chances.items()]
    mean_x, mean_y = sum(x * p for x, _, p in rows), sum(y * p for _, y, p in rows)
    return sum(((x - mean_x) * (y - mean_y)) ** power * p for x, y, p in rows)


def _marginal(law: Law, at: int) -> Law:
    chances: dict[Key, Rational] = {}
    for key, chance in law.chances.items():
        chances[key[at],] = chances.get((key[at],), 0) + chance
    return replace(law, chances=chances, moments=law.moments and law.moments.marginal(at))


def _covariance_row(law: Law) -> tuple[Rational, ExactRow]:
    covariance, spreads = _comoment(law, 0, 1), [spread_row(_marginal(law, at)) for at in range(2)]
    tail = 8 * law.slack * law.reach * law.reach if law.slack else 0.0
    rounding = 4 * law.rounding * spreads[0].value * spreads[1].value
    squares = as_float(_comoment(law, 0, 1, power=2))
    if law.moments:  # A term has up to five rounded factors.
        rounding += 3 * law.moment_rounding * as_float(law.moments.central_size((1, 1)))
        squares += 6 * law.moment_rounding * as_float(law.moments.central_size((2, 2)))
    row = law.row(covariance, tail + rounding)
    row.facts = {
        "covariance": row.value,
        "covariance_error": row.error,
        "scatter": squares * (1 + 1e-8) - row.value * row.value,
        "spreads": list(map(asdict, spreads)),
        "is_constant": any(spread.facts["is_constant"] for spread in spreads),
    }
    return covariance, row
