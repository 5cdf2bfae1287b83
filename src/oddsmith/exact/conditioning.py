"""Splits a game's outcomes into a question's groups, and gives each group's law to the question."""

import math
from collections.abc import Iterable
from itertools import product

from flint import fmpq, fmpq_poly

from oddsmith.errors import GameError
from oddsmith.exact.attempt import FLOAT_CUT_BITS
from oddsmith.exact.build.outcomes import FinalStates
from oddsmith.exact.build.statements import fault
from oddsmith.exact.model import CUT, ENDLESS, Exit, Exits, State
from oddsmith.exact.weights import Weight, add_to
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import REAL, Key
from oddsmith.limits import Limits
from oddsmith.questions.answers import Exact
from oddsmith.questions.law import LAST_DIGIT, Law, as_float, as_fmpq
from oddsmith.questions.question import Question
from oddsmith.questions.raw_moments import RawMoments
from oddsmith.questions.reading import QuestionReader

_UNDERFLOW = 1e-300  # bounds all that is lost by being too small for a float
_MOST_NOTES = 4
_MOST_WAYS_BITS = 256  # a longer common denominator counts no equally likely ways


class Conditioned:
    """`reach` bounds the size of the question's value in any game, which bounds a lost tail.

    `sums` has the sums of `Law.moments` for any group whose states do not show all its values.
    """

    def __init__(
        self,
        question: Question,
        final: FinalStates,
        point: Point,
        limits: Limits,
        reach: float,
        sums: dict[Key, RawMoments] | None = None,
    ) -> None:
        self.final = final
        self._question, self._reach = question.at(point, limits), reach
        self._reader = QuestionReader(question, point, limits, final.slots)
        self._lost: Exits = dict(final.lost)
        self._weights: dict[Key, dict[Key, Weight]] = {}  # by group, then by values
        self._sums = sums or {}  # by group
        # What fails `given` counts towards `exact_ways`; under None if it has no value.
        self._unmatched: dict[tuple[Key, Key] | None, Weight] = {}
        for state, weight in final.weights.items():
            try:
                if weight:  # A float can underflow to 0.
                    self._add(state, weight)
            except GameError as error:
                add_to(self._lost, fault(error), weight)
        self._missing = sum(self._lost.values(), fmpq())
        # A real is rounded, so its mean is no fraction, though the chances of its values are.
        is_real = not question.lists_values and any(x.type == REAL for x in question.values)
        self._is_exact = not (self._lost or final.is_rounded or is_real)
        self.chances = {group: sum(each.values()) for group, each in self._weights.items()}

    @property
    def gains_from_deeper_cut(self) -> bool:
        """Whether the cut lost more than errors and endless games did."""
        cut = self._lost.get(Exit(CUT))
        return cut is not None and 2 * cut >= self._missing

    def slack(self, chance: Weight) -> float:
        """Bounds how far the lost games could move a probability, given an event of this chance."""
        if not self._lost:
            return 0.0
        if self.final.cut_bits > FLOAT_CUT_BITS:  # Each number alone may underflow a float.
            return min(1.0, as_float(self._missing / chance) + _UNDERFLOW)
        missing = as_float(self._missing) + _UNDERFLOW
        return missing / max(missing, as_float(chance))

    def answer(self, groups: Iterable[Key]) -> Exact:
        exact = Exact("fraction" if self._is_exact else "float", self._note())
        ways = self._common_denominator()
        for group in sorted(groups):
            total, sums = self.chances[group], self._sums.get(group)
            law = Law(
                chances={key: w / total for key, w in sorted(self._weights[group].items())},
                is_exact=self._is_exact,
                has_lost=bool(self._lost),
                slack=self.slack(total),
                rounding=2 * self.final.rounding + LAST_DIGIT,
                reach=self._reach,
                out_of=total * ways,
                moments=sums and sums.divided(total),
            )
            self._question.add_exact(exact, group, law)
        return exact

    def _add(self, state: State, weight: Weight) -> None:
        if not self._reader.matches(state):
            if self._question.lists_values:
                add_to(self._unmatched, self._read_unmatched(state), weight)
            return
        group, values = self._reader.read(state)
        if moments := self.final.moments.get(state):
            slot = self.final.slots[self.final.counted]
            after_one = self._reader.read((*state[:slot], 1, *state[slot + 1 :]))[1]
            sums = self._sums.setdefault(group, RawMoments())
            _add_moments(sums, values, after_one, [weight, *moments])
        add_to(self._weights.setdefault(group, {}), values, weight)

    def _read_unmatched(self, state: State) -> tuple[Key, Key] | None:
        try:
            return self._reader.read(state)
        except GameError:  # `given` may be there to keep this very state out.
            return None

    def _note(self) -> str:
        notes = []
        for way, weight in sorted(self._lost.items(), reverse=True)[:_MOST_NOTES]:
            chance = f"{as_float(weight):.3g}"
            if way.label == ENDLESS:
                notes.append(f"The game may never end (chance {chance}).")
            elif way.label != CUT:
                notes.append(f"An error is reached with chance {chance}: {way.state[0]}")
        return " ".join(notes)

    def _common_denominator(self) -> int:
        """Of all the values' chances before conditioning, or 0 if it is not needed or too long."""
        if not self._question.lists_values or not self._is_exact:
            return 0
        common = 1
        matched = (weight for weights in self._weights.values() for weight in weights.values())
        for weight in (*self._unmatched.values(), *matched):
            if (common := math.lcm(common, int(weight.q))) >> _MOST_WAYS_BITS:
                return 0
        return common


def _add_moments(sums: RawMoments, at_zero: Key, at_one: Key, counter: list[Weight]) -> None:
    """Each value is a + b * the counter, of which `counter` has the sums of powers 0, 1 and 2.

    At most one value has a b, so no product needs a higher power.
    """
    starts = list(map(as_fmpq, at_zero))
    lines = [fmpq_poly([a, as_fmpq(one) - a]) for a, one in zip(starts, at_one, strict=True)]
    for powers in product(range(3), repeat=len(lines)):
        factors = math.prod(map(pow, lines, powers), start=fmpq_poly([1])).coeffs()
        terms = [factor * counter[power] for power, factor in enumerate(factors)]
        sums.add(powers, sum(terms, fmpq()), sum(map(abs, terms), fmpq()))
