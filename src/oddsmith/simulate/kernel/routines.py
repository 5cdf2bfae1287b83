# mypy: allow-untyped-decorators
"""Routines that kernels call. One that can fail also returns the mask of lanes where it did."""

from typing import Any, TypeAlias

from numba import njit

from oddsmith.simulate.kernel import MT_WORDS, ROOM, WIDTH, YARD_ROW, philox
from oddsmith.simulate.kernel import lanes as v

Lanes: TypeAlias = Any
_routine = njit(
    forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy"
)
_SMALL_LIST = 8


@_routine
def begin_streams(keys: int, ring: int, first: int, start: int) -> None:
    for place in range(start, start + philox.AHEAD):
        philox.prepare(keys, ring, first, place)


@_routine
def park(yard: int, rows: int, parked: int, playing: Lanes) -> int:
    """Move the playing lanes, at most half, from the end of each row to those that are parked."""
    lanes = v.packed(playing)
    for at in range(WIDTH // 2):  # always that many, as a loop that varies is mispredicted
        lane = YARD_ROW - WIDTH + v.lowest_bit(lanes | 1 << (WIDTH - 1))
        for row in range(rows):
            v.poke(yard, row * YARD_ROW + parked + at, v.peek(yard, row * YARD_ROW + lane))
        lanes &= lanes - 1
    return int(parked + v.how_many(playing))


@_routine
def unpark(yard: int, rows: int, parked: int) -> int:
    """How many stay when a vector's worth go on. The last few are made up with copies."""
    for at in range(parked, WIDTH):
        for row in range(rows):
            v.poke(yard, row * YARD_ROW + at, v.peek(yard, row * YARD_ROW))
    return max(0, parked - WIDTH)


@_routine
def times(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    product = v.mul(a, b)
    if not v.some(v.shift_right(v.bit_or(v.add(a, 2**30), v.add(b, 2**30)), 31)):
        return product, v.mask(0)
    wrapped = v.ne(v.signed_high_word(a, b), v.sub(0, v.lt(product, 0)))
    failed = v.either(wrapped, v.lt(v.add(product, ROOM), 0))
    return v.select(failed, 0, product), failed


@_routine
def divide(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """Python's divmod. Dividing by 0 gives nonsense, but does not trap."""
    sign = v.select(v.lt(b, 0), -1, 1)
    numerator, divisor = v.mul(a, sign), v.greatest(v.mul(b, sign), 1)
    quotient = v.truncating_divide(numerator, divisor)
    quotient = v.sub(quotient, v.lt(v.sub(numerator, v.mul(quotient, divisor)), 0))
    return quotient, v.sub(a, v.mul(quotient, b))


@_routine
def reduced(numerator: Lanes, denominator: Lanes) -> tuple[Lanes, Lanes]:
    a = v.greatest(v.greatest(numerator, v.sub(0, numerator)), 0)
    b = v.greatest(denominator, v.sub(0, denominator))
    while v.some(v.gt(b, 0)):
        going = v.gt(b, 0)
        a, b = v.select(going, b, a), v.select(going, divide(a, b)[1], 0)
    a, sign = v.greatest(a, 1), v.select(v.lt(denominator, 0), -1, 1)
    top, bottom = v.truncating_divide(numerator, a), v.truncating_divide(denominator, a)
    return v.mul(top, sign), v.mul(bottom, sign)


@_routine
def power(base: Lanes, exponent: Lanes) -> tuple[Lanes, Lanes]:
    result, failed = v.lanes(1), v.lt(exponent, 0)
    left, square = v.greatest(exponent, 0), v.lanes(base)
    while v.some(left):
        result, too_large = times(result, v.select(v.bit_and(left, 1), square, 1))
        left = v.shift_right(left, 1)
        square, square_too_large = times(square, v.select(left, square, 1))
        failed = v.either(failed, v.either(too_large, square_too_large))
    return result, failed


@_routine
def comb(n: Lanes, k: Lanes) -> tuple[Lanes, Lanes]:
    fewer = v.least(k, v.sub(n, k))
    failed = v.either(v.lt(v.least(n, k), 0), v.gt(fewer, 64))
    result = v.lanes(v.ge(fewer, 0))
    for i in range(min(v.most(fewer), 64)):
        going = v.gt(fewer, i)
        product, too_large = times(result, v.select(going, v.sub(n, i), 1))
        result = v.select(going, v.truncating_divide(product, i + 1), result)
        failed = v.either(failed, too_large)
    return result, failed


@_routine
def factorial(n: Lanes) -> tuple[Lanes, Lanes]:
    result = v.lanes(1)
    for i in range(2, 21):
        result = v.mul(result, v.select(v.ge(n, i), i, 1))
    return result, v.below(20, n)


@_routine
def _order(address: int, low: int, high: int) -> None:
    a, b = v.load(address, low), v.load(address, high)
    v.store(address, low, v.least(a, b))
    v.store(address, high, v.greatest(a, b))


@_routine
def sort(address: int, stride: int, count: int) -> None:
    """Sorts every lane by a network: insertion, which unrolls, or else Batcher's merge exchange."""
    if count <= _SMALL_LIST:
        for end in range(1, count):
            for back in range(end):
                _order(address, (end - back - 1) * stride, (end - back) * stride)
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
                    _order(address, i * stride, (i + gap) * stride)
            gap, span, wanted = span - bit, span // 2, bit
        bit //= 2


@_routine
def _twister(address: int) -> int:
    """The next 32 bits of MT19937, whose words are followed by the position among them."""
    position = v.peek(address, MT_WORDS)
    if position == MT_WORDS:
        for i in range(MT_WORDS):
            upper, lower = v.peek(address, i), v.peek(address, (i + 1) % MT_WORDS)
            y = (upper & 0x80000000) | (lower & 0x7FFFFFFF)
            ahead = v.peek(address, (i + 397) % MT_WORDS)
            v.poke(address, i, ahead ^ (y >> 1) ^ (0x9908B0DF * (y & 1)))
        position = 0
    v.poke(address, MT_WORDS, position + 1)
    y = v.peek(address, position)
    y ^= y >> 11
    y ^= (y << 7) & 0x9D2C5680
    y ^= (y << 15) & 0xEFC60000
    return int(y ^ (y >> 18))


@_routine
def legacy_word(address: int, mask: Lanes) -> Lanes:
    """`rand()` as a 64-bit word. In a legacy kernel all lanes play the same trial."""
    if not v.some(mask):
        return v.lanes(0)
    return v.shift_left(((_twister(address) >> 5) << 26) + (_twister(address) >> 6), 11)


@_routine
def legacy_below(address: int, mask: Lanes, n: Lanes) -> Lanes:
    """`randint(0, n)`: masked rejection, on 32 bits where they are enough."""
    largest, bits = v.most(n) - 1, 0
    if not v.some(mask) or largest <= 0:
        return v.lanes(0)
    while bits < largest:
        bits = 2 * bits + 1
    while True:
        drawn = _twister(address)
        if largest > 0xFFFFFFFF:
            drawn = ((drawn & 0x7FFFFFFF) << 32) | _twister(address)
        if drawn & bits <= largest:
            return v.lanes(drawn & bits)
