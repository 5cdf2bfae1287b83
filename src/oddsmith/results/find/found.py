"""Runs a search, and puts what searches found into the tables `found` and `searched`."""

from collections.abc import Sequence
from typing import Any, TypedDict

from oddsmith.errors import warn
from oddsmith.experiment.searches import FOUND_COLUMNS, SEARCHED_COLUMNS, Search
from oddsmith.ir.nodes import Number
from oddsmith.process import raised_limits
from oddsmith.results.find.crossing import find_crossing
from oddsmith.results.find.curve import (
    WHY_UNANSWERED,
    Curve,
    PlayedCurve,
    SolvedCurve,
    UnsolvedError,
)
from oddsmith.results.find.narrowing import Finding
from oddsmith.results.find.optimum import find_optimum
from oddsmith.results.store.tables import TableBuilder, TableRow

FIND_TABLES = ("found", "searched")
_COLUMNS = {"found": FOUND_COLUMNS, "searched": SEARCHED_COLUMNS}
_TEXTS = ("find", "param", "method", "note")


class Found(TypedDict):
    """What one search gives, as JSON data."""

    found: TableRow
    searched: list[TableRow]
    is_doubtful: bool


@raised_limits
def run_search(search: Search, may_solve: bool = True) -> Found:
    """On exact answers if every value tried has one, and else on the experiment's trials."""
    why = ""
    if may_solve:
        try:
            return _found(SolvedCurve(search))
        except UnsolvedError as error:
            why = str(error)
    return _found(PlayedCurve(search), why)


def _found(curve: Curve, remark: str = "") -> Found:
    if len(curve.grid) < 2:
        finding = Finding(None, is_doubtful=True)
    else:
        finding = find_optimum(curve) if curve.find.is_optimum else find_crossing(curve)
    if curve.unanswered:
        values = ", ".join(map(curve.text, curve.unanswered))
        finding.notes.append(
            f"The question has no answer at {curve.find.param} = {values}. {WHY_UNANSWERED}"
        )

    def cell(value: Number | None) -> float | None:
        return None if value is None else int(value) if curve.is_whole else float(value)

    value = finding.value
    found = {
        "value": cell(value),
        "answer": None if value is None else curve[value].answer,
        "method": "exact" if curve.is_exact else "simulated",
        "ci_low": cell(finding.interval[0]),
        "ci_high": cell(finding.interval[1]),
        "note": " ".join([*finding.notes, remark]).strip() or None,
    }
    shown = {*curve.grid, *finding.others, *([] if value is None else [value])}
    if curve.step or not curve.is_exact:  # Otherwise the rest crowd around the value found.
        shown.update(curve.probes)
    searched = [{"value": cell(at)} | _curve_row(curve, at) for at in sorted(shown)]
    return Found(found=found, searched=searched, is_doubtful=finding.is_doubtful)


def _curve_row(curve: Curve, value: Number) -> TableRow:
    probe = curve[value]
    row = {"answer": probe.answer, "target": probe.target}
    if probe.played:
        row |= {"ci_low": probe.played.whole.ci_low, "ci_high": probe.played.whole.ci_high}
    return row


def warn_if_doubtful(search: Search, found: Found) -> None:
    if found["is_doubtful"]:
        variant = "".join(f", {name} {cell}" for name, cell in search.variant.items())
        warn(f"the find {search.name!r}{variant}: {found['found']['note']}", search.find.place)


def find_tables(searches: Sequence[Search], results: Sequence[Found]) -> dict[str, Any]:
    """The Arrow tables by file name."""
    variants = dict.fromkeys((name for search in searches for name in search.variant), "text")
    builders = {}
    for table, columns in _COLUMNS.items():
        kinds = {name: "text" if name in _TEXTS else "fraction" for name in columns}
        if searches and all(search.is_whole for search in searches):
            whole = ("value", "ci_low", "ci_high") if table == "found" else ("value",)
            kinds |= dict.fromkeys(whole, "whole")
        builders[table] = TableBuilder(variants | kinds)
    for search, result in zip(searches, results, strict=True):
        heading = search.variant | {"find": search.name, "param": search.find.param}
        builders["found"].add([heading | result["found"]])
        builders["searched"].add(heading | row for row in result["searched"])
    return {table: builder.table() for table, builder in builders.items()}
