"""A large game's distribution after each turn, over just the variables that its task wants."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from flint import fmpq

from oddsmith.exact.attempt import Attempt, TooBigError
from oddsmith.exact.build.task import END, Task
from oddsmith.exact.build.turns import Held, Turn
from oddsmith.exact.compiled.blame import blame
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.outcomes import outcome_at
from oddsmith.exact.compiled.stepping import CompiledStepper
from oddsmith.exact.compiled.visits import UNIT
from oddsmith.exact.model import CUT, Exit, Exits, State
from oddsmith.exact.weights import add_to
from oddsmith.ir.machine import PauseKind
from oddsmith.ir.nodes import Expr, Point
from oddsmith.ir.passes.pauses import machine_of

_STATES_PER_UNIT = 100  # that are summed by outcome in one unit of work
_NOTHING = Held(np.zeros(0, np.int64), np.zeros(0))


class CompiledTurns:
    """A node is an outcome: the one that a game would have if it ended as it stands."""

    def __init__(self, task: Task, asked: tuple[Expr, ...], point: Point, attempt: Attempt) -> None:
        self.attempt, self._task = attempt, task
        machine = machine_of(task.game, task.pools, task.wanted, asked, END, can_close=True)
        self._graph = Graph(machine, task.pools, point, attempt.cut_bits, Budget(attempt.limits))
        self.slots = {name: slot for slot, name in enumerate(sorted(task.wanted))}
        self.lost: Exits = {}
        self._ends: list[int] = []  # the graph's state for each node
        self._node_of = np.zeros(0, np.int32)  # by the graph's state; -1 until it is needed
        self._longest_sum = 0

    def __len__(self) -> int:
        return len(self._ends)

    @property
    def starts(self) -> int:
        """How many states have been found at the start of a turn."""
        return int(np.count_nonzero(self._graph.kinds() == PauseKind.TURN))

    def state(self, node: int) -> State:
        return outcome_at(self._graph, self._task, self._ends[node])

    def __iter__(self) -> Iterator[Turn]:
        try:
            yield from self._played()
        except TooBigError as error:
            raise type(error)(f"{error}{blame(self._graph)}") from None

    def _played(self) -> Iterator[Turn]:
        stepper = CompiledStepper(self._graph, self.attempt.cut_bits)
        ended, cut, rounding = _NOTHING, fmpq(), 0.0
        for turn in count():
            before, exits = ended, self._without_lost(*stepper.take_ended())
            if (now := fmpq(*stepper.cut.as_integer_ratio())) != cut:
                add_to(self.lost, Exit(CUT), now - cut)
                cut = now
            pairs = zip(exits, stepper.waiting(), strict=True)
            played, ended = self._summed(*map(np.concatenate, pairs)), self._summed(*exits)
            grown = stepper.rounding + self._longest_sum * UNIT
            self.attempt.rounding, rounding = self.attempt.rounding + grown - rounding, grown
            yield Turn(played, before, 1)
            if turn == self._task.repeat or not len(played.nodes):
                return
            stepper.play(1)

    def _without_lost(self, states: Array, weights: Array) -> tuple[Array, Array]:
        is_lost = self._graph.rows.pauses[states] == self._graph.tables.lost_pause
        for state, weight in zip(states[is_lost].tolist(), weights[is_lost].tolist(), strict=True):
            add_to(self.lost, self._graph.lost_exit(state), fmpq(*weight.as_integer_ratio()))
        return states[~is_lost], weights[~is_lost]

    def _summed(self, states: Array, weights: Array) -> Held:
        if not len(states):
            return _NOTHING
        self._fit()
        if len(fresh := states[self._node_of[states] < 0]):
            self._number(fresh)
        nodes = self._node_of[states]
        totals = np.bincount(nodes, weights)
        self._longest_sum = max(self._longest_sum, int(np.bincount(nodes).max()))
        self._graph.budget.spend((len(nodes) + len(totals)) / _STATES_PER_UNIT, "playing the turns")
        reached = np.flatnonzero(totals)
        return Held(reached, totals[reached])

    def _number(self, states: Array) -> None:
        """Finds the outcome of each state. Those that start a turn have no row yet."""
        graph, ends = self._graph, states.copy()
        waits = graph.pause_kinds[graph.rows.pauses[states]] == PauseKind.TURN
        if len(waiting := states[waits]):
            graph.expand(waiting, closes=True)
            closed = graph.rows.targets[graph.rows.first[waiting]]
            graph.rows.degree[waiting] = 0
            # A state whose numbers are too wide for compiled code stands for itself.
            has_ended = graph.pause_kinds[graph.rows.pauses[closed]] == PauseKind.END
            ends[waits] = np.where(has_ended, closed, waiting)
        self._fit()
        new = np.unique(ends[self._node_of[ends] < 0])
        self._node_of[new] = len(self._ends) + np.arange(len(new))
        self._node_of[states] = self._node_of[ends]
        self._ends += new.tolist()
        if len(self._ends) > (most := self.attempt.limits.solver_states):
            raise TooBigError(f"it has more than {most:,} outcomes (limits.solver_states)")

    def _fit(self) -> None:
        if (more := len(self._graph) - len(self._node_of)) > 0:
            more += len(self._graph) // 2
            self._node_of = np.pad(self._node_of, (0, more), constant_values=-1)
