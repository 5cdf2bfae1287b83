"""The kept walks of a game with turns, over a band of their spread."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from oddsmith.ir.batch import Words
from oddsmith.ir.nodes import Var
from oddsmith.ir.types import BOOLEAN, FRACTION, LABEL, REAL, WHOLE
from oddsmith.report.digits import counted
from oddsmith.report.figures import heat_maps, style
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.figures.thresholds import mark_thresholds, thresholds_on
from oddsmith.report.kept_walks import KeptWalks
from oddsmith.report.study import Floats, Study, clip, value_text

MOST_LINES = 250
_MOST_FIGURES = 4
_FEW_VALUES = 3  # Lines among so few whole numbers would only form a net.
_MOST_VALUES = 60  # of a label
_SKEW = 30
_SHARE = "share of simulated games"


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    experiment = study.experiment
    program = experiment.game(experiment.baseline).program
    if program.turn is None or not study.games:
        return
    if not experiment.keep_walks:
        yield LeftOut("The walks", "keep_walks is 0")
        return
    walks = KeptWalks(study.results)
    asked = {name for question in study.questions.values() for name in question.reads}
    parts = sorted(program.state, key=lambda part: part.var.name not in asked)
    columns = [name for part in parts for name in part.values]
    moving = [n for n in columns if walks.moves(n, 1)] or [n for n in columns if walks.moves(n, 0)]
    if not moving:
        yield LeftOut("The walks", "no turn changed the state in the kept games")
        return
    # A place in such a list may hold padding, and a deck that is only popped is kept sorted.
    for part in (part for part in parts if part.is_padded and part.values.keys() & moving):
        moving = [name for name in moving if name not in part.values]
        yield LeftOut(f"The walks of the items of {part.var.name}", "the list's length changes")
    booleans = [name for name in moving if walks.types[name] == BOOLEAN]
    others = [name for name in moving if name not in booleans]
    sample = walks.sample(others[:_MOST_FIGURES] + booleans[: len(style.COLOURS)])
    for name in others[:_MOST_FIGURES]:
        has_height = walks.types[name] in (WHOLE, FRACTION, REAL) and walks.has_many_values(name)
        has_height &= (
            walks.types[name] != WHOLE
            or int(sample[name].max()) - int(sample[name].min()) >= _FEW_VALUES
        )
        yield (_lines if has_height else _shares)(study, walks, name, sample[name])
    if booleans:
        yield _truths(study, walks, {name: sample[name] for name in booleans if name in sample})
    if rest := [name for name in moving if name not in sample]:
        what = f"The walks of {clip(', '.join(rest), 80)}"
        room = f"{_MOST_FIGURES} variables and {len(style.COLOURS)} booleans"
        yield LeftOut(what, f"only {room} are drawn")


def _lines(study: Study, walks: KeptWalks, name: str, words: Words) -> Chart:
    values, turns = words.astype(np.float64), walks.turns
    figure, (axes,) = style.panels(height=3.8, width=6.0)
    drawn = min(walks.count, MOST_LINES)
    ends = np.searchsorted(turns, walks.lengths[:drawn]) + 1
    lines = [np.column_stack([turns[:end], values[at, :end]]) for at, end in enumerate(ends)]
    faint = LineCollection(lines, colors=style.SIMULATED, linewidths=0.5, gid="walks")
    faint.set(alpha=min(0.6, max(0.15, 8 / drawn)), rasterized=True, zorder=2)
    axes.add_collection(faint)
    first = f"seed {walks.seeds[0]}, trial 0"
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
    mark_thresholds(axes, thresholds_on(study, Var(walks.types[name], name)), name)
    _name_turns(axes, walks, name, name)
    if walks.types[name] == REAL and _compounds(values):
        style.log_axis(axes.yaxis)
        axes.set_ylim(values.min() / 1.2, values.max() * 1.2)
        caption += " The vertical scale is logarithmic."
    else:
        style.number_axis(axes.yaxis, whole=walks.types[name] == WHOLE)
    style.add_legend(figure)
    return Chart(f"walks-{name}", figure, caption + _remarks(walks))


def _compounds(values: Floats) -> bool:
    """Whether the walks are positive, and a few end so high as to flatten all the others."""
    return bool(values.min() > 0 and values.max() > _SKEW * np.median(values[:, -1]))


def _truths(study: Study, walks: KeptWalks, booleans: dict[str, Words]) -> Chart:
    """A curve for each boolean: the share of games in which it is true."""
    shares = {f"{clip(n, 24)} = true": (words != 0).mean(axis=0) for n, words in booleans.items()}
    first, *others = booleans
    figure = _share_curves(walks, shares, "Booleans" if others else first)
    which = f"{'each boolean' if others else first} is true"
    return Chart(f"walks-{first}", figure, _share_caption(study, walks, which))


def _shares(study: Study, walks: KeptWalks, name: str, words: Words) -> Chart:
    """For a label, or a number with just a few values: the share of games that hold each."""
    codes, counts = np.unique(words, return_counts=True)
    commonest = np.sort(codes[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]).tolist()
    if walks.types[name] == LABEL:
        labels = study.label_order.sorted([walks.labels[code] for code in commonest])
        values = {label: walks.labels.index(label) for label in labels}
    else:
        values = {value_text(code): code for code in commonest}
    shares = {text: (words == code).mean(axis=0) for text, code in values.items()}
    if len(shares) > len(style.COLOURS):
        figure = _share_map(walks, shares, name)
    else:
        named = {f"{clip(name, 20)} = {text}": share for text, share in shares.items()}
        figure = _share_curves(walks, named, name)
    which = f"of its {len(values)} commonest values" if len(codes) > len(values) else "value"
    return Chart(f"walks-{name}", figure, _share_caption(study, walks, f"{name} has each {which}"))


def _share_caption(study: Study, walks: KeptWalks, which: str) -> str:
    share = f"The share of {counted(walks.count, 'kept game')} in which {which}"
    return f"{share} after each turn{study.where}.{_remarks(walks)}"


def _share_curves(walks: KeptWalks, shares: dict[str, Floats], name: str) -> Figure:
    figure, (axes,) = style.panels()
    every = -(-len(walks.turns) // 20)
    for (label, share), colour, marker in zip(
        shares.items(), style.COLOURS, style.MARKERS, strict=False
    ):
        (line,) = axes.plot(walks.turns, share, color=colour, label=label, gid="share")
        line.set(marker=marker, markersize=4.5, markevery=every)
    _name_turns(axes, walks, name, _SHARE)
    style.number_axis(axes.yaxis, as_percent=True)
    style.legend_of(figure, [clip(label, 56) for label in shares], axes.lines)
    return figure


def _share_map(walks: KeptWalks, shares: dict[str, Floats], name: str) -> Figure:
    """Too many labels for a curve each. The shades stop short of a start that all games share."""
    figure, (axes,) = style.panels(height=1.4 + 0.16 * max(14, len(shares)))
    grid, half = np.array(list(shares.values())), walks.last / (len(walks.turns) - 1) / 2
    extent = (-half, walks.last + half, len(grid) - 0.5, -0.5)
    scale = PowerNorm(0.5, 0, grid[:, 1:].max())
    image = axes.imshow(
        grid, heat_maps.BLUES, scale, aspect="auto", interpolation="none", extent=extent
    )
    heat_maps.add_key(figure, image, _SHARE, as_percent=True)
    style.label_axis(axes.yaxis, list(shares), len(shares))
    axes.tick_params(axis="y", length=0, labelsize=8)
    axes.grid(False)
    _name_turns(axes, walks, name, "")
    return figure


def _name_turns(axes: Axes, walks: KeptWalks, name: str, measure: str) -> None:
    style.name_axes(axes, f"{name}, turn by turn", "turn", measure)
    style.number_axis(axes.xaxis, whole=True, most=style.tick_count(0, walks.last))


def _remarks(walks: KeptWalks) -> str:
    remarks = ""
    if walks.lengths.min() < walks.last:
        remarks += " A game that has ended counts with its last value."
    if longer := int((walks.lengths > walks.last).sum()):
        remarks += f" The plot stops at turn {walks.last:,}, cutting {counted(longer, 'game')}."
    if len(walks.turns) <= walks.last:
        remarks += f" Only {len(walks.turns)} evenly spaced turns are plotted."
    return remarks
