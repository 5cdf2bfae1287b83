"""Writes a table as Parquet and as CSV."""

import csv
import io
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.language.types import LARGEST, SMALLEST
from oddsmith.store.files import replacing, write_text

Row = dict[str, Any]
_TYPES = {"whole": pa.int64(), "boolean": pa.bool_(), "fraction": pa.float64()}
_RUN_BY_SPREADSHEETS = ("=", "+", "-", "@", "\t", "\r")


def build_table(kinds: dict[str, str], rows: list[Row]) -> Any:
    """`kinds` gives the columns, each with the kind of its type; any other kind is text."""
    columns = {}
    for name, kind in kinds.items():
        values = [row.get(name) for row in rows]
        if kind == "whole" and not all(x is None or SMALLEST <= x <= LARGEST for x in values):
            kind, values = "text", list(map(str, values))  # so that no digit is lost
        columns[name] = pa.array(values, _TYPES.get(kind, pa.string()))
    return pa.table(columns)


def csv_text(table: Any) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(_as_text, table.column_names))
    columns = (
        column.to_pylist() if name == "exact_fraction" else map(_as_text, column.to_pylist())
        for name, column in zip(table.column_names, table.columns, strict=True)
    )
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _as_text(value: Any) -> Any:
    is_live = isinstance(value, str) and value.lstrip(" ").startswith(_RUN_BY_SPREADSHEETS)
    return f"'{value}" if is_live else value


def table_path(folder: Path, name: str, extension: str) -> Path:
    return folder / f"{name}.{extension}"


def write_table(folder: Path, name: str, table: Any) -> None:
    write_text(table_path(folder, name, "csv"), csv_text(table))
    with replacing(table_path(folder, name, "parquet")) as partial:
        pq.write_table(table, partial, compression="zstd")
