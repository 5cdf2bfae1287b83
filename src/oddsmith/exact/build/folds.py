"""The distribution of a pool's summaries, folded face by face without listing the pool."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, groupby
from typing import Any, TypeAlias, assert_never

from flint import fmpz, fmpz_poly

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.rolls import Ways, first_roll, one_die, roll_ways
from oddsmith.ir.dice import Die
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.passes.pools import SummaryKind
from oddsmith.ir.types import Value

_Layers: TypeAlias = dict[int, dict[Any, int]]  # by the number of dice placed so far


@dataclass(frozen=True)
class EvaluatedSummary:
    """A `Summary` whose variables have their values."""

    kind: SummaryKind
    windows: tuple[tuple[str, tuple[int, ...]], ...]
    of_face: Callable[[Value], Value]


class _Accumulator:
    """Builds one summary of `size` dice, which come face by face from the highest down."""

    def __init__(self, summary: EvaluatedSummary, size: int) -> None:
        self.kind, self.of_face = summary.kind, summary.of_face
        places = tuple(range(size))  # from the lowest die up, so that rankings apply as they are
        for name, args in summary.windows:
            places = OPERATIONS[name](places, *args)
        kept = set(places)
        self.is_rising = places[:1] < places[1:2]
        self.is_whole = len(kept) == size
        self.kept_before = [0, *accumulate(size - 1 - rank in kept for rank in range(size))]
        self.end = size - min(kept, default=size)  # no die from this rank on is read
        self.start, self.combine = _monoid(self.kind)

    def mark(self, face: Value) -> Value:
        """What the summary reads of a face. Faces with equal marks are alike to it."""
        return face if self.kind == "list" else self.of_face(face)

    def addition(self, mark: Value, placed: int, count: int) -> Value:
        """What `count` dice with this mark add, when `placed` higher dice came before them."""
        kept = self.kept_before[placed + count] - self.kept_before[placed]
        match self.kind:
            case "sum":
                return mark * kept
            case "any" | "distinct":
                return int(bool(kept and mark))
            case "list" | "multiset":
                return (mark,) * kept
            case "set":
                return (mark,) if kept else ()
            case "matches":
                return (kept,) if kept else ()
            case _:
                assert_never(self.kind)

    def finish(self, state: Value) -> Value:
        return state[::-1] if self.kind == "list" and self.is_rising else state


def _monoid(kind: SummaryKind) -> tuple[Value, Callable[[Any, Any], Any]]:
    """The summary of no dice, and how an addition joins a summary."""
    match kind:
        case "sum" | "distinct":
            return 0, operator.add
        case "any":
            return 0, operator.or_
        case "list":
            return (), operator.add
        case "matches" | "multiset":
            return (), _merged
        case "set":
            return (), lambda held, more: tuple(sorted({*held, *more}))
        case _:
            assert_never(kind)


def _merged(sizes: tuple[int, ...], more: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(sizes + more, reverse=True))


def pool_ways(die: Die, summaries: list[EvaluatedSummary], attempt: Attempt) -> Ways:
    """The weight of each tuple of summaries."""
    count = die.count or 0
    if die.explode == "!" and not die.reroll and count:
        return _exploding_pool(die, count, summaries, attempt)
    if die.explode == "!" or not count:
        lists, total = roll_ways(die, attempt, in_order=False)
        found: dict[Value, int] = defaultdict(int)
        for faces, ways in lists.items():
            (only,) = _PoolFold(summaries, 0, faces, False, attempt).run({})
            found[only] += ways
        return found, total
    weights, each = (one_die if die.explode else first_roll)(die, attempt)
    weights = {added[0]: weight for added, weight in weights.items()} if die.explode else weights
    total = math.comb(each, count) if die.deal else each**count
    return _PoolFold(summaries, count, (), die.deal, attempt).run(weights), total


def _exploding_pool(
    die: Die, count: int, summaries: list[EvaluatedSummary], attempt: Attempt
) -> Ways:
    """The pool is some dice on faces that explode, which are the highest, and some on the rest."""
    attempt.spend(die.total / 4, die.total)
    upper = dict.fromkeys(die.exploding, 1)
    lower = dict.fromkeys(die.faces[: die.total - len(upper)], 1)
    found: dict[Value, int] = defaultdict(int)

    def add(high: int, low: int, orders: int) -> None:
        if len(upper) <= 1:
            folded = _PoolFold(summaries, low, (*upper,) * high, False, attempt).run(lower)
        else:
            folded = _PoolFold(summaries, high + low, (), False, attempt).split(high, upper, lower)
        for values, ways in folded.items():
            found[values] += ways * orders
        attempt.spend(len(found) + high, len(found))

    if die.explodes_once and upper:
        for first in range(count + 1):  # how many explode
            for second in range(first + 1):  # how many of the added dice land as high
                if lower or second == count:
                    orders = math.comb(count, first) * math.comb(first, second)
                    add(first + second, count - second, orders * die.total ** (count - first))
        return found, die.total ** (2 * count)
    # Each die ends on a lower face, and the number of explosions is negative binomial.
    high, total, covered = 0, die.total**count, 0
    while True:
        add(high, count, orders := math.comb(count + high - 1, high))
        covered += orders * len(upper) ** high * len(lower) ** count
        if (total - covered) << attempt.cut_bits <= total:
            return found, total
        for values in found:
            found[values] *= die.total
        high, total, covered = high + 1, total * die.total, covered * die.total


class _PoolFold:
    """Folds `count` dice or cards, which rank below the faces that are `given`."""

    def __init__(
        self,
        summaries: list[EvaluatedSummary],
        count: int,
        given: tuple[Value, ...],
        deal: bool,
        attempt: Attempt,
    ) -> None:
        self.size, self.given, self.deal, self.attempt = count + len(given), given, deal, attempt
        attempt.spend(self.size * len(summaries) / 4)
        self.accumulators = [_Accumulator(summary, self.size) for summary in summaries]
        self.end = max((each.end for each in self.accumulators), default=0)
        self._moves = lru_cache(maxsize=self.size + 1)(self._list_moves)
        self._shape = [(each.kind, each.is_whole) for each in self.accumulators]
        combiners = [each.combine for each in self.accumulators]
        self.is_single = len(combiners) == 1  # then a state is not wrapped in a tuple
        self.combine: Callable[[Any, Any], Any] = (
            combiners[0] if self.is_single else partial(_pairwise, combiners)
        )

    def _addition(self, marks: tuple[Value, ...], placed: int, count: int) -> Any:
        added = tuple(
            f.addition(mark, placed, count)
            for f, mark in zip(self.accumulators, marks, strict=True)
        )
        return added[0] if self.is_single else added

    def _marks(self, face: Value) -> tuple[Value, ...]:
        return tuple(each.mark(face) for each in self.accumulators)

    def run(self, weights: dict[Value, int]) -> dict[Value, int]:
        state, placed = self._start(), 0
        for face, count in sorted(Counter(self.given).items(), reverse=True):
            state = self.combine(state, self._addition(self._marks(face), placed, count))
            placed += count
        ends = self._as_polynomial(state, weights) or self._as_occupancy(weights)
        return self._finished(ends or self._face_by_face({placed: {state: 1}}, weights))

    def split(
        self, count: int, upper: dict[Value, int], lower: dict[Value, int]
    ) -> dict[Value, int]:
        """As `run`, where `count` of the dice have the upper faces and the rest the lower."""
        size, end, start = self.size, self.end, self._start()
        self.size, self.end = count, min(end, count)
        states = self._as_polynomial(start, upper) or self._face_by_face({0: {start: 1}}, upper)
        self.size, self.end = size, end
        self._moves.cache_clear()
        return self._finished(self._face_by_face({count: states}, lower))

    def _start(self) -> Any:
        starts = tuple(each.start for each in self.accumulators)
        return starts[0] if self.is_single else starts

    def _finished(self, ends: dict[Any, int]) -> dict[Value, int]:
        states = (((s,) if self.is_single else s, ways) for s, ways in ends.items())
        return {tuple(map(_Accumulator.finish, self.accumulators, s)): ways for s, ways in states}

    def _as_polynomial(self, state: Any, weights: dict[Value, int]) -> dict[Any, int]:
        """A plain total, as a power of the die's polynomial. Empty for any other summary."""
        if self.deal or not weights or self._shape != [("sum", True)]:
            return {}
        marks = {face: self.accumulators[0].mark(face) for face in weights}
        count, low = self.size - len(self.given), min(marks.values())
        span = max(marks.values()) - low
        if span > 20 * len(marks) or any(mark.denominator != 1 for mark in marks.values()):
            return {}
        bits = count * sum(weights.values()).bit_length()
        self.attempt.spend(span * count * (1 + bits / 200), span * count)
        coefficients = [0] * (int(span) + 1)
        for face, weight in weights.items():
            coefficients[int(marks[face] - low)] += weight
        powers = (fmpz_poly(coefficients) ** count).coeffs()
        return {state + low * count + at: int(ways) for at, ways in enumerate(powers) if ways}

    def _as_occupancy(self, weights: dict[Value, int]) -> dict[Any, int]:
        """The number of different faces of fair dice, by Stirling numbers. Else empty."""
        if (
            self.deal
            or self.given
            or self._shape != [("distinct", True)]
            or set(weights.values()) != {1}
        ):
            return {}
        shown = range(1, min(self.size, len(weights)) + 1)
        self.attempt.spend(len(shown) * (1 + self.size**2 / 2000))
        return {k: math.perm(len(weights), k) * int(fmpz.stirling_s2(self.size, k)) for k in shown}

    def _classes(self, weights: dict[Value, int]) -> Iterator[tuple[tuple[Value, ...], int, int]]:
        """Runs of faces that no summary tells apart: their marks, one's weight, and how many."""
        faces = [(self._marks(face), weights[face]) for face in sorted(weights, reverse=True)]
        if all(each.is_whole and each.kind != "list" for each in self.accumulators):
            faces.sort()
        if any(each.kind in ("distinct", "matches") for each in self.accumulators):
            return ((*face, len(list(run))) for face, run in groupby(faces))
        return ((marks, sum(w for _, w in run), 1) for marks, run in groupby(faces, lambda f: f[0]))

    def _face_by_face(self, layers: _Layers, weights: dict[Value, int]) -> dict[Any, int]:
        ends: dict[Any, int] = defaultdict(int)
        left = sum(weights.values())

        def retire() -> None:
            """Finish the layers whose other dice no summary reads, by counting their rolls."""
            for placed in [placed for placed in layers if placed >= self.end]:
                factor = self._ways_to_fill(self.size - placed, left)
                layer = layers.pop(placed)
                for state, ways in layer.items() if factor else ():
                    ends[state] += ways * factor

        retire()
        for marks, weight, faces in self._classes(weights):
            left -= weight * faces
            after: _Layers = {placed: defaultdict(int, layer) for placed, layer in layers.items()}
            for shown in range(1, min(faces, self.size) + 1):  # how many of these faces turn up
                layers = self._place(layers, marks, weight, left if shown == faces else None)
                choices = math.comb(faces, shown)
                for placed, layer in layers.items():
                    target = after.setdefault(placed, defaultdict(int))
                    for state, ways in layer.items():
                        target[state] += ways * choices
            layers = after
            retire()
        return ends

    def _place(
        self, layers: _Layers, marks: tuple[Value, ...], weight: int, left: int | None
    ) -> _Layers:
        """Give one face to one or more of the dice. `left` is the later faces' weight, if known."""
        result: _Layers = defaultdict(lambda: defaultdict(int))
        combine = self.combine
        cost = (0.3 if self.is_single else 1.2) * (1 + self.size / 200)
        held = 0
        for placed, layer in layers.items():
            moves = self._moves(marks, placed, weight, left)
            self.attempt.spend(len(moves) * (len(layer) + 1) * cost, held)
            for reached, added, factor in moves:
                target = result[reached]
                for state, ways in layer.items():
                    target[combine(state, added)] += ways * factor
            held = sum(map(len, result.values()))
        return result

    def _list_moves(
        self, marks: tuple[Value, ...], placed: int, weight: int, left: int | None
    ) -> list[tuple[int, Any, int]]:
        """For each number that show a face: the dice then placed, what is added, and the ways."""
        free, factors = self.size - placed, defaultdict[int, int](int)
        self.attempt.spend(free)
        for count in range(max(1, free if left == 0 else 1), free + 1):
            ways = math.comb(weight, count) if self.deal else math.comb(free, count) * weight**count
            if left is not None and placed + count >= self.end:  # the rest are never read
                ways, count = ways * self._ways_to_fill(free - count, left), free
            if ways:
                factors[count] += ways
        return [(placed + n, self._addition(marks, placed, n), ways) for n, ways in factors.items()]

    def _ways_to_fill(self, count: int, weight: int) -> int:
        return math.comb(weight, count) if self.deal else int(weight**count)


def _pairwise(combiners: list[Any], state: tuple[Value, ...], added: tuple[Value, ...]) -> Any:
    return tuple(map(operator.call, combiners, state, added))
