"""Experiments for the report's tests. Each is run once, and most share their rules."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from helpers import run_experiment

from oddsmith.experiment.project import Project
from oddsmith.report.build import build_report
from oddsmith.results.store.results import StoredResults

HOSTILE = "<script>document.title='run'</script> $x_{$"

_TWO_DICE = """
setup: |
  first = d(sides)
  second = d(sides)
"""
_CLIMB = """
params: {rolls: 20, sides: 6}
setup: |
  step = 0
  six = False
turn: |
  die = d(sides)
  six = die == 6
  step += die
repeat: rolls
"""
_ONCE = "seeds: [1]\ntrials: 2000\n"

CASES = {
    "climb": f"""{_CLIMB}
questions:
  win: probability(2 * step > 7 * rolls)
  final: distribution(step)
sweep: {{sides: [4, 6, 8], rolls: [10, 20]}}
seeds: [1, 2, 3]
trials: [100, 4000]
keep_walks: 4000
""",
    "dice": f"""{_TWO_DICE}
params: {{sides: 6}}
questions:
  double: probability(first == second)
  best: distribution(max(first, second))
  worst: distribution(min(first, second))
  gap: mean(first - second, by=[first, second])
  best_by_first: mean(max(first, second), by=first)
  sevens: distribution(first, second, given=first + second == 7)
formulas:
  double: 1 / 6
  best_by_first: (first * first + sum(range(first + 1, sides + 1))) / sides
sweep: {{sides: [4, 6, 8]}}
{_ONCE}""",
    "labels": f"""
params: {{prize: {10**23}}}
setup: |
  lucky = d(6)
  result = "open"
turn: |
  die = d(6)
  if die == lucky or die == 7 - lucky:
      result = "win" if die == lucky else "lose"
until: result != "open"
questions:
  paid: mean(prize * (result == "win"))
  spread: std(turns * prize, by=lucky)
sweep: {{prize: [5]}}
{_ONCE}""",
    "one-trial": f"""{_CLIMB}
questions:
  average: mean(step)
  spread: std(step)
  final: distribution(step)
seeds: [1]
trials: 1
""",
    "nothing": f"""{_TWO_DICE}
params: {{sides: 6}}
questions:
  never: mean(first, given=first > 6)
  empty: distribution(first, given=first > 6)
  single: distribution(first - first)
  certain: probability(first > 0)
sweep: {{sides: [4, 6]}}
seeds: [1, 2]
trials: [10, 100]
""",
    "rare": f"""{_CLIMB}
questions:
  all_sixes: probability(step == 6 * rolls)
sweep: {{rolls: [1, 2, 10, 30]}}
seeds: [1, 2]
trials: 1000
keep_walks: 0
""".replace("rolls: 20", "rolls: 30"),
    "wide": f"""{_TWO_DICE}
params: {{sides: 5000}}
questions:
  face: distribution(first)
{_ONCE}""",
    "uneven": f"""{_TWO_DICE}
params: {{sides: 6}}
questions:
  growth: distribution((3 / 2) ** (first % 3))
  sixths: distribution((first - 1 + second // 6) / 6)
  tens: distribution(10 * first)
  high: probability(10 * first >= 40)
formulas:
  high: 1 / 2 + 1 / 10 ** 30
seeds: [1]
trials: {list(range(100, 1400, 100))}
""",
    "doubling": f"""
setup: done = False
turn: done = chance(0.6)
until: done
questions:
  pot: distribution(2 ** turns)
  length: distribution(turns)
{_ONCE}""",
    "long-sweep": f"""{_TWO_DICE}
params: {{sides: 200, target: 50}}
questions:
  high: probability(first >= target)
sweep: {{target: {{from: 1, to: 200}}}}
{_ONCE}""",
    "long-fractions": _CLIMB.replace("rolls: 20", "rolls: 80")
    + f"questions:\n  final: distribution(step)\n{_ONCE}",
    "reals": "setup: x = uniform()\nquestions:\n  q: distribution(x, bins=[0, 0.75, 1])\n"
    + f"formulas: {{q: 1}}\n{_ONCE}",
    "union": f"""{_TWO_DICE}
params: {{sides: 6, target: 4, bonus: 0}}
questions:
  hit: probability(first + bonus >= target)
sweep:
  - {{sides: [6, 8], target: [3, 4]}}
  - {{sides: [20], target: [10, 15], bonus: [2]}}
{_ONCE}""",
    "three-params": f"""{_TWO_DICE}
title: "{HOSTILE}"
description: "</p>{HOSTILE}"
params: {{sides: 6, mode: "{HOSTILE}", wanted: [1, 2]}}
questions:
  hit: probability((first if mode == "plain" else max(first, second)) in wanted)
  modes: distribution(mode if first > 2 else "</text>$^$")
sweep:
  sides: [4, 6]
  mode: [plain, "{HOSTILE}"]
  wanted: [[1, 2], [3], [2, 3, 4]]
{_ONCE}""",
}


@cache
def _scratch() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="oddsmith-report-")


def bundled(name):
    return Project(Path(__file__).parent.parent).load(name)


@cache
def experiment_of(text, name="game"):
    root = Path(_scratch().name)
    (root / f"{name}.yaml").write_text(text, encoding="utf-8")
    return Project(root).load(str(root / f"{name}.yaml"))


@cache
def results_of(name):
    folder = Path(_scratch().name) / "results"
    text = CASES.get(name)
    run_experiment(experiment_of(text, name) if text else bundled(name), folder)
    return StoredResults(name, folder)


@cache
def built(case):
    build_report(results_of(case))
    return results_of(case).folder
