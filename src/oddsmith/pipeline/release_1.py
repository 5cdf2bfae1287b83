"""Serves a project that has its own copy of the rules of release 1.0.

Those rules rerun a stage when its stamp is newer than its outputs, so a run touches the stamp of
each stage whose receipt does not hold.
"""

import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oddsmith.errors import exiting_on_error, warn
from oddsmith.experiment.project import Project
from oddsmith.pipeline.console import Console, event_of
from oddsmith.pipeline.jobs import Jobs
from oddsmith.pipeline.outlines import Outlines
from oddsmith.pipeline.run import Run, mark_earlier_results
from oddsmith.pipeline.stages import TABLES, slug_of
from oddsmith.pipeline.targets import Targets
from oddsmith.pipeline.upgrade import behind_warning
from oddsmith.process import raised_limits
from oddsmith.report.headlines import read_headlines
from oddsmith.results.store.files import write_text
from oddsmith.results.store.receipts import WORK

_RESULTS = Path("results")
_FILES = (*TABLES, "tables", "experiment.json", "figures", "report.html", "headlines.json")


def open_release_1(
    overrides: Mapping[str, Any], logger: logging.Logger, will_run: bool, is_verbose: bool
) -> "StampedJobs":
    with exiting_on_error(), raised_limits:
        project = Project(overrides=overrides)
        jobs = StampedJobs(StampedTargets(project, _RESULTS))

    def follow(record: logging.LogRecord) -> bool:
        if will_run and event_of(record) == "workflow_started":
            with exiting_on_error(), raised_limits:
                outlines = Outlines(project.root, _RESULTS, lambda: jobs.targets, key=None)
                mark_earlier_results(outlines)
                warn(behind_warning([Path("workflow/rules")], Path()))
                run = Run(outlines, lambda: jobs, logger, not is_verbose)
                run.asked.update(dict.fromkeys(jobs.targets.selected))
                jobs.targets.touch_stale_stamps()
            if not is_verbose:
                logger.addFilter(Console())
        return True

    logger.addFilter(follow)
    return jobs


def _stamp(stage: str, name: str = "all") -> str:
    return f"{_RESULTS}/{WORK}/stamps/{stage}/{slug_of(name)}"


class StampedTargets(Targets):
    index_stamp = _stamp("index")

    def __init__(self, project: Project, results: Path) -> None:
        super().__init__(project, results)
        self.plans = {name: self[name].plan for name in self.selected}
        self.tables_stamps = {name: _stamp("tables", name) for name in self.selected}
        self.report_stamps = {name: _stamp("report", name) for name in self.selected}

    def files(self) -> list[str]:
        made = [f"{_RESULTS}/{name}/{file}" for name in self.plans for file in _FILES]
        sources = [path for name in self.plans for path in self.sources(name)]
        return [f"{_RESULTS}/index.html", *made, *sources]

    def sources(self, name: str) -> list[str]:
        return [f"{_RESULTS}/{path}" for path in self[name].sources]

    def touch_stale_stamps(self) -> None:
        for name in self.selected:
            target = self[name]
            for stamp, holds in (
                (self.tables_stamps[name], target.tables.holds()),
                (self.report_stamps[name], target.description.holds() and target.report.holds()),
            ):
                if not holds:  # Snakemake passes over a newer input whose content is the same.
                    write_text(Path(stamp), str(time.time_ns()), durable=False)


class StampedJobs(Jobs):
    targets: StampedTargets

    def start(self, cores: int, keeps_going: bool) -> None:
        self.cores, self.keeps_going = cores, keeps_going

    def stamp(self, output: str, log: str) -> None:
        Path(output).touch()

    def tabulate(self, name: str, threads: int, log: str) -> None:
        """Those rules have none for a search or a strategy."""
        for path in (self.results / strategy for strategy in self.targets[name].plan.choosing):
            if not path.exists():
                self.find_strategy(str(path), log)
        for path in (self.results / found for found in self.targets[name].found):
            if not path.exists():
                self.find(str(path), log)
        super().tabulate(name, threads, log)

    def show_headlines(self) -> None:
        """A script of those rules draws the reports, so their receipts are written at the end."""
        for name, stamp in self.targets.report_stamps.items():
            headlines, page = read_headlines(_RESULTS, name), _RESULTS / name / "report.html"
            is_marked = headlines is None or headlines.get("is_earlier")
            if not is_marked and page.stat().st_mtime_ns >= Path(stamp).stat().st_mtime_ns:
                self.targets[name].report.write()
