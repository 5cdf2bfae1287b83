"""Generated kernels beside hand-written ones, on one core."""

import ctypes
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import by_hand
from benchmarks.measure import best_seconds, bundled_game, row
from oddsmith.experiment.plan import recipe_of
from oddsmith.simulate.player import Player

BATCH = 1 << 17
ROUNDS = 30  # many short ones, so that each side meets a quiet moment
GAMES = {  # the peer, and how many batches to time
    "advantage": (by_hand.advantage, 8),
    "ability-scores": (by_hand.ability_score, 4),
    "birthday": (by_hand.birthday, 2),
    "craps": (by_hand.craps, 2),
    "chutes": (by_hand.chutes, 1),
    "pig": (by_hand.pig, 1),
    "deck-builder": (by_hand.deck_builder, 1),
    "stairs": (by_hand.stairs, 1),
}


def scalar_c():
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("stairs.c"), f"{folder}/stairs.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        stairs = ctypes.CDLL(library).stairs
    stairs.argtypes = [ctypes.c_void_p, ctypes.c_int64]
    return lambda rng, out: stairs(out.ctypes.data, out.shape[1])


def compare(name, peer_name, peer, batches):
    experiment = bundled_game(name)
    playing = Player(recipe_of(experiment, experiment.baseline), 1).outcomes(0, 10**12)
    rng, out = np.random.default_rng(1), np.zeros((7, BATCH), np.int64)
    size = len(next(playing))  # Our batches have a size that suits the game's columns.
    pieces = max(1, batches * BATCH // size)
    peer(rng, out)  # from here on, both sides write over memory that they have used
    ours, theirs = best_seconds(
        lambda: [next(playing) for _ in range(pieces)],
        lambda: [peer(rng, out) for _ in range(batches)],
        rounds=ROUNDS,
    )
    ours, theirs = ours / (pieces * size), theirs / (batches * BATCH)
    nanoseconds = (f"{1e9 * seconds:,.1f}" for seconds in (ours, theirs))
    row(name, peer_name, *nanoseconds, f"{theirs / ours:.2f}x")
    return theirs / ours


def main():
    row("game", "peer", "Oddsmith, ns a trial", "peer, ns a trial", "ratio")
    ratios = [compare(name, "Numba", *peer) for name, peer in GAMES.items()]
    compare("stairs", "NumPy", by_hand.stairs_in_numpy, 1)
    if shutil.which("cc"):
        compare("stairs", "scalar C", scalar_c(), 1)
    whole, without = (statistics.geometric_mean(part) for part in (ratios, ratios[:-1]))
    print(f"Geometric mean over Numba: {whole:.2f}x, or {without:.2f}x without the staircase")
