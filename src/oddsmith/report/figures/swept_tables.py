"""Each distribution, and each question asked by group, across the variants and the sweep."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from oddsmith.report.figures import families, heat_maps, marks, ridges
from oddsmith.report.figures.bins import Bins
from oddsmith.report.figures.histograms import MOST_BARS, grid_step
from oddsmith.report.figures.points import Points, unanswered
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.study import Study, floats, is_numeric

_FEW_VALUES = 8  # whose names fit along the foot of a figure
_MOST_COLUMNS = 20


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    for name, table in study.tables.items() if study.experiment.swept else []:
        question = study.questions[name]
        if not marks.has_values(table):
            continue
        points = Points.of(study, question)
        if points.columns:
            yield from _of_question(points)
        else:
            yield LeftOut(f"{name} over the sweep", "it would look the same at every point")
        yield from unanswered(study, question)


def _of_question(points: Points) -> Iterator[Chart | LeftOut]:
    question, frame = points.question, points.frame
    keys = [name for name in question.columns if frame[name].nunique() > 1]
    keys = keys or list(question.columns)[:1]
    on_number_line = len(keys) == 1 and is_numeric(frame[keys[0]])
    name = f"{'sweep' if points.params else 'variants'}-{question.name}"
    variants = points.along()
    if (
        points.variants
        and len(variants.frame)
        and (on_number_line or (len(keys) == 1 and points.count(keys) <= _MOST_COLUMNS))
        and families.line_columns(variants, keys[0])
    ):
        yield from families.against(variants, keys[0], f"variants-{question.name}")
        if not points.params:
            return
    groups = replace(points, columns=[*points.columns, *keys[:-1]])
    if _lists_a_number(points, keys) and (
        len(keys) == 1 or groups.count(groups.columns) <= heat_maps.MOST_NAMED_ROWS
    ):
        yield from _distributions(groups, keys[-1], name)
    elif on_number_line and not question.lists_values:
        yield from families.against(points, keys[0], name)
    else:
        yield from _grid(points, keys, name)


def _lists_a_number(points: Points, keys: list[str]) -> bool:
    """Whether each group has a distribution of one number, and not just a few far-flung values."""
    question, (*groups, last) = points.question, keys
    if last in question.by_names or not set(groups) <= set(question.by_names):
        return False
    if not is_numeric(points.frame[last]):
        return False
    values = np.unique(floats(points.frame, last))
    return len(values) > _MOST_COLUMNS or float(np.ptp(values)) <= MOST_BARS * grid_step(values)


def _distributions(points: Points, across: str, name: str) -> Iterator[Chart | LeftOut]:
    study, columns = points.study, points.columns
    if points.count(columns) <= ridges.MOST_ROWS:
        figure, remark = ridges.ridges(study, points.question, points.frame, columns, across)
        how = f"for each {families.listed(columns)}"
        yield Chart(name, figure, points.caption(how, " a row", remark))
        return
    bins = Bins(points.frame, across)
    binned = replace(points, frame=_binned(points, bins), remark=bins.remark + points.remark)
    yield from families.grids(binned, [across], columns, name)


def _binned(points: Points, bins: Bins) -> pd.DataFrame:
    """A row for each point and bin. A bin goes by its least value."""
    groups = points.frame.groupby(points.columns, sort=False)
    exact, estimate, wrong = np.concatenate([bins.totals(rows) for _, rows in groups], axis=1)
    each, starts = len(bins.middles), (bins.edges[:-1] + bins.step / 2).round(12)
    firsts = groups.head(1)[[*points.columns, "exact_error"]]
    frame = firsts.iloc[np.repeat(np.arange(len(firsts)), each)].reset_index(drop=True)
    frame[bins.column] = np.tile(starts, len(firsts))
    agrees = pd.Series(wrong == 0, dtype="boolean").where(~np.isnan(exact + estimate))
    return frame.assign(exact=exact, estimate=estimate, agrees=agrees)


def _grid(points: Points, keys: list[str], name: str) -> Iterator[Chart | LeftOut]:
    """The values go along the foot if they are few, and else down the side, where all are named."""
    values, count = points.count(keys), points.count(points.columns)
    fits_foot = count <= _MOST_COLUMNS or (
        len(points.columns) == 1 and is_numeric(points.frame[points.columns[0]])
    )
    if _FEW_VALUES < values <= heat_maps.MOST_NAMED_ROWS and fits_foot:
        yield from families.grids(points, points.columns, keys, name)
    elif values <= _MOST_COLUMNS:
        yield from families.grids(points, keys, points.columns, name)
    else:
        others = points.frame.drop(points.study.at_baseline(points.frame).index)
        reason = "its table has too many rows to draw at every point"
        yield replace(points, frame=others).left_out(points.columns, reason)
