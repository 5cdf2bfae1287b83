"""`Replay`: one game, draw by draw."""

from pathlib import Path
from typing import Any, SupportsIndex

import pandas as pd

from oddsmith.api import display
from oddsmith.api.arguments import whole_number
from oddsmith.api.scope import entry_point
from oddsmith.errors import GameError, InputError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of
from oddsmith.frontend.syntax import Code
from oddsmith.ir.nodes import Point
from oddsmith.report.transcript import ending, heading, transcript, verdict_sentence
from oddsmith.results.audit.replay import NOT_STORED, find_games, record_game, stored_verdicts
from oddsmith.results.resultset import with_fractions


class Replay:
    """One game as the interpreter plays it. A game that stops with an error is kept up to there.

    >>> game = oddsmith.game("first-six").replay(seed=1, trial=0)
    >>> len(game.walk()) == game.turns + 1 == len(game.draws()) + 1
    True
    """

    def __init__(
        self, experiment: Experiment, point: Point, seed: int, trial: int, results: Path | None
    ) -> None:
        self._experiment, self._point = experiment, point
        self.seed, self.trial = seed, trial
        self.recording = record_game(experiment, point, seed, trial)
        self.stored = stored_verdicts(experiment, point, seed, self.recording, results)
        """For "outcomes" and "walks": "matches", "not stored", or what is wrong."""

    @property
    def error(self) -> GameError | None:
        """The error that stopped the game, if one did."""
        return self.recording.error

    @property
    def turns(self) -> int:
        """How many turns were played to their end."""
        return max(0, len(self.recording.states) - 1)

    @property
    def final(self) -> dict[str, Any]:
        """The last state, by variable. For a game that stopped with an error, this raises it."""
        if self.error:
            raise self.error
        return display.plain(self.recording.states[-1])

    @entry_point
    def walk(self) -> pd.DataFrame:
        """The state after setup and after each turn, with the columns of `Results.walks`."""
        program = recipe_of(self._experiment, self._point).program
        rows = [[self.seed, self.trial, *row] for row in self.recording.rows("walks")]
        frame = pd.DataFrame(rows, columns=["seed", "trial", "turn", *program.columns])
        return with_fractions(frame, program)

    @entry_point
    def draws(self) -> pd.DataFrame:
        """Each draw's `turn` (0 is setup), `line`, `rule` and `result`."""
        rows = [
            [draw.turn, draw.place.line, draw.place.text.strip(), draw.result]
            for draw in self.recording.draws
            if draw.place and draw.options is None
        ]
        return pd.DataFrame(rows, columns=["turn", "line", "rule", "result"])

    @entry_point
    def choices(self) -> pd.DataFrame:
        """Each choice's `turn`, `line`, `rule` and `choice`, and its `values` by option."""
        rows = [
            [draw.turn, draw.place.line, draw.place.text.strip(), draw.result, dict(draw.options)]
            for draw in self.recording.draws
            if draw.place and draw.options is not None
        ]
        return pd.DataFrame(rows, columns=["turn", "line", "rule", "choice", "values"])

    def _view(self) -> display.View:
        title = heading(self._experiment, self._point, self.seed, self.trial)
        notes = [
            f"It stopped with an error.\n{self.error}" if self.error else ending(self.recording)
        ]
        notes += [verdict_sentence(*pair) for pair in self.stored.items() if pair[1] != NOT_STORED]
        return display.replay_view(title, transcript(self.recording), notes)

    @entry_point
    def __repr__(self) -> str:
        return self._view().text()

    @entry_point
    def _repr_html_(self) -> str:
        from oddsmith.report.figures.replay import pictures_of  # Matplotlib is slow to import.

        return self._view().html(pictures_of(self.walk()))


def replay_game(
    experiment: Experiment,
    point: Point,
    seed: SupportsIndex | None,
    trial: SupportsIndex | None,
    where: str | None,
    results: Path | None,
) -> Replay:
    """That trial, or the first of the experiment's that ends with `where` true."""
    only = None if seed is None else whole_number(seed, "seed")
    if where is None:
        first = experiment.seeds[0] if only is None else only
        number = 0 if trial is None else whole_number(trial, "trial")
        return Replay(experiment, point, first, number, results)
    if trial is not None or not isinstance(where, str):
        raise InputError('name a game with trial=7, or find one with where="step == 0".')
    for found in find_games(experiment, point, Code(where, "<where>"), only, results):
        return Replay(experiment, point, *found, results)
    raise InputError(
        f"no game ends with {where} in {experiment.trials[-1]:,} trials a seed. "
        "Try another seed, or give the game more trials."
    )
