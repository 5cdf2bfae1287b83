"""Answers as the shades of a grid: exact where they are known, and else simulated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray

from oddsmith.questions.question import Question
from oddsmith.report.answers import is_rough
from oddsmith.report.digits import amount
from oddsmith.report.figures import marks, style
from oddsmith.report.study import Floats, Study, best_known, floats, is_false, is_numeric

MOST_LEVELS = 250  # along one side of a full grid
MOST_NAMED_ROWS = 120
_MOST_PRINTED = 900  # cells
_ROW_HEIGHT = 0.16  # inches, of a named row
BLUES = LinearSegmentedColormap.from_list(
    "answers", ["#f2f8fc", style.SIMULATED_FILL, style.SIMULATED, "#04365a"]
)


def fits(frame: pd.DataFrame, columns: Sequence[str]) -> bool:
    return all(1 < frame[column].nunique() <= MOST_LEVELS for column in columns)


def heat_map(
    study: Study, question: Question, frame: pd.DataFrame, across: list[str], up: list[str]
) -> tuple[Figure, str]:
    """A column and a row for each combination in those columns. Gives words for a caption too.

    One number rises along the side. Anything else is listed from the top, with every row named.
    """
    (x, columns), (y, rows) = study.places(frame, across), study.places(frame, up)
    is_list = len(up) > 1 or not is_numeric(frame[up[0]])
    named = len(rows) if is_list and len(rows) <= MOST_NAMED_ROWS else 20
    values, is_estimate = best_known(frame), np.isnan(floats(frame, "exact"))
    is_estimate &= ~np.isnan(values)
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[y, x] = values
    source, remark = _source(frame, is_estimate)
    margin = 1.45 + 0.07 * max(map(len, rows))  # beside the cells
    width, texts, size = style.WIDTH if margin < 3 else style.WIDE, [], 0.0
    if len(rows) <= max(24, named) and len(frame) <= _MOST_PRINTED:
        signs = ["~" * bool(one and source == "") for one in is_estimate]
        for digits in (4, 3, 0):
            wanted = _cell_texts(values, question.is_chance, digits, signs)
            if wanted and (fit := _fit(wanted, grid.shape, width, margin)):
                (width, size), texts = fit, wanted
                remark += " Numbers are rounded percentages." * (not digits)
                break
    height = max(min(4.6, 2.0 + 0.45 * len(rows)), 1.4 + _ROW_HEIGHT * named * is_list)
    figure, (axes,) = style.panels(height=height, width=width)
    scale, scale_remark = _scale(question, values, is_exact=not is_estimate.any())
    image = axes.imshow(grid, BLUES, scale, aspect="auto", interpolation="none")
    if not is_list:
        axes.invert_yaxis()
    add_key(figure, image, f"{source} {marks.measure(study, question)}", question.is_chance)
    tick_size = 8 if max(grid.shape) > 12 else 9
    style.label_axis(axes.xaxis, columns, room=(width - margin + 0.2) * 9 / tick_size)
    style.label_axis(axes.yaxis, rows, named)
    style.name_axes(axes, marks.heading(study, question), ", ".join(across), ", ".join(up))
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=tick_size)
    is_dark = np.ma.filled(scale(np.ma.masked_invalid(values)), 0) > 0.52
    for at, text in enumerate(texts):
        ink = "white" if is_dark[at] else style.EXACT
        axes.text(
            x[at], y[at], text, size=size, color=ink, ha="center", va="center", in_layout=False
        )
    if (wrong := is_false(frame, "agrees")).any():
        axes.plot(x[wrong], y[wrong], "x", color=style.MARKED, ms=10, mew=2, label="disagrees")
        style.add_legend(figure)
    return figure, remark + scale_remark + " White cells are empty." * bool(np.isnan(grid).any())


def _source(frame: pd.DataFrame, is_estimate: NDArray[np.bool_]) -> tuple[str, str]:
    """A word for where the answers come from, if they all come from one place, and a sentence."""
    if frame["exact"].isna().all():
        return "simulated", "The answers are simulated."
    if is_estimate.any():
        return "", "The answers are exact where known, and else simulated (~)."
    word = "calculated" if is_rough(frame) else "exact"
    checked = frame["agrees"].notna().any() and not is_false(frame, "agrees").any()
    return word, f"The answers are {word}{', and the simulation agrees' * bool(checked)}."


def _scale(question: Question, values: Floats, is_exact: bool) -> tuple[Normalize, str]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if is_exact and not question.lists_values and marks.has_rare_tail(question, values):
        return LogNorm(low, high), " The shades are on a logarithmic scale."
    if question.is_chance:
        low = 0  # or noise among equal chances would fill the whole scale
    if question.lists_values and high > 20 * np.nanmedian(values):
        return PowerNorm(0.5, 0, high), " The shades are stretched, so that small chances show."
    return Normalize(low, high if high > low else low + (abs(low) or 1)), ""


def add_key(figure: Figure, image: ScalarMappable, label: str, as_percent: bool) -> None:
    height = figure.get_figheight()
    bar = figure.colorbar(image, aspect=28, pad=0.03, shrink=min(1, 4.6 / height))
    bar.set_label(style.wrapped(label.strip(), min(40, round(9 * height))))
    bar.outline.set_visible(False)
    if isinstance(image.norm, LogNorm):
        bar.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value, as_percent)))
        bar.minorticks_off()
    else:
        style.number_axis(bar.ax.yaxis, as_percent)


def _cell_texts(values: Floats, as_percent: bool, digits: int, signs: list[str]) -> list[str]:
    """With no digits they are whole percentages, or there are none if that would say little."""
    if not digits and not (as_percent and np.nanmax(values) > 0.1):
        return []
    return [
        "" if np.isnan(value) else sign + _cell_text(value, as_percent, digits)
        for value, sign in zip(values, signs, strict=True)
    ]


def _cell_text(value: float, as_percent: bool, digits: int) -> str:
    if not digits:
        return "<1" if 0 < value < 0.005 else ">99" if 0.995 <= value < 1 else f"{100 * value:.0f}"
    if as_percent and 1 - 10.0**-digits < value < 1:
        return f">{1 - 10.0**-digits:.{digits - 2}%}"
    if as_percent and 0.01 <= value < 1:
        return f"{value:.{digits - 2}%}"
    return amount(value, as_percent, 2 if as_percent and value < 0.01 else digits)


def _fit(
    texts: list[str], shape: tuple[int, ...], width: float, margin: float
) -> tuple[float, float] | None:
    """The narrowest figure, and then the largest type, in which the texts fit their cells."""
    inches = (max(map(len, texts)) + 0.6) * 0.62 * shape[1] / 72  # across, for each point of size
    sizes = (8.5, 7.5, 6.5) if shape[0] <= 14 else (7.5, 6.5)
    options = ((wide, size) for wide in (width, style.WIDE) for size in sizes)
    return next(((wide, size) for wide, size in options if inches * size < wide - margin), None)
