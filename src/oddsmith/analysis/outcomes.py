"""Reads a question off a batch of outcomes, once for each distinct outcome."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oddsmith.errors import GameError
from oddsmith.experiment.model import in_trial
from oddsmith.language.answering import Key, QuestionReader
from oddsmith.language.program import Point, Program, Question
from oddsmith.language.types import Value
from oddsmith.limits import Limits
from oddsmith.simulate.batch import Batch, Words

_DENSE_UP_TO = 1 << 18


@dataclass(frozen=True)
class Distinct:
    rows: list[tuple[int, ...]]
    counts: list[int]
    which: Words  # the row of each trial


def distinct(columns: list[Words], length: int) -> Distinct:
    codes, size = np.zeros(length, np.int64), 1
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if span * size > _DENSE_UP_TO:  # too sparse to count by position, so number them afresh
            values, column = np.unique(column, return_inverse=True)
            if size > 1:
                values, column = np.unique(codes * len(values) + column, return_inverse=True)
            codes, size = column, len(values)
        else:
            codes, size = (
                (column - low if size == 1 else codes * span + (column - low)),
                size * span,
            )
    counts = np.bincount(codes)
    seen = np.flatnonzero(counts)
    example, renumbered = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    example[codes], renumbered[seen] = np.arange(length), np.arange(len(seen))
    rows = list(zip(*(column[example[seen]].tolist() for column in columns), strict=True))
    return Distinct(rows or [()], counts[seen].tolist(), renumbered[codes])


Reading = tuple[Key, Key] | None
"""An outcome's group and values, or None if it does not meet `given`."""


class OutcomeReader:
    """For one question and one file."""

    def __init__(self, question: Question, program: Program, point: Point, limits: Limits) -> None:
        self.point = point
        numbers = {name: at for at, name in enumerate(program.columns)}
        self._parts = [part for part in program.state if part.var.name in question.reads]
        self.columns = (-1, *(numbers[name] for part in self._parts for name in part.columns))
        self._reads_turns = "turns" in question.reads
        self.columns = self.columns[not self._reads_turns :]  # -1 stands for the turns
        names = ["turns"] * self._reads_turns + [part.var.name for part in self._parts]
        self._reader = QuestionReader(
            question, point, limits, {n: at for at, n in enumerate(names)}
        )
        self._labels: list[str] = []
        self._read = lru_cache(maxsize=1 << 14)(self._read_row)

    def distinct(self, batch: Batch) -> Distinct:
        return distinct(
            [batch.turn if at < 0 else batch.state[at] for at in self.columns], len(batch)
        )

    def read(self, batch: Batch, found: Distinct, seed: int) -> list[Reading]:
        self._labels = batch.labels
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
