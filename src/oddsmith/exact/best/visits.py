"""How often best play meets each state, on average. Unlike the values, this has no proof."""

import numpy as np

from oddsmith.exact.best.factorize import Patience, chain_values
from oddsmith.exact.best.model import CHANCE, MAX, MIN, ChoiceModel
from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT
from oddsmith.exact.compiled.jit import Array, helper, jit

_NEGLIGIBLE = 1e-10  # a share of a state's visits


def mean_visits(model: ChoiceModel, policy: Array, stuck: Array, patience: Patience) -> Array:
    """Play is followed up to the `stuck` states, from which it would never end."""
    (order, starts), budget = model.components, patience.budget
    visits, arriving, progress = np.zeros(len(model)), np.zeros(len(model)), np.zeros(2, np.int64)
    arriving[0] = 1
    is_met, met = np.zeros(len(model), bool), np.empty(len(model), np.int32)
    while True:
        is_slow = model.code(_push)(
            *(model.bounds, model.targets, model.chances, model.owners, policy, stuck),
            *(order, starts, model.is_cyclic, patience.products, visits, arriving),
            *(is_met, met, progress),
        )
        number, products = progress.tolist()
        budget.spend(products / PRODUCTS_PER_UNIT, "counting how often each choice is met")
        if not is_slow:
            return visits
        states = np.sort(order[starts[number] : starts[number + 1]])
        states = states[~stuck[states]]
        part, names = model.part(states, visits)
        chain = part.fixed(np.searchsorted(names, policy[names]), MAX, MIN)
        if patience.is_renewed(number, chain):
            continue
        arriving[names] = np.maximum(0, chain_values(chain, budget, arriving[names]))
        visits[states] += arriving[states]
        arriving[states] = 0


@jit
def _push(
    bounds: Array,
    targets: Array,
    chances: Array,
    owners: Array,
    policy: Array,
    stuck: Array,
    order: Array,
    starts: Array,
    is_cyclic: Array,
    patience: Array,
    visits: Array,
    arriving: Array,
    is_met: Array,  # whether play can reach each state; the first call finds that
    met: Array,  # room for a list of states
    progress: Array,  # the component to go on from, and the products that this call took
) -> int:
    """Passes on what arrives at each state. It gives 1 if it stops at a component that is slow."""
    products = 0
    if not is_met[0]:
        _reach(bounds, targets, owners, policy, is_met, met)
    for number in range(progress[0], len(starts) - 1):
        spent, has_moved, count = 0, True, 0
        for at in range(starts[number], starts[number + 1]):
            if is_met[order[at]]:
                met[count], count = order[at], count + 1
        while has_moved:
            if spent > patience[number]:
                progress[0], progress[1] = number, products + spent
                return 1
            has_moved = False
            for at in range(count):
                state, spent = met[at], spent + 1
                flow = arriving[state]
                if not flow:
                    continue
                visits[state], arriving[state] = visits[state] + flow, 0.0
                has_moved |= is_cyclic[number] and flow > _NEGLIGIBLE * visits[state]
                if stuck[state]:
                    continue
                if owners[state] != CHANCE:
                    arriving[policy[state]] += flow
                    continue
                for edge in range(bounds[state], bounds[state + 1]):
                    arriving[targets[edge]] += flow * chances[edge]
                spent += bounds[state + 1] - bounds[state]
        products += spent
    progress[1] = products
    return 0


@helper
def _reach(
    bounds: Array, targets: Array, owners: Array, policy: Array, is_met: Array, queue: Array
) -> None:
    queue[0], is_met[0], at, found = 0, True, 0, 1
    while at < found:
        state, at = queue[at], at + 1
        for edge in range(bounds[state], bounds[state + 1]):
            target = targets[edge] if owners[state] == CHANCE else policy[state]
            if not is_met[target]:
                queue[found], is_met[target], found = target, True, found + 1
