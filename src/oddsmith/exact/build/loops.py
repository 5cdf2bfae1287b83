"""Builds a model of each loop, the game's turns among them, and hands it to the solvers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TypeAlias

from oddsmith.errors import GameError
from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.statements import BlockCompiler, Labels, Live, Transfer
from oddsmith.exact.model import Choice, Distribution, Exit, Exits, Model, State
from oddsmith.exact.solvers.elimination import ReducedChain
from oddsmith.exact.solvers.method import Query, Solution, solve_model
from oddsmith.exact.weights import add_to, merge
from oddsmith.ir.evaluate import fitted
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Point,
    Roll,
    Scope,
    assigned_in,
    walk,
)
from oddsmith.ir.passes.increments import Increments, find_increments
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.types import Value

Successors: TypeAlias = Callable[[State], tuple[Distribution, Exits]]
"""Where one pass of a body takes a state."""

_ONWARD = -100  # stands for the end of a body, beside the labels of its ways out
_MOST_BULK_PASSES = 30  # Over more, a model repays its cost by using each state's row again.


@dataclass
class Repetition:
    """A block that runs again and again: one pass is one step of the model."""

    model: Model
    attempt: Attempt
    is_outermost: bool
    in_bulk: Transfer | None = None  # one pass for all states at once, where that shares much work
    _chain: ReducedChain | None = None  # the latest of an inner loop, which is entered many times

    def solve(self, start: Distribution, query: Query) -> Solution:
        if self.in_bulk and query.steps is not None and query.steps <= _MOST_BULK_PASSES:
            passes: list[Exits] = [{} for _ in range(query.steps)]
            for exits in passes:
                start = self.in_bulk(start, exits)
            return Solution(passes, lambda: start)
        return solve_model(self.model, start, query, self.attempt, self.is_outermost)

    def run(self, start: Distribution, passes: int | None, exits: Exits) -> Distribution:
        """What remains after that many passes, or after all. What leaves is added to the exits."""
        if passes is None and self._chain and self._chain.covers(start):
            merge(exits, self._chain.exits(start))
            return {}
        solution = self.solve(start, Query(steps=passes))
        self._chain = None if self.is_outermost else solution.chain
        for leaving in solution.exits:
            merge(exits, leaving)
        return solution.remaining()


class GameCompiler(BlockCompiler):
    """Adds loops and function calls to the statements that a `BlockCompiler` handles."""

    def __init__(self, point: Point, pools: Pools, game: Block, attempt: Attempt) -> None:
        self._depth = 0
        self._increments: dict[int, Increments] = {}
        excluded = frozenset().union(*pools.reads.values())
        # The nameless slot keeps a state a tuple when `itemgetter` would give a lone value.
        names = ["", "turns", *assigned_in(game)]
        for at, loop in enumerate(s for s in walk(game) if isinstance(s, For | Loop)):
            found = self._increments[id(loop.body)] = find_increments(
                loop.body, excluded, f"#{at}."
            )
            names += [var.name for var in found.inputs.values()]
        slots = {name: slot for slot, name in enumerate(dict.fromkeys(names))}
        super().__init__(point, pools, slots, attempt)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is compiled inside gives the transitions of another model."""
        self._depth += 1
        yield
        self._depth -= 1

    def repetition(
        self, body: Block, live: Live, labels: Labels, unrewarded: int | None = None
    ) -> Repetition:
        """`live` is what matters between one pass and the next.

        Each pass earns a reward of 1, but for one that leaves by the label `unrewarded`. The body
        must decide on that way out before it draws.
        """
        # A loop inside a body that `find_increments` rewrote is a copy, and has no entry.
        attempt = self.attempt
        found = self._increments.get(id(body), Increments(frozenset(), {}, body))
        with self.nested():
            one_pass = self.block(body, live, labels)
            successors = self._successors(one_pass)
            if found.names:
                compile_body = partial(self.block, found.body)
                successors = self._shifted(found, successors, live, labels, compile_body)

        def expand(model: Model, state: State) -> tuple[Choice]:
            states, exits = successors(state)
            # A model's states count half, as they are not copied from statement to statement.
            attempt.spend(5 + len(states) + len(exits), (model.expanded + 1) // 2)
            is_unrewarded = bool(exits) and any(way.label == unrewarded for way in exits)
            return (Choice(model.numbered(states, exits), 0 if is_unrewarded else 1),)

        # A counter that the body never reads has nothing to stop its growth.
        counters = found.names.difference(*(expr.reads for expr in found.inputs))
        model = Model(expand, may_be_infinite=bool(counters) or attempt.found_unlistable)
        is_outermost = self._depth == 0
        in_bulk = one_pass if is_outermost and self._breeds(body) else None
        return Repetition(model, attempt, is_outermost, in_bulk)

    def _breeds(self, body: Block) -> bool:
        """Whether the body only rolls as many dice as the last total, as in a branching process."""
        match [s for s in walk(body) if not isinstance(s, Assign | If | Leave)]:
            case [Draw(roll=Roll(count=count)) as draw] if count and self._odds.of_one_die(draw):
                return bool(count.reads & assigned_in(body).keys())
        return False

    def _successors(self, transfer: Transfer) -> Successors:
        def successors(state: State) -> tuple[Distribution, Exits]:
            exits: Exits = {}
            return transfer({state: self.one}, exits), exits

        return successors

    def _shifted(
        self,
        found: Increments,
        plain: Successors,
        live: Live,
        labels: Labels,
        compile_body: Callable[[Live, Labels], Transfer],
    ) -> Successors:
        """Works out the body once for all states in which it reads the same values.

        The variables that it only adds to start from 0, and the result is shifted to each state.
        """
        changed = assigned_in(found.body).keys()
        inner_labels = {label: names.intersection(changed) for label, names in labels.items()}
        inner_live = live.intersection(changed)
        shared = self._successors(compile_body(inner_live, inner_labels))
        seen = self.setter(self.live_before(found.body, inner_live, inner_labels))
        inputs = [(self.slots[v.name], self.evaluator.compile(e)) for e, v in found.inputs.items()]
        added = [self.slots[name] for name in found.names]
        untouched = {
            label: [self.slots[name] for name in names - changed]
            for label, names in (labels | {_ONWARD: live}).items()
        }
        known: dict[State, tuple[Distribution, Exits]] = {}

        def moved(start: State, end: State, label: int) -> State:
            if label not in untouched:  # a cut or a fault, which has no state
                return end
            values = list(end)
            for slot in untouched[label]:
                values[slot] = start[slot]
            for slot in added:
                if values[slot] is not None:
                    values[slot] = fitted(values[slot] + start[slot], None)
            return tuple(values)

        def successors(state: State) -> tuple[Distribution, Exits]:
            try:
                values = list(state)
                for slot, closure in inputs:
                    values[slot] = closure(state)
                for slot in added:
                    values[slot] = 0
                if (key := seen(tuple(values), None)) not in known:
                    known[key] = shared(key)
                ends, exits = known[key]
                return (
                    {moved(state, end, _ONWARD): weight for end, weight in ends.items()},
                    {
                        Exit(way.label, moved(state, way.state, way.label)): w
                        for way, w in exits.items()
                    },
                )
            except GameError:  # The error may lie on a branch that is not taken, so run the body.
                return plain(state)

        return successors

    def scope(self, scope: Scope, live: Live, labels: Labels) -> Transfer:
        """A function's body is worked out once for each set of arguments, whatever else differs."""
        compile_body = partial(super().scope, scope)
        if any(isinstance(statement, For | Loop) for statement in walk(scope.body)):
            return compile_body(live, labels)  # a loop is cheaper for all its starts at once
        plain = cache(lambda: self._successors(compile_body(live, labels)))
        no_increments = Increments(frozenset(), {}, (scope,))
        successors = self._shifted(no_increments, lambda s: plain()(s), live, labels, compile_body)

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight in states.items():
                ends, leaving = successors(state)
                self.attempt.spend(3 + 2 * (len(ends) + len(leaving)), len(result))
                merge(result, {end: weight * chance for end, chance in ends.items()})
                merge(exits, {way: weight * chance for way, chance in leaving.items()})
            return result

        return transfer

    def loop(self, loop: For | Loop, live: Live, labels: Labels) -> Transfer:
        if isinstance(loop, For):
            return self._for(loop, live, labels)
        between = self.live_before((loop,), live, labels)
        repetition, forget = self.repetition(loop.body, between, labels), self.forgetting(between)

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            return repetition.run(forget(states, exits), None, exits)

        return transfer

    def _for(self, loop: For, live: Live, labels: Labels) -> Transfer:
        """A body that ignores its item is a model to step; any other runs once for each item."""
        name, items_at = loop.var.name, self.evaluator.compile(loop.value)
        between = live | (self.live_before(loop.body, live, labels) - {name})
        at_start = self.live_before(loop.body, between, labels)
        begin, forget = self.setter(at_start, name), self.forgetting(between)
        finish = self.forgetting(live)
        repetition = None if name in at_start else self.repetition(loop.body, between, labels)
        with self.nested():
            body = self.block(loop.body, between, labels) if name in at_start else None

        def joining(groups: dict[Value, Distribution], exits: Exits) -> Distribution:
            """The longest loop starts first, and each other joins it with as many passes to go."""
            assert repetition is not None
            states: Distribution = {}
            ranked = sorted(groups, key=len, reverse=True)
            for items, shorter in pairwise([*ranked, ()]):
                merge(states, forget(groups[items], exits))
                if passes := len(items) - len(shorter):
                    states = repetition.run(states, passes, exits)
            return states

        def apart(groups: dict[Value, Distribution], exits: Exits) -> Distribution:
            result: Distribution = {}
            for items, group in groups.items():
                merge(result, through(group, items, exits))
            return result

        def through(states: Distribution, items: Value, exits: Exits) -> Distribution:
            assert body is not None
            for item in items:
                started: Distribution = {}
                for state, weight in states.items():
                    add_to(started, begin(state, item), weight)
                if not (states := body(started, exits)):
                    break
            return states

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            groups: dict[Value, Distribution] = {}
            for state, weight, items in self.evaluated(items_at, loop.value.size, states, exits):
                groups.setdefault(items, {})[state] = weight
            return finish(joining(groups, exits) if repetition else apart(groups, exits), exits)

        return transfer
