"""The functions and draws of reals: their accuracy, their fit, and their bits for ever."""

import hashlib
import math
import random
import struct
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from helpers import Rules
from scipy import stats

from oddsmith.errors import GameError
from oddsmith.ir.reals import FUNCTIONS, INVERTED_LAWS, unit
from oddsmith.questions.reals import applied, doubles, of_doubles
from oddsmith.questions.vectorize import EVERY_ROW


def scattered(pick, low, high):
    """Of any size from 2**low to 2**high. It uses no function of the platform's own."""
    return math.ldexp(1 + pick.random(), pick.randrange(low, high))


def signed(pick, low, high):
    return pick.choice([-1, 1]) * scattered(pick, low, high)


def near_quarter_turn(pick):
    return pick.randrange(1, 2 ** pick.randrange(1, 29)) * (math.pi / 2)


def power_operands(pick):
    if pick.random() < 0.5:
        return scattered(pick, -30, 30), pick.uniform(-30, 30)
    return 1 + signed(pick, -20, -19), signed(pick, 0, 27)


OPERANDS = {
    "sqrt": lambda r: [scattered(r, -1070, 1023)],
    "exp": lambda r: [r.choice([r.uniform(-745, 709), signed(r, -60, 3)])],
    "log": lambda r: [r.choice([scattered(r, -1070, 1023), 1 + signed(r, -52, -1)])],
    "sin": lambda r: [r.choice([signed(r, -40, 29), near_quarter_turn(r)])],
    "cos": lambda r: [r.choice([signed(r, -40, 29), near_quarter_turn(r)])],
    "real**": power_operands,
    "log_base": lambda r: [scattered(r, -99, 99), scattered(r, -5, 5)],
    "%": lambda r: [signed(r, -20, 20), signed(r, -20, 20)],
}
TRUTHS = {"real**": mpmath.power, "log_base": mpmath.log, "%": lambda a, b: a % b}


def operands_of(name, count=600):
    pick = random.Random(name)
    return [OPERANDS[name](pick) for _ in range(count)]


def units(count):
    """Half of them lie far out in a tail."""
    pick = random.Random(1)
    words = [pick.getrandbits(pick.choice([64, pick.randrange(1, 64)])) for _ in range(count)]
    return [unit(pick.choice([word, 2**64 - 1 - word])) for word in words]


@pytest.mark.parametrize("name", OPERANDS)
def test_each_function_is_within_one_ulp(name):
    with mpmath.workprec(200):
        for operands in operands_of(name):
            truth = (TRUTHS.get(name) or getattr(mpmath, name))(*map(mpmath.mpf, operands))
            assert abs(FUNCTIONS[name](*operands) - truth) <= math.ulp(float(truth)), operands


@pytest.mark.parametrize("name", OPERANDS)
def test_questions_get_the_interpreters_bits(name):
    rows = operands_of(name)
    vectors = [of_doubles(np.array(column)) for column in zip(*rows, strict=True)]
    found = doubles(applied(FUNCTIONS[name], vectors, EVERY_ROW))
    assert found.tobytes() == np.array([FUNCTIONS[name](*row) for row in rows]).tobytes()


def test_round_results_are_exact_and_zero_has_no_sign():
    power, log = FUNCTIONS["real**"], FUNCTIONS["log_base"]
    assert [log(10.0**n, 10.0) for n in range(23)] == list(range(23))
    assert [power(-3.0, float(n)) for n in range(33)] == [(-3) ** n for n in range(33)]
    assert (power(0.0, 0.0), power(27.0, 1 / 3), FUNCTIONS["//"](1.0, 0.1)) == (1, 3, 1.0 // 0.1)
    edges = [0.0, 1.0, -1.0, -0.25, 0.5, -2.0, 3.0, -1e-200, 1e-200, -800.0]
    for function in FUNCTIONS.values():
        for operands in (
            np.array(np.meshgrid(*[edges] * function.arity)).reshape(function.arity, -1).T
        ):
            try:
                result = function(*operands.tolist())
            except GameError:
                continue
            assert result or math.copysign(1, result) == 1, operands


def test_the_continuous_draws_invert_their_laws():
    with mpmath.workprec(120):
        for v in units(200):
            z = INVERTED_LAWS["normal"](v, 0.0, 1.0)
            assert abs(mpmath.ncdf(z) - v) / mpmath.npdf(z) <= 3e-15 * abs(z)
            wait = INVERTED_LAWS["exponential"](v, 1.0)
            assert abs(wait + mpmath.log(v)) <= math.ulp(wait)


@pytest.mark.parametrize("mean", [0.0, 1e-9, 0.7, 30.5, 199.9, 200.0, 5432.1, 1e6])
def test_a_poisson_draw_is_scipys_quantile(mean):
    pick = random.Random(2)
    vs = [unit(pick.getrandbits(64)) for _ in range(200 if mean < 1000 else 8)]
    found = [INVERTED_LAWS["poisson"](v, mean) for v in vs]
    assert found == stats.poisson.ppf(vs, mean).tolist()
    assert INVERTED_LAWS["poisson"](unit(2**64 - 1), mean) <= mean + 9 * mean**0.5 + 20


def test_the_bits_of_the_functions_and_draws_never_change():
    results = [FUNCTIONS[name](*row) for name in OPERANDS for row in operands_of(name, 200)]
    inputs = {"uniform": (-1.5, 0.7), "exponential": (0.3,), "normal": (0.1, 3.0)}
    results += [INVERTED_LAWS[law](v, *inputs[law]) for law in inputs for v in units(300)]
    results += [INVERTED_LAWS["poisson"](v, mean) for mean in (2.5, 250.5) for v in units(100)]
    digest = hashlib.sha256(struct.pack(f"<{len(results)}d", *results)).hexdigest()
    assert digest == "3b2d8699ee66fe21daa4c6d736ecce4773e99d8fe2b821ff01d68fb511f1370b"


LAWS = {
    "uniform(2, 5)": stats.uniform(2, 3),
    "exponential(4)": stats.expon(scale=4),
    "normal(170, 10)": stats.norm(170, 10),
    "poisson(3.5)": stats.poisson(3.5),
    "poisson(1000)": stats.poisson(1000),
    "binomial(20, 30%)": stats.binom(20, 0.3),
    "geometric(1 / 8)": stats.geom(1 / 8),
}


def drawing():
    names = [f"v{at}" for at in range(len(LAWS))]
    setup = "\n".join(f"{name} = {law}" for name, law in zip(names, LAWS, strict=True))
    return Rules(setup=setup, read=f"mean({' + '.join(names)})")


def test_a_seed_keeps_its_draws():
    reals, counts = [4.224325264823783, 10.877345899088713, 173.28553346217424], [0, 1012, 8, 1]
    assert drawing().interpreted(seed=1, count=1, first=4711) == [[0, *reals, *counts]]


def test_compiled_draws_fit_scipys_laws():
    """Each bound fails by chance once in a million times."""
    rules = drawing()
    rows = np.array(rules.compiled(seed=1, count=20_000))
    assert rows[:50].tolist() == rules.interpreted(seed=1, count=50)
    for law, column in zip(LAWS.values(), rows.T[1:], strict=True):
        points = law.ppf(np.linspace(0.001, 0.999, 200))
        seen = np.searchsorted(np.sort(column), points, side="right") / len(column)
        assert np.abs(seen - law.cdf(points)).max() < math.sqrt(math.log(2e6) / (2 * len(column)))


def test_counting_draws_are_chances_as_rolled():
    counted = Rules(setup="a = binomial(7, p)\nb = geometric(p)", params={"p": Fraction(1, 3)})
    rolled = Rules(
        setup="a = sum(chance(p) for _ in range(7))\nb = 1\nwhile not chance(p):\n  b += 1",
        params={"p": Fraction(1, 3)},
    )
    assert counted.interpreted(3, 50) == rolled.interpreted(3, 50)
