"""Tuples of a few whole numbers and labels, each held as one whole number.

Such a tuple needs no referent, so a game can make any number of them. Each item has a field of
bits, the first item highest, and a label is its place in a sorted table. So the numbers have the
order of the tuples. None is 0, and no tuple is.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from oddsmith.frontend.context import Context
from oddsmith.frontend.referents import MIXED, TUPLE
from oddsmith.ir.legend import PACKED_BITS, leaves
from oddsmith.ir.meanings import TOO_LARGE
from oddsmith.ir.nodes import Const, Expr, whole
from oddsmith.ir.passes.lengths import fixed_length, fixed_lengths
from oddsmith.ir.types import LABEL, UNKNOWN, WHOLE, Table, Type, list_of

_MOST_ITEMS = 5


def is_packed(expr: Expr) -> bool:
    return bool(expr.type.parts)


def as_whole(expr: Expr) -> Expr:
    return replace(expr, type=WHOLE)


def none_beside(other: Type, value: Expr) -> Expr:
    """The value, or the form that None has among such tuples."""
    return Const(other, 0) if other.parts and value == Const(LABEL, "None") else value


def has_plain_order(type_: Type) -> bool:
    return all(leaf.role != MIXED for leaf in leaves(type_))


def _items(checker: Context, node: ast.AST, value: Expr) -> Iterator[Expr]:
    """The numbers and labels in it, however deep."""
    for at in range(len(value.type.parts)):
        yield from _items(checker, node, unpacked(checker, node, value, at))
    yield from () if is_packed(value) else (value,)


def packed(checker: Context, node: ast.AST, parts: list[Expr]) -> Expr | None:
    """The tuple of these parts, or None if it must be held in another way."""
    kinds = [part.type for part in parts]
    if not (checker.packs_tuples and len(parts) > 1):
        return None
    if UNKNOWN in kinds:
        return checker.not_yet_known(node, "an item of this tuple never has a value.")
    if not all(kind.is_whole or (kind == LABEL and kind.role in ("", MIXED)) for kind in kinds):
        return None
    kinds = [WHOLE if kind.is_whole and not kind.parts else kind for kind in kinds]
    type_ = Type("whole", role=TUPLE, parts=tuple(kinds))
    items = [item for part in parts for item in _items(checker, node, part)]
    is_asked = not checker.frame.may_draw  # a question must not add to the tables of labels
    if len(items) > _MOST_ITEMS or (is_asked and LABEL in leaves(type_)):
        return None
    base = 2 ** (PACKED_BITS // len(items))
    if any(isinstance(n, Const) and n.type != LABEL and abs(n.value) >= base // 2 for n in items):
        return None
    return _joined(checker, node, type_, parts)


def packed_list(checker: Context, node: ast.AST, items: Expr) -> Expr | None:
    """`tuple(xs)`, of a list whose length the params fix."""
    if not (checker.packs_tuples and checker.frame.may_draw and items.type.is_flat_list):
        return None
    known = fixed_lengths(tuple(checker.out), checker.value_if_defined)
    length = fixed_length(items, checker.value_if_defined, known) or 0
    if not 1 < length <= _MOST_ITEMS:
        return None
    items = checker.once(node, items)
    return packed(
        checker, node, [checker.op("index", node, items, whole(at)) for at in range(length)]
    )


def _joined(checker: Context, node: ast.AST, type_: Type, parts: list[Expr]) -> Expr:
    items = [item for part in parts for item in _items(checker, node, part)]
    base = 2 ** (PACKED_BITS // len(items))
    numbers = [item for item in items if item.type != LABEL]
    total = _size_check(checker, node, [n for n in numbers if not isinstance(n, Const)], base // 2)
    for at, item in enumerate(items):
        if item.type == LABEL:
            digit = _place_of(checker, node, (type_.shape, at), item)
        else:
            digit = checker.op("+", node, item, whole(base // 2))
        total = checker.op("+", node, checker.op("*", node, total, whole(base)), digit)
    if total.is_constant and not total.params and (known := checker.value_if_defined(total)):
        total = whole(known)
    total = replace(total, type=type_)
    checker.packed_parts[id(total)] = total, parts
    return total


def _size_check(checker: Context, node: ast.AST, numbers: list[Expr], limit: int) -> Expr:
    """0, or an error in a game where a number is too large for its field."""
    if not numbers:
        return whole(0)
    sizes = (checker.op("abs", node, number) for number in numbers)
    largest = reduce(lambda a, b: checker.op("max", node, a, b), sizes)
    fits = checker.op("<", node, largest, whole(limit))
    return _zero_if(checker, node, fits, f"{TOO_LARGE} {limit - 1:,}.")


def _zero_if(checker: Context, node: ast.AST, holds: Expr, otherwise: str) -> Expr:
    """A look-up fails in place of a check, so that it can stand in any expression."""
    key = checker.op("if", node, holds, Const(LABEL, "a tuple"), Const(LABEL, otherwise))
    zero = Const(Type("table", WHOLE, LABEL), Table({"a tuple": 0}))
    return checker.op("look_up", node, zero, key)


def _place_of(checker: Context, node: ast.AST, field: object, label: Expr) -> Expr:
    known = checker.packed_labels.setdefault(field, set())
    if new := set(checker.possible(node, label)) - known:
        known |= new
        checker.has_widened = True
    places = Table((text, at) for at, text in enumerate(sorted(known), 1))
    return checker.op("look_up", node, Const(Type("table", WHOLE, LABEL), places), label)


def unpacked(checker: Context, node: ast.AST, value: Expr, at: int) -> Expr:
    """The part at that index."""
    if id(value) in checker.packed_parts:
        return checker.packed_parts[id(value)][1][at]
    type_, number = value.type, as_whole(value)
    count = len(leaves(type_))
    base = 2 ** (PACKED_BITS // count)
    if "None" in checker.labels:
        is_there = checker.op("!=", node, number, whole(0))
        number = checker.op("+", node, number, _zero_if(checker, node, is_there, "None"))

    def read(kind: Type, first: int) -> Expr:
        if kind.parts:
            parts = [read(part, first + _start(kind, i)) for i, part in enumerate(kind.parts)]
            return _joined(checker, node, kind, parts)
        digit = checker.op("//", node, number, whole(base ** (count - 1 - first)))
        digit = checker.op("%", node, digit, whole(base))
        if kind != LABEL:
            return checker.op("-", node, digit, whole(base // 2))
        labels = tuple(sorted(checker.packed_labels.get((type_.shape, first), ())))
        index = checker.op("-", node, digit, whole(1))
        return checker.op("index", node, Const(list_of(kind), labels), index)

    return read(type_.parts[at], _start(type_, at))


def _start(type_: Type, at: int) -> int:
    """How many numbers and labels come before that part."""
    return sum(len(leaves(part)) for part in type_.parts[:at])
