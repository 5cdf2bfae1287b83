"""The compiled solver, against the fraction solver and closed forms.

Set ODDSMITH_GAMES to compare that many generated games as well.
"""

import math
import os
from fractions import Fraction

import pytest
from generated import PARAMS, generate
from helpers import Rules

import oddsmith
from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.compiled import outcomes, residual, solver
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.solve import solve
from oddsmith.limits import Limits


def compiled(rules):
    return solve(rules.game, rules.params, rules.limits, is_compiled=True)


def assert_agree(rules, within=1e-9):
    for (name, truth), found in zip(rules.solved().items(), compiled(rules).values(), strict=True):
        assert found.note == truth.note, name
        if truth.method == "fraction":
            assert found.rows.keys() == truth.rows.keys(), name
        assert bool(found.rows) == bool(truth.rows), name
        for key in found.rows.keys() & truth.rows.keys():
            row, true = found.rows[key], truth.rows[key]
            distance = abs(Fraction(row.value) - Fraction(true.fraction or true.value))
            assert distance <= row.error + true.error, (name, key)
            assert row.error <= within * max(1, abs(row.value)) + 2 * true.error, (name, key)


def test_every_kind_of_draw_loop_and_question_agrees_with_fractions():
    rules = Rules(
        setup="""
            xs = [1, 2]
            x = 0
            mood = "calm"
        """,
        turn="""
            for at in range(1 + x % 2):
                xs[at] = (xs[at] + d({0: 1, 1: xs[1] + 1})) % 3
            while chance(1 / (3 + x)):
                mood = d(["calm", "cross"])
            if mood == "cross":
                x = max(0, x - d(xs))
            x = min(4, x + sum(highest(dice(1 + xs[0], 3), 1)) - 1)
        """,
        until="x == 4",
        length="mean(turns + xs[0], by=mood)",
        spread="std(turns + xs[0], given=mood == 'calm')",
        listed="distribution(turns, mood, xs[0])",
        early="probability(turns <= 3 and xs[0] == 1, given=mood == 'cross')",
        middle="quantile(xs[0], 0.5, by=mood)",
    )
    assert_agree(rules)


def test_errors_endless_games_and_wide_numbers_are_reported_as_the_fraction_solver_does():
    rules = Rules(
        setup="x = 2 ** 61\nway = d(5)",
        turn="""
            if way == 1:
                x = x * 2 - d(2)
            elif way == 2:
                x = 6 // (d(3) - 1)
            elif way == 3:
                x = d(way - 4 + d(3))
            elif way == 4:
                x = 0
        """,
        until="x < 9",
        zero="probability(x == 0)",
    )
    assert_agree(rules, within=1)
    note = compiled(rules)["zero"].note
    assert all(text in note for text in ("overflow", "division by zero", "sides", "never end"))


def walk(n, m, up=Fraction(1, 2), **limits):
    """Only x decides the answers, but y, which goes round a ring of m, widens the graph."""
    return Rules(
        {"n": n, "m": m, "up": up},
        Limits(**limits),
        setup="x = n // 4\ny = 0",
        turn="x += 1 if chance(up) else -1\ny = (y + d(3) - 2) % m",
        until="x == 0 or x == n or y < 0",
        top="probability(x == n)",
        length="mean(turns)",
        middle="quantile(turns, 0.5)" if n < 20 else "",
    )


@pytest.mark.parametrize(("n", "m"), [(8, 3), (2000, 1), (60, 60)])
def test_each_method_has_the_gamblers_ruin_inside_its_bound(n, m):
    answers = compiled(walk(n, m))
    for name, truth in (("top", Fraction(1, 4)), ("length", 3 * n * n // 16)):
        row = answers[name].rows[()]
        assert abs(Fraction(row.value) - truth) <= row.error <= 1e-9 * truth


def test_a_quantile_of_turns_and_a_tiny_chance_keep_their_digits():
    assert_agree(walk(8, 3))
    row = compiled(walk(200, 1, Fraction(1, 4)))["top"].rows[()]
    truth = Fraction(3**50 - 1, 3**200 - 1)
    assert abs(Fraction(row.value) - truth) <= row.error <= 1e-9 * truth


def assert_near(exact, truth):
    row = exact.rows[()]
    assert abs(Fraction(row.value) - truth) <= row.error <= 1e-9 * truth


def test_a_counter_is_a_reward_and_an_endless_tail_is_cut():
    """A walk that drifts down takes 5 steps to fall by 1, with a variance of 120."""
    rules = Rules(
        setup="x = 1\npaid = 3",
        turn="x += 1 if chance(0.4) else -1\npaid += d(3)",
        until="x == 0",
        paid="mean(paid)",
        spread="std(3 * paid + 1)",
    )
    answers = compiled(rules)
    assert_near(answers["paid"], 13)
    assert_near(answers["spread"], Fraction(math.sqrt(9 * (5 * 2 / 3 + 120 * 4))))


def test_the_bound_holds_where_a_counter_is_shifted_to_its_mean():
    def variance(fixed, shift):
        game = {"setup": "paid = 0", "turn": f"paid += {fixed} + d(10)", "repeat": "50"}
        return compiled(Rules(limits=Limits(solver_states=20), q=f"variance({shift})", **game))["q"]

    row = variance(100, "paid - 5275").rows[()]
    assert abs(Fraction(row.value) - Fraction(50 * 99, 12)) <= row.error
    assert row.error >= variance(100, "paid").rows[()].error
    blurred = variance(10**7, "paid - 500_000_275")
    assert not blurred.rows and "Rounding leaves too few" in blurred.note


def test_a_counter_may_be_asked_about_together_with_the_length_of_the_game():
    """Each roll before the first six has a mean of 3 and a variance of 2."""
    rules = Rules(
        limits=Limits(solver_states=20_000),
        setup="face = 0",
        turn="face = d(6)",
        until="face == 6",
        middle="median(turns * total(face))",
        together="covariance(turns, total(face))",
        tied="correlation(100 - total(face), turns)",
        each="mean(total(face) / turns)",
    )
    answers = compiled(rules)
    assert_near(answers["together"], 90)
    tied = answers["tied"].rows[()]
    assert abs(tied.value + 90 / math.sqrt(30 * 280)) <= tied.error < 1e-8
    assert_near(answers["each"], Fraction(3 + 0.6 * math.log(6)))


@pytest.mark.parametrize("bonus", [0, 1])
def test_the_moments_of_a_counter_give_the_covariances_of_its_whole_distribution(bonus):
    game = {
        "params": {"bonus": bonus},
        "setup": "x = 0\nwon = 0",
        "turn": "x += d(3)\nwon += bonus * (x % 4) * d(20)",
        "until": "x >= 12",
        "shifted": "covariance(x - turns, 300 - 2 * won / x, by=x % 2)",
        "tied": "correlation(won if x > 12 else turns, turns, given=turns > 4)",
        "fixed": "correlation(won, x, given=x == 12)",
        "spread": "std(won - 20 * turns * turns)",
    }
    answers = compiled(Rules(limits=Limits(solver_states=60), **game))
    for name, truth in Rules(**game).solved().items():
        found = answers[name]
        assert (found.rows.keys(), found.undefined) == (truth.rows.keys(), truth.undefined), name
        for key, row in found.rows.items():
            true = truth.rows[key]
            assert abs(row.value - true.value) <= row.error + true.error < 1e-7, name
            if "scatter" in true.facts:
                assert -1e-9 <= row.facts["scatter"] - true.facts["scatter"] < 1e-3, name
    assert len(answers["shifted"].rows) == 2 and "never varies" in answers["fixed"].note


def test_a_reward_that_opens_a_turn_is_earned():
    rules = Rules(setup="x = d(2)\nwon = 1", turn="won += x", repeat="3", won="mean(won + x)")
    assert_near(compiled(rules)["won"], 7)


def test_a_counter_of_either_sign_and_many_outcomes_agree_with_fractions():
    rules = Rules(
        setup="x = 0\nys = [0, 0]\nwon = 0",
        turn="x += d(3)\nys[d(2) - 1] += d(2)\nwon += x % 3 - (side if ys[0] == 4 else 0)",
        params={"side": 0},
        repeat="12",
        spread="std(won, by=ys[0] > 9)",
        ratio="mean(max(ys) / x, given=x > 20)",
    )
    assert_agree(rules)
    rules.params["side"] = 5
    assert_agree(rules)


@pytest.mark.parametrize("read", ["turns > 0", "turns % 2 == 0 and turns >= 1"])
def test_a_return_time_is_a_fraction_as_turns_is_not_held_whole(read):
    rules = Rules(
        setup="x = 0", turn="x = (x + d([-1, 1])) % 6", until=f"{read} and x == 0", q="mean(turns)"
    )
    assert rules.solved()["q"].rows[()].fraction == "6"  # by Kac's formula


def test_a_loop_that_is_slow_to_fold_is_compiled(monkeypatch):
    """The problem of points: the one who needs n more wins takes at least n of n + n - 1 rounds."""
    monkeypatch.setattr(solver, "_MOST_LOOP_WORK", 1000)
    setup = """
        a, b = 80, 80
        while a > 0 and b > 0:
            if d(3) == 1:
                a -= 1
            else:
                b -= 1
    """
    rules = Rules(limits=Limits(solver_work=60_000), setup=setup, q="probability(a == 0)")
    truth = Fraction(sum(math.comb(159, k) * 2 ** (159 - k) for k in range(80, 160)), 3**159)
    row = compiled(rules)["q"].rows[()]
    assert abs(Fraction(row.value) - truth) <= row.error < 1e-9 * truth


def test_a_refusal_names_the_variables_to_blame():
    exact = compiled(walk(4000, 50, solver_states=100, solver_work=50_000))["top"]
    assert exact.method == "none"
    assert "limits.solver_states" in exact.note and "differ most in x (" in exact.note


def test_a_budget_stays_finite_after_it_refuses_endless_work():
    budget = Budget(Limits(solver_work=100))
    with pytest.raises(TooBigError):
        budget.spend(math.inf, "iterating")
    budget.allow(50)
    assert budget.left == 50


def test_exact_false_skips_the_solver():
    game = oddsmith.game(setup="x = d(6)", questions={"top": "mean(x)"}, exact=False)
    (row,) = game.solve().summary().to_dict("records")
    assert row["exact_method"] == "none" and "exact: false" in row["exact_note"]


def test_bicgstab_has_the_gamblers_ruin_inside_its_bound(monkeypatch):
    monkeypatch.setattr(residual, "_CHEAP", 0)
    monkeypatch.setattr(residual, "_FEWEST_STEPS", 0)
    monkeypatch.setattr(residual.ResidualSolver, "_factorized", None)
    assert_near(compiled(walk(100, 100))["top"], Fraction(1, 4))


def test_a_large_battle_is_handed_over_and_a_small_one_keeps_its_fraction():
    def battle(n):
        return Rules(
            {"n": n},
            setup="attackers = n\ndefenders = n",
            turn="""
                attack = highest(dice(min(3, attackers), 6), 2)
                defence = highest(dice(min(2, defenders), 6), 2)
                for pair in range(min(len(attack), len(defence))):
                    if attack[pair] > defence[pair]:
                        defenders -= 1
                    else:
                        attackers -= 1
            """,
            until="attackers == 0 or defenders == 0",
            held="probability(attackers == 0)",
        ).solved()["held"]

    assert battle(20).method == "fraction"
    assert battle(450).rows[()].value == pytest.approx(0.02040928100019862, rel=1e-11)  # by Storm


@pytest.mark.parametrize("seed", range(int(os.environ.get("ODDSMITH_GAMES", "1"))))
def test_generated_games_agree_with_fractions(seed, monkeypatch):
    monkeypatch.setattr(outcomes, "_FEW", 0)  # so that outcomes are lumped
    texts = generate(seed, size=3, draws=4, turns=3)
    texts["setup"] += "\ncounted = 1"
    if "turn" in texts:
        texts["turn"] += "\ncounted += abs(a) % 3"
    listed = "distribution(turns, a, b, flag, tag, xs[0])"
    assert_agree(Rules(PARAMS, **texts, listed=listed, spread="std(counted + a, by=flag)"))
