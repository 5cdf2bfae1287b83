"""Solves the questions that read every turn: in fractions, in floats, or compiled."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from oddsmith.codegen import CannotCompileError
from oddsmith.exact.attempt import (
    FLOAT_CUT_BITS,
    ArithmeticBudgetError,
    Attempt,
    OutgrownError,
    TooBigError,
)
from oddsmith.exact.build.task import task_for
from oddsmith.exact.build.turns import ModelTurns, Turns
from oddsmith.exact.magnitude import constant_number, value_bits
from oddsmith.exact.walk import Walk
from oddsmith.ir.nodes import TRUE, TURNS, Expr, Op, Point, Program, Var, rewrite, whole
from oddsmith.ir.passes.histories import History, with_histories
from oddsmith.ir.types import REAL, WHOLE
from oddsmith.limits import Limits
from oddsmith.questions.answers import Exact
from oddsmith.questions.law import LAST_DIGIT
from oddsmith.questions.moments import Mean
from oddsmith.questions.question import Question

_DEPTH = 72  # bits of the cut, as for any other question
_FEW_STATES = 16_000  # beyond these, weights are seldom short enough to stay fractions
_CLOCK = History(Var(WHOLE, "history.turns"), whole(0), "+", whole(1))
_LENGTH = Mean("", (TURNS,), TRUE, (), ("turns",), ())


@dataclass(frozen=True)
class OverTurns:
    """`program` has the question's hidden state, and `solve` answers an ordinary question."""

    program: Program
    point: Point
    limits: Limits
    is_compiled: bool
    solve: Callable[[Question], Exact]

    def answer(self, question: Question) -> Exact | None:
        """None for a question that is best solved from the outcomes."""
        if question.is_by_turn:
            by_turn = partial(Walk.by_turn, asked=question, length=partial(self.solve, _LENGTH))
            try:
                return self._walked(question, by_turn)
            except TooBigError:
                if note := self._squared_length()[1]:  # The cause may be that it never ends.
                    return Exact("none", note)
                raise
        if question.counts_turns:
            squared, note = self._squared_length()
            if squared is None:
                return Exact("none", note)
            return self._walked(question, partial(Walk.visits, squared_length=squared), True)
        return self._mean_total(question)

    def _mean_total(self, question: Question) -> Exact | None:
        """The mean of a total is a sum of means, so the total need not be part of the state."""
        if type(question) is not Mean or question.given != TRUE or question.by:
            return None
        if not question.histories or self.program.turn is None:
            return None
        total = question.histories[-1]
        factor = self._factor(question.values[0], total.var)
        if total.operation != "+" or total.is_before or not factor:
            return None
        if (squared := self._squared_length()[0]) is None:
            return None
        read = partial(Walk.total, squared_length=squared, factor=factor)
        exact = self._walked(replace(question, values=(total.value,)), read, True)
        for row in exact.rows.values() if total.var.type == REAL else ():
            size = abs(row.value) + math.sqrt(row.facts["variance_error"])
            row.error += LAST_DIGIT * math.sqrt(squared) * size  # A game rounds its sum each turn.
        return exact if exact.rows else None

    def _factor(self, value: Expr, var: Var) -> Fraction | None:
        """The constant by which the value is a multiple of the variable, if there is one."""
        if value == var:
            return Fraction(1)
        if not (isinstance(value, Op) and value.name in ("*", "/")):
            return None
        inner, other = value.args[::-1] if value.name == "*" and value.args[1].reads else value.args
        if other == TURNS and self.program.repeat and not self.program.until:
            other = self.program.repeat
        factor, number = self._factor(inner, var), constant_number(other, self.point, self.limits)
        if not (factor and number):
            return None
        return factor * Fraction(number) ** (1 if value.name == "*" else -1)

    def _squared_length(self) -> tuple[float | None, str]:
        """A bound on the mean square of `turns`, or else why there is none."""
        if self.program.repeat is not None:
            return float(constant_number(self.program.repeat, self.point, self.limits)) ** 2, ""
        length = self.solve(_LENGTH)
        if length.note or not length.rows:
            return None, length.note
        row = length.rows[()]
        squared = (row.value + row.error) ** 2 + row.facts["variance"] + row.facts["variance_error"]
        return (
            (squared, "") if math.isfinite(squared) else (None, "The game's length has no bound.")
        )

    def _walked(
        self, question: Question, read: Callable[[Walk], Exact], sums_turns: bool = False
    ) -> Exact:
        """Fractions while the game is small, and compiled floats once it proves large."""
        point, limits = self.point, self.limits
        program = with_histories(self.program, [_CLOCK])
        bits = value_bits(program, question, point, limits)
        task, asked = task_for(program, _of_one_state(question), point, limits)
        # The bound on the turns that an endless game loses takes a square root of their chance.
        cuts = sums_turns and task.repeat is None
        depth = int(min(FLOAT_CUT_BITS, (1 + cuts) * (_DEPTH + question.degree * bits)))

        def answered(turns: Turns) -> Exact:
            return read(Walk(turns, asked, task.repeat, point, bits))

        def in_python(may_hand_over: bool = False, may_guess: bool = False) -> Exact:
            attempt = Attempt(limits, False, depth)
            attempt.may_hand_over, attempt.may_guess = may_hand_over, may_guess
            with suppress(ArithmeticBudgetError):
                return answered(ModelTurns(task, point, attempt, cuts))
            attempt.start_rounding()
            try:
                return answered(ModelTurns(task, point, attempt, cuts))
            except ArithmeticBudgetError:
                raise TooBigError("its arithmetic passes limits.solver_work") from None

        few, refusal = 0.0, None
        if not self.is_compiled:
            try:
                return in_python(may_hand_over=True, may_guess=True)
            except OutgrownError as sign:
                few = sign.unless_states
            except TooBigError as error:
                refusal = error
        from oddsmith.exact.compiled.turns import CompiledTurns  # Numba is slow to import.

        try:
            turns = CompiledTurns(task, asked.expressions, point, Attempt(limits, True, depth))
        except CannotCompileError:
            if refusal:
                raise refusal from None
            return in_python()
        exact = answered(turns)
        if turns.starts <= min(few, _FEW_STATES) and not turns.lost:  # The guess was too high.
            with suppress(OutgrownError, TooBigError):
                return in_python(may_hand_over=True)
        return exact


def _of_one_state(question: Question) -> Question:
    """The question as it reads the states after one turn, in which `turns` is a variable."""

    def clocked(expr: Expr) -> Expr:
        return rewrite(expr, lambda part: _CLOCK.var if part == TURNS else None)

    by = tuple(clocked(group) for at, group in enumerate(question.by) if at != question.turn_at)
    values, given = tuple(map(clocked, question.values)), clocked(question.given)
    return replace(question, given=given, by=by, values=values, turn_at=None)
