"""Replaces a game's choices, so that it is a game of chance alone."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Choose,
    Clause,
    Const,
    Draw,
    Each,
    Expr,
    Op,
    Program,
    Roll,
    Statement,
    Var,
    whole,
    with_blocks,
)
from oddsmith.ir.strategy import Seen, Strategy
from oddsmith.ir.types import BOOLEAN, LABEL, WHOLE, Table, Type, Value, list_of

LOOKUP = Type("lookup")


def played(
    program: Program, strategy: Strategy, lookups: Mapping[int, Value] | None = None
) -> Program:
    """Each choice becomes a look-up in the strategy. `lookups` may stand in for those, by site."""
    decisions = {part.site: part for part in strategy.decisions if len(part)}

    def looked_up(choose: Choose) -> Statement:
        if (part := decisions.get(choose.site)) is None:
            return Assign(choose.var, whole(0), choose.place)
        lookup = Const(LOOKUP, lookups[part.site] if lookups else part.lookup)
        keys = (_key(seen, f"#seen{part.site}.{at}") for at, seen in enumerate(part.seen))
        return Assign(choose.var, Op(WHOLE, "strategy", (lookup, *keys)), choose.place)

    return _replaced(program, looked_up)


def at_random(program: Program) -> Program:
    """Each choice becomes a draw, which shows how the game runs without solving it."""

    def drawn(choose: Choose) -> Statement:
        bounds = whole(0), Op(WHOLE, "len", (choose.options,)), whole(1)
        return Draw(choose.var, Roll(faces=Op(list_of(WHOLE), "range", bounds)), choose.place)

    return _replaced(program, drawn)


def _replaced(program: Program, change: Callable[[Choose], Statement]) -> Program:
    def changed(block: Block) -> Block:
        return tuple(change(s) if isinstance(s, Choose) else with_blocks(s, changed) for s in block)

    setup, turn = changed(program.setup), program.turn and changed(program.turn)
    return replace(program, setup=setup, turn=turn)


def _key(seen: Seen, name: str) -> Expr:
    """What is seen, with each name as its number. One that the strategy lacks gets no row's."""
    expr = seen.expr
    if expr.type.is_flat_list and expr.type.element == LABEL:
        label = Var(LABEL, name)
        clause = Clause(label, expr, Const(BOOLEAN, True))
        return Each(list_of(WHOLE), "list", (clause,), _number(label, seen.names))
    if expr.type == LABEL:
        return _number(expr, seen.names)
    if expr.type.is_single or expr.type.is_flat_list:
        return expr
    at, names = Var(WHOLE, name), Const(list_of(expr.type), seen.names)
    span = Op(list_of(WHOLE), "range", (whole(0), Op(WHOLE, "len", (names,)), whole(1)))
    is_it = Op(BOOLEAN, "==", (Op(expr.type, "index", (names, at)), expr))
    place = Each(WHOLE, "sum", (Clause(at, span, is_it),), Op(WHOLE, "+", (at, whole(1))))
    return Op(WHOLE, "-", (place, whole(1)))


def _number(label: Expr, names: tuple[Value, ...]) -> Expr:
    numbers = Const(Type("table", WHOLE, LABEL), Table((n, at) for at, n in enumerate(names)))
    return Op(WHOLE, "get", (numbers, label, whole(-1)))
