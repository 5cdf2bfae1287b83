"""Reshapes a program so that the solver carries as little as it can."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import assert_never

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Require,
    Scope,
    Statement,
    Var,
    assigned_in,
    blocks_of,
    can_leave,
    expressions_of,
    walk,
    with_blocks,
    with_expressions,
)

SAFE = frozenset(("+", "-", "*", "min", "max", "abs", "not", "==", "!=", "<", "<=", ">", ">="))
"""Operations that can fail only by overflow."""


def reads_of(statements: Iterable[Statement]) -> set[str]:
    return {name for s in statements for expr in expressions_of(s) for name in expr.reads}


def slice_for(blocks: list[Block], wanted: set[str]) -> list[Block]:
    """Only the statements that the wanted variables, or leaving the blocks, depend on."""
    scopes = {s.label for block in blocks for s in walk(block) if isinstance(s, Scope)}
    needed, kept_scopes = set(wanted), set[int]()

    def kept(block: Block) -> Block:
        statements = (with_blocks(statement, kept) for statement in block)
        return tuple(filter(matters, statements))

    def matters(statement: Statement) -> bool:
        match statement:
            case Assign(var) | Draw(var) | Chance(var):
                return var.name in needed
            case Choose():  # Even one that nothing reads may decide whether its loop ends.
                return True
            case Require(condition):
                return condition.reads <= needed
            case Leave(label):
                return label in kept_scopes or label not in scopes
            case For(var, _, body):
                return var.name in needed or bool(body)
            case If() | Loop() | Scope():
                return any(blocks_of(statement))
            case _:
                assert_never(statement)

    while True:
        sliced = [kept(block) for block in blocks]
        statements = [statement for block in sliced for statement in walk(block)]
        labels = {s.label for s in statements if isinstance(s, Scope)}
        if reads_of(statements) <= needed and labels <= kept_scopes:
            return sliced
        needed |= reads_of(statements)
        kept_scopes |= labels


def evaluate_early(game: Block) -> Block:
    """Work out `a + b` before `c` is drawn in `a + b + c`, so that the states merge in between."""
    names = (f"#early{number}" for number in count())

    def reorder(block: Block) -> Block:
        done: list[Statement] = []

        def hoist(expr: Expr, is_root: bool = False) -> Expr:
            if not (isinstance(expr, Op) and expr.name in SAFE):
                return expr
            expr = replace(expr, args=tuple(map(hoist, expr.args)))
            if is_root or len(expr.reads) < 2 or not all(map(_is_settled, expr.args)):
                return expr
            at = len(done)
            while at and _can_pass(done[at - 1], expr):
                at -= 1
            if not at:
                return expr
            while can_leave(tuple(done[at:])):  # a `break` may be there to prevent an overflow
                at += 1
            if not any(isinstance(s, Draw | Chance) for s in walk(tuple(done[at:]))):
                return expr
            done.insert(at, Assign(var := Var(expr.type, next(names)), expr, expr.place))
            return var

        for statement in block:
            changed = with_expressions(
                with_blocks(statement, reorder), partial(hoist, is_root=True)
            )
            done.append(changed)
        return tuple(done)

    return reorder(game)


def _is_settled(expr: Expr) -> bool:
    """Whether the expression is plain arithmetic on values that the state holds."""
    if isinstance(expr, Op) and expr.name in (*SAFE, "summary"):
        return all(map(_is_settled, expr.args))
    return not expr.parts


def _can_pass(statement: Statement, expr: Expr) -> bool:
    """Whether the expression has the same value before the statement as after it."""
    return not expr.reads & assigned_in((statement,)).keys()


def live_before(
    block: Block,
    live: frozenset[str],
    labels: dict[int, frozenset[str]],
    extra: dict[str, frozenset[str]],
) -> frozenset[str]:
    """The variables whose values matter at the start, given those that do at each way out.

    `extra` has what a pool's summaries read, by the name of the pool.
    """
    for statement in reversed(block):
        reads = reads_of([statement])
        match statement:
            case Assign(var) | Draw(var) | Chance(var) | Choose(var):
                live = live - {var.name} | extra.get(var.name, frozenset())
            case If(_, body, otherwise):
                live = live_before(body, live, labels, extra) | live_before(
                    otherwise, live, labels, extra
                )
            case For(var, _, body):
                live |= live_before(body, live, labels, extra) - {var.name}
            case Loop(body):
                live = live_before(body, frozenset(), labels, extra)
            case Scope(label, body):
                live = live_before(body, live, labels | {label: live}, extra)
            case Leave(label):
                live = labels[label]
            case Require():
                pass
            case _:
                assert_never(statement)
        live |= reads
    return live
