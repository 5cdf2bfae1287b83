"""Carries a distribution through a chain one step at a time, as sparse matrix-vector products."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import arb, fmpq

from oddsmith.exact.attempt import FLOAT_CUT_BITS, ArithmeticBudgetError, Attempt
from oddsmith.exact.model import CUT, Distribution, Exit, Exits, Model
from oddsmith.exact.weights import SPARE_BITS, Weight, add_to

_UNIT_ROUNDOFF = 2.0**-53


class Stepper:
    """Holds the weights in arrays: whole numbers over one denominator, arbs, or floats.

    Only with `may_use_floats` are they floats. The bound on their rounding does not hold if the
    result becomes the transitions of another model.
    """

    def __init__(
        self, model: Model, start: Distribution, attempt: Attempt, may_use_floats: bool
    ) -> None:
        self._model, self._attempt, self._may_use_floats = model, attempt, may_use_floats
        self._in_floats = (
            may_use_floats and attempt.is_rounding and attempt.cut_bits <= FLOAT_CUT_BITS
        )
        self._dtype = float if self._in_floats else object
        # The transitions of the states reached so far, in sparse rows.
        self._row_start = np.zeros(0, np.int64)  # -1 for a node that has no row yet
        self._row_length = np.zeros(0, np.int64)
        self._is_exit = np.zeros(0, bool)
        self._targets = np.zeros(0, np.int64)
        self._chances = np.zeros(0, self._dtype)
        self._chance_denominator = 1
        # The distribution now.
        self._states = np.array([model.state_number(state) for state in start], np.int64)
        self._denominator = self._common_denominator(list(start.values()))
        self._held = self._array(list(start.values()), self._denominator)
        self._add_nodes()

    def step(self, count: int) -> Iterator[Exits]:
        """What leaves at each of up to `count` steps. Fractions are kept whole, with no cut."""
        for _ in range(count):
            if not len(self._states):
                return
            exits = self._advance()
            if self._attempt.is_rounding:
                self._cut(exits)
            yield exits

    def iterate(self) -> Iterator[Exits]:
        """Power iteration: what leaves at each step, until all that stays is below the cut."""
        while len(self._states):
            exits = self._advance()
            self._cut(exits)
            yield exits

    def remaining(self) -> Distribution:
        """What has not left."""
        return self._weights(self._states, self._held)

    @property
    def held(self) -> tuple[Any, Any, int]:
        """What has not left: an array of nodes, an array of their weights, and its denominator."""
        return self._states, self._held, self._denominator

    def as_held(self, weights: list[Weight]) -> Any:
        """Weights that left at the latest step, as they would stand in `held`."""
        return self._array(weights, self._denominator)

    def _advance(self) -> Exits:
        if len(fresh := self._states[self._row_start[self._states] < 0]):
            self._add_rows(fresh)
        lengths = self._row_length[self._states]
        ends = np.cumsum(lengths)
        edges = np.repeat(self._row_start[self._states] - ends + lengths, lengths)
        edges += np.arange(ends[-1])
        self._charge(len(edges))
        targets, flows = self._targets[edges], np.repeat(self._held, lengths) * self._chances[edges]
        arrivals = np.bincount(targets, minlength=len(self._is_exit))
        totals = np.zeros(len(arrivals), self._dtype)
        np.add.at(totals, targets, flows)
        if self._in_floats:  # A total rounds a chance, a product and each of its additions.
            self._attempt.rounding += (int(arrivals.max()) + 2) * _UNIT_ROUNDOFF
        self._denominator *= self._chance_denominator
        reached = np.flatnonzero(arrivals)
        leaves = self._is_exit[reached]
        self._states, left = reached[~leaves], reached[leaves]
        self._held, exits = totals[self._states], self._weights(left, totals[left])
        if not self._attempt.is_rounding:
            self._attempt.calculate(2 * sum(map(self._attempt.cost, exits.values())))
        return exits

    def _charge(self, edges: int) -> None:
        """Pay for one step: NumPy's calls, and then each transition by the kind of its weight."""
        attempt, overhead = self._attempt, 20 + len(self._is_exit) / 300
        if attempt.is_rounding:
            attempt.spend(overhead + edges * (0.008 if self._in_floats else 0.6), len(self._states))
        else:
            size = self._denominator.bit_length() * (1 + self._chance_denominator.bit_length() / 60)
            attempt.calculate(overhead + edges * (0.07 + size / 12000))

    def _cut(self, exits: Exits) -> None:
        """Move the states that lie below the cut to the exits."""
        bits, held = self._attempt.cut_bits + SPARE_BITS, self._held
        if self._in_floats:
            below = held < 2.0**-bits
        elif self._attempt.is_rounding:
            least = arb(2) ** -bits
            below = np.array([weight.mid() < least for weight in held], bool)
        else:
            below = held <= self._denominator >> bits
        if not below.any():
            return
        if self._may_use_floats and not self._attempt.is_rounding:
            raise ArithmeticBudgetError  # A cut rules out a fraction, and floats are faster.
        add_to(exits, Exit(CUT), self._weight(held[below].sum()))
        self._states, self._held = self._states[~below], held[~below]

    def _add_nodes(self) -> None:
        """Make room for the nodes that the model has gained."""
        fresh = np.array(self._model.is_exit[len(self._is_exit) :], bool)
        self._is_exit = np.concatenate((self._is_exit, fresh))
        self._row_start = np.concatenate((self._row_start, np.full(len(fresh), -1)))
        self._row_length = np.concatenate((self._row_length, np.zeros(len(fresh), np.int64)))

    def _add_rows(self, states: Any) -> None:
        rows = [self._model.only_choice(state).transitions for state in states.tolist()]
        self._add_nodes()
        self._row_length[states] = lengths = np.array([len(row) for row in rows])
        self._row_start[states] = len(self._targets) + np.cumsum(lengths) - lengths
        chances = [weight for row in rows for weight in row.values()]
        denominator = self._common_denominator(chances, self._chance_denominator)
        if denominator != self._chance_denominator:
            self._attempt.calculate(len(self._chances) * (0.1 + denominator.bit_length() / 4000))
            self._chances *= denominator // self._chance_denominator
            self._chance_denominator = denominator
        self._targets = np.append(self._targets, [target for row in rows for target in row])
        self._chances = np.append(self._chances, self._array(chances, denominator))
        self._attempt.spend(len(self._targets) / 200)  # for copying the arrays

    def _common_denominator(self, weights: list[Weight], known: int = 1) -> int:
        if self._attempt.is_rounding:
            return 1
        return math.lcm(known, *map(int, {weight.q for weight in weights}))

    def _array(self, weights: list[Weight], denominator: int) -> Any:
        if not self._attempt.is_rounding:
            weights = [int((weight * denominator).p) for weight in weights]
        return np.array(list(map(float, weights)) if self._in_floats else weights, self._dtype)

    def _weight(self, held: Any) -> Weight:
        return arb(held) if self._attempt.is_rounding else fmpq(held, self._denominator)

    def _weights(self, nodes: Any, held: Any) -> dict[Any, Weight]:
        pairs = zip(nodes.tolist(), held.tolist(), strict=True)
        return {self._model.nodes[node]: self._weight(weight) for node, weight in pairs}
