"""Lowers arithmetic on reals. A real is the word of its bits, so it is moved as any word is."""

import math

from oddsmith.codegen import ROOM
from oddsmith.codegen.form import ONE, REAL_FUNCTIONS, TRUE, ZERO, Cause, Literal, Value, real_name
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.numbers import Ratio, Single, as_ratio
from oddsmith.ir.floats import bits_of
from oddsmith.ir.types import LARGEST

REAL_ONE = Literal(bits_of(1.0))
_EXACT = 2**53  # whole numbers up to this are reals as they are


def _require_within(b: Builder, real: Value, bound: float, cause: Cause) -> None:
    b.bail_out(b.negate(b.call("real_within", real, Literal(bits_of(bound)))), cause)


def apply(name: str, b: Builder, *reals: Single) -> Value:
    """One of the functions or laws of `ir/reals.py`."""
    result = b.call(real_name(name), *(as_ratio(real).numerator for real in reals))
    if REAL_FUNCTIONS[real_name(name)].fault:
        _require_within(b, result, math.inf, Cause.INVALID)
    return result


def to_whole(b: Builder, real: Value) -> Value:
    """Of a real that has no fraction."""
    _require_within(b, real, float(ROOM), Cause.LARGE_NUMBER)
    return b.call("whole_of_real", real)


def from_number(b: Builder, number: Single) -> Value:
    """A quotient is the nearest real only if its two parts are exact as reals."""
    if not isinstance(number, Ratio):
        return b.call("real_of_whole", number)
    parts = number.numerator, number.denominator
    for part in parts:
        b.in_range(part, Literal(-_EXACT), Literal(_EXACT), Cause.LONG_FRACTION)
    return b.call(real_name("/"), *(b.call("real_of_whole", part) for part in parts))


def compare(name: str, b: Builder, left: Value, right: Value) -> Value:
    operands = (left, right) if name.startswith("<") else (right, left)
    return b.call("real_le" if name.endswith("=") else "real_lt", *operands)


def in_order(b: Builder, word: Value) -> Value:
    """Turns a real into a word that sorts as it does, and back."""
    return b.call("xor", word, b.select(b.call("lt", word, ZERO), Literal(LARGEST), ZERO))


def chance_words(b: Builder, chance: Value) -> tuple[Value, Value]:
    """The threshold and the kept bits of a `FixedChance`."""
    is_valid = b.both(b.call("real_le", ZERO, chance), b.call("real_le", chance, REAL_ONE))
    b.bail_out(b.call("unless", TRUE, is_valid))
    return b.call("threshold", chance), b.call("sub", b.call("eq", chance, REAL_ONE), ONE)
