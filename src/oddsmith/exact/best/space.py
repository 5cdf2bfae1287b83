"""The states of a game with choices, as either builder finds them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

import numpy as np
from flint import fmpq

from oddsmith.exact.attempt import ArithmeticBudgetError, TooBigError
from oddsmith.exact.best.model import bounds_of, spans
from oddsmith.exact.best.odds import ExactOdds
from oddsmith.exact.compiled.budget import TooManyStatesError
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.model import Exit
from oddsmith.ir.machine import Machine, PauseKind
from oddsmith.ir.nodes import Var
from oddsmith.ir.strategy import Seen, distinct_rows
from oddsmith.ir.types import FRACTION, Value

_MOST_FRACTIONS = 300_000  # transitions; fractions for more would take seconds
_LARGEST_TOTAL = 2**48  # a chance has too few digits to tell more ways apart


class Space(ABC):
    """A state is a pause of the machine with its variables, and they are found breadth first.

    One that has no transitions is an end, or is lost, or lies past where the search stopped.
    """

    machine: Machine
    pauses: Array  # of each state; the number after the machine's last if it is lost
    bounds: Array
    targets: Array
    chances: Array
    is_small = False  # too small to repay compiling
    refusal: TooManyStatesError | None = None  # why the search stopped early, if it did

    @abstractmethod
    def fractions(self) -> Array | None:
        """The chances as fractions, unless that would cost too much."""

    @abstractmethod
    def values(self, state: int) -> dict[str, Value]: ...

    @abstractmethod
    def lost_exit(self, state: int) -> Exit: ...

    @abstractmethod
    def columns(self, states: Array, variables: Sequence[Var]) -> list[Seen]:
        """The variables at these states, which are all at one pause."""


class CompiledSpace(Space):
    """With `most`, it expands only so many states, and the graph can be expanded further later."""

    def __init__(self, graph: Graph, odds: ExactOdds, most: int | None = None) -> None:
        self.machine, self._graph, self._odds = graph.machine, graph, odds
        try:
            graph.expand(most=most or 2**62)
        except TooManyStatesError as error:
            self.refusal = error
        if most and len(graph) > most:
            self.refusal = self.refusal or TooManyStatesError()
        if not (is_paused := most and self.refusal):
            graph.forget_index()
        rows, count = graph.rows, len(graph)
        self.pauses, degrees = rows.pauses[:count].copy(), rows.degree[:count]
        self.bounds, self.targets, self.chances = bounds_of(degrees), rows.targets, rows.chances
        if is_paused or (rows.first[:count] != self.bounds[:-1])[degrees > 0].any():
            edges = spans(rows.first[:count], degrees)
            self.targets, self.chances = rows.targets[edges], rows.chances[edges]

    def fractions(self) -> Array | None:
        """Each chance is a whole number of ways out of a known total, so rounding finds it."""
        pauses, degrees = self.machine.pauses, np.diff(self.bounds)
        if self.refusal or len(self.targets) > _MOST_FRACTIONS or self.pauses.max() > len(pauses):
            return None
        totals = np.ones(len(self.pauses), np.int64)
        for number, pause in enumerate(pauses):
            states = np.flatnonzero((self.pauses == number) & (degrees > 1))
            if len(states) and pause.kind != PauseKind.CHOICE:
                try:
                    totals[states] = self._totals(number, states)
                except (ArithmeticBudgetError, TooBigError):
                    return None
        totals = np.repeat(totals, degrees)
        ways = np.rint(self.chances * totals).astype(np.int64)
        return np.array(list(map(cache(fmpq), ways.tolist(), totals.tolist())), object)

    def _totals(self, number: int, states: Array) -> Array:
        """The common denominator of each state's draw."""
        params = self.columns(states, self.machine.pauses[number].params)
        words = np.hstack([np.zeros((len(states), 1), np.int64), *(p.words for p in params)])
        rows, kinds = distinct_rows(words)
        totals = []
        for row in rows.tolist():
            results = self._odds.results(number, *(p.value(p.words[row].tolist()) for p in params))
            totals.append(math.lcm(*(int(chance.q) for chance, _ in results)))
            if totals[-1] > _LARGEST_TOTAL:
                raise ArithmeticBudgetError
        return np.array(totals)[kinds]

    def values(self, state: int) -> dict[str, Value]:
        return self._graph.values(state)

    def lost_exit(self, state: int) -> Exit:
        return self._graph.lost_exit(state)

    def columns(self, states: Array, variables: Sequence[Var]) -> list[Seen]:
        words, found = self._graph.words(states), dict[Var, Seen]()
        at: Array = 2  # where the next variable starts: in each row, once a list has moved it
        for var in self._graph.tables.held(int(self.pauses[states[0]])):
            if len(found) == len(variables):
                break
            is_list = var.type.is_flat_list
            size: Array = 2 if (var.type.element if is_list else var.type) == FRACTION else 1
            if is_list:
                size = 1 + size * _taken(words, at, 1)[:, 0]
            if var in variables:
                found[var] = self._seen(var, _taken(words, at, size))
            at = at + size
        return [found[var] for var in variables]

    def _seen(self, var: Var, words: Array) -> Seen:
        if (var.type.element if var.type.is_flat_list else var.type).is_number:
            return Seen(var, words)
        distinct, rows = distinct_rows(words)
        decoded = (self._graph.codec.decode([var], iter(row)) for row in words[distinct].tolist())
        seen = Seen.of(var, [values[var.name] for values in decoded])
        return Seen(var, seen.words[rows], seen.names)


def _taken(words: Array, at: Array, size: Array) -> Array:
    """`size` words from `at` in each row, padded with zeros. Each is one number or one a row."""
    if np.ndim(at) == np.ndim(size) == 0:
        return words[:, at : at + size].copy()
    offsets = np.arange(np.max(size))
    places = np.minimum(np.reshape(at, (-1, 1)) + offsets, words.shape[1] - 1)
    return np.take_along_axis(words, places, axis=1) * (offsets < np.reshape(size, (-1, 1)))
