"""GTH state elimination: where an absorbing chain ends, and the reward that it earns on the way.

Grassmann, Taksar and Heyman's method takes the chance of leaving a state as the sum of its other
transitions, and not as 1 less its self-loop. Nothing is subtracted, so rounding cannot cancel.
"""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.model import ENDLESS, Distribution, Exit, Exits, Model, Transitions
from oddsmith.exact.weights import Weight


@dataclass
class PivotOrder:
    """An order in which to eliminate states, and what it will cost."""

    sources: dict[int, list[int]] = field(default_factory=dict)  # of each state when its turn comes
    products: int = 0  # the multiplications that join sources to targets
    transitions: int = 0  # those that the states have when they are eliminated
    has_cycle: bool = False


def order_pivots(model: Model, states: list[int], most_products: float) -> PivotOrder:
    """Markowitz's order, from the graph alone. It stops short once it passes `most_products`.

    The state that makes the fewest new transitions goes first. That is topological order where
    there is no cycle, so only the strongly connected components cost anything.
    """
    order = PivotOrder()
    targets = {state: set(model.only_choice(state).transitions) for state in states}
    sources: dict[int, set[int]] = {state: set() for state in states}
    for state, row in targets.items():
        if state in row:
            row.remove(state)
            order.has_cycle = True
        for target in row:
            if target in sources:
                sources[target].add(state)
    costs = {state: len(sources[state]) * len(row) for state, row in targets.items()}
    queue = [(cost, state) for state, cost in costs.items()]
    heapq.heapify(queue)
    while costs and order.products <= most_products:
        cost, state = heapq.heappop(queue)
        if costs.get(state) != cost:
            continue  # A later entry has replaced this one.
        del costs[state]
        row = targets.pop(state) or {model.exit_number(Exit(ENDLESS))}
        column = sources.pop(state)
        order.sources[state] = sorted(column)
        order.products += len(column) * len(row)
        order.transitions += len(row)
        order.has_cycle |= bool(column)
        onward = [target for target in row if target in costs]
        for neighbours, changed, added in ((sources, onward, column), (targets, column, row)):
            for other in changed:
                links = neighbours[other]
                links.remove(state)
                if added:
                    links |= added
                    links.discard(other)
        for other in (*onward, *column):
            if (cost := len(sources[other]) * len(targets[other])) != costs[other]:
                costs[other] = cost
                heapq.heappush(queue, (cost, other))
    return order


class _Pivot(NamedTuple):
    """A state as it was when it was eliminated."""

    state: int
    leaving: Weight  # the chance that a step goes to another node
    row: Transitions  # where it goes, given that it leaves
    column: Transitions  # the chance of a step to it, by source


class ReducedChain:
    """A chain whose states have all been eliminated, which can be solved for any start."""

    def __init__(self, model: Model, order: PivotOrder, attempt: Attempt) -> None:
        self._model, self._attempt = model, attempt
        rows = {state: model.only_choice(state).transitions.copy() for state in order.sources}
        self._pivots = [self._eliminate(*pivot, rows) for pivot in order.sources.items()]
        self._places = {pivot.state: at for at, pivot in enumerate(self._pivots)}

    def covers(self, start: Distribution) -> bool:
        return all(self._model.state_number(state) in self._places for state in start)

    def _eliminate(self, state: int, sources: list[int], rows: dict[int, Transitions]) -> _Pivot:
        attempt, row = self._attempt, rows.pop(state)
        row.pop(state, None)
        if not row:  # The state stands for a closed class, which is never left.
            row = {self._model.exit_number(Exit(ENDLESS)): attempt.ratio(1)}
        leaving = attempt.divisor(sum(row.values()))
        row = {target: weight / leaving for target, weight in row.items()}
        if sources:
            attempt.calculate(2 * max(map(attempt.cost, row.values())) * len(sources) * len(row))
        column = {}
        for source in sources:
            changed = rows[source]
            column[source] = weight = changed.pop(state)
            for target, share in row.items():
                if target != source:
                    joined = weight * share
                    changed[target] = changed[target] + joined if target in changed else joined
        return _Pivot(state, leaving, row, column)

    def exits(self, start: Distribution) -> Exits:
        """The probability of each exit."""
        return self._model.exits_in(self._forward(self._model.numbered(start, {})))

    def reward_moments(self, start: Distribution) -> tuple[Exits, Exits, Exits]:
        """For each exit, the sums over its paths of their probability times 1, R and R ** 2.

        R is a path's total reward. Starting again from each visit, weighted by its reward, gives
        the next moment.
        """
        model = self._model
        rewards = {p.state: r for p in self._pivots if (r := model.only_choice(p.state).reward)}
        reached = self._forward(model.numbered(start, {}))
        visits = self._visits(reached)
        earned = self._forward({state: r * visits[state] for state, r in rewards.items()})
        pairs = self._visits(earned)  # counts each pair of visits once, and each visit with itself
        squared = self._forward(
            {state: r * (2 * pairs[state] - r * visits[state]) for state, r in rewards.items()}
        )
        return model.exits_in(reached), model.exits_in(earned), model.exits_in(squared)

    def _forward(self, entering: Transitions) -> Transitions:
        """Forward substitution, in place: adds to each node what earlier pivots pass on to it."""
        attempt, places = self._attempt, self._places
        queue = sorted(places[state] for state in entering if state in places)
        while queue:
            state, _, row, _ = self._pivots[heapq.heappop(queue)]
            attempt.calculate(attempt.cost(weight := entering[state]) * len(row) / 2)
            for target, share in row.items():
                if target in entering:
                    entering[target] += weight * share
                else:
                    entering[target] = weight * share
                    if target in places:
                        heapq.heappush(queue, places[target])
        return entering

    def _visits(self, entering: Transitions) -> Transitions:
        """Back substitution: the mean number of visits to each state."""
        visits: Transitions = {}
        for state, leaving, _, column in reversed(self._pivots):
            returning = sum(visits[source] * weight for source, weight in column.items())
            visits[state] = (entering.get(state, 0) + returning) / leaving
        return visits
