"""Carries a distribution through a model turn by turn, and expands only the states it reaches."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array, helper, jit
from oddsmith.exact.compiled.visits import CHANCE_ROUNDINGS, UNIT
from oddsmith.ir.machine import PauseKind

# The lists of states, by what is to happen to them. The first three hold weight.
_MOVING, _WAITING, _ENDED, _ARRIVED = range(4)
_TURNS, _ROUNDS, _PRODUCTS, _CUT = range(4)  # the totals
_TURN, _END = int(PauseKind.TURN), int(PauseKind.END)
_SPARE_BITS = 16  # states are cut one by one, so each must lie well below the cut as a whole
_PRODUCTS_AT_ONCE = 5e8
# A state's row of what is earned: two compensated sums, both as they were taken, and its reward.
_ONCE, _TWICE, _TAKEN, _REWARD, _EARNED_COLUMNS = 0, 2, 4, 6, 7
_MOMENT_ROUNDINGS = 12


class CompiledStepper:
    """Between calls, all weight that has not left is at the start of a turn.

    `rewards` gives what each state earns, from the given one on. With it, the weights carry the
    first two moments of what has been earned.
    """

    def __init__(
        self, graph: Graph, cut_bits: int, rewards: Callable[[int], Array] | None = None
    ) -> None:
        self._graph, self._least = graph, 2.0 ** -(cut_bits + _SPARE_BITS)
        self._mass = np.zeros((1, 2))  # a compensated sum for each state
        self._lists, self._sizes = np.zeros((4, 1), np.int32), np.array([1, 0, 0, 0])
        self._taken, self._totals = np.zeros(1), np.zeros(4)
        self._rewards_from, self._rewarded = rewards, 0
        self._earned = np.zeros((1 if rewards else 0, _EARNED_COLUMNS))
        self._mass[0, 0] = 1
        self.play(0)

    @property
    def is_over(self) -> bool:
        return not self._sizes[_WAITING]

    @property
    def cut(self) -> float:
        return float(self._totals[_CUT])

    @property
    def rounding(self) -> float:
        """Bounds the relative error of every weight. A round has a product and a sum."""
        roundings = CHANCE_ROUNDINGS + 3 + (_MOMENT_ROUNDINGS if self._rewards_from else 0)
        return float(1.001 * (self._totals[_ROUNDS] + 1) * roundings * UNIT)

    def play(self, turns: int, closes: bool = False) -> None:
        graph, totals, sizes = self._graph, self._totals, self._sizes
        totals[_TURNS] = turns
        while sizes[_MOVING] or (totals[_TURNS] and sizes[_WAITING]):
            self._fit(len(graph))
            rows, totals[_PRODUCTS] = graph.rows, 0
            fresh = _step(
                *(graph.pause_kinds, rows.pauses, rows.first, rows.degree, rows.targets),
                *(rows.chances, self._mass, self._earned, self._lists, sizes, self._taken, totals),
                self._least,
                min(_PRODUCTS_AT_ONCE, float(graph.budget.left * PRODUCTS_PER_UNIT)),
            )
            graph.budget.spend(20 + totals[_PRODUCTS] / PRODUCTS_PER_UNIT, "playing the turns")
            if fresh:
                graph.expand(self._lists[_ARRIVED, :fresh], closes)

    def close(self) -> None:
        """End every game as it stands."""
        waiting = self._lists[_WAITING, : self._sizes[_WAITING]].copy()
        self._graph.rows.degree[waiting] = 0
        self.play(1, closes=True)

    def take_ended(self) -> tuple[Array, Array]:
        """The exits that have been reached since the last call, and their weights."""
        return self._take(_ENDED)

    def take_ended_moments(self) -> tuple[Array, Array]:
        """As `take_ended`, but each exit has a row: its weight, and then any moments."""
        exits, weights = self._take(_ENDED)
        if not self._rewards_from:
            return exits, weights[:, None]
        moments = self._earned[exits, :_TAKEN].reshape(-1, 2, 2).sum(axis=2)
        self._earned[exits, :_TAKEN] = 0
        return exits, np.column_stack((weights, moments))

    def take_waiting(self) -> tuple[Array, Array]:
        return self._take(_WAITING)

    def waiting(self) -> tuple[Array, Array]:
        """As `take_waiting`, but the games play on."""
        states = self._lists[_WAITING, : self._sizes[_WAITING]]
        return states, self._mass[states].sum(axis=1)

    def _take(self, which: int) -> tuple[Array, Array]:
        states = self._lists[which, : self._sizes[which]].copy()
        weights = self._mass[states].sum(axis=1)
        self._mass[states], self._sizes[which] = 0, 0
        return states, weights

    def _fit(self, count: int) -> None:
        if (more := count + 1 - len(self._taken)) > 0:
            more += count // 2
            self._mass = np.pad(self._mass, ((0, more), (0, 0)))
            self._lists = np.pad(self._lists, ((0, 0), (0, more)))
            self._taken = np.empty(len(self._mass))
            if self._rewards_from:
                self._earned = np.pad(self._earned, ((0, more), (0, 0)))
        if self._rewards_from and count > self._rewarded:
            self._earned[self._rewarded : count, _REWARD] = self._rewards_from(self._rewarded)
            self._rewarded = count


@helper
def _add(sums: Array, state: Any, at: int, amount: float) -> None:
    """A compensated sum, whose carry is in the next column."""
    before = sums[state, at]
    sums[state, at] = after = before + amount
    sums[state, at + 1] += min(before, amount) - (after - max(before, amount))


@helper
def _take_earned(earned: Array, state: int, weight: float) -> None:
    reward, once = earned[state, _REWARD], earned[state, _ONCE] + earned[state, _ONCE + 1]
    twice = earned[state, _TWICE] + earned[state, _TWICE + 1]
    earned[state, _TAKEN] = once + reward * weight
    earned[state, _TAKEN + 1] = twice + reward * (2 * once + reward * weight)
    for at in range(_TAKEN):
        earned[state, at] = 0.0


@jit
def _step(
    kinds: Array,
    pauses: Array,
    first: Array,
    degree: Array,
    targets: Array,
    chances: Array,
    mass: Array,
    earned: Array,
    lists: Array,
    sizes: Array,
    taken: Array,
    totals: Array,
    least: float,
    budget: float,
) -> int:
    """Moves weight on by one draw in each round. It stops to list states that have no row yet."""
    while totals[_PRODUCTS] <= budget:
        if not sizes[_MOVING]:
            if not (totals[_TURNS] and sizes[_WAITING]):
                break
            for at in range(sizes[_WAITING]):
                lists[_MOVING, at] = lists[_WAITING, at]
            sizes[_MOVING], sizes[_WAITING] = sizes[_WAITING], 0
            totals[_TURNS] -= 1
        fresh = 0
        for at in range(sizes[_MOVING]):
            state = lists[_MOVING, at]
            if not degree[state] and mass[state, 0] >= least:
                lists[_ARRIVED, fresh], fresh = state, fresh + 1
        if fresh:
            return fresh
        count = products = 0
        for at in range(sizes[_MOVING]):
            state = lists[_MOVING, at]
            if len(earned):
                _take_earned(earned, state, mass[state, 0] + mass[state, 1])
            if mass[state, 0] < least:
                totals[_CUT] += 2 * mass[state, 0]
            else:
                lists[_MOVING, count], taken[count] = state, mass[state, 0] + mass[state, 1]
                count += 1
            mass[state, 0] = mass[state, 1] = 0.0
        arrived = 0
        for at in range(count):
            state = np.uint64(lists[_MOVING, at])
            products += 2 + degree[state]
            for edge in range(np.uint64(first[state]), np.uint64(first[state] + degree[state])):
                target, flow = np.uint64(targets[edge]), taken[at] * chances[edge]
                if flow < 1e-300:
                    totals[_CUT] += 2e-300
                    continue
                lists[_ARRIVED, np.uint64(arrived)] = (
                    target  # A branch here would be hard to predict.
                )
                arrived += mass[target, 0] == 0
                _add(mass, target, 0, flow)
                if len(earned):
                    _add(earned, target, _ONCE, earned[state, _TAKEN] * chances[edge])
                    _add(earned, target, _TWICE, earned[state, _TAKEN + 1] * chances[edge])
        sizes[_MOVING] = 0
        for at in range(arrived):
            state = lists[_ARRIVED, at]
            kind = kinds[pauses[state]]
            which = _ENDED if kind >= _END else _WAITING if kind == _TURN else _MOVING
            lists[which, sizes[which]] = state
            sizes[which] += 1
        totals[_ROUNDS] += 1
        totals[_PRODUCTS] += 10 + (3 if len(earned) else 2) * products
    return 0
