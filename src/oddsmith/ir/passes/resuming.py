"""Specializes a machine's body for one pause, so that it goes on from there with no search."""

from dataclasses import replace

from oddsmith.ir.machine import RESUME
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Const,
    Expr,
    If,
    Leave,
    Loop,
    Op,
    Scope,
    Statement,
    with_blocks,
)


def resumed(block: Block, pause: int = 0) -> Block:
    """What the block does when RESUME holds this number. The result does not read RESUME."""
    return _resumed(block, pause)[0]


def _resumed(block: Block, pause: int) -> tuple[Block, int]:
    """It also gives RESUME after the block. Until that is 0, RESUME alone decides each branch."""
    done: list[Statement] = []
    for statement in block:
        match statement:
            case Assign(var) if var == RESUME:
                pause = 0
            case If(condition, body, otherwise):
                if isinstance(test := _decided(condition, pause), bool):
                    taken, pause = _resumed(body if test else otherwise, pause)
                    done += taken
                else:
                    done.append(with_blocks(replace(statement, value=test), resumed))
            case Scope(label, body):
                inner, pause = _resumed(body, pause)
                done.append(Scope(label, inner))
            case Loop(body) if pause:
                first, pause = _resumed(body, pause)
                done += (*first, with_blocks(statement, resumed))
            case _:
                done.append(with_blocks(statement, resumed))
        if done and isinstance(done[-1], Leave):
            break
    return tuple(done), pause


def _decided(condition: Expr, pause: int) -> Expr | bool:
    match condition:
        case Op(name="==" | "<=" as name, args=(var, Const(value=number))) if var == RESUME:
            return bool(pause == number if name == "==" else pause <= number)
        case Op(name="if", args=(test, yes, no)) if RESUME.name in test.reads:
            return _decided(yes if _decided(test, pause) is True else no, pause)
    return condition
