"""For a strategy that is too large to draw: the choices met most, and those that matter most."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oddsmith.report.choices import ChoiceSubject
from oddsmith.report.digits import counted
from oddsmith.report.figures import style
from oddsmith.report.study import Study, clip, rows_of, value_text

_ROWS, _COMPARED = 8, 20_000
_LABEL_WIDTH = 56


def _top(frame: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Rows that have the same numbers, as symmetry gives, stand as one."""
    top = frame[(frame[measure] > 0) & np.isfinite(frame[measure])].nlargest(_COMPARED, measure)
    kinds = top.groupby(
        [top[name].round(12) for name in ("visits", "value", "margin")], dropna=False
    )
    top = top.assign(_alike=kinds["site"].transform("size"))
    firsts: pd.DataFrame = top[kinds.cumcount() == 0]
    return firsts.head(_ROWS)


def _label(cells: list[str], others: int) -> str:
    """On at most two lines, which break between the cells."""
    parts = [*(cells or ["always"]), *([f"and {others:,} like it"] if others else [])]
    fitting = (n for n in range(len(parts), 0, -1) if len(", ".join(parts[:n])) <= _LABEL_WIDTH)
    cut = next(fitting, 1)
    lines = (", ".join(line) for line in (parts[:cut], parts[cut:]) if line)
    return ",\n".join(clip(line, _LABEL_WIDTH) for line in lines)


def figure(study: Study, choice: ChoiceSubject) -> tuple[Figure, str]:
    objective, frame = study.experiment.objective, choice.frame
    assert objective is not None
    columns = [name for name in choice.variables if frame[name].nunique() > 1]
    frame = frame.assign(_cost=frame["margin"] * frame["visits"])
    measures = {
        "visits": ("Met most often", "times in a game"),
        "_cost": ("Where a mistake costs most", f"{objective.name} lost in a game"),
    }
    tops = {name: _top(frame, name) for name in measures}
    tops = {name: top for name, top in tops.items() if len(top) or name == "visits"}
    height = 0.4 + sum(0.8 + 0.33 * len(top) for top in tops.values())
    drawn, panels = style.panels(len(tops), height, style.WIDE)
    for axes, (name, top) in zip(panels, tops.items(), strict=True):
        rows, places = rows_of(top), np.arange(len(top))
        bars = axes.barh(places, top[name], color=style.SIMULATED_FILL, height=0.7)
        for bar, row in zip(bars, rows, strict=True):
            text = clip(value_text(row["choice"]), 20)
            text = text if choice.rows.target == "choice" else f"{choice.rows.target} = {text}"
            if name == "_cost":
                text += f", not {clip(value_text(row['next_best']), 20)}"
            middle = bar.get_y() + bar.get_height() / 2
            axes.annotate(
                text, (0, middle), (4, 0), textcoords="offset points", va="center", size=8.5
            )
        labels = [_label(choice.situation(row, columns), row["_alike"] - 1) for row in rows]
        axes.set_yticks(places, labels, size=8, color=style.EXACT)
        axes.invert_yaxis()
        axes.grid(visible=False)
        style.number_axis(axes.xaxis, name == "_cost" and objective.question.is_chance, most=3)
        title, measure = measures[name]
        style.name_axes(axes, "", measure)
        axes.set_title(title, weight="normal", size=9.5)
    return drawn, (
        f"Of its {counted(len(frame), 'situation')}, those that best play meets most often, and "
        "those where the next best option loses most: its margin, times how often a game meets it."
    )
