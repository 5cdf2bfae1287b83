"""Chooses and draws the figure for each distribution, and each question asked by group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.questions.question import Question
from oddsmith.report.answers import is_rough
from oddsmith.report.digits import amount
from oddsmith.report.figures import densities, heat_maps, histograms, marks, over_turns, style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED, SIMULATED_FILL, Chart, LeftOut
from oddsmith.report.study import (
    Study,
    clip,
    floats,
    is_false,
    is_numeric,
    likelihood,
    rows_of,
)

MOST_BARS = 120
_MOST_LISTED = 24  # pairs of values, before a heat map is clearer
_LIKELIEST = 40  # bars of a distribution that has too many


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    on_number_line, others = [], []
    for name, table in study.tables.items():
        question, frame = study.questions[name], study.at_baseline(table)
        if not marks.has_values(frame):
            reason = "too few games for an estimate" if len(frame) else "its condition never held"
            yield LeftOut(name, reason)
        elif len(frame) == 1:
            only = study.describe(rows_of(frame)[0], list(question.columns))
            yield LeftOut(name, f"it has a single value, {only}")
        elif question.has_bins:
            yield densities.chart(study, question, frame)
        elif drawn := over_turns.chart(study, question, frame):
            yield drawn
        elif question.lists_values and (found := histograms.histogram_of(question, frame)):
            on_number_line.append(found)
        else:
            others.append((question, frame))
    for group in histograms.like_groups(on_number_line):
        yield histograms.chart(study, group)
    for question, frame in others:
        yield _chart(study, question, frame)


def _chart(study: Study, question: Question, frame: pd.DataFrame) -> Chart | LeftOut:
    columns = [name for name in question.columns if frame[name].nunique() > 1]
    is_distribution = question.lists_values
    name = f"{'distribution' if is_distribution else 'groups'}-{question.name}"
    caption = f"{study.asked(question)}{study.where}{study.source()}."
    if is_distribution and question.by:
        caption += " Probabilities are within each group."
    is_short = len(frame) <= MOST_BARS
    is_list = is_distribution and not question.by and len(frame) <= _MOST_LISTED
    if len(columns) == 2 and heat_maps.fits(frame, columns) and not is_list:
        labels = {name: _label_count(frame[name]) for name in columns}
        across, up = sorted(columns, key=labels.__getitem__)
        figure, remark = heat_maps.heat_map(study, question, frame, [across], [up])
        return Chart(name, figure, f"{caption} {remark}")
    if (
        len(columns) == 1
        and not is_distribution
        and (is_numeric(frame[columns[0]]) or not is_short)
    ):
        figure, (axes,) = style.panels()
        _, remark = marks.draw_curve(axes, study, question, frame, columns[0])
        title, measure = marks.heading(study, question), marks.measure(study, question)
        style.name_axes(axes, title, columns[0], measure)
        style.add_legend(figure)
        return Chart(name, figure, caption + remark)
    if not is_short and question.by:
        return LeftOut(question.name, f"its {len(frame):,} rows fit neither a line nor a heat map")
    if not is_short:
        caption += f" These are the {_LIKELIEST} likeliest of {len(frame):,} values."
        frame = frame.iloc[np.sort(np.argsort(-likelihood(frame), kind="stable")[:_LIKELIEST])]
    return bars(study, question, frame, list(question.columns), name, caption)


def _label_count(column: pd.Series) -> int:
    """The side of a heat map has room for more labels than its foot."""
    return 0 if is_numeric(column) else column.nunique()


def bars(
    study: Study,
    question: Question,
    frame: pd.DataFrame,
    columns: list[str],
    name: str,
    caption: str,
) -> Chart:
    """A bar for each row, named by those columns, and lying down so that the names can be read."""
    figure, (axes,) = style.panels(
        height=1.5 + (0.27 if len(frame) <= 24 else 0.18) * max(len(frame), 4)
    )
    rows, places = rows_of(frame), np.arange(len(frame))
    estimate, exact = floats(frame, "estimate"), floats(frame, "exact")
    if not np.isnan(estimate).all():
        axes.barh(places, np.nan_to_num(estimate), 0.7, color=SIMULATED_FILL, label="simulated")
        axes.hlines(places, floats(frame, "ci_low"), floats(frame, "ci_high"), SIMULATED, lw=1)
        caption += f" The blue lines are {study.level} intervals."
    else:
        axes.barh(places, np.nan_to_num(exact), 0.7, color=style.BAND)
    if not np.isnan(exact).all():
        axes.plot(exact, places, "o", color=EXACT, mfc="none", ms=5, label="exact", gid="exact")
    if (wrong := is_false(frame, "agrees")).any():
        axes.plot(estimate[wrong], places[wrong], "x", color=MARKED, mew=2, label="disagrees")
    ends = np.fmax.reduce([estimate, exact, floats(frame, "ci_high")], initial=0)
    has_ways = all(0 < (row.get("exact_out_of") or 0) < 100_000 for row in rows)
    for place, row in enumerate(rows):
        if has_ways:
            text = f"{row['exact_ways']:,} of {row['exact_out_of']:,}"
        elif row["exact"] is not None:
            text = amount(row["exact"], question.is_chance)
        else:
            continue
        at = float(ends[place]), place
        axes.annotate(text, at, (7, 0), textcoords="offset points", va="center", size=8.5)
    if not np.isnan(exact).all():
        caption += f" The numbers are {'calculated roughly' if is_rough(frame) else 'exact'}."
    axes.set_yticks(places, [study.row_name(row, columns) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.margins(x=0.24)
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")
    style.number_axis(axes.xaxis, question.is_chance, most=5)
    title = clip(question.name, 28)  # the labels take some of its room
    style.name_axes(axes, title, marks.measure(study, question), ", ".join(columns))
    style.add_legend(figure)
    return Chart(name, figure, caption)
