"""The `oddsmith` command. Exit status: 0 fine, 1 a check failed, 2 bad input."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from oddsmith import __version__
from oddsmith.errors import exiting_on_error
from oddsmith.process import raised_limits

# Each command imports its own module when it runs, so that none waits for another's libraries.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="PARAM=VALUE", help="Change a param, or choose a variant; may repeat."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ResultsFolder = Annotated[Path, typer.Option("--results", help="The results folder.")]
_RESULTS = Path("results")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"oddsmith {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Experiments on games of chance. To run a project's experiments: snakemake --cores 8"""


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")],
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Only bring an older project's workflow files up to date."),
    ] = False,
) -> None:
    """Make a project with the bundled experiments, and keep any file that is already there."""
    from oddsmith.cli import project

    (project.upgrade if upgrade else project.init)(folder)


@app.command()
def check(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE_OR_NAME", help="By default, all the project's experiments."),
    ] = None,
    show_ir: Annotated[
        bool, typer.Option("--ir", help="Print the baseline's checked program instead.")
    ] = False,
) -> None:
    """Validate experiments, and say what running them will take."""
    from oddsmith.cli import checking

    checking.check(files or [], show_ir)


@app.command()
def solve(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A file, an experiment's name, or dice such as 4d6kh3."
        ),
    ],
    settings: Settings = None,
    as_json: AsJson = False,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Solve every point of the sweep, and every variant.")
    ] = False,
    trials: Annotated[
        str | None, typer.Option("--simulate", metavar="N", help="Add estimates from N games.")
    ] = None,
) -> None:
    """Print the exact answers, and the value that each find looks for. Store no results."""
    from oddsmith.cli import solving

    solving.solve(game, settings or [], as_json, sweep, trials)


@app.command()
def diff(
    a: Annotated[str, typer.Argument(metavar="A", help="An experiment, or its results folder.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The one to compare with it.")],
    trials: Annotated[
        str | None,
        typer.Option("--simulate", metavar="N", help="Play N games from each seed, on both sides."),
    ] = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Compare every shared point.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what changed from A to B in the rules and params, and in each shared answer."""
    from oddsmith.cli import diffing

    diffing.show_diff(a, b, trials, as_json, sweep)


@app.command()
def replay(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The experiment.")],
    seed: Annotated[int | None, typer.Option(help="The seed of the game.")] = None,
    trial: Annotated[int | None, typer.Option(help="Its trial, counted from 0.")] = None,
    where: Annotated[
        str | None,
        typer.Option(metavar="COND", help="In place of --trial: find games that end so."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many games --where lists.")] = 10,
    settings: Settings = None,
    as_json: AsJson = False,
    results: ResultsFolder = _RESULTS,
) -> None:
    """Show one game draw by draw, and check it against the stored row and walk."""
    from oddsmith.cli import replaying

    request = replaying.Request(name, seed, trial, where, limit, settings or [], results)
    raise typer.Exit(0 if replaying.show_replay(request, as_json) else 1)


@app.command()
def verify(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TARGET",
            help="An experiment's name, a results folder or a raw file. By default, all.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Verify only this seed.")] = None,
    results: ResultsFolder = _RESULTS,
) -> None:
    """Recompute raw files and tables, and name the first difference."""
    from oddsmith.cli import verifying

    raise typer.Exit(verifying.verify_all(targets or [], seed, results))


@app.command()
def clean(
    delete: Annotated[bool, typer.Option("--delete", "--yes", help="Delete them.")] = False,
) -> None:
    """List the raw files that no current experiment uses."""
    from oddsmith.cli import project

    project.clean(_RESULTS, delete)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with exiting_on_error(), raised_limits:
        app()
