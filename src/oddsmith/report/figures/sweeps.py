"""Each single-number answer across the variants and the sweep. Every point is drawn or named."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from oddsmith.report.figures import families, heat_maps, marks, style
from oddsmith.report.figures.points import Points, unanswered
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.study import Floats, Study, floats, is_numeric

_MOST_PANELS = 4
_MOST_BARS = 240
_MOST_COLUMNS = 20  # of a grid of variants


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    for question in study.singles if study.experiment.swept else []:
        what = f"{question.name} over the {'sweep' if study.sweep else 'variants'}"
        if not marks.has_values(study.answers(question)):
            yield LeftOut(what, "it has no answer to draw at any point")
            continue
        points = Points.of(study, question)
        if not points.columns:
            yield LeftOut(what, "it would look the same at every point")
        elif points.variants:
            yield from _with_variants(points)
        else:
            yield from _without_variants(points)
        yield from unanswered(study, question)


def _longest(points: Points) -> str:
    """The param that suits the horizontal axis best."""
    frame = points.frame
    lengths = {name: frame[name].nunique() + 2 * is_numeric(frame[name]) for name in points.params}
    return max(lengths, key=lengths.__getitem__)


def _slices(points: Points) -> dict[str, Points]:
    """For each param, its points with the others at the baseline, if there are several."""
    slices = {param: points.along(param) for param in points.params}
    return {param: part for param, part in slices.items() if part.count([param]) > 1}


def _covers(slices: dict[str, Points], points: Points) -> bool:
    return len({at for part in slices.values() for at in part.frame.index}) == len(points.frame)


def _is_scattered(points: Points, across: str) -> bool:
    """Whether most lines against that param would have a single point."""
    return len(points.frame) < 1.5 * points.count(points.besides(across))


def _without_variants(points: Points) -> Iterator[Chart | LeftOut]:
    name, across, slices = f"sweep-{points.question.name}", _longest(points), _slices(points)
    if points.columns == [across] and _suits_bars(points, across):
        yield from families.bars(points, name)
    elif _covers(slices, points):
        yield from _curves(points, slices, name)
    elif _is_scattered(points, across):
        yield from families.bars(points, name)
    elif _is_grid(points):
        yield from families.grids(points, [across], points.besides(across), name)
    elif families.line_columns(points, across) or not slices:
        yield from families.against(points, across, name)
    else:
        yield from _curves(points, slices, name)
        yield from families.against(points, across, f"{name}-all")


def _suits_bars(points: Points, param: str) -> bool:
    """Labels do, unless they are very many or their chances need a logarithmic scale."""
    frame = points.frame
    is_rare = marks.has_rare_tail(points.question, floats(frame, "exact"))
    return not (is_numeric(frame[param]) or is_rare or len(frame) > _MOST_BARS)


def _is_grid(points: Points) -> bool:
    """Whether two params fill much of a heat map, as those of a union may not."""
    if len(points.columns) != 2 or not heat_maps.fits(points.frame, points.columns):
        return False
    across, up = (points.count([name]) for name in points.columns)
    return len(points.frame) >= max(across + up, 0.6 * across * up)


def _with_variants(points: Points) -> Iterator[Chart | LeftOut]:
    name = f"sweep-{points.question.name}"
    if points.params:
        across, slices = _longest(points), _slices(points)
        is_covered = _covers(slices, points)
        if not is_covered and _is_scattered(points, across):
            yield from families.bars(points, name)
        elif not is_covered and families.line_columns(points, across):
            yield from families.against(points, across, name)
        else:
            for param, part in slices.items():
                yield from families.against(part, param, name + f"-{param}" * (len(slices) > 1))
            if not is_covered:
                yield from families.against(points, across, f"{name}-all")
    if not points.params or len(points.variants) > 1:
        yield from _side_by_side(points.along())


def _side_by_side(points: Points) -> Iterator[Chart | LeftOut]:
    """Bars for one set of variants, and a grid for more, with the second set along its foot."""
    name, sets = f"variants-{points.question.name}", points.variants
    narrow = [one for one in (*sets[1:], sets[0]) if points.count([one]) <= _MOST_COLUMNS]
    if points.frame.empty:
        return
    if len(sets) == 1:
        yield from families.bars(points, name)
    elif narrow:
        yield from families.grids(points, narrow[:1], points.besides(narrow[0]), name)
    else:
        for part in points.parts(sets[1:2], _MOST_COLUMNS):
            if isinstance(part, LeftOut):
                yield part
            else:
                yield from families.grids(part, sets[1:2], points.besides(sets[1]), name)


def _curves(points: Points, slices: dict[str, Points], name: str) -> Iterator[Chart]:
    """A panel for each param, with the others at the baseline."""
    study, question, params = points.study, points.question, list(slices)
    for first in range(0, len(params), _MOST_PANELS):
        shown = params[first : first + _MOST_PANELS]
        figure, panels = style.panels(len(shown), 1.3 + 2.1 * len(shown))
        remarks = [" The other params stay at the baseline."] * (len(points.columns) > 1)
        for axes, param in zip(panels, shown, strict=True):
            places, remark = marks.draw_curve(axes, study, question, slices[param].frame, param)
            remarks.append(remark)
            _mark_baseline(axes, slices[param], param, places)
            title = marks.heading(study, question) if axes is panels[0] else ""
            style.name_axes(axes, title, param, marks.measure(study, question))
        style.add_legend(figure)
        how, remark = f"against {families.listed(shown)}", "".join(dict.fromkeys(remarks))
        yield Chart(name, figure, points.caption(how, " a point", remark))


def _mark_baseline(axes: Axes, points: Points, param: str, places: Floats) -> None:
    for place in places[(points.frame[param] == points.study.baseline[param]).to_numpy()]:
        axes.axvline(place, color=style.BAND, lw=5, zorder=0, label="baseline", gid="baseline")
