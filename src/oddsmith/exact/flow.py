"""Carries a distribution of states through statements, merging equal states after each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from oddsmith.errors import GameError, Place
from oddsmith.exact.attempt import (
    CUT,
    FAULT,
    Attempt,
    Distribution,
    Exit,
    Exits,
    State,
    Weight,
    add_to,
)
from oddsmith.exact.folds import Reading, Ways, pool_ways, roll_ways
from oddsmith.exact.pools import Pools, Summary
from oddsmith.exact.slicing import live_before
from oddsmith.language.dice import Die, checked_chance, compile_die
from oddsmith.language.evaluate import Evaluator
from oddsmith.language.operations import OPERATIONS
from oddsmith.language.program import (
    TRUE,
    Assign,
    Block,
    Chance,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Point,
    Require,
    Scope,
    Statement,
)
from oddsmith.language.types import Value

Live: TypeAlias = frozenset[str]
Labels: TypeAlias = dict[int, Live]
Step: TypeAlias = Callable[[Distribution, Exits], Distribution]
"""Gives what comes out at the end, and adds to the exits what leaves on the way."""

_Odds: TypeAlias = tuple[list[tuple[Value, Weight]], Weight]
"""A draw's results with their chances, and the chance of the tail that was cut, or None."""


def fault(error: GameError) -> Exit:
    """Named by its text, not its line: a stored answer outlives edits to comments."""
    place = error.place
    text = place.text[place.column : place.column + place.width] if place else ""
    return Exit(FAULT, (f"{text}: {error.message}" if text else error.message,))


class _Unreadable(NamedTuple):
    message: str
    place: Place | None


class _PartlyReadable(tuple[Value, ...]):
    """A pool's summaries. One such as `highest(pool, -1)` is an error only if the rules read it."""

    def __getitem__(self, at: Any) -> Any:
        if isinstance(value := super().__getitem__(at), _Unreadable):
            raise GameError(*value)
        return value


class Flow(ABC):
    """A state has a slot for each variable, which is None once nothing reads it any more."""

    def __init__(self, point: Point, pools: Pools, slots: dict[str, int], attempt: Attempt) -> None:
        self.attempt, self.pools, self.slots = attempt, pools, slots
        self.evaluator = Evaluator(point, attempt.limits, slots)
        self.pool_reads = pools.reads
        self.one = attempt.ratio(1)
        self._odds: dict[tuple[Value, ...], _Odds] = {}

    @abstractmethod
    def loop(self, loop: For | Loop, live: Live, labels: Labels) -> Step: ...

    def scope(self, scope: Scope, live: Live, labels: Labels) -> Step:
        return _rejoining(scope.label, self.block(scope.body, live, labels | {scope.label: live}))

    def live_before(self, block: Block, live: Live, labels: Labels) -> Live:
        return live_before(block, live, labels, self.pool_reads)

    def setter(self, live: Live, name: str = "") -> Callable[[State, Value], State]:
        """A function that sets one variable in a state, and forgets those that are not live."""
        size = len(self.slots)
        picks = [
            size + 1 if n not in live else size if n == name else at for n, at in self.slots.items()
        ]
        pick = itemgetter(*picks)
        return lambda state, value: pick((*state, value, None))

    def forgetting(self, live: Live) -> Step:
        forget = self.setter(live)

        def step(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight in states.items():
                add_to(result, forget(state, None), weight)
            return result

        return step

    def block(self, block: Block, live: Live, labels: Labels) -> Step:
        steps, rest = [], list(block)
        while rest:
            match rest[-2:]:
                case [Chance(var) as chance, If(test, body, otherwise) as branch] if (
                    test == var
                    and (
                        var.name not in self.live_before((If(TRUE, body, otherwise),), live, labels)
                    )
                ):
                    steps.append(self._toss(chance, branch, live, labels))
                    done: Block = (chance, branch)
                case _:
                    steps.append(self._statement(rest[-1], live, labels))
                    done = (rest[-1],)
            del rest[-len(done) :]
            live = self.live_before(done, live, labels)
        steps = steps[::-1] or [self.forgetting(live)]

        def step(states: Distribution, exits: Exits) -> Distribution:
            for each in steps:
                if not states:
                    break
                states = each(states, exits)
            return states

        return step if len(steps) > 1 else steps[0]

    def evaluated(
        self, closure: Callable[[State], Value], cost: int, states: Distribution, exits: Exits
    ) -> list[tuple[State, Weight, Value]]:
        """Each state with the closure's value there. A state where that fails leaves."""
        found, evaluator, attempt = [], self.evaluator, self.attempt
        for state, weight in states.items():
            try:
                found.append((state, weight, closure(state)))
            except GameError as error:
                add_to(exits, fault(error), weight)
            if evaluator.steps:
                attempt.spend(evaluator.steps)
                evaluator.steps = 0
        attempt.work += 1 + len(states) * (1 + cost / 4)
        if attempt.work > attempt.limits.solver_work:
            attempt.spend(0)
        return found

    def _statement(self, statement: Statement, live: Live, labels: Labels) -> Step:
        match statement:
            case Assign():
                return self._assign(statement, live)
            case Draw() | Chance():
                return self._draw(statement, live)
            case If(_, body, otherwise):
                return self._branch(
                    statement, self.block(body, live, labels), self.block(otherwise, live, labels)
                )
            case Require(_, message, place):
                failure = fault(GameError(message, place))
                return self._branch(
                    statement, self.forgetting(live), _leaving(lambda state: failure)
                )
            case Leave(label):
                forget = self.setter(labels[label])
                return _leaving(lambda state: Exit(label, forget(state, None)))
            case Scope():
                return self.scope(statement, live, labels)
        return self.loop(statement, live, labels)

    def _assign(self, assign: Assign, live: Live) -> Step:
        value, cost = self.evaluator.compile_stored(assign.value, assign.place), assign.value.size
        changed = self.setter(live, assign.var.name)

        def step(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight, new in self.evaluated(value, cost, states, exits):
                after = changed(state, new)
                result[after] = result[after] + weight if after in result else weight
            return result

        return step

    def _branch(self, statement: If | Require, yes: Step, no: Step) -> Step:
        test, cost = self.evaluator.compile(statement.value), statement.value.size

        def step(states: Distribution, exits: Exits) -> Distribution:
            sides: tuple[Distribution, Distribution] = ({}, {})
            for state, weight, holds in self.evaluated(test, cost, states, exits):
                sides[not holds][state] = weight
            return _both(yes, no, sides, exits)

        return step

    def _toss(self, chance: Chance, branch: If, live: Live, labels: Labels) -> Step:
        """`if chance(p):` splits each state's weight, with no variable to set and forget."""
        odds_at = self._chances(chance)
        yes, no = (self.block(body, live, labels) for body in (branch.body, branch.otherwise))
        if not branch.otherwise and self.live_before((chance, branch), live, labels) == live:
            no = _unchanged  # there is nothing to forget

        def step(states: Distribution, exits: Exits) -> Distribution:
            sides: tuple[Distribution, Distribution] = ({}, {})
            for state, weight, (odds, _) in self.evaluated(odds_at, 4, states, exits):
                for holds, share in odds:
                    sides[not holds][state] = weight * share
            return self._charged(_both(yes, no, sides, exits))

        return step

    def _charged(self, states: Distribution) -> Distribution:
        """Pays for weights that have grown long."""
        if states and (extra := self.attempt.cost(next(iter(states.values()))) - 1) > 0:
            self.attempt.calculate(extra * len(states))
        return states

    def _draw(self, draw: Draw | Chance, live: Live) -> Step:
        odds_at = self._chances(draw) if isinstance(draw, Chance) else self._rolls(draw)
        changed, attempt = self.setter(live, draw.var.name), self.attempt

        def step(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight, (odds, cut) in self.evaluated(odds_at, 4, states, exits):
                attempt.spend(len(odds), len(result))
                if cut is not None:
                    add_to(exits, Exit(CUT), weight * cut)
                for value, chance in odds:
                    after, share = changed(state, value), weight * chance
                    result[after] = result[after] + share if after in result else share
            return self._charged(result)

        return step

    def _chances(self, chance: Chance) -> Callable[[State], _Odds]:
        value = self.evaluator.compile(chance.value)

        @cache
        def odds(top: int, bottom: int) -> _Odds:
            sides = ((True, top), (False, bottom - top))
            return [
                (holds, self.attempt.ratio(ways, bottom)) for holds, ways in sides if ways
            ], None

        def odds_at(state: State) -> _Odds:
            return odds(*checked_chance(value(state), chance.place).as_integer_ratio())

        return _once(odds_at) if chance.value.is_constant else odds_at

    def _rolls(self, draw: Draw) -> Callable[[State], _Odds]:
        name, die_at = draw.var.name, compile_die(draw, self.evaluator)
        summaries = self.pools.summaries.get(name)
        read = [self.slots[other] for other in sorted(self.pool_reads.get(name, ()))]

        def odds(die: Die, state: State) -> _Odds:
            if summaries is None:
                ways, total = roll_ways(die, self.attempt, name not in self.pools.unordered)
            else:
                ways, total = self._pool_ways(die, summaries, state)
            self.attempt.spend(len(ways), len(ways))
            cut = total - sum(ways.values())
            chances = [(value, self.attempt.ratio(n, total)) for value, n in ways.items() if n]
            return chances, self.attempt.ratio(cut, total) if cut else None

        def odds_at(state: State) -> _Odds:
            die = die_at(state)
            key = (name, die, *[state[slot] for slot in read])
            if (known := self._odds.get(key)) is None:
                known = self._odds[key] = odds(die, state)
            return known

        is_fixed = not read and all(expr.is_constant for expr in draw.roll.inputs.values())
        return _once(odds_at) if is_fixed else odds_at

    def _pool_ways(self, die: Die, summaries: list[Summary], state: State) -> Ways:
        readings, errors = [], {}
        for at, summary in enumerate(summaries):
            try:
                readings.append(self._reading(summary, state))
            except GameError as error:
                errors[at] = _Unreadable(error.message, error.place)
                readings.append(Reading("any", (), lambda face: False))  # only holds the place
        ways, total = pool_ways(die, readings, self.attempt)
        if errors:
            ways = {
                _PartlyReadable(errors.get(at, value) for at, value in enumerate(values)): count
                for values, count in ways.items()
            }
        return ways, total

    def _reading(self, summary: Summary, state: State) -> Reading:
        with_face = self.slots | {summary.var: -1}
        evaluator = Evaluator(self.evaluator.point, self.attempt.limits, with_face)
        item = evaluator.compile(summary.item)
        windows = tuple(
            (name, tuple(evaluator.compile(arg)(state) for arg in args))
            for name, args in summary.windows
        )
        for name, args in windows:
            OPERATIONS[name]((), *args)  # raises if these bounds suit no list
        return Reading(summary.kind, windows, lambda face: item((*state, face)))


def _both(
    yes: Step, no: Step, sides: tuple[Distribution, Distribution], exits: Exits
) -> Distribution:
    few = yes(sides[0], exits) if sides[0] else {}
    many = no(sides[1], exits) if sides[1] else {}
    if len(few) > len(many):
        few, many = many, few
    for state, weight in few.items():
        add_to(many, state, weight)
    return many


def _unchanged(states: Distribution, exits: Exits) -> Distribution:
    return states


def _once(odds_at: Callable[[State], _Odds]) -> Callable[[State], _Odds]:
    """For a draw that reads nothing of the state."""
    known: list[_Odds] = []

    def fixed(state: State) -> _Odds:
        if not known:
            known.append(odds_at(state))
        return known[0]

    return fixed


def _leaving(way_out: Callable[[State], Exit]) -> Step:
    def step(states: Distribution, exits: Exits) -> Distribution:
        for state, weight in states.items():
            add_to(exits, way_out(state), weight)
        return {}

    return step


def _rejoining(label: int, body: Step) -> Step:
    def step(states: Distribution, exits: Exits) -> Distribution:
        inner: Exits = {}
        result = body(states, inner)
        for way, weight in inner.items():
            if way.label == label:
                add_to(result, way.state, weight)
            else:
                add_to(exits, way, weight)
        return result

    return step
