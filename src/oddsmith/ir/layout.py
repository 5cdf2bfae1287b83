"""The state's layout: the columns that hold each variable.

A single value takes one column under its variable's name. A list or a pile takes one for each item.
A fraction takes two, and the numerators of a variable come before its denominators.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from oddsmith.ir.types import FRACTION, LABEL, WHOLE, Table, Type, Value, cast


def is_always_recorded(type_: Type) -> bool:
    """A variable of any other type is state only if something reads it after setup."""
    return type_.element.is_whole if type_.kind == "list" else type_.is_whole or type_ == LABEL


def values_of(name: str, type_: Type, places: Sequence[Value] | None) -> dict[str, Type]:
    """`places` are a list's indexes or a pile's keys. Their booleans are stored as 0 and 1."""
    if places is None:
        return {name: type_}
    return {f"{name}_{at}": WHOLE if type_.element.is_whole else type_.element for at in places}


def fraction_columns(name: str) -> tuple[str, str]:
    return f"{name}_numerator", f"{name}_denominator"


def columns_of(values: dict[str, Type]) -> dict[str, Type]:
    """The columns for the values of one variable."""
    if FRACTION not in values.values():
        return values
    return {fraction_columns(name)[part]: WHOLE for part in (0, 1) for name in values}


def shown(value: Value, type_: Type, keys: Sequence[Value] | None) -> Value:
    """A variable's value as `flatten` takes it: a pile is a table, and a fraction a Fraction."""
    if type_ == FRACTION:
        return Fraction(value)
    value = tuple(map(Fraction, value)) if type_.element == FRACTION else cast(value, type_)
    return value if keys is None else Table(zip(keys, value, strict=True))


def flatten(state: Mapping[str, Value]) -> list[Value]:
    """The state's values in the order of its columns."""
    cells: list[Value] = []
    for value in state.values():
        if isinstance(value, Table):
            value = tuple(value.values())
        items = value if isinstance(value, tuple) else (value,)
        if items and type(items[0]) is Fraction:
            cells += [x.numerator for x in items] + [x.denominator for x in items]
        else:
            cells += items
    return cells
