"""Marks a report as being of an earlier version of its experiment, until it is drawn again."""

import json
from pathlib import Path

from oddsmith.report.headlines import HEADLINES_FILE, read_headlines
from oddsmith.results.store.files import write_bytes, write_text

_BODY = b"<body>\n"
_NOTICE = (
    b'<div class="alarm"><strong>These results are of an earlier version of the file.</strong> '
    b"Run <code>snakemake --cores 8</code> to bring them up to date.</div>\n"
)


def mark_as_earlier(folder: Path) -> None:
    page = folder / "report.html"
    if page.is_file() and _BODY + _NOTICE not in (content := page.read_bytes()):
        write_bytes(page, content.replace(_BODY, _BODY + _NOTICE, 1))
    headlines = read_headlines(folder.parent, folder.name)
    if headlines and not headlines.get("is_earlier"):
        headlines["is_earlier"] = True
        write_text(folder / HEADLINES_FILE, json.dumps(headlines, indent=2) + "\n")
