"""A curve over the staircase's 100 turns, against its final value alone.

Times are CPU time, with the kernels already in the cache.
"""

from functools import partial

import oddsmith
from benchmarks.measure import best_seconds, row

TRIALS = 2_000_000
FINALS = ("probability(step >= target)", "mean(step)", "std(step)")


def staircase(question):
    stairs = oddsmith.game("stairs")
    return oddsmith.game(
        "stairs", questions=dict.fromkeys(stairs.questions, "none") | {"q": question}
    )


def main():
    row("question", "how", "final value", "by=turn", "ratio")
    row(*["---"] * 5)
    for final in FINALS:
        games = [staircase(final), staircase(f"{final[:-1]}, by=turn)")]
        for how, works in {
            "simulated": [partial(game.simulate, trials=TRIALS, seed=1) for game in games],
            "exact": [game.solve for game in games],
        }.items():
            alone, curve = best_seconds(*works)
            row(f"`{final}`", how, f"{alone:.3f} s", f"{curve:.3f} s", f"{curve / alone:.2f}")


if __name__ == "__main__":
    main()
