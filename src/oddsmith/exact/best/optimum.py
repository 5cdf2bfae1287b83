"""Solves a model: the best policy and its values, in fractions or else between proven bounds."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt, TooBigError
from oddsmith.exact.best import ending, sweeps
from oddsmith.exact.best.elimination import exact_values
from oddsmith.exact.best.ending import NEVER, ranks
from oddsmith.exact.best.factorize import ImpreciseError, Patience
from oddsmith.exact.best.improving import UnboundedError, improve, standings
from oddsmith.exact.best.model import CHANCE, MAX, MIN, ChoiceModel
from oddsmith.exact.best.stakes import Stakes
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.jit import Array, jit
from oddsmith.exact.compiled.visits import FLOOR
from oddsmith.exact.weights import Weight
from oddsmith.questions.law import AIM, as_float

_TIE = 1e-13  # floats this close, relative to their size, are equally good; the bounds allow for it
_FRACTION_SHARE = 0.3  # of the usual budget for fractions, as floats can take over at little cost
_SHORT_BITS = 1000  # a compiled game gets longer fractions only where floats fall short


class NeverEndsError(Exception):
    """No play is sure to end the game, so it has no mean."""


@dataclass(frozen=True)
class Optimum:
    policy: Array
    values: Array  # floats; NaN where a mean has no play that ends
    low: Array
    high: Array
    fraction: Weight | None  # the value at the start
    can_stall: bool


def optimum(stakes: Stakes, budget: Budget) -> Optimum:
    return _Solver(stakes, budget).solve()


class _Solver:
    """The graph alone settles some states, and those become exits of the `inner` model.

    For a mean they are the states from which no play is sure to end, and no option may lead there.
    For a probability they are those from which MAX has no chance of a win.
    """

    def __init__(self, stakes: Stakes, budget: Budget) -> None:
        self._stakes, self._budget, model = stakes, budget, stakes.model
        self._can_stall = ending.can_stall(model)
        self._settled = np.zeros(len(model), bool)
        if self._can_stall and stakes.endless is None:
            self._settled = ~ending.surely_ending(model, budget)
            if self._settled[0]:
                raise NeverEndsError
        elif self._can_stall:
            wins = stakes.cuts | (model.exits & (model.rewards > stakes.endless))
            self._settled = ranks(model, wins, MIN) == NEVER
        self._inner = inner = self._inner_of(model)
        self._options = inner if stakes.endless is None else model
        self._min_can_stall = self._can_stall and (ranks(inner, inner.exits, MIN) == NEVER).any()

    def _inner_of(self, model: ChoiceModel) -> ChoiceModel:
        settled, endless = self._settled, self._stakes.endless
        if not settled.any():
            return model
        dropped = settled[model.sources] | (settled[model.targets] & (endless is None))
        rewards = np.where(settled, endless or 0, model.rewards)
        return replace(model.where(~dropped), rewards=rewards)

    def solve(self) -> Optimum:
        """Floats come first even for a small game, as they leave fractions little to improve."""
        inner, exact = self._inner, self._stakes.exact
        patience = Patience(inner, self._budget, may_sweep=not self._min_can_stall)
        try:
            values = sweeps.estimates(inner, patience, self._can_stall)
            policy = self._policy(values, self._ties_within(values))
        except (TooBigError, UnboundedError):
            if exact:
                with suppress(ArithmeticBudgetError):
                    return self._in_fractions(exact, ending.first_options(inner))
            raise
        if exact and not inner.is_small:
            with suppress(ArithmeticBudgetError):
                return self._in_fractions(exact, policy, _SHORT_BITS)
            with suppress(TooBigError):
                best = self._in_floats(values, policy, patience)
                if best.high[0] - best.low[0] <= AIM * abs(best.values[0]):
                    return best
        if exact:
            with suppress(ArithmeticBudgetError):
                return self._in_fractions(exact, policy)
        return self._in_floats(values, policy, patience)

    def _in_fractions(
        self, exact: ChoiceModel, policy: Array, most_bits: float = math.inf
    ) -> Optimum:
        inner, budget = self._inner_of(exact), self._budget
        work = int(_FRACTION_SHARE * budget.limits.solver_work)
        attempt = Attempt(replace(budget.limits, solver_work=work), False, 0)
        if self._can_stall:
            policy = ending.ending_policy(inner, policy, inner.exits, budget)
        values = floats = np.zeros(0)

        def evaluate(chain: ChoiceModel) -> Array:
            nonlocal values, floats
            values = exact_values(chain, attempt, most_bits)
            floats = np.array([as_float(value) for value in values])
            return standings(values, floats)

        policy = self._policy(improve(inner, policy, evaluate, budget), np.zeros(len(inner)))
        floats = self._shown(floats)
        return Optimum(policy, floats, floats, floats, values[0], self._can_stall)

    def _in_floats(self, values: Array, policy: Array, patience: Patience) -> Optimum:
        """Each bound holds one player to the policy, so it bounds what the policy gets as well."""
        stakes, inner = self._stakes, self._inner
        if self._can_stall:
            played = inner.held(policy, MAX)
            played = played.held(policy, MIN) if stakes.endless is None else played
            if (ranks(played, inner.exits, MIN) == NEVER).any():
                raise ImpreciseError
        low = sweeps.bound(inner.held(policy, MAX), inner, values, -1, patience)
        hopeful = replace(inner, rewards=np.where(stakes.cuts, stakes.cut_high, inner.rewards))
        high = sweeps.bound(hopeful.held(policy, MIN), inner, values, 1, patience)
        return Optimum(policy, self._shown(values), low, high, None, self._can_stall)

    def _shown(self, values: Array) -> Array:
        return np.where(self._settled & (self._stakes.endless is None), np.nan, values)

    def _ties_within(self, values: Array) -> Array:
        """Where gains and losses cancel, a value is no more precise than they are."""
        rewards = self._inner.rewards[~self._stakes.cuts]
        cancels = rewards.min(initial=0) < 0 < rewards.max(initial=0)
        return _TIE * (abs(values) + (abs(rewards[rewards != 0]).min() if cancels else 0)) + FLOOR

    def _policy(self, values: Array, within: Array) -> Array:
        """The first of the best options that still ends the game."""
        options = self._options
        policy, is_best = (
            ending.first_options(self._stakes.model),
            np.ones(len(options.targets), bool),
        )
        arrays = options.bounds, options.targets, options.owners, values, within, policy, is_best
        if options.code(_choose)(*arrays):
            raise ImpreciseError
        if not self._can_stall:
            return policy
        tied = options.where(is_best)
        return ending.ending_policy(tied, policy, self._inner.exits, self._budget)


@jit
def _choose(
    bounds: Array,
    targets: Array,
    owners: Array,
    values: Array,
    within: Array,
    policy: Array,
    is_best: Array,
) -> int:
    """Marks the best options and takes the first of them. It gives 1 if a choice has none."""
    for state in range(len(owners)):
        if owners[state] == CHANCE:
            continue
        sign, has_best = 1.0 if owners[state] == MAX else -1.0, False
        for edge in range(bounds[state], bounds[state + 1]):
            is_best[edge] = sign * (values[state] - values[targets[edge]]) <= within[state]
            if is_best[edge] and not has_best:
                policy[state], has_best = targets[edge], True
        if not has_best:
            return 1
    return 0
