"""The plots of answers that several kinds of figure share: dots, rings and curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from oddsmith.ir.nodes import TRUE
from oddsmith.questions.question import Question
from oddsmith.report.answers import is_rough, is_unvaried
from oddsmith.report.digits import amount, number
from oddsmith.report.figures import style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED
from oddsmith.report.study import Floats, Study, clip, floats, is_false, is_numeric, rows_of

_MOST_DOTS = 40
_MOST_VECTORS = 500
_MOST_PRINTED = 9
_BESIDE: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": 8}


def measure(study: Study, question: Question) -> str:
    """What an axis of the question's answers is called."""
    if question.is_chance:
        return "share of turns" if question.counts_turns else "probability"
    if question.level and question.given == TRUE and not question.by:
        return study.asked(question)
    return clip(question.subject, 48)


def heading(study: Study, question: Question) -> str:
    """The question's name and, if there is room, what the axis does not say of it."""
    full = f"{question.name}: {study.asked(question)}"
    return full if question.is_event and len(full) <= 38 else question.name


def has_values(frame: pd.DataFrame) -> bool:
    return not (np.isnan(floats(frame, "estimate")) & np.isnan(floats(frame, "exact"))).all()


def draw_estimates(
    axes: Axes, x: Floats, frame: pd.DataFrame, label: str, size: float = 4.5
) -> None:
    """Dots with their intervals, and a cross on any that disagrees with the exact answer."""
    estimate, dense = floats(frame, "estimate"), len(frame) > _MOST_VECTORS
    if np.isnan(estimate).all():
        return
    if len(frame) > _MOST_DOTS:
        size = 2
    ends = np.array([floats(frame, "ci_low"), floats(frame, "ci_high")])
    far = max(1, 20 * np.nanmax(np.abs(estimate)))  # an interval past this runs off the plot
    lines = LineCollection(
        [[(at, low), (at, high)] for at, low, high in zip(x, *ends.clip(-far, far), strict=True)],
        colors=SIMULATED,
        linewidths=size / 4,
    )
    lines.set(alpha=0.1 if dense else 0.6, rasterized=dense, gid="interval", zorder=2)
    axes.add_collection(lines, autolim=False)
    near = np.abs(ends) <= far
    axes.update_datalim(np.column_stack([np.array([x, x])[near], ends[near]]))
    axes.plot(
        x, estimate, "o", color=SIMULATED, ms=size, label=label, rasterized=dense, gid="simulated"
    )
    if (bare := np.array([is_unvaried(row) for row in rows_of(frame[["exact_note"]])])).any():
        (squares,) = axes.plot(x[bare], estimate[bare], "s", color=SIMULATED, mfc="none")
        squares.set(markersize=2 * size, rasterized=dense, label="never varied: no interval")
    if (wrong := is_false(frame, "agrees")).any():
        axes.plot(x[wrong], estimate[wrong], "x", color=MARKED, ms=10, mew=2, label="disagrees")


def draw_exact(axes: Axes, x: Floats, y: Floats, joined: bool = True) -> None:
    """Rings, which leave a simulated dot in view, or a bare line where they would crowd."""
    few = len(x) <= _MOST_DOTS
    if not np.isnan(y).all():
        axes.plot(
            x,
            y,
            ("o" if few else "" if joined else "_") + ("-" if joined else ""),
            color=EXACT,
            lw=1,
            ms=8 if few else 4,
            mfc="none",
            mew=0.9,
            label="exact",
            gid="exact",
            rasterized=len(x) > _MOST_VECTORS,
        )


def draw_formula(axes: Axes, x: Floats, y: Floats, joined: bool = True) -> None:
    """The values of a formula, where it stands in for an exact answer."""
    if not np.isnan(y).all():
        shape = "--" if joined and len(x) > 1 else "_"
        axes.plot(x, y, shape, color=EXACT, lw=1.2, ms=13, label="formula", gid="formula")


def by_formula(frame: pd.DataFrame) -> Floats:
    """The formula's values in the rows that have no exact answer."""
    return np.where(np.isnan(floats(frame, "exact")), floats(frame, "formula"), np.nan)


def _spans_decades(values: Floats, ratio: float) -> bool:
    values = values[~np.isnan(values)]
    return len(values) > 1 and bool(0 < values.min() * ratio <= values.max())


def has_rare_tail(question: Question, exact: Floats) -> bool:
    """Whether the answers are chances that only a logarithmic scale tells apart."""
    return question.is_chance and _spans_decades(exact, 1e4) and bool(np.nanmedian(exact) < 0.1)


def number_line(axes: Axes, x: Floats) -> None:
    """Gives the horizontal axis a scale and ticks that suit those places."""
    if len(x) > 2 and _spans_decades(x, 20) and np.median(x) < 0.15 * x.max():
        style.log_axis(axes.xaxis)
        if len(x) <= 5:
            axes.set_xticks(x)
    else:
        whole = bool((x == x.round()).all())
        style.number_axis(axes.xaxis, whole=whole, most=style.tick_count(x.min(), x.max()))
        longest = max(len(number(value, 12)) for value in x[:12])
        if 1 < len(x) <= 12 and np.abs(np.diff(x)).min() * 44 > (longest + 1) * np.ptp(x):
            axes.set_xticks(x)


def draw_curve(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, column: str
) -> tuple[Floats, str]:
    """The answers against a column. Gives their places along the axis, and words for a caption."""
    as_percent, exact = question.is_chance, floats(frame, "exact")
    numeric, remark = is_numeric(frame[column]), ""
    if numeric:
        x = floats(frame, column)
        number_line(axes, x)
    else:
        x = np.arange(len(frame), dtype=np.float64)
        style.label_axis(axes.xaxis, [study.label(column, cell) for cell in frame[column]])
        axes.set_xlim(-0.5, len(x) - 0.5)
    unseen = floats(frame, "estimate") == 0
    shown = np.ones(len(x), dtype=bool)
    is_rare = as_percent and unseen.all() and bool((exact > 0).any())
    is_log = has_rare_tail(question, exact)
    if is_rare or is_log:
        shown = ~unseen
        if unseen.any():
            remark = " There is no dot where the event was never seen."
    draw_estimates(axes, x[shown], frame.loc[shown], f"simulated, {study.level} interval")
    draw_exact(axes, x, exact, joined=numeric)
    draw_formula(axes, x, by_formula(frame), joined=numeric)
    if is_log or (is_rare and _spans_decades(exact, 100)):
        style.log_axis(axes.yaxis, as_percent=True)
        remark = " The vertical scale is logarithmic." + remark
    else:
        style.number_axis(axes.yaxis, as_percent)
    if len(x) <= _MOST_PRINTED and not is_rough(frame):
        ends = [np.where(shown, floats(frame, end), np.nan) for end in ("ci_low", "ci_high")]
        is_printed = _print_values(axes, x, exact, np.array(ends), as_percent)
        remark = " The numbers are exact." * is_printed + remark
    return x, remark


def _print_values(axes: Axes, x: Floats, values: Floats, ends: Floats, as_percent: bool) -> bool:
    """Writes each value clear of the line and of its interval's ends, unless they would crowd."""
    known = ~np.isnan(values)
    if known.sum() < 2:
        return False
    x, values = x[known], values[known]
    lows, highs = np.fmin(values, ends[0, known]), np.fmax(values, ends[1, known])
    texts = [amount(value, as_percent) for value in values]
    along, up = axes.transScale.transform(np.column_stack([x, values])).T
    if np.abs(np.diff(along)).min() * 50 < max(map(len, texts)) * np.ptp(along):
        return False
    bends = np.diff(np.diff(up) / np.diff(along))
    sides = np.where(np.pad(bends, 1, "edge") > 0, -1, 1) if len(bends) else np.ones(2)
    slopes = np.gradient(up, along) * np.ptp(along) / (np.ptp(up) or 1)
    for at, text in enumerate(texts):
        offset = -sides[at] * np.clip(9 * slopes[at], -16, 16), 12 * sides[at] - 3
        axes.annotate(
            text, (x[at], (highs if sides[at] > 0 else lows)[at]), offset, **_BESIDE, gid="value"
        )
    axes.margins(0.13, 0.2)
    return True
