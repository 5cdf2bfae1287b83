"""A pilot run: the first trials of one point, as many as can be played in a moment.

The interpreter plays short games, which saves compiling a kernel. The kernel plays the others.
"""

import time
from dataclasses import dataclass, replace

import numpy as np

from oddsmith.errors import GameError, LimitError, Place
from oddsmith.ir.batch import Batch, Words, batch_rows
from oddsmith.ir.floats import word_of
from oddsmith.ir.interpreter import Interpreter, NamedState, Watcher
from oddsmith.ir.layout import flatten
from oddsmith.ir.nodes import Op, whole
from oddsmith.ir.types import WHOLE, Value
from oddsmith.ir.values import in_trial
from oddsmith.simulate.recipe import Recipe, Shard
from oddsmith.simulate.stream import open_stream

_MOST_TRIALS = 2048
_FEWEST_TRIALS = 12  # fewer say too little about the spread of the outcomes
_INTERPRETED_STEPS = 20_000  # turns, dice and stored values; a few tenths of a second
_VALUES_PER_STEP = 20  # storing this many costs about as much as one die
_KERNEL_SECONDS = 0.5
_KERNEL_TURNS, _KERNEL_LOOP_STEPS = 10**7, 10**8  # where a game is cut off, whatever the limits
_WALK_VALUES = 2_000_000


@dataclass(frozen=True)
class Pilot:
    outcomes: Batch
    walks: list[Batch]  # of the first trials, and cut short if they are very long


def run_pilot(recipe: Recipe, seed: int, trials: int) -> Pilot:
    """Raises the error of a trial that fails, which is a LimitError if it was cut off."""
    trials = min(trials, _MOST_TRIALS)
    limits = replace(
        recipe.limits,
        turns=min(recipe.limits.turns, _KERNEL_TURNS),
        loop_steps=min(recipe.limits.loop_steps, _KERNEL_LOOP_STEPS),
    )
    capped = replace(recipe, limits=limits)
    try:
        return _interpreted(capped, seed, trials) or _compiled(capped, seed, trials)
    except LimitError as error:
        if limits == recipe.limits:
            raise
        message = (
            f"more than {limits.turns:,} turns, {limits.loop_steps:,} loop steps or another limit. "
            "A run goes on to your own limits: check that the game can end."
        )
        raise LimitError(message, error.place) from None


class _RowKeeper(Watcher):
    """Keeps each state as a row of words, and counts the work done."""

    def __init__(self) -> None:
        self.rows: list[list[int]] = []
        self.labels: dict[str, int] = {}
        self.steps = 0

    def turn_ended(self, turn: int, state: NamedState) -> None:
        self.rows.append(row := [turn, *map(self._word, flatten(state))])
        self.steps += 1 + len(row) // _VALUES_PER_STEP

    def drew(self, place: Place | None, result: Value) -> None:
        self.steps += len(result) if isinstance(result, tuple) else 1

    def _word(self, value: Value) -> int:
        is_label = isinstance(value, str)
        return self.labels.setdefault(value, len(self.labels)) if is_label else word_of(value)


def _interpreted(recipe: Recipe, seed: int, trials: int) -> Pilot | None:
    """None if the games are too long for the interpreter."""
    limits, keeper = recipe.limits, _RowKeeper()
    most_turns = _INTERPRETED_STEPS // (1 + len(recipe.program.columns) // _VALUES_PER_STEP)
    limits = replace(
        limits,
        turns=min(limits.turns, most_turns),
        loop_steps=min(limits.loop_steps, _INTERPRETED_STEPS),
    )
    stream = open_stream(recipe.rng, seed)
    interpreter = Interpreter(recipe.program, recipe.params, limits, stream, keeper)
    ends: list[int] = []
    while len(ends) < trials and keeper.steps < _INTERPRETED_STEPS:
        try:
            interpreter.play(len(ends))
        except LimitError:
            return None  # The kernel finds out whether the game passes the real limits too.
        except GameError as error:
            raise in_trial(error, recipe.params, seed, len(ends)) from None
        ends.append(len(keeper.rows) - 1)
        keeper.steps += interpreter.loop_steps
    if len(ends) < min(trials, _FEWEST_TRIALS):
        return None
    turn, *state = np.array(keeper.rows, np.int64).T.copy()
    labels = list(keeper.labels)
    outcomes = Batch(range(len(ends)), turn[ends], [column[ends] for column in state], labels)
    return Pilot(outcomes, [Batch(np.cumsum(turn == 0) - 1, turn, state, labels)])


def _compiled(recipe: Recipe, seed: int, trials: int) -> Pilot:
    trials = min(trials, batch_rows(recipe.program))
    count = min(trials, _FEWEST_TRIALS)
    (outcomes,) = _play(recipe, "outcomes", seed, count)  # This also compiles, so it is not timed.
    deadline = time.process_time() + _KERNEL_SECONDS
    while count < trials and time.process_time() < deadline:
        count = min(trials, 2 * count)
        (outcomes,) = _play(recipe, "outcomes", seed, count)
    if recipe.program.turn is None:
        return Pilot(outcomes, [])
    most_rows = _WALK_VALUES // (len(recipe.program.columns) + 2)
    count = int(np.searchsorted(np.cumsum(outcomes.turn + 1), most_rows))
    if count == 0:
        repeat = Op(WHOLE, "same", (whole(most_rows),))
        recipe = replace(recipe, program=replace(recipe.program, repeat=repeat))
    return Pilot(outcomes, _play(recipe, "walks", seed, max(1, count)))


def _play(recipe: Recipe, kind: str, seed: int, count: int) -> list[Batch]:
    from oddsmith.simulate.player import play_shard  # Importing the compiler takes a while.

    batches = play_shard(recipe, Shard(recipe.key, kind, seed, 0, count))
    return [rows_at(batch, np.arange(len(batch)), batch.trial.copy()) for batch in batches]


def rows_at(batch: Batch, rows: Words, trials: Words) -> Batch:
    """A copy of those rows, numbered as these trials."""
    return Batch(trials, batch.turn[rows], [column[rows] for column in batch.state], batch.labels)
