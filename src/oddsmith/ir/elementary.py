"""The elementary functions of reals. A seed keeps its results for ever, so no step may change.

Each takes finite numbers, and gives NaN or an infinity where it has no finite value. The
coefficients are those of the Taylor series. A *pair* is a number held as the sum of a float and a
far smaller one, with the exact sum and product of Knuth and Dekker.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from oddsmith.ir.floats import Floats, Real

Pair: TypeAlias = tuple[Real, Real]

LARGEST_ANGLE = 1e9  # below 2**30, so that a count of quarter turns times 23 bits is exact

_PI = Fraction("3.141592653589793238462643383279502884197169399375105820974944592307816406")
_LN2 = Fraction("0.693147180559945309417232121458176568075500134360255254120680009493393621")


def _pieces(number: Fraction, *bits: int) -> tuple[float, ...]:
    """Floats that add up to nearly the number, with at most so many significant bits in each."""
    pieces = []
    for count in bits:
        unit = Fraction(2) ** (math.frexp(number)[1] - count)
        pieces.append(float(piece := round(number / unit) * unit))
        number -= piece
    return tuple(pieces)


_LN2_HIGH, _LN2_LOW = _pieces(_LN2, 40, 53)
_QUARTER_TURN = _pieces(_PI / 2, 23, 23, 23, 23, 23, 53)
_EXP = [1 / math.factorial(n) for n in range(2, 15)]
_ATANH = [2 / n for n in range(3, 29, 2)]
_SIN = [(-1) ** (n // 2) / math.factorial(n) for n in range(3, 19, 2)]
_COS = [(-1) ** (n // 2) / math.factorial(n) for n in range(4, 20, 2)]
_TWO_THIRDS, _TWO_FIFTHS = (_pieces(Fraction(2, n), 53, 53) for n in (3, 5))
_ROOT_TWO = math.sqrt(2)


def polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """From the constant term up, by Estrin's scheme, whose steps a processor can overlap."""
    terms: list[Real] = list(coefficients)
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        terms = [low + high * x for low, high in pairs] + terms[len(terms) // 2 * 2 :]
        x = x * x
    return terms[0]


def _exact_sum(a: Real, b: Real) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(x: Real) -> Pair:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _exact_product(a: Real, b: Real) -> Pair:
    product, (a1, a2), (b1, b2) = a * b, _halves(a), _halves(b)
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def pair_sum(a: Sequence[Real], b: Sequence[Real]) -> Pair:
    high, low = _exact_sum(a[0], b[0])
    return _exact_sum(high, low + (a[1] + b[1]))


def pair_product(a: Pair, b: Pair) -> Pair:
    high, low = _exact_product(a[0], b[0])
    return high, low + (a[0] * b[1] + a[1] * b[0])


def _nearest(x: Real) -> Real:
    """The nearest whole number to one below 2**51. The sum has no room for a fraction."""
    return (x + 1.5 * 2.0**52) - 1.5 * 2.0**52


def _clamped(f: Floats, x: Real, most: float) -> Real:
    return f.select(x > most, most, f.select(x < -most, -most, x))


def rounded(f: Floats, x: Real) -> Real:
    """To the nearest whole number, and a half to the even one."""
    shift = f.select(abs(x) < 2.0**52, f.select(x < 0.0, -(2.0**52), 2.0**52), 0.0)
    return (x + shift) - shift


def floor(f: Floats, x: Real) -> Real:
    nearest = rounded(f, x)
    return f.select(nearest > x, nearest - 1.0, nearest)


def divide(f: Floats, a: Real, b: Real) -> Real:
    return a / f.select(b == 0.0, math.nan, b) + 0.0


def divide_whole(f: Floats, a: Real, b: Real) -> Pair:
    """Python's divmod, for a quotient below 2**53."""
    quotient = floor(f, divide(f, a, b))
    high, low = _exact_product(quotient, b)
    rest = (a - high) - low
    is_over = ((rest < 0.0) & (b > 0.0)) | ((rest > 0.0) & (b < 0.0))
    rest = f.select(is_over, rest + b, rest)
    return quotient - f.select(is_over, 1.0, 0.0), f.select(abs(rest) <= abs(b), rest, math.nan)


def sqrt(f: Floats, x: Real) -> Real:
    return f.sqrt(f.select(x < 0.0, math.nan, x))


def exp(f: Floats, x: Real, low: Real = 0.0) -> Real:
    """Of the pair x + low, as 2**k * exp(r)."""
    low, x = f.select(abs(x) < 800.0, low, 0.0), _clamped(f, x, 800.0)
    k = _nearest(x * float(1 / _LN2))
    r, r_low = _exact_sum(x - k * _LN2_HIGH, low - k * _LN2_LOW)
    head = 1.0 + r
    near_one = head + (((1.0 - head) + r) + (r_low * head + r * r * polynomial(r, _EXP)))
    half = _nearest(0.5 * k)
    return near_one * f.power_of_two(half) * f.power_of_two(k - half)


def _near_one(f: Floats, x: Real) -> Pair:
    """The d and k for which a positive, normal x is (1 + d) * 2**k, with 1 + d nearest to 1."""
    m, k = f.split(x)
    is_high = m > _ROOT_TWO
    return m * f.select(is_high, 0.5, 1.0) - 1.0, k + f.select(is_high, 1.0, 0.0)


def _any_near_one(f: Floats, x: Real) -> Pair:
    is_tiny = x < 2.0**-1000
    d, k = _near_one(f, x * f.select(is_tiny, 2.0**100, 1.0))
    return d, k - f.select(is_tiny, 100.0, 0.0)


def _log(d: Real, k: Real) -> Real:
    """log(1 + d) is 2 * atanh(s). Its first term, 2 * s, is written as d less something small."""
    s, half_square = d / (2.0 + d), 0.5 * d * d
    z = s * s
    small = s * (half_square + z * polynomial(z, _ATANH[:10])) + k * _LN2_LOW
    return k * _LN2_HIGH + (d - (half_square - small))


def log_of_normal(f: Floats, x: Real) -> Real:
    """As `log`, for a number that is known to be positive and not tiny."""
    return _log(*_near_one(f, x))


def log(f: Floats, x: Real) -> Real:
    return f.select(x > 0.0, _log(*_any_near_one(f, f.select(x > 0.0, x, 1.0))), math.nan)


def log_pair(f: Floats, x: Real) -> Pair:
    """Of a positive number, to about 68 bits."""
    d, k = _any_near_one(f, x)
    divisor, divisor_low = _exact_sum(2.0, d)
    high = d / divisor
    product, product_low = _exact_product(high, divisor)
    s = high, (((d - product) - product_low) - high * divisor_low) / divisor
    z = pair_product(s, s)
    series = z[0] * polynomial(z[0], _ATANH[2:]), 0.0
    for coefficient in (_TWO_FIFTHS, _TWO_THIRDS):
        series = pair_product(z, pair_sum(coefficient, series))
    return pair_sum((k * _LN2_HIGH, k * _LN2_LOW), pair_product(s, pair_sum((2.0, 0.0), series)))


def log_base(f: Floats, x: Real, base: Real) -> Real:
    """So nearly the true quotient that a whole power of the base gives a whole number."""
    is_valid = (x > 0.0) & (base > 0.0) & ((base < 1.0) | (base > 1.0))
    top, bottom = (log_pair(f, f.select(is_valid, number, 2.0)) for number in (x, base))
    quotient = top[0] / bottom[0]
    rest = pair_sum(top, pair_product(bottom, (0.0 - quotient, 0.0)))[0]
    return f.select(is_valid, quotient + rest / bottom[0] + 0.0, math.nan)


def power(f: Floats, x: Real, y: Real) -> Real:
    """A negative number has only whole powers."""
    logarithm = log_pair(f, f.select(x == 0.0, 1.0, abs(x)))
    size = exp(f, *pair_product(logarithm, (_clamped(f, y, 2.0**70), 0.0)))
    sign = f.select(rounded(f, 0.5 * y) == 0.5 * y, 1.0, -1.0)
    of_negative = f.select(rounded(f, y) == y, sign * size + 0.0, math.nan)
    of_zero = f.select(y > 0.0, 0.0, f.select(y == 0.0, 1.0, math.nan))
    return f.select(x > 0.0, size, f.select(x < 0.0, of_negative, of_zero))


def sin(f: Floats, x: Real, quarter_turns: float = 0.0) -> Real:
    """Of x plus so many quarter turns. Whole quarter turns are taken off x, to leave a pair."""
    x = f.select(abs(x) <= LARGEST_ANGLE, x, math.nan)
    k = _nearest(x * float(2 / _PI))
    r, low = x - k * _QUARTER_TURN[0], 0.0
    for piece in _QUARTER_TURN[1:]:
        r, lost = _exact_sum(r, k * -piece)
        low = low + lost
    r, low = _exact_sum(r, low)
    z = r * r
    head = 1.0 - 0.5 * z
    sine = r + (r * z * polynomial(z, _SIN) + low * head)
    cosine = head + (((1.0 - head) - 0.5 * z) + (z * z * polynomial(z, _COS) - r * low))
    quadrant = k + quarter_turns - 4.0 * floor(f, 0.25 * (k + quarter_turns))
    value = f.select((quadrant == 1.0) | (quadrant == 3.0), cosine, sine)
    return f.select(quadrant >= 2.0, 0.0 - value, value)


def cos(f: Floats, x: Real) -> Real:
    return sin(f, x, 1.0)
