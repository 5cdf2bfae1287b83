"""Solves a task on its compiled model: turn by turn, or component by component."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from oddsmith.codegen import CannotCompileError
from oddsmith.exact.attempt import FLOAT_CUT_BITS, OutgrownError, TooBigError
from oddsmith.exact.build.task import END, LEVEL_MARGIN, Task
from oddsmith.exact.compiled.absorb import Absorbed, Chain
from oddsmith.exact.compiled.blame import blame
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.frontier import is_frontier_near
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.outcomes import Outcomes
from oddsmith.exact.compiled.rewards import NegativeRewardError, rewards_of
from oddsmith.exact.compiled.stepping import CompiledStepper
from oddsmith.exact.model import CUT, Exit
from oddsmith.ir.machine import PauseKind
from oddsmith.ir.nodes import Expr, Point, Var
from oddsmith.ir.passes.counters import earning
from oddsmith.ir.passes.pauses import machine_of
from oddsmith.limits import Limits

_FIRST_LISTED, _GROWTH = 2**10, 4  # the solves of parts of a model add a third to that of the whole
_MOST_LOOP_WORK = 300_000  # for the odds of one loop in Python: about a third of a second


class CompiledSolver:
    """`asked` has the question's expressions, which may read a pool's summaries.

    Of a `counter`, only the mean and the mean square are found.
    """

    def __init__(
        self, task: Task, asked: tuple[Expr, ...], point: Point, limits: Limits, counter: Var | None
    ) -> None:
        self._whole_task, self._asked, self._point, self._limits = task, asked, point, limits
        self._folds_loops, self._most_loop_work = True, float(_MOST_LOOP_WORK)
        self._use(counter)
        self._is_unlistable = False
        self._has_thin_tail = False  # whether few games leave the states that have been listed
        self._listing_work = 0.0  # of the last model
        self.size = self.turn_starts = 0  # the last model's states, and those that start a turn
        self.states = 0.0  # about how many it would take to solve it in fractions

    def _use(self, counter: Var | None) -> None:
        task, self._counter = self._whole_task, counter
        self._counted = "turns" if task.turns_are_reward else ""
        if counter:
            game, wanted = earning(counter, task.game), task.wanted - {counter.name}
            task, self._counted = replace(task, game=game, wanted=wanted), counter.name
        end, can_close = END if task.has_turns else None, task.repeat is not None
        self._machine = machine_of(
            task.game, task.pools, task.wanted, self._asked, end, can_close, self._folds_loops
        )
        self._task = task

    def solve(self, cut_bits: int) -> Outcomes:
        """A loop that is slow to fold joins the model, unless that makes the model too large."""
        if cut_bits > FLOAT_CUT_BITS:
            raise TooBigError("its chances are too small for floats")
        with suppress(OutgrownError):
            return self._listed_or_stepped(cut_bits)
        with suppress(CannotCompileError, TooBigError):
            return self._afresh(cut_bits, folds_loops=False)
        return self._afresh(cut_bits, folds_loops=True)

    def _afresh(self, cut_bits: int, folds_loops: bool) -> Outcomes:
        self._folds_loops, self._most_loop_work = folds_loops, math.inf
        self._is_unlistable = self._has_thin_tail = False
        self._use(self._counter)
        return self._listed_or_stepped(cut_bits)

    def _listed_or_stepped(self, cut_bits: int) -> Outcomes:
        budget = Budget(self._limits)
        try:
            return self._solve(cut_bits, budget)
        except NegativeRewardError:
            self._use(None)
            return self._listed_or_stepped(cut_bits)
        except TooBigError as error:
            if self._is_unlistable or not self._has_thin_tail:
                raise
            self._is_unlistable, refusal = True, str(error)
        # If solving took more work than listing, games mix slowly, and stepping is slower still.
        is_slow = self._listing_work < budget.work / 2
        budget.allow(self._limits.solver_work / (12 if is_slow else 2))
        try:  # Stepping expands only the states that lie above the cut.
            return self._solve(cut_bits, budget)
        except TooBigError:
            raise TooBigError(refusal) from None

    @property
    def _lists_all(self) -> bool:
        """Whether the games that are not told apart by their turns are solved as one chain."""
        task = self._task
        return task.repeat is None and task.horizon != math.inf and not self._is_unlistable

    def _solve(self, cut_bits: int, budget: Budget) -> Outcomes:
        graph = Graph(self._machine, self._task.pools, self._point, cut_bits, budget)
        graph.tables.most_loop_work = self._most_loop_work
        found = Outcomes(graph, self._task, self._point, cut_bits, self._counted)
        try:
            self._play(graph, found)
            if self._has_thin_tail:  # The tail may have an end that fractions could reach.
                graph.expand(most=(most := self._limits.solver_states // 4))
            has_cut = len(graph) > most if self._has_thin_tail else found.has_cut
        except TooBigError as error:
            raise type(error)(f"{error}{blame(graph)}") from None
        finally:
            self.size, self._listing_work = len(graph), graph.listing_work
            self.turn_starts = int(np.count_nonzero(graph.kinds() == PauseKind.TURN))
        values = 1 + 6 * found.spread if self._counter else 1
        self.states = math.inf if has_cut else (self.turn_starts or self.size) * values
        graph.forget_rows()
        return found

    def _play(self, graph: Graph, found: Outcomes) -> None:
        task, rewards = self._task, partial(rewards_of, graph) if self._counted else None
        states, weights, turns = np.zeros(1, np.int32), np.ones(1), 0
        if task.horizon or not self._lists_all:
            stepper = CompiledStepper(graph, found.cut_bits, rewards)
            for turns in self._stages(stepper, found):
                found.add(*stepper.take_ended_moments(), turns)
            states, weights = stepper.take_waiting()
            found.rounding, turns = stepper.rounding, turns + 1
            found.lose(Exit(CUT), stepper.cut)
        if len(states):
            absorbed = self._absorbed(graph, states, weights, found.cut_bits)
            found.add_absorbed(absorbed, int(min(turns, task.horizon)))

    def _absorbed(self, graph: Graph, states: Array, weights: Array, cut_bits: int) -> Absorbed:
        """States are listed in ever larger parts, until those beyond lie below the cut."""
        most = max(_FIRST_LISTED, 2 * len(graph))
        while True:
            graph.expand(most=most)
            is_whole, start = len(graph) <= most, int(states[weights.argmax()])
            self._has_thin_tail = not (is_whole or is_frontier_near(graph, start))
            if is_whole:
                graph.forget_index()
            if is_whole or self._has_thin_tail:
                chain, graph.budget.is_tentative = Chain(graph), not is_whole
                absorbed = chain.absorb(states, weights, cut_bits)
                if is_whole or absorbed.beyond < 2.0**-cut_bits:
                    break
            most *= _GROWTH
        return chain.with_moments(absorbed, rewards_of(graph)) if self._counted else absorbed

    def _stages(self, stepper: CompiledStepper, found: Outcomes) -> Iterator[int]:
        """Plays on, and gives the turns to record for the games that have ended meanwhile."""
        task, turns = self._task, 0
        last = math.inf if task.repeat is None else task.repeat
        while turns < min(last, task.horizon) and not stepper.is_over:
            yield turns
            if task.level and found.ended >= task.level + LEVEL_MARGIN:
                break  # The quantile is known: longer games cannot change it.
            if turns + 1 == task.horizon and self._lists_all:
                return
            stepper.play(1)
            turns += 1
        if task.level and not stepper.is_over:
            longer = math.fsum(stepper.take_waiting()[1])
            found.add(np.zeros(1, np.int32), np.array([[longer]]), turns + 1)
            return
        if task.repeat is None:
            stepper.play(2**52)
        else:
            stepper.play(task.repeat - turns)
            stepper.close()
        yield turns
