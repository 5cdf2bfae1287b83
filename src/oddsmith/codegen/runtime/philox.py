"""Philox 4x64-10, which starts each trial's stream and is most of the work in a short game.

A processor multiplies single words and vectors in separate units, and each round must wait for the
one before. So three vectors of trials are under way at once: the unit for single words plays the
early rounds of one, while the vector unit plays the middle and the late rounds of the other two.
In between, the four words of each trial wait in a ring of four rows.

Round keys are read from `keys` at each use, which leaves registers free. That is an argument apart
from the ring so that LLVM, unable to rule out an overlap, does not keep them in registers anyway.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from llvmlite import ir

from oddsmith.codegen import WIDTH
from oddsmith.codegen.compiler import processor
from oddsmith.codegen.runtime.intrinsics import LOW_HALF, WORD, at, each, instruction, vector_at
from oddsmith.codegen.runtime.memory import AHEAD, PHILOX_MULTIPLIERS, RING_ROW

_STEPS = range(2, 20)  # after the first round


def _stages() -> tuple[range, range, range]:
    """The early, middle and late steps. Wider registers let the vector unit take a larger share."""
    middle = range(8, 14) if "+avx512f" in processor()["features"] else range(10, 16)
    return range(_STEPS.start, middle.start), middle, range(middle.stop, _STEPS.stop)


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
        high, state[word] = product(builder, PHILOX_MULTIPLIERS[side], state[word])
        key = builder.load(pointer(builder, keys, WORD((2 * number + 1 - side) * WIDTH)), align=8)
        state[word - 1] = builder.xor(builder.xor(high, key), state[word - 1])
        yield


def _in_ring(builder: Any, index: Any, offset: int) -> Any:
    return builder.add(builder.and_(index, WORD(RING_ROW - 1)), WORD(offset))


def _first_round(builder: Any, trial: Any) -> list[Any]:
    """It only multiplies the counter, and puts the seed in word 0: see `philox_keys`."""
    counter = builder.add(trial, WORD(1))  # NumPy adds 1 before it draws
    high, low = _word_product(builder, PHILOX_MULTIPLIERS[0], counter)
    return [low, WORD(0), WORD(0), high]


def _early(
    builder: Any, keys: Any, ring: Any, first: Any, index: Any, count: int
) -> Iterator[None]:
    for lane in range(count):
        state = _first_round(builder, builder.add(builder.add(first, index), WORD(lane)))
        yield from _play(builder, keys, _stages()[0], state)
        for row, word in enumerate(state):
            builder.store(word, at(builder, ring, _in_ring(builder, index, row * RING_ROW + lane)))


def _prepare(builder: Any, keys: Any, ring: Any, first: Any, index: Any) -> None:
    list(_early(builder, keys, ring, first, index, 1))


def _rows(builder: Any, ring: Any, index: Any) -> list[Any]:
    return [vector_at(builder, ring, _in_ring(builder, index, n * RING_ROW)) for n in range(4)]


def _middle(builder: Any, keys: Any, ring: Any, index: Any) -> Iterator[None]:
    rows = _rows(builder, ring, index)
    state = [builder.load(row, align=8) for row in rows]
    yield from _play(builder, keys, _stages()[1], state)
    for row, words in zip(rows, state, strict=True):
        builder.store(words, row, align=8)


def _advance(builder: Any, keys: Any, ring: Any, index: Any) -> None:
    list(_middle(builder, keys, ring, index))


def _start(builder: Any, keys: Any, ring: Any, first: Any, index: Any) -> list[Any]:
    state = [builder.load(row, align=8) for row in _rows(builder, ring, index)]
    middle = _middle(builder, keys, ring, builder.add(index, WORD(WIDTH)))
    early = _early(builder, keys, ring, first, builder.add(index, WORD(AHEAD)), WIDTH)
    early_steps, _, late_steps = _stages()
    share = WIDTH * len(early_steps) // len(late_steps) // 2  # twice for each late step
    for _ in _play(builder, keys, late_steps, state):  # the three must alternate closely to overlap
        list(islice(early, share))
        next(middle, None)
        list(islice(early, share + 1))
    list(chain(early, middle))
    return _output(state)


def _start_one(builder: Any, keys: Any, trial: Any) -> list[Any]:
    state = _first_round(builder, trial)
    list(_play(builder, keys, _STEPS, state))
    return _output(state)


def _output(state: list[Any]) -> list[Any]:
    return [state[(word + 10) % 4] for word in range(3)]


prepare = instruction("iiiin", _prepare)
"""Play the early rounds for one trial. A kernel does so itself for its first `AHEAD` trials."""

advance = instruction("iiin", _advance)
"""Play the middle rounds for a vector of trials. A kernel does so itself for its first vector."""

start = instruction("iiii3", _start, vectors_only=True)
"""Three words for each trial of a vector. `index` is the next multiple of `WIDTH` at each call."""

start_one = instruction("ii3", _start_one)
"""The three words of a single trial."""
