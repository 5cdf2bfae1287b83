"""How a diff shows in a notebook, and as text."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from oddsmith.api.display import Grid, View
from oddsmith.questions.question import Question
from oddsmith.report.digits import amount, counted, number, with_interval
from oddsmith.report.study import Row, clip, value_text

_MOST_ROWS = 12  # of a table question
_NOTHING = "–"


def view(data: dict[str, Any], questions: Mapping[str, Question], confidence: float) -> View:
    """`data` is what `Diff.to_dict` gives."""
    changes, lead = data["changes"], []
    if not changes:
        lead.append("The rules and the params are the same.")
    if data["answers"]:
        games = (
            f"{counted(data['trials'], 'game')} from each of {counted(len(data['seeds']), 'seed')}"
        )
        lead.append(
            f"A change is B less A, for a probability in percentage points. Simulated changes pair "
            f"{games}, with {confidence * 100:g}% intervals."
        )
    if data["is_baseline_only"]:
        lead.append("These are the answers at the baseline. --sweep compares each shared point.")
    code: dict[str, str] = {}
    for change in changes:
        title, lines = _code_lines(change)
        code[title] = "\n".join([*filter(None, [code.get(title)]), *lines])
    singles = [row for row in data["answers"] if not row["at"]]
    grids = [_answer_grid(singles, questions, "")] if singles else []
    tables = (row for row in data["answers"] if row["at"])
    for (variant, name), rows in groupby(tables, lambda row: (row["variant"], row["question"])):
        grids.append(_answer_grid(list(rows), questions, _labelled(name, variant)))
    if data["found"]:
        grids.append(Grid([["find", "A", "B", "change"], *map(_found_cells, data["found"])]))
    notes = [
        f"{_labelled(row['find'], row['variant'])} in {sides}: {note}"
        for row in data["found"]
        for sides, note in _notes(row).items()
        if note
    ]
    return View(
        f"From A, {data['a']}, to B, {data['b']}", lead, grids, code, notes + data["unshared"]
    )


def _notes(row: Row) -> dict[str, str | None]:
    a, b = row["note_a"], row["note_b"]
    return {"both": a} if a == b else {"A": a, "B": b}


def _code_lines(change: Row) -> tuple[str, list[str]]:
    """A heading, and the lines under it."""
    if change["a_line"] is None and change["b_line"] is None:
        a, b = ("(none)" if change[side] is None else clip(change[side], 300) for side in "ab")
        return change["part"], [f"{change['name']}: {a} → {b}"]
    name = f"{change['name']}: " if change["name"] else ""
    return change["part"], [
        f"{sign} line {change[f'{side}_line']}: {name}{change[side]}"
        for sign, side in zip("-+", "ab", strict=True)
        if change[side] is not None
    ]


def _labelled(name: str, variant: str | None) -> str:
    return f"{name} ({variant})" if variant else name


def _answer_grid(rows: list[Row], questions: Mapping[str, Question], caption: str) -> Grid:
    note, shown = "", rows
    if caption and not any(map(_size, rows)):
        return Grid([], f"{caption}: no change in its {counted(len(rows), 'row')}.")
    if caption and len(rows) > _MOST_ROWS:
        largest = sorted(range(len(rows)), key=lambda at: -_size(rows[at]))[:_MOST_ROWS]
        shown = [rows[at] for at in sorted(largest)]
        note = f"The largest changes of {len(rows):,} rows. See --json or answers()."
    lines = [[*(rows[0]["at"] or ["question"]), "A", "B", "exact change", "simulated change"]]
    for row in shown:
        labels = [*map(value_text, row["at"].values())] or [
            _labelled(row["question"], row["variant"])
        ]
        lines.append(labels + _answer_cells(row, questions[row["question"]].is_chance))
    return Grid(lines, caption and f"{caption}:", note)


def _size(row: Row) -> float:
    """An answer that only one side has counts as the largest change."""
    if all(row[f"{kind}_{side}"] is None for kind in ("exact", "estimate") for side in "ab"):
        return 0
    change = row["estimate"] if row["exact"] is None else row["exact"]
    return float("inf") if change is None else abs(change)


def _answer_cells(row: Row, is_chance: bool) -> list[str]:
    cells, scale = [], 100 if is_chance else 1
    for side in "ab":
        exact, estimate = row[f"exact_{side}"], row[f"estimate_{side}"]
        rough = _NOTHING if estimate is None else f"about {amount(estimate, is_chance)}"
        cells.append(rough if exact is None else amount(exact, is_chance))
    cells.append(_NOTHING if row["exact"] is None else _signed(row["exact"] * scale))
    if row["ci_low"] is None:
        return [*cells, _NOTHING if row["estimate"] is None else _signed(row["estimate"] * scale)]
    estimate, low, high = (row[name] * scale for name in ("estimate", "ci_low", "ci_high"))
    return [*cells, "+" * (estimate > 0) + with_interval(estimate, low, high, False)]


def _signed(change: float) -> str:
    return "+" * (change > 0) + number(change)


def _found_cells(row: Row) -> list[str]:
    cells = [_labelled(row["find"], row["variant"])]
    for side in "ab":
        value, relation = row[f"value_{side}"], "=" if row[f"method_{side}"] == "exact" else "≈"
        cells.append(
            _NOTHING if value is None else f"{row[f'param_{side}']} {relation} {number(value, 6)}"
        )
    return [*cells, _NOTHING if row["difference"] is None else _signed(row["difference"])]
