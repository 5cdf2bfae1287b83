"""Counts how many trials are in each state after each turn, inside the kernel where it can."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddsmith.codegen import SPARE_CELLS, CannotCompileError
from oddsmith.codegen.constants import labels_of
from oddsmith.ir.batch import Batch, Words, batch_rows
from oddsmith.ir.types import REAL
from oddsmith.simulate.kernel import Kernel, Output
from oddsmith.simulate.player import Player
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard

_LEAST_TRIALS = 1 << 13  # fewer are not worth compiling a second kernel for
_PILOT_TRIALS = 64  # their walks show which values to make room for
_MOST_CELLS = 1 << 22


@dataclass(frozen=True)
class States:
    """The states of some trials after setup and after each turn that they played."""

    rows: Batch
    weights: Words | None  # how many trials each row stands for; None if the rows are whole walks
    outcomes: Batch  # of the same trials


def walked(recipe: Recipe, shard: Shard) -> Iterator[States]:
    """From whole walks. Each batch is valid until the next is asked for."""
    return _walked(Player(recipe, shard.seed), shard.first, shard.count)


def _walked(player: Player, first: int, count: int) -> Iterator[States]:
    for walks in player.walks(first, count):
        ends = np.flatnonzero(np.append(walks.turn[1:] == 0, True))
        yield States(walks, None, walks[ends])


def counted(recipe: Recipe, shard: Shard, columns: tuple[int, ...]) -> Iterator[States]:
    """As `walked`, but only these columns of the state are sure to be filled."""
    types = list(recipe.program.columns.values())
    player, first, end = Player(recipe, shard.seed), shard.first, shard.first + shard.count
    is_countable = all(types[at] != REAL for at in columns)
    if recipe.rng != LEGACY_RNG and shard.count >= _LEAST_TRIALS and is_countable:
        census = _Census(player, columns)
        for pilot in _walked(player, first, _PILOT_TRIALS):
            census.make_room(pilot.rows)
        while first < end and census.is_usable:
            count = min(batch_rows(recipe.program), end - first)
            if states := census.count(first, count):
                yield states
            else:
                yield from _walked(player, first, count)
            first += count
    if first < end:
        yield from _walked(player, first, end - first)


class _Census:
    """A table with a cell for each turn and each combination of values in a box.

    Each side of the box is a power of two long, so that a kernel finds a cell by shifts.
    """

    def __init__(self, player: Player, columns: tuple[int, ...]) -> None:
        self._player, self._columns = player, columns
        self._labels = labels_of(player.recipe.program, player.recipe.params)
        self._kinds = [list(player.recipe.program.columns.values())[at].kind for at in columns]
        self._spans: list[tuple[int, int]] = []  # the values that were seen in each column
        self._turns, self._growth = 1, 2  # the box is this many times as wide as those values
        self._kernel: Kernel | None = None
        self._output: Output | None = None
        self._can_compile = True

    def make_room(self, rows: Batch) -> None:
        spans = [(int(rows.state[at].min()), int(rows.state[at].max())) for at in self._columns]
        pairs = zip(spans, self._spans or spans, strict=True)
        self._spans = [(min(a[0], b[0]), max(a[1], b[1])) for a, b in pairs]
        has_until = self._player.recipe.program.until is not None
        self._turns = max(self._turns, (1 + has_until) * int(rows.turn.max()) + 1)

    @property
    def _sides(self) -> list[tuple[int, int]]:
        """The least value and the number of bits of each column."""
        sides = []
        for kind, (low, high) in zip(self._kinds, self._spans, strict=True):
            if kind == "whole":
                bits = (self._growth * (high - low + 1) - 1).bit_length()
                sides.append(((low + high + 1 - (1 << bits)) // 2, bits))
            else:
                sides.append((0, 1 if kind == "boolean" else len(self._labels).bit_length()))
        return sides

    @property
    def _size(self) -> int:
        return self._turns << sum(bits for _, bits in self._sides)

    @property
    def is_usable(self) -> bool:
        fits = all(abs(low) < 2**61 for low, _ in self._sides)
        return self._can_compile and fits and self._size <= _MOST_CELLS

    def count(self, first: int, count: int) -> States | None:
        """None if the kernel bails out of a trial, or the table grows too large."""
        recipe, seed = self._player.recipe, self._player.seed
        try:
            self._kernel = self._kernel or Kernel(recipe, seed, self._labels, False, self._columns)
        except CannotCompileError:
            self._can_compile = False
            return None
        self._output = self._output or Output.of(len(recipe.program.columns), count)
        rows = self._output.rows[:, :count]
        outcomes = Batch(range(first, first + count), rows[1], list(rows[2:]), self._labels)
        while self.is_usable:
            table = np.zeros((1, self._size + SPARE_CELLS), np.int64)
            box = np.array([self._turns, *(x for side in self._sides for x in side)], np.int64)
            if not self._kernel.count(first, count, Output(self._output.rows, table, box)):
                break
            cells = np.flatnonzero(table[0, : self._size])
            if table[0, cells].sum() == outcomes.turn.sum() + count:  # no state lay outside
                return States(self._states(cells, first), table[0, cells], outcomes)
            size = self._size
            self.make_room(outcomes)
            if self._size == size:
                self._growth *= 2
        return None

    def _states(self, cells: Words, first: int) -> Batch:
        """A row for each cell. Its trials are not known, so each is given as `first`."""
        state = [np.zeros(len(cells), np.int64)] * len(self._player.recipe.program.columns)
        for at, (low, bits) in reversed(list(zip(self._columns, self._sides, strict=True))):
            state[at], cells = low + (cells & (1 << bits) - 1), cells >> bits
        return Batch(np.full(len(cells), first), cells, state, self._labels)
