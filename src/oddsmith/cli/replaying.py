"""The replay command."""

import json
import math
import sys
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from oddsmith.api.replays import Replay
from oddsmith.cli.text import say, say_table
from oddsmith.errors import InputError, OddsmithError, printable
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.overrides import at_point, point_with
from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.project import Project
from oddsmith.frontend.syntax import Code
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Value
from oddsmith.report.transcript import ending, heading, transcript, verdict_sentence
from oddsmith.results.audit.replay import MATCHES, NOT_STORED, find_games
from oddsmith.results.store.results import StoredResults, stored_names


@dataclass(frozen=True)
class Request:
    name: str
    seed: int | None
    trial: int | None
    where: str | None
    limit: int
    settings: list[str]
    results: Path


def _open(request: Request) -> tuple[Experiment, Point]:
    """The experiment as it was run, if it has been: its file may have changed since."""
    project = Project()
    if request.name in stored_names(request.results) or not (
        project.files or Path(request.name).suffix
    ):
        experiment = StoredResults(request.name, request.results, project.limits).experiment
        if _has_changed(project, experiment):
            note = "has changed since it was run. This is the game as it was then."
            print(printable(f"The file of {experiment.name} {note}"), file=sys.stderr)
    else:
        experiment = project.define(request.name).experiment
    point = point_with(experiment, request.settings)
    if point not in experiment.points:
        experiment = at_point(experiment, point)
    return experiment, point


def _has_changed(project: Project, stored: Experiment) -> bool:
    if stored.name not in project.files:
        return False
    try:
        now = project.load(stored.name)
    except OddsmithError:
        return True
    new, old = ([recipe_of(e, point).key for point in e.variant_baselines] for e in (now, stored))
    return new != old


def show_replay(request: Request, as_json: bool) -> bool:
    """Whether the game matches what is stored of it."""
    experiment, point = _open(request)
    found: dict[str, Any] = {}
    if request.where is not None and request.trial is None:
        games = list(
            islice(
                find_games(
                    experiment, point, Code(request.where, "--where"), request.seed, request.results
                ),
                request.limit,
            )
        )
        found = {"matches": [{"seed": seed, "trial": trial} for seed, trial in games]}
        if not as_json:
            _say_found(games, request)
        if not games:
            print(json.dumps(found) if as_json else "", end="")
            return True
        request = replace(request, seed=games[0][0], trial=games[0][1], where=None)
    if request.seed is None or request.trial is None or request.where is not None:
        raise InputError(
            'name a game with --seed S --trial T, or find one with --where "step == 0".'
        )
    played = Replay(experiment, point, request.seed, request.trial, request.results)
    if as_json:
        print(json.dumps(_as_data(played) | found, default=str))
    else:
        say(heading(experiment, point, request.seed, request.trial))
        _say_game(played)
    if played.error:
        raise played.error
    return set(played.stored.values()) <= {MATCHES, NOT_STORED}


def _say_found(games: list[tuple[int, int]], request: Request) -> None:
    if not games:
        say(f"No game ends with {request.where}.")
        return
    more = " (the first few; see --limit)" if len(games) == request.limit else ""
    say(f"Games that end with {request.where}{more}:")
    for seed, trial in games:
        say(f"  --seed {seed} --trial {trial}")
    say()


def _as_data(played: Replay) -> dict[str, Any]:
    return {
        "seed": played.seed,
        "trial": played.trial,
        "final": None if played.error else played.final,
        "turns": played.turns,
        "draws": [
            {
                "turn": draw.turn,
                "line": draw.place.line if draw.place else None,
                "words": [f"{word:016x}" for word in draw.words],
                "result": draw.result,
                **({} if draw.options is None else {"options": _options(draw.options)}),
            }
            for draw in played.recording.draws
        ],
        "stored": played.stored,
    }


def _options(options: list[tuple[Value, float]]) -> list[dict[str, Any]]:
    """JSON has no word for the value of an option that never ends the game."""
    return [{"option": o, "value": value if math.isfinite(value) else None} for o, value in options]


def _say_game(played: Replay) -> None:
    say_table(transcript(played.recording))
    if not played.error:
        say(ending(played.recording))
        for kind, verdict in played.stored.items():
            say(verdict_sentence(kind, verdict))
