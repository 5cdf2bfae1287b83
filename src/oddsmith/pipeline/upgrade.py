"""Brings the workflow files of a project made by release 1.0 up to date.

Only lines that the release wrote are changed, so the user's own rules and options stay.
"""

import re
import shlex
from pathlib import Path

from oddsmith.results.store.files import write_text

_OWN_RULES = "".join(
    rf'include: "workflow/rules/{stage}\.smk"\s*?\n'
    for stage in ("common", "simulate", "solve", "tabulate", "report")
)
_INSTALLED_RULES = "from oddsmith.bundle import rules_file\n\n\ninclude: rules_file()\n"
_LOGGER = (
    "# One line of progress, in place of a screenful for each of Oddsmith's jobs.\n"
    "logger: [oddsmith]\n\n"
)
_OLD_OPTIONS = (
    r"^(force-use-threads: true|rerun-triggers: \[mtime\]|max-checksum-file-size: 0"
    r"|# Paths and stamps say what is stale.*)\s*?\n"
)


def _upgraded_profile(text: str) -> str:
    if re.search(r"(?m)^logger:", text) or not re.search(_OLD_OPTIONS, text, re.MULTILINE):
        return text
    text = re.sub(_OLD_OPTIONS, "", text, flags=re.MULTILINE).replace("\n\n\n", "\n\n")
    return _LOGGER + text.replace("jobs run as threads and are", "jobs are")


def _upgraded_snakefile(text: str) -> str:
    """Only a Snakefile that includes copies of the rules needs a change."""
    upgraded, count = re.subn(_OWN_RULES, _INSTALLED_RULES, text)
    return upgraded.replace("targets.files()", "rules.oddsmith.input") if count else text


def _upgrades(folder: Path) -> dict[Path, str]:
    changes = {"Snakefile": _upgraded_snakefile, "profiles/default/config.yaml": _upgraded_profile}
    paths = {folder / name: change for name, change in changes.items() if (folder / name).is_file()}
    texts = {path: path.read_text(encoding="utf-8", errors="replace") for path in paths}
    upgraded = {path: change(texts[path]) for path, change in paths.items()}
    return {path: text for path, text in upgraded.items() if text != texts[path]}


def files_behind(folder: Path) -> list[Path]:
    return list(_upgrades(folder))


def behind_warning(paths: list[Path], folder: Path) -> str:
    return (
        f"the workflow files are behind this version of Oddsmith ({', '.join(map(str, paths))}), "
        "so an edited rule of your own may not run again. To bring them up to date, run: "
        f"oddsmith init --upgrade {shlex.quote(str(folder))}"
    )


def upgrade_project(folder: Path) -> list[Path]:
    """Returns the files that it changed."""
    upgrades = _upgrades(folder)
    for path, text in upgrades.items():
        write_text(path.resolve(), text)
    return list(upgrades)
