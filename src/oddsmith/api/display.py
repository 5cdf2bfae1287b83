"""How games, results and replays show in a notebook, and as text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from oddsmith.errors import printable
from oddsmith.experiment.model import Experiment
from oddsmith.frontend.game import RULES
from oddsmith.ir.types import NOTHING, show
from oddsmith.report import answers
from oddsmith.report.digits import counted
from oddsmith.report.findings import find_headlines
from oddsmith.report.listings import Listing, sweep_listing, table_listing
from oddsmith.report.study import Study, clip
from oddsmith.report.templating import render
from oddsmith.report.terminal import aligned
from oddsmith.report.verdicts import verdicts
from oddsmith.results.resultset import ResultSet

if TYPE_CHECKING:
    from oddsmith.report.gallery import Picture

SHOWN_SECTIONS = ("strategy", "tables", "sweeps", "games")  # of the report's figures
_MOST_DRAWS = 30
_MOST_VALUES = 12


@dataclass(frozen=True)
class Grid:
    """A table of text. Its first row is the header."""

    rows: list[list[str]]
    caption: str = ""
    note: str = ""


@dataclass(frozen=True)
class View:
    title: str
    lead: list[str]
    grids: list[Grid]
    code: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        lines = [self.title, *filter(None, self.lead)]
        for name, code in self.code.items():
            lines += ["", f"{name}:", *(f"  {line}" for line in code.split("\n"))]
        for grid in self.grids:
            lines += ["", *filter(None, [grid.caption, *aligned(grid.rows), grid.note])]
        lines += ["", *"\n".join(self.notes).split("\n")] if self.notes else []
        return "\n".join(map(printable, lines))

    def html(self, pictures: Sequence["Picture"] = ()) -> str:
        return render("notebook.html", view=self, pictures=pictures)


def plain(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """A copy of a point or a state, in Python's own lists and dicts."""

    def copy(value: Any) -> Any:
        if value is NOTHING:
            return None
        if isinstance(value, Mapping):
            return plain(value)
        return [copy(item) for item in value] if isinstance(value, tuple) else value

    return {name: copy(value) for name, value in values.items()}


def game_view(experiment: Experiment) -> View:
    params = [["param", "baseline", "sweep" if experiment.swept else ""]]
    for name, value in experiment.baseline.items():
        values = [*dict.fromkeys(show(point[name]) for point in experiment.points)]
        swept = values[:_MOST_VALUES] + ["…"] * (len(values) > _MOST_VALUES)
        params.append(
            [name, clip(show(value), 200), clip(", ".join(swept), 200) * (len(values) > 1)]
        )
    rules, asked = experiment.text.rules, experiment.text.questions
    questions = [["question", "asks"], *([n, " ".join(c.text.split())] for n, c in asked.items())]
    return View(
        experiment.title,
        [" ".join(experiment.description.split())] if experiment.description else [],
        [Grid(rows) for rows in (params, questions) if rows[1:]],
        code={name: rules[name].text.strip("\n").rstrip() for name in RULES if name in rules},
    )


def results_view(results: ResultSet) -> View:
    study, experiment = Study(results), results.experiment
    singles = [_grid(study, sweep_listing(study, question)) for question in study.singles]
    if singles and not experiment.swept:
        rows = [
            [q.name, study.asked(q), *g.rows[1]]
            for q, g in zip(study.singles, singles, strict=True)
        ]
        singles = [Grid([["question", "asks", *singles[0].rows[0]], *rows])]
    tables = [_grid(study, table_listing(study, study.questions[name])) for name in study.tables]
    found = find_headlines(results) if results.is_solved else []  # else it would simulate again
    notes = [f"{a['question']}: {a['text']}" for a in found]
    notes += [f"DISAGREES: {line}" for line in answers.disagreements(study)]
    notes += [f"The formula for {v.question} fails." for v in verdicts(study) if v.fails]
    for name, question in study.questions.items() if results.is_solved else ():
        notes += [f"{name}: {note}" for note in answers.notes(study, question)]
    return View(
        experiment.title,
        [_how_made(study)],
        [grid for grid in singles + tables if grid.rows[1:]],
        notes=notes,
    )


def _how_made(study: Study) -> str:
    experiment, sentences = study.experiment, []
    baseline = study.baseline_in_words
    if experiment.swept:
        sentences.append(f"{len(experiment.points):,} points, with the baseline at {baseline}.")
    elif baseline:
        sentences.append(f"At {baseline}.")
    if study.games:
        seeds = experiment.seeds
        which = counted(len(seeds), "seed") if seeds[1:] else f"seed {seeds[0]}"
        each = " a point" if experiment.swept else ""
        sentences.append(f"{counted(study.games, 'game')}{each}, from {which}.")
    return " ".join(sentences)


def _grid(study: Study, listing: Listing) -> Grid:
    """The listing, without the columns of whichever of solving and simulating was not done."""
    header, results = listing.header, study.results
    first = header.index("exact")  # From here the columns are exact and simulated in turn.
    is_done = (results.is_solved, results.is_simulated)
    kept = [at for at in range(len(header)) if at < first or is_done[(at - first) % 2]]
    rows = [header, *(line.cells for line in listing.lines)]
    note = listing.cut and f"{listing.cut} See table({listing.question!r}) for all."
    return Grid(
        [[row[at] for at in kept] for row in rows], f"{listing.question}: {listing.caption}", note
    )


def replay_view(title: str, rows: list[list[str]], notes: list[str]) -> View:
    note = ""
    if len(rows) > _MOST_DRAWS + 2:
        half, note = _MOST_DRAWS // 2, "See draws() and walk() for the whole game."
        rows = [*rows[: half + 1], ["…"] * len(rows[0]), *rows[-half:]]
    return View(title, [], [Grid(rows, note=note)], notes=notes)


def pictures(results: ResultSet, sections: Iterable[str] | None = None) -> list["Picture"]:
    from oddsmith.report.gallery import SECTIONS, draw_gallery  # Matplotlib is slow to import.

    gallery = draw_gallery(Study(results), sections or SECTIONS)
    return [picture for section in gallery.pictures.values() for picture in section]
