"""distribution(x) of a real, and distribution(x, bins=...)"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self

import numpy as np

from oddsmith.errors import InputError
from oddsmith.frontend.context import need_number
from oddsmith.frontend.statements import Checker
from oddsmith.ir.nodes import Expr
from oddsmith.ir.passes.widening import made_real
from oddsmith.ir.types import WHOLE, Key, Value
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.bins import counted_edges, usual_edges
from oddsmith.questions.distribution import Distribution
from oddsmith.questions.question import Question
from oddsmith.questions.sketch import ROOM, Sketch, bins_of
from oddsmith.questions.tally import Readings, Sample, Tally, sketch_tally

MOST_BINS = 1000
BIN_HIGH = "bin_high"
_AS_TRIALS = 10**9  # an exact law counts as so many, where it has to choose the bins
_BINS = (
    f"bins= is how many there are, from 1 to {MOST_BINS:,}, or their edges in rising order, as in "
    "bins=20, bins=[0, 0.5, 1, 2] or bins=range(100, 201, 5). It can read params."
)


@dataclass(frozen=True)
class Histogram(Distribution):
    """A row is a bin, and its value column is the bin's lower edge.

    The solver's rows are by value, as in any distribution. They are put in bins with the trials.
    """

    has_bins = True

    edges: tuple[float, ...] = ()  # if they are written
    bin_count: int = 0  # if that is

    @classmethod
    def of(cls, checker: Checker, asked: Question, bins: ast.expr | None) -> Self:
        if len(asked.values) > 1:
            raise InputError(
                "a histogram is of one number. Round each real, as in distribution(round(x, 1), "
                "round(y, 1)), or put the other values in by=."
            )
        if BIN_HIGH in (*checker.params, *asked.column_names):
            raise InputError(f"{BIN_HIGH!r} is a column of a histogram. Choose another name.")
        value = made_real(need_number(asked.values[0], "bins="))
        histogram = replace(cls(**vars(asked)), values=(value,))
        if bins is None:
            return histogram
        with checker.at(bins):
            return replace(histogram, **_bins(checker, checker.expression(bins)))

    @property
    def extra_columns(self) -> tuple[str, ...]:
        counts = (
            name for name in super().extra_columns if name not in ("exact_ways", "exact_out_of")
        )
        return (BIN_HIGH, "estimate_density", *counts)

    def tally(self, readings: Readings) -> Tally:
        return sketch_tally(readings, np.array(self.edges) if self.edges else None)

    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        values = np.array([value for (value,) in listed], float)
        rows = [exact.rows[group + key] for key in listed]
        if (sketch := sample.sketch) is None and not rows:
            return
        reached = np.concatenate([values, *((sketch.lows, sketch.highs) if sketch else ())])
        shares = np.array([row.value * _AS_TRIALS for row in rows], np.int64)
        shape = sketch or Sketch.of(values, np.maximum(shares, 1), ROOM)
        edges, inner = self._edges(shape, float(reached.min()), float(reached.max()))
        skipped = int(
            edges[0] == inner[0]
        )  # Without a bin below the inner edges, nothing is there.
        observed = np.zeros(len(edges) - 1, np.int64)
        if sketch:
            np.add.at(observed, bins_of(sketch.lows, inner) - skipped, sketch.counts)
        binned: list[list[ExactRow]] = [[] for _ in observed]
        for at, row in zip(bins_of(values, inner) - skipped, rows, strict=True):
            binned[at].append(row)
        n, below, exact_below = sample.matched, 0, 0.0
        for (low, high), seen, parts in zip(
            pairwise(edges), observed.tolist(), binned, strict=True
        ):
            total = _total(parts, exact, exact_below) if rows else None
            exact_below = (total and total.at_most) or 0.0
            extra: dict[str, Any] = {BIN_HIGH: high, "observed": seen}
            if n:
                extra["estimate_density"] = seen / n / (high - low)
                extra["estimate_at_least"] = (n - below) / n
                extra["estimate_at_most"] = (below := below + seen) / n
            estimate = intervals.proportion(seen, n, confidence) if n else Estimate()
            agrees = agreement.chance_agrees(seen, n, total) if total and n else None
            yield Answer((*group, low), estimate, total, agrees, extra)

    def as_listed(self, exact: Exact) -> Iterator[Answer]:
        listed: dict[Key, list[Key]] = {}
        for key in exact.rows:
            listed.setdefault(key[:-1], []).append(key[-1:])
        for group, values in listed.items():
            yield from self.answers(group, Sample(), exact, values, confidence=0)

    def _edges(self, shape: Sketch, least: float, greatest: float) -> tuple[list[float], Any]:
        """All the edges, and those that decide the bin of a value."""
        if not self.edges:
            edges = (
                counted_edges(shape, least, greatest, self.bin_count)
                if self.bin_count
                else usual_edges(shape, least, greatest)
            )
            return edges, np.array(edges)
        inner = np.array(self.edges)
        first, last = bins_of(np.array([least, greatest]), inner).tolist()
        return [*[least] * (first == 0), *self.edges, *[greatest] * (last == len(inner))], inner


def _bins(checker: Checker, written: Expr) -> dict[str, Value]:
    if written.is_constant and written.type == WHOLE:
        if 1 <= (count := checker.value(written)) <= MOST_BINS:
            return {"bin_count": count}
    elif written.is_constant and written.type.kind == "list" and written.type.element.is_number:
        edges = checker.value(made_real(written))
        if 2 <= len(edges) <= MOST_BINS + 1 and all(a < b for a, b in pairwise(edges)):
            return {"edges": edges}
    raise InputError(_BINS)


def _total(rows: list[ExactRow], exact: Exact, below: float) -> ExactRow:
    """The chance of a bin, from those of its values."""
    fraction = None
    if exact.method == "fraction":
        fraction = sum((Fraction(row.fraction or 0) for row in rows), Fraction(0))
    value = sum(row.value for row in rows) if fraction is None else float(fraction)
    error = 0.0 if fraction is not None else exact.unlisted + sum(row.error for row in rows)
    upto = rows[-1].at_most if rows else below
    at_least = rows[0].at_least if rows else max(0.0, 1 - below)
    return ExactRow(value, None if fraction is None else str(fraction), error, at_least, upto)
