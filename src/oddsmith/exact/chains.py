"""Markov chains whose states are found as they are reached: stepped forward, or absorbed."""

import heapq
import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq

from oddsmith.exact.attempt import (
    CUT,
    ENDLESS,
    Attempt,
    Distribution,
    Exit,
    Exits,
    State,
    TooCostlyError,
    Weight,
    add_to,
)

Transition: TypeAlias = Callable[[State], tuple[Distribution, Exits]]
Row: TypeAlias = dict[int, Weight]
_EPSILON = 2.0**-52


class Chain:
    """Numbers the states and the exits, and works out each state's transitions once."""

    def __init__(self, transition: Transition, attempt: Attempt) -> None:
        self.attempt = attempt
        self.nodes: list[Any] = []
        self.is_exit: list[bool] = []
        self.is_boundless = False  # it has been seen to have too many states to list
        self._transition = transition
        self._numbers: tuple[dict[Any, int], dict[Any, int]] = ({}, {})
        self._rows: dict[int, Row] = {}

    def number(self, node: State | Exit, is_exit: bool = False) -> int:
        number = self._numbers[is_exit].setdefault(node, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
            self.is_exit.append(is_exit)
        return number

    def row(self, number: int) -> Row:
        if number not in self._rows:
            states, exits = self._transition(self.nodes[number])
            known = self._numbers[False].get
            row = {known(state) or self.number(state): weight for state, weight in states.items()}
            self._rows[number] = row | {self.number(way, True): w for way, w in exits.items()}
            self.attempt.spend(5 + len(states) + len(exits), len(self._rows) // 2)
        return self._rows[number]

    def explore(self, start: Distribution, most: int) -> dict[int, Row] | None:
        """The rows of all the states in reach, unless there are too many."""
        rows: dict[int, Row] = {}
        pending = [self.number(state) for state in start]
        seen, allowed = set(pending), self.attempt.work + self.attempt.limits.solver_work / 4
        for number in pending:
            if self.is_boundless or len(seen) > most + len(start) or self.attempt.work > allowed:
                self.is_boundless = self.attempt.is_boundless = True
                return None
            rows[number] = self.row(number)
            pending += (fresh := [n for n in rows[number] if n not in seen and not self.is_exit[n]])
            seen.update(fresh)
        return rows


class Absorption:
    """Removes the states one by one, never subtracting, so that rounding cannot cancel.

    The state that makes the fewest new transitions goes first. That is topological order where
    there is no cycle, so only the strongly connected parts cost anything.
    """

    def __init__(self, chain: Chain, rows: dict[int, Row]) -> None:
        self.chain, self.attempt = chain, chain.attempt
        self.has_cycle = any(number in row for number, row in rows.items())
        self._removed: list[tuple[int, Weight, Row, Row]] = []
        rows = {
            number: {n: w for n, w in row.items() if n != number} for number, row in rows.items()
        }
        sources: dict[int, set[int]] = {number: set() for number in rows}
        for number, row in rows.items():
            for target in row.keys() & sources.keys():
                sources[target].add(number)
        queue = [(len(sources[number]) * len(row), number) for number, row in rows.items()]
        heapq.heapify(queue)
        while queue:
            cost, number = heapq.heappop(queue)
            if number in rows and cost == len(sources[number]) * len(rows[number]):
                for touched in self._remove(number, rows, sources):
                    heapq.heappush(queue, (len(sources[touched]) * len(rows[touched]), touched))

    def _remove(self, number: int, rows: dict[int, Row], sources: dict[int, set[int]]) -> set[int]:
        row = rows.pop(number) or {self.chain.number(Exit(ENDLESS), True): self.attempt.ratio(1)}
        leaving = self.attempt.divisor(sum(row.values()))
        row = {target: weight / leaving for target, weight in row.items()}
        column = {source: rows[source].pop(number) for source in sorted(sources.pop(number))}
        self.has_cycle |= bool(column)
        cost = max(map(self.attempt.cost, row.values()))
        self.attempt.calculate(2 * cost * len(column) * len(row))
        targets = {target for target in row if target in rows}
        for target in targets:
            sources[target].discard(number)
            sources[target].update(source for source in column if source != target)
        for source, weight in column.items():
            changed = rows[source]
            for target, share in row.items():
                if target != source:
                    add_to(changed, target, weight * share)
        self._removed.append((number, leaving, row, column))
        return targets | column.keys()

    def moments(self, start: Distribution, order: int) -> list[Exits]:
        """For k up to `order`, the sum by exit of the probability times comb(steps + k - 1, k)."""
        found = []
        entering = {self.chain.number(state): weight for state, weight in start.items()}
        for k in range(order + 1):
            for number, _, row, _ in self._removed:
                if (weight := entering.get(number)) is not None:
                    self.attempt.calculate(self.attempt.cost(weight) * len(row) / 2)
                    for target, share in row.items():
                        add_to(entering, target, weight * share)
            found.append(
                {self.chain.nodes[n]: w for n, w in entering.items() if self.chain.is_exit[n]}
            )
            visits: Row = {}
            for number, leaving, _, column in reversed(self._removed) if k < order else ():
                returning = sum(visits[source] * weight for source, weight in column.items())
                visits[number] = (entering.get(number, 0) + returning) / leaving
            entering = visits
        return found


class Stepper:
    """Carries a distribution forward: as whole numbers over one scale, as arbs, or as floats."""

    def __init__(self, chain: Chain, in_floats: bool) -> None:
        self.chain, self.attempt = chain, chain.attempt
        self._may_use_floats = in_floats
        self.in_floats = in_floats and self.attempt.is_rounding
        self._dtype = float if self.in_floats else object
        self._first = np.zeros(0, np.int64)  # of each node's edges; -1 until it has them
        self._degree = np.zeros(0, np.int64)
        self._is_exit = np.zeros(0, bool)
        self._targets = np.zeros(0, np.int64)
        self._chances = np.zeros(0, self._dtype)
        self._denominator = 1  # of every chance
        self.left: Distribution = {}

    def _array(self, weights: list[Weight], scale: int) -> Any:
        if not self.attempt.is_rounding:
            weights = [int((weight * scale).p) for weight in weights]
        return np.array(list(map(float, weights)) if self.in_floats else weights, self._dtype)

    def _common_denominator(self, weights: list[Weight], known: int = 1) -> int:
        if self.attempt.is_rounding:
            return 1
        return math.lcm(known, *map(int, {weight.q for weight in weights}))

    def _weight(self, held: Any, scale: int) -> Weight:
        return arb(held) if self.attempt.is_rounding else fmpq(held, scale)

    def _grow(self) -> None:
        more = len(self.chain.nodes) - len(self._first)
        self._is_exit = np.append(
            self._is_exit, np.array(self.chain.is_exit[len(self._first) :], bool)
        )
        self._first = np.append(self._first, np.full(more, -1))
        self._degree = np.append(self._degree, np.zeros(more, np.int64))

    def _add_edges(self, numbers: Any) -> None:
        rows = [self.chain.row(number) for number in numbers.tolist()]
        self._grow()
        self._degree[numbers] = sizes = np.array([len(row) for row in rows])
        self._first[numbers] = len(self._targets) + np.cumsum(sizes) - sizes
        chances = [weight for row in rows for weight in row.values()]
        denominator = self._common_denominator(chances, self._denominator)
        if denominator != self._denominator:
            self.attempt.calculate(len(self._chances) * (0.1 + denominator.bit_length() / 4000))
            self._chances *= denominator // self._denominator
            self._denominator = denominator
        self._targets = np.append(self._targets, [target for row in rows for target in row])
        self._chances = np.append(self._chances, self._array(chances, denominator))
        self.attempt.spend(len(self._targets) / 200)

    def run(
        self, start: Distribution, steps: int | None, is_enough: Callable[[], bool] = lambda: False
    ) -> Iterator[Exits]:
        """What leaves at each step. Afterwards `left` is what stayed; with no end, that is cut."""
        attempt = self.attempt
        numbers = np.array([self.chain.number(state) for state in start], np.int64)
        self._grow()
        scale = self._common_denominator(list(start.values()))
        held, taken = self._array(list(start.values()), scale), 0
        while len(numbers) and taken != steps and not is_enough():
            numbers, held = self._step(numbers, held, scale)
            scale, taken = scale * self._denominator, taken + 1
            leaves = self._is_exit[numbers]
            pairs = zip(numbers[leaves].tolist(), held[leaves].tolist(), strict=True)
            exits = {self.chain.nodes[number]: self._weight(w, scale) for number, w in pairs}
            attempt.calculate(
                0 if attempt.is_rounding else 2 * sum(map(attempt.cost, exits.values()))
            )
            numbers, held = numbers[~leaves], held[~leaves]
            if (steps is None or attempt.is_rounding) and (
                slight := self._slight(held, scale)
            ).any():
                if self._may_use_floats and not attempt.is_rounding:
                    raise TooCostlyError  # no fraction will come of it, and floats are faster
                add_to(exits, Exit(CUT), self._weight(held[slight].sum(), scale))
                numbers, held = numbers[~slight], held[~slight]
            yield exits
        pairs = zip(numbers.tolist(), held.tolist(), strict=True)
        self.left = {self.chain.nodes[number]: self._weight(w, scale) for number, w in pairs}

    def _slight(self, held: Any, scale: int) -> Any:
        bits = self.attempt.cut_bits + 16
        if self.attempt.is_rounding:
            return held.astype(float) < 2.0**-bits
        return held <= scale >> bits

    def _step(self, numbers: Any, held: Any, scale: int) -> tuple[Any, Any]:
        attempt = self.attempt
        if len(fresh := numbers[self._first[numbers] < 0]):
            self._add_edges(fresh)
        degrees = self._degree[numbers]
        ends = np.cumsum(degrees)
        edges = np.repeat(self._first[numbers] - ends + degrees, degrees) + np.arange(ends[-1])
        overhead = 20 + len(self._first) / 300
        if attempt.is_rounding:
            attempt.spend(overhead + len(edges) * (0.008 if self.in_floats else 0.6), len(numbers))
        else:
            size = scale.bit_length() * (1 + self._denominator.bit_length() / 60)
            attempt.calculate(overhead + len(edges) * (0.07 + size / 12000))
        targets, flows = self._targets[edges], np.repeat(held, degrees) * self._chances[edges]
        arrivals = np.bincount(targets, minlength=len(self._first))
        totals = np.zeros(len(arrivals), self._dtype)
        np.add.at(totals, targets, flows)
        if self.in_floats:
            attempt.rounding += (int(arrivals.max()) + 2) * _EPSILON / 2
        reached = np.flatnonzero(arrivals)
        return reached, totals[reached]


def absorption_of(chain: Chain, start: Distribution, most_states: int) -> Absorption | None:
    """None where the chain has to be stepped instead."""
    if (rows := chain.explore(start, most_states)) is None:
        return None
    try:
        return Absorption(chain, rows)
    except TooCostlyError:
        if not chain.attempt.is_rounding:
            raise
        chain.is_boundless = True
        return None
