"""The baseline's kept walks, read a batch at a time and thinned to the turns that are plotted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.experiment.plan import recipe_of
from oddsmith.ir.batch import Batch, Words
from oddsmith.ir.layout import fraction_columns
from oddsmith.ir.types import FRACTION, LABEL, REAL
from oddsmith.results.resultset import ResultSet

_ENOUGH_WALKS = 10_000
_ENOUGH_ROWS = 3_000_000  # after this many, no further seed is read
_MOST_TURNS = 400  # longer walks are sampled at this many


class KeptWalks:
    """A first pass finds the walks' lengths and what moves. `sample` makes a second."""

    def __init__(self, results: ResultSet) -> None:
        experiment = results.experiment
        self._results = results
        self._recipe = recipe_of(experiment, experiment.baseline)
        program = self._recipe.program
        self._numbers = {name: at for at, name in enumerate(program.columns)}
        self.types = {name: t for part in program.state for name, t in part.values.items()}
        self._columns = list(self.types)
        self._each = min(experiment.keep_walks, experiment.trials[-1], _ENOUGH_WALKS)
        self._last_change = dict.fromkeys(self._columns, 0)  # the latest turn that changed each
        self._values: dict[str, set[float]] = {name: set() for name in self._columns}  # up to three
        self.labels: list[str] = []
        self.seeds: list[int] = []
        lengths: list[Words] = []
        rows = 0
        for seed in experiment.seeds[: -(-_ENOUGH_WALKS // self._each)]:
            if rows < _ENOUGH_ROWS:
                self.seeds.append(seed)
                lengths.append(self._survey(seed))
                rows += int(lengths[-1].sum()) + self._each
        self.lengths = np.concatenate(lengths)
        self.count = len(self.lengths)
        self.last = int(self.lengths.max())
        usual = int(np.quantile(self.lengths, 0.99, method="higher"))
        if usual > 0 and self.last > 1.2 * usual:
            self.last = usual
        self.turns = np.unique(np.linspace(0, self.last, _MOST_TURNS).round().astype(np.int64))

    def moves(self, column: str, after: int) -> bool:
        """Whether the value changes, in any game, later than that turn."""
        return self._last_change[column] > after

    def has_many_values(self, column: str) -> bool:
        return len(self._values[column]) > 2

    def sample(self, columns: list[str]) -> dict[str, NDArray[Any]]:
        """Each column as a matrix of walks by `turns`. A label is its index in `labels`.

        A game that has ended keeps its last value.
        """
        starts = np.cumsum(self.lengths + 1) - (self.lengths + 1)
        rows = (starts[:, None] + np.minimum(self.turns, self.lengths[:, None])).ravel()
        kinds = {
            name: float if self.types[name] in (FRACTION, REAL) else np.int64 for name in columns
        }
        found = {name: np.empty(len(rows), kind) for name, kind in kinds.items()}
        first = 0
        for batch in (batch for seed in self.seeds for batch in self._batches(seed)):
            low, high = np.searchsorted(rows, [first, first + len(batch)])
            for name, values in found.items():
                values[low:high] = self._column(batch, name)[rows[low:high] - first]
            first += len(batch)
        return {name: values.reshape(self.count, -1) for name, values in found.items()}

    def _batches(self, seed: int) -> Iterator[Batch]:
        for batch in self._results.batches(self._recipe, "walks", seed, np.arange(self._each)):
            if wanted := int(np.searchsorted(batch.trial, self._each)):
                yield batch[:wanted]

    def _column(self, batch: Batch, name: str) -> NDArray[Any]:
        if self.types[name] == FRACTION:
            above, below = (batch.state[self._numbers[part]] for part in fraction_columns(name))
            return above / below
        words = batch.state[self._numbers[name]]
        if self.types[name] == REAL:
            return words.view(np.float64)
        if self.types[name] != LABEL:
            return words
        self.labels += [label for label in batch.labels if label not in self.labels]
        return np.array([self.labels.index(label) for label in batch.labels], np.int64)[words]

    def _survey(self, seed: int) -> Words:
        """Note what moves in the seed's walks, and return their lengths."""
        lengths = np.zeros(self._each, np.int64)
        previous = dict.fromkeys(self._columns, 0)
        for batch in self._batches(seed):
            ends = np.append(np.flatnonzero(batch.turn[1:] == 0), len(batch) - 1)
            lengths[batch.trial[ends]] = batch.turn[ends]
            for name in self._columns:
                if self.moves(name, 1) and self.has_many_values(name):
                    continue
                words = self._column(batch, name)
                changed: NDArray[np.bool_] = np.diff(words, prepend=previous[name]) != 0
                latest = int(batch.turn[changed].max(initial=0))
                self._last_change[name] = max(self._last_change[name], latest)
                previous[name] = words[-1].item()
                seen = self._values[name]
                while len(seen) < 3 and (is_new := ~np.isin(words, list(seen))).any():
                    seen.add(words[is_new.argmax()].item())
        return lengths
