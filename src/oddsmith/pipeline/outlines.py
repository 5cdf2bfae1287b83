"""The outline of each experiment. A run stores them, so an idle one need not compile any game."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.caching import cached_property
from oddsmith.ir.values import fingerprint
from oddsmith.pipeline.stages import Outline
from oddsmith.results.audit.earlier import digests_of, source_names
from oddsmith.results.store.files import write_text
from oddsmith.results.store.receipts import WORK
from oddsmith.results.store.versions import code_version, software

if TYPE_CHECKING:
    from oddsmith.pipeline.targets import Targets


@dataclass(frozen=True)
class _Stored:
    key: str
    sources: dict[str, str | None]  # a digest of each file that was read
    names: list[str]
    has_own_config: bool
    outlines: dict[str, Outline]


class Outlines:
    """Takes from the stored outlines what it can, and opens the project for the rest."""

    def __init__(
        self, root: Path, results: Path, open_targets: Callable[[], "Targets"], key: str | None
    ) -> None:
        """`key` stands for the settings and the code. Without one, nothing is read or stored."""
        self.root, self.results = root, results
        self._open_targets, self._key = open_targets, key
        self._path = results / WORK / "outlines.json"
        self._opened_at = time.time_ns()
        self._stored = self._read() if key else None
        self._inputs: dict[str, list[str]] = {}
        for outline in self._stored.outlines.values() if self._stored else ():
            self._inputs |= outline.inputs

    @cached_property
    def targets(self) -> "Targets":
        return self._open_targets()

    @property
    def names(self) -> list[str]:
        """All the experiments, whatever `only` says."""
        return self._stored.names if self._stored else self.targets.names

    @property
    def selected(self) -> list[str]:
        """Those that `only` picks, or else all. Each has been validated."""
        return list(self._stored.outlines) if self._stored else self.targets.selected

    def own_config(self) -> dict[str, object]:
        is_empty = self._stored and not self._stored.has_own_config
        return {} if is_empty else self.targets.project.own_config()

    def is_stored(self, name: str) -> bool:
        return self._stored is not None and name in self._stored.outlines

    def __getitem__(self, name: str) -> Outline:
        stored = self._stored.outlines.get(name) if self._stored else None
        return stored or self.targets[name].outline

    def inputs_of(self, path: str) -> list[str]:
        """What a shard or a point's exact answers are made from: a strategy, or nothing."""
        if path in self._inputs:
            return self._inputs[path]
        return self.targets.strategy_for(str(self.results / path))

    def store(self) -> None:
        if self._stored or not self._key:
            return
        targets = {name: self.targets[name] for name in self.selected}
        read = (path for target in targets.values() for path in target.plan.experiment.sources)
        sources = digests_of(source_names(read, self.root), self.root)
        paths = (self.root / name for name, digest in sources.items() if digest)
        if any(path.stat().st_ctime_ns >= self._opened_at for path in paths):
            return  # The file may have been saved again since it was read.
        outlines = {name: target.outline for name, target in targets.items()}
        stored = _Stored(self._key, sources, self.names, bool(self.own_config()), outlines)
        write_text(self._path, json.dumps(asdict(stored)), durable=False)

    def _read(self) -> _Stored | None:
        try:
            data = json.loads(self._path.read_bytes())
            sources = data["sources"]
            if data["key"] != self._key or sources != digests_of(list(sources), self.root):
                return None
            outlines = {name: Outline(**fields) for name, fields in data.pop("outlines").items()}
            return _Stored(**data, outlines=outlines)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
        ):  # A cache may be lost or cut short.
            return None


def key_of(root: Path, settings: object, configfiles: list[str]) -> str | None:
    """A fingerprint of all that outlines depend on, apart from the content of the project's files.

    Nothing if the settings are not plain data, or the experiments cannot be listed.
    """
    try:
        listed = sorted(os.listdir(root / "config" / "experiments"))
        given = [json.dumps(settings), digests_of(configfiles, Path())]
    except (OSError, TypeError, ValueError):
        return None
    return fingerprint([os.getcwd(), str(root), listed, given, code_version("."), software()])
