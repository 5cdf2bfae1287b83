"""Verifies an experiment's stored results, from the seeds up."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from oddsmith.errors import CheckError, InputError, Place
from oddsmith.exact.workers import Workers
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.searches import searches_of
from oddsmith.limits import Limits
from oddsmith.questions.objective import BestPlay
from oddsmith.results.analysis.solving import skipped
from oddsmith.results.analysis.sources import StoredTrials
from oddsmith.results.analysis.strategy_table import STRATEGY, strategy_table
from oddsmith.results.analysis.tables import make_tables
from oddsmith.results.audit.raw_check import verify_raw
from oddsmith.results.audit.strategy_check import verify_strategy
from oddsmith.results.audit.table_check import verify_table, verify_whole_table
from oddsmith.results.find.found import find_tables, run_search
from oddsmith.results.store.results import StoredResults
from oddsmith.results.store.versions import METHODS
from oddsmith.simulate.recipe import Shard

Progress = Callable[[str, int, int], None]
"""Told the stage, and how many of its parts are done of how many."""


def verify_experiment(
    results: StoredResults, seed: int | None, most: Limits, workers: Workers, progress: Progress
) -> str:
    """Raises CheckError at the first difference. Returns what was checked, in words."""
    if results.methods > METHODS:
        raise InputError(
            "these tables were made by the methods of a later Oddsmith. Upgrade Oddsmith.",
            Place(str(results.folder)),
        )
    experiment, threads = results.experiment, os.cpu_count() or 1
    plan, seeds = Plan(experiment), () if seed is None else (seed,)
    shards = [shard for shard in plan.shards if seed in (None, shard.seed)]
    best = _verified_strategies(plan, results.root, workers, progress)

    def check(shard: Shard) -> Shard:
        return verify_raw(results.root / shard.path, most, shard, experiment.strategies)

    pool = ThreadPoolExecutor(threads)
    try:
        checks = pool.map(check, shards)
        for done, _ in enumerate(checks, 1):
            progress("raw files", done, len(shards))
    finally:
        pool.shutdown(cancel_futures=True)
    solutions = [
        workers.solve(
            experiment.text, experiment.param_types, point, experiment.limits, best.get(r.key)
        )
        for point, r in zip(experiment.points, plan.recipes, strict=True)
        if experiment.exact
    ]
    searches = [] if seeds else searches_of(experiment)
    found = [workers.submit(run_search, search) for search in searches]
    for done, solution in enumerate(solutions, 1):
        solution.result()
        progress("exact answers", done, len(solutions))
    tables = make_tables(
        plan,
        StoredTrials(results.root),
        lambda at: solutions[at].result() if solutions else skipped(experiment),
        threads=threads,
        seeds=seeds,
    )
    if searches:
        tables |= find_tables(searches, [future.result() for future in found])
    disagreements = [
        row for name, fresh in tables.items() for row in verify_table(results, name, fresh, seeds)
    ]
    if disagreements:
        raise CheckError(
            f"{disagreements[0]}: the estimate does not agree with the exact answer "
            f"({len(disagreements)} such rows). Do not rely on either; please report this."
        )
    if experiment.objective and not seeds:
        verify_whole_table(results, STRATEGY, strategy_table(plan))
    trials = sum(shard.count for shard in shards if shard.kind == "outcomes")
    checked = f"{len(shards):,} raw files ({trials:,} trials) and {len(tables)} tables"
    if not best:
        return checked
    return f"{len(best):,} {'strategies' if len(best) > 1 else 'strategy'}, {checked}"


def _verified_strategies(
    plan: Plan, results: Path, workers: Workers, progress: Progress
) -> dict[str, BestPlay]:
    """By the key of the recipe."""
    experiment = plan.experiment
    points = {r.key: point for r, point in zip(plan.recipes, experiment.points, strict=True)}
    game = experiment.text, experiment.param_types
    fresh = {
        path: workers.best_play(*game, points[recipe.key], experiment.limits)
        for path, recipe in plan.choosing.items()
    }
    verified = {}
    for path, recipe in plan.choosing.items():
        verified[recipe.key] = verify_strategy(results / path, recipe, fresh.pop(path).result())
        progress("strategies", len(verified), len(plan.choosing))
    return verified
