"""visits(x, ...)"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from oddsmith.ir.batch import Words
from oddsmith.ir.types import Key
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.distinct import Distinct
from oddsmith.questions.distribution import Distribution
from oddsmith.questions.law import Law
from oddsmith.questions.tally import Readings, Sample, Tally
from oddsmith.questions.units import distinct_rows


class Visits(Distribution):
    """The share of all turns that end on each value. `given` and `by` read those same states.

    Say that a trial has m turns in a group, and that n of them end on a value. Then a sample has
    the sums of m > 0, m and m * m. It counts n, and its parts count n * n and n * m.
    """

    kind = "visits"
    usage = "visits(square)"
    counts_turns = True

    @property
    def is_cumulative(self) -> bool:
        return False

    @property
    def extra_columns(self) -> tuple[str, ...]:
        return ("observed",)

    def exact_columns(self, row: ExactRow | None) -> dict[str, Any]:
        return {}

    def tally(self, readings: Readings) -> Tally:
        """The readings are of whole walks, without the states after setup."""
        tally, width = Tally(), len(self.by)
        trials, cells, keys = _matching_turns(readings)
        if not keys:
            return tally
        groups = {group: at for at, group in enumerate(dict.fromkeys(key[:width] for key in keys))}
        in_group = np.array([groups[key[:width]] for key in keys])[cells]
        by_cell, by_group = (Distinct([trials, codes], len(trials)) for codes in (cells, in_group))
        n, m = by_cell.counts[by_cell.which], by_group.counts[by_group.which]
        codes, lengths = by_group.columns[1], by_group.counts
        sums = [_totals(codes, lengths**power, len(groups)) for power in range(3)]
        longest = np.zeros(len(groups), np.int64)
        np.maximum.at(longest, codes, lengths)
        for group, at in groups.items():
            tally[group] = Sample(0, [each[at] for each in sums], (0, int(longest[at])))
            tally[group].parts = [Sample(), Sample()]
        counts = (_totals(cells, terms, len(keys)) for terms in (1, n, m))
        for key, *numbers in zip(keys, *counts, strict=True):
            sample = tally[key[:width]]
            for part, number in zip((sample, *sample.parts), numbers, strict=True):
                part.counts[key[width:]] = number
        return tally

    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        exact.unlisted = max(exact.unlisted, law.slack)
        for values, chance in law.chances.items():
            exact.rows[group + values] = law.chance_row(chance)

    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        for values in sorted({*listed, *sample.counts}):
            row = exact.rows.get(group + values)
            if row is None and (listed or exact.method == "fraction"):
                row = ExactRow(0.0, "0" if exact.method == "fraction" else None, exact.unlisted)
            seen = sample.counts[values]
            estimate = _share(sample, values, confidence) if sample.sums else Estimate()
            agrees = _agrees(sample, seen, row) if row and sample.sums else None
            yield Answer(group + values, estimate, row, agrees, {"observed": seen})


def _matching_turns(readings: Readings) -> tuple[Words, Words, list[Key]]:
    """For each turn that meets `given`, its trial and the position of its key; then the keys."""
    vectors = readings.by + readings.values
    found = distinct_rows([part for vector in vectors for part in vector.parts], readings.length)
    matches, which = np.broadcast_to(readings.matches, readings.length), found.which
    positions: dict[Key, int] = {}  # Equal fractions may be written in several ways.
    cells = np.zeros(len(found), np.int64)
    for at in np.flatnonzero(np.bincount(which[matches])).tolist():
        cells[at] = positions.setdefault(readings.key(vectors, found.rows[at]), len(positions))
    cells = cells[which]
    if readings.merged:
        matches, cells = matches[readings.merged.which], cells[readings.merged.which]
    return readings.batch.trial[matches], cells[matches], list(positions)


def _totals(codes: Words, terms: Words | int, size: int) -> list[int]:
    totals = np.zeros(size, np.int64)
    np.add.at(totals, codes, terms)
    return list(totals.tolist())


def _share(sample: Sample, values: Key, confidence: float) -> Estimate:
    """Wilson's interval, for as many independent turns as would give the same variance.

    The turns of one trial are not independent, so the variance is that of a ratio of means.
    """
    trials, turns, squares = sample.sums
    counts: list[Counter[Key]] = [part.counts for part in (sample, *sample.parts)]
    n, nn, nm = (each[values] for each in counts)
    share = Fraction(n, turns)
    variance = (nn - 2 * share * nm + share * share * squares) / turns**2
    effective = share * (1 - share) / variance * (trials - 1) / trials if variance else trials
    wilson = intervals.proportion(float(share * effective), float(effective), confidence)
    return Estimate(float(share), wilson.std_error, wilson.ci_low, wilson.ci_high)


def _agrees(sample: Sample, seen: int, exact: ExactRow) -> bool:
    """The test of a mean, on n - share * m, whose mean is 0."""
    turns, longest = sample.sums[1], max(sample.extremes or ())
    if not exact.value:
        return not seen or exact.error > 0
    gap = abs(seen - exact.value * turns) - (exact.error + 1e-12) * turns
    trials = sample.matched
    return agreement.within_bernstein(gap / trials, trials, exact.facts["variance"], longest)
