"""An experiment's tables and trials as pandas frames, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of, shard_starts
from oddsmith.ir.batch import Batch, Words
from oddsmith.ir.layout import fraction_columns
from oddsmith.ir.nodes import Point, Program
from oddsmith.questions.answers import Exact
from oddsmith.results.store.raw import column_kinds
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard

_NULLABLE = {
    "agrees": "boolean",
    "formula_holds": "boolean",
    "exact_ways": "Int64",
    "exact_out_of": "Int64",
}
_WIDEST_GAP = 4096  # playing this many unwanted trials costs less than starting a player again


class ResultSet(ABC):
    """What the report and the Python API read. Its arguments have been checked."""

    experiment: Experiment
    software: dict[str, str]
    is_solved = True
    is_simulated = True

    @abstractmethod
    def arrow_table(self, name: str) -> Any:
        """The table with that file name, such as "summary" or "tables/win"."""

    @abstractmethod
    def exact_answers(self, point: Point) -> dict[str, Exact]:
        """By question. Unlike the tables, these hold fractions of any length."""

    def frame(self, name: str) -> pd.DataFrame:
        table = self.arrow_table(name)
        frame: pd.DataFrame = table.to_pandas()
        for column in _NULLABLE.keys() & set(frame):
            frame[column] = pd.array(table[column].to_pylist(), _NULLABLE[column])
        return frame

    def raw_frame(
        self, kind: str, point: Point, seeds: Sequence[int], trials: Words | None = None
    ) -> pd.DataFrame:
        """The outcomes or walks of those trials, which are sorted, or else of all that are kept."""
        experiment = self.experiment
        if kind == "walks" and "turn" not in experiment.text.rules:  # The outcome is the walk.
            if trials is None:
                trials = np.arange(min(experiment.keep_walks, experiment.trials[-1]))
            outcomes = self.raw_frame("outcomes", point, seeds, trials)
            return outcomes.rename(columns={"turns": "turn"})
        recipe = recipe_of(experiment, point)
        kinds, none = column_kinds(recipe, kind), np.empty(0, np.int64)
        parts = [_as_arrow(Batch(none, none, [none] * (len(kinds) - 3), []), 0, kinds, None)]
        for seed in seeds:
            batches = self.batches(recipe, kind, seed, trials)
            parts += (_as_arrow(batch, seed, kinds, trials) for batch in batches)
        frame: pd.DataFrame = pa.concat_tables(parts).to_pandas()
        return with_fractions(frame, recipe.program)

    def batches(
        self, recipe: Recipe, kind: str, seed: int, trials: Words | None
    ) -> Iterator[Batch]:
        """Rows that include those trials' rows. By default they are played again from the seed."""
        from oddsmith.simulate.player import play_shard  # Numba is slow to import.

        for span in self._spans(kind, trials):
            yield from play_shard(recipe, Shard(recipe.key, kind, seed, span.start, len(span)))

    def _spans(self, kind: str, trials: Words | None) -> list[range]:
        if trials is None:
            spans = [range(shard_starts(self.experiment, kind).stop)]
        elif not len(trials):
            spans = []
        elif self.experiment.rng == LEGACY_RNG:  # This stream can only be played from its start.
            spans = [range(trials[-1] + 1)]
        else:
            runs = np.split(trials, np.flatnonzero(np.diff(trials) > _WIDEST_GAP) + 1)
            spans = [range(run[0], run[-1] + 1) for run in runs]
        return [span for span in spans if span]


def with_fractions(frame: pd.DataFrame, program: Program) -> pd.DataFrame:
    """The raw rows, with each fraction of the state as a float as well."""
    columns = {name: fraction_columns(name) for name in program.fractions}
    return frame.assign(**{name: frame[n] / frame[d] for name, (n, d) in columns.items()})


def _as_arrow(batch: Batch, seed: int, kinds: dict[str, str], trials: Words | None) -> Any:
    """A copy of those trials' rows, as a batch's memory is used again for the next batch."""
    rows = np.arange(len(batch))
    if trials is not None and len(batch):
        first, last = np.searchsorted(trials, [batch.trial[0], batch.trial[-1] + 1])
        rows = np.flatnonzero(np.isin(batch.trial, trials[first:last]))
    columns = {"seed": pa.array(np.full(len(rows), seed, np.int64))}
    for name, column in zip(list(kinds)[1:], (batch.trial, batch.turn, *batch.state), strict=True):
        if kinds[name] == "label":
            columns[name] = pa.array(batch.labels, pa.string()).take(column[rows])
        elif kinds[name] == "real":
            columns[name] = pa.array(column[rows].view(np.float64))
        else:
            dtype = np.bool_ if kinds[name] == "boolean" else np.int64
            columns[name] = pa.array(np.asarray(column[rows], dtype))
    return pa.table(columns)
