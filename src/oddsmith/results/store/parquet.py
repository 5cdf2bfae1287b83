"""Writes the Parquet file of a shard: flat columns with no nulls, and a row group for each batch.

pyarrow reads these files, and writes every other table. Its writer spends several nanoseconds on
each value even of a constant column, which in a short game is more than playing the game takes.
The numbers of the fields are those of parquet.thrift, in the Apache Parquet format.
"""

import hashlib
import zlib
from typing import BinaryIO

import pyarrow as pa

from oddsmith import __version__
from oddsmith.results.store.column import Column
from oddsmith.results.store.pages import (
    PLAIN,
    RLE,
    Page,
    boolean_pages,
    label_pages,
    real_pages,
    whole_pages,
)
from oddsmith.results.store.thrift import Field, Long, Struct, encode

WRITER = "oddsmith version "
_MAGIC = b"PAR1"
_PHYSICAL_TYPES = {"boolean": 0, "whole": 2, "real": 5, "label": 6}
_REQUIRED, _UTF8, _ZSTD = 0, 0, 6
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2


class ParquetWriter:
    """`kinds` gives each column's kind. See `whole_pages` for `is_gradual`."""

    def __init__(self, file: BinaryIO, kinds: dict[str, str], is_gradual: bool) -> None:
        self._file, self._kinds, self._is_gradual = file, kinds, is_gradual
        self._codec = pa.Codec("zstd", 1)
        self._groups: list[Field] = []
        self._rows = 0
        self.size, self.hash = 0, hashlib.sha256()  # of all that is written so far
        self._write(_MAGIC)

    def add(self, columns: list[Column], labels: list[str]) -> None:
        start, rows = self.size, len(columns[0])
        chunks: list[Field] = [
            self._write_chunk(name, kind, column, labels)
            for (name, kind), column in zip(self._kinds.items(), columns, strict=True)
        ]
        self._groups.append({1: chunks, 2: Long(self.size - start), 3: Long(rows)})
        self._rows += rows

    def finish(self, key: bytes, value: bytes) -> None:
        """Write the footer, with one entry of metadata."""
        schema: list[Field] = [{4: b"schema", 5: len(self._kinds)}]
        for name, kind in self._kinds.items():
            element: Struct = {1: _PHYSICAL_TYPES[kind], 3: _REQUIRED, 4: name.encode()}
            schema.append(element | ({6: _UTF8, 10: {1: {}}} if kind == "label" else {}))
        footer = encode(
            {
                1: 2,  # the version of the format
                2: schema,
                3: Long(self._rows),
                4: self._groups,
                5: [{1: key, 2: value}],
                6: f"{WRITER}{__version__}".encode(),
                7: [{1: {}} for _ in self._kinds],  # statistics follow each type's own order
            }
        )
        self._write(footer + len(footer).to_bytes(4, "little") + _MAGIC)

    def _write_chunk(self, name: str, kind: str, column: Column, labels: list[str]) -> Struct:
        if kind == "whole":
            *dictionary, values = whole_pages(column, self._is_gradual)
        elif kind == "real":
            *dictionary, values = real_pages(column)
        else:
            pages = label_pages(column, labels) if kind == "label" else boolean_pages(column)
            *dictionary, values = pages
        start = self.size
        plain_size = sum(self._write_page(page, _DICTIONARY_PAGE) for page in dictionary)
        values_start = self.size
        plain_size += self._write_page(values, _DATA_PAGE)
        chunk: Struct = {
            1: _PHYSICAL_TYPES[kind],
            2: [page.encoding for page in (*dictionary, values)],
            3: [name.encode()],
            4: _ZSTD,
            5: Long(len(column)),
            6: Long(plain_size),
            7: Long(self.size - start),
            9: Long(values_start),
        }
        if dictionary:
            chunk[11] = Long(start)
        if name == "trial":  # so that a reader can skip to a trial
            chunk[12] = {3: Long(0), 5: _int64(column.high), 6: _int64(column.low)}
        return {2: Long(0), 3: chunk}

    def _write_page(self, page: Page, page_type: int) -> int:
        """Returns its size before compression."""
        data = self._codec.compress(page.data, asbytes=True)
        checksum = (zlib.crc32(data) ^ 2**31) - 2**31  # as a signed number
        header: Struct = {1: page_type, 2: len(page.data), 3: len(data), 4: checksum}
        if page_type == _DATA_PAGE:
            header[5] = {1: page.count, 2: page.encoding, 3: RLE, 4: RLE}
        else:
            header[7] = {1: page.count, 2: PLAIN}
        self._write(head := encode(header))
        self._write(data)
        return len(head) + len(page.data)

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self.hash.update(data)
        self.size += len(data)


def _int64(number: int) -> bytes:
    return number.to_bytes(8, "little", signed=True)
