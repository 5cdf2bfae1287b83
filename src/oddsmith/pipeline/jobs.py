"""Runs the job behind each of the workflow's files, and reports how it went."""

import logging
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from oddsmith.errors import OddsmithError, exiting_on_error
from oddsmith.exact.workers import Workers
from oddsmith.experiment.project import Project
from oddsmith.pipeline import steps
from oddsmith.pipeline.console import Console, ReportedError
from oddsmith.pipeline.lock import lock_results
from oddsmith.pipeline.targets import RESULTS, Targets
from oddsmith.report.headlines import headline_text


def open_jobs(
    overrides: Mapping[str, Any], logger: logging.Logger, *, will_run: bool, is_verbose: bool
) -> "Jobs":
    """Everything is validated here, before any job starts. An error ends the process."""
    with exiting_on_error():
        jobs = Jobs(Targets(Project(overrides=overrides)), is_quiet=will_run and not is_verbose)
        if will_run:
            lock_results(RESULTS)
            jobs.targets.drop_incomplete_folders()
            logger.addFilter(jobs.console)
    return jobs


class Jobs:
    def __init__(self, targets: Targets, is_quiet: bool) -> None:
        self.targets = targets
        self.console = Console(self.show_headlines, is_quiet)
        self._workers: Workers | None = None  # a job that runs alone solves in its own process
        self._keeps_going = self._has_failed = False

    def start(self, cores: int, keeps_going: bool) -> None:
        self._workers = Workers(cores) if cores > 1 else None
        self._keeps_going = keeps_going

    def simulate(self, output: str, log: str) -> None:
        try:
            with self.console.reporting(log):
                steps.simulate(*self.targets.shards[output], RESULTS)
        except ReportedError:
            if self._workers and not self._keeps_going:  # do not wait for an endless game
                self._has_failed = True
                self._workers.stop()
            raise

    def solve(self, output: str, log: str) -> None:
        point = self.targets.points[output]
        with self.console.reporting(log):
            try:
                answers = (
                    self._workers.solve(*point).result()
                    if self._workers
                    else steps.solve_here(*point)
                )
            except RuntimeError as error:
                if self._has_failed:
                    raise ReportedError from None
                if not isinstance(error, BrokenExecutor):
                    raise
                message = "the solver was killed, perhaps for memory. Run again with fewer cores."
                raise OddsmithError(message) from None
            steps.write_solution(Path(output), answers)

    def tabulate(self, name: str, threads: int, log: str) -> None:
        with self.console.reporting(log):
            steps.tabulate(self.targets.plans[name], self.targets.exact[name], RESULTS, threads)

    def describe(self, name: str, log: str) -> None:
        with self.console.reporting(log):
            steps.describe(self.targets.plans[name].experiment, RESULTS)

    def stamp(self, output: str, log: str) -> None:
        with self.console.reporting(log):
            steps.stamp(Path(output))

    def write_index(self, log: str) -> None:
        from oddsmith.report.index import write_index

        with self.console.reporting(log):
            write_index(RESULTS, self.targets.indexed)

    def show_headlines(self) -> None:
        print(headline_text(RESULTS, list(self.targets.plans)), flush=True)
