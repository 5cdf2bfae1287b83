"""Turns the variables that only add up towards an objective into rewards.

What has been earned so far cannot change the best way on. So `cost` in `mean(cost)` is no part of
the state, and a game that can add to it for ever still has few states.
"""

from dataclasses import dataclass, replace

from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Expr,
    If,
    Leave,
    Op,
    Program,
    Statement,
    Var,
    assigned_in,
    rewrite,
    target_of,
    walk,
    whole,
    with_blocks,
)
from oddsmith.ir.passes.slicing import reads_of, slice_for
from oddsmith.ir.types import BOOLEAN, FRACTION, REAL

REWARD = Var(FRACTION, "#reward")  # assigning to it earns that amount
_ZERO, _ONE = whole(0), whole(1)


@dataclass(frozen=True)
class Rewards:
    """The objective is `final` at the end of `program`, plus all that is assigned to REWARD."""

    program: Program
    final: Expr


def split_rewards(program: Program, value: Expr) -> Rewards:
    program, value = _with_last_sums(program, value)
    until = () if program.until is None else (If(program.until, (Leave(0),)),)
    setup, turn = slice_for([program.setup, until + (program.turn or ())], set(value.reads))
    factors = {
        var: factor
        for var in assigned_in(setup + turn).values()
        if var.name in value.reads and only_adds_up(var, setup, turn)
        if var.type != REAL and (factor := _factor(value, var))
    }

    def earned(block: Block) -> Block:
        return tuple(
            _earning(factors[s.var], _without(s.value, s.var), s)
            if isinstance(s, Assign) and s.var in factors
            else with_blocks(s, earned)
            for s in block
        )

    program = replace(
        program, setup=earned(program.setup), turn=program.turn and earned(program.turn)
    )
    is_free = program.repeat is None and TURNS.name not in reads_of(walk(turn))
    if program.turn is not None and is_free and (factor := _factor(value, TURNS)):
        program = replace(program, turn=(*program.turn, Assign(REWARD, factor)))
        value = _without(value, TURNS)
    for var in factors:
        value = _without(value, var)
    return Rewards(program, value)


def _with_last_sums(program: Program, value: Expr) -> tuple[Program, Expr]:
    """If a game ends with `net = prize - cost`, then `mean(net)` is `mean(prize - cost)`."""
    while program.turn is None and program.setup and isinstance(last := program.setup[-1], Assign):
        if last.var.name in value.reads:
            is_sum = isinstance(last.value, Op) and last.value.name in ("+", "-", "*", "/")
            if not is_sum or _factor(value, last.var) is None:
                break
            value = rewrite(value, dict[Expr, Expr]({last.var: last.value}).get)
        program = replace(program, setup=program.setup[:-1])
    return program, value


def _earning(factor: Expr, amount: Expr, assign: Assign) -> Statement:
    scaled = amount if factor == _ONE else Op(FRACTION, "*", (factor, amount), assign.place)
    return Assign(REWARD, scaled, assign.place)


def _without(expr: Expr, var: Var) -> Expr:
    return rewrite(expr, lambda part: _ZERO if part == var else None)


def only_adds_up(var: Var, setup: Block, turn: Block) -> bool:
    """Whether it is set once in `setup`, and from then on is read only to be added to."""
    statements = list(walk(setup + turn))
    first, *changes = (s for s in statements if target_of(s) == var)
    return (
        var.type.is_number
        and var.type != BOOLEAN
        and isinstance(first, Assign)
        and any(first is statement for statement in setup)
        and bool(changes)
        and all(isinstance(s, Assign) and _factor(s.value, var) == _ONE for s in changes)
        and var.name not in reads_of(s for s in statements if target_of(s) != var)
    )


def _factor(expr: Expr, var: Var) -> Expr | None:
    """The constant b, if the expression is sure to be a + b * var and reads the variable."""
    if expr == var:
        return _ONE
    if not isinstance(expr, Op):
        return None
    reading = [at for at, arg in enumerate(expr.args) if var.name in arg.reads]
    factors = [_factor(expr.args[at], var) for at in reading]
    if not factors or (factor := factors[0]) is None or any(f != factor for f in factors):
        return None
    match expr.name, reading:
        case ("+", [_]) | ("-" | "first_turn", [0]) | ("if", [1, 2]):
            return factor
        case "-", [1]:
            return Op(FRACTION, "-", (_ZERO, factor))
        case ("*", [at]) | ("/", [0 as at]) if expr.args[1 - at].is_constant:
            return Op(FRACTION, expr.name, (factor, expr.args[1 - at]), expr.place)
    return None
