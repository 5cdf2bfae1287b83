"""Arithmetic on questions, such as mean(a) / mean(b)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Self

from oddsmith.caching import cached_property
from oddsmith.ir.evaluate import constant
from oddsmith.ir.nodes import TRUE, Const, Expr, Point, rewrite
from oddsmith.ir.types import Key
from oddsmith.ir.values import to_float
from oddsmith.limits import Limits
from oddsmith.questions import agreement
from oddsmith.questions.answers import (
    MAY_BE_ZERO,
    ZERO_DIVISOR,
    Answer,
    Estimate,
    Exact,
    ExactRow,
)
from oddsmith.questions.influence import Expansion, Products, Term, combined, products_of
from oddsmith.questions.law import LAST_DIGIT, Law
from oddsmith.questions.question import Question, Statistic
from oddsmith.questions.spans import (
    DomainError,
    Span,
    divisors,
    has_root,
    slope,
    span_of,
    value_of,
)
from oddsmith.questions.tally import Pairs, Readings, Sample, Tally, pairs_of, products_tally


@dataclass(frozen=True)
class Arithmetic(Question):
    """Its `values` are each part's condition and then its values, or 0 where it fails."""

    kind = "value"

    parts: tuple[Statistic, ...] = ()  # all with this question's `by`
    formula: Expr = TRUE  # its variables are named by the parts' positions
    is_rounded: bool = False  # whether the formula has a real in it

    @property
    def subject(self) -> str:
        return self.name

    def at(self, point: Point, limits: Limits) -> Self:
        def known(expr: Expr) -> Expr | None:
            is_rational = expr.is_constant and not has_root(expr)
            return Const(expr.type, constant(expr, point, limits)) if is_rational else None

        parts = tuple(part.at(point, limits) for part in self.parts)
        return replace(self, parts=parts, formula=rewrite(self.formula, known))

    @cached_property
    def _starts(self) -> list[int]:
        """The position of each part's condition among the values."""
        sizes = [1 + len(part.values) for part in self.parts]
        return [sum(sizes[:at]) for at in range(len(sizes))]

    def _term(self, at: int, term: Term) -> Term:
        """A part's term, in this question's values."""
        return tuple(self._starts[at] + 1 + position for position in term) or (self._starts[at],)

    @cached_property
    def _terms(self) -> tuple[Term, ...]:
        return tuple(self._term(at, term) for at, p in enumerate(self.parts) for term in p.terms)

    def tally(self, readings: Readings) -> Tally:
        tally = products_tally(readings, products_of(self._terms), self.unit)
        tally.attach(
            [
                part.tally(readings.part(at + 1, len(part.values), condition=at))
                for at, part in zip(self._starts, self.parts, strict=True)
            ]
        )
        return tally

    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        raise NotImplementedError("each part is solved by itself: see `from_parts`")

    def from_parts(self, answers: Sequence[Exact]) -> Exact:
        """The exact answer, from those of the parts."""
        note = next((answer.note for answer in answers if answer.note), "")
        exact = Exact("fraction", note, last_turn=min(a.last_turn or 0 for a in answers))
        for answer in answers:
            exact.undefined |= answer.undefined
        for group in answers[0].rows:
            rows = [answer.rows[group] for answer in answers if group in answer.rows]
            try:
                if len(rows) == len(answers):
                    exact.rows[group] = self._exact_row(rows)
            except ZeroDivisionError:
                exact.undefined[group] = ZERO_DIVISOR
            except DomainError as error:
                exact.undefined[group] = str(error)
        if any(row.fraction is None for row in exact.rows.values()):
            exact.method = "float"
        return exact if exact.rows else exact.without_rows()

    def _exact_row(self, rows: list[ExactRow]) -> ExactRow:
        facts = {
            "parts": [asdict(replace(row, fraction=None)) for row in rows],
            "is_constant": all(row.facts.get("is_constant") for row in rows),
        }
        if not all(row.fraction or math.isfinite(row.value + row.error) for row in rows):
            return ExactRow(math.nan, None, math.inf, facts=facts)
        centres = [Fraction(row.fraction or row.value) for row in rows]
        value = value_of(self.formula, centres)
        errors = (0 if r.fraction else Fraction(r.error + LAST_DIGIT * abs(r.value)) for r in rows)
        spans = [
            (centre - error, centre + error) for centre, error in zip(centres, errors, strict=True)
        ]
        low, high = span_of(self.formula, spans)
        if low == high and not self.is_rounded and all(row.fraction for row in rows):
            return ExactRow(to_float(value), str(value), facts=facts)
        error = to_float(max(value - low, high - value)) + LAST_DIGIT * abs(to_float(value))
        return ExactRow(to_float(value), None, error, facts=facts)

    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        row = exact.rows.get(group)
        if not (sample.parts and all(part.matched for part in sample.parts)):
            yield Answer(group, Estimate(), row, None)
            return
        agrees = None
        if row is not None:
            exact_rows = (ExactRow(**known) for known in row.facts["parts"])
            estimates = self._part_estimates(sample, confidence)
            tests = zip(self.parts, sample.parts, estimates, exact_rows, strict=True)
            agrees = agreement.all_agree(part.agrees(s, e, known) for part, s, e, known in tests)
        yield Answer(group, self._estimate(sample, confidence).beside(row), row, agrees)

    def pairs(self, ours: Readings, baseline: Readings) -> Pairs:
        return pairs_of(ours, baseline, self.unit, self._terms)

    def difference(
        self, base: Self, x: Sample, y: Sample, pairs: Pairs, confidence: float
    ) -> Estimate:
        is_smooth = all(part.terms for part in self.parts)
        each = confidence if is_smooth else (1 + confidence) / 2
        ours, theirs = self._estimate(x, each), base._estimate(y, each)
        if ours.estimate is None or theirs.estimate is None:
            return Estimate()
        value = ours.estimate - theirs.estimate
        if MAY_BE_ZERO in (ours.note, theirs.note):
            return Estimate(value, note=MAY_BE_ZERO)
        if is_smooth:
            expanded = self._expansion(self.formula, x)
            return expanded.less(base._expansion(base.formula, y), pairs, confidence)
        if None in (ours.ci_low, ours.ci_high, theirs.ci_low, theirs.ci_high):
            return Estimate(value)
        low = (ours.ci_low or 0) - (theirs.ci_high or 0)
        return Estimate(value, None, low, (ours.ci_high or 0) - (theirs.ci_low or 0))

    def _part_estimates(self, sample: Sample, confidence: float) -> list[Estimate]:
        """The parts share the chance that an interval misses."""
        each = 1 - (1 - confidence) / len(self.parts)
        return [part.estimate(s, each) for part, s in zip(self.parts, sample.parts, strict=True)]

    def _estimate(self, sample: Sample, confidence: float) -> Estimate:
        if not (sample.parts and all(part.matched for part in sample.parts)):
            return Estimate()
        estimates = self._part_estimates(sample, confidence)
        if not all(_is_finite(estimate.estimate) for estimate in estimates):
            return Estimate()
        try:
            if not all(part.terms for part in self.parts):
                centres = [Fraction(estimate.estimate or 0) for estimate in estimates]
                return self._between(to_float(value_of(self.formula, centres)), estimates)
            found = self._expansion(self.formula, sample).estimate(confidence)
        except ZeroDivisionError:
            return Estimate(note=MAY_BE_ZERO)
        except DomainError as error:
            return Estimate(note=str(error))
        for divisor in divisors(self.formula):
            under = self._expansion(divisor, sample).estimate(confidence)
            if under.ci_low is not None and under.ci_low <= 0 <= (under.ci_high or 0):
                return Estimate(found.estimate, note=MAY_BE_ZERO)
        return found

    def _expansion(self, formula: Expr, sample: Sample) -> Expansion:
        """The delta method. Parts that read the same trials are paired by their products."""
        linear = [p.linearized(seen) for p, seen in zip(self.parts, sample.parts, strict=True)]
        centres, weighted = [part.value for part in linear], []
        for at, (part, seen) in enumerate(zip(linear, sample.parts, strict=True)):
            terms = {self._term(at, term): c for term, c in part.influence.items()}
            weighted.append((slope(formula, centres, at) / seen.matched, terms))
        return Expansion(
            value_of(formula, centres),
            combined(*weighted),
            Products(sample, self._terms, self.unit),
            min(part.matched for part in sample.parts),
            max(map(abs, centres)),
        )

    def _between(self, value: float, estimates: list[Estimate]) -> Estimate:
        """A quantile has no influence, so this is all that the parts' intervals allow."""
        spans: list[Span] = []
        for estimate in estimates:
            if not (_is_finite(estimate.ci_low) and _is_finite(estimate.ci_high)):
                return Estimate(value, note=estimate.note)
            spans.append((Fraction(estimate.ci_low or 0), Fraction(estimate.ci_high or 0)))
        try:
            low, high = span_of(self.formula, spans)
        except ZeroDivisionError:
            return Estimate(value, note=MAY_BE_ZERO)
        except DomainError:
            return Estimate(value)
        return Estimate(value, None, to_float(low), to_float(high))


def _is_finite(number: float | None) -> bool:
    return number is not None and math.isfinite(number)
