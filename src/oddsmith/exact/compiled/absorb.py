"""Where a whole model ends, and what it earns on the way."""

from typing import Any, NamedTuple

import numpy as np

from oddsmith.exact.compiled import visits as v
from oddsmith.exact.compiled.budget import FACTOR_BYTES_PER_STATE, PRODUCTS_PER_UNIT
from oddsmith.exact.compiled.components import components
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.residual import ResidualSolver
from oddsmith.ir.machine import PauseKind

_OUTWARDS = np.array([1 - 8 * v.UNIT, 1 + 8 * v.UNIT])  # covers a reward's rounding and a product's


class Absorbed(NamedTuple):
    exits: Array  # the states
    bounds: list[Array]  # on each one's chance, and then on that times any moments of the reward
    cut: float
    endless: float
    beyond: float  # the part of the cut that reached a state with no row


class Chain:
    """A graph in which no state is a choice. What reaches one that has no row is cut."""

    def __init__(self, graph: Graph) -> None:
        self._graph, rows, count = graph, graph.rows, len(graph)
        self._order, self._starts = components(rows.first, rows.degree, rows.targets, count)
        sizes = np.diff(self._starts)
        # A large component converges faster in the order in which its states were found.
        for number in np.flatnonzero(sizes > v.LARGE).tolist():
            self._order[self._starts[number] : self._starts[number + 1]].sort()
        self._position = np.empty(count, np.int32)
        self._position[self._order] = np.arange(count, dtype=np.int32)
        degrees = np.add.reduceat(rows.degree[self._order], self._starts[:-1], dtype=np.int64)
        size, edges = int(sizes.max()), int(degrees.max()) + 1
        self._part = v.Component(
            np.zeros(size + 1, np.int64),
            np.empty(edges, np.int32),
            np.empty(edges),
            np.empty(size),
            np.empty(size),
            np.empty(size),
            np.empty((size, 2)),
        )
        wholes = (np.empty(size, np.int64) for _ in range(6))
        self._space = v.Workspace(np.empty((size, 6)), np.empty((0, 2)), *wholes)
        self._once: Array = None  # the visits that `absorb` found
        self._cut = self._work = 0.0  # its cut for each component, and its cost
        self._solvers: dict[int, ResidualSolver] = {}  # of the last component that needed one

    def absorb(self, states: Array, weights: Array, cut_bits: int) -> Absorbed:
        graph, spent = self._graph, self._graph.budget.work
        self._cut = 2.0**-cut_bits / len(self._starts)
        self._once, totals = self._visits(states, weights[:, None])
        self._work = graph.budget.work - spent
        has_ended = graph.kinds() >= PauseKind.END
        beyond = 2 * self._once[~has_ended & (graph.rows.degree[: len(graph)] == 0), 1].sum()
        exits = np.flatnonzero(has_ended)
        cut = totals[v.CUT] + beyond
        return Absorbed(exits, [self._once[exits]], cut, totals[v.ENDLESS], beyond)

    def with_moments(self, absorbed: Absorbed, rewards: Array) -> Absorbed:
        """Follows `absorb`. Starting again from each reward gives the next moment of their sum."""
        self._graph.budget.allow(4 * self._work)  # These two passes will succeed as the first did.
        earning, exits = np.flatnonzero(rewards), absorbed.exits
        amounts = rewards[earning, None] * _OUTWARDS
        once, self._once = self._once[earning] * amounts, None
        visits = self._visits(earning, once)[0]
        # These visits count each pair of rewards once, and each reward with itself.
        pairs = np.maximum(0, 2 * visits[earning] - once[:, ::-1]) * amounts
        bounds = [*absorbed.bounds, visits[exits]]
        del visits
        return absorbed._replace(bounds=[*bounds, self._visits(earning, pairs)[0][exits]])

    def _visits(self, states: Array, entering: Array) -> tuple[Array, Array]:
        rows, budget, starts = self._graph.rows, self._graph.budget, self._starts
        mass, totals = np.zeros((len(self._order), 4)), np.zeros(7)
        mass[states, :2] = entering
        status, given, room = None, 0, float(FACTOR_BYTES_PER_STATE * budget.most_states)
        while status != v.DONE:
            totals[v.PRODUCTS] = 0
            arguments: tuple[Any, ...] = (
                *(rows.first, rows.degree, rows.targets, rows.chances),
                *(self._order, starts, self._position, mass, self._part, self._space, totals),
                *(self._cut, float(budget.left * PRODUCTS_PER_UNIT), room, given),
            )
            status = v.find_visits(*arguments)
            number, given = int(totals[v.NEXT]), 0
            done = f"{starts[number]:,} of {len(self._order):,} states solved"
            budget.spend(totals[v.PRODUCTS] / PRODUCTS_PER_UNIT, done)
            if status == v.NEEDS_ROOM:
                self._space = self._space._replace(
                    envelope=np.empty((2 * int(totals[v.STORED]), 2))
                )
            elif status == v.NEEDS_SOLVING:
                size = int(starts[number + 1] - starts[number])
                if number not in self._solvers:
                    self._solvers.clear()
                    price = float(totals[v.FACTORIZING])
                    self._solvers[number] = ResidualSolver(self._part, size, price, budget)
                solver, loosest = self._solvers[number], float(totals[v.LOOSEST])
                given = 1 if solver.solve(self._part.visits[:size], loosest) else -1
        return mass[:, :2], totals
