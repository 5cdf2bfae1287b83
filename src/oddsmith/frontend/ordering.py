"""Checks what puts items in order: `min`, `max` and `sorted` with a key, and `<` on lists."""

import ast
from functools import reduce
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.context import Context
from oddsmith.frontend.mixed import is_mixed, number_in
from oddsmith.frontend.referents import RECORD
from oddsmith.ir.nodes import Clause, Each, Expr, whole
from oddsmith.ir.types import WHOLE

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

_ITEM, _ITEMS = "<item>", "<items>"


def compare_lists(checker: Context, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
    """The first items that differ decide, and else the lengths."""
    lengths = [checker.op("len", node, side) for side in (left, right)]
    shorter, at = checker.op("min", node, *lengths), checker.temporary(WHOLE)

    def items_at(index: Expr) -> list[Expr]:
        return [checker.op("index", node, side, index) for side in (left, right)]

    span = checker.op("range", node, whole(0), checker.op("+", node, shorter, whole(1)), whole(1))
    is_end = checker.op("==", node, at, shorter)
    decides = checker.op("or", node, is_end, checker.op("!=", node, *items_at(at)))
    first = Each(WHOLE, "min", (Clause(at, span, decides),), at)
    by_length, by_item = checker.op(name, node, *lengths), checker.op(name, node, *items_at(first))
    return checker.op("if", node, checker.op("==", node, first, shorter), by_length, by_item)


def best(
    checker: "ExpressionChecker", node: ast.AST, name: str, items: Expr, key: ast.expr | None
) -> Expr:
    """The first of the items whose key is least, for "min", or greatest."""
    items = checker.once(node, items)
    columns = _keys(checker, node, items, key)
    if len(columns) == 1 and columns[0].type.is_flat_list and not columns[0].type.has_role:
        var = checker.temporary(columns[0].type.element)
        at = checker.op(
            "position", node, columns[0], checker.each(name, node, var, columns[0], var)
        )
    else:
        at = checker.op("position", node, _ranks(checker, node, columns, name == "max"), whole(0))
    return checker.op("index", node, items, at)


def in_order(
    checker: "ExpressionChecker", node: ast.AST, items: Expr, key: ast.expr | None, reverse: Expr
) -> Expr:
    """The items by their keys. Those with equal keys keep their order."""
    items = checker.once(node, items)
    columns = _keys(checker, node, items, key)
    if reverse.is_constant:
        ranks = _ranks(checker, node, columns, checker.value(reverse))
    else:
        falling, rising = (_ranks(checker, node, columns, way) for way in (True, False))
        ranks = checker.op("if", node, reverse, falling, rising)
    ranks, rank = checker.once(node, ranks), checker.temporary(WHOLE)
    item = checker.op("index", node, items, checker.op("position", node, ranks, rank))
    return checker.each("list", node, rank, _indexes(checker, node, items), item)


def _indexes(checker: Context, node: ast.AST, items: Expr) -> Expr:
    return checker.op("range", node, whole(0), checker.op("len", node, items), whole(1))


def _keys(
    checker: "ExpressionChecker", node: ast.AST, items: Expr, key: ast.expr | None
) -> list[Expr]:
    """A list with each item's key. A key of several parts has a list for each."""
    name, body = applied(node, key)
    parts = body.elts if isinstance(body, ast.List | ast.Tuple) else [body]
    loops = [ast.comprehension(_name(node, name, ast.Store()), _name(node, _ITEMS), [], 0)]
    with checker.naming({_ITEMS: items}):
        lists = [ast.copy_location(ast.ListComp(part, loops), part) for part in parts]
        columns = [checker.once(node, checker.comprehension(each, "list")) for each in lists]
    for column in columns:
        if column.type.element.key is not None or column.type.element.role == RECORD:
            raise InputError(
                "records have no order of their own. Give a key=, as in key=lambda x: x.hp."
            )
    return columns


def applied(node: ast.AST, function: ast.expr | None) -> tuple[str, ast.expr]:
    """A name for an item, and what the function makes of it."""
    item = _name(node, _ITEM)
    match function:
        case None | ast.Constant(None):
            return _ITEM, item
        case ast.Lambda(ast.arguments(args=[argument]), body):
            return argument.arg, body
        case ast.Attribute(table, "get"):
            return _ITEM, ast.copy_location(ast.Subscript(table, item, ast.Load()), function)
        case ast.Name() | ast.Attribute():
            return _ITEM, ast.copy_location(ast.Call(function, [item], []), function)
    raise InputError("this needs a function of one item, as in lambda foe: foe.hp.")


def _name(place: ast.AST, name: str, use: ast.expr_context | None = None) -> ast.expr:
    return ast.copy_location(ast.Name(name, use or ast.Load()), place)


def _ranks(checker: "ExpressionChecker", node: ast.AST, columns: list[Expr], falls: bool) -> Expr:
    """For each item, how many come before it."""
    one, other = checker.temporary(WHOLE), checker.temporary(WHOLE)

    def decided(tie: Expr, column: Expr) -> Expr:
        keys = [checker.op("index", node, column, at) for at in (other, one)]
        keys = [number_in(checker, node, key) if is_mixed(key) else key for key in keys]
        is_before = checker.compare(">" if falls else "<", node, *keys)
        return checker.op("if", node, checker.compare("==", node, *keys), tie, is_before)

    is_before = reduce(decided, reversed(columns), checker.op("<", node, other, one))
    span = _indexes(checker, node, columns[0])
    count = checker.each("sum", node, other, span, is_before)
    return checker.each("list", node, one, span, count)
