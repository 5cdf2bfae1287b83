"""Watches a model grow, and says early that fractions will not solve it."""

import math
from bisect import bisect
from itertools import accumulate
from random import Random

from oddsmith.exact.attempt import Attempt, OutgrownError
from oddsmith.exact.model import Distribution, Model
from oddsmith.exact.solvers.elimination import order_pivots

# The size is guessed at this much work and at each doubling. That is a tenth of loading Numba.
_FIRST_GUESS = 40_000
_WALK_STEPS, _STALE_STEPS = 1000, 100  # a walk ends early if it finds no new state for so long
_SAMPLE_STATES = 30  # enough to tell what expanding one costs
# With this many products for each state, the fractions of thousands of states grow far too long.
_HEAVY_FILL, _FILL_CHECKED_AT = 40, (2_000, 6_000)
# From this many states on, or this much work, compiled floats repay the time that compiling takes.
_MANY_ROUNDED, _MOST_ROUNDED_WORK = 16_000, 700_000
# Listing may take this share of the work, so that most is left for iteration if listing fails.
LISTING_SHARE = 1 / 4


class GrowthWatch:
    """`steps` is how many steps will be taken, if that is known."""

    def __init__(
        self, model: Model, start: Distribution, steps: int | None, attempt: Attempt
    ) -> None:
        self._model, self._start, self._steps, self._attempt = model, start, steps, attempt
        self._guess_at = attempt.work + _FIRST_GUESS if attempt.may_guess else math.inf
        self._random = Random(0)  # Python promises the same `random()` everywhere.
        if attempt.is_rounding:
            attempt.hand_over_at = _MOST_ROUNDED_WORK

    def check(self) -> None:
        """Raises OutgrownError. The model calls it after each expansion."""
        model, attempt, size = self._model, self._attempt, self._model.expanded
        if attempt.is_rounding and size >= _MANY_ROUNDED:
            raise OutgrownError
        if size == _MANY_ROUNDED and any(
            float in map(type, model.nodes[n]) for n in model.expanded_states()[-9:]
        ):
            raise OutgrownError  # Rounding keeps a real's values from meeting again.
        if size in _FILL_CHECKED_AT and self._steps is None and not model.may_be_infinite:
            most = _HEAVY_FILL * size
            if order_pivots(model, model.expanded_states(), most).products > most:
                raise OutgrownError
        if attempt.work > self._guess_at:
            self._guess_at = math.inf  # The walks expand states too.
            work = attempt.work
            self._walk()
            affordable = attempt.limits.solver_states / 2
            if model.expanded - size >= _SAMPLE_STATES:
                each = (attempt.work - work) / (model.expanded - size)
                share = LISTING_SHARE if self._steps is None and not model.may_be_infinite else 1
                affordable = min(affordable, share * attempt.limits.solver_work / each)
            states = (model.nodes[state] for state in model.expanded_states())
            if math.prod(map(_variety, zip(*states, strict=True))) > affordable:
                raise OutgrownError(unless_states=affordable)
            self._guess_at = 2 * attempt.work

    def _walk(self) -> None:
        """Play a few games, to see values that lie far from the start."""
        model, most_work = self._model, self._attempt.work + _FIRST_GUESS
        starts = [model.state_number(state) for state in self._start]
        state, steps, stale = starts[0], 0, 0
        for _ in range(_WALK_STEPS):
            if model.is_exit[state] or steps == self._steps:
                state, steps = starts[int(self._random.random() * len(starts))], 0
            before, row = model.expanded, model.only_choice(state).transitions
            stale = stale + 1 if model.expanded == before else 0
            if stale > _STALE_STEPS or self._attempt.work > most_work:
                return
            upto = list(accumulate(map(float, row.values())))
            state = list(row)[min(bisect(upto, self._random.random()), len(row) - 1)]
            steps += 1


def is_slow_and_inexact(model: Model, attempt: Attempt) -> bool:
    """For a model that is to be iterated. A cycle then needs a cut, which rules out a fraction."""
    if attempt.work < _MOST_ROUNDED_WORK:
        return False
    return order_pivots(model, model.expanded_states(), 0).has_cycle


def _variety(values: tuple[object, ...]) -> int:
    """How many values a variable has shown. A list counts as its items, each on its own."""
    distinct = set(values)
    lists = [value for value in distinct if isinstance(value, tuple)]
    items = math.prod(len(set(column)) for column in zip(*lists, strict=False))
    if lists and all(list(value) == sorted(value) for value in lists):  # It is a multiset.
        kinds, longest = len(set().union(*lists)), max(map(len, lists))
        items = min(items, math.comb(longest + kinds, kinds) * kinds // max(1, longest + kinds))
    return max(len(distinct), items)
