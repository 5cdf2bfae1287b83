"""The tables that a page shows. A long one is cut, and its CSV file has the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddsmith.ir.types import show
from oddsmith.questions.question import Question
from oddsmith.report.answers import (
    exact_value,
    formula_value,
    has_wide_error,
    is_unvaried,
    row_labels,
    short_fraction,
    simulated_value,
)
from oddsmith.report.digits import number
from oddsmith.report.study import (
    Row,
    Study,
    about,
    clip,
    is_false,
    is_numeric,
    likelihood,
    rows_of,
    select,
)

MOST_POINTS = 24
MOST_VALUES = 20
_MOST_LABELS = 60  # or squares of a board
_MOST_VARIANT_ROWS = 60
_FEW_VALUES = 10  # shown of a table that is cut anyway
_NOTHING = "–"
_NO_INTERVAL = " (never varied: no interval)"


@dataclass(frozen=True)
class Line:
    cells: list[str]
    mark: str = ""  # "baseline" or "disagrees"


@dataclass(frozen=True)
class Listing:
    question: str
    caption: str
    header: list[str]
    lines: list[Line]
    cut: str  # which rows are shown, if not all
    files: list[str]  # those that hold it whole


def _answer_cells(row: Row, as_percent: bool) -> list[str]:
    exact, fraction = exact_value(row, as_percent), short_fraction(row)
    if not exact:
        formula = formula_value(row, as_percent)
        exact = f"{formula} (formula)" if formula else "none"
    if 0 < (row.get("exact_out_of") or 0) < 10**7:
        fraction = f"{row['exact_ways']}/{row['exact_out_of']}"
    simulated = simulated_value(row, as_percent) or _NOTHING
    if as_percent and row["estimate"] == 0:
        simulated = "never seen"
    if as_percent and row["estimate"] == 1:
        simulated = "every time"
    if is_unvaried(row):
        simulated += _NO_INTERVAL
    if row["agrees"] is False:
        simulated += " disagrees"
    return [f"{exact} ({fraction})" if fraction else exact, simulated]


def _labels(study: Study, row: Row, columns: list[str]) -> list[str]:
    return [clip(study.label(column, row[column]), 60) for column in columns]


def _shown(frame: pd.DataFrame, order: list[int], most: int) -> pd.DataFrame:
    """The rows that disagree, then the first of that order, as they stand in the table."""
    wanted = dict.fromkeys([*np.flatnonzero(is_false(frame, "agrees"))[:most], *order[:most]])
    return frame.iloc[sorted(list(wanted)[:most])]


def table_listing(study: Study, question: Question) -> Listing:
    """A distribution, or a question by group, at the baseline."""
    frame, columns = study.at_baseline(study.answers(question)), list(question.columns)
    shown, cut = frame, ""
    has_labels = len(columns) == 1 and not is_numeric(frame[columns[0]])
    if len(frame) > (_MOST_LABELS if has_labels or question.counts_turns else MOST_VALUES):
        if question.is_by_turn and len(columns) == 1:
            spread = np.linspace(0, len(frame) - 1, _FEW_VALUES + 1).round().astype(int)
            order, which = list(spread), ""
        elif question.by:
            order, which = list(range(_FEW_VALUES)), "first"
        else:
            order, which = list(np.argsort(-likelihood(frame), kind="stable")), "likeliest"
        shown = _shown(frame, order, _FEW_VALUES + (not which))
        cut = f"{len(shown)} of {len(frame):,} rows"
        cut = f"The {which} {cut}." if which else f"{cut}, spread over the turns."
    lines = [
        Line(
            [*row_labels(study, question, row).values(), *_answer_cells(row, question.is_chance)],
            "disagrees" if row["agrees"] is False else "",
        )
        for row in rows_of(shown)
    ]
    header = [*columns, "exact", f"simulated ({study.level} interval)"]
    files = [f"tables/{question.name}.csv"]
    return Listing(question.name, study.asked(question) + study.where, header, lines, cut, files)


def _change_cells(row: Row, as_percent: bool) -> list[str]:
    """A difference from the baseline: of probabilities, in percentage points."""
    scale = 100 if as_percent else 1
    scaled = row | {
        name: row[name] * scale
        for name in ("estimate", "ci_low", "ci_high", "exact", "exact_error")
        if row.get(name) is not None
    }
    exact = "" if scaled["exact"] is None else number(scaled["exact"])
    if (scaled.get("exact_error") or 0) >= abs(scaled["exact"] or 0) > 0:
        exact = f"0 ± {number(2 * scaled['exact_error'], 1)}"
    elif scaled["exact"] and has_wide_error(scaled):
        exact += f" ± {number(scaled['exact_error'], 2)}"
    texts = (exact, simulated_value(scaled, False) + _NO_INTERVAL * is_unvaried(row))
    return [
        f"+{text}" if text[:1].isdigit() and text.split()[0].strip("0.") else text or _NOTHING
        for text in texts
    ]


def _variants_shown(study: Study, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The variants at the same few points of the sweep, and words for what is cut."""
    if len(frame) <= _MOST_VARIANT_ROWS:
        return frame, ""
    variants = len(study.experiment.variant_baselines)
    each = len(frame) // variants  # Each variant has a row for each point of the sweep, in turn.
    baseline = [study.is_baseline(row) for row in rows_of(frame[:each])].index(True)
    spread = np.linspace(0, each - 1, max(0, _MOST_VARIANT_ROWS // variants - 1)).round()
    places = dict.fromkeys([baseline, *spread.astype(int)])
    order = [variant * each + place for place in places for variant in range(variants)]
    shown = _shown(frame, order, _MOST_VARIANT_ROWS)
    which = "the first" if variants > _MOST_VARIANT_ROWS else "spread over the sweep"
    return shown, f"{len(shown)} of {len(frame):,} points, {which}."


def variant_listings(study: Study) -> list[Listing]:
    """For each set of variants, the values that they give to its params."""
    experiment, listings = study.experiment, []
    for one in experiment.variants:
        points = (experiment.variant(one.column, n) for n in one.names[:_MOST_VARIANT_ROWS])
        lines = [Line([clip(show(value), 60) for value in point.values()]) for point in points]
        cut = f"The first {len(lines)} of {len(one.names):,}." * (len(lines) < len(one.names))
        files = ["experiment.json"]
        header = [one.column, *one.params]
        listings.append(Listing(one.column, "The first is the baseline", header, lines, cut, files))
    return listings


def data_listings(study: Study) -> list[Listing]:
    """Each table that came from a sheet."""
    listings = []
    for name in study.experiment.data:
        records = list(study.experiment.baseline[name].values())
        shown = records[:_MOST_VARIANT_ROWS]
        lines = [Line([clip(show(value), 60) for value in record.values()]) for record in shown]
        cut = f"The first {len(lines)} of {len(records):,}." * (len(lines) < len(records))
        files = ["experiment.json"]
        listings.append(Listing(name, "Data from a sheet", list(records[0]), lines, cut, files))
    return listings


def sweep_listing(study: Study, question: Question) -> Listing:
    """A single-number question at each point, with its difference from the baseline."""
    frame, swept = study.answers(question), study.experiment.swept
    changes, as_percent = about(study.comparison, question), question.is_chance
    shown, cut = frame, ""
    if study.variant_columns:
        shown, cut = _variants_shown(study, frame)
    elif len(frame) > MOST_POINTS:
        baseline = [study.is_baseline(row) for row in rows_of(frame[swept])].index(True)
        spread = np.linspace(0, len(frame) - 1, MOST_POINTS - 1).round().astype(int)
        shown = _shown(frame, [baseline, *spread], MOST_POINTS)
        cut = f"{len(shown)} of {len(frame):,} points, spread over the sweep."
    header = [*swept, "exact", f"simulated ({study.level} interval)"]
    caption, files = study.asked(question), ["summary.csv"]
    if not changes.empty:
        header += ["exact change", "simulated change"]
        first = "the baseline"
        if study.variant_columns:
            first = study.variant_name(study.baseline) + " at the same point" * bool(study.sweep)
        caption += f". Changes are from {first}{', in percentage points' * as_percent}"
        files.append("comparison.csv")
    lines = []
    for row in rows_of(shown):
        cells = _labels(study, row, swept) + _answer_cells(row, as_percent)
        mark = "baseline" if study.is_baseline(row) else ""
        if not changes.empty:
            change = rows_of(select(changes, {name: row[name] for name in swept}))
            cells += _change_cells(change[0], as_percent) if change else [mark or _NOTHING, ""]
        lines.append(Line(cells, "disagrees" if row["agrees"] is False else mark))
    return Listing(question.name, caption, header, lines, cut, files)
