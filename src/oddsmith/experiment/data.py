"""Reads `data`: constant tables of records, each from a sheet."""

import re
from collections.abc import Collection

from oddsmith.experiment.columns import column_names, is_grid, read_columns, row_names
from oddsmith.experiment.sheets import Sheet
from oddsmith.ir.types import NOTHING, Table, Value
from oddsmith.limits import Limits

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def table_of_sheet(
    sheet: Sheet, fields: Collection[str], tested: Collection[str], limits: Limits
) -> Table:
    """A record for each row, by its first cell. `fields` are those that the code may read.

    A blank cell is null in the fields that are `tested`.
    """
    names = row_names(sheet)
    limits.check("list_length", len(names), sheet.place(sheet.header))
    keys, blanks = _as_keys(names), dict.fromkeys({*tested} & {*fields}, NOTHING)
    columns = {column.name: column.values for column in read_columns(sheet, fields, blanks, limits)}
    if is_grid(sheet):
        columns = dict(zip(_as_keys([*columns]), columns.values(), strict=True))
    else:
        columns = {column_names(sheet, fields)[sheet.columns[0]]: keys} | columns
    return Table(
        (key, Table((name, values[at]) for name, values in columns.items()))
        for at, key in enumerate(keys)
    )


def _as_keys(texts: list[str]) -> list[Value]:
    return [*map(int, texts)] if all(map(_WHOLE.fullmatch, texts)) else [*texts]
