"""The files that travel inside a page."""

import base64
import gzip
import re
from dataclasses import dataclass, field
from pathlib import Path

from oddsmith.report.study import Study
from oddsmith.results.store.workbook import WORKBOOK_FILE

MOST_PACKED = 12_000_000  # bytes of gzip: as base64, and encoded again by mail, under 25 MB
MOST_WITH_FRACTIONS = (
    3_000_000  # bytes of CSV, which leave a page under 4 MB if they are all digits
)
_SMALL = 300_000  # bytes that are not worth saving
_LONG_FRACTION = re.compile(rb",[-0-9/]{100,}+(?=,fraction,)")  # `exact_method` follows it.


@dataclass
class Attachments:
    packed: dict[str, str] = field(default_factory=dict)  # gzip in base64, by file name
    shortened: list[str] = field(default_factory=list)  # those that lack their longest fractions
    too_large: list[str] = field(default_factory=list)


def attachments_of(study: Study, folder: Path) -> Attachments:
    """As many files as there is room for. Long fractions, the bulk of large tables, go first."""
    sizes = {name: (folder / name).stat().st_size for name in _names(study, folder)}
    is_crowded = sum(sizes.values()) > MOST_WITH_FRACTIONS
    attachments, room = Attachments(), MOST_PACKED
    for name, size in sizes.items():
        data, dropped = bytearray(), 0
        with (folder / name).open("rb") as file:
            # Text packs to a tenth at best, so more than that is not even read.
            while len(data) <= 10 * room and (lines := file.read(2**20) + file.readline()):
                if is_crowded and size > _SMALL:
                    lines, count = _LONG_FRACTION.subn(b",", lines)
                    dropped += count
                data += lines
        if len(data) > 10 * room or len(packed := gzip.compress(data, 3, mtime=0)) > room:
            attachments.too_large.append(name)
            continue
        attachments.packed[name], room = base64.b64encode(packed).decode(), room - len(packed)
        attachments.shortened += [name] * bool(dropped)
    return attachments


def _names(study: Study, folder: Path) -> list[str]:
    """The tables that have rows, those that the explorer draws first, and a small workbook."""
    tables = ["summary"] * bool(study.singles) + [f"tables/{name}" for name in study.tables]
    tables += ["found", "searched"] * bool(study.experiment.finds)
    tables += ["strategy"] * (folder / "strategy.csv").is_file()
    tables += ["comparison"] * bool(len(study.comparison)) + ["by_seed"] * bool(len(study.by_seed))
    workbook = folder / WORKBOOK_FILE  # Results of format 1 may have none.
    is_small = workbook.is_file() and workbook.stat().st_size <= _SMALL
    return [*(f"{name}.csv" for name in tables), "experiment.json", *[WORKBOOK_FILE] * is_small]
