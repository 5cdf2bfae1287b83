"""The check command."""

from rich.filesize import decimal

from oddsmith.cli.project import NO_PROJECT
from oddsmith.cli.text import say, say_table
from oddsmith.errors import InputError, Problems, warn
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.ir.nodes import StateVariable
from oddsmith.ir.printer import format_program
from oddsmith.pipeline.forecast import forecast
from oddsmith.report.digits import counted

_MOST_NAMED = 8


def check(files: list[str], show_ir: bool = False) -> None:
    project, problems = Project(), Problems()
    if not (names := files or project.only or list(project.files)):
        raise InputError(NO_PROJECT)
    for name in names:
        with problems.gather():
            experiment = project.load(name)
            if show_ir:
                say(f"# {experiment.name}")
                for line in format_program(experiment.game(experiment.baseline).program).split(
                    "\n"
                ):
                    say(line)
            else:
                _describe(experiment)
    problems.raise_any()


def _names(names: tuple[str, ...]) -> str:
    more = f", ... ({len(names):,} in all)" if names[_MOST_NAMED:] else ""
    return ", ".join(name[:40] for name in names[:_MOST_NAMED]) + more


def _kind(part: StateVariable) -> str:
    if part.length is None:
        return part.var.type.kind
    return f"{'table' if part.keys else 'list'} of {part.length}"


def _describe(experiment: Experiment) -> None:
    expected = forecast(Plan(experiment))
    state = [
        f"{part.var.name} ({_kind(part)})"
        for part in experiment.game(experiment.baseline).program.state
    ]
    verdict, disk = "OK", f"about {decimal(expected.disk_bytes or 0)} of raw files"
    if error := expected.cut_off:
        message = f"a sample trial was cut off before it ended, after {error.message}"
        warn(message, error.place)
        verdict, disk = "valid, but a run may not finish", "unknown, as a sample trial was cut off"
    say(f"{experiment.name}: {verdict} ({experiment.file})")
    each = f"{counted(len(experiment.seeds), 'seed')} of {experiment.trials[-1]:,} at each point"
    rows = [
        ["state", ", ".join(state) or "none"],
        *([one.column, _names(one.names)] for one in experiment.variants),
        ["points", f"{len(experiment.points):,}"],
        ["trials", f"{expected.trials:,} ({each})"],
        ["jobs", f"{expected.jobs:,}"],
        ["disk", disk],
    ]
    say_table(rows, indent="  ")
