"""Reads back the columns that `whole_pages` stored as a byte for each value.

pyarrow widens each value to eight bytes, which doubles the time to tabulate a short game.
"""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from oddsmith.results.store.parquet import WRITER
from oddsmith.results.store.thrift import leading_numbers


def read_narrow(
    path: Path, footer: Any, names: list[str], rows: int
) -> Iterator[list[NDArray[Any]]] | None:
    """The named columns, `rows` at a time, and 16 bits wide where they fit.

    None unless all are of that sort, and no batch would span two row groups.
    """
    places = list(map(footer.schema.names.index, names))
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    if not footer.created_by.startswith(WRITER) or any(g.num_rows % rows for g in groups[:-1]):
        return None
    chunks = [list(map(group.column, places)) for group in groups]
    if all(c.physical_type == "INT64" and c.has_dictionary_page for some in chunks for c in some):
        return _batches(path, chunks, rows)
    return None


def _batches(path: Path, groups: list[list[Any]], rows: int) -> Iterator[list[NDArray[Any]]]:
    with path.open("rb") as file:
        for chunks in groups:
            columns = [_values(file, chunk) for chunk in chunks]
            if len(set(map(len, columns))) > 1:
                raise ValueError("the columns differ in length")
            for at in range(0, len(columns[0]), rows):
                yield [column[at : at + rows] for column in columns]


def _values(file: BinaryIO, chunk: Any) -> NDArray[Any]:
    """The dictionary counts up from its first entry, and the positions are padded to eights."""
    start, middle = chunk.dictionary_page_offset, chunk.data_page_offset
    low, high = np.frombuffer(_page(file, start, middle), "<i8")[[0, -1]].tolist()
    page, count = _page(file, middle, start + chunk.total_compressed_size), chunk.num_values
    positions = np.frombuffer(page, np.uint8, count, len(page) - count - -count % 8)
    values: NDArray[Any] = positions.astype(np.int16 if max(-low, high) < 2**15 else np.int64)
    values += low
    return values


def _page(file: BinaryIO, start: int, stop: int) -> Any:
    if not 0 < start < stop <= file.seek(0, os.SEEK_END):
        raise ValueError("a page lies outside the file")
    file.seek(start)
    page = file.read(stop - start)
    _, size, stored_size, checksum = leading_numbers(page, 4)
    data = memoryview(page)[-stored_size:]
    if zlib.crc32(data) != checksum % 2**32:
        raise ValueError("a page does not match its checksum")
    return pa.Codec("zstd").decompress(data, size)
