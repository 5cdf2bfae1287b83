"""How param values are written in keys, stored documents and table columns."""

import json
import re
from fractions import Fraction
from typing import Any

from oddsmith.errors import InputError
from oddsmith.language.types import KINDS, Table, Type, Value

_FRACTION = re.compile(r"-?[0-9]+/[1-9][0-9]*")


def encode(value: Value) -> Any:
    """JSON data that keeps a table's order, and tells a fraction from a label."""
    if isinstance(value, Table):
        return {"table": [[key, encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else {"fraction": str(value)}
    return value


def decode(data: Any) -> Value:
    match data:
        case int() | str():
            return data
        case list():
            return tuple(map(decode, data))
        case {"fraction": str(text)} if _FRACTION.fullmatch(text):
            return Fraction(text)
        case {"table": list(pairs)} if all(isinstance(p, list) and len(p) == 2 for p in pairs):
            return Table((decode(key), decode(item)) for key, item in pairs)
    raise InputError(f"{str(data)[:60]} is not a stored param value.")


def encode_type(type_: Type) -> list[Any]:
    return [type_.kind, *(encode_type(part) for part in (type_.item, type_.key) if part)]


def decode_type(data: Any) -> Type:
    match data:
        case [str(kind), *parts] if kind in KINDS:
            if len(parts) == {"list": 1, "table": 2}.get(kind, 0):
                return Type(kind, *map(decode_type, parts))
    raise InputError(f"{str(data)[:60]} is not a stored type.")


def canonical_json(data: Any) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def to_float(number: Value) -> float:
    """The nearest float, or an infinity for a number past their range."""
    try:
        return float(number)
    except OverflowError:
        return float("inf") if number > 0 else float("-inf")


def cell(value: Value, type_: Type) -> Value:
    """The value in a table's column: a fraction as a float, a list or table as JSON text."""
    if not type_.is_single:
        return json.dumps(_plain(value), ensure_ascii=False)
    if type_.kind == "fraction":
        return to_float(value)
    return {"whole": int, "boolean": bool}.get(type_.kind, str)(value)


def _plain(value: Value) -> Any:
    if isinstance(value, Table):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else str(value)
    return value
