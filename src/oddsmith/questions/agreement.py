"""Whether an estimate agrees with the exact answer. Each test alarms less than once in 10^9."""

import math
from collections.abc import Iterable
from fractions import Fraction

from oddsmith.ir.values import to_float
from oddsmith.questions.answers import ExactRow
from oddsmith.questions.intervals import at_least, at_most
from oddsmith.questions.tally import Sample

ALARM = 1e-9
_SLACK = 1e-12  # for the rounding of the exact moments to floats


def chance_agrees(hits: int, trials: int, exact: ExactRow) -> bool:
    least, most = max(0.0, exact.value - exact.error), min(1.0, exact.value + exact.error)
    return min(at_least(hits, trials, most), at_most(hits, trials, least)) >= ALARM


def all_agree(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def within_bernstein(gap: float, trials: int, variance: float, farthest: float) -> bool:
    """Whether a mean of trials may lie `gap` from the truth, when none lay beyond `farthest`.

    Bernstein's inequality needs a bound on one trial, and many games have none. But it holds for
    each bound of 2 ** j standard deviations, on the event that no trial passed that bound. So each
    j gets a share of the alarm rate, and the trials pick theirs.
    """
    if gap <= 0 or variance <= 0:
        return gap <= 0
    doublings = max(0, math.ceil(math.log2(max(farthest / math.sqrt(variance), 1))))
    bound = math.sqrt(variance) * 2.0**doublings
    exponent = trials * gap * gap / (2 * variance + 2 * bound * gap / 3)
    return exponent <= math.log(4 * (doublings + 1) * (doublings + 2) / ALARM)


def moments_agree(sample: Sample, unit: int, exact: ExactRow, with_spread: bool) -> bool | None:
    facts = exact.facts
    if not sample.extremes or not math.isfinite(facts["variance"] + facts["variance_error"]):
        return None
    centre, variance = Fraction(facts["mean"]), facts["variance"] + facts["variance_error"]
    farthest = max(to_float(abs(Fraction(end, unit) - centre)) for end in sample.extremes)
    gap = abs(to_float(sample.moment(1, centre, unit))) - facts["mean_error"]
    if not math.isfinite(farthest * farthest):
        return None
    is_centred = within_bernstein(gap, sample.matched, variance, farthest)
    if not with_spread or not is_centred:
        return is_centred
    if facts["fourth"] is None or not math.isfinite(facts["fourth"]):
        return None
    # The same test on the squared distances from the exact mean, whose mean is the variance.
    gap = abs(to_float(sample.moment(2, centre, unit)) - facts["variance"])
    gap -= facts["variance_error"] + _SLACK * variance + facts["mean_error"] * (2 * farthest + 1)
    scatter = facts["fourth"] * (1 + 1e-8) - facts["variance"] ** 2
    return within_bernstein(gap, sample.matched, scatter, max(farthest**2, variance))


def quantile_agrees(sample: Sample, estimate: float, exact: ExactRow) -> bool:
    """An estimate that is too high needs too few trials at or below the truth; and the reverse."""
    if abs(estimate - exact.value) <= exact.error:
        return True
    values = [(to_float(key[0]), count) for key, count in sample.counts.items()]
    if sketch := sample.sketch:  # Each real is put at the end of its cell that raises no alarm.
        ends = sketch.lows if estimate > exact.value else sketch.highs
        values = list(zip(ends.tolist(), sketch.counts.tolist(), strict=True))
    if estimate > exact.value:
        seen = sum(count for value, count in values if value <= exact.value)
        return at_most(seen, sample.matched, exact.facts["at_most"]) >= ALARM
    seen = sum(count for value, count in values if value < exact.value)
    return at_least(seen, sample.matched, exact.facts["below"]) >= ALARM
