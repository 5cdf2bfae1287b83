"""Checks comprehensions. One that draws nothing stays an expression; one that draws is a loop."""

import ast
from dataclasses import replace

from oddsmith.errors import InputError
from oddsmith.frontend.aliasing import followed_names
from oddsmith.frontend.allocation import contained
from oddsmith.frontend.context import NESTED_IS_CONSTANT, need
from oddsmith.frontend.expressions import ExpressionChecker, gathered_type
from oddsmith.frontend.generators import Let
from oddsmith.frontend.iteration import (
    Source,
    as_one_value,
    check_stream,
    gives_pairs,
    indexes,
    is_never_entered,
    item_of,
    matched,
)
from oddsmith.frontend.piles import is_pile
from oddsmith.frontend.referents import NeedsReferencesError, is_reference
from oddsmith.frontend.syntax import mutated_name
from oddsmith.ir.nodes import (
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
from oddsmith.ir.types import UNKNOWN, WHOLE

Comprehension = ast.ListComp | ast.GeneratorExp
_Step = tuple[list[Statement], Clause, list[Statement]]  # with what its items and condition emit


class _NoItemsError(Exception):
    """Ends the check of a comprehension that has nothing to go through."""


def check_comprehension(
    checker: ExpressionChecker, node: Comprehension, gather: str, wanted: Expr | None
) -> Expr:
    """With `wanted`, what is gathered is whether each item equals it."""
    outer_names = dict(checker.frame.names)
    _refuse_changes_to_source(checker, node)
    try:
        steps = [_clause(checker, each, each is node.generators[0]) for each in node.generators]
        with checker.capture() as before_item:
            item = _item(checker, node, gather, wanted)
    except _NoItemsError:
        return _gathered(checker, node, gather, checker.display(node, []))
    finally:
        checker.frame.names = outer_names
    checker.limits.check("nesting", 8 * len(steps))
    checker.out += steps[0][0]
    steps[0][0].clear()
    if not before_item and not any(before or between for before, _, between in steps):
        clauses = tuple(clause for _, clause, _ in steps)
        each = Each(gathered_type(gather, item), gather, clauses, item, True, checker.place(node))
        if not (each.type.is_single or each.type.is_flat_list or each.is_constant):
            raise NeedsReferencesError(NESTED_IS_CONSTANT)
        return each
    if gather in ("list", "sum") or (
        gather in ("any", "all") and isinstance(node, ast.GeneratorExp)
    ):
        pool = _as_pool(checker, node, steps, before_item, item) if gather == "list" else None
        return pool or _loop(checker, node, gather, steps, before_item, item)
    items = _as_pool(checker, node, steps, before_item, item)
    items = items or _loop(checker, node, "list", steps, before_item, item)
    return _gathered(checker, node, gather, items)


def for_each_table(
    checker: ExpressionChecker, node: Comprehension, gather: str, wanted: Expr | None
) -> Expr | None:
    """`any(u.hp > 0 for u in (a, b))` of tables that change, where no list can be made of them."""
    match node.generators:
        case [ast.comprehension(ast.Name(name), ast.Tuple(parts) | ast.List(parts), [])] if (
            not checker.frame.may_draw and all(isinstance(part, ast.Name) for part in parts)
        ):
            tables = [checker.reference(part) for part in parts]
        case _:
            return None
    if not any(map(is_pile, tables)):
        return None
    items = []
    for table in tables:
        with checker.naming({name: table}):
            items.append(_item(checker, node, gather, wanted))
    return _gathered(checker, node, gather, checker.display(node, items))


def _gathered(checker: ExpressionChecker, node: ast.AST, gather: str, listed: Expr) -> Expr:
    var = checker.temporary(listed.type.element)
    return listed if gather == "list" else checker.each(gather, node, var, listed, var)


def _item(
    checker: ExpressionChecker, node: Comprehension, gather: str, wanted: Expr | None
) -> Expr:
    if wanted:
        return checker.compare("==", node, checker.expression(node.elt), wanted)
    if gather != "list":
        checks = {"any": checker.condition, "all": checker.condition, "sum": checker.number_of}
        return checks.get(gather, checker.ordered)(node.elt)
    before, needs = len(checker.heap.made), checker.heap.needs
    item = contained(checker, node.elt)
    if item.type.role and (made := checker.heap.made[before:]):  # each needs a referent of its own
        if needs.can_unroll(checker.site(node)):
            needs.unrolled.add(checker.site(node))
        else:
            needs.many.update(site for _, site in made)
    return item


def _refuse_changes_to_source(checker: ExpressionChecker, node: Comprehension) -> None:
    sources = (followed_names(clause.iter, checker.functions) for clause in node.generators)
    if checker.frame.popped and set().union(*sources) & set(map(mutated_name, ast.walk(node))):
        raise InputError(
            "this changes the list that it goes through. Count the passes instead, as in "
            "[xs.pop() for _ in range(3)]."
        )


def _clause(checker: ExpressionChecker, generator: ast.comprehension, is_first: bool) -> _Step:
    with checker.capture() as before:
        var, items = _bind_targets(checker, generator, is_first)
    checker.clause_variables.add(var.name)
    checker.bound += (*before, For(var, items, ()))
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


def _bind_targets(
    checker: ExpressionChecker, generator: ast.comprehension, is_first: bool
) -> tuple[Var, Expr]:
    """Give the names after `for` their meanings. Returns the clause's variable and its items."""
    node = generator.iter
    match generator.target, node:
        case ast.Name(name), Let([part]):
            checker.frame.names[name] = checker.once(part, checker.expression(part))
            return checker.temporary(WHOLE), checker.op("range", node, whole(0), whole(1), whole(1))
    stream = (
        check_stream(checker, node)
        if gives_pairs(checker, node)
        else Source(node, checker.items(node, "'for'"))
    )
    # Leaving the comprehension out must not lose a draw that its items have already made.
    if is_first and not checker.out and is_never_entered(checker, stream):
        raise _NoItemsError
    if isinstance(stream, Source):
        var = checker.temporary(stream.items.type.element)
        _bind(checker, generator.target, var, stream.items)
        return var, stream.items
    at = checker.temporary(WHOLE)
    for target, taken in matched(generator.target, stream):
        value = as_one_value(checker, target, taken, lambda part: item_of(checker, node, part, at))
        _bind(checker, target, value, taken.items if isinstance(taken, Source) else None)
    return at, indexes(checker, node, stream)


def _bind(checker: ExpressionChecker, target: ast.expr, value: Expr, rows: Expr | None) -> None:
    """Several names can share a row of a constant list of lists, whose lengths are known now."""
    match target:
        case ast.Name(name):
            checker.frame.names[name] = value
        case ast.Tuple(parts) | ast.List(parts) if is_reference(value) or value.type == UNKNOWN:
            if value.type.parts and len(value.type.parts) != len(parts):
                raise InputError(f"each tuple must have {len(parts)} items, one for each name.")
            for at, part in enumerate(parts):
                _bind(checker, part, checker.index(part, value, whole(at)), None)
        case ast.Tuple(parts) | ast.List(parts) if rows is not None and rows.is_constant:
            need(value, value.type.kind == "list", "assigning several names", "a list")
            if any(len(row) != len(parts) for row in checker.value(rows)):
                raise InputError(f"each row must have {len(parts)} items, one for each name.")
            for at, part in enumerate(parts):
                _bind(checker, part, checker.index(part, value, whole(at)), None)
        case _:
            raise InputError(
                "these items cannot be taken apart. Write one name after 'for', or go through "
                "two lists with zip(xs, ys)."
            )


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
            and not roll.law
            and clause.condition == TRUE
            and not any(clause.var.name in part.reads for part in roll.inputs.values())
        ):
            pool = checker.temporary(gathered_type("list", item))
            count = checker.op("len", node, clause.items)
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
        settles = item if gather == "any" else checker.op("not", node, item)
        add = If(settles, (Assign(result, found, place), Leave(label)))
    body: Block = (*before_item, add)
    for before, clause, between in reversed(steps):
        body = body if clause.condition == TRUE else (*between, If(clause.condition, body))
        body = (*before, For(clause.var, clause.items, body, place))
    checker.out.append(Assign(result, start, place))
    checker.out += body if isinstance(add, Assign) else [Scope(label, body)]
    return result
