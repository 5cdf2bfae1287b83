"""Draws how many dice of a pool show each face only as a loop over the faces comes to it.

Of the dice that are left, the number that show the next face is binomial, or hypergeometric for
cards. So the state holds one number for each pool, and not every pair of pools.
"""

import math
from dataclasses import replace

from oddsmith.ir.dice import Die
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Const,
    Draw,
    Each,
    Expr,
    For,
    If,
    Op,
    Roll,
    Statement,
    Var,
    can_leave,
    rewrite,
    walk,
    whole,
)
from oddsmith.ir.passes.editing import (
    Reshaping,
    all_blocks,
    appended,
    changes_to,
    edited,
    emptied,
    following,
    gathered,
    is_read,
    numbers,
    operands,
    outside_loops,
    substituted,
    weights_of,
    with_reads,
)
from oddsmith.ir.types import BOOLEAN, WHOLE, Table, Type, Value, list_of

_MOST_FACES = 1_000


def _pools(block: Block, game: Block, context: Reshaping) -> list[tuple[Draw, dict[Value, int]]]:
    """The block's own pools, with their faces' weights, if together they have many results."""
    found, results = [], 1.0
    for draw in block:
        if (
            not isinstance(draw, Draw)
            or not draw.roll.count
            or draw.roll.explode
            or draw.roll.reroll
        ):
            continue
        die = context.die(replace(draw, roll=replace(draw.roll, count=whole(1))))
        if die and len(die.faces) <= _MOST_FACES:
            found.append((draw, weights_of(die)))
            count = context.value(draw.roll.count)  # a pool of unknown size counts as one of 6
            count = 6 if count is None else min(max(count, 0), 64)
            results = min(1e18, results * math.comb(count + len(die.faces) - 1, count))
    if results <= context.few:
        return []
    return [pool for pool in found if len(changes_to(pool[0].var, game)) == 1]


def _counted(expr: Expr, face: Var) -> tuple[str, bool] | None:
    """For `pool.count(face)` or `face in pool`: the pool's name, and whether it is the second."""
    if (args := operands(expr, "len")) and isinstance(args[0], Each):
        expr = replace(args[0], gather="sum", item=whole(1))
    if not isinstance(expr, Each) or len(expr.clauses) > 1 or expr.gather not in ("sum", "any"):
        return None
    (clause,) = expr.clauses
    test = expr.item if clause.condition == TRUE else expr.item == whole(1) and clause.condition
    if not test or set(operands(test, "==")) != {clause.var, face}:
        return None
    return (clause.items.name, expr.gather == "any") if isinstance(clause.items, Var) else None


def _from_counts(expr: Expr, face: Var, counts: dict[str, Var]) -> Expr | None:
    name, is_any = _counted(expr, face) or ("", False)
    if name not in counts:
        return None
    return Op(BOOLEAN, ">", (counts[name], whole(0))) if is_any else counts[name]


def loop_over_faces(game: Block, context: Reshaping) -> Block:
    """Comprehensions that read pools face by face become one loop, after the last is drawn."""
    for at in range(len(list(all_blocks(game)))):
        block = list(all_blocks(game))[at]
        if pools := _pools(block, game, context):
            game = _with_loop(game, block, pools, context)
    return game


def _with_loop(
    game: Block, block: Block, pools: list[tuple[Draw, dict[Value, int]]], context: Reshaping
) -> Block:
    shown = {draw.var.name: tuple(weights) for draw, weights in pools}
    face = context.fresh(pools[0][0].var.type.element)
    counts = {name: context.fresh(WHOLE) for name in shown}
    faces: dict[Value, None] = {}
    adds: list[Statement] = []
    lists: list[Var] = []
    used: set[str] = set()  # the pools that some comprehension reads by the count of each face

    def read(expr: Expr) -> Expr | None:
        if not isinstance(expr, Each) or len(expr.clauses) > 1 or not expr.reads <= shown.keys():
            return None
        (clause,) = expr.clauses
        test, item = (substituted(part, {clause.var: face}) for part in expr.parts[1:])
        bare = [rewrite(part, lambda e: _from_counts(e, face, counts)) for part in (test, item)]
        if clause.var.type != face.type or not item.type.is_single or not expr.reads:
            return None
        if not all(context.is_total(part) and not part.reads & shown.keys() for part in bare):
            return None
        is_per_face = bool((test.reads | item.reads) - {face.name})
        if isinstance(clause.items, Var) and expr.gather != "list":
            if not (is_per_face or expr.reads <= used):
                return None
            visited, other = shown[clause.items.name], context.fresh(face.type)
            count = gathered("sum", WHOLE, other, clause.items, Op(BOOLEAN, "==", (other, face)))
            test = Op(BOOLEAN, "if", (count, test, Const(BOOLEAN, False)))
            item = Op(expr.type, "*", (count, item)) if expr.gather == "sum" else item
        else:
            visited = context.value(clause.items)
            if visited is None or len(visited) > _MOST_FACES or len(set(visited)) < len(visited):
                return None
            if expr.gather == "list" and faces and tuple(visited) != tuple(faces)[: len(visited)]:
                return None
        used.update(expr.reads)
        faces.update(dict.fromkeys(visited))
        lists.append(context.fresh(list_of(item.type), min(expr.reads)))
        table = Const(Type("table", BOOLEAN, face.type), Table(dict.fromkeys(visited, True)))
        test = Op(BOOLEAN, "and", (Op(BOOLEAN, "has", (table, face)), test))
        adds.append(If(test, (appended(lists[-1], item),)))
        return gathered(expr.gather, expr.type, context.fresh(item.type), lists[-1])

    changed = with_reads(game, read)
    if not used:
        return game
    changed = with_reads(changed, read)  # Now other totals of those pools can join the loop.
    draws = [draw for draw, _ in pools if draw.var.name in used]
    between = block[block.index(draws[0]) : block.index(draws[-1]) + 1]
    if can_leave(between) or any(is_read(d.var, changed) or is_read(d.var, between) for d in draws):
        return game
    loop = For(face, Const(list_of(face.type), tuple(faces)), tuple(adds), draws[-1].place)

    def with_loop(statement: Statement) -> Block | None:
        is_last = isinstance(statement, Draw) and statement.var == draws[-1].var
        return (statement, *map(emptied, lists), loop) if is_last else None

    return edited(changed, with_loop)


def count_as_read(game: Block, context: Reshaping) -> Block:
    names = [d.var.name for block in all_blocks(game) for d, _ in _pools(block, game, context)]
    for name in names:
        draw = next(s for s in walk(game) if isinstance(s, Draw) and s.var.name == name)
        game = _counted_in_loop(game, draw, context)
    return game


def _counted_in_loop(game: Block, draw: Draw, context: Reshaping) -> Block:
    pool, later = draw.var, outside_loops(following(draw, game))
    loop = next((s for s in later if isinstance(s, For) and is_read(pool, s.body)), None)
    faces = context.value(loop.value) if loop else None
    die = context.die(replace(draw, roll=replace(draw.roll, count=whole(1))))
    if not loop or not die or faces is None or changes_to(loop.var, loop.body):
        return game
    if len(faces) > _MOST_FACES or len(set(faces)) < len(faces) or not loop.var.type.is_single:
        return game
    left, count = (context.fresh(WHOLE, pool.name) for _ in range(2))
    body = with_reads(loop.body, lambda e: _from_counts(e, loop.var, {pool.name: count}))
    if is_read(pool, edited(game, lambda s: body if s is loop else None)):
        return game
    weights = weights_of(die)
    visited = {face: weights.get(face, 0) for face in faces}
    first = count_of_face(die, visited, loop.var, left, count, context)

    def change(statement: Statement) -> Block | None:
        if statement is draw:  # The draw stays, for its errors.
            return draw, Assign(left, Op(WHOLE, "len", (pool,)))
        return (replace(loop, body=(*first, *body)),) if statement is loop else None

    return edited(game, change)


def count_of_face(
    die: Die, weights: dict[Value, int], face: Var, left: Var, count: Var, context: Reshaping
) -> Block:
    """Draws how many of the dice that are `left` show the face, in the order of `weights`."""
    rest, splits = die.total, Table()
    for key, weight in weights.items():
        rest -= weight
        splits[key] = (weight, rest)
    table = Const(Type("table", list_of(WHOLE), face.type), splits)
    split, hits = Op(list_of(WHOLE), "look_up", (table, face)), context.fresh(list_of(WHOLE))
    return (
        Draw(hits, Roll(faces=numbers((1, 0)), weights=split, count=left, deal=die.deal)),
        Assign(count, gathered("sum", WHOLE, context.fresh(WHOLE), hits)),
        Assign(left, Op(WHOLE, "-", (left, count))),
    )
