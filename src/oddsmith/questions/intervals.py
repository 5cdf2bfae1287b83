"""Estimates with their intervals. docs/methods.md says why each method was chosen."""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate
from typing import Any

from oddsmith.ir.nodes import Number
from oddsmith.ir.values import to_float
from oddsmith.questions.answers import ONE_DIFFERENCE, ONE_VALUE, SKETCHED, Estimate
from oddsmith.questions.tally import Pairs, Sample


def _special() -> Any:
    """SciPy is slow to import, and reading or solving an experiment does not need it."""
    from scipy import special

    return special


def at_most(hits: int, trials: int, chance: float) -> float:
    """P(Binomial(trials, chance) <= hits)"""
    if hits < 0:
        return 0.0
    return 1.0 if hits >= trials else float(_special().betainc(trials - hits, hits + 1, 1 - chance))


def at_least(hits: int, trials: int, chance: float) -> float:
    return 1.0 if hits <= 0 else float(_special().betainc(hits, trials - hits + 1, chance))


def _z(confidence: float) -> float:
    return float(_special().ndtri((1 + confidence) / 2))


def proportion(hits: float, trials: float, confidence: float) -> Estimate:
    """Wilson's interval."""
    z, share = _z(confidence), hits / trials
    centre = (hits + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(hits * (trials - hits) / trials + z * z / 4) / (trials + z * z)
    low, high = centre - half if hits else 0.0, centre + half if hits < trials else 1.0
    return Estimate(share, math.sqrt(share * (1 - share) / trials), low, high)


def root(number: Fraction) -> Fraction:
    """The square root: exact where it is rational, and else to 128 bits."""
    top, bottom = number.as_integer_ratio()
    return Fraction(math.isqrt(top * bottom << 256), bottom << 128)


def mean_and_variance(sample: Sample, unit: int) -> tuple[Fraction, Fraction]:
    """The variance is the unbiased one, and 0 for a single trial."""
    n, (total, squares) = sample.matched, sample.sums[:2]
    variance = Fraction(n * squares - total**2, max(1, n * (n - 1)) * unit**2)
    return Fraction(total, n * unit), variance


def t_interval(centre: Fraction, variance: Fraction, freedom: int, confidence: float) -> Estimate:
    middle = to_float(centre)
    if freedom < 1:
        return Estimate(middle)
    error = math.sqrt(max(0.0, to_float(variance)))
    half = float(_special().stdtrit(freedom, (1 + confidence) / 2)) * error
    return Estimate(middle, error, middle - half, middle + half)


def mean(sample: Sample, unit: int, confidence: float) -> Estimate:
    centre, variance = mean_and_variance(sample, unit)
    if sample.matched > 1 and not variance:
        return Estimate(to_float(centre), note=ONE_VALUE)
    return t_interval(centre, variance / sample.matched, sample.matched - 1, confidence)


def spread(sample: Sample, unit: int, confidence: float) -> Estimate:
    """Bonett's interval, which allows for heavy tails through the kurtosis."""
    n, z = sample.matched, _z(confidence)
    centre, variance = mean_and_variance(sample, unit)
    deviation = math.sqrt(to_float(variance))
    if n > 1 and not variance:
        return Estimate(deviation, note=ONE_VALUE)
    if n <= z:
        return Estimate(deviation if n > 1 else None)
    kurtosis = to_float(sample.moment(4, centre, unit) / sample.moment(2, centre, unit) ** 2)
    relative, lift = math.sqrt((kurtosis - (n - 3) / n) / (n - 1)), n / (n - z)
    low, high = (
        deviation * math.sqrt(lift * math.exp(min(700, sign * z * lift * relative)))
        for sign in (-1, 1)
    )
    return Estimate(deviation, deviation * relative / 2, min(low, deviation), high)


def quantile(sample: Sample, level: Number, confidence: float) -> Estimate:
    """Between two order statistics. An end is empty where the trials are too few to give it."""
    n, tail = sample.matched, (1 - confidence) / 2
    ordered = sorted(sample.counts)
    ranks = list(accumulate(sample.counts[key] for key in ordered))

    def ranked(rank: int) -> tuple[float, float, float]:
        """As `Sketch.ranked`."""
        if sample.sketch:
            return sample.sketch.ranked(rank)
        return (value := to_float(ordered[bisect_left(ranks, rank)][0])), value, value

    def first_reaching(share: float) -> int:
        return bisect_left(range(n + 1), True, key=lambda k: at_most(k, n, float(level)) >= share)

    first, last = first_reaching(tail), first_reaching(1 - tail) + 1
    low, high = ranked(first)[0] if first else None, ranked(last)[2] if last <= n else None
    least, value, most = ranked(max(1, math.ceil(level * n)))
    error = 1.1 * max(value - least, most - value)  # still a bound when it is rounded for the note
    note = SKETCHED.format(f"{error:.1e}")
    return Estimate(value, None, low, high, note if error > 1e-13 * abs(value) else "")


def _covariance(x: Sample, y: Sample, pairs: Pairs, unit: int) -> Fraction:
    """Of the two estimates. Only trials that match at both points tie them together."""
    mean_x, mean_y = Fraction(x.sums[0], x.matched), Fraction(y.sums[0], y.matched)
    products = pairs.xy - mean_x * pairs.y - mean_y * pairs.x + pairs.count * mean_x * mean_y
    return products / (x.matched * y.matched * unit**2)


def mean_difference(x: Sample, y: Sample, pairs: Pairs, unit: int, confidence: float) -> Estimate:
    """The paired t interval, where every trial matches at both points."""
    (mean_x, variance_x), (mean_y, variance_y) = (mean_and_variance(s, unit) for s in (x, y))
    fewer, more = sorted((x.matched, y.matched))
    shared = _covariance(x, y, pairs, unit) * Fraction(more, max(1, more - 1))
    variance = variance_x / x.matched + variance_y / y.matched - 2 * shared
    rounding = Fraction(0 if unit == 1 else 4, unit**2)  # of fractions to whole units
    if fewer > 1 and variance <= rounding:
        return Estimate(to_float(mean_x - mean_y), note=ONE_DIFFERENCE)
    return t_interval(mean_x - mean_y, variance, fewer - 1, confidence)


def proportion_difference(x: Sample, y: Sample, pairs: Pairs, confidence: float) -> Estimate:
    """Newcombe's paired interval, from the two Wilson intervals and their correlation."""
    shares = [Fraction(s.sums[0], s.matched) for s in (x, y)]
    variances = [p * (1 - p) / s.matched for p, s in zip(shares, (x, y), strict=True)]
    covariance = _covariance(x, y, pairs, 1)
    shrunk = min(covariance, max(Fraction(0), covariance - Fraction(1, 2 * x.matched * y.matched)))
    correlation = float(shrunk) / math.sqrt(variances[0] * variances[1]) if all(variances) else 0.0
    margins = []
    for share, sample in zip(shares, (x, y), strict=True):
        wilson = proportion(sample.sums[0], sample.matched, confidence)
        margins.append((float(share) - (wilson.ci_low or 0), (wilson.ci_high or 0) - float(share)))

    def reach(a: float, b: float) -> float:
        return math.sqrt(max(0.0, a * a - 2 * correlation * a * b + b * b))

    difference = float(shares[0] - shares[1])
    error = math.sqrt(max(0.0, float(sum(variances) - 2 * covariance)))
    (x_down, x_up), (y_down, y_up) = margins
    return Estimate(
        difference, error, difference - reach(x_down, y_up), difference + reach(x_up, y_down)
    )
