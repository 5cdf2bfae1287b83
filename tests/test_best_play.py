"""Games with choices, from the file to the stored strategy, its table and its figure."""

import json
from concurrent.futures import Future
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from cases import CASES, case, check_answers
from helpers import all_true, run_experiment

import oddsmith
from oddsmith.errors import CheckError, GameError, InputError, NoStrategyError
from oddsmith.exact.solve import solve
from oddsmith.exact.workers import Workers
from oddsmith.experiment.plan import Plan
from oddsmith.limits import Limits
from oddsmith.report.choices import best_play_sentences
from oddsmith.report.figures import style
from oddsmith.report.gallery import charts_of
from oddsmith.report.study import Study
from oddsmith.results.audit.raw_check import verify_raw
from oddsmith.results.audit.verify import verify_experiment
from oddsmith.results.store.results import StoredResults
from oddsmith.results.store.strategies import write_strategy

KEEP = """
die = d(6)
for throw in range(2):
    if choose([True, False]) if thinks else die >= 4:
        break
    die = d(6)
"""
QUESTIONS = {"prize": "mean(die)", "six": "probability(die == 6)"}


def keep(**keys):
    own = {"params": {"thinks": True}, "setup": KEEP, "questions": QUESTIONS, "maximize": "prize"}
    return oddsmith.game(**own | {"trials": 2000, "seeds": 1} | keys)


def recipe(game):
    return Plan(game.experiment).recipes[0]


def chart_of(results):
    with style.styled():
        (chart,) = charts_of(Study(results._source), "strategy")
    return chart


def cards_of(chart):
    """By panel title: each row's label, with its cells' text from left to right."""
    cards = {}
    for axes in chart.figure.axes:
        rows, labels = {}, [label.get_text() for label in axes.get_yticklabels()]
        for text in sorted(axes.texts, key=lambda text: text.get_position()):
            label = labels[text.get_position()[1]]
            rows[label] = rows.get(label, "") + text.get_text()
        cards[axes.get_title("left")] = rows
    return cards


@pytest.mark.parametrize("name", ["keep-last", "bold-play", "pass-six", "pass-tables"])
def test_the_cases(name):
    check_answers("best", name, case("best", name).solve())


@pytest.mark.parametrize("name", ["pig-solitaire", "pig-duel"])
def test_the_cases_of_pig_at_a_low_goal(name):
    known = json.loads((CASES / "best" / "answers.json").read_text())[name][0]
    solved = case("best", name).solve(**known["params"])
    assert solved.exact(known["question"]) == pytest.approx(known["value"], rel=1e-9)


def test_a_choice_over_three_numbers_is_drawn_as_the_least_at_which_it_flips():
    setup = "a, b, offer = d(8), d(7), d(16)\ndie = offer if choose([False, True]) else a + b - 1"
    chart = chart_of(keep(setup=setup).solve())
    assert "The least offer at which to take true" in chart.caption
    cells = {text.get_position(): text.get_text() for text in chart.figure.axes[0].texts}
    assert cells == {(a, b): str(a + b + 2) for a in range(8) for b in range(7)}


def test_blackjack_with_lists_for_hands_is_drawn_as_the_published_card():
    solved = case("best", "blackjack-hands").solve()
    check_answers("best", "blackjack-hands", solved)
    cards = cards_of(chart_of(solved))  # The dealer's card runs from the ace to 10.
    hard = dict.fromkeys(range(4, 12), "H" * 10) | {12: "HHHSSSHHHH"}
    hard |= dict.fromkeys(range(13, 17), "HSSSSSHHHH") | dict.fromkeys(range(17, 21), "S" * 10)
    soft = dict.fromkeys(range(12, 18), "H" * 10) | {18: "HSSSSSSSHH", 19: "S" * 10, 20: "S" * 10}
    assert cards == {
        f"soft = {name}": {str(total): row for total, row in card.items()}
        for name, card in (("false", hard), ("true", soft))
    }


def test_a_strategy_too_large_to_draw_shows_the_choices_that_matter():
    solved = case("best", "yahtzee").solve()
    check_answers("best", "yahtzee", solved)
    chart = chart_of(solved)
    titles = [axes.get_title("left") for axes in chart.figure.axes]
    assert titles == ["Met most often", "Where a mistake costs most"]
    commonest = chart.figure.axes[0].patches[0].get_width()
    assert commonest == pytest.approx(120 / 6**5)  # five different faces in the first roll


def test_the_table_has_each_situation_with_its_value_margin_and_visits():
    table = keep().solve().strategy().set_index(["throw", "die"])
    for (throw, die), row in table.iterrows():
        again = (4.25, 3.5)[throw]
        assert (row["choice"], row["next_best"]) == (die > again, die < again)
        assert (row["value"], row["margin"]) == pytest.approx((max(die, again), abs(die - again)))
        assert row["visits"] == pytest.approx((1, 2 / 3)[throw] / 6)
    assert len(table) == 12 and set(table["line"]) == {4}
    assert best_play_sentences(keep().experiment)[1].endswith("at die, throw (12 situations).")


def test_a_variant_measures_a_rule_of_thumb_and_the_trials_agree():
    results = keep(variants={"best": {}, "from 4": {"thinks": False}}).run()
    gaps = results.comparison().set_index("question")
    assert gaps.loc["prize", "exact_fraction"] == str(Fraction(37, 8) - Fraction(14, 3))
    assert all_true(results.summary()["agrees"]) and all_true(gaps["agrees"])
    assert set(results.strategy()["variant"]) == {"best"}


def test_the_compiled_builder_plays_the_strategy():
    experiment = keep().experiment
    point, best = experiment.baseline, recipe(keep()).best_play()
    answers = solve(experiment.game(point), point, experiment.limits, is_compiled=True, best=best)
    assert answers["six"].method == "float"
    assert answers["six"].rows[()].value == pytest.approx(1 / 3)


def test_a_choice_takes_no_word_and_a_replay_shows_each_value():
    fixed = KEEP.replace("choose([True, False])", "die > 4 - throw")
    for trial in range(8):
        chosen, by_rule = (game.replay(trial=trial) for game in (keep(), keep(setup=fixed)))
        assert chosen.draws()["result"].tolist() == by_rule.draws()["result"].tolist()
        first = chosen.draws()["result"][0]
        assert chosen.choices()["values"][0] == {True: first, False: 4.25}
        assert f"(true: {first}, false: 4.25)" in repr(chosen)


def test_only_the_objective_is_part_of_the_key_and_of_the_strategy():
    plain, asking = recipe(keep()), recipe(keep(questions={"prize": "mean(die)", "x": "std(die)"}))
    assert (plain.key, plain.strategy.digest) == (asking.key, asking.strategy.digest)
    for other in (keep(maximize="six"), keep(maximize=None, minimize="prize")):
        assert recipe(other).key != plain.key
        assert recipe(other).strategy.digest != plain.strategy.digest


def test_a_choice_can_look_at_the_past_and_questions_over_time_follow_it():
    solved = oddsmith.game(
        setup="x = 0",
        turn="x += choose([1, -1])",
        repeat=4,
        questions={
            "low": "mean(trough(x))",
            "back": "probability(ever(x == 2) and x == 0)",
            "walk": "mean(x, by=turn)",
        },
        maximize="back",
    ).solve()
    assert solved.exact("back") == 1 and solved.exact("low") == 0
    assert solved.table("walk")["exact"].tolist() == [0, 1, 2, 1, 0]
    assert "ever(x == 2)" in solved.strategy()


def test_a_find_searches_under_best_play():
    find = {"enough": {"param": "rolls", "from": 1, "to": 9, "where": "six >= 45%"}}
    found = case("best", "keep-last").solve(find=find).found()
    assert found["value"].tolist() == [6]  # It keeps 5 or 6 until 5 rolls are left to come.


@pytest.mark.parametrize(
    ("keys", "error", "words"),
    [
        ({"maximize": None}, InputError, "choose needs an objective"),
        ({"maximize": "prise"}, InputError, "Did you mean 'prize'"),
        ({"minimize": "six"}, InputError, "one objective"),
        ({"questions": {"prize": "mean(die, given=die > 1)"}}, InputError, "without given= or by="),
        ({"questions": {"prize": "std(die)"}}, InputError, "a probability or a mean"),
        ({"setup": "die = choose([])"}, InputError, "no options"),
        ({"setup": "die = choose(range(d(6) - 1))"}, GameError, "no options"),
        ({"setup": "die = choose([1, 2], side=2)"}, InputError, "side must be 0"),
        ({"setup": "die = choose([1, 2], side=d(2))"}, GameError, "side must be 0"),
        ({"setup": "die = choose([1, 2]) * uniform()"}, NoStrategyError, "continuous draw"),
        ({"setup": "die = choose(range(10**9))"}, NoStrategyError, "too big for a strategy"),
    ],
)
def test_errors_name_their_cause_and_line(keys, error, words):
    with pytest.raises(error, match=words) as caught:
        keep(**keys).simulate()
    assert caught.value.place.line


def test_a_users_own_choose_wins():
    game = keep(functions="def choose(xs):\n    return xs[0]", maximize=None)
    assert game.solve().exact("prize") == Fraction(7, 2)


class InThisProcess(Workers):
    def submit(self, function, *args):
        future = Future()
        future.set_result(function(*args))
        return future


def test_verify_checks_the_strategy_and_the_digest_in_each_raw_file(tmp_path):
    experiment = keep().experiment
    run_experiment(experiment, tmp_path)
    plan = Plan(experiment)
    ((path, planned),), raw = plan.choosing.items(), tmp_path / plan.shards[0].path

    def verify():
        stored = StoredResults(experiment.name, tmp_path)
        return verify_experiment(stored, None, Limits(), InThisProcess(), lambda *progress: None)

    assert verify().startswith("1 strategy")
    assert oddsmith.load(experiment.name, tmp_path).strategy().equals(keep().solve().strategy())
    best = planned.best_play()
    timid = replace(best.strategy.decisions[0], choices=np.zeros(12, np.int64))
    forged = replace(best, strategy=replace(best.strategy, decisions=(timid,)))
    write_strategy(tmp_path / path, planned.key, forged)
    with pytest.raises(CheckError, match="does not take the best option"):
        verify()
    with pytest.raises(CheckError, match="played by another strategy"):
        verify_raw(raw, Limits())
    (tmp_path / path).write_bytes((tmp_path / path).read_bytes()[:-9])
    with pytest.raises(CheckError, match="this strategy is damaged"):
        verify()
    (tmp_path / path).unlink()
    with pytest.raises(CheckError, match="this strategy is missing"):
        verify()
    assert verify_raw(raw, Limits()) == plan.shards[0]  # A lone file's strategy is found again.


@pytest.mark.parametrize(
    ("turn", "seen", "options"),
    [
        (
            "x += choose([(i, k) for i in range(2) for k in range(1, n + 1) if i < k])[1]",
            {},
            [(0, 1), (0, 2), (1, 2)],
        ),
        ("x += choose([('add', n), ('less', -n)])[1]", {}, [("add", 2), ("less", -2)]),
        ("x += choose([[n, 1], [1, n]])[0]", {}, [(2, 1), (1, 2)]),
        (
            "ways = [c for k in range(n) for c in combinations(range(n + 1), k)]\n"
            "x += sum(choose(ways))",
            {"ways": "[[], [0], [1], [2]]"},
            [(), (0,), (1,), (2,)],
        ),
    ],
)
def test_tuples_and_lists_are_shown_as_the_rules_write_them(turn, seen, options):
    game = oddsmith.game(
        setup="x = 0\nn = d([2, 2])",
        turn=turn,
        repeat=1,
        questions={"q": "mean(x)"},
        maximize="q",
    )
    (choice,) = game.replay(seed=1, trial=0).choices().to_dict("records")
    assert list(choice["values"]) == options and choice["values"][choice["choice"]] == 2
    (row,) = game.solve().strategy().to_dict("records")
    assert row["choice"] == str(list(choice["choice"])).replace("'", "")
    assert row.items() >= seen.items()
    assert not [column for column in row if column.startswith(("ways_", "record_"))]


def test_a_replay_shows_the_state_without_padding_or_packing():
    game = oddsmith.game(
        setup="at = (0, 0)\npath = []",
        turn="at = (at[0] + d([1, 1]), -turn)\npath.append((at[0], 'left'))",
        until="at in {(2, -2), (turns, 7)}",
        questions={"q": "mean(len(path))"},
    )
    assert (
        "After 2 turns: at=[2, -2], path=[[1, left], [2, left]]\n"
        in f"{game.replay(seed=1, trial=0)!r}\n"
    )
