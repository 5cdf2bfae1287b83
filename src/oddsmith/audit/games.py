"""One game as the interpreter plays it, with all that it did on the way."""

from dataclasses import dataclass, replace

from oddsmith.errors import GameError, LimitError, Place
from oddsmith.experiment.model import LEGACY_RNG, Experiment, in_trial
from oddsmith.experiment.plan import Recipe, recipe_of
from oddsmith.language.types import Value
from oddsmith.simulate.batch import Batch
from oddsmith.simulate.interpreter import Interpreter, State, Watcher, flatten
from oddsmith.simulate.stream import open_stream

_SAMPLE_TRIALS, _SAMPLE_STEPS = 20, 20_000

Row = list[Value]
"""The turn or the turns, and then the columns of the state."""


@dataclass(frozen=True)
class Drawn:
    turn: int  # 0 is setup
    place: Place | None
    words: list[int]
    result: Value


class Recording(Watcher):
    def __init__(self, trial: int, words: list[int]) -> None:
        self.trial = trial
        self.states: list[State] = []
        self.draws: list[Drawn] = []
        self.error: GameError | None = None  # that ended the game early
        self._words = words

    def turn_ended(self, turn: int, state: State) -> None:
        self.states.append(state)

    def drew(self, place: Place | None, result: Value) -> None:
        self.draws.append(Drawn(len(self.states), place, self._words.copy(), result))
        self._words.clear()

    def rows(self, kind: str) -> list[Row]:
        """What a raw file of that kind should hold for this game."""
        walk = [[turn, *flatten(state)] for turn, state in enumerate(self.states)]
        return walk if kind == "walks" else walk[-1:]


class Recorder:
    """Records trials of one seed. With `numpy-legacy` they must be asked for in rising order."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        self._stream = open_stream(recipe.rng, seed, note_words=True)
        self._interpreter = Interpreter(recipe.program, recipe.params, recipe.limits, self._stream)
        self._next = 0

    def record(self, trial: int) -> Recording:
        recording, self._interpreter.watcher = Recording(trial, self._stream.words), None
        earlier = range(self._next, trial) if self.recipe.rng == LEGACY_RNG else ()
        self._next = playing = trial + 1
        try:
            for playing in earlier:
                self._interpreter.play(playing)
            self._interpreter.watcher, playing = recording, trial
            self._interpreter.play(trial)
        except GameError as error:
            recording.error = in_trial(error, self.recipe.params, self.seed, playing)
        return recording


def first_walks(experiment: Experiment) -> list[list[Row]]:
    """A few games at the baseline, long ones cut short. An error in them would stop a run too."""
    limits = replace(experiment.limits, turns=_SAMPLE_STEPS, loop_steps=_SAMPLE_STEPS)
    recipe = replace(recipe_of(experiment, experiment.baseline), limits=limits)
    recorder, walks = Recorder(recipe, experiment.seeds[0]), list[list[Row]]()
    for trial in range(min(_SAMPLE_TRIALS, experiment.trials[-1])):
        game = recorder.record(trial)
        if game.error and not isinstance(game.error, LimitError):
            raise game.error
        walks.append(game.rows("walks"))
        if game.error or sum(map(len, walks)) >= _SAMPLE_STEPS:
            break
    return walks


def rows_of(batch: Batch, recipe: Recipe, trial: int) -> list[Row]:
    types = recipe.program.columns.values()
    return [
        [
            int(batch.turn[at]),
            *(batch.value(c[at], t) for c, t in zip(batch.state, types, strict=True)),
        ]
        for at in (batch.trial == trial).nonzero()[0]
    ]


def row_difference(stored: list[Row], played: list[Row], recipe: Recipe, kind: str) -> str:
    """The first difference in words, or nothing."""
    names = ["turn" if kind == "walks" else "turns", *recipe.program.columns]
    for ours, theirs in zip(played, stored, strict=False):
        for name, expected, found in zip(names, ours, theirs, strict=True):
            if expected != found:
                turn = f"turn {ours[0]}, " if kind == "walks" else ""
                return f"{turn}column {name!r}: stored {found!r}, but the game gives {expected!r}"
    return (
        ""
        if len(stored) == len(played)
        else f"{len(stored)} rows, but the game gives {len(played)}"
    )
