"""The distribution of a game's outcomes, over just the variables that some questions read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from flint import fmpq

from oddsmith.errors import GameError
from oddsmith.exact.attempt import (
    Attempt,
    Distribution,
    Exit,
    Exits,
    State,
    Weight,
    add_to,
    rational,
)
from oddsmith.exact.draws import simplify_draws
from oddsmith.exact.loops import LoopFlow, Repetition
from oddsmith.exact.pools import Pools, find_pools
from oddsmith.exact.slicing import evaluate_early, reads_of, slice_for
from oddsmith.language.evaluate import constant
from oddsmith.language.program import (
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
    Question,
    Require,
    walk,
    whole,
)
from oddsmith.language.types import LARGEST, WHOLE
from oddsmith.limits import Limits

_END = 0  # the label of the game's end
_LEVEL_MARGIN = Fraction(1, 10**8)  # more than rounding can account for
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Task:
    """What has to be solved. Questions with equal tasks share one solution."""

    game: Block  # setup, and last a Loop of the turns if there are any
    has_turns: bool
    repeat: int | None
    wanted: frozenset[str]
    pools: Pools = field(compare=False)
    pooling: tuple[object, ...]  # `pools` in a form that can be hashed
    moments: int = 0  # of `turns`, where the questions need nothing else of it
    horizon: float = 0  # from this many turns on, the questions cannot tell games apart
    level: Number | None = None  # where all that is asked is this quantile of `turns`


@dataclass
class Outcomes:
    slots: dict[str, int]
    weights: dict[State, Weight] = field(default_factory=dict)
    turn_moments: dict[State, list[Weight]] = field(default_factory=dict)  # of turns and turns ** 2
    lost: Exits = field(default_factory=dict)  # to a cut tail, an endless game or an error
    rounding: float = 0  # this and the rest are as in the `Attempt`
    is_rounded: bool = False
    is_boundless: bool = False
    cut_bits: int = 0


def task_for(
    program: Program, question: Question, point: Point, limits: Limits
) -> tuple[Task, Question]:
    """The task, and the question as it reads that task's states."""
    turn = program.turn or ()
    if program.until is not None:
        turn = (If(program.until, (Leave(_END),)), *turn)
    setup, turn = slice_for([program.setup, turn], set(question.reads))
    is_counted = "turns" in reads_of(walk(turn))  # then it is state like any other variable
    if is_counted:
        turn += (Assign(TURNS, Op(WHOLE, "+", (TURNS, whole(1)))),)
    loop = (Loop(turn),) if program.turn is not None else ()
    # As statements, the question's expressions are rewritten along with the rules.
    asked = tuple(Require(expr, "") for expr in question.expressions)
    # `turns` has changed by the end even if no turn counts it, so no pool may read it when drawn.
    closing: Block = (Assign(TURNS, TURNS), *asked)
    game, pools = find_pools(simplify_draws((Assign(TURNS, whole(0)), *setup, *loop, *closing)))
    given, *rest = (s.value for s in game[-len(asked) :] if isinstance(s, Require))
    by, values = tuple(rest[: len(question.by)]), tuple(rest[len(question.by) :])
    question = replace(question, given=given, by=by, values=values)
    repeat = constant(program.repeat, point, limits) if program.repeat else None
    game = evaluate_early(game[: -len(closing)])
    summaries = tuple((name, tuple(found)) for name, found in pools.summaries.items())
    pooling = (summaries, frozenset(pools.unordered))
    task = Task(game, bool(loop), repeat, question.reads, pools, pooling)
    if "turns" not in question.reads or is_counted or not loop:
        return task, question
    task = replace(task, wanted=question.reads - {"turns"})
    if repeat is None and question.level and question.expressions == (TRUE, TURNS):
        level = constant(question.level, point, limits)
        task = replace(task, level=level if 0 < level < 1 - _LEVEL_MARGIN else None)
    if repeat is None and _is_reward(question):
        return replace(task, moments=2), question
    return replace(
        task, horizon=max(_horizon(e, point, limits) for e in question.expressions)
    ), question


def _is_reward(question: Question) -> bool:
    """Whether the mean and the mean square of `turns` are all that the question needs of it."""
    if question.kind not in ("mean", "std") or any(
        "turns" in e.reads for e in (question.given, *question.by)
    ):
        return False
    return _is_linear(question.values[0])


def _is_linear(expr: Expr) -> bool:
    """Whether, in any one final state, the expression is a + b * turns."""
    if expr == TURNS or "turns" not in expr.reads:
        return True
    if not isinstance(expr, Op) or expr.name not in ("+", "-", "*", "/", "if"):
        return False
    varies = ["turns" in arg.reads for arg in expr.args]
    bends = {"*": all(varies), "/": varies[1], "if": varies[0]}.get(expr.name, False)
    return not bends and all(map(_is_linear, expr.args))


def _horizon(expr: Expr, point: Point, limits: Limits) -> float:
    """The number of turns from which more make no difference to the expression."""
    if isinstance(expr, Op) and expr.name in (*_COMPARISONS, "min") and TURNS in expr.args:
        other = expr.args[1] if expr.args[0] == TURNS else expr.args[0]
        try:
            if other.is_constant:
                return max(1, int(constant(other, point, limits)) + 1)
        except GameError:
            pass
    if expr == TURNS:
        return math.inf
    return max((_horizon(part, point, limits) for part in expr.parts), default=0)


def solve_task(task: Task, point: Point, attempt: Attempt) -> Outcomes:
    flow = LoopFlow(point, task.pools, task.game, attempt)
    outcomes = Outcomes(flow.slots, is_rounded=attempt.is_rounding, cut_bits=attempt.cut_bits)
    setup, live, labels = task.game, task.wanted, {_END: task.wanted}
    if task.has_turns:
        setup, loop = task.game[:-1], task.game[-1]
        assert isinstance(loop, Loop)
        live = task.wanted | flow.live_before(loop.body, task.wanted, labels)
        repetition = flow.repetition(loop.body, live, labels)
    start = flow.block(setup, live, {})({(None,) * len(flow.slots): flow.one}, outcomes.lost)
    finish = flow.setter(task.wanted | {"turns"}, "turns" if task.horizon or task.moments else "")
    stages = (
        _play(task, repetition, start, outcomes)
        if task.has_turns and start
        else [(0, _ended(start))]
    )
    for turns, exits in stages:
        for way, weight in exits.items():
            if way.label == _END:
                add_to(
                    outcomes.weights, finish(way.state, min(turns, task.horizon or turns)), weight
                )
            else:
                add_to(outcomes.lost, way, weight)
        attempt.spend(len(exits), len(outcomes.weights))
    outcomes.turn_moments = {finish(s, 0): m for s, m in outcomes.turn_moments.items()}
    outcomes.weights = {state: rational(weight) for state, weight in outcomes.weights.items()}
    outcomes.lost = {way: rational(weight) for way, weight in outcomes.lost.items()}
    outcomes.rounding, outcomes.is_boundless = attempt.rounding, attempt.is_boundless
    return outcomes


def _ended(states: Distribution) -> Exits:
    return {Exit(_END, state): weight for state, weight in states.items()}


def _play(
    task: Task, repetition: Repetition, start: Distribution, outcomes: Outcomes
) -> Iterator[tuple[int, Exits]]:
    """What leaves the game, by the number of turns played as far as that is asked."""
    steps = task.repeat
    if steps is None and task.horizon < math.inf and not task.moments:
        steps = int(task.horizon)
    elif steps is None and not task.level and (absorption := repetition.absorption(start)):
        if task.moments:
            once, twice, thrice = absorption.moments(start, task.moments)
            for way in (way for way in once if way.label == _END):
                chance, first, second = (rational(sums[way]) for sums in (once, twice, thrice))
                # A game of t turns takes t + 1 steps: the last finds that it is over.
                outcomes.turn_moments[way.state] = [first - chance, 2 * second - 3 * first + chance]
            yield 0, once
            return
        steps = None if absorption.has_cycle else len(repetition.chain.nodes)
    stepper, ended, turns = repetition.stepper(), fmpq(), -1

    def is_enough() -> bool:
        """Once a quantile's share of the games has ended, it is nothing to it when the rest do."""
        margin = _LEVEL_MARGIN * stepper.attempt.is_rounding
        return task.level is not None and ended >= fmpq(*(task.level + margin).as_integer_ratio())

    for turns, exits in enumerate(stepper.run(start, LARGEST if task.level else steps, is_enough)):
        if task.level:
            ended += sum(rational(weight) for way, weight in exits.items() if way.label == _END)
        yield turns, exits
    rest = _ended(stepper.left)
    if task.repeat is None and stepper.left:
        rest = {}
        repetition.to_the_end(stepper.left, rest)
    yield turns + 1, rest
