"""Draws all the figures of an experiment, one at a time."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from oddsmith.report.figures import convergence, style, sweeps, tables, tree, walks
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.study import Study

KINDS = {
    "games": (walks.charts, tree.charts),
    "tables": (tables.charts,),
    "sweeps": (sweeps.charts,),
    "convergence": (convergence.charts,),
}
MOST_OF_A_KIND = 24


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    files: dict[str, bytes]  # by extension
    size: tuple[int, int]  # in CSS pixels
    is_wide: bool

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.files["svg"]).decode()


@dataclass
class Gallery:
    pictures: dict[str, list[Picture]] = field(default_factory=dict)  # by the names in KINDS
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def files(self) -> dict[str, bytes]:
        return {
            f"{picture.name}.{extension}": data
            for pictures in self.pictures.values()
            for picture in pictures
            for extension, data in picture.files.items()
        }


def charts_of(study: Study, kind: str) -> Iterator[Chart | LeftOut]:
    drawn = 0
    for chart in (chart for charts in KINDS[kind] for chart in charts(study)):
        drawn += isinstance(chart, Chart)
        if drawn > MOST_OF_A_KIND:
            yield LeftOut(f"Further {kind} figures", f"only the first {MOST_OF_A_KIND} are drawn")
            return
        yield chart


def draw_gallery(study: Study) -> Gallery:
    gallery = Gallery({kind: [] for kind in KINDS})
    taken: set[str] = set()
    with style.styled():
        for kind, pictures in gallery.pictures.items():
            for chart in charts_of(study, kind):
                if isinstance(chart, LeftOut):
                    gallery.left_out.append(chart)
                    continue
                width, height = chart.figure.get_size_inches()
                size = round(96 * width), round(96 * height)
                name, files = _file_name(chart.name, taken), style.saved(chart.figure)
                pictures.append(Picture(name, chart.caption, files, size, width > style.WIDTH))
    return gallery


def _file_name(wanted: str, taken: set[str]) -> str:
    """A name that is safe and new, also where file names ignore case."""
    name = stem = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted)[:80]
    while name.lower() in taken:
        name = f"{stem}-{len(taken)}" if name == stem else f"{name}_"
    taken.add(name.lower())
    return name
