"""The plots of answers that several kinds of figure share: a curve and a heat map."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from oddsmith.language.program import TRUE, Question
from oddsmith.report.answers import is_rough
from oddsmith.report.digits import amount, number
from oddsmith.report.figures import style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED
from oddsmith.report.study import Floats, Study, clip, floats, is_false, is_numeric, is_probability

MOST_LEVELS = 250  # along one side of a heat map
_MOST_DOTS = 40
_MOST_VECTORS = 500
_BLUES = LinearSegmentedColormap.from_list(
    "simulated", ["#f2f8fc", "#8fc1e3", SIMULATED, "#04365a"]
)
_GREYS = LinearSegmentedColormap.from_list("exact", ["#f5f5f5", EXACT])


def measure(study: Study, question: Question) -> str:
    """What an axis of the question's answers is called."""
    if is_probability(question):
        return "probability"
    if question.kind == "quantile" and question.given == TRUE and not question.by:
        return study.asked(question)
    return f"{question.kind}({clip(question.value_names[0], 36)})"


def heading(study: Study, question: Question) -> str:
    """The question's name and, if there is room, what the axis does not say of it."""
    full = f"{question.name}: {study.asked(question)}"
    return full if question.kind == "probability" and len(full) <= 38 else question.name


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


def _spans_decades(values: Floats, ratio: float) -> bool:
    values = values[~np.isnan(values)]
    return len(values) > 1 and bool(0 < values.min() * ratio <= values.max())


def draw_curve(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, column: str
) -> tuple[Floats, str]:
    """The answers against a column. Gives their places along the axis, and words for a caption."""
    as_percent, exact = is_probability(question), floats(frame, "exact")
    numeric, remark = is_numeric(frame[column]), ""
    if numeric:
        x = floats(frame, column)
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
    else:
        x = np.arange(len(frame), dtype=np.float64)
        style.label_axis(axes.xaxis, [study.label(column, cell) for cell in frame[column]])
        axes.set_xlim(-0.5, len(x) - 0.5)
    unseen = floats(frame, "estimate") == 0
    shown = np.ones(len(x), dtype=bool)
    is_rare = as_percent and unseen.all() and bool((exact > 0).any())
    has_rare_tail = as_percent and _spans_decades(exact, 1e4) and np.nanmedian(exact) < 0.1
    if is_rare or has_rare_tail:
        shown = ~unseen
        if unseen.any():
            remark = " There is no dot where the event was never seen."
    draw_estimates(axes, x[shown], frame.loc[shown], f"simulated, {study.level} interval")
    draw_exact(axes, x, exact, joined=numeric)
    if has_rare_tail or (is_rare and _spans_decades(exact, 100)):
        style.log_axis(axes.yaxis)
        remark = " The vertical scale is logarithmic." + remark
    else:
        style.number_axis(axes.yaxis, as_percent)
    return x, remark


def fits_heat_map(frame: pd.DataFrame, columns: list[str]) -> bool:
    return all(1 < frame[column].nunique() <= MOST_LEVELS for column in columns)


def heat_map(
    study: Study, question: Question, frame: pd.DataFrame, across: str, up: str
) -> tuple[Figure, str]:
    """The answers over two columns, and words for a caption."""
    as_percent = is_probability(question)
    (x, columns), (y, rows) = (pd.factorize(frame[name], sort=True) for name in (across, up))
    estimate, exact = floats(frame, "estimate"), floats(frame, "exact")
    has_exact = not np.isnan(exact).all()
    shades_exact = has_exact and not np.nan_to_num(estimate).any()
    values = exact if shades_exact else estimate
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[y, x] = values
    figure, (axes,) = style.panels(height=min(4.6, 2.0 + 0.5 * len(rows)))
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    is_log = shades_exact and _spans_decades(values, 1e4)
    if as_percent and not is_log:
        low = 0  # or noise among equal chances would fill the whole scale
    scale = (LogNorm if is_log else Normalize)(low, high if high > low else low + (abs(low) or 1))
    image = axes.imshow(
        grid,
        _GREYS if shades_exact else _BLUES,
        scale,
        aspect="auto",
        origin="lower",
        interpolation="none",
    )
    source = "exact" if shades_exact else "simulated"
    bar = figure.colorbar(image, aspect=28, pad=0.03)
    bar.set_label(style.wrapped(f"{source} {measure(study, question)}", 12 + 4 * min(len(rows), 7)))
    bar.outline.set_visible(False)
    if is_log:
        bar.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        bar.minorticks_off()
    else:
        style.number_axis(bar.ax.yaxis, as_percent)
    style.label_axis(axes.xaxis, [study.label(across, cell) for cell in columns])
    style.label_axis(axes.yaxis, [study.label(up, cell) for cell in rows])
    style.name_axes(axes, heading(study, question), across, up)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=8 if max(grid.shape) > 12 else 9)
    remark = f"The shading is the {source} answer."
    texts = [_cell(value, as_percent) for value in values]
    size = 6.5 if max(grid.shape) > 12 else 8.5
    if has_exact and not shades_exact and np.allclose(estimate, exact, 1e-12, 0, equal_nan=True):
        remark = "The simulated and exact answers are the same in every cell."
    elif has_exact and not shades_exact and len(rows) <= 7 and not is_rough(frame):
        both = [
            text if np.isnan(value) else f"{text}\n({_cell(value, as_percent)})"
            for text, value in zip(texts, exact, strict=True)
        ]
        if _fit(both, len(columns), size):
            texts, remark = both, "Cells show the simulated answer, with the exact one in brackets."
    if not _fit(texts, len(columns), size) and as_percent:
        texts = ["" if np.isnan(value) else number(round(100 * value)) for value in values]
        size = 6.5
        if high > 0.1 and len(rows) <= 24 and _fit(texts, len(columns), size):
            remark += " Numbers are rounded percentages."
        else:
            texts = []
    if texts and len(rows) <= 24 and _fit(texts, len(columns), size):
        for at, text in enumerate(texts):
            ink = "white" if text and scale(values[at]) > 0.52 else EXACT
            axes.text(
                x[at], y[at], text, size=size, color=ink, ha="center", va="center", in_layout=False
            )
    if (wrong := is_false(frame, "agrees")).any():
        axes.plot(x[wrong], y[wrong], "x", color=MARKED, ms=10, mew=2, label="disagrees")
        style.add_legend(figure)
    if np.isnan(grid).any():
        remark += " White cells are empty."
    return figure, remark


def _cell(value: float, as_percent: bool) -> str:
    if as_percent and 0.999 < value < 1:
        return ">99.9%"
    if as_percent and 0.01 <= value < 1:
        return f"{value:.1%}"
    return "" if np.isnan(value) else amount(value, as_percent, 2 if as_percent else 3)


def _fit(texts: list[str], columns: int, size: float) -> bool:
    longest = max(len(line) for text in texts for line in text.split("\n"))
    return (longest + 0.5) * size * 0.62 * columns < 255  # points across the map
