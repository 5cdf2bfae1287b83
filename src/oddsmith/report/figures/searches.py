"""The curve that each find searched, with the value that it found."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from oddsmith.experiment.finds import Find
from oddsmith.report.figures import style
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.findings import find_aim, found_rows, found_sentence, target_text, value_text
from oddsmith.report.study import Row, Study, clip, floats, select


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    found, most = found_rows(study.results), len(style.SERIES)
    for name in study.experiment.finds:
        rows = [row for row in found if row["find"] == name]
        for first in range(0, len(rows), most):
            yield _chart(study, name, rows[first : first + most], len(rows) > 1)


def _chart(study: Study, name: str, rows: list[Row], has_variants: bool) -> Chart:
    experiment, searched = study.experiment, study.results.frame("searched")
    find, columns = experiment.finds[name], [one.column for one in experiment.variants]
    question = study.questions[find.question]
    figure, (axes,) = style.panels()
    for row, colour in zip(rows, style.SERIES, strict=False):
        curve = select(searched, {column: row[column] for column in ("find", *columns)})
        label = ", ".join(clip(row[column], 24) for column in columns)
        if has_variants:
            label += f": {'none' if row['value'] is None else value_text(find, row['value'])}"
        else:
            colour = style.EXACT if row["method"] == "exact" else style.SIMULATED
            label = f"{row['method']} {find.question}"
        _draw_curve(axes, find, curve, colour, label)
        if row["value"] is not None:
            _mark(axes, find, row, colour if has_variants else style.MARKED, not has_variants)
    if not find.is_optimum:
        axes.plot([], [], "--", color=style.QUIET, lw=1, label=target_text(experiment, find))
    style.number_axis(axes.yaxis, as_percent=question.is_chance)
    is_whole = bool((searched.loc[searched["find"] == name, "value"] % 1 == 0).all())
    ticks = style.tick_count(float(find.low), float(find.high))
    style.number_axis(axes.xaxis, whole=is_whole, most=ticks)
    measure = "probability" if question.is_chance else find.question
    style.name_axes(axes, f"{name}: {find_aim(experiment, find)}", find.param, measure)
    style.add_legend(figure)
    result = (
        "a ring marks each value found" if has_variants else found_sentence(experiment, rows[0])
    )
    caption = f"{study.asked(question)} against {find.param}: {result.rstrip('.')}."
    if any(row["method"] == "simulated" for row in rows):
        caption += f" A band is the {study.level} interval, from the same trials at each value."
    return Chart(f"find-{name}", figure, caption)


def _draw_curve(axes: Axes, find: Find, curve: pd.DataFrame, colour: str, label: str) -> None:
    x = floats(curve, "value")
    low, high = floats(curve, "ci_low"), floats(curve, "ci_high")
    axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)
    axes.plot(x, floats(curve, "answer"), ".-", color=colour, lw=1.3, ms=4, label=label.lstrip("_"))
    if not find.is_optimum:
        shade = colour if isinstance(find.target, str) else style.QUIET
        axes.plot(x, floats(curve, "target"), "--", color=shade, lw=1)


def _mark(axes: Axes, find: Find, row: Row, colour: str, is_labelled: bool) -> None:
    label = f"{find.param} = {value_text(find, row['value'])}" if is_labelled else None
    axes.axvline(row["value"], color=colour, lw=0.8, ls=":")
    axes.plot(
        row["value"],
        row["answer"],
        "o",
        mfc="none",
        mec=colour,
        mew=2,
        ms=9,
        label=label,
        gid="found",
    )
    if row["ci_low"] is not None and row["ci_high"] is not None:
        axes.axvspan(row["ci_low"], row["ci_high"], color=colour, alpha=0.12, lw=0)
