"""Games with reals, from the rules to the tables, the stored results and the report."""

import json
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow.parquet as pq
import pytest
from cases import CASES, case
from emulated import emulated
from helpers import ROOT, Rules, all_true, answer_tables, run_experiment
from scipy import stats

import oddsmith
from oddsmith.errors import GameError, InputError
from oddsmith.exact.solve import solve
from oddsmith.experiment.plan import Plan
from oddsmith.limits import Limits
from oddsmith.questions.sketch import Sketch
from oddsmith.report.answers import disagreements
from oddsmith.report.figures import style, tables, walks
from oddsmith.report.study import Study
from oddsmith.report.verdicts import verdicts
from oddsmith.results.audit.raw_check import verify_raw
from oddsmith.results.store.results import StoredResults
from oddsmith.simulate import kernel

ANSWERS = json.loads((CASES / "reals/answers.json").read_text())
WALK = {"setup": "x = 0", "turn": "x += normal(0, sd)", "repeat": 4, "params": {"sd": 1}}


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)


@pytest.mark.parametrize("name", ANSWERS)
def test_known_answers(name, uncompiled):
    game, trials = case("reals", name), 64 if name == "kelly" else 600
    played = game.simulate(trials=trials, seed=1)
    for known in ANSWERS[name]:
        (row,) = played.table(known["question"]).itertuples()
        assert abs(row.estimate - known["value"]) < 5 * row.std_error
        if not known.get("simulated"):
            (exact,) = game.solve().table(known["question"]).itertuples()
            assert exact.exact == pytest.approx(known["value"], rel=1e-12)
            assert exact.exact_fraction == known.get("fraction") or "fraction" not in known
        elif not math.isnan(row.formula):
            assert row.formula == pytest.approx(known["value"], rel=1e-14)


@pytest.mark.parametrize("name", ["darts", "central-limit"])
def test_the_bundled_formulas_agree_with_the_trials(name, uncompiled):
    game = oddsmith.game(ROOT / f"config/examples/{name}.yaml")
    results = game.simulate(trials=400, **({} if name == "darts" else {"n": 2}))
    for question in results.experiment.text.formulas:
        assert all_true(results.table(question)["agrees"])


def test_kellys_growth_is_solved():
    summary = oddsmith.game(ROOT / "config/examples/kelly.yaml").solve(tosses=10).summary()
    exact = summary.set_index("question")["exact"]
    assert exact["growth"] == pytest.approx(0.020135513550688863, rel=1e-12)
    assert exact["typical"] == pytest.approx(1.2**6 * 0.8**4)
    assert exact["behind"] == pytest.approx(stats.binom.cdf(5, 10, 0.6))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A normal walk in one shard and in several, with more values than a sketch has cells."""
    questions = {
        "mean": "mean(x + 1e9)",
        "spread": "std(x + 1e9)",
        "high": "quantile(x, 0.9)",
        "linked": "covariance(x, exp(x))",
        "ratio": "exp(mean(x)) / variance(x)",
        "shape": "distribution(x)",
        "sides": "distribution(abs(x), by=x > 0, bins=[0.5, 1, 3])",
        "wrong": "mean(x * x)",
    }
    formulas = {
        "spread": "2 * sd",
        "shape": "exp(-x * x / (8 * sd * sd)) / (sd * sqrt(8 * pi))",
        "wrong": "4.3 * sd * sd",
    }
    game = oddsmith.game(**WALK, questions=questions, formulas=formulas, sweep={"sd": [1, 2]})
    experiment = replace(game.experiment, seeds=(1,), trials=(50_000,), keep_walks=30)
    folders = [tmp_path_factory.mktemp("reals") for _ in range(2)]
    run_experiment(experiment, folders[0])
    run_experiment(replace(experiment, shard_trials=17_000), folders[1])
    return experiment, folders


def test_tables_do_not_depend_on_shards(stored):
    experiment, (whole, split) = stored
    assert len(list(split.glob("raw/*/outcomes/*"))) == 6
    assert answer_tables(whole / experiment.name) == answer_tables(split / experiment.name) != {}


def test_raw_files_hold_floats_and_verify(stored):
    experiment, (folder, _) = stored
    for shard in Plan(experiment).shards:
        assert verify_raw(folder / shard.path, Limits()) == shard
        table = pq.read_table(folder / shard.path)
        assert str(table["x"].type) == "double"
        assert json.loads(table.schema.metadata[b"oddsmith"])["format"] == 2
    x = oddsmith.load(experiment.name, folder).outcomes(sd=1)["x"]
    assert oddsmith.game(**WALK, questions={"x": "mean(x)"}).replay(seed=1, trial=7).final == {
        "x": x[7]
    }


def test_answers_are_those_of_the_stored_trials(stored):
    experiment, (folder, _) = stored
    results = oddsmith.load(experiment.name, folder)
    x = results.outcomes(sd=1)["x"].to_numpy()
    shifted = list(map(Fraction, (x + 1e9).tolist()))
    assert results.estimate("mean", sd=1) == float(sum(shifted) / len(x))
    assert results.estimate("spread", sd=1) == pytest.approx((x + 1e9 - 1e9).std(ddof=1), rel=1e-13)
    assert results.estimate("linked", sd=1) == pytest.approx(np.cov(x, np.exp(x))[0, 1], rel=1e-12)
    assert results.estimate("ratio", sd=1) == pytest.approx(np.exp(x.mean()) / x.var(ddof=1))
    (high,) = results.table("high").query("sd == 1").itertuples()
    stated = float(high.exact_note.partition("within ")[2].partition(" ")[0] or 0)
    assert abs(high.estimate - np.quantile(x, 0.9, method="inverted_cdf")) <= stated < 0.001
    shape = results.table("shape").query("sd == 1")
    edges = [*shape["x"], shape["bin_high"].iloc[-1]]
    assert shape["observed"].tolist() == np.histogram(x, edges)[0].tolist()
    assert shape["observed"].sum() == len(x) and all_true(shape["agrees"])
    inner = stats.norm.cdf(edges[1:-1], 0, 2)
    assert shape["formula"][1:-1].to_numpy() == pytest.approx(np.diff(inner), rel=1e-7)
    sides = results.table("sides").query("sd == 1 and `x > 0`")
    assert sides["observed"].tolist() == np.histogram(x[x > 0], [0, 0.5, 1, 3, 99])[0].tolist()
    difference = results.comparison().set_index("question").loc["mean"]
    assert difference["std_error"] == pytest.approx(x.std(ddof=1) / len(x) ** 0.5, rel=1e-6)


def test_the_report_draws_reals_and_blames_a_wrong_formula(stored):
    experiment, (folder, _) = stored
    study = Study(StoredResults(experiment.name, folder))
    assert {v.question: v.fails for v in verdicts(study)} == {
        "spread": False,
        "shape": False,
        "wrong": True,
    }
    assert disagreements(study) == []
    with style.styled():
        charts = {
            chart.name: chart.figure for chart in (*tables.charts(study), *walks.charts(study))
        }
    drawn = {
        artist.get_gid(): artist for artist in charts["distribution-shape"].axes[0].get_children()
    }
    corners = np.array(
        [path.vertices[2] - path.vertices[0] for path in drawn["simulated"].get_paths()]
    )
    assert corners.prod(axis=1).sum() == pytest.approx(1, abs=0.003)
    assert drawn["formula"].get_ydata().max() == pytest.approx(stats.norm.pdf(0, 0, 2), rel=0.02)
    assert 2 < charts["walks-x"].axes[0].get_ylim()[1] < 12


@pytest.mark.parametrize("seed", range(4))
def test_a_sketch_is_the_same_in_any_order_and_bounds_each_rank(seed):
    rng = np.random.default_rng(seed)
    values = [rng.normal(size=900), rng.normal(1e6, 1e-3, 900), np.exp(rng.normal(0, 9, 900))]
    values = np.append(values[seed] if seed < 3 else rng.standard_cauchy(900), [0.0] * 100)
    whole = Sketch.of(values, None, 64, for_ranks=True)
    first, *rest = (
        Sketch.of(part, None, 64, for_ranks=True)
        for part in np.split(rng.permutation(values), [3, 40, 500])
    )
    assert sum(rest, first).to_data() == whole.to_data() and len(whole) <= 400
    for rank, value in enumerate(np.sort(values), 1):
        low, guess, high = whole.ranked(rank)
        assert low <= value <= high and low <= guess <= high


def test_a_count_of_bins_gives_round_edges(uncompiled):
    game = oddsmith.game(setup="x = uniform()", questions={"x": "distribution(x, bins=10)"})
    table = game.simulate(trials=2000).table("x")
    assert table["bin_high"].tolist() == [n / 10 for n in range(1, 11)]


def test_what_does_not_depend_on_a_continuous_draw_is_solved():
    answers = Rules(
        params={"noisy": False},
        setup="a, u = d(4), uniform()\nroot = sqrt(a) + (normal() if noisy else 0)\nb = 0",
        turn="u += uniform()\nb += 1",
        until="u > 2",
        above="probability(root > 1.5)",
        mean="mean(root)",
        scaled="mean(a) * pi",
        length="mean(b)",
    ).solved()
    assert answers["above"].rows[()].fraction == "1/2"
    mean, scaled = (answers[name].rows[()] for name in ("mean", "scaled"))
    assert (mean.value, mean.fraction) == (pytest.approx((3 + 2**0.5 + 3**0.5) / 4), None)
    assert (scaled.value, scaled.fraction) == (pytest.approx(2.5 * math.pi), None)
    assert answers["length"].method == "none" and "uniform()" in answers["length"].note


def test_the_mean_total_of_a_real_is_solved():
    rules = Rules(setup="k = 0", turn="k = d(6)", until="k == 6", total="mean(total(sqrt(k)))")
    assert rules.solved()["total"].rows[()].value == pytest.approx(np.sqrt(range(7)).sum())


def test_a_diff_compares_only_bins_that_are_written_alike(uncompiled):
    questions = {"usual": "distribution(x)", "written": "distribution(x, bins=[0, 0.5, 1])"}
    a, b = (oddsmith.game(setup=f"x = uniform(-1, {n})", questions=questions) for n in (1, 2))
    answers = oddsmith.diff(a, b, trials=300).answers()
    assert answers["question"].tolist() == ["written"] * 2


def test_whole_numbers_go_in_exact_bins():
    table = (
        oddsmith.game(setup="x = d(6) + d(6)", questions={"x": "distribution(x, bins=[4, 7, 10])"})
        .solve()
        .table("x")
    )
    assert table[["x", "bin_high"]].to_numpy().tolist() == [[2, 4], [4, 7], [7, 10], [10, 12]]
    assert table["exact_fraction"].tolist() == ["1/12", "1/3", "1/2", "1/12"]


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        ("poisson(0.5)", stats.poisson(0.5)),
        ("poisson(sqrt(2) * 1000)", stats.poisson(2**0.5 * 1000)),
        ("binomial(30, 1 / sqrt(3))", stats.binom(30, 3**-0.5)),
        ("binomial(100000, 0.3)", stats.binom(100_000, 0.3)),
        ("geometric(0.3)", stats.geom(0.3)),
        ("binomial(poisson(4), 0.25)", stats.poisson(1)),
    ],
)
def test_the_counting_laws_are_solved(draw, law):
    median = int(law.median())
    answers = Rules(
        setup=f"x = {draw}", spread="variance(x)", low=f"probability(x <= {median})"
    ).solved()
    assert answers["spread"].rows[()].value == pytest.approx(law.var(), rel=1e-11)
    assert answers["low"].rows[()].value == pytest.approx(law.cdf(median), rel=1e-11)


def test_the_compiled_solver_holds_reals():
    rules = Rules(
        setup="bank, n = float(3), 0",
        turn="""
            n += binomial(2, 0.5)
            bank *= d([1.5, -sqrt(2)]) if chance(1 / (1 + bank * bank)) else 0.5
        """,
        repeat=3,
        mean="mean(bank * n)",
    )
    compiled = solve(rules.game, {}, rules.limits, is_compiled=True)["mean"].rows[()]
    assert compiled.value == pytest.approx(rules.solved()["mean"].rows[()].value, rel=1e-12)


@pytest.mark.parametrize(
    ("value", "says"),
    [
        ("normal(0, -u)", "standard deviation .* cannot be negative"),
        ("exponential(-u)", "mean cannot be negative"),
        ("poisson(-u)", "mean cannot be negative"),
        ("poisson(1e7 + u)", "at most 1,000,000"),
        ("binomial(10**6, u)", "at most 100,000 tries"),
        ("binomial(3, 1 + u)", "a chance lies from 0 to 1"),
        ("chance(-u)", "a chance lies from 0 to 1"),
        ("geometric(u - u)", "never succeeds"),
        ("log(u - u)", "log needs a number above 0"),
        ("sqrt(-u)", "sqrt needs a number that is not negative"),
        ("(-u) ** 1.5", "only whole powers"),
        ("exp(710 + u)", "overflow: this real"),
        ("sum([1e308 + u, 1e308])", "overflow: this real"),
        ("round(1e30 * u)", "does not fit in 64 bits"),
        ("1 / (u - u)", "division by zero"),
        ("sin(1e10 + u)", "at most 1e9"),
    ],
)
def test_errors_in_a_game(value, says, uncompiled):
    with pytest.raises(GameError, match=f"{says}.*seed 1, trial 0") as caught:
        Rules(setup=f"u = uniform()\nx = {value}").compiled(1, 8)
    assert caught.value.place.line == 2


def test_an_error_in_a_question_names_its_trial(uncompiled):
    game = oddsmith.game(setup="x = normal()", questions={"a": "mean(log(x))"})
    with pytest.raises(GameError, match=r"log needs a number above 0.*trial \d"):
        game.simulate(trials=50).summary()


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"setup": "x = uniform(3)"}, r"uniform\(a, b\)"),
        ({"setup": "x = exponential(rate=2)"}, "1 / rate"),
        ({"setup": "x = d(uniform())"}, "not a real number"),
        ({"setup": "x = erf(uniform())"}, "for params and formulas"),
        ({"setup": "x = pick([uniform(), 1])"}, "weights are exact"),
        ({"asked": "mean(uniform())"}, "cannot draw"),
        ({"asked": "mean(x, by=x)"}, r"round\(x, 1\)"),
        ({"asked": "distribution(x, x)"}, "one number"),
        ({"asked": "distribution(x, bins=[1, 1])"}, "rising order"),
        ({"asked": "mean(x, bins=3)"}, "unknown option"),
    ],
)
def test_mistakes_are_explained(keys, says):
    with pytest.raises(InputError, match=says):
        Rules(**{"setup": "x = uniform()"} | keys)


def test_equality_of_reals_is_warned_of():
    rules = Rules(setup="x = uniform()\na = x == 0.5\nb = max(0, x) == 0\nc = x < 1")
    assert [
        (place.line, "compares reals" in text) for place, text in rules.game.warnings.items()
    ] == [(2, True)]


def test_a_files_own_names_win():
    rules = Rules(
        params={"pi": 3},
        functions="def normal(a):\n  return a + 1",
        setup="exp = normal(pi)\nlog, uniform = exp + 1, [1, 2]\nsqrt = uniform[0] + log",
    )
    assert rules.interpreted(1, 1) == [[0, 4, 5, 1, 2, 6]] and rules.game.program.language == 1


def test_a_chance_that_is_a_real_gives_no_fraction():
    answers = Rules(
        setup="hit = chance(exp(-1))\nhits = binomial(3, float(0.1))\ndie = d(6)",
        once="probability(hit)",
        odds="probability(hit) / probability(not hit)",
        counts="distribution(hits)",
        six="probability(die == 6)",
    ).solved()
    assert answers.pop("six").rows[()].fraction == "1/6"
    for exact in answers.values():
        assert exact.method == "float"
        assert {(row.fraction, row.ways) for row in exact.rows.values()} == {(None, None)}
    row = answers["once"].rows[()]
    assert abs(row.value - math.exp(-1)) <= row.error < 1e-15


def test_the_spread_of_a_list_and_the_triangular_law_are_as_in_python():
    rules = Rules(
        setup="""
            a, b, c = dice(3, 100)
            sample, whole = statistics.stdev([a, b, c]), pstdev([a, b, c])
            days = random.triangular(2, 10, 4)
        """,
        read="mean(sample + whole + days)",
    )
    played = rules.interpreted(1, 500)
    assert rules.compiled(1, 500) == played
    for _, *rolls, sample, whole, _ in played:
        assert (sample, whole) == pytest.approx((np.std(rolls, ddof=1), np.std(rolls)))
    assert stats.kstest([row[-1] for row in played], stats.triang(0.25, 2, 8).cdf).pvalue > 1e-4
