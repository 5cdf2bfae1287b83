"""Goes through an experiment's outcomes once, in bounded memory, and tallies every question."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice, pairwise

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, shards_of, watched_recipe
from oddsmith.ir.batch import Batch, batch_rows
from oddsmith.ir.values import encode
from oddsmith.questions.outcomes import OutcomeReader, OutcomeRows
from oddsmith.questions.tally import Readings
from oddsmith.questions.turns import check_rows
from oddsmith.results.analysis.counts import Counts, CountsCache
from oddsmith.results.analysis.sources import PlayedTrials, TrialSource
from oddsmith.results.analysis.walking import count_walks
from oddsmith.simulate.recipe import Recipe, Shard

_POINTS_AT_ONCE = 8  # that share one reading of their reference point


def count_outcomes(
    plan: Plan,
    source: TrialSource,
    threads: int = 1,
    seeds: tuple[int, ...] = (),
    stages_tables: bool = False,
    cache: CountsCache | None = None,
) -> Counts:
    """Only single-number questions are tallied by stage, unless `stages_tables` is set.

    `cache` keeps the tallies for which trials are played again.
    """
    experiment, counts = plan.experiment, Counts()
    spans = [
        span for span in shards_of(experiment, "", "outcomes") if not seeds or span.seed in seeds
    ]
    jobs = (job for span in spans for job in _jobs(plan, source, span, stages_tables, cache))
    with ThreadPoolExecutor(threads) as pool:
        pending = [pool.submit(job) for job in islice(jobs, 2 * threads)]
        while pending:
            counts.add(done := pending.pop(0).result())
            pending += [pool.submit(job) for job in islice(jobs, 1)]
            for point, name in done.pooled:
                rows = counts.pooled[point, name].rows
                check_rows(experiment.questions[name], rows, experiment.limits)
    return counts


def _jobs(
    plan: Plan, source: TrialSource, span: Shard, stages_tables: bool, cache: CountsCache | None
) -> Iterator[Callable[[], Counts]]:
    """All the work on one range of one seed's trials."""
    experiment, questions = plan.experiment, plan.experiment.questions
    stored = [name for name, q in questions.items() if not q.is_replayed]
    watched = [name for name, q in questions.items() if q.histories and not q.reads_walks]
    walked = [name for name, q in questions.items() if q.reads_walks]

    def cached(
        count: Callable[[], Counts], names: list[str], points: list[int], *more: object
    ) -> Callable[[], Counts]:
        if cache is None:
            return count
        identity = [[at, _identity(plan, at, names)] for at in points]
        where = [span.seed, span.first, span.count, astuple(experiment.limits), more]
        return partial(cache.counts, [where, identity], count)

    compared: dict[int, list[int]] = {reference: [] for reference in experiment.references}
    for point, reference in enumerate(experiment.references):
        if point != reference:
            compared[reference].append(point)
    for reference, others in compared.items():
        for at in range(0, len(others) or 1, _POINTS_AT_ONCE):
            some = others[at : at + _POINTS_AT_ONCE]
            if stored:
                yield _Job(plan, source, span, stored, reference, some, at == 0, stages_tables).run
            if watched:
                job = _Job(plan, None, span, watched, reference, some, at == 0, stages_tables)
                stages = [count for count in experiment.trials if count < span.first + span.count]
                yield cached(job.run, watched, [reference, *some], at == 0, stages, stages_tables)
    for point in range(len(experiment.points)) if walked else ():
        if stages_tables:
            yield partial(_count_walks_by_stage, experiment, point, span, walked)
        else:
            yield cached(partial(count_walks, experiment, point, span, walked), walked, [point])


def _count_walks_by_stage(
    experiment: Experiment, point: int, span: Shard, names: list[str]
) -> Counts:
    counts = Counts()
    for stage, start, end in _stages_of(experiment.trials, span.first, span.count):
        part = replace(span, first=span.first + start, count=end - start)
        counts.add(done := count_walks(experiment, point, part, names))
        for name in names:
            counts.staged[point, name, span.seed, stage].add(done.pooled[point, name])
            counts.ended[point, name, span.seed, stage].add(done.ended[point, name])
    return counts


def _stages_of(trials: tuple[int, ...], first: int, count: int) -> Iterator[tuple[int, int, int]]:
    """Cuts a range where a trial count ends: each stage, with its offsets in the range."""
    inner = [end - first for end in trials if first < end < first + count]
    for start, end in pairwise([0, *inner, count]):
        yield bisect_right(trials, first + start), start, end


def _identity(plan: Plan, point: int, names: list[str]) -> list[object]:
    """All that decides the tallies of these questions at a point, given the trials."""
    values = plan.experiment.points[point]
    questions = [plan.experiment.game(values).questions[name] for name in names]
    params = {name: encode(values[name]) for question in questions for name in question.params}
    return [plan.recipes[point].key, list(map(repr, questions)), params]


@lru_cache(maxsize=2 * _POINTS_AT_ONCE)
def _readers(plan: Plan, point: int, thread: int) -> dict[str, OutcomeReader]:
    """Kept from shard to shard, as a reader remembers what it has interpreted."""
    experiment, values = plan.experiment, plan.experiment.points[point]
    game = experiment.game(values)
    return {
        name: OutcomeReader(q, game.watched, values, experiment.limits)
        for name, q in game.questions.items()
    }


@dataclass
class _Job:
    """One range of one seed's trials, at a reference point and a few that are compared with it."""

    plan: Plan
    source: TrialSource | None  # None plays them again, with the questions' hidden state
    span: Shard
    names: list[str]  # of the questions
    reference: int
    others: list[int]
    counts_reference: bool
    stages_tables: bool
    counts: Counts = field(default_factory=Counts)

    def run(self) -> Counts:
        points = [self.reference, *self.others]
        rows = min(batch_rows(self._recipe(point).program) for point in points)
        base, *others = (self._read(point, rows) for point in points)
        for base_readings in base:
            for point, readings in zip(self.others, map(next, others), strict=True):
                for name in self.names:
                    if (question := self.plan.experiment.questions[name]).is_compared:
                        self.counts.pairs[point, name] += question.pairs(
                            readings[name], base_readings[name]
                        )
        for other in others:
            next(other, None)  # to its end, where its digest is checked
        return self.counts

    def _recipe(self, point: int) -> Recipe:
        experiment = self.plan.experiment
        if self.source is None:
            return watched_recipe(experiment, experiment.points[point])
        return self.plan.recipes[point]

    def _read(self, point: int, rows: int) -> Iterator[dict[str, Readings]]:
        experiment, seed = self.plan.experiment, self.span.seed
        questions = experiment.game(experiment.points[point]).questions
        known = _readers(self.plan, point, threading.get_ident())
        readers = {name: known[name] for name in self.names}
        for stage, batch in self._stages(
            point, rows, {at for r in readers.values() for at in r.columns}
        ):
            found: dict[tuple[int, ...], OutcomeRows] = {}
            readings: dict[str, Readings] = {}
            for name, reader in readers.items():
                if reader.columns not in found:
                    found[reader.columns] = OutcomeRows(batch, reader.columns)
                readings[name] = reader.read(found[reader.columns], seed)
                if point != self.reference or self.counts_reference:
                    tally = questions[name].tally(readings[name])
                    self.counts.pooled[point, name].add(tally)
                    if self.stages_tables or not questions[name].is_table:
                        self.counts.staged[point, name, seed, stage].add(tally)
            yield readings

    def _stages(self, point: int, rows: int, wanted: set[int]) -> Iterator[tuple[int, Batch]]:
        """The file's batches, cut where a trial count ends."""
        recipe, trials = self._recipe(point), self.plan.experiment.trials
        shard = Shard(recipe.key, "outcomes", self.span.seed, self.span.first, self.span.count)
        first = shard.first
        for batch in (self.source or PlayedTrials()).outcomes(recipe, shard, rows, wanted):
            for stage, start, end in _stages_of(trials, first, len(batch)):
                yield stage, batch[start:end]
            first += len(batch)
