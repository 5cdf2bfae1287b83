"""Reveals sorted pools one rank at a time, where a loop compares them as in Risk.

The state of a pool is the face that it has reached and how many dice still show it.
"""

import math
from dataclasses import replace
from functools import partial

from oddsmith.ir.dice import Die
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Const,
    Draw,
    Expr,
    For,
    If,
    Op,
    Var,
    subexpressions,
    walk,
    whole,
)
from oddsmith.ir.operations import OPERATIONS, RANKINGS
from oddsmith.ir.passes.counts import count_of_face
from oddsmith.ir.passes.cursors import as_loop
from oddsmith.ir.passes.dealing import long_draws
from oddsmith.ir.passes.editing import (
    Reshaping,
    changes_to,
    edited,
    expressions_in,
    following,
    infix,
    is_read,
    numbers,
    operands,
    outside_loops,
    weights_of,
    with_reads,
)
from oddsmith.ir.types import BOOLEAN, WHOLE

_DEARER = 20  # a rank costs about this many times as much as a pair of pools that is just listed


def reveal_by_rank(game: Block, context: Reshaping) -> Block:
    views = {p for e in expressions_in(game) for p in subexpressions(e) if operands(p, *RANKINGS)}
    ranked = {view.parts[0]: view for view in views}
    pools = [
        (draw, die, ranked[draw.var], size)
        for draw, die in (long_draws(game, replace(context, few=0)) if ranked else ())
        if draw.var in ranked and not die.reroll
        if (size := _length(ranked[draw.var], die, context))
    ]
    results = math.prod(math.comb(size + len(die.faces) - 1, size) for _, die, _, size in pools)
    if results > _DEARER * context.few:
        for draw, die, view, size in pools:
            looped = edited(game, partial(as_loop, draw.var, die, context))
            game = _revealed(looped, die, view, size, context) or game
    return game


def _length(view: Expr, die: Die, context: Reshaping) -> int:
    assert isinstance(view, Op)
    kept = context.value(view.args[1])
    return (
        0 if kept is None or kept < 0 else len(OPERATIONS[view.name](range(die.count or 0), kept))
    )


def _revealed(game: Block, die: Die, view: Expr, size: int, context: Reshaping) -> Block | None:
    assert isinstance(view, Op)
    pool = view.args[0]
    assert isinstance(pool, Var)
    draw = next(s for s in walk(game) if isinstance(s, Draw) and s.var == pool)
    later = outside_loops(following(draw, game))
    loop = next((s for s in later if isinstance(s, For) and is_read(pool, s.body)), None)
    ranks = context.value(loop.value) if loop else None
    if not loop or not ranks or changes_to(loop.var, loop.body):
        return None
    if len(ranks) > size or tuple(ranks) != tuple(range(len(ranks))):
        return None
    weights = dict(sorted(weights_of(die).items(), reverse=RANKINGS[view.name][0]))
    left, tied, reached, at = (context.fresh(WHOLE, pool.name) for _ in range(4))
    card = Op(pool.type.element, "index", (Const(pool.type, tuple(weights)), reached))
    reads: dict[Expr, Expr] = {Op(card.type, "index", (view, loop.var)): card}
    counting = count_of_face(die, dict(enumerate(weights.values())), at, left, tied, context)
    is_next = Op(BOOLEAN, "and", (infix("==", tied, 0), infix(">", at, reached)))
    search = For(at, numbers(range(len(weights))), (If(is_next, (*counting, Assign(reached, at))),))
    unseen = Assign(left, infix("-", whole(die.count or 0), loop.var))
    first = If(infix("==", tied, 0), (unseen, search)), Assign(tied, infix("-", tied, 1))
    start = Assign(tied, whole(0)), Assign(reached, whole(-1))
    changes: dict[int, Block] = {
        id(draw): start,
        id(loop): (replace(loop, body=(*first, *with_reads(loop.body, reads.get))),),
    }
    changed = edited(game, lambda statement: changes.get(id(statement)))
    return None if is_read(pool, changed) else changed
