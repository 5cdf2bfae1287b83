"""Caps a list of tallies that only rise, at the count past which no test tells them apart."""

import math
from dataclasses import replace

from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Each,
    Expr,
    If,
    Op,
    Statement,
    Var,
    assigned_in,
    expressions_of,
    walk,
    whole,
)
from oddsmith.ir.passes.editing import Reshaping, edited, is_var, operands
from oddsmith.ir.types import WHOLE, list_of

# How far above its bound a tally must get to settle a test for good.
_SETTLED_ABOVE = {">=": 0, "<": 0, ">": 1, "<=": 1, "==": 1, "!=": 1}


def cap_tallies(game: Block, context: Reshaping) -> Block:
    for var in assigned_in(game).values():
        if var.type == list_of(WHOLE) and any(_rise(s, var, context) for s in walk(game)):
            game = _capped(game, var, context)
    return game


def _rise(statement: Statement, tallies: Var, context: Reshaping) -> Op | None:
    """The new list, if the statement is `tallies[i] += 1` or adds another constant above 0."""
    if not (isinstance(statement, Assign) and isinstance(statement.value, Op)):
        return None
    args = operands(statement.value, "replace") if statement.var == tallies else ()
    added = operands(args[2], "+") if args[:1] == (tallies,) else ()
    is_own = added and operands(added[0], "index") == args[:2]
    return statement.value if is_own and (context.value(added[1]) or 0) > 0 else None


def _capped(game: Block, tallies: Var, context: Reshaping) -> Block:
    def is_tally(expr: Expr, names: set[str]) -> bool:
        if isinstance(expr, Each) and expr.gather in ("min", "max") and len(expr.clauses) == 1:
            (clause,) = expr.clauses
            return expr.parts == (tallies, TRUE, clause.var)
        if (args := operands(expr, "index")) and is_var(args[0], tallies):
            return not args[1].reads & names
        return isinstance(expr, Var) and expr.type == WHOLE and expr.name in names

    def needed(expr: Expr, names: set[str], is_test: bool = False) -> float:
        """The least cap that leaves the expression's value as it is. `names` hold tallies."""
        if not expr.reads & names or operands(expr, "len") == (tallies,):
            return 1
        if is_tally(expr, names) or isinstance(expr, Var):
            return 1 if is_test and expr.type == WHOLE else math.inf
        if isinstance(expr, Op) and expr.name in _SETTLED_ABOVE and is_tally(expr.args[0], names):
            bound = context.value(expr.args[1])
            return math.inf if bound is None else math.ceil(bound) + _SETTLED_ABOVE[expr.name]
        if isinstance(expr, Each) and len(expr.clauses) == 1 and expr.parts[0] == tallies:
            inner = names | {expr.clauses[0].var.name}
            test = needed(expr.parts[1], inner, True)
            return max(test, needed(expr.item, inner, expr.gather in ("any", "all")))
        return max(needed(part, names, bool(operands(expr, "not"))) for part in expr.parts)

    cap: float = 1
    for statement in walk(game):
        rise = _rise(statement, tallies, context)
        for expr in rise.args[1:2] if rise else expressions_of(statement):
            cap = max(cap, needed(expr, {tallies.name}, isinstance(statement, If)))

    def change(statement: Statement) -> Block | None:
        if not (rise := _rise(statement, tallies, context)):
            return None
        item = Op(WHOLE, "min", (rise.args[2], whole(int(cap))))
        return (Assign(tallies, replace(rise, args=(*rise.args[:2], item)), rise.place),)

    return game if cap == math.inf else edited(game, change)
