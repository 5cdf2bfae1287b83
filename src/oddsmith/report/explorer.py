"""What a page's explorer needs: its script, the tables, and how each question's rows lie."""

import base64
import hashlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from oddsmith.questions.question import Question
from oddsmith.report.attachments import Attachments, attachments_of
from oddsmith.report.explorer_chart import chart_spec
from oddsmith.report.study import Study, clip, is_numeric

_MOST_LINES_AT_FIRST = 8
_SCRIPTS = (
    *("vendor/vega.min.js", "vendor/vega-lite.min.js"),
    *(f"static/{name}.js" for name in ("files", "digits", "selection", "drawing", "explorer")),
)


@dataclass(frozen=True)
class Explorer:
    data: dict[str, Any]  # for the script, as JSON
    attachments: Attachments
    script: str
    notices: str

    @property
    def script_hash(self) -> str:
        """The page's security policy lets no other script run."""
        return "sha256-" + base64.b64encode(hashlib.sha256(self.script.encode()).digest()).decode()


def explorer_of(study: Study, folder: Path) -> Explorer:
    attachments = attachments_of(study, folder)
    views = [
        _view(study, question)
        for question in study.questions.values()
        if _file_of(question) in attachments.packed and len(study.answers(question))
    ]
    package = files("oddsmith.report")
    return Explorer(
        data={"chart": chart_spec(), "files": attachments.packed, "views": views},
        attachments=attachments,
        script="\n".join(package.joinpath(name).read_text("utf-8") for name in _SCRIPTS),
        notices=package.joinpath("vendor/NOTICES.txt").read_text("utf-8"),
    )


def _file_of(question: Question) -> str:
    return f"tables/{question.name}.csv" if question.is_table else "summary.csv"


def _view(study: Study, question: Question) -> dict[str, Any]:
    """A question's rows in its table, and their places along each dimension."""
    frame, swept, own = study.answers(question), study.experiment.swept, list(question.columns)
    dimensions = [_dimension(study, question, frame, name) for name in (*swept, *own)]
    sizes = {one["name"]: len(one["labels"]) for one in dimensions}
    axes = [name for name in own if name == "turn" and question.is_by_turn] or own[::-1]
    axes += sorted(study.sweep, key=lambda name: -sizes[name]) + study.variant_columns
    others = [*own, *study.variant_columns, *(() if own else study.sweep)]
    lines = [n for n in others if n != axes[0] and 1 < sizes[n] <= _MOST_LINES_AT_FIRST]
    return {
        "name": question.name,
        "asked": study.asked(question),
        "file": _file_of(question),
        "rows": frame.index.tolist(),
        "dimensions": dimensions,
        "axis": axes[0] if axes else None,
        "lines": lines[0] if lines else None,
        "listed": own[len(question.by) :],
        "varies": any(frame[column].nunique() > 1 for column in ("exact", "estimate")),
        "isChance": question.is_chance,
        "isCumulative": question.is_cumulative,
    }


def _dimension(study: Study, question: Question, frame: pd.DataFrame, name: str) -> dict[str, Any]:
    column, cells = frame[name], study.levels(frame, name)
    start = len(cells) - 1 if question.is_by_turn and name == "turn" else 0
    if name in study.experiment.swept and study.baseline[name] in cells:
        start = cells.index(study.baseline[name])
    return {
        "name": name,
        "labels": [clip(study.label(name, cell), 80) for cell in cells],
        "places": cells if is_numeric(column) else None,
        "codes": pd.Index(cells).get_indexer(pd.Index(column)).tolist(),
        "start": start,
    }
