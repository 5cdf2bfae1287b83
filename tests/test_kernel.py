"""The kernel at its edges: errors, limits, large numbers, long lists and walks."""

from fractions import Fraction

import pytest
from helpers import Rules

from oddsmith.codegen import simd
from oddsmith.codegen.lower import lower
from oddsmith.errors import GameError
from oddsmith.ir.types import Table
from oddsmith.limits import Limits
from oddsmith.results.audit.games import Recorder

SMALL = Limits(turns=500, loop_steps=2000, list_length=300)
FAULTS = """
x = 1
xs = [1, 2]
if d(40) == 1:
    if case == 0:
        x = 5 // (x - 1)
    elif case == 1:
        x = xs[x + 1]
    elif case == 2:
        x = chance(x + 1)
    elif case == 3:
        x = d(x - 1)
    elif case == 4:
        x = table[x]
    elif case == 5:
        x = sum(draw(x + 2, xs))
    elif case == 6:
        x = len(xs * (200 * x))
    elif case == 7:
        while True:
            pass
    elif case == 8:
        x = 1 // (case - 8)
    elif case == 9:
        x = roll("1d{x}!")
"""
MESSAGES = [
    *("division by zero", "out of range", "from 0 to 1", "sides, not 0", "no key 1", "deck of 2"),
    *("limits.list_length", "limits.loop_steps", "division by zero", "never stops"),
    *("overflow", "limits.turns", "room for"),
]


@pytest.mark.parametrize(("case", "message"), list(enumerate(MESSAGES)))
def test_an_error_names_the_lowest_failing_trial(case, message):
    turn = "x *= 2\nif case == 12:\n    xs += [1]\nif case >= 11:\n    x = 1"
    rules = Rules(
        {"case": case, "table": Table({2: 3})},
        SMALL,
        setup=FAULTS + "stuck = case >= 10 and d(40) == 1",
        turn=turn,
        until="not stuck",
    )
    recorder = Recorder(rules.recipe, 5)
    first = next(game for game in map(recorder.record, range(1000)) if game.error)
    assert first.trial > 0
    assert rules.compiled(5, first.trial) == rules.interpreted(
        5, first.trial
    )  # later lanes are silent
    with pytest.raises(GameError, match=message) as caught:
        rules.compiled(5, 1000)
    assert f"seed 5, trial {first.trial} with case={case}" in str(caught.value)
    assert str(caught.value) == str(first.error)
    assert caught.value.place.line


@pytest.mark.parametrize("rng", ["philox-sfc64", "numpy-legacy"])
def test_trials_beyond_the_kernel_go_to_the_interpreter(rng):
    rules = Rules(
        rng=rng,
        setup="x = d(6)\nbig = pick([2**40, 2**41])",
        turn="if d(30) == 1:\n    x = 2**63 - 1 - d(4)\nx = x // 3 + len(dice(d(100), 2))",
        until="turns > x % 5",
    )
    assert rules.compiled(3, 200) == rules.interpreted(3, 200)
    assert rules.player.interpreted > 0
    recorder = Recorder(rules.recipe, 3)
    walks = [row for trial in range(50) for row in recorder.record(trial).rows("walks")]
    assert rules.compiled(3, 50, kind="walks") == walks


def test_long_lists_and_every_modifier():
    rules = Rules(
        setup="""
        _many = dice(60 + d(40), 50)
        kinds = len(set(_many))
        middle = sorted(_many)[30]
        best = highest(_many, 3)
        plain = roll("5d4rr<=2!dl2") + roll("3dFro-1!!kl2") * roll("2d%dh")
        """
    )
    assert rules.compiled(9, 300) == rules.interpreted(9, 300)
    assert rules.player.interpreted == 0


@pytest.mark.parametrize(
    ("p", "hits"), [(0, 0), (1, 64), (Fraction(1, 10**30), 0), (1 - Fraction(1, 10**30), 64)]
)
def test_certain_chances_still_take_their_word(p, hits):
    rules = Rules({"p": p}, setup="hit = chance(p)\nafter = d(1000)")
    rows = rules.compiled(1, 64)
    assert sum(hit for _, hit, _ in rows) == hits
    assert [row[2] for row in rows] == [
        row[2] for row in Rules(setup="a = d(2)\nb = d(1000)").interpreted(1, 64)
    ]


def test_one_kernel_serves_a_sweep_and_holds_none_of_the_users_text():
    sources = {
        simd.print_kernel(
            lower(
                Rules({"players": n}, setup='chips = [3] * players\nsecret = "label"').game.program
            )
        ).text
        for n in (2, 5)
    }
    assert len(sources) == 1
    assert not any(word in next(iter(sources)) for word in ("players", "chips", "secret", "label"))


def test_compacted_trials_keep_their_rolls_and_their_steps():
    turn = "while d(3) > 1:\n    x += 1\nx += d(5) - 3\nif turns > most:\n    x //= 0"
    game = dict(setup="x = d(4)", turn=turn, until="x % 11 == 0")
    rules = Rules({"most": 10**6}, **game)
    for count in (1, 8, 9, 1003):
        assert rules.compiled(4, count) == rules.interpreted(4, count)
    for failing in (
        Rules({"most": 50}, **game),
        Rules({"most": 10**6}, Limits(loop_steps=170), **game),
    ):
        first = next(
            game for game in map(Recorder(failing.recipe, 4).record, range(5000)) if game.error
        )
        with pytest.raises(GameError) as caught:
            failing.compiled(4, 5000)
        assert first.trial > 8 and str(caught.value) == str(first.error)
