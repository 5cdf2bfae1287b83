"""The solver of best play, against published values and closed forms."""

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from helpers import Rules

from oddsmith.errors import GameError
from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.best import first_states, small, solve
from oddsmith.exact.best.improving import standings
from oddsmith.exact.best.small import SmallSpace
from oddsmith.exact.best.solve import best_play
from oddsmith.limits import Limits


def best(question, aim="maximize", limits=None, in_floats=False, **rules):
    game = Rules(q=question, **rules, **{aim: "q"}).game
    asked = game.objective.question
    return best_play(
        game.program, asked, aim == "maximize", {}, limits or Limits(), False, in_floats
    )


@pytest.mark.parametrize(
    ("fraction", "question", "rules"),
    [
        (  # the secretary problem: pass three of ten, then take the first who is best so far
            Fraction(3, 10) * sum(Fraction(1, k) for k in range(3, 10)),
            "probability(won)",
            dict(
                setup="""
                won = False
                for k in range(1, 11):
                    if d(k) == 1 and choose(["take", "pass"]) == "take":
                        won = chance(k / 10)
                        break
                """
            ),
        ),
        (  # paying 1 for each new roll of a d100: keep 87 or more
            Fraction(87 + 100, 2) - Fraction(86, 14),
            "mean(net)",
            dict(
                setup="""
                die, paid = d(100), 0
                while choose(["keep", "again"]) == "again":
                    paid += 1
                    die = d(100)
                net = die - paid
                """
            ),
        ),
        (  # three d6 reach 10 in 135 ways of 216, and passing only wastes a turn
            Fraction(135, 216),
            "probability(turns <= 3)",
            dict(setup="x = 0", turn="x += d(6) * choose([0, 1])", until="x >= 10"),
        ),
        (  # rolling both times gives the higher of two d6
            Fraction(161, 36),
            "mean(peak(x))",
            dict(setup="x = 0", turn="x = d(6) if choose([True, False]) else 0", repeat=2),
        ),
        (  # a run of 25 sixes, which no float method could wait for
            Fraction(6**26 - 6, 5),
            "mean(turns)",
            dict(
                aim="minimize",
                setup="run = 0",
                turn="run = run + 1 if d(choose([8, 6])) == 6 else 0",
                until="run == 25",
            ),
        ),
    ],
)
def test_fractions(fraction, question, rules):
    assert Fraction(best(question, **rules).exact.rows[()].fraction) == fraction


def test_a_pot_with_no_limit_is_cut_where_it_cannot_matter():
    """One turn of Pig is worth 492303203/60466176, by holding at 20."""
    found = best(
        "mean(pot)",
        setup="""
        pot = 0
        while choose(["hold", "roll"]) == "roll":
            die = d(6)
            pot = 0 if die == 1 else pot + die
            if die == 1:
                break
        """,
    )
    row, (rows,) = found.exact.rows[()], found.strategy.decisions
    assert abs(Fraction(row.value) - Fraction(492303203, 60466176)) <= row.error < 1e-9
    assert set(rows.keys[rows.choices == 1, 0]) == {0, *range(2, 20)}


@pytest.mark.parametrize("in_floats", [False, True])
def test_timid_play_in_a_long_fair_game(in_floats):
    """Every stake is as good, so the first is taken, and the walk lasts 30 * 70 turns."""
    found = best(
        "probability(x == 100)",
        in_floats=in_floats,
        setup="x = 30",
        turn="x += choose(range(1, min(x, 100 - x, 3) + 1)) * d([-1, 1])",
        until="x == 0 or x == 100",
    )
    row, (rows,) = found.exact.rows[()], found.strategy.decisions
    assert abs(row.value - 0.3) <= row.error < 1e-10
    assert (row.fraction is None) == in_floats
    assert not rows.choices.any()
    assert rows.visits.sum() == pytest.approx(2100, rel=1e-6)


def test_dice_whose_order_is_not_read_are_seen_sorted():
    found = best("mean(x)", setup="r = dice(4, 6)\nx = sum(highest(r, choose([1, 2])))")
    assert len(found.strategy.decisions[0]) == 126  # of 1,296 orders


def test_a_mean_with_no_bound_names_the_choice():
    with pytest.raises(GameError, match="as high as they like") as error:
        best("mean(turns)", setup="x = 0", turn="x = 1\nx = choose([0, d(6)])", until="x == 6")
    assert "choose" in error.value.place.text


def test_a_refusal_names_the_variable():
    with pytest.raises(TooBigError, match=r"states.*differ most in gold"):
        best(
            "mean(gold * gold)",
            limits=Limits(solver_states=2000),
            setup="gold = 0\nwhile choose([True, False]):\n    gold += 1",
        )


def test_bounds_hold_with_many_options():
    """Bold play is best in an unfair game (Dubins and Savage): from 1/4 it must win twice."""
    row = best(
        "probability(x == 40)",
        in_floats=True,
        setup="x = 10",
        turn="stake = choose(range(1, min(x, 40 - x) + 1))\nx += stake if chance(0.4) else -stake",
        until="x == 0 or x == 40",
    ).exact.rows[()]
    assert abs(Fraction(row.value) - Fraction(4, 25)) <= row.error < 1e-13


def test_a_large_game_leaves_a_long_fraction_to_floats(monkeypatch):
    turn = "lost = lost or chance(1 / choose([100, 101]))"
    rules = dict(aim="minimize", setup="lost = False", turn=turn, repeat=200)
    truth = 1 - Fraction(100, 101) ** 200
    assert Fraction(best("probability(lost)", **rules).exact.rows[()].fraction) == truth
    monkeypatch.setattr(SmallSpace, "is_small", False)
    row = best("probability(lost)", **rules).exact.rows[()]
    assert row.fraction is None
    assert abs(Fraction(row.value) - truth) <= row.error < 1e-12


@pytest.mark.parametrize(
    ("sides", "last", "is_skipped"),
    [(6, 10, False), (6, 400, True), (2, 400, False)],
    ids=["small", "large", "large, but only its first states matter"],
)
def test_the_kernel_cache_changes_only_whether_python_is_tried(
    sides, last, is_skipped, monkeypatch
):
    setup = f"""
    pot = 0
    while pot < {last} and choose(["hold", "roll"]) == "roll":
        pot += 1
        if d(sides) == 1:
            pot = 0
            break
    """
    found, tried = [], []
    for module in (small, first_states):
        monkeypatch.setattr(module, "MOST_RESULTS", 400)
    monkeypatch.setattr(solve, "SmallSpace", lambda *given: tried.append(1) or SmallSpace(*given))
    for is_cached in (False, True):
        monkeypatch.setattr(solve, "is_cached", lambda text, answer=is_cached: answer)
        play = best("mean(pot)", setup=setup.replace("sides", str(sides)))
        found.append((play.exact, play.strategy.in_order().digest))
    assert found[0] == found[1]
    assert len(tried) == 2 - is_skipped
    pot = sides - 1  # Rolling gains while the pot is lower.
    assert play.exact.rows[()].value == pytest.approx(pot * (pot / sides) ** pot)


def test_standings_tell_apart_fractions_that_floats_cannot():
    third, little = fmpq(1, 3), fmpq(1, 10**40)
    fractions = [third + little, fmpq(-2), third, fmpq(2, 6), third - little]
    rounded = np.array([1 / 3, -2, 1 / 3, 1 / 3, 1 / 3])
    assert standings(np.array(fractions, object), rounded).tolist() == [3, 0, 2, 2, 1]
