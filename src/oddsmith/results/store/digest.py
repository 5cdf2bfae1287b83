"""The digest of a raw file's values, which does not depend on how Parquet stored them.

docs/results.md defines it. Hashing differences of one byte is several times faster than hashing
the eight bytes of each value.
"""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.results.store.column import Column

_LARGEST_STEP = 127
_ESCAPE = 0x80  # the signed byte -128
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


class _Steps:
    """The SHA-256 of a column's steps.

    Where all but the first are the same, as in `seed` and `trial`, one hash serves many shards.
    """

    def __init__(self) -> None:
        self._first, self._repeated, self._repeats = b"", b"", 0
        self._hash: Any = None  # once the steps have varied

    def add_run(self, step: bytes, count: int) -> None:
        if self._hash is None and not self._first and count:
            self._first, count = step, count - 1
        if self._hash is None and (step == self._repeated or not self._repeats):
            self._repeated, self._repeats = step, self._repeats + count
        elif count:
            self.add(step * count)

    def add(self, steps: bytes | memoryview) -> None:
        if self._hash is None:
            self._hash = _hash_of_run(self._first, self._repeated, self._repeats).copy()
        self._hash.update(steps)

    def digest(self) -> bytes:
        self.add(b"")
        return bytes(self._hash.digest())


@lru_cache(maxsize=64)
def _hash_of_run(first: bytes, repeated: bytes, repeats: int) -> Any:
    digest = hashlib.sha256(first)
    for start in range(0, repeats, _CHUNK):
        digest.update(repeated * min(_CHUNK, repeats - start))
    return digest


class _ColumnDigest:
    def __init__(self) -> None:
        self.steps, self.jumps = _Steps(), hashlib.sha256()
        self._last = 0

    def update(self, column: Column) -> None:
        if column.step is not None:
            self._add_first(column.low)
            self.steps.add_run(bytes([column.step]), len(column) - 1)
            self._last = column.high
            return
        words = column.words
        self._add_first(int(words[0]))
        self._last = int(words[-1])
        if column.high - column.low <= _LARGEST_STEP:
            self.steps.add((column.low_bytes[1:] - column.low_bytes[:-1]).data)
            return
        for start in range(0, len(words) - 1, _CHUNK):
            part = words[start : start + _CHUNK + 1]
            differences = part[1:] - part[:-1]
            is_jump = (differences + _LARGEST_STEP).view(np.uint64) > 2 * _LARGEST_STEP
            steps = differences.astype(np.uint8) * ~is_jump + is_jump * np.uint8(_ESCAPE)
            self.steps.add(steps.data)
            jumps = part[1:] if is_jump.all() else part[1:].compress(is_jump)
            self.jumps.update(np.ascontiguousarray(jumps, "<i8").data)

    def _add_first(self, word: int) -> None:
        difference = (word - self._last + 2**63) % 2**64 - 2**63
        is_jump = abs(difference) > _LARGEST_STEP
        self.steps.add_run(bytes([_ESCAPE if is_jump else difference % 256]), 1)
        if is_jump:
            self.jumps.update(word.to_bytes(8, "little", signed=True))


class Digest:
    """`kinds` gives each column's kind."""

    def __init__(self, kinds: dict[str, str]) -> None:
        self._kinds = kinds
        self._digests = {name: _ColumnDigest() for name in kinds}

    def update(self, columns: list[Column], labels: list[str]) -> None:
        for (name, kind), column in zip(self._kinds.items(), columns, strict=True):
            hashed = Column.of(label_words(labels)[column.words]) if kind == "label" else column
            self._digests[name].update(hashed)

    def hexdigest(self) -> str:
        parts = (
            name.encode() + b"\n" + column.steps.digest() + column.jumps.digest()
            for name, column in self._digests.items()
        )
        return hashlib.sha256(b"".join(parts)).hexdigest()
