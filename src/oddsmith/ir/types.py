"""The language's types, and the Python values that stand for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import Any, TypeAlias

from oddsmith.errors import InputError

Value: TypeAlias = Any
"""An int, bool, Fraction, float (a real), str (a label), tuple (a list) or Table (or record)."""

Key: TypeAlias = tuple[Value, ...]
"""The values of some columns of a row."""

SMALLEST, LARGEST = -(2**63), 2**63 - 1


class _Nothing(Enum):
    NOTHING = "None"

    def __str__(self) -> str:
        return "None"


NOTHING = _Nothing.NOTHING
"""A null in the params. The rules get it as the label "None", so no `Program` has one."""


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
    """A table with labels as keys has `fields`, in order of name, if its values differ in kind.

    It is of the kind "record" unless they are all numbers. Then it stays a table as well.
    """

    kind: str
    item: "Type | None" = None
    key: "Type | None" = None
    fields: tuple[tuple[str, "Type"], ...] = ()
    role: str = field(default="", compare=False, repr=False)  # such as "set", to the front end only
    parts: tuple["Type", ...] = field(default=(), compare=False, repr=False)  # of a packed tuple

    @property
    def shape(self) -> tuple[object, ...]:
        """What tells one sort of packed tuple from another. Any other type has none."""
        return tuple(part.shape or (part.kind, part.role) for part in self.parts)

    @property
    def has_role(self) -> bool:
        return bool(self.role) or (self.item is not None and self.item.has_role)

    def at(self, key: Value) -> "Type":
        """The type in which a table or a record holds its value for the key."""
        return dict(self.fields).get(key, UNKNOWN) if self.kind == "record" else self.element

    @property
    def has_records(self) -> bool:
        return self.kind in ("record", "tuple") or (self.item is not None and self.item.has_records)

    @property
    def has_tuples(self) -> bool:
        parts = [part for part in (self.item, self.key, *dict(self.fields).values()) if part]
        return self.kind == "tuple" or any(part.has_tuples for part in parts)

    @property
    def has_nulls(self) -> bool:
        parts = [part for part in (self.item, *dict(self.fields).values()) if part]
        return self.kind in ("null", "optional") or any(part.has_nulls for part in parts)

    @property
    def element(self) -> "Type":
        """The type of a list's items or of a table's values."""
        return self.item or UNKNOWN

    @property
    def is_whole(self) -> bool:
        return self.kind in ("unknown", "boolean", "whole")

    @property
    def is_number(self) -> bool:
        return self.is_whole or self.kind in ("fraction", "real")

    @property
    def holds_reals(self) -> bool:
        """Whether it is a real, or a list or a table of nothing else."""
        return self.kind == "real" or (self.item is not None and self.item.holds_reals)

    @property
    def is_single(self) -> bool:
        return self.kind not in ("list", "table", "record", "tuple")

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
    "real": "real number",
    "label": "label",
    "list": "list",
    "table": "table",
    "record": "record",
    "tuple": "mixed list",
    "null": "null",
    "optional": "nullable number",
}
KINDS = tuple(_NOUNS)
UNKNOWN = Type("unknown")  # the items of an empty list
BOOLEAN = Type("boolean")
WHOLE = Type("whole")
FRACTION = Type("fraction")
REAL = Type("real")
LABEL = Type("label")
MIXED_LIST = Type("tuple")  # a param's list, or keys, of labels and others; no `Program` has one
NULL = Type("null")
OPTIONAL = Type("optional")  # of a param or a field that is a number here and null or a label there
_WIDENING = (BOOLEAN, WHOLE, FRACTION, REAL)


def list_of(item: Type) -> Type:
    return Type("list", item)


def as_real_type(type_: Type) -> Type:
    """The type with reals in place of its numbers. A record stays as it is."""
    if type_.item is not None:
        return Type(type_.kind, as_real_type(type_.item), type_.key)
    return REAL if type_.is_number else type_


def join(a: Type, b: Type) -> Type | None:
    """The narrowest type that holds both, if there is one."""
    if a == b or b == UNKNOWN:
        return b if b.has_role and not a.has_role else a
    if a == UNKNOWN:
        return b
    if a.is_number and b.is_number:
        return max(a, b, key=_WIDENING.index)
    for one, other in ((a, b), (b, a)):
        if one in (NULL, OPTIONAL) and (other.is_number or other == NULL):
            return OPTIONAL
        if (one, other) == (NULL, LABEL):
            return LABEL
    if a.fields or b.fields:
        return _join_records(a, b) if a.fields else _join_records(b, a)
    if {a.kind, b.kind} == {"list", "tuple"}:
        return MIXED_LIST
    if a.kind != b.kind:
        return None
    item = join(a.element, b.element)
    key = MIXED_LIST if MIXED_LIST in (a.key, b.key) else join(a.key or UNKNOWN, b.key or UNKNOWN)
    if item is None or key is None:
        return None
    return Type(a.kind, item, key if a.kind == "table" else None, role=a.role or b.role)


def _join_records(record: Type, other: Type) -> Type | None:
    """Field by field. A field that is a label in one and whole in the other is dice notation."""
    if other.key not in (LABEL, UNKNOWN):
        return None
    fields = dict(record.fields)
    for name, type_ in other.fields or [(name, other.element) for name in fields]:
        known = fields.get(name, UNKNOWN)
        is_notation = {known, type_} in ({LABEL, WHOLE}, {LABEL, OPTIONAL})
        is_notation &= "record" in (record.kind, other.kind)
        if (joined := LABEL if is_notation else join(known, type_)) is None:
            return None
        fields[name] = joined
    if record.kind == "record" and fields == dict(record.fields):
        return record  # even if its fields are all labels, as some may stand for numbers
    return record_of(fields)


def record_of(fields: Mapping[str, Type]) -> Type:
    """The type of a table that has labels as keys, and a value of this type for each."""
    item: Type | None = UNKNOWN
    for type_ in fields.values():
        item = item and join(item, type_)
    if item is None or not {NULL, OPTIONAL}.isdisjoint(fields.values()):
        return Type("record", None, LABEL, tuple(sorted(fields.items())))
    if item != FRACTION or all(type_ == FRACTION for type_ in fields.values()):
        return Type("table", item, LABEL)
    numbers = {name: FRACTION if type_ == FRACTION else WHOLE for name, type_ in fields.items()}
    return Type("table", item, LABEL, tuple(sorted(numbers.items())))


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
        types = [type_of(item) for item in value]
        if 0 < types.count(LABEL) < len(types):
            return MIXED_LIST
        return list_of(common_type(types, "the list's items"))
    if isinstance(value, Table):
        if value and all(isinstance(key, str) for key in value):
            return record_of({key: type_of(item) for key, item in value.items()})
        keys, items = ([type_of(part) for part in parts] for parts in (value, value.values()))
        if set(keys) == {WHOLE, LABEL}:
            return Type("table", common_type(items, "the table's values"), MIXED_LIST)
        return table_of(keys, items)
    if value is NOTHING:
        return NULL
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, str):
        return LABEL
    if isinstance(value, float):
        return REAL
    return WHOLE if value.denominator == 1 else FRACTION


def cast(value: Value, type_: Type) -> Value:
    """The value as its type shows it: 1 for a whole number that was computed as True."""
    if type_ == BOOLEAN:
        return bool(value)
    if type_ == REAL:
        return float(value)
    if (value is NOTHING and type_ != LABEL) or (type_ == OPTIONAL and isinstance(value, str)):
        return value
    if type_.is_number or type_ == OPTIONAL:
        return int(value) if value.denominator == 1 else value
    if type_ == MIXED_LIST:
        return tuple(cast(item, type_of(item)) for item in value)
    if type_.kind == "list":
        return tuple(cast(item, type_.element) for item in value)
    if type_.key is not None:
        return Table({key: cast(item, type_.at(key)) for key, item in value.items()})
    return str(value)  # among dice notation, 3 is "3"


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
