"""One column of a batch, with the facts that its digest and its encoding both use."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.batch import Words


@dataclass
class Column:
    """It has at least one value."""

    length: int
    low: int
    high: int
    step: int | None  # 0 or 1, if each value is known to be so much more than the one before
    _words: Words | None = field(default=None, repr=False)
    _low_bytes: NDArray[np.uint8] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, words: Words | range) -> "Column":
        if isinstance(words, range):
            return cls(len(words), words[0], words[-1], 1)
        low, high = int(words.min()), int(words.max())
        return cls(len(words), low, high, 0 if low == high else None, words)

    @classmethod
    def constant(cls, value: int, length: int) -> "Column":
        return cls(length, value, value, 0)

    def __len__(self) -> int:
        return self.length

    @property
    def width(self) -> int:
        """How many whole numbers lie from the lowest value to the highest."""
        return self.high - self.low + 1

    @property
    def words(self) -> Words:
        if self._words is None:
            self._words = self.low + (self.step or 0) * np.arange(self.length)
        return self._words

    @property
    def low_bytes(self) -> NDArray[np.uint8]:
        if self._low_bytes is None:
            self._low_bytes = self.words.astype(np.uint8)
        return self._low_bytes
