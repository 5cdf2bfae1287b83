"""Replaces `turns` by small counters, where the rules read only its remainder or its first values.

Then `until: turns > 0 and x == 0`, or `who = turns % 2`, no longer makes every turn's states new.
"""

from collections.abc import Callable

from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Expr,
    Number,
    Op,
    Var,
    rewrite,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.slicing import reads_of
from oddsmith.ir.types import WHOLE

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def with_clocks(
    setup: Block, turn: Block, number: Callable[[Expr], Number | None], longest: int
) -> tuple[Block, Block]:
    """Both as they were, if the turn reads `turns` in any other way.

    `number` gives an expression's value, if it is a constant. No counter is made to reach a bound
    beyond `longest`.
    """
    capped, bounds = Var(WHOLE, "#turns"), list[Expr]()
    phases: dict[Expr, Var] = {}

    def clocked(expr: Expr) -> Expr | None:
        if not isinstance(expr, Op) or len(expr.args) != 2 or TURNS not in expr.args:
            return None
        other = expr.args[1] if expr.args[0] == TURNS else expr.args[0]
        if other.type != WHOLE or (value := number(other)) is None:
            return None
        if expr.name == "%" and expr.args[0] == TURNS and value > 0:
            return phases.setdefault(other, Var(WHOLE, f"#phase{len(phases)}"))
        if expr.name not in (*COMPARISONS, "min") or value > longest:
            return None
        bounds.append(other)
        args = tuple(capped if arg == TURNS else arg for arg in expr.args)
        return Op(expr.type, expr.name, args, expr.place)

    def changed(block: Block) -> Block:
        statements = (with_expressions(s, lambda expr: rewrite(expr, clocked)) for s in block)
        return tuple(with_blocks(statement, changed) for statement in statements)

    if "turns" not in reads_of(walk(turn)) or "turns" in reads_of(walk(body := changed(turn))):
        return setup, turn
    ticks = [Assign(var, Op(WHOLE, "%", (_next(var), period))) for period, var in phases.items()]
    if bounds:
        last = max(bounds, key=lambda bound: number(bound) or 0)
        cap = _next(last) if (number(last) or 0) > 0 else whole(1)
        ticks.append(Assign(capped, Op(WHOLE, "min", (_next(capped), cap))))
    return (*setup, *(Assign(tick.var, whole(0)) for tick in ticks)), (*body, *ticks)


def _next(expr: Expr) -> Expr:
    return Op(WHOLE, "+", (expr, whole(1)))
