"""Takes away the padding that gives a list of changing length a fixed place in the state.

A solver has no columns to fill, and its other passes can then see how the list is built and read.
A kernel then spends no time in a turn on the room that the list does not use.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from oddsmith.ir.nodes import Assign, Block, Expr, Op, Program, Require, Var, rewrite, whole
from oddsmith.ir.passes.editing import with_reads


def unpadded(program: Program) -> tuple[Program, Callable[[Expr], Expr]]:
    """The same game, and a function that makes an expression of the old state one of the new."""
    pads = _pads(program.setup)
    if program.turn is not None:  # A list that the turns leave alone stays as they see it.
        pads = {pad: found for pad, found in pads.items() if pad in program.turn}
    items: dict[Expr, Expr] = {
        Op(pad.var.type, "slice", (pad.var, whole(0), length, whole(1))): pad.var
        for pad, (length, _) in pads.items()
    }
    read = partial(rewrite, change=items.get)

    def changed(block: Block) -> Block:
        bare = (
            replace(s, value=pads[s][1]) if isinstance(s, Assign) and s in pads else s
            for s in block
        )
        kept = with_reads(tuple(bare), items.get)
        return tuple(s for s in kept if not (isinstance(s, Assign) and s.value == s.var))

    if pads:
        setup, turn = changed(program.setup), program.turn and changed(program.turn)
        program = replace(
            program, setup=setup, turn=turn, until=program.until and read(program.until)
        )
    return program, read


def _pads(setup: Block) -> dict[Assign, tuple[Var, Expr]]:
    """Each statement that pads a list, with the variable for its length and the items padded."""
    pads = {}
    for at in range(len(setup)):
        match setup[at : at + 3]:
            case (
                Assign(length, Op(name="len", args=(counted,))),
                Require(),
                Assign(
                    var, Op(name="slice", args=(Op(name="concatenate", args=(items, _)), *_))
                ) as pad,
            ) if counted == var:
                pads[pad] = length, items
    return pads
