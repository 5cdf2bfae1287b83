"""Checks comprehensions. One that draws nothing stays an expression; one that draws is a loop."""

import ast
from dataclasses import replace

from oddsmith.errors import InputError
from oddsmith.language.expressions import ExpressionChecker, gathered_type
from oddsmith.language.program import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Clause,
    Draw,
    Each,
    Expr,
    For,
    If,
    Leave,
    Scope,
    Statement,
    Var,
    whole,
)
from oddsmith.language.types import BOOLEAN, WHOLE

Comprehension = ast.ListComp | ast.GeneratorExp
_Step = tuple[list[Statement], Clause, list[Statement]]  # with what its items and condition emit


def check_comprehension(
    checker: ExpressionChecker, node: Comprehension, gather: str, wanted: Expr | None
) -> Expr:
    """With `wanted`, what is gathered is whether each item equals it."""
    outer_names = dict(checker.frame.names)
    try:
        steps = [_clause(checker, generator) for generator in node.generators]
        before_item, item = checker.branch(node.elt, gather in ("any", "all") and not wanted)
        item = checker.compare("==", node, item, wanted) if wanted else item
    finally:
        checker.frame.names = outer_names
    checker.limits.check("nesting", 8 * len(steps))
    checker.out += steps[0][0]
    steps[0][0].clear()
    if not before_item and not any(before or between for before, _, between in steps):
        clauses = tuple(clause for _, clause, _ in steps)
        each = Each(gathered_type(gather, item), gather, clauses, item, True, checker.place(node))
        if not (each.type.is_single or each.type.is_flat_list or each.is_constant):
            raise InputError(
                "lists of lists are constant: they cannot hold variables. Use flat lists."
            )
        return each
    if gather in ("list", "sum") or (
        gather in ("any", "all") and isinstance(node, ast.GeneratorExp)
    ):
        pool = _as_pool(checker, node, steps, before_item, item) if gather == "list" else None
        return pool or _loop(checker, node, gather, steps, before_item, item)
    items = _as_pool(checker, node, steps, before_item, item)
    items = items or _loop(checker, node, "list", steps, before_item, item)
    var = checker.temporary(item.type)
    return checker.each(gather, node, var, items, var)


def _clause(checker: ExpressionChecker, generator: ast.comprehension) -> _Step:
    with checker.capture() as before:
        items = checker.items(generator.iter, "'for'")
    var = checker.temporary(items.type.element)
    match generator.target:
        case ast.Name(name):
            checker.frame.names[name] = var
        case _:
            raise InputError("a comprehension takes one name after 'for'. Index it: pair[0].")
    between: list[Statement] = []
    condition: Expr = TRUE
    if tests := generator.ifs:
        test = (
            tests[0]
            if len(tests) == 1
            else ast.copy_location(ast.BoolOp(ast.And(), tests), tests[0])
        )
        between, condition = checker.branch(test, as_condition=True)
    return before, Clause(var, items, condition), between


def _as_pool(
    checker: ExpressionChecker,
    node: ast.AST,
    steps: list[_Step],
    before: list[Statement],
    item: Expr,
) -> Var | None:
    """`[d(6) for _ in range(n)]` as `dice(n, 6)`, which the solver need not enumerate."""
    match steps, before:
        case [(_, clause, [])], [Draw(var, roll, place)] if (
            var == item
            and roll.count is None
            and clause.condition == TRUE
            and not any(clause.var.name in part.reads for part in roll.inputs.values())
        ):
            pool = checker.temporary(gathered_type("list", item))
            count = checker.op("len", WHOLE, node, clause.items)
            checker.out.append(Draw(pool, replace(roll, count=count), place))
            return pool
    return None


def _loop(
    checker: ExpressionChecker,
    node: ast.AST,
    gather: str,
    steps: list[_Step],
    before_item: list[Statement],
    item: Expr,
) -> Var:
    result, place = checker.temporary(gathered_type(gather, item)), checker.place(node)
    label = checker.number("label")
    start: Expr
    add: Statement
    if gather in ("list", "sum"):
        start = whole(0) if gather == "sum" else checker.display(node, [])
        added = item if gather == "sum" else checker.display(node, [item])
        add = Assign(result, checker.arithmetic("+", node, result, added), place)
    else:
        start, found = (FALSE, TRUE) if gather == "any" else (TRUE, FALSE)
        settles = item if gather == "any" else checker.op("not", BOOLEAN, node, item)
        add = If(settles, (Assign(result, found, place), Leave(label)))
    body: Block = (*before_item, add)
    for before, clause, between in reversed(steps):
        body = body if clause.condition == TRUE else (*between, If(clause.condition, body))
        body = (*before, For(clause.var, clause.items, body, place))
    checker.out.append(Assign(result, start, place))
    checker.out += body if isinstance(add, Assign) else [Scope(label, body)]
    return result
