"""Reads numbers, param values, lists and ranges exactly, from the text that was written."""

import operator
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, repeat

from oddsmith.errors import InputError, Place, Problems, suggest, warn
from oddsmith.experiment.range_spellings import range_advice, split_call, whole_range
from oddsmith.experiment.tree import CHARACTERS_PER_VALUE, Node
from oddsmith.experiment.yaml_errors import NO_BREAK_SPACE, NUMBER_ADVICE
from oddsmith.frontend.syntax import exact_decimal
from oddsmith.frontend.texts import ANSWERS
from oddsmith.ir.nodes import Number
from oddsmith.ir.types import NOTHING, Table, Value, type_of
from oddsmith.limits import Limits

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"([-+−]?)({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_MISWRITTEN = re.compile(
    r"[-+−–]?\s*[.,]?\d[\d\s.,_'’/]*(?:e[-+]?\d+|(?:\*\*|\^)\s*-?\d+)?\s*%?"
    r"|[-+]?\.(?:inf|nan)|0x[0-9a-f]+|0o[0-7]+",
    re.IGNORECASE,
)
# Such as 1.2.3, which no one writes for a number, as they may 1.000.000.
_VERSION = re.compile(r"(?![0-9]{1,3}(?:\.[0-9]{3})+$)[0-9]+(?:\.[0-9]+){2,}")
_RANGE_KEYS = ("from", "to", "step", "times")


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
    advice = (isinstance(node.data, str) and range_advice(node.data)) or NUMBER_ADVICE
    return InputError(f"cannot read {what} as a number. {advice}", node.place)


def refuse_split_call(node: Node) -> None:
    """Within brackets, YAML cuts range(4, 12, 2) at each comma."""
    for item in node.data if isinstance(node.data, list) else [node]:
        if call := split_call(item):
            raise InputError(f"YAML does not call functions. {range_advice(call)}", item.place)


def refuse_no_break_space(node: Node) -> None:
    """With a no-break space after its colon, a `name: value` line is one piece of text."""
    starts_line = not node.key or node.key.place.line != node.place.line
    is_plain = isinstance(node.data, str) and not node.style
    if starts_line and is_plain and re.match(r"\w+:\xa0", str(node.data)):
        raise InputError(NO_BREAK_SPACE, node.place)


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
        advice = " Among labels, a number in quotes is a label." * ("label" in error.message)
        raise InputError(error.message + advice, node.place) from None
    return value


def _value(node: Node, limits: Limits) -> Value:
    if is_null(node):
        return NOTHING
    if node.data is None:
        raise InputError("a value is missing here. Write one, or remove the entry.", node.place)
    if isinstance(node.data, str):
        return _single(node, node.data, limits)
    limits.check("list_length", len(node.data), node.place)
    if isinstance(node.data, list):
        return tuple(_siblings([_or_none(item) for item in node.data], limits))
    entries = list(node.data.values())
    keys = _siblings([entry.key for entry in entries if entry.key], limits)
    lines: dict[Value, int] = {}
    for key, entry in zip(keys, entries, strict=True):
        if key in lines:
            message = f"this key is given twice, on lines {lines[key]} and {entry.key_place.line}."
            raise InputError(f"{message} Keep one.", entry.key_place)
        lines[key] = entry.key_place.line
    return Table(zip(keys, among_numbers(_siblings(entries, limits)), strict=True))


def is_null(node: Node) -> bool:
    """Whether a null is written out, in a file or in Python, and not just left blank."""
    return node.data is None and (node.place.width > 1 or not node.place.line)


def among_numbers(values: list[Value]) -> list[Value]:
    """Beside a number, Python's None is a null. Beside a boolean, yes and no are booleans."""
    if not any(isinstance(value, int | Fraction) for value in values):
        return values
    meanings: dict[Value, Value] = {"None": NOTHING}
    if any(isinstance(value, bool) for value in values):
        labels = (value for value in values if isinstance(value, str))
        meanings |= {x: ANSWERS[x.lower()] for x in labels if x.lower() in ANSWERS}
    return [meanings.get(value, value) if isinstance(value, str) else value for value in values]


def _or_none(item: Node) -> Node:
    """A null that is written out in a list is the rules' None."""
    return replace(item, data="None") if is_null(item) else item


def _siblings(nodes: list[Node], limits: Limits) -> list[Value]:
    """Among labels, whatever is in quotes is a label too, as in [A, K, "10"].

    Beside a value with no quotes that is no label, these are the fields of a record. There "65%"
    and "1/6" stay numbers, as JSON has no other way to write them.
    """
    has_labels = any(map(_is_label, nodes))
    is_record = any(not node.style and not _is_label(node) for node in nodes)

    def is_quoted_label(node: Node) -> bool:
        is_ratio = isinstance(node.data, str) and not {"%", "/"}.isdisjoint(node.data)
        return has_labels and bool(node.style) and not (is_record and is_ratio)

    return [node.data if is_quoted_label(node) else _value(node, limits) for node in nodes]


def _is_label(node: Node) -> bool:
    if not isinstance(text := node.data, str):
        return False
    if node.style == "!" or _VERSION.fullmatch(text):
        return True
    is_number = _NUMBER.fullmatch(text.strip()) or _MISWRITTEN.fullmatch("".join(text.split()))
    return not is_number and text.lower() not in ("true", "false")


def _single(node: Node, text: str, limits: Limits) -> Value:
    if node.style == "!":
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if (number := _number(node, limits)) is not None:
        return number
    if not _is_label(node):
        raise _not_a_number(node)
    refuse_no_break_space(node)
    return text.strip() if node.style in ("|", ">") else text


@dataclass(frozen=True)
class Range:
    first: Number
    step: Number
    count: int
    multiplies: bool = False

    def numbers(self) -> list[Number]:
        advance = operator.mul if self.multiplies else operator.add
        steps = repeat(self.step, self.count - 1)
        return [_simplest(number) for number in accumulate(steps, advance, initial=self.first)]


def is_range(node: Node) -> bool:
    """`times` alone does not make one, as it may be a key of a table."""
    return isinstance(node.data, dict) and any(key.lower() in _RANGE_KEYS[:3] for key in node.data)


def read_range(node: Node, limits: Limits, limit: str) -> Range:
    """A `{from, to, step}` or `{from, to, times}`, whose length the named limit bounds."""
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
    if "times" in ends:
        return _multiplying_range(ends, limits, limit, node.place)
    first, step = ends["from"], ends.get("step", 1)
    if not step or (count := Fraction(ends["to"] - first) // step + 1) < 1:
        raise InputError(
            "this range has no values. Give a step that leads from 'from' to 'to'.", node.place
        )
    limits.check(limit, count, node.place)
    digits = max(max(abs(n.numerator), n.denominator).bit_length() for n in ends.values()) // 3
    limits.check("file_values", count * (digits // (2 * CHARACTERS_PER_VALUE)), node.place)
    return Range(first, step, count)


def _multiplying_range(ends: dict[str, Number], limits: Limits, limit: str, place: Place) -> Range:
    first, last, times = (Fraction(ends[key]) for key in ("from", "to", "times"))
    if "step" in ends:
        raise InputError("a range adds a 'step' or multiplies by 'times'. Keep one.", place)
    if first * last <= 0:
        message = "multiplying never leads from or to 0, nor across it. Move that end, or list the"
        raise InputError(f"{message} values, as in [0, 1, 10].", place)
    if times <= 0 or times == 1 or (abs(last) - abs(first)) * (times - 1) < 0:
        message = "'times' must lead from 'from' to 'to'. Give more than 1 to grow,"
        raise InputError(f"{message} or a number between 0 and 1 to shrink.", place)
    number, count, size = first, 0, 0
    while (abs(last) - abs(number)) * (times - 1) >= 0:
        digits = max(abs(number.numerator), number.denominator).bit_length() // 3
        number, count, size = number * times, count + 1, size + digits // CHARACTERS_PER_VALUE
        limits.check(limit, count, place)
        limits.check("file_values", size, place)
    return Range(first, times, count, multiplies=True)


def listed(node: Node, what: str) -> list[Node]:
    """The items of a list, where a single value is a list of one."""
    if node.data == []:
        raise InputError(f"{what} needs at least one value. Add one, or remove it.", node.place)
    return node.data if isinstance(node.data, list) else [node]


def read_values(node: Node, limits: Limits, what: str) -> list[Value]:
    """The values that a sweep gives one param, each once."""
    if is_range(node):
        found = read_range(node, limits, "points")
        assert isinstance(node.data, dict)
        has_no_step = found.count == 1 and node.data.keys() == {"from", "to"}
        if has_no_step and read_number(node.data["to"], limits) != found.first:
            warn("the step is 1, so this range has one value. Give it a 'step'.", node.place)
        return found.numbers()
    if numbers := whole_range(node):
        limits.check("points", len(numbers), node.place)
        return [*numbers]
    items = listed(node, what)
    limits.check("points", len(items), node.place)
    problems = Problems()
    has_labels = any(map(_is_label, items))
    for item in items:
        with problems.gather():
            if not (has_labels and item.style):
                read_value(item, limits)
    problems.raise_any()
    return list(dict.fromkeys(_siblings(items, limits)))
