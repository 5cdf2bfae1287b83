"""Experiments made from Python data, and what an experiment inherits."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from oddsmith.errors import OddsmithError
from oddsmith.experiment.overrides import point_of
from oddsmith.experiment.project import Project
from oddsmith.ir.types import Table

GAME = {"setup": "x = d(6)", "questions": {"q": "mean(x)"}}
BASE = """title: Base
params: {n: 3, mode: easy}
setup: x = 0
turn: x += d(6)
repeat: n
until: x > 9
questions: {q: mean(x), r: mean(turns)}
formulas: {r: n}
sweep: {n: [4]}
seeds: 9
"""


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/experiments").mkdir(parents=True)
    Path("config/experiments/base.yaml").write_text(BASE)


def make(base=None, **keys):
    return Project().define(base, keys).experiment


def child(text):
    Path("config/experiments/child.yaml").write_text(f"extends: base\n{text}\n")
    return Project().load("child")


def refusal(action, *args, **keys):
    with pytest.raises(OddsmithError) as caught:
        action(*args, **keys)
    return str(caught.value)


@pytest.mark.parametrize(
    ("given", "value"),
    [
        *((x, Fraction(1, 100)) for x in (0.01, "1%", np.float32(0.01), Decimal("0.01"))),
        (1e-20, Fraction(1, 10**20)),
        (Fraction(-1, 3), Fraction(-1, 3)),
        *((x, 6) for x in (np.int8(6), 6.0, np.array(6))),
        (np.True_, True),
        (np.str_("win"), "win"),
        *((xs, (1, 2)) for xs in (range(1, 3), [1, 2], np.array([1, 2]))),
        (np.eye(2), ((1, 0), (0, 1))),
        (["A", "10"], ("A", "10")),
        ({2: 0.5, 1: 1.5}, Table({2: Fraction(1, 2), 1: Fraction(3, 2)})),
    ],
)
def test_python_values(given, value):
    read = make(params={"p": given}, **GAME).baseline["p"]
    assert (read, type(read)) == (value, type(value))


def test_python_values_that_are_refused():
    endless = []
    endless.append(endless)
    for given, says in [
        (float("nan"), "not a finite number"),
        ({1, 2}, "type set"),
        (len, "cannot use a value"),
        (endless, "limits.nesting"),
        (10**30_000, "limits.digits"),
    ]:
        message = refusal(make, params={"p": given}, **GAME)
        assert message.startswith("<params.p>: ") and says in message
    assert "limits.file_values" in refusal(make, seeds=range(10**12), **GAME)


def test_errors_give_the_line_within_the_rules():
    message = refusal(make, **GAME | {"setup": "    x = d(6)\n    x += d(sdies)\n"})
    assert message.startswith("<setup>:2: unknown name 'sdies'")
    assert "Did you mean 'trials'?" in refusal(make, trails=5, **GAME)


def test_a_base_is_the_projects_a_bundled_one_or_a_path():
    path = Path("config/experiments/base.yaml")
    for experiment in (make("base"), make(path), make(extends="base"), child("")):
        assert experiment.baseline == {"n": 3, "mode": "easy"}
        assert experiment.sources[0] == path
    assert make("stairs", params={"fall": 0.5}).baseline["fall"] == Fraction(1, 2)
    path.rename(path.with_stem("stairs"))
    assert make("stairs").title == "Base"
    assert "Did you mean 'craps'?" in refusal(make, "crapz")


def test_a_definition_is_extended_without_its_file_and_stays_as_it_was():
    base = Project().define("base")
    Path("config/experiments/base.yaml").unlink()
    swept = base.extended({"sweep": {"n": np.arange(5, 7)}, "repeat": "none"}).experiment
    assert [point["n"] for point in swept.points] == [3, 5, 6]
    assert "repeat" in base.extended({}).experiment.text.rules


def test_a_point_from_python():
    base = make("base")
    assert point_of(base, {"n": 0.5, "mode": "10"}) == {"n": Fraction(1, 2), "mode": "10"}
    assert "Did you mean 'mode'?" in refusal(point_of, base, {"mod": 1})


def test_none_drops_what_is_inherited(caplog):
    game = child("repeat: none\nsweep: none\nseeds: None\ntitle: none\nquestions: {r: none}")
    assert list(game.text.rules) == ["setup", "turn", "until"]
    assert (len(game.points), game.seeds, game.title) == (1, (1, 2, 3), "child")
    assert (list(game.questions), game.text.formulas) == (["q"], {})
    assert child("formulas: {r: none}").text.formulas == {}
    assert "no question 'rr' to drop" in refusal(child, "questions: {rr: none}")
    assert not caplog.text


def test_a_file_can_keep_questions_and_finds_from_those_that_extend_it():
    Path("config/experiments/keeps.yaml").write_text(
        "extends: base\nquestions: {s: std(x)}\nnot_inherited: [s, f]\n"
        "find: {f: {param: n, from: 1, to: 5, maximize: s}}"
    )
    Path("config/experiments/heir.yaml").write_text("extends: keeps")
    keeps, heir = Project().load("keeps"), Project().load("heir")
    assert (list(keeps.questions), list(keeps.finds)) == (["q", "r", "s"], ["f"])
    assert (list(heir.questions), list(heir.finds)) == (["q", "r"], [])
    assert "no question or find 'q'" in refusal(child, "not_inherited: q")


def test_none_stays_a_label_or_a_name_of_the_users():
    assert child("params: {mode: none}").baseline["mode"] == "none"
    assert child("params: {none: 2}\nrepeat: none").text.rules["repeat"].text == "none"
    assert child("setup: x, none = 0, False\nuntil: none").text.rules["until"].text == "none"
    assert make(title="none", **GAME).title == "none"


@pytest.mark.parametrize(
    "line", ["repeat:", "repeat: null", 'repeat: ""', "sweep: ~", "questions: {r: }"]
)
def test_a_blank_inherits_with_a_warning(line, caplog):
    game = child(line)
    assert (game.text.rules["repeat"].text, len(game.points), len(game.questions)) == ("n", 2, 2)
    assert "child.yaml:2: warning" in caplog.text and ": none'" in caplog.text


def test_repeat_false_gets_a_warning_and_a_blank_with_nothing_to_inherit_does_not(caplog):
    child("functions:\nrng:")
    assert not caplog.text
    child("repeat: false")
    assert "'repeat: none'" in caplog.text
