"""Recognises a range in another language's spelling, and gives the spelling that works here."""

import re
from fractions import Fraction

from oddsmith.experiment.tree import Node

_NUMBER = r"\s*(-?(?:[0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})%?)\s*"
_CALL = re.compile(r"(?:list\()?(?:\w+\.)?(a?range|linspace|seq)\s*\(([^)]*)(\)?)")
_SPAN = re.compile(
    rf"(?:from)?{_NUMBER}(?::|\.\.[.=]?|…|[-–—]|to|through){_NUMBER}"
    rf"(?:(:|\.\.|,?\s*(?:by|step)){_NUMBER})?"
)
_RANGE = re.compile(r"range\((-?[0-9]{1,18}(?:, *-?[0-9]{1,18}){0,2})\)")
_DOTS = re.compile(r"(-?[0-9]{1,18}) *\.\. *(-?[0-9]{1,18})")
_EXAMPLE = "{from: 4, to: 12, step: 2}"


def range_advice(text: str) -> str:
    """How to write the range that this text seems to mean, or "" if it seems to mean none."""
    text = text.strip().lower()[:200]
    if call := _CALL.match(text):
        spelling = _of_call(call[1], call[2].split(","))
    elif span := _SPAN.fullmatch(text):
        first, last, mark, step = span.groups()
        if mark == ":" and _value(first) < _value(step) > _value(last) > 0:
            last, step = step, last  # as in MATLAB, with the step in the middle
        spelling = _spelling(first, last, step or "1")
    elif text in ("...", "..", "…"):
        spelling = _EXAMPLE
    else:
        return ""
    return f"For a range, write {spelling}, which includes both ends."


def whole_range(node: Node) -> range:
    """The numbers of `range(4, 12, 2)` or `4..12`, or none if the node is anything else."""
    if isinstance(node.data, str) and not node.style and (ends := _DOTS.fullmatch(node.data)):
        return range(int(ends[1]), int(ends[2]) + 1)
    found = _RANGE.fullmatch(node.data) if isinstance(node.data, str) and not node.style else None
    bounds = [int(text) for text in found[1].split(",")] if found else [0]
    return range(0) if bounds[2:] == [0] else range(*bounds)


def split_call(node: Node) -> str:
    """The whole call, if this is the start of one that YAML cut at a comma within brackets."""
    call = _CALL.match(node.data) if isinstance(node.data, str) and not node.style else None
    return node.place.text[node.place.column :] if call and not call[3] else ""


def _of_call(function: str, arguments: list[str]) -> str:
    texts = [argument.strip() for argument in arguments]
    if len(texts) > 3 or not all(re.fullmatch(_NUMBER, text) for text in texts):
        return _EXAMPLE
    if len(texts) == 1:
        texts.insert(0, "1" if function == "seq" else "0")
    first, last, third = map(_value, [*texts, "1"][:3])
    if function == "linspace":
        step = (last - first) / (third - 1) if third > 1 else Fraction(0)
    else:
        step = third
    if not step or (last - first) / step <= 0:
        return _EXAMPLE
    if function.endswith("range"):  # Python's ranges stop before their end
        last = first + step * (-((first - last) // step) - 1)
    return _spelling(texts[0], _text(last), _text(step))


def _spelling(first: str, last: str, step: str) -> str:
    if step == "1" and _value(last) < _value(first):
        step = "-1"
    if step == "1" and (span := _value(last) - _value(first)).denominator != 1:
        step = _text(span / 10)
    return f"{{from: {first}, to: {last}{'' if step == '1' else f', step: {step}'}}}"


def _value(text: str) -> Fraction:
    return Fraction(text.rstrip("%")) / (100 if text.endswith("%") else 1)


def _text(number: Fraction) -> str:
    decimal = f"{float(number):.15g}"
    return decimal if Fraction(decimal) == number else str(number)
