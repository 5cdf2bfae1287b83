"""Trials that never vary give no interval, unless the solver shows that nothing else can occur."""

import numpy as np
import pytest
from helpers import all_true, run_experiment

import oddsmith
from oddsmith.errors import InputError
from oddsmith.experiment.project import Project
from oddsmith.questions.answers import ONE_DIFFERENCE, ONE_VALUE
from oddsmith.report.answers import headline, notes
from oddsmith.report.figures import marks, style
from oddsmith.report.listings import sweep_listing
from oddsmith.report.study import Study
from oddsmith.results.store.results import StoredResults

LOTTERY = """
params: {bonus: 0}
setup: |
  gain = 10**10 if chance(1e-9) else -2
  die = d(6)
questions:
  gain: mean(gain)
  thirds: mean(gain / 3)
  spread: std(gain)
  groups: mean(gain, by=die)
  fixed: mean(die + bonus, given=die == 2)
  steady: std(die, given=die == 2)
  own: mean(die, by=die)
  shifted: mean(die + bonus * gain)
  rounded: mean((die + bonus) / 997)
  varied: mean(die * (1 + bonus))
sweep: {bonus: [1]}
seeds: [1]
trials: 1000
"""
INTERVAL = ["std_error", "ci_low", "ci_high"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lottery")
    (folder / "lottery.yaml").write_text(LOTTERY)
    run_experiment(Project(folder).load(str(folder / "lottery.yaml")), folder / "results")
    return oddsmith.load("lottery", folder / "results")


@pytest.mark.parametrize(
    ("name", "estimate"), [("gain", -2), ("thirds", -2 / 3), ("spread", 0), ("groups", -2)]
)
def test_one_value_gives_a_note_and_no_interval(results, name, estimate):
    rows = results.table(name)
    assert set(rows["estimate"]) == {estimate} and set(rows["exact_note"]) == {ONE_VALUE}
    assert rows[INTERVAL].isna().all(axis=None) and all_true(rows["agrees"])


@pytest.mark.parametrize("name", ["fixed", "steady", "own"])
def test_a_value_that_the_solver_shows_constant_keeps_its_interval(results, name):
    rows = results.table(name)
    assert all_true((rows["ci_low"] == rows["exact"]) & (rows["ci_high"] == rows["exact"]))
    assert rows["exact_note"].isna().all()


def test_one_difference_gives_a_note_and_no_interval(results):
    rows = results.comparison().set_index("question")
    bare = rows.loc[["gain", "shifted", "rounded"]]
    assert bare["estimate"].tolist() == [0, -2, 1 / 997]
    assert bare[INTERVAL].isna().all(axis=None) and set(bare["exact_note"]) == {ONE_DIFFERENCE}
    assert rows.loc["fixed", INTERVAL].tolist() == [0, 1, 1]
    assert rows.loc["varied", "ci_low"] < rows.loc["varied", "ci_high"]


def test_with_no_solver_nothing_is_shown_constant():
    played = oddsmith.game(setup="x = d(1)", questions={"x": "mean(x)"}).simulate(trials=50)
    assert played.summary()["exact_note"][0].endswith(ONE_VALUE)
    with pytest.raises(InputError, match="every trial gave one value"):
        played.interval("x")


def test_headlines_pages_and_figures_say_so(results):
    study = Study(StoredResults("lottery", results.root))
    gain, shifted, fixed = (study.questions[name] for name in ("gain", "shifted", "fixed"))
    assert "simulated −2 in 1,000 games (every game gave one value" in headline(study, gain)["text"]
    one_value, one_difference = (
        "Every trial gave one value",
        "Every pair of trials gave one difference",
    )
    assert [note.split(",")[0] for note in notes(study, gain)] == [one_value]  # Its change is 0.
    assert [note.split(",")[0] for note in notes(study, shifted)] == [one_difference]
    assert "one value" not in headline(study, fixed)["text"] and not notes(study, fixed)
    assert sweep_listing(study, shifted).lines[1].cells[-1] == "−2 (never varied: no interval)"
    _, (axes,) = style.panels(1, 3)
    marks.draw_estimates(axes, np.arange(2.0), study.answers(gain), "simulated")
    assert "never varied: no interval" in axes.get_legend_handles_labels()[1]
