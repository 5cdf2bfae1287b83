"""Rewrites draws of lists into smaller ones that give the same answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Clause,
    Const,
    Draw,
    Each,
    Expr,
    For,
    Op,
    Roll,
    Statement,
    Var,
    assigned_in,
    expressions_of,
    rewrite,
    subexpressions,
    target_of,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.slicing import SAFE
from oddsmith.ir.types import WHOLE, list_of


def simplify_draws(game: Block) -> Block:
    game = _joined(game)
    relabelled = reduce(_relabelled, drawn_lists(game).values(), game)
    game = game if relabelled is game else _joined(relabelled)
    return reduce(_shortened, drawn_lists(game).values(), game)


def _joined(game: Block) -> Block:
    return _join_draws(game, Counter(part.name for part in _parts(game) if isinstance(part, Var)))


def drawn_lists(game: Block) -> dict[str, Var]:
    return {s.var.name: s.var for s in walk(game) if isinstance(s, Draw) and s.roll.count}


def _parts(game: Block) -> list[Expr]:
    return [p for s in walk(game) for expr in expressions_of(s) for p in subexpressions(expr)]


def _changed(
    game: Block,
    pool: Var,
    of_roll: Callable[[Roll], Roll],
    of_read: Callable[[Expr], Expr | None] = lambda expr: None,
) -> Block:
    def change(statement: Statement) -> Statement:
        if isinstance(statement, Draw) and statement.var == pool:
            statement = replace(statement, roll=of_roll(statement.roll))
        statement = with_expressions(statement, partial(rewrite, change=of_read))
        return with_blocks(statement, lambda block: tuple(map(change, block)))

    return tuple(map(change, game))


def _relabelled(game: Block, pool: Var) -> Block:
    """Cards that are read only as `[card // 13 for card in hand]` may as well be dealt as suits."""
    reads = [part for part in _parts(game) if pool in part.parts]
    changes = [statement for statement in walk(game) if target_of(statement) == pool]
    match reads, changes:
        case [Each(gather="list", clauses=(clause,), item=item) as read], [Draw(roll=roll)] if (
            (read.type, clause.items, clause.condition) == (pool.type, pool, TRUE)
            and item.reads == {clause.var.name}
            and cannot_fail(item)
            and _parts(game).count(pool) == 1
            and roll.faces is not None
            and not (roll.reroll or roll.explode)
        ):
            faces = replace(read, clauses=(Clause(clause.var, roll.faces, TRUE),))
            return _changed(
                game, pool, partial(replace, faces=faces), lambda e: pool if e == read else None
            )
    return game


def _shortened(game: Block, pool: Var) -> Block:
    """A list that is read only as `xs[0]`, `xs[1]` and so on needs no more than those drawn."""
    parts = _parts(game)
    indexes = [
        part.args[1].value
        for part in parts
        if isinstance(part, Op) and part.name == "index" and part.args[0] == pool
        if isinstance(part.args[1], Const) and part.args[1].value >= 0
    ]
    if not indexes or len(indexes) < parts.count(pool):
        return game

    def shorten(roll: Roll) -> Roll:
        assert roll.count is not None
        return replace(roll, count=Op(WHOLE, "min", (roll.count, whole(max(indexes) + 1))))

    return _changed(game, pool, shorten)


def _join_draws(block: Block, uses: Counter[str]) -> Block:
    """Draw straight into the variable, or the loop, that alone reads a draw."""
    done: list[Statement] = []
    for statement in (with_blocks(s, partial(_join_draws, uses=uses)) for s in block):
        last = done[-1] if done else None
        if isinstance(last, Draw) and uses[last.var.name] == 1:
            if isinstance(statement, Assign) and statement.value == last.var:
                done[-1] = replace(last, var=statement.var)
                continue
            if (
                isinstance(statement, For)
                and statement.value == last.var
                and _is_plain(last, statement)
            ):
                assert last.roll.count is not None
                rolls = Op(list_of(WHOLE), "range", (whole(0), last.roll.count, whole(1)))
                one = replace(last, var=statement.var, roll=replace(last.roll, count=None))
                done[-1] = For(last.var, rolls, (one, *statement.body), statement.place)
                continue
        done.append(statement)
    return tuple(done)


def _is_plain(draw: Draw, loop: For) -> bool:
    """Whether rolling one die in each pass is the same as rolling them all before the loop."""
    reads = frozenset().union(*(expr.reads for expr in expressions_of(draw)))
    is_special = draw.roll.deal or draw.roll.explode or draw.roll.reroll
    return not is_special and not reads & assigned_in((loop,)).keys()


def cannot_fail(expr: Expr) -> bool:
    """Whether the expression is known to have a value, unless it overflows."""
    if isinstance(expr, Op) and expr.name in ("//", "%") and not expr.args[1].parts:
        return not (
            expr.args[1].reads or expr.args[1].params or expr.args[1] == whole(0)
        ) and cannot_fail(expr.args[0])
    is_safe = isinstance(expr, Op) and expr.name in (*SAFE, "if", "and", "or", "get", "has")
    return not expr.parts or (is_safe and all(map(cannot_fail, expr.parts)))
