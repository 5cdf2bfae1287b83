"""Compiles statements to functions that carry a distribution of states through them.

Equal states are merged after each statement.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from operator import itemgetter
from typing import TypeAlias, assert_never

from oddsmith.errors import GameError
from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.compound import FEWEST_SIZES, compound_total
from oddsmith.exact.build.odds import Marks, Odds, OddsTable
from oddsmith.exact.model import CUT, FAULT, Distribution, Exit, Exits, State
from oddsmith.exact.weights import Weight, add_to, merge
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Chance,
    Choose,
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
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.passes.slicing import live_before
from oddsmith.ir.types import Value

Live: TypeAlias = frozenset[str]  # the variables that are still to be read
Labels: TypeAlias = dict[int, Live]  # what is live at each way out
Transfer: TypeAlias = Callable[[Distribution, Exits], Distribution]
"""Gives what comes out at the end, and adds to the exits what leaves on the way."""

_DRAW_SIZE = 4  # looking up a draw's odds costs about as much as an expression of this size


class Fault(str):
    """The text of an error, which keeps the error itself."""

    error: GameError


def fault(error: GameError) -> Exit:
    """The exit for an error. It quotes the code and not its line, which a comment could move."""
    place = error.place
    text = place.text[place.column : place.column + place.width] if place else ""
    message = Fault(f"{text}: {error.message}" if text else error.message)
    message.error = type(error)(error.message, place)  # without the traceback and its states
    return Exit(FAULT, (message,))


class BlockCompiler(ABC):
    """A state has a slot for each variable, which is None once nothing reads it any more."""

    def __init__(self, point: Point, pools: Pools, slots: dict[str, int], attempt: Attempt) -> None:
        self.attempt, self.slots = attempt, slots
        self.evaluator = Evaluator(point, attempt.limits, slots)
        self._pool_reads = pools.reads
        self.one = attempt.ratio(1)
        self._odds = OddsTable(self.evaluator, pools, slots, attempt)

    @abstractmethod
    def loop(self, loop: For | Loop, live: Live, labels: Labels) -> Transfer: ...

    def scope(self, scope: Scope, live: Live, labels: Labels) -> Transfer:
        return _rejoining(scope.label, self.block(scope.body, live, labels | {scope.label: live}))

    def live_before(self, block: Block, live: Live, labels: Labels) -> Live:
        return live_before(block, live, labels, self._pool_reads)

    def setter(self, live: Live, name: str = "") -> Callable[[State, Value], State]:
        """A function that sets one variable in a state, and forgets those that are not live."""
        size = len(self.slots)
        picks = [
            size + 1 if n not in live else size if n == name else at for n, at in self.slots.items()
        ]
        pick = itemgetter(*picks)
        return lambda state, value: pick((*state, value, None))

    def forgetting(self, live: Live) -> Transfer:
        forget = self.setter(live)

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight in states.items():
                add_to(result, forget(state, None), weight)
            return result

        return transfer

    def block(self, block: Block, live: Live, labels: Labels) -> Transfer:
        transfers, rest = [], list(block)
        while rest:
            if toss := self._last_toss(rest, live, labels):
                transfers.append(self._toss(*toss, live, labels))
            else:
                transfers.append(self._statement(rest[-1], live, labels))
            done = toss or (rest[-1],)
            del rest[-len(done) :]
            live = self.live_before(done, live, labels)
        transfers = transfers[::-1] or [self.forgetting(live)]

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            for each in transfers:
                if not states:
                    break
                states = each(states, exits)
            return states

        return transfer if len(transfers) > 1 else transfers[0]

    def evaluated(
        self, closure: Callable[[State], Value], cost: int, states: Distribution, exits: Exits
    ) -> list[tuple[State, Weight, Value]]:
        """Each state with the closure's value there. A state where that fails exits as a fault."""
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
        if attempt.work > attempt.limits.solver_work:  # This path is too hot for a call each time.
            attempt.spend(0)
        return found

    def _statement(self, statement: Statement, live: Live, labels: Labels) -> Transfer:
        match statement:
            case Assign():
                return self._assign(statement, live)
            case Draw(var):
                plain = self._draw(var.name, self._odds.of_draw(statement), live)
                one_die = self._odds.of_one_die(statement)
                return self._compound(var.name, one_die, plain, live) if one_die else plain
            case Chance(var):
                return self._draw(var.name, self._odds.of_chance(statement), live)
            case Choose():
                raise NotImplementedError("a choice is played only as a strategy's look-up")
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
            case For() | Loop():
                return self.loop(statement, live, labels)
            case _:
                assert_never(statement)

    def _assign(self, assign: Assign, live: Live) -> Transfer:
        value, cost = self.evaluator.compile_stored(assign.value, assign.place), assign.value.size
        changed = self.setter(live, assign.var.name)

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight, new in self.evaluated(value, cost, states, exits):
                after = changed(state, new)
                result[after] = result[after] + weight if after in result else weight
            return result

        return transfer

    def _branch(self, statement: If | Require, yes: Transfer, no: Transfer) -> Transfer:
        test, cost = self.evaluator.compile(statement.value), statement.value.size

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            sides: tuple[Distribution, Distribution] = ({}, {})
            for state, weight, holds in self.evaluated(test, cost, states, exits):
                sides[not holds][state] = weight
            return _both(yes, no, sides, exits)

        return transfer

    def _last_toss(
        self, block: list[Statement], live: Live, labels: Labels
    ) -> tuple[Chance, If] | None:
        """The last two statements, if they are a chance and the one branch that reads it."""
        if len(block) < 2:
            return None
        chance, branch = block[-2:]
        if not (
            isinstance(chance, Chance) and isinstance(branch, If) and branch.value == chance.var
        ):
            return None
        read = self.live_before((If(TRUE, branch.body, branch.otherwise),), live, labels)
        return None if chance.var.name in read else (chance, branch)

    def _toss(self, chance: Chance, branch: If, live: Live, labels: Labels) -> Transfer:
        """`if chance(p):` splits each state's weight, with no variable to set and forget."""
        odds_at = self._odds.of_chance(chance)
        yes, no = (self.block(body, live, labels) for body in (branch.body, branch.otherwise))
        if not branch.otherwise and self.live_before((chance, branch), live, labels) == live:
            no = _unchanged  # there is nothing to forget

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            sides: tuple[Distribution, Distribution] = ({}, {})
            for state, weight, (odds, _) in self.evaluated(odds_at, _DRAW_SIZE, states, exits):
                for holds, share in odds:
                    sides[not holds][state] = weight * share
            return self._charged(_both(yes, no, sides, exits))

        return transfer

    def _charged(self, states: Distribution) -> Distribution:
        """Charges for weights that have grown long."""
        if states and (extra := self.attempt.cost(next(iter(states.values()))) - 1) > 0:
            self.attempt.calculate(extra * len(states))
        return states

    def _draw(self, name: str, odds_at: Callable[[State], Odds], live: Live) -> Transfer:
        changed, attempt = self.setter(live, name), self.attempt

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            result: Distribution = {}
            for state, weight, (odds, cut) in self.evaluated(odds_at, _DRAW_SIZE, states, exits):
                attempt.spend(len(odds), len(result))
                if cut is not None:
                    add_to(exits, Exit(CUT), weight * cut)
                for value, chance in odds:
                    after, share = changed(state, value), weight * chance
                    result[after] = result[after] + share if after in result else share
            return self._charged(result)

        return transfer

    def _compound(
        self, name: str, one_die: Callable[[State], Value], plain: Transfer, live: Live
    ) -> Transfer:
        """States that differ only in how many dice they roll share one distribution of totals."""
        changed = self.setter(live, name)

        def transfer(states: Distribution, exits: Exits) -> Distribution:
            if len(states) < FEWEST_SIZES:
                return plain(states, exits)
            groups: dict[tuple[State, Marks], dict[int, Distribution]] = {}
            others: Distribution = {}
            for state, weight, dice in self.evaluated(one_die, 0, states, exits):
                group = groups.setdefault((changed(state, None), dice[0]), {}) if dice else None
                (others if group is None else group.setdefault(dice[1], {}))[state] = weight
            result: Distribution = {}
            for (rest, marks), group in groups.items():
                if len(group) < FEWEST_SIZES:
                    others.update(pair for alike in group.values() for pair in alike.items())
                    continue
                sizes = {size: sum(alike.values()) for size, alike in group.items()}
                totals, cut = compound_total(dict(marks), sizes, self.attempt)
                merge(result, {changed(rest, (total,)): w for total, w in totals.items()})
                self.attempt.spend(0, len(result))
                if cut is not None:
                    add_to(exits, Exit(CUT), cut)
            merge(result, plain(others, exits))
            return result

        return transfer


def _both(
    yes: Transfer, no: Transfer, sides: tuple[Distribution, Distribution], exits: Exits
) -> Distribution:
    few = yes(sides[0], exits) if sides[0] else {}
    many = no(sides[1], exits) if sides[1] else {}
    if len(few) > len(many):
        few, many = many, few
    merge(many, few)
    return many


def _unchanged(states: Distribution, exits: Exits) -> Distribution:
    return states


def _leaving(way_out: Callable[[State], Exit]) -> Transfer:
    def transfer(states: Distribution, exits: Exits) -> Distribution:
        for state, weight in states.items():
            add_to(exits, way_out(state), weight)
        return {}

    return transfer


def _rejoining(label: int, body: Transfer) -> Transfer:
    """What leaves the body by this label comes out at its end."""

    def transfer(states: Distribution, exits: Exits) -> Distribution:
        inner: Exits = {}
        result = body(states, inner)
        for way, weight in inner.items():
            if way.label == label:
                add_to(result, way.state, weight)
            else:
                add_to(exits, way, weight)
        return result

    return transfer
