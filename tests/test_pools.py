"""Pools and notation, against icepool."""

import random
from fractions import Fraction

import icepool
import pytest
from helpers import Rules
from icepool import d


def distribution(setup):
    exact = Rules(setup=setup, q="distribution(x)").solved()["q"]
    return {key[0]: Fraction(row.fraction or row.value) for key, row in exact.rows.items()}


def chances(die):
    return {value: Fraction(ways, die.denominator()) for value, ways in die.items() if ways}


READINGS = [
    ("sum(_p)", sum),
    ("sum(highest(_p, 2))", lambda p: sum(p[-2:])),
    ("sum(lowest(highest(_p, 3), 2))", lambda p: sum(p[-3:][:2])),
    ("sum(sorted(_p)[1:-1])", lambda p: sum(p[1:-1])),
    ("max(_p) - min(_p)", lambda p: p[-1] - p[0]),
    ("sum(v >= 3 for v in _p) - _p.count(1)", lambda p: sum(v >= 3 for v in p) - p.count(1)),
    ("len(set(_p))", lambda p: len(set(p))),
    ("len(set(highest(_p, 3))) + sum(_p)", lambda p: len(set(p[-3:])) + sum(p)),
    ("matches(_p)[0] * 10 + (2 in _p)", lambda p: max(map(p.count, p)) * 10 + (2 in p)),
    ("all(v > 1 for v in _p) + 0", lambda p: int(p[0] > 1)),
    ("lowest(_p, 2)[1]", lambda p: p[1]),
    ("len([v for v in _p if v % 2])", lambda p: sum(v % 2 for v in p)),
    ("max(_p.count(v) * v for v in range(7))", lambda p: max(p.count(v) * v for v in range(7))),
    ("len(set(v // 2 for v in _p))", lambda p: len({v // 2 for v in p})),
    ("sum(12 // v for v in _p)", lambda p: sum(12 // v for v in p)),
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("text", "reading"), READINGS, ids=[text for text, _ in READINGS])
def test_generated_pools(seed, text, reading):
    rng = random.Random(f"{seed}{text}")
    faces = {
        face: rng.randint(1, 1 + seed // 2) for face in rng.sample(range(1, 7), rng.randint(4, 6))
    }
    count = rng.randint(2, 4)
    pool = icepool.Deck(faces).deal(count) if seed % 2 else icepool.Die(faces).pool(count)
    setup = f"_p = {'draw' if seed % 2 else 'dice'}({count}, {faces})\nx = {text}"
    assert distribution(setup) == chances(pool.expand().map(reading, star=False))


@pytest.mark.parametrize(
    ("notation", "die"),
    [
        ("4D6 KH3 + 2", d(6).highest(4, 3) + 2),
        ("5d8dh2", d(8).lowest(5, 3)),
        ("5d8dl", d(8).highest(5, 4)),
        ("20d6kl7", d(6).lowest(20, 7)),
        ("4dF", 4 @ icepool.Die([-1, 0, 1])),
        ("d% - 2*(d4+1)", d(100) - 2 * (d(4) + 1)),
        ("3d6ro<=2kh2", d(6).reroll([1, 2], depth=1).highest(3, 2)),
        ("2d6rr>=5", 2 @ d(4)),
        ("0d6", icepool.Die([0])),
        ("1d4+1d6+1d8+1d10+1d12+1d20+2d20+3d20", d(4) + d(6) + d(8) + d(10) + d(12) + 6 @ d(20)),
    ],
)
def test_notation(notation, die):
    assert distribution(f'x = roll("{notation}")') == chances(die)


def exploded(first, sides):
    """One die as the tuple of dice that it adds, cut far below the tolerance of the test."""
    tail = d(sides).map(lambda face: (face,), star=False)
    for _ in range(14):
        tail = d(sides).map(
            lambda face, t=tail: (
                t.map(lambda r: (face, *r), star=False) if face == sides else (face,)
            ),
            star=False,
        )
    return first.map(
        lambda face: tail.map(lambda r: (face, *r), star=False) if face == sides else (face,),
        star=False,
    )


def best_two(chain):
    return icepool.map(lambda a, b: sum(sorted(a + b)[-2:]), chain, chain, star=False)


@pytest.mark.parametrize(
    ("notation", "die"),
    [
        ("3d6!", 3 @ d(6).explode(depth=20)),
        ("3d6!!kh2", d(6).explode(depth=20).highest(3, 2)),
        ("2d6!kh2", best_two(exploded(d(6), 6))),
        ("2d6ro1!kh2", best_two(exploded(d(6).reroll([1], depth=1), 6))),
    ],
)
def test_explosions(notation, die):
    ours, theirs = distribution(f'x = roll("{notation}")'), chances(die)
    likely = {value: float(chance) for value, chance in theirs.items() if chance > 1e-9}
    assert {value: float(ours[value]) for value in likely} == pytest.approx(likely, rel=1e-9)
    assert sum(ours.values()) == pytest.approx(1, abs=1e-11)
