"""Finds how deep a question needs an endless tail to be cut.

The cut is relative. It lies `depth` bits below the chance of the question's condition, or of its
rarest group, and that chance is about 2 ** -rarity.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from oddsmith.exact.attempt import FLOAT_CUT_BITS, TooBigError
from oddsmith.exact.build.outcomes import FinalStates
from oddsmith.exact.conditioning import Conditioned
from oddsmith.exact.tasks import TaskSolver
from oddsmith.exact.weights import Weight
from oddsmith.ir.types import Key
from oddsmith.questions.answers import NO_MATCH, NO_MATCH_FOUND, Exact
from oddsmith.questions.law import AIM
from oddsmith.questions.question import Question

_DEPTH = 72  # a chance of 1e-12 then keeps nine digits
_COMMON_BITS = 12  # an event no rarer than 2 ** -12 leaves nine digits to a chance of 1e-9
# The further bits at which to search for an event that the first cut hides. A condition that no
# game meets is a mistake, but a `by` that never varies is common in a sweep and must stay cheap.
_CONDITION_PROBES = (256, 1024, 4096)
_GROUP_PROBES = (256, 1024)
_FEW_GROUPS = 32  # more groups than this, with no end to them, are a tail and are cut like one
_UNBOUNDED = "The value has no bound on this game's endless tail."
_BLURRED = "Rounding leaves too few of its digits."
_UNSHIFTING = " Leave any large fixed amount out of the question, and out of what the rules add up."


class _Candidate(NamedTuple):
    """The answer at one cut."""

    exact: Exact
    conditioned: Conditioned
    rarity: int

    @property
    def groups(self) -> dict[Key, Weight]:
        return self.conditioned.chances


class CutSearch:
    """`value_bits` bounds the question's value. Larger values need a deeper cut."""

    def __init__(self, question: Question, solver: TaskSolver, value_bits: float) -> None:
        self._question, self._solver = question, solver
        self._reach = 2.0**value_bits if value_bits < 1000 else math.inf
        self._depth = int(min(FLOAT_CUT_BITS, _DEPTH + question.degree * value_bits))

    def answer(self) -> Exact:
        """Raises TooBigError only if even the first cut is too much."""
        best = self._tightened(self._candidate(self._depth, 0))
        if best.conditioned.gains_from_deeper_cut and not self._is_settled(best):
            best = self._for_condition(best)
            if self._question.by and best.groups:
                best = self._for_groups(best)
        return self._vetted(best.exact, best.conditioned.final)

    def _candidate(self, depth: int, rarity: int) -> _Candidate:
        solver = self._solver
        final = solver.solved(depth, rarity, self._question)
        conditioned = Conditioned(self._question, final, solver.point, solver.limits, self._reach)
        return _Candidate(conditioned.answer(conditioned.chances), conditioned, rarity)

    def _deeper(self, best: _Candidate, depth: int, rarity: int) -> _Candidate | None:
        """The answer at another cut, or None if that passes the budget."""
        final = best.conditioned.final
        if (
            rarity
            and final.work * (depth + rarity) / final.cut_bits > self._solver.limits.solver_work
        ):
            return None  # Work grows at least in proportion to the bits.
        try:
            return self._candidate(depth, rarity)
        except TooBigError:  # The shallower answer stands, with its wider `exact_error`.
            return None

    def _is_settled(self, candidate: _Candidate) -> bool:
        """Whether it is one number with a digit to spare, or with no more error than rounding."""
        row = None if self._question.is_table else candidate.exact.rows.get(())
        rounding = 4 * candidate.conditioned.final.rounding  # twice what a `Law` is told
        if row is None:
            return False
        slack = candidate.conditioned.slack(sum(candidate.groups.values()))
        tail = math.prod([1e6 * slack, *[self._reach] * self._question.degree])
        return row.is_within(max(AIM / 10, rounding)) or (rounding > 0 and tail < row.error)

    def _tightened(self, best: _Candidate) -> _Candidate:
        """One number may itself be tiny, so its cut is deepened until its digits hold."""
        if self._question.is_table:
            return best
        for depth in sorted({min(3 * self._depth, FLOAT_CUT_BITS), FLOAT_CUT_BITS} - {self._depth}):
            if best.exact.note or not best.conditioned.final.has_cut or self._is_settled(best):
                break
            if (deeper := self._deeper(best, depth, best.rarity)) is None:
                break
            best = deeper
        return best

    def _for_condition(self, best: _Candidate) -> _Candidate:
        """The answer with the cut relative to the chance of `given`."""
        seen = self._probe(best, _CONDITION_PROBES, bool)
        if not seen.groups:
            return best
        chance = sum(seen.groups.values())
        if seen is best and self._suffices(best, chance):
            return best
        return self._tightened(self._deeper(seen, self._depth, _rarity(chance)) or seen)

    def _for_groups(self, best: _Candidate) -> _Candidate:
        """The answer with the cut relative to the chance of the rarest group."""
        seen = self._probe(best, _GROUP_PROBES, _varies_in_each_column)
        chance = min(seen.groups.values())
        if seen is best and self._suffices(best, chance):
            return best
        deeper = self._deeper(seen, self._depth, _rarity(chance))
        if deeper is None:
            return seen
        if deeper.groups.keys() <= seen.groups.keys():
            return deeper
        # Each deeper cut would find more groups, so only those that were seen before are listed.
        groups = seen.groups.keys()
        if len(groups) > _FEW_GROUPS:
            groups = {key[: len(self._question.by)]: None for key in self._tight(seen.exact)}.keys()
        return deeper._replace(exact=deeper.conditioned.answer(groups & deeper.groups.keys()))

    def _probe(
        self, best: _Candidate, probes: tuple[int, ...], is_found: Callable[[Collection[Key]], bool]
    ) -> _Candidate:
        """The first of ever deeper answers whose groups have what is sought, or else `best`."""
        candidate: _Candidate | None = best
        searched = best.conditioned.final.cut_bits - self._depth
        rarities = [best.rarity + bits for bits in probes if best.rarity + bits > searched]
        while candidate and not is_found(candidate.groups):
            if not rarities or not candidate.conditioned.gains_from_deeper_cut:
                return best
            candidate = self._deeper(candidate, self._depth, rarities.pop(0))
        return candidate or best

    def _suffices(self, candidate: _Candidate, chance: Weight) -> bool:
        """Whether the cut is deep enough for an event of this chance."""
        return (
            _rarity(chance) <= candidate.rarity + _COMMON_BITS
            or not candidate.conditioned.gains_from_deeper_cut
            or candidate.conditioned.slack(chance) <= 2.0**-self._depth
        )

    def _tight(self, exact: Exact) -> list[Key]:
        return [key for key, row in exact.rows.items() if self._question.is_tight(row, exact)]

    def _vetted(self, exact: Exact, final: FinalStates) -> Exact:
        """Without the numbers that are too loose to call exact."""
        if tight := self._tight(exact):
            return replace(exact, rows={key: exact.rows[key] for key in tight})
        if exact.rows:
            blurred = _BLURRED + _UNSHIFTING * bool(final.moments)
            return Exact("none", exact.note or (_UNBOUNDED if final.has_cut else blurred))
        if exact.undefined:
            return exact.without_rows()
        if exact.method == "fraction":
            return Exact("none", NO_MATCH)
        note = f"{NO_MATCH_FOUND} {exact.note}"
        return Exact("none", note.strip())


def _rarity(chance: Weight) -> int:
    """About -log2 of a chance that may be too small for a float, rounded up."""
    return int(chance.q.bit_length() - chance.p.bit_length()) + 1


def _varies_in_each_column(groups: Collection[Key]) -> bool:
    """A `by` value that never varies suggests that its other values lie beyond the cut."""
    return all(len(set(column)) > 1 for column in zip(*groups, strict=True))
