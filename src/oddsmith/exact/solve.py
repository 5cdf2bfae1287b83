"""Solves the questions at one point: in fractions, or else in floats, or else says why not."""

import math
from dataclasses import replace

import flint

from oddsmith.errors import GameError
from oddsmith.exact.answers import Exact, ExactRow
from oddsmith.exact.attempt import PRECISION, Attempt, TooBigError, TooCostlyError
from oddsmith.exact.endings import Endings, Task, solve_task, task_for
from oddsmith.exact.statistics import AIM, Statistics
from oddsmith.language.evaluate import constant
from oddsmith.language.game import Game
from oddsmith.language.operations import bits
from oddsmith.language.program import Each, Expr, Op, Point, Question
from oddsmith.limits import Limits

_CUT_BITS = 72
_DEEPEST_CUT = 900  # a float can still hold what is cut here
_LOOSEST = 1e-4  # an answer with a larger relative error is withheld


def solve(game: Game, point: Point, limits: Limits) -> dict[str, Exact]:
    solver = _Solver(game, point, limits)
    with flint.ctx.workprec(PRECISION):
        return {name: solver.answer(question) for name, question in game.questions.items()}


class _Solver:
    def __init__(self, game: Game, point: Point, limits: Limits) -> None:
        self.game, self.point, self.limits = game, point, limits
        self._solved: dict[Task, Endings | TooBigError] = {}

    def answer(self, question: Question) -> Exact:
        power = {"mean": 1, "std": 2}.get(question.kind, 0)
        size = self._size(question.values[0]) if power else 0
        reach = 2.0**size if size < 1000 else math.inf
        cut_bits = int(min(_DEEPEST_CUT, _CUT_BITS + power * size))
        task, question = task_for(self.game.program, question, self.point, self.limits)
        exact = None
        for depth in dict.fromkeys((cut_bits, min(3 * cut_bits, _DEEPEST_CUT), _DEEPEST_CUT)):
            try:
                endings = self._endings(task, depth)
            except TooBigError as error:
                exact = exact or Exact("none", f"Too big to solve: {error}.")
                break
            exact = Statistics(question, endings, self.point, self.limits, reach).answer()
            if (
                exact.note
                or not endings.lost
                or question.is_table
                or _is_within(exact.rows.get(()), AIM / 10)
            ):
                break
        assert exact is not None
        return _vetted(exact, question)

    def _endings(self, task: Task, cut_bits: int) -> Endings:
        known = self._solved.get(task)
        if known is None or (
            isinstance(known, Endings) and known.lost and known.cut_bits != cut_bits
        ):
            known = self._attempt(task, cut_bits)
            if task not in self._solved or isinstance(known, Endings):
                self._solved[task] = known
        if isinstance(known, TooBigError):
            raise known
        return known

    def _attempt(self, task: Task, cut_bits: int) -> Endings | TooBigError:
        """In fractions, and then rounded with what is left of the budget."""
        attempt = Attempt(self.limits, False, cut_bits)
        for attempt.is_rounding in (False, True):
            try:
                return solve_task(task, self.point, attempt)
            except TooCostlyError:
                attempt.arithmetic, attempt.work = 0, attempt.work / 2
            except TooBigError as error:
                return error
        return TooBigError("its arithmetic passes limits.solver_work")

    def _size(self, expr: Expr) -> float:
        """Bounds the bits of the value's numerator and denominator, in any game at all."""
        if expr.type.kind in ("boolean", "label"):
            return 1
        if expr.is_constant and expr.type.is_number:
            try:
                return bits(constant(expr, self.point, self.limits))
            except GameError:
                return math.inf
        if not expr.parts:
            return 64
        sizes = [self._size(part) for part in expr.parts]
        is_whole = all(part.type.kind != "fraction" for part in expr.parts)
        if isinstance(expr, Each):
            return max(sizes) + 20 if is_whole else math.inf
        assert isinstance(expr, Op)
        if expr.name in ("**", "fraction**", "comb", "factorial"):
            return sizes[0] * (2 ** min(sizes[-1], 100) - 1)
        return sum(sizes) + 1 if expr.name in ("*", "/") or not is_whole else max(sizes) + 1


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
    return Exact("none", f"No game meets the condition. {exact.note}".strip())
