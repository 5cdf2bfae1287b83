"""From a file's bytes to its text, and from text to the events of ruamel.yaml's parser."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.reader import Reader

from oddsmith.errors import InputError, Place
from oddsmith.limits import Limits

_CALL = re.compile(r"^( *\w+: +\w[^:(#\n]*\()(.*:.*)", re.MULTILINE)
_OPENING = re.compile(
    r"""^(until: +)(?:"(?=[^"\n]*" +[\w=!])|'(?=[^'\n]*' +[\w=!]))""", re.MULTILINE
)
_PROSE = re.compile(r"^((?:title|description): +[\w=!])(.*: .*)", re.MULTILINE)


def shown_path(path: Path) -> str:
    """The path as messages give it: relative, if it is under the current folder."""
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)


def read_text(path: Path, limits: Limits, remedy: str = "Save the file as UTF-8.") -> str:
    file = shown_path(path)
    try:
        limits.check("file_bytes", path.stat().st_size, Place(file))
        if not path.is_file():
            raise InputError("this is not a file. Name a YAML file.", Place(file))
        raw = path.read_bytes()
        return raw.decode(json.detect_encoding(raw))  # YAML's encodings are those of JSON
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}.", Place(file)) from None
    except UnicodeDecodeError as error:
        place = Place(file, error.object.count(b"\n", 0, error.start) + 1)
        raise InputError(f"this is not UTF-8 text. {remedy}", place) from None


def trimmed_lines(text: str) -> list[str]:
    """Spaces at the end of a line cannot be seen, so they mean nothing, even within a value."""
    return [line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text)]


def parse_events(text: str) -> Iterator[Any]:
    yaml = YAML(typ="safe", pure=True)
    if "\t" in text or any(pattern.search(text) for pattern in (_CALL, _OPENING, _PROSE)):
        yaml.Reader = _LenientReader
    events: Iterator[Any] = yaml.parse(text)
    return events


def _without_colons(call: re.Match[str]) -> str:
    """The line, with a letter for each colon in round brackets that close."""
    depth, shown = 1, []
    code, mark, comment = call[2].partition(" #")
    for char in code:
        depth += (char == "(") - (char == ")")
        shown.append("x" if char == ":" and depth > 0 else char)
    return call[0] if depth else call[1] + "".join(shown) + mark + comment


class _LenientReader(Reader):
    """Shows the library's scanner other characters than the values get.

    YAML allows a tab wherever a space separates, but the scanner wants a space. And a colon inside
    a call, as in `best: mean(max(xs, key=lambda x: x % 6))`, or in a title would start a
    mapping. The quote in `until: "ace" in hand` would start a quoted value.
    """

    _spaced = ""

    def peek(self, index: int = 0) -> str:
        if not self._spaced:
            self._spaced = re.sub(r"\S.*", lambda rest: rest[0].replace("\t", " "), self.buffer)
            self._spaced = _CALL.sub(_without_colons, self._spaced)
            self._spaced = _OPENING.sub(r"\1x", self._spaced)
            self._spaced = _PROSE.sub(
                lambda line: line[1] + line[2].replace(":", "x"), self._spaced
            )
        return self._spaced[self.index + index]
