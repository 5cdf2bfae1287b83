"""Rows of trials as they pass between the kernel, the raw files and the tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.caching import cached_property
from oddsmith.ir.floats import real_of
from oddsmith.ir.nodes import Program
from oddsmith.ir.types import Type, Value

Words = NDArray[np.int64]
_MOST_ROWS = 1 << 18
_MOST_WORDS = 1 << 21  # bounds the memory of a batch with a wide state


@dataclass(frozen=True)
class Batch:
    """Outcomes, or rows of walks. A label is its position in `labels`, and a real its bits."""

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

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Batch":
        trials = self.trials[rows] if isinstance(rows, slice) else self.trial[rows]
        return Batch(trials, self.turn[rows], [c[rows] for c in self.state], self.labels)

    def value(self, word: int, type_: Type) -> Value:
        if type_.kind == "label":
            return self.labels[word]
        if type_.kind == "real":
            return real_of(int(word))
        return bool(word) if type_.kind == "boolean" else int(word)


def batch_rows(program: Program) -> int:
    """A power of two, so that the batches of two programs can be read in step."""
    most = max(256, min(_MOST_ROWS, _MOST_WORDS // (len(program.columns) + 2)))
    return 1 << (most.bit_length() - 1)
