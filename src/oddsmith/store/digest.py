"""The digest of a raw file's values, which does not depend on how Parquet stored them."""

import hashlib

import numpy as np
from numpy.typing import NDArray


def label_words(labels: list[str]) -> NDArray[np.int64]:
    """A label counts as the first eight bytes of the SHA-256 of its UTF-8."""
    return np.frombuffer(b"".join(hashlib.sha256(x.encode()).digest()[:8] for x in labels), "<i8")


class Digest:
    """Each column is hashed as little-endian 64-bit integers; then its name and hash, in order."""

    def __init__(self, columns: list[str]) -> None:
        self._hashes = {name: hashlib.sha256() for name in columns}

    def update(self, column: str, words: NDArray[np.int64]) -> None:
        self._hashes[column].update(np.ascontiguousarray(words, "<i8").data)

    def hexdigest(self) -> str:
        parts = (name.encode() + b"\n" + each.digest() for name, each in self._hashes.items())
        return hashlib.sha256(b"".join(parts)).hexdigest()
