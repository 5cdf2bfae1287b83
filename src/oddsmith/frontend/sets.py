"""Sets and counters, which are lists with a role.

A set is the sorted list of its items. A counter is the list of all that it has counted.
"""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.allocation import reachable
from oddsmith.frontend.referents import RECORD, NeedsReferencesError
from oddsmith.ir.nodes import Clause, Each, Expr, whole
from oddsmith.ir.types import WHOLE

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

SET, COUNTER = "set", "counter"
SET_METHODS = {
    "union": "|",
    "intersection": "&",
    "difference": "-",
    "issubset": "<=",
    "issuperset": ">=",
}


def with_role(expr: Expr, role: str) -> Expr:
    return replace(expr, type=replace(expr.type, role=role))


def set_of(checker: "ExpressionChecker", node: ast.AST, items: Expr) -> Expr:
    check_countable(checker, node, items)
    kinds = checker.op("kinds", node, items)
    return with_role(checker.op("drop_highest", node, kinds, whole(0)), SET)


def check_countable(checker: "ExpressionChecker", node: ast.AST, items: Expr) -> None:
    """Equal items must be one label, as those that never change are."""
    if not items.type.is_flat_list:
        raise NeedsReferencesError("these items cannot be told apart here. Use numbers or labels.")
    if items.type.element.role not in ("", RECORD):
        referents = checker.heap.referents
        if not all(referents[x].is_interned for x in reachable(checker, node, items)):
            raise InputError(
                "lists made from variables cannot be counted. Write each in round brackets: (x, y)."
            )


def combine(checker: "ExpressionChecker", name: str, node: ast.AST, a: Expr, b: Expr) -> Expr:
    """The operator on two sets."""
    if name in (">=", ">"):
        return combine(checker, name.replace(">", "<"), node, b, a)
    if name == "|":
        return set_of(checker, node, checker.arithmetic("+", node, a, b))
    if name == "^":
        halves = combine(checker, "-", node, a, b), combine(checker, "-", node, b, a)
        return combine(checker, "|", node, *halves)
    var = checker.temporary(a.type.element)
    is_shared = checker.contains(node, b, var)
    if name in ("&", "-"):
        is_kept = is_shared if name == "&" else checker.op("not", node, is_shared)
        return with_role(Each(a.type, "list", (Clause(var, a, is_kept),), var), SET)
    if name not in ("<=", "<"):
        raise InputError(f"{name} cannot take sets. They have | & - ^ and the comparisons.")
    is_within = checker.each("all", node, var, a, is_shared)
    if name == "<=":
        return is_within
    return checker.op("and", node, is_within, checker.op("!=", node, a, b))


def count_of(checker: "ExpressionChecker", node: ast.AST, items: Expr, item: Expr) -> Expr:
    var = checker.temporary(items.type.element)
    return checker.each("sum", node, var, items, checker.compare("==", node, var, item))


def combine_counts(
    checker: "ExpressionChecker", name: str, node: ast.AST, a: Expr, b: Expr
) -> Expr:
    """`+`, `-` or `&` on two counters. The keys that stay keep their order."""
    if name == "+":
        return with_role(checker.op("concatenate", node, a, b), COUNTER)
    at = checker.temporary(WHOLE)
    item = checker.op("index", node, a, at)
    so_far = count_of(checker, node, checker.sliced(node, a, stop=at), item)
    wanted = count_of(checker, node, b, item)
    if name == "-":
        wanted = checker.op("-", node, count_of(checker, node, a, item), wanted)
    places = checker.op("range", node, whole(0), checker.op("len", node, a), whole(1))
    kept = Clause(at, places, checker.op("<", node, so_far, wanted))
    return Each(a.type, "list", (kept,), item)
