"""An experiment's tables, in the order written, with the selections and names that reports need."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oddsmith.caching import cached_property
from oddsmith.errors import printable
from oddsmith.ir.types import LABEL, Type, show
from oddsmith.questions.question import Question
from oddsmith.report.digits import counted, number
from oddsmith.report.order import LabelOrder
from oddsmith.results.resultset import ResultSet

Row: TypeAlias = dict[Any, Any]
Floats: TypeAlias = NDArray[np.float64]
LONGEST_ROW_NAME = 30


class Study:
    def __init__(self, results: ResultSet) -> None:
        self.results = results
        self.experiment = experiment = results.experiment
        self.questions = experiment.questions
        self.label_order = LabelOrder(experiment)
        self._ranks: dict[str, dict[str, int]] = {}  # of the cells in each column of text
        self.summary = self._as_written(results.frame("summary"))
        self.by_seed = self._as_written(results.frame("by_seed"))
        self.comparison = self._as_written(results.frame("comparison"))
        self.tables = {
            name: self._as_written(results.frame(f"tables/{name}"), q.columns)
            for name, q in self.questions.items()
            if q.is_table
        }
        answers = max([self.summary, *self.tables.values()], key=len)
        self.baseline = {  # A column of numbers that pass 64 bits is stored as text.
            name: str(cell) if pd.api.types.is_string_dtype(answers[name]) else cell
            for name, cell in experiment.cells(experiment.baseline).items()
        }
        self.singles = [question for question in self.questions.values() if not question.is_table]
        self.variant_columns = [one.column for one in experiment.compared_variants]
        self.sweep = [name for name in experiment.swept if name not in self.variant_columns]
        seeds = len(experiment.seeds) if results.is_simulated else 0
        self.games = experiment.trials[-1] * seeds  # at each point
        self.level = f"{experiment.confidence * 100:g}%"

    def _as_written(
        self, frame: pd.DataFrame, own: Mapping[str, Type] | None = None
    ) -> pd.DataFrame:
        """The rows by point and then by the question's `own` columns, with text as written."""
        experiment = self.experiment
        types = {name: experiment.column_types[name] for name in experiment.swept} | {**(own or {})}
        texts = [name for name in types if pd.api.types.is_string_dtype(frame[name])]
        if frame.empty or not texts:
            return frame
        for name in texts:
            cells = self._sorted(name, types[name], {*self._ranks.get(name, ()), *frame[name]})
            self._ranks[name] = {cell: rank for rank, cell in enumerate(cells)}
        order = np.argsort(self._positions(frame, list(types)), kind="stable")
        return frame.iloc[order]  # The index still gives each row's place in the stored table.

    def _sorted(self, column: str, type_: Type, cells: set[str]) -> list[str]:
        experiment = self.experiment
        if type_.is_number:  # Numbers that pass 64 bits are stored as text.
            return sorted(cells, key=int)
        if type_ == LABEL and column not in experiment.baseline:
            return self.label_order.sorted(cells)
        written = experiment.sweep_order | {one.column: one.names for one in experiment.variants}
        ranks = {text: rank for rank, text in enumerate(written.get(column, ()))}
        return sorted(cells, key=lambda cell: (ranks.get(self.label(column, cell), -1), cell))

    def _positions(self, frame: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
        keys = [frame[n].map(self._ranks[n]) if n in self._ranks else frame[n] for n in columns]
        return np.asarray(frame.groupby(keys, dropna=False).ngroup(), np.intp)

    def places(
        self, frame: pd.DataFrame, columns: Sequence[str]
    ) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's place among the combinations in those columns, and their names."""
        places = self._positions(frame, columns)
        firsts = frame[list(columns)].iloc[np.unique(places, return_index=True)[1]]
        return places, [self.row_name(row, columns) for row in rows_of(firsts)]

    def row_name(self, row: Row, columns: Sequence[str]) -> str:
        """Its cells in those columns, with the longest cut short until all fit beside a figure."""
        texts = [self.label(column, row[column]) for column in columns]
        room, width = LONGEST_ROW_NAME - 2 * (len(texts) - 1), LONGEST_ROW_NAME
        while width > 3 and sum(min(len(text), width) for text in texts) > room:
            width -= 1
        return ", ".join(clip(text, width) for text in texts)

    def levels(self, frame: pd.DataFrame, column: str) -> list[Any]:
        """The column's distinct cells: numbers from the least, and text as written."""
        first = np.unique(self._positions(frame, [column]), return_index=True)[1]
        return frame[column].iloc[first].tolist()

    def answers(self, question: Question) -> pd.DataFrame:
        """The question's rows at every point, with the seeds pooled."""
        return self.tables[question.name] if question.is_table else about(self.summary, question)

    def source(self, each: str = "") -> str:
        """Words for a caption that say how many games were played, if any were."""
        return f", from {counted(self.games, 'game')}{each}" if self.games else ""

    def at_baseline(self, frame: pd.DataFrame) -> pd.DataFrame:
        return select(frame, {name: self.baseline[name] for name in self.experiment.swept})

    def is_baseline(self, row: Row) -> bool:
        return all(row[name] == self.baseline[name] for name in self.experiment.swept)

    def variant_name(self, row: Row) -> str:
        """The row's variant or, of several sets, its variant of each."""
        return " / ".join(clip(row[column], 30) for column in self.variant_columns)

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
        return ", ".join(f"{c} = {_clip_items(self.label(c, cells[c]), 40)}" for c in columns)

    def at_row(self, row: Row, columns: list[str]) -> str:
        """Words that name a row by its point and those columns, if it takes any."""
        described = self.describe(row, [*self.experiment.swept, *columns])
        return f" at {described}" if described else ""

    @property
    def baseline_in_words(self) -> str:
        """A variant's name stands for the params that it sets."""
        implied = {name for one in self.experiment.compared_variants for name in one.params}
        return self.describe(self.baseline, [name for name in self.baseline if name not in implied])

    @property
    def where(self) -> str:
        """Words for a caption that name the baseline, if there are other points."""
        return self.at_row(self.baseline, [])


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


def text_first(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    numeric = {name: is_numeric(frame[name]) for name in columns}
    return sorted(columns, key=numeric.__getitem__)


def best_known(frame: pd.DataFrame) -> Floats:
    """The exact answers, or the estimates where there are none."""
    exact = floats(frame, "exact")
    return np.where(np.isnan(exact), floats(frame, "estimate"), exact)


def likelihood(frame: pd.DataFrame) -> Floats:
    """A distribution's best known probabilities, with 0 for any that is missing."""
    return np.nan_to_num(best_known(frame))


def value_text(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | Fraction):
        return number(cell, 6)
    return str(cell)


def _clip_items(text: str, width: int) -> str:
    """As `clip`, but a list or table is cut between its items, so that no number is cut in two."""
    if len(text) > width and text[0] in "[{" and (end := text.rfind(", ", 0, width - 2)) > 0:
        text = f"{text[:end]}, …{text[-1]}"
    return clip(text, width)


def clip(text: str, width: int) -> str:
    """The text on one line of at most that width."""
    return printable(text if len(text) <= width else text[: width - 1] + "…")
