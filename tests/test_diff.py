"""`diff`, against closed forms."""

import json
import shutil

import numpy as np
import pytest
from helpers import run_experiment

import oddsmith
from oddsmith.cli.diffing import show_diff
from oddsmith.questions.answers import Estimate
from oddsmith.results.analysis.sections import SECTIONS, Sectioned, paired_difference

OLD = """\
params: {sides: 6, mark: 5}
setup: |
  x = d(sides)

  total = x + 1
questions:
  high: probability(total >= mark)
  average: mean(total)
  totals: distribution(total)
  shape: mean(x)
  old: mean(x)
find:
  even: {param: mark, from: 1, to: 12, where: high <= 50%}
seeds: [1, 2]
trials: 3000
"""
NEW = (
    OLD.replace("x + 1", "x + 3  # <b>")
    .replace("mark: 5", "mark: 6")
    .replace("old:", "new:")
    .replace("shape: mean", "shape: distribution")
)


@pytest.fixture
def files(tmp_path):
    for name, text in (("old", OLD), ("new", NEW)):
        (tmp_path / f"{name}.yaml").write_text(text)
    return tmp_path / "old.yaml", tmp_path / "new.yaml"


def test_it_names_the_changed_line_and_each_change_in_the_answers(files):
    found = oddsmith.diff(*files)
    assert [list(change.values()) for change in found.to_dict()["changes"][:2]] == [
        ["setup", None, "total = x + 1", "total = x + 3  # <b>", 5, 5],
        ["params", "mark", "5", "6", None, None],
    ]
    answers = found.answers()
    high, average, *totals = answers["exact_fraction"]
    assert (high, average, totals) == ("1/6", "2", ["-1/6"] * 2 + ["0"] * 4 + ["1/6"] * 2)
    assert answers["at"].tolist()[2:] == [{"total": total} for total in range(2, 10)]
    assert answers["estimate"][1] == pytest.approx(2)  # The same rolls leave no error at all.
    rest = answers.drop(1)
    assert (abs(rest["estimate"] - rest["exact"]) < 5 * rest["std_error"]).all()
    assert found.found()[["value_a", "value_b", "difference"]].values.tolist() == [[5, 7, 2]]
    assert [sentence.split("'")[1] for sentence in found.unshared] == ["old", "new", "shape"]
    assert "+ line 5: total = x + 3" in repr(found) and "mark: 5 → 6" in repr(found)
    assert "# &lt;b&gt;" in found._repr_html_()


def test_folders_give_what_their_experiments_give(files, tmp_path, capsys):
    for path in files:
        run_experiment(oddsmith.game(path).experiment, tmp_path / "results")
    shutil.move(tmp_path / "results/old", tmp_path / "kept")
    show_diff(str(tmp_path / "kept"), str(tmp_path / "results/new"), None, as_json=True)
    printed, expected = json.loads(capsys.readouterr().out), oddsmith.diff(*files).to_dict()
    assert printed | {"a": "", "b": ""} == expected | {"a": "", "b": ""}
    with pytest.raises(oddsmith.InputError, match=r"Known folders: .*results/new"):
        oddsmith.diff(tmp_path / "results", files[0])


def test_variants_are_matched_by_name(files):
    a = oddsmith.game(files[0], variants={"low": {"mark": 3}, "high": {"mark": 6}, "x": {}})
    b = oddsmith.game(files[0], variants={"high": {"mark": 7}, "low": {"mark": 3}})
    found = oddsmith.diff(a, b, trials=30)
    assert found.changes()["name"].tolist() == ["mark (high)"]
    rows = found.answers().query("question == 'high'")
    assert rows[["variant", "exact_fraction"]].values.tolist() == [["low", "0"], ["high", "-1/6"]]
    assert found.unshared == ["The variant 'x' is only in A."]


def test_paired_intervals_cover():
    """Of the standard deviations of two dice that are tied together. The bounds are 4 sd out."""
    rng, covered = np.random.default_rng(1), 0
    truth = np.std([1, 2, 3, 4, 5, 6]) - np.std([1, 2, 3, 4, 4, 4])
    for _ in range(1000):
        dice = rng.integers(1, 7, (SECTIONS, 100))
        x, y = (
            Sectioned(Estimate(rolls.std(ddof=1)), rolls.std(1, ddof=1).tolist())
            for rolls in (dice, np.minimum(dice, 4))
        )
        difference = paired_difference(x, y, 0.95)
        covered += difference.ci_low <= truth <= difference.ci_high
    assert 922 <= covered <= 978


def test_a_change_away_from_the_baseline_shows_with_the_sweep(tmp_path):
    old, new = tmp_path / "old.yaml", tmp_path / "new.yaml"
    old.write_text(OLD + "sweep: {sides: [4, 8]}")
    new.write_text(OLD.replace("x + 1", "min(x + 1, 7)") + "sweep: {sides: [8, 10]}")
    assert "These are the answers at the baseline" in repr(oddsmith.diff(old, new, trials=60))
    rows = oddsmith.diff(old, new, trials=60, sweep=True).answers().query("question == 'average'")
    assert rows[["variant", "exact"]].values.tolist() == [["sides = 6", 0], ["sides = 8", -3 / 8]]
