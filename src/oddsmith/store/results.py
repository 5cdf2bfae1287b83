"""An experiment's stored results, as pandas frames."""

import json
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.errors import CheckError, InputError, Place, suggest
from oddsmith.experiment.document import from_document
from oddsmith.experiment.model import describe_point
from oddsmith.experiment.overrides import point_with
from oddsmith.experiment.plan import Shard, recipe_of, shards_of
from oddsmith.language.program import Point
from oddsmith.language.types import Table, Value
from oddsmith.limits import Limits
from oddsmith.store.raw import RawFile, column_kinds
from oddsmith.store.tables import table_path

_NULLABLE = {
    "agrees": "boolean",
    "formula_holds": "boolean",
    "exact_ways": "Int64",
    "exact_out_of": "Int64",
}


def stored_names(results: Path) -> list[str]:
    return sorted(path.parent.name for path in results.glob("*/experiment.json"))


class Results:
    """Where a method takes params, those left out have their baseline values."""

    def __init__(
        self, name: str, results: str | PathLike[str] = "results", most: Limits | None = None
    ) -> None:
        """With `most`, stored limits cannot pass those: the folder may come from anyone."""
        self.root = Path(results)
        self.folder = self.root / name
        path = self.folder / "experiment.json"
        if not path.is_file():
            advice = suggest(name, stored_names(self.root), "results")
            raise InputError(
                f"there are no results for {name!r} in {self.root}. {advice} "
                "Run 'snakemake --cores 8' to make them."
            )
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            message = "this file is damaged. Delete it and run snakemake again."
            raise CheckError(message, Place(str(path))) from None
        self.experiment = from_document(document, str(path), most)
        self.software: dict[str, str] = document.get("software", {})

    def summary(self) -> pd.DataFrame:
        """A row for each point and single-number question, with the seeds pooled."""
        return self._frame("summary")

    def by_seed(self) -> pd.DataFrame:
        """As `summary`, for each seed and trial count."""
        return self._frame("by_seed")

    def comparison(self) -> pd.DataFrame:
        """Each other point's difference from the baseline."""
        return self._frame("comparison")

    def runs(self) -> pd.DataFrame:
        """The raw files behind the tables."""
        return self._frame("runs")

    def table(self, question: str) -> pd.DataFrame:
        """The rows of a distribution, or of a question with `by`."""
        questions = self.experiment.questions
        if question not in questions:
            raise InputError(
                f"unknown question {question!r}. {suggest(question, questions, 'questions')}"
            )
        if not questions[question].is_table:
            return self.summary().query("question == @question").reset_index(drop=True)
        return self._frame(f"tables/{question}")

    def outcomes(self, /, seed: int | None = None, **params: Any) -> pd.DataFrame:
        """The final state of every trial at one point, for one seed or for all."""
        return self._raw("outcomes", seed, params)

    def walks(self, /, seed: int | None = None, **params: Any) -> pd.DataFrame:
        """The state after setup and after each turn, of the trials whose walks were kept."""
        if "turn" in self.experiment.text.rules:
            return self._raw("walks", seed, params)
        outcomes = self._raw("outcomes", seed, params).rename(columns={"turns": "turn"})
        return outcomes[outcomes["trial"] < self.experiment.keep_walks].reset_index(drop=True)

    def stored_table(self, name: str) -> Any:
        path = table_path(self.folder, name, "parquet")
        try:
            with pq.ParquetFile(path) as file:
                return file.read()
        except (OSError, ValueError, pa.ArrowException):
            message = "this table is missing or damaged. Delete it and run snakemake again."
            raise CheckError(message, Place(str(path))) from None

    def _frame(self, name: str) -> pd.DataFrame:
        table = self.stored_table(name)
        frame: pd.DataFrame = table.to_pandas()
        for column in _NULLABLE.keys() & set(frame):
            frame[column] = pd.array(table[column].to_pylist(), _NULLABLE[column])
        return frame

    def point(self, params: dict[str, Any]) -> Point:
        """The stored point that has these values."""
        experiment = self.experiment
        texts = [
            f"{name}={value}"
            for name, value in params.items()
            if isinstance(value, str) or name not in experiment.baseline
        ]
        wanted = point_with(experiment, texts)
        wanted |= {n: _as_value(value) for n, value in params.items() if not isinstance(value, str)}
        for point in sorted(experiment.points, key=lambda point: point != wanted):
            cells = experiment.cells(point)
            if all(point[n] == wanted[n] or cells[n] == params.get(n) for n in point):
                return point
        swept = "; ".join(
            describe_point({n: p[n] for n in experiment.swept}) for p in experiment.points[:8]
        )
        raise InputError(
            f"{describe_point(wanted)} is not in the sweep, whose points begin: {swept}."
        )

    def shards(self, point: Point, kind: str, seed: int | None = None) -> list[Shard]:
        if seed is not None and seed not in self.experiment.seeds:
            seeds = ", ".join(map(str, self.experiment.seeds[:10]))
            raise InputError(f"seed {seed} was not run. The seeds begin: {seeds}.")
        shards = shards_of(self.experiment, recipe_of(self.experiment, point).key, kind)
        return [shard for shard in shards if seed in (None, shard.seed)]

    def _raw(self, kind: str, seed: int | None, params: dict[str, Any]) -> pd.DataFrame:
        point = self.point(params)
        recipe, tables = recipe_of(self.experiment, point), []
        for shard in self.shards(point, kind, seed):
            file = RawFile(self.root / shard.path, shard)
            file.checked_digest(recipe, kind)
            tables.append(pq.ParquetFile(file.path).read())
        if not tables:
            return pd.DataFrame(columns=list(column_kinds(recipe, kind)))
        frame: pd.DataFrame = pa.concat_tables(tables).to_pandas()
        return frame


def _as_value(value: Any) -> Value:
    if isinstance(value, dict):
        return Table({key: _as_value(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(map(_as_value, value))
    return Fraction(str(value)) if isinstance(value, float) else value
