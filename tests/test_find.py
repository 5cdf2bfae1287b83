"""`find`, against closed forms and brute force."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from helpers import ROOT, run_experiment

import oddsmith
from oddsmith.cli.solving import solve
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.experiment.searches import searches_of
from oddsmith.pipeline.keys import search_path
from oddsmith.questions.answers import Exact
from oddsmith.questions.intervals import proportion
from oddsmith.results.analysis.sections import SECTIONS, Sectioned
from oddsmith.results.analysis.solving import solve_point
from oddsmith.results.audit.table_check import verify_table
from oddsmith.results.find import curve
from oddsmith.results.find.found import find_tables, run_search
from oddsmith.results.store.results import StoredResults

CASES = ROOT / "tests/data/cases/questions"
COINS = """\
params: {p: 0.5, n: 4, goal: 3}
setup: |
  heads = sum(chance(p) for _ in range(n))
questions:
  any: probability(heads > 0)
  none_: probability(heads == 0)
  one: probability(heads == 1)
  all: probability(heads == n)
  average: mean(heads)
  spread: std(heads)
  middle: quantile(heads, 0.5)
  lucky: mean(heads, given=heads > 0)
  ends: probability(heads == 0 or heads == n)
  counts: distribution(heads)
"""


@pytest.fixture
def coins(tmp_path):
    def write(more):
        (tmp_path / "coins.yaml").write_text(COINS + more)
        return tmp_path / "coins.yaml"

    return write


@pytest.fixture
def found(coins):
    def search(keys):
        results = oddsmith.game(coins(f"find:\n  it: {{{keys}}}\n")).solve()
        return results.stored_table("found").to_pylist()[0]

    return search


@pytest.mark.parametrize(
    ("goal", "value"),
    [
        ("where: any == 50%", 1 - 0.5**0.25),
        ("where: 1/2 <= any", 1 - 0.5**0.25),
        ("where: none_ < 1e-3", 1 - 0.001**0.25),
        ("where: any == 1e-12", 2.5e-13),
        ("where: none_ == all", 0.5),
        ("where: average >= goal", 0.75),
        ("where: middle == 1", 1 - 0.5**0.25),
        ("where: lucky == 2", 0.45631098730792363),  # the root of 2p = 1 - (1 - p)^4
        ("maximize: one", 0.25),
        ("maximize: spread", 0.5),
        ("minimize: ends", 0.5),
        ("minimize: none_", 0.93),
    ],
)
def test_a_fraction_is_found_to_nine_digits(found, goal, value):
    row = found(f"param: p, from: 0, to: 0.93, {goal}")
    assert row["value"] == pytest.approx(value, rel=1e-9, abs=0)
    assert row["method"] == "exact"


def test_whole_params_match_brute_force(coins):
    finds = """find:
  least: {param: n, from: 1, to: 90, where: any >= 90%}
  strictly: {param: n, from: 1, to: 90, where: average > 3}
  nearest: {param: n, from: 1, to: 90, where: any == 50%}
  best: {param: n, from: 1, to: 90, maximize: one}
"""
    p, counts = Fraction(3, 80), range(1, 91)
    rows = oddsmith.game(coins(finds)).solve(p=p).found()
    assert rows["value"].tolist() == [
        min(n for n in counts if 1 - (1 - p) ** n >= 0.9),
        81,
        min(counts, key=lambda n: abs((1 - p) ** n - 0.5)),
        max(counts, key=lambda n: n * p * (1 - p) ** (n - 1)),
    ]
    assert "nearer of 18 and 19" in rows["note"][2]


def test_a_smooth_search_takes_few_solves(found, monkeypatch):
    points, solve_point = [], curve.solve_point
    monkeypatch.setattr(curve, "solve_point", lambda e, p: points.append(p) or solve_point(e, p))
    found("param: p, from: 0, to: 1, where: any == 60%")
    assert len(points) <= 20
    found("param: p, from: 0, to: 0.93, maximize: one")
    assert len(points) <= 20 + 35


@pytest.mark.parametrize(
    ("goal", "value", "note"),
    [
        ("where: one == 90%", None, "No crossing: one is below"),
        ("where: one >= 90%", None, "No crossing: the condition fails"),
        ("where: one <= 90%", 0, "No crossing: the condition holds"),
        ("where: ends == 0.41", None, "at p = 0.200"),
        ("where: ends <= 0.4112", 0.2, "starts or stops holding at p = 0.2 and 0.8"),
        ("maximize: ends", 0, "Several optima"),
    ],
)
def test_no_crossing_or_several_is_reported(found, caplog, goal, value, note):
    row = found(f"param: p, from: 0, to: 1, {goal}")
    assert row["value"] == pytest.approx(value) and note in row["note"]
    assert "coins.yaml:16: warning" in caplog.text and note in caplog.text


def test_solve_prints_the_answers_and_then_fails_for_a_find_with_no_value(coins, capsys):
    path = str(coins("find:\n  it: {param: p, from: 0, to: 1, where: one == 90%}\n"))
    with pytest.raises(oddsmith.OddsmithError, match="16: the find 'it' has no value"):
        solve(path, [], as_json=True, sweep=False, trials=None)
    assert "No crossing" in json.loads(capsys.readouterr().out)["it"]["note"]


def test_a_value_at_which_a_ratio_has_no_answer_is_passed_over():
    game = oddsmith.game(
        params={"p": 0.1},
        setup="won = chance(p)",
        questions={"odds": "probability(won) / probability(not won)"},
        find={"it": {"param": "p", "from": 0, "to": 1, "where": "odds == 3"}},
    )
    row = game.solve().found().iloc[0]
    assert (row["value"], row["method"]) == (pytest.approx(0.75), "exact")
    assert "no answer at p = 1." in row["note"]


def test_a_search_that_has_to_simulate_after_all_says_why(found, monkeypatch):
    def solved(experiment, point):
        if point["p"] > 0.5:
            return {"any": Exact("none", "Too big.")}
        return solve_point(experiment, point)

    monkeypatch.setattr(curve, "solve_point", solved)
    row = found("param: p, from: 0, to: 1, where: any == 50%")
    assert row["method"] == "simulated" and "no exact answer at p = 0.6. Too big." in row["note"]


def test_a_jump_and_a_condition_that_stops_holding_are_noted(found):
    assert "jumps from 0 to 1" in found("param: p, from: 0, to: 1, where: middle == 0.5")["note"]
    row = found("param: p, from: 0, to: 1, where: average <= 1")
    assert row["value"] == 0 and "up to p = 0.25" in row["note"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("param: p, from: 0, to: 1, where: anny == 50%", "Did you mean 'any'?"),
        ("param: p, from: 0, to: 1, where: any == 2 * one", "not the name of a question"),
        ("param: p, from: 0, to: 1, where: 1 == 50%", "names no question"),
        ("param: p, from: 0, to: 1, where: any = 50%", "one comparison with =="),
        ("param: p, from: 0, to: 1, maximize: counts", "'counts' is a table"),
        ("param: p, from: 0, to: 1, where: any == 50", "as in 50%"),
        ("param: q, from: 0, to: 1, maximize: any", "unknown param 'q'"),
        ("param: p, from: 1, to: 0, maximize: any", "leaves nothing to search"),
        ("param: p, to: 1, maximize: any", "needs 'from'"),
        ("param: p, from: 0, to: 1, maximise: any", "Did you mean 'maximize'?"),
        ("param: p, from: 0, to: 1, maximize: any, minimize: one", "takes one of"),
        ("param: n, from: 1, to: 2.5, maximize: any", "cannot take n from 1 to 2.5"),
        ("param: p, from: 0, to: 2, maximize: any", "stopped at p = 1.2"),
    ],
)
def test_a_bad_find_is_refused_with_its_line(found, keys, message):
    with pytest.raises(oddsmith.OddsmithError) as raised:
        found(keys)
    assert "coins.yaml:16: " in str(raised.value) and message in str(raised.value)


def test_finds_are_inherited_and_dropped(coins):
    path = coins("find:\n  it: {param: p, from: 0, to: 1, maximize: one}\n")
    other = {"more": {"param": "n", "from": 1, "to": 3, "minimize": "any"}}
    for keys, names in [
        ({"find": other}, ["it", "more"]),
        ({"find": other | {"it": "none"}}, ["more"]),
        ({"find": "none"}, []),
        ({"questions": {"one": "none"}}, []),
        ({"questions": {"it": "mean(heads)"}}, []),
    ]:
        assert oddsmith.game(path, **keys).solve().found()["find"].tolist() == names


def test_the_land_counts_of_an_opening_hand(capsys):
    solve(str(CASES / "mana.yaml"), [], as_json=True, sweep=False, trials=None)
    printed = json.loads(capsys.readouterr().out)
    known = json.loads((CASES / "answers.json").read_text())["mana"]
    assert [printed[row["find"]]["value"] for row in known] == [row["value"] for row in known]


def test_stored_finds_by_variant(coins, tmp_path):
    find = "find:\n  fair: {param: p, from: 0, to: 1, where: any == 50%}\n"
    variants = "variants: {two: {n: 2}, three: {n: 3}}\nsweep: {goal: [1]}\ntrials: 10\nseeds: 1\n"
    plain = Project(tmp_path).load(str(coins(variants)))
    experiment = Project(tmp_path).load(str(coins(variants + find)))
    assert Plan(plain).shards == Plan(experiment).shards
    assert len({search_path(search) for search in searches_of(experiment)}) == 2
    run_experiment(experiment, tmp_path)
    loaded = oddsmith.load("coins", tmp_path)
    assert loaded.found()["variant"].tolist() == ["two", "three"]
    assert loaded.found()["value"].tolist() == pytest.approx([1 - 0.5 ** (1 / n) for n in (2, 3)])
    assert "fair (two): any is 50% at p = 0.2929" in repr(loaded)
    stored = StoredResults("coins", tmp_path)
    searches = searches_of(stored.experiment)
    fresh = [run_search(search) for search in searches]
    for name, table in find_tables(searches, fresh).items():
        assert verify_table(stored, name, table, ()) == []
    fresh[1]["found"]["value"] *= 1 + 1e-6
    with pytest.raises(oddsmith.CheckError, match="column 'value'"):
        verify_table(stored, "found", find_tables(searches, fresh)["found"], ())
    run_experiment(plain, tmp_path)
    assert not list(tmp_path.glob("coins/found.*"))


def test_solve_prints_a_sweep_with_estimates(coins, capsys):
    path = str(coins("sweep: {n: [2, 3], p: [0.25]}\n"))
    solve(path, ["p=10%"], as_json=True, sweep=True, trials="1e3")
    rows = json.loads(capsys.readouterr().out)["all"]
    assert [(r["n"], r["exact_fraction"], r["trials"], r["agrees"]) for r in rows] == [
        (n, f"1/{10**n}", 1000, True) for n in (2, 3, 4)
    ]
    solve(path, [], as_json=False, sweep=True, trials=None)
    assert "0.25  3  0.015625 = 1/64" in capsys.readouterr().out


# The questions alone read the param, so one kernel serves every value.
MARKS = {
    "params": {"mark": 0.5},
    "setup": "x = d(10**6)\ny = d(10**6)",
    "questions": {
        "below": "probability(x <= mark * 10**6)",
        "both": "probability(min(x, y) > mark * 10**6)",
        "between": "probability(x <= mark * 10**6 < y)",
    },
    "limits": {"solver_states": 100},
    "trials": 1000,
}
GOALS = [
    ({"where": "below >= 30%"}, 0.3, 0.08),
    ({"where": "below == both"}, (3 - math.sqrt(5)) / 2, 0.08),
    ({"maximize": "between"}, 0.5, 0.5),
]


def marks(goal):
    return oddsmith.game(**MARKS, find={"it": {"param": "mark", "from": 0, "to": 1, **goal}})


@pytest.mark.parametrize(("goal", "truth", "widest"), GOALS)
def test_a_game_too_big_to_solve_is_simulated(goal, truth, widest):
    (row,) = marks(goal).solve().found().itertuples()
    assert row.method == "simulated" and row.ci_low < row.value < row.ci_high < row.ci_low + widest
    assert abs(row.value - truth) < row.ci_high - row.ci_low


@pytest.mark.parametrize(("goal", "truth", "widest"), GOALS)
def test_simulated_intervals_cover(goal, truth, widest, monkeypatch):
    """NumPy plays that game, for speed. At 95%, under 88 of 100 has a chance below 0.2%."""

    def sectioned(experiment, sections):
        mark = float(experiment.baseline["mark"])
        events = {"below": x <= mark, "both": np.minimum(x, y) > mark}
        events["between"] = (x <= mark) & (mark < y)
        return {
            name: {
                (): Sectioned(proportion(int(hits.sum()), hits.size, 0.95), hits.mean(1).tolist())
            }
            for name, hits in events.items()
            if name in experiment.text.questions
        }

    (search,), rows = searches_of(marks(goal).experiment), []
    monkeypatch.setattr(curve, "sectioned", sectioned)
    monkeypatch.setattr(curve, "checked", lambda draft, places: draft)
    for seed in range(100):
        x, y = np.random.default_rng(seed).random((2, SECTIONS, 33))
        rows.append(run_search(search, may_solve=False)["found"])
    assert sum(row["ci_low"] <= truth <= row["ci_high"] for row in rows) >= 88
    assert sum(row["ci_high"] - row["ci_low"] for row in rows) / len(rows) < widest


def test_a_simulated_peak_between_two_values_of_the_grid_is_one_optimum():
    game = oddsmith.game(
        params={"q": 1},
        setup="x = uniform() - (q - 55) ** 2",
        questions={"average": "mean(x)"},
        find={"best": {"param": "q", "from": 0, "to": 100, "maximize": "average"}},
        trials=1000,
    )
    (row,) = game.solve().stored_table("found").to_pylist()
    assert (row["value"], row["method"], row["note"]) == (55, "simulated", None)
