"""Turns a uniform v between 0 and 1 into a draw from another law. No step may ever change."""

import math
from collections.abc import Sequence

from oddsmith.ir.elementary import (
    exp,
    floor,
    log_of_normal,
    log_pair,
    pair_product,
    pair_sum,
    polynomial,
)
from oddsmith.ir.floats import Floats, Real, Test

LARGEST_POISSON_MEAN = 10**6  # a draw takes about ten steps for each standard deviation

# Each is a numerator and a denominator. The centre is a least-squares fit of z / (v - 0.5) in
# v * (1 - v), to 8e-16. It covers 99.2% of the draws, so that few vectors need a logarithm.
_CENTRE_FROM = 2.0**-8
_CENTRE = (
    (
        *(7.896992887921657, 45032.09366219725, 53622645.60204901, 22122371408.113678),
        *(3857125245753.0625, 312701206147563.0, 1.2322691547864424e16, 2.3852017140593786e17),
        *(2.2225952390272957e18, 9.410782933492363e18, 1.605439701336467e19),
        *(8.49508181404876e18, 6.237070770503937e17),
    ),
    (
        *(1.0, 6665.858102003155, 8880140.198558621, 4053829318.1609783, 781778090352.2383),
        *(70509745314615.9, 3126082803974355.5, 6.928386730740944e16, 7.591922903522193e17),
        *(3.9413843924820157e18, 8.858090461025969e18, 7.165590119343697e18, 1.3227942961639462e18),
    ),
)
# The tails are from M. J. Wichura, "Algorithm AS 241: The percentage points of the normal
# distribution", Applied Statistics 37 (1988), 477-484.
_TAIL = (
    (
        *(1.4234371107496835, 4.630337846156546, 5.769497221460691, 3.6478483247632045),
        *(1.2704582524523684, 0.2417807251774506, 0.022723844989269184, 0.0007745450142783414),
    ),
    (
        *(1.0, 2.053191626637759, 1.6763848301838038, 0.6897673349851),
        *(0.14810397642748008, 0.015198666563616457, 0.0005475938084995345, 1.0507500716444169e-09),
    ),
)
_FAR_TAIL = (
    (
        *(6.657904643501103, 5.463784911164114, 1.7848265399172913, 0.29656057182850487),
        *(
            0.026532189526576124,
            0.0012426609473880784,
            2.7115555687434876e-05,
            2.0103343992922881e-07,
        ),
    ),
    (
        *(1.0, 0.599832206555888, 0.1369298809227358, 0.014875361290850615),
        *(
            0.0007868691311456133,
            1.8463183175100548e-05,
            1.421511758316446e-07,
            2.0442631033899397e-15,
        ),
    ),
)

_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680)
_COUNTED_FROM_ZERO = 200.0  # the Poisson means below this
_DEVIATIONS = 10.0  # less than 2e-22 of a Poisson law lies so far below its mean


def _rational(x: Real, coefficients: Sequence[Sequence[float]]) -> Real:
    return polynomial(x, coefficients[0]) / polynomial(x, coefficients[1])


def exponential(f: Floats, v: Real) -> Real:
    """With mean 1."""
    return 0.0 - log_of_normal(f, v)


def normal(f: Floats, v: Real) -> Real:
    """With mean 0 and standard deviation 1."""
    q, spread = v - 0.5, v * (1.0 - v)

    def tail() -> Real:
        r = f.sqrt(exponential(f, 0.5 - abs(q)))
        size = f.rarely(r > 5.0, lambda: _rational(r - 5.0, _FAR_TAIL), _rational(r - 1.6, _TAIL))
        return f.select(q < 0.0, 0.0 - size, size)

    return f.rarely(spread < _CENTRE_FROM, tail, q * _rational(spread, _CENTRE))


def _poisson_chance(f: Floats, mean: Real, k: Real) -> Real:
    """Of a count above 50, by Stirling's series."""
    high, low = log_pair(f, k)
    log_ratio = pair_sum(log_pair(f, mean), (0.0 - high, 0.0 - low))
    correction = polynomial(1.0 / (k * k), _STIRLING) / k
    exponent = pair_sum(pair_product(log_ratio, (k, 0.0)), pair_sum((k, 0.0), (0.0 - mean, 0.0)))
    return exp(f, *pair_sum(exponent, (0.0 - correction, 0.0))) / f.sqrt(math.tau * k)


def poisson(f: Floats, v: Real, mean: Real) -> Real:
    """The least k whose chance of "at most" exceeds v, or NaN if the mean is out of range."""
    is_valid = (mean >= 0.0) & (mean <= float(LARGEST_POISSON_MEAN))
    mean = f.select(is_valid, mean, 0.0)
    is_large = mean >= _COUNTED_FROM_ZERO
    first = f.select(is_large, floor(f, mean - _DEVIATIONS * f.sqrt(mean)), 0.0)
    chance = f.rarely(is_large, lambda: _poisson_chance(f, mean, first), exp(f, 0.0 - mean))

    def is_short(k: Real, chance: Real, total: Real) -> Test:
        """Rounding may keep the total just below v, so it stops when it no longer grows."""
        return (total <= v) & (total + chance > total)

    def step(k: Real, chance: Real, total: Real) -> tuple[Real, ...]:
        following = chance * (mean / (k + 1.0))
        return k + 1.0, following, total + following

    return f.select(is_valid, f.repeat(is_short, step, first, chance, chance)[0], math.nan)
