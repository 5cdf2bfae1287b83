"""Lowers the operations on the bits of whole numbers."""

from oddsmith.codegen.form import FULL_BITS, ONE, ZERO, Cause, CheckSize, Kind, Literal, Value
from oddsmith.codegen.lower.builder import Builder

_WIDEST_SHIFT = Literal(63)


def bitwise(primitive: str, b: Builder, left: Value, right: Value) -> Value:
    bits = max(left.bits, right.bits) + 1
    result = b.call(primitive, left, right, bits=min(bits, FULL_BITS))
    if bits > FULL_BITS:
        b.emit(CheckSize(result, b.site(Cause.LARGE_NUMBER)))
    return b.truth(result) if left.kind is right.kind is Kind.FLAG else result


def _shift_count(b: Builder, count: Value, most: Value) -> Value:
    b.bail_out(b.call("lt", count, ZERO))
    return b.call("least", b.call("greatest", count, ZERO), most)


def shift_left(b: Builder, number: Value, count: Value) -> Value:
    most = Literal(FULL_BITS - 1)
    factor = b.call("shift_left", ONE, _shift_count(b, count, most))
    b.bail_out(b.both(b.call("gt", count, most), b.truth(number)), Cause.LARGE_NUMBER)
    return b.multiply(number, factor)


def shift_right(b: Builder, number: Value, count: Value) -> Value:
    """The primitive shifts zeros in, so a negative number is inverted before and after."""
    sign = b.call("sub", ZERO, b.call("lt", number, ZERO))
    count = _shift_count(b, count, _WIDEST_SHIFT)
    shifted = b.call("shift_right", b.call("xor", number, sign), count)
    return b.call("xor", shifted, sign, bits=number.bits)
