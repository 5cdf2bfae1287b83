"""Puts the values of one or more distributions into the same bins."""

import numpy as np
import pandas as pd

from oddsmith.questions.histogram import BIN_HIGH
from oddsmith.report.digits import number
from oddsmith.report.figures.histograms import grid_step, round_up
from oddsmith.report.study import Floats, floats, is_false, likelihood

_MOST_BINS = 80
_MOST_UNCUT = 40  # values
_TAIL = 1e-3  # on either side of a long distribution, this much may be left off


class Bins:
    def __init__(self, frame: pd.DataFrame, column: str) -> None:
        self.column = column
        self.has_ranges = BIN_HIGH in frame  # Each row is a bin already, of real numbers.
        self.edges, self.step, self.is_cut = (_of_ranges if self.has_ranges else _of_values)(
            frame, column
        )
        self.width = float(self.edges[1] - self.edges[0])
        self.middles = (self.edges[:-1] + self.edges[1:]) / 2
        self.is_grouped = self.width > 1.5 * self.step
        self.is_whole = not self.has_ranges and self.step == round(self.step)

    @property
    def remark(self) -> str:
        width = f" Values are in bins {number(self.width)} wide." * self.is_grouped
        return width + " The rarest values are left off." * self.is_cut

    def totals(self, rows: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        """One distribution's exact and simulated chances, and how many of its rows disagree."""
        values = floats(rows, self.column)

        def summed(weights: Floats) -> Floats:
            if np.isnan(weights).all():
                return np.full(len(self.middles), np.nan)
            weights = np.nan_to_num(weights)
            if not self.has_ranges:
                return np.histogram(values, self.edges, weights=weights)[0]
            ends = np.append(values[:1], floats(rows, BIN_HIGH))
            below: Floats = np.interp(self.edges, ends, np.append(0, weights.cumsum()))
            return below[1:] - below[:-1]

        exact, estimate = (summed(floats(rows, name)) for name in ("exact", "estimate"))
        return exact, estimate, summed(is_false(rows, "agrees").astype(np.float64))


def _common(frame: pd.DataFrame, column: str, tail: float) -> tuple[Floats, Floats]:
    """The column's distinct values, and those of them that lie in no distribution's far tail."""
    values, at = np.unique(floats(frame, column), return_inverse=True)
    most = np.zeros(len(values))
    np.maximum.at(most, at, likelihood(frame))
    tail *= min(1, most.sum())
    return values, values[(most.cumsum() >= tail) & (most[::-1].cumsum()[::-1] >= tail)]


def _of_values(frame: pd.DataFrame, column: str) -> tuple[Floats, float, bool]:
    """The edges, the step between values, and whether any are left off."""
    values, kept = _common(frame, column, _TAIL)
    kept = kept if len(values) > _MOST_UNCUT else values
    step = grid_step(values)
    places = round((kept[-1] - kept[0]) / step) + 1
    each = 1 if places <= _MOST_BINS else round_up(places / _MOST_BINS)
    edges = kept[0] - step / 2 + step * each * np.arange(-(-places // each) + 1, dtype=np.float64)
    return edges, step, len(kept) < len(values)


def _of_ranges(frame: pd.DataFrame, column: str) -> tuple[Floats, float, bool]:
    """Bins as wide as the usual one. A row's chance is then spread evenly over its range."""
    lows, highs = floats(frame, column), floats(frame, BIN_HIGH)
    low, high = (_common(frame, name, 10 * _TAIL)[1] for name in (column, BIN_HIGH))
    span = high[-1] - low[0]
    width = max(float(np.median(highs - lows)), span / _MOST_BINS) or 1.0
    edges = low[0] + width * np.arange(max(1, round(span / width)) + 1, dtype=np.float64)
    return edges, 0.0, bool(lows.min() < edges[0] or highs.max() > edges[-1] + width / 2)
