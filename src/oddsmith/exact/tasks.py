"""Solves a task at most once for each depth of cut, in fractions where they are affordable."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from oddsmith.codegen import CannotCompileError
from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt, OutgrownError, TooBigError
from oddsmith.exact.build.outcomes import FinalStates, final_states
from oddsmith.exact.build.task import Task, counter_of
from oddsmith.ir.nodes import Point, Var
from oddsmith.limits import Limits
from oddsmith.questions.question import Question

if TYPE_CHECKING:
    from oddsmith.exact.compiled.outcomes import Outcomes
    from oddsmith.exact.compiled.solver import CompiledSolver

_Solution: TypeAlias = "FinalStates | Outcomes"
# After a compiled refusal, the fraction solver may still do: by its precision or by squaring, if
# there are this few states, or by merging them as it goes, if there are so many more within turns.
_FEW_STATES, _STATES_PER_TURN = 2_000, 8


class TaskSolver:
    """The questions that have the same task at one point share this.

    It takes the word of `earlier` solvers of the same rules that the game is large, or too large.
    """

    def __init__(
        self,
        task: Task,
        point: Point,
        limits: Limits,
        is_compiled: bool,
        earlier: Iterable["TaskSolver"] = (),
    ) -> None:
        self.task, self.point, self.limits = task, point, limits
        easier: list[TaskSolver] = [s for s in earlier if task.is_as_hard_as(s.task)]
        self._is_compiled: bool = is_compiled or any(solver._is_compiled for solver in easier)
        # These are kept for each counter that is left out of the state, and under None.
        self._compiled: dict[Var | None, CompiledSolver] = {}
        self._solutions: dict[tuple[int, Var | None], _Solution] = {}  # by rarity as well
        self._refusals: dict[Var | None, tuple[float, str]] = {}  # from which bits, and why
        for solver in easier:
            if not task.level and solver.task.wanted <= task.wanted:
                self._refusals |= solver._refusals

    def solved(self, depth: int, rarity: int, question: Question) -> FinalStates:
        """The final states, cut at least `depth` bits below an event of chance 2 ** -rarity.

        Each rarity has its own solution, so that one rare condition does not lengthen the tables
        of the other questions.
        """
        counter = counter_of(self.task, question)
        found = self._solution(depth, rarity, question, counter)
        if isinstance(found, FinalStates):
            return found
        if counter and question.degree > 1 and (found.blurs_spread or len(question.values) > 1):
            # With the counter in the state no digits cancel, and a correlation can be tested.
            with suppress(TooBigError):
                whole = self._solution(depth, rarity, question, None)
                return whole if isinstance(whole, FinalStates) else whole.read_by(question)
        return found.read_by(question)

    def _solution(
        self, depth: int, rarity: int, question: Question, counter: Var | None
    ) -> _Solution:
        cut_bits, found = depth + rarity, self._known(rarity, counter)
        if not found or (found.has_cut and found.cut_bits < cut_bits):
            refused_from, why = self._refusals.get(counter, (math.inf, ""))
            if cut_bits >= refused_from:
                raise TooBigError(why)
            shallower = found or self._known(0, counter)
            try:
                found = self._solve(cut_bits, shallower, question, counter)
            except TooBigError as error:
                self._refusals[counter] = cut_bits if shallower else 0, str(error)
                raise
            self._solutions[rarity, None if isinstance(found, FinalStates) else counter] = found
        return found

    def _known(self, rarity: int, counter: Var | None) -> "_Solution | None":
        whole = self._solutions.get((rarity, None))
        serves = isinstance(whole, FinalStates) or (whole and whole.suits_any_question)
        return self._solutions.get((rarity, counter)) or (whole if serves else None)

    def _solve(
        self, cut_bits: int, shallower: "_Solution | None", question: Question, counter: Var | None
    ) -> _Solution:
        """Fractions while the game is small, and compiled floats once it proves large."""
        few, refusal = 0.0, None
        if not self._is_compiled:
            try:
                return self._in_python(cut_bits, shallower, may_hand_over=True)
            except OutgrownError as sign:
                few = sign.unless_states
            except TooBigError as error:
                if shallower:
                    raise
                refusal = str(error)
        compiled = self._compiled_for(question, counter)
        try:
            found = compiled.solve(cut_bits)
        except CannotCompileError:
            if refusal:
                raise TooBigError(refusal) from None
            return self._in_python(cut_bits, shallower)
        except TooBigError:
            starts = compiled.turn_starts
            most = min(self.limits.solver_states, compiled.size / _STATES_PER_TURN)
            if not refusal and starts <= max(_FEW_STATES, most):
                with suppress(TooBigError):
                    return self._in_python(cut_bits, shallower)
            self._is_compiled = True
            raise
        if compiled.states <= few:
            with suppress(OutgrownError, TooBigError, ArithmeticBudgetError):
                attempt = Attempt(self.limits, False, cut_bits, may_hand_over=True)
                return final_states(self.task, self.point, attempt)
        self._is_compiled = True
        return found

    def _compiled_for(self, question: Question, counter: Var | None) -> "CompiledSolver":
        from oddsmith.exact.compiled.solver import CompiledSolver  # Small games never load it.

        if counter not in self._compiled:
            asked = question.expressions
            self._compiled[counter] = CompiledSolver(
                self.task, asked, self.point, self.limits, counter
            )
        return self._compiled[counter]

    def _in_python(
        self, cut_bits: int, shallower: "_Solution | None", may_hand_over: bool = False
    ) -> FinalStates:
        """How long fractions grow cannot be told beforehand, so they are tried within a budget."""
        attempt = Attempt(self.limits, False, cut_bits)
        attempt.may_hand_over, attempt.may_guess = may_hand_over, may_hand_over and not shallower
        if shallower and shallower.is_rounded:  # A deeper cut makes fractions no cheaper.
            attempt.is_rounding, attempt.found_unlistable = True, shallower.found_unlistable
        while True:
            try:
                return final_states(self.task, self.point, attempt)
            except ArithmeticBudgetError:
                if attempt.is_rounding:
                    raise TooBigError("its arithmetic passes limits.solver_work") from None
                attempt.start_rounding()
