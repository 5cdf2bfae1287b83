"""Tells whether stored results are of an earlier version of their experiment's file."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oddsmith.errors import OddsmithError
from oddsmith.ir.values import fingerprint
from oddsmith.results.store.files import write_text
from oddsmith.results.store.receipts import WORK, digest_of

_CODE = ("rules", "questions", "formulas")
_NO_PART_OF_A_VERSION = (
    *("format", "file", "software", "methods", "limits", "shard_trials"),
    "sweep_order",  # It changes no answer, and version 1.0 did not store it.
)


def project_root(results: Path) -> Path:
    """The folder that holds `results`, if that has experiments, and else the current one."""
    return results.parent if (results.parent / "config" / "experiments").is_dir() else Path()


def version_of(document: dict[str, Any]) -> str:
    """A fingerprint of what an experiment says, wherever in its files it says it."""
    kept = {key: value for key, value in document.items() if key not in _NO_PART_OF_A_VERSION}
    texts = {key: [[n, code["text"]] for n, code in document[key].items()] for key in _CODE}
    return fingerprint(kept | texts)


def stored_version(folder: Path) -> str | None:
    """Nothing if the folder has no experiment.json that can be read."""
    try:
        return version_of(json.loads((folder / "experiment.json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def record_sources(version: str, sources: Iterable[Path], root: Path, results: Path) -> None:
    """Note that these files gave this version, as the command line may have had a part in it."""
    text = json.dumps(digests_of(source_names(sources, root), root))
    path = _record_path(results, version)
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(path, text, durable=False)


def is_earlier(name: str, results: Path, root: Path) -> bool:
    """False where there is nothing to compare: no results, or no file of that name."""
    version = stored_version(results / name)
    if version is None or _are_sources_unchanged(_record_path(results, version), root):
        return False
    from oddsmith.experiment.document import to_document  # An idle run never needs the compiler.
    from oddsmith.experiment.project import Project

    try:
        project = Project(root)
        return name in project.files and version_of(to_document(project.load(name))) != version
    except OddsmithError:  # The file could be read when the results were made.
        return True


def _record_path(results: Path, version: str) -> Path:
    return results / WORK / "sources" / f"{version}.json"


def source_names(sources: Iterable[Path], root: Path) -> list[str]:
    """The project's settings and these files, as paths from its folder."""
    return [os.path.relpath(path, root) for path in (root / "config" / "config.yaml", *sources)]


def digests_of(names: list[str], root: Path) -> dict[str, str | None]:
    return {name: digest_of(root / name) if (root / name).is_file() else None for name in names}


def _are_sources_unchanged(record: Path, root: Path) -> bool:
    try:
        recorded = json.loads(record.read_bytes())
        return bool(recorded == digests_of(list(recorded), root))
    except (OSError, ValueError, TypeError):  # The record is a cache, and may be lost or cut short.
        return False
