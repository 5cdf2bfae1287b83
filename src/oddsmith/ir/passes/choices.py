"""Finds a game's choices, and what each one looks at."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Choose,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Program,
    Scope,
    Statement,
    Var,
    assigned_in,
    blocks_of,
    walk,
    whole,
    with_blocks,
)
from oddsmith.ir.passes.slicing import live_before
from oddsmith.ir.types import BOOLEAN, WHOLE, Value

COUNTER, INDEX, HELD = "#counter", "#index", "#held"  # these end the names of a loop's variables
_ONE = whole(1)


def choices_in(program: Program) -> list[Choose]:
    """In the order of their sites."""
    return [s for s in walk(program.setup + (program.turn or ())) if isinstance(s, Choose)]


def can_choose(program: Program, value_of: Callable[[Expr], Value]) -> bool:
    """Whether the params leave a choice in play. `value_of` gives a constant's value, or None."""

    def reached(block: Block) -> Iterator[Statement]:
        for statement in block:
            yield statement
            blocks = blocks_of(statement)
            if isinstance(statement, If) and statement.value.is_constant:
                holds = value_of(statement.value)
                blocks = blocks if holds is None else blocks[:1] if holds else blocks[1:]
            for inner in blocks:
                yield from reached(inner)

    return any(isinstance(s, Choose) for s in reached(program.setup + (program.turn or ())))


def _has_choice(statement: Statement) -> bool:
    return any(isinstance(inner, Choose) for inner in walk((statement,)))


def with_open_loops(program: Program) -> Program:
    """Each `For` around a choice becomes a `Loop` that keeps its position in a variable.

    At any choice, the variables then say all that there is to know of the game.
    """
    if not choices_in(program):
        return program
    statements = walk(program.setup + (program.turn or ()))
    labels = count(1 + max((s.label for s in statements if isinstance(s, Scope)), default=0))

    def opened(block: Block) -> Block:
        done: list[Statement] = []
        for statement in (with_blocks(s, opened) for s in block):
            if isinstance(statement, For) and _has_choice(statement):
                done += _open(statement, next(labels))
            else:
                done.append(statement)
        return tuple(done)

    return replace(program, setup=opened(program.setup), turn=program.turn and opened(program.turn))


def _open(loop: For, label: int) -> Block:
    items, place, changed = loop.value, loop.place, assigned_in((loop,)).keys()
    before: list[Statement] = []

    def held(expr: Expr) -> Expr:
        if not expr.reads & changed:
            return expr
        before.append(Assign(var := Var(expr.type, f"{loop.var.name}#{label}{HELD}"), expr, place))
        return var

    start: Expr
    item: Expr
    if isinstance(items, Op) and items.name == "range" and items.args[2] == _ONE:
        item = at = Var(WHOLE, f"{loop.var.name}#{label}{COUNTER}")
        start, stop = items.args[0], held(items.args[1])
    else:
        items, at = held(items), Var(WHOLE, f"{loop.var.name}#{label}{INDEX}")
        start, stop = whole(0), Op(WHOLE, "len", (items,), place)
        item = Op(items.type.element, "index", (items, at), place)
    body = (
        If(Op(BOOLEAN, ">=", (at, stop), place), (Leave(label),)),
        Assign(loop.var, item, place),
        *loop.body,
        Assign(at, Op(WHOLE, "+", (at, _ONE), place), place),
    )
    return (*before, Assign(at, start, place), Scope(label, (Loop(body, place),)))


def looking(game: Block, wanted: frozenset[str]) -> Block:
    """The game with each choice's `sees`: the variables that are live there, in the order assigned.

    The game is sliced for the objective, which reads `wanted` at its end.
    """
    variables = assigned_in(game)

    def look(block: Block, live: frozenset[str], labels: dict[int, frozenset[str]]) -> Block:
        done: list[Statement] = []
        for statement in reversed(block):
            before = live_before((statement,), live, labels, {})
            if isinstance(statement, Choose):
                sees = tuple(var for name, var in variables.items() if name in before)
                statement = replace(statement, sees=sees)
            elif _has_choice(statement):
                inner = labels | {statement.label: live} if isinstance(statement, Scope) else labels
                after = before if isinstance(statement, Loop) else live
                statement = with_blocks(statement, partial(look, live=after, labels=inner))
            done.append(statement)
            live = before
        return tuple(reversed(done))

    return look(game, wanted, {})
