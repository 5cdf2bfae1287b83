"""On generated games with records and piles, every engine agrees with Python's own `exec`.

Set ODDSMITH_GAMES to multiply the number of games.
"""

from collections import Counter
from fractions import Fraction

import pytest
from generated_tables import PARAMS, generate, play_in_python
from helpers import Rules
from test_generated_games import MORE, EveryPath

from oddsmith.simulate.stream import TrialStream


@pytest.mark.parametrize("seed", range(25 * MORE))
def test_the_interpreter_means_what_python_means(seed):
    texts = generate(seed, size=6, draws=8, turns=3)
    rules = Rules(PARAMS, **texts)
    interpreter = rules.interpreter(TrialStream(seed))
    for trial in range(4):
        a, b, _, *rest = play_in_python(texts, TrialStream(seed), trial)
        _, state = interpreter.play(trial)
        piles = state["pile"]["red"], state["pile"]["blue"], state["spare"]["green"]
        assert (state["a"], state["b"], *piles, state["names"][0], state["bank"]) == (a, b, *rest)


@pytest.mark.parametrize("seed", range(2 * MORE))
def test_the_kernel_plays_what_the_interpreter_plays(seed):
    rules = Rules(PARAMS, **generate(seed, size=6, draws=5, turns=4))
    assert rules.compiled(seed, 60, is_scalar=seed % 2 == 1) == rules.interpreted(seed, 60)
    assert rules.player.interpreted == 0


def test_the_solver_gives_what_python_gives_on_every_path():
    compared = 0
    for seed in range(12 * MORE):
        texts = generate(seed, size=3, draws=2, turns=2)
        stream, expected = EveryPath(), Counter()
        for _ in range(60):
            outcome = play_in_python(texts, stream, 0)
            expected[outcome] += stream.probability
            if not stream.advance():
                rows = Rules(PARAMS, **texts).solved()["all"].rows
                assert {key: Fraction(row.fraction) for key, row in rows.items()} == expected, seed
                compared += 1
                break
    assert compared >= 3 * MORE
