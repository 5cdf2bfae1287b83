"""Finds the states of a small game in plain Python, with its chances as fractions."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, cast

import numpy as np

from oddsmith.errors import GameError
from oddsmith.exact.best.odds import ExactOdds
from oddsmith.exact.best.space import Space
from oddsmith.exact.build.statements import fault
from oddsmith.exact.compiled.budget import TooManyStatesError
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.model import Exit, State
from oddsmith.exact.weights import Weight
from oddsmith.ir.interpreter import Interpreter, Stream
from oddsmith.ir.machine import PAUSE, RESUME, TICKET, Machine, PauseKind
from oddsmith.ir.nodes import Assign, Point, Program, Var
from oddsmith.ir.passes.resuming import resumed
from oddsmith.ir.strategy import Seen
from oddsmith.ir.types import Value
from oddsmith.limits import Limits
from oddsmith.questions.law import as_float

MOST_RESULTS = 15_000  # of draws and choices: a seventh of a second, which a large game wastes
_MOST_OPTIONS = 4 * MOST_RESULTS  # of the choices found so far, tried or not


class _Runner(Interpreter):
    """Runs a machine from one pause to the next. A state is its pause and then its variables."""

    def __init__(self, machine: Machine, point: Point, limits: Limits) -> None:
        named = tuple(Assign(var, var) for var in (RESUME, TICKET, *machine.variables))
        program = Program(machine.body, named, None, None, ())
        super().__init__(program, point, limits, cast(Stream, None))  # A machine draws nothing.
        slots = self._slots
        self.held = [
            [*(var.name for var in pause.params), *sorted(pause.kept)] for pause in machine.pauses
        ]
        self._given = [
            [slots[name] for name in (RESUME.name, *held, *(var.name for var in pause.drawn))]
            for pause, held in zip(machine.pauses, self.held, strict=True)
        ]
        self._from = cache(lambda pause: self._block(resumed(machine.body, pause)))
        self._pause = slots[PAUSE.name]
        self._read: list[Callable[[list[Value]], State]] = [
            itemgetter(self._pause, *map(slots.__getitem__, held))
            if held
            else lambda values: (values[self._pause],)
            for held in self.held
        ]
        self._values: list[Value] = [0] * (1 + max(slots.values()))

    def after(self, state: State, drawn: State) -> State | Exit:
        values, self._evaluator.steps = self._values, 0
        for slot, value in zip(self._given[state[0]], state + drawn, strict=True):
            values[slot] = value
        try:
            self._from(state[0])(values)
        except GameError as error:
            return fault(error)
        return self._read[values[self._pause]](values)


class SmallSpace(Space):
    is_small = True

    def __init__(self, machine: Machine, odds: ExactOdds, point: Point, limits: Limits) -> None:
        self.machine, self._odds, self._runner = machine, odds, _Runner(machine, point, limits)
        self._states: list[Any] = [(0,)]
        bounds, targets, chances = self._search()
        lost = len(machine.pauses)
        self.pauses = np.array([lost if type(s) is Exit else s[0] for s in self._states], np.int32)
        self.bounds = np.array(bounds + bounds[-1:] * (len(self._states) + 1 - len(bounds)))
        self.targets, self._fractions = np.array(targets, np.int32), np.array(chances, object)
        self.chances = np.array([as_float(chance) for chance in chances])

    def _search(self) -> tuple[list[int], list[int], list[Weight]]:
        states, numbers, after = self._states, {(0,): 0}, self._runner.after
        bounds, targets, chances, left = [0], list[int](), list[Weight](), MOST_RESULTS
        choices = {n for n, p in enumerate(self.machine.pauses) if p.kind == PauseKind.CHOICE}
        options = 0
        for state in states:
            pause = None if type(state) is Exit else self.machine.pauses[state[0]]
            if pause and pause.kind != PauseKind.END:
                results = self._odds.results(*state[: 1 + len(pause.params)])
                if (left := left - len(results)) < 0 or options > _MOST_OPTIONS:
                    self.refusal = TooManyStatesError()
                    break
                row: dict[int, int] = {}
                for chance, drawn in results:
                    other: Any = drawn if isinstance(drawn, Exit) else after(state, drawn)
                    left -= self._runner.loop_steps // 8
                    if (number := numbers.setdefault(other, len(states))) == len(states):
                        states.append(other)
                        options += other[1] if type(other) is tuple and other[0] in choices else 0
                    if number in row and pause.kind != PauseKind.CHOICE:
                        chances[row[number]] += chance
                    else:
                        row[number] = len(targets)
                        targets.append(number)
                        chances.append(chance)
            bounds.append(len(targets))
        return bounds, targets, chances

    def fractions(self) -> Array:
        return self._fractions

    def values(self, state: int) -> dict[str, Value]:
        pause, *values = self._states[state]
        return dict(zip(self._runner.held[pause], values, strict=True))

    def lost_exit(self, state: int) -> Exit:
        return cast(Exit, self._states[state])

    def columns(self, states: Array, variables: Sequence[Var]) -> list[Seen]:
        rows = [self._states[state] for state in states.tolist()]
        places = (1 + self._runner.held[rows[0][0]].index(var.name) for var in variables)
        return [
            Seen.of(var, [row[at] for row in rows])
            for var, at in zip(variables, places, strict=True)
        ]
