"""How an estimate closes on the exact answer, and how its seeds scatter."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import product
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import betaincc

from oddsmith.questions.question import Question
from oddsmith.report.digits import counted
from oddsmith.report.figures import marks, style
from oddsmith.report.figures.style import EXACT, Chart, LeftOut
from oddsmith.report.study import Row, Study, about, floats, rows_of, select

_MOST_SEEDS = 8  # side by side at each number of trials
_MOST_PANELS = 3
_EXPECTED = "expected spread"
_Estimates: TypeAlias = tuple[Question, pd.DataFrame, Row]  # by seed, and pooled


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    experiment = study.experiment
    if not study.games:
        return
    if study.singles and len(experiment.trials) == len(experiment.seeds) == 1:
        yield LeftOut("Convergence and seeds", "there is one seed and one number of trials")
        return
    drawn: list[_Estimates] = []
    for question in study.singles:
        frame = study.at_baseline(about(study.by_seed, question))
        pooled = rows_of(study.at_baseline(study.answers(question)))[0]
        what = f"The convergence of {question.name}"
        if np.isnan(floats(frame, "estimate")).all():
            reason = (
                "it has no estimate to draw" if pooled["matched"] else "its condition never held"
            )
            yield LeftOut(what, reason)
        elif question.is_chance and pooled["estimate"] == 0:
            yield LeftOut(what, "the event was never seen")
        elif frame["estimate"].nunique() == 1 and pooled["exact"] in (None, pooled["estimate"]):
            yield LeftOut(what, "every estimate is the same")
        else:
            drawn.append((question, frame, pooled))
    # With both a panel of trials and one of seeds, a question fills a figure.
    together = 1 if experiment.trials[1:] and experiment.seeds[1:] else _MOST_PANELS
    for start in range(0, len(drawn), together):
        yield _chart(study, drawn[start : start + together])


def _chart(study: Study, asked: list[_Estimates]) -> Chart:
    experiment = study.experiment
    wanted = ((_draw_trials, experiment.trials), (_draw_seeds, experiment.seeds))
    drawers = [draw for draw, values in wanted if len(values) > 1]
    count = len(drawers) * len(asked)
    figure, panels = style.panels(count, 1.1 + 1.9 * count)
    remarks = []
    for axes, ((question, frame, pooled), draw) in zip(
        panels, product(asked, drawers), strict=True
    ):
        remarks.append(draw(axes, study, question, frame, pooled))
        if pooled["exact"] is not None and abs(pooled["exact"]) < 1e300:
            axes.axhline(pooled["exact"], color=EXACT, lw=1, label="exact", gid="exact", zorder=1.5)
        elif pooled["formula"] is not None and abs(pooled["formula"]) < 1e300:
            axes.axhline(pooled["formula"], color=EXACT, lw=1, ls="--", label="formula", zorder=1.5)
        style.number_axis(axes.yaxis, question.is_chance, most=5)
        title = marks.heading(study, question) if draw is drawers[0] else ""
        style.name_axes(axes, title, axes.get_xlabel(), marks.measure(study, question))
    style.add_legend(figure)
    if any(artist.get_gid() == "band" for axes in panels for artist in axes.get_children()):
        remarks.append(f" By chance, about {study.level} of estimates fall in the grey band.")
    questions = ", ".join(study.asked(question) for question, _, _ in asked)
    caption = f"{questions}{study.where}." + "".join(dict.fromkeys(remarks))
    return Chart(f"convergence-{asked[0][0].name}", figure, caption)


def _draw_trials(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, pooled: Row
) -> str:
    counts, seeds = study.experiment.trials, study.experiment.seeds[:_MOST_SEEDS]
    frame = frame.loc[frame["seed"].isin(seeds)]
    order = pd.Index(seeds).get_indexer(pd.Index(frame["seed"])) - (len(seeds) - 1) / 2
    decades = np.log10(counts)
    apart = min(0.022 * np.ptp(decades), 0.6 * np.diff(decades).min() / len(seeds))
    x = floats(frame, "trials") * 10 ** (apart * order)
    marks.draw_estimates(axes, x, frame, f"simulated, {study.level} interval", size=3.8)
    style.log_axis(axes.xaxis)
    along = np.geomspace(x.min(), x.max(), 30)
    funnel = [band for n in along if (band := _expected_spread(study, question, pooled, n))]
    if funnel:
        low, high = np.transpose(funnel)
        axes.fill_between(along, low, high, fc=style.BAND, zorder=0, label=_EXPECTED, gid="band")
    if np.diff(decades).min() > 0.17 * np.ptp(decades):
        axes.set_xticks(counts)
    elif np.ptp(decades) < 1.5:
        axes.set_xticks([counts[0], counts[-1]])
    axes.margins(x=0.08)
    axes.set_xlabel("games per seed")
    which = "seed" if seeds == study.experiment.seeds else f"of the first {len(seeds)} seeds"
    dots = f", with a dot for each {which}" if seeds[1:] else ""
    return f" The estimate as games are added{dots}."


def _draw_seeds(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, pooled: Row
) -> str:
    experiment = study.experiment
    frame = select(frame, {"trials": experiment.trials[-1]})
    x = np.arange(len(frame), dtype=np.float64)
    bare = frame.assign(ci_low=np.nan, ci_high=np.nan)
    # The same label as in the panel above, so that the legend has it once.
    label = f"simulated, {study.level} interval" if experiment.trials[1:] else "simulated"
    marks.draw_estimates(axes, x, bare, label)
    style.label_axis(axes.xaxis, [str(seed) for seed in frame["seed"]], most=10)
    axes.set_xlim(-0.5 - 0.01 * len(x), 1.01 * len(x) - 0.5)
    axes.margins(y=0.15)
    games = counted(experiment.trials[-1], "game")
    axes.set_xlabel(f"seed, with {games} each")
    if band := _expected_spread(study, question, pooled, experiment.trials[-1]):
        axes.axhspan(*band, color=style.BAND, lw=0, zorder=0, label=_EXPECTED, gid="band")
    return f" {'Below, the' if experiment.trials[1:] else 'The'} seeds side by side."


def _expected_spread(
    study: Study, question: Question, pooled: Row, trials: float
) -> tuple[float, float] | None:
    """The expected spread of estimates, around the truth or else the pooled estimate."""
    truth = pooled["formula"] if pooled["exact"] is None and pooled["agrees"] else pooled["exact"]
    centre = pooled["estimate"] if truth is None else truth
    share, tail = trials / pooled["trials"], (1 - study.experiment.confidence) / 2
    if centre is None or not 0 < (pooled["std_error"] or 0) < 1e300:
        return None
    if question.is_chance:
        games = max(1, round(pooled["matched"] * share))
        low, high = _binomial_quantiles([tail, 1 - tail], games, min(1, max(0, centre)))
        return low / games, high / games
    half = NormalDist().inv_cdf(1 - tail) * pooled["std_error"] / share**0.5
    return centre - half, centre + half


def _binomial_quantiles(levels: list[float], games: int, chance: float) -> list[int]:
    def at_most(count: int) -> float:
        return float(betaincc(count + 1, games - count, chance))

    return [bisect_left(range(games), level, key=at_most) for level in levels]
