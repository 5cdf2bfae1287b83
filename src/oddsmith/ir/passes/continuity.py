"""Finds whether a question depends on a continuous draw, which leaves it no exact answer."""

from dataclasses import replace

from oddsmith.ir.evaluate import constant_if_defined
from oddsmith.ir.nodes import (
    Block,
    Draw,
    If,
    Leave,
    Point,
    Program,
    Statement,
    assigned_in,
    walk,
    with_blocks,
)
from oddsmith.ir.passes.slicing import slice_for
from oddsmith.ir.reals import CONTINUOUS_LAWS
from oddsmith.limits import Limits

_END = 0  # no scope has this label


def discrete_part(
    program: Program, wanted: frozenset[str], point: Point, limits: Limits
) -> Program | Draw:
    """A program that gives the wanted variables, or else a continuous draw that they depend on.

    Slicing that program for them leaves no continuous draw.
    """
    if not _first_continuous(program.setup + (program.turn or ())):
        return program
    setup, turn = (_reached(block, point, limits) for block in (program.setup, program.turn or ()))
    ending = (If(program.until, (Leave(_END),)),) if program.until else ()
    sliced = slice_for([setup, (*ending, *turn)], set(wanted))
    if not (draw := _first_continuous(sliced[0] + sliced[1])):
        return replace(program, setup=setup, turn=None if program.turn is None else turn)
    if "turns" in wanted or program.turn is None or wanted & assigned_in(turn).keys():
        return draw
    # However long the game lasts, setup has settled these variables.
    settled = replace(program, turn=None, repeat=None, until=None)
    return discrete_part(settled, wanted, point, limits)


def _first_continuous(block: Block) -> Draw | None:
    draws = (statement for statement in walk(block) if isinstance(statement, Draw))
    return next((draw for draw in draws if draw.roll.law in CONTINUOUS_LAWS), None)


def _reached(block: Block, point: Point, limits: Limits) -> Block:
    """Without the branches that the params switch off."""

    def pruned(statement: Statement) -> Statement:
        if isinstance(statement, If) and statement.value.is_constant:
            holds = constant_if_defined(statement.value, point, limits)
            if holds is not None:
                kept = (statement.body, ()) if holds else ((), statement.otherwise)
                statement = If(statement.value, *kept)
        return with_blocks(statement, lambda inner: tuple(map(pruned, inner)))

    return tuple(map(pruned, block))
