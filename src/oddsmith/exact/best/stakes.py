"""Puts a game's states and its objective together as a model, in which MAX wants high values."""

from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from oddsmith.errors import GameError
from oddsmith.exact.best.model import MAX, MIN, ChoiceModel, bounds_of
from oddsmith.exact.best.space import Space
from oddsmith.exact.build.statements import Fault
from oddsmith.exact.compiled.budget import Budget
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.model import ENDLESS, FAULT
from oddsmith.ir.evaluate import OVERFLOW, Evaluator
from oddsmith.ir.machine import SIDE, PauseKind
from oddsmith.ir.nodes import Choose, Expr, Point, rewrite, whole
from oddsmith.ir.passes.pauses import summary_var
from oddsmith.ir.passes.rewards import REWARD
from oddsmith.ir.types import Value
from oddsmith.questions.law import as_float, as_fmpq

_OUTCOME_WORK = 6  # of working out one outcome's value in Python


@dataclass(frozen=True)
class Aim:
    final: Expr  # what an outcome adds to the objective
    maximizes: bool  # as side 0 does
    is_chance: bool
    reach: float  # bounds the size of the objective in any game
    in_floats: bool  # no fraction is sought


@dataclass(frozen=True)
class Stakes:
    model: ChoiceModel  # a cut is an exit with the least value that it could have
    exact: ChoiceModel | None  # in fractions, if they are known and nothing is cut
    sign: int  # the objective is this times a value
    endless: int | None  # the value of a game that never ends; None if play must end it
    cuts: Array  # a mask
    cut_high: float  # the most that a cut could be worth
    overflow: GameError | None  # a number that outgrows 64 bits is taken as a cut


def stakes_of(space: Space, aim: Aim, point: Point, budget: Budget) -> Stakes:
    """It raises any error that some play can reach."""
    cuts, circling, overflow = _dead_ends(space)
    fractions = None if cuts.any() or aim.in_floats else space.fractions()
    sides, rewards = np.full(len(cuts), -1, np.int8), np.zeros(len(cuts))
    exact_rewards = np.zeros(0 if fractions is None else len(cuts), object)
    for number, pause in enumerate(space.machine.pauses):
        if not len(states := np.flatnonzero((space.pauses == number) & ~cuts)):
            continue
        if pause.kind == PauseKind.CHOICE:
            choice = pause.block[0]
            is_lone = isinstance(choice, Choose) and choice.side == whole(0)
            sides[states] = 0 if is_lone else space.columns(states, [SIDE])[0].words[:, 0]
        elif pause.kind == PauseKind.END:
            values = list(map(as_fmpq, _outcomes(space, states, aim.final, point, budget)))
            rewards[states] = list(map(as_float, values))
            if fractions is not None:
                exact_rewards[states] = values
        elif REWARD in pause.params:
            above, below = space.columns(states, [REWARD])[0].words.T
            rewards[states] = above / below
            if fractions is not None:
                exact_rewards[states] = list(map(fmpq, above.tolist(), below.tolist()))

    # Never ending makes a condition false. Only a lone player who wants that must not gain by it.
    is_swapped = aim.is_chance and not aim.maximizes and (sides == 1).any()
    sign = 1 if aim.maximizes or is_swapped else -1
    owners = np.select([sides == is_swapped, sides >= 0], [MAX, MIN]).astype(np.int8)
    endless = min(0, sign) if aim.is_chance else None
    low, high = (-2 * aim.reach, 2 * aim.reach) if endless is None else (endless, endless + 1)
    rewards = np.where(cuts, low, sign * rewards)
    model = ChoiceModel(space.bounds, space.targets, space.chances, owners, rewards, space.is_small)
    exact = None
    if fractions is not None:
        exact = replace(model, chances=fractions, rewards=sign * exact_rewards)
        exact = _with_loops(exact, circling)
    return Stakes(_with_loops(model, circling), exact, sign, endless, cuts, high, overflow)


def _dead_ends(space: Space) -> tuple[Array, Array, GameError | None]:
    """The states that are cut, those that stand for a loop that never ends, and any overflow."""
    pauses = space.machine.pauses
    ends = [number for number, pause in enumerate(pauses) if pause.kind == PauseKind.END]
    cuts = (np.diff(space.bounds) == 0) & ~np.isin(space.pauses, ends)
    circling, overflow = np.zeros_like(cuts), None
    for state in np.flatnonzero(space.pauses == len(pauses)).tolist():
        way = space.lost_exit(state)
        if way.label == ENDLESS:
            cuts[state], circling[state] = False, True
        elif way.label == FAULT:
            fault: Fault = way.state[0]
            if (overflow := fault.error).message != OVERFLOW:
                raise fault.error
    return cuts, circling, overflow


def _outcomes(space: Space, ends: Array, final: Expr, point: Point, budget: Budget) -> list[Value]:
    budget.spend(_OUTCOME_WORK * len(ends), f"{len(ends):,} outcomes found")
    final = rewrite(final, summary_var)
    names = sorted(final.reads)
    evaluator = Evaluator(point, budget.limits, {n: at for at, n in enumerate(names)}, exact=True)
    closure, found = evaluator.compile(final), []
    for values in map(space.values, ends.tolist()):
        evaluator.steps = 0
        found.append(closure([values[name] for name in names]))
    return found


def _with_loops(model: ChoiceModel, circling: Array) -> ChoiceModel:
    """With a transition from each of these states to itself."""
    if not circling.any():
        return model
    at = model.bounds[:-1][circling]
    return replace(
        model,
        bounds=bounds_of(model.degrees + circling),
        targets=np.insert(model.targets, at, np.flatnonzero(circling)),
        chances=np.insert(model.chances, at, 1),
    )
