"""The whole workflow, with start-up, compiling, files, tables and report."""

import shutil

import numpy as np

from benchmarks import by_hand
from benchmarks.measure import best_seconds, row, run_once, scratch_project, snakemake, staircase


def default_run():
    with scratch_project() as folder:
        row("default run, from cold", f"{snakemake(folder).seconds:.1f} s")
        row("default run, with nothing to do", f"{snakemake(folder).seconds:.1f} s")


def both_ways(folder, *config, **options):
    whole = snakemake(folder, *config, **options)
    shutil.rmtree(folder / "results")
    shutil.rmtree(folder / ".snakemake")
    tables = snakemake(folder, *config, targets=["results/bench/summary.csv"], **options)
    return {"to files and tables": tables, "with compiling and the report": whole}


def against_numba(trials=50_000_000, timed=2_000_000):
    """The peer writes no file, and its time to compile is left out."""
    rng, out = np.random.default_rng(1), np.zeros((1, timed), np.int64)
    (seconds,) = best_seconds(lambda: by_hand.stairs(rng, out), rounds=3)
    theirs = seconds * trials / timed
    row("50 million staircase trials in Numba by hand", f"{theirs:.1f} s")
    with scratch_project(bench=staircase(trials)) as folder:
        for name, run in both_ways(folder, "only=bench", cores=1, pinned=True).items():
            row(
                f"the same on one core, {name}", f"{run.seconds:.1f} s; {theirs / run.seconds:.2f}x"
            )


def tiny_shards(count=2000):
    config = "only=bench", "shard_trials=100"
    with scratch_project(bench=staircase(100 * count, more="keep_walks: 0")) as folder:
        for name, run in both_ways(folder, *config).items():
            each = f"{run.seconds:.1f} s; {1000 * run.seconds / count:.1f} ms a shard"
            row(f"{count:,} shards of 100 trials, {name}", each)


def two_cores():
    """Large enough that starting, compiling and drawing, which use one core, are a small part."""
    sweep = staircase(50_000_000, seeds="{from: 1, to: 12}")
    one, two = run_once(sweep, cores=1, pinned=True).seconds, run_once(sweep, cores=2).seconds
    row("600 million trials, one core and two", f"{one:.1f} s and {two:.1f} s; {one / two:.2f}x")


def main():
    for measure in (default_run, against_numba, tiny_shards, two_cores):
        measure()
