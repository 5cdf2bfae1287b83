"""Questions over time, and arithmetic on questions: against brute force, NumPy and closed forms."""

import os
from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import chain, count, islice

import numpy as np
import pytest
from cases import case, check_answers
from generated import PARAMS, generate
from helpers import Rules, all_true, answer_tables, run_experiment
from test_generated_games import EveryPath

import oddsmith
from oddsmith.errors import GameError, InputError, LimitError
from oddsmith.exact.solve import solve
from oddsmith.experiment.plan import Plan
from oddsmith.frontend.syntax import Code
from oddsmith.limits import Limits
from oddsmith.pipeline import steps
from oddsmith.pipeline.keys import exact_paths
from oddsmith.questions.answers import MAY_BE_ZERO, NEGATIVE_ROOT, NEVER_VARIES, ZERO_DIVISOR
from oddsmith.report.figures import over_turns
from oddsmith.report.study import Study
from oddsmith.results.analysis.sections import sectioned
from oddsmith.results.analysis.solving import solve_point
from oddsmith.results.analysis.sources import PlayedTrials
from oddsmith.results.analysis.tables import make_tables
from oddsmith.results.audit.games import Recording
from oddsmith.results.audit.replay import find_games
from oddsmith.simulate import census, player
from oddsmith.simulate.stream import TrialStream

MORE = int(os.environ.get("ODDSMITH_GAMES", "1"))


def law(games, view):
    """`games` are (weight, walk) pairs. A view gives None for a game that does not match."""
    weights = Counter()
    for weight, walk in games:
        if (key := view(walk)) is not None:
            weights[key] += weight
    return {key: Fraction(weight, weights.total()) for key, weight in weights.items()}


def mean(games, view):
    return sum(value * chance for value, chance in law(games, view).items())


def covariance(games, x, y):
    return mean(games, lambda w: x(w) * y(w)) - mean(games, x) * mean(games, y)


def by_turn(games, answer):
    """`answer` sees the games cut off after each turn, and gives rows by their other keys."""
    turns = range(max(len(walk) for _, walk in games))
    cut = ([(weight, walk[: turn + 1]) for weight, walk in games] for turn in turns)
    return {(t, *key): x for t, part in enumerate(cut) for key, x in answer(part).items()}


def visits(games, view):
    return law([(weight, state) for weight, walk in games for state in walk[1:]], view)


def last(name):
    return lambda walk: walk[-1][name]


def history(walk):
    a = [state["a"] for state in walk]
    is_behind = (state["a"] < turn for turn, state in enumerate(walk))
    return max(a), min(a), sum(a[1:]), all(x > 1 for x in a), any(is_behind)


def first_flag(walk):
    return next(((turn,) for turn, state in enumerate(walk) if state["flag"]), None)


def drawdown(walk):
    a = [state["a"] for state in walk]
    return max(max(a[: turn + 1]) - x for turn, x in enumerate(a))


def grouped_means(games):
    flags = law(games, last("flag"))
    views = {flag: lambda w, f=flag: w[-1]["a"] if w[-1]["flag"] == f else None for flag in flags}
    return {(flag,): mean(games, view) for flag, view in views.items()}


TRUTHS = {
    "distribution(peak(a), trough(a), total(a), always(a > 1), ever(a < turn))": lambda g: law(
        g, history
    ),
    "distribution(first(flag), given=ever(flag))": lambda g: law(g, first_flag),
    "mean(peak(peak(a) - a) / 2)": lambda g: {(): mean(g, drawdown) / 2},
    "mean(3 * total(a - peak(a)) / 2)": lambda g: {
        (): mean(g, lambda w: sum(w[t]["a"] - history(w[: t + 1])[0] for t in range(1, len(w))))
        * Fraction(3, 2)
    },
    "mean(a, by=[turn, flag])": lambda g: by_turn(g, grouped_means),
    "distribution(b, turns, by=turn)": lambda g: by_turn(
        g, lambda part: law(part, lambda w: (w[-1]["b"], len(w) - 1))
    ),
    "mean(peak(a), by=turn) - 2 * mean(b, by=turn)": lambda g: by_turn(
        g, lambda part: {(): mean(part, lambda w: history(w)[0] - 2 * w[-1]["b"])}
    ),
    "visits(a, flag, given=b >= 0)": lambda g: visits(
        g, lambda state: (state["a"], state["flag"]) if state["b"] >= 0 else None
    ),
}
SPREADS = {
    "variance(a, by=turn)": lambda g: by_turn(
        g, lambda part: {(): covariance(part, last("a"), last("a"))}
    ),
    "covariance(a, b)": lambda g: {(): covariance(g, last("a"), last("b"))},
}


def walk_of(rules, stream, trial=0):
    interpreter = rules.interpreter(stream)
    interpreter.watcher = Recording(rules.game.program, trial, [])
    interpreter.play(trial)
    return interpreter.watcher.states


def every_game(rules, most):
    stream, games = EveryPath(), []
    for _ in range(most):
        walk = walk_of(rules, stream)
        games.append((stream.probability, walk))
        if stream.probability < 0.1 / most:  # There are likely to be too many.
            break
        if not stream.advance():
            return games
    return None


def named(texts):
    return {f"q{at}": text for at, text in enumerate(texts)}


def small_games(wanted):
    """Generated rules that have few enough games to list, with those games."""
    texts = (generate(seed, size=3, draws=2, turns=3) for seed in count())
    listed = ((text, every_game(Rules(PARAMS, **text), most=100)) for text in texts)
    return islice(((text, games) for text, games in listed if games), wanted)


def test_the_solver_gives_what_brute_force_gives():
    truths = TRUTHS | SPREADS
    for texts, games in small_games(3 * MORE):
        solved = Rules(PARAMS, **texts, **named(truths)).solved()
        for exact, (text, truth) in zip(solved.values(), truths.items(), strict=True):
            found = {key: Fraction(row.fraction) for key, row in exact.rows.items()}
            assert found == truth(games), (texts, text)


def test_the_compiled_solver_has_the_truth_within_its_error():
    kinds = ("mean(a, by=[turn", "visits(")
    truths = {text: truth for text, truth in TRUTHS.items() if MORE > 1 or text.startswith(kinds)}
    short = WALK | {"repeat": "3"}
    for texts, games in [(short, every_game(Rules(**short), most=1000)), *small_games(MORE - 1)]:
        rules = Rules(PARAMS, **texts, **named(truths))
        solved = solve(rules.game, rules.experiment.baseline, Limits(), is_compiled=True)
        for exact, (text, truth) in zip(solved.values(), truths.items(), strict=True):
            assert exact.rows.keys() == (known := truth(games)).keys(), (texts, text)
            for key, row in exact.rows.items():
                assert abs(Fraction(row.value) - known[key]) <= row.error < 1e-9, (texts, text)


WALK = {
    "setup": "a = d(3)\nb = 0\nflag = False",
    "turn": "a += d(5) - 3\nb += a > 2\nflag = a >= 4",
    "repeat": "6",
    "until": "a <= 0",
}


def walk_game(trials, **more):
    rules = Rules(**WALK, **named(TRUTHS), **more)
    return rules, replace(rules.experiment, seeds=(5,), trials=(trials,), keep_walks=1)


def test_the_tallies_are_those_of_the_interpreters_walks():
    rules, experiment = walk_game(300)
    games = [(1, walk_of(rules, TrialStream(5), trial)) for trial in range(300)]
    tables = make_tables(Plan(experiment), PlayedTrials(), None)
    for (name, question), truth in zip(experiment.questions.items(), TRUTHS.values(), strict=True):
        rows = tables[f"tables/{name}" if question.is_table else "summary"].to_pylist()
        rows = [row for row in rows if row["question"] == name]
        found = {tuple(row[c] for c in question.columns): row["estimate"] for row in rows}
        assert found == pytest.approx({key: float(x) for key, x in truth(games).items()}), name


def test_the_kernels_census_is_that_of_the_walks(monkeypatch):
    monkeypatch.setattr(census, "_PILOT_TRIALS", 1)  # so that the box has to grow
    # Lists come first, as a kernel holds a short one and a long one in different ways.
    setup = f"pair = [0, 0]\nmany = [0] * 40\n{WALK['setup']}"
    turn = f"pair[d(2) - 1] += 1\nmany[d(40) - 1] += 1\n{WALK['turn']}"
    rules = Rules(**WALK | {"setup": setup, "turn": turn}, q="mean(a)")
    shard = replace(Plan(rules.experiment).shards[0], seed=3, first=7, count=9001)
    recipe, found, columns = rules.recipe, defaultdict(Counter), (1, 42, 44)
    for states in chain(census.counted(recipe, shard, columns), census.walked(recipe, shard)):
        rows, is_whole = states.rows, states.weights is None
        keys = zip(rows.turn.tolist(), *(rows.state[at].tolist() for at in columns), strict=True)
        for key, weight in zip(keys, [1] * len(rows) if is_whole else states.weights, strict=True):
            found[is_whole][key] += weight
    assert found[True] == found[False]
    assert sum(count for key, count in found[False].items() if key[0] == 0) == 9001


def test_tables_keep_their_bytes_for_any_shards_and_the_tallies_are_cached(tmp_path, monkeypatch):
    _, experiment = walk_game(900)
    plain = replace(experiment, text=replace(experiment.text, questions={"q": Code("mean(a)")}))
    assert Plan(plain).shards == Plan(experiment).shards
    run_experiment(experiment, tmp_path / "one")
    run_experiment(replace(experiment, shard_trials=250), tmp_path / "many")
    folder = tmp_path / "one" / experiment.name
    tables = answer_tables(folder)
    assert tables == answer_tables(tmp_path / "many" / experiment.name)

    def tabulate():
        plan = Plan(experiment)
        steps.tabulate(plan, exact_paths(plan), tmp_path / "one")
        assert answer_tables(folder) == tables

    with monkeypatch.context() as patch:
        patch.setattr(player.Player, "__init__", lambda *_: pytest.fail("played again"))
        tabulate()
    for path in (tmp_path / "one").glob(".work/tallies/*"):
        path.write_text(path.read_text().replace(", 1", ", 2"))
    tabulate()


def test_replay_finds_games_by_their_history():
    rules, experiment = walk_game(60)
    walks = [walk_of(rules, TrialStream(5), trial) for trial in range(60)]
    wanted = [(5, at) for at, walk in enumerate(walks) if history(walk)[0] > 4]
    assert 0 < len(wanted) < 60
    assert list(find_games(experiment, {}, Code("peak(a) > 4"), None, None)) == wanted


@pytest.mark.parametrize("name", ["martingale", "moments", "monopoly"])
def test_the_cases_have_their_known_answers(name):
    check_answers("questions", name, case("questions", name).solve())


def test_an_endless_game_has_rows_until_hardly_any_game_runs():
    answers = Rules(
        setup="die = 0",
        turn="die = d(6)",
        until="die == 6",
        over="probability(die == 6, by=turn)",
        faces="visits(die)",
        early="probability(ever(die == 6 and turn <= 3 and 1 < turn))",
        pips="mean(total(die))",
        wait="mean(first(die == 1), given=ever(die == 1))",
    ).solved()
    turns = next(turn for turn in range(999) if Fraction(5, 6) ** turn < Fraction(1, 10**12))
    found = {turn: Fraction(row.fraction) for (turn,), row in answers["over"].rows.items()}
    assert found == {turn: 1 - Fraction(5, 6) ** turn for turn in range(turns + 1)}
    faces = answers["faces"].rows.values()
    assert len(faces) == 6
    assert all(abs(row.value - 1 / 6) <= row.error < 1e-11 for row in faces)
    assert Fraction(answers["early"].rows[()].fraction) == Fraction(5, 6) - Fraction(5, 6) ** 3
    pips = answers["pips"].rows[()]
    assert abs(pips.value - 21) <= pips.error < 1e-10  # Wald's identity
    assert answers["wait"].rows[()].value == pytest.approx(3, rel=1e-9)


DICE = {"setup": "x = d(sides)\ny = x * d(3) + d(4)", "params": {"sides": 6}}
SMOOTH = {
    "spread": "variance(y)",
    "together": "covariance(x, y)",
    "linked": "correlation(x, y / 3)",
    "ratio": "mean(x) / mean(y)",
    "edge": "probability(y > 10) - probability(x > 3)",
    "lift": "mean(y, given=x > 2) / mean(y, given=x < 5) - sides",
    "slope": "together / variance(x)",
    "varied": "std(y) / mean(y) + linked ** 2",
    "rooted": "sqrt(2) * sqrt(y)",
    "y": "mean(y)",
}
RANKED = {"middle": "median(y)", "skew": "mean(y) - median(y)"}


def test_estimates_are_numpys():
    played = oddsmith.game(**DICE, questions=SMOOTH | RANKED).simulate(trials=501, seed=1)
    x, y = (played.outcomes()[name].to_numpy() for name in "xy")
    linked = np.corrcoef(x, y)[0, 1]
    expected = {
        "spread": y.var(ddof=1),
        "together": np.cov(x, y)[0, 1],
        "linked": linked,
        "ratio": x.mean() / y.mean(),
        "edge": (y > 10).mean() - (x > 3).mean(),
        "lift": y[x > 2].mean() / y[x < 5].mean() - 6,
        "slope": np.polyfit(x, y, 1)[0],
        "varied": y.std(ddof=1) / y.mean() + linked**2,
        "rooted": np.sqrt(2 * y.mean()),
        "y": y.mean(),
        "middle": np.median(y),
        "skew": y.mean() - np.median(y),
    }
    summary = played.summary().set_index("question")
    assert summary["estimate"].to_dict() == pytest.approx(expected, rel=1e-12)
    paired = ((y > 10) * 1 - (x > 3)).std(ddof=1) / len(x) ** 0.5
    assert summary["std_error"]["edge"] == pytest.approx(paired, rel=1e-12)


def test_intervals_cover():
    """Of 100 intervals at 95%, under 86 cover once in 7,000 tries."""
    game = oddsmith.game(**DICE, questions=SMOOTH | RANKED, seeds=list(range(100)), trials=300)
    rows = game.run().by_seed()
    covers = (rows["ci_low"] <= rows["exact"]) & (rows["exact"] <= rows["ci_high"])
    counts = covers.groupby(rows["question"]).sum()
    assert counts.min() >= 86
    assert counts[list(SMOOTH)].mean() < 99
    assert all_true(rows["agrees"])


def test_intervals_of_differences_cover():
    questions = {name: SMOOTH[name] for name in ("spread", "linked", "lift")}
    game = oddsmith.game(
        **DICE, questions=questions | {"skew": RANKED["skew"]}, sweep={"sides": [6, 8]}
    )
    experiment, covered = game.experiment, Counter()
    exact = [solve_point(experiment, point) for point in experiment.points]
    for seed in range(60):
        plan = Plan(replace(experiment, seeds=(seed,), trials=(400,), keep_walks=0))
        for row in make_tables(plan, PlayedTrials(), exact.__getitem__)["comparison"].to_pylist():
            covered[row["question"]] += row["ci_low"] <= row["exact"] <= row["ci_high"]
    assert covered.pop("skew") >= 50  # Under 50 of 60 cover once in 5,000 tries.
    assert covered.keys() == questions.keys()
    assert min(covered.values()) >= 50
    assert sum(covered.values()) < 60 * len(covered)


def test_a_root_is_a_fraction_only_where_it_is_one():
    asked = {"whole": "sqrt(mean(x) * 14)", "not": "sqrt(2) * mean(x)", "none": "sqrt(-mean(x))"}
    answers = Rules(setup="x = d(6)", **asked).solved()
    assert answers["whole"].rows[()].fraction == "7"
    row = answers["not"].rows[()]
    assert row.fraction is None
    assert abs(row.value - 3.5 * 2**0.5) <= row.error < 1e-14
    assert answers["none"].note == NEGATIVE_ROOT


def test_a_find_takes_along_the_questions_that_its_question_names():
    game = oddsmith.game(
        params={"p": 0.5},
        setup="hits = 0",
        turn="hits += chance(p)",
        repeat=2,
        questions={"odds": "hit / (1 - hit)", "hit": "probability(ever(hits > 0))"},
        find={"fair": {"param": "p", "from": 0.1, "to": 0.9, "where": "odds == 3"}},
    )
    assert game.solve().found()["value"].tolist() == pytest.approx([0.5], rel=1e-8)


def test_sections_of_a_curve_keep_the_games_that_have_ended():
    rules = Rules(**WALK, curve="mean(a, by=turn)", final="mean(a)", share="visits(flag)")
    answers = sectioned(replace(rules.experiment, seeds=(1,), trials=(300,)))
    assert answers["curve"][6,] == answers["final"][()]
    shares = [answers["share"][flag,].parts for flag in (False, True)]
    assert np.add(*shares) == pytest.approx([1] * 30)


def test_questions_may_not_need_each_other():
    with pytest.raises(InputError, match="'p' needs this question"):
        Rules(**WALK, p="q + 1", q="p * 2")


def test_intervals_over_time_cover():
    rules = Rules(**WALK, share="visits(flag)", curve="mean(a, by=turn)")
    exact, covered = rules.solved(), Counter()
    for seed in range(200):
        experiment = replace(rules.experiment, seeds=(seed,), trials=(300,))
        tables = make_tables(Plan(experiment), PlayedTrials(), lambda point: exact)
        for name, at in (("share", 1), ("curve", 6)):
            row = tables[f"tables/{name}"].to_pylist()[at]
            covered[name] += row["ci_low"] <= row["exact"] <= row["ci_high"]
            assert row["agrees"]
    assert all(178 <= count < 200 for count in covered.values()), covered


@pytest.mark.parametrize(
    ("rules", "change", "questions"),
    [
        ({"setup": DICE["setup"].replace("sides", "6")}, ("x * d(3)", "x * d(7)"), SMOOTH | RANKED),
        (WALK, ("d(3)", "d(9)"), {"share": "visits(flag)", "curve": "mean(a, by=turn)"}),
    ],
)
def test_the_answers_of_another_game_do_not_agree(rules, change, questions):
    ours = Rules({"sides": 6}, **rules, **questions)
    other = Rules({"sides": 6}, **rules | {"setup": rules["setup"].replace(*change)}, **questions)
    experiment = replace(ours.experiment, seeds=(1,), trials=(8000,))
    tables = make_tables(Plan(experiment), PlayedTrials(), lambda point: other.solved())
    rows = [row for name, table in tables.items() if name != "runs" for row in table.to_pylist()]
    assert {row["question"] for row in rows if row["agrees"] is False} == set(questions)


def test_what_has_no_value_says_why():
    questions = {
        "zero": "1 / (mean(x) - 3.5)",
        "near": "1 / (mean(x) - 3.501)",
        "flat": "correlation(x, sides)",
    }
    results = oddsmith.game(**DICE, questions=questions, seeds=[1], trials=500).run()
    rows = results.summary().set_index("question")
    assert rows["exact_note"].to_dict() == {
        "zero": f"{ZERO_DIVISOR} {MAY_BE_ZERO}",
        "near": MAY_BE_ZERO,
        "flat": NEVER_VARIES,
    }
    assert rows["ci_low"].isna().all()
    assert rows["exact_fraction"]["near"] == "-1000"


def test_first_of_what_may_never_happen_offers_its_condition():
    rules = Rules(**WALK, when="mean(first(a > 4))")
    assert "given=ever(a > 4)" in rules.solved()["when"].note
    with pytest.raises(GameError, match=r"given=ever\(a > 4\).*seed 1, trial"):
        make_tables(Plan(replace(rules.experiment, seeds=(1,), trials=(50,))), PlayedTrials(), None)


def test_the_users_own_names_win():
    answers = Rules(
        {"peak": 2},
        functions="def first(x):\n  return x + 1",
        setup="total = first(0)\nmedian = 5",
        turn="total += peak\nturn = 7",
        repeat="3",
        a="mean(total + median)",
        b="mean(total(total) + peak(total) * peak)",
        c="mean(total, by=turn)",
    ).solved()
    assert [answers[name].rows[()].fraction for name in "ab"] == ["12", "29"]
    assert answers["c"].rows[2,].fraction == "5"
    own = Rules({"turn": 4}, **WALK, q="mean(a, by=turn)").game.questions["q"]
    assert not own.is_by_turn


def test_by_turns_gets_a_note_where_by_turn_may_be_meant():
    (note,) = Rules(**WALK, q="probability(a > 0, by=turns)").game.warnings.values()
    assert "how many turns they lasted" in note
    assert "by=turn." in note
    craps = Rules(
        setup="won = False", turn="won = chance(0.5)", until="won", q="mean(won, by=turns)"
    )
    assert not craps.game.warnings


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("ever(a > 3)", r"Ask for probability\(ever\(a > 3\)\)"),
        ("mean(a) / b", r"Write mean\(b\)"),
        ("mean(a) > 3", "questions combine with"),
        ("distribution(a) * 2", "gives a table"),
        ("mean(a, by=turn) - mean(b)", "differ in by="),
        ("mean(a / turn)", "belongs in a question with by=turn"),
        ("mean(total([a, b]))", r"write sum\("),
        ("probability(all(ever(a == n) for n in range(3)))", "comprehension"),
        ("probability(never(a > 3))", r"Write not ever\(a > 3\)"),
        ("mean(max(a))", r"Over the turns, write peak\(a\)"),
        ("mean(a, by=spin)", "write by=turn"),
        ("probability(a > mean(a))", "cannot stand inside another"),
        ("covariance(a)", r"covariance\(x, y\)"),
    ],
)
def test_mistakes_get_a_remedy(question, message):
    with pytest.raises(InputError, match=message):
        Rules(**WALK, q=question)


def test_a_table_by_turn_has_a_limit():
    limits, message = Limits(table_rows=5), "by=turn gives rows for every turn.*table_rows"
    with pytest.raises(LimitError, match=message):
        Rules(limits=limits, **WALK | {"until": ""}, q="mean(a, by=turn)")
    rules = Rules(limits=limits, **WALK, q="mean(a, by=turn)")
    with pytest.raises(LimitError, match=message):
        rules.solved()
    with pytest.raises(LimitError, match=message):
        make_tables(Plan(replace(rules.experiment, trials=(100,))), PlayedTrials(), None)


def test_curves_start_at_turn_0_and_bars_keep_the_boards_order():
    game = oddsmith.game(
        setup="square = 0",
        turn="square = (square + d(6)) % 40\nif square == 30:\n  square = 10",
        repeat=12,
        questions={"past": "distribution(square > 20, by=turn)", "where": "visits(square)"},
    )
    study = Study(game.solve()._source)
    over_time, board = (
        over_turns.chart(study, question, study.answers(question)).figure.axes[0]
        for question in game.experiment.questions.values()
    )
    curves = [line.get_xydata() for line in over_time.lines]
    assert [curve[:, 0].tolist() for curve in curves] == [list(range(13))] * 2
    assert curves[0][:, 1] + curves[1][:, 1] == pytest.approx([1] * 13)
    assert [tick.get_text() for tick in board.get_xticklabels()] == list(map(str, range(40)))
    assert board.lines[0].get_xdata().tolist() == [at for at in range(40) if at != 30]


def test_no_answer_over_the_turns_names_its_true_cause():
    turn, limits = "x = 0 if x == 1 and chance(0.5) else 2", Limits(solver_work=20_000)
    endless = Rules(limits=limits, setup="x = 1", turn=turn, until="x == 0", q="mean(x, by=turn)")
    assert "may never end" in endless.solved()["q"].note
    limits = Limits(solver_work=10**12)  # It must not wait for the budget to run out.
    endless = Rules(limits=limits, setup="x = 1", turn=turn, until="x == 0", q="mean(x, by=turn)")
    assert "may never end" in endless.solved()["q"].note
    long = Rules(setup="x = 0", turn="x += 1", until="x == 600", q="mean(x, by=turn)")
    assert long.solved()["q"].rows[600,].value == 600
    rare = Rules(setup="x = 0", turn="x = d(2)", until="x == 2", q="visits(x, given=turns > 400)")
    assert "found no turn" in rare.solved()["q"].note
