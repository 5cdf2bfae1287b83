"""The rows of the answer tables, for one question at one point."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Key
from oddsmith.ir.values import cell, to_float
from oddsmith.questions.agreement import ALARM, all_agree
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.tally import Pairs, Sample, Tally
from oddsmith.results.analysis.formulas import Formula
from oddsmith.results.store.tables import TableRow

_PAST_LAST_TURN = Exact("none", "Fewer than 1 in 10^12 games last this long.")


class Answerer:
    def __init__(self, experiment: Experiment, point: Point, name: str, exact: Exact) -> None:
        game, limits = experiment.game(point), experiment.limits
        self.question, self.exact = game.questions[name].at(point, limits), exact
        self.confidence = experiment.confidence
        self.formula = Formula(game, name, point, limits)
        self.heading = experiment.cells(point) | {"question": name}

    def rows(self, tally: Tally, trials: int) -> Iterator[TableRow]:
        width = len(self.question.by)
        listed: dict[Key, list[Key]] = {} if width else {(): []}
        for key in self.exact.rows:
            listed.setdefault(key[:width], []).append(key[width:])
        for group in sorted(listed.keys() | tally.keys()):
            sample = tally.get(group, Sample())
            if self.question.counts_turns:  # Every trial counts, whatever turns it has in a group.
                sample = replace(sample, matched=trials)
            exact, values = self._exact_for(group), listed.get(group, [])
            answers = list(self.question.answers(group, sample, exact, values, self.confidence))
            rows = [self._row(answer, exact, sample) for answer in answers]
            if self.formula.is_truth and sample.matched:
                wide = self.question.answers(group, sample, exact, values, 1 - 2 * ALARM)
                for row, answer in zip(rows, wide, strict=True):
                    row["agrees"] = self.formula.agrees(row.get("formula"), answer, sample)
            yield from (row | {"trials": trials, "matched": sample.matched} for row in rows)

    def _exact_for(self, group: Key) -> Exact:
        at, last = self.question.turn_at, self.exact.last_turn
        return _PAST_LAST_TURN if at is not None and last and group[at] > last else self.exact

    def _row(self, answer: Answer, exact: Exact, sample: Sample) -> TableRow:
        columns = zip(self.question.columns.items(), answer.key, strict=True)
        return {
            **self.heading,
            **{name: cell(value, type_) for (name, type_), value in columns},
            **answer.estimate.columns(),
            **exact.columns(answer.exact, answer.estimate.note, answer.key),
            "agrees": answer.agrees,
            **self.formula.columns(answer, sample),
            **answer.extra,
            **self.question.exact_columns(answer.exact),
        }

    def difference(
        self, base: "Answerer", tallies: tuple[Tally, Tally], pairs: Pairs, trials: int
    ) -> TableRow:
        """This point's answer less that of its reference point."""
        ours, theirs = (next(a.rows(t, trials)) for a, t in zip((self, base), tallies, strict=True))
        x, y = (tally.get(()) for tally in tallies)
        estimate = Estimate()
        if x and y:
            estimate = self.question.difference(base.question, x, y, pairs, self.confidence)
        estimate = estimate.beside(self.exact.rows.get(()), base.exact.rows.get(()))
        exact = exact_difference(self.exact, base.exact)
        row = ours | estimate.columns() | exact.columns(exact.rows.get(()), estimate.note)
        for name in ("agrees", "formula_holds"):
            row[name] = all_agree([ours.get(name), theirs.get(name)])
        formulas = ours.get("formula"), theirs.get("formula")
        return row | {"formula": None if None in formulas else ours["formula"] - theirs["formula"]}


def exact_difference(ours: Exact, theirs: Exact) -> Exact:
    a, b, note = ours.rows.get(()), theirs.rows.get(()), ours.note or theirs.note
    if a is None or b is None:
        return Exact("none", note)
    if a.fraction is not None and b.fraction is not None:
        difference = Fraction(a.fraction) - Fraction(b.fraction)
        return Exact("fraction", note, {(): ExactRow(to_float(difference), str(difference))})
    error = a.error + b.error + 2.0**-52 * (abs(a.value) + abs(b.value))
    return Exact("float", note, {(): ExactRow(a.value - b.value, None, error)})
