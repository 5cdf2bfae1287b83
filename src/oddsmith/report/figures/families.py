"""Draws many points in one figure: as lines, as the rows of a heat map, or as bars."""

from collections.abc import Iterator

from oddsmith.report.figures import heat_maps, overlays, tables
from oddsmith.report.figures.points import Points
from oddsmith.report.figures.style import Chart, LeftOut

_MOST_PANELS = 4
_MOST_NAMED_ROWS = 60
_MOST_ROWS = 500  # of a heat map that names only some


def line_columns(points: Points, across: str) -> list[str] | None:
    """The columns that get a line for each combination, if the rest then need only a few panels."""
    others = points.besides(across)
    by_size = sorted(others, key=lambda name: -points.count([name]))
    choices = [points.variants[:1]] if points.variants else [others, *([n] for n in by_size)]
    for lines in choices:
        panels = points.count([name for name in others if name not in lines])
        if points.count(lines) <= overlays.MOST_LINES and panels <= _MOST_PANELS:
            return lines
    return None


def against(points: Points, across: str, name: str) -> Iterator[Chart | LeftOut]:
    """A line for each combination of the other columns or, where lines would tangle, a row."""
    study, question, others = points.study, points.question, points.besides(across)
    if lines := line_columns(points, across):
        panels = [column for column in others if column not in lines]
        figure, remark = overlays.overlay(study, question, points.frame, across, lines, panels)
        how = f"against {across} " * (not question.lists_values) + f"for each {listed(others)}"
        yield Chart(name, figure, points.caption(how, " a point", remark))
    else:
        yield from grids(points, [across], others, name)


def grids(points: Points, across: list[str], up: list[str], name: str) -> Iterator[Chart | LeftOut]:
    size = _MOST_NAMED_ROWS if set(up) & set(points.variants) else _MOST_ROWS
    for part in points.parts(up, size):
        if isinstance(part, LeftOut):
            yield part
        else:
            figure, remark = heat_maps.heat_map(part.study, part.question, part.frame, across, up)
            yield Chart(
                name, figure, part.caption(f"by {listed([*up, *across])}", " a point", remark)
            )


def bars(points: Points, name: str) -> Iterator[Chart | LeftOut]:
    for part in points.parts(points.columns, _MOST_NAMED_ROWS):
        if isinstance(part, LeftOut):
            yield part
        else:
            caption = part.caption(f"for each {listed(part.columns)}", " each", "")
            yield tables.bars(part.study, part.question, part.frame, part.columns, name, caption)


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
