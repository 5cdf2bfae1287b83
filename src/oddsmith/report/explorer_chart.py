"""The explorer's one chart. The page's script gives it rows and params, so it holds no user's text.

A row has a place `x` on the axis, the `left` and `right` of its bar if it has one, the number of
its `line`, that line's `color`, and the numbers of an answer. The page draws titles and the legend.
"""

from functools import cache
from typing import Any

import altair as alt

from oddsmith.report.figures.style import EXACT, MARKED, QUIET

_PARAMS: dict[str, Any] = {
    "xDomain": [0, 1],
    "yDomain": [0, 1],
    "ticks": [],
    "tickLabels": [],
    "tickAngle": 0,
    "yFormat": "",
    "cursor": 0,
    "markSize": 30,
    "curve": "linear",
    "isJoined": False,  # whether lines join the answers
    "isDense": False,  # whether there are too many answers for each to have a marker
}


def _y(field: str) -> alt.Y:
    axis = alt.Axis(title=None, labelExpr="format(datum.value, yFormat)", tickCount=6, domain=False)
    scale = alt.Scale(domain=alt.ExprRef("yDomain"), nice=True, zero=False)
    return alt.Y(f"{field}:Q", axis=axis, scale=scale, stack=None)


def _x(field: str) -> alt.X:
    axis = alt.Axis(
        title=None,
        grid=False,
        values=alt.ExprRef("ticks"),
        labelExpr="tickLabels[indexof(ticks, datum.value)]",
        labelAngle=alt.ExprRef("tickAngle"),
        labelAlign=alt.ExprRef("tickAngle ? 'right' : 'center'"),
        labelOverlap="greedy",
        labelSeparation=4,
        labelFlush=False,
        labelLimit=130,
    )
    scale = alt.Scale(domain=alt.ExprRef("xDomain"), nice=False, zero=False)
    return alt.X(f"{field}:Q", axis=axis, scale=scale)


@cache
def chart_spec() -> dict[str, Any]:
    rows = alt.Chart().encode(x=_x("x"))
    colored = rows.encode(color=alt.Color("color:N", scale=None), detail="line:O")
    size, curve = alt.ExprRef("markSize"), alt.ExprRef("curve")

    def where(condition: str, chart: alt.Chart = colored) -> alt.Chart:
        return chart.transform_filter(condition)

    layers = [
        alt.Chart(alt.InlineData([{}]))
        .transform_calculate(x="cursor")
        .mark_rule(color=QUIET, strokeDash=[2, 3], clip=True)
        .encode(x=_x("x")),
        where("isValid(datum.left)")
        .transform_calculate(height="isValid(datum.estimate) ? datum.estimate : datum.exact")
        .mark_rect(opacity=0.4)
        .encode(x=_x("left"), x2="right:Q", y=_y("height"), y2=alt.Y2Datum(0)),
        where("isDense && isJoined").mark_area(opacity=0.25).encode(y=_y("low"), y2="high:Q"),
        where("isJoined").mark_line(strokeWidth=1.6, interpolate=curve).encode(y=_y("exact")),
        where("isJoined").mark_line(strokeWidth=1.6, strokeDash=[5, 3]).encode(y=_y("formula")),
        where("isJoined && (!isValid(datum.exact) || isDense && !isValid(datum.low))")
        .mark_line(strokeWidth=1, opacity=0.6, interpolate=curve)
        .encode(y=_y("estimate")),
        where("!isDense").mark_rule(strokeWidth=1.4).encode(y=_y("low"), y2="high:Q"),
        where("!isDense && !isValid(datum.left)")
        .mark_circle(size=size, opacity=1)
        .encode(y=_y("estimate")),
        where("!isDense || !isJoined", rows)
        .transform_calculate(truth="isValid(datum.exact) ? datum.exact : datum.formula")
        .mark_point(size=alt.ExprRef("2.4 * markSize"), color=EXACT, strokeWidth=1, opacity=1)
        .encode(y=_y("truth")),
        where("datum.disagrees", rows)
        .mark_point(shape="cross", angle=45, size=160, filled=True, color=MARKED, opacity=1)
        .encode(y=_y("estimate")),
    ]
    chart = (
        alt.layer(*layers, data=alt.NamedData("rows"), width="container", height=320)
        .properties(
            params=[alt.VariableParameter(name=n, value=value) for n, value in _PARAMS.items()],
            autosize=alt.AutoSizeParams(type="fit-x", contains="padding", resize=True),
        )
        .configure(aria=False, font="system-ui, sans-serif")
        .configure_mark(invalid="filter")
        .configure_view(stroke=None)
        .configure_axis(labelFontSize=12, labelColor=QUIET, gridColor="#eceef0")
    )
    spec: dict[str, Any] = chart.to_dict(validate=False)  # A test validates it, which is slow.
    return spec
