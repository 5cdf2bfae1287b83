"""Checks `zip`, `enumerate` and `reversed`, which go through lists side by side.

The language has no pairs. A loop over these counts its passes instead, and takes each part of the
pair from its own list, so the parts may differ in kind.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

from oddsmith.errors import InputError
from oddsmith.frontend.context import Context, need, need_whole
from oddsmith.frontend.expressions import ExpressionChecker, as_range
from oddsmith.frontend.mappings import KEYS, VALUES, is_mapping
from oddsmith.frontend.packing import packed
from oddsmith.frontend.references import opened, part_of
from oddsmith.frontend.sets import COUNTER
from oddsmith.frontend.tables import uniform
from oddsmith.ir.nodes import Expr, Var, whole
from oddsmith.ir.types import UNKNOWN, WHOLE, Type, common_type


@dataclass(frozen=True, eq=False)
class Source:
    """A list that gives one item to each pass."""

    node: ast.expr
    items: Expr
    is_reversed: bool = False


@dataclass(frozen=True, eq=False)
class Count:
    """The number that `enumerate` gives to each pass."""

    start: Expr


Part: TypeAlias = Source | Count
Stream: TypeAlias = Part | tuple["Stream", ...]
USAGES = {
    "zip": "for x, y in zip(xs, ys)",
    "enumerate": "for i, x in enumerate(xs) or enumerate(xs, start=1)",
    "reversed": "reversed(xs)",
}


def gives_pairs(checker: Context, node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name(name)) if name in checker.functions:
            return False
        case ast.Call(ast.Name("list" | "reversed"), [inner], []):
            return gives_pairs(checker, inner)
        case ast.Call(ast.Name("zip" | "enumerate")) | ast.Call(
            ast.Attribute(attr="items"), [], []
        ):
            return True
    return False


def is_reversal(checker: Context, node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name("reversed"), [_], []):
            return "reversed" not in checker.functions
    return False


def check_stream(checker: ExpressionChecker, node: ast.expr) -> Stream:
    """What a `for` goes through."""
    with checker.at(node):
        if not (gives_pairs(checker, node) or is_reversal(checker, node)):
            return Source(node, _kept(checker, node, checker.items(node, "'for'")))
        assert isinstance(node, ast.Call)
        match node.func, node.args, node.keywords:
            case ast.Attribute(owner), _, _:
                if is_mapping(table := checker.expression(owner)):
                    columns = [part_of(checker, node, table, name) for name in (KEYS, VALUES)]
                    return tuple(Source(node, checker.once(node, part)) for part in columns)
                table = opened(checker, node, table)
                if table.type.role == COUNTER:
                    counts = (checker.op(name, node, table) for name in ("kinds", "copies"))
                    return tuple(Source(node, _kept(checker, node, part)) for part in counts)
                table = uniform(checker, need(table, bool(table.type.key), "items", "a table"))
                parts = (checker.op(name, node, table) for name in ("keys", "values"))
                return tuple(Source(node, _kept(checker, node, part)) for part in parts)
            case ast.Name("zip"), [_, *_] as lists, []:
                return tuple(check_stream(checker, items) for items in lists)
            case ast.Name("enumerate"), [items], []:
                return Count(whole(0)), check_stream(checker, items)
            case (ast.Name("enumerate"), [items, start], []) | (
                ast.Name("enumerate"),
                [items],
                [ast.keyword("start", start)],
            ):
                stream = check_stream(checker, items)
                first = need_whole(checker.number_of(start), "enumerate's start")
                return Count(checker.once(start, first)), stream
            case ast.Name("list" | "reversed" as name), [items], []:
                stream = check_stream(checker, items)
                if isinstance(stream, Source) and not stream.is_reversed:
                    return replace(stream, is_reversed=True)
                return _written_out(checker, node, stream, name == "reversed")
        assert isinstance(node.func, ast.Name)
        used = node.func.id
        raise InputError(f"{used} cannot take these arguments. Write it as in {USAGES[used]}.")


def _kept(checker: Context, node: ast.AST, items: Expr) -> Expr:
    """The list, without a copy of a variable, and without writing out a range."""
    if span := as_range(items):
        return replace(span, args=tuple(checker.once(node, bound) for bound in span.args))
    return items if isinstance(items, Var) else checker.once(node, items)


def _written_out(
    checker: ExpressionChecker, node: ast.expr, stream: Stream, is_reversed: bool
) -> Stream:
    """The stream with a new list for each part, all of one length."""
    passes = indexes(checker, node, stream)

    def listed(part: Stream) -> Stream:
        if isinstance(part, tuple):
            return tuple(map(listed, part))
        at = checker.temporary(WHOLE)
        items = checker.each("list", node, at, passes, item_of(checker, node, part, at))
        return Source(node, checker.once(node, items), is_reversed)

    return listed(stream)


def parts_of(stream: Stream) -> Iterator[Part]:
    if isinstance(stream, tuple):
        for inner in stream:
            yield from parts_of(inner)
    else:
        yield stream


def is_never_entered(checker: Context, stream: Stream) -> bool:
    """Whether the loop is over a list that is always empty, as a param may be at one point.

    Nothing then says what fields its items have, so the body is left out. Rules that pass without
    references keep it, as in version 1 it may decide their columns.
    """
    lists = [part.items for part in parts_of(stream) if isinstance(part, Source)]
    is_empty = any(items.is_constant and items.type.element == UNKNOWN for items in lists)
    checker.has_empty_loop |= is_empty
    return is_empty and checker.has_references


def type_of_part(part: Part) -> Type:
    return WHOLE if isinstance(part, Count) else part.items.type.element


def indexes(checker: Context, node: ast.AST, stream: Stream) -> Expr:
    """The numbers of the passes, which end with the shortest list."""
    lengths = [checker.op("len", node, p.items) for p in parts_of(stream) if isinstance(p, Source)]
    shortest = reduce(lambda a, b: checker.op("min", node, a, b), lengths)
    return checker.op("range", node, whole(0), shortest, whole(1))


def item_of(checker: Context, node: ast.AST, part: Part, at: Expr) -> Expr:
    """What the part gives to the pass of that number."""
    if isinstance(part, Count):
        return at if part.start == whole(0) else checker.op("+", node, part.start, at)
    index = checker.op("-", node, whole(-1), at) if part.is_reversed else at
    return checker.op("index", node, part.items, index)


def matched(target: ast.expr, stream: Stream) -> Iterator[tuple[ast.expr, Stream]]:
    """Each part of a loop's target, with the part of the stream that it takes."""
    if not (isinstance(target, ast.Tuple | ast.List) and isinstance(stream, tuple)):
        yield target, stream
        return
    if len(target.elts) != len(stream):
        raise InputError(
            f"each pass gives {len(stream)} values, and there are {len(target.elts)} names for "
            "them. Give one name to each, as in for i, (x, y) in enumerate(zip(xs, ys))."
        )
    for inner_target, inner in zip(target.elts, stream, strict=True):
        yield from matched(inner_target, inner)


def as_one_value(
    checker: Context, node: ast.AST, stream: Stream, item: Callable[[Part], Expr]
) -> Expr:
    """What one pass gives, with a pair as a list."""
    if not isinstance(stream, tuple):
        return item(stream)
    values = [as_one_value(checker, node, inner, item) for inner in stream]
    if number := packed(checker, node, values):
        return number
    try:
        common_type([value.type for value in values], "")
    except InputError:
        message = "these values differ in kind, so each needs a name: for x, y in ..."
        raise InputError(message) from None
    if len({value.type.role for value in values}) > 1:
        raise InputError("these values differ in kind, so each needs a name: for x, y in ...")
    return checker.op("list", node, *values)
