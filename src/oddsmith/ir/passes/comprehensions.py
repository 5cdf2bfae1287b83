"""Puts each reading of a list in one form: a comprehension straight over the list."""

from dataclasses import replace
from functools import partial

from oddsmith.ir.nodes import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Clause,
    Each,
    Expr,
    For,
    If,
    Op,
    Statement,
    Var,
    assigned_in,
    rewrite,
    subexpressions,
    walk,
    whole,
)
from oddsmith.ir.passes.editing import (
    Reshaping,
    edited,
    gathered,
    is_var,
    live_after,
    live_on_entry,
    operands,
    substituted,
    with_reads,
)
from oddsmith.ir.types import BOOLEAN, WHOLE

_LARGEST_TERM = 200  # in nodes; branches in a row double a term's size


def loops_as_sums(game: Block, context: Reshaping) -> Block:
    """A loop over a list that only adds to whole numbers becomes a sum for each of them."""

    def change(loop: Statement) -> Block | None:
        if not isinstance(loop, For) or loop.value.is_constant or operands(loop.value, "range"):
            return None
        if not all(isinstance(s, Assign | If) for s in walk(loop.body)):
            return None
        assigned = assigned_in((loop,))
        lasting = live_after(loop, game) | (live_on_entry(loop.body) - {loop.var.name})
        totals = [var for name, var in assigned.items() if name in lasting]
        if not totals or loop.var in totals or any(var.type != WHOLE for var in totals):
            return None
        terms = _terms(loop.body, dict.fromkeys(totals, whole(0)), totals, context)
        if terms is None or loop.value.reads & assigned.keys():
            return None
        done = []
        for var in totals:
            item = context.fresh(loop.var.type)
            added = gathered(
                "sum", WHOLE, item, loop.value, substituted(terms[var], {loop.var: item})
            )
            if added.reads & assigned.keys():
                return None
            done.append(Assign(var, Op(WHOLE, "+", (var, added)), loop.place))
        return tuple(done)

    return edited(game, change)


def _terms(
    block: Block, start: dict[Var, Expr], totals: list[Var], context: Reshaping
) -> dict[Var, Expr] | None:
    """What one pass adds to each total, and the value that it gives each other variable."""
    terms = dict(start)
    for statement in block:
        assert isinstance(statement, Assign | If)
        values = {var: term for var, term in terms.items() if var not in totals}
        value = substituted(statement.value, values)
        if isinstance(statement, If):
            yes, no = (
                _terms(body, terms, totals, context)
                for body in (statement.body, statement.otherwise)
            )
            if yes is None or no is None:
                return None
            for var in yes | no:
                sides = yes.get(var, var), no.get(var, var)
                is_same = sides[0] == sides[1] and context.is_total(value)
                terms[var] = sides[0] if is_same else Op(var.type, "if", (value, *sides))
        elif statement.var not in totals:
            if not context.is_total(value) or value.type != statement.var.type:
                return None
            terms[statement.var] = value
        elif isinstance(value, Op) and value.name in ("+", "-"):
            if not is_var(value.args[0], statement.var):
                return None
            terms[statement.var] = replace(value, args=(terms[statement.var], value.args[1]))
        else:
            return None
        if any(term.size > _LARGEST_TERM for term in terms.values()):
            return None
    return terms


def fuse_comprehensions(game: Block, context: Reshaping) -> Block:
    return with_reads(game, partial(_fused, context))


def _fused(context: Reshaping, expr: Expr) -> Expr:
    """The expression with no list between two comprehensions, from the inside out."""
    if expr.is_constant:
        return expr
    expr = rewrite(expr, lambda part: None if part is expr else _fused(context, part))
    if (args := operands(expr, "len")) and (inner := _mapping(args[0], context)):
        return replace(inner, type=WHOLE, gather="sum", item=whole(1))
    if not isinstance(expr, Each) or len(expr.clauses) > 1:
        return expr
    (outer,) = expr.clauses
    if (
        expr.gather == "sum"
        and expr.type == WHOLE
        and (two := operands(outer.items, "concatenate"))
    ):
        sums = (replace(expr, clauses=(replace(outer, items=items),)) for items in two)
        return Op(WHOLE, "+", tuple(_fused(context, each) for each in sums))
    if not (inner := _mapping(outer.items, context)):
        return _zipped(expr, context)
    (clause,) = inner.clauses
    test, item = (substituted(part, {outer.var: inner.item}) for part in expr.parts[1:])
    if test.size + item.size > _LARGEST_TERM or test.type != BOOLEAN:
        return expr
    if clause.condition != TRUE:
        both = Op(BOOLEAN, "if", (clause.condition, test, FALSE))
        test = clause.condition if test == TRUE else both
    return replace(expr, clauses=(Clause(clause.var, clause.items, test),), item=item)


def _mapping(expr: Expr, context: Reshaping) -> Each | None:
    """The expression, if it is a list comprehension of one clause that cannot fail at any item."""
    if not isinstance(expr, Each) or expr.gather != "list" or len(expr.clauses) > 1:
        return None
    is_plain = expr.reads and expr.item.type == expr.type.element
    return expr if is_plain and all(map(context.is_total, expr.parts[1:])) else None


def _zipped(each: Each, context: Reshaping) -> Each:
    """`zip` of comprehensions over one constant list is a comprehension over that list."""
    (clause,) = each.clauses
    accesses = (part for part in subexpressions(each) if operands(part, "index"))
    mappings = {
        access: inner
        for access in accesses
        if access.parts[1] == clause.var and (inner := _mapping(access.parts[0], context))
    }
    if not mappings or any(inner.parts[1] != TRUE for inner in mappings.values()):
        return each
    first = next(iter(mappings.values())).clauses[0]
    items = context.value(first.items)
    if items is None or context.value(clause.items) != range(len(items)):
        return each
    if any(inner.clauses[0].items != first.items for inner in mappings.values()):
        return each
    var = context.fresh(first.var.type)
    changes = {at: substituted(m.item, {m.clauses[0].var: var}) for at, m in mappings.items()}
    test, item = (substituted(part, changes) for part in each.parts[1:])
    if clause.var.name in test.reads | item.reads:
        return each
    return replace(each, clauses=(Clause(var, first.items, test),), item=item)
