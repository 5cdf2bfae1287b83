"""Interval arithmetic in fractions, for a formula whose variables are named 0, 1, 2..."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from decimal import Context
from fractions import Fraction
from typing import TypeAlias

from oddsmith.ir.nodes import Const, Expr, Op, Var, subexpressions
from oddsmith.questions.answers import NEGATIVE_ROOT

Span: TypeAlias = tuple[Fraction, Fraction]

# Each is monotone in each operand, so its extremes lie at the corners.
_MONOTONE: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}
_STEP = Fraction(1, 2**200)  # relative; so short that a slope over it is the derivative
ROOT = "root"  # the square root, which only a formula of this kind has
_ROOT_BITS = 500  # far more than a slope needs
_DIGITS = 150  # likewise
_LARGEST_EXPONENT = 709  # of a float


class DomainError(ArithmeticError):
    """A function has no value there. The message is a note for the table."""


def _root(span: Span) -> Span:
    """The ends are rounded outwards, and a rational root is kept exact."""
    if span[1] < 0:
        raise DomainError(NEGATIVE_ROOT)
    ends = []
    for is_upper, end in enumerate(max(end, Fraction(0)) for end in span):
        scaled = end.numerator * end.denominator << 2 * _ROOT_BITS
        root = math.isqrt(scaled)
        root += is_upper and root * root < scaled
        ends.append(Fraction(root, end.denominator << _ROOT_BITS))
    return ends[0], ends[1]


def _transcendental(name: str, span: Span) -> Span:
    """exp or log. The ends are moved outwards by more than they were rounded."""
    if (span[1] > _LARGEST_EXPONENT) if name == "exp" else (span[0] <= 0):
        raise DomainError(f"The number inside {name} is out of its range, so it has no value.")
    context, ends = Context(_DIGITS), []
    for sign, end in zip((-1, 1), span, strict=True):
        number = context.divide(*max(end, Fraction(-10 * _LARGEST_EXPONENT)).as_integer_ratio())
        value = Fraction(context.exp(number) if name == "exp" else context.ln(number))
        ends.append(value + sign * (abs(value) + (name == "log")) / 10 ** (_DIGITS - 10))
    return ends[0], ends[1]


def has_root(formula: Expr) -> bool:
    return any(isinstance(part, Op) and part.name == ROOT for part in subexpressions(formula))


def span_of(formula: Expr, spans: Sequence[Span]) -> Span:
    """Bounds the formula. Raises ZeroDivisionError if a divisor could be 0."""
    if isinstance(formula, Const):
        return Fraction(formula.value), Fraction(formula.value)
    if isinstance(formula, Var):
        return spans[int(formula.name)]
    assert isinstance(formula, Op)
    if formula.name == ROOT:
        return _root(span_of(formula.args[0], spans))
    if formula.name in ("exp", "log"):
        return _transcendental(formula.name, span_of(formula.args[0], spans))
    left, right = (span_of(arg, spans) for arg in formula.args)
    if formula.name == "/" and right[0] <= 0 <= right[1]:
        raise ZeroDivisionError
    corners = [_MONOTONE[formula.name](a, b) for a in set(left) for b in set(right)]
    return min(corners), max(corners)


def value_of(formula: Expr, values: Sequence[Fraction]) -> Fraction:
    return span_of(formula, [(value, value) for value in values])[0]


def slope(formula: Expr, values: Sequence[Fraction], at: int) -> Fraction:
    """The derivative with respect to one of the values."""
    step = _STEP * (abs(values[at]) or 1)
    moved = [value + step * (position == at) for position, value in enumerate(values)]
    return (value_of(formula, moved) - value_of(formula, values)) / step


def divisors(formula: Expr) -> Iterator[Expr]:
    """Those that are not constant."""
    for part in subexpressions(formula):
        if isinstance(part, Op) and part.name == "/" and part.args[1].reads:
            yield part.args[1]
