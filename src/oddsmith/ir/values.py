"""How values are written in keys, stored documents, table columns and messages."""

import hashlib
import json
import re
from fractions import Fraction
from typing import Any

from oddsmith.errors import GameError, InputError
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import KINDS, NOTHING, Table, Type, Value, record_of, show

_FRACTION = re.compile(r"-?[0-9]+/[1-9][0-9]*")


def encode(value: Value) -> Any:
    """JSON data that keeps a table's order, and tells a fraction from a label."""
    if isinstance(value, Table):
        return {"table": [[key, encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else {"fraction": str(value)}
    return None if value is NOTHING else value


def decode(data: Any) -> Value:
    match data:
        case int() | float() | str():
            return data
        case None:
            return NOTHING
        case list():
            return tuple(map(decode, data))
        case {"fraction": str(text)} if _FRACTION.fullmatch(text):
            return Fraction(text)
        case {"table": list(pairs)} if all(isinstance(p, list) and len(p) == 2 for p in pairs):
            return Table((decode(key), decode(item)) for key, item in pairs)
    raise InputError(f"{str(data)[:60]} is not a stored param value.")


def encode_type(type_: Type, with_fields: bool = False) -> list[Any]:
    """Without `with_fields`, a table of numbers does not say which of them are whole."""
    if type_.kind == "record" or (type_.fields and with_fields):
        return ["record", {name: encode_type(part, True) for name, part in type_.fields}]
    return [
        type_.kind,
        *(encode_type(part, with_fields) for part in (type_.item, type_.key) if part),
    ]


def decode_type(data: Any) -> Type:
    match data:
        case ["record", dict(fields)]:
            return record_of({name: decode_type(part) for name, part in fields.items()})
        case [str(kind), *parts] if kind in KINDS and kind != "record":
            if len(parts) == {"list": 1, "table": 2}.get(kind, 0):
                item, key, *_ = [*map(decode_type, parts), None, None]
                return Type(kind, item, key)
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
    if type_.kind in ("fraction", "real"):
        return to_float(value)
    if type_.has_nulls:
        return show(value)
    return {"whole": int, "boolean": bool}.get(type_.kind, str)(value)


def _plain(value: Value) -> Any:
    if isinstance(value, Table):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else str(value)
    return None if value is NOTHING else value


def fingerprint(data: Any) -> str:
    return hashlib.sha256(canonical_json(data).encode()).hexdigest()[:24]


def describe_point(point: Point) -> str:
    shown = {name: show(value) for name, value in point.items()}
    return ", ".join(
        f"{name}={text[:60]}{'...' * (len(text) > 60)}" for name, text in shown.items()
    )


def in_trial(error: GameError, point: Point, seed: int, trial: int) -> GameError:
    """The error, with all that it takes to replay it."""
    params = f" with {describe_point(point)}" if point else ""
    return type(error)(f"{error.message} (In seed {seed}, trial {trial}{params}.)", error.place)
