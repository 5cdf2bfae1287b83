"""Plays single games on the interpreter, to record them or to compare them with stored rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from oddsmith.errors import GameError, LimitError, NoStrategyError, Place
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of
from oddsmith.ir.batch import Batch
from oddsmith.ir.interpreter import Interpreter, NamedState, Watcher
from oddsmith.ir.layout import flatten
from oddsmith.ir.nodes import Program
from oddsmith.ir.passes.playing import played
from oddsmith.ir.types import Table, Value
from oddsmith.ir.values import in_trial
from oddsmith.results.analysis.strategy_table import ChoiceRows, choice_rows
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe
from oddsmith.simulate.stream import open_stream

_SAMPLE_TRIALS, _SAMPLE_STEPS = 20, 20_000

RawRow = list[Value]
"""The turn or the turns, and then the columns of the state."""


@dataclass(frozen=True)
class Drawn:
    turn: int  # 0 is setup
    place: Place | None
    words: list[int]
    result: Value
    options: list[tuple[Value, float]] | None = None  # of a choice, each with its value


class Recording(Watcher):
    def __init__(self, program: Program, trial: int, words: list[int]) -> None:
        self.trial, self._program = trial, program
        self.states: list[NamedState] = []
        self.draws: list[Drawn] = []
        self.error: GameError | None = None  # set if an error ended the game
        self._words = words

    def turn_ended(self, turn: int, state: NamedState) -> None:
        self.states.append(state)

    def drew(self, place: Place | None, result: Value) -> None:
        self.draws.append(Drawn(len(self.states), place, self._words.copy(), result))
        self._words.clear()

    def chose(self, rows: ChoiceRows, row: int) -> None:
        options = rows.options(row)
        taken, _ = options[rows.decisions.choices[row]]
        self.draws.append(Drawn(len(self.states), rows.choose.place, [], taken, options))

    def written(self, turn: int) -> NamedState:
        """The state after that turn as the rules would write it, and not as it is stored."""
        legend, held, types = self._program.legend, {}, {}
        parts = iter(self._program.state)
        for part in parts:
            name = part.var.name
            held[name], types[name] = self.states[turn][name], part.var.type
            if part.is_padded:  # The next variable has its length.
                held[name] = held[name][: self.states[turn][next(parts).var.name]]
        return {
            name: value
            if isinstance(value, Table) or not legend.explains(types[name])
            else legend.written(value, types[name], held)
            for name, value in held.items()
            if name not in legend.arena_variables
        }

    def rows(self, kind: str) -> list[RawRow]:
        """What a raw file of that kind should hold for this game."""
        walk = [[turn, *flatten(state)] for turn, state in enumerate(self.states)]
        return walk if kind == "walks" else walk[-1:]


@dataclass(frozen=True, eq=False)
class _RecordedLookup:
    """Stands in for a choice's look-up, and tells any recording of the row that is read."""

    rows: ChoiceRows
    watcher: Callable[[], Watcher | None]

    def choice(self, *values: Value) -> int:
        lookup = self.rows.decisions.lookup
        row, watcher = lookup.row(*values), self.watcher()
        if row is not None and isinstance(watcher, Recording):
            watcher.chose(self.rows, row)
        return lookup.choice(*values)


class Recorder:
    """Records trials of one seed. With `numpy-legacy` they must be asked for in rising order."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        self._stream = open_stream(recipe.rng, seed, note_words=True)
        program = recipe.program
        if recipe.objective:
            lookups = {
                rows.choose.site: _RecordedLookup(rows, lambda: self._interpreter.watcher)
                for rows in choice_rows(recipe)
            }
            program = played(program, recipe.strategy, lookups)
        self._interpreter: Interpreter = Interpreter(
            program, recipe.params, recipe.limits, self._stream
        )
        self._next = 0

    def record(self, trial: int) -> Recording:
        recording = Recording(self.recipe.program, trial, self._stream.words)
        recording.error = self._play(trial, recording)
        return recording

    def difference(self, trial: int, kind: str, stored: Iterable[RawRow]) -> str:
        """The first difference from the trial's stored rows, in words. It keeps no walk."""
        comparer = _RowComparer(self.recipe, kind, iter(stored), self._stream.words)
        error = self._play(trial, comparer)
        return comparer.finish() or (f"the game fails: {error.message}" if error else "")

    def _play(self, trial: int, watcher: Watcher) -> GameError | None:
        """The error that ended this trial, or an earlier one that had to be played first."""
        self._interpreter.watcher = None
        earlier = range(self._next, trial) if self.recipe.rng == LEGACY_RNG else ()
        self._next = playing = trial + 1
        try:
            for playing in earlier:
                self._interpreter.play(playing)
            self._interpreter.watcher, playing = watcher, trial
            self._interpreter.play(trial)
        except GameError as error:
            return in_trial(error, self.recipe.params, self.seed, playing)
        return None


class _RowComparer(Watcher):
    def __init__(
        self, recipe: Recipe, kind: str, stored: Iterator[RawRow], words: list[int]
    ) -> None:
        self._recipe, self._kind, self._stored, self._words = recipe, kind, stored, words
        self._latest: RawRow = []
        self._difference = ""

    def turn_ended(self, turn: int, state: NamedState) -> None:
        self._latest = [turn, *flatten(state)]
        if self._kind == "walks":
            self._compare()

    def drew(self, place: Place | None, result: Value) -> None:
        self._words.clear()

    def finish(self) -> str:
        if self._kind != "walks" and self._latest:
            self._compare()
        if not self._difference and next(self._stored, None) is not None:
            return "the stored rows go on after the game has ended"
        return self._difference

    def _compare(self) -> None:
        if self._difference or (row := next(self._stored, None)) == self._latest:
            return
        if row is None:
            self._difference = f"the row of turn {self._latest[0]} is not stored"
        else:
            self._difference = row_difference([row], [self._latest], self._recipe, self._kind)


def try_first_trials(experiment: Experiment) -> None:
    """Play a few games at the baseline, and raise any error that would stop a run too."""
    limits = replace(experiment.limits, turns=_SAMPLE_STEPS, loop_steps=_SAMPLE_STEPS)
    recipe, seed = recipe_of(experiment, experiment.baseline), experiment.seeds[0]
    try:
        recipe = recipe.playable()
    except (NoStrategyError, GameError):
        return  # Solving reports it.
    interpreter = Interpreter(recipe.program, recipe.params, limits, open_stream(recipe.rng, seed))
    steps = 0
    for trial in range(min(_SAMPLE_TRIALS, experiment.trials[-1])):
        try:
            steps += interpreter.play(trial)[0] + interpreter.loop_steps
        except LimitError:
            return  # The game is longer than this sample allows, which is no error.
        except GameError as error:
            raise in_trial(error, recipe.params, seed, trial) from None
        if steps >= _SAMPLE_STEPS:
            return


def rows_in(batch: Batch, recipe: Recipe) -> Iterator[RawRow]:
    types = recipe.program.columns.values()
    for at in range(len(batch)):
        state = (batch.value(column[at], t) for column, t in zip(batch.state, types, strict=True))
        yield [int(batch.turn[at]), *state]


def rows_of(batch: Batch, recipe: Recipe, trial: int) -> list[RawRow]:
    (found,) = (batch.trial == trial).nonzero()
    return list(rows_in(batch[found[0] : found[-1] + 1], recipe)) if len(found) else []


def row_difference(stored: list[RawRow], played: list[RawRow], recipe: Recipe, kind: str) -> str:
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
