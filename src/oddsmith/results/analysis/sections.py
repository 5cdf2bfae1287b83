"""Paired intervals for any two answers, by sectioning.

The trials are cut into equal sections, and each section gives an estimate of its own. Two answers
from the same seeds share their sections, so the differences there show the error of the whole.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.questions.answers import ONE_DIFFERENCE, ONE_VALUE, Estimate, Exact
from oddsmith.questions.tally import Tally
from oddsmith.questions.turns import with_ended
from oddsmith.results.analysis.counting import count_outcomes
from oddsmith.results.analysis.rows import Answerer
from oddsmith.results.analysis.sources import PlayedTrials

SECTIONS = 30  # With this many, Student's t is 4% wider than the normal.
_UNSOLVED = Exact("none")

RowKey = tuple[Any, ...]
"""The cells in a question's own columns."""
_Estimates = tuple[dict[RowKey, Estimate], set[RowKey]]  # by row, and the groups seen


@dataclass(frozen=True)
class Sectioned:
    """One row's estimate from all the trials, and from each section that gives one."""

    whole: Estimate
    parts: list[float | None]


class SectionedAnswer:
    """One question's rows, from all the trials and from each section."""

    def __init__(self, answerer: Answerer, pooled: Tally, sections: list[Tally]) -> None:
        self._question = answerer.question
        self._whole, *self._parts = (self._read(answerer, t) for t in (pooled, *sections))
        self.keys = list(self._whole[0])

    def _read(self, answerer: Answerer, tally: Tally) -> _Estimates:
        columns, width = self._question.columns, len(self._question.by)
        rows = {tuple(row[c] for c in columns): _estimate(row) for row in answerer.rows(tally, 0)}
        return rows, {key[:width] for key in rows}

    def _get(self, estimates: _Estimates, key: RowKey) -> Estimate:
        """A value that was never seen has a share of 0, if its group was seen."""
        rows, groups = estimates
        is_zero = self._question.lists_values and key[: len(self._question.by)] in groups
        return rows.get(key) or Estimate(0.0 if is_zero else None)

    def __getitem__(self, key: RowKey) -> Sectioned:
        parts = [self._get(part, key).estimate for part in self._parts]
        return Sectioned(self._get(self._whole, key), parts)


def sectioned(
    experiment: Experiment, threads: int = 1, sections: int = SECTIONS
) -> dict[str, SectionedAnswer]:
    """Plays the trials of an experiment that has one point, and answers each question."""
    trials, seeds, (point,) = experiment.trials[-1], experiment.seeds, experiment.points
    each = min(trials, math.ceil(sections / len(seeds)))
    plan = Plan(replace(experiment, trials=tuple(trials * (k + 1) // each for k in range(each))))
    counts = count_outcomes(plan, PlayedTrials(), threads, stages_tables=True)

    def tally(name: str, *stage: int) -> Tally:
        question, ended = experiment.questions[name], counts.ended[0, name, *stage]
        played = counts.staged[0, name, stage[0], stage[1]] if stage else counts.pooled[0, name]
        if not question.is_by_turn:
            return played
        return with_ended(question, played, ended, counts.longest[0], experiment.limits)

    return {
        name: SectionedAnswer(
            Answerer(experiment, point, name, _UNSOLVED),
            tally(name),
            [tally(name, seed, stage) for seed in seeds for stage in range(each)],
        )
        for name in experiment.questions
    }


def _estimate(row: dict[str, Any]) -> Estimate:
    note = ONE_VALUE if str(row["exact_note"]).endswith(ONE_VALUE) else ""
    return Estimate(row["estimate"], row["std_error"], row["ci_low"], row["ci_high"], note)


def paired_difference(x: Sectioned, y: Sectioned, confidence: float) -> Estimate:
    """x less y, from the same seeds and trials."""
    if x.whole.estimate is None or y.whole.estimate is None:
        return Estimate()
    middle = x.whole.estimate - y.whole.estimate
    parts = [a - b for a, b in zip(x.parts, y.parts, strict=True) if not (a is None or b is None)]
    return _interval(middle, parts, confidence)


def _interval(middle: float, parts: Sequence[float], confidence: float) -> Estimate:
    from scipy.special import stdtrit  # SciPy is slow to import.

    if len(parts) < 2:
        return Estimate(middle)
    if math.isclose(min(parts), max(parts), rel_tol=1e-12):
        return Estimate(middle, note=ONE_DIFFERENCE)
    error = math.sqrt(fmean((part - middle) ** 2 for part in parts) / (len(parts) - 1))
    half = float(stdtrit(len(parts) - 1, (1 + confidence) / 2)) * error
    return Estimate(middle, error, middle - half, middle + half)
