"""The Python API gives the pipeline's frames, true answers, and a remedy for each misuse."""

import re
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import SNAKEMAKE, make_project, run, run_experiment
from pandas.testing import assert_frame_equal

import oddsmith
from oddsmith.experiment.project import Project
from oddsmith.questions.answers import ExactRow
from oddsmith.report.terminal import exact_text

RELAY = """
    params: {sides: 4, slip: 1/3, names: [low, high]}
    setup: |
      total = 0
      side = "low"
      slipped = False
      last = [0, 0]
    turn: |
      last = [last[1], d(sides)]
      total += last[1]
      slipped = slipped or chance(slip)
      side = names[1] if last[1] > 2 else names[0]
    until: total >= 6
    questions:
      hit: probability(total == 6)
      spread: std(turns)
      ends: distribution(side, slipped)
      by_side: mean(total, by=side)
    sweep: {slip: [0, 0.5]}
    seeds: [1, 2]
    trials: [50, 300]
    keep_walks: 20
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("project"), relay=RELAY)
    (folder / "config/config.yaml").write_text("shard_trials: 200\n")
    run(folder, *SNAKEMAKE, "results/relay/runs.parquet", "results/relay/experiment.json")
    return folder


@pytest.fixture(scope="module")
def relay(project):
    return oddsmith.game("relay", project=project)


@pytest.fixture(scope="module")
def stored(project):
    return oddsmith.load("relay", project / "results")


def test_a_run_in_memory_has_the_frames_of_the_pipeline(relay, stored):
    ran = relay.run()
    assert type(ran) is type(stored) is oddsmith.Results
    calls = [
        *(lambda r, n=name: getattr(r, n)() for name in ("summary", "by_seed", "comparison")),
        *(lambda r, q=question: r.table(q) for question in relay.questions),
        lambda r: r.runs().drop(columns=["raw_path", "raw_digest"]),
        lambda r: r.outcomes(),
        lambda r: r.outcomes(2, slip=0.5),
        lambda r: r.outcomes(seed=[2, 1], trial=[299, 3, 200], slip="0"),
        lambda r: r.walks(),
        lambda r: r.walks(seed=np.int64(1), trial=range(18, 23), slip=1 / 3),
    ]
    for call in calls:
        assert len(call(stored))
        assert_frame_equal(call(ran), call(stored), check_exact=True)
    assert ran.exact("hit", slip=0) == stored.exact("hit", slip=0)
    assert ran.interval("hit", slip=0) == stored.interval("hit", slip=0)


def test_solving_and_simulating_each_fill_their_own_columns(relay, stored):
    full = stored.summary().query("slip == 0").reset_index(drop=True)
    solved, played = relay.solve(slip=0).summary(), relay.simulate(slip=0, seeds=[1, 2]).summary()
    assert solved.dtypes.equals(full.dtypes) and played.dtypes.equals(full.dtypes)
    assert_frame_equal(solved.filter(regex="^exact"), full.filter(regex="^exact"))
    simulated = "^(trials|estimate|std_error|ci_)"
    assert_frame_equal(played.filter(regex=simulated), full.filter(regex=simulated))
    assert solved["estimate"].isna().all() and played["exact"].isna().all()


def test_outcomes_are_the_rows_of_the_raw_files(stored):
    runs = stored.runs().query("slip == 0.5 and raw_kind == 'outcomes'")
    files = [pd.read_parquet(stored.root / path) for path in runs["raw_path"]]
    assert_frame_equal(stored.outcomes(slip=0.5), pd.concat(files, ignore_index=True))


@pytest.mark.parametrize("rng", ["philox-sfc64", "numpy-legacy"])
def test_chosen_trials_are_the_games_that_replay_plays(rng):
    game = oddsmith.game("first-six", rng=rng)
    played, trials = game.simulate(trials=6000, seed=7), [2, 5, 5000]
    everything = played.outcomes()
    assert_frame_equal(played.outcomes(trial=trials), everything.loc[trials].reset_index(drop=True))
    for trial in trials:
        replay = game.replay(seed=7, trial=trial)
        assert_frame_equal(played.walks(trial=trial), replay.walk())
        assert replay.final == {"six": everything["six"][trial]}
    assert game.replay(seed=7, where="turns == 2").trial == (everything["turns"] == 2).idxmax()


def test_a_replay_is_checked_against_stored_rows_and_kept_up_to_an_error(relay, stored):
    assert stored.replay(trial=3).stored == {"outcomes": "matches", "walks": "matches"}
    assert set(relay.replay(trial=3).stored.values()) == {"not stored"}
    broken = oddsmith.game(setup="x = 1 // (d(1) - 1)", questions={"x": "mean(x)"}).replay()
    assert broken.draws()["result"].tolist() == [1] and "division by zero" in repr(broken)
    with pytest.raises(oddsmith.GameError, match="division by zero"):
        _ = broken.final


def test_values_are_read_as_they_are_written():
    coin = oddsmith.game(
        params={"p": 0.5, "sweep": 1},
        setup="x = sweep if chance(p) else 0",
        questions={"x": "mean(x)"},
    )
    for p in (0.01, "1%", np.float32(0.01), Fraction(1, 100)):
        assert coin.solve(p=p, params={"sweep": np.int8(3)}).exact("x") == Fraction(3, 100)
    swept = coin.solve(sweep={"p": np.linspace(0, 0.3, 4)})
    assert swept.exact("x", p=0.1) == Fraction("0.09999999999999999")
    assert swept.exact("x", p=0.5) == Fraction(1, 2)


def test_a_param_given_to_run_leaves_the_sweep_and_a_key_extends_the_game(relay):
    ran = relay.run(slip=0.25, keep_walks=2, seed=5)
    assert ran.table("hit")["slip"].tolist() == [0.25]
    assert set(ran.walks()["trial"]) == {0, 1}


def test_a_stored_fraction_too_long_for_the_tables_is_whole(tmp_path):
    keys = dict(setup="x = True", turn="x = x and chance(1 / 10**6)", repeat=800, trials=1, seeds=1)
    keys |= {"questions": {"all": "distribution(x)"}}
    run_experiment(Project(tmp_path).define(keys=keys).experiment, tmp_path)
    results = oddsmith.load("game", tmp_path)
    assert results.table("all")["exact_fraction"].isna().all()
    assert results.exact("all", x=True) == Fraction(1, 10**4800)


def test_memory_does_not_grow_with_the_trials():
    game = oddsmith.game("d6")
    game.simulate(trials=10)
    tracemalloc.start()
    try:
        played = game.simulate(trials=20_000_000)
        last = played.outcomes(trial=19_999_999)
        kept, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert last["total"].tolist() == [game.replay(trial=19_999_999).final["total"]]
    assert kept < 10**7 and most < 10**8  # One column of the outcomes would take 1.6e8 bytes.


@pytest.mark.parametrize(
    ("misuse", "remedy"),
    [
        (lambda g, r: oddsmith.game("stiars"), "Did you mean 'stairs'?"),
        (lambda g, r: oddsmith.game("stairs", fall=0), "Write params={'fall': ...}"),
        (lambda g, r: oddsmith.game("stairs", confidence=2), "<python>: 'confidence' lies"),
        (lambda g, r: oddsmith.game(setup="x = 1"), "as in questions={"),
        (lambda g, r: oddsmith.game(setup="x = 1", questions=["mean(x)"]), "takes a dict"),
        (lambda g, r: oddsmith.load("rela", r.root), "Did you mean 'relay'?"),
        (lambda g, r: g.solve(side=2), "Did you mean 'sides'?"),
        (lambda g, r: g.solve(sides=[2, 3]), "sweep={'sides': [...]}"),
        (lambda g, r: g.solve(sides=2, sweep={"sides": [3]}), "Keep one"),
        (lambda g, r: g.solve().estimate("hit"), "simulate() or run()"),
        (lambda g, r: g.solve().outcomes(), "simulate() or run()"),
        (lambda g, r: g.simulate().exact("hit"), "solve() or run()"),
        (lambda g, r: g.simulate(trials=1).interval("spread"), "Play more trials"),
        (lambda g, r: g.replay(where="total < 0"), "no game ends with total < 0"),
        (lambda g, r: r.exact("hits"), "Did you mean 'hit'?"),
        (lambda g, r: r.exact("hit"), "Name one, as in slip='1/3'"),
        (lambda g, r: r.exact("hit", slip=0.7), "slip=0.7 is not in the sweep"),
        (lambda g, r: r.exact("ends", slip=0, side="low"), "name one with slipped=..."),
        (lambda g, r: r.exact("by_side", slip=0, side="lwo"), "no row for side='lwo'"),
        (lambda g, r: r.outcomes(seed=[1, 3]), "seed 3 was not run"),
        (lambda g, r: r.walks(trial=range(10**15)), "The trials are 0 to 299"),
        (lambda g, r: r.walks(trial=[True]), "takes whole numbers"),
    ],
)
def test_misuse_gets_a_remedy(relay, stored, misuse, remedy):
    with pytest.raises(oddsmith.InputError, match=re.escape(remedy)):
        misuse(relay, stored)


def test_a_misspelt_param_of_a_named_game_gets_a_warning(caplog):
    oddsmith.game("stairs", params={"fall": 0})
    assert not caplog.text
    oddsmith.game("stairs", params={"fal": 0})
    assert "Did you mean 'fall'?" in caplog.text


def test_the_imports_of_version_1_work(stored):
    from oddsmith.store.results import Results, load

    assert load is oddsmith.load
    results = Results("relay", stored.root)
    assert results.folder == stored.root / "relay" and "oddsmith" in results.software
    shards = results.shards(results.point({"slip": 0}), "outcomes", 1)
    assert [(results.root / shard.path).is_file() for shard in shards] == [True, True]


def test_params_named_like_new_arguments_still_pick_the_point():
    game = oddsmith.game(
        params={"trial": 1, "params": 0}, setup="x = trial + params", questions={"x": "mean(x)"}
    )
    played = game.simulate(trials=3, sweep={"trial": [1, 2], "params": [0, 10]})
    assert played.outcomes(trial=2, params=10)["x"].tolist() == [12, 12, 12]
    assert played.outcomes(trial=0, params={"trial": 2})["x"].tolist() == [2]


def test_a_users_text_stays_text_in_a_notebook():
    evil = "<script>$x$</script>"
    game = oddsmith.game(
        title=evil,
        description=evil,
        params={"name": evil},
        setup=f"x = name if chance(0.5) else 'b'  # {evil}",
        questions={"x": "distribution(x)", "same": f"probability(x == '{evil}')"},
    )
    for shown in (game, game.run(trials=50, seed=1), game.replay()):
        page = shown._repr_html_()
        assert "<script" not in page and "&lt;script&gt;$x$" in page


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (ExactRow(12345678902.0, "12345678902"), "12345678902"),
        (ExactRow(12345678901.5, "24691357803/2"), "12345678901.5 = 24691357803/2"),
        (ExactRow(1e30, str(10**30 + 1)), str(10**30 + 1)),
        (ExactRow(float("inf"), str(3 * 10**400)), "3e+400"),
        (ExactRow(0.0, f"1/{10**400}"), "1e-400"),
        (ExactRow(2 / 3, "2/3"), "0.6666666667 = 2/3"),
        (ExactRow(1200.0, "1200"), "1200"),
        (ExactRow(0.0, "0"), "0"),
        (ExactRow(1.5e-7, None, 2e-20), "1.5e-07 (to within 2e-20)"),
        (ExactRow(-12345678902.25, None, 1e-4), "-12345678902.25 (to within 0.0001)"),
        (ExactRow(1e20 / 3), "3.333333333e+19"),
    ],
)
def test_the_terminal_keeps_the_whole_part_of_an_answer(row, text):
    assert exact_text(row) == text


def test_a_replay_shows_what_was_drawn_and_not_its_position():
    game = oddsmith.game(
        setup="bag = {'a': 2, 'b': 1}\nx = deal(1, bag)[0]\ny = randint(5, 9)\nz = d([0.5, 1.5])",
        questions={"z": "mean(z)"},
    )
    replay = game.replay()
    assert list(replay.draws()["result"]) == [replay.final[name] for name in "xyz"]
