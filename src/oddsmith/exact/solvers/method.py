"""Chooses the method for a model, and runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias, assert_never

from oddsmith.exact.attempt import Attempt, OutgrownError
from oddsmith.exact.model import Distribution, Exits, Model
from oddsmith.exact.solvers.elimination import PivotOrder, ReducedChain, order_pivots
from oddsmith.exact.solvers.growth import LISTING_SHARE, GrowthWatch, is_slow_and_inexact
from oddsmith.exact.solvers.squaring import after_steps, states_to_square
from oddsmith.exact.solvers.stepping import Stepper

# A model that may be infinite is listed only this far. That covers most bounded counters, and
# wastes a small part of the budget on an unbounded one.
_FIRST_LOOK = 3_000
# Eliminating takes up to three passes, each of which costs a quarter of a product per transition.
_PASS_COST = 1 / 4
# Ordering works on sets and not on weights, at about a tenth of the cost of the products.
_ORDERING_COST = 1 / 10


@dataclass(frozen=True)
class Query:
    """What is asked of a model. By default, only the probability of each exit."""

    steps: int | None = None  # stop after this many, and give what remains
    by_step: bool = False  # tell apart the exits of different steps
    rewards: bool = False  # give the moments of the total reward, or else the exits by step

    @property
    def moments(self) -> int:
        """How many powers of the total reward are asked for, the power 0 among them."""
        return 3 if self.rewards else 1


@dataclass(frozen=True)
class Step:
    """Take up to this many steps."""

    count: int


@dataclass(frozen=True)
class Square:
    """Take this many steps at once, by squaring the matrix of these states."""

    count: int
    states: list[int]


@dataclass(frozen=True)
class Eliminate:
    """Eliminate the states in this order."""

    order: PivotOrder


@dataclass(frozen=True)
class Iterate:
    """Take steps until all that remains is below the cut."""

    is_listed: bool = False  # it is chosen only because elimination costs too much


Method: TypeAlias = Step | Square | Eliminate | Iterate


@dataclass(frozen=True)
class Solution:
    exits: Iterable[Exits]  # by step, worked out as they are read; elimination gives all at once
    remaining: Callable[[], Distribution] = dict  # what is left after the steps that were read
    reward_sums: list[Exits] = field(default_factory=list)  # of the total reward and its square
    remaining_sums: list[Distribution] = field(default_factory=list)  # likewise, of what is left
    chain: ReducedChain | None = None  # gives the exits for other starts too


def choose_method(model: Model, start: Distribution, query: Query, attempt: Attempt) -> Method:
    """Elimination where it applies and is affordable, since it alone solves a cycle with no cut."""
    if query.steps is not None:
        if query.by_step:
            return Step(query.steps)
        few = states_to_square(model, start, query.steps, query.moments, attempt)
        return Square(query.steps, few) if few else Step(query.steps)
    states = _reachable(model, start, attempt)
    if states is None:
        return Iterate()  # It expands only the states that lie above the cut.
    order = order_pivots(model, states, attempt.arithmetic_budget)
    if query.by_step:
        return Iterate() if order.has_cycle else Step(len(states))  # No path can be longer.
    if order.products + query.moments * _PASS_COST * order.transitions > attempt.arithmetic_budget:
        attempt.spend(order.products * _ORDERING_COST)
        return Iterate(is_listed=True)  # Elimination would fill in the matrix.
    return Eliminate(order)


def solve_model(
    model: Model, start: Distribution, query: Query, attempt: Attempt, may_use_floats: bool
) -> Solution:
    is_watched = may_use_floats and attempt.may_hand_over
    if is_watched:
        model.on_growth = GrowthWatch(model, start, query.steps, attempt).check
    match method := choose_method(model, start, query, attempt):
        case Step(count):
            stepper = Stepper(model, start, attempt, may_use_floats)
            return Solution(stepper.step(count), stepper.remaining)
        case Square(count, states):
            left, remaining = after_steps(model, states, start, count, query.moments, attempt)
            return Solution(left[:1], lambda: remaining[0], left[1:], remaining[1:])
        case Iterate(is_listed):
            if is_watched and is_listed:
                raise OutgrownError  # Compiled code has direct methods for it.
            if attempt.may_guess and is_slow_and_inexact(model, attempt):
                raise OutgrownError
            return Solution(Stepper(model, start, attempt, may_use_floats).iterate())
        case Eliminate(order):
            chain = ReducedChain(model, order, attempt)
            if not query.rewards:
                return Solution([chain.exits(start)], chain=chain)
            exits, *sums = chain.reward_moments(start)
            return Solution([exits], reward_sums=sums)
        case _:
            assert_never(method)


def _reachable(model: Model, start: Distribution, attempt: Attempt) -> list[int] | None:
    """The states that can be reached, breadth first, or None if they are too many to list."""
    limits = attempt.limits
    most_states = len(start) + (_FIRST_LOOK if model.may_be_infinite else limits.solver_states)
    most_work = attempt.work + limits.solver_work * LISTING_SHARE
    states = [model.state_number(state) for state in start]
    seen, is_exit = set(states), model.is_exit
    for state in states:
        if model.is_unlistable or len(states) > most_states or attempt.work > most_work:
            model.is_unlistable = attempt.found_unlistable = True
            return None
        for choice in model.choices(state):
            for target in choice.transitions:
                if target not in seen and not is_exit[target]:
                    seen.add(target)
                    states.append(target)
    return states
