"""Reads a CSV file, as a spreadsheet saves it, into a header and rows of text."""

import csv
import io
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from oddsmith.errors import InputError, Place, suggest
from oddsmith.experiment.tree import Node, text_size
from oddsmith.experiment.yaml_text import read_text, shown_path
from oddsmith.limits import Limits

_DELIMITERS = [",", ";", "\t"]
_SAMPLE = 20_000  # characters that the delimiter is detected from
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_SAVE = "Save the sheet as 'CSV UTF-8'."


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def width(self) -> int:
        return max((at + 1 for at, text in enumerate(self.cells) if text), default=0)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: Row
    rows: list[Row]
    has_decimal_commas: bool

    @property
    def columns(self) -> list[int]:
        return [at for at, text in enumerate(self.header.cells) if text]

    def place(self, row: Row) -> Place:
        return Place(shown_path(self.path), row.number)

    def error(self, row: Row, column: int, message: str) -> InputError:
        title = self.header.cell(column)
        named = f" ({title[:60]!r})" if title and row is not self.header else ""
        where = f"row {row.number}, column {_letters(column)}{named}"
        return InputError(f"{where}: {message}", self.place(row))


@dataclass(frozen=True)
class SheetFolder:
    """Where the sheets that one experiment file names are looked for."""

    folder: Path
    project: Path  # the folder itself, for a file outside any project

    def read(self, node: Node, limits: Limits) -> Sheet:
        """The sheet whose path is written at that node."""
        written = str(node.data).strip()
        path = self.folder / written.replace("\\", "/")
        real = Path(os.path.realpath(path))
        if not any(real.is_relative_to(os.path.realpath(p)) for p in (self.folder, self.project)):
            raise InputError(
                f"{written[:200]!r} leads outside {os.path.abspath(self.project)}. "
                "Copy the sheet into that folder, and give its path from the experiment's file.",
                node.place,
            )
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError(f"{written[:200]!r} is a workbook. {_SAVE}", node.place)
        if not os.path.isfile(real):
            advice = suggest(written, (other.name for other in self.folder.glob("*.csv")), "sheets")
            message = f"there is no sheet {written[:200]!r}. A path starts from the folder"
            raise InputError(f"{message} '{shown_path(self.folder)}'. {advice}", node.place)
        return read_sheet(path, limits)


def read_sheet(path: Path, limits: Limits) -> Sheet:
    from clevercsv import Detector  # Slow to import, and most experiments have no sheet.

    text, file = read_text(path, limits, _SAVE), Place(shown_path(path))
    text = unicodedata.normalize("NFC", text)  # as accents are typed in the rules
    if "\0" in text:
        raise InputError(f"this is not a text file. {_SAVE}", file)
    dialect = Detector().detect(text[:_SAMPLE], delimiters=_DELIMITERS)
    if dialect is None and text.strip():
        raise InputError(f"cannot tell what separates the cells. {_SAVE}", file)
    delimiter = (dialect and dialect.delimiter) or ","
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Row(at, [cell.strip() for cell in cells]) for at, cells in enumerate(lines, 1)]
    except csv.Error as error:
        raise InputError(f"{error}. {_SAVE}", Place(file.file, lines.line_num)) from None
    rows = [row for row in rows if row.width]
    size = sum(text_size(cell, limits) for row in rows for cell in row.cells if cell)
    if size > limits.file_values:
        raise limits.passed("file_values", file, "Each cell of a sheet counts as one.")
    rows = rows[_header_index(rows) :]
    if len(rows) < 2:
        raise InputError("a sheet needs a header and at least one row below it. Add them.", file)
    sheet = Sheet(path, rows[0], rows[1:], has_decimal_commas=delimiter == ";")
    _refuse_cells_without_header(sheet)
    return sheet


def _header_index(rows: list[Row]) -> int:
    """Skips titles: rows of one cell, and rows that a blank row parts from a wider header."""
    filled = [at for at, row in enumerate(rows) if sum(map(bool, row.cells)) > 1]
    start = filled[0] if filled else 0
    for at in range(start + 1, len(rows)):
        if rows[at].number > rows[at - 1].number + 1:
            is_wider = rows[at].width > max(row.width for row in rows[start:at])
            is_text = all(not cell[:1].isdigit() for cell in rows[at].cells)
            return at if is_wider and is_text and at + 1 < len(rows) else start
    return start


def _refuse_cells_without_header(sheet: Sheet) -> None:
    for row in sheet.rows:
        for column, text in enumerate(row.cells):
            if text and not sheet.header.cell(column):
                raise sheet.error(
                    row,
                    column,
                    f"{text[:40]!r} has no header in row {sheet.header.number}. Add one, or clear "
                    "the cell. If a separator split a cell, put that cell in double quotes; if "
                    f"row {sheet.header.number} is a title, put a blank row below it.",
                )


def _letters(column: int) -> str:
    """A spreadsheet's name for the column: A to Z, then AA."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
