"""What changed between two experiments, and what that did to their answers."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.overrides import at_point
from oddsmith.frontend.game import RULES
from oddsmith.frontend.syntax import Code
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import show
from oddsmith.questions.answers import Exact, ExactRow
from oddsmith.questions.histogram import Histogram
from oddsmith.questions.question import Question
from oddsmith.results.analysis.rows import exact_difference
from oddsmith.results.analysis.sections import RowKey, SectionedAnswer, paired_difference, sectioned
from oddsmith.results.resultset import ResultSet
from oddsmith.results.store.tables import TableRow

_MOST_THREADS = 8


@dataclass(frozen=True)
class Change:
    """A line of code, a param or a setting. A side that lacks it has None."""

    part: str  # a key of the file
    name: str | None
    a: str | None
    b: str | None
    a_line: int | None = None
    b_line: int | None = None


@dataclass(frozen=True)
class Version:
    """One side of a diff."""

    experiment: Experiment
    results: ResultSet  # with the baseline of each variant, and perhaps none of the sweep


class Differ:
    """Compares B with A at their baselines: those of each variant, if they share variants."""

    def __init__(
        self, a: Version, b: Version, trials: int | None = None, sweep: bool = False
    ) -> None:
        """By default both play the seeds that they share, or else A's, and the fewer trials.

        With `sweep`, the answers are compared at every point that they share.
        """
        self._results = a.results, b.results
        self.a, self.b = a.experiment, b.experiment
        self.seeds = tuple(sorted(set(self.a.seeds) & set(self.b.seeds))) or self.a.seeds
        self.trials = trials or min(self.a.trials[-1], self.b.trials[-1])
        theirs = self.b.questions
        self.shared = [
            name
            for name, question in self.a.questions.items()
            if name in theirs and _shape(question) == _shape(theirs[name])
        ]
        others = {_variant(self.b, point): point for point in self.b.variant_baselines}
        self.pairs = [
            (variant, point, others[variant])
            for point in self.a.variant_baselines
            if (variant := _variant(self.a, point)) in others
        ] or [("", self.a.baseline, self.b.baseline)]
        self.answered = (sweep and list(self._shared_points())) or self.pairs

    @property
    def skips_sweep(self) -> bool:
        has_sweep = any(len(e.points) > len(e.variant_baselines) for e in (self.a, self.b))
        return has_sweep and self.answered is self.pairs

    def _shared_points(self) -> Iterator[tuple[str, Point, Point]]:
        """Those with the same variants, and the same value for each param that either sweeps."""
        both = (self.a, self.b)
        swept = dict.fromkeys(
            n for e in both for n in e.swept if all(n in x.param_types for x in both)
        )

        def name(experiment: Experiment, point: Point) -> str:
            values = (f"{param} = {show(point[param])}" for param in swept)
            return ", ".join(filter(None, [_variant(experiment, point), *values]))

        others = {name(self.b, point): point for point in self.b.points}
        for point in self.a.points:
            if (text := name(self.a, point)) in others:
                yield text, point, others[text]

    def changes(self) -> Iterator[Change]:
        a, b = self.a.text, self.b.text
        for part in RULES:
            yield from _changed_lines(part, None, a.rules.get(part), b.rules.get(part))
        aims = ({aim: code.text for aim, code in text.objective.items()} for text in (a, b))
        yield from _changed_values("objective", *aims)
        by_pair = [
            list(_changed_values("params", _params(self.a, x), _params(self.b, y)))
            for _, x, y in self.pairs
        ]
        common = [change for change in by_pair[0] if all(change in other for other in by_pair)]
        yield from common
        for (variant, _, _), changes in zip(self.pairs, by_pair, strict=True):
            yield from (
                replace(c, name=f"{c.name} ({variant})") for c in changes if c not in common
            )
        for name in filter(b.questions.__contains__, a.questions):
            yield from _changed_lines("questions", name, a.questions[name], b.questions[name])
        finds = ({n: str(find) for n, find in one.finds.items()} for one in (self.a, self.b))
        yield from (c for c in _changed_values("find", *finds) if c.a and c.b)
        yield from _changed_values("sweep", _sweep(self.a), _sweep(self.b))
        yield from _changed_values("settings", _settings(self.a), _settings(self.b))

    def unshared(self) -> Iterator[str]:
        """What could not be compared, in words."""
        for side, ours, theirs in (("A", self.a, self.b), ("B", self.b, self.a)):
            variants = [[_variant(e, p) for p in e.variant_baselines] for e in (ours, theirs)]
            for what, names, known in (
                ("question", ours.questions, theirs.questions),
                ("find", ours.finds, theirs.finds),
                ("variant", filter(None, variants[0]), variants[1]),
            ):
                yield from (f"The {what} {n!r} is only in {side}." for n in names if n not in known)
        for name in self.a.questions:
            if name in self.b.questions and name not in self.shared:
                is_histogram = self.a.questions[name].has_bins and self.b.questions[name].has_bins
                what = "bins" if is_histogram else "columns"
                remedy = " Give both the same edges, with bins=[...]." * is_histogram
                yield f"The question {name!r} has different {what} in A and B.{remedy}"

    def answers(self) -> Iterator[TableRow]:
        """B less A, for each row of each shared question."""
        for variant, *points in self.answered if self.shared else ():
            played = [self._played(*pair) for pair in zip((self.a, self.b), points, strict=True)]
            for name in self.shared:
                solved = [_Solved(*pair, name) for pair in zip(self._results, points, strict=True)]
                keys = {key for side in solved for key in side.keys}
                keys.update(*(side[name].keys for side in played))
                if isinstance(question := self.a.questions[name], Histogram):
                    keys = {key for key in keys if key[-1] in question.edges[:-1]}
                for key in sorted(keys, key=lambda key: [(isinstance(k, str), k) for k in key]):
                    at = dict(zip(self.a.questions[name].columns, key, strict=True))
                    yield (
                        {"variant": variant or None, "question": name, "at": at}
                        | _exact_columns(solved[0][key], solved[1][key])
                        | self._estimate_columns(played[0][name], played[1][name], key)
                    )

    def _played(self, experiment: Experiment, point: Point) -> dict[str, SectionedAnswer]:
        """Stored trials are played again too, as a folder may have been copied without them."""
        sampled = replace(experiment, seeds=self.seeds, trials=(self.trials,), keep_walks=0)
        return sectioned(at_point(sampled, point), min(os.cpu_count() or 1, _MOST_THREADS))

    def _estimate_columns(self, a: SectionedAnswer, b: SectionedAnswer, key: RowKey) -> TableRow:
        x, y = a[key], b[key]
        difference = paired_difference(y, x, self.a.confidence).columns()
        return {"estimate_a": x.whole.estimate, "estimate_b": y.whole.estimate} | difference

    def found(self) -> Iterator[TableRow]:
        """The value of each shared find, on both sides."""
        names = [name for name in self.a.finds if name in self.b.finds]
        for name in names:
            for variant, *points in self.pairs:
                a, b = (_found(*pair, name) for pair in zip(self._results, points, strict=True))
                is_alike = a["param"] == b["param"] and None not in (a["value"], b["value"])
                yield {
                    "variant": variant or None,
                    "find": name,
                    **{f"{c}_a": a[c] for c in ("param", "value", "method", "note")},
                    **{f"{c}_b": b[c] for c in ("param", "value", "method", "note")},
                    "difference": b["value"] - a["value"] if is_alike else None,
                }


class _Solved:
    """One question's exact answers at one point, as its table has them."""

    def __init__(self, results: ResultSet, point: Point, name: str) -> None:
        self._question = question = results.experiment.questions[name]
        table = f"tables/{name}" if question.is_table else "summary"
        self._rows = {
            tuple(row[column] for column in question.columns): row
            for row in _rows_at(results, table, point, results.experiment.swept)
            if row["question"] == name and row["exact"] is not None
        }
        self.keys = list(self._rows)
        self._groups = {key[: len(question.by)]: row for key, row in self._rows.items()}

    def __getitem__(self, key: RowKey) -> ExactRow | None:
        if row := self._rows.get(key):
            return ExactRow(row["exact"], row["exact_fraction"], row["exact_error"])
        sibling = self._groups.get(key[: len(self._question.by)])
        if sibling and self._question.lists_values:  # A value with no row does not occur.
            return ExactRow(0.0, "0" if sibling["exact_method"] == "fraction" else None)
        return None


def _rows_at(results: ResultSet, table: str, point: Point, columns: list[str]) -> list[TableRow]:
    cells, rows = results.experiment.cells(point), results.arrow_table(table).to_pylist()
    return [row for row in rows if all(str(row[name]) == str(cells[name]) for name in columns)]


def _found(results: ResultSet, point: Point, name: str) -> TableRow:
    rows = _rows_at(results, "found", point, [one.column for one in results.experiment.variants])
    return next(row for row in rows if row["find"] == name)


def _exact_columns(a: ExactRow | None, b: ExactRow | None) -> TableRow:
    exact = exact_difference(*(Exact("", rows={(): row} if row else {}) for row in (b, a)))
    columns = exact.columns(exact.rows.get(()))
    del columns["exact_note"]
    return {"exact_a": a and a.value, "exact_b": b and b.value} | columns


def _shape(question: Question) -> tuple[object, ...]:
    """A histogram that chooses its own bins has a shape like no other."""
    bins = (question.edges or object()) if isinstance(question, Histogram) else None
    return len(question.by), len(question.columns), bins


def _variant(experiment: Experiment, point: Point) -> str:
    return ", ".join(point[one.column] for one in experiment.variants)


def _changed_lines(part: str, name: str | None, a: Code | None, b: Code | None) -> Iterator[Change]:
    """Blank lines and the spaces that end a line do not count."""
    old, new = (
        [(code.line + at, text.rstrip()) for at, text in enumerate(code.lines) if text.strip()]
        if code
        else []
        for code in (a, b)
    )
    matcher = SequenceMatcher(None, [text for _, text in old], [text for _, text in new])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            pairs = zip_longest(
                old[old_start:old_end], new[new_start:new_end], fillvalue=(None,) * 2
            )
            yield from (Change(part, name, x[1], y[1], x[0], y[0]) for x, y in pairs)


def _changed_values(part: str, a: Mapping[str, str], b: Mapping[str, str]) -> Iterator[Change]:
    for name in {**a, **b}:
        if a.get(name) != b.get(name):
            yield Change(part, name, a.get(name), b.get(name))


def _params(experiment: Experiment, point: Point) -> dict[str, str]:
    """A table is taken apart, so that a change names its entry."""

    def entries(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping) and value:
            for key, item in value.items():
                yield from entries(f"{name}[{show(key)}]", item)
        else:
            yield name, show(value)

    return dict(pair for name in experiment.param_types for pair in entries(name, point[name]))


def _sweep(experiment: Experiment) -> dict[str, str]:
    return {
        name: ", ".join(dict.fromkeys(show(point[name]) for point in experiment.points))
        for name in experiment.swept
        if name in experiment.param_types
    }


def _settings(experiment: Experiment) -> dict[str, str]:
    return {
        "seeds": show(experiment.seeds),
        "trials": show(experiment.trials),
        "rng": experiment.rng,
    }
