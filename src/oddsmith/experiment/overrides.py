"""Points chosen with `--set` on the command line, or with values from Python."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment.checks import checked
from oddsmith.experiment.dice_values import are_notation
from oddsmith.experiment.field_params import record_of, with_fields
from oddsmith.experiment.fields import MOST_TRIALS
from oddsmith.experiment.literals import read_count, read_value
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.names import param_name
from oddsmith.experiment.near_labels import warn_of_near_labels
from oddsmith.experiment.python_data import tree_of
from oddsmith.experiment.tree import Node, parse_tree
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import LABEL, NOTHING, Value
from oddsmith.limits import Limits

_OPTION = Place("--set")


def point_with(experiment: Experiment, settings: list[str]) -> Point:
    """The baseline, changed by texts such as `fall=1%`."""
    problems = Problems()
    changes: Point = {}
    for setting in settings:
        with problems.gather():
            name, _, text = (part.strip() for part in setting.partition("="))
            name = param_name(name)
            if not text:
                raise InputError(f"{setting!r} has no value. Write it as in sides=8.", _OPTION)
            _need_param(experiment, name, _OPTION)
            if name in changes:
                raise InputError(f"{name!r} is set twice. Keep one.", _OPTION)
            changes[name] = _value(experiment, name, text)
    problems.raise_any()
    return changed_point(experiment, changes)


def point_of(experiment: Experiment, values: Mapping[str, Any]) -> Point:
    """The baseline, changed by Python values such as `{"fall": 0.01}`."""
    problems = Problems()
    changes: Point = {}
    for name, data in values.items():
        with problems.gather():
            changes[param_name(str(name))] = param_value(experiment, str(name), data)
    problems.raise_any()
    return changed_point(experiment, changes)


def changed_point(experiment: Experiment, changes: Point) -> Point:
    """The baseline with the params of each variant that is named, and then the other changes."""
    point = dict(experiment.baseline)
    for one in experiment.variants:
        if one.column in changes:
            point |= experiment.variant(one.column, changes[one.column])
    return with_fields(point | changes)


def _variant_name(experiment: Experiment, column: str, text: str, place: Place | None) -> str:
    (names,) = (one.names for one in experiment.variants if one.column == column)
    if text not in names:
        advice = suggest(text, names, f"names for {column!r}")
        raise InputError(f"there is no {column} {text[:60]!r}. {advice}", place)
    return text


def param_value(experiment: Experiment, name: str, data: Any) -> Value:
    """A Python value as that param's. A label param takes a string as it is."""
    _need_param(experiment, name := param_name(name), None)
    if name not in experiment.param_types:
        return _variant_name(experiment, name, str(data), None)
    if isinstance(data, str) and _is_none(experiment, name, data):
        return NOTHING
    node = tree_of(data, Place(f"<params.{name}>"), experiment.limits)
    if experiment.param_types[name] == LABEL and isinstance(data, str):
        node = replace(node, style="!")
    value = read_value(node, experiment.limits)
    if type(value) is int and are_notation([p[name] for p in experiment.points], experiment.limits):
        return str(value)
    return value


def _is_none(experiment: Experiment, name: str, text: str) -> bool:
    """Whether it is a null as the tables show it."""
    return text == str(NOTHING) and experiment.param_types[name].has_nulls


def _need_param(experiment: Experiment, name: str, place: Place | None) -> None:
    if name in experiment.data:
        raise InputError(f"{name!r} is data, not a param. Edit its sheet, or name another.", place)
    for field in (other for other in experiment.baseline if record_of(other) == name):
        message = f"{name!r} cannot be set whole, as {field!r} is a param of its own."
        raise InputError(f"{message} Set that, or edit the file.", place)
    if name not in experiment.baseline:
        advice = suggest(name, experiment.baseline, "params")
        raise InputError(f"unknown param {name[:60]!r}. {advice}", place)


def _value(experiment: Experiment, name: str, text: str) -> Value:
    if name not in experiment.param_types:
        return _variant_name(experiment, name, text, _OPTION)
    if _is_none(experiment, name, text):
        return NOTHING
    is_label = experiment.param_types[name] == LABEL
    if is_label and text.isprintable() and not text.startswith(("'", '"')):
        return text  # the shell has taken the quotes that a file would need for {n}d6 or 10
    limits = experiment.limits
    return read_value(parse_tree(text, f"--set {name}", limits), limits)


def at_point(experiment: Experiment, point: Point) -> Experiment:
    """The experiment with that point as its baseline and only point."""
    chosen = checked(replace(experiment, baseline=point, points=(point,)), {})
    warn_of_near_labels(chosen, new_values(experiment, point))
    return chosen


def new_values(experiment: Experiment, changes: Point) -> list[tuple[str, Value, None]]:
    """The changes that no point of the experiment has, as `warn_of_near_labels` takes them."""
    return [
        (name, value, None)
        for name, value in changes.items()
        if all(point[name] != value for point in experiment.points)
    ]


def sweep_with(experiment: Experiment, settings: list[str]) -> Experiment:
    """The whole sweep, with what the settings name fixed at every point."""
    baseline = at_point(experiment, point_with(experiment, settings)).baseline
    named = {param_name(setting.partition("=")[0].strip()) for setting in settings}
    changes = {name: baseline[name] for name in named}
    picked = [one.column for one in experiment.variants if one.column in named]
    points = [p | changes for p in experiment.points if all(p[c] == baseline[c] for c in picked)]
    return checked(replace(experiment, baseline=baseline, points=tuple(points)), {})


def trials_of(text: str, option: str, limits: Limits) -> int:
    """A number of trials typed after an option, such as 100_000 or 1e6."""
    return read_count(Node(text, Place(option)), limits, "a number of trials", 1, MOST_TRIALS)
