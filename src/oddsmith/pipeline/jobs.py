"""The project as the workflow sees it: the files to ask for, and the job behind each."""

import json
import logging
import shutil
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, OddsmithError, exiting_on_error
from oddsmith.exact.workers import Workers
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, Recipe, Shard, fingerprint
from oddsmith.experiment.project import Project
from oddsmith.language.program import Point
from oddsmith.pipeline import steps
from oddsmith.pipeline.console import Console, ReportedError
from oddsmith.pipeline.keys import WORK, code_version, exact_paths, report_stamp, tables_stamp
from oddsmith.pipeline.lock import lock_results
from oddsmith.report.headlines import headline_text

RESULTS = Path("results")
TABLES = tuple(
    f"{name}.{ext}"
    for name in ("summary", "by_seed", "comparison", "runs")
    for ext in ("csv", "parquet")
)
_PER_EXPERIMENT = (*TABLES, "tables", "experiment.json", "figures", "report.html", "headlines.json")
_TRIALS_PER_THREAD = 2_000_000
_TURNS_PER_MINUTE = 300_000_000  # far below what a kernel does, so that a cluster never cuts it off


def open_pipeline(
    overrides: Mapping[str, Any], logger: logging.Logger, *, will_run: bool, is_verbose: bool
) -> "Pipeline":
    """Everything is validated here, before any job starts. An error ends the process."""
    with exiting_on_error():
        pipeline = Pipeline(Project(overrides=overrides), is_quiet=will_run and not is_verbose)
        if will_run:
            lock_results(RESULTS)
            pipeline.drop_incomplete_folders()
            logger.addFilter(pipeline.console)
    return pipeline


class Pipeline:
    """A stamp is an empty file named by a fingerprint of a plan. When the plan changes, a new stamp
    is made, and being newer than the outputs it brings them up to date, with or without .snakemake.
    """

    def __init__(self, project: Project, is_quiet: bool) -> None:
        self.project = project
        self.plans = {experiment.name: Plan(experiment) for experiment in project.experiments()}
        if not self.plans:
            raise InputError(
                f"there are no experiments. Add a file to {project.folder}; "
                "config/examples has some to copy."
            )
        self._workers: Workers | None = None  # a job that runs alone solves in its own process
        self._keeps_going = self._has_failed = False
        self.console = Console(self.show_headlines, is_quiet)
        self._exact = {name: exact_paths(plan) for name, plan in self.plans.items()}
        self._shards: dict[str, tuple[Recipe, Shard]] = {}
        self._points: dict[str, tuple[Experiment, Point]] = {}
        for name, plan in self.plans.items():
            recipes = {recipe.key: recipe for recipe in plan.recipes}
            self._shards |= {f"{RESULTS}/{s.path}": (recipes[s.key], s) for s in plan.shards}
            for path, point in zip(self._exact[name], plan.experiment.points, strict=True):
                self._points[f"{RESULTS}/{path}"] = plan.experiment, point

    def targets(self) -> list[str]:
        """Every file, as Snakemake would not miss one that only an existing file was made from."""
        stamps = [f(name) for name in self.plans for f in (self.tables_stamp, self.report_stamp)]
        own = [f"{RESULTS}/{name}/{file}" for name in self.plans for file in _PER_EXPERIMENT]
        return [
            f"{RESULTS}/index.html",
            self.index_stamp(),
            *own,
            *stamps,
            *self._shards,
            *self._points,
        ]

    def sources(self, name: str) -> list[str]:
        """The raw files and exact answers of an experiment."""
        paths = (
            *(shard.path for shard in self.plans[name].shards),
            *dict.fromkeys(self._exact[name]),
        )
        return [f"{RESULTS}/{path}" for path in paths]

    def tables_stamp(self, name: str) -> str:
        return _stamp(f"tables-{name}", tables_stamp(self.plans[name], self._exact[name]))

    def report_stamp(self, name: str) -> str:
        return _stamp(f"report-{name}", report_stamp(self.plans[name].experiment))

    def index_stamp(self) -> str:
        return _stamp("index", fingerprint([list(self.project.files), code_version("report")]))

    def drop_incomplete_folders(self) -> None:
        """Snakemake sees a folder as one output, so one that lost a file has to go as a whole."""
        for name, plan in self.plans.items():
            folder = RESULTS / name
            tables = [q.name for q in plan.experiment.questions.values() if q.is_table]
            try:
                figures = json.loads((folder / "headlines.json").read_bytes())["figures"]
            except (OSError, ValueError, LookupError, TypeError):
                figures = ["?"]
            wanted = {
                "tables": [f"{q}.{ext}" for q in tables for ext in ("csv", "parquet")],
                "figures": figures,
            }
            if not Path(self.tables_stamp(name)).exists():
                del wanted["tables"]  # they are due to be made anyway, and stay until that can be
            for part, files in wanted.items():
                if not all((folder / part / file).exists() for file in files):
                    shutil.rmtree(folder / part, ignore_errors=True)

    def threads_for(self, name: str) -> int:
        trials = sum(shard.count for shard in self.plans[name].shards)
        return min(16, 1 + trials // _TRIALS_PER_THREAD)

    def minutes_for(self, path: str) -> int:
        """A generous run time for a shard, as the length of a game is not known beforehand."""
        recipe, shard = self._shards[path]
        turns = 1 if recipe.program.turn is None else 300
        return 10 + shard.count * turns // _TURNS_PER_MINUTE

    def start(self, cores: int, keeps_going: bool) -> None:
        self._workers = Workers(cores) if cores > 1 else None
        self._keeps_going = keeps_going

    def simulate(self, output: str, log: str) -> None:
        try:
            with self.console.reporting(log):
                steps.simulate(*self._shards[output], RESULTS)
        except ReportedError:
            if self._workers and not self._keeps_going:  # do not wait for an endless game
                self._has_failed = True
                self._workers.stop()
            raise

    def solve(self, output: str, log: str) -> None:
        point = self._points[output]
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
            steps.tabulate(self.plans[name], self._exact[name], RESULTS, threads)

    def describe(self, name: str, log: str) -> None:
        with self.console.reporting(log):
            steps.describe(self.plans[name].experiment, RESULTS)

    def stamp(self, output: str, log: str) -> None:
        with self.console.reporting(log):
            steps.stamp(Path(output))

    def write_index(self, log: str) -> None:
        from oddsmith.report.index import write_index

        with self.console.reporting(log):
            write_index(RESULTS, list(self.project.files))

    def show_headlines(self) -> None:
        print(headline_text(RESULTS, list(self.plans)), flush=True)


def _stamp(stage: str, value: str) -> str:
    return f"{RESULTS}/{WORK}/stamps/{fingerprint(stage)}/{value}"
