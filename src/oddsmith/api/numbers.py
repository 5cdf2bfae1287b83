"""Picks one number out of a question's rows."""

from fractions import Fraction
from typing import Any

import pandas as pd

from oddsmith.api.arguments import Params, find_point
from oddsmith.errors import InputError
from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import show
from oddsmith.ir.values import cell
from oddsmith.process import raised_limits
from oddsmith.questions.answers import ONE_VALUE
from oddsmith.questions.question import Question
from oddsmith.results.resultset import ResultSet


class LongFraction(Fraction):
    """A fraction that can be printed, though it may pass Python's limit of 4,300 digits."""

    __slots__ = ()

    @raised_limits
    def __repr__(self) -> str:
        return f"Fraction({self.numerator}, {self.denominator})"

    @raised_limits
    def __str__(self) -> str:
        return super().__str__()


class Selection:
    """The row that values of the params, and of the question's own columns, pick."""

    def __init__(
        self, results: ResultSet, rows: pd.DataFrame, question: Question, values: Params
    ) -> None:
        experiment = results.experiment
        self._results, self._question = results, question
        params = {name: value for name, value in values.items() if name not in question.columns}
        self._point = find_point(experiment, params)
        _need_point(experiment, params)
        if missing := [name for name in question.columns if name not in values]:
            raise InputError(
                f"{question.name!r} has a row for each {' and '.join(question.columns)}. Use "
                f"table({question.name!r}) for all, or name one with {_keyword(missing[0])}."
            )
        own = {name: values[name] for name in question.columns}
        for name, value in (_swept_cells(experiment, self._point) | own).items():
            rows = rows.loc[_is_cell(rows[name], value)]
        if rows.empty:
            asked = ", ".join(f"{name}={value!r:.60}" for name, value in own.items())
            raise InputError(
                f"{question.name!r} has no row for {asked}, as no game was found to end so. "
                f"See table({question.name!r}) for those that it has."
            )
        self._row: dict[Any, Any] = rows.iloc[:1].to_dict("records")[0]

    def exact(self) -> Fraction | float:
        row = self._row
        if row["exact_method"] == "none":
            raise InputError(
                f"{self._question.name!r} has no exact answer. {row['exact_note']} "
                "If the game can be played, simulate() or run() gives an estimate."
            )
        if row["exact_method"] != "fraction":
            return float(row["exact"])
        if pd.notna(row["exact_fraction"]):
            return Fraction(row["exact_fraction"])
        return self._unlisted_fraction()

    def _unlisted_fraction(self) -> Fraction | float:
        """A table leaves out a fraction that is very long. An irrational answer has none."""
        columns = self._question.columns
        wanted = [str(self._row[name]) for name in columns]
        exact = self._results.exact_answers(self._point)[self._question.name]
        for key, row in exact.rows.items():
            cells = [str(cell(*pair)) for pair in zip(key, columns.values(), strict=True)]
            if cells == wanted and row.fraction and not self._question.has_bins:
                return LongFraction(row.fraction)
        return float(self._row["exact"])

    def simulated(self, column: str) -> float:
        row = self._row
        if pd.isna(row[column]) and str(row["exact_note"]).endswith(ONE_VALUE):
            raise InputError(
                f"{self._question.name!r} has no interval, as every trial gave one value. "
                "Play more trials, or use solve() for the exact answer."
            )
        if pd.isna(row[column]):
            lacking = "estimate" if column == "estimate" else "interval"
            raise InputError(
                f"{self._question.name!r} has no {lacking}, as it rests on {row['matched']:,} of "
                f"the {row['trials']:,} games. Play more trials."
            )
        return float(row[column])


def _need_point(experiment: Experiment, params: Params) -> None:
    if experiment.swept and not params.keys() & experiment.swept:
        baseline = experiment.baseline
        example = ", ".join(f"{name}={_typed(baseline[name])}" for name in experiment.swept)
        raise InputError(
            f"these results have {len(experiment.points):,} points. Name one, as in {example}, "
            "or use summary() or table() for all of them."
        )


def _typed(value: Any) -> str:
    """The value as it can be typed in a call."""
    text = show(value)
    is_literal = isinstance(value, int | Fraction) and "/" not in text
    return text.title() if is_literal else repr(text)


def _keyword(name: str) -> str:
    return f"{name}=..." if name.isidentifier() else f"params={{{name!r}: ...}}"


def _swept_cells(experiment: Experiment, point: Point) -> Point:
    cells = experiment.cells(point)
    return {name: cells[name] for name in experiment.swept}


def _is_cell(column: pd.Series, value: Any) -> pd.Series:
    if not pd.api.types.is_scalar(value):
        raise InputError(f"{column.name!r} takes one value here. Use table() for several rows.")
    if pd.api.types.is_string_dtype(column):  # as is a column of numbers that pass 64 bits
        return column == str(value)
    return column == (float(value) if isinstance(value, Fraction) else value)
