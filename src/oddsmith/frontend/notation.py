"""Reads dice notation, such as `4d6kh3+2`."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from oddsmith.errors import InputError
from oddsmith.limits import Limits

Amount: TypeAlias = int | str
"""A number, or the expression written in braces."""


@dataclass(frozen=True)
class Term:
    count: Amount
    sides: Amount | None  # None for dF
    reroll: str
    comparison: str  # "", "<=" or ">="
    threshold: Amount
    explode: str
    explodes_from: Amount | None  # None for the top face
    explodes_once: bool
    keep: str
    kept: Amount


@dataclass(frozen=True)
class Combination:
    operator: str
    left: "Notation"
    right: "Notation"


Notation: TypeAlias = Amount | Term | Combination

_AMOUNT = r"(?:[0-9]+|\{(?:[^{}]|\{[^{}]*\})+\})"
_TERM = re.compile(
    rf"""(?:(?P<count>{_AMOUNT})\s*)? d\s* (?P<sides>{_AMOUNT}|f|%) \s*
    (?: (?P<reroll>ro|rr) \s* (?P<comparison><=|>=|) \s* (?P<threshold>-?{_AMOUNT}) \s* )?
    (?: (?P<explode>!!|!) \s* (?P<once>o)? \s* (?: >= \s* (?P<explodes_from>-?{_AMOUNT}) \s* )? )?
    (?: (?P<keep>kh|kl|dh|dl) \s* (?P<kept>{_AMOUNT})? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_AMBIGUOUS = (
    (r"k(?![hl])\s*(\d*)", "Write kh{0} to keep the highest or kl{0} to keep the lowest."),
    (r"d(?![hl])\s*(\d*)", "Write dl{0} to drop the lowest or dh{0} to drop the highest."),
    (
        r"(r[or])\s*([<>])(?!=)\s*(\d+)",
        "Tools disagree on whether {1}{2} includes {2}. Write {0}{1}={2} if it does, or "
        "{0}{1}={3} if it does not.",
    ),
    (
        r"r(?![or])\s*([<>]?)=?\s*(\d*)",
        "Write ro{4} to reroll once or rr{4} to reroll until it passes.",
    ),
    (
        r"([<>]=?|=)\s*(\d*)",
        'To count successes write sum(face {5} {1} for face in dice("...")); to test the total '
        'write roll("...") {5} {1}. Use > or < to leave {1} out, and >= or <= to include it.',
    ),
    (
        r"r[or]\s*(?:[<>]=)?\s*\d|!|[kd][hl]",
        "Modifiers come once each and in this order: ro or rr, then ! or !!, then kh kl dh or dl, "
        "as in 4d6ro1!kh3. For another order, use dice() with highest() or lowest().",
    ),
)


def parse_notation(text: str, limits: Limits) -> Notation:
    limits.check("digits", len(text))
    reader = _Reader(text, limits)
    notation = reader.sum(0)
    if reader.rest:
        raise reader.error()
    return notation


def _amount(text: str) -> Amount:
    if text.startswith("-{"):
        return f"-({text[2:-1]})"
    return text[1:-1].strip() if text.startswith("{") else int(text)


class _Reader:
    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self.rest = " ".join(text.split())
        self.limits = limits
        self.after_term = False
        self.read = ""  # the last piece taken
        self.atoms = 0

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :].lstrip()
            self.after_term, self.read = pattern is _TERM, found[0]
        return found

    def sum(self, depth: int) -> Notation:
        left = self.product(depth)
        while found := self.take(r"[-+]"):
            depth += 1
            left = Combination(found[0], left, self.product(depth))
        return left

    def product(self, depth: int) -> Notation:
        left = self.atom(depth)
        while self.take(r"\*"):
            depth += 1
            left = Combination("*", left, self.atom(depth))
        return left

    def atom(self, depth: int) -> Notation:
        self.atoms += 1
        self.limits.check("nesting", max(depth, self.atoms // 4))
        if found := self.take(r"[-+]"):
            return Combination(found[0], 0, self.atom(depth + 1))
        if self.take(r"\("):
            inner = self.sum(depth + 1)
            if not self.take(r"\)"):
                raise self.error()
            return inner
        if found := self.take(_TERM):
            return self.term(found)
        if found := self.take(_AMOUNT):
            return _amount(found[0])
        raise self.error()

    def term(self, found: re.Match[str]) -> Term:
        sides = found["sides"]
        return Term(
            count=_amount(found["count"] or "1"),
            sides=None if sides in "fF" else 100 if sides == "%" else _amount(sides),
            reroll=(found["reroll"] or "").lower(),
            comparison=found["comparison"] or "",
            threshold=_amount(found["threshold"] or "0"),
            explode=found["explode"] or "",
            explodes_from=_amount(found["explodes_from"]) if found["explodes_from"] else None,
            explodes_once=bool(found["once"]),
            keep=(found["keep"] or "").lower(),
            kept=_amount(found["kept"] or "1"),
        )

    def error(self) -> InputError:
        remedy = "Notation looks like 3d6, 4d6kh3+2 or 2*(1d{sides}!-1)."
        for pattern, advice in _AMBIGUOUS if self.after_term else ():
            if found := re.match(pattern, self.rest.lower()):
                first, second, third = (*found.groups(), "", "", "")[:3]
                excluded = int(third or 0) + (-1 if second == "<" else 1)
                condition = f"{first}{'=' if first else ''}{second}"
                comparison = "==" if first == "=" else first
                remedy = advice.format(first, second, third, excluded, condition, comparison)
                break
        if re.search(r"!\s*o?\s*$", self.read, re.I) and re.match(r"[<>=\d]", self.rest):
            remedy = (
                "Write !>=9 to explode on 9 and above. To count successes, write "
                'sum(face >= 8 for face in dice("5d10!")).'
            )
        where = f"at {self.rest[:20]!r}" if self.rest else "because it ends too soon"
        return InputError(f"cannot read the dice notation {self.text[:60]!r} {where}. {remedy}")
