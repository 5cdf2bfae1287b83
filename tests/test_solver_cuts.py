"""Rare conditions and rare groups in endless games, against closed forms."""

from fractions import Fraction

import pytest
from helpers import Rules

from oddsmith.exact.magnitude import Magnitudes
from oddsmith.ir.nodes import Op, Var
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.types import WHOLE
from oddsmith.limits import Limits

F = Fraction
SIX = {"setup": "wait = 0", "turn": "wait = d(6)", "until": "wait == 6"}


def answer(question, game=SIX):
    return Rules(**game, q=question).solved()["q"]


def assert_holds(row, truth):
    assert abs(F(row.value) - truth) <= row.error <= 1.001e-9 * truth


def more_turns(count):
    """The wait has no memory, so this is the chance of that many more turns from any point."""
    return F(5, 6) ** (count - 1) / 6


@pytest.mark.parametrize("played", [100, 270, 400, 4000])
def test_a_distribution_given_a_long_wait(played):
    rows = answer(f"distribution(turns, given=turns > {played})").rows
    assert list(rows) == [(played + count,) for count in range(1, len(rows) + 1)]
    assert 1e-20 < more_turns(len(rows)) < 1e-12
    for (turns,), row in rows.items():
        assert_holds(row, more_turns(turns - played))


@pytest.mark.parametrize("played", [270, 400, 3700])
def test_single_numbers_given_a_long_wait(played):
    given = f"given=turns > {played}"
    solved = Rules(
        **SIX,
        even=f"probability(turns % 2 == 0, {given})",
        average=f"mean(turns, {given})",
        spread=f"std(turns, {given})",
        late=f"quantile(turns, 0.95, {given})",
    ).solved()
    even, average, spread, late = (exact.rows[()] for exact in solved.values())
    assert_holds(even, F(5, 11))
    assert_holds(average, played + 6)
    assert_holds(late, played + 17)
    assert (F(spread.value) - F(spread.error)) ** 2 < 30 < (F(spread.value) + F(spread.error)) ** 2
    assert spread.error < 1e-9


@pytest.mark.parametrize("group", ["turns > 400", "min((turns - 1) // 400, 1)", "turns > 700"])
def test_a_group_beyond_the_first_cut(group):
    played = 700 if "700" in group else 400
    solved = Rules(
        **SIX, average=f"mean(turns, by={group})", parity=f"distribution(turns % 2, by={group})"
    ).solved()
    assert_holds(solved["average"].rows[1,], played + 6)
    assert_holds(solved["parity"].rows[1, 0], F(5, 11))
    assert len(solved["average"].rows) == 2


def test_groups_given_a_long_wait():
    rows = answer("mean(turns, given=turns > 900, by=turns % 2)").rows
    assert_holds(rows[0,], 900 + F(72, 11))
    assert_holds(rows[1,], 899 + F(72, 11))


def test_endless_groups_keep_their_digits():
    game = SIX | {"setup": "wait = 0\nprize = d(4)"}
    rows = answer("mean(prize, by=turns)", game).rows
    assert list(rows) == [(turns,) for turns in range(1, len(rows) + 1)]
    assert more_turns(len(rows)) < 1e-12
    for row in rows.values():
        assert_holds(row, F(5, 2))


@pytest.mark.parametrize(
    "setup",
    ['x = roll("1d6!")', "x = 1\nwhile d(6) < 6:\n    x += 1"],
    ids=["an explosion", "a loop"],
)
def test_other_tails_are_cut_by_the_condition(setup):
    rows = answer("distribution(x, given=x > 600)", {"setup": setup}).rows
    assert_holds(rows[601,], F(1, 6))
    assert sum(row.value for row in rows.values()) == pytest.approx(1, abs=1e-10)


def test_a_rare_condition_leaves_other_tables_as_they_are():
    plain = "distribution(turns)"
    solved = Rules(**SIX, rare="distribution(turns, given=turns > 400)", q=plain).solved()
    assert solved["q"] == answer(plain)


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_has_a_bound(name):
    x = Var(WHOLE, "x")
    assert Magnitudes({}, Limits()).bits(Op(WHOLE, name, (x, x)), {}) >= 64


def test_an_unknown_operation_fails_by_name():
    with pytest.raises(NotImplementedError, match="tower"):
        Magnitudes({}, Limits()).bits(Op(WHOLE, "tower", (Var(WHOLE, "x"),)), {})
