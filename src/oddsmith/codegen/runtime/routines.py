# mypy: allow-untyped-decorators
"""The primitives that take several instructions. Each works on vectors and on single words.

One that can fail also returns the mask of where it did.
"""

from typing import Any, TypeAlias

from numba import njit

from oddsmith.codegen import ROOM
from oddsmith.codegen.runtime import instructions as v

Words: TypeAlias = Any
inlined = njit(
    forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy"
)
_SMALL_LIST = 8


@inlined
def times(a: Words, b: Words) -> tuple[Words, Words]:
    product = v.mul(a, b)
    if not v.some(v.shift_right(v.bit_or(v.add(a, 2**30), v.add(b, 2**30)), 31)):
        return product, v.never(a)
    wrapped = v.ne(v.signed_high_word(a, b), v.sub(0, v.lt(product, 0)))
    failed = v.either(wrapped, v.lt(v.add(product, ROOM), 0))
    return v.select(failed, 0, product), failed


@inlined
def divide(a: Words, b: Words) -> tuple[Words, Words]:
    """Python's divmod. Dividing by 0 gives nonsense, but does not trap."""
    sign = v.select(v.lt(b, 0), -1, 1)
    numerator, divisor = v.mul(a, sign), v.greatest(v.mul(b, sign), 1)
    quotient = v.truncating_divide(numerator, divisor)
    quotient = v.sub(quotient, v.lt(v.sub(numerator, v.mul(quotient, divisor)), 0))
    return quotient, v.sub(a, v.mul(quotient, b))


@inlined
def gcd(left: Words, right: Words) -> Words:
    a = v.greatest(v.greatest(left, v.sub(0, left)), 0)
    b = v.greatest(right, v.sub(0, right))
    while v.some(v.gt(b, 0)):
        going = v.gt(b, 0)
        a, b = v.select(going, b, a), v.select(going, divide(a, b)[1], 0)
    return a


@inlined
def reduced(numerator: Words, denominator: Words) -> tuple[Words, Words]:
    a, sign = v.greatest(gcd(numerator, denominator), 1), v.select(v.lt(denominator, 0), -1, 1)
    top, bottom = v.truncating_divide(numerator, a), v.truncating_divide(denominator, a)
    return v.mul(top, sign), v.mul(bottom, sign)


@inlined
def power(base: Words, exponent: Words) -> tuple[Words, Words]:
    result, failed = v.as_wide_as(base, 1), v.lt(exponent, 0)
    left, square = v.greatest(exponent, 0), base
    while v.some(left):
        result, too_large = times(result, v.select(v.bit_and(left, 1), square, 1))
        left = v.shift_right(left, 1)
        square, square_too_large = times(square, v.select(left, square, 1))
        failed = v.either(failed, v.either(too_large, square_too_large))
    return result, failed


@inlined
def comb(n: Words, k: Words) -> tuple[Words, Words]:
    fewer = v.least(k, v.sub(n, k))
    failed = v.either(v.lt(v.least(n, k), 0), v.gt(fewer, 64))
    result = v.as_wide_as(n, v.ge(fewer, 0))
    for i in range(min(v.most(fewer), 64)):
        going = v.gt(fewer, i)
        product, too_large = times(result, v.select(going, v.sub(n, i), 1))
        result = v.select(going, v.truncating_divide(product, i + 1), result)
        failed = v.either(failed, too_large)
    return result, failed


@inlined
def factorial(n: Words) -> tuple[Words, Words]:
    result = v.as_wide_as(n, 1)
    for i in range(2, 21):
        result = v.mul(result, v.select(v.ge(n, i), i, 1))
    return result, v.below(20, n)


@inlined
def _order(width: Words, address: int, low: int, high: int) -> None:
    a, b = v.load_as(width, address, low), v.load_as(width, address, high)
    v.poke(address, low, v.least(a, b))
    v.poke(address, high, v.greatest(a, b))


@inlined
def sort(width: Words, address: int, stride: int, count: int) -> None:
    """Sort by a network: insertion, which unrolls, or else Batcher's merge exchange.

    The items are vectors if `width` is one, and then each lane is sorted.
    """
    if count <= _SMALL_LIST:
        for end in range(1, count):
            for back in range(end):
                _order(width, address, (end - back - 1) * stride, (end - back) * stride)
        return
    top = 1
    while 2 * top < count:
        top *= 2
    bit = top
    while bit:
        span, wanted, gap = top, 0, bit
        while gap:
            for i in range(count - gap):
                if i & bit == wanted:
                    _order(width, address, i * stride, (i + gap) * stride)
            gap, span, wanted = span - bit, span // 2, bit
        bit //= 2
