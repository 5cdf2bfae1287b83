"""Verifies an experiment's stored results, from the seeds up."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from oddsmith.analysis.counting import count_outcomes
from oddsmith.analysis.tables import answer_tables, runs_table
from oddsmith.audit.raw_check import verify_raw
from oddsmith.audit.table_check import verify_table
from oddsmith.errors import CheckError
from oddsmith.exact.workers import Workers
from oddsmith.experiment.plan import Plan
from oddsmith.limits import Limits
from oddsmith.store.results import Results

Progress = Callable[[str, int, int], None]
"""Told the stage, and how many of its parts are done of how many."""


def verify_experiment(
    results: Results, seed: int | None, most: Limits, workers: Workers, progress: Progress
) -> str:
    """Raises CheckError at the first difference. Returns what was checked, in words."""
    experiment, threads = results.experiment, os.cpu_count() or 1
    plan, seeds = Plan(experiment), () if seed is None else (seed,)
    shards = [shard for shard in plan.shards if seed in (None, shard.seed)]
    pool = ThreadPoolExecutor(threads)
    try:
        checks = pool.map(lambda shard: verify_raw(results.root / shard.path, most, shard), shards)
        for done, _ in enumerate(checks, 1):
            progress("raw files", done, len(shards))
    finally:
        pool.shutdown(cancel_futures=True)
    solutions = [workers.solve(experiment, point) for point in experiment.points]
    counts = count_outcomes(plan, results.root, threads, seeds)
    for done, solution in enumerate(solutions, 1):
        solution.result()
        progress("exact answers", done, len(solutions))
    tables = answer_tables(plan, counts, lambda point: solutions[point].result(), seeds)
    tables["runs"] = runs_table(plan, counts, results.root, seeds)
    disagreements = [
        row for name, fresh in tables.items() for row in verify_table(results, name, fresh, seeds)
    ]
    if disagreements:
        raise CheckError(
            f"{disagreements[0]}: the estimate does not agree with the exact answer "
            f"({len(disagreements)} such rows). Do not rely on either; please report this."
        )
    trials = sum(shard.count for shard in shards if shard.kind == "outcomes")
    return f"{len(shards):,} raw files ({trials:,} trials) and {len(tables)} tables"
