"""Lays out a point's constants for a kernel, which takes them as data: a sweep compiles once.

The words start with an empty list or table at 0, then one word for each slot. A list, a table or
a fraction is the offset of its own words:

- a fraction: numerator, denominator
- a list: length, items
- a table: its list of keys, its list of values, least key, span, and the value or MISSING for each
  key of the span and for one more. The span is 0 where whole keys lie too far apart for that.

A strategy's look-up may be large, so it is not copied: its word is its address.
"""

from dataclasses import dataclass

from oddsmith.codegen import MISSING, ROOM
from oddsmith.errors import GameError
from oddsmith.ir.dice import MOST_SIDES
from oddsmith.ir.evaluate import constant
from oddsmith.ir.floats import bits_of
from oddsmith.ir.lookup import Lookup
from oddsmith.ir.nodes import Const, Expr, Point, Program, subexpressions
from oddsmith.ir.types import FRACTION, LABEL, REAL, WHOLE, Table, Type, Value, labels_in, list_of
from oddsmith.limits import Limits

FIRST_SLOT = 5
_WIDEST_SPAN = 1 << 16


@dataclass(frozen=True)
class Slot:
    expr: Expr
    use: str = "value"  # or "sides", "count", "threshold" or "kept"


def labels_of(program: Program, point: Point) -> list[str]:
    """All the labels in order. A kernel holds a label as its position here."""
    parts = (part for expr in program.expressions for part in subexpressions(expr))
    written = tuple(part.value for part in parts if isinstance(part, Const))
    return sorted(labels_in(written + tuple(point.values())))


class Layout:
    def __init__(self, slots: list[Slot], point: Point, limits: Limits, labels: list[str]) -> None:
        self.words = [0] * (FIRST_SLOT - 1) + [MISSING] + [0] * len(slots)
        self.unusable: set[Slot] = set()  # a trial that needs one of these bails out
        self._codes = {label: code for code, label in enumerate(labels)}
        self._limits = limits
        self._offsets: dict[tuple[int, ...], int] = {}
        for at, slot in enumerate(slots, FIRST_SLOT):
            try:
                self.words[at] = self._slot(slot, constant(slot.expr, point, limits))
            except (GameError, OverflowError):
                self.unusable.add(slot)
        self.words.append(0)  # so that reading the first item of a last, empty list is safe

    def _slot(self, slot: Slot, value: Value) -> int:
        if isinstance(value, Lookup):
            return int(value.words.ctypes.data)
        if slot.use == "value":
            return self._word(value, slot.expr.type)
        low, high = {"sides": (1, MOST_SIDES), "count": (0, self._limits.list_length)}.get(
            slot.use, (0, 1)
        )
        if not low <= value <= high:
            raise OverflowError
        if slot.use in ("sides", "count"):
            return int(value)
        # A chance holds if `word & kept` is below the threshold. No word is 2**64, so for a
        # certainty no bit is kept and the threshold is 1.
        threshold = int(-(-value * 2**64 // 1))
        if threshold == 2**64:
            return int(slot.use == "threshold")
        return -1 if slot.use == "kept" else (threshold + 2**63) % 2**64 - 2**63

    def _append(self, words: list[int]) -> int:
        """Equal values share their words, so two records are equal if their offsets are."""
        offset = self._offsets.setdefault(tuple(words), len(self.words))
        if offset == len(self.words):
            self.words += words
        return offset

    def _word(self, value: Value, type_: Type) -> int:
        if type_ == LABEL:
            return self._codes[value]
        if type_ == REAL:
            return bits_of(float(value))
        if type_ == FRACTION:
            return self._append(
                [self._word(n, WHOLE) for n in (value.numerator, value.denominator)]
            )
        if isinstance(value, Table):
            return self._table(value, type_)
        if type_.kind == "list":
            if len(value) > self._limits.list_length:
                raise OverflowError
            return self._append([len(value), *(self._word(item, type_.element) for item in value)])
        if not -ROOM <= value < ROOM:
            raise OverflowError
        return int(value)

    def _table(self, table: Table, type_: Type) -> int:
        keys = self._word(tuple(table), list_of(type_.key or WHOLE))
        words = [self._word(value, type_.at(key)) for key, value in table.items()]
        values = self._append([len(words), *words])
        key_words, value_words = (self.words[at + 1 : at + 1 + len(table)] for at in (keys, values))
        by_key = dict(zip(key_words, value_words, strict=True))
        least = min(by_key, default=0)
        span = max(by_key, default=0) - least + 1
        span = span if span <= _WIDEST_SPAN or type_.key == LABEL else 0
        direct = [by_key.get(least + at, MISSING) for at in range(span)]
        return self._append([keys, values, least, span, *direct, MISSING])
