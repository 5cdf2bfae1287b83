"""Solves points in other processes, as the solver holds the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

from oddsmith.frontend.game import GameText
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import Type
from oddsmith.limits import Limits
from oddsmith.process import raised_limits
from oddsmith.questions.answers import Exact
from oddsmith.questions.game import check_game
from oddsmith.questions.objective import BestPlay


def memory_mb(limits: Limits) -> int:
    """The most that solving one point should take: Python, and then the largest compiled model."""
    return 400 + limits.solver_states // 95


def most_at_once(limits: Limits) -> int:
    """How many points this machine has the memory to solve side by side."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, total // 2**20 // memory_mb(limits))


class _Worker(SpawnProcess):
    def start(self) -> None:
        """A spawned process first runs its parent's script, unless that is a package's __main__.

        A worker has no use for the script, and Snakemake's takes over a second to load.
        """
        main = sys.modules["__main__"]
        spec, main.__spec__ = main.__spec__, ModuleSpec("oddsmith.__main__", None)
        try:
            super().start()
        finally:
            main.__spec__ = spec


class _RecordingContext(SpawnContext):
    """Keeps the processes that it makes, as an executor has no public way to kill its own."""

    def __init__(self) -> None:
        self.processes: list[SpawnProcess] = []

    def Process(self, *args: Any, **keywords: Any) -> SpawnProcess:  # type: ignore[override]
        self.processes.append(_Worker(*args, **keywords))
        return self.processes[-1]


class Workers(ProcessPoolExecutor):
    """A process starts when there is work for it, and stays: that costs more than most points."""

    def __init__(self, most: int | None = None) -> None:
        count = min(os.cpu_count() or 1, most or 32)
        self._context = _RecordingContext()
        super().__init__(count, self._context, _follow_parent)

    def stop(self) -> None:
        """At once, even in the middle of a point. No other thread may submit work meanwhile."""
        for process in self._context.processes:
            process.kill()
        self.shutdown()  # If Python exits while the executor closes its pipes, it prints an error.

    def solve(
        self,
        text: GameText,
        types: dict[str, Type],
        point: Point,
        limits: Limits,
        best: BestPlay | None = None,
    ) -> Future[dict[str, Exact]]:
        return self.submit(_solve, text, types, point, limits, best)

    def best_play(
        self, text: GameText, types: dict[str, Type], point: Point, limits: Limits
    ) -> Future[BestPlay]:
        return self.submit(_best_play, text, types, point, limits)


@raised_limits
def _best_play(text: GameText, types: dict[str, Type], point: Point, limits: Limits) -> BestPlay:
    from oddsmith.exact.solve import solve_best_play

    game = check_game(text, types, point, limits)
    assert game.objective is not None
    params = {name: value for name, value in point.items() if name in game.rule_params}
    return solve_best_play(game.program, game.objective, params, limits)


@raised_limits
def _solve(
    text: GameText, types: dict[str, Type], point: Point, limits: Limits, best: BestPlay | None
) -> dict[str, Exact]:
    from oddsmith.exact.solve import solve  # only the workers need to load the solver

    return solve(check_game(text, types, point, limits), point, limits, best=best)


def _follow_parent() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
