"""A project's folder: its settings and its experiments."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, Place, Problems
from oddsmith.experiment.discovery import SUFFIXES, experiment_files, sole_file
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.resolve import load_experiment
from oddsmith.experiment.schema import Config, validate
from oddsmith.experiment.tree import read_tree, tree_of
from oddsmith.limits import Limits

_COMMAND_LINE = Place("--config")


class Project:
    def __init__(self, root: Path = Path("."), overrides: Mapping[str, Any] | None = None) -> None:
        """`overrides` is what Snakemake read from --config and --configfile."""
        self.root = root
        self.folder = root / "config" / "experiments"
        self.config = _read_config(root / "config" / "config.yaml", overrides or {})
        self.limits = Limits(**self.config.limits)
        self.only = self.config.only

    @cached_property
    def _paths(self) -> list[Path]:
        return experiment_files(self.folder)

    @property
    def files(self) -> dict[str, Path]:
        """Every experiment's file, by name. None of them is read."""
        return {path.stem: path for path in self._paths}

    def experiments(self) -> list[Experiment]:
        """Those that `only` picks, or else all."""
        problems = Problems()
        loaded: dict[Path, Experiment] = {}
        for name in self.only or self.files:
            with problems.gather():
                path = sole_file(name, self._paths)
                loaded[path] = load_experiment(path, self.config, self.limits)
        problems.raise_any()
        return list(loaded.values())

    def load(self, name_or_path: str) -> Experiment:
        """An experiment of the project by its name, or any YAML file by its path."""
        path = Path(name_or_path)
        is_path = path.suffix.lower() in SUFFIXES or len(path.parts) > 1
        if name_or_path in self.files or not os.path.isfile(path):
            if is_path and name_or_path not in (*self.files, *(p.name for p in self._paths)):
                raise InputError("there is no such file. Check the path.", Place(name_or_path))
            path = sole_file(name_or_path, self._paths)
        return load_experiment(path, self.config, self.limits)


def _read_config(path: Path, overrides: Mapping[str, Any]) -> Config:
    problems = Problems()
    trees = [read_tree(path, Limits())] if os.path.lexists(path) else []
    trees.append(tree_of(overrides, _COMMAND_LINE))
    settings: dict[str, Any] = {"limits": {}}
    for tree in trees:  # limits come first, as they bound the other settings
        if isinstance(tree.data, dict) and "limits" in tree.data:
            alone = replace(tree, data={"limits": tree.data["limits"]})
            settings["limits"] |= validate(Config, alone, Limits(), problems)[0].limits
    for tree in trees:
        config, _ = validate(Config, tree, Limits(**settings["limits"]), problems)
        settings |= {key: getattr(config, key) for key in config.model_fields_set - {"limits"}}
    problems.raise_any()
    return Config.model_construct(**settings)
