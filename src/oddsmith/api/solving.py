"""Solves an experiment for the API and for the `solve` command."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from oddsmith.errors import GameError, OddsmithError, warn
from oddsmith.exact.workers import Workers, most_at_once
from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.questions.answers import Exact
from oddsmith.results.analysis.solving import solve_point
from oddsmith.results.audit.games import try_first_trials

_SLOW_SECONDS = 3  # a sweep that has taken this long repays starting other processes


def solve_experiment(experiment: Experiment) -> list[dict[str, Exact]]:
    """The exact answers at each point.

    The solver sees only the rules that a question depends on, so a few games are played first to
    warn of an error in the others.
    """
    try:
        try_first_trials(experiment)
    except GameError as error:
        warn(f"A run of this game would stop with an error:\n{error}")
    answers: list[dict[str, Exact]] = []
    start, points = time.monotonic(), experiment.points
    count = min(os.cpu_count() or 1, most_at_once(experiment.limits))
    if experiment.objective:  # Its strategies must stay in this process.
        count = 1
    for done, point in enumerate(points):
        taken, left = time.monotonic() - start, len(points) - done
        if min(count, left) > 1 and taken > _SLOW_SECONDS and 2 * left > done:
            return answers + _side_by_side(experiment, points[done:], count)
        answers.append(solve_point(experiment, point))
    return answers


def _side_by_side(
    experiment: Experiment, points: Sequence[Point], count: int
) -> list[dict[str, Exact]]:
    workers, game = Workers(count), (experiment.text, experiment.param_types)
    try:
        solutions = [workers.solve(*game, point, experiment.limits) for point in points]
        return [solution.result() for solution in solutions]
    except BrokenExecutor:
        raise OddsmithError("the solver was killed, perhaps for memory.") from None
    finally:
        workers.stop()
