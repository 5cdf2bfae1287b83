"""Games with reals beside hand-written Numba on NumPy's Generator, and the tallies of reals."""

import numpy as np
from numba import njit

import oddsmith
from benchmarks.kernels import BATCH, ROUNDS
from benchmarks.measure import best_seconds, row
from oddsmith.experiment.plan import recipe_of
from oddsmith.simulate.player import Player


@njit
def darts(rng, out):
    inside = 0
    for trial in range(out.shape[1]):
        x, y = rng.random(), rng.random()
        out[0, trial], out[1, trial] = x, y
        inside += x * x + y * y < 1
    return inside


@njit
def normal_walk(rng, out):
    above = 0
    for trial in range(out.shape[1]):
        x = 0.0
        for _ in range(100):
            x += rng.standard_normal()
        out[0, trial] = x
        above += x > 10
    return above


DARTS = {"setup": "x, y = uniform(), uniform()"}
WALK = {"setup": "x = 0", "turn": "x += normal(0, 1)", "repeat": 100}
GAMES = {  # the rules, the question, the peer, and how many batches to time
    "darts": (DARTS, "probability(x * x + y * y < 1)", darts, 32),
    "100-step normal walk": (WALK, "probability(x > 10)", normal_walk, 1),
}
TALLIED = ("probability(x > 1)", "mean(x)", "std(x)", "median(x)", "distribution(x)")


def compare(name, rules, question, peer, batches):
    game = oddsmith.game(**rules, questions={"asked": question})
    experiment = game.solve().experiment
    playing = Player(recipe_of(experiment, experiment.baseline), 1).outcomes(0, 10**12)
    size = len(next(playing))
    batches = -(-batches * BATCH // size)
    rng, out, trials = np.random.default_rng(1), np.zeros((2, size)), batches * size
    peer(rng, out)
    played, answered, theirs = best_seconds(
        lambda: [next(playing) for _ in range(batches)],
        lambda: game.simulate(trials=trials, seed=1).estimate("asked"),
        lambda: [peer(rng, out) for _ in range(batches)],
        rounds=ROUNDS // 3,
    )
    nanoseconds = (f"{1e9 * seconds / trials:,.1f}" for seconds in (played, answered, theirs))
    row(name, *nanoseconds, f"{theirs / played:.2f}x", f"{theirs / answered:.2f}x")


def main():
    row("game", "playing, ns a trial", "with its answer", "Numba", "ratio", "with its answer")
    for name, arguments in GAMES.items():
        compare(name, *arguments)
    row("question on x = normal()", "ns a trial, playing included")
    for question in TALLIED:
        game, trials = oddsmith.game(setup="x = normal()", questions={"asked": question}), 1 << 22
        (seconds,) = best_seconds(
            lambda g=game, n=trials: g.simulate(trials=n).table("asked"), rounds=3
        )
        row(question, f"{1e9 * seconds / trials:,.1f}")
