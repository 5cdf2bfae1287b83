"""The kept walks of a game with turns, over a band of their spread."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from oddsmith.language.program import Var
from oddsmith.language.types import BOOLEAN, LABEL, WHOLE
from oddsmith.report.digits import counted
from oddsmith.report.figures import style
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.figures.thresholds import mark_thresholds, thresholds_on
from oddsmith.report.study import Study, clip, floats, value_text

MOST_LINES = 250
_ENOUGH_WALKS = 10_000
_ENOUGH_ROWS = 3_000_000
_MOST_TURNS = 400  # longer walks are sampled at this many
_MOST_FIGURES = 4


class _Walks:
    """The baseline's walks, as a matrix of rows: one for each walk and plotted turn."""

    def __init__(self, study: Study) -> None:
        experiment = study.experiment
        frames: list[pd.DataFrame] = []
        each = min(experiment.keep_walks, experiment.trials[-1])
        for seed in experiment.seeds[: -(-_ENOUGH_WALKS // each)]:
            if sum(map(len, frames)) < _ENOUGH_ROWS:
                frames.append(study.results.walks(seed=seed))
        self.frame = pd.concat(frames, ignore_index=True)
        starts = np.flatnonzero(self.frame["turn"].to_numpy() == 0)
        self.lengths = np.diff(starts, append=len(self.frame)) - 1
        self.last = int(self.lengths.max())
        usual = int(np.quantile(self.lengths, 0.99, method="higher"))
        if usual > 0 and self.last > 1.2 * usual:
            self.last = usual
        self.turns = np.unique(np.linspace(0, self.last, _MOST_TURNS).round().astype(np.int64))
        self.rows = starts[:, None] + np.minimum(self.turns, self.lengths[:, None])
        self.count = len(starts)

    def moves(self, column: str, after: int) -> bool:
        """Whether the value changes, in any game, later than that turn."""
        cells = self.frame[column]
        return bool(((cells != cells.shift()) & (self.frame["turn"] > after)).any())

    def remarks(self) -> str:
        remarks = ""
        if self.lengths.min() < self.last:
            remarks += " A game that has ended counts with its last value."
        if longer := int((self.lengths > self.last).sum()):
            remarks += f" The plot stops at turn {self.last:,}, cutting {counted(longer, 'game')}."
        return remarks


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    experiment = study.experiment
    program = experiment.game(experiment.baseline).program
    if program.turn is None:
        return
    if not experiment.keep_walks:
        yield LeftOut("The walks", "keep_walks is 0")
        return
    walks = _Walks(study)
    asked = {name for question in study.questions.values() for name in question.reads}
    parts = sorted(program.state, key=lambda part: part.var.name not in asked)
    columns = [name for part in parts for name in part.columns]
    moving = [n for n in columns if walks.moves(n, 1)] or [n for n in columns if walks.moves(n, 0)]
    shown = [name for name in moving if program.columns[name] in (WHOLE, LABEL)] or moving
    if not shown:
        yield LeftOut("The walks", "no turn changed the state in the kept games")
    for name in shown[:_MOST_FIGURES]:
        has_height = program.columns[name] == WHOLE and walks.frame[name].nunique() > 2
        yield (_lines if has_height else _shares)(study, walks, name)
    if rest := shown[_MOST_FIGURES:]:
        what = f"The walks of {clip(', '.join(rest), 80)}"
        yield LeftOut(what, f"only {_MOST_FIGURES} variables are drawn")


def _lines(study: Study, walks: _Walks, name: str) -> Chart:
    values, turns = floats(walks.frame, name)[walks.rows], walks.turns
    figure, (axes,) = style.panels(height=3.8, width=6.0)
    drawn = min(walks.count, MOST_LINES)
    ends = np.searchsorted(turns, walks.lengths[:drawn]) + 1
    lines = [np.column_stack([turns[:end], values[at, :end]]) for at, end in enumerate(ends)]
    faint = LineCollection(lines, colors=style.SIMULATED, linewidths=0.5, gid="walks")
    faint.set(alpha=min(0.6, max(0.15, 8 / drawn)), rasterized=True, zorder=2)
    axes.add_collection(faint)
    first = f"seed {walks.frame['seed'].iloc[0]}, trial 0"
    axes.plot(*lines[0].T, color="#04365a", lw=1.3, zorder=4, label=first, gid="first")
    caption = f"How {name} moves from turn to turn{study.where}."
    if walks.count >= 20:
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0, method="inverted_cdf")
        label = "middle 90% of games"
        axes.fill_between(
            turns, low, high, fc="#dcebf6", ec="#6aa9d2", lw=0.8, label=label, gid="band"
        )
        axes.plot(turns, median, color="#e69f00", lw=2, zorder=3, label="median", gid="median")
        lined = "the games" if drawn == walks.count else f"the first {drawn} games"
        caption += f" The lines are {lined}; the band and median cover {walks.count:,} games."
    else:
        caption += f" Each line is a game; {walks.count} in all."
    axes.autoscale_view()
    axes.set_xlim(0, walks.last)
    mark_thresholds(axes, thresholds_on(study, Var(WHOLE, name)), name)
    style.name_axes(axes, f"{name}, turn by turn", "turn", name)
    style.number_axis(axes.xaxis, whole=True, most=style.tick_count(0, walks.last))
    style.number_axis(axes.yaxis, whole=True)
    style.add_legend(figure)
    return Chart(f"walks-{name}", figure, caption + walks.remarks())


def _shares(study: Study, walks: _Walks, name: str) -> Chart:
    """For a label, or anything with just two values: the share of games that hold each."""
    codes, values = pd.factorize(walks.frame[name], sort=True)
    held = codes[walks.rows]
    is_boolean = study.experiment.game(study.experiment.baseline).program.columns[name] == BOOLEAN
    commonest = np.argsort(-np.bincount(held.ravel()), kind="stable")[: len(style.SERIES)]
    figure, (axes,) = style.panels()
    shown = [1] if is_boolean else list(commonest)
    for code, colour, marker in zip(shown, style.SERIES, "os^DvP", strict=False):
        axes.plot(
            walks.turns,
            (held == code).mean(axis=0),
            color=colour,
            marker=marker,
            ms=4.5,
            markevery=-(-len(walks.turns) // 20),
            label=f"{clip(name, 20)} = {value_text(values[code])}",
            gid="share",
        )
    style.name_axes(axes, f"{name}, turn by turn", "turn", "share of simulated games")
    style.number_axis(axes.xaxis, whole=True, most=style.tick_count(0, walks.last))
    style.number_axis(axes.yaxis, as_percent=True)
    style.add_legend(figure)
    which = "is true" if is_boolean else "has each value"
    if len(values) > len(commonest):
        which = f"has each of its {len(commonest)} commonest values"
    caption = f"The share of {counted(walks.count, 'kept game')} in which {name} {which}"
    return Chart(
        f"walks-{name}", figure, f"{caption} after each turn{study.where}.{walks.remarks()}"
    )
