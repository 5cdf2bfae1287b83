"""Reads YAML into a tree whose scalars keep their text and place, so that nothing is guessed."""

import codecs
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from oddsmith.errors import InputError, Place, Problems
from oddsmith.experiment.yaml_errors import NUMBER_ADVICE, explain
from oddsmith.language.syntax import bracket_depth_passed
from oddsmith.limits import Limits

CHARACTERS_PER_VALUE = 20  # a long text or number counts as several values
_NULLS = ("", "~", "null", "Null", "NULL")
_TEXT_TAG = "tag:yaml.org,2002:str"
_PLAIN_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "seq", "map")]


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Node:
    data: "str | list[Node] | dict[str, Node] | None"  # None: nothing was written
    place: Place
    style: str = ""  # a quote, | or >; or ! for text that its tag keeps from being a number
    key: "Node | None" = None  # of an entry in a mapping
    size: int = 1  # in values, with aliases written out
    depth: int = 0
    is_folded: bool = False  # whether YAML joined several lines into one

    @property
    def key_place(self) -> Place:
        return (self.key or self).place


def shown_path(path: Path) -> str:
    """The path as messages give it: relative, if it is under the current folder."""
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)


def read_tree(path: Path, limits: Limits) -> Node:
    file = shown_path(path)
    try:
        limits.check("file_bytes", path.stat().st_size, Place(file))
        if not path.is_file():
            raise InputError("this is not a file. Name a YAML file.", Place(file))
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}.", Place(file)) from None
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(file, raw.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text. Save the file as UTF-8.", place) from None
    return parse_tree(text, file, limits)


def parse_tree(text: str, file: str, limits: Limits) -> Node:
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", text)  # YAML refuses a tab even at a line's end
    if found := re.search(r"(?m)^ *(?:\xa0[ \xa0]*\w+:|\w+:\xa0)", text):
        place = Place(file, text.count("\n", 0, found.start()) + 1)
        raise InputError("YAML takes a no-break space for a letter. Use plain spaces.", place)
    if line := bracket_depth_passed(text, limits):
        raise limits.passed("nesting", Place(file, line))
    reader = _Reader(text, file, limits)
    with reader.problems.gather(), warnings.catch_warnings(action="ignore"):
        root = reader.document()
    reader.problems.raise_any()
    return root


def tree_of(data: Any, place: Place) -> Node:
    """The tree for data that something else has parsed, such as Snakemake's --config."""
    if isinstance(data, Mapping):
        entries = {
            str(key): replace(tree_of(item, place), key=Node(str(key), place))
            for key, item in data.items()
        }
        return Node(entries, place)
    if isinstance(data, list | tuple):
        return Node([tree_of(item, place) for item in data], place)
    return Node(None if data is None else str(data), place)


class _Reader:
    def __init__(self, text: str, file: str, limits: Limits) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.file = file
        self.limits = limits
        self.problems = Problems()
        self.anchors: dict[str, Node] = {}
        self.size = 0
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)

    def next(self) -> Any:
        try:
            return next(self.events)
        # ruamel.yaml asserts on an unknown %YAML version, and passes any escape on to chr().
        except (YAMLError, AssertionError, ValueError, OverflowError) as error:
            raise explain(error, self.lines, self.file) from None

    def place(self, event: Any) -> Place:
        start, end = event.start_mark, event.end_mark
        line = min(start.line, len(self.lines) - 1)
        width = end.column - start.column if end.line == start.line else 0
        return Place(self.file, line + 1, self.lines[line], start.column, width)

    def document(self) -> Node:
        root = Node(None, Place(self.file, 1))
        while not isinstance(event := self.next(), events.StreamEndEvent):
            if isinstance(event, events.NodeEvent):
                node = self.node(event, 0)
                if node.data is not None and root.data is not None:
                    message = "a second document starts here. Remove the --- or use two files."
                    raise InputError(message, node.place)
                root = root if node.data is None else node
        return root

    def node(self, event: Any, depth: int) -> Node:
        place, size_before = self.place(event), self.size
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"no &{event.anchor} ends before this. If it is text, put it in quotes."
                raise InputError(message, place)
            node = self.anchors[event.anchor]
            self.count(node.size, depth + node.depth, place)
            return node
        if event.tag not in (None, _TEXT_TAG, *_PLAIN_TAGS):
            message = "YAML tags are not part of the language. Remove it; in rules, ! is 'not'."
            raise InputError(message, place)
        if isinstance(event, events.ScalarEvent):
            node = self.scalar(event, place)
            self.count(node.size, depth, place)
        else:
            self.count(1, depth + 1, place)
            parts = []
            while not isinstance(inner := self.next(), events.CollectionEndEvent):
                parts.append(self.node(inner, depth + 1))
            data = self.entries(parts) if isinstance(event, events.MappingStartEvent) else parts
            deepest = max((part.depth for part in parts), default=0)
            node = Node(data, place, size=self.size - size_before, depth=deepest + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def count(self, size: int, depth: int, place: Place) -> None:
        self.size += size
        self.limits.check("file_values", self.size, place)
        self.limits.check("nesting", depth, place)

    def scalar(self, event: Any, place: Place) -> Node:
        text, style = event.value, event.style or ""
        start, end = event.start_mark.index, event.end_mark.index
        if re.search("[\0\ud800-\udfff]", text):
            raise InputError("an escape here is not a character. Write the character.", place)
        if re.match(r"[0-9],0[0-9]", self.text[max(start - 2, 0) : end]):
            self.problems.add(InputError(f"the comma splits this number. {NUMBER_ADVICE}", place))
        written = self.text[start:end]
        if style in ("|", ">"):
            text, written = text.replace("\a", ""), written.partition("\n")[2]
        exponent = re.search(r"[0-9.][eE][-+]?0*([0-9]{1,9})", text)
        length = len(text) + (min(int(exponent[1]), self.limits.digits) if exponent else 0)
        return Node(
            None if text in _NULLS and not style and not event.tag else text,
            place,
            "!" if event.tag == _TEXT_TAG and style not in ("|", ">") else style,
            size=1 + length // CHARACTERS_PER_VALUE,
            is_folded=style != "|" and "\n" in written.strip(),
        )

    def entries(self, parts: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        entries: dict[str, Node] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if not isinstance(key.data, str):
                message = "a key is a name or a number. If this is text, put it in quotes."
                self.problems.add(InputError(message, key.place))
            elif key.data == "<<" and isinstance(value.data, dict):
                merged = value.data | merged
            elif key.data in entries:
                first = entries[key.data].key_place.line
                message = f"{key.data!r} is given twice, on lines {first} and {key.place.line}."
                self.problems.add(InputError(f"{message} Keep one.", key.place))
            else:
                entries[key.data] = replace(value, key=key)
        return merged | entries
