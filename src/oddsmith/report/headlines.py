"""The headline answers that a report leaves for the index and the terminal."""

import json
from pathlib import Path
from typing import NotRequired, TypedDict

from oddsmith.errors import printable

HEADLINES_FILE = "headlines.json"
_MOST_LINES = 6


class Headline(TypedDict):
    question: str
    asked: str
    text: str
    is_table: bool
    disagrees: bool


class Cover(TypedDict):
    """The picture that stands for an experiment in the index."""

    file: str  # among its figures
    caption: str


class Headlines(TypedDict):
    title: str
    description: str
    baseline: str
    answers: list[Headline]
    disagreements: list[str]  # at any point
    failed_formulas: list[str]
    figures: list[str]
    cover: NotRequired[Cover | None]
    is_earlier: NotRequired[bool]  # the experiment has changed since the report was drawn


def read_headlines(results_dir: Path, name: str) -> Headlines | None:
    """Nothing if the experiment has no report yet, or one that this version cannot read."""
    try:
        found: Headlines = json.loads((results_dir / name / HEADLINES_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    is_whole = isinstance(found, dict) and found.keys() >= Headlines.__required_keys__
    return found if is_whole else None


def main_answers(headlines: Headlines) -> list[Headline]:
    """The single numbers, or the tables of an experiment that asks for nothing else."""
    answers = headlines["answers"]
    return [answer for answer in answers if not answer["is_table"]] or answers


def headline_text(results_dir: Path, names: list[str]) -> str:
    """The lines that end a run which drew the reports of these experiments."""
    lines, disagreeing = [], []
    for name in names:
        headlines = read_headlines(results_dir, name)
        if headlines is None:
            lines.append(f"{name}: not run yet")
            continue
        lines.append(name if headlines["title"] == name else f"{name}: {headlines['title']}")
        answers = main_answers(headlines)
        lines += [f"  {answer['question']}: {answer['text']}" for answer in answers[:_MOST_LINES]]
        if len(answers) > _MOST_LINES:
            lines.append(f"  ... and {len(answers) - _MOST_LINES} more in the report")
        lines += [f"  The formula for {failed} fails." for failed in headlines["failed_formulas"]]
        lines += [f"  !! DISAGREES: {line}" for line in headlines["disagreements"][:_MOST_LINES]]
        if headlines["disagreements"]:
            disagreeing.append(name)
    lines.append("")
    if disagreeing:
        listed = ", ".join(disagreeing)
        lines.append(f"!! Simulation and exact answer DISAGREE in {listed}. Run oddsmith verify.")
    page = results_dir / "index.html"
    if len(names) == 1 or not page.is_file():
        page = results_dir / names[0] / "report.html"
    lines.append(f"Results are in {results_dir}. Open {page}")
    return "\n".join(map(printable, lines))
