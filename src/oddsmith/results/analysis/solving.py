"""Solves an experiment's points in this process."""

from oddsmith.errors import NoStrategyError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of
from oddsmith.ir.nodes import Point
from oddsmith.questions.answers import Exact
from oddsmith.questions.objective import BestPlay

_SKIPPED = "The solver was skipped, as the experiment has exact: false."


def skipped(experiment: Experiment) -> dict[str, Exact]:
    return {name: Exact("none", _SKIPPED) for name in experiment.questions}


def solve_point(experiment: Experiment, point: Point) -> dict[str, Exact]:
    """The exact answer to each question."""
    if not experiment.exact:
        return skipped(experiment)
    from oddsmith.exact.solve import solve  # Readers of stored results seldom need the solver.

    try:
        best = best_play_at(experiment, point)
    except NoStrategyError as error:
        return dict.fromkeys(experiment.questions, Exact("none", error.message))
    return solve(experiment.game(point), point, experiment.limits, best=best)


def best_play_at(experiment: Experiment, point: Point) -> BestPlay | None:
    """None where there is nothing to choose."""
    find = experiment.objective and recipe_of(experiment, point).best_play
    return find() if find else None
