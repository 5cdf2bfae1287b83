"""Groups rows by their values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.caching import cached_property
from oddsmith.ir.batch import Words

Span = tuple[int, int]
"""The least and the greatest value of a column."""


def span_of(column: NDArray[Any]) -> Span:
    return int(column.min()), int(column.max())


class Distinct:
    """The different rows of some integer columns, and how many times each occurs."""

    def __init__(
        self, columns: Sequence[NDArray[Any]], length: int, spans: Sequence[Span] | None = None
    ) -> None:
        spans = spans or list(map(span_of, columns))
        is_short = all(column.dtype == np.int16 for column in columns)
        is_short &= math.prod(high - low + 1 for low, high in spans) < 2**15
        code_type = np.int16 if is_short else np.int64
        codes: NDArray[Any] | None = None
        values: list[NDArray[Any]] = []  # for each column so far, its value at each code
        size = 1
        for column, (low, high) in zip(columns, spans, strict=True):
            width = high - low + 1
            if width * size <= 2 * length + 1024 and column.dtype != object:
                codes = _extended(codes, width, column, low, code_type)
                kept, seen = np.arange(width * size), low + np.arange(width)
            else:  # too sparse to count by position, so number them afresh
                seen, codes_here = np.unique(column, return_inverse=True)
                width = len(seen)
                codes, kept = _extended(codes, width, codes_here, 0, np.int64), np.arange(width)
                if size > 1:
                    kept, codes = np.unique(codes, return_inverse=True)
            values, size = [*(v[kept // width] for v in values), seen[kept % width]], len(kept)
        self._codes, self._length = codes, length
        self._histogram = np.array([length]) if codes is None else np.bincount(codes)
        met = np.flatnonzero(self._histogram)
        self.columns = [column[met] for column in values]
        self.counts: Words = self._histogram[met]

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def rows(self) -> list[tuple[int, ...]]:
        return list(zip(*(column.tolist() for column in self.columns), strict=True)) or [()]

    @cached_property
    def which(self) -> Words:
        """For each of the given rows, its position among the distinct ones."""
        if self._codes is None:
            return np.zeros(self._length, np.int64)
        codes: Words = self._codes.astype(np.int64, copy=False)
        if len(self) == len(self._histogram):
            return codes
        return (np.cumsum(self._histogram > 0) - 1)[codes]


def _extended(
    codes: NDArray[Any] | None, width: int, column: NDArray[Any], low: int, code_type: type
) -> NDArray[Any]:
    """codes * width + column - low, in place. A sum may wrap on the way, but the result fits."""
    if codes is None:
        return np.subtract(column, low, dtype=code_type)  # type: ignore[no-any-return]
    codes *= width
    codes += column
    codes -= low
    return codes
