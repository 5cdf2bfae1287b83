"""Arenas: referents that stand for any number of records or lists, made as the game goes on.

Each has a label for its slot, and each part is a list with an item for every slot. A part that is
itself a list has the items of all slots end to end, and a second list with their bounds. Making one
takes the next slot, and `collection` frees the slots that nothing refers to.
"""

import ast
from dataclasses import replace
from functools import cache

from oddsmith.frontend.context import Context
from oddsmith.frontend.referents import RECORD, TUPLE, Referent
from oddsmith.ir.nodes import TRUE, Assign, Clause, Const, Each, Expr, Require, Var, whole
from oddsmith.ir.types import LABEL, WHOLE, Table, Type, Value, list_of

SLOTS = 1_000
COUNT = ("count",)  # the key of the variable that counts the slots in use
_FULL = (
    f"this makes more than {SLOTS:,} records or lists in 'setup' or in one turn. Play each round "
    "as a 'turn', or change the fields of one record in place of making another."
)


class Slots(tuple[str, ...]):
    """An arena's labels. Where the front end asks what a value can be, the first stands for all."""


def is_slots(expr: Expr) -> bool:
    return isinstance(expr, Const) and isinstance(expr.value, Slots)


@cache
def _slots(label: str) -> tuple[Slots, Const]:
    labels = Slots(f"{label.partition('#')[0]}#{at}" for at in range(SLOTS))
    return labels, Const(Type("table", WHOLE, LABEL), Table((x, at) for at, x in enumerate(labels)))


def holds(checker: Context, node: ast.AST, label: str, reference: Expr) -> Expr:
    return checker.op("has", node, _slots(label)[1], reference)


def slot_of(checker: Context, node: ast.AST, label: str, reference: Expr) -> Expr:
    return checker.op("look_up", node, _slots(label)[1], reference)


def reference_at(checker: Context, node: ast.AST, label: str, slot: Expr) -> Expr:
    type_ = Type("label", role=checker.heap.referents[label].role)
    return checker.op("index", node, Const(list_of(type_), _slots(label)[0]), slot)


def has_lists(arena: Referent) -> bool:
    return arena.role not in (RECORD, TUPLE)


def bounds_key(key: Value) -> Value:
    return (f"{key}_bounds".lstrip("_"),)


def _variable(checker: Context, label: str, key: Value, type_: Type) -> Var:
    variables = checker.heap.referents[label].variables
    if key not in variables:
        name = key[0] if isinstance(key, tuple) else key
        variables[key] = checker.heap.variable_for(label.partition("#")[0], name)
        checker.has_widened = True
    checker.resized.add(variables[key])
    return checker.variable(variables[key], type_)


def column(checker: Context, label: str, key: Value, type_: Type) -> Var:
    """The variable for a part of that type, which may have been a constant until now."""
    arena = checker.heap.referents[label]
    for kind in (arena.constants[key].type if key in arena.constants else type_, type_):
        var = _variable(checker, label, key, kind if has_lists(arena) else list_of(kind))
    if has_lists(arena):
        _variable(checker, label, bounds_key(key), list_of(WHOLE))
    return var


def first_value(key: Value) -> Const | None:
    """That of a variable, unless it starts as 0 or empty."""
    return Const(list_of(WHOLE), (0,)) if isinstance(key, tuple) and key != COUNT else None


def _bounds(checker: Context, label: str, key: Value) -> Var:
    return checker.stored(checker.heap.referents[label].variables[bounds_key(key)])


def span(checker: Context, node: ast.AST, label: str, key: Value, slot: Expr) -> list[Expr]:
    """Where the slot's items start and stop."""
    places = slot, checker.op("+", node, slot, whole(1))
    return [checker.op("index", node, _bounds(checker, label, key), at) for at in places]


def _sliced(checker: Context, node: ast.AST, items: Expr, start: Expr, stop: Expr) -> Expr:
    return checker.op("slice", node, items, start, stop, whole(1))


def read(checker: Context, node: ast.AST, label: str, key: Value, slot: Expr) -> Expr:
    arena = checker.heap.referents[label]
    if key not in arena.variables:
        return arena.constants[key]
    items = checker.stored(arena.variables[key])
    if not has_lists(arena):
        return checker.op("index", node, items, slot)
    return replace(
        _sliced(checker, node, items, *span(checker, node, label, key, slot)), type=items.type
    )


def write(checker: Context, node: ast.AST, label: str, key: Value, slot: Expr, value: Expr) -> None:
    items = column(checker, label, key, value.type)
    if not has_lists(checker.heap.referents[label]):
        _set(checker, node, items, checker.op("replace", node, items, slot, value))
        return
    slot, value = checker.held(node, slot), checker.held(node, value)
    start, stop = (checker.held(node, at) for at in span(checker, node, label, key, slot))
    head = checker.op("concatenate", node, _sliced(checker, node, items, whole(0), start), value)
    tail = _sliced(checker, node, items, stop, checker.op("len", node, items))
    _set(checker, node, items, checker.op("concatenate", node, head, tail))
    bounds, at = _bounds(checker, label, key), checker.temporary(WHOLE)
    gain = checker.op("-", node, checker.op("len", node, value), checker.op("-", node, stop, start))
    shift = checker.op("if", node, checker.op(">", node, at, slot), gain, whole(0))
    places = checker.op("range", node, whole(0), checker.op("len", node, bounds), whole(1))
    moved = checker.op("+", node, checker.op("index", node, bounds, at), shift)
    _set(checker, node, bounds, Each(bounds.type, "list", (Clause(at, places, TRUE),), moved))


def _set(checker: Context, node: ast.AST, var: Var, value: Expr) -> None:
    checker.out.append(Assign(var, value, checker.place(node)))


def add(checker: Context, node: ast.AST, label: str, parts: dict[Value, Expr]) -> Expr:
    """A reference to a new slot. `parts` are those that are not the same in every slot."""
    arena, count = checker.heap.referents[label], _variable(checker, label, COUNT, WHOLE)
    has_room = checker.op("<", node, count, whole(SLOTS))
    checker.out.append(Require(has_room, _FULL, checker.place(node)))
    reference = checker.held(node, reference_at(checker, node, label, count))

    def extend(items: Var, more: Expr) -> None:
        _set(checker, node, items, checker.op("concatenate", node, items, more))

    for key, part in parts.items():
        items = column(checker, label, key, part.type)
        extend(items, part if has_lists(arena) else checker.op("list", node, part))
        if has_lists(arena):
            end = checker.op("len", node, items)
            extend(_bounds(checker, label, key), checker.op("list", node, end))
    _set(checker, node, count, checker.op("+", node, count, whole(1)))
    return reference
