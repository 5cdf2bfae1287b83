"""Lists an experiment's points: every combination of variants at every point of the sweep."""

import math
from collections.abc import Iterator
from itertools import islice, product

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment.checks import MOST_SUGGESTIONS, check_sweep_size
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.variants import WrittenSet
from oddsmith.ir.nodes import Point
from oddsmith.limits import Limits

Grid = dict[str, Choices]


def baseline_of(defaults: Point, sets: list[WrittenSet]) -> Point:
    """The first variant of each set. Their names come first, as their columns do in a table."""
    baseline = dict.fromkeys(one.column for one in sets) | defaults
    for one in sets:
        baseline |= one.points(defaults)[0]
    return baseline


def points_of(
    defaults: Point,
    sets: list[WrittenSet],
    grids: list[Grid],
    limits: Limits,
    place: Place | None,
    problems: Problems,
) -> Iterator[Point]:
    """`defaults` holds the values in `params`. A point may come more than once."""
    baseline = baseline_of(defaults, sets)
    combinations = math.prod(len(one.variants) for one in sets)
    limits.check("points", combinations, sets[-1].place if sets else place)
    refused = _refuse_unsweepable(baseline, sets, grids, problems)
    variants = [one.points(defaults) for one in sets]
    size = 0
    for grid in [{}, *grids] if sets else grids:
        known = {name: choices for name, choices in grid.items() if name not in refused}
        count = combinations * math.prod(len(choices.values) for choices in known.values())
        limits.check("points", count, place)
        size += count * (len(baseline) + sum(choices.size - 1 for choices in known.values()))
        check_sweep_size(size, limits, place)
        for combination in product(*variants):
            start = baseline | {name: value for one in combination for name, value in one.items()}
            for values in product(*(choices.values for choices in known.values())):
                yield start | dict(zip(known, values, strict=True))


def _refuse_unsweepable(
    baseline: Point, sets: list[WrittenSet], grids: list[Grid], problems: Problems
) -> set[str]:
    """Notes each swept name that is no param, or that the variants set, and returns them."""
    swept = {name: choices.place for grid in grids for name, choices in grid.items()}
    unknown = [name for name in swept if name not in baseline]
    for name in islice(unknown, MOST_SUGGESTIONS):
        message = f"the sweep is over {name!r}, which is not in 'params'."
        problems.add(InputError(f"{message} {suggest(name, baseline, 'params')}", swept[name]))
    reasons = {
        one.column: "names the variants. All of them are run, so take it out of the sweep."
        for one in sets
    }
    for one in sets:
        if len(one.variants) > 1:
            reason = "the variants set. Take it out of the sweep or out of the variants."
            reasons |= dict.fromkeys(one.params, reason)
    for name in (name for name in swept if name in reasons):
        problems.add(InputError(f"the sweep is over {name!r}, which {reasons[name]}", swept[name]))
    return {*unknown, *reasons}
