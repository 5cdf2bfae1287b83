"""Runs the passes that spare the solver the orders of a list. They never serve a simulation."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Choose,
    Draw,
    Expr,
    For,
    Op,
    Statement,
    Var,
    subexpressions,
    walk,
    whole,
)
from oddsmith.ir.passes.caps import cap_tallies
from oddsmith.ir.passes.comprehensions import fuse_comprehensions, loops_as_sums
from oddsmith.ir.passes.copies import drop_unread, propagate_copies, renamed_when_rebound
from oddsmith.ir.passes.counts import count_as_read, loop_over_faces
from oddsmith.ir.passes.cursors import deal_at_cursor, pops_as_cursors, roll_in_loops
from oddsmith.ir.passes.dealing import deal_as_read, long_draws, split_into_parts
from oddsmith.ir.passes.editing import (
    Reshaping,
    changes_to,
    edited,
    expressions_in,
    gathered,
    is_var,
    live_after,
    operands,
    substituted,
)
from oddsmith.ir.passes.faces import merge_faces, tabulate
from oddsmith.ir.passes.hands import join_hands
from oddsmith.ir.passes.items import skip_unread_items
from oddsmith.ir.passes.lengths import with_lengths
from oddsmith.ir.passes.multisets import hold_as_multisets, with_multisets
from oddsmith.ir.passes.order import unordered_lists
from oddsmith.ir.passes.pools import find_pools
from oddsmith.ir.passes.ranks import reveal_by_rank
from oddsmith.ir.passes.symmetry import forget_positions
from oddsmith.ir.types import REAL, WHOLE, list_of


def reshape(game: Block, context: Reshaping) -> Block:
    """A game with the same answers and fewer states. It ends with statements that ask for them.

    A game stays as it is if a chooser may see a list's order, or a sum of reals may depend on it.
    """
    if any(isinstance(s, Choose) for s in walk(game)):
        return game
    if _has_lists_to_spare(game, context) and not _has_reals(game):
        game = _with_lists_reshaped(game, context)
    if any(isinstance(s, For) and s.value.reads for s in walk(game)):
        game = edited(game, partial(_rolled_at_once, game=game, context=context))
    return game


def fold_lists(game: Block, context: Reshaping) -> tuple[Block, dict[Expr, Expr]]:
    """The part of `reshape` after which a choice can still be told what to look at.

    It also gives what each variable that it changes holds, as an expression in the game as it was.
    """
    if _has_reals(game):
        return game, {}
    return with_multisets(loops_as_sums(drop_unread(game, context), context), context)


def _has_reals(game: Block) -> bool:
    return any(part.type == REAL for expr in expressions_in(game) for part in subexpressions(expr))


def _has_lists_to_spare(game: Block, context: Reshaping) -> bool:
    """False if the lists are pools with few results and views of them, which cost little."""
    lists = [s for s in walk(game) if isinstance(s, Assign | Draw) and s.var.type.is_flat_list]
    views = [s.value for s in lists if isinstance(s, Assign)]
    if len({s.var for s in lists}) < len(lists):
        return True
    if any(view.is_constant or operands(view, "list") for view in views):
        return True
    summaries = find_pools(game)[1].summaries if lists else {}
    results = 1
    for draw in (s for s in lists if isinstance(s, Draw)):
        held = summaries.get(draw.var.name)
        if held is not None and all(summary.kind != "list" for summary in held):
            continue
        count = _at_most(draw.roll.count, game, context)
        die = context.die(replace(draw, roll=replace(draw.roll, count=whole(1))))
        if die is None or count is None or not 0 <= count <= context.few:
            return True
        faces = len(die.faces)
        results *= faces**count if held is None else math.comb(count + faces - 1, count)
    return bool(lists) and results > context.few


def _at_most(count: Expr | None, game: Block, context: Reshaping) -> int | None:
    """A bound on a count that is constant or has a constant in its `min`."""
    if isinstance(count, Var) and len(changes := changes_to(count, game)) == 1:
        count = changes[0].value if isinstance(changes[0], Assign) else None
    bounds = map(context.value, operands(count, "min") or (count,)) if count else ()
    return min((bound for bound in bounds if bound is not None), default=None)


def _with_lists_reshaped(game: Block, context: Reshaping) -> Block:
    game = pops_as_cursors(propagate_copies(game, context), context)
    game = _plain(renamed_when_rebound(game, context), context)
    game = join_hands(game, context)
    game = cap_tallies(roll_in_loops(game, context), context)
    game = forget_positions(skip_unread_items(game, context), context)
    game, context.lengths = with_lengths(game, context.value, context.is_total)
    game = _plain(tabulate(loops_as_sums(game, context), context), context)
    game = merge_faces(fuse_comprehensions(game, context), context)
    game = reveal_by_rank(game, context)
    for change in (deal_as_read, split_into_parts, deal_at_cursor):
        game = _for_ordered_draws(change, game, context)
    # These two passes leave loops that build lists. Once those are folded, the loops can draw.
    game = hold_as_multisets(loop_over_faces(game, context), context)
    return count_as_read(_for_ordered_draws(deal_as_read, game, context), context)


def _plain(game: Block, context: Reshaping) -> Block:
    return drop_unread(propagate_copies(game, context), context)


def _for_ordered_draws(
    change: Callable[[Block, str, Reshaping], Block], game: Block, context: Reshaping
) -> Block:
    if names := [draw.var.name for draw, _ in long_draws(game, context)]:
        free = unordered_lists(game, context)
        for name in names:
            is_long = any(draw.var.name == name for draw, _ in long_draws(game, context))
            game = change(game, name, context) if is_long and name not in free else game
    return game


def _rolled_at_once(loop: Statement, game: Block, context: Reshaping) -> Block | None:
    """`for _ in range(n): x += d(6)` is one pool, whose total is known for every `n` at once."""
    match loop:
        case For(body=(Draw(roll=roll) as draw, Assign(value=Op(name="+" | "-") as total) as add)):
            pass
        case _:
            return None
    if not operands(loop.value, "range") or loop.value.is_constant or add.var.type != WHOLE:
        return None
    if roll.count or roll.deal or roll.explode or not context.die(draw):
        return None
    before, amount = total.args
    if not is_var(before, add.var) or amount.reads != {draw.var.name} or add.var == draw.var:
        return None
    lasting = live_after(loop, game)
    if not context.is_total(amount) or lasting & {loop.var.name, draw.var.name}:
        return None
    pool, face = context.fresh(list_of(draw.var.type)), context.fresh(draw.var.type)
    rolled = gathered("sum", WHOLE, face, pool, substituted(amount, {draw.var: face}))
    return (
        Draw(pool, replace(roll, count=Op(WHOLE, "len", (loop.value,))), draw.place),
        replace(add, value=replace(total, args=(before, rolled))),
    )
