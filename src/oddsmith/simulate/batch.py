"""Rows of trials as they pass between the kernel, the raw files and the tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oddsmith.experiment.plan import Recipe
from oddsmith.language.types import Type, Value

Words = NDArray[np.int64]
_MOST_ROWS = 1 << 17
_MOST_WORDS = 1 << 21  # bounds the memory of a batch with a wide state


@dataclass(frozen=True)
class Batch:
    """Outcomes, or rows of walks. A label is its position in `labels`."""

    trials: Words | range
    turn: Words
    state: Sequence[Words]  # by column
    labels: list[str]

    @cached_property
    def trial(self) -> Words:
        trials = self.trials
        return np.arange(trials.start, trials.stop) if isinstance(trials, range) else trials

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, rows: slice) -> "Batch":
        return Batch(self.trials[rows], self.turn[rows], [c[rows] for c in self.state], self.labels)

    def value(self, word: int, type_: Type) -> Value:
        if type_.kind == "label":
            return self.labels[word]
        return bool(word) if type_.kind == "boolean" else int(word)


def batch_rows(recipe: Recipe) -> int:
    return max(256, min(_MOST_ROWS, _MOST_WORDS // (len(recipe.program.columns) + 2)))
