"""The page that lists every experiment's headline answers."""

from pathlib import Path

from oddsmith.report.headlines import main_answers, read_headlines
from oddsmith.report.templating import render
from oddsmith.store.files import write_text


def write_index(results_dir: Path, names: list[str]) -> None:
    experiments = {name: read_headlines(results_dir, name) for name in names}
    disagreeing = [name for name, found in experiments.items() if found and found["disagreements"]]
    page = render(
        "index.html", experiments=experiments, disagreeing=disagreeing, main_answers=main_answers
    )
    write_text(results_dir / "index.html", page)
