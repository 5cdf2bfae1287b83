"""Receipts tie files to the plan that they were made for, by their content alone."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from oddsmith.results.store.files import write_text

WORK = ".work"  # in the results folder: caches, receipts and logs, all of which can be deleted


@dataclass(frozen=True)
class Receipt:
    """Covers the files in `folder` that match the patterns, apart from hidden ones."""

    path: Path
    plan: str  # a fingerprint of all that the files depend on
    folder: Path
    patterns: tuple[str, ...]

    def holds(self) -> bool:
        """Whether the files are those, and only those, that were made for this plan."""
        return self.path.is_file() and self.path.read_bytes() == self._text().encode()

    def write(self) -> None:
        """It replaces those of other plans, whose names differ only after the first dot."""
        for other in self.path.parent.glob(f"{self.path.name.partition('.')[0]}.*.json"):
            other.unlink(missing_ok=True)
        write_text(self.path, self._text(), durable=False)

    def files(self) -> list[Path]:
        found = (path for pattern in self.patterns for path in self.folder.glob(pattern))
        return sorted(path for path in found if path.is_file() and not path.name.startswith("."))

    def _text(self) -> str:
        digests = {str(path.relative_to(self.folder)): digest_of(path) for path in self.files()}
        return json.dumps({"plan": self.plan, "files": digests}, indent=1)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
