"""Best play: a card, the boundary at which a choice flips, or else the choices that matter most."""

from collections.abc import Iterator
from itertools import count
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from oddsmith.report.choices import ChoiceSubject, choices_at, shown_points
from oddsmith.report.figures import strategy_ranking, style
from oddsmith.report.figures.strategy_shape import (
    Flip,
    clearest_flip,
    deciding,
    thresholds,
    without_repeats,
)
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.study import Study, clip, is_numeric, value_text
from oddsmith.report.workings import workings

_CARD_SIDE = 26  # the most cells along a side that can each be named
_MAP_SIDE = 1000
_MOST_PANELS = 6
_MOST_CHARTS = 8
_MOST_OPTIONS = 12
_FILLS = (
    *("#8fc1e3", "#f3c566", "#7fceb9", "#e5bcd3", "#f0e442", "#eaa273"),
    *("#b9b4e6", "#c4c8cd", "#c5dd8d", "#c9a98a", "#bfe6f7", "#f5b1aa"),
)
_SCALE = colormaps["viridis"]


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    experiment, numbers = study.experiment, count(1)
    for point in shown_points(experiment):
        cells = experiment.cells(point)
        variant = study.variant_name(cells)
        for choice in choices_at(experiment, point):
            if (number := next(numbers)) > _MOST_CHARTS:
                yield LeftOut("Further choices", "the table strategy has them all")
                return
            figure, caption = _figure(study, choice)
            title = clip(f"Best play on {choice.name}" + f" ({variant})" * bool(variant), 56)
            figure.suptitle(title, x=0.02, ha="left", weight="bold", size=10.5)
            name = "strategy" if number == 1 else f"strategy-{number}"
            yield Chart(name, figure, f"{choice.code}{study.at_row(cells, [])}. {caption}")


def _figure(study: Study, choice: ChoiceSubject) -> tuple[Figure, str]:
    frame = choice.frame.assign(is_tie=choice.frame["margin"] == 0)
    if frame["choice"].nunique() == 1:
        figure, caption = strategy_ranking.figure(study, choice)
        return figure, f"It is always {clip(value_text(frame['choice'][0]), 60)}. {caption}"
    variables = deciding(frame, choice.variables)
    if (worked := workings(choice.rows).drop(columns=frame.columns, errors="ignore")).size:
        frame = frame.join(worked)
        fewer = deciding(frame, [*reversed(worked.columns), *choice.variables])
        variables = min(variables, fewer, key=lambda names: prod(frame[names].nunique().tolist()))
    is_amount = is_numeric(frame["choice"])
    options = frame["choice"].nunique()
    if variables and (is_amount or options <= _MOST_OPTIONS):
        flip = clearest_flip(frame, variables)
        if len(variables) == 1 and is_amount and options > 2 and is_numeric(frame[variables[0]]):
            return _curve(frame, variables[0], choice.rows.target)
        if _fits(frame, variables):
            return _card(choice, frame, variables, flip)
        others = [name for name in variables if flip and name != flip.variable]
        if flip and _fits(frame, others):
            return _threshold_map(choice, frame, flip, others)
    return strategy_ranking.figure(study, choice)


def _fits(frame: pd.DataFrame, variables: list[str]) -> bool:
    """Whether the first two can be axes, with a panel for each value of the rest."""
    sides = (
        frame[name].nunique() <= (_MAP_SIDE if is_numeric(frame[name]) else _CARD_SIDE)
        for name in variables[:2]
    )
    return bool(variables) and all(sides) and len(_panels(frame, variables[2:])) <= _MOST_PANELS


def _panels(frame: pd.DataFrame, variables: list[str]) -> Any:
    return frame.groupby(variables) if variables else [((), frame)]


def _curve(frame: pd.DataFrame, variable: str, target: str) -> tuple[Figure, str]:
    figure, (axes,) = style.panels()
    for is_tie, rows in frame.groupby("is_tie"):
        label = "as good as another option" if is_tie else "the one best option"
        fill = "white" if is_tie else style.EXACT
        axes.plot(rows[variable], rows["choice"], "o", ms=3.5, c=style.EXACT, mfc=fill, label=label)
    style.number_axis(axes.xaxis, whole=frame[variable].dtype.kind == "i")
    style.number_axis(axes.yaxis, whole=frame["choice"].dtype.kind == "i")
    style.name_axes(axes, "", variable, target)
    style.add_legend(figure)
    return figure, f"The option to take for each value of {variable}."


class _Grid:
    """Panels side by side, with a cell for each value of two variables."""

    def __init__(
        self, choice: ChoiceSubject, frame: pd.DataFrame, x: str, y: str | None, split: list[str]
    ) -> None:
        self.x, self.y = x, y
        self._xs = np.sort(frame[x].unique())
        self._ys = np.sort(frame[y].unique()) if y else np.zeros(1)
        self.is_card = max(len(self._xs), len(self._ys)) <= _CARD_SIDE
        parts = list(_panels(frame, split))
        across = min(len(parts), 2 if len(self._xs) > 6 or len(parts) == 4 else 3)
        down = -(-len(parts) // across)
        width = style.WIDE if across > 1 else style.WIDTH
        self.cell_inches = (width / across - 0.6) / len(self._xs)
        row = 0.4 if len(self._ys) < 8 else 0.21
        height = 0.7 + (row * len(self._ys) if self.is_card else 2.8)
        self.figure, _ = style.panels(1, 0.7 + down * height, width)
        self.figure.clear()
        self.panels: list[tuple[Axes, pd.DataFrame]] = []
        for at, (values, rows) in enumerate(parts, 1):
            axes = self.figure.add_subplot(down, across, at)
            title = ", ".join(choice.situation(dict(zip(split, values, strict=True)), split))
            style.name_axes(axes, "", x, y or "")
            axes.set_title(style.wrapped(title, 80 // across), weight="normal", size=9.5)
            self.panels.append((axes, rows))

    def places(self, rows: pd.DataFrame) -> tuple[Any, Any]:
        ys = np.searchsorted(self._ys, rows[self.y]) if self.y else np.zeros(len(rows), int)
        return np.searchsorted(self._xs, rows[self.x]), ys

    def paint(self, axes: Axes, rows: pd.DataFrame, colours: Any) -> None:
        """A card reads downwards, and a map upwards."""
        xs, ys = self.places(rows)
        image = np.zeros((len(self._ys), len(self._xs), 4))
        image[ys, xs] = colours
        origin: Any = "upper" if self.is_card else "lower"
        axes.imshow(image, origin=origin, aspect="auto", interpolation="nearest")
        axes.grid(visible=False)
        for axis, values, used in ((axes.xaxis, self._xs, xs), (axes.yaxis, self._ys, ys)):
            if len(values) <= _CARD_SIDE:
                names = [value_text(value) if at in used else "" for at, value in enumerate(values)]
                style.label_axis(axis, names, _CARD_SIDE)
            else:
                _round_ticks(axis, values)
            if self.is_card:
                axis.set_ticks(np.arange(len(values) + 1) - 0.5, minor=True)
        if self.is_card:
            axes.grid(which="minor", color="white", lw=1.2)
            axes.set_axisbelow(False)
            axes.tick_params(which="both", length=0)
            axes.spines[:].set_visible(False)
        if self.y is None:
            axes.set_yticks([])

    def write(self, axes: Axes, rows: pd.DataFrame, texts: list[str], colours: Any) -> None:
        for x, y, text, colour in zip(*self.places(rows), texts, colours, strict=True):
            ink = "white" if colour[3] == 1 and colour[:3] @ (0.3, 0.6, 0.1) < 0.5 else style.EXACT
            axes.text(x, y, text, ha="center", va="center", size=8, color=ink, in_layout=False)

    def add_scale(self, norm: Normalize, label: str) -> None:
        panels = [axes for axes, _ in self.panels]
        scale = ScalarMappable(norm, _SCALE)
        bar = self.figure.colorbar(scale, ax=panels, label=clip(label, 44), aspect=30)
        style.number_axis(bar.ax.yaxis, whole=True)


def _round_ticks(axis: Any, values: Any) -> None:
    """Each tick stands at the first cell that reaches a round number."""
    wanted = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(values[0], values[-1])
    places = np.unique(np.searchsorted(values, [v for v in wanted if values[0] <= v <= values[-1]]))
    axis.set_ticks(places, [value_text(values[place]) for place in places])


def _card(
    choice: ChoiceSubject, frame: pd.DataFrame, variables: list[str], flip: Flip | None
) -> tuple[Figure, str]:
    """The variable along which the choice flips runs down the side."""
    frame = frame.sort_values("is_tie", kind="stable").drop_duplicates(variables)
    sides = variables[:2]
    y = (flip.variable if flip and flip.variable in sides else sides[0]) if sides[1:] else None
    x, split = next(name for name in sides if name != y), variables[2:]
    shown = without_repeats(frame, x, y, split) if y and split else frame
    grid = _Grid(choice, shown, x, y, split)
    options = np.sort(frame["choice"].unique())
    texts = _short(list(map(value_text, options)), max(1, int(grid.cell_inches * 14)))
    if len(options) > len(style.SERIES) and is_numeric(frame["choice"]):
        norm = Normalize(options[0], options[-1])
        fills = _SCALE(norm(options))
        grid.add_scale(norm, choice.rows.target)
    else:
        fills = np.array([to_rgba(fill) for fill in _FILLS[: len(options)]])
        names = [
            f"{text}: {name}" if grid.is_card and text != name else name
            for text, name in zip(texts, (clip(value_text(o), 40) for o in options), strict=True)
        ]
        style.legend_of(grid.figure, names, [Patch(color=fill) for fill in fills])
    for axes, rows in grid.panels:
        taken = np.searchsorted(options, rows["choice"])
        colours = fills[taken]
        colours[rows["is_tie"].to_numpy(), 3] = 0.35
        grid.paint(axes, rows, colours)
        if grid.is_card:
            grid.write(axes, rows, [texts[at] for at in taken], colours)
    caption = f"The option to take, by {_listed(variables)}."
    if flip and not grid.is_card:
        caption += _boundary_in_words(frame, flip, variables)
    if frame["is_tie"].any():
        caption += " Where the colour is pale, another option is as good."
    if len(shown) < len(frame):
        caption += (
            f" Where {' or '.join(split)} makes no difference, only the first panel has the row."
        )
    return grid.figure, caption


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _boundary_in_words(frame: pd.DataFrame, flip: Flip, variables: list[str]) -> str:
    others = [name for name in variables if name != flip.variable]
    everywhere = frame.assign(_all=0)
    least = thresholds(everywhere, flip, others or ["_all"])[flip.variable]
    low, high = (value_text(float(end)) for end in (least.min(), least.max()))
    reach = low if low == high else f"{low} to {high}, depending on {_listed(others)}"
    lead = "Where it does so at all, it" if least.isna().any() else "It"
    return f" {lead} turns to {value_text(flip.after)} once {flip.variable} reaches {reach}."


def _short(names: list[str], room: int) -> list[str]:
    """The names if they fit in a cell, else the shortest starts that differ, else letters."""
    if max(map(len, names)) <= max(room, 2):
        return names
    for length in range(1, max(room, 2) + 1):
        if len(set(starts := [name[:length].capitalize() for name in names])) == len(names):
            return starts
    return [chr(ord("A") + at % 26) for at in range(len(names))]


def _threshold_map(
    choice: ChoiceSubject, frame: pd.DataFrame, flip: Flip, others: list[str]
) -> tuple[Figure, str]:
    least = thresholds(frame, flip, others)
    x, *y = sorted(others[:2], key=list(frame).index)
    grid = _Grid(choice, least, x, y[0] if y else None, others[2:])
    norm = Normalize(least[flip.variable].min(), least[flip.variable].max())
    for axes, rows in grid.panels:
        values = rows[flip.variable].to_numpy(float)
        colours = np.where(np.isnan(values)[:, None], to_rgba(style.BAND), _SCALE(norm(values)))
        grid.paint(axes, rows, colours)
        if grid.is_card:
            grid.write(axes, rows, ["" if np.isnan(v) else value_text(v) for v in values], colours)
    before, after = value_text(flip.before), value_text(flip.after)
    grid.add_scale(norm, f"{after} at this {flip.variable}")
    if least[flip.variable].isna().any():
        style.legend_of(grid.figure, [clip(f"always {before}", 40)], [Patch(color=style.BAND)])
    caption = f"The least {flip.variable} at which to take {after}; below it, take {before}."
    levels = frame[others].merge(least, on=others, how="left")[flip.variable].to_numpy()
    if back := int(((frame[flip.variable] > levels) & (frame["choice"] == flip.before)).sum()):
        caption += f" In {back:,} of {len(frame):,} situations it is {before} again further up."
    return grid.figure, caption
