"""The rows of the answer tables, for one question at one point."""

from collections.abc import Iterator
from fractions import Fraction

from oddsmith.analysis import agreement, intervals
from oddsmith.analysis.formulas import Formula
from oddsmith.analysis.intervals import Estimate
from oddsmith.analysis.tally import Pairs, Sample, Tally, unit_of
from oddsmith.exact.answers import Exact, ExactRow, distribution_columns
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.values import cell, to_float
from oddsmith.language.answering import Key
from oddsmith.language.evaluate import constant
from oddsmith.language.program import Point
from oddsmith.store.tables import Row


class Answerer:
    def __init__(self, experiment: Experiment, point: Point, name: str, exact: Exact) -> None:
        game, limits = experiment.game(point), experiment.limits
        self.question, self.exact = game.questions[name], exact
        self.confidence, self.unit = experiment.confidence, unit_of(self.question)
        self.level = constant(self.question.level, point, limits) if self.question.level else 0
        self.formula = Formula(game, name, point, limits)
        self.heading = experiment.cells(point) | {"question": name}

    def rows(self, tally: Tally, trials: int) -> Iterator[Row]:
        width = len(self.question.by)
        listed: dict[Key, list[Key]] = {} if width else {(): []}
        for key in self.exact.rows:
            listed.setdefault(key[:width], []).append(key[width:])
        for group in sorted(listed.keys() | tally.keys()):
            sample = tally.get(group, Sample())
            counts = {"trials": trials, "matched": sample.matched}
            if self.question.kind == "distribution":
                yield from (
                    row | counts for row in self._values(group, sample, listed.get(group, []))
                )
            else:
                exact = self.exact.rows.get(group)
                estimate, agrees = (
                    self._estimate(sample, exact) if sample.matched else (Estimate(), None)
                )
                if exact is None and sample.matched and self.exact.method == "fraction":
                    agrees = False  # the solver found that this group cannot happen
                yield self._row(group, estimate, exact, agrees) | counts

    def _row(
        self, key: Key, estimate: Estimate, exact: ExactRow | None, agrees: bool | None
    ) -> Row:
        columns = zip(self.question.columns.items(), key, strict=True)
        return {
            **self.heading,
            **{name: cell(value, type_) for (name, type_), value in columns},
            **vars(estimate),
            **self.exact.columns(exact),
            "agrees": agrees,
            **self.formula.columns(key, exact),
        }

    def _estimate(self, sample: Sample, exact: ExactRow | None) -> tuple[Estimate, bool | None]:
        kind, n = self.question.kind, sample.matched
        if kind == "probability":
            agrees = agreement.chance_agrees(sample.sums[0], n, exact) if exact else None
            return intervals.proportion(sample.sums[0], n, self.confidence), agrees
        if kind == "quantile":
            found = intervals.quantile(sample, self.level, self.confidence)
            value = found.estimate or 0
            return found, agreement.quantile_agrees(sample, value, exact) if exact else None
        interval = intervals.spread if kind == "std" else intervals.mean
        agrees = agreement.moments_agree(sample, self.unit, exact, kind == "std") if exact else None
        return interval(sample, self.unit, self.confidence), agrees

    def _values(self, group: Key, sample: Sample, listed: list[Key]) -> Iterator[Row]:
        """The values that were seen, and those that the solver lists."""
        n, below, exact_below = sample.matched, 0, 0.0
        for values in sorted({*listed, *sample.counts}):
            seen, exact = sample.counts[values], self.exact.rows.get(group + values)
            if exact is None and (listed or self.exact.method == "fraction"):
                fraction = "0" if self.exact.method == "fraction" else None
                exact = ExactRow(
                    0.0, fraction, self.exact.unlisted, max(0, 1 - exact_below), exact_below
                )
            exact_below = (exact and exact.at_most) or 0.0
            estimate = intervals.proportion(seen, n, self.confidence) if n else Estimate()
            agrees = agreement.chance_agrees(seen, n, exact) if exact and n else None
            row = self._row(group + values, estimate, exact, agrees) | {"observed": seen}
            if n:
                row |= {
                    "estimate_at_least": (n - below) / n,
                    "estimate_at_most": (below + seen) / n,
                }
            below += seen
            yield row | distribution_columns(exact, self.question.is_cumulative)

    def difference(
        self, base: "Answerer", tallies: tuple[Tally, Tally], pairs: Pairs, trials: int
    ) -> Row:
        """This point's answer less the baseline's."""
        ours, theirs = (next(a.rows(t, trials)) for a, t in zip((self, base), tallies, strict=True))
        x, y = (tally.get(()) for tally in tallies)
        estimate = Estimate()
        if x and y and self.question.kind == "probability":
            estimate = intervals.proportion_difference(x, y, pairs, self.confidence)
        elif x and y:
            estimate = intervals.mean_difference(x, y, pairs, self.unit, self.confidence)
        row = ours | vars(estimate) | _exact_difference(self.exact, base.exact)
        for name in ("agrees", "formula_holds"):
            verdicts = {ours.get(name), theirs.get(name)}
            row[name] = False if False in verdicts else None if None in verdicts else True
        formulas = ours.get("formula"), theirs.get("formula")
        return row | {"formula": None if None in formulas else ours["formula"] - theirs["formula"]}


def _exact_difference(ours: Exact, theirs: Exact) -> Row:
    a, b, note = ours.rows.get(()), theirs.rows.get(()), ours.note or theirs.note
    if a is None or b is None:
        return Exact("none", note).columns(None)
    if a.fraction is not None and b.fraction is not None:
        difference = Fraction(a.fraction) - Fraction(b.fraction)
        return Exact("fraction", note).columns(ExactRow(to_float(difference), str(difference)))
    error = a.error + b.error + 2.0**-52 * (abs(a.value) + abs(b.value))
    return Exact("float", note).columns(ExactRow(a.value - b.value, None, error))
