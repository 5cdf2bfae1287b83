"""Compares stored tables with tables that were made afresh."""

import csv
import io
import math
from itertools import zip_longest
from typing import Any

from oddsmith.errors import CheckError, Place
from oddsmith.store.results import Results
from oddsmith.store.tables import Row, table_path, write_csv

_FROM_LIBRARIES = "std_error", "ci_low", "ci_high"  # whose last digits may differ between machines
_REMEDY = "Delete it and run snakemake again."


def verify_table(results: Results, name: str, fresh: Any, seeds: tuple[int, ...]) -> list[str]:
    """Raises at the first difference. Returns the rows where estimate and exact answer disagree."""
    stored = results.stored_table(name)
    place = Place(str(table_path(results.folder, name, "parquet")))
    if stored.column_names != fresh.column_names:
        raise CheckError(f"this table's columns are not those of its experiment. {_REMEDY}", place)
    rows = [row for row in stored.to_pylist() if not seeds or row["seed"] in seeds]
    for found, expected in zip_longest(rows, fresh.to_pylist()):
        if found is None or expected is None:
            fault = "is missing" if found is None else "should not be there"
            raise CheckError(
                f"the row for {_name_of(found or expected, results)} {fault}. {_REMEDY}", place
            )
        for column, value in expected.items():
            if not _is_same(column, found[column], value):
                raise CheckError(
                    f"{_name_of(expected, results)}, column {column!r}: stored "
                    f"{found[column]!r:.60}, but the raw files give {value!r:.60}. {_REMEDY}",
                    place,
                )
    _verify_csv(results, name, stored)
    return [f"{place}: {_name_of(row, results)}" for row in rows if row.get("agrees") is False]


def _is_same(column: str, found: Any, expected: Any) -> bool:
    if isinstance(found, float) and isinstance(expected, float):
        tolerance = 1e-12 if column in _FROM_LIBRARIES else 0
        return repr(found) == repr(expected) or math.isclose(found, expected, rel_tol=tolerance)
    return bool(found == expected)


def _name_of(row: Row, results: Results) -> str:
    question = results.experiment.questions.get(row.get("question", ""))
    names = (
        *results.experiment.swept,
        "question",
        *(question.columns if question else ()),
        "seed",
        "first_trial",
        "trials",
    )
    return ", ".join(f"{name} {row[name]!r:.60}" for name in names if name in row)


def _verify_csv(results: Results, name: str, table: Any) -> None:
    path = table_path(results.folder, name, "csv")
    write_csv(table, written := io.StringIO(newline=""))
    expected = written.getvalue()
    csv.field_size_limit(2**31 - 1)
    try:
        text = path.read_bytes().decode(errors="replace")
        lines = [
            list(csv.reader(io.StringIO(t, newline="")))
            for t in (text, expected)
            if text != expected
        ]
    except (OSError, csv.Error):
        raise CheckError(f"this table is missing or damaged. {_REMEDY}", Place(str(path))) from None
    for number, (found, wanted) in enumerate(zip_longest(*lines, fillvalue=[]), 1):
        for column, a, b in zip_longest(table.column_names, found, wanted):
            if a != b:
                message = f"column {column!r}: stored {a!r:.60}, but the raw files give {b!r:.60}."
                raise CheckError(f"{message} {_REMEDY}", Place(str(path), number))
