"""Approximates a component's visits by BiCGSTAB, with a modified incomplete LU to precondition it.

Nothing here is sound: `residual` proves a bound on the result, or rejects it. With F and B the
transitions forwards and backwards, the preconditioner is (D - F) D^-1 (D - B). Its pivots D make it
conserve probability, so a walk of width n takes about sqrt(n) steps, to Gauss-Seidel's n ** 2.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.exact.compiled.jit import Array, helper, jit
from oddsmith.exact.compiled.visits import Component

# The share of the dropped fill that the pivots make up for. Nearly all is best on a plain grid, but
# where paths close on themselves it leaves pivots near 0.
_BOLD, _SAFE = 0.9995, 0.6
_LEAST_PIVOT = 0.3  # of the chance of leaving, for the bold pivots to be kept
_GAIN = 1e-7  # by which one call shrinks the residual
_STALLED = 30  # steps with no gain, after which a fresh start does better
_VECTORS = 6


class _Split(NamedTuple):
    """A component's rows, each with its backward transitions first."""

    bounds: Array
    middles: Array  # where each row's forward transitions start
    targets: Array
    chances: Array
    leaving: Array
    pivots: Array


class Krylov:
    def __init__(self, part: Component, size: int) -> None:
        edges = part.bounds[size]
        self._rows = _Split(
            part.bounds[: size + 1].astype(np.uint64),
            np.empty(size, np.uint64),
            part.targets[:edges].astype(np.uint32),
            part.chances[:edges].copy(),
            part.leaving[:size].copy(),
            np.empty(size),
        )
        self._vectors = np.empty((_VECTORS, size))
        self._is_bold = True
        _prepare(self._rows, self._vectors[0], _BOLD)
        if (self._rows.pivots < _LEAST_PIVOT * self._rows.leaving).any():
            self._relax()

    def solve(self, entering: Array, scale: Array, most_steps: int) -> tuple[Array, int]:
        """The visits and the steps taken. Each state's residual is measured against its scale."""
        visits, weights, steps = entering.copy(), 1 / scale, 0
        if self._is_bold:
            enough = min(most_steps, int(40 + 6 * len(visits) ** 0.25))  # on any grid
            steps = _solve(self._rows, visits, weights, self._vectors, enough)
            if steps < enough or steps == most_steps:
                return visits, steps
            self._relax()
            visits = entering.copy()
        steps += _solve(self._rows, visits, weights, self._vectors, most_steps - steps)
        return visits, steps

    def _relax(self) -> None:
        self._is_bold = False
        _prepare(self._rows, self._vectors[0], _SAFE)


@jit
def _prepare(rows: _Split, onward: Array, relaxation: float) -> int:
    targets, chances = rows.targets, rows.chances
    for i in range(len(onward)):
        middle, returning, forward = np.int64(rows.bounds[i]), 0.0, 0.0
        for edge in range(middle, np.int64(rows.bounds[i + 1])):
            target, chance = targets[edge], chances[edge]
            if target > i:
                forward += chance
                continue
            returning += chance * onward[target]
            targets[edge], chances[edge] = targets[middle], chances[middle]
            targets[middle], chances[middle], middle = target, chance, middle + 1
        rows.middles[i], rows.pivots[i] = middle, rows.leaving[i] - relaxation * returning
        onward[i] = forward / rows.pivots[i]
    return 0


@helper
def _forwards(rows: _Split, x: Array) -> None:
    """Divides by D - F, in place."""
    for i in range(len(x)):
        x[i] = visits = x[i] / rows.pivots[i]
        for edge in range(rows.middles[i], rows.bounds[i + 1]):
            x[rows.targets[edge]] += visits * rows.chances[edge]


@helper
def _backwards(rows: _Split, given: Array, x: Array) -> None:
    """Multiplies by D and divides by D - B."""
    for i in range(len(x)):
        x[i] = given[i] * rows.pivots[i]
    for i in range(len(x) - 1, -1, -1):
        x[i] = visits = x[i] / rows.pivots[i]
        for edge in range(rows.bounds[i], rows.middles[i]):
            x[rows.targets[edge]] += visits * rows.chances[edge]


@helper
def _apply(rows: _Split, given: Array, spare: Array, result: Array) -> None:
    """The preconditioned matrix, in one pass over the transitions (Eisenstat's trick)."""
    _backwards(rows, given, spare)
    for i in range(len(given)):
        result[i] = rows.pivots[i] * (given[i] - 2 * spare[i]) + rows.leaving[i] * spare[i]
    _forwards(rows, result)
    for i in range(len(given)):
        result[i] += spare[i]


@jit
def _solve(rows: _Split, r: Array, weights: Array, vectors: Array, most_steps: int) -> int:
    """Turns `r` from what enters into the visits, and gives the number of steps taken."""
    x, shadow, p, v = vectors[0], vectors[1], vectors[2], vectors[3]
    t, spare, size = vectors[4], vectors[5], len(r)
    _forwards(rows, r)
    rho = goal = 0.0
    for i in range(size):
        # A shadow with every state in it does not break down when all enters at one.
        x[i], p[i], shadow[i] = 0.0, r[i], weights[i] * (1 + i * 7919 % 1009 / 1009)
        rho, goal = rho + shadow[i] * r[i], goal + (_GAIN * r[i] * weights[i]) ** 2
    steps, best, best_at = 0, goal / _GAIN, most_steps
    while steps < most_steps:
        steps += 1
        _apply(rows, p, spare, v)
        along = 0.0
        for i in range(size):
            along += shadow[i] * v[i]
        alpha = rho / along
        if not abs(alpha) < np.inf:
            break
        for i in range(size):
            x[i] += alpha * p[i]
            r[i] -= alpha * v[i]
        _apply(rows, r, spare, t)
        along = square = 0.0
        for i in range(size):
            along += t[i] * weights[i] * (r[i] * weights[i])
            square += (t[i] * weights[i]) ** 2
        omega = along / square
        if not 0 < abs(omega) < np.inf:
            break
        before, rho, left = rho, 0.0, 0.0
        for i in range(size):
            x[i] += omega * r[i]
            r[i] -= omega * t[i]
            rho, left = rho + shadow[i] * r[i], left + (r[i] * weights[i]) ** 2
        if left < best / 2:
            best, best_at = left, steps
        if left <= goal or steps > best_at + _STALLED:
            break
        beta = rho / before * alpha / omega
        for i in range(size):
            p[i] = r[i] + beta * (p[i] - omega * v[i])
    _backwards(rows, x, r)
    return steps
