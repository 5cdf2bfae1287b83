"""The replay command."""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from oddsmith.audit.games import Drawn
from oddsmith.audit.replay import MATCHES, NOT_STORED, Replay, find_games, replay
from oddsmith.cli.text import say, say_table
from oddsmith.errors import InputError, OddsmithError, printable
from oddsmith.experiment.model import Experiment, describe_point
from oddsmith.experiment.overrides import at_point, point_with
from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.project import Project
from oddsmith.language.program import Point
from oddsmith.language.types import show
from oddsmith.report.digits import counted
from oddsmith.store.results import Results, stored_names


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
        experiment = Results(request.name, request.results, project.limits).experiment
        if _has_changed(project, experiment):
            note = "has changed since it was run. This is the game as it was then."
            print(printable(f"The file of {experiment.name} {note}"), file=sys.stderr)
    else:
        experiment = project.load(request.name)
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
    return recipe_of(now, now.baseline).key != recipe_of(stored, stored.baseline).key


def show_replay(request: Request, as_json: bool) -> bool:
    """Whether the game matches what is stored of it."""
    experiment, point = _open(request)
    found: dict[str, Any] = {}
    if request.where is not None and request.trial is None:
        games = list(
            islice(
                find_games(experiment, point, request.where, request.seed, request.results),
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
    played = replay(experiment, point, request.seed, request.trial, request.results)
    if as_json:
        print(json.dumps(_as_data(played) | found))
    else:
        params = f" ({describe_point(point)})" if point else ""
        say(f"{experiment.name}, seed {request.seed}, trial {request.trial}{params}")
        _say_game(played)
    if played.game.error:
        raise played.game.error
    return played.is_sound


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
    game = played.game
    return {
        "seed": played.seed,
        "trial": game.trial,
        "final": None if game.error else game.states[-1],
        "turns": max(0, len(game.states) - 1),
        "draws": [
            {
                "turn": draw.turn,
                "line": draw.place.line if draw.place else None,
                "words": [f"{word:016x}" for word in draw.words],
                "result": draw.result,
            }
            for draw in game.draws
        ],
        "stored": played.verdicts,
    }


def _say_game(played: Replay) -> None:
    game = played.game
    draws: dict[int, list[Drawn]] = defaultdict(list)
    for draw in game.draws:
        draws[draw.turn].append(draw)
    rows = [["turn", "line", "rule", "draw", "state after the turn"]]
    for turn in range(len(game.states) + (game.error is not None)):
        lines = [
            ["", str(d.place.line), d.place.text.strip(), show(d.result), ""]
            for d in draws[turn]
            if d.place
        ]
        lines = lines or [[""] * 5]
        lines[0][0] = str(turn or "setup")
        lines[-1][-1] = describe_point(game.states[turn]) if turn < len(game.states) else "(error)"
        rows += lines
    say_table(rows)
    if game.error:
        return
    say(f"After {counted(len(game.states) - 1, 'turn')}: {describe_point(game.states[-1])}")
    for noun, verdict in zip(("outcome", "walk"), played.verdicts.values(), strict=True):
        sentences = {
            MATCHES: f"The stored {noun} matches.",
            NOT_STORED: f"No {noun} is stored for it.",
        }
        say(sentences.get(verdict, f"MISMATCH in the stored {noun}: {verdict}"))
