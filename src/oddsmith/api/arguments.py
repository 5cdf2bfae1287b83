"""Checks the API's arguments, and turns them into points, seeds and trials."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from oddsmith.errors import InputError, suggest, warn
from oddsmith.experiment.checks import checked
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.names import param_name
from oddsmith.experiment.near_labels import warn_of_near_labels
from oddsmith.experiment.overrides import (
    changed_point,
    new_values,
    param_value,
    point_of,
    point_with,
)
from oddsmith.experiment.resolve import Definition
from oddsmith.frontend.syntax import normal_name
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import LABEL, labels_in
from oddsmith.ir.values import describe_point

Params: TypeAlias = Mapping[str, Any]
Sweep: TypeAlias = Params | Sequence[Params]
Wholes: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
_MOST_POINTS_LISTED = 8
_DICT_EXAMPLES = {
    "params": "{'sides': 8}",
    "questions": "{'win': 'probability(step >= 60)'}",
    "formulas": "{'top': '1 / sides'}",
    "find": "{'best': {'param': 'n', 'from': 1, 'to': 9, 'maximize': 'win'}}",
    "sweep": "{'sides': [4, 6]}",
}


def check_shapes(keys: Params) -> None:
    """Refuse what is not a dict, with a remedy in Python and not in YAML."""
    for key, example in _DICT_EXAMPLES.items():
        value = keys.get(key)
        is_dropped = key == "find" and value == "none"
        grids = value if key == "sweep" and isinstance(value, list | tuple) else [value]
        if (
            value is not None
            and not is_dropped
            and not all(isinstance(grid, Mapping) for grid in grids)
        ):
            raise InputError(f"{key!r} takes a dict, as in {key}={example}.")


def warn_of_unread(experiment: Experiment, names: Iterable[str]) -> None:
    """A misspelt param makes a new one, and leaves the one that was meant as it was."""
    text = experiment.text
    codes = (*text.rules.values(), *text.questions.values(), *text.formulas.values())
    labels = labels_in(tuple(value for point in experiment.points for value in point.values()))
    words = set(re.findall(r"\w+", normal_name(" ".join([*(c.text for c in codes), *labels]))))
    for name in map(str, names):
        if normal_name(name) not in words:
            read = words & experiment.baseline.keys()
            advice = suggest(name, read, "params") if read else "Leave it out."
            warn(f"nothing reads the param {name!r}, so it changes no answer. {advice}")


def joined_params(experiment: Experiment, params: Params | None, keywords: Params) -> Point:
    """The values given in `params={...}` and as keywords, together and not yet read."""
    if params is not None and not isinstance(params, Mapping):
        if "params" not in experiment.baseline:
            raise InputError("'params' takes a dict, as in params={'sides': 8}.")
        params = {"params": params}
    values = {param_name(str(name)): value for name, value in (params or {}).items()}
    keywords = {param_name(name): value for name, value in keywords.items()}
    for name in values.keys() & keywords.keys():
        raise InputError(f"{name!r} is given twice. Keep one.")
    return values | dict(keywords)


def changes_of(experiment: Experiment, values: Params) -> Point:
    """The values as those params hold them."""
    point = point_of(experiment, values)
    for name in values:
        if isinstance(point[name], tuple) and experiment.param_types[name].is_single:
            raise InputError(
                f"{name!r} takes one value here. For several, solve or simulate with "
                f"sweep={{{name!r}: [...]}}."
            )
    return {name: point[name] for name in values}


def chosen(
    definition: Definition, values: Params, keys: Params, first_variants: bool = False
) -> Experiment:
    """The experiment with those keys of a file, and with those params fixed at every point.

    Of a set of variants that is named in the values or the sweep, only those named are kept.
    With `first_variants`, only the first of each other set is.
    """
    keys = {key: value for key, value in keys.items() if value is not None}
    if keys.keys() & {"variants", "data"}:  # They change which params there are, and their types.
        base = definition.extended({key: keys[key] for key in keys if key != "sweep"})
        return chosen(base, values, {key: keys[key] for key in keys.keys() & {"sweep"}})
    own, values = definition.experiment, dict(values)
    picks = {one.column: [one.names[0]] for one in own.variants if first_variants}
    for one in own.variants:
        if isinstance(sweep := keys.get("sweep"), Mapping) and one.column in sweep:
            picks[one.column] = _variant_names(own, one.column, sweep[one.column])
            keys["sweep"] = {name: sweep[name] for name in sweep if name != one.column}
        if one.column in values:
            picks[one.column] = _variant_names(own, one.column, values.pop(one.column))
    changes = changes_of(own, values)
    if "sweep" in keys:  # The sweep's points must be checked with the changes, not without them.
        keys["params"] = {n: v for n, v in values.items() if own.param_types[n] != LABEL}
    experiment = definition.extended(keys, picks).experiment if keys or picks else own
    if "sweep" in keys:
        for name in changes.keys() & experiment.swept:
            raise InputError(f"{name!r} is both given a value and swept. Keep one.")

    def changed(point: Point) -> Point:
        """In the game's own order, with a number as notation where other variants have dice."""
        point = {name: point[name] for name in own.baseline if name in point} | point
        texts = (n for n in own.differing if own.param_types.get(n) == LABEL and n in point)
        return point | {n: str(point[n]) for n in texts if type(point[n]) is int} | changes

    draft = replace(
        experiment,
        param_types=own.param_types,  # A column keeps its type, whichever points are chosen.
        baseline=changed(experiment.baseline),
        points=tuple(map(changed, experiment.points)),
    )
    experiment = checked(draft, {})
    warn_of_near_labels(experiment, new_values(own, changes))
    return experiment


def _variant_names(experiment: Experiment, column: str, given: Any) -> list[str]:
    """One name or several, each once."""
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not names:
        raise InputError(f"{column!r} needs at least one name. Add one, or leave it out.")
    return list(dict.fromkeys(param_value(experiment, column, name) for name in names))


def find_point(experiment: Experiment, values: Params) -> Point:
    """The experiment's point with those values, written as in a file or as in a table's column."""
    texts = {n: v for n, v in values.items() if isinstance(v, str) and n in experiment.param_types}
    written = point_with(experiment, [f"{name}={text}" for name, text in texts.items()])
    changes = changes_of(experiment, {n: v for n, v in values.items() if n not in texts})
    wanted = changed_point(experiment, {name: written[name] for name in texts} | changes)
    if wanted in experiment.points:
        return experiment.points[experiment.points.index(wanted)]
    for is_same in (_is_equal, _is_close):
        for point in experiment.points:
            cells = experiment.cells(point)
            if all(point[n] == wanted[n] or is_same(cells.get(n), values.get(n)) for n in point):
                return point
    names = [name for name in wanted if name in experiment.swept or name in values]
    asked, *known = (
        describe_point({name: point[name] for name in names})
        for point in (wanted, *experiment.points[:_MOST_POINTS_LISTED])
    )
    raise InputError(
        f"{asked} is not in the sweep, whose points begin: {'; '.join(known)}. "
        "Choose one of its points, or solve or simulate the game with these values."
    )


def _is_equal(cell: Any, value: Any) -> bool:
    return np.isscalar(value) and bool(cell == value)


def _is_close(cell: Any, value: Any) -> bool:
    """Lets 0.1 name the 0.09999999999999999 that `numpy.linspace` may have put in a sweep."""
    are_floats = isinstance(cell, float) and isinstance(value, float)
    return are_floats and math.isclose(cell, value, rel_tol=1e-14)


def whole_number(value: object, name: str) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise InputError(f"{name!r} takes whole numbers, as in {name}=1, not {value!r:.60}.")
    return int(value)


def whole_numbers(values: Wholes, name: str) -> Iterable[int]:
    """One number or several, each checked as it is taken."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    several: Any = values if is_several else [values]
    return (whole_number(value, name) for value in several)
