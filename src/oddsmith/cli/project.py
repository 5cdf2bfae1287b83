"""The commands that tend a project: init, check and clean."""

import shlex
from pathlib import Path

from rich.filesize import decimal

from oddsmith.audit.unused import delete_raw_files, unused_raw_files
from oddsmith.cli.text import say, say_table
from oddsmith.errors import InputError, Problems
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.pipeline.forecast import forecast
from oddsmith.pipeline.lock import lock_results
from oddsmith.pipeline.scaffold import make_project
from oddsmith.report.digits import counted

_NO_PROJECT = (
    "there are no experiments in config/experiments. Go to a project's folder, or make one with "
    "'oddsmith init DIR'."
)


def init(folder: Path) -> None:
    written, kept = make_project(folder)
    for path in kept:
        say(f"Kept the existing {path}")
    say(f"Wrote {counted(len(written), 'file')}. To run the experiments:")
    say(f"  cd {shlex.quote(str(folder))} && snakemake --cores 8")


def check(files: list[str]) -> None:
    project, problems = Project(), Problems()
    if not (names := files or project.only or list(project.files)):
        raise InputError(_NO_PROJECT)
    for name in names:
        with problems.gather():
            _describe(project.load(name))
    problems.raise_any()


def _describe(experiment: Experiment) -> None:
    expected = forecast(Plan(experiment))
    state = [
        f"{part.var.name} ({f'list of {part.length}' if part.length else part.var.type.kind})"
        for part in experiment.game(experiment.baseline).program.state
    ]
    say(f"{experiment.name}: OK ({experiment.file})")
    each = f"{counted(len(experiment.seeds), 'seed')} of {experiment.trials[-1]:,} at each point"
    rows = [
        ["state", ", ".join(state) or "none"],
        ["points", f"{len(experiment.points):,}"],
        ["trials", f"{expected.trials:,} ({each})"],
        ["jobs", f"{expected.jobs:,}"],
        ["disk", f"about {decimal(expected.disk_bytes)} of raw files"],
    ]
    say_table(rows, indent="  ")


def clean(results: Path, delete: bool) -> None:
    project = Project()
    if not project.folder.is_dir():
        raise InputError(_NO_PROJECT)
    if delete:
        lock_results(results)
    paths = unused_raw_files(project, results)
    sizes = [path.stat().st_size for path in paths]
    for path, size in zip(paths, sizes, strict=True):
        say(f"{decimal(size):>10}  {path}")
    total = f"{counted(len(paths), 'unused raw file')}, {decimal(sum(sizes))}"
    if delete:
        delete_raw_files(paths)
        say(f"Deleted {total}.")
    else:
        say(
            f"{total}. To delete them: oddsmith clean --delete" if paths else "No unused raw files."
        )
