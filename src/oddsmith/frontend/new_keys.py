"""Finds the tables that start with keys and gain others, so that the next check makes mappings."""

import ast
from itertools import chain

from oddsmith.frontend.context import Context
from oddsmith.frontend.effects import nodes_in
from oddsmith.frontend.references import targets_of
from oddsmith.frontend.referents import RECORD, NeedsReferencesError
from oddsmith.ir.nodes import Expr
from oddsmith.ir.types import LABEL, WHOLE, Value


def will_change_keys(checker: Context, owner: ast.expr, remedy: str) -> NeedsReferencesError:
    """The error stands if the table has no name of its own, or is a record of several kinds."""
    if isinstance(owner, ast.Name):
        checker.heap.needs.rekeyed.add(owner.id)
    return NeedsReferencesError(f"this table keeps its keys. {remedy}")


def check_key(checker: Context, owner: ast.expr, table: Expr, key: Expr) -> None:
    """For `owner[key] = value`. A key that varies may be new if the rules allow for its absence."""
    if not isinstance(owner, ast.Name) or owner.id in checker.heap.needs.rekeyed:
        return
    if not (key.is_constant or _is_asked_for(checker, owner.id)):
        return
    if (keys := _keys(checker, owner, table)) is None:
        return
    if key.is_constant and not key.params:
        is_new = checker.value_if_defined(key) not in keys
    else:
        is_new = _is_asked_for(checker, owner.id) and (
            key.type != LABEL or not keys.issuperset(checker.possible(owner, key))
        )
    if is_new:
        raise will_change_keys(checker, owner, "Give it every key at the start.")


def check_kind(checker: Context, owner: ast.Name, table: Expr, key: Expr) -> None:
    """For a table of numbers that gains a label as a key, or the other way round."""
    if {table.type.key, key.type} == {WHOLE, LABEL} and not (key.type.role or table.type.has_role):
        checker.heap.needs.mixed_keys.add(owner.id)
        raise will_change_keys(checker, owner, "Give it every key at the start.")


def _keys(checker: Context, node: ast.AST, table: Expr) -> set[Value] | None:
    """Those that it is sure to have, if it is a table and they are known yet."""
    if table.type.role == RECORD:
        found = [set(referent.keys) for referent in targets_of(checker, node, table).values()]
        return set.intersection(*found) if found else None
    if table.type.kind == "table" and (keys := checker.op("keys", node, table)).is_constant:
        return set(checker.value(keys))
    return None


def _is_asked_for(checker: Context, name: str) -> bool:
    """Whether the rules have `name.get(...)` or `in name`."""
    for node in nodes_in(chain(*checker.bodies.values())):
        match node:
            case ast.Call(ast.Attribute(ast.Name(table), "get")) | ast.Compare(
                _, [ast.In() | ast.NotIn()], [ast.Name(table)]
            ) if table == name:
                return True
    return False
