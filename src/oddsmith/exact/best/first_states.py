"""What a game's first states show: whether the rest can matter, and whether Python would do."""

import numpy as np

from oddsmith.exact.best import sweeps
from oddsmith.exact.best.factorize import Patience
from oddsmith.exact.best.model import CHANCE, MAX, ChoiceModel, bounds_of
from oddsmith.exact.best.small import MOST_RESULTS
from oddsmith.exact.best.space import Space
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.ir.machine import PauseKind

_RARELY = 2.0**-40  # states that play can reach more often than this cannot be left out
_FIRST_EXPANDED = 500


def may_leave_the_rest(space: Space, budget: Budget) -> bool:
    """Whether the states not expanded could be negligible. Only the solver's bounds can tell.

    They are not if play can get there by transitions to ever later states, which takes one pass.
    """
    kinds = np.array([*(p.kind for p in space.machine.pauses), PauseKind.LOST, PauseKind.TABLE])
    kinds = kinds.astype(np.int8)[space.pauses]
    if not (kinds == PauseKind.END).any():
        return False
    is_left = (np.diff(space.bounds) == 0) & (kinds < PauseKind.END)
    model = ChoiceModel(
        space.bounds, space.targets, space.chances, _owners(kinds), 1.0 * is_left, space.is_small
    )
    return _best_chance(model.where(model.targets > model.sources), budget) < _RARELY


def expand_past_python(graph: Graph) -> None:
    """Expands somewhat more states than Python would, or all."""
    most = _FIRST_EXPANDED
    while True:
        graph.expand(most=most)
        if len(graph) <= most or graph.transitions > 1.2 * MOST_RESULTS:
            return
        most += most // 2


def outgrows_python(graph: Graph) -> bool:
    """True only if `SmallSpace` is sure to stop early, at states that may not be left out.

    The builders can number states differently, so this goes by their distance from the start. It
    finds a distance that Python cannot pass, and the chance of going straight beyond it.
    """
    kinds, rows, count = graph.kinds(), graph.rows, graph.transitions
    is_unlike_python = (
        graph.machine.has_reals or (rows.pauses[: len(graph)] > graph.tables.lost_pause).any()
    )
    if count <= MOST_RESULTS or is_unlike_python:
        return False
    bounds, targets = bounds_of(rows.degree[: len(graph)]), rows.targets[:count]
    found, ends = np.maximum.accumulate(targets), [1]  # where the states at each distance end
    while bounds[ends[-1]] <= MOST_RESULTS:
        ends.append(1 + int(found[bounds[ends[-1]] - 1]))
    distances = np.searchsorted(ends, np.arange(len(graph)), side="right")
    is_beyond = (distances == len(ends)) & (kinds < PauseKind.END)
    model = ChoiceModel(
        bounds, targets, rows.chances[:count], _owners(kinds), 1.0 * is_beyond, False
    )
    model = model.where(distances[targets] > distances[model.sources])
    return _best_chance(model, Budget(graph.budget.limits)) > 2 * _RARELY


def _owners(kinds: Array) -> Array:
    return np.where(kinds == PauseKind.CHOICE, MAX, CHANCE).astype(np.int8)


def _best_chance(model: ChoiceModel, budget: Budget) -> float:
    return float(sweeps.estimates(model, Patience(model, budget), False)[0])
