"""Compares stored tables with tables that were made afresh."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

from oddsmith.errors import CheckError, Place
from oddsmith.process import SharedScope
from oddsmith.questions.question import Question
from oddsmith.results.audit.tolerance import differing_column, may_be_unmatched
from oddsmith.results.store.results import StoredResults
from oddsmith.results.store.tables import TableRow, table_path, write_csv
from oddsmith.results.store.versions import METHODS

_REMEDY = "Delete it and run snakemake again."


def verify_table(
    results: StoredResults, name: str, fresh: Any, seeds: tuple[int, ...]
) -> list[str]:
    """Raises at the first difference. Returns the rows where estimate and exact answer disagree."""
    stored = results.arrow_table(name)
    place = Place(str(table_path(results.folder, name, "parquet")))
    if stored.column_names != fresh.column_names:
        raise CheckError(f"this table's columns are not those of its experiment. {_REMEDY}", place)
    rows = [row for row in stored.to_pylist() if not seeds or row["seed"] in seeds]
    fresh_rows, is_older, disagreements = fresh.to_pylist(), results.methods < METHODS, []
    if is_older and name.startswith("tables/"):
        params = list(results.experiment.column_types)
        question = results.experiment.questions[name.removeprefix("tables/")]
        rows, fresh_rows = (
            _listed_by_both(rows, fresh_rows, params, question, is_stored=True),
            _listed_by_both(fresh_rows, rows, params, question, is_stored=False),
        )
    for found, expected in zip_longest(rows, fresh_rows):
        if found is None or expected is None:
            fault = "is missing" if found is None else "should not be there"
            raise CheckError(
                f"the row for {_name_of(found or expected, results)} {fault}. {_REMEDY}", place
            )
        if column := differing_column(found, expected, is_older):
            raise CheckError(
                f"{_name_of(expected, results)}, column {column!r}: stored {found[column]!r:.60}, "
                f"but the raw files give {expected[column]!r:.60}. {_REMEDY}",
                place,
            )
        if False in (found.get("agrees"), expected.get("agrees")):
            disagreements.append(f"{place}: {_name_of(found, results)}")
    _verify_csv(results, name, stored)
    return disagreements


def verify_whole_table(results: StoredResults, name: str, fresh: Any) -> None:
    """For a table that may be long, and whose every cell follows exactly from stored files."""
    stored = results.arrow_table(name)
    if not stored.equals(fresh):
        place = Place(str(table_path(results.folder, name, "parquet")))
        raise CheckError(f"this table is not what the raw files give. {_REMEDY}", place)
    _verify_csv(results, name, stored)


def _listed_by_both(
    rows: list[TableRow],
    others: list[TableRow],
    params: list[str],
    question: Question,
    is_stored: bool,
) -> list[TableRow]:
    """The rows, less those that only this side's solver has cause to list."""
    if not rows:
        return rows
    names = list(rows[0])
    leading = names[: names.index("trials")]  # the params, the question and its value columns
    group = [*params, *question.by_names]

    def cells(row: TableRow, columns: list[str]) -> tuple[str, ...]:
        return tuple(str(row[column]) for column in columns)

    known = {cells(row, leading) for row in others}
    solved = {cells(row, group) for row in others if row["exact"] is not None}
    methods: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for row in others:
        methods[cells(row, params)].add(row["exact_method"])
    return [
        row
        for row in rows
        if cells(row, leading) in known
        or not may_be_unmatched(
            row, methods[cells(row, params)], is_stored and cells(row, group) in solved
        )
    ]


def _name_of(row: TableRow, results: StoredResults) -> str:
    question = results.experiment.questions.get(row.get("question", ""))
    names = (
        *results.experiment.swept,
        "find",
        "question",
        *(question.columns if question else ()),
        "seed",
        "first_trial",
        "trials",
    )
    return ", ".join(f"{name} {row[name]!r:.60}" for name in names if name in row)


@contextmanager
def _raising_field_limit() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


_long_fields = SharedScope(_raising_field_limit)


def _verify_csv(results: StoredResults, name: str, table: Any) -> None:
    path = table_path(results.folder, name, "csv")
    write_csv(table, written := io.StringIO(newline=""))
    try:
        texts = path.read_bytes().decode(errors="replace"), written.getvalue()
        if texts[0] == texts[1]:
            return
        with _long_fields:
            lines = [list(csv.reader(io.StringIO(text, newline=""))) for text in texts]
    except (OSError, csv.Error):
        raise CheckError(f"this table is missing or damaged. {_REMEDY}", Place(str(path))) from None
    for number, (found, wanted) in enumerate(zip_longest(*lines, fillvalue=[]), 1):
        for column, a, b in zip_longest(table.column_names, found, wanted):
            if a != b:
                message = f"column {column!r}: stored {a!r:.60}, but the raw files give {b!r:.60}."
                raise CheckError(f"{message} {_REMEDY}", Place(str(path), number))
