"""Lowers arithmetic on single values. A whole number is a word, and a fraction is two."""

from dataclasses import dataclass
from typing import TypeAlias

from oddsmith.codegen.form import ONE, ZERO, Value
from oddsmith.codegen.lower.builder import Builder


@dataclass(frozen=True)
class Ratio:
    """A fraction in lowest terms, with a positive denominator."""

    numerator: Value
    denominator: Value


Single: TypeAlias = Value | Ratio


def as_ratio(value: Single) -> Ratio:
    return value if isinstance(value, Ratio) else Ratio(value, ONE)


def split(value: Single, count: int) -> list[Value]:
    """The value as one word, or as the two of a fraction."""
    ratio = as_ratio(value)
    return [ratio.numerator, ratio.denominator][:count]


def joined(words: list[Value]) -> Single:
    return Ratio(*words) if len(words) == 2 else words[0]


def choose(b: Builder, condition: Value, yes: Single, no: Single) -> Single:
    count = 2 if isinstance(yes, Ratio) or isinstance(no, Ratio) else 1
    pairs = zip(split(yes, count), split(no, count), strict=True)
    return joined([b.select(condition, *pair) for pair in pairs])


def _over_one_denominator(b: Builder, left: Single, right: Single) -> tuple[Value, Value]:
    x, y = as_ratio(left), as_ratio(right)
    return b.multiply(x.numerator, y.denominator), b.multiply(y.numerator, x.denominator)


def _common_denominator(b: Builder, left: Single, right: Single) -> Value:
    return b.multiply(as_ratio(left).denominator, as_ratio(right).denominator)


def _reduced(b: Builder, numerator: Value, denominator: Value) -> Single:
    return numerator if denominator == ONE else Ratio(*b.results("reduced", numerator, denominator))


def _division(b: Builder, left: Single, right: Single) -> tuple[Value, Value]:
    dividend, divisor = _over_one_denominator(b, left, right)
    b.bail_out(b.call("eq", divisor, ZERO))
    return dividend, divisor


def compare(primitive: str, b: Builder, left: Single, right: Single) -> Value:
    return b.call(primitive, *_over_one_denominator(b, left, right))


def least(b: Builder, left: Single, right: Single) -> Single:
    return choose(b, compare("lt", b, left, right), left, right)


def greatest(b: Builder, left: Single, right: Single) -> Single:
    return choose(b, compare("gt", b, left, right), left, right)


def add(b: Builder, left: Single, right: Single) -> Single:
    total = b.add(*_over_one_denominator(b, left, right))
    return _reduced(b, total, _common_denominator(b, left, right))


def subtract(b: Builder, left: Single, right: Single) -> Single:
    difference = b.subtract(*_over_one_denominator(b, left, right))
    return _reduced(b, difference, _common_denominator(b, left, right))


def multiply(b: Builder, left: Single, right: Single) -> Single:
    product = b.multiply(as_ratio(left).numerator, as_ratio(right).numerator)
    return _reduced(b, product, _common_denominator(b, left, right))


def divide(b: Builder, left: Single, right: Single) -> Single:
    return _reduced(b, *_division(b, left, right))


def floor_divide(b: Builder, left: Single, right: Single) -> Single:
    return b.results("divide", *_division(b, left, right))[0]


def remainder(b: Builder, left: Single, right: Single) -> Single:
    rest = b.results("divide", *_division(b, left, right))[1]
    return _reduced(b, rest, _common_denominator(b, left, right))


def _magnitude(b: Builder, value: Value) -> Value:
    return b.call("greatest", value, b.subtract(ZERO, value))


def absolute(b: Builder, number: Single) -> Single:
    size = _magnitude(b, as_ratio(number).numerator)
    return Ratio(size, number.denominator) if isinstance(number, Ratio) else size


def fraction_power(b: Builder, base: Single, exponent: Single) -> Single:
    power = as_ratio(exponent).numerator
    size, inverts = _magnitude(b, power), b.call("lt", power, ZERO)
    top, bottom = (b.checked("power", part, size) for part in split(base, 2))
    return divide(b, b.select(inverts, bottom, top), b.select(inverts, top, bottom))


def rounded(b: Builder, number: Single) -> Single:
    """To the nearest whole number. A tie goes to the even one."""
    top, bottom = split(number, 2)
    floor, rest = b.results("divide", top, bottom)
    twice_the_rest = b.call("add", b.add(rest, rest), b.call("bit_and", floor, ONE))
    return b.add(floor, b.call("gt", twice_the_rest, bottom))
