"""Finds the variables that a loop's body only adds to.

States that differ only in those take the same steps, shifted. So a battle of any size needs its
dice worked out once for each number of dice, and not once for each pair of armies.
"""

from dataclasses import dataclass
from functools import partial

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Expr,
    Op,
    Statement,
    Var,
    assigned_in,
    blocks_of,
    rewrite,
    target_of,
    walk,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.slicing import reads_of
from oddsmith.ir.types import WHOLE


@dataclass(frozen=True)
class Increments:
    names: frozenset[str]  # the variables that are only added to
    inputs: dict[Expr, Var]  # what the body reads of their starting values
    body: Block  # reads the inputs in their place, and so may start the variables from 0


def _is_increment(statement: Statement) -> bool:
    if not (isinstance(statement, Assign) and isinstance(statement.value, Op)):
        return False
    var, total = statement.var, statement.value
    if total.name not in ("+", "-"):
        return False
    return var.type == WHOLE and total.args[0] == var and var.name not in total.args[1].reads


def _only_added_to(name: str, body: Block) -> bool:
    """Whether every read, but for the increments' own, sees the starting value."""
    first = next(at for at, statement in enumerate(body) if name in assigned_in((statement,)))
    later = [s for block in (*blocks_of(body[first]), body[first + 1 :]) for s in walk(block)]
    changes = [s for s in walk(body) if (var := target_of(s)) and var.name == name]
    others = [s for s in later if not any(s is change for change in changes)]
    return all(map(_is_increment, changes)) and name not in reads_of(others)


def find_increments(body: Block, excluded: frozenset[str], prefix: str) -> Increments:
    assigned = assigned_in(body)
    names = frozenset(n for n in assigned if n not in excluded and _only_added_to(n, body))
    steady = (reads_of(walk(body)) - assigned.keys()) | names
    inputs: dict[Expr, Var] = {}

    def hoist(expr: Expr) -> Expr | None:
        if not expr.reads & names:
            return expr
        if not expr.reads <= steady:
            return None
        return inputs.setdefault(expr, Var(expr.type, f"{prefix}{len(inputs)}"))

    def change(statement: Statement) -> Statement:
        if isinstance(statement, Assign) and statement.var.name in names:
            assert isinstance(statement.value, Op)
            total, (var, amount) = statement.value, statement.value.args
            value = Op(total.type, total.name, (var, rewrite(amount, hoist)), total.place)
            return Assign(statement.var, value, statement.place)
        hoisted = with_expressions(statement, partial(rewrite, change=hoist))
        return with_blocks(hoisted, lambda block: tuple(map(change, block)))

    return Increments(names, inputs, tuple(map(change, body)))
