"""How an estimate closes on the exact answer, and how its seeds scatter."""

from bisect import bisect_left
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import betaincc

from oddsmith.language.program import Question
from oddsmith.report.digits import counted
from oddsmith.report.figures import marks, style
from oddsmith.report.figures.style import EXACT, Chart, LeftOut
from oddsmith.report.study import Row, Study, about, floats, is_probability, rows_of, select

_MOST_SEEDS = 8  # side by side at each number of trials


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    experiment = study.experiment
    if study.singles and len(experiment.trials) == len(experiment.seeds) == 1:
        yield LeftOut("Convergence and seeds", "there is one seed and one number of trials")
        return
    for question in study.singles:
        frame = study.at_baseline(about(study.by_seed, question))
        pooled = rows_of(study.at_baseline(study.answers(question)))[0]
        what = f"The convergence of {question.name}"
        if np.isnan(floats(frame, "estimate")).all():
            reason = (
                "too few games for an estimate" if pooled["matched"] else "its condition never held"
            )
            yield LeftOut(what, reason)
        elif is_probability(question) and pooled["estimate"] == 0:
            yield LeftOut(what, "the event was never seen")
        elif frame["estimate"].nunique() == 1 and pooled["exact"] in (None, pooled["estimate"]):
            yield LeftOut(what, "every estimate is the same")
        else:
            yield _chart(study, question, frame, pooled)


def _chart(study: Study, question: Question, frame: pd.DataFrame, pooled: Row) -> Chart:
    experiment = study.experiment
    wanted = ((_draw_trials, experiment.trials), (_draw_seeds, experiment.seeds))
    drawers = [draw for draw, values in wanted if len(values) > 1]
    figure, panels = style.panels(len(drawers), 1.3 + 1.8 * len(drawers))
    caption = f"{study.asked(question)}{study.where}."
    for axes, draw in zip(panels, drawers, strict=True):
        caption += draw(axes, study, question, frame, pooled)
        if pooled["exact"] is not None and abs(pooled["exact"]) < 1e300:
            axes.axhline(pooled["exact"], color=EXACT, lw=1, label="exact", gid="exact", zorder=1.5)
        style.number_axis(axes.yaxis, is_probability(question), most=5)
        title = question.name if axes is panels[0] else ""
        style.name_axes(axes, title, axes.get_xlabel(), marks.measure(study, question))
    style.add_legend(figure)
    return Chart(f"convergence-{question.name}", figure, caption)


def _draw_trials(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, pooled: Row
) -> str:
    counts, seeds = study.experiment.trials, study.experiment.seeds[:_MOST_SEEDS]
    frame = frame.loc[frame["seed"].isin(seeds)]
    order = pd.Index(seeds).get_indexer(pd.Index(frame["seed"])) - (len(seeds) - 1) / 2
    decades = np.log10(counts)
    apart = min(0.022 * np.ptp(decades), 0.6 * np.diff(decades).min() / len(seeds))
    x = floats(frame, "trials") * 10 ** (apart * order)
    marks.draw_estimates(axes, x, frame, f"simulated, with {study.level} interval", size=3.8)
    style.log_axis(axes.xaxis)
    if np.diff(decades).min() > 0.17 * np.ptp(decades):
        axes.set_xticks(counts)
    elif np.ptp(decades) < 1.5:
        axes.set_xticks([counts[0], counts[-1]])
    axes.margins(x=0.08)
    axes.set_xlabel("games per seed")
    which = f"the first {len(seeds)}" if seeds != study.experiment.seeds else "each"
    dots = f", with a dot for {which} of the seeds" if seeds[1:] else ""
    return f" The estimate as games are added{dots}."


def _draw_seeds(
    axes: Axes, study: Study, question: Question, frame: pd.DataFrame, pooled: Row
) -> str:
    experiment = study.experiment
    frame = select(frame, {"trials": experiment.trials[-1]})
    x = np.arange(len(frame), dtype=np.float64)
    bare = frame.assign(ci_low=np.nan, ci_high=np.nan)
    label = f"simulated, with {study.level} interval" if experiment.trials[1:] else "simulated"
    marks.draw_estimates(axes, x, bare, label)
    style.label_axis(axes.xaxis, [str(seed) for seed in frame["seed"]], most=10)
    axes.set_xlim(-0.5 - 0.01 * len(x), 1.01 * len(x) - 0.5)
    axes.margins(y=0.15)
    games = counted(experiment.trials[-1], "game")
    axes.set_xlabel(f"seed, with {games} each")
    words = f" {'Below, the' if experiment.trials[1:] else 'The'} seeds side by side"
    band = _expected_spread(study, question, pooled)
    if band is None:
        return words + "."
    label = f"where {study.level} of seeds should fall"
    axes.axhspan(*band, color=style.BAND, lw=0, zorder=0, label=label, gid="band")
    return f"{words}: by chance alone, about {study.level} of them fall in the grey band."


def _expected_spread(study: Study, question: Question, pooled: Row) -> tuple[float, float] | None:
    """Around the exact answer, or around the pooled estimate where there is none."""
    centre = pooled["estimate"] if pooled["exact"] is None else pooled["exact"]
    seeds, tail = len(study.experiment.seeds), (1 - study.experiment.confidence) / 2
    if centre is None or not pooled["std_error"]:
        return None
    if is_probability(question):
        games = max(1, round(pooled["matched"] / seeds))
        low, high = _binomial_quantiles([tail, 1 - tail], games, min(1, max(0, centre)))
        return low / games, high / games
    half = NormalDist().inv_cdf(1 - tail) * pooled["std_error"] * seeds**0.5
    return centre - half, centre + half


def _binomial_quantiles(levels: list[float], games: int, chance: float) -> list[int]:
    def at_most(count: int) -> float:
        return float(betaincc(count + 1, games - count, chance))

    return [bisect_left(range(games), level, key=at_most) for level in levels]
