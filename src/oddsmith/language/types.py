"""The language's types, and the Python values that stand for them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from oddsmith.errors import InputError

Value: TypeAlias = Any
"""An int, bool, Fraction, str (a label), tuple (a list) or Table."""

SMALLEST, LARGEST = -(2**63), 2**63 - 1


class Table(dict[Value, Value]):
    """A constant table. Its order decides rolls, so it is part of its identity."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and list(self.items()) == list(other.items())

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True)
class Type:
    kind: str
    item: "Type | None" = None
    key: "Type | None" = None

    @property
    def element(self) -> "Type":
        """The type of a list's items or of a table's values."""
        return self.item or UNKNOWN

    @property
    def is_whole(self) -> bool:
        return self.kind in ("unknown", "boolean", "whole")

    @property
    def is_number(self) -> bool:
        return self.is_whole or self.kind == "fraction"

    @property
    def is_single(self) -> bool:
        return self.kind not in ("list", "table")

    @property
    def is_flat_list(self) -> bool:
        return self.kind == "list" and self.element.is_single

    def describe(self) -> str:
        if self.kind == "list" and self.element != UNKNOWN:
            return f"a list of {_NOUNS[self.element.kind]}s"
        return f"a {_NOUNS[self.kind]}"


_NOUNS = {
    "unknown": "value",
    "boolean": "boolean",
    "whole": "whole number",
    "fraction": "fraction",
    "label": "label",
    "list": "list",
    "table": "table",
}
KINDS = tuple(_NOUNS)
UNKNOWN = Type("unknown")  # the items of an empty list
BOOLEAN = Type("boolean")
WHOLE = Type("whole")
FRACTION = Type("fraction")
LABEL = Type("label")
_WIDENING = (BOOLEAN, WHOLE, FRACTION)


def list_of(item: Type) -> Type:
    return Type("list", item)


def join(a: Type, b: Type) -> Type | None:
    """The narrowest type that holds both, if there is one."""
    if a == b or b == UNKNOWN:
        return a
    if a == UNKNOWN:
        return b
    if a.is_number and b.is_number:
        return max(a, b, key=_WIDENING.index)
    if a.kind != b.kind:
        return None
    item = join(a.element, b.element)
    key = join(a.key or UNKNOWN, b.key or UNKNOWN)
    if item is None or key is None:
        return None
    return Type(a.kind, item, key if a.kind == "table" else None)


def common_type(types: list[Type], what: str) -> Type:
    common = UNKNOWN
    for other in types:
        joined = join(common, other)
        if joined is None:
            raise InputError(
                f"{what} mix {common.describe()} and {other.describe()}. Use one kind for all."
            )
        common = joined
    return common


def table_of(keys: list[Type], items: list[Type]) -> Type:
    key = common_type(keys, "the table's keys")
    if not (key.is_whole or key == LABEL):
        raise InputError("a table's keys are whole numbers or labels.")
    return Type("table", common_type(items, "the table's values"), key)


def type_of(value: Value) -> Type:
    if isinstance(value, tuple):
        return list_of(common_type([type_of(item) for item in value], "the list's items"))
    if isinstance(value, Table):
        return table_of([type_of(key) for key in value], [type_of(v) for v in value.values()])
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, str):
        return LABEL
    return WHOLE if value.denominator == 1 else FRACTION


def cast(value: Value, type_: Type) -> Value:
    """The value as its type shows it: 1 for a whole number that was computed as True."""
    if type_ == BOOLEAN:
        return bool(value)
    if type_.is_number:
        return int(value) if value.denominator == 1 else value
    if type_.kind == "list":
        return tuple(cast(item, type_.element) for item in value)
    if type_.kind == "table":
        return Table({key: cast(item, type_.element) for key, item in value.items()})
    return value


def labels_in(value: Value) -> set[str]:
    if isinstance(value, Table):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return set().union(*map(labels_in, value))
    return {value} if isinstance(value, str) else set()


def show(value: Value) -> str:
    """The value as a user would write it in a file."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, Table):
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Fraction) and 10**12 % value.denominator == 0:
        whole, part = divmod(abs(int(value * 10**12)), 10**12)
        return f"{'-' if value < 0 else ''}{whole}.{part:012}".rstrip("0").rstrip(".")
    return str(value)
