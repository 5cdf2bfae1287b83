"""The exact solver beside the Storm model checker, and its growth up to ten million states."""

import math
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from benchmarks.measure import row
from benchmarks.storm import in_fresh_process, print_run, storm

MODELS = Path(__file__).parent / "models"
PEERS = {"risk": 1400, "lcr": 6, "pig": 400, "walk": 200}
GROWTH = {"pig": (105, 215, 580), "risk": (450, 1420, 4480)}  # about 10**5, 10**6 and 10**7 states
RAISED = {("pig", 400), ("pig", 580), ("risk", 4480)}  # beyond the default limits


def ours(name, n, cache):
    environment = os.environ | {"ODDSMITH_CACHE": cache}
    return in_fresh_process("benchmarks.large", name, n, environment=environment)


def beside_storm(cache):
    row(
        "game",
        "states",
        "Oddsmith, s",
        "Storm, s",
        "ratio",
        "new game, s",
        "cold, s",
        "MB",
        "Storm",
    )
    ratios = []
    for name, n in PEERS.items():
        with tempfile.TemporaryDirectory() as empty:
            cold = ours(name, n, empty)
        new = ours(name, n, cache)
        warm, peer = ours(name, n, cache), storm(MODELS / f"{name}.prism", f"n={n}")
        assert math.isclose(warm["value"], peer["value"], rel_tol=2e-6), name  # Storm's precision
        assert warm["error"] < 1e-9 * warm["value"], name
        ratios.append(peer["seconds"] / warm["seconds"])
        seconds = [f"{run['seconds']:.2f}" for run in (warm, peer, new, cold)]
        memory = [f"{run['peak_mb']:,.0f}" for run in (warm, peer)]
        ratio = f"{ratios[-1]:.1f}x"
        row(f"{name} {n}", f"{peer['states']:,}", *seconds[:2], ratio, *seconds[2:], *memory)
    print(f"geometric mean {geometric_mean(ratios):.1f}x")


def growth(cache):
    row("game", "states", "s", "MB")
    for name, sizes in GROWTH.items():
        for n in sizes:
            run = ours(name, n, cache)
            row(
                f"{name} {n}",
                f"{run['states']:,}",
                f"{run['seconds']:.2f}",
                f"{run['peak_mb']:,.0f}",
            )


def main():
    with tempfile.TemporaryDirectory() as cache:
        ours("cube", 30, cache)  # compiles the code that all games share
        beside_storm(cache)
        growth(cache)


def _run(name, n):
    """The time covers all of `solve`: its try at fractions, loading code, and any import."""
    from unittest.mock import patch

    from oddsmith.exact.compiled.graph import Graph
    from oddsmith.exact.solve import solve
    from oddsmith.experiment.project import Project
    from oddsmith.limits import Limits

    experiment, point = Project().load(str(MODELS / f"{name}.yaml")), {"n": int(n)}
    raised = Limits(solver_states=700_000, solver_work=30_000_000)
    game, limits = experiment.game(point), raised if (name, int(n)) in RAISED else Limits()
    with patch.object(Graph, "forget_rows", autospec=True, side_effect=Graph.forget_rows) as spy:
        start = time.process_time()
        answer = solve(game, point, limits)["answer"].rows[()]
    print_run(start, value=answer.value, error=answer.error, states=len(spy.call_args.args[0]))


if __name__ == "__main__":
    _run(*sys.argv[1:])
