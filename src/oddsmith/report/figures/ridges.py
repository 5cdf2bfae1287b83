"""One distribution at many points: a row of bars for each, over one axis of values."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from oddsmith.questions.question import Question
from oddsmith.report.digits import percent
from oddsmith.report.figures import style
from oddsmith.report.figures.bins import Bins
from oddsmith.report.study import Floats, Study, likelihood

MOST_ROWS = 48
_TALLEST, _CEILING = 0.8, 0.92  # of the space between two rows
_MOST_RATIO = 6  # of the tallest row to the lowest, for all to have one scale
_SPIKE = 2  # times the next bar; a bar that is taller still would flatten the rest


def ridges(
    study: Study, question: Question, frame: pd.DataFrame, columns: list[str], across: str
) -> tuple[Figure, str]:
    """A row for each combination in `columns`, from the top. Gives words for a caption too."""
    places, names = study.places(frame, columns)
    height = 1.3 + len(names) * float(np.clip(4.2 / len(names), 0.19, 0.7))
    figure, (axes,) = style.panels(height=height)
    frames = [rows for _, rows in frame.groupby(places)]
    all_bins = [Bins(rows, across) for rows in frames]
    totals = [bins.totals(rows) for bins, rows in zip(all_bins, frames, strict=True)]
    tops = np.array([_top(bins, *total[:2]) for bins, total in zip(all_bins, totals, strict=True)])
    is_shared = tops.max() <= _MOST_RATIO * tops.min()
    simulated, exact, crosses, is_cut = [], [], [], False
    for place, (bins, (chances, shares, wrong)) in enumerate(zip(all_bins, totals, strict=True)):
        scale = _TALLEST / (tops.max() if is_shared else tops[place]) / bins.width
        is_cut |= bool((np.fmin(chances, shares) * scale > _CEILING).any())
        if not np.isnan(shares).all():
            simulated.append(_outline(bins.edges, shares * scale, place))
        if not np.isnan(chances).all():
            exact.append(_outline(bins.edges, chances * scale, place))
        crosses += [(x, place - _TALLEST / 2) for x in bins.middles[wrong > 0]]
    if simulated:
        fill = PolyCollection(simulated, label="simulated", gid="simulated")
        fill.set(color=style.SIMULATED_FILL, linewidth=0.6)
        axes.add_collection(fill)
    else:
        axes.add_collection(PolyCollection(exact, color=style.BAND, linewidth=0))
    if exact:
        lines = LineCollection(exact, colors=style.EXACT, lw=0.7, label="exact", gid="exact")
        axes.add_collection(lines)
    if crosses:
        axes.plot(*np.transpose(crosses), "x", color=style.MARKED, mew=2, label="disagrees")
    axes.autoscale_view()
    axes.set_ylim(len(names) - 0.9, -1.05)
    size, beside = 9 if len(names) <= 16 else 7.5, axes.get_yaxis_transform()
    if not question.has_bins:
        for place, rows in enumerate(frames):
            peak = percent(likelihood(rows).max(), 3)
            axes.text(1.01, place, peak, size=size - 1, color=style.QUIET, transform=beside)
        axes.text(1.01, 1, "peak", size=8, color=style.QUIET, transform=axes.transAxes)
    style.label_axis(axes.yaxis, names, len(names))
    axes.tick_params(axis="y", length=0, labelsize=size)
    for label in axes.get_yticklabels():
        label.set_verticalalignment("baseline")
    axes.spines["left"].set_visible(False)
    is_whole = all(bins.is_whole for bins in all_bins)
    style.number_axis(axes.xaxis, whole=is_whole, most=style.tick_count(*axes.get_xlim()))
    style.name_axes(axes, question.name, across, ", ".join(columns))
    style.add_legend(figure)
    remark = "The rows have one scale." if is_shared else "Each row has its own scale."
    remark += " A peak is the share of the commonest value." * (not question.has_bins)
    remark += " A lone spike is cut short." * is_cut
    remark += " Long rows are in bins." * any(
        bins.is_grouped and not bins.has_ranges for bins in all_bins
    )
    return figure, remark + " The rarest values are left off." * any(b.is_cut for b in all_bins)


def _top(bins: Bins, chances: Floats, shares: Floats) -> float:
    """The density that a row needs room for."""
    heights = np.sort(np.nan_to_num(shares if np.isnan(chances).all() else chances))
    is_spiked = np.count_nonzero(heights > 0.01) > 5 and heights[-1] > _SPIKE * heights[-2]
    return float(heights[-2 if is_spiked else -1] or 1) / bins.width


def _outline(edges: Floats, heights: Floats, place: int) -> Floats:
    """The tops of the bars, from the row's foot and back to it. The vertical axis points down."""
    tops = np.repeat(np.minimum(heights, _CEILING), 2)
    return np.column_stack([np.repeat(edges, 2), place - np.pad(tops, 1)])
