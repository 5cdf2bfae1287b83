"""Takes a counter out of a game's state, where a question needs only its mean and mean square."""

from oddsmith.ir.nodes import (
    Assign,
    Block,
    If,
    Loop,
    Op,
    Statement,
    Var,
    assigned_in,
    can_leave,
    walk,
    whole,
    with_blocks,
)
from oddsmith.ir.passes.rewards import REWARD, only_adds_up
from oddsmith.ir.types import BOOLEAN, FRACTION, WHOLE


def is_counter(var: Var, game: Block) -> bool:
    """Whether the rules only add to the variable. What they add may still be negative."""
    changes = (s.value for s in walk(game) if isinstance(s, Assign) and s.var == var)
    subtracts = any(isinstance(x, Op) and x.name == "-" and x.args[0] == var for x in changes)
    return var.type in (WHOLE, FRACTION) and not subtracts and only_adds_up(var, game, ())


def earning(var: Var, block: Block) -> Block:
    """The block with what each statement adds to the counter assigned to REWARD.

    A statement is kept whole where it can be, so that its odds can still be shared.
    """
    done: list[Statement] = []
    earn = If(Op(BOOLEAN, "!=", (var, whole(0))), (Assign(REWARD, var),))
    for statement in block:
        if var.name not in assigned_in((statement,)):
            done.append(statement)
        elif can_leave((statement,)) or any(isinstance(s, Loop) for s in walk((statement,))):
            done.append(with_blocks(statement, lambda inner: earning(var, inner)))
        else:
            done += [Assign(var, whole(0)), statement, earn]
    return tuple(done)
