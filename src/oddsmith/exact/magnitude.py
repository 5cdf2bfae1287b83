"""Bounds the size of a question's value in any game, which bounds what a cut tail can add."""

import math
from fractions import Fraction
from typing import assert_never

from oddsmith.errors import GameError
from oddsmith.ir.evaluate import constant
from oddsmith.ir.meanings import bits
from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Const,
    Each,
    Expr,
    For,
    Op,
    Param,
    Point,
    Program,
    Var,
    walk,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.reals import SPECIAL
from oddsmith.ir.types import FRACTION, REAL, Value
from oddsmith.limits import Limits
from oddsmith.questions.question import Question

_STATE_BITS = 64  # a game's variables, and the number of items that it adds up, fit in this many
_REAL_BITS = 1024

_AT_MOST_DOUBLING = frozenset(
    (
        *("+", "-", "%", "abs", "round", "sqrt", "max", "and", "or", "if"),
        *("==", "!=", "<", "<=", ">", ">=", "not", "has", "defined"),
        *("list", "range", "len", "index", "replace", "slice", "concatenate", "repeat"),
        *("&", "|", "^", ">>", "gcd", "without", "position"),
        *("distinct", "matches", "kinds", "copies", *RANKINGS),
        *("table", "keys", "values", "look_up", "get", "same", "turn_count", "summary"),
        "first_turn",
        *("strategy", "float", "rational"),
    )
)


def constant_number(expr: Expr, point: Point, limits: Limits) -> Value:
    """The number that the params alone give, or None if there is none."""
    if not (expr.is_constant and expr.type.is_number):
        return None
    try:
        return constant(expr, point, limits)
    except GameError:  # It may lie on a branch that no game takes. Any game that does reports it.
        return None


def value_bits(program: Program, question: Question, point: Point, limits: Limits) -> float:
    """Bounds log2 of the size of the question's value, or is 0 if it takes no moment of it."""
    values = question.values if question.degree else ()
    magnitudes = Magnitudes(point, limits, program.setup + (program.turn or ()))
    return max((magnitudes.bits(value, {}) for value in values), default=0)


class Magnitudes:
    def __init__(self, point: Point, limits: Limits, game: Block = ()) -> None:
        self._point, self._limits, self._game = point, limits, game
        self._reals: dict[Var, float] = {}

    def bits(self, expr: Expr, bound: dict[Expr, float]) -> float:
        """Bounds log2 of the magnitude of the value, or of its items.

        `bound` has the bits of the variables of the comprehensions around it.
        """
        if expr.type.kind in ("boolean", "label"):
            return 0
        if (value := self._number(expr)) is not None:
            return math.ceil(abs(value) - 1).bit_length() if value else 0
        match expr:
            case Var():
                if expr.type.holds_reals and expr not in bound:
                    return self._of_real(expr)
                return bound.get(expr, _STATE_BITS)
            case Const() | Param():
                return _largest(constant(expr, self._point, self._limits))
            case Each():
                for clause in expr.clauses:
                    bound = bound | {clause.var: self.bits(clause.items, bound)}
                return self.bits(expr.item, bound) + _STATE_BITS
            case Op():
                return self._of_operation(expr, [self.bits(arg, bound) for arg in expr.args])
            case _:
                assert_never(expr)

    def _of_real(self, var: Var) -> float:
        """From all that it is assigned. If it feeds on itself, it may only be added to."""
        if var not in self._reals:
            self._reals[var], sizes = _REAL_BITS, []
            for statement in walk(self._game):
                match statement:
                    case Assign(target, Op(name="+" | "-", args=(left, right))) if (
                        target == left == var
                    ):
                        sizes.append(self.bits(right, {}) + _STATE_BITS)
                    case Assign(target, Op(name="min" | "max", args=(left, right))) if (
                        target == left == var
                    ):
                        sizes.append(self.bits(right, {}))
                    case Assign(target, value) | For(target, value) if target == var:
                        sizes.append(self.bits(value, {}))
            self._reals[var] = min(_REAL_BITS, 1 + max(sizes, default=_REAL_BITS))
        return self._reals[var]

    def _of_operation(self, op: Op, sizes: list[float]) -> float:
        if not sizes:  # an empty list
            return 0
        match op.name:
            case "*":
                return sum(sizes)
            case "square":
                return 2 * sizes[0]
            case "sin" | "cos" | "log" | "log_base":
                return _STATE_BITS
            case name if name in ("exp", "real**", *SPECIAL):
                return _REAL_BITS
            case "/" | "//" if op.args[1].type == REAL and _is_made_of_whole(op.args[1]):
                return sizes[0] + 1
            case "/" | "//" if op.args[1].type in (FRACTION, REAL):
                divisor = self._number(op.args[1])
                return sizes[0] + bits(Fraction(divisor)) if divisor else math.inf
            case "fraction**" if not self._is_natural(op.args[1]):
                return math.inf
            case "**" | "fraction**" | "comb" | "factorial":
                return sizes[0] and sizes[0] * 2 ** min(sizes[-1], 100)
            case "<<":
                return sizes[0] + 2 ** min(sizes[1], 100)
            case "prod":
                return sizes[0] * self._limits.list_length
            case "scaled":
                return math.inf
            case "min" if all(map(self._is_natural, op.args)):
                return min(sizes)
            case name if name in ("/", "//", "min") or name in _AT_MOST_DOUBLING:
                return max(sizes) + 1
        raise NotImplementedError(f"the solver has no bound for the operation {op.name!r}")

    def _number(self, expr: Expr) -> Value:
        return constant_number(expr, self._point, self._limits)

    def _is_natural(self, expr: Expr) -> bool:
        """Whether it is sure not to be negative."""
        if (value := self._number(expr)) is not None:
            return bool(value >= 0)
        if isinstance(expr, Op) and expr.name in ("+", "*", "**", "fraction**", "min"):
            return all(map(self._is_natural, expr.args))
        return expr == TURNS or expr.type.kind == "boolean"


def _is_made_of_whole(real: Expr) -> bool:
    return isinstance(real, Op) and real.name == "float" and real.args[0].type.is_whole


def _largest(value: Value) -> int:
    if isinstance(value, tuple | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return max([len(value).bit_length(), *map(_largest, items)])
    return 0 if isinstance(value, str) else bits(Fraction(value))
