"""Solves the questions at one point: in fractions, or else in floats, or else says why not."""

from dataclasses import replace

from oddsmith.errors import NoStrategyError
from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.build.task import Task, task_for
from oddsmith.exact.cuts import CutSearch
from oddsmith.exact.magnitude import value_bits
from oddsmith.exact.over_turns import OverTurns
from oddsmith.exact.scope import while_solving
from oddsmith.exact.tasks import TaskSolver
from oddsmith.ir.nodes import Draw, Point, Program
from oddsmith.ir.passes.choices import choices_in
from oddsmith.ir.passes.continuity import discrete_part, has_real_chance
from oddsmith.ir.passes.histories import with_histories
from oddsmith.ir.passes.playing import played
from oddsmith.ir.strategy import Strategy
from oddsmith.ir.values import describe_point
from oddsmith.limits import Limits
from oddsmith.questions.answers import Exact
from oddsmith.questions.arithmetic import Arithmetic
from oddsmith.questions.game import CheckedGame
from oddsmith.questions.objective import BestPlay, Objective
from oddsmith.questions.question import Question

_CONTINUOUS = "It depends on {}(), a continuous draw. A formula can stand in for the answer."
_REMEDY = (
    "Make the state smaller: keep a summary in place of a list, cap a counter with min, or read "
    "dice through sum, highest, count or matches. Or raise limits.solver_states and "
    "limits.solver_work together in config/config.yaml."
)
_SKIPPING = "With exact: false in the experiment, the solver is not tried."


def solve_best_play(
    program: Program, objective: Objective, point: Point, limits: Limits, in_floats: bool = False
) -> BestPlay:
    """Raises NoStrategyError where there is none, at the first `choose`.

    With `in_floats`, the value has proven bounds but no fraction.
    """
    from oddsmith.exact.best.solve import best_play  # Numba is slow to import.

    question, maximizes = objective.question, objective.is_maximum
    try:
        found = best_play(program, question, maximizes, point, limits, in_floats=in_floats)
    except TooBigError as error:
        at = f" with {describe_point(point)}" if point else ""
        message = f"The game{at} is too big for a strategy, so it cannot be played: {error}."
        raise NoStrategyError(f"{message} {_REMEDY}", choices_in(program)[0].place) from None
    return replace(found, strategy=found.strategy.in_order())


def solve(
    game: CheckedGame,
    point: Point,
    limits: Limits,
    is_compiled: bool = False,
    best: BestPlay | None = None,
) -> dict[str, Exact]:
    """The exact answer to each question. Any number of threads may call this at once.

    With `is_compiled`, even a small game goes to the compiled solver. `best` is how its choices
    are played, unless the point has none.
    """
    program = game.program
    if game.objective:
        program = played(program, best.strategy if best else Strategy(()))
    solver = _PointSolver(program, point, limits, is_compiled)
    known = {}
    if game.objective and best:
        known[game.objective.name] = solver.rounded_if_real(best.exact, game.objective.question)
    with while_solving:
        return {name: known.get(name) or solver.answer(q) for name, q in game.questions.items()}


class _PointSolver:
    def __init__(self, program: Program, point: Point, limits: Limits, is_compiled: bool) -> None:
        self._program, self._point, self._limits = program, point, limits
        self._is_compiled = is_compiled
        self._solvers: dict[Task, TaskSolver] = {}
        self._answers: dict[Question, Exact] = {}

    def answer(self, question: Question) -> Exact:
        """A question that is also a part of another is solved once."""
        if (unnamed := replace(question, name="")) not in self._answers:
            self._answers[unnamed] = self.rounded_if_real(self._solved(question), question)
        return self._answers[unnamed]

    def rounded_if_real(self, exact: Exact, question: Question) -> Exact:
        """The fraction that a real's bits give is not that of the chance that was meant."""
        if exact.method != "fraction":
            return exact
        watched = with_histories(self._program, question.histories)
        is_real = has_real_chance(watched, question.depends_on, self._point, self._limits)
        return exact.as_floats() if is_real else exact

    def _solved(self, question: Question) -> Exact:
        point, limits = self._point, self._limits
        if isinstance(question, Arithmetic):
            return question.at(point, limits).from_parts(list(map(self.answer, question.parts)))
        watched = with_histories(self._program, question.histories)
        if isinstance(program := discrete_part(watched, question.depends_on, point, limits), Draw):
            return Exact("none", _CONTINUOUS.format(program.roll.law))
        try:
            over_turns = OverTurns(program, point, limits, self._is_compiled, self.answer)
            if exact := over_turns.answer(question):
                return exact
            task, rewritten = task_for(program, question, point, limits)
            if (solver := self._solvers.get(task)) is None:
                solver = TaskSolver(task, point, limits, self._is_compiled, self._solvers.values())
                self._solvers[task] = solver
            bits = value_bits(program, question, point, limits)
            return CutSearch(rewritten, solver, bits).answer()
        except TooBigError as error:
            return Exact("none", f"Too big to solve: {error}. {_REMEDY} {_SKIPPING}")
