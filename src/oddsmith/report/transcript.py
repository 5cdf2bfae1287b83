"""One replayed game in words, for the terminal and for notebooks."""

from collections import defaultdict

import numpy as np

from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import show
from oddsmith.ir.values import describe_point
from oddsmith.report.digits import counted
from oddsmith.results.audit.games import Drawn, Recording
from oddsmith.results.audit.replay import MATCHES, NOT_STORED

_MOST_OPTIONS = 6


def heading(experiment: Experiment, point: Point, seed: int, trial: int) -> str:
    shown = experiment.shown(point)
    params = f" ({describe_point(shown)})" if shown else ""
    return f"{experiment.name}, seed {seed}, trial {trial}{params}"


def transcript(game: Recording) -> list[list[str]]:
    """A header, and then a row for each draw."""
    draws: dict[int, list[Drawn]] = defaultdict(list)
    for draw in game.draws:
        draws[draw.turn].append(draw)
    rows = [["turn", "line", "rule", "draw", "state after the turn"]]
    for turn in range(len(game.states) + (game.error is not None)):
        lines = [
            ["", str(d.place.line), d.place.text.strip(), _result(d), ""]
            for d in draws[turn]
            if d.place
        ]
        lines = lines or [[""] * 5]
        lines[0][0] = str(turn or "setup")
        lines[-1][-1] = describe_point(game.written(turn)) if turn < len(game.states) else "(error)"
        rows += lines
    return rows


def _result(draw: Drawn) -> str:
    """A choice is followed by the value of each option, or of those nearest to its own."""
    if draw.options is None:
        return show(draw.result)
    taken = dict(draw.options)[draw.result]
    gaps = np.nan_to_num([abs(value - taken) for _, value in draw.options], nan=np.inf)
    shown = [draw.options[at] for at in sorted(np.argsort(gaps, kind="stable")[:_MOST_OPTIONS])]
    values = [f"{show(option)}: {_value(value)}" for option, value in shown]
    more = [f"{len(gaps) - len(shown):,} more"] if len(gaps) > len(shown) else []
    return f"chose {show(draw.result)} ({', '.join(values + more)})"


def _value(value: float) -> str:
    return "may never end" if np.isnan(value) else f"{value:.6g}"


def ending(game: Recording) -> str:
    """How a game that had no error ended."""
    return f"After {counted(len(game.states) - 1, 'turn')}: {describe_point(game.written(-1))}"


def verdict_sentence(kind: str, verdict: str) -> str:
    """How the game compares with its stored "outcomes" or "walks"."""
    noun = kind.removesuffix("s")
    sentences = {MATCHES: f"The stored {noun} matches.", NOT_STORED: f"No {noun} is stored for it."}
    return sentences.get(verdict, f"MISMATCH in the stored {noun}: {verdict}")
