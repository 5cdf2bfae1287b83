"""Finds whether a question depends on a continuous draw, or on a chance that is a real.

The first leaves it no exact answer, and the second no fraction.
"""

from dataclasses import replace

from oddsmith.ir.evaluate import constant_if_defined
from oddsmith.ir.nodes import (
    Block,
    Chance,
    Draw,
    If,
    Leave,
    Point,
    Program,
    Roll,
    Statement,
    assigned_in,
    walk,
    with_blocks,
)
from oddsmith.ir.passes.slicing import slice_for
from oddsmith.ir.reals import CONTINUOUS_LAWS
from oddsmith.ir.types import REAL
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
    reached = _in_play(program, point, limits)
    if not (draw := _first_continuous(_sliced(reached, wanted))):
        return reached
    if "turns" in wanted or reached.turn is None or wanted & assigned_in(reached.turn).keys():
        return draw
    # However long the game lasts, setup has settled these variables.
    settled = replace(program, turn=None, repeat=None, until=None)
    return discrete_part(settled, wanted, point, limits)


def has_real_chance(program: Program, wanted: frozenset[str], point: Point, limits: Limits) -> bool:
    """Whether the wanted variables may depend on one."""

    def is_real(statement: Statement) -> bool:
        match statement:
            case Chance(_, chance) | Draw(_, Roll(chance=chance)) if chance:
                return chance.type == REAL
        return False

    return any(map(is_real, walk(program.setup + (program.turn or ())))) and any(
        map(is_real, walk(_sliced(_in_play(program, point, limits), wanted)))
    )


def _in_play(program: Program, point: Point, limits: Limits) -> Program:
    turn = program.turn and _reached(program.turn, point, limits)
    return replace(program, setup=_reached(program.setup, point, limits), turn=turn)


def _sliced(program: Program, wanted: frozenset[str]) -> Block:
    ending = (If(program.until, (Leave(_END),)),) if program.until else ()
    setup, turn = slice_for([program.setup, (*ending, *(program.turn or ()))], set(wanted))
    return setup + turn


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
