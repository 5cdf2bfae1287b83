"""Uses what is known of a draw's faces: which the rules treat alike, and what each looks up."""

from collections.abc import Iterator
from dataclasses import replace

from oddsmith.ir.dice import Die
from oddsmith.ir.nodes import (
    Block,
    Const,
    Draw,
    Each,
    Expr,
    For,
    Op,
    Roll,
    Var,
    expressions_of,
    rewrite,
    subexpressions,
    walk,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.passes.dealing import MOST_MARKS, long_draws
from oddsmith.ir.passes.editing import (
    Reshaping,
    changes_to,
    expressions_in,
    is_var,
    items_read,
    live_after,
    maximal_in,
    numbers,
    operands,
    replaced,
    substituted,
    weights_of,
    with_reads,
)
from oddsmith.ir.types import Table, Type, Value

_MOST_FACES = 200  # of a table that is worked out beforehand


def tabulate(game: Block, context: Reshaping) -> Block:
    """`value[card]` cannot fail if it has a value for each face, and `get` says so."""

    def faces_in(items: Expr) -> list[Value] | None:
        if args := operands(items, "slice", *RANKINGS):
            return faces_in(args[0])
        if args := operands(items, "concatenate"):
            left, right = map(faces_in, args)
            return None if left is None or right is None else left + right
        match changes_to(items, game) if isinstance(items, Var) else []:
            case [Draw(roll=roll)] if not roll.explode:
                sides = context.value(roll.sides)
                faces = context.value(roll.faces) if sides is None else range(1, sides + 1)
                return list(faces) if faces and len(faces) <= _MOST_FACES else None
        return None

    def each(expr: Expr) -> Expr | None:
        if not isinstance(expr, Each) or len(expr.clauses) > 1:
            return None
        var, changes = expr.clauses[0].var, {}
        for part in (found for inside in expr.parts[1:] for found in maximal_in(inside, var.name)):
            if context.is_total(part) or not part.type.is_whole:
                continue
            faces = faces_in(expr.clauses[0].items) or []
            values = Table({face: context.value(part, **{var.name: face}) for face in faces})
            if values and None not in values.values():
                table = Const(Type("table", part.type, var.type), values)
                changes[part] = Op(
                    part.type, "get", (table, var, Const(part.type, values[faces[0]]))
                )
        done = substituted(expr, changes) if expr not in changes else expr
        return rewrite(done, lambda part: None if part is done else each(part))

    return with_reads(game, each)


def merge_faces(game: Block, context: Reshaping) -> Block:
    """One face stands for all that no expression tells from it, as one card for its suit."""
    for draw, die in long_draws(game, context):
        if not draw.roll.reroll and len(weights := _classes(draw, die, game, context)) < len(
            weights_of(die)
        ):
            faces, copies = Const(draw.var.type, tuple(weights)), numbers(tuple(weights.values()))
            roll = Roll(faces=faces, weights=copies, count=draw.roll.count, deal=die.deal)
            game = replaced(game, draw, (replace(draw, roll=roll),))
    return game


def _classes(draw: Draw, die: Die, game: Block, context: Reshaping) -> dict[Value, int]:
    weights, tests = weights_of(die), set(_tests(draw.var, game, context))
    if any(isinstance(test, Var) for test in tests) or len(tests) * len(weights) > MOST_MARKS:
        return weights
    firsts: dict[tuple[Value, ...], Value] = {}
    classes: dict[Value, int] = {}
    for face, weight in weights.items():
        marks = tuple(context.value(test, **dict.fromkeys(test.reads, face)) for test in tests)
        first = face if None in marks else firsts.setdefault(marks, face)
        classes[first] = classes.get(first, 0) + weight
    return classes


def _tests(pool: Var, game: Block, context: Reshaping) -> Iterator[Expr]:
    """All that the rules ask of one item. A bare variable among them tells every face apart."""
    card = context.fresh(pool.type.element)

    def in_items(items: Expr) -> Iterator[Expr]:
        """The list's own items are accounted for by its reader."""
        if args := operands(items, "slice", "concatenate"):
            for arg in args:
                yield from in_items(arg) if arg.type.is_flat_list else in_expr(arg)
        elif not is_var(items, pool):
            yield from in_expr(items)

    def in_expr(expr: Expr) -> Iterator[Expr]:
        if pool.name not in expr.reads:
            return
        accesses = items_read(pool, (expr,))
        if len(accesses) == 1 and not any(isinstance(p, Each) for p in subexpressions(expr)):
            bare = substituted(expr, dict.fromkeys(accesses, card))
            if pool.name not in bare.reads:
                yield from maximal_in(bare, card.name)
                return
        if isinstance(expr, Var):
            yield card
        elif args := operands(expr, "len"):
            yield from in_items(args[0])
        elif isinstance(expr, Each) and len(expr.clauses) == 1:
            (clause,) = expr.clauses
            yield from in_items(clause.items)
            for part in expr.parts[1:]:
                yield from in_expr(part)
                yield from maximal_in(part, clause.var.name) if _holds(clause.items, pool) else ()
        else:
            for part in expr.parts:
                yield from in_expr(part)

    for statement in walk(game):
        if isinstance(statement, For) and _holds(statement.value, pool):
            yield from in_items(statement.value)
            if statement.var.name in live_after(statement, game):
                yield card
            for expr in expressions_in(statement.body):
                yield from maximal_in(expr, statement.var.name)
        else:
            for expr in expressions_of(statement):
                yield from in_expr(expr)


def _holds(items: Expr, pool: Var) -> bool:
    """Whether the list has items of the pool as they were drawn."""
    parts = operands(items, "slice", "concatenate")
    return is_var(items, pool) or any(_holds(part, pool) for part in parts)
