"""Finds the percentages in rule text, which Python's parser cannot read.

Each `50%` is handed to the parser as the imaginary number `50j`. That is as wide, so every
line and column stays where it was written.
"""

import io
import keyword
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from tokenize import TokenInfo

_LAYOUT = (tokenize.NL, tokenize.COMMENT)
_DECIMAL = re.compile(r"[\d_.]+(?:[eE][-+]?[\d_]+)?")


def mark_percentages(lines: list[str]) -> tuple[str, dict[tuple[int, int], int]]:
    """The text for the parser, and the width of each percentage by its line and column."""
    marked, widths = [list(line) for line in lines], {}
    for statement in _logical_lines("\n".join(lines)):
        for number, sign in _percentages(statement):
            row, end = number.end
            marked[row - 1][sign.start[1]] = " "
            marked[row - 1][end] = "j"
            widths[number.start] = sign.start[1] + 1 - number.start[1]
    return "\n".join(map("".join, marked)), widths


def _logical_lines(text: str) -> list[list[TokenInfo]]:
    statements: list[list[TokenInfo]] = [[]]
    with suppress(tokenize.TokenError, SyntaxError):  # the parser words these errors
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type not in _LAYOUT:
                statements[-1].append(token)
            if token.type == tokenize.NEWLINE:
                statements.append([])
    return statements


def _percentages(tokens: list[TokenInfo]) -> Iterator[tuple[TokenInfo, TokenInfo]]:
    """Each number and its sign. `5% + x` is Python's remainder unless the line has a percentage."""
    sure, possible = [], []
    for (number, sign), after in zip(pairwise(tokens), tokens[2:], strict=False):
        if not (
            number.type == tokenize.NUMBER
            and sign.string in ("%", "%=")  # 5%==x is split as 5, %= and =
            and number.end[0] == sign.start[0]
            and _DECIMAL.fullmatch(number.string)
        ):
            continue
        if sign.string == "%=" or not _starts_operand(after):
            sure.append((number, sign))
        elif after.string in ("+", "-") and number.end == sign.start:
            possible.append((number, sign))
    yield from sure + possible if sure else ()


def _starts_operand(token: TokenInfo) -> bool:
    if token.type == tokenize.NAME:
        return not keyword.iskeyword(token.string) or token.string in ("True", "False", "None")
    is_literal = token.type in (tokenize.NUMBER, tokenize.STRING)
    return is_literal or token.string in ("(", "[", "{", "+", "-", "~")
