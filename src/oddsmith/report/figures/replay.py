"""The walk of one replayed game."""

import pandas as pd

from oddsmith.report.figures import style
from oddsmith.report.gallery import Picture, finished
from oddsmith.report.study import floats

_MOST_PANELS = 3


def pictures_of(walk: pd.DataFrame) -> list[Picture]:
    """A figure of the whole numbers that change from turn to turn, if any do."""
    state = walk.iloc[:, 3:].select_dtypes("integer")
    names = [str(name) for name in state if state[name].nunique() > 1][:_MOST_PANELS]
    if not names or len(walk) < 3:
        return []
    with style.styled():
        figure, panels = style.panels(len(names), 0.8 + 1.8 * len(names))
        for axes, name in zip(panels, names, strict=True):
            marker = "o" if len(walk) <= 40 else ""
            line = floats(walk, "turn"), floats(walk, name)
            axes.plot(*line, color=style.SIMULATED, marker=marker, ms=4, rasterized=True)
            style.name_axes(axes, x="turn", y=name)
            style.number_axis(axes.xaxis, whole=True, most=style.tick_count(0, len(walk)))
            style.number_axis(axes.yaxis, whole=True, most=4)
        caption = f"{', '.join(names)} after each turn of this game."
        return [finished(style.Chart("replay", figure, caption), "replay")]
