"""Reduces a game and a question to the least that has to be solved."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

from oddsmith.exact.magnitude import constant_number
from oddsmith.ir.evaluate import constant
from oddsmith.ir.nodes import (
    TRUE,
    TURNS,
    Assign,
    Block,
    Expr,
    If,
    Leave,
    Loop,
    Number,
    Op,
    Point,
    Program,
    Require,
    Var,
    assigned_in,
    walk,
    whole,
)
from oddsmith.ir.passes.clocks import COMPARISONS, with_clocks
from oddsmith.ir.passes.counters import is_counter
from oddsmith.ir.passes.draws import simplify_draws
from oddsmith.ir.passes.editing import Reshaping
from oddsmith.ir.passes.padding import unpadded
from oddsmith.ir.passes.pools import Pools, find_pools
from oddsmith.ir.passes.reshape import reshape
from oddsmith.ir.passes.slicing import evaluate_early, reads_of, slice_for
from oddsmith.ir.types import WHOLE
from oddsmith.limits import Limits
from oddsmith.questions.question import Question

END = 0  # the label of the game's end
_LONGEST_CLOCK = 2**40
_LONG_REPEAT = 10_000  # fewer turns are stepped, which every question about them can share
LEVEL_MARGIN = Fraction(1, 10**8)  # more than rounding can move a share of the games


@dataclass(frozen=True)
class Task:
    """What has to be solved. Questions with equal tasks share one solution."""

    game: Block  # setup, and last a Loop of the turns if there are any
    has_turns: bool
    repeat: int | None
    wanted: frozenset[str]  # the variables that the question reads
    pools: Pools = field(compare=False)
    pooling: tuple[object, ...]  # `pools` in a form that can be hashed
    turns_are_reward: bool = False  # the question needs only the mean and mean square of `turns`
    may_sum_turns: bool = False  # likewise, but with a `repeat`: only squaring can make use of it
    horizon: float = 0  # from this many turns on, the question cannot tell games apart
    level: Number | None = None  # where all that is asked is this quantile of `turns`

    def is_as_hard_as(self, other: "Task") -> bool:
        """Whether it has the same rules, and needs to know at least as much of `turns`."""
        return (
            (self.game, self.repeat, self.pooling) == (other.game, other.repeat, other.pooling)
            and self.horizon >= other.horizon
            and self.may_sum_turns <= other.may_sum_turns
            and (self.turns_are_reward >= other.turns_are_reward or self.horizon == math.inf)
        )


def task_for(
    program: Program, question: Question, point: Point, limits: Limits
) -> tuple[Task, Question]:
    """The task, and the question as it reads that task's states."""
    program, read = unpadded(program)
    by, values = tuple(map(read, question.by)), tuple(map(read, question.values))
    question = replace(question, given=read(question.given), by=by, values=values)
    turn = program.turn or ()
    if program.until is not None:
        turn = (If(program.until, (Leave(END),)), *turn)
    setup, turn = slice_for([program.setup, turn], set(question.reads))
    # A game with a last turn has a fourth moment of `turns`, if that stays in the state.
    longest = 1 if question.degree > 1 and "turns" in question.reads else _LONGEST_CLOCK
    setup, turn = with_clocks(setup, turn, lambda x: constant_number(x, point, limits), longest)
    turns_are_state = "turns" in reads_of(walk(turn))
    if turns_are_state:
        turn += (Assign(TURNS, Op(WHOLE, "+", (TURNS, whole(1)))),)
    loop = (Loop(turn),) if program.turn is not None else ()
    context = Reshaping(point, limits)
    game, pools, question = _simplified((Assign(TURNS, whole(0)), *setup, *loop), question, context)
    repeat = constant(program.repeat, point, limits) if program.repeat else None
    summaries = tuple((name, tuple(found)) for name, found in pools.summaries.items())
    pooling = (summaries, frozenset(pools.unordered))
    task = Task(game, bool(loop), repeat, question.reads, pools, pooling)
    if "turns" in question.reads and loop and not turns_are_state:
        task = _counting_turns(task, question, point, limits)
    return task, question


def _simplified(
    game: Block, question: Question, context: Reshaping
) -> tuple[Block, Pools, Question]:
    """Runs the passes, with the question's expressions as statements so that they change too."""
    asked = tuple(Require(expr, "") for expr in question.expressions)
    # `turns` changes even if no statement counts it, so no pool may read it when it is drawn.
    closing: Block = (Assign(TURNS, TURNS), *asked)
    game, pools = find_pools(reshape(simplify_draws((*game, *closing)), context))
    given, *rest = (s.value for s in game[-len(asked) :] if isinstance(s, Require))
    by, values = tuple(rest[: len(question.by)]), tuple(rest[len(question.by) :])
    question = replace(question, given=given, by=by, values=values)
    return evaluate_early(game[: -len(closing)]), pools, question


def _counting_turns(task: Task, question: Question, point: Point, limits: Limits) -> Task:
    """Only the question reads `turns`, so it is counted outside the state, as far as it matters."""
    task = replace(task, wanted=question.reads - {"turns"})
    is_summed = len(question.values) == 1 and _needs_only_moments(question, TURNS)
    if task.repeat is None and is_summed:
        return replace(task, turns_are_reward=True)
    if (task.repeat or 0) > _LONG_REPEAT and is_summed:
        task = replace(task, may_sum_turns=True)
    if task.repeat is None and question.level and question.expressions == (TRUE, TURNS):
        level = constant(question.level, point, limits)
        task = replace(task, level=level if 0 < level < 1 - LEVEL_MARGIN else None)
    return replace(task, horizon=max(horizon_of(e, point, limits) for e in question.expressions))


def counter_of(task: Task, question: Question) -> Var | None:
    """A variable that the rules only add to, and of which the question needs only moments."""
    # Only one variable is kept by its moments, and they are not carried past a horizon.
    if task.turns_are_reward or 0 < task.horizon < math.inf:
        return None
    others = frozenset({"turns"}).union(*task.pools.reads.values())
    for name, var in assigned_in(task.game).items():
        is_asked = name in task.wanted - others and _needs_only_moments(question, var)
        if is_asked and is_counter(var, task.game):
            return var
    return None


def _needs_only_moments(question: Question, var: Var) -> bool:
    """Whether the variable's mean and mean square are all that the question needs of it."""
    return (
        0 < question.degree <= 2
        and not any(var.name in expr.reads for expr in (question.given, *question.by))
        and sum(var.name in value.reads for value in question.values) <= 1
        and all(_is_linear(value, var) for value in question.values)
    )


def _is_linear(expr: Expr, var: Var) -> bool:
    """Whether, in any one final state, the expression is sure to be a + b * var."""
    if expr == var or var.name not in expr.reads:
        return True
    if not isinstance(expr, Op) or expr.name not in ("+", "-", "*", "/", "if"):
        return False
    varies = [var.name in arg.reads for arg in expr.args]
    is_nonlinear = {"*": all(varies), "/": varies[1], "if": varies[0]}.get(expr.name, False)
    return not is_nonlinear and all(_is_linear(arg, var) for arg in expr.args)


def horizon_of(expr: Expr, point: Point, limits: Limits) -> float:
    """The number of turns from which more make no difference to the expression."""
    if isinstance(expr, Op) and expr.name in (*COMPARISONS, "min") and TURNS in expr.args:
        other = expr.args[1] if expr.args[0] == TURNS else expr.args[0]
        if (bound := constant_number(other, point, limits)) is not None:
            return max(1, int(bound) + 1)
    if expr == TURNS:
        return math.inf
    return max((horizon_of(part, point, limits) for part in expr.parts), default=0)
