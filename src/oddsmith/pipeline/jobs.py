"""Runs the job behind each of the workflow's files."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, TypeVar

from oddsmith.errors import InputError, OddsmithError, Place, suggest
from oddsmith.exact.workers import Workers, most_at_once
from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.strategies import Strategies
from oddsmith.pipeline import steps
from oddsmith.pipeline.failures import Failures, ReportedError
from oddsmith.pipeline.targets import Targets
from oddsmith.report.index import INDEX_FILE, write_index
from oddsmith.results.analysis.solving import best_play_at, solve_point
from oddsmith.results.store.strategies import write_strategy

T = TypeVar("T")


def open_jobs(
    overrides: Mapping[str, Any], logger: logging.Logger, *, will_run: bool, is_verbose: bool
) -> Any:
    """What a copy of the rules of release 1.0 calls."""
    from oddsmith.pipeline.release_1 import open_release_1

    return open_release_1(overrides, logger, will_run, is_verbose)


class Jobs:
    """Jobs run in Snakemake's threads.

    Solving and drawing hold the GIL, so they go on to worker processes unless jobs run one by one.
    """

    def __init__(self, targets: Targets, cores: int = 1, keeps_going: bool = False) -> None:
        self.targets, self.results = targets, targets.results
        self.cores, self.keeps_going = cores, keeps_going
        self.failures = Failures()
        self._workers: Workers | None = None
        self._is_stopped = False
        self._lock = threading.Lock()

    def simulate(self, output: str, log: str) -> None:
        try:
            with self.failures.reporting(log):
                steps.simulate(*self.targets.shard_at(output), self.results)
        except ReportedError:
            if not self.keeps_going:  # do not wait for the solver on an endless game
                self.stop()
            raise

    def find_strategy(self, output: str, log: str) -> None:
        with self.failures.reporting(log):
            experiment, point = self.targets.point_at(output)
            recipe = recipe_of(experiment, point)
            if self.cores == 1:
                best = Strategies().obtain(recipe)
            else:
                game = experiment.text, experiment.param_types, point, experiment.limits
                best = self._in_worker("solver", lambda workers: workers.best_play(*game))
            write_strategy(Path(output), recipe.key, best)

    def solve(self, output: str, log: str) -> None:
        with self.failures.reporting(log):
            experiment, point = self.targets.point_at(output)
            if self.cores == 1 or not experiment.exact:
                answers = solve_point(experiment, point)
            else:
                game = experiment.text, experiment.param_types, point, experiment.limits
                best = best_play_at(experiment, point)
                answers = self._in_worker("solver", lambda workers: workers.solve(*game, best))
            steps.write_solution(Path(output), answers)

    def find(self, output: str, log: str) -> None:
        with self.failures.reporting(log):
            search, path = self.targets.search_at(output), Path(output)
            if self.cores == 1:
                steps.find(search, path)
            else:
                self._in_worker("search", lambda pool: pool.submit(steps.find, search, path))

    def tabulate(self, name: str, threads: int, log: str) -> None:
        with self.failures.reporting(log):
            target = self.targets[name]
            steps.tabulate(target.plan, target.exact, self.results, threads, target.found)
            target.tables.write()

    def describe(self, name: str, log: str) -> None:
        with self.failures.reporting(log):
            target = self.targets[name]
            steps.describe(target.plan.experiment, self.results)
            target.description.write()

    def report(self, name: str, log: str) -> None:
        with self.failures.reporting(log):
            if self.cores == 1:
                steps.report(name, self.results)
            else:
                self._in_worker("report", lambda w: w.submit(steps.report, name, self.results))
            self.targets[name].report.write()

    def confirm(self, outputs: Iterable[str], log: str) -> None:
        """The names of tables and figures are known only once they are made."""
        with self.failures.reporting(log):
            for path in map(Path, outputs):
                if not path.exists():
                    made = [other.name for other in path.parent.glob("[!.]*")]
                    advice = suggest(path.name, made, path.parent.name)
                    raise InputError(f"the experiment has no such file. {advice}", Place(str(path)))
            if (self.results / INDEX_FILE).exists():
                self.write_index(log)

    def write_index(self, log: str) -> None:
        with self.failures.reporting(log), self._lock:
            write_index(self.results, self.targets.names)

    def stop(self) -> None:
        """End the workers at once. The jobs that wait for them fail without a word."""
        with self._lock:
            self._is_stopped = True
            if self._workers:
                self._workers.stop()

    def _in_worker(self, what: str, submit: Callable[[Workers], Future[T]]) -> T:
        try:
            most = most_at_once(self.targets.project.limits)
            with self._lock:
                if self._is_stopped:
                    raise ReportedError
                self._workers = self._workers or Workers(min(self.cores, most))
                future = submit(self._workers)
            return future.result()
        except BrokenExecutor:
            if self._is_stopped:
                raise ReportedError from None
            message = f"the {what} was killed, perhaps for memory. Run again with fewer cores."
            raise OddsmithError(message) from None
