"""What is kept of many trials. All of it is whole numbers, so the order of adding cannot matter."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from math import comb

import numpy as np

from oddsmith.analysis.outcomes import Distinct, Reading
from oddsmith.language.answering import Key
from oddsmith.language.program import Question
from oddsmith.language.types import FRACTION, Value
from oddsmith.limits import Limits

_POWERS = {"probability": 1, "mean": 2, "std": 4}
_FRACTION_BITS = 1100  # a fraction is summed in units far below the least float


def unit_of(question: Question) -> int:
    return 1 << _FRACTION_BITS if question.values[0].type == FRACTION else 1


def _in_units(value: Value, unit: int) -> int:
    return int(value) if unit == 1 else int(value.numerator * unit // value.denominator)


@dataclass
class Sample:
    """The matching trials of one group."""

    matched: int = 0
    sums: list[int] = field(default_factory=list)  # of x, x ** 2, ...
    extremes: tuple[int, int] | None = None
    counts: Counter[Key] = field(default_factory=Counter)  # for quantiles and distributions

    def add(self, other: "Sample") -> None:
        self.matched += other.matched
        self.sums = [
            a + b for a, b in zip(self.sums or [0] * 4, other.sums, strict=False)
        ] or self.sums
        if ends := (*(self.extremes or ()), *(other.extremes or ())):
            self.extremes = min(ends), max(ends)
        self.counts.update(other.counts)

    def moment(self, power: int, about: Fraction, unit: int) -> Fraction:
        """The mean of (x - about) ** power."""
        terms = enumerate([self.matched, *self.sums[:power]])
        total = sum(
            comb(power, k) * Fraction(s, unit**k) * (-about) ** (power - k) for k, s in terms
        )
        return Fraction(total, self.matched)


class Tally(dict[Key, Sample]):
    """One question's samples, by group."""

    def add(self, other: "Tally") -> None:
        for group, sample in other.items():
            self.setdefault(group, Sample()).add(sample)

    def check_size(self, question: Question, limits: Limits) -> None:
        rows = sum(max(1, len(sample.counts)) for sample in self.values())
        limits.check("table_rows", rows, question.place)


def tally_of(question: Question, readings: list[Reading], counts: list[int]) -> Tally:
    groups: dict[Key, dict[Key, int]] = {}
    for reading, count in zip(readings, counts, strict=True):
        if reading is not None:
            values = groups.setdefault(reading[0], {})
            values[reading[1]] = values.get(reading[1], 0) + count
    return Tally({group: _sample(question, values) for group, values in groups.items()})


def _sample(question: Question, counts: dict[Key, int]) -> Sample:
    if question.kind not in _POWERS:
        return Sample(sum(counts.values()), counts=Counter(counts))
    unit = unit_of(question)
    values, terms, sums = [_in_units(key[0], unit) for key in counts], list(counts.values()), []
    for _ in range(_POWERS[question.kind]):
        terms = [term * value for term, value in zip(terms, values, strict=True)]
        sums.append(sum(terms))
    return Sample(sum(counts.values()), sums, (min(values), max(values)))


@dataclass(frozen=True)
class Pairs:
    """Sums over the trials that match both at a point (x) and at the baseline (y)."""

    count: int = 0
    x: int = 0
    y: int = 0
    xy: int = 0

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(
            self.count + other.count, self.x + other.x, self.y + other.y, self.xy + other.xy
        )


def pairs_of(question: Question, *sides: tuple[list[Reading], Distinct]) -> Pairs:
    unit = unit_of(question)
    values = [[_in_units(r[1][0], unit) if r else 0 for r in readings] for readings, _ in sides]
    matches = [np.array([r is not None for r in readings]) for readings, _ in sides]
    which = [found.which for _, found in sides]
    if not (matches[0].all() and matches[1].all()):
        both = matches[0][which[0]] & matches[1][which[1]]
        which = [rows[both] for rows in which]
    count = len(which[0])
    if not count:
        return Pairs()
    if max(map(abs, values[0] + values[1])) ** 2 * count < 2**63:
        x, y = (np.array(side, np.int64)[rows] for side, rows in zip(values, which, strict=True))
        return Pairs(count, int(x.sum()), int(y.sum()), int(x @ y))
    found = Distinct(which, count)
    terms = [
        (n, values[0][a], values[1][b]) for n, (a, b) in zip(found.counts, found.rows, strict=True)
    ]
    return Pairs(
        count, *map(sum, zip(*((n * a, n * b, n * a * b) for n, a, b in terms), strict=True))
    )
