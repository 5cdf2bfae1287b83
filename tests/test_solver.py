"""The solver against closed forms and published values."""

from fractions import Fraction
from math import comb, factorial

import numpy as np
import pytest
from helpers import Rules

from oddsmith.ir.types import Table

F = Fraction
SIX = {"setup": "hit = False", "turn": "hit = d(6) == 6", "until": "hit"}
COIN = SIX | {"turn": "hit = d(2) == 1"}
CASES = {
    "the highest two of 5, 3, 3": (dict(setup="x = sum(highest([5, 3, 3], 2))", q="mean(x)"), 8),
    "no dice": (dict(setup='x = roll("0d6")', q="mean(x)"), 0),
    "reroll once": (dict(setup='x = roll("1d6ro<=2")', q="mean(x)"), F(25, 6)),
    "reroll until it passes": (dict(setup='x = roll("1d6rr<=2")', q="mean(x)"), F(9, 2)),
    "floor division": (
        dict(setup="x = 5 - 7 // 2\ny = -7 // 2", q="probability(x == 2 and y == -4)"),
        1,
    ),
    "dice keep their order": (dict(setup="a, b = dice(2, 6)", q="probability(a < b)"), F(5, 12)),
    "one roll is one value": (
        dict(setup="r = d(20)", q="probability(r >= 7 and r >= 7)"),
        F(7, 10),
    ),
    "one attacker against two": (
        dict(setup="won = d(6) > max(dice(2, 6))", q="probability(won)"),
        F(55, 216),
    ),
    "25 sixes in a row": (
        dict(
            setup="run = 0",
            turn="run = run + 1 if d(6) == 6 else 0",
            until="run == 25",
            q="mean(turns)",
        ),
        F(6**26 - 6, 5),
    ),
    "players in a list": (  # a three-player ruin lasts 3abc / (a + b + c) bets
        dict(
            params={"start": (2, 3, 4)},
            setup="chips = start",
            turn="giver, taker = draw(2, [0, 1, 2])\nchips[giver] -= 1\nchips[taker] += 1",
            until="0 in chips",
            q="mean(turns)",
        ),
        F(3 * 2 * 3 * 4, 9),
    ),
    "sets collected": (
        dict(setup="have = [0] * 6", turn="have[d(6) - 1] = 1", until="all(have)", q="mean(turns)"),
        sum(F(6, k) for k in range(1, 7)),
    ),
    "a conditional length": (  # the wait for a six, given that every roll was even
        dict(
            setup="six = False\neven = True",
            turn="r = d(6)\nsix = r == 6\neven = even and r % 2 == 0",
            until="six",
            q="mean(turns, given=even)",
        ),
        F(3, 2),
    ),
    "an ordered deal": (  # derangements
        dict(
            setup="hats = draw(6, list(range(6)))",
            q="probability(all(hats[i] != i for i in range(6)))",
        ),
        sum(F((-1) ** k, factorial(k)) for k in range(7)),
    ),
    "the first cards of a long deal": (
        dict(
            setup="_deck = draw(52, list(range(13)) * 4)\npair = _deck[0] == _deck[1]",
            q="probability(pair)",
        ),
        F(3, 51),
    ),
    "a quantile of the wait": (SIX | dict(q="quantile(turns, 0.95)"), 17),
    "a median wait that is met exactly": (COIN | dict(q="quantile(turns, 0.5)"), 1),
    "five of a suit from numbered cards": (
        dict(
            setup="hand = draw(5, list(range(52)))\nsuits = [c // 13 for c in hand]",
            q="probability(len(set(suits)) == 1)",
        ),
        F(4 * comb(13, 5), comb(52, 5)),
    ),
    "a quick end": (SIX | dict(q="probability(turns <= 3)"), F(91, 216)),
    "a cost for each turn": (SIX | dict(q="mean(10 - turns / 2)"), 7),
    "the spread of a wait": (
        dict(setup="x = 0", turn="x = chance(3 / 4)", until="x", q="std(turns)"),
        F(2, 3),
    ),
    "weather": (
        dict(
            params={"next": ((9, 1), (5, 5))},
            setup="sky = 0",
            turn="sky = pick(next[sky])",
            repeat=30,
            q="mean(sky)",
        ),
        (1 - F(2, 5) ** 30) / 6,
    ),
    "a loop over many dice": (
        dict(
            setup="hits = 0\nfor face in dice(30, 6):\n    hits += face > 4",
            q="probability(hits == 10)",
        ),
        comb(30, 10) * F(2**20, 3**30),
    ),
    "a long sum": (dict(setup="x = " + " + ".join(["d(20)"] * 12), q="mean(x)"), 126),
    "a pool in the state, read by a question": (
        dict(setup="goal = d(6)\npool = dice(40, 6)", q="mean(pool.count(goal))"),
        F(40, 6),
    ),
    "a variable that changes after the roll": (
        dict(
            setup="goal = 1\n_p = dice(3, 6)\ngoal = max(_p)\nn = _p.count(goal)",
            q="probability(n == 3)",
        ),
        F(1, 36),
    ),
    "a pool read by the length of the game": (
        dict(
            setup="pool = dice(3, 6)\nx = 0", turn="x = d(6)", repeat=2, q="mean(pool.count(turns))"
        ),
        F(1, 2),
    ),
    "a number to keep that is guarded": (
        dict(
            setup="k = d(3) - 2\n_p = dice(2, 6)\nx = sum(highest(_p, k)) if k > 0 else sum(_p)",
            q="mean(x)",
        ),
        (7 + 7 + F(161, 36)) / 3,
    ),
    "an overflow that is guarded": (
        dict(
            setup="x = d([1, 2**40])\nfor _ in range(1):\n    y = x\n    if x > 1:\n        break\n"
            "    x = x * y + d(6)",
            q="mean(x)",
        ),
        (2**40 + F(9, 2)) / 2,
    ),
    "a bridge hand without an ace": (
        dict(
            params={"deck": Table({"ace": 4, "other": 48})},
            setup='none = "ace" not in draw(13, deck)',
            q="probability(none)",
        ),
        F(comb(48, 13), comb(52, 13)),
    ),
    "a median that is met exactly": (dict(setup="x = d(4)", q="quantile(x, 0.5)"), 2),
}


@pytest.mark.parametrize(("game", "expected"), CASES.values(), ids=CASES)
def test_fractions(game, expected):
    exact = Rules(**game).solved()["q"]
    assert (exact.method, exact.rows[()].fraction) == ("fraction", str(F(expected)))


ENDLESS = {
    "an exploding die": (dict(setup='x = roll("1d6!")', q="mean(x)"), F(21, 5)),
    "deep in its tail": (dict(setup='x = roll("1d6!")', q="probability(x > 300)"), F(1, 6**50)),
    "a counter": (dict(setup="n = 1\nwhile d(6) < 6:\n    n += 1", q="mean(n * n)"), 66),
    "an even wait": (SIX | dict(q="probability(turns % 2 == 0)"), F(5, 11)),
    "a capped prize": (COIN | dict(q="mean(min(2 ** turns, 1024))"), 11),
    "a discounted prize": (COIN | dict(q="mean(0.9 ** turns)"), F(9, 11)),
    "a long wait": (SIX | dict(turn="hit = d(10000) == 1", q="quantile(turns, 0.5)"), 6932),
    "fractions too long to afford": (
        dict(setup="x = 0", turn="x = x != chance(0.000137)", repeat=20_000, q="probability(x)"),
        (1 - (1 - 2 * F(137, 10**6)) ** 20_000) / 2,
    ),
}


@pytest.mark.parametrize(("game", "expected"), ENDLESS.values(), ids=ENDLESS)
def test_floats_keep_within_their_bound(game, expected):
    exact = Rules(**game).solved()["q"]
    row = exact.rows[()]
    assert (exact.method, row.fraction) == ("float", None)
    assert abs(F(row.value) - expected) <= row.error <= 1e-9 * expected


def test_the_bound_on_a_tail_knows_the_size_of_a_comprehension_variable():
    question = "mean(sum(v * v * v * (x > 2200) for v in big))"
    exact = Rules({"big": (10**100,)}, setup='x = roll("1d6!")', q=question).solved()["q"]
    assert exact.method == "none"  # the mean is over 1e14, all from beyond the deepest cut


def test_a_question_of_order_does_not_share_a_sorted_hand():
    game = dict(setup="hand = [0] * 3", turn="hand = dice(3, 6)", repeat=1)
    solved = Rules(**game, total="mean(sum(hand))", last="mean(hand[-1])").solved()
    assert [exact.rows[()].fraction for exact in solved.values()] == ["21/2", "7/2"]


def test_rounded_elimination_does_not_cancel():
    game = dict(
        setup="bank = 1000",
        turn="bank += 1 if chance(0.473113000000001) else -1",
        until="bank in [0, 2000]",
    )
    exact = Rules(**game, q="probability(bank == 2000)").solved()["q"]
    expected = 1 / (1 + F(526_886_999_999_999, 473_113_000_000_001) ** 1000)
    assert exact.method == "float"
    assert abs(F(exact.rows[()].value) - expected) <= exact.rows[()].error < 1e-12 * expected


def test_explosions_add_dice_or_add_to_a_die():
    apart, together = (
        Rules(setup=f'x = roll("2d6{e}kh1")', q="distribution(x)").solved()["q"]
        for e in ("!", "!!")
    )
    assert max(apart.rows) == (6,) < max(together.rows)


def test_a_param_is_unchanged_by_its_copy():
    rules = Rules({"start": (4, 4)}, setup="deck = start\ndeck[0] -= 1")
    assert rules.interpreted(1, 3) == rules.compiled(1, 3) == [[0, 3, 4]] * 3


def test_ways_are_counted_before_conditioning():
    setup = "low, middle, high = sorted(dice(3, 6))\ntotal = low + middle + high"
    exact = Rules(setup=setup, q="distribution(low, middle, high, given=total == 10)").solved()["q"]
    assert [(row.ways, row.out_of) for row in exact.rows.values()] == [
        (n, 27) for n in (6, 6, 3, 6, 3, 3)
    ]


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        (dict(setup="x = d(10**9)", q="mean(x)"), "limits.solver_states"),
        (
            dict(setup="x = dice(40, 6)", q="mean(sum(x[i] * x[x[i]] for i in range(40)))"),
            "Too big",
        ),
        (
            dict(setup="x = d(2)", turn="x += 0", until="x == 1", q="mean(turns)"),
            "may never end (chance 0.5)",
        ),
        (dict(setup="x = 6 // (d(6) - 1)", q="mean(x)"), "division by zero"),
        (dict(setup="x = 0", turn="x = d(2) - 1", until="x", q="mean(2**turns)"), "no bound"),
        (dict(setup="x = d(6)", q="mean(x, given=x > 6)"), "No game meets"),
        (dict(setup='x = roll("1d6!")', q="mean(x, given=x > 10**4)"), "found no game"),
        (dict(setup="k = d(2) - 2\nx = sum(highest(dice(2, 6), k))", q="mean(x)"), "be negative"),
    ],
)
def test_no_answer_comes_with_its_reason(game, reason):
    exact = Rules(**game).solved()["q"]
    assert (exact.method, exact.rows) == ("none", {})
    assert reason in exact.note


def test_an_error_too_rare_to_simulate_is_noted():
    exact = Rules(
        setup="x = d(2)\nif chance(1e-15):\n    x = 1 // (x - x)", q="probability(x == 1)"
    ).solved()["q"]
    assert "chance 1e-15" in exact.note and "1 // (x - x)" in exact.note
    assert exact.rows[()].value == 0.5 and exact.rows[()].error >= 1e-15


def test_a_rare_error_leaves_the_groups_of_a_distribution():
    setup = "x = d(2)\ny = d(2)\nif chance(1e-7):\n    x = 1 // (x - x)"
    exact = Rules(setup=setup, q="distribution(x, by=y)").solved()["q"]
    assert [row.value for row in exact.rows.values()] == [0.5] * 4


def test_a_refusal_holds_its_own_help():
    note = Rules(setup="x = d(10**9)", q="mean(x)").solved()["q"].note
    assert "config/config.yaml" in note and "cap a counter" in note and "docs/" not in note


def test_the_moments_of_turns_in_a_very_long_repeat():
    """The wait for a rare event, cut off at `last`, is a truncated geometric."""
    last = 10**6
    found = Rules(
        setup="x = 0",
        turn="x = 3 if chance(1 / 1000000) else (x + d(2)) % 3",
        until="x == 3",
        repeat=last,
        mean="mean(2 * turns + 1)",
        spread="std(turns)",
        cut_off="mean(turns, given=x != 3)",
    ).solved()
    before = np.arange(last)
    goes_on = np.exp(before * np.log1p(-1e-6))
    mean, square = goes_on.sum(), ((2 * before + 1) * goes_on).sum()
    truths = {"mean": 2 * mean + 1, "spread": (square - mean**2) ** 0.5, "cut_off": last}
    for name, truth in truths.items():
        assert found[name].rows[()].value == pytest.approx(truth, rel=1e-11)
