"""Values in floats, and bounds on them, one component after another from the exits back.

A component is swept in Gauss-Seidel order until nothing moves. One that settles too slowly is given
to strategy iteration, with sparse LU.

Values that no step of the game can raise bound the worth of any play that ends. So an upper bound
is found by raising each value, with a margin for rounding, until a whole sweep raises none. That
last sweep is the proof, whatever found the values. A lower bound is the mirror image.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from oddsmith.exact.best.ending import ending_policy, first_options
from oddsmith.exact.best.factorize import ImpreciseError, Patience, chain_values
from oddsmith.exact.best.improving import UnboundedError, improve
from oddsmith.exact.best.model import CHANCE, MAX, MIN, ChoiceModel
from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT, Budget
from oddsmith.exact.compiled.jit import Array, helper, jit
from oddsmith.exact.compiled.visits import CHANCE_ROUNDINGS, FLOOR, UNIT

_DONE, _PAUSED, _SLOW = range(3)
_NEXT, _PRODUCTS, _GRANTED = range(3)  # the progress; GRANTED resumes NEXT with that patience
_PRODUCTS_AT_ONCE = 5 * 10**8  # then Python checks the budget, and can be interrupted
_ROUNDINGS = CHANCE_ROUNDINGS + 3  # of a state's value, besides one for each transition
_STILL = 4 * UNIT  # a value that moves less has settled
_STEADY = 0.02  # a rate that changes less, relative to itself and to 1 - rate, is extrapolated
_MANY_OPTIONS, _MOST_LIGHT_SWEEPS = 8, 50
_NEAR = 1e-12  # an option this close to the best, relative to its size, may pass it in a bound
_STATES_PER_RIVAL = 16  # more such options would leave light sweeps no lighter
_AMPLE = 6  # margins by which a bound moves: more take fewer sweeps, but leave it wider
_DEPTH = 1e9  # more steps than floats can follow


def estimates(model: ChoiceModel, patience: Patience, can_stall: bool) -> Array:
    """The values, with no proof.

    If play can stall they must rise from below, as a free move would keep up one that was too high.
    That fails where MIN has such a move, and there must then be no patience for sweeps.
    """
    values = np.zeros(len(model))
    _solve(model, model, values, patience, 0, can_stall)
    return values


def bound(
    model: ChoiceModel, whole: ChoiceModel, values: Array, side: int, patience: Patience
) -> Array:
    """A proven upper bound if `side` is 1, and a lower if it is -1, from estimates of the values.

    The model has some or all of the transitions of `whole`.
    """
    values = values.copy()
    _solve(model, whole, values, patience, side, True)
    return values


def _solve(
    model: ChoiceModel,
    whole: ChoiceModel,
    values: Array,
    patience: Patience,
    side: int,
    can_stall: bool,
) -> None:
    (order, starts), budget = whole.components, patience.budget
    progress, status, solved = np.array([len(starts) - 2, 0, 0]), None, -1
    moves = np.empty(size := np.diff(starts).max())
    taken = np.empty((size + size // _STATES_PER_RIVAL, 2), np.uint32)
    is_needed = np.zeros(len(model), bool)
    while status != _DONE:
        status = model.code(_sweep)(
            *(model.bounds.view(np.uint64), model.targets.view(np.uint32), model.chances),
            *(model.owners, model.rewards, order.view(np.uint32), starts, whole.is_cyclic),
            *(patience.products, values, moves, taken, is_needed),
            *(progress, float(side), int(can_stall)),
        )
        number = int(progress[_NEXT])
        done = f"{len(order) - starts[number + 1]:,} of {len(order):,} states solved"
        budget.spend(progress[_PRODUCTS] / PRODUCTS_PER_UNIT, done)
        if status != _SLOW:
            continue
        if number == solved:
            raise ImpreciseError
        part, names = model.part(np.sort(order[starts[number] : starts[number + 1]]), values)
        if patience.is_renewed(number, part):
            progress[_GRANTED] = patience.products[number]
            continue
        try:
            values[names], solved = _improved(part, values[names], side, budget), number
        except UnboundedError as error:
            raise UnboundedError(error.owner, names[error.states]) from None
        if side:
            progress[_GRANTED] = max(1, patience.to_check(number))
        else:
            progress[_NEXT] -= 1


@jit
def _sweep(
    bounds: Array,
    targets: Array,
    chances: Array,
    owners: Array,
    rewards: Array,
    order: Array,
    starts: Array,
    is_cyclic: Array,
    patience: Array,
    values: Array,
    moves: Array,  # room for how far each value of a component last moved
    taken: Array,
    is_needed: Array,
    progress: Array,
    side: float,
    can_stall: int,
) -> int:
    products = 0
    for number in range(progress[_NEXT], -1, -1):
        if products > _PRODUCTS_AT_ONCE:
            progress[_NEXT], progress[_PRODUCTS] = number, products
            return _PAUSED
        start, stop, cycles = starts[number], starts[number + 1], is_cyclic[number]
        if cycles and not side and not progress[_GRANTED]:
            _begin(bounds, targets, rewards, order[start:stop], values, can_stall)
        allowed, progress[_GRANTED] = products + (progress[_GRANTED] or patience[number]), 0
        has_moved, moved, rate, is_wide = True, np.inf, 0.0, False
        while has_moved:
            if cycles and products >= allowed:
                progress[_NEXT], progress[_PRODUCTS] = number, products
                return _SLOW
            has_moved, before, moved = False, moved, 0.0
            for at in range(stop - 1, start - 1, -1):
                state = order[at]
                first, last, owner = bounds[state], bounds[state + 1], owners[state]
                count, value, size = int(last - first), rewards[state], abs(rewards[state])
                products += 2 + count
                if owner == CHANCE:
                    for edge in range(first, last):
                        term = chances[edge] * values[targets[edge]]
                        value, size = value + term, size + abs(term)
                else:
                    value = values[targets[first]]
                    for edge in range(first, last):
                        option = values[targets[edge]]
                        value = max(value, option) if owner == MAX else min(value, option)
                    size, is_wide = abs(value), is_wide or count > _MANY_OPTIONS
                if not side:
                    moves[at - start] = move = value - values[state]
                    has_moved |= cycles and abs(move) > _STILL * size
                    values[state], moved = value, moved + abs(move)
                    continue
                # `needed` bounds the value, and `ample` leaves room for the targets to move.
                needed = ample = side * value
                if owner == CHANCE:
                    margin = (count + _ROUNDINGS) * UNIT * size + FLOOR * (count > 0)
                    needed, ample = needed + margin, needed + _AMPLE * margin
                    is_in_doubt = not cycles or needed > side * values[state]
                    if is_in_doubt and count and side * rewards[state] <= 0:
                        highest = -np.inf  # A mean never passes its highest term.
                        for edge in range(first, last):
                            highest = max(highest, side * values[targets[edge]])
                        needed, ample = min(needed, highest), min(ample, highest)
                if not cycles:
                    values[state] = side * needed
                elif needed > side * values[state]:
                    values[state], has_moved = side * ample, True
            if not has_moved or (can_stall and not side):
                continue
            if is_wide:
                model = bounds, targets, chances, owners, rewards
                products += _follow(model, order[start:stop], values, taken, is_needed, side)
            elif not side:
                # Moves that shrink at a steady rate are a geometric series (Aitken).
                earlier, rate = rate, moved / before
                if rate < 1 and abs(rate - earlier) < _STEADY * rate * (1 - rate):
                    for at in range(start, stop):
                        values[order[at]] += moves[at - start] * (rate / (1 - rate))
                    moved = np.inf
    progress[_NEXT], progress[_PRODUCTS] = -1, products
    return _DONE


@helper
def _follow(
    model: tuple[Array, ...],
    states: Array,
    values: Array,
    taken: Array,
    is_needed: Array,
    side: float,
) -> int:
    """Sweeps only the options that are best for now, as in modified policy iteration.

    It goes on for about as long as one whole sweep, and gives the products that it took. With a
    `side`, values move only outwards and with ample margins, which leaves a whole sweep less to do.
    It then follows the rivals of the best options too, as the margins may break a tie either way.
    """
    bounds, targets, chances, owners, rewards = model
    found, whole, light, rivals = 0, 0, 0, len(states) // _STATES_PER_RIVAL
    for state in states:
        first, last = bounds[state], bounds[state + 1]
        whole += 1 + int(last - first)
        if owners[state] != CHANCE:
            best, sign = targets[first], 1.0 if owners[state] == MAX else -1.0
            for edge in range(first, last):
                if sign * values[targets[edge]] > sign * values[best]:
                    best = targets[edge]
            near = sign * values[best] - _NEAR * abs(values[best])
            for edge in range(first, last if sign == side else first):
                rival = targets[edge]
                if sign * values[rival] >= near and rival != best and rivals > 0:
                    is_needed[rival], taken[found, 0], taken[found, 1] = True, state, rival
                    found, light, rivals = found + 1, light + 3, rivals - 1
            is_needed[best], taken[found, 1], light = True, best, light + 3
        elif is_needed[state]:
            for edge in range(first, last):
                is_needed[targets[edge]], light = True, light + 2
            is_needed[state] = False
        else:
            continue
        taken[found, 0], found = state, found + 1
    for _ in range(min(_MOST_LIGHT_SWEEPS, whole // light)):
        for at in range(found - 1, -1, -1):
            state = taken[at, 0]
            if owners[state] != CHANCE:
                value = values[taken[at, 1]]
                values[state] = side * max(side * value, side * values[state]) if side else value
                continue
            value, size, highest = rewards[state], abs(rewards[state]), -np.inf
            for edge in range(bounds[state], bounds[state + 1]):
                term = chances[edge] * values[targets[edge]]
                value, size = value + term, size + abs(term)
                highest = max(highest, side * values[targets[edge]])
            if side:
                margin = (int(bounds[state + 1] - bounds[state]) + _ROUNDINGS) * UNIT * size
                ample = side * value + _AMPLE * margin
                ample = min(ample, highest) if side * rewards[state] <= 0 else ample
                value = side * max(ample, side * values[state])
            values[state] = value
    return 2 * whole


@helper
def _begin(
    bounds: Array, targets: Array, rewards: Array, states: Array, values: Array, can_stall: int
) -> None:
    """Starts a component at its worst way out, less all that it could cost if play can stall."""
    lowest, cost = np.inf, 0.0
    for state in states:
        values[state], cost = np.inf, min(cost, rewards[state])
    for state in states:
        for edge in range(bounds[state], bounds[state + 1]):
            lowest = min(lowest, values[targets[edge]])
    for state in states:
        values[state] = lowest + can_stall * _DEPTH * cost


def _improved(part: ChoiceModel, values: Array, side: int, budget: Budget) -> Array:
    """By strategy iteration. For a bound, each step of chance also earns more than the margin."""
    options, policy = values[part.targets], first_options(part)
    for owner, best in ((MAX, np.maximum), (MIN, np.minimum)):
        is_best = options == part.reduced(best, options)[part.sources]
        policy = part.first(is_best & (part.owners == owner)[part.sources], policy)
    policy = ending_policy(part, policy, part.exits, budget)
    if side:
        sizes = abs(part.rewards) + part.reduced(np.add, part.chances * abs(options))
        margins = 3 * (part.degrees + _ROUNDINGS) * UNIT * sizes + 3 * FLOOR
        margins[part.exits | (part.owners != CHANCE)] = 0
        part = replace(part, rewards=part.rewards + side * margins)
    noise = 4 * UNIT if side else 100 * UNIT
    return improve(part, policy, partial(chain_values, budget=budget), budget, noise, bool(side))
