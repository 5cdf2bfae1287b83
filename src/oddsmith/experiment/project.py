"""A project's folder: its settings and its experiments."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from oddsmith.bundle import bundled
from oddsmith.caching import cached_property
from oddsmith.errors import InputError, Place, Problems, warn
from oddsmith.experiment.discovery import SUFFIXES, experiment_files, sole_file
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.names import folded
from oddsmith.experiment.python_data import PYTHON
from oddsmith.experiment.resolve import Definition, define
from oddsmith.experiment.schema import Config, Sampling
from oddsmith.experiment.settings import COMMAND_LINE, numbers_in, read_own_keys, read_settings
from oddsmith.limits import Limits

_MOST_NAMED = 5


class Project:
    def __init__(
        self,
        root: Path = Path("."),
        overrides: Mapping[str, Any] | None = None,
        *,
        typed: Sequence[str] | None = None,
        configfiles: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        """`overrides` is Snakemake's merged config.

        `typed` holds the `key=value` texts of --config, and `configfiles` the files that Snakemake
        read, in its order. They give each value its line and its exact spelling.
        """
        self.root = root
        self.folder = root / "config" / "experiments"
        self._config_file = root / "config" / "config.yaml"
        self._settings = read_settings(self._config_file, overrides or {}, typed, configfiles)
        self.config = self._settings.config
        self.limits = Limits(**self.config.limits)
        self.only = self.config.only

    def own_config(self) -> dict[str, Any]:
        """The user's own keys in config/config.yaml, read as Snakemake reads a config file."""
        if self._settings.sources.keys() <= Config.model_fields.keys():
            return {}
        return read_own_keys(self._config_file) if self._config_file.is_file() else {}

    @cached_property
    def _paths(self) -> list[Path]:
        return experiment_files(self.folder)

    @property
    def files(self) -> dict[str, Path]:
        """Every experiment's file, by name. None of them is read."""
        return {path.stem: path for path in self._paths}

    def experiments(self) -> list[Experiment]:
        """Those that `only` picks, or else all."""
        self._refuse_lost_name()
        problems = Problems()
        loaded: dict[Path, Definition] = {}
        for name in self.only or self.files:
            with problems.gather():
                path = sole_file(name, self._paths)
                loaded[path] = define(path, {}, self.config, self.root)
        problems.raise_any()
        experiments = [definition.experiment for definition in loaded.values()]
        self._flag_params(experiments)
        self._warn_of_unused_defaults(list(loaded.values()))
        return experiments

    def _refuse_lost_name(self) -> None:
        """Snakemake reads only=007 as the number 7. Without the text, the name is in doubt."""
        if type(number := self._settings.untraced.get("only")) in (int, float):
            for name in self.files:
                if name != str(number) and number in numbers_in(name):
                    message = (
                        f"'only' arrived as the number {number}, which may have been {name!r}."
                    )
                    advice = f"Write the name in a list, as in 'only=[{name}]'."
                    raise InputError(f"{message} {advice}", COMMAND_LINE)

    def _flag_params(self, experiments: list[Experiment]) -> None:
        """A param in the config changes nothing. In a file, the key may be the user's own."""
        owners = {name: one for one in reversed(experiments) for name in one.param_types}
        for key, node in self._settings.sources.items():
            names = list(node.data) if key == "params" and isinstance(node.data, dict) else [key]
            for name in (n for n in names if n in owners and key not in Config.model_fields):
                owner = owners[name]
                message = (
                    f"{name!r} is a param of {owner.name!r}, and the config does not set params. "
                    f"Change it under 'params' or 'sweep' in {owner.file}, or try a value with: "
                    f"oddsmith solve {shlex.quote(owner.name)} --set {name}=VALUE"
                )
                if node.key_place == COMMAND_LINE:
                    raise InputError(message, COMMAND_LINE)
                warn(message, node.key_place)

    def _warn_of_unused_defaults(self, definitions: list[Definition]) -> None:
        for key in Sampling.model_fields:
            node = self._settings.sources.get(key)
            names = [one.experiment.name for one in definitions if key in one.merged.values]
            if names and node and node.data is not None and node.place.file == COMMAND_LINE.file:
                shown = ", ".join(names[:_MOST_NAMED]) + (", ..." if names[_MOST_NAMED:] else "")
                message = f"--config {key} is ignored where an experiment sets its own: {shown}."
                warn(f"{message} Change or remove {key!r} in the experiment's file.")

    def load(self, name_or_path: str) -> Experiment:
        """An experiment of the project by its name, or any YAML file by its path."""
        path = self._find(name_or_path, self._paths)
        return define(path, {}, self.config, self.root).experiment

    def define(
        self, base: str | os.PathLike[str] | None = None, keys: Mapping[str, Any] | None = None
    ) -> Definition:
        """An experiment from Python data with a file's keys, alone or extending `base`.

        `base`, or else the key `extends`, is a path, or the name of an experiment of the project
        or of a bundled one. The project's own comes first.
        """
        keys = dict(keys or {})
        if (parent := keys.pop("extends", None)) is not None and base is not None:
            raise InputError("two experiments to extend are named. Leave out 'extends'.", PYTHON)
        if (base := parent if base is None else base) is None:
            return define(None, keys, self.config, self.root)
        if not isinstance(base, str | os.PathLike):
            raise InputError("name the experiment to extend, or give its path.", PYTHON)
        taken = {folded(name) for name in self.files}
        folders = (bundled() / "config" / part for part in ("experiments", "examples"))
        others = [p for f in folders for p in experiment_files(f) if folded(p.stem) not in taken]
        path = self._find(os.fspath(base), self._paths + others)
        return define(path, keys, self.config, self.root)

    def _find(self, name_or_path: str, known: list[Path]) -> Path:
        path = Path(name_or_path)
        if name_or_path not in self.files and os.path.isfile(path):
            return path
        is_path = path.suffix.lower() in SUFFIXES or len(path.parts) > 1
        if is_path and not any(name_or_path in (other.stem, other.name) for other in known):
            raise InputError("there is no such file. Check the path.", Place(name_or_path))
        return sole_file(name_or_path, known)
