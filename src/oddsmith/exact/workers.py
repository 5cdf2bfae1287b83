"""Solves points in other processes, as the solver holds the GIL."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor

from oddsmith.exact.answers import Exact
from oddsmith.experiment.model import Experiment
from oddsmith.language.game import GameText, check_game
from oddsmith.language.program import Point
from oddsmith.language.types import Type
from oddsmith.limits import Limits


class Workers(ProcessPoolExecutor):
    """A process starts when there is work for it, and stays: that costs more than most points."""

    def __init__(self, most: int | None = None) -> None:
        count = min(os.cpu_count() or 1, most or 32)
        super().__init__(count, multiprocessing.get_context("spawn"), _follow_parent)
        self._stopping = threading.Lock()

    def stop(self) -> None:
        """At once, even in the middle of a point."""
        with self._stopping:  # several jobs can fail together
            for process in list((self._processes or {}).values()):
                process.kill()
            self.shutdown()

    def solve(self, experiment: Experiment, point: Point) -> Future[dict[str, Exact]]:
        return self.submit(
            _solve, experiment.text, experiment.param_types, point, experiment.limits
        )


def _solve(
    text: GameText, types: dict[str, Type], point: Point, limits: Limits
) -> dict[str, Exact]:
    from oddsmith.exact.solve import solve  # only the workers need to load the solver

    return solve(check_game(text, types, point, limits), point, limits)


def _follow_parent() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
