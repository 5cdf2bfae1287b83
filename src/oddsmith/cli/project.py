"""The commands that tend a project: init and clean."""

import shlex
from pathlib import Path

from rich.filesize import decimal

from oddsmith.cli.text import say
from oddsmith.errors import InputError, Place, warn
from oddsmith.experiment.project import Project
from oddsmith.pipeline.lock import lock_results
from oddsmith.pipeline.scaffold import make_project
from oddsmith.pipeline.upgrade import behind_warning, files_behind, upgrade_project
from oddsmith.report.digits import counted
from oddsmith.results.audit.unused import delete_raw_files, unused_raw_files

NO_PROJECT = (
    "there are no experiments in config/experiments. Go to a project's folder, or make one with "
    "'oddsmith init DIR'."
)


def init(folder: Path) -> None:
    written, kept = make_project(folder)
    for path in kept:
        say(f"Kept the existing {path}")
    if behind := files_behind(folder):
        warn(behind_warning(behind, folder))
    say(f"Wrote {counted(len(written), 'file')}. To run the experiments:")
    say(f"  cd {shlex.quote(str(folder))} && snakemake --cores 8")


def upgrade(folder: Path) -> None:
    if not (folder / "Snakefile").is_file():
        raise InputError("there is no project here. Leave out --upgrade.", Place(str(folder)))
    changed = upgrade_project(folder)
    for path in changed:
        say(f"Upgraded {path}")
    if folder / "Snakefile" in changed:
        say(f"It now includes the installed rules, and no longer those in {folder / 'workflow'}.")
    say("The workflow files are up to date.")


def clean(results: Path, delete: bool) -> None:
    project = Project()
    if not project.folder.is_dir():
        raise InputError(NO_PROJECT)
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
