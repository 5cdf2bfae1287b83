"""A histogram of reals as a density: simulated bars, against the exact chances or a formula."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from oddsmith.questions.histogram import BIN_HIGH
from oddsmith.questions.question import Question
from oddsmith.report.digits import number, percent
from oddsmith.report.figures import heat_maps, marks, style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED_FILL, Chart, LeftOut
from oddsmith.report.figures.thresholds import mark_thresholds, thresholds_on
from oddsmith.report.study import Floats, Study, clip, floats, is_false, likelihood, rows_of

_WIDE_TAIL = 3  # an end bin this many times as wide as the next is left off, if it holds little
_LITTLE = 0.01
_GROWING = 100  # bins whose widths differ by this factor get a logarithmic scale


class _Bars:
    """The bins of one or more groups, without their long tails."""

    def __init__(self, question: Question, frame: pd.DataFrame) -> None:
        self.name = question.value_names[0]
        low, high = floats(frame, self.name), floats(frame, BIN_HIGH)
        is_first = np.append(True, low[1:] != high[:-1])
        is_last = np.roll(is_first, -1)
        inner = (high - low)[~is_first & ~is_last]
        self.is_log = bool(low.min() > 0 and len(inner) and inner.max() > _GROWING * inner.min())
        widths = np.log10(high / low) if self.is_log else high - low
        beside = np.where(is_first, np.roll(widths, -1), np.roll(widths, 1))
        chances = likelihood(frame)
        is_tail = (is_first ^ is_last) & (widths > _WIDE_TAIL * beside) & (chances < _LITTLE)
        kept = ~is_tail & (widths > 0)
        self.left_off = float(chances[~kept].sum())
        self.frame, self.low, self.high = frame.loc[kept], low[kept], high[kept]
        self.widths = widths[kept]

    @property
    def middles(self) -> Floats:
        low, high = self.low, self.high
        middles: Floats = np.sqrt(low) * np.sqrt(high) if self.is_log else (low + high) / 2
        return middles

    @property
    def measure(self) -> str:
        return "density per factor of 10" if self.is_log else "probability density"

    def density(self, column: str) -> Floats:
        density: Floats = floats(self.frame, column) / self.widths
        return density

    def scale(self, axes: Axes, is_upright: bool = False) -> None:
        axis = axes.yaxis if is_upright else axes.xaxis
        if self.is_log:
            style.log_axis(axis)
        else:
            style.number_axis(axis, most=style.tick_count(self.low.min(), self.high.max()))


def chart(study: Study, question: Question, frame: pd.DataFrame) -> Chart | LeftOut:
    groups = list(dict.fromkeys(question.by_names))
    bars, (figure, (axes,)) = _Bars(question, frame), style.panels()
    if bars.frame.empty:
        return LeftOut(question.name, "its values are too large to draw")
    caption = f"{study.asked(question)}{study.where}{study.source()}."
    places, names = study.places(bars.frame, groups) if groups else (np.zeros(0, np.intp), [])
    if len(names) > len(style.SERIES):
        _draw_columns(figure, axes, bars, places, names)
        style.name_axes(axes, question.name, ", ".join(groups), bars.name)
        caption += " Each column is the histogram of one group."
    else:
        if groups:
            _draw_outlines(axes, study, bars, places, groups)
            caption += " Each outline is the histogram of one group, with an area of 1."
        else:
            caption += _draw_bars(axes, bars)
        bars.scale(axes)
        style.number_axis(axes.yaxis, most=5)
        axes.set_ylim(bottom=0)
        style.name_axes(axes, question.name, bars.name, bars.measure)
        if not groups:
            thresholds = thresholds_on(study, question.values[0])
            mark_thresholds(axes, thresholds, bars.name, is_upright=True)
        style.add_legend(figure)
    if bars.is_log:
        caption += f" The scale of {clip(bars.name, 40)} is logarithmic."
    if bars.left_off and not groups:
        caption += f" Values beyond the bars, {percent(bars.left_off, 2)} in all, are left off."
    return Chart(f"distribution-{question.name}", figure, caption)


def _draw_bars(axes: Axes, bars: _Bars) -> str:
    simulated, exact = bars.density("estimate"), bars.density("exact")
    remark = " A bar's area is its share of the games."
    if not np.isnan(simulated).all():
        shape = _rectangles(bars.low, bars.high, np.zeros_like(simulated), simulated)
        shape.set(facecolor=SIMULATED_FILL, label="simulated", gid="simulated")
        shape.set(edgecolor="white", linewidth=0.4 * (len(simulated) <= 100))
        axes.add_collection(shape)
    if not np.isnan(exact).all():
        axes.plot(
            bars.middles, exact, "o", color=EXACT, mfc="none", ms=4, label="exact", gid="exact"
        )
    if not np.isnan(formula := bars.density("formula")).all():
        marks.draw_formula(axes, bars.middles, formula)
    if (wrong := is_false(bars.frame, "agrees")).any():
        axes.plot(
            bars.middles[wrong], simulated[wrong], "x", color=MARKED, mew=2, label="disagrees"
        )
    axes.autoscale_view()
    if not bars.is_log and np.allclose(bars.widths, bars.widths[0], atol=0):
        remark += f" Each is {number(bars.widths[0])} wide."
    return remark


def _draw_outlines(
    axes: Axes, study: Study, bars: _Bars, places: np.typing.NDArray[np.intp], groups: list[str]
) -> None:
    heights, formula = likelihood(bars.frame) / bars.widths, bars.density("formula")
    for place, colour in zip(np.unique(places), style.SERIES, strict=False):
        rows = places == place
        name = clip(study.describe(rows_of(bars.frame.loc[rows][:1])[0], groups), 40)
        edges = np.append(bars.low[rows], bars.high[rows][-1])
        axes.stairs(heights[rows], edges, color=colour, lw=1.5, label=name, gid="simulated")
        marks.draw_formula(axes, bars.middles[rows], formula[rows])


def _draw_columns(
    figure: Figure, axes: Axes, bars: _Bars, places: np.typing.NDArray[np.intp], names: list[str]
) -> None:
    """The shades stop short of a start that all games share."""
    heights = likelihood(bars.frame) / bars.widths
    middles: Floats = places.astype(np.float64)
    cells = _rectangles(middles - 0.5, middles + 0.5, bars.low, bars.high)
    scale = PowerNorm(0.5, 0, np.quantile(heights[heights > 0], 0.98))
    cells.set(array=heights, cmap=heat_maps.BLUES, norm=scale, linewidth=0, antialiased=False)
    cells.set(rasterized=True, gid="simulated")
    axes.add_collection(cells)
    bars.scale(axes, is_upright=True)
    axes.margins(0)
    axes.grid(False)
    style.label_axis(axes.xaxis, names)
    heat_maps.add_key(figure, cells, bars.measure, as_percent=False)


def _rectangles(left: Floats, right: Floats, bottom: Floats, top: Floats) -> PolyCollection:
    corners = np.array([(left, bottom), (left, top), (right, top), (right, bottom)])
    return PolyCollection(list(corners.transpose(2, 0, 1)))
