"""The Snakefiles of docs/workflows.md, with a user's own rules, keys and hooks."""

import re
import shutil

from helpers import ROOT, SERIAL, SNAKEMAKE, answer_tables, make_project, run

import oddsmith

GAME = """\
setup: step = 0
turn: step += d(6)
until: step > 10
questions: {slow: probability(turns > 3)}
seeds: [1]
trials: 200
keep_walks: 0
"""
HOOK = '\n\nonstart:\n    print("my own start")\n'


def documented(title):
    page = (ROOT / "docs/workflows.md").read_text()
    return re.search(rf"```python\n# {title}\n(.*?)```", page, re.DOTALL)[1]


def test_a_rule_of_the_users_and_then_a_module(tmp_path):
    included, module = tmp_path / "included", tmp_path / "module"
    included.mkdir()
    make_project(included, stairs=GAME)
    (included / "Snakefile").write_text(documented("Snakefile") + HOOK)
    (included / "plot.py").write_text(documented("plot.py"))
    (included / "config/config.yaml").write_text("ink: teal\n")
    output = run(included, *SNAKEMAKE, "plots/stairs.png")
    assert "my own start" in output and "rule plot" in output and "simulate_shard" not in output
    teal = (included / "plots/stairs.png").read_bytes()
    run(included, *SERIAL, "plots/stairs.png", "--config", "ink=red")
    assert (included / "plots/stairs.png").read_bytes() != teal

    shutil.copytree(included / "config", module / "config")
    (module / "Snakefile").write_text(documented("Snakefile with a module"))
    output = run(module, *SNAKEMAKE, "--no-hooks")
    assert "slow: " in output and not (module / "results").exists()
    results = module / "games/results"
    assert answer_tables(results / "stairs") == answer_tables(included / "results/stairs")
    (module / "config/experiments/stairs.yaml").write_text(GAME.replace("> 3", "> 0"))
    run(module, *SERIAL, "games/results/stairs/summary.csv")
    assert oddsmith.load("stairs", results).exact("slow") == 1
