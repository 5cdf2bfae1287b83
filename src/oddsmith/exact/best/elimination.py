"""The values of a Markov chain in fractions, by state elimination."""

from dataclasses import replace
from heapq import heapify, heappop, heappush

import numpy as np
from flint import fmpq

from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt
from oddsmith.exact.best.model import ChoiceModel
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.weights import Weight, add_to


def exact_values(chain: ChoiceModel, attempt: Attempt, most_bits: float) -> Array:
    """Every state must be able to reach an exit.

    It raises ArithmeticBudgetError if the work is too much, or a value too long.
    """
    is_passed = (chain.degrees == 1) & (chain.rewards == 0)  # worth just what its one target is
    alike = np.arange(len(chain), dtype=np.int32)
    alike[is_passed] = chain.targets[chain.bounds[:-1][is_passed]]
    for _ in range(len(chain).bit_length()):  # pointer jumping
        alike = alike[alike]
    chain = replace(chain, targets=alike[chain.targets]).where(~is_passed[chain.sources])
    return _eliminated(chain, attempt, most_bits)[alike]


def _eliminated(chain: ChoiceModel, attempt: Attempt, most_bits: float) -> Array:
    order, starts = (part.tolist() for part in chain.components)
    bounds, targets, chances = (a.tolist() for a in (chain.bounds, chain.targets, chain.chances))
    values = list(map(fmpq, chain.rewards))
    for start, stop in zip(starts[-2::-1], starts[:0:-1], strict=True):
        if bounds[order[start]] == bounds[order[start] + 1]:
            continue
        states = order[start:stop][::-1]  # In postorder, few transitions lead to a later state.
        position = {state: at for at, state in enumerate(states)}
        rows: list[dict[int, Weight]] = []  # by position: the chances of moving to later ones
        for at, state in enumerate(states):
            row: dict[int, Weight] = {}
            value, steps = values[state], bounds[state + 1] - bounds[state]
            for edge in range(bounds[state], bounds[state + 1]):
                if (target := targets[edge]) in position:
                    add_to(row, position[target], chances[edge])
                else:
                    term = values[target] if steps == 1 else chances[edge] * values[target]
                    value = value + term if value else term
            heapify(earlier := [other for other in row if other < at])
            while earlier:
                chance = row.pop(other := heappop(earlier))
                value += chance * values[states[other]]
                for later, share in rows[other].items():
                    if later < at and later not in row:
                        heappush(earlier, later)
                    add_to(row, later, chance * share)
                steps += 1 + len(rows[other])
            if at in row:
                leaving = 1 - row.pop(at)
                value, row = value / leaving, {other: p / leaving for other, p in row.items()}
            values[state] = value
            rows.append(row)
            attempt.calculate(steps * max(map(attempt.cost, (value, *row.values()))))
        for state, row in zip(states[::-1], rows[::-1], strict=True):
            if row:
                values[state] += sum(p * values[states[later]] for later, p in row.items())
                attempt.calculate(len(row) * attempt.cost(values[state]))
            if values[state].height_bits() > most_bits:
                raise ArithmeticBudgetError
    return np.array(values, object)
