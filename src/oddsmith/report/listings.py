"""The tables that a page shows. A long one is cut, and its CSV file has the rest."""

from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
import pandas as pd

from oddsmith.language.program import Question
from oddsmith.report.answers import exact_value, has_wide_error, short_fraction, simulated_value
from oddsmith.report.digits import number
from oddsmith.report.study import (
    Row,
    Study,
    about,
    clip,
    is_false,
    is_probability,
    likelihood,
    rows_of,
    select,
)

MOST_POINTS = 24
MOST_VALUES = 20
_FEW_VALUES = 10  # shown of a table that is cut anyway
_NOTHING = "–"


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
    files: dict[str, str]  # addresses by name


def _answer_cells(row: Row, as_percent: bool) -> list[str]:
    exact, fraction = exact_value(row, as_percent) or "none", short_fraction(row)
    if 0 < (row.get("exact_out_of") or 0) < 10**7:
        fraction = f"{row['exact_ways']}/{row['exact_out_of']}"
    simulated = simulated_value(row, as_percent) or _NOTHING
    if as_percent and row["estimate"] == 0:
        simulated = "never seen"
    if as_percent and row["estimate"] == 1:
        simulated = "every time"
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
    if len(frame) > MOST_VALUES:
        if question.by:
            order, which = list(range(_FEW_VALUES)), "first"
        else:
            order, which = list(np.argsort(-likelihood(frame), kind="stable")), "likeliest"
        shown = _shown(frame, order, _FEW_VALUES)
        cut = f"The {which} {len(shown)} of {len(frame):,} rows."
    lines = [
        Line(
            _labels(study, row, columns) + _answer_cells(row, is_probability(question)),
            "disagrees" if row["agrees"] is False else "",
        )
        for row in rows_of(shown)
    ]
    header = [*columns, "exact", f"simulated ({study.level} interval)"]
    files = {f"tables/{question.name}.csv": f"tables/{quote(question.name, safe='')}.csv"}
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
    texts = (exact, simulated_value(scaled, False))
    return [
        f"+{text}" if text[:1].isdigit() and text.split()[0].strip("0.") else text or _NOTHING
        for text in texts
    ]


def sweep_listing(study: Study, question: Question) -> Listing:
    """A single-number question at each point, with its difference from the baseline."""
    frame, swept = study.answers(question), study.experiment.swept
    changes, as_percent = about(study.comparison, question), is_probability(question)
    shown, cut = frame, ""
    if len(frame) > MOST_POINTS:
        baseline = [study.is_baseline(row) for row in rows_of(frame[swept])].index(True)
        spread = np.linspace(0, len(frame) - 1, MOST_POINTS - 1).round().astype(int)
        shown = _shown(frame, [baseline, *spread], MOST_POINTS)
        cut = f"{len(shown)} of {len(frame):,} points, spread over the sweep."
    header = [*swept, "exact", f"simulated ({study.level} interval)"]
    caption, files = study.asked(question), ["summary.csv"]
    if not changes.empty:
        header += ["exact change", "simulated change"]
        caption += f". Changes are from the baseline{', in percentage points' * as_percent}"
        files.append("comparison.csv")
    lines = []
    for row in rows_of(shown):
        cells = _labels(study, row, swept) + _answer_cells(row, as_percent)
        mark = "baseline" if study.is_baseline(row) else ""
        if not changes.empty:
            change = rows_of(select(changes, {name: row[name] for name in swept}))
            cells += _change_cells(change[0], as_percent) if change else [mark or _NOTHING, ""]
        lines.append(Line(cells, "disagrees" if row["agrees"] is False else mark))
    return Listing(question.name, caption, header, lines, cut, {name: name for name in files})
