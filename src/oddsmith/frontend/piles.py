"""Piles: tables whose keys the params fix and whose values change.

A pile's variable holds the list of its values. Reading the variable gives the operation
`table(keys, values)`, which each use takes apart again, so the back ends see only lists.
"""

import ast
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeGuard

from oddsmith.errors import InputError
from oddsmith.frontend.referents import NeedsReferencesError
from oddsmith.ir.nodes import TRUE, Clause, Const, Each, Expr, Op, Var, whole
from oddsmith.ir.types import WHOLE, Table, Type, Value, list_of, show, type_of

if TYPE_CHECKING:
    from oddsmith.frontend.context import Context


def is_pile(expr: Expr) -> TypeGuard[Op]:
    return isinstance(expr, Op) and expr.name == "table" and not expr.is_constant


@dataclass(frozen=True)
class Pile:
    """How a variable holds a pile."""

    keys: tuple[Value, ...]

    def stored_type(self, type_: Type) -> Type:
        return list_of(type_.element)

    def read(self, var: Var, type_: Type) -> Expr:
        return Op(Type("table", type_.item, type_.key), "table", (_listed(self.keys, type_), var))

    def write(self, checker: "Context", node: ast.AST, table: Expr) -> Expr:
        """The table's values, in the order of this pile's keys."""
        if is_pile(table):
            found = [checker.value(table.args[0])]
        else:
            found = [tuple(option) for option in checker.possible(node, table)]
        for keys in found:
            if set(keys) != set(self.keys):
                raise InputError(
                    f"a table that changes keeps its keys, {show(self.keys)[:80]}, but this has "
                    f"{show(keys)[:80]}. Write every key each time, with 0 where there is none."
                )
        if table.is_constant:
            values = checker.value(table)
            return Const(list_of(table.type.element), tuple(values[key] for key in self.keys))
        if found == [self.keys]:
            return checker.op("values", node, table)
        keys = _listed(self.keys, table.type)
        key = checker.temporary(keys.type.element)
        item = checker.op("look_up", node, table, key)
        return Each(list_of(item.type), "list", (Clause(key, keys, TRUE),), item)


def _listed(keys: tuple[Value, ...], table: Type) -> Const:
    return Const(list_of(table.key) if table.key and table.key.parts else type_of(keys), keys)


def position(checker: "Context", node: ast.AST, pile: Op, key: Expr) -> Expr:
    """Where the pile's list has the value for the key."""
    positions = _positions(checker, pile)
    if isinstance(key, Const):
        if key.value not in positions.value:
            raise InputError(
                f"this table has no key {show(key.value)}, and cannot gain one. Give it every key "
                "at the start, with 0 where there is none."
            )
        return whole(positions.value[key.value])
    return checker.op("look_up", node, positions, key)


def _positions(checker: "Context", pile: Op) -> Const:
    table = Table((key, at) for at, key in enumerate(checker.value(pile.args[0])))
    key = pile.args[0].type.element
    return Const(Type("table", WHOLE, key) if key.parts else type_of(table), table)


def on_piles(checker: "Context", name: str, node: ast.AST, *args: Expr) -> Expr:
    """An operation that has a pile among its operands, as operations on the pile's lists."""
    pile = next(arg for arg in args if is_pile(arg))
    keys, values = pile.args
    match name, args:
        case "keys", _:
            return keys
        case "values", _:
            return values
        case "len", _:
            return checker.op("len", node, keys)
        case "has", (_, key):
            return checker.op("has", node, _positions(checker, pile), key)
        case "look_up", (_, key):
            return checker.op("index", node, values, position(checker, node, pile, key))
        case "get", (table, key, default) if table is pile:
            positions = _positions(checker, pile)
            value = checker.op("index", node, values, checker.op("look_up", node, positions, key))
            return checker.op("if", node, checker.op("has", node, positions, key), value, default)
        case "if", (test, *choices):
            like = Pile(checker.value(keys))
            yes, no = (like.write(checker, node, choice) for choice in choices)
            return checker.op("table", node, keys, checker.op("if", node, test, yes, no))
    raise NeedsReferencesError(
        "a table that changes cannot be part of a list or another table. Give each its own name."
    )
