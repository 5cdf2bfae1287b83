"""The mean number of visits to each state, between bounds, one component after another.

What enters a component decides its visits, and those decide what it passes on. An exit's visits
are its probability. Nothing is subtracted and every bound is rounded outwards, so even the least
likely exit has a small relative error.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.exact.compiled.jit import Array, helper, jit

UNIT = 2.0**-53  # the relative error of one rounding
CHANCE_ROUNDINGS = 4  # how often the builder may have rounded a chance
FLOOR = 1e-300  # covers what underflows

DONE, PAUSED, NEEDS_SOLVING, NEEDS_ROOM = range(4)
ITERATE, ELIMINATE, APPROXIMATE = range(3)
NEXT, PRODUCTS, CUT, ENDLESS, STORED, FACTORIZING, LOOSEST = range(7)  # the totals

_TOLERANCE = 1e-11  # what all components together may leave unknown, relative to the visits
_LEAST_TOLERANCE = 1e-13  # of one component; a path passes through few of the small ones
_FIRST_SWEEPS = 12  # a small component gets these before a direct method is priced
LARGE = 256  # states in a component that is not small
_KRYLOV_SWEEPS = 600  # what BiCGSTAB and its proof cost, about
_SLOW = 0.99  # at a slower rate, iteration multiplies the rounding by more than 100
_LU_PRODUCTS = 200_000  # the cost of a call from Python
_LOOSEST_ELIMINATION = 2e-8
_OUT = 2  # in elimination, a state holds two bounds and then its chance of leaving


class Component(NamedTuple):
    """The transitions between different states of one component, numbered from 0."""

    bounds: Array  # where each state's row starts; then where the last ends
    targets: Array
    chances: Array
    leaving: Array  # the chance of a step to another state
    out: Array  # the chance of a step out of the component
    roundings: Array  # how often a visit's share may be rounded on its way in and out
    visits: Array  # a lower and an upper bound: first of what enters, and then of the visits


class Workspace(NamedTuple):
    """Room for the largest component. The last six have a whole number for each state."""

    bounds: Array  # six floats for each state
    envelope: Array  # as many pairs of floats as STORED asks for
    order: Array
    position: Array
    reach: Array  # the last neighbour of each position
    opening: Array
    link: Array
    row: Array


@helper
def _choose_method(
    part: Component,
    space: Workspace,
    size: int,
    totals: Array,
    budget: float,
    room: float,
    may_approximate: bool,
) -> tuple[int, float]:
    """The method for a component on which iteration is slow, and its cost in products.

    It may take `budget` products and `room` bytes. It sets STORED and FACTORIZING in the totals,
    and LOOSEST: the relative error beyond which an approximation is worse than elimination.
    """
    _envelope(part, space, size)
    order, reach, opening = space.order, space.reach, space.opening
    width = products = roundings = widest = stored = 0.0
    for state in range(size):
        opening[reach[state]] += 1
    for state in range(size - 1, -1, -1):
        width += opening[state] - 1
        products, widest, stored = products + width * width, max(widest, width), stored + width
        roundings += _elimination_roundings(width, width, part.roundings[order[state]])
    # Fitted to the time and memory of SuperLU on grids and tori of two to four dimensions.
    factorizing = _LU_PRODUCTS + widest**3 / 5 + min(8000, 1000 + 80 * widest) * size
    has_room = 60 * widest**2 + 700 * size < room
    totals[STORED], totals[FACTORIZING] = stored, factorizing if has_room else np.inf
    fits = 3 * products < budget and 16 * stored < room
    fits = fits and (roundings * UNIT < _LOOSEST_ELIMINATION or widest < 12)
    totals[LOOSEST] = roundings * UNIT if fits else np.inf
    if fits and (roundings * UNIT < _TOLERANCE or not may_approximate):
        return ELIMINATE, 3 * products  # It is right however long games last.
    if may_approximate:
        return APPROXIMATE, min(factorizing, _KRYLOV_SWEEPS * (1.5 * part.bounds[size] + 8 * size))
    return ITERATE, budget


@helper
def _envelope(part: Component, space: Workspace, size: int) -> None:
    """Cuthill and McKee's breadth-first order, and the last neighbour of each position in it."""
    order, position, reach, found = space.order, space.position, space.reach, 1
    for at in range(size):
        order[at] = position[at] = reach[at] = space.opening[at] = 0
    for at in range(size):
        reach[at] = at
        for edge in range(part.bounds[order[at]], part.bounds[order[at] + 1]):
            target = part.targets[edge]
            if target and not position[target]:
                order[found], position[target], found = target, found, found + 1
            other = position[target]
            reach[min(at, other)] = max(reach[min(at, other)], at, other)


@helper
def _elimination_roundings(rows: float, terms: float, own: float) -> float:
    """Visits are ratios of sums of products with one factor from each row (the matrix-tree
    theorem). So a relative change in one row changes them by at most twice as much."""
    return (2 * rows + 3) * (terms + 4) + 2 * own


@helper
def _eliminate(part: Component, space: Workspace, size: int) -> bool:
    """GTH state elimination within the envelope, from the last state to the first."""
    order, position, reach, row = space.order, space.position, space.reach, space.row
    opening, link, held, stored = space.opening, space.link, space.bounds, 0
    for i in range(size):
        opening[i] = 0
    for i in range(size):
        row[i], stored = stored - i - 1, stored + reach[i] - i
        link[i], opening[reach[i]] = opening[reach[i]], i + 1
    steps = space.envelope  # for i < j, row[i] + j has the chances from i to j, and from j to i
    for at in range(stored):
        steps[at, 0] = steps[at, 1] = 0.0
    for i in range(size):
        state = order[i]
        held[i, 0], held[i, 1] = part.visits[state, 0], part.visits[state, 1]
        held[i, _OUT] = part.out[state]
        for edge in range(part.bounds[state], part.bounds[state + 1]):
            j = position[part.targets[edge]]
            if i < j:
                steps[row[i] + j, 0] += part.chances[edge]
            else:
                steps[row[j] + i, 1] += part.chances[edge]
    active, width, roundings = position, 0, 0.0  # the earlier states that k may be joined to
    for k in range(size - 1, -1, -1):
        i = opening[k]
        while i:
            active[width], width, i = i - 1, width + 1, link[i - 1]
        before, width, leaving = width, 0, held[k, _OUT]
        for a in range(before):
            if active[a] != k:
                active[width], width = active[a], width + 1
                leaving += steps[row[active[width - 1]] + k, 1]
        if leaving < 1e-100:
            return False
        rows = terms = 0
        for a in range(width):
            i = active[a]
            share, returning = steps[row[i] + k, 0] / leaving, steps[row[i] + k, 1] / leaving
            rows, terms = rows + (share > 0), terms + (returning > 0)
            held[i, _OUT] += share * held[k, _OUT]
            held[i, 0] += held[k, 0] * returning
            held[i, 1] += held[k, 1] * returning
            for b in range(width if share else 0):
                j = active[b]
                if i < j:
                    steps[row[i] + j, 0] += share * steps[row[j] + k, 1]
                elif j < i:
                    steps[row[j] + i, 1] += share * steps[row[j] + k, 1]
        held[k, _OUT] = leaving
        roundings += _elimination_roundings(rows, terms, part.roundings[order[k]])
    total = 1.0
    for i in range(size):
        for side in range(2):
            held[i, side] /= held[i, _OUT]
            for j in range(i + 1, reach[i] + 1):
                held[j, side] += held[i, side] * steps[row[i] + j, 0]
        total += held[i, 1]
    if not total < 1e100:
        return False
    error = 1.001 * roundings * UNIT
    for i in range(size):
        part.visits[order[i], 0] = max(0.0, held[i, 0] * (1 - error) - FLOOR * total**2)
        part.visits[order[i], 1] = held[i, 1] * (1 + error) + FLOOR * total**2
    return True


@helper
def _iterate(
    part: Component, size: int, work: Array, sweeps: int, slowest: float, aim: float, cut: float
) -> tuple[int, float]:
    """Interval iteration, in Gauss-Seidel sweeps that push on what has arrived at each state.

    Each sweep's new visits are a fixed nonnegative matrix times the last's. So if all have shrunk
    by a factor within some range, they always will, and geometric series bound the rest (Collatz
    and Wielandt). It gives the sweeps taken, and the weight that it cut or -1 if it gave up.
    """
    for i in range(size):  # each a pair of bounds: what has arrived, the last visits, their sum
        work[i, 0], work[i, 1] = part.visits[i, 0], part.visits[i, 1]
        work[i, 2] = work[i, 3] = work[i, 4] = work[i, 5] = 0.0
    earlier = np.inf  # the weight that was left eight sweeps ago
    for sweep in range(1, sweeps + 1):
        least, least_high, most, share = 1.0, 1.0, 0.0, 0.0
        for i in range(size):
            error, stay = part.roundings[i] * UNIT, 1 / part.leaving[i]
            low = work[i, 0] * stay * (1 - error) if work[i, 0] > 1e-280 else 0.0
            high = (work[i, 1] + FLOOR) * stay * (1 + error)
            if low < least * work[i, 2]:
                least = low / work[i, 2]
            rate = high / work[i, 3]
            least_high, most = min(least_high, rate), max(most, rate)
            work[i, 0], work[i, 1], work[i, 2], work[i, 3] = 0.0, 0.0, low, high
            work[i, 4] += low
            work[i, 5] += high
            if high > share * work[i, 5]:
                share = high / work[i, 5]
            for edge in range(np.uint64(part.bounds[i]), np.uint64(part.bounds[i + 1])):
                target = np.uint64(part.targets[edge])
                work[target, 0] += low * part.chances[edge]
                work[target, 1] += high * part.chances[edge]
        least, most, left = least * (1 - 4 * UNIT), most * (1 + 4 * UNIT), 0.0
        if most < slowest and share * (1 / (1 - most) - 1 / (1 - least_high)) < aim:
            least, most = least / (1 - least), most / (1 - most)
        else:
            for i in range(size if sweep % 8 == 0 else 0):
                left += work[i, 1]
            if sweep % 8 == 0 and slowest < 1 and left > earlier * slowest**8:
                return sweep, -1.0
            if sweep % 8 or left > cut:
                earlier = left or earlier
                continue
            least = most = 0.0
        error = (sweep + 8) * UNIT
        for i in range(size):
            part.visits[i, 0] = (work[i, 4] + least * work[i, 2]) * (1 - error)
            part.visits[i, 1] = (work[i, 5] + most * work[i, 3]) * (1 + error)
        return sweep, 2 * left
    return sweeps, -1.0


@helper
def _add(mass: Array, state: int, side: int, amount: float) -> None:
    """A compensated sum, which rounds once however many states lead here."""
    before = mass[state, side]
    mass[state, side] = after = before + amount
    mass[state, side + 2] += min(before, amount) - (after - max(before, amount))


@jit
def find_visits(
    first: Array,
    degree: Array,
    targets: Array,
    chances: Array,
    order: Array,
    starts: Array,
    position: Array,
    mass: Array,
    part: Component,
    space: Workspace,
    totals: Array,
    cut: float,
    budget: float,
    room: float,
    given: int,
) -> int:
    """Turns each row of `mass` from what enters a state into its visits, from component NEXT on.

    A row is a lower and an upper bound, and the carry of each. On NEEDS_SOLVING the caller
    solves `part` and calls again, with `given` 1 if it has written the visits, and else -1.
    """
    pause_at = totals[PRODUCTS] + 2e9
    for number in range(int(totals[NEXT]), len(starts) - 1):
        start, size = starts[number], starts[number + 1] - starts[number]
        totals[NEXT] = number
        if totals[PRODUCTS] > min(pause_at, budget):
            return PAUSED
        edges, entering, escapes = 0, 0.0, False
        for i in range(size):
            part.roundings[i] = CHANCE_ROUNDINGS + 6
        for i in range(size):
            state, leaving, out = order[start + i], 0.0, 0.0
            for side in range(2 if given <= 0 else 0):
                part.visits[i, side] = (mass[state, side] + mass[state, side + 2]) * (
                    1 + (2 * side - 1) * (CHANCE_ROUNDINGS + 4) * UNIT
                )
            for edge in range(first[state], first[state] + degree[state]):
                other = position[targets[edge]] - start
                if other >= size:
                    out += chances[edge]
                elif other != i:
                    part.targets[edges], part.chances[edges] = other, chances[edge]
                    leaving, edges = leaving + chances[edge], edges + 1
                    part.roundings[other] += 1
            part.bounds[i + 1], part.leaving[i], part.out[i] = edges, leaving + out, out
            part.roundings[i] += degree[state] + CHANCE_ROUNDINGS
            entering, escapes = entering + part.visits[i, 1], escapes or out > 0
            totals[PRODUCTS] += 20 + 5 * degree[state]
        is_exit = not degree[order[start]]
        if not (escapes or is_exit) or not entering:
            totals[ENDLESS] += entering
            for i in range(size):
                part.visits[i, 0] = part.visits[i, 1] = 0.0
        elif size == 1 and not is_exit:
            error = part.roundings[0] * UNIT
            part.visits[0, 0] *= (1 - error) / part.leaving[0]
            part.visits[0, 1] *= (1 + error) / part.leaving[0]
        elif given <= 0 and not is_exit:
            aim = max(_LEAST_TOLERANCE, _TOLERANCE * size / len(order))
            sweep_cost, lost = 1.5 * edges + 8 * size, -1.0
            method, sweeps, slowest = ITERATE, _FIRST_SWEEPS * (size <= LARGE), _SLOW
            for stage in range(3):  # Iteration gets a quarter of a direct method's cost.
                taken, lost = _iterate(part, size, space.bounds, sweeps, slowest, aim, cut)
                totals[PRODUCTS] += taken * sweep_cost
                if lost >= 0:
                    break
                left = budget - totals[PRODUCTS]
                if stage == 0:
                    method, cost = _choose_method(part, space, size, totals, left, room, given == 0)
                if method == ELIMINATE and totals[STORED] > len(space.envelope):
                    return NEEDS_ROOM
                if stage == 1 and method == APPROXIMATE:
                    return NEEDS_SOLVING
                if stage == 1 and method == ELIMINATE:
                    totals[PRODUCTS] += cost
                    if _eliminate(part, space, size):
                        lost = 0.0
                        break
                if stage or method == ITERATE:
                    sweeps, slowest = int(left / sweep_cost) + 1, 1.0
                else:
                    sweeps = int(cost / sweep_cost / 4) * (given == 0)
                if left < 0:
                    break
            if lost < 0:
                totals[PRODUCTS] = np.inf
                return PAUSED
            totals[CUT] += lost
        given = 0
        for i in range(size):
            state, low, high = order[start + i], part.visits[i, 0], part.visits[i, 1]
            if high and high < 1e-280:
                low, high = 0.0, 1e-280
            mass[state, 0], mass[state, 1] = low, high
            for edge in range(first[state], first[state] + (degree[state] if high else 0)):
                target = targets[edge]
                if (size == 1 and target != state) or position[target] >= start + size:
                    flow = low * chances[edge]
                    _add(mass, target, 0, flow if flow > FLOOR else 0.0)
                    _add(mass, target, 1, max(high * chances[edge], FLOOR))
    return DONE
