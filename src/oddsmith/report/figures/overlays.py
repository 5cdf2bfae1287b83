"""Draws several points on shared axes: a colour and a marker for each, in the order written."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from oddsmith.questions.question import Question
from oddsmith.report.figures import marks, style
from oddsmith.report.figures.bins import Bins
from oddsmith.report.study import Floats, Study, clip, floats, is_false, is_numeric, rows_of

MOST_LINES = len(style.COLOURS)
_MOST_MARKERS = 40


@dataclass(frozen=True)
class Series:
    """One line's answers at places along the horizontal axis."""

    x: Floats
    exact: Floats
    estimate: Floats
    disagrees: Floats  # the places where they do
    interval: tuple[Floats, Floats] | None = None


def overlay(
    study: Study,
    question: Question,
    frame: pd.DataFrame,
    across: str,
    lines: list[str],
    panels: list[str],
) -> tuple[Figure, str]:
    """A line, and a panel, for each combination in those columns. Gives a remark too."""
    line, names = study.places(frame, lines)
    if not set(lines) & set(study.variant_columns):
        names = _described(study, frame, lines)
    titles = _described(study, frame, panels) if panels else [""]
    panel = study.places(frame, panels)[0] if panels else np.zeros(len(frame))
    height = 1.4 + 0.2 * -(-len(names) // 3) + (1.55 if panels else 2.1) * len(titles)
    figure, all_axes = style.panels(len(titles), height, shared=True)
    numeric, colours = is_numeric(frame[across]), _colours(frame, lines, len(names))
    if not numeric:
        series_of, remark = _by_label(study, all_axes[0], frame, across), ""
    elif question.lists_values and across not in question.by_names:
        series_of, remark = _by_bin(all_axes[0], Bins(frame, across))
    else:
        marks.number_line(all_axes[0], np.unique(floats(frame, across)))
        series_of, remark = (lambda rows: _series(floats(rows, across), rows)), ""
    for number, (axes, title) in enumerate(zip(all_axes, titles, strict=True)):
        for at in np.unique(line[panel == number]):
            shift = 0 if numeric else 0.6 * ((at + 0.5) / len(names) - 0.5)
            series = series_of(frame.loc[(panel == number) & (line == at)])
            _draw(axes, series, colours[at], style.MARKERS[at], shift, numeric)
        title = f"{clip(question.name, 16)}: {title}" if title else marks.heading(study, question)
        label = across if axes is all_axes[-1] else ""
        style.name_axes(axes, title, label, marks.measure(study, question))
    if not question.lists_values and marks.has_rare_tail(question, floats(frame, "exact")):
        style.log_axis(all_axes[0].yaxis, as_percent=True)
        remark += " The vertical scale is logarithmic."
    else:
        style.number_axis(all_axes[0].yaxis, question.is_chance, most=5)
    if question.lists_values:
        all_axes[0].set_ylim(bottom=0)
    keys = [Line2D([], [], color=c, marker=m) for c, m in zip(colours, style.MARKERS, strict=False)]
    style.legend_of(figure, [clip(name, 60) for name in names], keys)
    return figure, _key_in_words(study, frame, numeric, question.lists_values) + remark


def _described(study: Study, frame: pd.DataFrame, columns: list[str]) -> list[str]:
    firsts = np.unique(study.places(frame, columns)[0], return_index=True)[1]
    return [study.describe(row, columns) for row in rows_of(frame[columns].iloc[firsts])]


def _colours(frame: pd.DataFrame, lines: list[str], count: int) -> list[str]:
    """The values of one number run from dark to light."""
    if len(lines) == 1 and count > 2 and is_numeric(frame[lines[0]]):
        return [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 0.85, count))]
    return list(style.COLOURS[:count])


def _key_in_words(study: Study, frame: pd.DataFrame, numeric: bool, is_distribution: bool) -> str:
    words = ""
    truths = ["exact"] if frame["exact"].notna().any() else []
    if not ((numeric and is_distribution) or np.isnan(marks.by_formula(frame)).all()):
        truths.append("the formula")
    if truths:
        words += f" {'Lines' if numeric else 'Dashes'} are {' or '.join(truths)}."
    if frame["estimate"].notna().any():
        has_intervals = not (numeric and is_distribution)
        words += f" Markers are simulated{f', with {study.level} intervals' * has_intervals}."
    if is_false(frame, "agrees").any():
        words += " A cross marks where they disagree."
    return words


def _series(x: Floats, rows: pd.DataFrame) -> Series:
    exact, estimate, low, high = (
        floats(rows, name) for name in ("exact", "estimate", "ci_low", "ci_high")
    )
    exact = np.where(np.isnan(exact), marks.by_formula(rows), exact)
    return Series(x, exact, estimate, is_false(rows, "agrees").astype(np.float64), (low, high))


def _by_label(
    study: Study, axes: Axes, frame: pd.DataFrame, across: str
) -> Callable[[pd.DataFrame], Series]:
    places = {cell: float(at) for at, cell in enumerate(study.levels(frame, across))}
    style.label_axis(axes.xaxis, [study.label(across, cell) for cell in places])
    axes.set_xlim(-0.5, len(places) - 0.5)
    return lambda rows: _series(np.array([places[cell] for cell in rows[across]]), rows)


def _by_bin(axes: Axes, bins: Bins) -> tuple[Callable[[pd.DataFrame], Series], str]:
    """Every line has the same bins, so a value that one never takes shows as 0."""
    ticks = style.tick_count(bins.middles[0], bins.middles[-1])
    style.number_axis(axes.xaxis, whole=bins.is_whole, most=ticks)

    def series_of(rows: pd.DataFrame) -> Series:
        exact, estimate, wrong = bins.totals(rows)
        estimate[(estimate == 0) & (wrong == 0)] = np.nan
        return Series(bins.middles, exact, estimate, wrong)

    return series_of, bins.remark


def _draw(axes: Axes, series: Series, colour: str, marker: str, shift: float, joined: bool) -> None:
    order, x = np.argsort(series.x), series.x + shift
    if joined and len(x) > 1:
        axes.plot(x[order], series.exact[order], color=colour, lw=1.3, gid="exact")
    else:
        axes.plot(x, series.exact, "_", color=colour, ms=13, mew=1.3, gid="exact")
    lacks_line = joined and np.isnan(series.exact).any()
    is_dense = len(x) > _MOST_MARKERS
    every = -(-2 * len(x) // _MOST_MARKERS) if is_dense and series.interval else 1
    marked = order[::every]  # All of a long line's markers would hide it.
    if series.interval:
        low, high = (end[marked] for end in series.interval)
        axes.vlines(x[marked], low, high, color=colour, lw=1, alpha=0.6, gid="interval")
    if lacks_line:
        axes.plot(x[order], series.estimate[order], ":", color=colour, lw=0.9)
    size = 2.6 if is_dense else 4
    axes.plot(x[marked], series.estimate[marked], marker, color=colour, ms=size, gid="simulated")
    if (wrong := series.disagrees > 0).any():
        axes.plot(x[wrong], series.estimate[wrong], "x", color=style.MARKED, ms=10, mew=2)
