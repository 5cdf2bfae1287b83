"""Builds a tree from YAML whose scalars keep their text and place, so that numbers stay exact."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import events
from ruamel.yaml.error import YAMLError

from oddsmith.errors import InputError, Place, Problems
from oddsmith.experiment.yaml_errors import NO_BREAK_SPACE, NUMBER_ADVICE, explain
from oddsmith.experiment.yaml_text import parse_events, read_text, shown_path, trimmed_lines
from oddsmith.limits import Limits

CHARACTERS_PER_VALUE = 20  # a long text or number counts as several values
NULLS = ("", "~", "null", "Null", "NULL")
_CORE = "tag:yaml.org,2002:"
_TAGS = {
    _CORE + name
    for name in ["str", "int", "float", "bool", "null", "timestamp", "seq", "map", "python/tuple"]
}

KeyTest = Callable[[str], bool]


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Node:
    data: "str | list[Node] | dict[str, Node] | None"  # None: nothing was written
    place: Place
    style: str = ""  # a quote, | or >; or ! for text that its tag keeps from being a number
    key: "Node | None" = None  # of an entry in a mapping
    size: int = 1  # in values, with aliases written out
    depth: int = 0
    folded: str = ""  # the lines as written, if they are several and YAML may have joined them

    @property
    def key_place(self) -> Place:
        return (self.key or self).place

    @property
    def key_name(self) -> str:
        return str(self.key.data) if self.key else "this"


def read_tree(path: Path, limits: Limits, is_ours: KeyTest | None = None) -> Node:
    """With `is_ours`, what lies under the other top-level keys need only be valid YAML."""
    return parse_tree(read_text(path, limits), shown_path(path), limits, is_ours)


def parse_tree(text: str, file: str, limits: Limits, is_ours: KeyTest | None = None) -> Node:
    composer = _Composer(text, file, limits, is_ours)
    # The parser warns of a reused anchor, which YAML allows.
    with composer.problems.gather(), warnings.catch_warnings(action="ignore"):
        root = composer.document()
    composer.problems.raise_any()
    return root


def whole_characters(text: str, place: Place) -> str:
    """The text with each surrogate pair, which is how JSON escapes an emoji, as one character."""
    if not re.search("[\0\ud800-\udfff]", text):
        return text
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if re.search("[\0\ud800-\udfff]", joined):
        raise InputError("an escape here is not a character. Write the character.", place)
    return joined


def text_size(text: str, limits: Limits) -> int:
    """How many values a text counts as, with the digits that an exponent in it stands for."""
    exponent = re.search(r"[0-9.][eE][-+]?0*([0-9]{1,9})", text)
    length = len(text) + (min(int(exponent[1]), limits.digits) if exponent else 0)
    return 1 + length // CHARACTERS_PER_VALUE


class _Composer:
    """Unlike the library's composer, it counts as it goes, and so stops early at a limit."""

    def __init__(self, text: str, file: str, limits: Limits, is_ours: KeyTest | None) -> None:
        self.lines = trimmed_lines(text)
        self.text = "\n".join(self.lines)
        self.file = file
        self.limits = limits
        self.is_ours = is_ours
        self.problems = Problems()
        self.anchors: dict[str, Node] = {}
        self.size = 0
        self.events = parse_events(self.text)
        self.is_checking = True  # false under a key that belongs to the user
        self.is_canonical = False  # whether every value has a tag, which then says nothing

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

    def refuse(self, message: str, place: Place) -> None:
        if self.is_checking:
            self.problems.add(InputError(message, place))

    def document(self) -> Node:
        root = Node(None, Place(self.file, 1))
        while not isinstance(event := self.next(), events.StreamEndEvent):
            if isinstance(event, events.NodeEvent):
                self.is_canonical = getattr(event, "tag", None) == f"{_CORE}map"
                node = self.node(event, 0)
                if node.data is not None and root.data is not None:
                    message = "a second document starts here. Remove the --- or use two files."
                    raise InputError(message, node.place)
                root = root if node.data is None else node
        return root

    def node(self, event: Any, depth: int) -> Node:
        place = self.place(event)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"no &{event.anchor} ends before this. If it is text, put it in quotes."
                raise InputError(message, place)
            node = self.anchors[event.anchor]
            self.count(node.size, depth + node.depth, place)
            return node
        if event.tag is not None and event.tag not in _TAGS and self.is_checking:
            message = "YAML tags are not part of the language. Remove it; in rules, ! is 'not'."
            raise InputError(message, place)
        if isinstance(event, events.ScalarEvent):
            node = self.scalar(event, place)
            self.count(node.size, depth, place)
        else:
            self.count(1, depth + 1, place)
            node = self.collection(isinstance(event, events.MappingStartEvent), depth + 1, place)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def count(self, size: int, depth: int, place: Place) -> None:
        self.size += size if self.is_checking else 0
        self.limits.check("file_values", self.size, place)
        self.limits.check("nesting", depth, place)

    def scalar(self, event: Any, place: Place) -> Node:
        text, style = whole_characters(event.value, place), event.style or ""
        start, end = event.start_mark.index, event.end_mark.index
        if re.match(r"[0-9],0[0-9]", self.text[max(start - 2, 0) : end]):
            self.refuse(f"the comma splits this number. {NUMBER_ADVICE}", place)
        written = self.text[start:end]
        if style in ("|", ">"):
            # The parser marks each place where it folded with a bell.
            text, written = text.replace("\a", ""), written.partition("\n")[2]
        folded = written if style != "|" and "\n" in written.strip() else ""
        is_null = event.tag == f"{_CORE}null" or (text in NULLS and not style and not event.tag)
        if event.tag == f"{_CORE}str":
            style = style if style in ("|", ">") or self.is_canonical else "!"
        elif event.tag:
            style = ""  # a number in quotes that is tagged as a number is no label
        size = text_size(text, self.limits)
        return Node(None if is_null else text, place, style, size=size, folded=folded)

    def collection(self, is_mapping: bool, depth: int, place: Place) -> Node:
        parts: list[Node] = []
        is_ours = self.is_ours if is_mapping and depth == 1 else None
        while not isinstance(event := self.next(), events.CollectionEndEvent):
            if is_ours and len(parts) % 2:
                self.is_checking = parts[-1].data == "<<" or is_ours(str(parts[-1].data))
            parts.append(self.node(event, depth))
            if is_ours:
                self.is_checking = True
        return Node(
            self.entries(parts) if is_mapping else parts,
            place,
            size=1 + sum(part.size for part in parts),
            depth=1 + max((part.depth for part in parts), default=0),
        )

    def entries(self, parts: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        entries: dict[str, Node] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if not isinstance(key.data, str):
                message = "a key is a name or a number. If this is text, put it in quotes."
                self.refuse(message, key.place)
            elif key.data == "<<" and (sources := _merge_sources(value)):
                for source in sources:
                    merged = source | merged
            elif key.data in entries:
                first = entries[key.data].key_place.line
                message = f"{key.data!r} is given twice, on lines {first} and {key.place.line}."
                self.refuse(f"{message} Keep one.", key.place)
            elif not key.style and re.match(r"\xa0|\w+:\xa0", key.data):
                self.refuse(NO_BREAK_SPACE, key.place)
            else:
                entries[key.data] = replace(value, key=key)
        return merged | entries


def _merge_sources(value: Node) -> list[dict[str, Node]]:
    """The mappings after `<<`, of which the first to hold a key wins. None if any is no mapping."""
    items = value.data if isinstance(value.data, list) else [value]
    sources = [item.data for item in items if isinstance(item.data, dict)]
    return sources if len(sources) == len(items) else []
