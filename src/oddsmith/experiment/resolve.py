"""Joins an experiment file with those that it extends, and with the project's defaults."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment.checks import MOST_SUGGESTIONS, check_sweep_size, checked
from oddsmith.experiment.discovery import experiment_files, sole_file
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.names import check_experiment_name
from oddsmith.experiment.schema import Config, ExperimentFile, Sampling, validate
from oddsmith.experiment.tree import Node, read_tree, shown_path
from oddsmith.language.game import RULES, GameText
from oddsmith.language.program import Point
from oddsmith.language.types import labels_in
from oddsmith.limits import Limits

_MERGED = ("params", "questions", "formulas")
_BESIDE_THE_GAME = {"title", "description", "seeds", "trials", "keep_walks", "rng", "sweep"}


@dataclass(frozen=True)
class _Layer:
    path: Path
    keys: ExperimentFile
    nodes: dict[str, Node]
    failed: set[str]


def load_experiment(path: Path, config: Config, limits: Limits) -> Experiment:
    problems = Problems()
    with problems.gather():
        check_experiment_name(path.stem, Place(shown_path(path)))
    with problems.gather():
        layers = _layers(path, limits, problems)
        failed = set[str]().union(*(layer.failed for layer in layers))
        if failed <= _BESIDE_THE_GAME:  # else checking the game would only repeat the errors
            experiment = _resolve(layers, config, limits, problems, "sweep" not in failed)
    problems.raise_any()
    return experiment


def _layers(path: Path, limits: Limits, problems: Problems) -> list[_Layer]:
    """The file, after all those that it extends."""
    layers: list[_Layer] = []
    while True:
        root = read_tree(path, limits)
        if not root.data:
            message = "the file is empty. An experiment needs at least 'setup' and 'questions'."
            raise InputError(message, root.place)
        keys, failed = validate(ExperimentFile, root, limits, problems)
        assert isinstance(root.data, dict)
        layers.append(_Layer(path, keys, root.data, failed))
        if not keys.extends:
            return layers[::-1]
        place = root.data["extends"].place
        path = sole_file(keys.extends, experiment_files(path.parent), place)
        if any(path.name == layer.path.name for layer in layers):
            circle = " -> ".join(map(shown_path, [*(layer.path for layer in layers), path]))
            raise InputError(f"'extends' goes in a circle: {circle}. Remove one link.", place)
        limits.check("nesting", len(layers), place)


def _resolve(
    layers: list[_Layer], config: Config, limits: Limits, problems: Problems, has_sweep: bool
) -> Experiment:
    merged: dict[str, Any] = {key: getattr(config, key) for key in Sampling.model_fields}
    places: dict[str, Place] = {}
    labels: set[str] = set()
    for layer in layers:
        for key in layer.keys.model_fields_set:
            value = getattr(layer.keys, key)
            if key not in RULES or value.text.strip():
                merged[key] = merged.get(key, {}) | value if key in _MERGED else value
                places[key] = layer.nodes[key].key_place
        for grid in (layer.keys.params, *layer.keys.sweep):
            labels.update(*(labels_in(tuple(choices.values)) for choices in grid.values()))
    keys = ExperimentFile.model_construct(**merged)
    for section, grids in (("params", [keys.params]), ("sweep", keys.sweep)):
        places |= {f"{section}.{name}": c.place for grid in grids for name, c in grid.items()}
    baseline = {name: choices.values[0] for name, choices in keys.params.items()}
    path = layers[-1].path
    draft = Experiment(
        name=path.stem,
        file=shown_path(path),
        title=keys.title or path.stem,
        description=keys.description,
        text=GameText({n: merged[n] for n in RULES if n in merged}, keys.questions, keys.formulas),
        param_types={},
        baseline=baseline,
        points=tuple(_points(baseline, keys.sweep, limits, places.get("sweep"), problems)),
        seeds=keys.seeds,
        trials=keys.trials,
        keep_walks=keys.keep_walks,
        rng=keys.rng,
        confidence=config.confidence,
        shard_trials=config.shard_trials,
        limits=limits,
    )
    return checked(draft, places, labels if has_sweep else None)


def _points(
    baseline: Point,
    grids: list[dict[str, Choices]],
    limits: Limits,
    place: Place | None,
    problems: Problems,
) -> Iterator[Point]:
    unknown = {n: choices for grid in grids for n, choices in grid.items() if n not in baseline}
    for name in islice(unknown, MOST_SUGGESTIONS):
        message = f"the sweep is over {name!r}, which is not in 'params'."
        advice = suggest(name, baseline, "params")
        problems.add(InputError(f"{message} {advice}", unknown[name].place))
    size = 0
    for grid in grids:
        known = {name: choices for name, choices in grid.items() if name in baseline}
        each = len(baseline) + sum(choices.size - 1 for choices in known.values())
        size += each * math.prod(len(choices.values) for choices in known.values())
        check_sweep_size(size, limits, place)
        for values in product(*(choices.values for choices in known.values())):
            yield baseline | dict(zip(known, values, strict=True))
