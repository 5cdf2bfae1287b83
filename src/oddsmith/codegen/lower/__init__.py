"""Turns a `Program` into the low-level form."""

from functools import lru_cache

from oddsmith.codegen import form as f
from oddsmith.codegen.constants import Slot
from oddsmith.codegen.lower import statements
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.expressions import Expressions
from oddsmith.codegen.lower.items import Buffer, Cells, Held, holder_of, single
from oddsmith.codegen.lower.numbers import split
from oddsmith.codegen.lower.short_lists import short_lists
from oddsmith.ir.nodes import Assign, Const, Expr, For, Program, StateVariable, Var, walk, whole
from oddsmith.ir.passes.padding import unpadded
from oddsmith.ir.types import LABEL

_MOST_DRIFT = 2**60  # how far past ROOM the unchecked sums of a whole trial may take a number


@lru_cache(maxsize=128)
def lower(program: Program, unusable: frozenset[Slot] = frozenset()) -> f.Form:
    """A trial bails out where it needs one of the `unusable` constants."""
    program, _ = unpadded(program)  # A list is padded only as it is recorded.
    b = Builder(unusable, program.turn_place)
    e = Expressions(b)
    rules = program.setup + (program.turn or ())
    padded = {part.var.name for part in program.state if part.is_padded}
    lengths = {name: n for name, n in short_lists(rules).items() if name not in padded}

    def holder(var: Var, is_state: bool) -> Held:
        if var.name in lengths:
            return Cells(b, var.type.element, lengths[var.name], is_state)
        return holder_of(b, var.type, is_state)

    with b.block() as variables:
        for part in program.state:
            e.holders[part.var.name] = holder(part.var, is_state=True)
        for statement in walk(rules):
            if isinstance(statement, Assign | For) and statement.var.name not in e.holders:
                e.holders[statement.var.name] = holder(statement.var, is_state=False)
        state = tuple(held for part in program.state for held in _columns(e, part))
    with b.block() as setup:
        statements.lower_block(e, program.setup)
    repeat, until = _computed(e, program.repeat), _computed(e, program.until)
    with b.block() as turn:
        statements.lower_block(e, program.turn or ())
    return f.Form(
        variables=tuple(variables),
        setup=tuple(setup),
        repeat=repeat,
        until=until,
        turn=None if program.turn is None else tuple(turn),
        state=state,
        slots=b.slots,
        sites=tuple(b.sites),
        buffers=b.buffers,
        safe_turns=_MOST_DRIFT // b.drift,
    )


def _computed(e: Expressions, expr: Expr | None) -> f.Computed | None:
    if expr is None:
        return None
    with e.b.block() as block:
        value = e.word(expr)
    return f.Computed(tuple(block), value)


def _columns(e: Expressions, part: StateVariable) -> list[f.Cell | f.ListColumns]:
    holder = e.holders[part.var.name]
    if not isinstance(holder, Buffer):
        words = (
            holder.words if isinstance(holder, Cells) else split(single(holder), len(part.columns))
        )
        return [word for word in words if isinstance(word, f.Cell)]
    assert part.length is not None, part
    length = e.b.slot(Slot(whole(part.length)))
    e.b.emit(f.Reserve(length))
    is_labels = part.is_padded and holder.item == LABEL
    blanks = e.b.slot(Slot(Const(LABEL, ""))) if is_labels else f.ZERO, f.ONE  # a fraction is 0/1
    return [
        f.ListColumns(
            buffer, length, part.length, (holder.length, blank) if part.is_padded else None
        )
        for buffer, blank in zip(holder.parts, blanks, strict=False)
    ]
