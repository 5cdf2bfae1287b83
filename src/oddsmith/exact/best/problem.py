"""Reduces a game with choices to the least that decides its objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from oddsmith.errors import NoStrategyError
from oddsmith.exact.build.task import horizon_of
from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Choose,
    Draw,
    Expr,
    If,
    Leave,
    Loop,
    Op,
    Point,
    Program,
    Require,
    Scope,
    Statement,
    Var,
    expressions_of,
    walk,
    whole,
    with_blocks,
)
from oddsmith.ir.passes.choices import looking
from oddsmith.ir.passes.continuity import discrete_part
from oddsmith.ir.passes.draws import simplify_draws
from oddsmith.ir.passes.editing import Reshaping
from oddsmith.ir.passes.histories import with_histories
from oddsmith.ir.passes.padding import unpadded
from oddsmith.ir.passes.pools import Pools, find_pools
from oddsmith.ir.passes.reshape import fold_lists
from oddsmith.ir.passes.rewards import REWARD, split_rewards
from oddsmith.ir.passes.slicing import evaluate_early, reads_of, slice_for
from oddsmith.ir.types import BOOLEAN, WHOLE
from oddsmith.limits import Limits
from oddsmith.questions.question import Question


@dataclass(frozen=True)
class Problem:
    """The objective is `final` at the end of `game`, plus the rewards on the way.

    Each choice sees variables. In `looks`, by site, is what those hold in the game as written.
    """

    game: Block
    pools: Pools
    final: Expr
    looks: dict[int, tuple[Expr, ...]]
    plain: Block  # the game before its draws are pooled, in which each `sees` is as in `game`


def problem_for(program: Program, question: Question, point: Point, limits: Limits) -> Problem:
    program, read = unpadded(with_histories(program, question.histories))
    question = replace(question, values=tuple(map(read, question.values)))
    if isinstance(part := discrete_part(program, question.reads, point, limits), Draw):
        raise NoStrategyError(
            f"Best play needs a game whose states can be listed, and {part.roll.law}() is a "
            "continuous draw. Use dice or chance() in its place.",
            part.place,
        )
    rewards = split_rewards(part, question.values[0])
    final = rewards.final
    game, counted = _game(rewards.program, final, horizon_of(final, point, limits))
    # Asking for the reward keeps the loops that earn it as they are.
    asking = (*game, Require(REWARD, ""), Require(final, ""))
    folded, meant = fold_lists(asking, Reshaping(point, limits))
    (final,) = expressions_of(folded[-1])
    plain = looking(folded[:-2], final.reads)
    # `turns` and the rewards change at any time, so no pool may read them when it is drawn.
    closing = (Assign(TURNS, TURNS), Require(final, ""))
    game = simplify_draws((*plain, *closing))
    sees = {s.site: s.sees for s in walk(game) if isinstance(s, Choose)}

    # A list whose order nothing reads is seen sorted.
    found = find_pools(_with_choices(game, lambda choice: (replace(choice, sees=()),)))[1]
    free = {*found.summaries, *found.unordered}
    rising: dict[Expr, Expr] = {
        var: Op(var.type, "drop_highest", (var, whole(0)))
        for seen in sees.values()
        for var in seen
        if var.reads <= free
    }

    def sorting(choice: Choose) -> Block:
        sorts = (Assign(v, rising[v]) for v in choice.sees if isinstance(v, Var) and v in rising)
        return *sorts, replace(choice, sees=tuple(v for v in choice.sees if v not in rising))

    game, pools = find_pools(_with_choices(game, sorting))
    game = _with_choices(game, lambda choice: (replace(choice, sees=sees[choice.site]),))
    asked, meant = game[-1], rising | meant | {TURNS: counted}
    assert isinstance(asked, Require)
    looks = {site: tuple(meant.get(var, var) for var in seen) for site, seen in sees.items()}
    return Problem(evaluate_early(game[: -len(closing)]), pools, asked.value, looks, plain)


def _game(program: Program, final: Expr, horizon: float) -> tuple[Block, Expr]:
    """Setup and the turns as one sliced block, and what its variable `turns` holds."""
    statements = walk(program.setup + (program.turn or ()))
    end = 1 + max((s.label for s in statements if isinstance(s, Scope)), default=0)
    is_over = program.repeat and Op(BOOLEAN, ">=", (TURNS, program.repeat))
    checks = tuple(If(test, (Leave(end),)) for test in (is_over, program.until) if test)
    setup, turn = slice_for(
        [program.setup, checks + (program.turn or ())], {*final.reads, REWARD.name}
    )
    counted: Expr = TURNS
    following = Op(WHOLE, "+", (TURNS, whole(1)))
    if TURNS.name not in reads_of(walk(turn)) and 0 < horizon < math.inf:
        counted, following = (
            Op(WHOLE, "min", (x, whole(int(horizon)))) for x in (TURNS, following)
        )
    if horizon or TURNS.name in reads_of(walk(turn)):
        turn += (Assign(TURNS, following),)
    start = (Assign(TURNS, whole(0)),)
    setup = start + setup if TURNS.name in reads_of(walk(setup)) else setup + start
    return setup if program.turn is None else (*setup, Scope(end, (Loop(turn),))), counted


def _with_choices(block: Block, change: Callable[[Choose], Block]) -> Block:
    def changed(statement: Statement) -> Block:
        if isinstance(statement, Choose):
            return change(statement)
        return (with_blocks(statement, lambda inner: _with_choices(inner, change)),)

    return tuple(new for statement in block for new in changed(statement))
