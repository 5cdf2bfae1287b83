"""A turn-based stochastic game in flat arrays: all that the solvers of best play know of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from oddsmith.caching import cached_property
from oddsmith.exact.compiled.components import components
from oddsmith.exact.compiled.jit import Array, uncompiled

CHANCE, MAX, MIN = range(3)  # who moves at a state
_CACHED_STATES = 20_000  # a larger component is swept faster in the order of its memory
_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False)
class ChoiceModel:
    """State 0 is the start, and a state with no transitions is an exit.

    A state of CHANCE is worth its reward plus the mean over its transitions. Any other is worth the
    option that its owner takes. A *policy* is an array with the next state for each of those.
    Chances and rewards are floats or, in arrays of objects, fractions.
    """

    bounds: Array  # where each state's transitions start, and then where the last end
    targets: Array
    chances: Array  # 1 for an option
    owners: Array
    rewards: Array
    is_small: bool  # too small to repay compiling

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.bounds).astype(np.int32)

    @property
    def sources(self) -> Array:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degrees)

    @cached_property
    def exits(self) -> Array:
        return self.degrees == 0

    @cached_property
    def components(self) -> tuple[Array, Array]:
        """The states in topological order of their components, and where each component starts."""
        order, starts = components(
            self.bounds, self.degrees, self.targets, len(self), self.is_small
        )
        for number in np.flatnonzero(np.diff(starts) > _CACHED_STATES).tolist():
            order[starts[number] : starts[number + 1]].sort()
        return order, starts

    @cached_property
    def is_cyclic(self) -> Array:
        """For each component."""
        order, starts = self.components
        is_cyclic = np.diff(starts) > 1
        if len(looping := self.targets[self.sources == self.targets]):
            is_cyclic |= np.isin(order[starts[:-1]], looping)
        return is_cyclic

    @cached_property
    def sweep_products(self) -> Array:
        """What one sweep of each component costs."""
        order, starts = self.components
        return np.diff(bounds_of(self.degrees[order] + 2)[starts])

    def code(self, function: _Function) -> _Function:
        return uncompiled(function) if self.is_small else function

    def has(self, edges: Array) -> Array:
        """Whether each state has a transition in this mask."""
        return self.reduced(np.logical_or, edges)

    def first(self, edges: Array, otherwise: Array) -> Array:
        """The target of each state's first transition in this mask, where it has one."""
        edges = np.flatnonzero(edges)
        sources = self.sources[edges]
        is_first = np.diff(sources, prepend=np.int32(-1)) > 0
        targets = otherwise.astype(np.int32)
        targets[sources[is_first]] = self.targets[edges[is_first]]
        return targets

    def reduced(self, function: np.ufunc, by_edge: Array) -> Array:
        """The function over each state's transitions; 0 at an exit."""
        result = np.zeros(len(self), by_edge.dtype)
        result[~self.exits] = function.reduceat(by_edge, self.bounds[:-1][~self.exits])
        return result

    def where(self, edges: Array) -> Self:
        """With only the transitions in this mask."""
        bounds = bounds_of(self.reduced(np.add, edges.astype(np.int32)))
        owners = np.where(np.diff(bounds) > 0, self.owners, CHANCE).astype(np.int8)
        targets, chances = self.targets[edges], self.chances[edges]
        return replace(self, bounds=bounds, targets=targets, chances=chances, owners=owners)

    def fixed(self, policy: Array, *owners: int) -> Self:
        """With the states of these owners left one way on: the policy's."""
        is_fixed = np.isin(self.owners, owners)
        if not is_fixed.any():
            return self
        edges = np.repeat(~is_fixed, self.degrees)
        edges[self.bounds[:-1][is_fixed]] = True
        model = self.where(edges)
        model.targets[model.bounds[:-1][is_fixed]] = policy[is_fixed]
        model.owners[is_fixed] = CHANCE
        return model

    def held(self, policy: Array, owner: int) -> Self:
        """As `fixed`, but sparing memory: each option of the owner becomes the policy's."""
        is_held = self.owners == owner
        if not is_held.any():
            return self
        targets = self.targets.copy()
        targets[np.repeat(is_held, self.degrees)] = np.repeat(
            policy[is_held], self.degrees[is_held]
        )
        return replace(self, targets=targets)

    def part(self, states: Array, values: Array) -> tuple[Self, Array]:
        """These sorted states, with an exit of the given value for each other that they lead to.

        The array has the number here of each state of the part.
        """
        degrees = self.degrees[states]
        edges = spans(self.bounds[states], degrees)
        names = np.sort(np.concatenate([states, self.targets[edges]]))
        names = names[np.diff(names, prepend=-1) > 0]
        inner, is_inner = np.searchsorted(names, states), np.zeros(len(names), bool)
        is_inner[inner] = True
        counts = np.zeros(len(names), np.int64)
        counts[inner] = degrees
        part = replace(
            self,
            bounds=bounds_of(counts),
            targets=np.searchsorted(names, self.targets[edges]).astype(np.int32),
            chances=self.chances[edges],
            owners=np.where(is_inner, self.owners[names], CHANCE).astype(np.int8),
            rewards=np.where(is_inner, self.rewards[names], values[names]),
        )
        return part, names

    def reversed(self) -> Self:
        """With each transition turned round."""
        bounds = bounds_of(np.bincount(self.targets, minlength=len(self)))
        edges = np.argsort(self.targets, kind="stable")
        return replace(
            self, bounds=bounds, targets=self.sources[edges], chances=self.chances[edges]
        )


def bounds_of(counts: Array) -> Array:
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


def spans(starts: Array, counts: Array) -> Array:
    """Each run of `count` numbers from its `start`, one after another."""
    bounds = bounds_of(counts)
    return np.repeat(starts - bounds[:-1], counts) + np.arange(bounds[-1])
