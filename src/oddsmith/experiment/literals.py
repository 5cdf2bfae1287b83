"""Reads numbers, param values, lists and ranges exactly, from the text that was written."""

import re
from dataclasses import dataclass
from fractions import Fraction

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment.tree import CHARACTERS_PER_VALUE, Node
from oddsmith.experiment.yaml_errors import NUMBER_ADVICE
from oddsmith.language.program import Number
from oddsmith.language.syntax import exact_decimal
from oddsmith.language.types import Table, Value, type_of
from oddsmith.limits import Limits

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"([-+−]?)({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_MISWRITTEN = re.compile(
    r"[-+−–]?\s*[.,]?\d[\d\s.,_'’/]*(?:e[-+]?\d+|(?:\*\*|\^)\s*-?\d+)?\s*%?"
    r"|[-+]?\.(?:inf|nan)|0x[0-9a-f]+|0o[0-7]+",
    re.IGNORECASE,
)
_RANGE_KEYS = ("from", "to", "step")


def _simplest(number: Number) -> Number:
    return int(number) if number.denominator == 1 else number


def _number(node: Node, limits: Limits) -> Number | None:
    if not isinstance(node.data, str) or not (found := _NUMBER.fullmatch(node.data.strip())):
        return None
    sign, top, percent, bottom = found.groups()
    divisor = exact_decimal(bottom, limits, node.place) if bottom else 100 if percent else 1
    if not divisor:
        raise InputError(f"this divides by zero. {NUMBER_ADVICE}", node.place)
    number = _simplest(exact_decimal(top, limits, node.place) / divisor)
    return -number if sign in ("-", "−") else number


def _not_a_number(node: Node) -> InputError:
    what = repr(node.data[:40]) if isinstance(node.data, str) else "this"
    return InputError(f"cannot read {what} as a number. {NUMBER_ADVICE}", node.place)


def read_number(node: Node, limits: Limits) -> Number:
    if (number := _number(node, limits)) is None:
        raise _not_a_number(node)
    return number


def need_count(number: Value, what: str, least: int, most: int, place: Place) -> int:
    if type(number) is not int or not least <= number <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}.", place)
    return number


def refuse_thousands_dot(node: Node) -> None:
    """As a count, 10.000 is ten to some and ten thousand to others."""
    if isinstance(node.data, str) and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", node.data):
        message = f"the dot may be a decimal point or mark thousands. {NUMBER_ADVICE}"
        raise InputError(message, node.place)


def read_count(node: Node, limits: Limits, what: str, least: int, most: int) -> int:
    refuse_thousands_dot(node)
    return need_count(read_number(node, limits), what, least, most, node.place)


def read_value(node: Node, limits: Limits) -> Value:
    """A param's value."""
    value = _value(node, limits)
    try:
        type_of(value)
    except InputError as error:
        advice = " Among labels, a number in quotes is a label." if "label" in error.message else ""
        raise InputError(error.message + advice, node.place) from None
    return value


def _value(node: Node, limits: Limits) -> Value:
    if node.data is None:
        raise InputError("a value is missing here. Write one, or remove the entry.", node.place)
    if isinstance(node.data, str):
        return _single(node, node.data, limits)
    limits.check("list_length", len(node.data), node.place)
    if isinstance(node.data, list):
        return tuple(_siblings(node.data, limits))
    entries = list(node.data.values())
    keys = _siblings([entry.key for entry in entries if entry.key], limits)
    lines: dict[Value, int] = {}
    for key, entry in zip(keys, entries, strict=True):
        if key in lines:
            message = f"this key is given twice, on lines {lines[key]} and {entry.key_place.line}."
            raise InputError(f"{message} Keep one.", entry.key_place)
        lines[key] = entry.key_place.line
    return Table(zip(keys, _siblings(entries, limits), strict=True))


def _siblings(nodes: list[Node], limits: Limits) -> list[Value]:
    """Among labels, whatever is in quotes is a label too, as in [A, K, "10"]."""
    values = [_value(node, limits) for node in nodes]
    if any(isinstance(value, str) for value in values):
        return [n.data if n.style else value for n, value in zip(nodes, values, strict=True)]
    return values


def _single(node: Node, text: str, limits: Limits) -> Value:
    if node.style == "!":
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if (number := _number(node, limits)) is not None:
        return number
    if _MISWRITTEN.fullmatch("".join(text.split())):
        raise _not_a_number(node)
    return text.strip() if node.style in ("|", ">") else text


@dataclass(frozen=True)
class Range:
    first: Number
    step: Number
    count: int

    def numbers(self) -> list[Number]:
        return [_simplest(self.first + self.step * index) for index in range(self.count)]


def is_range(node: Node) -> bool:
    return isinstance(node.data, dict) and any(key.lower() in _RANGE_KEYS for key in node.data)


def read_range(node: Node, limits: Limits, limit: str) -> Range:
    """A `{from, to, step}`, whose length the named limit bounds."""
    assert isinstance(node.data, dict)
    problems = Problems()
    ends: dict[str, Number] = {}
    for key, entry in node.data.items():
        with problems.gather():
            if key not in _RANGE_KEYS:
                advice = NUMBER_ADVICE if key.isdigit() else suggest(key, _RANGE_KEYS, "keys")
                raise InputError(f"unknown key {key!r} in a range. {advice}", entry.key_place)
            if entry.data is not None:
                ends[key] = read_number(entry, limits)
    problems.raise_any()
    if not {"from", "to"} <= ends.keys():
        raise InputError("a range needs both ends, as in {from: 1, to: 6}.", node.place)
    first, step = ends["from"], ends.get("step", 1)
    if not step or (count := Fraction(ends["to"] - first) // step + 1) < 1:
        raise InputError(
            "this range has no values. Give a step that leads from 'from' to 'to'.", node.place
        )
    limits.check(limit, count, node.place)
    digits = max(max(abs(n.numerator), n.denominator).bit_length() for n in ends.values()) // 3
    limits.check("file_values", count * (digits // (2 * CHARACTERS_PER_VALUE)), node.place)
    return Range(first, step, count)


def listed(node: Node, what: str) -> list[Node]:
    """The items of a list, where a single value is a list of one."""
    if node.data == []:
        raise InputError(f"{what} needs at least one value. Add one, or remove it.", node.place)
    return node.data if isinstance(node.data, list) else [node]


def read_values(node: Node, limits: Limits, what: str) -> list[Value]:
    """The values that a sweep gives one param, each once."""
    if is_range(node):
        return read_range(node, limits, "points").numbers()
    items = listed(node, what)
    limits.check("points", len(items), node.place)
    problems = Problems()
    for item in items:
        with problems.gather():
            read_value(item, limits)
    problems.raise_any()
    return list(dict.fromkeys(_siblings(items, limits)))
