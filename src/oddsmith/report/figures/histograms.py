"""Distributions of one number: simulated bars against the exact values."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from oddsmith.questions.question import Question
from oddsmith.report.digits import number, percent
from oddsmith.report.figures import style
from oddsmith.report.figures.marks import measure
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED, SIMULATED_FILL, Chart
from oddsmith.report.figures.thresholds import mark_thresholds, thresholds_on
from oddsmith.report.study import Floats, Study, floats, is_false, is_numeric, likelihood

MOST_BARS = 160
_MOST_BINS = 100
_TAIL = 1e-4  # on either side of a long distribution, this much may be left off
_MOST_PANELS = 4
_RARE = 1e-12  # the solver cuts an endless tail among values rarer than this


@dataclass(frozen=True)
class Bars:
    question: Question
    values: Floats
    frame: pd.DataFrame
    low: float  # the ends of what is worth drawing
    high: float

    @property
    def name(self) -> str:
        return self.question.value_names[0]

    def exact_moments(self) -> tuple[float, float] | None:
        """None if they depend on where a tail was cut, as the true ones may be infinite."""
        chances = floats(self.frame, "exact")
        found = self.moments(chances)
        if found is None or (self.frame["exact_method"] == "fraction").all():
            return found
        common = self.moments(np.where(chances > _RARE, chances, 0))
        return found if common and np.allclose(common, found, 0, 1e-5 * found[1]) else None

    def moments(self, chances: Floats) -> tuple[float, float] | None:
        """The mean and standard deviation."""
        chances = np.nan_to_num(chances)
        if not chances.any():
            return None
        mean = float(np.average(self.values, weights=chances))
        return mean, math.sqrt(np.average((self.values - mean) ** 2, weights=chances))


def histogram_of(question: Question, frame: pd.DataFrame) -> Bars | None:
    """None unless the rows are of one number, whose values suit a number line."""
    name = question.value_names[0]
    if question.by or len(question.columns) > 1 or not is_numeric(frame[name]):
        return None
    frame = frame.sort_values(name)
    values, chances = floats(frame, name), likelihood(frame)
    if len(values) <= 12 and np.ptp(values) > MOST_BARS * grid_step(values):
        return None
    kept = values
    if len(values) > 30:
        chances = np.maximum(chances, np.nan_to_num(floats(frame, "estimate")))
        kept = values[(chances.cumsum() > _TAIL) & (chances[::-1].cumsum()[::-1] > _TAIL)]
    return Bars(question, values, frame, float(kept[0]), float(kept[-1]))


def grid_step(values: Floats) -> float:
    """The spacing of a grid that has all the sorted values on it, or else of a fine one."""
    gaps = np.diff(values)
    if (values == values.round()).all():
        return float(np.gcd.reduce(gaps.astype(np.int64))) or 1.0
    least = float(gaps[gaps > 0].min(initial=np.ptp(values) or 1.0))
    for parts in range(1, MOST_BARS + 1):
        places = gaps * (parts / least)
        if np.allclose(places, places.round(), rtol=0, atol=1e-4):
            break
    return least / parts


def round_up(size: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power: int = 10 ** math.floor(math.log10(size))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= size)


def like_groups(histograms: list[Bars]) -> list[list[Bars]]:
    """Those that cover much the same values go together, to be drawn on one scale."""
    groups: list[list[Bars]] = []
    for new in histograms:
        for group in groups:
            first = group[0]
            shared = min(first.high, new.high) - max(first.low, new.low)
            whole = max(first.high, new.high) - min(first.low, new.low)
            alike = math.isclose(grid_step(first.values), grid_step(new.values))
            if len(group) < _MOST_PANELS and alike and shared >= 0.6 * whole:
                group.append(new)
                break
        else:
            groups.append([new])
    return groups


def chart(study: Study, group: list[Bars]) -> Chart:
    low, high = min(h.low for h in group), max(h.high for h in group)
    step = grid_step(np.unique(np.concatenate([histogram.values for histogram in group])))
    places = round((high - low) / step) + 1
    per_bar = 1 if places <= MOST_BARS else round_up(places / _MOST_BINS)
    edges = low - step / 2 + step * per_bar * np.arange(-(-places // per_bar) + 1, dtype=np.float64)
    figure, panels = style.panels(len(group), 1.3 + 2.2 * len(group), shared=True)
    spreads = []
    for axes, histogram in zip(panels, group, strict=True):
        _draw_bars(axes, histogram, edges)
        spreads.append(_draw_moments(axes, histogram))
        axes.tick_params(labelbottom=True)
        style.name_axes(
            axes, histogram.question.name, histogram.name, measure(study, histogram.question)
        )
    for axes, histogram in zip(panels, group, strict=True):
        question = histogram.question
        thresholds = [] if question.counts_turns else thresholds_on(study, question.values[0])
        mark_thresholds(axes, thresholds, histogram.name, bars=(low, step))
    panels[0].set_ylim(0, panels[0].get_ylim()[1] * 1.24)
    is_whole = bool(step == round(step) and low == round(low))
    style.number_axis(panels[0].xaxis, whole=is_whole, most=style.tick_count(low, high))
    style.number_axis(panels[0].yaxis, as_percent=True, most=5)
    if len(edges) <= 21 and per_bar == 1:
        middles = low + step * np.arange(places)
        if max(len(number(middle, 12)) for middle in middles) * len(edges) < 45:
            panels[0].set_xticks(middles)
    style.add_legend(figure)
    asked = " and ".join(study.asked(histogram.question) for histogram in group)
    caption = f"{asked}{study.where}{study.source()}{', on one scale' if group[1:] else ''}."
    caption += "".join(spreads)
    if per_bar > 1:
        caption += f" Each bar covers a range {number(step * per_bar)} wide."
    beyond = max(
        likelihood(h.frame)[(h.values < low) | (h.values >= edges[-1])].sum() for h in group
    )
    if beyond:
        caption += f" Values beyond the bars, {percent(beyond, 2)} in all, are left off."
    return Chart(f"distribution-{group[0].question.name}", figure, caption)


def _draw_bars(axes: Axes, histogram: Bars, edges: Floats) -> None:
    def binned(weights: Floats) -> Floats:
        bars = np.searchsorted(edges, histogram.values, side="right")
        return np.bincount(bars, np.nan_to_num(weights), len(edges) + 1)[1:-1].astype(np.float64)

    middles, few = (edges[:-1] + edges[1:]) / 2, len(edges) <= 41
    simulated, exact = (binned(floats(histogram.frame, name)) for name in ("estimate", "exact"))
    if simulated.any():
        half = (edges[1] - edges[0]) * (0.42 if few else 0.5)
        corners = [
            [(x - half, 0), (x - half, y), (x + half, y), (x + half, 0)]
            for x, y in zip(middles, simulated, strict=True)
        ]
        bars = PolyCollection(
            corners, facecolors=SIMULATED_FILL, label="simulated", gid="simulated"
        )
        bars.set(edgecolor=SIMULATED_FILL, linewidth=0.6)
        axes.add_collection(bars)
    if exact.any():
        possible = exact > 0
        axes.plot(
            middles[possible],
            exact[possible],
            "o",
            color=EXACT,
            mfc="none",
            ms=5 if few else 2.4,
            mew=0.9 if few else 0.6,
            label="exact",
            gid="exact",
        )
    if (wrong := binned(is_false(histogram.frame, "agrees").astype(np.float64)) > 0).any():
        axes.plot(middles[wrong], simulated[wrong], "x", color=MARKED, mew=2, label="disagrees")
    axes.autoscale_view()


def _draw_moments(axes: Axes, histogram: Bars) -> str:
    """Mark the mean and one standard deviation either side, and return words for the caption."""
    exact = histogram.exact_moments()
    moments = exact or histogram.moments(floats(histogram.frame, "estimate"))
    if moments is None:
        return ""
    mean, deviation = moments
    source, colour = ("exact", EXACT) if exact else ("simulated", SIMULATED)
    mean = 0 if abs(mean) < 1e-9 * deviation else mean
    digits = 4 if exact else 3
    ends_soon = exact and math.isclose(mean, round(mean, 3), rel_tol=1e-12)
    mean_text = number(mean, 8 if ends_soon else digits)
    words = f"mean {mean_text}", f"standard deviation {number(deviation, digits)}"
    axes.plot(
        [mean - deviation, mean, mean + deviation],
        [0.88] * 3,
        "|-",
        color=colour,
        lw=1,
        ms=7,
        transform=axes.get_xaxis_transform(),
        gid="moments",
    )
    share = (mean - histogram.low) / ((histogram.high - histogram.low) or 1)
    side = 0 if share < 0.4 else 2 if share > 0.6 else 1
    axes.text(
        (0.02, 0.5, 0.98)[side],
        0.93,
        ", ".join(words),
        ha=("left", "center", "right")[side],
        size=8.5,
        color=colour,
        transform=axes.transAxes,
        bbox={"fc": "white", "ec": "none", "pad": 1.5},
        zorder=6,
        in_layout=False,
    )
    return f" {histogram.name} has {source} {' and '.join(words)}."
