"""Checks a program's constants against the limits, before any trial is played."""

from collections.abc import Iterator

from oddsmith.ir.evaluate import constant, constant_if_defined
from oddsmith.ir.nodes import (
    Block,
    Const,
    Draw,
    Expr,
    If,
    Op,
    Param,
    Point,
    Program,
    blocks_of,
    expressions_of,
)
from oddsmith.ir.types import Value
from oddsmith.limits import Limits


class ConstantGuard:
    """Works out each constant once for each choice of the params that it reads."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._known: dict[tuple[Value, ...], Value] = {}

    def check(self, program: Program, others: list[Expr], point: Point) -> None:
        for expr in (*self._reached(program.setup + (program.turn or ()), point), *others):
            self._visit(expr, point)
        if program.until is not None:
            self._visit(program.until, point)
        if program.repeat is not None:
            count = constant(program.repeat, point, self.limits)
            if program.until is None:
                self.limits.check("turns", count, program.turn_place)

    def _value(self, expr: Expr, point: Point) -> Value:
        key = (id(expr), *(point[name] for name in expr.params))
        if key not in self._known:
            self._known[key] = constant_if_defined(expr, point, self.limits)
        return self._known[key]

    def _reached(self, block: Block, point: Point) -> Iterator[Expr]:
        for statement in block:
            yield from expressions_of(statement)
            blocks = blocks_of(statement)
            if isinstance(statement, If) and statement.value.is_constant:
                blocks = blocks[:1] if self._value(statement.value, point) else blocks[1:]
            if isinstance(statement, Draw) and (n := statement.roll.count) and n.is_constant:
                self.limits.check("list_length", self._value(n, point) or 0, statement.place)
            for inner in blocks:
                yield from self._reached(inner, point)

    def _visit(self, expr: Expr, point: Point) -> None:
        if isinstance(expr, Const | Param):
            return
        if expr.is_constant:
            self._value(expr, point)
            return
        parts = expr.parts
        if isinstance(expr, Op) and expr.name == "if" and parts[0].is_constant:
            parts = (parts[1 if self._value(parts[0], point) else 2],)
        for part in parts:
            self._visit(part, point)
