"""Compares records and tables by their contents, as Python compares dicts."""

import ast
from functools import reduce
from typing import TYPE_CHECKING

from oddsmith.frontend.classes import CLASS
from oddsmith.frontend.pairings import filled
from oddsmith.frontend.references import is_among, part_of, targets_of
from oddsmith.frontend.referents import COUNTS, RECORD, ROW, Referent
from oddsmith.ir.nodes import Const, Expr
from oddsmith.ir.types import BOOLEAN, LABEL, UNKNOWN, Value

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker


def equal_records(
    checker: "ExpressionChecker",
    node: ast.AST,
    a: Expr,
    b: Expr,
    outer: frozenset[frozenset[Value]] = frozenset(),
) -> Expr:
    """A record inside another with the same fields, which are `outer`, equals only itself."""
    left, right = targets_of(checker, node, a), targets_of(checker, node, b)
    holds = checker.op("==", node, a, b)
    shapes = {
        frozenset(x.keys): x.keys for x in left.values() for y in right.values() if _may_equal(x, y)
    }
    for shape, keys in shapes.items():
        if shape in outer:
            continue
        tests = [
            is_among(checker, node, side, [x for x in found if set(found[x].keys) == shape])
            for side, found in ((a, left), (b, right))
        ]
        for key in keys:
            one, other = part_of(checker, node, a, key), part_of(checker, node, b, key)
            tests.append(
                equal_records(checker, node, one, other, outer | {shape})
                if one.type.role == other.type.role == RECORD
                else checker.compare("==", node, one, other)
            )
        is_alike = reduce(lambda x, y: checker.op("and", node, x, y), tests)
        holds = checker.op("or", node, holds, is_alike)
    return holds


def equal_tables(checker: "ExpressionChecker", node: ast.AST, a: Expr, b: Expr) -> Expr:
    """For two of which one can gain keys. A Counter has 0 for a key that it lacks."""
    if any(side.type.key == UNKNOWN for side in (a, b)):
        return checker.op("not", node, checker.truth(node, a if b.type.key == UNKNOWN else b))
    text = "len(_a) == len(_b) and all(_key in _b and _a[_key] == _b[_key] for _key in _a)"
    if {a.type.role, b.type.role} <= {COUNTS, "counter"}:
        text = "all(_a[_key] == _b[_key] for _key in list(_a) + list(_b))"
    with checker.naming({"_a": a, "_b": b}):
        return checker.condition(filled(text, node))


def equal_to_optional_list(
    checker: "ExpressionChecker", node: ast.AST, a: Expr, b: Expr
) -> Expr | None:
    """For a list and a variable that may hold None in place of one. None for any other two."""
    items, other = (a, b) if b.type == LABEL and not b.is_constant else (b, a)
    is_list = items.type.is_flat_list or items.type.role == ROW
    if not (is_list and other.type == LABEL and "None" in checker.labels) or other.is_constant:
        return None
    if other.type.role != ROW:  # A later pass may find the lists that it is given.
        return Const(BOOLEAN, False) if set(checker.possible(node, other)) <= {"None"} else None
    sides = [side for side in (a, b) if side.type.role == ROW]
    lacks = [checker.op("==", node, side, Const(LABEL, "None")) for side in sides]
    is_same = checker.compare("==", node, checker.listing(node, a), checker.listing(node, b))
    if len(sides) == 1:
        return checker.op("and", node, checker.op("not", node, lacks[0]), is_same)
    either, both = (checker.op(name, node, *lacks) for name in ("or", "and"))
    return checker.op("if", node, either, both, is_same)


def _may_equal(x: Referent, y: Referent) -> bool:
    """Whether two records that they stand for can be equal without being one."""
    if CLASS in x.keys or set(x.keys) != set(y.keys) or (x is y and not x.is_arena):
        return False
    if x.is_interned and y.is_interned and x.keys == y.keys:
        return False
    fixed = (x.constants.keys() - x.variables.keys()) & (y.constants.keys() - y.variables.keys())
    pairs = ((x.constants[key], y.constants[key]) for key in fixed)
    return all(one.type.role or one.value == other.value for one, other in pairs)
