"""What is kept of many trials. All of it is whole numbers, so the order of adding cannot matter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import zip_longest
from math import comb

import numpy as np

from oddsmith.ir.batch import Batch, Words
from oddsmith.ir.types import Key, Type, cast
from oddsmith.questions.distinct import Distinct
from oddsmith.questions.reals import Doubles, doubles
from oddsmith.questions.sketch import GROUP_ROOM, ROOM, Sketch
from oddsmith.questions.sums import Sums
from oddsmith.questions.units import UnitSums, distinct_rows
from oddsmith.questions.vectors import ONE, Integers, Mask, Vector

_CELLS_PER_ROW = 16  # so many cells of a sketch take about the memory of one counted value


@dataclass
class Sample:
    """The matching trials of one group."""

    matched: int = 0
    sums: list[int] = field(default_factory=list)  # of x, x ** 2, ...
    extremes: tuple[int, int] | None = None
    counts: Counter[Key] = field(default_factory=Counter)  # for quantiles and distributions
    sketch: Sketch | None = None  # in place of `counts`, for reals
    parts: list["Sample"] = field(default_factory=list)  # for a question made of several

    def add(self, other: "Sample") -> None:
        self.matched += other.matched
        self.sums = [a + b for a, b in zip_longest(self.sums, other.sums, fillvalue=0)]
        if ends := (*(self.extremes or ()), *(other.extremes or ())):
            self.extremes = min(ends), max(ends)
        self.counts.update(other.counts)
        if other.sketch:
            self.sketch = self.sketch + other.sketch if self.sketch else other.sketch
        self.parts += [Sample() for _ in other.parts[len(self.parts) :]]
        for ours, theirs in zip(self.parts, other.parts, strict=False):
            ours.add(theirs)

    @property
    def rows(self) -> int:
        """How many values it holds apart, or 1."""
        cells = len(self.sketch or ()) // _CELLS_PER_ROW
        return max(1, len(self.counts), cells, *(part.rows for part in self.parts))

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

    def attach(self, parts: list["Tally"]) -> None:
        """Give each sample its parts, from tallies of the same trials."""
        for group, sample in self.items():
            sample.parts = [part.get(group, Sample()) for part in parts]

    @property
    def rows(self) -> int:
        return sum(sample.rows for sample in self.values())


@dataclass(frozen=True)
class Pairs:
    """Sums over the trials that match both at a point (x) and at the baseline (y)."""

    count: int = 0
    x: int = 0
    y: int = 0
    xy: int = 0
    products: tuple[int, ...] = ()  # for the delta method: of each term of x with each of y

    def __add__(self, other: "Pairs") -> "Pairs":
        products = tuple(a + b for a, b in zip_longest(self.products, other.products, fillvalue=0))
        sums = self.x + other.x, self.y + other.y, self.xy + other.xy
        return Pairs(self.count + other.count, *sums, products)


@dataclass(frozen=True)
class Readings:
    """A question's values in some rows. They mean nothing in a row that does not match."""

    length: int
    merged: Distinct | None  # the trials of each row, unless each row is one trial
    matches: Mask  # whether each row meets `given`
    by: list[Vector]
    values: list[Vector]
    types: list[Type]  # of `by` and then `values`
    labels: list[str]
    batch: Batch
    weights: Words | None  # how many trials each row stands for, unless it is one

    def part(self, start: int, count: int, condition: int | None = None) -> "Readings":
        """Just these of the values, in the rows where the value at `condition` is true."""
        width, wanted = len(self.by), slice(start, start + count)
        types = self.types[:width] + self.types[width:][wanted]
        holds = True if condition is None else self.values[condition].is_true
        return replace(self, matches=self.matches & holds, values=self.values[wanted], types=types)

    def matching(self) -> tuple[int, list[Vector], Integers]:
        """The number of rows that match, their groups and values, and their weights."""
        vectors, counts = self.by + self.values, self.weights
        weights = ONE if counts is None else Integers(counts, int(counts.max()))
        if self.matches.all():
            return self.length, vectors, weights
        rows = np.flatnonzero(self.matches)
        return len(rows), [vector.take(rows) for vector in vectors], weights.take(rows)

    def by_trial(self) -> tuple[Mask, list[Vector]]:
        """Whether each trial matches, and its values."""
        matches = np.broadcast_to(self.matches, self.length)
        if self.merged is None:
            return matches, self.values
        which = self.merged.which
        return matches[which], [value.take(which) for value in self.values]

    def key(self, vectors: Sequence[Vector], row: tuple[int, ...]) -> Key:
        """The values of the leading vectors, from a row that starts with their parts."""
        parts = iter(row)
        return tuple(
            self.labels[next(parts)] if type_.kind == "label" else cast(vector.number(parts), type_)
            for vector, type_ in zip(vectors, self.types, strict=False)
        )


def tally_of(readings: Readings, power_sums: int, unit: int) -> Tally:
    """With no power sums, the tally counts each value."""
    (length, vectors, weights), tally = readings.matching(), Tally()
    if not length:
        return tally
    width = len(readings.by)
    if not power_sums:
        found = distinct_rows([part for vector in vectors for part in vector.parts], length)
        for row, count in zip(found.rows, Sums(found, length, weights).of(), strict=True):
            key = readings.key(vectors, row)
            if (sample := tally.get(key[:width])) is None:
                sample = tally[key[:width]] = Sample()
            sample.matched += count
            sample.counts[key[width:]] += count
        return tally
    by = [part for vector in vectors[:width] for part in vector.parts]
    sums = UnitSums(by, vectors[width:], weights, length, unit)
    powers = [sums.of(*[0] * power) for power in range(power_sums + 1)]
    for row, low, high, count, *totals in zip(sums.rows, *sums.extremes(0), *powers, strict=True):
        key = readings.key(vectors[:width], row)
        tally.setdefault(key, Sample()).add(Sample(count, totals, (low, high)))
    return tally


def sketch_tally(
    readings: Readings, edges: Doubles | None = None, for_ranks: bool = False
) -> Tally:
    """Of one value, which is a real."""
    (length, (*by, vector), weights), tally = readings.matching(), Tally()
    if not length:
        return tally
    groups = distinct_rows([part for each in by for part in each.parts], length)
    values = np.broadcast_to(doubles(vector), length)
    counts = None if weights is ONE else weights.filled(length)
    members: list[Words | slice] = [slice(None)]
    if by:
        members[:] = np.split(
            np.argsort(groups.which, kind="stable"), np.cumsum(groups.counts)[:-1]
        )
    for row, rows in zip(groups.rows, members, strict=True):
        some = None if counts is None else counts[rows]
        sketch = Sketch.of(values[rows], some, GROUP_ROOM if by else ROOM, edges, for_ranks)
        sample = Sample(int(sketch.counts.sum()), sketch=sketch)
        tally.setdefault(readings.key(by, row), Sample()).add(sample)
    return tally


def products_tally(readings: Readings, products: list[tuple[int, ...]], unit: int) -> Tally:
    """The tally has the sum of each product, which lists the positions of its values."""
    (length, vectors, weights), tally, width = readings.matching(), Tally(), len(readings.by)
    if length:
        by = [part for vector in vectors[:width] for part in vector.parts]
        sums = UnitSums(by, vectors[width:], weights, length, unit)
        columns = [sums.of(*positions) for positions in ((), *products)]
        for row, count, *totals in zip(sums.rows, *columns, strict=True):
            key = readings.key(vectors[:width], row)
            tally.setdefault(key, Sample()).add(Sample(count, totals))
    return tally


def pairs_of(
    ours: Readings, baseline: Readings, unit: int, terms: Sequence[tuple[int, ...]] = ()
) -> Pairs:
    """Both are readings of the same trials. A term lists the positions of the values in it."""
    (in_ours, left), (in_baseline, right) = ours.by_trial(), baseline.by_trial()
    length, vectors, width = len(in_ours), left + right, len(left)
    if not (both := in_ours & in_baseline).all():
        rows = np.flatnonzero(both)
        length, vectors = len(rows), [vector.take(rows) for vector in vectors]
    if not length:
        return Pairs()
    sums = UnitSums([], vectors, ONE, length, unit)
    count, x, y, xy = (sum(sums.of(*term)) for term in ((), (0,), (width,), (0, width)))
    products = (sum(sums.of(*a, *(width + at for at in b))) for a in terms for b in terms)
    return Pairs(count, x, y, xy, tuple(products))
