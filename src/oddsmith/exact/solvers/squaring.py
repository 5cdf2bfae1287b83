"""Takes very many steps of a small chain at once, by repeated squaring of its matrix."""

import math
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any

from flint import arb, arb_mat, fmpq_mat

from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt
from oddsmith.exact.model import CUT, Choice, Distribution, Exit, Exits, Model
from oddsmith.exact.weights import SPARE_BITS, Weight, add_to

_STEP_COST = 20  # the least that a `Stepper` charges for one step
_PRODUCT_COST = 1 / 100  # of one term of a product of matrices, which FLINT works out in bulk
# A fraction this long is too long to show, and each squaring would double its length again.
_LONGEST_BITS = 2**14
_SURE_BITS = 100  # a weight known to this many bits has no error that a float could show


def states_to_square(
    model: Model, start: Distribution, count: int, moments: int, attempt: Attempt
) -> list[int] | None:
    """The states, where they are few and have a cycle, and stepping would pass its budget."""
    if count * _STEP_COST <= attempt.arithmetic_budget / (10 if attempt.is_rounding else 1):
        return None
    affordable = min(attempt.arithmetic_budget, count * _STEP_COST)
    most = (affordable / _PRODUCT_COST / count.bit_length()) ** (1 / 3) / moments
    states = [model.state_number(state) for state in start]
    seen, successors = set(states), {}
    for state in states:
        if len(seen) > most:
            return None
        successors[state] = model.only_choice(state).transitions
        states += [n for n in successors[state] if n not in seen and not model.is_exit[n]]
        seen.update(successors[state])
    try:
        TopologicalSorter(successors).prepare()
    except CycleError:
        return states if len(seen) <= most else None
    return None  # Stepping ends as soon as every path has.


def after_steps(
    model: Model, states: list[int], start: Distribution, count: int, moments: int, attempt: Attempt
) -> tuple[list[Exits], list[Distribution]]:
    """What has left within `count` steps, and what remains.

    Each is given times the first `moments` powers of the total reward, from the power 0 on.
    """
    rows = {state: model.only_choice(state) for state in states}
    exits = dict.fromkeys(n for row in rows.values() for n in row.transitions if model.is_exit[n])
    rows |= {node: Choice({node: attempt.ratio(1)}, 0) for node in exits}
    matrix_of: Any = arb_mat if attempt.is_rounding else fmpq_mat
    places = list(product(rows, range(moments)))
    power = matrix_of([[_entry(rows[a], b, j, k) for b, k in places] for a, j in places])
    started = {(model.state_number(state), 0): weight for state, weight in start.items()}
    held = matrix_of([[started.get(place, 0) for place in places]])
    for bit in range(count.bit_length()):
        if bit:
            _charge(power, attempt)
            power *= power
        if count >> bit & 1:
            held *= power
    entries, cut = held.entries(), None
    sums = {node: entries[at * moments : (at + 1) * moments] for at, node in enumerate(rows)}
    if attempt.is_rounding:
        sums, cut = _above_cut(sums, attempt.cut_bits)
    powers = [{node: found[k] for node, found in sums.items() if found[0]} for k in range(moments)]
    left = list(map(model.exits_in, powers))
    if cut is not None:
        add_to(left[0], Exit(CUT), cut)
    return left, [{model.nodes[n]: w for n, w in p.items() if not model.is_exit[n]} for p in powers]


def _entry(row: Choice, target: int, before: int, after: int) -> Weight:
    """What one power of the total reward gives to another in a step, by the binomial theorem."""
    if before > after or target not in row.transitions:
        return 0
    return row.transitions[target] * (math.comb(after, before) * row.reward ** (after - before))


def _charge(matrix: Any, attempt: Attempt) -> None:
    size = matrix.nrows()
    if attempt.is_rounding:
        attempt.spend(size**3 * _PRODUCT_COST)
        return
    longest = max(matrix.entries(), key=lambda weight: weight.height_bits())
    if longest.height_bits() > _LONGEST_BITS:
        raise ArithmeticBudgetError
    attempt.calculate(size**2 * (1 + size * _PRODUCT_COST) * attempt.cost(longest))


def _above_cut(sums: dict[int, list[arb]], cut_bits: int) -> tuple[dict[int, list[Weight]], Weight]:
    """The midpoints of the balls that are sure and not tiny, and a bound on the rest, or None."""
    least, kept, cut = arb(2) ** -(cut_bits + SPARE_BITS), {}, None
    for node, balls in sums.items():
        weight = balls[0]
        if weight > least and all(ball.rel_accuracy_bits() >= _SURE_BITS for ball in balls):
            kept[node] = [ball.mid() for ball in balls]
        elif not weight.is_zero():
            cut = weight.upper().max(least * least) + (0 if cut is None else cut)
    return kept, cut
