"""What several test files share: games from text, and the real commands in a scratch project."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from textwrap import dedent

from oddsmith.experiment.plan import Plan, recipe_of
from oddsmith.experiment.project import Project
from oddsmith.experiment.searches import searches_of
from oddsmith.frontend.game import RULES, GameText
from oddsmith.frontend.syntax import Code
from oddsmith.ir.interpreter import Interpreter
from oddsmith.ir.layout import flatten
from oddsmith.ir.types import type_of
from oddsmith.limits import Limits
from oddsmith.pipeline import steps
from oddsmith.pipeline.keys import exact_paths, search_path
from oddsmith.questions.objective import AIMS
from oddsmith.results.analysis.solving import solve_point
from oddsmith.results.store.strategies import write_strategy
from oddsmith.simulate.player import Player
from oddsmith.simulate.stream import open_stream

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}
SNAKEMAKE = ["snakemake", "--cores", "8"]
SERIAL = ["snakemake", "--cores", "1"]  # It starts no workers, which saves seconds in each run.


@cache
def blank_experiment():
    return Project(ROOT).define(keys={"setup": "x = 0", "questions": {"x": "mean(x)"}}).experiment


class Rules:
    """A game from keyword arguments: the rule keys, and any other keyword as a question.

    It is solved and played by the API's code, but need not pass the checks of a whole file.
    """

    def __init__(self, params=None, limits=None, rng="philox-sfc64", **texts):
        self.params, self.limits = params or {}, limits or Limits()
        codes = {name: Code(dedent(str(text)).strip("\n")) for name, text in texts.items() if text}
        objective = {aim: codes.pop(aim) for aim in AIMS if aim in codes}
        self.text = GameText(
            {name: code for name, code in codes.items() if name in RULES},
            {name: code for name, code in codes.items() if name not in RULES},
            objective=objective,
        )
        types = {name: type_of(value) for name, value in self.params.items()}
        self.experiment = replace(
            blank_experiment(),
            text=self.text,
            param_types=types,
            baseline=self.params,
            points=(self.params,),
            rng=rng,
            limits=self.limits,
        )
        self.game = self.experiment.game(self.params)
        self.recipe = recipe_of(self.experiment, self.params)

    def interpreter(self, stream):
        return Interpreter(self.game.program, self.params, self.limits, stream)

    def interpreted(self, seed, count, first=0):
        interpreter = self.interpreter(open_stream(self.recipe.rng, seed))
        games = map(interpreter.play, range(first, first + count))
        return [[turns, *flatten(state)] for turns, state in games]

    def compiled(self, seed, count, first=0, kind="outcomes", is_scalar=False):
        self.player = Player(self.recipe, seed, is_scalar)
        types = self.game.program.columns.values()
        return [
            [
                int(batch.turn[at]),
                *(batch.value(c[at], t) for c, t in zip(batch.state, types, strict=True)),
            ]
            for batch in getattr(self.player, kind)(first, count)
            for at in range(len(batch))
        ]

    def solved(self):
        return solve_point(self.experiment, self.params)


def make_project(folder, **experiments):
    """A project with the real workflow, and with these experiments alone."""
    shutil.copy(ROOT / "Snakefile", folder)
    for part in ("workflow", "profiles"):
        shutil.copytree(ROOT / part, folder / part)
    (folder / "config" / "experiments").mkdir(parents=True)
    for name, text in experiments.items():
        (folder / "config" / "experiments" / f"{name}.yaml").write_text(dedent(text))
    return folder


def run(folder, *command, status=0):
    """The command's output. It must end with that status, and never with a traceback."""
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert done.returncode == status, output
    assert "Traceback" not in output and '.py", line' not in output, output
    return output


def all_true(column):
    """Whether a column has values, none missing, and all true. pandas' `all` skips missing ones."""
    return len(column) > 0 and bool(column.notna().all() and column.all())


def answer_tables(folder):
    """The bytes of every table but `runs`, which lists the shards."""
    paths = [*folder.glob("*.csv"), *folder.glob("*.parquet"), *folder.glob("tables/[!.]*")]
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.stem != "runs"}


def run_experiment(experiment, results):
    """In this process, with no workflow, cache or report."""
    plan = Plan(experiment)
    recipes, exact = {recipe.key: recipe for recipe in plan.recipes}, exact_paths(plan)
    for path, recipe in plan.choosing.items():
        write_strategy(results / path, recipe.key, recipe.best_play())
    for shard in plan.shards:
        steps.simulate(recipes[shard.key], shard, results)
    for path, point in dict(zip(exact, experiment.points, strict=True)).items():
        steps.write_solution(results / path, solve_point(experiment, point))
    found = [search_path(search) for search in searches_of(experiment)]
    for path, search in zip(found, searches_of(experiment), strict=True):
        steps.find(search, results / path)
    steps.tabulate(plan, exact, results, found_paths=found)
