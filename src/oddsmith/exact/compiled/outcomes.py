"""Gathers the weights of a compiled model's exits, and gives them as each question reads them."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq

from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.build.outcomes import FinalStates
from oddsmith.exact.build.task import Task
from oddsmith.exact.compiled.absorb import Absorbed
from oddsmith.exact.compiled.blame import blame
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.lumps import lumps_of
from oddsmith.exact.compiled.visits import UNIT
from oddsmith.exact.model import CUT, ENDLESS, Distribution, Exit, Exits, State
from oddsmith.exact.weights import Weight, add_to
from oddsmith.ir.machine import PauseKind
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Value
from oddsmith.questions.law import AIM
from oddsmith.questions.question import Question
from oddsmith.questions.vectorize import BailOut

_LOOSE = 1e-10  # an exit with wider bounds than this gives its doubt to the cut, if that is small
_FEW = 2000  # outcomes that Python may as well read one by one
_LUMPED_AT_ONCE = 2**17
_OUTCOMES_PER_UNIT = 4  # that are lumped in one unit of work
_STAGE_WORK = 12  # of taking the exits of one turn


class _Rows(NamedTuple):
    exits: Array
    turns: Array
    weights: Array  # a row has the weight, and then any moments of what is counted


class Outcomes:
    """`counted` names the variable of which only the moments are kept, if there is one."""

    is_rounded, found_unlistable = True, False

    def __init__(self, graph: Graph, task: Task, point: Point, cut_bits: int, counted: str) -> None:
        self._graph, self._task, self._point, self._counted = graph, task, point, counted
        self.cut_bits, self.rounding = cut_bits, 0.0
        self.ended = 0.0  # the weight of the games that have ended so far
        self._parts: list[_Rows] = []
        self._count = 0
        self._lost: Exits = {}

    @property
    def has_cut(self) -> bool:
        return Exit(CUT) in self._lost

    @property
    def suits_any_question(self) -> bool:
        """Whether the outcomes are few enough to be read one by one."""
        return self._count <= self._graph.budget.limits.solver_states

    @property
    def spread(self) -> float:
        """The standard deviation of what is counted, roughly."""
        weight, once, twice = self._totals
        return float(max(0, twice * weight - once**2) ** 0.5)

    @property
    def blurs_spread(self) -> bool:
        """Whether the spread, a small difference of large moments, would miss its aim."""
        return bool(self._counted and 8 * self.rounding * self._totals[2] > AIM * self.spread**2)

    @property
    def _totals(self) -> Array:
        return sum((rows.weights.sum(axis=0) for rows in self._parts), np.zeros(3))

    def lose(self, way: Exit, weight: float) -> None:
        if weight:
            add_to(self._lost, way, _exactly(weight))

    def add(self, exits: Array, weights: Array, turns: int) -> None:
        """`weights` has a row for each exit."""
        graph = self._graph
        is_lost = graph.pause_kinds[graph.rows.pauses[exits]] == PauseKind.LOST
        for node, weight in zip(exits[is_lost].tolist(), weights[is_lost, 0].tolist(), strict=True):
            self.lose(graph.lost_exit(node), weight)
        if len(exits := exits[is_kept := ~is_lost & (weights[:, 0] > 0)]):
            self._parts.append(_Rows(exits, np.full(len(exits), turns), weights[is_kept]))
            self.ended += self._parts[-1].weights[:, 0].sum()
            self._count += len(exits)
        graph.budget.hold(self._count)
        graph.budget.spend(_STAGE_WORK + len(exits) / _OUTCOMES_PER_UNIT, f"turn {turns:,}")

    def add_absorbed(self, absorbed: Absorbed, turns: int) -> None:
        middles, widest, cut = [], 0.0, absorbed.cut
        for bounds in absorbed.bounds:
            low, high = bounds.T
            is_cut = (high - low > _LOOSE * low) & (high - low < 2.0**-self.cut_bits)
            cut += 2 * (high - low)[is_cut].sum()
            high = np.where(is_cut, low, high)
            middles.append((low + high) / 2)
            widest = max(widest, ((high - low) / np.maximum(2 * low, 1e-300)).max(initial=0))
        self.rounding += 1.001 * float(widest) + 4 * UNIT
        self.lose(Exit(CUT), cut)
        self.lose(Exit(ENDLESS), absorbed.endless)
        self.add(absorbed.exits, np.column_stack(middles), turns)

    def read_by(self, question: Question) -> FinalStates:
        """One state stands for all that the question reads alike."""
        graph, task, rounding = self._graph, self._task, self.rounding
        weights: Distribution = {}
        moments: dict[State, list[Weight]] = {}
        rows = _joined(self._parts or [_Rows(np.zeros(0, int), np.zeros(0), np.zeros((0, 1)))])
        if len(rows.exits) > _FEW:
            rounding += 2 * UNIT + len(rows.exits) * float(np.finfo(np.longdouble).eps)
            with suppress(BailOut):
                starts = range(0, len(rows.exits), _LUMPED_AT_ONCE)
                parts = (_Rows(*(a[at : at + _LUMPED_AT_ONCE] for a in rows)) for at in starts)
                rows = _joined([self._lumped(part, question) for part in parts])
                rows = self._lumped(rows, question) if len(starts) > 1 else rows
        if len(rows.exits) > (most := graph.budget.limits.solver_states):
            raise TooBigError(
                f"it has more than {most:,} outcomes (limits.solver_states){blame(graph)}"
            )
        outcomes = {node: outcome_at(graph, task, node) for node in set(rows.exits.tolist())}
        for node, turns, (weight, *sums) in zip(*(a.tolist() for a in rows), strict=True):
            add_to(weights, state := (turns, *outcomes[node], 0), _exactly(weight))
            if sums:
                before = moments.get(state, [0, 0])
                moments[state] = [a + _exactly(b) for a, b in zip(before, sums, strict=True)]
        # A later slot wins, so `turns` is the game's own where it is part of the state.
        names = ["turns", *sorted(task.wanted), self._counted]
        return FinalStates(
            {name: slot for slot, name in enumerate(names)},
            weights,
            moments,
            self._lost,
            is_rounded=True,
            rounding=rounding,
            cut_bits=self.cut_bits,
            found_unlistable=False,
            work=graph.budget.work,
            counted=self._counted,
        )

    def _lumped(self, rows: _Rows, question: Question) -> _Rows:
        """A value that is linear in what is counted is known from two readings."""
        counts = [{self._counted: np.array([x])} for x in (0, 1)] if self._counted else [{}]
        extras = [{"turns": rows.turns} | count for count in counts]
        which = lumps_of(self._graph, rows.exits, question, self._point, extras)
        order = np.argsort(which, kind="stable")
        starts = np.flatnonzero(np.diff(which[order], prepend=-1))
        sums = np.add.reduceat(rows.weights[order].astype(np.longdouble), starts).astype(float)
        return _Rows(rows.exits[order[starts]], rows.turns[order[starts]], sums)


def _joined(parts: list[_Rows]) -> _Rows:
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


def outcome_at(graph: Graph, task: Task, node: int) -> State:
    """The variables that are wanted, in the order of their names."""
    values = graph.values(node)

    def value(name: str) -> Value:
        if name not in task.pools.summaries:
            return values[name]
        count = len(task.pools.summaries[name])
        return tuple(values.get(f"{name}#{index}") for index in range(count))

    return tuple(map(value, sorted(task.wanted)))


def _exactly(weight: float) -> Weight:
    return fmpq(*float(weight).as_integer_ratio())
