"""Carries a task's distribution through its turns, and shows it after each one."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.loops import GameCompiler
from oddsmith.exact.build.task import END, Task
from oddsmith.exact.model import Exits, State
from oddsmith.exact.solvers.growth import GrowthWatch
from oddsmith.exact.solvers.stepping import Stepper
from oddsmith.exact.weights import add_to
from oddsmith.ir.nodes import Loop, Point
from oddsmith.ir.types import LARGEST


class Held(NamedTuple):
    """Distinct nodes and their weights, which are floats or else whole numbers."""

    nodes: Any
    weights: Any


class Turn(NamedTuple):
    played: Held  # the games that played this turn, after it; at turn 0, all of them
    ended: Held  # those that played the turn before, and not this one
    denominator: int  # of both; it is a multiple of the turn before's


class Turns(Protocol):
    attempt: Attempt
    slots: dict[str, int]
    lost: Exits  # so far

    def __len__(self) -> int:
        """How many nodes there are so far."""

    def state(self, node: int) -> State: ...

    def __iter__(self) -> Iterator[Turn]:
        """From turn 0, until `repeat` is reached or a turn has been played by no game."""


class ModelTurns:
    """In the attempt's own arithmetic. With `cuts`, even fractions drop what is too rare."""

    def __init__(self, task: Task, point: Point, attempt: Attempt, cuts: bool) -> None:
        self.attempt, self._repeat, self._cuts = attempt, task.repeat, cuts
        compiler = GameCompiler(point, task.pools, task.game, attempt)
        *setup, loop = task.game
        assert isinstance(loop, Loop)
        labels = {END: task.wanted}
        live = task.wanted | compiler.live_before(loop.body, task.wanted, labels)
        self._model = model = compiler.repetition(loop.body, live, labels, unrewarded=END).model
        self.slots = compiler.slots
        self.lost: Exits = {}
        nothing = {(None,) * len(compiler.slots): compiler.one}
        start = compiler.block(tuple(setup), live, {})(nothing, self.lost)
        if attempt.may_hand_over and start:
            model.on_growth = GrowthWatch(model, start, task.repeat or LARGEST, attempt).check
        self._stepper = Stepper(model, start, attempt, may_use_floats=True)

    def __len__(self) -> int:
        return len(self._model.nodes)

    def state(self, node: int) -> State:
        found = self._model.nodes[node]
        state: State = found.state if self._model.is_exit[node] else found
        return state

    def __iter__(self) -> Iterator[Turn]:
        stepper, count = self._stepper, LARGEST if self._repeat is None else self._repeat
        yield self._turn({})
        yield from map(self._turn, stepper.iterate() if self._cuts else stepper.step(count))

    def _turn(self, exits: Exits) -> Turn:
        ended = {}
        for way, weight in exits.items():
            if way.label == END:
                ended[self._model.exit_number(way)] = weight
            else:
                add_to(self.lost, way, weight)
        nodes, weights, denominator = self._stepper.held
        left = Held(np.array(list(ended), np.int64), self._stepper.as_held(list(ended.values())))
        return Turn(Held(nodes, weights), left, denominator)
