"""Writes an experiment's figures, page and headlines."""

import json
from pathlib import Path
from typing import Protocol

from oddsmith.process import raised_limits
from oddsmith.report.explorer import explorer_of
from oddsmith.report.gallery import draw_gallery
from oddsmith.report.headlines import HEADLINES_FILE
from oddsmith.report.page import headlines_of, report_page
from oddsmith.report.study import Study
from oddsmith.results.store.files import write_bytes, write_text
from oddsmith.results.store.results import StoredResults


class InFolder(Protocol):
    """Stored results, such as a project's script gets from `oddsmith.load`."""

    @property
    def folder(self) -> Path: ...


@raised_limits
def build_report(results: InFolder) -> None:
    """The same results give the same bytes."""
    study = Study(StoredResults(results.folder.name, results.folder.parent))
    gallery = draw_gallery(study)
    headlines = headlines_of(study, gallery)
    page = report_page(study, gallery, headlines, explorer_of(study, results.folder))
    folder, files = results.folder / "figures", gallery.files
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.name not in files and not path.is_dir():
            path.unlink()
    for name, data in files.items():
        write_bytes(folder / name, data)
    write_text(results.folder / "report.html", page)
    write_text(results.folder / HEADLINES_FILE, json.dumps(headlines, indent=2) + "\n")
