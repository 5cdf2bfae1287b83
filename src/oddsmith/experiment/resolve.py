"""Makes an `Experiment` from a file and those that it extends, and from Python data."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, OddsmithError, Place, Problems
from oddsmith.experiment.checks import checked
from oddsmith.experiment.discovery import experiment_files, sole_file
from oddsmith.experiment.draft import Draft
from oddsmith.experiment.inheritance import Layer, Merged, read_layer
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.names import check_experiment_name
from oddsmith.experiment.near_labels import warn_of_near_labels
from oddsmith.experiment.python_data import PYTHON, tree_of_keys
from oddsmith.experiment.schema import Config
from oddsmith.experiment.sheets import SheetFolder
from oddsmith.experiment.tree import read_tree
from oddsmith.experiment.variants import warn_of_near_params
from oddsmith.experiment.yaml_text import shown_path
from oddsmith.limits import Limits

_BESIDE_THE_GAME = {
    "title",
    "description",
    "seeds",
    "trials",
    "keep_walks",
    "rng",
    "exact",
    "sweep",
}


@dataclass(frozen=True)
class Definition:
    """A checked experiment with the keys that define it, so that more can be laid over them."""

    experiment: Experiment
    merged: Merged
    config: Config
    root: Path  # of the project, from which a sheet that is named in Python is found

    def extended(
        self, keys: Mapping[str, Any], picks: Mapping[str, list[str]] | None = None
    ) -> "Definition":
        """As a file with these keys that extends this experiment. No file is read again.

        `picks` names the variants to keep, by column.
        """
        if "extends" in keys:
            raise InputError("this already extends an experiment. Leave out 'extends'.", PYTHON)
        known, problems = self.experiment, Problems()
        layers = [_python_layer(keys, known.limits, problems, self.root)]
        start = _Start(known.name, known.file, self.merged, self.config, self.root)
        defined = _define(start, layers, picks or {}, problems)
        if known.objective is None:
            return defined
        return replace(defined, experiment=replace(defined.experiment, strategies=known.strategies))


@dataclass(frozen=True)
class _Start:
    """What the layers of an experiment are laid over."""

    name: str
    file: str
    merged: Merged
    config: Config
    root: Path


def define(path: Path | None, keys: Mapping[str, Any], config: Config, root: Path) -> Definition:
    """The experiment of a file, of keys given in Python, or of a file with keys laid over it."""
    problems, limits = Problems(), Limits(**config.limits)
    name, file = (path.stem, shown_path(path)) if path else ("game", PYTHON.file)
    with problems.gather():
        check_experiment_name(name, Place(file))
    layers: list[Layer] = []
    try:
        layers += _layers(path, limits, problems) if path else []
        layers += [_python_layer(keys, limits, problems, root)] if keys else []
    except OddsmithError as error:
        problems.add(error)
        problems.raise_any()
    return _define(_Start(name, file, Merged(), config, root), layers, {}, problems)


def _python_layer(keys: Mapping[str, Any], limits: Limits, problems: Problems, root: Path) -> Layer:
    return read_layer(tree_of_keys(keys, limits), limits, problems, SheetFolder(root, root))


def _sheet_folder(path: Path) -> SheetFolder:
    """A file's project is the nearest folder above it that has config/experiments."""
    above = Path(os.path.abspath(path)).parents
    projects = (folder for folder in above if (folder / "config" / "experiments").is_dir())
    return SheetFolder(path.parent, next(projects, path.parent))


def _layers(path: Path, limits: Limits, problems: Problems) -> list[Layer]:
    """The file, after all those that it extends."""
    paths: list[Path] = []
    layers: list[Layer] = []
    while True:
        root = read_tree(path, limits)
        if not root.data:
            message = "the file is empty. An experiment needs at least 'setup' and 'questions'."
            raise InputError(message, root.place)
        paths.append(path)
        layer = read_layer(root, limits, problems, _sheet_folder(path), path)
        layers.append(layer.inherited() if layers else layer)
        if not layer.keys.extends:
            return layers[::-1]
        place = layer.nodes["extends"].place
        path = sole_file(layer.keys.extends, experiment_files(path.parent), place)
        if any(path.name == earlier.name for earlier in paths):
            circle = " -> ".join(map(shown_path, [*paths, path]))
            raise InputError(f"'extends' goes in a circle: {circle}. Remove one link.", place)
        limits.check("nesting", len(layers), place)


def _define(
    start: _Start, layers: list[Layer], picks: Mapping[str, list[str]], problems: Problems
) -> Definition:
    merged = start.merged
    failed = set[str]().union(*(layer.failed for layer in layers))
    with problems.gather():
        if failed <= _BESIDE_THE_GAME:  # else checking the game would only repeat the errors
            for layer in layers:
                merged = merged.extended(layer)
            draft = Draft(merged, start.config)
            unchecked = draft.experiment(start.name, start.file, picks, problems)
            labels = None if "sweep" in failed else draft.labels
            experiment = checked(unchecked, draft.places, labels)
            if any(layer.keys.variants for layer in layers):
                warn_of_near_params(draft.sets, draft.defaults, draft.words)
            if any(layer.keys.sweep or layer.keys.variants for layer in layers):
                warn_of_near_labels(experiment, draft.changes)
    problems.raise_any()
    return Definition(experiment, draft.merged, start.config, start.root)
