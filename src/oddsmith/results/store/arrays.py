"""Arrow arrays to and from their buffers.

pyarrow's own conversions import pandas, which takes longer than a short game's tables do.
"""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from oddsmith.ir.batch import Words

_NUMBERS = {
    "whole": (pa.int64(), "q"),
    "fraction": (pa.float64(), "d"),
    "real": (pa.float64(), "d"),
}


def arrow_array(values: Sequence[Any], kind: str) -> Any:
    """None is null. A kind that is neither a number's nor "boolean" is text."""
    data: list[Any]
    if kind in _NUMBERS:
        type_, code = _NUMBERS[kind]
        data = [array(code, [0 if x is None else x for x in values])]
    elif kind == "boolean":
        type_, data = pa.bool_(), [_bits(list(map(bool, values)))]
    else:
        texts = [b"" if x is None else x.encode() for x in values]
        type_, data = pa.string(), [array("i", [0, *accumulate(map(len, texts))]), b"".join(texts)]
    is_valid = _bits([x is not None for x in values])
    return pa.Array.from_buffers(type_, len(values), list(map(pa.py_buffer, [is_valid, *data])))


def _bits(flags: list[bool]) -> bytes:
    return np.packbits(np.array(flags, bool), bitorder="little").tobytes()


def words_of(column: Any, labels: list[str]) -> Words:
    """A column of a raw file as words. Labels that are new are added to the list."""
    if column.null_count:
        raise ValueError("a raw file has no nulls")
    data, rows = column.buffers()[1], slice(column.offset, column.offset + len(column))
    if column.type == pa.bool_():
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        return bits[rows].astype(np.int64)
    if column.type in (pa.int64(), pa.float64()):
        return np.frombuffer(data, np.int64, rows.stop)[rows]
    if not pa.types.is_dictionary(column.type):
        raise ValueError(f"a raw file has no column of {column.type}")
    names = column.dictionary.to_pylist()
    labels += [name for name in names if name not in labels]
    codes: Words = np.array([labels.index(name) for name in names], np.int64)
    positions = np.frombuffer(data, f"i{column.type.index_type.byte_width}", rows.stop)
    return codes[positions[rows].astype(np.intp)]
