"""Points chosen on the command line with `--set`."""

from dataclasses import replace

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment.checks import checked
from oddsmith.experiment.literals import read_value
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.tree import parse_tree
from oddsmith.language.program import Point
from oddsmith.language.syntax import normal_name
from oddsmith.language.types import LABEL, Value

_OPTION = Place("--set")


def point_with(experiment: Experiment, settings: list[str]) -> Point:
    """The baseline, changed by texts such as `fall=1%`."""
    problems = Problems()
    changes: Point = {}
    for setting in settings:
        with problems.gather():
            name, _, text = (part.strip() for part in setting.partition("="))
            name = normal_name(name)
            if not text:
                raise InputError(f"{setting!r} has no value. Write it as in sides=8.", _OPTION)
            if name not in experiment.baseline:
                advice = suggest(name, experiment.baseline, "params")
                raise InputError(f"unknown param {name!r}. {advice}", _OPTION)
            if name in changes:
                raise InputError(f"{name!r} is set twice. Keep one.", _OPTION)
            changes[name] = _value(experiment, name, text)
    problems.raise_any()
    return experiment.baseline | changes


def _value(experiment: Experiment, name: str, text: str) -> Value:
    is_label = experiment.param_types[name] == LABEL
    if is_label and text.isprintable() and not text.startswith(("'", '"')):
        return text  # the shell has taken the quotes that a file would need for {n}d6 or 10
    limits = experiment.limits
    return read_value(parse_tree(text, f"--set {name}", limits), limits)


def at_point(experiment: Experiment, point: Point) -> Experiment:
    """The experiment with that point as its baseline and only point."""
    return checked(replace(experiment, baseline=point, points=(point,)), {})
