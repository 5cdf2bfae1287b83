"""Kernels, the interpreter and the tables agree to the bit on generated games with reals."""

import os
from fractions import Fraction

import numpy as np
import pytest
from emulated import emulated
from generated_reals import RealGame
from helpers import Rules

from oddsmith.codegen import compiler
from oddsmith.ir.evaluate import Evaluator
from oddsmith.questions.outcomes import OutcomeReader, OutcomeRows
from oddsmith.simulate import kernel
from oddsmith.simulate.player import Player
from oddsmith.simulate.stream import open_stream

GAMES = int(os.environ.get("ODDSMITH_GAMES", 6))
COMPILED_GAMES = GAMES // 6  # Each takes seconds to compile.


def agree(rules, count, is_scalar=False):
    found, wanted = rules.compiled(5, count, is_scalar=is_scalar), rules.interpreted(5, count)
    assert np.array(found).tobytes() == np.array(wanted).tobytes()
    assert rules.player.interpreted == 0


@pytest.mark.parametrize("seed", range(GAMES))
def test_lowered_games_and_their_questions(seed, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)
    rng = "numpy-legacy" if seed % 6 == 5 else "philox-sfc64"
    rules = Rules(rng=rng, **RealGame(seed).rules())
    agree(rules, 16, is_scalar=seed % 3 == 2)
    game, question = rules.game, rules.game.questions["asked"]
    slots = {
        name: at for at, name in enumerate(["turns", *(p.var.name for p in game.program.state)])
    }
    value = Evaluator({}, rules.limits, slots, exact=True).compile(question.values[0])
    games = map(rules.interpreter(open_stream(rng, 5)).play, range(16))
    values = [Fraction(value([turns, *state.values()])) for turns, state in games]
    reader = OutcomeReader(question, game.program, {}, rules.limits)
    (batch,) = Player(rules.recipe, 5).outcomes(0, 16)
    sums = question.tally(reader.read(OutcomeRows(batch, reader.columns), 5))[()].sums
    assert sums == [sum((x * question.unit // 1) ** power for x in values) for power in (1, 2)]


@pytest.fixture(params=["host", "generic"])
def processor(request, monkeypatch):
    """A generic one has neither AVX2 nor FMA."""
    if request.param != "host":
        monkeypatch.setenv("NUMBA_CPU_NAME", request.param)
        assert compiler.processor() == {"cpu": "generic", "features": ""}
        monkeypatch.setattr(kernel, "compiled", compiler.compile_or_load)


@pytest.mark.parametrize("seed", range(COMPILED_GAMES))
def test_generated_games_in_machine_code(seed, processor):
    agree(Rules(**RealGame(100 + seed).rules(3)), 200, is_scalar=seed % 3 == 2)


def test_every_function_in_machine_code(processor):
    rules = Rules(
        setup="""
            u, z = uniform(), normal()
            wide = exp(z * 150) * (u - 0.5)
            angle = z * 1000 ** (3 * u) / 9
            a, b, c, e, f, g = log(abs(wide)), sqrt(u), sin(angle), cos(angle), log(u, 3), u ** z
            h, i, j, k, m = angle % z, angle // u, round(angle), exp(-750 * u), wide / z
            n, wait = poisson(400 * u), exponential(u)
            hit, rare, sure = chance(u), chance(u ** 40), chance(min(1, 2 * u))
        """,
        read="mean(a + b + c + e + f + g + h + k + m + wait)",
    )
    agree(rules, 400)
