"""Short games, where storing and counting the trials cost more than playing them.

    python -m benchmarks.short [TRIALS]

Times are CPU time on one core, with the kernel already in the cache.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from benchmarks.measure import best_seconds, row, scratch_project, snakemake
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.results.analysis.sources import StoredTrials
from oddsmith.results.analysis.tables import make_tables
from oddsmith.results.store.raw import write_raw
from oddsmith.simulate.player import play_shard

TABLES = "results/bench/summary.csv"

TWO_D20 = """
setup: |
  a = d(20)
  b = d(20)
questions:
  hit: probability(max(a, b) >= 15)
  best: mean(max(a, b))
"""

SCRIPT = """
import sys
import numpy as np, pyarrow as pa, pyarrow.parquet as pq

trials, size, rng = int(sys.argv[1]), 1_000_000, np.random.default_rng(1)
for first in range(0, trials, size):
    columns = {
        "seed": np.full(size, 1),
        "trial": np.arange(first, first + size),
        "turns": np.zeros(size, np.int64),
        "a": rng.integers(1, 21, size),
        "b": rng.integers(1, 21, size),
    }
    pq.write_table(pa.table(columns), f"{first}.parquet")
hits = total = 0
for first in range(0, trials, size):
    table = pq.read_table(f"{first}.parquet", columns=["a", "b"])
    best = np.maximum(table["a"].to_numpy(), table["b"].to_numpy())
    hits, total = hits + int((best >= 15).sum()), total + int(best.sum())
print(hits / trials, total / trials)
"""

MANY_VALUED = (
    ("x = d(10**9)", "mean(x)"),
    ("x = d(10**9)", "std(x)"),
    ("x = d(10**9)", "probability(x % 7 == 0 or x > 9 * 10**8)"),
    ("x = d(10**9)", "mean(x, given=x > 10**8)"),
    ("x = d(10**9)", "mean(x, by=x % 100)"),
    ("x = d(10**9)", "mean(x / 100)"),
    ("x = d(10**9)\ny = d(200)", "mean(x / y)"),
    ("x = d(10**9)\ny = d(10**9)", "mean(x * y - max(x, y))"),
    ("x = d(10**9)\ny = d(10**9)", "probability(x / y > 1.5)"),
    ("x = d(10**9)\ny = d(10**9)", "mean(x / y)"),
    ("x = d(10**9) * d(10**9)", "std(x)"),
    ("x = d(10**9) * d(10**9)", "mean(x * x)"),
    ("xs = [d(1000) for _ in range(3)]", "mean(sum(xs) - min(xs))"),
    ("xs = [d(1000) for _ in range(3)]", "mean(sum(highest(xs, 2)))"),
)


def child_seconds(work):
    before = getrusage(RUSAGE_CHILDREN)
    work()
    after = getrusage(RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_runs(trials, rounds):
    """Seconds for the script, and for the workflow to its tables and to its report."""
    with scratch_project(bench=f"{TWO_D20}seeds: [1]\ntrials: {trials}") as folder:

        def script():
            with tempfile.TemporaryDirectory() as name:
                command = [sys.executable, "-c", SCRIPT, str(trials)]
                subprocess.run(command, cwd=name, check=True, capture_output=True)

        def pipeline(*targets):
            shutil.rmtree(folder / "results")
            snakemake(folder, "only=bench", cores=1, pinned=True, targets=targets)

        snakemake(folder, "only=bench", targets=[TABLES])  # compiles the kernel
        works = script, lambda: pipeline(TABLES), pipeline
        times = [[child_seconds(work) for work in works] for _ in range(rounds)]
    return list(map(min, zip(*times, strict=True)))


def against_script(trials, rounds=2, few=1_000_000):
    """Both sides are whole processes. A run of few trials shows what their start-up costs."""
    (theirs, *ours), starts = whole_runs(trials, rounds), whole_runs(few, rounds)
    row(f"{trials:,} trials of two d20, by a script", f"{theirs:.1f} s")
    for name, seconds in zip(("to files and tables", "with the report"), ours, strict=True):
        row(f"the same by the workflow, {name}", f"{seconds:.1f} s; {theirs / seconds:.2f}x")
    script, workflow = (
        1e9 * (whole - start) / (trials - few)
        for whole, start in ((theirs, starts[0]), (ours[0], starts[1]))
    )
    row(
        "each further trial, by the script and by the workflow",
        f"{script:.0f} ns and {workflow:.0f} ns; {script / workflow:.2f}x",
    )


def stages(text, trials):
    """Nanoseconds a trial to play and store, and to read and tabulate, in this process."""
    with tempfile.TemporaryDirectory() as name:
        (path := Path(name, "bench.yaml")).write_text(f"{text}\nseeds: [1]\ntrials: {trials}")
        plan = Plan(Project(path.parent).load(str(path)))
        (recipe,) = plan.recipes

        def store():
            for shard in plan.shards:
                write_raw(path.parent / shard.path, recipe, shard, play_shard(recipe, shard))

        def tabulate():
            make_tables(plan, StoredTrials(path.parent), None)

        stored, counted = (1e9 * s / trials for s in best_seconds(store, tabulate, rounds=2))
    return f"{stored + counted:.0f} ns a trial: {stored:.0f} to store, {counted:.0f} to tabulate"


def many_valued(trials):
    row("two d20", stages(TWO_D20, trials))
    for setup, question in MANY_VALUED:
        text = f"setup: {json.dumps(setup)}\nquestions: {{q: '{question}'}}"
        row(f"`{question}` of `{'; '.join(setup.splitlines())}`", stages(text, trials))


def main(trials=100_000_000):
    against_script(trials)
    many_valued(trials // 50)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
