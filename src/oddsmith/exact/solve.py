"""Solves the questions at one point: in fractions, or else in floats, or else says why not."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import flint

from oddsmith.errors import GameError
from oddsmith.exact.answers import Exact, ExactRow
from oddsmith.exact.attempt import PRECISION, Attempt, TooBigError, TooCostlyError
from oddsmith.exact.outcomes import Outcomes, Task, solve_task, task_for
from oddsmith.exact.statistics import AIM, Statistics
from oddsmith.language.evaluate import constant
from oddsmith.language.game import Game
from oddsmith.language.operations import bits
from oddsmith.language.program import TURNS, Each, Expr, Op, Point, Question
from oddsmith.language.types import FRACTION, Value
from oddsmith.limits import Limits

_CUT_BITS = 72
_DEEPEST_CUT = 900  # a float can still hold what is cut here
_LOOSEST = 1e-4  # an answer with a larger relative error is withheld


def solve(game: Game, point: Point, limits: Limits) -> dict[str, Exact]:
    solver = _Solver(game, point, limits)
    with flint.ctx.workprec(PRECISION), _without_collection():
        return {name: solver.answer(question) for name, question in game.questions.items()}


@contextmanager
def _without_collection() -> Iterator[None]:
    """States are many small tuples with no cycles, which the collector would scan over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Solver:
    def __init__(self, game: Game, point: Point, limits: Limits) -> None:
        self.game, self.point, self.limits = game, point, limits
        self._solved: dict[Task, Outcomes | TooBigError] = {}

    def answer(self, question: Question) -> Exact:
        power = {"mean": 1, "std": 2}.get(question.kind, 0)
        size = self._size(question.values[0], {}) if power else 0
        reach = 2.0**size if size < 1000 else math.inf
        cut_bits = int(min(_DEEPEST_CUT, _CUT_BITS + power * size))
        task, question = task_for(self.game.program, question, self.point, self.limits)
        exact = None
        for depth in dict.fromkeys((cut_bits, min(3 * cut_bits, _DEEPEST_CUT), _DEEPEST_CUT)):
            try:
                outcomes = self._outcomes(task, depth)
            except TooBigError as error:
                exact = exact or Exact(
                    "none", f"Too big to solve: {error}. docs/methods.md has ways round."
                )
                break
            exact = Statistics(question, outcomes, self.point, self.limits, reach).answer()
            if (
                exact.note
                or not outcomes.lost
                or question.is_table
                or _is_within(exact.rows.get(()), AIM / 10)
            ):
                break
        assert exact is not None
        return _vetted(exact, question)

    def _outcomes(self, task: Task, cut_bits: int) -> Outcomes:
        known = self._solved.get(task)
        if known is None or (
            isinstance(known, Outcomes) and known.lost and known.cut_bits < cut_bits
        ):
            known = self._attempt(task, cut_bits, shallower=known)
            if task not in self._solved or isinstance(known, Outcomes):
                self._solved[task] = known
        if isinstance(known, TooBigError):
            raise known
        return known

    def _attempt(
        self, task: Task, cut_bits: int, shallower: Outcomes | None
    ) -> Outcomes | TooBigError:
        """In fractions, and then rounded with what is left of the budget."""
        attempt = Attempt(self.limits, False, cut_bits)
        arithmetics = [False, True]
        if shallower and shallower.is_rounded:  # a deeper cut makes fractions no cheaper
            arithmetics, attempt.is_boundless = [True], shallower.is_boundless
        for is_rounding in arithmetics:
            attempt.is_rounding = is_rounding
            try:
                return solve_task(task, self.point, attempt)
            except TooCostlyError:
                attempt.arithmetic, attempt.work = 0, attempt.work / 2
            except TooBigError as error:
                return error
        return TooBigError("its arithmetic passes limits.solver_work")

    def _size(self, expr: Expr, bound: dict[Expr, float]) -> float:
        """Bounds log2 of the magnitude of the value, or of its items, in any game at all.

        `bound` has the sizes of the variables of the comprehensions around it.
        """
        if expr.type.kind in ("boolean", "label"):
            return 0
        if (value := self._constant(expr)) is not None:
            return math.ceil(abs(value) - 1).bit_length() if value else 0
        if not expr.parts:  # a variable; or a constant list or table, whose items can be any size
            if expr.reads:
                return bound.get(expr, 64)
            return _largest(constant(expr, self.point, self.limits))
        if isinstance(expr, Each):
            for clause in expr.clauses:
                bound = bound | {clause.var: self._size(clause.items, bound)}
            return self._size(expr.item, bound) + 64
        sizes = [self._size(part, bound) for part in expr.parts]
        assert isinstance(expr, Op)
        if expr.name in ("/", "//") and expr.args[1].type == FRACTION:
            divisor = self._constant(expr.args[1])
            return sizes[0] + bits(divisor) if divisor else math.inf
        if expr.name in ("**", "fraction**", "comb", "factorial"):
            if expr.name == "fraction**" and not self._is_natural(expr.args[1]):
                return math.inf
            return sizes[0] and sizes[0] * 2 ** min(sizes[-1], 100)
        if expr.name == "min" and all(map(self._is_natural, expr.args)):
            return min(sizes)
        return sum(sizes) if expr.name == "*" else max(sizes) + 1

    def _constant(self, expr: Expr) -> Value:
        """The number, if the params alone give one."""
        with suppress(GameError):
            if expr.is_constant and expr.type.is_number:
                return constant(expr, self.point, self.limits)
        return None

    def _is_natural(self, expr: Expr) -> bool:
        """Whether it is sure not to be negative."""
        if (value := self._constant(expr)) is not None:
            return bool(value >= 0)
        if isinstance(expr, Op) and expr.name in ("+", "*", "**", "fraction**", "min"):
            return all(map(self._is_natural, expr.args))
        return expr == TURNS or expr.type.kind == "boolean"


def _largest(value: Value) -> int:
    if isinstance(value, tuple | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return max([len(value).bit_length(), *map(_largest, items)])
    return 0 if isinstance(value, str) else bits(value)


def _is_within(row: ExactRow | None, relative: float, floor: float = 0.0) -> bool:
    return row is not None and row.error <= relative * max(abs(row.value), floor)


def _vetted(exact: Exact, question: Question) -> Exact:
    """Without the numbers that are too loose to call exact."""
    if exact.method == "none":
        return exact
    rows = {key: row for key, row in exact.rows.items() if _is_within(row, _LOOSEST, floor=1)}
    if question.kind == "quantile":  # its error is a step between values, however small the doubt
        rows = {
            key: row
            for key, row in exact.rows.items()
            if row.error < math.inf and (key in rows or not exact.note)
        }
    if rows:
        return replace(exact, rows=rows)
    if exact.rows:
        return Exact("none", exact.note or "The value has no bound on this game's endless tail.")
    if exact.method == "fraction":
        return Exact("none", "No game meets the condition.")
    return Exact("none", f"The solver found no game that meets the condition. {exact.note}".strip())
