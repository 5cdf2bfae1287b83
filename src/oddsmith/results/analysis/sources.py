"""Where the trials of an experiment come from: its raw files, or its seeds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from oddsmith.ir.batch import Batch
from oddsmith.results.store.raw import RawFile
from oddsmith.simulate.recipe import Recipe, Shard


class TrialSource(ABC):
    @abstractmethod
    def outcomes(
        self, recipe: Recipe, shard: Shard, rows: int, wanted: set[int]
    ) -> Iterator[Batch]:
        """The shard's outcomes, `rows` at a time. Each batch is valid until the next is asked for.

        Only the `wanted` columns of the state (-1 is the turns) are sure to be filled. They may be
        16 bits wide, as `OutcomeRows` allows.
        """

    @abstractmethod
    def raw_columns(self, recipe: Recipe, shard: Shard) -> dict[str, str]:
        """The columns of `runs` that name the shard's file, if it has one."""


class StoredTrials(TrialSource):
    """The raw files of a results folder. Each is checked as it is read."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._digests: dict[Shard, str] = {}

    def outcomes(
        self, recipe: Recipe, shard: Shard, rows: int, wanted: set[int]
    ) -> Iterator[Batch]:
        file, left = RawFile(self._results / shard.path, shard), shard.count
        file.expect_strategy(recipe)
        uneven = file.damaged(f"it does not have a row for each of its {shard.count:,} trials")
        for batch in file.outcomes(recipe, rows, wanted):
            if len(batch) != min(rows, left):
                raise uneven
            left -= len(batch)
            yield batch
        if left:
            raise uneven
        self._digests[shard] = file.digest

    def raw_columns(self, recipe: Recipe, shard: Shard) -> dict[str, str]:
        if shard not in self._digests:
            file = RawFile(self._results / shard.path, shard)
            file.expect_strategy(recipe)
            self._digests[shard] = file.checked_digest(recipe, shard.kind)
        return {"raw_path": shard.path, "raw_digest": self._digests[shard]}


class PlayedTrials(TrialSource):
    """Trials played in memory from their seeds. Nothing is written but the kernel cache."""

    def outcomes(
        self, recipe: Recipe, shard: Shard, rows: int, wanted: set[int]
    ) -> Iterator[Batch]:
        from oddsmith.simulate.player import play_shard  # Numba is slow to import.

        for batch in play_shard(recipe, shard):  # `rows` divides its size: see `batch_rows`.
            for start in range(0, len(batch), rows):
                yield batch[start : start + rows]

    def raw_columns(self, recipe: Recipe, shard: Shard) -> dict[str, str]:
        return {}
