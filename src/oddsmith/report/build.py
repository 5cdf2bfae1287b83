"""Writes an experiment's figures, page and headlines."""

import json

from oddsmith.report.gallery import draw_gallery
from oddsmith.report.headlines import HEADLINES_FILE
from oddsmith.report.page import headlines_of, report_page
from oddsmith.report.study import Study
from oddsmith.store.files import write_bytes, write_text
from oddsmith.store.results import Results


def build_report(results: Results) -> None:
    """The same results give the same bytes. Matplotlib's settings are global: use one thread."""
    study = Study(results)
    gallery = draw_gallery(study)
    headlines = headlines_of(study, gallery)
    page = report_page(study, gallery, headlines)
    folder, files = results.folder / "figures", gallery.files
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.name not in files and not path.is_dir():
            path.unlink()
    for name, data in files.items():
        write_bytes(folder / name, data)
    write_text(results.folder / "report.html", page)
    write_text(results.folder / HEADLINES_FILE, json.dumps(headlines, indent=2) + "\n")
