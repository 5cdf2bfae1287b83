"""Games that are out of reach without reshaping, against closed forms and published values."""

from fractions import Fraction
from math import comb, factorial

import icepool
import pytest
from cases import CASES, case, check_answers
from helpers import Rules


@pytest.mark.parametrize("name", sorted(p.stem for p in (CASES / "reshaped").glob("*.yaml")))
def test_a_case_has_its_known_answer(name):
    check_answers("reshaped", name, case("reshaped", name).solve())


def harmonic(n):
    return sum(Fraction(1, k) for k in range(1, n + 1))


def wait_for_packs(n, size):
    """By inclusion and exclusion over the stickers that are still missing."""
    misses = (Fraction(comb(n - k, size), comb(n, size)) for k in range(1, n + 1))
    return sum((-1) ** k * comb(n, k + 1) / (1 - miss) for k, miss in enumerate(misses))


HONOURS = "def honours(hand):\n  n = 0\n  for c in hand:\n    if c % 13 > 8: n += 1\n  return n"
ACES = 'cards = draw(52, {"ace": 4, "other": 48})\n'
GAMES = {
    "an ace in each hand": (
        {"setup": ACES + 'x = max(cards[p::4].count("ace") for p in range(4)) == 1'},
        Fraction(13**4, comb(52, 4)),
    ),
    "hands scored by a function": (
        {
            "functions": HONOURS,
            "setup": "deck = list(range(52))\ncards = draw(26, deck)\n"
            "x = honours(cards[:13]) + honours(cards[13:]) == 8",
        },
        Fraction(comb(16, 8) * comb(36, 18), comb(52, 26)),
    ),
    "slices dealt from a pile": (
        {"setup": "deck = {1: 24, 0: 36}\nxs = deal(20, deck)\nx = sum(xs[:7]) * sum(xs[7:])"},
        Fraction(7 * 13 * 24 * 23, 60 * 59),
    ),
    "the first ace": ({"setup": ACES + 'x = cards.index("ace")'}, Fraction(48, 5)),
    "popping to an ace": (
        {"setup": ACES + 'x = 0\nwhile cards.pop() != "ace": x += 1'},
        Fraction(48, 5),
    ),
    "no card in its place": (
        {"setup": "xs = draw(8, list(range(8)))\nx = sum(i == c for i, c in enumerate(xs)) == 0"},
        sum(Fraction((-1) ** k, factorial(k)) for k in range(9)),
    ),
    "pools side by side": (
        {"setup": "a = dice(10, 6)\nb = dice(10, 6)\nx = sum(v > w for v, w in zip(a, b))"},
        Fraction(25, 6),
    ),
    "a pool rerolled by a comprehension": (
        {
            "setup": "xs = [d(6) if v == 1 else v for v in dice(12, 6)]\n"
            "x = len([v for v in xs if v > 3])"
        },
        7,
    ),
    "one item of a built list": ({"setup": "x = [roll('3d6') for _ in range(10)][3]"}, 10.5),
    "a branching process": (
        {"setup": "x = 1", "turn": "x = sum(dice(x, 4))", "repeat": 5},
        Fraction(5, 2) ** 5,
    ),
    "tallies of coupons": (
        {
            "setup": "have = [0] * 30\nx = 0",
            "turn": "have[d(30) - 1] += 1",
            "until": "min(have) > 0",
            "q": "mean(turns)",
        },
        30 * harmonic(30),
    ),
    "packs of stickers": (
        {
            "setup": "seen = [False] * 30",
            "turn": "for c in draw(5, list(range(30))): seen[c] = True",
            "until": "all(seen)",
            "q": "mean(turns)",
        },
        wait_for_packs(30, 5),
    ),
}


def exact(texts):
    (row,) = Rules(**{"q": "mean(x)"} | texts).solved()["q"].rows.values()
    return Fraction(row.fraction)


@pytest.mark.parametrize("name", GAMES)
def test_a_game_keeps_its_fraction(name):
    texts, expected = GAMES[name]
    assert exact(texts) == expected


def test_sorted_pools_are_compared_rank_by_rank():
    setup = "a = sorted(dice(7, 6))\nb = sorted(dice(7, 6))\nx = sum(v > w for v, w in zip(a, b))"
    ranks = [icepool.d6.pool(7)[at] for at in range(7)]
    assert exact({"setup": setup}) == sum((rank > rank).probability(True) for rank in ranks)
