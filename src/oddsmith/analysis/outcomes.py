"""Reads a question off a batch of outcomes, once for each distinct outcome."""

from functools import cached_property, lru_cache

import numpy as np

from oddsmith.errors import GameError
from oddsmith.experiment.model import in_trial
from oddsmith.language.answering import Key, QuestionReader
from oddsmith.language.program import Point, Program, Question
from oddsmith.language.types import Value
from oddsmith.limits import Limits
from oddsmith.simulate.batch import Batch, Words


class Distinct:
    """The different rows of some columns, and how many trials have each."""

    def __init__(self, columns: list[Words], length: int) -> None:
        self._codes, size = np.zeros(length, np.int64), 1
        values: list[Words] = []  # for each column so far, its value at each code
        for column in columns:
            low = int(column.min())
            span = int(column.max()) - low + 1
            if span * size <= 2 * length + 1024:
                self._codes = column - low if size == 1 else self._codes * span + (column - low)
                kept, seen = np.arange(span * size), low + np.arange(span)
            else:  # too sparse to count by position, so number them afresh
                seen, places = np.unique(column, return_inverse=True)
                span = len(seen)
                kept, self._codes = np.unique(self._codes * span + places, return_inverse=True)
            values, size = [*(v[kept // span] for v in values), seen[kept % span]], len(kept)
        counts = np.bincount(self._codes)
        self._is_seen = counts > 0
        met = np.flatnonzero(counts)
        self.rows = list(zip(*(v[met].tolist() for v in values), strict=True)) or [()]
        self.counts: list[int] = counts[met].tolist()

    @cached_property
    def which(self) -> Words:
        """The row of each trial."""
        return (np.cumsum(self._is_seen) - 1)[self._codes]


Reading = tuple[Key, Key] | None
"""An outcome's group and values, or None if it does not meet `given`."""


class OutcomeReader:
    """For one question at one point, in one thread."""

    def __init__(self, question: Question, program: Program, point: Point, limits: Limits) -> None:
        self.point = point
        numbers = {name: at for at, name in enumerate(program.columns)}
        self._parts = [part for part in program.state if part.var.name in question.reads]
        self._reads_turns = "turns" in question.reads
        in_state = (numbers[name] for part in self._parts for name in part.columns)
        self.columns = (*[-1] * self._reads_turns, *in_state)  # -1 stands for the turns
        names = ["turns"] * self._reads_turns + [part.var.name for part in self._parts]
        self._reader = QuestionReader(
            question, point, limits, {n: at for at, n in enumerate(names)}
        )
        self._labels: list[str] = []
        self._read = lru_cache(maxsize=1 << 14)(self._read_row)

    def distinct(self, batch: Batch) -> Distinct:
        return Distinct(
            [batch.turn if at < 0 else batch.state[at] for at in self.columns], len(batch)
        )

    def read(self, batch: Batch, found: Distinct, seed: int) -> list[Reading]:
        if self._labels != batch.labels:  # each file numbers its labels in its own way
            self._labels = list(batch.labels)
            self._read.cache_clear()
        try:
            return list(map(self._read, found.rows))
        except GameError:
            for trial, which in zip(batch.trial.tolist(), found.which.tolist(), strict=True):
                try:
                    self._read(found.rows[which])
                except GameError as error:
                    raise in_trial(error, self.point, seed, trial) from None
            raise

    def _read_row(self, row: tuple[int, ...]) -> Reading:
        at = int(self._reads_turns)
        outcome: list[Value] = list(row[:at])
        for part in self._parts:
            if part.length is None:
                outcome.append(self._labels[row[at]] if part.var.type.kind == "label" else row[at])
            else:
                outcome.append(row[at : at + part.length])
            at += 1 if part.length is None else part.length
        return self._reader.read(outcome) if self._reader.matches(outcome) else None
