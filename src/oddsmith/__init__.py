"""Oddsmith: a reproducible experiment pipeline for games of chance."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsmith.store.results import Results

__version__ = "1.0.0"


def load(name: str, results: str | PathLike[str] = "results") -> "Results":
    """The stored results of an experiment, whose methods give pandas frames."""
    from oddsmith.store.results import Results  # pandas is slow to import, and few callers need it

    return Results(name, results)
