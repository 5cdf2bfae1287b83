"""A summary of many reals in bounded memory, which is the same in whatever order they are added.

Reals that agree in their leading decimal digits share a *cell*, which keeps their number, the least
and the greatest. A sketch has as many digits as leave it at most `room` cells. More reals never
mean fewer cells, so the digits depend only on the reals as a whole.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from oddsmith.caching import cached_property
from oddsmith.ir.batch import Words
from oddsmith.questions.reals import Doubles
from oddsmith.questions.vectors import Mask

ROOM, GROUP_ROOM = 1 << 15, 1 << 12  # cells for a question, and for each of its groups

_CELL_BITS = 62
_DIGITS, _LEAST_DECADE = 15, -290  # anything smaller counts as 0
_DECADES = range(_LEAST_DECADE, 309)
_POWERS = np.array([float(f"1e{decade}") for decade in _DECADES])
_SCALES = np.array([0.0, *(float(f"1e{_DIGITS - 1 - decade}") for decade in _DECADES)])
# For each exponent of a float: how many powers lie below all such floats, and the next power.
_DECADE_BY_EXPONENT = np.searchsorted(_POWERS, (np.arange(2047) << 52).view(np.float64))
_POWER_BY_EXPONENT = np.append(_POWERS, np.inf)[_DECADE_BY_EXPONENT]
_PER_DECADE = 9 * 10 ** (_DIGITS - 1)
_STEPS = sorted(m * 10**n for n in range(_DIGITS) for m in (1, 2))[:-1]  # each divides the next


def positions(values: Doubles) -> Words:
    """Numbers the decimals of 15 digits in order, and gives each real that of the nearest."""
    sizes = np.abs(values)
    exponents = sizes.view(np.int64) >> 52
    decades = _DECADE_BY_EXPONENT[exponents] + (sizes >= _POWER_BY_EXPONENT[exponents])
    digits = np.rint(sizes * _SCALES[decades]).astype(np.int64)
    numbers: Words = decades * _PER_DECADE + digits
    return np.where(values < 0, -numbers, numbers)


@dataclass(frozen=True, eq=False)
class Sketch:
    """The arrays have an item for each cell that holds a real, in rising order."""

    room: int
    step: int  # how many positions a cell spans
    cells: Words
    counts: Words
    lows: Doubles
    highs: Doubles
    even: "_EvenSketch | None" = None  # of the same reals, to find a rank more closely

    @classmethod
    def of(
        cls,
        values: Doubles,
        weights: Words | None,
        room: int,
        edges: Doubles | None = None,
        for_ranks: bool = False,
    ) -> "Sketch":
        """With `edges`, the cells are the bins between them, and one beyond each end."""
        if weights is None:
            values, weights = np.sort(values), np.ones(len(values), np.int64)
        else:
            order = np.argsort(values)
            values, weights = values[order], weights[order]
        if edges is not None:
            return cls(len(edges) + 1, 1, bins_of(values, edges), weights, values, values)._merged()
        even = _EvenSketch.of_sorted(values, weights, room) if for_ranks else None
        return cls(room, 1, positions(values), weights, values, values, even)._merged()

    def __len__(self) -> int:
        return len(self.cells)

    def __add__(self, other: Self) -> Self:
        step, both = max(self.step, other.step), (self, other)
        cells = np.concatenate([each._cells_at(step) for each in both])
        order = np.argsort(cells, kind="stable")
        arrays = [(each.counts, each.lows, each.highs) for each in both]
        counts, lows, highs = (np.concatenate(pair)[order] for pair in zip(*arrays, strict=True))
        even = self.even and other.even and self.even + other.even
        return type(self)(self.room, step, cells[order], counts, lows, highs, even)._merged()

    def _steps(self) -> Sequence[int]:
        """Its own, and the coarser ones."""
        return _STEPS[_STEPS.index(self.step) :]

    def _cells_at(self, step: int) -> Words:
        return self.cells if step == self.step else self.cells // (step // self.step)

    def _merged(self) -> Self:
        """With one item for each cell, at the least step that leaves room."""
        steps = self._steps()

        def changes(step: int) -> Mask:
            cells = self._cells_at(step)
            differs: Mask = cells[1:] != cells[:-1]
            return differs

        def fits(step: int) -> bool:
            return step == steps[-1] or bool(np.count_nonzero(changes(step)) < self.room)

        step = self.step if fits(self.step) else steps[bisect_left(steps, True, 1, key=fits)]
        at = np.flatnonzero(np.append(True, changes(step)))
        return replace(
            self,
            step=step,
            cells=self._cells_at(step)[at],
            counts=np.add.reduceat(self.counts, at),
            lows=np.minimum.reduceat(self.lows, at),
            highs=np.maximum.reduceat(self.highs, at),
        )

    @cached_property
    def _ranks(self) -> Words:
        return np.cumsum(self.counts)

    def ranked(self, rank: int) -> tuple[float, float, float]:
        """A lower bound, a guess and an upper bound for the real at this rank, counted from 1."""
        found = [each._in_cell(rank) for each in (self, self.even) if each]
        return min(found, key=lambda bounds: bounds[2] - bounds[0])

    def _in_cell(self, rank: int) -> tuple[float, float, float]:
        at = int(np.searchsorted(self._ranks, rank))
        low, high, count = float(self.lows[at]), float(self.highs[at]), int(self.counts[at])
        above = int(self._ranks[at]) - rank
        if above in (0, count - 1):
            return (low, low, low) if above else (high, high, high)
        return low, high - (high - low) * (above / (count - 1)), high

    def cell_width(self, size: float) -> Fraction:
        """Of the widest cell among the reals up to this size."""
        decade = _LEAST_DECADE - 1 + int(np.searchsorted(_POWERS, size, side="right"))
        return self.step * Fraction(10) ** (decade - _DIGITS + 1)

    def to_data(self) -> list[Any]:
        arrays = [array.tolist() for array in (self.cells, self.counts, self.lows, self.highs)]
        return [self.room, self.step, arrays, self.even and self.even.to_data()]

    @classmethod
    def from_data(cls, data: list[Any]) -> Self:
        room, step, arrays, even = data
        cells, counts, lows, highs = map(np.array, arrays)
        return cls(room, step, cells, counts, lows, highs, even and _EvenSketch.from_data(even))


class _EvenSketch(Sketch):
    """Its cells all have the width 2 ** step. They are the finer ones, except in a long tail."""

    @classmethod
    def of_sorted(cls, values: Doubles, weights: Words, room: int) -> Self:
        step = math.frexp(max(-values[0], values[-1], math.ulp(0)))[1] - _CELL_BITS
        cells = np.floor(np.ldexp(values, -step)).astype(np.int64)
        cells -= (cells == 0) & (values < 0)  # which may have underflowed
        return cls(room, step, cells, weights, values, values)._merged()

    def _steps(self) -> Sequence[int]:
        return range(self.step, self.step + _CELL_BITS + 1)

    def _cells_at(self, step: int) -> Words:
        return self.cells >> min(step - self.step, _CELL_BITS + 1)


def bins_of(values: Doubles, edges: Doubles) -> Words:
    """0 below the first edge, and so on. As in NumPy, the last bin includes its upper edge."""
    ends = positions(edges)
    ends[-1] += 1
    return np.searchsorted(ends, positions(values), side="right")
