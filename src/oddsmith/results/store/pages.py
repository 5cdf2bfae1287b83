"""Encodes a column of a batch as Parquet pages.

Every width is a whole number of bytes, so that encoding is a cast and Zstandard does the packing.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.ir.batch import Words
from oddsmith.results.store.column import Column
from oddsmith.results.store.thrift import varint, zigzag

# The numbers of Parquet's encodings
PLAIN, RLE, DELTA_BINARY_PACKED, RLE_DICTIONARY = 0, 3, 5, 8

_DELTA_BLOCK = 256  # values; each block is a single miniblock
_BYTE_VALUES = 256


@dataclass(frozen=True)
class Page:
    encoding: int
    count: int  # of its values
    data: bytes


def boolean_pages(column: Column) -> list[Page]:
    bits = np.packbits(column.low_bytes, bitorder="little")
    return [Page(PLAIN, len(column), bits.tobytes())]


def label_pages(column: Column, labels: list[str]) -> list[Page]:
    texts = [label.encode() for label in labels[column.low : column.high + 1]]
    entries = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    return [Page(PLAIN, len(texts), entries), _positions(column)]


def real_pages(column: Column) -> list[Page]:
    return [Page(PLAIN, len(column), column.words.astype("<i8", copy=False).tobytes())]


def whole_pages(column: Column, is_gradual: bool) -> list[Page]:
    """A gradual column, such as a walk's, is likely to have smaller differences than values."""
    if column.step is None and column.width <= _BYTE_VALUES and not is_gradual:
        entries = (column.low + np.arange(column.width)).astype("<i8")
        return [Page(PLAIN, len(entries), entries.tobytes()), _positions(column)]
    return [_differences(column)]


def _positions(column: Column) -> Page:
    """Each value's position in a dictionary that runs from the lowest to the highest."""
    if column.width <= _BYTE_VALUES:
        size, data = 1, (column.low_bytes - np.uint8(column.low % _BYTE_VALUES)).tobytes()
    else:
        size, data = 4, _narrowed(column.words - column.low, 4)
    groups = -(-len(column) // 8)  # of eight values, in one bit-packed run
    head = bytes([8 * size]) + varint(groups << 1 | 1)
    return Page(RLE_DICTIONARY, len(column), head + data.ljust(8 * size * groups, b"\0"))


def _differences(column: Column) -> Page:
    """Differences wrap at 64 bits, as the format says."""
    blocks = -(-(len(column) - 1) // _DELTA_BLOCK)
    data = varint(_DELTA_BLOCK) + varint(1) + varint(len(column))
    if column.step is not None:
        data += zigzag(column.low) + (zigzag(column.step) + b"\0") * blocks
        return Page(DELTA_BINARY_PACKED, len(column), data)
    words, padded = column.words, np.empty(blocks * _DELTA_BLOCK, np.int64)
    data += zigzag(int(words[0]))
    differences = np.subtract(words[1:], words[:-1], out=padded[: len(words) - 1])
    least = int(differences.min())
    size = -(-(int(differences.max()) - least).bit_length() // 8)
    differences -= least
    padded[len(differences) :] = 0
    head, narrow = zigzag(least) + bytes([8 * size]), _narrowed(padded, size)
    length = size * _DELTA_BLOCK
    data += b"".join([head + narrow[at * length : (at + 1) * length] for at in range(blocks)])
    return Page(DELTA_BINARY_PACKED, len(words), data)


def _narrowed(words: Words, size: int) -> bytes:
    """The lowest `size` bytes of each word."""
    if size in (1, 2, 4, 8):
        return words.astype(f"<u{size}").tobytes()
    little = words.astype("<i8", copy=False)
    return np.ndarray(len(words), f"V{size}", little, strides=(8,)).tobytes() if size else b""
