"""Checks a stored strategy against one that was found afresh."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsmith.errors import CheckError, Place
from oddsmith.ir.strategy import Decisions
from oddsmith.questions.objective import BestPlay
from oddsmith.results.store.strategies import REMEDY, read_strategy
from oddsmith.simulate.recipe import Recipe

_CLOSE = 1e-6  # Single rows are not solved as tightly as the objective is.


def verify_strategy(path: Path, recipe: Recipe, fresh: BestPlay) -> BestPlay:
    """The stored strategy, with the fresh value.

    Floats may break a tie another way on another machine, so any option as good as the best passes.
    """
    stored = read_strategy(path, recipe)
    ours, theirs = fresh.strategy.decisions, stored.strategy.decisions
    if len(ours) != len(theirs) or not all(map(_have_same_rows, ours, theirs)):
        fault = "its rows are not the choices that its game can reach"
    else:
        fault = next(filter(None, map(_fault, ours, theirs)), "")
    if fault:
        raise CheckError(f"this strategy is damaged: {fault}. {REMEDY}", Place(str(path)))
    return replace(stored, exact=fresh.exact)


def _have_same_rows(ours: Decisions, theirs: Decisions) -> bool:
    return (
        ours.site == theirs.site
        and [seen.names for seen in ours.seen] == [seen.names for seen in theirs.seen]
        and np.array_equal(ours.keys, theirs.keys)
        and np.array_equal(ours.starts, theirs.starts)
    )


def _fault(ours: Decisions, theirs: Decisions) -> str:
    best, taken = (ours.values[ours.starts[:-1] + part.choices] for part in (ours, theirs))
    comparisons = [
        ("it does not take the best option", best, taken),
        ("an option's value is not the solver's", ours.values, theirs.values),
    ]
    if np.array_equal(ours.choices, theirs.choices):
        comparisons.append(("its visits are not the solver's", ours.visits, theirs.visits))
    for fault, expected, found in comparisons:
        if not np.allclose(found, expected, _CLOSE, _CLOSE**2, equal_nan=True):
            return f"at site {ours.site}, {fault}"
    return ""
