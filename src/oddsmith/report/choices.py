"""Each `choose` of a game at one point, as the report and the terminal show it."""

from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa

from oddsmith.caching import cached_property
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of
from oddsmith.ir.nodes import Point, whole
from oddsmith.report.digits import counted
from oddsmith.report.study import Row, clip, value_text
from oddsmith.results.analysis.strategy_table import LAST_COLUMNS, ChoiceRows, choice_rows


@dataclass(frozen=True)
class ChoiceSubject:
    rows: ChoiceRows
    name: str  # such as "line 12"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Its rows of the table `strategy`."""
        columns = self.rows.seen_columns(set(LAST_COLUMNS)) | self.rows.results()
        frame: pd.DataFrame = pa.table(columns).to_pandas(integer_object_nulls=True)
        return frame

    @property
    def variables(self) -> list[str]:
        return [column for column in self.frame.columns if column not in LAST_COLUMNS]

    @property
    def code(self) -> str:
        place = self.rows.choose.place
        return place.text[place.column : place.column + place.width].strip() if place else "choose"

    @property
    def sentence(self) -> str:
        seen = ", ".join(dict.fromkeys(self.rows.titles.values())) or "nothing"
        situations = counted(len(self.rows.decisions), "situation")
        return f"The choice on {self.name} looks at {seen} ({situations})."

    def situation(self, row: Row, columns: list[str]) -> list[str]:
        """Those cells of a row, with the items of a list put together again."""
        cells: dict[str, list[str]] = {}
        for column in columns:
            title, _, index = column.rpartition("_")
            is_item = (
                index.isdigit() and title in self.rows.titles.values() and f"{title}_0" in columns
            )
            cells.setdefault(title if is_item else column, []).append(value_text(row[column]))
        texts = {
            n: f"[{', '.join(items)}]" if items[1:] else items[0] for n, items in cells.items()
        }
        return [f"{name} = {clip(text, 40)}" for name, text in texts.items()]


def choices_at(experiment: Experiment, point: Point) -> list[ChoiceSubject]:
    """Those that a game can reach. Several from one line are numbered."""
    found = choice_rows(recipe_of(experiment, point)) if experiment.objective else []
    lines = [rows.line for rows in found]
    return [
        ChoiceSubject(rows, f"line {rows.line}")
        if lines.count(rows.line) == 1
        else ChoiceSubject(rows, f"line {rows.line}, no. {lines[: at + 1].count(rows.line)}")
        for at, rows in enumerate(found)
    ]


def shown_points(experiment: Experiment) -> list[Point]:
    """Where best play is shown: at each variant's baseline, or else the first point that has it."""
    if experiment.objective is None:
        return []
    recipes = ((point, recipe_of(experiment, point)) for point in experiment.variant_baselines)
    points = {recipe.key: point for point, recipe in recipes if recipe.best_play}
    others = (point for point in experiment.points if recipe_of(experiment, point).best_play)
    return list(points.values()) or list(islice(others, 1))


def best_play_sentences(experiment: Experiment) -> list[str]:
    """The aim, and what each choice looks at. It is empty where there is no strategy."""
    choices = [c for point in shown_points(experiment)[:1] for c in choices_at(experiment, point)]
    if not choices or (objective := experiment.objective) is None:
        return []
    aim = f"Best play {objective.aim}s {objective.name}"
    if any(choice.rows.choose.side != whole(0) for choice in choices):
        aim = f"Side 0 {objective.aim}s {objective.name}, and side 1 opposes it"
    return [f"{aim}.", *(choice.sentence for choice in choices)]
