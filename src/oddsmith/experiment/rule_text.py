"""Reads a YAML scalar as rule text that knows its line, in whichever style it is written."""

import re
from itertools import pairwise

from oddsmith.errors import InputError
from oddsmith.experiment.tree import Node
from oddsmith.experiment.yaml_errors import bar_advice
from oddsmith.frontend.syntax import Code, parse_block
from oddsmith.limits import Limits


def block(node: Node, limits: Limits) -> Code:
    if not isinstance(node.data, str) or (node.folded and _has_lost_lines(node, limits)):
        message = f"YAML does not keep these lines as code. {bar_advice(node.key_name)}"
        raise InputError(message, node.key_place)
    return _code(node, node.data, 0)


def expression(node: Node, limits: Limits) -> Code:
    if not isinstance(node.data, str):
        message = f"{node.key_name!r} needs one expression. If this is one, put it in quotes."
        raise InputError(message, node.key_place)
    return _code(node, node.data.strip(), len(node.data) - len(node.data.lstrip("\n")))


def _code(node: Node, text: str, blank_lines: int) -> Code:
    """Where the code's lines are not the file's, a message gives both: `game.yaml:9: <turn>:3`."""
    place = node.place
    if place.line and node.style != "|" and "\n" in text.rstrip():
        return Code(text, f"{place}: <{node.key_name}>")
    below = 1 + blank_lines if node.style in ("|", ">") else 0
    return Code(text, place.file, max(1, place.line) + below)


def _has_lost_lines(node: Node, limits: Limits) -> bool:
    """Whether YAML joined statements that a person wrote on separate lines.

    A program that writes YAML also folds long lines, but joining those gives the code back.
    """
    text = str(node.data)
    is_quoted = node.style in ("'", '"')
    if is_quoted and text.endswith("\n"):  # only a program writes the last line's end in quotes
        return False
    if not (is_quoted and "\n" in text) and not _is_code(text, limits):
        return True
    lines = (line.strip().strip(node.style) for line in node.folded.split("\n"))
    return any(  # a statement that has become part of the comment before it
        _is_statement(after, limits) and f"#{line.partition('#')[2]} {after}" in text
        for line, after in pairwise(lines)
        if "#" in line
    )


def _is_statement(line: str, limits: Limits) -> bool:
    if not re.search(r"[^=!<>]=(?!=)|:$|^(?:return|break|continue)\b", line):
        return False
    return _is_code(f"{line} pass" if line.endswith(":") else line, limits)


def _is_code(text: str, limits: Limits) -> bool:
    try:
        parse_block(Code(text), limits)
    except InputError:
        return False
    return True
