"""Which play ends the game. The graph alone decides that, by attractors."""

from itertools import count

import numpy as np

from oddsmith.exact.best.model import MAX, MIN, ChoiceModel
from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT, Budget
from oddsmith.exact.compiled.jit import Array, jit

NEVER = 2**31 - 1
_CAREFUL_ROUNDS = 20  # of mending one state of each cycle; then all that are left are mended
_PASS_PRODUCTS = 40  # what a pass over the graph costs for each transition


def ranks(model: ChoiceModel, goal: Array, *opposing: int) -> Array:
    """The order in which states are found to have a chance of reaching the goal, or NEVER.

    The `opposing` owners avoid the goal if they can, and the others seek it.
    """
    needed = np.where(np.isin(model.owners, opposing), model.degrees, 1).astype(np.int32)
    needed[goal] = 0
    ends = np.zeros(len(model) + 1, np.int64)
    rank, queue = np.full(len(model), NEVER, np.int32), np.empty(len(model), np.int32)
    sources = np.empty_like(model.targets)
    model.code(_attract)(model.bounds, model.targets, ends, sources, needed, queue, rank)
    return rank


@jit
def _attract(
    bounds: Array,
    targets: Array,
    ends: Array,  # zeros, which become where the sources of each state start, and then end
    sources: Array,
    needed: Array,  # how many more of each state's targets must be found
    queue: Array,
    rank: Array,
) -> int:
    for edge in range(len(targets)):
        ends[targets[edge] + 1] += 1
    found = 0
    for state in range(len(needed)):
        ends[state + 1] += ends[state]
    for state in range(len(needed)):
        for edge in range(bounds[state], bounds[state + 1]):
            target = targets[edge]
            sources[ends[target]] = state
            ends[target] += 1
        if not needed[state]:
            queue[found], rank[state], found = state, 0, found + 1
    at = 0
    while at < found:
        target, at = queue[at], at + 1
        for edge in range(ends[target - 1] if target else 0, ends[target]):
            state = sources[edge]
            needed[state] -= 1
            if not needed[state]:
                queue[found], rank[state], found = state, found, found + 1
    return found


def can_stall(model: ChoiceModel) -> bool:
    """Whether any play could go on for ever: whether the model has an end component."""
    return bool(model.is_cyclic.any() and (ranks(model, model.exits, MAX, MIN) == NEVER).any())


def surely_ending(model: ChoiceModel, budget: Budget) -> Array:
    """The states from which the players together can end the game with the chance 1."""
    lost, safe = np.zeros(len(model), bool), model
    while True:
        charge(model, budget)
        stuck = ranks(safe, model.exits) == NEVER
        if (stuck == lost).all():
            return ~lost
        lost = ranks(model, stuck, MAX, MIN) < NEVER
        safe = model.where(~lost[model.sources])


def first_options(model: ChoiceModel) -> Array:
    policy = np.arange(len(model), dtype=np.int32)
    policy[~model.exits] = model.targets[model.bounds[:-1][~model.exits]]
    return policy


def mended(options: ChoiceModel, policy: Array, goal: Array, budget: Budget, *movers: int) -> Array:
    """The policy, changed where it would circle for ever but the movers can reach the goal.

    The other owner may take any of its options against them. In each cycle that has no way out,
    only the state nearest to the goal changes, to its first option that leads on.
    """
    opposing = [owner for owner in (MAX, MIN) if owner not in movers]
    rank = ranks(options, goal, *opposing)
    sources, targets = options.sources, options.targets
    for round_ in count():
        charge(options, budget)
        played = options.fixed(policy, *movers)
        ends = ranks(played, goal, *opposing) < NEVER
        changes = ~ends & (rank < NEVER)
        if not changes.any():
            break
        if round_ < _CAREFUL_ROUNDS:
            changes = _nearest_of_each_trap(played, changes, rank)
        leads_on = ends[targets] | (rank[targets] < rank[sources])
        changes &= np.isin(options.owners, movers)
        policy = options.first(leads_on & changes[sources], policy)
    return policy


def _nearest_of_each_trap(played: ChoiceModel, stuck: Array, rank: Array) -> Array:
    """The state of the least rank in each bottom component of those that are stuck."""
    inner = played.where(stuck[played.sources] & stuck[played.targets])
    order, starts = inner.components
    component = np.empty(len(inner), np.int64)
    component[order] = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    leaves = inner.has(component[inner.sources] != component[inner.targets])
    is_bottom = ~np.logical_or.reduceat(leaves[order], starts[:-1])
    least = np.minimum.reduceat(rank[order], starts[:-1])
    return stuck & is_bottom[component] & (rank == least[component])


def ending_policy(options: ChoiceModel, policy: Array, settled: Array, budget: Budget) -> Array:
    """The policy, mended to end the game wherever these options can.

    Where MAX can reach the `settled` states whatever MIN does, it does so.
    """
    sure = surely_ending(options, budget)
    safe = options.where(sure[options.targets] | ~sure[options.sources])
    policy = safe.first((sure & ~sure[policy])[safe.sources], policy)
    policy = mended(safe, policy, options.exits, budget, MAX, MIN)
    if (options.owners == MIN).any():
        policy = mended(options, policy, settled, budget, MAX)
    return policy


def never_ends(model: ChoiceModel, policy: Array) -> Array:
    """The states from which the policy has no chance of ending the game."""
    return ranks(model.fixed(policy, MAX, MIN), model.exits) == NEVER


def charge(model: ChoiceModel, budget: Budget) -> None:
    work = 100 + _PASS_PRODUCTS * len(model.targets) / PRODUCTS_PER_UNIT
    budget.spend(work, f"{len(model):,} states searched for the best play")
