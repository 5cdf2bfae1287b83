"""The page that shows every experiment with its picture and its headline answers."""

import base64
from pathlib import Path

from oddsmith.report.headlines import Headline, Headlines, main_answers, read_headlines
from oddsmith.report.templating import render
from oddsmith.results.store.files import write_bytes

INDEX_FILE = "index.html"
_MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml"}


def write_index(results_dir: Path, names: list[str]) -> None:
    """A page that is already right is left alone."""
    experiments = {name: read_headlines(results_dir, name) for name in names}
    page = render(
        INDEX_FILE,
        experiments=dict(sorted(experiments.items(), key=lambda item: item[1] is None)),
        covers={name: _cover(results_dir / name, found) for name, found in experiments.items()},
        disagreeing=[n for n, found in experiments.items() if found and found["disagreements"]],
        tabulated=[name for name in names if (results_dir / name / "experiment.json").is_file()],
        card_answers=_card_answers,
    ).encode()
    path = results_dir / INDEX_FILE
    if not path.is_file() or path.read_bytes() != page:
        write_bytes(path, page, durable=False)


def _card_answers(headlines: Headlines) -> list[Headline]:
    """The first value that a find found comes second, where the card shows it."""
    answers = main_answers(headlines)
    finds = [answer for answer in answers[1:] if answer["asked"].startswith("find ")][:1]
    return [*answers[:1], *finds, *(answer for answer in answers[1:] if answer not in finds)]


def _cover(folder: Path, headlines: Headlines | None) -> str:
    """The picture as a data address, so that the page is one file. Empty if there is none."""
    if not (cover := headlines and headlines.get("cover")):
        return ""
    path = folder / "figures" / Path(cover["file"]).name
    if path.suffix not in _MEDIA_TYPES or not path.is_file():
        return ""
    return f"data:{_MEDIA_TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
