"""The results that a draw can give in a state, with their chances."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from oddsmith.errors import GameError, Place
from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.folds import EvaluatedSummary, pool_ways
from oddsmith.exact.build.laws import law_odds
from oddsmith.exact.build.rolls import Ways, first_roll, roll_ways
from oddsmith.exact.model import State
from oddsmith.exact.weights import Weight
from oddsmith.ir.dice import Die, checked_chance, compile_die
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.nodes import Chance, Draw
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.passes.pools import Pools, Summary
from oddsmith.ir.types import Value

Odds: TypeAlias = tuple[list[tuple[Value, Weight]], Weight]
"""A draw's results with their chances, and the chance of the tail that was cut, or None."""
Marks: TypeAlias = tuple[tuple[int, int], ...]
"""Each amount that a die adds to a total, with its weight."""

_SPARSEST = 20  # a polynomial with more terms than this for each amount would be mostly zeros


class _DeferredError(NamedTuple):
    message: str
    place: Place | None


class _PartlyReadable(tuple[Value, ...]):
    """A pool's summaries. One such as `highest(pool, -1)` is an error only if the rules read it."""

    def __getitem__(self, at: Any) -> Any:
        if isinstance(value := super().__getitem__(at), _DeferredError):
            raise GameError(*value)
        return value


class OddsTable:
    """Compiles draws to functions of the state, and works out each distinct draw's odds once."""

    def __init__(
        self, evaluator: Evaluator, pools: Pools, slots: dict[str, int], attempt: Attempt
    ) -> None:
        self._evaluator, self._pools, self._slots, self._attempt = evaluator, pools, slots, attempt
        self._pool_reads = pools.reads
        self._known: dict[tuple[Value, ...], Odds] = {}

    def of_chance(self, chance: Chance) -> Callable[[State], Odds]:
        value, ratio = self._evaluator.compile(chance.value), self._attempt.ratio

        @cache
        def odds(top: int, bottom: int) -> Odds:
            sides = ((True, top), (False, bottom - top))
            return [(holds, ratio(ways, bottom)) for holds, ways in sides if ways], None

        def odds_at(state: State) -> Odds:
            return odds(*checked_chance(value(state), chance.place).as_integer_ratio())

        return _once(odds_at) if chance.value.is_constant else odds_at

    def of_draw(self, draw: Draw) -> Callable[[State], Odds]:
        if draw.roll.law:
            return law_odds(draw, self._evaluator, self._attempt)
        name, die_at = draw.var.name, compile_die(draw, self._evaluator)
        read = [self._slots[other] for other in sorted(self._pool_reads.get(name, ()))]

        def odds_at(state: State) -> Odds:
            die = die_at(state)
            key = (name, die, *[state[slot] for slot in read])
            if (known := self._known.get(key)) is None:
                known = self._known[key] = self._of_die(name, die, state)
            return known

        is_fixed = not read and all(expr.is_constant for expr in draw.roll.inputs.values())
        return _once(odds_at) if is_fixed else odds_at

    def of_one_die(self, draw: Draw) -> Callable[[State], tuple[Marks, int] | None] | None:
        """For a pool of varying size that is read as one total: what a die adds, and how many."""
        summaries, count = self._pools.summaries.get(draw.var.name, []), draw.roll.count
        if count is None or count.is_constant or draw.roll.deal or draw.roll.explode:
            return None
        if [(s.kind, s.windows, s.reads) for s in summaries] != [("sum", (), frozenset())]:
            return None
        die_at = compile_die(draw, self._evaluator)

        @cache
        def marks_of(die: Die) -> Marks | None:
            marks = Counter[Value]()
            of_face = self._evaluated(summaries[0], ()).of_face
            for face, weight in first_roll(die, self._attempt)[0].items():
                marks[of_face(face)] += weight
            is_whole = all(isinstance(mark, int) for mark in marks)
            is_dense = max(0, *marks) - min(0, *marks) <= _SPARSEST * len(marks)
            return tuple(marks.items()) if is_whole and is_dense else None

        def one_die(state: State) -> tuple[Marks, int] | None:
            die = die_at(state)
            return (
                (marks, die.count)
                if die.count and (marks := marks_of(replace(die, count=1)))
                else None
            )

        return one_die

    def _of_die(self, name: str, die: Die, state: State) -> Odds:
        attempt, summaries = self._attempt, self._pools.summaries.get(name)
        if summaries is None:
            ways, total = roll_ways(die, attempt, name not in self._pools.unordered)
        else:
            ways, total = self._pool_ways(die, summaries, state)
        attempt.spend(len(ways), len(ways))
        cut = total - sum(ways.values())
        chances = [(value, attempt.ratio(n, total)) for value, n in ways.items() if n]
        return chances, attempt.ratio(cut, total) if cut else None

    def _pool_ways(self, die: Die, summaries: list[Summary], state: State) -> Ways:
        evaluated, errors = [], {}
        for at, summary in enumerate(summaries):
            try:
                evaluated.append(self._evaluated(summary, state))
            except GameError as error:
                errors[at] = _DeferredError(error.message, error.place)
                evaluated.append(EvaluatedSummary("any", (), lambda face: False))  # a placeholder
        ways, total = pool_ways(die, evaluated, self._attempt)
        if errors:
            ways = {
                _PartlyReadable(errors.get(at, value) for at, value in enumerate(values)): count
                for values, count in ways.items()
            }
        return ways, total

    def _evaluated(self, summary: Summary, state: State) -> EvaluatedSummary:
        with_face = self._slots | {summary.var: -1}
        evaluator = Evaluator(self._evaluator.point, self._attempt.limits, with_face)
        item = evaluator.compile(summary.item)
        windows = tuple(
            (name, tuple(evaluator.compile(arg)(state) for arg in args))
            for name, args in summary.windows
        )
        for name, args in windows:
            OPERATIONS[name]((), *args)  # raises if these bounds suit no list
        return EvaluatedSummary(summary.kind, windows, lambda face: item((*state, face)))


def _once(odds_at: Callable[[State], Odds]) -> Callable[[State], Odds]:
    """For a draw that reads nothing of the state."""
    known: list[Odds] = []

    def fixed(state: State) -> Odds:
        if not known:
            known.append(odds_at(state))
        return known[0]

    return fixed
