"""What several test files share: games from text, and the real commands in a scratch project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from oddsmith.exact.solve import solve
from oddsmith.experiment.plan import Plan, Recipe
from oddsmith.language.game import RULES, GameText, check_game
from oddsmith.language.syntax import Code
from oddsmith.language.types import type_of
from oddsmith.limits import Limits
from oddsmith.pipeline import steps
from oddsmith.pipeline.keys import exact_paths
from oddsmith.simulate.interpreter import Interpreter, flatten
from oddsmith.simulate.player import Player
from oddsmith.simulate.stream import open_stream

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}
SNAKEMAKE = ["snakemake", "--cores", "8"]


class Rules:
    """A game from keyword arguments: the rule keys, and any other keyword as a question."""

    def __init__(self, params=None, limits=None, rng="philox-sfc64", **texts):
        self.params, self.limits = params or {}, limits or Limits()
        codes = {name: Code(dedent(str(text)).strip("\n")) for name, text in texts.items() if text}
        self.text = GameText(
            {name: code for name, code in codes.items() if name in RULES},
            {name: code for name, code in codes.items() if name not in RULES},
        )
        types = {name: type_of(value) for name, value in self.params.items()}
        self.game = check_game(self.text, types, self.params, self.limits)
        rules = self.text.canonical_rules(self.limits)
        self.recipe = Recipe(rules, self.params, types, self.game.program, rng, self.limits)

    def interpreter(self, stream):
        return Interpreter(self.game.program, self.params, self.limits, stream)

    def interpreted(self, seed, count, first=0):
        interpreter = self.interpreter(open_stream(self.recipe.rng, seed))
        games = map(interpreter.play, range(first, first + count))
        return [[turns, *flatten(state)] for turns, state in games]

    def compiled(self, seed, count, first=0, kind="outcomes"):
        self.player = Player(self.recipe, seed)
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
        return solve(self.game, self.params, self.limits)


def make_project(folder, **experiments):
    """A project with the real workflow, and with these experiments alone."""
    shutil.copy(ROOT / "Snakefile", folder)
    shutil.copy(ROOT / "environment.yml", folder)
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


def answer_tables(folder):
    """The bytes of every table but `runs`, which lists the shards."""
    paths = [*folder.glob("*.csv"), *folder.glob("*.parquet"), *folder.glob("tables/[!.]*")]
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.stem != "runs"}


def run_experiment(experiment, results):
    """In this process, with no workflow, cache or report."""
    plan = Plan(experiment)
    recipes, exact = {recipe.key: recipe for recipe in plan.recipes}, exact_paths(plan)
    for shard in plan.shards:
        steps.simulate(recipes[shard.key], shard, results)
    for path, point in dict(zip(exact, experiment.points, strict=True)).items():
        steps.write_solution(results / path, steps.solve_here(experiment, point))
    steps.tabulate(plan, exact, results)
    steps.describe(experiment, results)
