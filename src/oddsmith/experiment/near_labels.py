"""Warns of a label that is probably a mistyped form of one that the rules look for."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import islice

from oddsmith.errors import Place, warn
from oddsmith.experiment.dice_values import is_dice
from oddsmith.experiment.model import Experiment
from oddsmith.ir.types import Table, Value, labels_in

_MOST_COMPARED = 200  # finding the nearest of thousands of labels is slow


def warn_of_near_labels(
    experiment: Experiment, given: Iterable[tuple[str, Value, Place | None]]
) -> None:
    """`given` holds a param's name, a value that is given to it, and where."""
    games = {experiment.game(point) for point in experiment.points}
    sought = {label.casefold(): label for game in games for label in sorted(game.sought_labels)}
    if not sought:
        return
    known = set[str]().union(*(game.labels | game.sought_labels.keys() for game in games))
    known.update(*(v for v in experiment.baseline.values() if isinstance(v, Table)))
    strays: Mapping[tuple[str, str], Place | None] = {
        (name, label): place
        for name, value, place in given
        for label in sorted(labels_in(value) - known)
    }
    for (name, label), place in islice(strays.items(), _MOST_COMPARED):
        if not is_dice(label, experiment.limits):
            typed = label.casefold()[:100]
            jumbled = [
                other for other in sought if sorted(other) == sorted(typed) and typed.isalpha()
            ]
            for near in get_close_matches(typed, sought, n=1, cutoff=0.75) or jumbled[:1]:
                message = f"{name!r} is given {label[:60]!r}, which the rules never look for."
                warn(f"{message} Did you mean {sought[near]!r}?", place)
