"""Says how far a stored row may differ from a fresh one and still be sound."""

import math
from fractions import Fraction
from typing import Any

from oddsmith.ir.values import to_float
from oddsmith.questions.law import AIM, LAST_DIGIT, LOOSEST
from oddsmith.results.store.tables import TableRow

_ROUNDING = 1e-12  # relative; the last digits of a library's functions differ between machines
_OF_WIDTH = 1e-7  # SciPy's versions find the quantiles of Student's t to different accuracies
_OF_A_SEARCH = 1e-8  # relative; an answer can change faster than its param
_INTERVAL = ("std_error", "ci_low", "ci_high")
_CHANCES = ("exact_at_least", "exact_at_most")
_FROM_SOLVER = (
    *("exact", "exact_fraction", "exact_method", "exact_error", "exact_ways", "exact_out_of"),
    *("agrees", "formula_holds", *_CHANCES),
)


def differing_column(stored: TableRow, fresh: TableRow, is_older: bool) -> str | None:
    """The first column that cannot be right. An older row was made by earlier methods."""
    if "find" in fresh and "question" not in fresh and "raw_kind" not in fresh:
        return next((c for c in fresh if not _is_found_again(c, stored[c], fresh[c])), None)
    excused = _excused(stored, fresh) if is_older else _rounded(stored, fresh)
    differing = (c for c in fresh if c not in excused and not _is_same(c, stored[c], fresh))
    return next(differing, None)


def _is_found_again(column: str, stored: Any, fresh: Any) -> bool:
    """Two searches may end at different places within their tolerance."""
    if isinstance(stored, float) and isinstance(fresh, float):
        floor = _ROUNDING if column in ("answer", "target") else 0.0  # Either may be about 0.
        return math.isclose(stored, fresh, rel_tol=_OF_A_SEARCH, abs_tol=floor)
    return bool(stored == fresh)


def _is_same(column: str, found: Any, fresh: TableRow) -> bool:
    expected = fresh[column]
    if not (isinstance(found, float) and isinstance(expected, float)):
        return bool(found == expected)
    if column not in _INTERVAL or not math.isfinite(expected):
        return found == expected or repr(found) == repr(expected)
    reach = 0.0 if column == "std_error" else abs(expected - fresh["estimate"])
    return math.isclose(found, expected, rel_tol=_ROUNDING, abs_tol=_OF_WIDTH * reach)


def _rounded(stored: TableRow, fresh: TableRow) -> set[str]:
    """The columns of a float that differ within its error, as machines round differently."""
    error, found = fresh.get("exact_error"), stored.get("exact_error")
    if not (error and found and fresh["exact_method"] == "float" and error / 2 < found < 2 * error):
        return set()
    slacks = {"exact": error + found} | dict.fromkeys(_CHANCES, AIM)
    return {"exact_error"} | {
        column
        for column, slack in slacks.items()
        if None not in (stored.get(column), fresh.get(column))
        and abs(stored[column] - fresh[column]) <= slack
    }


def _excused(stored: TableRow, fresh: TableRow) -> set[str]:
    """The columns in which earlier methods could rightly have given what is stored."""
    if "exact" not in fresh:
        return set()
    excused = {"exact_note"}
    if fresh.get("agrees") is None and stored.get("agrees"):  # A spread's test needs more moments.
        excused.add("agrees")
    if _has_no_width(stored) and _has_no_width(fresh):
        excused.update(_INTERVAL)
    methods = {stored["exact_method"], fresh["exact_method"]}
    if methods == {"fraction"} or not _is_coherent(stored):
        return excused
    if "none" in methods:  # one solver reached further than the other
        return excused.union(_FROM_SOLVER)
    error = stored["exact_error"] + fresh["exact_error"]
    for column in ("exact", *_CHANCES):
        found, expected = stored.get(column), fresh.get(column)
        if found is None or expected is None:
            is_close = found is expected
        else:
            slack = error if column == "exact" else error + AIM  # a sum of many rows' errors
            is_close = math.isclose(found, expected, rel_tol=LAST_DIGIT, abs_tol=slack)
        if not is_close:
            return excused.union(_FROM_SOLVER) - {column}
    return excused.union(_FROM_SOLVER)


def _has_no_width(row: TableRow) -> bool:
    """Whether it has no interval, or the interval of no width that earlier methods gave."""
    interval, estimate = [row[column] for column in _INTERVAL], row["estimate"]
    return interval == [None] * 3 or interval == [0, estimate, estimate]


def _is_coherent(row: TableRow) -> bool:
    """Whether its exact columns are such as any solver could have written."""
    method, value, fraction = row["exact_method"], row["exact"], row["exact_fraction"]
    if method == "none":
        return value is None and fraction is None and bool(row["exact_note"])
    if value is None or row["exact_error"] is None:
        return False
    if fraction is None:
        return method in ("float", "fraction")
    try:
        return bool(method == "fraction" and to_float(Fraction(fraction)) == value)
    except (ValueError, ZeroDivisionError):
        return False


def may_be_unmatched(row: TableRow, methods: set[str], is_tail_only: bool) -> bool:
    """Whether two solvers may differ on listing this row, as they cut a tail at different depths.

    `methods` are those of the other side's rows for the same question and point. With
    `is_tail_only`, the other side has this row's distribution whole, apart from its tail.
    """
    if row.get("observed", row["matched"]) or not _is_coherent(row):
        return False  # the trials alone give it a row
    if methods == {"fraction"}:  # a solution in fractions lists all that can happen
        return bool(row["exact_method"] == "float" and row["exact"] == 0)
    return not is_tail_only or bool((row["exact"] or 0) <= LOOSEST)
