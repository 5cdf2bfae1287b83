"""Goes through an experiment's outcomes once, in bounded memory, and tallies every question."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path

from oddsmith.analysis.outcomes import Distinct, OutcomeReader, Reading
from oddsmith.analysis.tally import Pairs, Tally, pairs_of, tally_of
from oddsmith.experiment.plan import Plan, Shard, shards_of
from oddsmith.language.program import Question
from oddsmith.simulate.batch import Batch, batch_rows
from oddsmith.store.raw import RawFile

_POINTS_AT_ONCE = 8  # that share one reading of the baseline
_Readings = dict[str, tuple[list[Reading], Distinct]]


def is_compared(question: Question) -> bool:
    return question.kind in ("probability", "mean") and not question.is_table


@dataclass
class Counts:
    """Points are numbered as in the experiment. A stage is the trials that one trial count adds."""

    pooled: dict[tuple[int, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    staged: dict[tuple[int, str, int, int], Tally] = field(
        default_factory=lambda: defaultdict(Tally)
    )
    pairs: dict[tuple[int, str], Pairs] = field(default_factory=lambda: defaultdict(Pairs))
    digests: dict[Shard, str] = field(default_factory=dict)

    def add(self, other: "Counts") -> None:
        for key, tally in other.pooled.items():
            self.pooled[key].add(tally)
        for stage, tally in other.staged.items():
            self.staged[stage].add(tally)
        for key, pairs in other.pairs.items():
            self.pairs[key] += pairs
        self.digests |= other.digests


def count_outcomes(
    plan: Plan,
    results: Path,
    threads: int = 1,
    seeds: tuple[int, ...] = (),
) -> Counts:
    experiment, counts = plan.experiment, Counts()
    baseline = experiment.points.index(experiment.baseline)
    others = [at for at in range(len(experiment.points)) if at != baseline]
    groups = [
        others[at : at + _POINTS_AT_ONCE] for at in range(0, len(others) or 1, _POINTS_AT_ONCE)
    ]
    jobs = (
        _Job(plan, results, span, baseline, group, counts_baseline=group is groups[0])
        for span in shards_of(experiment, "", "outcomes")
        if not seeds or span.seed in seeds
        for group in groups
    )
    with ThreadPoolExecutor(threads) as pool:
        pending = [pool.submit(job.run) for job in islice(jobs, 2 * threads)]
        while pending:
            counts.add(done := pending.pop(0).result())
            pending += [pool.submit(job.run) for job in islice(jobs, 1)]
            for point, name in done.pooled:
                counts.pooled[point, name].check_size(experiment.questions[name], experiment.limits)
    return counts


@lru_cache(maxsize=2 * _POINTS_AT_ONCE)
def _readers(plan: Plan, point: int, thread: int) -> dict[str, OutcomeReader]:
    """Kept from shard to shard, as a reader remembers the outcomes that it has read."""
    experiment, values = plan.experiment, plan.experiment.points[point]
    game = experiment.game(values)
    return {
        name: OutcomeReader(q, game.program, values, experiment.limits)
        for name, q in game.questions.items()
    }


@dataclass
class _Job:
    """One range of one seed's trials, at the baseline and at a few other points in step with it."""

    plan: Plan
    results: Path
    span: Shard
    baseline: int
    others: list[int]
    counts_baseline: bool
    counts: Counts = field(default_factory=Counts)

    def run(self) -> Counts:
        points = [self.baseline, *self.others]
        rows = min(batch_rows(self.plan.recipes[point]) for point in points)
        base, *others = (self._read(point, rows) for point in points)
        for base_readings in base:
            for point, readings in zip(self.others, map(next, others), strict=True):
                for name, question in self.plan.experiment.questions.items():
                    if is_compared(question):
                        self.counts.pairs[point, name] += pairs_of(
                            question, readings[name], base_readings[name]
                        )
        for other in others:
            next(other, None)  # to its end, where its digest is checked
        return self.counts

    def _read(self, point: int, rows: int) -> Iterator[_Readings]:
        experiment, seed = self.plan.experiment, self.span.seed
        questions = experiment.game(experiment.points[point]).questions
        readers = _readers(self.plan, point, threading.get_ident())
        for stage, batch in self._stages(
            point, rows, {at for r in readers.values() for at in r.columns}
        ):
            found: dict[tuple[int, ...], Distinct] = {}
            readings: _Readings = {}
            for name, reader in readers.items():
                if reader.columns not in found:
                    found[reader.columns] = reader.distinct(batch)
                outcomes = found[reader.columns]
                readings[name] = reader.read(batch, outcomes, seed), outcomes
                if point != self.baseline or self.counts_baseline:
                    tally = tally_of(questions[name], readings[name][0], outcomes.counts)
                    self.counts.pooled[point, name].add(tally)
                    if not questions[name].is_table:
                        self.counts.staged[point, name, seed, stage].add(tally)
            yield readings

    def _stages(self, point: int, rows: int, wanted: set[int]) -> Iterator[tuple[int, Batch]]:
        """The file's batches, cut where a trial count ends."""
        recipe, trials = self.plan.recipes[point], self.plan.experiment.trials
        shard = Shard(recipe.key, "outcomes", self.span.seed, self.span.first, self.span.count)
        file = RawFile(self.results / shard.path, shard)
        self.counts.digests[shard] = file.digest
        first, stop = shard.first, shard.first + shard.count
        for batch in file.outcomes(recipe, rows, wanted):
            if len(batch) != min(rows, stop - first):
                break
            inner = [count - first for count in trials if first < count < first + len(batch)]
            for start, end in pairwise([0, *inner, len(batch)]):
                yield bisect_right(trials, first + start), batch[start:end]
            first += len(batch)
        else:
            if first == stop:
                return
        raise file.damaged(f"it does not have a row for each of its {shard.count:,} trials")
