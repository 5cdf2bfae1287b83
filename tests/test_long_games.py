"""What `check` forecasts against real raw files, and long walks in the report."""

import numpy as np
import pytest
from typer.testing import CliRunner

from oddsmith.cli import app
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.pipeline import steps
from oddsmith.pipeline.forecast import forecast
from oddsmith.report.kept_walks import KeptWalks
from oddsmith.results.store.results import StoredResults

WALK = """\
params: {n: 10, p: 1/2}
setup: x = 1
turn: x += 1 if chance(p) else -1
"""
FLEAS = """\
setup: at = list(range(120))
turn: |
  for i in range(120):
      at[i] = (at[i] + d([-30, -1, 1, 30])) % 120
repeat: 200
trials: 100
keep_walks: 30
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text):
        (tmp_path / "g.yaml").write_text(f"{text}seeds: [1, 2]\nquestions: {{q: mean(turns)}}\n")
        return Project(tmp_path).load("g.yaml")

    return load


@pytest.mark.parametrize(
    "text",
    [
        FLEAS,
        f"{WALK}repeat: n\ntrials: 300\nsweep: {{n: [10, 30, 100, 300, 1000, 3000]}}\n",
        f"{WALK.replace('n: 10', 'n: 100000')}repeat: n\ntrials: 20\n",
        f"{WALK.replace('n: 10, p: 1/2', 'n: 1000, p: 0.9999')}repeat: n\ntrials: 1000\n",
    ],
    ids=["wide", "swept", "long", "steady"],
)
def test_the_disk_forecast_is_within_three_times_of_the_raw_files(load, tmp_path, text):
    plan = Plan(load(text))
    recipes = {recipe.key: recipe for recipe in plan.recipes}
    for shard in plan.shards:
        steps.simulate(recipes[shard.key], shard, tmp_path)
    written = sum(path.stat().st_size for path in tmp_path.rglob("*.parquet"))
    assert 1 / 3 < forecast(plan).disk_bytes / written < 3


@pytest.mark.parametrize(
    "text",
    [
        f"{WALK.replace('1/2', '2/3')}until: x == 0\n",
        f"{WALK.replace('1/2', '1/3')}until: x == 0\nsweep: {{p: [1/4, 1/3, 2/3]}}\n",
    ],
)
def test_check_warns_of_a_trial_that_is_cut_off_and_states_no_size(load, caplog, text):
    load(text)
    done = CliRunner().invoke(app, ["check", "g.yaml"])
    assert done.exit_code == 0
    assert "g.yaml:4: warning: a sample trial was cut off" in caplog.text
    assert "unknown" in done.output and "OK" not in done.output and "about" not in done.output


def test_thinned_walks_are_the_stored_ones_across_batches(load, tmp_path):
    experiment = load(f"{WALK}repeat: 30000\nuntil: x == -100\ntrials: 30\n")
    plan = Plan(experiment)
    for shard in plan.shards:
        steps.simulate(plan.recipes[0], shard, tmp_path)
    steps.describe(experiment, tmp_path)
    results = StoredResults("g", tmp_path)
    walks = KeptWalks(results)
    frame = results.raw_frame("walks", experiment.baseline, [1, 2])
    games = [game["x"].to_numpy() for _, game in frame.groupby(["seed", "trial"])]
    assert len(frame) > 500_000 and len(set(walks.lengths)) > 1 and len(walks.turns) == 400
    assert walks.lengths.tolist() == [len(game) - 1 for game in games]
    expected = [game[np.minimum(walks.turns, len(game) - 1)] for game in games]
    assert np.array_equal(walks.sample(["x"])["x"], expected)
