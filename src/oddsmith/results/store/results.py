"""An experiment's results folder, open for reading."""

import json
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.errors import CheckError, InputError, Place, suggest
from oddsmith.experiment.document import from_document
from oddsmith.experiment.plan import shard_starts, shards_of
from oddsmith.ir.batch import Batch, Words
from oddsmith.ir.nodes import Point
from oddsmith.limits import Limits
from oddsmith.questions.answers import Exact
from oddsmith.results.analysis.solving import solve_point
from oddsmith.results.resultset import ResultSet
from oddsmith.results.store.raw import RawFile
from oddsmith.results.store.strategies import StoredStrategies
from oddsmith.results.store.tables import table_path
from oddsmith.simulate.recipe import Recipe


def stored_names(results: Path) -> list[str]:
    return sorted(path.parent.name for path in results.glob("*/experiment.json"))


class StoredResults(ResultSet):
    def __init__(
        self, name: str, results: str | PathLike[str] = "results", most: Limits | None = None
    ) -> None:
        """The folder may come from anyone, so `most` can put a ceiling on its stored limits."""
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
        if self.experiment.objective:
            self.experiment = replace(self.experiment, strategies=StoredStrategies(self.root))
        self.software: dict[str, str] = document.get("software", {})
        methods = document.get("methods")
        self.methods = methods if isinstance(methods, int) else 1  # see `versions.METHODS`

    def arrow_table(self, name: str) -> Any:
        path = table_path(self.folder, name, "parquet")
        try:
            with pq.ParquetFile(path) as file:
                return file.read()
        except (OSError, ValueError, pa.ArrowException):
            message = "this table is missing or damaged. Delete it and run snakemake again."
            raise CheckError(message, Place(str(path))) from None

    def exact_answers(self, point: Point) -> dict[str, Exact]:
        """The point is solved again, as the folder holds only the tables."""
        return solve_point(self.experiment, point)

    def batches(
        self, recipe: Recipe, kind: str, seed: int, trials: Words | None
    ) -> Iterator[Batch]:
        """Each file is checked against its digest. A walk that was not kept is played again."""
        for shard in shards_of(replace(self.experiment, seeds=(seed,)), recipe.key, kind):
            ends = [shard.first, shard.first + shard.count]
            if trials is None or np.ptp(np.searchsorted(trials, ends)):
                yield from RawFile(self.root / shard.path, shard).batches(recipe, kind)
        if trials is not None:
            kept = shard_starts(self.experiment, kind).stop
            for batch in super().batches(recipe, kind, seed, trials[trials >= kept]):
                yield batch[int(np.searchsorted(batch.trial, kept)) :]
