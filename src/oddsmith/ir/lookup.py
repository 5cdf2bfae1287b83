"""One choice of a strategy as a hash table, which kernels read from the same words as Python does.

A row is known by a 64-bit hash of its words, and no two rows have the same. The table's words are
a header, the start of each bucket's entries, and then the entries: a hash and a choice each.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.batch import Words
from oddsmith.ir.floats import bits_of
from oddsmith.ir.types import FRACTION, REAL, Type, Value

SALT, SHIFT, FIRST_OPTION, BUCKETS = range(4)  # the header; FIRST_OPTION holds 0, for a miss
MULTIPLIER, FOLD = 0x2545F4914F6CDD1D, 29
_MASK = 2**64 - 1
_MOST_SALTS = 8  # Rows that collide under so many are alike.


class Lookup:
    def __init__(
        self, types: Sequence[Type], keys: Sequence[tuple[Words, Words]], choices: Words
    ) -> None:
        """For each of the types, `keys` has the words of the rows and how many each row uses."""
        self.types = tuple(types)
        for salt in count(1):
            hashes = _hashes(salt, keys, len(choices))
            self._rows = np.argsort(hashes)
            hashes = hashes[self._rows]
            if not (hashes[1:] == hashes[:-1]).any():
                break
            if salt == _MOST_SALTS:
                raise ValueError("two rows of a strategy are alike")
        bits = len(choices).bit_length() + 1
        sizes = np.bincount((hashes >> np.uint64(64 - bits)).astype(np.intp), minlength=2**bits)
        self._first = BUCKETS + len(sizes) + 1
        starts = self._first + 2 * np.concatenate([[0], np.cumsum(sizes)])
        entries = np.column_stack([hashes.view(np.int64), choices[self._rows]]).ravel()
        spare = np.zeros(2 * int(sizes.max()), np.int64)  # Lanes all probe as far as the longest.
        self.words: Words = np.concatenate([[salt, 64 - bits, 0], starts, entries, spare])
        self._unsigned = self.words.view(np.uint64).data

    def __repr__(self) -> str:
        return f"<{len(self._rows)} rows>"

    def choice(self, *values: Value) -> int:
        """The index of the option to take. A label or a table comes as its number."""
        entry = self._entry(values)
        return 0 if entry is None else self._unsigned[entry + 1]

    def row(self, *values: Value) -> int | None:
        entry = self._entry(values)
        return None if entry is None else int(self._rows[(entry - self._first) // 2])

    def _entry(self, values: Sequence[Value]) -> int | None:
        words = self._unsigned
        hashed = words[SALT]
        for value, type_ in zip(values, self.types, strict=True):
            for word in _words(value, type_):
                hashed = (hashed + word) * MULTIPLIER & _MASK
                hashed ^= hashed >> FOLD
        bucket = BUCKETS + (hashed >> words[SHIFT])
        for entry in range(words[bucket], words[bucket + 1], 2):
            if words[entry] == hashed:
                return entry
        return None


def _words(value: int | Fraction | tuple[Value, ...], type_: Type) -> Iterable[int]:
    if isinstance(value, tuple | range):
        return [len(value), *(word for item in value for word in _words(item, type_.element))]
    if type_ == REAL:
        return (bits_of(float(value)),)
    return (value.numerator, value.denominator) if type_ == FRACTION else (int(value),)


def _hashes(salt: int, keys: Sequence[tuple[Words, Words]], rows: int) -> NDArray[np.uint64]:
    hashes = np.full(rows, salt, np.uint64)
    for words, used in keys:
        for at, column in enumerate(words.T):
            mixed = (hashes + column.astype(np.uint64)) * np.uint64(MULTIPLIER)
            hashes = np.where(at < used, mixed ^ mixed >> np.uint64(FOLD), hashes)
    return hashes
