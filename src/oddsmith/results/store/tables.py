"""Writes tables as Parquet, as CSV and as a workbook."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.ir.types import LARGEST, SMALLEST
from oddsmith.results.store.arrays import arrow_array
from oddsmith.results.store.files import replacing
from oddsmith.results.store.workbook import WORKBOOK_FILE, write_workbook

TableRow = dict[str, Any]
_CHUNK_ROWS = 2048
_RUN_BY_SPREADSHEETS = ("=", "+", "-", "@", "\t", "\r")


class TableBuilder:
    """Packs rows into columns as they come, which takes a fraction of their memory.

    `kinds` gives the columns, each with the kind of its type; any other kind is text.
    """

    def __init__(self, kinds: dict[str, str]) -> None:
        self._kinds = kinds
        self._rows: list[TableRow] = []
        self._chunks: dict[str, list[Any]] = {name: [] for name in kinds}

    def add(self, rows: Iterable[TableRow]) -> None:
        for row in rows:
            self._rows.append(row)
            if len(self._rows) == _CHUNK_ROWS:
                self._pack()

    def _pack(self) -> None:
        for name, kind in self._kinds.items():
            values = [row.get(name) for row in self._rows]
            if kind == "whole" and not all(x is None or SMALLEST <= x <= LARGEST for x in values):
                kind, values = "text", list(map(str, values))  # so that no digit is lost
            self._chunks[name].append(arrow_array(values, kind))
        self._rows = []

    def table(self) -> Any:
        self._pack()
        columns = {}
        for name, chunks in self._chunks.items():
            is_mixed = len({chunk.type for chunk in chunks}) > 1
            columns[name] = pa.chunked_array(
                [c.cast(pa.string()) if is_mixed else c for c in chunks]
            )
        return pa.table(columns)


def write_csv(table: Any, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\r\n")
    writer.writerow(map(_as_text, table.column_names))
    for batch in table.to_batches(_CHUNK_ROWS):
        columns = (
            column.to_pylist() if name == "exact_fraction" else map(_as_text, column.to_pylist())
            for name, column in zip(batch.column_names, batch.columns, strict=True)
        )
        writer.writerows(zip(*columns, strict=True))


def _as_text(value: Any) -> Any:
    is_live = isinstance(value, str) and value.lstrip(" ").startswith(_RUN_BY_SPREADSHEETS)
    return f"'{value}" if is_live else value


def table_path(folder: Path, name: str, extension: str) -> Path:
    return folder / f"{name}.{extension}"


def write_tables(folder: Path, tables: Mapping[str, Any]) -> None:
    """Write what `make_tables` gives. The workbook has the answer tables, and `runs` comes last."""
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    answers = {name: table for name, table in tables.items() if name != "runs"}
    write_workbook(folder / WORKBOOK_FILE, answers)
    for name, table in tables.items():
        write_table(folder, name, table)


def write_table(folder: Path, name: str, table: Any) -> None:
    with (
        replacing(table_path(folder, name, "csv")) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        write_csv(table, file)
    with replacing(table_path(folder, name, "parquet")) as partial:
        pq.write_table(table, partial, row_group_size=8 * _CHUNK_ROWS, compression="zstd")
