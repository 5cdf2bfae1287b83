"""Sees through names, so that the other passes find a list's reads however they were phrased.

A constant, a copy or a view of a list is written out where it is read. What is then unread goes.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Chance,
    Clause,
    Draw,
    Each,
    Expr,
    For,
    If,
    Loop,
    Scope,
    Statement,
    Var,
    assigned_in,
    rewrite,
    target_of,
    walk,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.passes.editing import Reshaping, asked_in, labels_left, operands, substituted
from oddsmith.ir.passes.rewards import REWARD
from oddsmith.ir.passes.slicing import live_before
from oddsmith.ir.types import Value

_Known: TypeAlias = dict[str, Expr]  # what each variable is sure to equal
_LARGEST_CONSTANT = 2**15
_LARGEST_VIEW = 60  # in nodes; it keeps views of views from doubling in size


def renamed_when_rebound(game: Block, context: Reshaping) -> Block:
    """A list that is given a new value outside every block, as by `xs.sort()`, gets a new name."""
    done: list[Statement] = []
    names: dict[str, Var] = {}
    seen: set[str] = set()

    def read(expr: Expr) -> Expr | None:
        if isinstance(expr, Var) and expr.name in names:
            return replace(expr, name=names[expr.name].name)
        return None if expr.reads & names.keys() else expr

    def renamed(statement: Statement) -> Statement:
        statement = with_expressions(statement, partial(rewrite, change=read))
        statement = with_blocks(statement, lambda block: tuple(map(renamed, block)))
        if isinstance(statement, Assign | Draw | For) and statement.var.name in names:
            return replace(statement, var=names[statement.var.name])
        return statement

    for statement in game:
        changed = renamed(statement) if names else statement
        var = target_of(statement)
        if isinstance(changed, Assign | Draw) and var and var.name in seen:
            names[var.name] = context.fresh(var.type, var.name)
            changed = replace(changed, var=names[var.name])
        seen |= {name for name, v in assigned_in((statement,)).items() if v.type.is_flat_list}
        done.append(changed)
    return tuple(done)


def propagate_copies(game: Block, context: Reshaping) -> Block:
    """A number that changes keeps its name, which shows a counter for what it is."""
    changes = Counter(var for s in walk(game) if (var := target_of(s)))
    counters = {var.name for var, count in changes.items() if count > 1 and var.type.is_single}
    return _propagated(game, {}, counters, context)


def _propagated(block: Block, known: _Known, counters: set[str], context: Reshaping) -> Block:
    """Leaves in `known` what still holds at the block's end."""

    def read(expr: Expr) -> Expr | None:
        if isinstance(expr, Var) and expr.name in known:
            return _with_new_names(known[expr.name], context)
        if (args := operands(expr, "if")) and (holds := context.value(args[0])) is not None:
            taken = args[1 if holds else 2]
            return rewrite(taken, read) if taken.type == expr.type else None
        return None

    def inner(body: Block) -> Block:
        return _propagated(body, dict(known), counters, context)

    done = []
    for statement in block:
        changed = with_expressions(statement, partial(rewrite, change=read))
        if isinstance(statement, If | Scope):
            changed = with_blocks(changed, inner)
        _forget(known, statement)
        if isinstance(statement, For | Loop):
            changed = with_blocks(changed, inner)
        if isinstance(changed, Assign) and _is_worth_writing_out(changed, counters, context):
            known[changed.var.name] = changed.value
        done.append(changed)
    return tuple(done)


def _forget(known: _Known, statement: Statement) -> None:
    """A view that summarises a list is also kept by name over a draw, so that states can merge."""
    changed = assigned_in((statement,)).keys()
    draws = any(isinstance(s, Draw | Chance) for s in walk((statement,)))
    for name, value in list(known.items()):
        if name in changed or value.reads & changed or (draws and not _is_part(value)):
            del known[name]


def _is_part(value: Expr) -> bool:
    if args := operands(value, "slice", *RANKINGS):
        return _is_part(args[0]) and all(arg.is_constant for arg in args[1:])
    return value.is_constant or isinstance(value, Var)


def _is_worth_writing_out(assign: Assign, counters: set[str], context: Reshaping) -> bool:
    var, value = assign.var, assign.value
    if var.type != value.type or var == TURNS or value.reads & {var.name, TURNS.name}:
        return False
    if value.is_constant:
        return var.name not in counters and _fits(context.value(value))
    if isinstance(value, Var):
        return True
    is_view = var.type.is_flat_list and not operands(value, "list")
    return is_view and value.size <= _LARGEST_VIEW and context.is_total(value)


def _fits(value: Value) -> bool:
    """Constants are exact at any size, so a large one keeps its name and can still overflow."""
    if isinstance(value, tuple | range):
        return len(value) < _LARGEST_CONSTANT and all(map(_fits, value))
    return value is not None and (isinstance(value, str | dict) or abs(value) < _LARGEST_CONSTANT)


def _with_new_names(expr: Expr, context: Reshaping) -> Expr:
    """A copy whose comprehensions have variables of their own, so that it can stand anywhere."""

    def each(part: Expr) -> Expr | None:
        if not isinstance(part, Each):
            return None
        new = {c.var: context.fresh(c.var.type) for c in part.clauses}

        def copied(inside: Expr) -> Expr:
            return rewrite(substituted(inside, new), each)

        clauses = (Clause(new[c.var], copied(c.items), copied(c.condition)) for c in part.clauses)
        return replace(part, clauses=tuple(clauses), item=copied(part.item))

    return rewrite(expr, each)


def drop_unread(game: Block, context: Reshaping) -> Block:
    """Drops each assignment that cannot fail and whose value is never read."""
    asked = asked_in(game)

    def is_idle(assign: Assign, live: frozenset[str]) -> bool:
        if assign.var.name in live or assign.var in (TURNS, REWARD):
            return False
        value = assign.value
        return _fits(context.value(value)) if value.is_constant else context.is_total(value)

    def kept(block: Block, live: frozenset[str], labels: dict[int, frozenset[str]]) -> Block:
        done: list[Statement] = []
        for statement in reversed(block):
            if isinstance(statement, Assign) and is_idle(statement, live):
                continue
            before = live_before((statement,), live, labels, {})
            if isinstance(statement, Loop):  # `repeat` ends the turns with no statement to say so.
                before |= live
            inside = partial(
                kept,
                live=live | before if isinstance(statement, For | Loop) else live,
                labels=labels | {statement.label: live} if isinstance(statement, Scope) else labels,
            )
            done.append(with_blocks(statement, inside))
            live = before
        return tuple(reversed(done))

    return kept(game, asked, dict.fromkeys(labels_left(game), asked))
