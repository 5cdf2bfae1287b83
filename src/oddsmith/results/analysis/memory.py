"""Results that are made in this process and never written."""

import os
from typing import Any

from oddsmith.caching import cached_property
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.searches import searches_of
from oddsmith.ir.nodes import Point
from oddsmith.questions.answers import Exact
from oddsmith.results.analysis.sources import PlayedTrials
from oddsmith.results.analysis.strategy_table import STRATEGY, strategy_table
from oddsmith.results.analysis.tables import make_tables
from oddsmith.results.find.found import FIND_TABLES, find_tables, run_search, warn_if_doubtful
from oddsmith.results.resultset import ResultSet
from oddsmith.results.store.versions import software

_MOST_THREADS = 8  # Each holds batches of its own, so this bounds the memory.


class MemoryResults(ResultSet):
    """Keeps the tables alone. Outcomes and walks are played again when they are asked for."""

    def __init__(
        self, experiment: Experiment, solutions: list[dict[str, Exact]], *, simulate: bool
    ) -> None:
        """`solutions` has the exact answers at each point, or is empty."""
        self.experiment, self.software = experiment, software()
        self.is_solved, self.is_simulated = bool(solutions), simulate
        self._solutions = solutions
        self._tables = make_tables(
            Plan(experiment),
            PlayedTrials() if simulate else None,
            solutions.__getitem__ if solutions else None,
            threads=min(os.cpu_count() or 1, _MOST_THREADS),
        )

    def arrow_table(self, name: str) -> Any:
        if name == STRATEGY:
            return self._strategy_table
        return self._find_tables[name] if name in FIND_TABLES else self._tables[name]

    @cached_property
    def _strategy_table(self) -> Any:
        return strategy_table(Plan(self.experiment))

    @cached_property
    def _find_tables(self) -> dict[str, Any]:
        """A search takes many solves, so it waits until it is asked for."""
        searches = searches_of(self.experiment)
        found = [run_search(search, may_solve=self.is_solved) for search in searches]
        for pair in zip(searches, found, strict=True):
            warn_if_doubtful(*pair)
        return find_tables(searches, found)

    def exact_answers(self, point: Point) -> dict[str, Exact]:
        return self._solutions[self.experiment.points.index(point)]
