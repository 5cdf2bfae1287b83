"""Runs one experiment in this process, with no workflow, cache or report."""

from pathlib import Path

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.pipeline import steps
from oddsmith.pipeline.keys import exact_paths


def run_experiment(experiment: Experiment, results: Path) -> None:
    plan = Plan(experiment)
    recipes, exact = {recipe.key: recipe for recipe in plan.recipes}, exact_paths(plan)
    for shard in plan.shards:
        steps.simulate(recipes[shard.key], shard, results)
    for path, point in dict(zip(exact, experiment.points, strict=True)).items():
        steps.write_solution(results / path, steps.solve_here(experiment, point))
    steps.tabulate(plan, exact, results)
    steps.describe(experiment, results)
