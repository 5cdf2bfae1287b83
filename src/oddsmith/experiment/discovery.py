"""Finds the experiment files of a folder."""

from pathlib import Path

from oddsmith.errors import InputError, Place, suggest
from oddsmith.experiment.names import folded
from oddsmith.experiment.yaml_text import shown_path

SUFFIXES = (".yaml", ".yml")


def experiment_files(folder: Path) -> list[Path]:
    """In order of name, without hidden files and editors' backups."""
    try:
        paths = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        place = Place(shown_path(folder))
        raise InputError(f"cannot read the folder: {error.strerror}.", place) from None
    found = (p for p in paths if p.suffix.lower() in SUFFIXES and not p.name.startswith((".", "~")))
    return sorted((path for path in found if not path.is_dir()), key=lambda p: (p.stem, p.name))


def sole_file(name: str, files: list[Path], place: Place | None = None) -> Path:
    """The file of the experiment with that name, which may end with the file's suffix."""
    same = [path for path in files if folded(name) == folded(path.stem)]
    same = same or [path for path in files if name == path.name]
    if not same:
        advice = suggest(name, (path.stem for path in files), "experiments")
        raise InputError(f"there is no experiment named {name[:200]!r}. {advice}", place)
    if len(same) > 1:
        shown = " and ".join(map(shown_path, same))
        message = f"{shown} would share their results, as they have one name. Rename one."
        raise InputError(message, Place(shown_path(same[-1])))
    return same[0]
