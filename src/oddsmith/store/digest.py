"""The digest of a raw file's values, which does not depend on how Parquet stored them.

docs/results.md defines it. Hashing differences of one byte is several times faster than hashing
the eight bytes of each value.
"""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_ESCAPE = -128
_CHUNK = 1 << 15  # values, so that the passes over them stay in the processor's cache


def label_words(labels: list[str]) -> NDArray[np.int64]:
    """A label counts as the first eight bytes of the SHA-256 of its UTF-8."""
    return np.frombuffer(b"".join(hashlib.sha256(x.encode()).digest()[:8] for x in labels), "<i8")


def hash_of_start(path: Path, size: int) -> str:
    """The SHA-256 of a file's first bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while size > 0 and (part := file.read(min(size, 1 << 20))):
            digest.update(part)
            size -= len(part)
    return digest.hexdigest()


class _Column:
    def __init__(self) -> None:
        self.steps, self.jumps = hashlib.sha256(), hashlib.sha256()
        self._last = np.zeros(1, np.int64)

    def update(self, words: NDArray[np.int64]) -> None:
        differences = np.empty(len(words), np.int64)
        np.subtract(words[:1], self._last, out=differences[:1])
        np.subtract(words[1:], words[:-1], out=differences[1:])
        self._last = words[-1:].copy()
        steps = differences.astype(np.int8)
        jumps = np.flatnonzero((differences + 127).view(np.uint64) > 254)
        steps[jumps] = _ESCAPE
        self.steps.update(steps.data)
        self.jumps.update(words[jumps].astype("<i8").data)


class Digest:
    def __init__(self, columns: list[str]) -> None:
        self._columns = {name: _Column() for name in columns}

    def update(self, column: str, words: NDArray[np.int64]) -> None:
        for start in range(0, len(words), _CHUNK):
            self._columns[column].update(words[start : start + _CHUNK])

    def hexdigest(self) -> str:
        parts = (
            name.encode() + b"\n" + column.steps.digest() + column.jumps.digest()
            for name, column in self._columns.items()
        )
        return hashlib.sha256(b"".join(parts)).hexdigest()
