"""Philox 4x64-10, which starts each trial's stream and is most of the work in a short game.

A processor multiplies single words and vectors in separate units, so both are kept busy: while the
vector unit plays the late rounds for one vector of trials, the other plays the early rounds for
a later one. In between, the four words of each trial wait in a ring of four rows.

Round keys are read from `keys` at each use, which leaves registers free. That is an argument apart
from the ring so that LLVM, unable to rule out an overlap, does not keep them in registers anyway.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from llvmlite import ir

from oddsmith.simulate.kernel import WIDTH
from oddsmith.simulate.kernel.intrinsics import LOW_HALF, WORD, at, each, operation, vector_at

AHEAD = 2 * WIDTH  # far enough for words that were stored one by one to load as a vector
_RING_ROW = 4 * WIDTH
RING_WORDS = 4 * _RING_ROW
_EARLY, _LATE = range(2, 10), range(10, 20)  # of the twenty steps
_MULTIPLIERS = 0xD2E7470EE14C6C93, 0xCA5A826395121157
_KEY_STEPS = 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B


def keys_of(seed: int) -> list[int]:
    """A vector for each of the two keys of each round."""
    keys = [[(seed + n * _KEY_STEPS[0]) % 2**64, n * _KEY_STEPS[1] % 2**64] for n in range(10)]
    high, low = divmod(seed * _MULTIPLIERS[0], 2**64)  # a product of round 1, alike in all trials
    keys[1][1] ^= high
    keys[2][1] ^= low
    return [key for pair in keys for key in pair for _ in range(WIDTH)]


def _word_product(builder: Any, multiplier: int, word: Any) -> tuple[Any, Any]:
    """The high and the low word."""
    wide = ir.IntType(128)
    product = builder.mul(wide(multiplier), builder.zext(word, wide))
    return builder.trunc(builder.lshr(product, wide(64)), WORD), builder.trunc(product, WORD)


def _vector_product(builder: Any, multiplier: int, words: Any) -> tuple[Any, Any]:
    """The same, from the 32-bit multiplies that vectors have."""
    half, low_half = each(32), each(LOW_HALF)
    low, high = builder.and_(words, low_half), builder.lshr(words, half)
    times_high, times_low = map(each, divmod(multiplier, 2**32))
    least = builder.mul(low, times_low)
    first = builder.add(builder.mul(high, times_low), builder.lshr(least, half))
    second = builder.add(builder.mul(low, times_high), builder.and_(first, low_half))
    top = builder.add(builder.lshr(first, half), builder.mul(high, times_high))
    bottom = builder.or_(builder.shl(second, half), builder.and_(least, low_half))
    return builder.add(top, builder.lshr(second, half)), bottom


def _play(builder: Any, keys: Any, steps: range, state: list[Any]) -> Iterator[None]:
    """Change the state, of single words or of vectors, pausing after each step.

    A step is half a round. The words stay where they are: in round r, word i is at (i + r) % 4.
    """
    is_single = isinstance(state[0].type, ir.IntType)
    product, pointer = (_word_product, at) if is_single else (_vector_product, vector_at)
    for step in steps:
        number = step // 2
        side = (step + number + 1) % 2  # either order is right; this one measures faster
        word = (2 * side + number) % 4
        high, state[word] = product(builder, _MULTIPLIERS[side], state[word])
        key = builder.load(pointer(builder, keys, WORD((2 * number + 1 - side) * WIDTH)), align=8)
        state[word - 1] = builder.xor(builder.xor(high, key), state[word - 1])
        yield


def _in_ring(builder: Any, place: Any, offset: int) -> Any:
    return builder.add(builder.and_(place, WORD(_RING_ROW - 1)), WORD(offset))


def _early(
    builder: Any, keys: Any, ring: Any, first: Any, place: Any, count: int
) -> Iterator[None]:
    for lane in range(count):
        counter = builder.add(builder.add(first, place), WORD(lane + 1))  # NumPy adds 1 first
        # Round 0 only multiplies the counter, and puts the seed in word 0: see `keys_of`.
        high, low = _word_product(builder, _MULTIPLIERS[0], counter)
        state = [low, WORD(0), WORD(0), high]
        yield from _play(builder, keys, _EARLY, state)
        for row, word in enumerate(state):
            builder.store(word, at(builder, ring, _in_ring(builder, place, row * _RING_ROW + lane)))


def _prepare(builder: Any, keys: Any, ring: Any, first: Any, place: Any) -> None:
    list(_early(builder, keys, ring, first, place, 1))


def _start(builder: Any, keys: Any, ring: Any, first: Any, place: Any) -> list[Any]:
    rows = (vector_at(builder, ring, _in_ring(builder, place, n * _RING_ROW)) for n in range(4))
    state = [builder.load(row, align=8) for row in rows]
    early = _early(builder, keys, ring, first, builder.add(place, WORD(AHEAD)), WIDTH)
    share = WIDTH * len(_EARLY) // len(_LATE) + 1  # more than enough to finish
    for _ in _play(builder, keys, _LATE, state):  # the two must alternate closely to overlap
        list(islice(early, share))
    return [state[(word + 10) % 4] for word in range(3)]


prepare = operation("iiiin", _prepare)
"""Play the early rounds for one place. A kernel does so itself for its first `AHEAD` places."""

start = operation("iiii3", _start)
"""Three words for each trial of a vector. `place` is the next multiple of `WIDTH` at each call."""
