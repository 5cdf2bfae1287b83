"""A question's answers across the points: what tells them apart, and which go undrawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from oddsmith.ir.types import show
from oddsmith.questions.question import Question
from oddsmith.report.figures.style import LeftOut
from oddsmith.report.study import Study, best_known, clip, is_false, rows_of, select, text_first

_MOST_NAMED = 12
_MOST_PARTS = 4  # figures of one kind for one question


@dataclass(frozen=True)
class Points:
    study: Study
    question: Question
    frame: pd.DataFrame
    columns: list[str]  # of variants and params, whose cells differ; those of text first
    where: str = ""  # words for the params that are held at the baseline
    remark: str = ""  # on the params that change nothing

    @classmethod
    def of(cls, study: Study, question: Question) -> "Points":
        """The rows that have an answer. Points that differ only in an idle param count as one."""
        frame = study.answers(question)
        frame = frame.loc[~pd.isna(best_known(frame))]
        columns, idle = text_first(frame, study.experiment.swept), []
        points = _fingerprints(study, question, frame)
        for param in study.sweep:
            others = [name for name in columns if name != param]
            alike = points.drop_duplicates([*others, _PRINT])
            kept = alike.drop_duplicates(others) if others else alike[:1]
            if len(alike) == len(kept) < len(points):
                points, columns = kept, others
                idle.append(param)
        if idle:
            frame = frame.merge(points[study.experiment.swept])
        remark = f" It does not change with {', '.join(idle)}." if idle else ""
        return cls(study, question, frame, columns, remark=remark)

    @property
    def variants(self) -> list[str]:
        return [name for name in self.columns if name in self.study.variant_columns]

    @property
    def params(self) -> list[str]:
        return [name for name in self.columns if name not in self.study.variant_columns]

    def count(self, columns: Sequence[str]) -> int:
        """How many combinations those columns hold."""
        return len(self.frame[list(columns)].drop_duplicates()) if columns else 1

    def besides(self, *columns: str) -> list[str]:
        return [name for name in self.columns if name not in columns]

    def along(self, *params: str) -> "Points":
        """Those whose other params are at the baseline."""
        held = {name: self.study.baseline[name] for name in self.params if name not in params}
        where = f" at {self.study.describe(held, list(held))}" if held else ""
        rows = select(self.frame, held)
        return replace(self, frame=rows, columns=self.besides(*held), where=where)

    def parts(self, columns: list[str], size: int) -> Iterator["Points | LeftOut"]:
        """So many combinations of those columns at a time, and then the names of any left over."""
        part = self.study.places(self.frame, columns)[0] // size
        for at in range(min(_MOST_PARTS, part.max() + 1)):
            yield replace(self, frame=self.frame.loc[part == at])
        if (rest := part >= _MOST_PARTS).any():
            room = f"there is room for {_MOST_PARTS * size:,} in the figures"
            yield replace(self, frame=self.frame.loc[rest]).left_out(columns, room)

    def left_out(self, columns: list[str], reason: str) -> LeftOut:
        rows = self.frame[columns].drop_duplicates()
        names = [self.study.describe(row, columns) for row in rows_of(rows[:_MOST_NAMED])]
        return _left_out(self.question, names, len(rows), reason)

    def caption(self, how: str, each: str, remark: str) -> str:
        lead = f"{self.study.asked(self.question)} {how}{self.where}{self.study.source(each)}."
        return " ".join([lead, *remark.split(), *self.remark.split()])


def unanswered(study: Study, question: Question) -> Iterator[LeftOut]:
    """The points at which the question has neither an exact answer nor an estimate."""
    frame, swept = study.answers(question), study.experiment.swept
    answered = frame.loc[~pd.isna(best_known(frame)), swept].drop_duplicates()
    if len(answered) < len(study.experiment.points):
        seen = {tuple(study.label(name, row[name]) for name in swept) for row in rows_of(answered)}
        every = (tuple(show(point[name]) for name in swept) for point in study.experiment.points)
        names = [
            ", ".join(f"{name} = {clip(text, 40)}" for name, text in zip(swept, texts, strict=True))
            for texts in every
            if texts not in seen
        ]
        yield _left_out(question, names[:_MOST_NAMED], len(names), "it has no answer there")


def _left_out(question: Question, names: list[str], count: int, reason: str) -> LeftOut:
    more = f"; and {count - len(names):,} more" if count > len(names) else ""
    return LeftOut(f"{question.name} at {'; '.join(names)}{more}", reason)


_PRINT = "exact_fingerprint"  # No param can have this name.


def _fingerprints(study: Study, question: Question, frame: pd.DataFrame) -> pd.DataFrame:
    """Each point with a hash of its answers to ten digits, the nearest to the baseline first."""
    swept = study.experiment.swept
    answers = frame[list(question.columns)].assign(
        exact=[f"{value:.9e}" for value in best_known(frame)], agrees=is_false(frame, "agrees")
    )
    hashes = pd.util.hash_pandas_object(answers, index=False)
    points = (
        frame[swept].assign(**{_PRINT: hashes}).groupby(swept, sort=False, as_index=False).sum()
    )
    distance = (points[swept] != pd.Series({n: study.baseline[n] for n in swept})).sum(axis=1)
    return points.loc[distance.sort_values(kind="stable").index]
