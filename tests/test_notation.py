"""Explosions on a threshold, single explosions and computed amounts, against icepool."""

from fractions import Fraction

import icepool
import pytest
from helpers import Rules

from oddsmith.errors import OddsmithError

D4, D6 = icepool.d(4), icepool.d(6)
FUDGE = icepool.Die([-1, 0, 1])


def chances(notation, read="sum(_xs)"):
    rules = Rules({"n": 2}, setup=f'_xs = dice("{notation}")\nx = {read}', q="distribution(x)")
    return {key[0]: row for key, row in rules.solved()["q"].rows.items()}


def assert_close(rows, die):
    for outcome in {*rows, *die.outcomes()}:
        found = rows[outcome].value if outcome in rows else 0
        assert found == pytest.approx(float(die.probability(outcome)), abs=1e-9), outcome


@pytest.mark.parametrize(
    ("notation", "die"),
    [
        ("3d6!o", 3 @ D6.explode(depth=1)),
        ("3d6 !O >= 4", 3 @ D6.explode([4, 5, 6], depth=1)),
        ("2d4!o>=1", 4 @ D4),
        ("2d4!>=5", 2 @ D4),
        ("3d6!!o>=5kh2", D6.explode([5, 6], depth=1).highest(3, 2)),
        ("2dF!o>=-{n - 2}", 2 @ FUDGE.explode([0, 1], depth=1)),
        ("{n + 2}d{3 * n}kh{max(n, 1)}", D6.highest(4, 2)),
        ("{d(n)}d6ro<={n // 2}", icepool.d(2) @ D6.reroll([1], depth=1)),
        ("2d4ro1!o>=3", 2 @ D4.reroll([1], depth=1).map({3: 3 + D4, 4: 4 + D4})),
    ],
)
def test_a_pool_that_ends_has_icepools_fractions(notation, die):
    found = {total: Fraction(row.fraction) for total, row in chances(notation).items()}
    assert found == {outcome: die.probability(outcome) for outcome in die.outcomes()}


@pytest.mark.parametrize("notation", ["2d6!>=5", "2d6!!>=5", "2d6!>={n + 3}"])
def test_a_total_that_explodes_on_several_faces(notation):
    assert_close(chances(notation), 2 @ D6.explode([5, 6], depth=25))


@pytest.mark.parametrize(("notation", "depth"), [("2d6!>=5", 22), ("2d6!o>=5", 1)])
def test_the_highest_of_the_added_dice(notation, depth):
    pools = D6.explode_to_pool(2, [5, 6], depth=depth)
    assert_close(chances(notation, "sum(highest(_xs, 2))"), pools.highest(2).sum())


@pytest.mark.parametrize(
    ("notation", "says"),
    [
        ("2d6!>=1", "every face explodes"),
        ("2d6!>={n - 1}", "every face explodes"),
        ("2d6!>4", "Write !>=9"),
        ("2d6!5", "Write !>=9"),
        ("{n / 3}d6", "{n / 3} in notation needs a whole number"),
        ("{n +}d6", "{n +} in notation: cannot read"),
        ("{m + 1}d6", "unknown name 'm'"),
    ],
)
def test_a_mistake_in_notation_is_named(notation, says):
    with pytest.raises(OddsmithError) as caught:
        Rules({"n": 2}, setup=f'y = 0\nx = roll("{notation}")').interpreted(1, 1)
    assert says in str(caught.value)
    assert caught.value.place.line == 2
