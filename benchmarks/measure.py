"""Timing, and scratch projects to run the real workflow in."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oddsmith.experiment.overrides import at_point
from oddsmith.experiment.project import Project
from oddsmith.pipeline.scaffold import bundled, make_project


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def best_seconds(*works, rounds=5):
    """The least CPU time of each, taking turns so that a noisy moment hits all alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for at, work in enumerate(works):
            start = time.process_time()
            work()
            best[at] = min(best[at], time.process_time() - start)
    return best


def bundled_game(name, **params):
    (path,) = bundled().glob(f"config/*/{name}.yaml")
    experiment = Project(bundled()).load(str(path))
    return at_point(experiment, experiment.baseline | params)


@dataclass
class Run:
    seconds: float
    peak_mb: float  # of the largest process


@contextmanager
def scratch_project(**experiments):
    with tempfile.TemporaryDirectory() as name:
        make_project(folder := Path(name))
        for stem, text in experiments.items():
            (folder / "config" / "experiments" / f"{stem}.yaml").write_text(text)
        yield folder


def snakemake(folder, *config, cores=8, pinned=False, targets=()):
    """Kernels are cached inside the folder, so its first run is cold. `pinned` allows one CPU."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ODDSMITH_CACHE": str(folder / ".kernels"),
    }
    command = [
        "snakemake",
        *targets,
        "--cores",
        str(cores),
        *(["--config", *config] if config else []),
    ]
    if pinned:
        command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
    with (folder / "run.log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "run.log").read_text())
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)


def staircase(trials, seeds="[1]", more=""):
    """The staircase's baseline point alone, with only the questions on its outcomes."""
    return f"extends: stairs\nsweep: {{}}\nseeds: {seeds}\ntrials: {trials}\n{more}"


def run_once(text, *config, **options):
    with scratch_project(bench=text) as folder:
        return snakemake(folder, "only=bench", *config, **options)
