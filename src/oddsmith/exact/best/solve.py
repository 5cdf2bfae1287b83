"""Finds best play at one point: in Python while the game is small, and else with compiled code."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from oddsmith.caching import cached_property
from oddsmith.codegen import CannotCompileError
from oddsmith.codegen.compiler import is_cached
from oddsmith.codegen.successors import Successors, labels_for
from oddsmith.errors import GameError
from oddsmith.exact.attempt import FLOAT_CUT_BITS, ArithmeticBudgetError, Attempt, TooBigError
from oddsmith.exact.best.answer import Played, row_of
from oddsmith.exact.best.factorize import ImpreciseError
from oddsmith.exact.best.first_states import expand_past_python, may_leave_the_rest, outgrows_python
from oddsmith.exact.best.improving import UnboundedError
from oddsmith.exact.best.model import MAX
from oddsmith.exact.best.odds import ExactOdds
from oddsmith.exact.best.optimum import NeverEndsError, optimum
from oddsmith.exact.best.problem import problem_for
from oddsmith.exact.best.small import SmallSpace
from oddsmith.exact.best.space import CompiledSpace, Space
from oddsmith.exact.best.stakes import Aim, stakes_of
from oddsmith.exact.compiled.blame import blame
from oddsmith.exact.compiled.budget import Budget, TooManyStatesError
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.magnitude import value_bits
from oddsmith.exact.scope import while_solving
from oddsmith.ir.machine import PauseKind
from oddsmith.ir.nodes import Point, Program
from oddsmith.ir.passes.pauses import machine_of
from oddsmith.ir.types import REAL
from oddsmith.limits import Limits
from oddsmith.questions.law import AIM, LOOSEST
from oddsmith.questions.objective import BestPlay
from oddsmith.questions.question import Question

_CUT_BITS = 72  # below the objective's size, for exploding dice and the like
_FIRST_STATES = 100_000
_TRIAL_WORK, _PYTHON_TRIAL_WORK = 50_000, 2_000  # each about a quarter of a second


def best_play(
    program: Program,
    question: Question,
    maximizes: bool,
    point: Point,
    limits: Limits,
    is_compiled: bool = False,
    in_floats: bool = False,
) -> BestPlay:
    """Side 0 maximizes or minimizes the question, a probability or a mean, and side 1 opposes it.

    It raises TooBigError to refuse, and GameError for an error that any play can reach and for a
    mean that has no best value. With `is_compiled`, even a small game goes to compiled code.
    With `in_floats`, the value has proven bounds but no fraction.
    """
    with while_solving:
        search = _Search(program, question, maximizes, point, limits, in_floats)
        try:
            return (None if is_compiled else search.in_python()) or search.compiled()
        except CannotCompileError as error:
            raise TooBigError(f"it needs compiled code, but {error.message.rstrip('.')}") from None


class _Search:
    def __init__(
        self,
        program: Program,
        question: Question,
        maximizes: bool,
        point: Point,
        limits: Limits,
        in_floats: bool,
    ) -> None:
        self._question, self._point, self._limits = question, point, limits
        self._problem = problem = problem_for(program, question, point, limits)
        final, bits = problem.final, value_bits(program, question, point, limits)
        self._machine = machine_of(problem.game, problem.pools, final.reads, (final,), None, False)
        self._cut_bits = int(min(_CUT_BITS + bits, FLOAT_CUT_BITS))
        reach = 2.0**bits if bits < FLOAT_CUT_BITS else math.inf
        self._aim = Aim(
            final, maximizes, question.is_chance, reach, in_floats or final.type == REAL
        )

    def _new_odds(self) -> ExactOdds:
        """Each builder has its own, so that neither's budget depends on how far the other got."""
        attempt = Attempt(self._limits, False, self._cut_bits)
        return ExactOdds(self._machine, self._problem.pools, self._point, attempt)

    @cached_property
    def _code(self) -> Successors:
        machine, point = self._machine, self._point
        return Successors(machine, point, self._limits, labels_for(machine, point))

    @cached_property
    def _graph(self) -> Graph:
        """With its first states expanded."""
        pools, budget = self._problem.pools, Budget(self._limits)
        graph = Graph(self._machine, pools, self._point, self._cut_bits, budget, self._code)
        with _blaming(graph), suppress(TooManyStatesError):
            expand_past_python(graph)
        return graph

    def _is_large(self) -> bool:
        """A game that is compiled already can show at little cost that Python would give up."""
        with suppress(CannotCompileError, TooBigError):
            return is_cached(self._code.text) and outgrows_python(self._graph)
        return False

    def in_python(self) -> BestPlay | None:
        """None if the game is too large for that."""
        if self._is_large():
            return None
        with suppress(ArithmeticBudgetError, TooBigError):
            space = SmallSpace(self._machine, self._new_odds(), self._point, self._limits)
            if space.refusal:
                return self._from_first_states(space)
            return self._solved(space, Budget(self._limits))
        return None

    def compiled(self) -> BestPlay:
        graph, odds = self._graph, self._new_odds()
        with _blaming(graph):
            if (space := CompiledSpace(graph, odds, _FIRST_STATES)).refusal:
                with suppress(TooBigError):
                    return self._from_first_states(space)
                space = CompiledSpace(graph, odds)
            return self._solved(space, graph.budget)

    def _from_first_states(self, space: Space) -> BestPlay:
        """A game with no end to its states may need only the first. If not, little is wasted."""
        work = _PYTHON_TRIAL_WORK if space.is_small else _TRIAL_WORK
        return self._solved(space, Budget(replace(self._limits, solver_work=work)), AIM)

    def _solved(self, space: Space, budget: Budget, loosest: float = LOOSEST) -> BestPlay:
        if space.refusal and not may_leave_the_rest(space, Budget(self._limits)):
            raise space.refusal
        stakes = stakes_of(space, self._aim, self._point, Budget(self._limits))
        if stakes.cuts.any() and stakes.cut_high == math.inf:
            reason = TooBigError("its objective has no bound on the game's endless tail")
            raise stakes.overflow or space.refusal or reason
        try:
            best = optimum(stakes, budget)
        except UnboundedError as error:
            raise self._unbounded(space, error) from None
        except NeverEndsError:
            raise GameError(
                f"no way to play is sure to end the game, so {self._question.name!r} has no mean. "
                "Check that 'until' can come true and that each loop can end.",
                self._question.place,
            ) from None
        if not (row := row_of(stakes, best)).is_within(loosest, floor=1):
            raise stakes.overflow or space.refusal or ImpreciseError()
        played = Played(stakes, best, Budget(self._limits))
        return BestPlay(played.exact(row), played.strategy(space, self._problem.looks))

    def _unbounded(self, space: Space, error: UnboundedError) -> GameError:
        pauses = (space.machine.pauses[n] for n in np.unique(space.pauses[error.states]).tolist())
        choice = next(pause.block[0] for pause in pauses if pause.kind == PauseKind.CHOICE)
        way = "high" if (error.owner == MAX) == self._aim.maximizes else "low"
        return GameError(
            f"{self._question.name!r} has no best value: by going round and round this choice, "
            f"a player can make it as {way} as they like before they end the game. Limit the turns "
            "with 'repeat' or 'until', or make going on cost something.",
            getattr(choice, "place", None),
        )


@contextmanager
def _blaming(graph: Graph) -> Iterator[None]:
    """Adds to a refusal the variables that make the states many."""
    try:
        yield
    except ImpreciseError:
        raise
    except TooBigError as error:
        raise TooBigError(f"{error}{blame(graph)}") from None
