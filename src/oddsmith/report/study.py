"""An experiment's tables, read once, with the selections and names that the report needs."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oddsmith.errors import printable
from oddsmith.language.program import Question
from oddsmith.language.types import show
from oddsmith.report.digits import number
from oddsmith.store.results import Results

Row: TypeAlias = dict[Any, Any]
Floats: TypeAlias = NDArray[np.float64]


class Study:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.experiment = experiment = results.experiment
        self.questions = experiment.questions
        runs = results.runs()
        self.baseline = {  # a column of numbers that pass 64 bits is stored as text
            name: str(cell) if pd.api.types.is_string_dtype(runs[name]) else cell
            for name, cell in experiment.cells(experiment.baseline).items()
        }
        self.summary = results.summary()
        self.by_seed = results.by_seed()
        self.comparison = results.comparison()
        self.tables = {
            name: results.table(name) for name, q in self.questions.items() if q.is_table
        }
        self.singles = [question for question in self.questions.values() if not question.is_table]
        self.games = experiment.trials[-1] * len(experiment.seeds)  # at each point
        self.level = f"{experiment.confidence * 100:g}%"

    def answers(self, question: Question) -> pd.DataFrame:
        """The question's rows at every point, with the seeds pooled."""
        return self.tables[question.name] if question.is_table else about(self.summary, question)

    def at_baseline(self, frame: pd.DataFrame) -> pd.DataFrame:
        return select(frame, {name: self.baseline[name] for name in self.experiment.swept})

    def is_baseline(self, row: Row) -> bool:
        return all(row[name] == self.baseline[name] for name in self.experiment.swept)

    def asked(self, question: Question) -> str:
        """The question as it is written."""
        return " ".join(self.experiment.text.questions[question.name].text.split())

    @cached_property
    def _written(self) -> dict[tuple[str, Any], str]:
        experiment = self.experiment
        return {
            (name, cell): show(point[name])
            for point in experiment.points
            for name, cell in experiment.cells(point).items()
        }

    def label(self, column: str, cell: Any) -> str:
        """A value in a column, with a param as a user would write it: 9/19, not 0.4737."""
        return self._written.get((column, cell)) or value_text(cell)

    def describe(self, cells: Mapping[str, Any], columns: list[str]) -> str:
        return ", ".join(f"{c} = {clip(self.label(c, cells[c]), 40)}" for c in columns)

    def place(self, row: Row, columns: list[str]) -> str:
        """Words that name a row by its point and those columns, if it takes any."""
        described = self.describe(row, [*self.experiment.swept, *columns])
        return f" at {described}" if described else ""

    @property
    def where(self) -> str:
        """Words for a caption that name the baseline, if there are other points."""
        return self.place(self.baseline, [])


def about(frame: pd.DataFrame, question: Question) -> pd.DataFrame:
    return select(frame, {"question": question.name})


def select(frame: pd.DataFrame, cells: Mapping[str, Any]) -> pd.DataFrame:
    for column, cell in cells.items():
        frame = frame.loc[frame[column] == cell]
    return frame


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """The rows as dicts, with None for whatever is missing."""
    return [
        {column: None if pd.isna(cell) else cell for column, cell in row.items()}
        for row in frame.to_dict("records")
    ]


def floats(frame: pd.DataFrame, column: str) -> Floats:
    """The column, with NaN for what is missing or too large to plot."""
    values = frame[column].to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.abs(values) < 1e300, values, np.nan)


def is_false(frame: pd.DataFrame, column: str) -> NDArray[np.bool_]:
    return ~frame[column].astype("boolean").to_numpy(dtype=bool, na_value=True)


def is_numeric(column: pd.Series) -> bool:
    """Whether the values have places on a number line, which floats can tell apart."""
    if column.dtype.kind not in "iuf":
        return False
    values = column.astype(float)
    return bool(values.abs().max() <= min(2**52, 1e10 * (values.max() - values.min())))


def is_probability(question: Question) -> bool:
    return question.kind in ("probability", "distribution")


def likelihood(frame: pd.DataFrame) -> Floats:
    """A distribution's exact probabilities, or the estimates where there are none."""
    exact = floats(frame, "exact")
    return np.nan_to_num(np.where(np.isnan(exact), floats(frame, "estimate"), exact))


def value_text(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | Fraction):
        return number(cell, 6)
    return str(cell)


def clip(text: str, width: int) -> str:
    """The text on one line of at most that width."""
    return printable(text if len(text) <= width else text[: width - 1] + "…")
