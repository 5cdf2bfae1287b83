"""Draws all the figures of an experiment, one at a time."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from oddsmith.report.figures import (
    convergence,
    searches,
    strategies,
    style,
    sweeps,
    swept_tables,
    tables,
    tree,
    walks,
)
from oddsmith.report.figures.style import Chart, LeftOut
from oddsmith.report.headlines import Cover
from oddsmith.report.study import Study

SECTIONS = {
    "strategy": (strategies.charts,),
    "finds": (searches.charts,),
    "games": (walks.charts, tree.charts),
    "tables": (tables.charts, swept_tables.charts),
    "sweeps": (sweeps.charts,),
    "convergence": (convergence.charts,),
}
MOST_IN_A_SECTION = 24
# By the start of a figure's name, from the kind that says most about a game at a glance.
_COVERS = ("strategy", "tree", "visits", "sweep", "variants", "walks", "distribution", "turns")


@dataclass(frozen=True)
class Picture:
    """A finished figure. `files` holds its PNG and SVG, and a notebook shows it."""

    name: str
    caption: str
    files: dict[str, bytes] = field(repr=False)  # by extension
    size: tuple[int, int]  # in CSS pixels
    is_wide: bool

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.files["svg"]).decode()

    @property
    def png_address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.files["png"]).decode()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.files["png"], {"width": self.size[0]}


@dataclass
class Gallery:
    pictures: dict[str, list[Picture]] = field(default_factory=dict)  # by the names in SECTIONS
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def files(self) -> dict[str, bytes]:
        return {
            f"{picture.name}.{extension}": data
            for pictures in self.pictures.values()
            for picture in pictures
            for extension, data in picture.files.items()
        }

    @property
    def cover(self) -> Cover | None:
        """The best kind of figure that is no taller than it is wide, in its smaller file."""

        def rank(picture: Picture) -> tuple[bool, int]:
            kind, (width, height) = picture.name.partition("-")[0], picture.size
            return height > width, _COVERS.index(kind) if kind in _COVERS else len(_COVERS)

        pictures = [picture for section in self.pictures.values() for picture in section]
        if (best := min(pictures, key=rank, default=None)) is None:
            return None
        extension = min(best.files, key=lambda extension: len(best.files[extension]))
        return Cover(file=f"{best.name}.{extension}", caption=best.caption)


def charts_of(study: Study, section: str) -> Iterator[Chart | LeftOut]:
    drawn = 0
    for chart in (chart for charts in SECTIONS[section] for chart in charts(study)):
        drawn += isinstance(chart, Chart)
        if isinstance(chart, Chart) and drawn > MOST_IN_A_SECTION:
            what = f"The {section} figures from {chart.name} on"
            yield LeftOut(what, f"only the first {MOST_IN_A_SECTION} are drawn")
            return
        yield chart


def draw_gallery(study: Study, sections: Iterable[str] = SECTIONS) -> Gallery:
    gallery = Gallery({section: [] for section in sections})
    taken: set[str] = set()
    with style.styled():
        for section, pictures in gallery.pictures.items():
            for chart in charts_of(study, section):
                if isinstance(chart, LeftOut):
                    gallery.left_out.append(chart)
                    continue
                pictures.append(finished(chart, _file_name(chart.name, taken)))
    return gallery


def finished(chart: Chart, name: str) -> Picture:
    """The chart, saved. Call this inside `style.styled`."""
    width, height = chart.figure.get_size_inches()
    size = round(96 * width), round(96 * height)
    return Picture(name, chart.caption, style.saved(chart.figure), size, width > style.WIDTH)


def _file_name(wanted: str, taken: set[str]) -> str:
    """A name that is safe and new, also where file names ignore case."""
    name = stem = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted)[:80]
    while name.lower() in taken:
        name = f"{stem}-{len(taken)}" if name == stem else f"{name}_"
    taken.add(name.lower())
    return name
