"""Checks the games in tests/data/cases against the answers that were worked out for them."""

import json
from pathlib import Path

import pytest

import oddsmith

CASES = Path(__file__).parent / "data" / "cases"


def case(kind, name):
    return oddsmith.game(CASES / kind / f"{name}.yaml")


def check_answers(kind, name, results):
    """Each answer names its row with `at`. Params that it leaves out are at the baseline."""
    experiment = results.experiment
    baseline = {
        n: v for n, v in experiment.cells(experiment.baseline).items() if n in experiment.swept
    }
    for known in json.loads((CASES / kind / "answers.json").read_text())[name]:
        if "find" in known:
            found = results.found().set_index("find")["value"]
            assert found[known["find"]] == pytest.approx(known["value"], rel=1e-8), known
            continue
        rows = results.table(known["question"])
        for column, cell in (baseline | known.get("params", {}) | known.get("at", {})).items():
            rows = rows[rows[column] == cell]
        (row,) = rows.to_dict("records")
        assert row["exact"] == pytest.approx(known["value"], rel=1e-9, abs=0), known
        if "fraction" in known:
            assert row["exact_fraction"] == known["fraction"], known
