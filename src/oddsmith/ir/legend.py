"""Turns the forms in which a `Program` holds tuples, records and inner lists back into values.

Only what is shown to a reader uses this. Raw files and the back ends keep the held forms.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from oddsmith.caching import cached_property
from oddsmith.ir.types import LABEL, Table, Type, Value, cast

PACKED_BITS = 62  # shared equally by the numbers and labels of a packed tuple
_UNREAD = "_"  # stands for a part that nothing reads any more
_DEEPEST = 4  # Records may refer to each other.


def leaves(type_: Type) -> list[Type]:
    """The numbers and labels of a packed tuple, however deep."""
    return [leaf for part in type_.parts for leaf in leaves(part)] or [type_]


@dataclass(frozen=True)
class Part:
    """One field or item of a referent, or all the items of a list."""

    type: Type
    constant: Value = None
    variable: str = ""  # in an arena, it has the part of each slot
    bounds: str = ""  # the variable that says where each slot's list starts

    def value(self, slot: int | None, variables: Mapping[str, Value]) -> Value:
        """None if a variable is missing."""
        if not self.variable:
            return self.constant
        held = variables.get(self.variable)
        if held is None or slot is None:
            return held
        if not self.bounds:
            return held[slot]
        bounds = variables.get(self.bounds)
        return bounds and held[bounds[slot] : bounds[slot + 1]]


@dataclass(frozen=True)
class Shape:
    """What a reference stands for. A list has one part, which is all its items."""

    kind: str  # "record", "tuple" or "list"
    parts: dict[Value, Part]


@dataclass(frozen=True)
class Legend:
    tuple_labels: Mapping[object, tuple[str, ...]] = field(default_factory=dict)  # by field
    shapes: Mapping[str, Shape] = field(default_factory=dict)  # by label, with # for an arena's
    arena_variables: frozenset[str] = frozenset()

    @cached_property
    def variables(self) -> frozenset[str]:
        """Those that `written` may read."""
        parts = [part for shape in self.shapes.values() for part in shape.parts.values()]
        return frozenset(name for part in parts for name in (part.variable, part.bounds) if name)

    def explains(self, type_: Type) -> bool:
        """Whether a value of the type may be written otherwise than it is held."""
        item = type_.element if type_.is_flat_list else type_
        return bool(item.parts or (item == LABEL and item.role and self.shapes))

    def written(
        self, value: Value, type_: Type, variables: Mapping[str, Value], depth: int = _DEEPEST
    ) -> Value:
        """The value as the rules would write it."""
        if not self.explains(type_):
            return cast(value, type_)
        if type_.is_flat_list:
            return tuple(self.written(item, type_.element, variables, depth) for item in value)
        if type_.parts:
            return _nested(type_, self._unpacked(value, type_)) if value else "None"
        stem, mark, slot = value.partition("#")
        if not depth or (shape := self.shapes.get(stem + mark)) is None:
            return value
        parts = {
            key: self.written(held, part.type, variables, depth - 1)
            for key, part in shape.parts.items()
            if (held := part.value(int(slot) if mark else None, variables)) is not None
        }
        if not parts:
            return value
        if shape.kind == "record":
            return Table(parts)
        items = tuple(parts.get(key, _UNREAD) for key in shape.parts)
        return items[0] if shape.kind == "list" else items

    def _unpacked(self, number: int, type_: Type) -> Iterator[Value]:
        kinds = leaves(type_)
        base = 2 ** (PACKED_BITS // len(kinds))
        for at, kind in enumerate(kinds):
            digit = number // base ** (len(kinds) - 1 - at) % base
            if kind == LABEL:
                yield self.tuple_labels[type_.shape, at][digit - 1]
            else:
                yield digit - base // 2


def _nested(type_: Type, items: Iterator[Value]) -> Value:
    return tuple(_nested(part, items) for part in type_.parts) if type_.parts else next(items)
