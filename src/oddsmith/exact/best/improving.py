"""Strategy iteration (Howard; Hoffman and Karp), in fractions or in floats.

It starts from a policy that ends the game, and changes an option only for a strictly better one.
So it never takes a free move for ever, and a policy that does circle shows a gain with no bound.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from oddsmith.exact.best.ending import charge, mended, never_ends
from oddsmith.exact.best.model import MAX, MIN, ChoiceModel
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.jit import Array


class UnboundedError(Exception):
    """A player can gain without limit. `states` are those that it would circle through."""

    def __init__(self, owner: int, states: Array) -> None:
        self.owner, self.states = owner, states


def improve(
    model: ChoiceModel,
    policy: Array,
    evaluate: Callable[[ChoiceModel], Array],
    budget: Budget,
    noise: float = 0,
    is_bounded: bool = False,
) -> Array:
    """The values. An option is better only by more than `noise` times the size of a value.

    With no noise, `evaluate` may give any floats that are in the order of the values.
    With `is_bounded`, a gain from circling is put down to rounding.
    """
    while True:
        values = evaluate(model.fixed(policy, MAX, MIN))
        for owner in (MIN, MAX):  # MAX moves only against MIN's best reply.
            charge(model, budget)
            better = _greedy(model, policy, values, owner, noise)
            if (better != policy).any():
                better = _still_ending(model, policy, better, owner, budget, is_bounded)
            if (better != policy).any():
                policy = better
                break
        else:
            return values


def standings(fractions: Array, rounded: Array) -> Array:
    """Floats that compare just as the fractions do, given the float nearest to each."""
    keys = list(zip(rounded.tolist(), fractions, strict=True))  # Only ties compare fractions.
    order = sorted(range(len(keys)), key=keys.__getitem__)
    found = np.zeros(len(keys))
    found[order[1:]] = np.cumsum([keys[a] != keys[b] for a, b in pairwise(order)])
    return found


def _greedy(model: ChoiceModel, policy: Array, values: Array, owner: int, noise: float) -> Array:
    gains = values if owner == MAX else -values
    options = gains[model.targets]
    best, taken = model.reduced(np.maximum, options), gains[policy]
    changes = (model.owners == owner) & (best > (taken + noise * abs(taken) if noise else taken))
    return model.first(changes[model.sources] & (options == best[model.sources]), policy)


def _still_ending(
    model: ChoiceModel, old: Array, new: Array, owner: int, budget: Budget, is_bounded: bool
) -> Array:
    stuck = never_ends(model, new)
    if stuck.any() and owner == MAX:  # MIN may be able to break the cycle.
        new = mended(model.fixed(new, MAX), new, model.exits, budget, MIN)
        stuck = never_ends(model, new)
    gaining = stuck & (model.rewards > 0 if owner == MAX else model.rewards < 0)
    if gaining.any() and not is_bounded:
        raise UnboundedError(owner, np.flatnonzero(stuck))
    return np.where(stuck, old, new)
