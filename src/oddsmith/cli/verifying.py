"""The verify command."""

import sys
from pathlib import Path

from oddsmith.cli.text import say
from oddsmith.errors import InputError, OddsmithError, Place
from oddsmith.exact.workers import Workers, most_at_once
from oddsmith.experiment.project import Project
from oddsmith.limits import Limits
from oddsmith.pipeline.console import ProgressLine
from oddsmith.results.audit.earlier import is_earlier, project_root
from oddsmith.results.audit.raw_check import verify_raw
from oddsmith.results.audit.verify import verify_experiment
from oddsmith.results.store.results import StoredResults, stored_names


def verify_all(targets: list[str], seed: int | None, results: Path) -> int:
    """Goes on to the next target after a failure. Returns the exit status."""
    limits = Project().limits
    workers = Workers(most_at_once(limits))
    paths = [path for target in targets or [str(results)] for path in _expand(target, results)]
    statuses = []
    try:
        for path in paths:
            try:
                if checked := _verify(path, seed, limits, workers):
                    say(f"{path}: OK, {checked}")
                    statuses.append(0)
            except OddsmithError as error:
                say(f"{path}: FAILED")
                print(error, file=sys.stderr)
                statuses.append(error.exit_status)
    finally:
        workers.stop()
    if not statuses:
        raise InputError(f"seed {seed} was not run in any of these. See runs.csv for the seeds.")
    return 1 if 1 in statuses else max(statuses)


def _expand(target: str, results: Path) -> list[Path]:
    """A name, a raw file, an experiment's folder or a results folder, as files and experiments."""
    path = Path(target)
    if target in stored_names(results):
        return [results / target]
    if path.is_file() or (path / "experiment.json").exists():
        return [path]
    for folder in (path, path / "results"):
        # A folder that has tables but has lost its experiment.json must fail, not be passed over.
        if names := sorted(
            {*stored_names(folder), *(p.parent.name for p in folder.glob("*/runs.parquet"))}
        ):
            return [folder / name for name in names]
    if path == results or path.suffix == ".parquet":
        raise InputError(
            "there is nothing here to verify. Check the path, or run snakemake first.",
            Place(target),
        )
    return [results / target]


def _verify(path: Path, seed: int | None, limits: Limits, workers: Workers) -> str:
    """What was checked, or nothing if the target does not have that seed."""
    if path.is_file():
        shard = verify_raw(path, limits)
        trials = f"trials {shard.first:,} to {shard.first + shard.count - 1:,}"
        return f"{shard.kind} of seed {shard.seed}, {trials}" if seed in (None, shard.seed) else ""
    folder = path if path.name not in ("", "..") else path.resolve()
    stored = StoredResults(folder.name, folder.parent, limits)
    if seed is not None and seed not in stored.experiment.seeds:
        return ""
    if is_earlier(folder.name, folder.parent, project_root(folder.parent)):
        say(
            f"{path}: these results are of an earlier version of the file, and are checked against "
            "the rules stored with them. Run snakemake to bring them up to date."
        )
    line = ProgressLine()
    return verify_experiment(
        stored, seed, limits, workers, lambda stage, done, total: line.show(done, total, stage)
    )
