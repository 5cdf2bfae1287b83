"""Slices a list item by item: a change to an item that nothing reads is skipped."""

from collections.abc import Iterable
from functools import reduce

from oddsmith.ir.nodes import (
    FALSE,
    Assign,
    Block,
    Chance,
    Draw,
    Expr,
    If,
    Op,
    Statement,
    Var,
    assigned_in,
    blocks_of,
    expressions_of,
    rewrite,
    walk,
    whole,
)
from oddsmith.ir.passes.editing import Reshaping, appended, edited, is_var, live_after, operands
from oddsmith.ir.types import BOOLEAN, WHOLE


def skip_unread_items(game: Block, context: Reshaping) -> Block:
    for var in assigned_in(game).values():
        if var.type.is_flat_list and any(_changed_at(s, var) for s in walk(game)):
            game = _sliced(game, var, context)
        elif var.type.is_flat_list and var.type.element.is_whole:
            game = _blanked(game, var, context)
    return game


def _blanked(game: Block, items: Var, context: Reshaping) -> Block:
    """A list that grows at its end, and is read at fixed positions, holds 0 at the others."""
    read: set[int] = set()

    def added(statement: Statement) -> Expr | None:
        if not (isinstance(statement, Assign) and is_var(statement.var, items)):
            return None
        args = operands(statement.value, "concatenate")
        one = operands(args[1], "list") if args and is_var(args[0], items) else ()
        return one[0] if len(one) == 1 and context.is_total(one[0]) else None

    def is_fixed(expr: Expr) -> bool:
        if items.name not in expr.reads or operands(expr, "len") == (items,):
            return True
        if (args := operands(expr, "index")) and is_var(args[0], items):
            at = context.value(args[1])
            read.add(at)
            return at is not None and at >= 0
        return not isinstance(expr, Var) and all(map(is_fixed, expr.parts))

    for statement in walk(game):
        item = added(statement)
        if not all(map(is_fixed, (item,) if item else expressions_of(statement))):
            return game

    def change(statement: Statement) -> Block | None:
        if not read or (item := added(statement)) is None:
            return None
        length = Op(WHOLE, "len", (items,))
        tests = (Op(BOOLEAN, "==", (length, whole(at))) for at in sorted(read))
        blank = FALSE if item.type == BOOLEAN else whole(0)
        return (appended(items, Op(item.type, "if", (_any_of(tests), item, blank))),)

    return edited(game, change)


def _any_of(tests: Iterable[Expr]) -> Expr:
    return reduce(lambda left, right: Op(BOOLEAN, "or", (left, right)), tests)


def _changed_at(statement: Statement, items: Var) -> Expr | None:
    """The position, if the statement is `items[position] = value`."""
    if not (isinstance(statement, Assign) and is_var(statement.var, items)):
        return None
    args = operands(statement.value, "replace")
    return args[1] if args and is_var(args[0], items) else None


def _sliced(game: Block, items: Var, context: Reshaping) -> Block:
    read: set[int] = set()
    updates: dict[int, Expr] = {}  # the position of each statement that affects only one item

    def is_read_by_item(expr: Expr, own: Expr | None) -> bool:
        """Whether it reads only the length, fixed positions and the position `own`."""
        if items.name not in expr.reads or operands(expr, "len") == (items,):
            return True
        args = operands(expr, "index", "replace")
        if not args or not is_var(args[0], items):
            return not isinstance(expr, Var) and all(is_read_by_item(p, own) for p in expr.parts)
        if args[1] != own:
            if len(args) > 2 or (position := context.value(args[1])) is None:
                return False
            read.add(position)
        return all(is_read_by_item(arg, own) for arg in args[1:])

    def check(block: Block, own: Expr | None) -> bool:
        for statement in block:
            at = own or _sole_effect(statement, items, game, context)
            if at and not own:
                updates[id(statement)] = at
            if not all(is_read_by_item(expr, at) for expr in expressions_of(statement)):
                return False
            if not all(check(inner, at) for inner in blocks_of(statement)):
                return False
        return True

    if not check(game, None):
        return game

    def guarded(statement: Statement) -> Block | None:
        at = updates.get(id(statement))
        return None if at is None else (If(_matters(at, items, read), (statement,)),)

    return edited(game, guarded)


def _sole_effect(statement: Statement, items: Var, game: Block, context: Reshaping) -> Expr | None:
    """The position, if all that the statement can do is to change the item there."""
    if not isinstance(statement, Assign | If):
        return None
    inside = list(walk((statement,)))
    positions = {at for each in inside if (at := _changed_at(each, items))}
    if len(positions) != 1:
        return None
    at, assigned = positions.pop(), assigned_in((statement,)).keys()
    if at.reads & assigned or not (statement is inside[-1] or context.is_total(at)):
        return None

    def cannot_fail(each: Statement) -> bool:
        if isinstance(each, Draw):
            return context.die(each) is not None
        if isinstance(each, Chance):
            return (chance := context.value(each.value)) is not None and 0 <= chance <= 1
        if not isinstance(each, Assign | If):
            return False
        if _changed_at(each, items):
            return context.is_total(rewrite(each.value.parts[2], own_item))
        is_other = isinstance(each, If) or not is_var(each.var, items)
        return is_other and context.is_total(rewrite(each.value, own_item))

    def own_item(expr: Expr) -> Expr | None:
        return Var(expr.type, items.name) if operands(expr, "index") == (items, at) else None

    if not all(map(cannot_fail, inside)):
        return None
    others = assigned - {items.name}
    return None if others and others & live_after(statement, game) else at


def _matters(at: Expr, items: Var, read: set[int]) -> Expr:
    """Whether the position is one that is read, or is out of range and so an error."""
    length = Op(WHOLE, "len", (items,))
    wrapped = Op(WHOLE, "%", (at, length))
    tests = [
        Op(BOOLEAN, ">=", (at, length)),
        Op(BOOLEAN, "<", (at, Op(WHOLE, "-", (whole(0), length)))),
        *(Op(BOOLEAN, "==", (wrapped, Op(WHOLE, "%", (whole(n), length)))) for n in sorted(read)),
    ]
    return _any_of(tests)
