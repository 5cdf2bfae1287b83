"""The one style of all figures. Simulated values are blue and filled; exact ones are black."""

import io
import math
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from oddsmith.report.digits import amount
from oddsmith.report.study import LONGEST_ROW_NAME, clip

# The Okabe-Ito palette, which readers with any common colour blindness can tell apart.
SIMULATED = "#0072b2"
SIMULATED_FILL = "#8fc1e3"
EXACT = "#1a1a1a"
MARKED = "#d55e00"
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
COLOURS = (*SERIES, EXACT, "#8c6d31")
MARKERS = "os^Dv<>P"  # one for each colour
QUIET = "#5f6670"
BAND = "#e3e5e8"

WIDTH = 5.2  # inches: narrow enough to read on a phone, and for two to share a page's width
WIDE = 6.8
_DOTS_PER_INCH = 160
_LEGEND_CHARACTERS = 15  # that fit in an inch

_DRAWING = threading.RLock()
_SETTINGS: dict[str, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.parse_math": False,
    "text.color": EXACT,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": QUIET,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#eceef0",
    "xtick.color": QUIET,
    "ytick.color": QUIET,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "figure.constrained_layout.w_pad": 0.07,
    "figure.constrained_layout.h_pad": 0.06,
    "svg.fonttype": "none",
    "svg.hashsalt": "oddsmith",
}


@dataclass(frozen=True)
class Chart:
    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class LeftOut:
    """A figure that would be expected, and why there is none."""

    what: str
    reason: str


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this, so that no matplotlibrc changes them.

    Matplotlib's settings belong to the whole process, so one thread draws at a time.
    """
    with _DRAWING, matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The SVG keeps such a character as text, for the browser's fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


def panels(
    count: int = 1, height: float = 3.4, width: float = WIDTH, shared: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with its panels one above another."""
    figure = Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)
    grid = figure.subplots(count, squeeze=False, sharex=shared, sharey=shared)
    return figure, list(grid[:, 0])


def name_axes(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    axes.set_title(clip(title, 40))
    axes.set_xlabel(wrapped(x, 50))
    axes.set_ylabel(wrapped(y, 26))


def wrapped(text: str, width: int) -> str:
    """The text on two lines at most."""
    lines = textwrap.wrap(clip(text, 3 * width), width)
    return "\n".join([*lines[:1], clip(" ".join(lines[1:]), width)]).strip()


def add_legend(figure: Figure) -> None:
    """One legend under the panels, where it covers nothing."""
    entries = {
        clip(str(artist.get_label()), 56): artist
        for axes in figure.axes
        for artist in axes.get_legend_handles_labels()[0]
    }
    entries = dict(sorted(entries.items(), key=lambda entry: not entry[0].startswith("simulated")))
    legend_of(figure, list(entries), list(entries.values()))


def legend_of(figure: Figure, labels: list[str], keys: Sequence[Artist]) -> None:
    """A legend under the panels, in as many columns as fit. It reads row by row."""
    room = figure.get_figwidth() * _LEGEND_CHARACTERS
    columns = len(labels)
    while columns > 1 and room < sum(
        7 + max(map(len, part)) for part in (labels[at::columns] for at in range(columns))
    ):
        columns -= 1
    if order := [at for first in range(columns) for at in range(first, len(labels), columns)]:
        keys, labels = [keys[at] for at in order], [labels[at] for at in order]
        figure.legend(keys, labels, loc="outside lower center", ncols=columns)


class _Ticks(Formatter):
    """Writes ticks in full, with the fewest digits that show them as they are."""

    def __init__(self, as_percent: bool) -> None:
        self.as_percent = as_percent

    def __call__(self, x: float, pos: int | None = None) -> str:
        return amount(float(f"{x:.12g}"), self.as_percent, 12)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        noise = 1e-9 * (max(values, default=0) - min(values, default=0))
        return [self(0 if abs(value) < noise else value) for value in values]


def number_axis(axis: Axis, as_percent: bool = False, whole: bool = False, most: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2))
    axis.set_major_formatter(_Ticks(as_percent))


def tick_count(low: float, high: float) -> int:
    """How many ticks fit along the foot of a figure."""
    longest = max(len(amount(end, False)) for end in (low, high))
    return max(2, min(8, 54 // (longest + 3)))


def log_axis(axis: Axis, as_percent: bool = False) -> None:
    (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
    axis.set_major_locator(LogLocator(numticks=6))
    axis.set_minor_locator(NullLocator())
    label, most = _Ticks(as_percent), 1 if as_percent else math.inf  # The margin can pass 100%.
    axis.set_major_formatter(FuncFormatter(lambda x, at: label(x, at) if x <= most else ""))


def label_axis(axis: Axis, labels: Sequence[str], most: int = 20, room: float = 4.1) -> None:
    """Names the positions 0, 1, ..., or every few of them, along `room` inches."""
    is_foot = axis is axis.axes.xaxis
    fitting = max(1, int(12 * room / (max(map(len, labels)) + 0.5)))
    if is_foot and fitting >= 6 and all(_is_number(label) for label in labels):
        most = min(most, fitting)  # A reader can tell the numbers that lie between.
    places = range(0, len(labels), -(-len(labels) // most))
    shown = [clip(labels[place], 22 if is_foot else LONGEST_ROW_NAME) for place in places]
    if is_foot and len(shown) > fitting:
        axis.set_ticks(places, shown, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axis.set_ticks(places, shown)


def _is_number(label: str) -> bool:
    return re.fullmatch(r"[-−]?[\d.,]+", label) is not None


def saved(figure: Figure) -> dict[str, bytes]:
    """The figure's files by extension. It is laid out once for both."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    files = {}
    for extension, metadata in (("png", {"Software": None}), ("svg", {"Date": None})):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=extension, metadata=metadata)
        files[extension] = buffer.getvalue()
    return files
