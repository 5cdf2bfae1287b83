"""Turns a sheet's headers into names and its cells into values."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from oddsmith.errors import InputError, OddsmithError, Problems
from oddsmith.experiment.dice_values import as_notation, is_dice
from oddsmith.experiment.literals import among_numbers, read_value
from oddsmith.experiment.names import folded
from oddsmith.experiment.sheets import Row, Sheet
from oddsmith.experiment.tree import NULLS, Node, parse_tree
from oddsmith.frontend.syntax import normal_name
from oddsmith.ir.types import NOTHING, UNKNOWN, Value, join, type_of
from oddsmith.limits import Limits

_DECIMAL_COMMA = re.compile(r"[-+−]?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+)?\s*%?")
_DECIMAL_POINT = re.compile(r"[-+−]?[0-9]*\.[0-9]+\s*%?")
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_STARTS_AS_NUMBER = re.compile(r"[-+.]?[0-9]")
_DASHES = ("-", "–", "—")
_YAML = re.compile(r"\[.*\]|\{.*:.*\}|\".*\"|'.*'", re.DOTALL)
_FILL = (
    "Give it a value, or null for none, or remove the row if it holds totals, units or a remark."
)


@dataclass(frozen=True)
class SheetColumn:
    index: int
    name: str
    values: list[Value | None]  # for each row; None for a blank cell


def _has_numbers_as_names(sheet: Sheet) -> bool:
    headers = [sheet.header.cell(column) for column in sheet.columns[1:]]
    return all(_starts_as_number(text) for text in headers or [""])


def is_grid(sheet: Sheet) -> bool:
    """Whether the headers are keys, as in a table of combat results by die and odds.

    They start with digits, and a column whose cells all differ from its header in that shows that
    the first row is no row of values.
    """
    return _has_numbers_as_names(sheet) and any(
        all(
            _starts_as_number(row.cell(at)) != _starts_as_number(sheet.header.cell(at))
            for row in sheet.rows
        )
        for at in sheet.columns
    )


def _starts_as_number(text: str) -> bool:
    return bool(_STARTS_AS_NUMBER.match(text))


def column_names(sheet: Sheet, words: Collection[str]) -> dict[int, str]:
    """By column. A header takes the letter case that it has among the words, or else lower case."""
    spellings = {folded(word): word for word in sorted(words)}
    names: dict[int, str] = {}
    taken: set[str] = set()
    has_keys = is_grid(sheet)
    for column in sheet.columns:
        name = normal_name(re.sub(r"(?:\s|(?<=\w)-(?=\w))+", "_", sheet.header.cell(column)))
        if has_keys and column != sheet.columns[0]:
            name = sheet.header.cell(column)
        else:
            name = name if name in words else spellings.get(folded(name), name.lower())
        if name in taken:
            raise sheet.error(sheet.header, column, f"{name[:60]!r} is given twice. Rename one.")
        taken.add(name)
        names[column] = name
    if _has_numbers_as_names(sheet) and not has_keys:
        message = "this row holds values, not names. Add a header above it."
        raise sheet.error(sheet.header, sheet.columns[1], message)
    return names


def row_names(sheet: Sheet) -> list[str]:
    """The text of the first column, which names each row."""
    column, rows = sheet.columns[0], dict[str, int]()
    for row in sheet.rows:
        if not (name := " ".join(row.cell(column).split())):
            raise sheet.error(row, column, "the row has no name. Give it one, or remove the row.")
        if name in rows:
            message = f"{name[:60]!r} is the name of row {rows[name]} too. Rename one."
            raise sheet.error(row, column, message)
        rows[name] = row.number
    return list(rows)


def read_columns(
    sheet: Sheet,
    words: Collection[str],
    blanks: Mapping[str, Value | None],
    limits: Limits,
) -> list[SheetColumn]:
    """All columns but the first. `blanks` has what a blank cell is, where one is allowed.

    A column that is not among the `words`, such as one of notes, is left out if it cannot be read.
    """
    problems, columns = Problems(), []
    cells, has_keys = _Cells(sheet, limits), is_grid(sheet)
    for index, name in list(column_names(sheet, words).items())[1:]:
        try:
            values = cells.column(index, name in blanks, blanks.get(name))
        except OddsmithError as error:
            if name in words or has_keys:
                problems.add(error)
        else:
            is_name = name.isidentifier() and not keyword.iskeyword(name)
            if name in words or is_name or has_keys:
                columns.append(SheetColumn(index, name, values))
    problems.raise_any()
    return columns


class _Cells:
    def __init__(self, sheet: Sheet, limits: Limits) -> None:
        self.sheet = sheet
        self.limits = limits
        self.has_decimal_points = any(
            _DECIMAL_POINT.fullmatch(text) and not _MAY_BE_THOUSANDS.fullmatch(text)
            for row in sheet.rows
            for text in row.cells[sheet.columns[0] + 1 :]
        )

    def column(self, column: int, may_be_blank: bool, blank: Value | None) -> list[Value | None]:
        problems, values = Problems(), dict[int, Value]()
        filled = {row.cell(column) for row in self.sheet.rows} - {*NULLS, *_DASHES}
        has_numbers = bool(filled) and all(map(_starts_as_number, filled))
        for row in self.sheet.rows:
            with problems.gather():
                if row.cell(column) in _DASHES and has_numbers:
                    values[row.number] = NOTHING
                elif row.cell(column) not in NULLS:
                    values[row.number] = self.value(row, column)
                elif row.cell(column) and not may_be_blank:
                    values[row.number] = NOTHING
                elif not may_be_blank:
                    raise self.sheet.error(row, column, f"the cell is blank. {_FILL}")
        problems.raise_any()
        alike = as_notation(among_numbers([*values.values()]), self.limits)
        values = dict(zip(values, alike, strict=True))
        self.refuse_mixed(column, {n: v for n, v in values.items() if v not in (NOTHING, "None")})
        return [values.get(row.number, blank) for row in self.sheet.rows]

    def value(self, row: Row, column: int) -> Value:
        text, place = row.cell(column), self.sheet.place(row)
        try:
            if _YAML.fullmatch(text):
                node = parse_tree(text, place.file, self.limits)
                return node.data if node.style else read_value(node, self.limits)
            return read_value(Node(self.with_decimal_point(text), place), self.limits)
        except OddsmithError as error:
            raise self.sheet.error(row, column, error.message) from None

    def with_decimal_point(self, text: str) -> str:
        if not self.sheet.has_decimal_commas:
            return text
        if _MAY_BE_THOUSANDS.fullmatch(text) and ("," in text) == self.has_decimal_points:
            whole = re.sub("[.,]", "", text)
            raise InputError(
                f"{text} may be a decimal or mark thousands. Write {whole}, or {text}0."
            )
        return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text

    def refuse_mixed(self, column: int, values: dict[int, Value]) -> None:
        """Names the first cell that differs in kind from most of the others."""

        def kind(value: Value) -> str:
            is_number = type_of(value).is_whole or is_dice(value, self.limits)
            return "number" if is_number else type_of(value).kind.replace("fraction", "number")

        counts = Counter(map(kind, values.values()))
        rows = [row for row in self.sheet.rows if row.number in values]
        rows.sort(key=lambda row: -counts[kind(values[row.number])])
        if any(is_dice(value, self.limits) for value in values.values()):
            typed = {n: str(v) if type(v) is int else v for n, v in values.items()}
            has_numbers = typed != values
            odd = [row for row in rows if kind(values[row.number]) != "number"]
            odd += [row for row in rows if not isinstance(typed[row.number], str)]
            if has_numbers and odd:
                message = "is neither dice notation nor a whole number, as the other cells are."
                text = odd[0].cell(column)[:40]
                raise self.sheet.error(odd[0], column, f"{text!r} {message} Correct it.")
        common = UNKNOWN
        for row in rows:
            if (joined := join(common, type_ := type_of(values[row.number]))) is None:
                raise self.sheet.error(
                    row,
                    column,
                    f"{row.cell(column)[:40]!r} is {type_.describe()}, but row {rows[0].number} "
                    f"holds {common.describe()}. Keep to one kind in a column; a number in single "
                    "quotes is a label.",
                )
            common = joined
