"""Reads a question off a batch of outcomes."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from oddsmith.errors import GameError
from oddsmith.ir.batch import Batch, Words
from oddsmith.ir.floats import real_of
from oddsmith.ir.nodes import Point, Program
from oddsmith.ir.types import FRACTION, LABEL, REAL, WHOLE, Key
from oddsmith.ir.values import in_trial
from oddsmith.limits import Limits
from oddsmith.questions.distinct import Distinct, span_of
from oddsmith.questions.question import Question
from oddsmith.questions.reading import QuestionReader
from oddsmith.questions.reals import Reals
from oddsmith.questions.tally import Readings
from oddsmith.questions.vectorize import EVERY_ROW, BailOut, VectorEvaluator
from oddsmith.questions.vectors import Integers, Vector

_LEAST_REPEATS = 8  # trials for each possible outcome, for it to pay to merge equal ones


class OutcomeRows:
    """Some columns of a batch: a row for each distinct outcome if they are few, or each trial."""

    def __init__(
        self, batch: Batch, numbers: tuple[int, ...], weights: Words | None = None
    ) -> None:
        """With `weights`, each row of the batch stands for that many trials.

        The batch's columns may be narrower than words.
        """
        self.batch, self.weights = batch, weights
        columns = [batch.turn if at < 0 else batch.state[at] for at in numbers]
        spans = list(map(span_of, columns))
        self.merged: Distinct | None = None
        possible = math.prod(high - low + 1 for low, high in spans)
        if weights is None and _LEAST_REPEATS * possible <= len(batch):
            self.merged = Distinct(columns, len(batch), spans)
            columns, self.weights = self.merged.columns, self.merged.counts
        self.columns: list[Words] = [column.astype(np.int64, copy=False) for column in columns]
        self.bounds = [max(-low, high) for low, high in spans]

    def __len__(self) -> int:
        return len(self.merged or self.batch)


class OutcomeReader:
    """For one question at one point, in one thread."""

    def __init__(self, question: Question, program: Program, point: Point, limits: Limits) -> None:
        self._question, self._point = question, point
        numbers = {name: at for at, name in enumerate(program.columns)}
        self._parts = [part for part in program.state if part.var.name in question.reads]
        self._reads_turns = "turns" in question.reads
        in_state = (numbers[name] for part in self._parts for name in part.columns)
        self.columns = (*[-1] * self._reads_turns, *in_state)  # -1 stands for the turns
        types = (type_ for part in self._parts for type_ in part.columns.values())
        self._types = [WHOLE] * self._reads_turns + list(types)
        self._names = ["turns"] * self._reads_turns + [part.var.name for part in self._parts]
        slots = {name: at for at, name in enumerate(self._names)}
        self._reader = QuestionReader(question, point, limits, slots)
        self._evaluator = VectorEvaluator(point, limits)
        self._has_bailed_out = False
        self._labels: list[str] = []
        self._read_row = lru_cache(maxsize=1 << 14)(self._interpret_row)

    def read(self, rows: OutcomeRows, seed: int) -> Readings:
        """`rows` has this reader's `columns`. An error names the first trial that it occurs in."""
        question, labels = self._question, list(rows.batch.labels)
        vectors = [
            Vector(Integers(column.astype(object) if bound >> 63 else column, bound))
            for column, bound in zip(rows.columns, rows.bounds, strict=True)
        ]
        variables = dict(zip(self._names, self._outcome(vectors, operator.truediv), strict=True))
        self._evaluator.start(variables, len(rows), labels)
        given, *values = self._vectorized() or self._interpreted(rows, seed)
        width, types = len(question.by), [expr.type for expr in question.expressions[1:]]
        values = [Reals(v.top) if t == REAL else v for v, t in zip(values, types, strict=True)]
        return Readings(
            *(len(rows), rows.merged, given.is_true, values[:width], values[width:], types),
            *(labels, rows.batch, rows.weights),
        )

    def _vectorized(self) -> list[Vector] | None:
        """The value of each of the question's expressions, unless it takes the interpreter."""
        if self._has_bailed_out:
            return None
        condition, *others = self._question.expressions
        try:
            given = self._evaluator.vector(condition, EVERY_ROW)
            if not given.is_true.any():
                return [given] * (1 + len(others))
            return [given, *(self._evaluator.vector(expr, given.is_true) for expr in others)]
        except BailOut:
            self._has_bailed_out = True
            return None

    def _interpreted(self, rows: OutcomeRows, seed: int) -> list[Vector]:
        if self._labels != rows.batch.labels:  # each file numbers its labels in its own way
            self._labels = list(rows.batch.labels)
            self._read_row.cache_clear()
        found = Distinct(rows.columns, len(rows))
        try:
            keys = list(map(self._read_row, found.rows))
        except GameError:
            which = found.which[rows.merged.which] if rows.merged else found.which
            for trial, at in zip(rows.batch.trial.tolist(), which.tolist(), strict=True):
                try:
                    self._read_row(found.rows[at])
                except GameError as error:
                    raise in_trial(error, self._point, seed, trial) from None
            raise
        given = Vector.of_mask(np.array([key is not None for key in keys])[found.which])
        filler = next(filter(None, keys), (0,) * len(self._question.expressions[1:]))
        columns = zip(*(key or filler for key in keys), strict=True)
        return [given, *(self._evaluator.packed(list(c)).take(found.which) for c in columns)]

    def _interpret_row(self, row: tuple[int, ...]) -> Key | None:
        """The outcome's group and then its values, or None if it does not meet `given`."""
        cells = [
            self._labels[x] if type_ == LABEL else real_of(x) if type_ == REAL else x
            for x, type_ in zip(row, self._types, strict=True)
        ]
        outcome = self._outcome(cells, Fraction)
        if not self._reader.matches(outcome):
            return None
        group, values = self._reader.read(outcome)
        return group + values

    def _outcome(self, cells: Sequence[Any], divide: Callable[[Any, Any], Any]) -> list[Any]:
        """The variables that the question reads, from an item for each of its `columns`."""
        at = int(self._reads_turns)
        outcome = list(cells[:at])
        for part in self._parts:
            items = cells[at : at + len(part.columns)]
            if FRACTION in (part.var.type, part.var.type.element):
                items = list(map(divide, items, items[len(items) // 2 :]))
            outcome.append(items[0] if part.length is None else tuple(items))
            at += len(part.columns)
        return outcome
