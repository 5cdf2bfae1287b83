"""`oddsmith.diff` and the `Diff` that it gives."""

from copy import deepcopy
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from oddsmith.api import diff_display
from oddsmith.api.arguments import whole_number
from oddsmith.api.games import Game
from oddsmith.api.opening import open_definition, open_project
from oddsmith.api.results import Results
from oddsmith.api.scope import entry_point
from oddsmith.api.solving import solve_experiment
from oddsmith.errors import InputError, suggest
from oddsmith.experiment.checks import checked
from oddsmith.experiment.project import Project
from oddsmith.results.analysis.memory import MemoryResults
from oddsmith.results.diff import Change, Differ, Version
from oddsmith.results.store.results import StoredResults, stored_names

Side: TypeAlias = str | PathLike[str] | Game | Results


@entry_point
def diff(
    a: Side,
    b: Side,
    /,
    *,
    trials: int | None = None,
    sweep: bool = False,
    project: str | PathLike[str] = ".",
) -> "Diff":
    """What changed from `a` to `b`, and by how much each shared answer did.

    Each is a game, results, an experiment's name or path, or a results folder. `trials` is the
    number of games for each seed. `sweep` compares every shared point, and not just the baseline.

    >>> changed = oddsmith.diff("2d6", "2d6+1", trials=100)
    >>> changed.answers()[["question", "exact_fraction"]].values[0].tolist()
    ['mean', '1']
    """
    if trials is not None and whole_number(trials, "trials") < 1:
        raise InputError("'trials' is at least 1.")
    opened = open_project(project, {})
    names = [_name(side) for side in (a, b)]
    return Diff(
        Differ(_version(a, opened, sweep), _version(b, opened, sweep), trials, sweep), *names
    )


def _name(side: Side) -> str:
    if not isinstance(side, str | PathLike | Game | Results):
        raise InputError("diff takes two games, results, names or paths, as in diff('old', 'new').")
    return side.experiment.title if isinstance(side, Game | Results) else str(side)


def _version(side: Side, project: Project, sweep: bool) -> Version:
    """Stored results as they are, and anything else solved at the points to compare."""
    if isinstance(side, Results) and side.is_stored:
        return Version(side.experiment, StoredResults(side.folder.name, side.root))
    if isinstance(side, Game | Results):
        experiment = side.experiment
    elif (folder := Path(side)).is_dir() and not (isinstance(side, str) and side in project.files):
        if not (folder / "experiment.json").is_file():
            advice = suggest("", (str(folder / name) for name in stored_names(folder)), "folders")
            raise InputError(f"{folder} is not the results folder of one experiment. {advice}")
        stored = StoredResults(folder.name, folder.parent, project.limits)
        return Version(stored.experiment, stored)
    else:
        experiment = open_definition(project, side, {}).experiment
    points = experiment.points if sweep else tuple(experiment.variant_baselines)
    solved = checked(replace(experiment, points=points), {})
    return Version(experiment, MemoryResults(solved, solve_experiment(solved), simulate=False))


class Diff:
    """The differences between two experiments, A and B. Each is B less A."""

    def __init__(self, differ: Differ, a: str, b: str) -> None:
        self._questions, self._confidence = differ.a.questions, differ.a.confidence
        self._data: dict[str, Any] = {
            "a": a,
            "b": b,
            "seeds": list(differ.seeds),
            "trials": differ.trials,
            "is_baseline_only": differ.skips_sweep,
            "changes": [asdict(change) for change in differ.changes()],
            "unshared": list(differ.unshared()),
            "answers": list(differ.answers()),
            "found": list(differ.found()),
        }

    @property
    def unshared(self) -> list[str]:
        """A sentence for each question, find or variant that could not be compared."""
        return list(self._data["unshared"])

    def changes(self) -> pd.DataFrame:
        """A row for each changed line, param and setting."""
        frame = pd.DataFrame(self._data["changes"], columns=[f.name for f in fields(Change)])
        return frame.astype({"a_line": "Int64", "b_line": "Int64"})

    def answers(self) -> pd.DataFrame:
        """A row for each shared answer. `exact` and `estimate` hold the differences."""
        return pd.DataFrame(self._data["answers"])

    def found(self) -> pd.DataFrame:
        """A row for each shared find."""
        return pd.DataFrame(self._data["found"])

    def to_dict(self) -> dict[str, Any]:
        """All of it, as `oddsmith diff --json` prints it."""
        return deepcopy(self._data)

    @entry_point
    def __repr__(self) -> str:
        return diff_display.view(self._data, self._questions, self._confidence).text()

    @entry_point
    def _repr_html_(self) -> str:
        return diff_display.view(self._data, self._questions, self._confidence).html()
