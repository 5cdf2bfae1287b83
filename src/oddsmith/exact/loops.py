"""Solves loops, the game's turns among them, as Markov chains."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from oddsmith.errors import GameError
from oddsmith.exact.attempt import Attempt, Distribution, Exit, Exits, State, add_to
from oddsmith.exact.chains import Absorption, Chain, Stepper, Transition, absorption_of
from oddsmith.exact.flow import Flow, Labels, Live, Step
from oddsmith.exact.increments import Increments, find_increments
from oddsmith.exact.pools import Pools
from oddsmith.language.evaluate import fitted
from oddsmith.language.program import Block, For, Loop, Point, Scope, assigned_in, walk
from oddsmith.language.types import Value

_ONWARD = -100  # stands for the end of a body, beside the labels of its ways out
_FIRST_LOOK = 3_000  # states, where a mere counter suggests that there is no end to them


class Repetition:
    """A block that runs again and again."""

    def __init__(self, flow: "LoopFlow", chain: Chain, has_counter: bool) -> None:
        self.chain = chain
        self._is_outermost = flow.depth == 0  # so rounding errors are not fed into another loop
        is_doubtful = has_counter or flow.attempt.is_boundless
        self._most = _FIRST_LOOK if is_doubtful else flow.attempt.limits.solver_states

    def stepper(self) -> Stepper:
        return Stepper(self.chain, in_floats=self._is_outermost)

    def absorption(self, start: Distribution) -> Absorption | None:
        return absorption_of(self.chain, start, self._most)

    def times(self, start: Distribution, count: int | None, exits: Exits) -> Distribution:
        stepper = self.stepper()
        for leaving in stepper.run(start, count):
            merge(exits, leaving)
        return stepper.left

    def to_the_end(self, start: Distribution, exits: Exits) -> None:
        if absorption := self.absorption(start):
            merge(exits, absorption.moments(start, 0)[0])
        else:
            self.times(start, None, exits)


def merge(weights: dict[Value, Value], more: dict[Value, Value]) -> None:
    for key, weight in more.items():
        add_to(weights, key, weight)


class LoopFlow(Flow):
    def __init__(self, point: Point, pools: Pools, game: Block, attempt: Attempt) -> None:
        self.depth = 0
        self._increments: dict[int, Increments] = {}
        excluded = frozenset().union(*pools.reads.values())
        names = ["", "turns", *assigned_in(game)]
        for at, loop in enumerate(s for s in walk(game) if isinstance(s, For | Loop)):
            found = self._increments[id(loop.body)] = find_increments(
                loop.body, excluded, f"#{at}."
            )
            names += [var.name for var in found.inputs.values()]
        slots = {name: slot for slot, name in enumerate(dict.fromkeys(names))}
        super().__init__(point, pools, slots, attempt)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self.depth += 1
        yield
        self.depth -= 1

    def repetition(self, body: Block, live: Live, labels: Labels) -> Repetition:
        """`live` is what matters between one pass and the next."""
        with self._nested():
            plain = self._transition(self.block(body, live, labels))
            found = self._increments.get(id(body))
            transition = (
                self._shifted(found, plain, live, labels, partial(self.block, found.body))
                if found and found.names
                else plain
            )
        read = {name for expr in found.inputs for name in expr.reads} if found else set()
        has_counter = found is not None and bool(found.names - read)
        return Repetition(self, Chain(transition, self.attempt), has_counter)

    def _transition(self, step: Step) -> Transition:
        def transition(state: State) -> tuple[Distribution, Exits]:
            exits: Exits = {}
            return step({state: self.one}, exits), exits

        return transition

    def _shifted(
        self,
        found: Increments,
        plain: Transition,
        live: Live,
        labels: Labels,
        compile_body: Callable[[Live, Labels], Step],
    ) -> Transition:
        """Transitions that are shared by all states that look alike to the body."""
        changed = assigned_in(found.body).keys()
        inner_labels = {label: names.intersection(changed) for label, names in labels.items()}
        inner_live = live.intersection(changed)
        shared = self._transition(compile_body(inner_live, inner_labels))
        seen = self.setter(self.live_before(found.body, inner_live, inner_labels))
        inputs = [(self.slots[v.name], self.evaluator.compile(e)) for e, v in found.inputs.items()]
        added = [self.slots[name] for name in found.names]
        untouched = {
            label: [self.slots[name] for name in names - changed]
            for label, names in (labels | {_ONWARD: live}).items()
        }
        known: dict[State, tuple[Distribution, Exits]] = {}

        def moved(start: State, end: State, label: int) -> State:
            if label not in untouched:
                return end
            values = list(end)
            for slot in untouched[label]:
                values[slot] = start[slot]
            for slot in added:
                if values[slot] is not None:
                    values[slot] = fitted(values[slot] + start[slot], None)
            return tuple(values)

        def transition(state: State) -> tuple[Distribution, Exits]:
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
            except GameError:  # perhaps on a branch that is not taken: only the body can tell
                return plain(state)

        return transition

    def scope(self, scope: Scope, live: Live, labels: Labels) -> Step:
        """A function's body is worked out once for each set of arguments, whatever else differs."""
        compile_body = partial(super().scope, scope)
        if any(isinstance(statement, For | Loop) for statement in walk(scope.body)):
            return compile_body(live, labels)  # a loop is cheaper for all its starts at once
        plain = cache(lambda: self._transition(compile_body(live, labels)))
        no_increments = Increments(frozenset(), {}, (scope,))
        transition = self._shifted(no_increments, lambda s: plain()(s), live, labels, compile_body)

        def step(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight in states.items():
                ends, leaving = transition(state)
                self.attempt.spend(3 + 2 * (len(ends) + len(leaving)), len(result))
                merge(result, {end: weight * chance for end, chance in ends.items()})
                merge(exits, {way: weight * chance for way, chance in leaving.items()})
            return result

        return step

    def loop(self, loop: For | Loop, live: Live, labels: Labels) -> Step:
        if isinstance(loop, For):
            return self._for(loop, live, labels)
        between = self.live_before((loop,), live, labels)
        repetition, forget = self.repetition(loop.body, between, labels), self.forgetting(between)

        def step(states: Distribution, exits: Exits) -> Distribution:
            repetition.to_the_end(forget(states, exits), exits)
            return {}

        return step

    def _for(self, loop: For, live: Live, labels: Labels) -> Step:
        name, items_at = loop.var.name, self.evaluator.compile(loop.value)
        between = live | (self.live_before(loop.body, live, labels) - {name})
        at_start = self.live_before(loop.body, between, labels)
        begin, forget = self.setter(at_start, name), self.forgetting(between)
        finish = self.forgetting(live)
        repetition = None if name in at_start else self.repetition(loop.body, between, labels)
        with self._nested():
            body = self.block(loop.body, between, labels) if name in at_start else None

        def through(states: Distribution, items: Value, exits: Exits) -> Distribution:
            if repetition:
                return repetition.times(forget(states, exits), len(items), exits)
            assert body is not None
            for item in items:
                started: Distribution = {}
                for state, weight in states.items():
                    add_to(started, begin(state, item), weight)
                if not (states := body(started, exits)):
                    break
            return states

        def step(states: Distribution, exits: Exits) -> Distribution:
            groups: dict[Value, Distribution] = {}
            for state, weight, items in self.evaluated(items_at, loop.value.size, states, exits):
                groups.setdefault(items, {})[state] = weight
            result: Distribution = {}
            for items, group in groups.items():
                merge(result, through(group, items, exits))
            return finish(result, exits)

        return step
