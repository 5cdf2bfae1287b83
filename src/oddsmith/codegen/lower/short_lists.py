"""Finds the list variables that always have one short length, which the rules spell out.

A kernel holds each of their items in a cell, which is much faster than a buffer.
"""

from oddsmith.codegen.lower.items import MOST_CELLS
from oddsmith.ir.nodes import Assign, Block, Const, Expr, Op, Var, target_of, walk
from oddsmith.ir.types import FRACTION


def short_lists(block: Block) -> dict[str, int]:
    """The length of each such variable."""
    lengths: dict[str, int | None] = {}  # None once it is known to vary
    while True:
        before = dict(lengths)
        for statement in walk(block):
            if (var := target_of(statement)) and var.type.is_flat_list:
                length = None
                if isinstance(statement, Assign) and var.type.element != FRACTION:
                    length = _length(statement.value, lengths)
                if lengths.setdefault(var.name, length) != length:
                    lengths[var.name] = None
        if lengths == before:
            return {name: n for name, n in lengths.items() if n and n <= MOST_CELLS}


def _length(expr: Expr, lengths: dict[str, int | None]) -> int | None:
    match expr:
        case Const(_, items):
            return len(items)
        case Var(_, name):
            return lengths.get(name)
        case Op(name="list", args=items):
            return len(items)
        case Op(name="replace", args=(items, *_)):
            return _length(items, lengths)
        case Op(name="if", args=(_, yes, no)) if _length(yes, lengths) == _length(no, lengths):
            return _length(yes, lengths)
    return None
