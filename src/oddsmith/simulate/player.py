"""Plays ranges of trials on the kernel, and hands the interpreter any trial it cannot settle."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from oddsmith.errors import GameError
from oddsmith.experiment.model import LEGACY_RNG, in_trial
from oddsmith.experiment.plan import Recipe, Shard
from oddsmith.language.evaluate import ENDLESS_LOOP
from oddsmith.simulate.batch import Batch, Words, batch_rows
from oddsmith.simulate.interpreter import Interpreter, State, Watcher, endless_game, flatten
from oddsmith.simulate.kernel import (
    DOUBT,
    FIRST_LOOP,
    MT_WORDS,
    NEEDS_CAPACITY,
    NEEDS_ORDER,
    TOO_MANY_TURNS,
    WIDTH,
    philox,
)
from oddsmith.simulate.kernel.compiler import compiled
from oddsmith.simulate.kernel.constants import Layout, labels_of
from oddsmith.simulate.kernel.source import write_kernel
from oddsmith.simulate.stream import LegacyStream, open_stream


def _aligned(count: int) -> Words:
    """Zeros that start where a vector does not straddle two cache lines."""
    words = np.zeros(count + WIDTH, np.int64)
    return words[-(words.ctypes.data // 8) % WIDTH :][:count]


class _Walk(Watcher):
    def __init__(self) -> None:
        self.states: list[State] = []

    def turn_ended(self, turn: int, state: State) -> None:
        self.states.append(state)


class Player:
    """Plays one seed of one point. With `numpy-legacy`, only from trial 0 and only once."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        self.interpreted = 0  # trials that the kernel left to the interpreter
        self._is_legacy = recipe.rng == LEGACY_RNG
        self._labels = labels_of(recipe.program, recipe.params)
        self._source = write_kernel(recipe.program, self._is_legacy)
        layout = Layout(self._source.slots, recipe.params, recipe.limits, self._labels)
        if layout.unusable:
            self._source = write_kernel(recipe.program, self._is_legacy, frozenset(layout.unusable))
        self._kernel = compiled(self._source.text)
        self._constants = np.array(layout.words, np.int64)
        self._capacity = 64
        self._work = _aligned(self._capacity * self._source.buffers * WIDTH)
        self._yard = _aligned(self._source.yard_words)
        self._keys = _aligned(len(keys := philox.keys_of(seed))).view(np.uint64)
        self._keys[:] = keys
        self._stream = _aligned(MT_WORDS + 1 if self._is_legacy else philox.RING_WORDS)
        if self._is_legacy:
            self._keep_twister(LegacyStream(seed))

    @cached_property
    def _interpreter(self) -> Interpreter:
        recipe = self.recipe
        stream = open_stream(recipe.rng, self.seed)
        return Interpreter(recipe.program, recipe.params, recipe.limits, stream)

    def outcomes(self, first: int, count: int) -> Iterator[Batch]:
        """Each batch is valid until the next is asked for."""
        rows = batch_rows(self.recipe)
        out = self._new_out(min(rows, count))
        for start in range(first, first + count, rows):
            size = min(rows, first + count - start)
            self._play(start, size, out)
            trials = range(start, start + size)
            yield Batch(trials, out[1, :size], list(out[2:, :size]), self._labels)

    def walks(self, first: int, count: int) -> Iterator[Batch]:
        """Each trial is played twice: first to learn how many rows its walk needs."""
        rows = batch_rows(self.recipe)
        for lengths in Player(self.recipe, self.seed).outcomes(first, count):
            sizes = lengths.turn + 1
            cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - 1) // rows)) + 1
            for trials, lengths_ in zip(
                np.split(lengths.trial, cuts), np.split(sizes, cuts), strict=True
            ):
                yield self._walk_batch(trials, lengths_)

    def _walk_batch(self, trials: Words, sizes: Words) -> Batch:
        total = int(sizes.sum())
        starts = np.concatenate([[0], np.cumsum(sizes), np.full(WIDTH, total)])
        walks = np.empty((len(self.recipe.program.columns), total + 1), np.int64)
        self._play(int(trials[0]), len(trials), self._new_out(len(trials)), walks, starts)
        turns = np.arange(total) - np.repeat(starts[: len(sizes)], sizes)
        return Batch(np.repeat(trials, sizes), turns, list(walks[:, :total]), self._labels)

    def _new_out(self, count: int) -> Words:
        rows, places = len(self.recipe.program.columns) + 2, (count // WIDTH + 2) * WIDTH
        return _aligned(rows * places).reshape(rows, places)

    def _play(
        self,
        first: int,
        count: int,
        out: Words,
        walks: Words | None = None,
        starts: Words | None = None,
    ) -> None:
        limits, place = self.recipe.limits, 0
        before = self._stream.copy()
        while place < count:
            stopped = self._kernel(
                *(first, place, count, self._keys.ctypes.data, self._stream.ctypes.data),
                *(self._constants.ctypes.data, self._work.ctypes.data, self._capacity),
                *(out.ctypes.data, out.shape[1]),
                *(
                    (0, 0, 0)
                    if walks is None or starts is None
                    else (walks.ctypes.data, walks.shape[1], starts.ctypes.data)
                ),
                self._yard.ctypes.data if len(self._yard) and walks is None else 0,
                *(
                    min(limits.turns, self._source.safe_turns),
                    limits.loop_steps,
                    limits.list_length,
                ),
            )
            if stopped == count:
                return
            if stopped == NEEDS_ORDER:
                self._yard = self._yard[:0]
                continue
            if stopped == NEEDS_CAPACITY:
                self._capacity *= 4
                self._work = _aligned(4 * len(self._work))
                self._stream[:] = before
                continue
            if self._is_legacy:  # the interpreter needs the generator as it was at a trial's start
                self._check_status(int(out[0, stopped]), first + stopped)
                self._stream[:] = before
                doubted, place = range(place, stopped + 1), stopped + 1
            else:
                place = min(stopped + WIDTH, count)
                doubted = range(stopped, place)
            for at in doubted:
                if self._is_legacy or self._check_status(int(out[0, at]), first + at):
                    self._interpret(first, at, out, walks, starts)
            before = self._stream.copy()

    def _check_status(self, status: int, trial: int) -> bool:
        """Raises if the trial passed a limit, and else says whether it is in doubt."""
        if status <= DOUBT:
            return status == DOUBT
        limits = self.recipe.limits
        if status == TOO_MANY_TURNS and limits.turns > self._source.safe_turns:
            return True
        error = endless_game(self.recipe.program, limits)
        if status >= FIRST_LOOP:
            error = limits.passed(
                "loop_steps", self._source.loops[status - FIRST_LOOP], ENDLESS_LOOP
            )
        raise in_trial(error, self.recipe.params, self.seed, trial)

    def _interpret(
        self, first: int, at: int, out: Words, walks: Words | None, starts: Words | None
    ) -> None:
        recipe, keeps_walk = self.recipe, walks is not None
        interpreter, walk = self._interpreter, _Walk()
        interpreter.watcher = walk if keeps_walk else None
        if isinstance(legacy := interpreter.stream, LegacyStream):
            words, position = self._stream[:MT_WORDS].astype(np.uint32), int(self._stream[MT_WORDS])
            legacy.state.set_state(("MT19937", words, position, 0, 0.0))
        try:
            turns, state = interpreter.play(first + at)
        except GameError as error:
            raise in_trial(error, recipe.params, self.seed, first + at) from None
        self.interpreted += 1
        if isinstance(legacy, LegacyStream):
            self._keep_twister(legacy)
        out[1:, at] = [turns, *self._words(state)]
        if walks is not None and starts is not None and len(walks):
            walks[:, starts[at] : starts[at + 1]] = np.transpose(
                list(map(self._words, walk.states))
            )

    def _keep_twister(self, legacy: LegacyStream) -> None:
        state = legacy.state.get_state(legacy=False)["state"]
        self._stream[:] = [*state["key"], state["pos"]]

    def _words(self, state: State) -> list[int]:
        return [self._labels.index(x) if isinstance(x, str) else int(x) for x in flatten(state)]


def play_shard(recipe: Recipe, shard: Shard) -> Iterator[Batch]:
    player = Player(recipe, shard.seed)
    return (player.walks if shard.kind == "walks" else player.outcomes)(shard.first, shard.count)
