"""Chooses and draws the figure for each distribution, and each question asked by group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.language.program import Question
from oddsmith.report.answers import is_rough
from oddsmith.report.digits import amount, counted
from oddsmith.report.figures import histograms, marks, style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED, SIMULATED_FILL, Chart, LeftOut
from oddsmith.report.study import (
    Study,
    clip,
    floats,
    is_false,
    is_numeric,
    is_probability,
    likelihood,
    rows_of,
    value_text,
)

MOST_ROWS = 24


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
        elif question.kind == "distribution" and (
            found := histograms.histogram_of(question, frame)
        ):
            on_number_line.append(found)
        else:
            others.append((question, frame))
    for group in histograms.like_groups(on_number_line):
        yield histograms.chart(study, group)
    for question, frame in others:
        yield _chart(study, question, frame)


def _chart(study: Study, question: Question, frame: pd.DataFrame) -> Chart | LeftOut:
    columns = [name for name in question.columns if frame[name].nunique() > 1]
    is_distribution = question.kind == "distribution"
    name = f"{'distribution' if is_distribution else 'groups'}-{question.name}"
    caption = f"{study.asked(question)}{study.where}, from {counted(study.games, 'game')}."
    if is_distribution and question.by:
        caption += " Probabilities are within each group."
    is_short = len(frame) <= MOST_ROWS
    is_list = is_distribution and not question.by and is_short
    if len(columns) == 2 and marks.fits_heat_map(frame, columns) and not is_list:
        figure, remark = marks.heat_map(study, question, frame, *columns)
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
        caption += f" These are the {MOST_ROWS} likeliest of {len(frame):,} values."
        frame = frame.iloc[np.sort(np.argsort(-likelihood(frame), kind="stable")[:MOST_ROWS])]
    return _bars(study, question, frame, name, caption)


def _bars(study: Study, question: Question, frame: pd.DataFrame, name: str, caption: str) -> Chart:
    """A bar for each row, lying down so that its values can be read."""
    figure, (axes,) = style.panels(height=1.5 + 0.27 * max(len(frame), 4))
    rows, places = rows_of(frame), np.arange(len(frame))
    estimate, exact = floats(frame, "estimate"), floats(frame, "exact")
    if not np.isnan(estimate).all():
        axes.barh(places, np.nan_to_num(estimate), 0.7, color=SIMULATED_FILL, label="simulated")
        axes.hlines(places, floats(frame, "ci_low"), floats(frame, "ci_high"), SIMULATED, lw=1)
        caption += f" The blue lines are {study.level} intervals."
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
            text = amount(row["exact"], is_probability(question), 3)
        else:
            continue
        at = float(ends[place]), place
        axes.annotate(text, at, (7, 0), textcoords="offset points", va="center", size=8.5)
    if not np.isnan(exact).all():
        caption += f" The numbers are {'calculated roughly' if is_rough(frame) else 'exact'}."
    labels = [", ".join(value_text(row[column]) for column in question.columns) for row in rows]
    axes.set_yticks(places, [clip(label, 26) for label in labels])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.margins(x=0.24)
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")
    style.number_axis(axes.xaxis, is_probability(question), most=5)
    title = clip(question.name, 28)  # the labels take some of its room
    style.name_axes(axes, title, marks.measure(study, question), ", ".join(question.columns))
    style.add_legend(figure)
    return Chart(name, figure, caption)
