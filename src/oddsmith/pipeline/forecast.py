"""What a run of an experiment will take, judged from pilot runs of a few of its points."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oddsmith.errors import GameError, LimitError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, recipe_of, shard_starts
from oddsmith.ir.batch import Batch, batch_rows
from oddsmith.ir.passes.playing import at_random
from oddsmith.pipeline.keys import exact_paths
from oddsmith.pipeline.pilot import rows_at, run_pilot
from oddsmith.results.store.raw import write_raw
from oddsmith.simulate.recipe import Recipe, Shard

_FIXED_JOBS = 5  # two stamps, the tables, the description and the report
_AT_RANDOM = "That trial took its options at random, so a replay of it may differ."
_PILOT_POINTS = 4  # and the baseline; the sizes of the points between them are interpolated


@dataclass(frozen=True)
class Forecast:
    jobs: int
    trials: int
    disk_bytes: int | None  # None if a trial was cut off
    cut_off: LimitError | None


def forecast(plan: Plan) -> Forecast:
    """Raises the error of any pilot trial that fails, unless it was only cut off."""
    jobs = len(plan.shards) + len(set(exact_paths(plan))) + len(plan.choosing) + _FIXED_JOBS
    trials = sum(shard.count for shard in plan.shards if shard.kind == "outcomes")
    try:
        return Forecast(jobs, trials, _disk_bytes(plan), None)
    except LimitError as error:
        return Forecast(jobs, trials, None, error)


def _disk_bytes(plan: Plan) -> int:
    experiment = plan.experiment
    recipes = {recipe.key: recipe for recipe in plan.recipes}
    keys = list(recipes)
    baseline = keys.index(recipe_of(experiment, experiment.baseline).key)
    spread = np.linspace(0, len(keys) - 1, _PILOT_POINTS).round().astype(int).tolist()
    piloted = dict.fromkeys([baseline, *spread])
    sizes = {at: _bytes_per_seed(experiment, recipes[keys[at]]) for at in piloted}
    known = sorted(sizes)
    logs = np.interp(range(len(keys)), known, np.log([sizes[at] for at in known]))
    return round(float(np.exp(logs).sum()) * len(experiment.seeds))


def _bytes_per_seed(experiment: Experiment, recipe: Recipe) -> float:
    """Writes the pilot's rows as real raw files, and scales their sizes to the whole run."""
    is_random = recipe.best_play is not None
    if recipe.objective:  # A strategy can take long to find, so these trials go without.
        recipe = replace(recipe, program=at_random(recipe.program), objective=None, best_play=None)
    try:
        pilot = run_pilot(recipe, experiment.seeds[0], experiment.trials[-1])
    except GameError as error:
        if not is_random:
            raise
        raise type(error)(f"{error.message} {_AT_RANDOM}", error.place) from None
    group_rows = batch_rows(recipe.program)
    count = min(experiment.trials[-1], experiment.shard_trials, group_rows)
    picked = np.random.default_rng(0).integers(len(pilot.outcomes), size=count)
    samples = {
        "outcomes": ([rows_at(pilot.outcomes, picked, np.arange(count))], 1.0),
        "walks": (pilot.walks, float(pilot.outcomes.turn.mean()) + 1),
    }
    total = 0.0
    for kind, (batches, rows_per_trial) in samples.items():
        if starts := shard_starts(experiment, kind):
            trials = starts.stop / len(starts)  # in an average file
            rows = trials * rows_per_trial
            groups = min(trials, math.ceil(rows / group_rows))
            total += len(starts) * _file_bytes(recipe, kind, batches, rows, groups)
    return total


def _file_bytes(
    recipe: Recipe, kind: str, sample: list[Batch], rows: float, groups: float
) -> float:
    """A file has a fixed cost, a cost for each row group, and a cost for each row."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "pilot.parquet")

        def size(batches: list[Batch]) -> int:
            write_raw(path, recipe, Shard(recipe.key, kind, 0, 0, 1), batches)
            return path.stat().st_size

        one_row = sample[0][:1]
        smallest = size([one_row])
        per_group = size([one_row, one_row]) - smallest
        halves = [batch[: (len(batch) + 1) // 2] for batch in sample]
        full, half = size(sample), size(halves)
    # Rows that repeat a pattern cost less than the first ones, so the later half sets the rate.
    sampled = sum(map(len, sample))
    per_row = max(0, full - half) / max(1, sampled - sum(map(len, halves)))
    fixed = smallest - per_group
    in_sample = (full - fixed - per_row * sampled) / len(sample)
    return fixed + max(per_group, in_sample) * groups + per_row * rows
