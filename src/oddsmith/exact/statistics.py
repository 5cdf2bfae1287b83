"""Answers a question from a game's outcomes, with a bound on the error where there is any."""

import math
from collections.abc import Iterator
from itertools import accumulate

from flint import fmpq

from oddsmith.errors import GameError
from oddsmith.exact.answers import Exact, ExactRow
from oddsmith.exact.attempt import CUT, ENDLESS, Exits, State, Weight, add_to
from oddsmith.exact.flow import fault
from oddsmith.exact.outcomes import Outcomes
from oddsmith.experiment.values import to_float
from oddsmith.language.answering import Key, QuestionReader
from oddsmith.language.evaluate import constant
from oddsmith.language.program import Point, Question
from oddsmith.language.types import LARGEST, Value
from oddsmith.limits import Limits

AIM = 1e-9  # the relative error that a float aims at
_LAST_DIGIT = 2.0**-51  # covers the conversion to float, and all the rounding at high precision


def as_fmpq(number: Value) -> Weight:
    return fmpq(int(number.numerator), number.denominator)


def as_float(number: Weight) -> float:
    try:
        return int(number.p) / int(number.q)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def root(number: Weight) -> Weight:
    """The square root: exact where it is rational, and else to 128 bits."""
    top, bottom = int(number.p), int(number.q)
    return fmpq(math.isqrt(top * bottom << 256), bottom << 128)


class Statistics:
    """`reach` bounds the size of the question's value in any game, which bounds a lost tail."""

    def __init__(
        self, question: Question, outcomes: Outcomes, point: Point, limits: Limits, reach: float
    ) -> None:
        self.question, self.outcomes, self.reach = question, outcomes, reach
        self.level = question.level and as_fmpq(constant(question.level, point, limits))
        self.reader = QuestionReader(question, point, limits, outcomes.slots)
        self.lost: Exits = dict(outcomes.lost)
        self.groups: dict[Key, dict[Key, Weight]] = {}
        self.rewards: dict[Key, list[Weight]] = {}  # by group: the sums of x, x ** 2 and abs(x)
        # What fails `given` counts towards `exact_ways`; under None if it has no value.
        self.unmatched: dict[tuple[Key, Key] | None, Weight] = {}
        for state, weight in outcomes.weights.items():
            try:
                self._add(state, weight)
            except GameError as error:
                add_to(self.lost, fault(error), weight)
        self.missing = as_float(sum(self.lost.values(), fmpq())) + (1e-300 if self.lost else 0)
        self.is_exact = not (self.lost or outcomes.is_rounded)
        self.rounding = 2 * outcomes.rounding + _LAST_DIGIT

    def _add(self, state: State, weight: Weight) -> None:
        if not self.reader.matches(state):
            if self.question.kind == "distribution":
                try:
                    add_to(self.unmatched, self.reader.read(state), weight)
                except GameError:
                    add_to(self.unmatched, None, weight)
            return
        group, values = self.reader.read(state)
        add_to(self.groups.setdefault(group, {}), values, weight)
        if moments := self.outcomes.turn_moments.get(state):
            slot = self.outcomes.slots["turns"]
            (after_one,) = self.reader.read((*state[:slot], 1, *state[slot + 1 :]))[1]
            a, b = as_fmpq(values[0]), as_fmpq(after_one - values[0])
            sums = self.rewards.setdefault(group, [fmpq()] * 3)
            sums[0] += a * weight + b * moments[0]
            sums[1] += a * a * weight + 2 * a * b * moments[0] + b * b * moments[1]
            sums[2] += abs(a) * weight + abs(b) * moments[0]

    def answer(self) -> Exact:
        exact = Exact("fraction" if self.is_exact else "float", self._note())
        ways = self._common_denominator()
        for group in sorted(self.groups):
            weights = dict(sorted(self.groups[group].items()))
            total = sum(weights.values())
            slack = (  # bounds how far the lost games could move a chance in this group
                min(1.0, self.missing / as_float(total))
                if as_float(total)
                else float(bool(self.lost))
            )
            chances = {values: weight / total for values, weight in weights.items()}
            if self.question.kind == "distribution":
                if slack > AIM and group and not exact.note:
                    continue  # a group far out in a tail that was cut
                exact.rows |= {
                    group + v: row for v, row in self._chances(chances, slack, total * ways)
                }
                exact.unlisted = max(exact.unlisted, slack / AIM if slack < AIM**2 else slack)
            elif self.question.kind == "probability":
                exact.rows[group] = self._chance(chances.get((True,), fmpq()), slack)
            elif self.question.kind == "quantile":
                exact.rows[group] = self._quantile(chances, slack)
            else:
                exact.rows[group] = self._moment(chances, group, total, slack)
        return exact

    def _note(self) -> str:
        notes = []
        for way, weight in sorted(self.lost.items(), reverse=True)[:4]:
            chance = f"{as_float(weight):.3g}"
            if way.label == ENDLESS:
                notes.append(f"The game may never end (chance {chance}).")
            elif way.label != CUT:
                notes.append(f"An error is reached with chance {chance}: {way.state[0]}")
        return " ".join(notes)

    def _common_denominator(self) -> int:
        """Of all the values' chances before conditioning, or 0 where there is none to speak of."""
        if self.question.kind != "distribution" or not self.is_exact:
            return 0
        common = 1
        matched = (weight for weights in self.groups.values() for weight in weights.values())
        for weight in (*self.unmatched.values(), *matched):
            if (common := math.lcm(common, int(weight.q))) >> 256:
                return 0
        return common

    def _row(self, value: Weight, error: float) -> ExactRow:
        if value and not as_float(value):  # too small for a float, which must not pass for a true 0
            return ExactRow(0.0, str(value) if self.is_exact else None, max(error, math.ulp(0)))
        return ExactRow(as_float(value), *((str(value), 0.0) if self.is_exact else (None, error)))

    def _chance(self, chance: Weight, slack: float) -> ExactRow:
        return self._row(chance, slack + self.rounding * as_float(chance))

    def _chances(
        self, chances: dict[Key, Weight], slack: float, out_of: Weight
    ) -> Iterator[tuple[Key, ExactRow]]:
        for (values, chance), upto in zip(
            chances.items(), accumulate(chances.values()), strict=True
        ):
            row = self._chance(chance, slack)
            if slack < AIM**2 and row.value * AIM < slack:
                continue  # so deep in a cut tail that its digits would mean little
            row.at_least, row.at_most = as_float(1 - upto + chance), as_float(upto)
            if 0 < out_of <= LARGEST:
                row.ways, row.out_of = int((chance * out_of).p), int(out_of.p)
            yield values, row

    def _quantile(self, chances: dict[Key, Weight], slack: float) -> ExactRow:
        values, upto = [key[0] for key in chances], list(accumulate(chances.values()))

        def place(level: Weight) -> int:
            return next((at for at, reached in enumerate(upto) if reached >= level), len(upto) - 1)

        at = place(self.level)
        # Lost games can only lie above or below, so a level that is met exactly stays in doubt.
        doubt = fmpq() if self.is_exact else fmpq(*(slack + self.rounding).as_integer_ratio())
        error = to_float(values[place(self.level + doubt)] - values[place(self.level - doubt)])
        if self.lost and not doubt < self.level < 1 - doubt:
            error = math.inf
        row = self._row(as_fmpq(values[at]), error)
        row.facts = {"at_most": as_float(upto[at]), "below": as_float(upto[at - 1]) if at else 0.0}
        return row

    def _moment(
        self, chances: dict[Key, Weight], group: Key, total: Weight, slack: float
    ) -> ExactRow:
        pairs = [(as_fmpq(values[0]), chance) for values, chance in chances.items()]
        fourth = None
        if group in self.rewards:
            mean, square, size = (value / total for value in self.rewards[group])
            variance = max(fmpq(), square - mean * mean)
            spread_error = 4 * (self.rounding - _LAST_DIGIT + 2.0**-100) * as_float(square)
        else:
            mean, size = sum(x * p for x, p in pairs), sum(abs(x) * p for x, p in pairs)
            variance = sum(x * x * p for x, p in pairs) - mean * mean
            spread_error = 2 * self.rounding * as_float(variance)
            if self.question.kind == "std":
                fourth = as_float(sum((x - mean) ** 4 * p for x, p in pairs))
        tail = 2 * slack * self.reach if slack else 0.0
        row = self._row(mean, tail + self.rounding * as_float(size))
        spread_error += 4 * tail * self.reach if slack else 0.0
        facts = {"mean": row.fraction or repr(row.value), "mean_error": row.error, "fourth": fourth}
        if self.question.kind == "std":
            spread = root(variance)
            error = min(math.sqrt(spread_error), spread_error / (as_float(spread) or math.ulp(0)))
            row = self._row(spread, error + _LAST_DIGIT * as_float(spread))
            row.fraction = row.fraction if spread * spread == variance else None
        row.facts = facts | {
            "variance": as_float(variance),
            "variance_error": 0.0 if self.is_exact else spread_error,
        }
        return row
