"""Writes the answer tables as one workbook, in which text stays text.

A spreadsheet that opens a CSV file guesses at each cell, and reads 1/2 as a date.
"""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oddsmith.results.store.files import replacing

WORKBOOK_FILE = "answers.xlsx"

# Excel's limits
_SHEET_ROWS = 1_048_575  # below the header
_CELL_LENGTH = 32_767  # in UTF-16 units
_NAME_LENGTH = 31
_DIGITS = 15
_NOT_IN_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
_RESERVED_NAME = "history"

_CUT = " [cut: the CSV file has all of it]"
_CREATED = datetime(2000, 1, 1)  # fixed, so that the same tables give the same bytes


def write_workbook(path: Path, tables: Mapping[str, Any]) -> None:
    """A sheet for each Arrow table. One that is too long for a sheet goes on in the next."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with replacing(path) as partial, TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(partial, options)
        book.set_properties({"created": _CREATED})
        plain = book.add_format({"quote_prefix": True})  # stays text even when it is edited
        bold = book.add_format({"quote_prefix": True, "bold": True})
        taken = {_RESERVED_NAME}
        for name, table in tables.items():
            for start in range(0, len(table) or 1, _SHEET_ROWS):
                sheet = book.add_worksheet(_sheet_name(name.removeprefix("tables/"), taken))
                sheet.freeze_panes(1, 0)
                for column, header in enumerate(table.column_names):
                    sheet.set_column(column, column, min(40, max(12, len(header) + 2)))
                    _write_text(sheet, 0, column, header, bold)
                for row, values in enumerate(_rows(table.slice(start, _SHEET_ROWS)), 1):
                    for column, value in enumerate(values):
                        if value is not None:
                            _write_cell(sheet, row, column, value, plain)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


def _rows(table: Any) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(2048):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _fits_a_number(value):
        sheet.write_number(row, column, value)
    else:
        _write_text(sheet, row, column, str(value), style)


def _fits_a_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < 10**_DIGITS


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if _clipped(text, _CELL_LENGTH) != text:
        text = _clipped(text, _CELL_LENGTH - len(_CUT)) + _CUT
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _clipped(text: str, units: int) -> str:
    if 2 * len(text) <= units:
        return text
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")


def _sheet_name(wanted: str, taken: set[str]) -> str:
    """The nearest name that Excel allows and that is free. It is added to `taken`."""
    stem = _NOT_IN_NAMES.sub("_", wanted)
    endings = ("" if number == 1 else f" ({number})" for number in count(1))
    names = (_clipped(stem, _NAME_LENGTH - len(ending)) + ending for ending in endings)
    name = next(name for name in names if name.lower() not in taken)
    taken.add(name.lower())
    return name
