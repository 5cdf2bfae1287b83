"""The distribution of a game's outcomes, over just the variables that a task wants."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from flint import fmpq

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.build.loops import GameCompiler, Repetition
from oddsmith.exact.build.task import END, LEVEL_MARGIN, Task
from oddsmith.exact.model import CUT, Distribution, Exit, Exits, State
from oddsmith.exact.solvers.method import Query
from oddsmith.exact.weights import Weight, add_to, merge, rational
from oddsmith.ir.nodes import Loop, Point
from oddsmith.ir.types import LARGEST


@dataclass(frozen=True)
class FinalStates:
    """A task's solution. All its weights are fmpqs, even if they were rounded on the way."""

    slots: dict[str, int]
    weights: Distribution
    moments: dict[State, list[Weight]]  # the weight times the mean of `counted`, and of its square
    lost: Exits  # to a cut tail, an endless game or an error
    # The rest are as the `Attempt` left them.
    is_rounded: bool
    rounding: float
    cut_bits: int
    found_unlistable: bool
    work: float
    counted: str = "turns"  # A state that has moments holds 0 for this variable.

    @property
    def has_cut(self) -> bool:
        return Exit(CUT) in self.lost


def final_states(task: Task, point: Point, attempt: Attempt) -> FinalStates:
    compiler = GameCompiler(point, task.pools, task.game, attempt)
    setup, live, labels, turn = task.game, task.wanted, {END: task.wanted}, None
    if task.has_turns:
        setup, loop = task.game[:-1], task.game[-1]
        assert isinstance(loop, Loop)
        live = task.wanted | compiler.live_before(loop.body, task.wanted, labels)
        turn = compiler.repetition(loop.body, live, labels, unrewarded=END)
    weights: Distribution = {}
    lost: Exits = {}
    start = compiler.block(setup, live, {})({(None,) * len(compiler.slots): compiler.one}, lost)
    counted = "turns" if task.horizon or task.turns_are_reward else ""
    finish = compiler.setter(task.wanted | {"turns"}, counted)
    reward_sums: list[Exits] = []
    stages = _play(task, turn, start, reward_sums) if turn and start else [_ended(start)]
    for stage, exits in enumerate(stages):
        turns = 0 if reward_sums else stage
        for way, weight in exits.items():
            if way.label == END:
                add_to(weights, finish(way.state, min(turns, task.horizon or turns)), weight)
            else:
                add_to(lost, way, weight)
        attempt.spend(len(exits), len(weights))
    moments = {state: [fmpq(), fmpq()] for state in weights} if reward_sums else {}
    for power, sums in enumerate(reward_sums):
        for way, weight in sums.items():
            if way.label == END:
                moments[finish(way.state, 0)][power] += rational(weight)
    return FinalStates(
        compiler.slots,
        weights={state: rational(weight) for state, weight in weights.items()},
        moments=moments,
        lost={way: rational(weight) for way, weight in lost.items()},
        is_rounded=attempt.is_rounding,
        rounding=attempt.rounding,
        cut_bits=attempt.cut_bits,
        found_unlistable=attempt.found_unlistable,
        work=attempt.work,
    )


def _ended(states: Distribution) -> Exits:
    return {Exit(END, state): weight for state, weight in states.items()}


def _query(task: Task) -> Query:
    if task.repeat is not None:
        by_step = bool(task.horizon) and not task.may_sum_turns
        return Query(steps=task.repeat, by_step=by_step, rewards=task.may_sum_turns)
    if task.turns_are_reward:
        return Query(rewards=True)
    if task.level:
        return Query(steps=LARGEST, by_step=True)  # The reader stops when the level is reached.
    if task.horizon == math.inf:
        return Query(by_step=True)
    return Query(steps=int(task.horizon), by_step=True) if task.horizon else Query()


def _play(
    task: Task, turn: Repetition, start: Distribution, reward_sums: list[Exits]
) -> Iterator[Exits]:
    """What leaves the game after 0, 1, 2... turns, as far as they are told apart; then the rest."""
    solution = turn.solve(start, _query(task))
    reward_sums += solution.reward_sums
    for sums, unended in zip(reward_sums, solution.remaining_sums, strict=False):
        merge(sums, _ended(unended))
    margin = LEVEL_MARGIN if turn.attempt.is_rounding else 0
    ended, enough = fmpq(), fmpq(*((task.level or 0) + margin).as_integer_ratio())
    for exits in solution.exits:
        yield exits
        if task.level:
            ended += sum(rational(weight) for way, weight in exits.items() if way.label == END)
            if ended >= enough:
                break  # The quantile is known: longer games cannot change it.
    remaining = solution.remaining()
    if task.repeat is not None:
        yield _ended(remaining)
    elif remaining:
        rest: Exits = {}
        turn.run(remaining, None, rest)
        yield rest
