"""The bundled experiments and examples, simulated and solved, against independent answers."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from helpers import ROOT, all_true, run_experiment

import oddsmith
from oddsmith.experiment.overrides import point_with
from oddsmith.experiment.project import Project

ANSWERS = json.loads((ROOT / "tests/data/answers.json").read_text())


@pytest.mark.parametrize("path", ANSWERS)
def test_known_answers(path, tmp_path):
    experiment = Project(ROOT).load(str(ROOT / "config" / f"{path}.yaml"))
    asked = [
        point_with(
            experiment, [f"{name}={value}" for name, value in known.get("params", {}).items()]
        )
        for known in ANSWERS[path]
    ]
    points = tuple(point for point in experiment.points if point in [experiment.baseline, *asked])
    run_experiment(
        replace(experiment, points=points, seeds=(1,), trials=(5000,), keep_walks=2), tmp_path
    )
    results = oddsmith.load(experiment.name, tmp_path)
    summary = results.summary()
    for point, known in zip(asked, ANSWERS[path], strict=True):
        wanted = pd.Series(experiment.cells(point) | {"question": known["question"]})
        (row,) = summary[(summary[wanted.index] == wanted).all(axis=1)].itertuples()
        assert row.exact == pytest.approx(known["value"], rel=1e-9, abs=0)
        if "fraction" in known:
            assert row.exact_fraction == known["fraction"]
    assert summary.empty or all_true(summary["agrees"])
    assert results.comparison().empty or all_true(results.comparison()["agrees"])
    for name in experiment.questions:
        table = results.table(name)
        assert all_true(table.query("matched > 0")["agrees"]), name
        assert name not in experiment.text.formulas or all_true(table["formula_holds"]), name
    assert summary["formula_holds"].notna().sum() == len(experiment.text.formulas) * len(points)


def test_the_legacy_experiment_gives_the_scripts_figure(tmp_path):
    run_experiment(Project(ROOT).load("stairs-legacy"), tmp_path)
    assert oddsmith.load("stairs-legacy", tmp_path).table("win")["estimate"].tolist() == [0.7814]
