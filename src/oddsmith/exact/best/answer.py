"""Reads the objective's answer and the strategy off a solved model."""

import math
from dataclasses import replace

import numpy as np

from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.best.ending import NEVER, never_ends, ranks
from oddsmith.exact.best.factorize import Patience
from oddsmith.exact.best.model import CHANCE, MAX, MIN, bounds_of, spans
from oddsmith.exact.best.optimum import Optimum
from oddsmith.exact.best.space import Space
from oddsmith.exact.best.stakes import Stakes
from oddsmith.exact.best.visits import mean_visits
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.jit import Array
from oddsmith.ir.nodes import Choose, Expr, Var
from oddsmith.ir.strategy import Decisions, Strategy
from oddsmith.questions.answers import Exact, ExactRow
from oddsmith.questions.law import LAST_DIGIT, LOOSEST

_MOST_UNMET = 1000  # rows that best play never meets, of a choice whose states have no end
_VARIANCE_ERROR = 1e-6  # relative; the variance serves only the test of agreement


def row_of(stakes: Stakes, best: Optimum) -> ExactRow:
    low, high = float(best.low[0]), float(best.high[0])
    value = min(max(float(best.values[0]), low), high)
    if best.fraction is not None:
        underflow = math.ulp(0) if best.fraction and not value else 0.0
        return ExactRow(stakes.sign * value + 0.0, str(stakes.sign * best.fraction), underflow)
    error = max(high - value, value - low) * (1 + LAST_DIGIT)
    return ExactRow(stakes.sign * value + 0.0, None, error)


class Played:
    """The game under best play."""

    def __init__(self, stakes: Stakes, best: Optimum, budget: Budget) -> None:
        self._stakes, self._best = stakes, best
        model = stakes.model
        stuck = never_ends(model, best.policy) if best.can_stall else np.zeros(len(model), bool)
        try:
            self._visits = mean_visits(model, best.policy, stuck, Patience(model, budget))
        except TooBigError:  # The value and the strategy stand without them.
            self._visits = np.full(len(model), np.nan)
        stuck &= self._visits > 0
        self._endless = self._visits[stuck].sum()
        if self._endless:
            onward = model.fixed(best.policy, MAX, MIN).reversed()
            self._visits[ranks(onward, stuck) < NEVER] = np.inf

    def exact(self, row: ExactRow) -> Exact:
        note = ""
        if self._endless:
            note = f"Under best play the game may never end (chance {self._endless:.3g})."
            note += " That counts against the player." if self._stakes.sign < 0 else ""
        if self._stakes.endless is None:
            row = replace(row, facts=self._facts(row))
        return Exact("float" if row.fraction is None else "fraction", note, {(): row})

    def _facts(self, row: ExactRow) -> dict[str, object]:
        """The variance of the objective is the sum of those of the steps that a game takes."""
        model, values = self._stakes.model, self._best.values
        draws = np.flatnonzero((self._visits != 0) & (model.owners == CHANCE) & (model.degrees > 1))
        counts = model.degrees[draws]
        edges = spans(model.bounds[draws], counts)
        squares = (values[model.targets[edges]] - np.repeat(values[draws], counts)) ** 2
        variance = float(np.repeat(self._visits[draws], counts) @ (model.chances[edges] * squares))
        return {
            "mean": row.fraction or repr(row.value),
            "mean_error": row.error,
            "fourth": None,
            "is_constant": not variance and row.fraction is not None,
            "variance": variance,
            "variance_error": _VARIANCE_ERROR * variance,
        }

    def strategy(self, space: Space, looks: dict[int, tuple[Expr, ...]]) -> Strategy:
        """Near a cut, a choice that best play never meets has no sure answer, and is left out."""
        model, best = self._stakes.model, self._best
        is_sure = ~(best.high - best.low > LOOSEST * (1 + abs(best.values)))
        is_listed = ~model.exits & (is_sure | (self._visits != 0))
        found = []
        for number, pause in enumerate(space.machine.pauses):
            if pause.block and isinstance(choice := pause.block[0], Choose):
                states = np.flatnonzero((space.pauses == number) & is_listed)
                if space.refusal:
                    is_early = np.arange(len(states)) < _MOST_UNMET
                    states = states[is_early | (self._visits[states] != 0)]
                if len(states):
                    found.append(self._decisions(space, choice, states, looks[choice.site]))
        return Strategy(tuple(sorted(found, key=lambda decisions: decisions.site)))

    def _decisions(
        self, space: Space, choice: Choose, states: Array, looks: tuple[Expr, ...]
    ) -> Decisions:
        model, best = self._stakes.model, self._best
        columns = space.columns(states, [var for var in choice.sees if isinstance(var, Var)])
        seen = tuple(replace(column, expr=x) for column, x in zip(columns, looks, strict=True))
        counts = model.degrees[states]
        starts, targets = bounds_of(counts), model.targets[spans(model.bounds[states], counts)]
        taken = np.flatnonzero(targets == np.repeat(best.policy[states], counts))
        choices = taken[np.searchsorted(taken, starts[:-1])] - starts[:-1]
        values = self._stakes.sign * best.values[targets] + 0.0
        return Decisions(choice.site, seen, choices, starts, values, self._visits[states])
