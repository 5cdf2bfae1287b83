"""Answers a question from the distribution after each turn, in one pass over the turns."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from oddsmith.exact.build.outcomes import FinalStates
from oddsmith.exact.build.turns import Held, Turn, Turns
from oddsmith.exact.conditioning import Conditioned
from oddsmith.exact.lumping import Lumps
from oddsmith.exact.model import CUT, Exit, Exits
from oddsmith.exact.weights import rational
from oddsmith.ir.nodes import Point
from oddsmith.ir.values import to_float
from oddsmith.questions.answers import Exact, ExactRow
from oddsmith.questions.law import LAST_DIGIT, as_float
from oddsmith.questions.question import Question
from oddsmith.questions.turns import check_rows, with_turn

_STILL_RUNNING = 1e-12  # rows stop once a smaller share of the games plays the turn
_LISTED_TURNS = 10_000  # a `repeat` up to this has a row for every turn that can be played
_TURN_WORK = 200  # to answer one turn, besides its rows
_TELLING_TURNS = 500  # enough to show the rate at which games end
_UNIT_ROUNDOFF = 2.0**-53


class Walk:
    """`question` reads the states after one turn, and `bits` bounds the size of its value."""

    def __init__(
        self, turns: Turns, question: Question, repeat: int | None, point: Point, bits: float
    ) -> None:
        self._turns, self._attempt = turns, turns.attempt
        self._question, self._repeat, self._point = question, repeat, point
        self._reach = 2.0**bits if bits < 1000 else math.inf
        self._lumps = Lumps(turns, question, point, bits)
        dtype = float if self._attempt.is_rounding else object
        self._nothing = Held(np.zeros(0, np.int64), np.zeros(0, dtype))
        self._kept: Any = np.zeros(0, dtype)  # by node
        self._denominator = 1

    def _played(self) -> Iterator[Turn]:
        for turn in self._turns:
            if turn.denominator != self._denominator:
                self._kept *= turn.denominator // self._denominator
                self._denominator = turn.denominator
            yield turn

    def _keep(self, held: Held) -> None:
        if (more := len(self._turns) - len(self._kept)) > 0:
            self._kept = np.concatenate((self._kept, np.zeros(more, self._kept.dtype)))
        self._kept[held.nodes] += held.weights
        self._attempt.spend(len(self._kept) / 50)
        self._attempt.rounding += _UNIT_ROUNDOFF * self._attempt.is_rounding

    def _answer(self, held: Held, lost: Exits) -> tuple[Exact, Conditioned]:
        """The answer over these weights and those that are kept."""
        attempt, kept = self._attempt, np.flatnonzero(self._kept)
        nodes = np.concatenate((held.nodes, kept))
        weights = np.concatenate((held.weights, self._kept[kept]))
        states, sums = self._lumps.merged(nodes, weights, self._denominator)
        rounding = attempt.rounding + (len(nodes) + 3) * _UNIT_ROUNDOFF * attempt.is_rounding
        final = FinalStates(
            self._turns.slots,
            weights=states,
            moments={},
            lost={way: rational(weight) for way, weight in lost.items()},
            is_rounded=attempt.is_rounding,
            rounding=rounding,
            cut_bits=attempt.cut_bits,
            found_unlistable=attempt.found_unlistable,
            work=attempt.work,
        )
        attempt.spend(_TURN_WORK)
        found = Conditioned(self._question, final, self._point, attempt.limits, self._reach, sums)
        return found.answer(found.chances), found

    def by_turn(self, asked: Question, length: Callable[[], Exact]) -> Exact:
        """`asked` is the question with `turn` among its groups.

        If games end too slowly for the budget, the answer is none where their mean `length` is.
        """
        repeat, lost, turns = self._repeat, self._turns.lost, self._played()
        is_listed = repeat is not None and repeat <= _LISTED_TURNS
        curve, number, played = Exact("fraction"), 0, next(turns).played
        shares: list[float] = []  # of the games that play each turn
        while True:
            _add_turn(curve, asked, number, self._answer(played, lost)[0])
            check_rows(asked, len(curve.rows), self._attempt.limits)
            played, ended, _ = next(turns, Turn(self._nothing, self._nothing, 1))
            self._keep(ended)
            # Games that were cut off may still be running, so their turns are listed too.
            may_go_on = is_listed and number != repeat and Exit(CUT) in lost
            running = played.weights.sum() / self._denominator
            if not (may_go_on or (len(played.nodes) if is_listed else running >= _STILL_RUNNING)):
                break
            shares.append(float(running))
            if repeat is None and self._ends_too_slowly(shares) and not length().rows:
                return Exact("none", length().note)
            number += 1
        curve.last_turn = number
        return self._vetted(curve)

    def _ends_too_slowly(self, shares: list[float]) -> bool:
        """Whether the rows would outlast the budget, if games go on ending at their recent rate."""
        if len(shares) < _TELLING_TURNS:
            return False
        half, most = len(shares) // 2, self._attempt.limits.solver_work / _TURN_WORK
        rate = min(1.0, shares[-1] / shares[half])
        return shares[-1] * math.pow(rate, most / half) > _STILL_RUNNING

    def visits(self, squared_length: float) -> Exact:
        """`squared_length` bounds the mean square of `turns`."""
        longest = 0
        for turn in islice(self._played(), 1, None):
            self._keep(turn.played)
            longest += 1
        exact, found = self._answer(self._nothing, self._lost_turns(squared_length))
        check_rows(self._question, len(exact.rows), self._attempt.limits)
        for key, row in exact.rows.items():
            # Bounds the variance of n - share * m, which the test of agreement needs.
            turns = as_float(found.chances[key[: len(self._question.by)]])
            spread = min(row.value + row.error, 1) * (1 - max(0, row.value - row.error))
            row.facts = {"variance": min(squared_length, 2 * longest * spread * turns)}
        return self._vetted(exact)

    def total(self, squared_length: float, factor: Fraction) -> Exact:
        """The mean of the factor times the value's sum over the turns; none if a game may fail."""
        # By Minkowski's inequality, the sum of the turns' deviations bounds that of the total.
        spread = 0.0
        for turn in islice(self._played(), 1, None):
            self._keep(turn.played)
            chances = (turn.played.weights / turn.denominator).astype(float)
            values = self._lumps.values(turn.played.nodes)
            with np.errstate(over="ignore"):  # An infinite bound is still a bound.
                mean, square = float(chances @ values), float(chances @ (values * values))
            spread += math.sqrt(max(0.0, square * (1 + 1e-9) - mean * mean))
        lost = self._lost_turns(squared_length)
        exact, found = self._answer(self._nothing, lost)
        if exact.note or not exact.rows:
            return Exact("none")
        each, count = exact.rows[()], found.chances[()]
        value = Fraction(each.fraction or each.value) * Fraction(str(count)) * factor
        row = ExactRow(to_float(value), each.fraction and str(value))
        if row.fraction is None:
            turns, size = as_float(count), abs(to_float(factor))
            doubt = as_float(lost.get(Exit(CUT), fmpq())) + 2 * found.final.rounding * turns
            row.error = size * (each.error * (turns + doubt) + abs(each.value) * doubt)
            row.error += 2 * LAST_DIGIT * abs(row.value)
        row.facts = {
            "mean": row.fraction or repr(row.value),
            "mean_error": row.error,
            "variance": 0.0,
            "variance_error": (spread * to_float(factor)) ** 2,
            "is_constant": not spread,
        }
        return self._vetted(replace(exact, rows={(): row}))

    def _lost_turns(self, squared_length: float) -> Exits:
        """What was lost, with a bound on the mean number of turns in place of the cut's chance."""
        if not (lost := dict(self._turns.lost)):
            return lost
        chance = as_float(sum(map(rational, lost.values())))
        # Without `repeat`, this is the inequality of Cauchy and Schwarz.
        turns = self._repeat * chance if self._repeat else math.sqrt(squared_length * chance)
        return lost | {Exit(CUT): fmpq(*turns.as_integer_ratio())}

    def _vetted(self, exact: Exact) -> Exact:
        """Without the numbers that are too loose to call exact."""
        rows = {key: row for key, row in exact.rows.items() if self._question.is_tight(row, exact)}
        if not rows:
            why = "The value has no bound on this game's endless tail." if exact.rows else ""
            none = "The solver found no turn that" if self._turns.lost else "No turn"
            why = why or next(iter(exact.undefined.values()), f"{none} meets the condition.")
            return Exact("none", exact.note or why)
        if exact.method != "fraction":
            rows = {key: replace(row, fraction=None) for key, row in rows.items()}
        return replace(exact, rows=dict(sorted(rows.items())))


def _add_turn(curve: Exact, asked: Question, turn: int, exact: Exact) -> None:
    curve.rows |= {with_turn(asked, key, turn): row for key, row in exact.rows.items()}
    curve.undefined |= {with_turn(asked, key, turn): why for key, why in exact.undefined.items()}
    curve.note, curve.unlisted = exact.note, max(curve.unlisted, exact.unlisted)
    if exact.method != "fraction":
        curve.method = exact.method
