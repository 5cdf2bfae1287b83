"""The distribution of a roll, or of a pool's summaries, in whole-number weights."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, groupby
from typing import Any, TypeAlias

from flint import fmpz, fmpz_poly

from oddsmith.exact.attempt import Attempt
from oddsmith.language.dice import Die
from oddsmith.language.operations import OPERATIONS
from oddsmith.language.types import Value

Ways: TypeAlias = tuple[dict[Value, int], int]
"""Weights and their total. What they fall short of the total is a tail that was cut."""

_Layers: TypeAlias = dict[int, dict[Any, int]]  # by the number of dice placed so far


@dataclass(frozen=True)
class Reading:
    """A `Summary` whose variables have their values."""

    kind: str
    windows: tuple[tuple[str, tuple[int, ...]], ...]
    of_face: Callable[[Value], Value]


class _Fold:
    """Builds one summary of `size` dice, which come face by face from the highest down."""

    def __init__(self, reading: Reading, size: int) -> None:
        self.kind, self.of_face = reading.kind, reading.of_face
        places = tuple(range(size))  # from the lowest die up, so that rankings apply as they are
        for name, args in reading.windows:
            places = OPERATIONS[name](places, *args)
        kept = set(places)
        self.is_rising = places[:1] < places[1:2]
        self.is_whole = len(kept) == size
        self.kept_before = [0, *accumulate(size - 1 - rank in kept for rank in range(size))]
        self.end = size - min(kept, default=size)  # no die from this rank on is read
        self.start = () if self.kind in ("list", "matches") else 0
        self.combine = {"any": operator.or_, "matches": _merged}.get(self.kind, operator.add)

    def mark(self, face: Value) -> Value:
        """All that this fold can tell about a face."""
        return face if self.kind == "list" else self.of_face(face)

    def addition(self, mark: Value, placed: int, count: int) -> Value:
        kept = self.kept_before[placed + count] - self.kept_before[placed]
        if self.kind in ("list", "matches"):
            return (mark,) * kept if self.kind == "list" else (kept,) * (kept > 0)
        return mark * kept if self.kind == "sum" else int(bool(kept and mark))

    def finish(self, state: Value) -> Value:
        return state[::-1] if self.kind == "list" and self.is_rising else state


def _merged(sizes: tuple[int, ...], more: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(sizes + more, reverse=True))


def _first_roll(die: Die, attempt: Attempt) -> Ways:
    attempt.spend(len(die.faces) / 4, len(die.faces))
    weights: dict[Value, int] = Counter(() if die.weights else die.faces)
    if not (die.weights or die.reroll):
        return weights, die.total
    for face, weight in zip(die.faces, die.weights or (), strict=False):
        weights[face] += weight
    if die.reroll:
        failing = sum(face in die.rerolled for face in weights)
        once = failing if die.reroll == "ro" else 0
        weights = {face: (face not in die.rerolled) * die.total + once for face in weights}
    return {face: weight for face, weight in weights.items() if weight}, sum(weights.values())


def _one_die(die: Die, attempt: Attempt) -> Ways:
    """What one die adds to the list, with its rerolls and explosions."""
    first, total = _first_roll(die, attempt)
    if not die.explode or die.faces[-1] not in first:
        return {(face,): weight for face, weight in first.items()}, total
    top, depth = die.faces[-1], math.ceil(attempt.cut_bits / math.log2(die.total))
    attempt.spend(depth * die.total, depth * die.total)
    additions = {(face,): w * die.total**depth for face, w in first.items() if face != top}
    for tops in range(1, depth + 1):
        for face in die.faces[:-1]:
            added = (top,) * tops + (face,) if die.explode == "!" else (top * tops + face,)
            additions[added] = additions.get(added, 0) + first[top] * die.total ** (depth - tops)
    return additions, total * die.total**depth


def roll_ways(die: Die, attempt: Attempt, in_order: bool = True) -> Ways:
    """One face, or every list of faces, die by die."""
    if die.count is None:
        return _first_roll(die, attempt)
    if die.count == 0:
        return {(): 1}, 1
    additions, each = _one_die(die, attempt)
    lists: dict[Value, int] = {(): 1}
    total = 1
    for dealt in range(die.count):
        longer: dict[Value, int] = defaultdict(int)
        for faces, ways in lists.items():
            attempt.spend(len(additions) * (1 + dealt / 20) / 2, len(longer))
            for added, weight in additions.items():
                if left := weight - (faces.count(added[0]) if die.deal else 0):
                    after = faces + added
                    longer[after if in_order else tuple(sorted(after))] += ways * left
        lists, total = longer, total * (each - dealt if die.deal else each)
    return lists, total


def pool_ways(die: Die, readings: list[Reading], attempt: Attempt) -> Ways:
    """The tuples of summaries."""
    count = die.count or 0
    if die.explode == "!" and not die.reroll and count:
        return _exploding_pool(die, count, readings, attempt)
    if die.explode == "!" or not count:
        lists, total = roll_ways(die, attempt, in_order=False)
        summaries: dict[Value, int] = defaultdict(int)
        for faces, ways in lists.items():
            (only,) = _Folding(readings, 0, faces, False, attempt).run({})
            summaries[only] += ways
        return summaries, total
    weights, each = (_one_die if die.explode else _first_roll)(die, attempt)
    weights = {added[0]: weight for added, weight in weights.items()} if die.explode else weights
    total = math.comb(each, count) if die.deal else each**count
    return _Folding(readings, count, (), die.deal, attempt).run(weights), total


def _exploding_pool(die: Die, count: int, readings: list[Reading], attempt: Attempt) -> Ways:
    """Each die ends on a face other than the top, and the number of tops is negative binomial."""
    ends = dict.fromkeys(die.faces[:-1], 1)
    summaries: dict[Value, int] = {}
    tops, total, covered = 0, die.total**count, 0
    while True:
        orders = math.comb(count + tops - 1, tops)
        folding = _Folding(readings, count, (die.faces[-1],) * tops, False, attempt)
        for summary, ways in folding.run(ends).items():
            summaries[summary] = summaries.get(summary, 0) + ways * orders
        attempt.spend(len(summaries) + tops, len(summaries))
        covered += orders * len(ends) ** count
        if (total - covered) << attempt.cut_bits <= total:
            return summaries, total
        summaries = {summary: ways * die.total for summary, ways in summaries.items()}
        tops, total, covered = tops + 1, total * die.total, covered * die.total


class _Folding:
    """Folds `count` dice or cards, below some faces that are `given`."""

    def __init__(
        self,
        readings: list[Reading],
        count: int,
        given: tuple[Value, ...],
        deal: bool,
        attempt: Attempt,
    ) -> None:
        self.size, self.given, self.deal, self.attempt = count + len(given), given, deal, attempt
        attempt.spend(self.size * len(readings) / 4)
        self.folds = [_Fold(reading, self.size) for reading in readings]
        self.end = max((fold.end for fold in self.folds), default=0)
        self._moves = lru_cache(maxsize=self.size + 1)(self._list_moves)
        self._shape = [(fold.kind, fold.is_whole) for fold in self.folds]
        combiners = [fold.combine for fold in self.folds]
        self.is_single = len(combiners) == 1  # then a state is not wrapped in a tuple
        self.combine: Callable[[Any, Any], Any] = (
            combiners[0] if self.is_single else partial(_pairwise, combiners)
        )

    def _addition(self, marks: tuple[Value, ...], placed: int, count: int) -> Any:
        added = tuple(
            f.addition(mark, placed, count) for f, mark in zip(self.folds, marks, strict=True)
        )
        return added[0] if self.is_single else added

    def _marks(self, face: Value) -> tuple[Value, ...]:
        return tuple(fold.mark(face) for fold in self.folds)

    def run(self, weights: dict[Value, int]) -> dict[Value, int]:
        starts, placed = tuple(fold.start for fold in self.folds), 0
        state = starts[0] if self.is_single else starts
        for face, count in sorted(Counter(self.given).items(), reverse=True):
            state = self.combine(state, self._addition(self._marks(face), placed, count))
            placed += count
        ends = self._as_polynomial(state, weights) or self._as_occupancy(weights)
        ends = ends or self._face_by_face({placed: {state: 1}}, weights)
        states = (((s,) if self.is_single else s, ways) for s, ways in ends.items())
        return {tuple(map(_Fold.finish, self.folds, s)): ways for s, ways in states}

    def _as_polynomial(self, state: Any, weights: dict[Value, int]) -> dict[Any, int]:
        """A plain total is a power of the die's polynomial. Nothing, where that does not apply."""
        if self.deal or not weights or self._shape != [("sum", True)]:
            return {}
        marks = {face: self.folds[0].mark(face) for face in weights}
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
        """How many faces of a fair die turn up is a Stirling number. Nothing, for other folds."""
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
        """Runs of faces that no fold tells apart: their marks, one's weight, and how many."""
        faces = [(self._marks(face), weights[face]) for face in sorted(weights, reverse=True)]
        if all(fold.is_whole and fold.kind != "list" for fold in self.folds):
            faces.sort()
        if any(fold.kind in ("distinct", "matches") for fold in self.folds):
            return ((*face, len(list(run))) for face, run in groupby(faces))
        return ((marks, sum(w for _, w in run), 1) for marks, run in groupby(faces, lambda f: f[0]))

    def _face_by_face(self, layers: _Layers, weights: dict[Value, int]) -> dict[Any, int]:
        ends: dict[Any, int] = defaultdict(int)
        left = sum(weights.values())

        def retire() -> None:
            """Once no fold reads the other dice, only the number of ways to roll them matters."""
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
