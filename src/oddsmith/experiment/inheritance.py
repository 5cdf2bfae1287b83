"""Lays an experiment's keys over those of the experiment that it extends."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, Place, Problems, suggest, warn
from oddsmith.experiment.schema import ExperimentFile, validate
from oddsmith.experiment.sheets import Sheet, SheetFolder
from oddsmith.experiment.tree import Node
from oddsmith.frontend.game import RULES
from oddsmith.frontend.syntax import Code
from oddsmith.ir.types import labels_in
from oddsmith.limits import Limits
from oddsmith.questions.objective import AIMS

_BY_NAME = ("params", "data", "questions", "formulas", "find")
_TEXTS = ("title", "description")
_DROPPED_UNREAD = (
    "params",
    "data",
    "questions",
    "formulas",
    "variants",
    "sweep",
    "find",
    "seeds",
    "trials",
    "keep_walks",
    "rng",
    "exact",
)


@dataclass(frozen=True)
class Layer:
    """The keys of one file, or of one call from Python."""

    keys: ExperimentFile
    nodes: dict[str, Node]
    failed: set[str]  # the keys that could not be read
    paths: tuple[Path, ...]  # its file and its sheets

    def inherited(self) -> "Layer":
        """What a file that extends this one gets of it."""
        kept = {
            key: {
                n: v for n, v in getattr(self.keys, key).items() if n not in self.keys.not_inherited
            }
            for key in ("questions", "formulas", "find")
        }
        return replace(self, keys=self.keys.model_copy(update=kept))


def read_layer(
    root: Node, limits: Limits, problems: Problems, folder: SheetFolder, path: Path | None = None
) -> Layer:
    """In the layer's keys, each path of a sheet is replaced by the sheet."""
    nodes = root.data if isinstance(root.data, dict) else {}
    if nodes:
        kept = {k: n for k, n in nodes.items() if not (k in _DROPPED_UNREAD and _is_none(n))}
        root = replace(root, data=kept)
    keys, failed = validate(ExperimentFile, root, limits, problems)
    own = [*keys.questions, *keys.find]
    for name in keys.not_inherited if failed.isdisjoint(("questions", "find")) else ():
        if name not in own:
            message = f"this file has no question or find {name!r}. {suggest(name, own, 'names')}"
            problems.add(InputError(message, nodes["not_inherited"].place))
    sheets: list[Sheet] = []

    def sheet(key: str, node: Node) -> Sheet | None:
        with problems.gather():
            sheets.append(folder.read(node, limits))
            return sheets[-1]
        failed.add(key)
        return None

    variants = [sheet("variants", s) if isinstance(s, Node) else s for s in keys.variants]
    data = {n: None if _is_none(s) else sheet("data", s) for n, s in keys.data.items()}
    keys = keys.model_copy(update={"variants": variants, "data": data})
    return Layer(keys, nodes, failed, (*([path] if path else []), *(s.path for s in sheets)))


@dataclass(frozen=True)
class Merged:
    """The keys in force after some layers."""

    values: dict[str, Any] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)  # in the params and sweeps of every layer
    paths: tuple[Path, ...] = ()

    def extended(self, layer: Layer) -> "Merged":
        """These keys with the layer's laid over them. Warns of each blank that inherits."""
        paths = tuple(dict.fromkeys((*self.paths, *layer.paths)))
        merged = Merged(dict(self.values), dict(self.places), set(self.labels), paths)
        if any(getattr(layer.keys, aim) and not _is_none(layer.nodes[aim]) for aim in AIMS):
            for aim in AIMS:  # A new objective replaces the inherited one.
                merged.values.pop(aim, None)
        for key in ExperimentFile.model_fields:  # params and setup precede what may read them
            if key in layer.nodes and key != "extends" and key not in layer.failed:
                merged._lay(key, layer.nodes[key], getattr(layer.keys, key))
        merged._drop_unfit_finds(self, layer)
        for grid in (layer.keys.params, *layer.keys.sweep):
            merged.labels.update(*(labels_in(tuple(choices.values)) for choices in grid.values()))
        return merged

    def _drop_unfit_finds(self, before: "Merged", layer: Layer) -> None:
        """An inherited find goes with what it names, and gives way to a question of its name."""
        gone = {
            name
            for key in ("params", "questions")
            for name in before.values.get(key, {}).keys() - self.values.get(key, {}).keys()
        }
        if "find" in self.values:
            self.values["find"] = {
                name: find
                for name, find in self.values["find"].items()
                if name in layer.keys.find
                or (name not in layer.keys.questions and gone.isdisjoint((find.param, *find.names)))
            }

    def _lay(self, key: str, node: Node, value: Any) -> None:
        if node.data is None or (key in RULES and not value.text.strip()):
            if self.values.get(key):
                _warn_of_blank(key, node)
        elif self._drops(key, node):
            self.values.pop(key, None)
            self.places.pop(key, None)
            if key == "questions":
                self.values.pop("formulas", None)
        else:
            if key == "repeat" and value.text.lower() == "false":
                message = "'repeat: false' does not lift the limit on turns. Write 'repeat: none'."
                warn(message, node.key_place)
            self.values[key] = self._by_name(key, node, value) if key in _BY_NAME else value
            self.places[key] = node.key_place

    def _by_name(self, key: str, node: Node, given: dict[str, Any]) -> dict[str, Any]:
        assert isinstance(node.data, dict)
        inherited = self.values.get(key, {})
        entries: dict[str, Any] = inherited | given
        for name, entry in node.data.items():
            if entry.data is None and name in inherited:
                _warn_of_blank(name, entry, can_drop=key != "params")
                entries[name] = inherited[name]
            elif key != "params" and self._drops(key, entry):
                if key == "questions":
                    self._drop_formula(name, entry, inherited)
                if key == "find" and name not in inherited:
                    advice = suggest(name, inherited, "inherited finds")
                    message = f"there is no find {name!r} to drop. {advice}"
                    raise InputError(message, entry.key_place)
                del entries[name]
        return entries

    def _drop_formula(self, name: str, entry: Node, questions: dict[str, Code]) -> None:
        """A question that is dropped takes its inherited formula with it."""
        if name not in questions:
            advice = suggest(name, questions, "inherited questions")
            raise InputError(f"there is no question {name!r} to drop. {advice}", entry.key_place)
        formulas = self.values.get("formulas", {})
        self.values["formulas"] = {n: code for n, code in formulas.items() if n != name}

    def _drops(self, key: str, node: Node) -> bool:
        """Whether this is the word `none`, and not a title or a name of the user's own."""
        if not _is_none(node):
            return False
        if key in _TEXTS:
            return key in self.values
        is_expression = key in ("repeat", "until", "formulas")
        return not (is_expression and self._defines(str(node.data).strip()))

    def _defines(self, name: str) -> bool:
        setup = self.values.get("setup", Code("")).text
        assignment = rf"(?m)^[^#\n]*\b{name} *(?:,[\w, ]*)?\)? *=(?!=)"
        return name in self.values.get("params", {}) or bool(re.search(assignment, setup))


def _is_none(node: Node) -> bool:
    return isinstance(node.data, str) and node.style != "!" and node.data.strip().lower() == "none"


def _warn_of_blank(name: str, node: Node, can_drop: bool = True) -> None:
    remedy = f"Write '{name}: none' to drop it" if can_drop else "Give it a value to change it"
    message = f"{name!r} is blank, so it keeps the value that it inherits."
    warn(f"{message} {remedy}, or remove the line to keep it.", node.key_place)
