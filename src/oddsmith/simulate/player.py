"""Plays ranges of trials on a kernel, and hands the interpreter each trial that it bails out of."""

from collections.abc import Iterator

import numpy as np

from oddsmith.caching import cached_property
from oddsmith.codegen import TOO_MANY_TURNS, CannotCompileError
from oddsmith.codegen.constants import labels_of
from oddsmith.codegen.form import Cause
from oddsmith.errors import GameError
from oddsmith.ir.batch import Batch, Words, batch_rows
from oddsmith.ir.evaluate import ENDLESS_LOOP
from oddsmith.ir.floats import word_of
from oddsmith.ir.interpreter import Interpreter, NamedState, Watcher, endless_game
from oddsmith.ir.layout import flatten
from oddsmith.ir.values import in_trial
from oddsmith.simulate import slowdown
from oddsmith.simulate.kernel import Kernel, Output
from oddsmith.simulate.recipe import Recipe, Shard
from oddsmith.simulate.stream import LegacyStream, open_stream


class _Walk(Watcher):
    def __init__(self) -> None:
        self.states: list[NamedState] = []

    def turn_ended(self, turn: int, state: NamedState) -> None:
        self.states.append(state)


class Player:
    """Plays one seed of one point. With `numpy-legacy`, only from trial 0 and only once.

    `is_scalar` asks for the scalar back end, which gives the same results.
    """

    def __init__(self, recipe: Recipe, seed: int, is_scalar: bool = False) -> None:
        recipe = recipe.playable()
        self.recipe, self.seed = recipe, seed
        self.interpreted = 0  # trials that were left to the interpreter
        self._is_scalar = is_scalar
        self._labels = labels_of(recipe.program, recipe.params)
        self._columns = len(recipe.program.columns)
        self._bailed_out: dict[int, int] = {}  # the statuses of the first few, by trial
        self._warns_at: int | None = None  # the value of `interpreted` that is too many
        self._kernel: Kernel | None = None
        try:
            self._kernel = Kernel(recipe, seed, self._labels, is_scalar)
        except CannotCompileError as error:
            slowdown.warn_of_no_kernel(recipe, error)

    @cached_property
    def _interpreter(self) -> Interpreter:
        recipe = self.recipe
        stream = open_stream(recipe.rng, self.seed)
        return Interpreter(recipe.program, recipe.params, recipe.limits, stream)

    def outcomes(self, first: int, count: int) -> Iterator[Batch]:
        """Each batch is valid until the next is asked for."""
        self._warns_at = self.interpreted + int(count * slowdown.TOLERATED_SHARE) + 1
        most = batch_rows(self.recipe.program)
        output = Output.of(self._columns, min(most, count))
        for start in range(first, first + count, most):
            size = min(most, first + count - start)
            self._play(start, size, output)
            rows = output.rows[:, :size]
            yield Batch(range(start, start + size), rows[1], list(rows[2:]), self._labels)

    def walks(self, first: int, count: int) -> Iterator[Batch]:
        """Each trial is played twice: first to learn how many rows its walk needs."""
        most = batch_rows(self.recipe.program)
        for outcomes in Player(self.recipe, self.seed, self._is_scalar).outcomes(first, count):
            sizes = outcomes.turn + 1
            cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - 1) // most)) + 1
            for part in zip(np.split(outcomes.trial, cuts), np.split(sizes, cuts), strict=True):
                yield self._walk_batch(*part)

    def _walk_batch(self, trials: Words, sizes: Words) -> Batch:
        output, total = Output.of(self._columns, len(trials), sizes), int(sizes.sum())
        assert output.walks is not None and output.walk_starts is not None
        self._play(int(trials[0]), len(trials), output)
        turns = np.arange(total) - np.repeat(output.walk_starts[: len(sizes)], sizes)
        return Batch(np.repeat(trials, sizes), turns, list(output.walks[:, :total]), self._labels)

    def _play(self, first: int, count: int, output: Output) -> None:
        if (kernel := self._kernel) is None:
            for index in range(count):
                self._interpret(first, index, output)
            return
        start = 0
        while start < count:
            unsettled = kernel.play(first, start, count, output)
            for index in unsettled:
                if status := int(output.rows[0, index]):
                    self._raise_if_past_limit(kernel, status, first + index)
                    self._interpret_for(kernel, first, index, output)
                    self._note_bail_out(kernel, status, first + index)
            start = unsettled.stop

    def _raise_if_past_limit(self, kernel: Kernel, status: int, trial: int) -> None:
        """The interpreter would take long to reach the same limit."""
        limits, site = self.recipe.limits, kernel.site_of(status)
        if status == TOO_MANY_TURNS and limits.turns <= kernel.form.safe_turns:
            error = endless_game(self.recipe.program, limits)
        elif site is not None and site.cause is Cause.LOOP_LIMIT:
            error = limits.passed("loop_steps", site.place, ENDLESS_LOOP)
        else:
            return
        raise in_trial(error, self.recipe.params, self.seed, trial)

    def _note_bail_out(self, kernel: Kernel, status: int, trial: int) -> None:
        if len(self._bailed_out) < slowdown.SAMPLE:
            self._bailed_out[trial] = status
        if self.interpreted == self._warns_at:
            slowdown.warn_of_bail_outs(
                self.recipe, kernel, self.seed, self._labels, self._bailed_out
            )

    def _interpret_for(self, kernel: Kernel, first: int, index: int, output: Output) -> None:
        stream = self._interpreter.stream
        if isinstance(stream, LegacyStream):
            kernel.give_twister(stream)
        self._interpret(first, index, output)
        if isinstance(stream, LegacyStream):
            kernel.take_twister(stream)

    def _interpret(self, first: int, index: int, output: Output) -> None:
        walks, starts, walk = output.walks, output.walk_starts, _Walk()
        self._interpreter.watcher = None if walks is None else walk
        try:
            turns, state = self._interpreter.play(first + index)
        except GameError as error:
            raise in_trial(error, self.recipe.params, self.seed, first + index) from None
        self.interpreted += 1
        output.rows[1:, index] = [turns, *self._words(state)]
        if walks is not None and starts is not None and len(walks):
            walks[:, starts[index] : starts[index + 1]] = np.transpose(
                list(map(self._words, walk.states))
            )

    def _words(self, state: NamedState) -> list[int]:
        return [self._labels.index(x) if isinstance(x, str) else word_of(x) for x in flatten(state)]


def play_shard(recipe: Recipe, shard: Shard) -> Iterator[Batch]:
    player = Player(recipe, shard.seed)
    return (player.walks if shard.kind == "walks" else player.outcomes)(shard.first, shard.count)
