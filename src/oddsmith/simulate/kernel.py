"""A compiled kernel for one seed of one point, with the memory that it works in."""

from dataclasses import dataclass

import numpy as np

from oddsmith.codegen import FIRST_SITE, NEEDS_CAPACITY, NEEDS_ORDER, WIDTH, scalar, simd
from oddsmith.codegen.compiler import compiled
from oddsmith.codegen.constants import Layout
from oddsmith.codegen.form import Site
from oddsmith.codegen.lower import lower
from oddsmith.codegen.runtime.memory import MT_WORDS, RING_WORDS, philox_keys
from oddsmith.ir.batch import Words
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe
from oddsmith.simulate.stream import LegacyStream

_FIRST_CAPACITY, _GROWTH = 64, 4


def _aligned(count: int) -> Words:
    """Zeros that start where a vector does not straddle two cache lines."""
    words = np.zeros(count + WIDTH, np.int64)
    return words[-(words.ctypes.data // 8) % WIDTH :][:count]


@dataclass(frozen=True)
class Output:
    """Where a batch is written. A trial's index is its position in the batch."""

    rows: Words  # by index: the status, the turns, and each column of the state
    walks: Words | None = None  # each column of the state, with a spare last word
    walk_starts: Words | None = None  # by index, and then the end of the last walk

    @classmethod
    def of(cls, columns: int, count: int, walk_sizes: Words | None = None) -> "Output":
        stride = (count // WIDTH + 2) * WIDTH
        rows = _aligned((columns + 2) * stride).reshape(columns + 2, stride)
        if walk_sizes is None:
            return cls(rows)
        total = int(walk_sizes.sum())
        starts = np.concatenate([[0], np.cumsum(walk_sizes), np.full(WIDTH, total)])
        return cls(rows, np.empty((columns, total + 1), np.int64), starts)


class Kernel:
    """It is a scalar one if that is asked for, or if the trials share one generator."""

    def __init__(
        self,
        recipe: Recipe,
        seed: int,
        labels: list[str],
        is_scalar: bool,
        counted: tuple[int, ...] | None = None,
    ) -> None:
        """`counted` asks for a kernel that takes a census of those columns of the state."""
        self._limits = recipe.limits
        self._is_legacy = recipe.rng == LEGACY_RNG
        self.form = lower(recipe.program)
        layout = Layout(list(self.form.slots), recipe.params, recipe.limits, labels)
        if layout.unusable:
            self.form = lower(recipe.program, frozenset(layout.unusable))
        if is_scalar or self._is_legacy:
            self.source = scalar.print_kernel(self.form, self._is_legacy)
        else:
            self.source = simd.print_kernel(self.form, counted)
        self._function = compiled(self.source.text)
        self._constants = np.array(layout.words, np.int64)
        self._capacity = _FIRST_CAPACITY
        self._work = _aligned(self._capacity * self.form.buffers * self.source.width)
        self._queue = _aligned(self.source.queue_words)
        self._keys = _aligned(len(keys := philox_keys(seed))).view(np.uint64)
        self._keys[:] = keys
        self._stream = _aligned(MT_WORDS + 1 if self._is_legacy else RING_WORDS)
        if self._is_legacy:
            self.take_twister(LegacyStream(seed))

    def play(self, first: int, start: int, count: int, output: Output) -> range:
        """Play from index `start` until a trial gets a status. Index 0 is the trial `first`.

        Returns the indexes whose status has been written, which come after all the finished ones.
        If there are any, the Mersenne Twister is left as it was before them.
        """
        before = self._stream.copy()
        while (stopped := self._call(first, start, count, output)) < 0:
            self._stream[:] = before
            if stopped == NEEDS_ORDER:
                self._queue = self._queue[:0]
            elif stopped == NEEDS_CAPACITY:
                self._grow()
        if self._is_legacy and stopped < count:
            self._stream[:] = before
            self._call(first, start, stopped, output)
        return range(stopped, min(stopped + self.source.width, count))

    def count(self, first: int, count: int, output: Output) -> bool:
        """Take the census. It is of no use unless every trial was finished, which this returns."""
        assert output.walks is not None
        while (stopped := self._call(first, 0, count, output)) == NEEDS_CAPACITY:
            self._grow()
            output.walks[:] = 0
        return stopped == count

    def _grow(self) -> None:
        self._capacity *= _GROWTH
        self._work = _aligned(_GROWTH * len(self._work))

    def _call(self, first: int, start: int, count: int, output: Output) -> int:
        limits, rows, walks = self._limits, output.rows, output.walks
        return self._function(
            *(first, start, count, self._keys.ctypes.data, self._stream.ctypes.data),
            *(self._constants.ctypes.data, self._work.ctypes.data, self._capacity),
            *(rows.ctypes.data, rows.shape[1]),
            *(
                (0, 0, 0)
                if walks is None or output.walk_starts is None
                else (walks.ctypes.data, walks.shape[1], output.walk_starts.ctypes.data)
            ),
            self._queue.ctypes.data if len(self._queue) and walks is None else 0,
            *(min(limits.turns, self.form.safe_turns), limits.loop_steps, limits.list_length),
        )

    def site_of(self, status: int) -> Site | None:
        return self.form.sites[status - FIRST_SITE] if status >= FIRST_SITE else None

    def give_twister(self, stream: LegacyStream) -> None:
        """Let the interpreter's generator go on from where the kernel's is."""
        words, position = self._stream[:MT_WORDS].astype(np.uint32), int(self._stream[MT_WORDS])
        stream.state.set_state(("MT19937", words, position, 0, 0.0))

    def take_twister(self, stream: LegacyStream) -> None:
        state = stream.state.get_state(legacy=False)["state"]
        self._stream[:MT_WORDS], self._stream[MT_WORDS] = state["key"], state["pos"]
