"""Turns Python data into the tree that a file with the same keys and values would give."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Rational, Real
from pathlib import PurePath
from textwrap import dedent
from typing import Any

import numpy as np

from oddsmith.errors import InputError, Place
from oddsmith.experiment.tree import Node, whole_characters
from oddsmith.frontend.game import RULES
from oddsmith.limits import Limits

PYTHON = Place("<python>")


def tree_of_keys(keys: Mapping[str, Any], limits: Limits) -> Node:
    """An experiment's keys. Messages name the key where they would name a file: `<turn>:3`."""
    builder = _Builder(limits)
    entries = {}
    for key, data in keys.items():
        place = Place(f"<{key}>")
        if key in RULES and isinstance(data, str):
            data = dedent(data)
        entries[str(key)] = replace(builder.node(data, place, 1), key=Node(str(key), place))
    return Node(entries, PYTHON)


def tree_of(data: Any, place: Place, limits: Limits) -> Node:
    """One value, such as a param's."""
    return _Builder(limits).node(data, place, 0)


class _Builder:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.size = 0

    def node(self, data: Any, place: Place, depth: int) -> Node:
        size_before = self.size
        self.size += 1
        if self.size // 10 > self.limits.file_values:
            raise self.limits.passed("file_values", place, "Each ten from Python count as one.")
        self.limits.check("nesting", depth, place)
        if hasattr(data, "__array__") and not isinstance(data, np.generic):
            data = np.asarray(data)[()]
        if data is None:
            return Node(None, place)
        if isinstance(data, str | PurePath):
            return self.text(data, place)
        if isinstance(data, bool | np.bool_ | Real | Decimal):
            return Node(self.number(data, place), place)
        parts: list[Node] | dict[str, Node]
        if isinstance(data, Mapping):
            parts = self.entries(data, place, depth + 1)
        elif isinstance(data, Iterable) and not isinstance(data, bytes | set | frozenset):
            parts = [self.node(item, place, depth + 1) for item in data]
        else:
            raise InputError(
                f"cannot use a value of type {type(data).__name__}. Give a number, text, a list "
                "or a dict; rules are text.",
                place,
            )
        return Node(parts, place, size=self.size - size_before)

    def text(self, data: str | PurePath, place: Place) -> Node:
        """A string reads as text in quotes does: "1%" is a number, but not in ["A", "1%"]."""
        text = "".join(data) if isinstance(data, str) else str(data)  # a plain str, even of an enum
        self.limits.check("file_bytes", len(text), place)
        return Node(whole_characters(text, place), place, '"')

    def number(self, data: Any, place: Place) -> str:
        """A float's text is the shortest that gives it back, so 0.01 is 1/100."""
        if isinstance(data, bool | np.bool_):
            return str(data)
        if isinstance(data, Rational):
            top, bottom = int(data.numerator), int(data.denominator)
            self.limits.check("digits", max(abs(top), bottom).bit_length() * 0.3, place)
            return str(Decimal(top)) if bottom == 1 else f"{Decimal(top)}/{Decimal(bottom)}"
        if not (data.is_finite() if isinstance(data, Decimal) else math.isfinite(data)):
            raise InputError(f"{data} is not a finite number. Give one that is.", place)
        return str(data)

    def entries(self, data: Mapping[Any, Any], place: Place, depth: int) -> dict[str, Node]:
        entries = {}
        for name, item in data.items():
            key = self.node(name, place, depth)
            if not isinstance(key.data, str):
                raise InputError("a key is a name or a number.", place)
            if key.data in entries:
                raise InputError(f"{key.data[:60]!r} is given twice. Keep one.", place)
            inner = place
            if place.file.endswith(">") and depth == 2:
                inner = Place(f"{place.file[:-1]}.{key.data[:60]}>")
            value = self.node(item, inner, depth)
            entries[key.data] = replace(value, key=replace(key, place=inner))
        return entries
