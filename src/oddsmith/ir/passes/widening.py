"""Makes reals of the whole numbers and fractions that meet one.

Whole numbers and fractions mix as they are, but only the operation `float` makes a real.
"""

from dataclasses import replace

from oddsmith.ir.nodes import Assign, Block, Expr, For, Op, Statement, with_blocks
from oddsmith.ir.types import Type, as_real_type

_EVERY = slice(None)
MIXED = {
    **dict.fromkeys(("+", "-", "*", "/", "//", "%", "min", "max"), _EVERY),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), _EVERY),
    **dict.fromkeys(("list", "concatenate", "position"), _EVERY),
    **dict.fromkeys(("replace", "get"), slice(None, None, 2)),
    "if": slice(1, None),
}
"""For each operation, the operands of which all hold reals if one does."""


def made_real(expr: Expr) -> Expr:
    """The number as a real, or the list or table of numbers as one of reals."""
    type_ = as_real_type(expr.type)
    if expr.type.holds_reals or not type_.holds_reals:
        return expr
    if not isinstance(expr, Op):
        return Op(type_, "float", (expr,))
    parts = {"if": slice(1, None), "list": _EVERY, "table": slice(1, None)}.get(expr.name)
    if parts is None or expr.is_constant:
        return Op(type_, "float", (expr,), expr.place)
    args = list(expr.args)  # Each part may be a constant, which is then converted only once.
    args[parts] = map(made_real, args[parts])
    return replace(expr, type=type_, args=tuple(args))


def widened_to(type_: Type, expr: Expr) -> Expr:
    return made_real(expr) if type_.holds_reals else expr


def widened_operands(name: str, operands: tuple[Expr, ...]) -> tuple[Expr, ...]:
    args, mixed = list(operands), MIXED.get(name, slice(0))
    if any(arg.type.holds_reals for arg in args[mixed]):
        args[mixed] = map(made_real, args[mixed])
    return tuple(args)


def widen_assignments(block: Block) -> Block:
    return tuple(map(_widened, block))


def _widened(statement: Statement) -> Statement:
    if isinstance(statement, Assign | For) and statement.var.type.holds_reals:
        statement = replace(statement, value=made_real(statement.value))
    return with_blocks(statement, widen_assignments)
