"""Lumps together the states that a question cannot tell apart, so that each is read only once."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from flint import fmpq

from oddsmith.errors import GameError
from oddsmith.exact.build.turns import Turns
from oddsmith.exact.model import Distribution, State
from oddsmith.exact.weights import Weight
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Key
from oddsmith.ir.values import to_float
from oddsmith.questions.question import Question
from oddsmith.questions.raw_moments import RawMoments
from oddsmith.questions.reading import QuestionReader

_FEW_VALUES = 8  # with more, it pays to sum a number's powers and not to list its values
_MOST_BITS = 200  # of a number whose square is summed in floats
_READ_WORK, _LUMP_WORK = 5, 20


class Lumps:
    """`bits` bounds the size of the question's value."""

    def __init__(self, turns: Turns, question: Question, point: Point, bits: float) -> None:
        attempt = turns.attempt
        self._turns, self._question, self._attempt = turns, question, attempt
        self._reader = QuestionReader(question, point, attempt.limits, turns.slots)
        self._lump_of = np.zeros(0, np.int64)  # by node; -1 until it is read
        self._numbers: dict[Hashable, int] = {}
        self._states: list[State] = []  # one of each lump
        self._readings: list[tuple[Key, Key] | None] = []  # the group and values, if it matches
        self._floats = np.zeros(0)  # by lump
        # A fourth moment cannot be had from powers in floats, as it would lose its digits.
        most_degree = 1 if attempt.is_rounding else 2
        is_whole = [value.type.is_whole for value in question.values] == [True]
        self._sums_powers = is_whole and 0 < question.degree <= most_degree and bits < _MOST_BITS

    def merged(
        self, nodes: Any, weights: Any, denominator: int
    ) -> tuple[Distribution, dict[Key, RawMoments]]:
        """The weight of each lump, on one of its states.

        Where the question needs only moments, a whole group is one lump. Then the second result has
        the sums of `Law.moments` for each group.
        """
        lumps, which = np.unique(self._lumps(nodes), return_inverse=True)
        totals = np.zeros(len(lumps), weights.dtype)
        np.add.at(totals, which, weights)
        self._attempt.spend(len(nodes) / 20)
        by_lump = dict(zip(lumps.tolist(), totals.tolist(), strict=True))

        def weight(total: Any) -> Weight:
            top, bottom = total.as_integer_ratio()
            return fmpq(top, bottom * denominator)

        sums = {}
        for group, members in self._groups(by_lump).items():
            shares = np.array([by_lump.pop(lump) for lump in members], totals.dtype)
            x = np.array(list(members.values()), totals.dtype)
            terms, sums[group] = shares, RawMoments()
            for power in range(1, 2 * self._question.degree + 1):
                terms = terms * x
                sums[group].add((power,), weight(terms.sum()), weight(abs(terms).sum()))
            by_lump[next(iter(members))] = shares.sum()
        states = {self._states[lump]: weight(total) for lump, total in by_lump.items()}
        if self._attempt.is_rounding:
            self._attempt.spend(_LUMP_WORK * len(states))
        else:
            self._attempt.calculate(
                sum(_LUMP_WORK + 4 * self._attempt.cost(w) for w in states.values())
            )
        return states, sums

    def values(self, nodes: Any) -> Any:
        """The question's one number at each node, as a float; 0 where it has none."""
        lumps = self._lumps(nodes)
        if fresh := self._readings[len(self._floats) :]:
            numbers = [to_float(reading[1][0]) if reading else 0.0 for reading in fresh]
            self._floats = np.append(self._floats, numbers)
        return self._floats[lumps]

    def _groups(self, lumps: Mapping[int, object]) -> dict[Key, dict[int, int]]:
        """The groups whose powers are summed, with the number that each of their lumps has."""
        groups: dict[Key, dict[int, int]] = {}
        for lump in lumps if self._sums_powers else ():
            if reading := self._readings[lump]:
                groups.setdefault(reading[0], {})[lump] = int(reading[1][0])
        return {group: members for group, members in groups.items() if len(members) > _FEW_VALUES}

    def _lumps(self, nodes: Any) -> Any:
        if (more := len(self._turns) - len(self._lump_of)) > 0:
            self._lump_of = np.pad(self._lump_of, (0, more), constant_values=-1)
        for node in nodes[self._lump_of[nodes] < 0].tolist():
            self._lump_of[node] = self._lump(self._turns.state(node))
            self._attempt.spend(_READ_WORK)
        return self._lump_of[nodes]

    def _lump(self, state: State) -> int:
        matches, reading, error = False, None, ""
        try:
            matches = self._reader.matches(state)
            if matches or self._question.lists_values:  # `exact_ways` counts the others too.
                reading = self._reader.read(state)
        except GameError as fault:
            error = str(fault)
        number = self._numbers.setdefault((matches, reading, error), len(self._states))
        if number == len(self._states):
            self._states.append(state)
            self._readings.append(reading if matches else None)
        return number
