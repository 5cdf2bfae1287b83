"""On generated games: interpreter = Python, kernel = interpreter, solver = brute force.

Set ODDSMITH_GAMES to multiply the number of games.
"""

import os
from collections import Counter
from fractions import Fraction

import pytest
from generated import PARAMS, generate, play_in_python
from helpers import Rules

from oddsmith.simulate.stream import TrialStream

MORE = int(os.environ.get("ODDSMITH_GAMES", "1"))


@pytest.mark.parametrize("seed", range(100 * MORE))
def test_the_interpreter_means_what_python_means(seed):
    texts = generate(seed, size=5, draws=12, turns=4)
    expected = [play_in_python(texts, TrialStream(seed), trial) for trial in range(4)]
    assert Rules(PARAMS, **texts).interpreted(seed, 4) == expected


@pytest.mark.parametrize("seed", range(3 * MORE))
def test_the_kernel_plays_what_the_interpreter_plays(seed):
    rng = "numpy-legacy" if seed % 3 == 2 else "philox-sfc64"
    rules = Rules(PARAMS, rng=rng, **generate(seed, size=3, draws=8, turns=5))
    assert rules.compiled(seed, 101) == rules.interpreted(seed, 101)
    assert rules.player.interpreted == 0


class EveryPath:
    """A stream that takes each possible sequence of draws in turn."""

    def __init__(self):
        self.path = []

    def start(self, trial):
        self.at, self.probability = 0, Fraction(1)

    def _choose(self, options):
        if self.at == len(self.path):
            self.path.append([option for option in options if option[1]])
        result, probability = self.path[self.at][-1]
        self.at, self.probability = self.at + 1, self.probability * probability
        return result

    def below(self, n):
        return self._choose([(ticket, Fraction(1, n)) for ticket in range(n)])

    def chance(self, p):
        return self._choose([(True, p), (False, 1 - p)])

    def advance(self):
        while self.path and len(self.path[-1]) == 1:
            self.path.pop()
        return bool(self.path and self.path[-1].pop())


def enumerate_outcomes(rules, most):
    stream, outcomes = EveryPath(), Counter()
    interpreter = rules.interpreter(stream)
    for _ in range(most):
        turns, state = interpreter.play(0)
        outcomes[turns, *state.values()] += stream.probability
        if not stream.advance():
            return outcomes
    return None


def test_the_solver_gives_what_brute_force_gives():
    views = {
        "distribution(turns, a, b, flag, tag, xs[0])": lambda t, a, b, f, g, xs: (
            t,
            a,
            b,
            f,
            g,
            xs[0],
        ),
        "distribution(a)": lambda t, a, *_: (a,),
        "distribution(b, turns > 1)": lambda t, a, b, *_: (b, t > 1),
        "distribution(sum(xs), tag)": lambda t, a, b, f, g, xs: (sum(xs), g),
    }
    compared = 0
    for seed in range(60 * MORE):
        questions = {f"q{at}": text for at, text in enumerate(views)}
        rules = Rules(PARAMS, **generate(seed, size=3, draws=3, turns=2), **questions)
        if (outcomes := enumerate_outcomes(rules, most=400)) is None:
            continue
        compared += 1
        for exact, view in zip(rules.solved().values(), views.values(), strict=True):
            expected = Counter()
            for outcome, probability in outcomes.items():
                expected[view(*outcome)] += probability
            assert {key: Fraction(row.fraction) for key, row in exact.rows.items()} == expected, (
                seed
            )
    assert compared >= 20 * MORE
