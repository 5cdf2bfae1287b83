"""Params such as `troll.hp`, which stand for one field of another so that it can vary."""

from oddsmith.errors import InputError, Place, suggest
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Table, Value


def record_of(name: str) -> str | None:
    """The param that this one is a field of."""
    return name.partition(".")[0] if "." in name else None


def _key(table: Value, name: str, field: str, place: Place | None) -> Value:
    keys = {str(key): key for key in table} if isinstance(table, Table) else {}
    if field not in keys:
        advice = suggest(field, keys, "fields") if keys else "Only a record or a table has fields."
        raise InputError(f"there is no field {field[:60]!r} for {name[:60]!r}. {advice}", place)
    return keys[field]


def field_value(point: Point, name: str, place: Place | None) -> Value:
    value: Value = Table(point)
    for field in name.split("."):
        value = value[_key(value, name, field, place)]
    return value


def with_fields(point: Point) -> Point:
    """The point, with the value of each such param put into its record."""

    def replaced(table: Value, name: str, path: list[str]) -> Value:
        if not path:
            return point[name]
        key = _key(table, name, path[0], None)
        return Table({**table, key: replaced(table[key], name, path[1:])})

    for name in filter(record_of, point):
        point = dict(replaced(Table(point), name, name.split(".")))
    return point
