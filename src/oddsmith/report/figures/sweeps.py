"""Each single-number answer against the swept params."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oddsmith.language.program import Question
from oddsmith.report.digits import counted
from oddsmith.report.figures import marks, style
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.study import Floats, Study, floats, rows_of, select

_MOST_PANELS = 4


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    swept = study.experiment.swept
    for question in study.singles if swept else []:
        frame, what = study.answers(question), f"{question.name} over the sweep"
        if not marks.has_values(frame):
            yield LeftOut(what, "it has no answer to draw at any point")
        elif _is_flat(frame):
            yield LeftOut(what, "it would look the same at every point")
        elif len(swept) == 2 and _is_grid(frame, swept):
            yield _heat_map(study, question, frame)
        else:
            yield _curves(study, question, frame)


def _is_flat(frame: pd.DataFrame) -> bool:
    exact = floats(frame, "exact")
    known = exact[~np.isnan(exact)]
    if not np.allclose(known, known[:1], rtol=1e-9, atol=0):
        return False
    return len(known) == len(exact) or frame["estimate"].nunique(dropna=False) == 1


def _is_grid(frame: pd.DataFrame, swept: list[str]) -> bool:
    """Whether both params matter and the points fill much of a heat map, as a union may not."""
    across, up = (frame[name].nunique() for name in swept)
    if any(all(_is_flat(rows) for _, rows in frame.groupby(name)) for name in swept):
        return False
    return marks.fits_heat_map(frame, swept) and len(frame) >= max(across + up, 0.4 * across * up)


def _heat_map(study: Study, question: Question, frame: pd.DataFrame) -> Chart:
    across, up = sorted(study.experiment.swept, key=lambda name: -frame[name].nunique())
    figure, remark = marks.heat_map(study, question, frame, across, up)
    games = counted(study.games, "game")
    caption = f"{study.asked(question)} by {across} and {up}, from {games} a cell. {remark}"
    return Chart(f"sweep-{question.name}", figure, caption)


def _curves(study: Study, question: Question, frame: pd.DataFrame) -> Chart:
    """A panel for each param, with the others at the baseline."""
    swept = study.experiment.swept
    slices = {
        name: select(frame, {other: study.baseline[other] for other in swept if other != name})
        for name in swept
    }
    slices = {
        name: rows for name, rows in slices.items() if marks.has_values(rows) and len(rows) > 1
    }
    remarks = [" The other params stay at the baseline."] if swept[1:] else []
    flat = [name for name, rows in slices.items() if _is_flat(rows)]
    if 0 < len(flat) < len(slices):
        slices = {name: rows for name, rows in slices.items() if name not in flat}
        remarks.append(f" There, the answer does not change with {', '.join(flat)}.")
    if not slices:
        name = ", ".join(swept)
        labels = [", ".join(study.label(n, row[n]) for n in swept) for row in rows_of(frame)]
        slices, remarks = {name: frame.assign(**{name: labels})}, []
    if rest := list(slices)[_MOST_PANELS:]:
        remarks.append(f" For {', '.join(rest)}, see the table.")
    names = list(slices)[:_MOST_PANELS]
    figure, panels = style.panels(len(names), 1.3 + 2.1 * len(names))
    for axes, name in zip(panels, names, strict=True):
        places, remark = marks.draw_curve(axes, study, question, slices[name], name)
        remarks.append(remark)
        _mark_baseline(axes, study, slices[name], places)
        title = marks.heading(study, question) if axes is panels[0] else ""
        style.name_axes(axes, title, name, marks.measure(study, question))
    style.add_legend(figure)
    games = counted(study.games, "game")
    caption = f"{study.asked(question)} against {', '.join(names)}, from {games} a point."
    return Chart(f"sweep-{question.name}", figure, caption + "".join(dict.fromkeys(remarks)))


def _mark_baseline(axes: Axes, study: Study, frame: pd.DataFrame, places: Floats) -> None:
    for place, row in zip(places, rows_of(frame[study.experiment.swept]), strict=True):
        if study.is_baseline(row):
            axes.axvline(place, color=style.BAND, lw=5, zorder=0, label="baseline", gid="baseline")
