"""The answer tables against pandas and SciPy on the raw files, and the statistics behind them."""

import csv
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from helpers import all_true, answer_tables, run_experiment
from scipy import stats

import oddsmith
from oddsmith.errors import GameError, InputError
from oddsmith.exact.solve import solve
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.questions import intervals
from oddsmith.questions.agreement import moments_agree
from oddsmith.questions.answers import ExactRow
from oddsmith.questions.tally import Pairs, Sample
from oddsmith.results.analysis.sources import PlayedTrials, StoredTrials
from oddsmith.results.analysis.tables import make_tables
from oddsmith.simulate import player

GAME = """
params: {sides: 6, rare: 1e-12, tag: "=1+1"}
setup: |
  a = d(sides)
  b = d(1000)
  freak = chance(rare)
  name = tag if a > 2 else "low"
questions:
  high: probability(a > 4)
  never: probability(freak)
  average: mean(a * b)
  ratio: mean(b / a, given=b > 300)
  nobody: mean(a, given=a > 99)
  spread: std(b)
  top: quantile(b, 0.9)
  names: distribution(name, by=a > 1)
  faces: distribution(a)
  by_face: mean(b, by=a)
formulas:
  faces: 1 / sides
  spread: sqrt((1000 ** 2 - 1) / 12)
  high: 1 / 3
sweep: {sides: [7]}
seeds: [1, 2]
trials: [300, 1000]
"""


def ran(folder, text=GAME, **changes):
    (folder / "game.yaml").write_text(text)
    run_experiment(
        replace(Project(folder).load(str(folder / "game.yaml")), **changes), folder / "results"
    )
    return oddsmith.load("game", folder / "results")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return ran(tmp_path_factory.mktemp("tables"))


def solved(plan, point):
    experiment, values = plan.experiment, plan.experiment.points[point]
    return solve(experiment.game(values), values, experiment.limits)


def answer(table, question, sides=6, **more):
    rows = table[(table["question"] == question) & (table["sides"] == sides)]
    (row,) = rows[(rows[list(more)] == list(more.values())).all(axis=1)].itertuples()
    return row


def test_estimates_are_those_of_the_raw_files(results):
    games, summary = results.outcomes(), results.summary()
    high = answer(summary, "high")
    wilson = stats.binomtest(int((games.a > 4).sum()), 2000).proportion_ci(method="wilson")
    assert (high.estimate, high.ci_low, high.ci_high) == pytest.approx(
        ((games.a > 4).mean(), *wilson)
    )
    ratio, values = answer(summary, "ratio"), (games.b / games.a)[games.b > 300]
    assert (ratio.trials, ratio.matched) == (2000, len(values))
    assert (ratio.ci_low, ratio.ci_high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert answer(summary, "spread").estimate == pytest.approx(games.b.std())
    assert answer(summary, "top").estimate == np.quantile(games.b, 0.9, method="inverted_cdf")
    by_face = results.table("by_face").query("sides == 6")
    assert by_face["estimate"].tolist() == pytest.approx(games.groupby("a").b.mean().tolist())
    faces = results.table("faces").query("sides == 6")
    assert faces["observed"].tolist() == games.a.value_counts().sort_index().tolist()
    assert faces["estimate_at_least"].tolist() == [(games.a >= a).mean() for a in range(1, 7)]
    assert faces["exact_at_most"].tolist() == [a / 6 for a in range(1, 7)]


def test_smaller_counts_are_the_first_trials(results):
    first = results.outcomes(seed=2, sides=7).head(300)
    row = answer(results.by_seed(), "average", sides=7, seed=2, trials=300)
    assert row.estimate == pytest.approx((first.a * first.b).mean())


def test_nothing_seen_is_not_zero(results):
    never = answer(results.by_seed(), "never", seed=1, trials=1000)
    assert (never.estimate, never.ci_low, round(never.ci_high, 5), never.agrees) == (
        0,
        0,
        0.00383,
        True,
    )
    nobody = answer(results.summary(), "nobody")
    assert nobody.matched == 0 and np.isnan(nobody.estimate) and nobody.exact_method == "none"


def test_comparisons_pair_the_trials(results):
    ours, base = results.outcomes(sides=7), results.outcomes()
    row = answer(results.comparison(), "average", sides=7)
    paired = stats.ttest_rel(ours.a * ours.b, base.a * base.b).confidence_interval()
    assert (row.ci_low, row.ci_high) == pytest.approx(paired)
    assert Fraction(row.exact_fraction) == Fraction(1001, 4)


def test_a_formula_that_fails_is_a_finding(results):
    summary = results.summary()
    assert [answer(summary, "high", sides).formula_holds for sides in (6, 7)] == [True, False]
    assert answer(summary, "spread").formula_holds and all_true(
        results.table("faces")["formula_holds"]
    )


def test_labels_stay_text(results):
    assert set(results.table("names")["name"]) == set(results.outcomes()["name"]) == {"=1+1", "low"}
    with (results.folder / "tables/names.csv").open(newline="") as file:
        assert {(row["tag"], row["name"]) for row in csv.DictReader(file)} == {
            ("'=1+1", "'=1+1"),
            ("'=1+1", "low"),
        }


def test_shards_do_not_show_in_the_tables(results, tmp_path):
    assert answer_tables(ran(tmp_path, shard_trials=77).folder) == answer_tables(results.folder)


def test_trials_played_in_memory_give_the_stored_tables(results):
    plan = Plan(results.experiment)
    tables = make_tables(plan, PlayedTrials(), partial(solved, plan))
    runs, stored_runs = tables.pop("runs"), results.stored_table("runs")
    assert len(tables) == 6
    for name, table in tables.items():
        assert table.equals(results.stored_table(name)), name
    assert runs["trials"] == stored_runs["trials"] and runs["raw_path"].null_count == len(runs) == 4


def test_tables_keep_their_columns_without_trials_or_exact_answers(results):
    plan = Plan(results.experiment)
    exact = make_tables(plan, None, partial(solved, plan))
    simulated = make_tables(plan, StoredTrials(results.root), None)
    for name in exact:
        stored = results.stored_table(name)
        assert exact[name].schema == simulated[name].schema == stored.schema
    for name in ("summary", "comparison", "tables/faces"):
        stored = results.stored_table(name)
        assert exact[name]["exact_fraction"].to_pylist() == stored["exact_fraction"].to_pylist()
        assert set(exact[name]["estimate"].to_pylist()) == {None}
        assert simulated[name]["estimate"].to_pylist() == stored["estimate"].to_pylist()
        assert set(simulated[name]["exact_method"].to_pylist()) == {"none"}
    assert len(exact["by_seed"]) == len(exact["runs"]) == 0


def test_load_explains_what_is_not_there(results):
    with pytest.raises(InputError, match="not in the sweep"):
        results.outcomes(sides=8)
    with pytest.raises(InputError, match="Did you mean 'sides'"):
        results.walks(sdies=7)
    with pytest.raises(InputError, match="Did you mean 'game'"):
        oddsmith.load("gane", results.root)


def test_a_failing_question_names_its_trial(tmp_path):
    with pytest.raises(GameError, match=r"game.yaml:\d+: division by zero.*seed 1, trial \d+"):
        ran(tmp_path, GAME.replace("mean(a * b)", "mean(b / (a - 1))"))


def test_a_biased_die_does_not_agree(tmp_path, monkeypatch):
    def loaded(recipe, shard, fair=player.play_shard):
        for batch in fair(recipe, shard):
            batch.state[0][::20], batch.state[1][::20] = 6, 1000
            yield batch

    monkeypatch.setattr(player, "play_shard", loaded)
    results = ran(tmp_path, trials=(50_000,))
    for question in ("high", "average", "spread", "top"):
        assert answer(results.summary(), question).agrees in [False], question
    assert False in results.table("faces")["agrees"].dropna().tolist()


def test_one_jackpot_in_a_short_run_is_no_alarm():
    """One prize of 10^6 in 1,000 tickets has chance 1e-3, yet lies 30 standard errors out."""
    lottery = ExactRow(
        1.0, facts={"mean": "1", "mean_error": 0, "variance": 1e6, "variance_error": 0}
    )
    assert moments_agree(Sample(1000, [10**6, 10**12], (0, 10**6)), 1, lottery, with_spread=False)
    assert moments_agree(Sample(1000, [0, 0], (0, 0)), 1, lottery, with_spread=False)


def test_intervals_cover_at_their_stated_rate(tmp_path):
    """With 400 seeds, a true 95% falls outside 91% to 99% less than once in 1,000."""
    lean = GAME[: GAME.index("  names:")] + "trials: 400\nseeds: {from: 1, to: 400}"
    rows = ran(tmp_path, lean).by_seed()
    covered = (
        ((rows.ci_low <= rows.exact) & (rows.exact <= rows.ci_high)).groupby(rows.question).mean()
    )
    assert covered[["high", "average", "ratio", "spread", "top"]].between(0.91, 0.99).all(), covered
    assert all_true(rows.query("question != 'nobody'")["agrees"])


def test_paired_intervals_cover_at_their_stated_rate():
    """Each group of trials is an independent comparison; the bounds are as above."""

    def sample(values):
        return Sample(len(values), [int(values.sum()), int((values**2).sum())])

    hits = np.zeros(2)
    for u, gate in np.random.default_rng(1).random((400, 2, 500)):
        x, y = (u < 0.45) * 1, (u < 0.4) * 1
        both = Pairs(500, int(x.sum()), int(y.sum()), int(x @ y))
        chance = intervals.proportion_difference(sample(x), sample(y), both, 0.95)
        x, y, in_x, in_y = (u * 7).astype(int), (u * 6).astype(int), gate < 0.7, gate > 0.1
        shared = in_x & in_y
        both = Pairs(
            int(shared.sum()),
            int(x[shared].sum()),
            int(y[shared].sum()),
            int(x[shared] @ y[shared]),
        )
        mean = intervals.mean_difference(sample(x[in_x]), sample(y[in_y]), both, 1, 0.95)
        hits += [chance.ci_low <= 0.05 <= chance.ci_high, mean.ci_low <= 0.5 <= mean.ci_high]
    assert ((hits >= 0.91 * 400) & (hits <= 0.99 * 400)).all(), hits
