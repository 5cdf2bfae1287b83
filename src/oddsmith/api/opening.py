"""Finds the experiment that a name, a path or dice notation stands for."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError
from oddsmith.experiment.discovery import SUFFIXES
from oddsmith.experiment.project import Project
from oddsmith.experiment.python_data import PYTHON
from oddsmith.experiment.resolve import Definition

_LOOKS_LIKE_NOTATION = re.compile(
    r"[-+(\s]*(\d+\s*|\{.*\}\s*)?(d\s*[\d%{]|df\b|[-+*]|$)|\d+\s*d", re.IGNORECASE
)


def open_project(folder: str | os.PathLike[str], settings: Mapping[str, Any]) -> Project:
    """The project in that folder, with those settings in place of its own."""
    if not os.path.isdir(folder):
        raise InputError(f"there is no folder {str(folder)!r}. Check the path in 'project'.")
    try:
        return Project(Path(folder), settings)
    except InputError as error:
        if error.place and error.place.file.startswith("--config"):  # No such option was typed.
            raise InputError(error.message, PYTHON) from None
        raise


def is_notation(project: Project, source: str) -> bool:
    is_file = source in project.files or os.path.isfile(source) or source.endswith(SUFFIXES)
    return not is_file and bool(_LOOKS_LIKE_NOTATION.match(source))


def open_definition(
    project: Project, source: str | os.PathLike[str] | None, keys: Mapping[str, Any]
) -> Definition:
    """The experiment with those keys laid over it. Notation is a game of one roll, `total`."""
    if not (isinstance(source, str) and is_notation(project, source)):
        return project.define(source, keys)
    questions = {kind: f"{kind}(total)" for kind in ("mean", "std", "distribution")}
    own = {"title": source, "setup": f"total = roll({source!r})", "questions": questions}
    if isinstance(keys.get("questions"), Mapping):
        keys = {**keys, "questions": {**questions, **keys["questions"]}}
    return project.define(None, {**own, **keys})
