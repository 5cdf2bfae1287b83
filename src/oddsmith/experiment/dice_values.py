"""A param that is dice notation in one place and a whole number in another is notation."""

from oddsmith.errors import OddsmithError
from oddsmith.frontend.notation import parse_notation
from oddsmith.frontend.texts import TARGET
from oddsmith.ir.types import NOTHING, Value
from oddsmith.limits import Limits


def is_dice(value: Value, limits: Limits) -> bool:
    """Whether this is notation with a die in it."""
    if not isinstance(value, str) or "d" not in value.lower():
        return False
    try:
        parse_notation(value, limits)
    except OddsmithError:
        return False
    return True


def as_notation(values: list[Value], limits: Limits) -> list[Value]:
    """The values with each whole number as its text, if all the others are dice notation."""
    others = [value for value in values if type(value) is not int and value is not NOTHING]
    if others and int in map(type, values) and are_notation(others, limits):
        return [str(value) for value in values]
    return values


def are_notation(values: list[Value], limits: Limits) -> bool:
    """Whether each is dice notation, a roll to reach such as 3+, or the text of a whole number."""
    return all(
        isinstance(value, str)
        and (
            value.removeprefix("-").isdecimal() or TARGET.fullmatch(value) or is_dice(value, limits)
        )
        for value in set(values)
    )
