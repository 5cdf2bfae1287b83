"""Solves one component in floats, and proves a bound on the result from its residual."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT, Budget
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.krylov import Krylov
from oddsmith.exact.compiled.visits import CHANCE_ROUNDINGS, FLOOR, UNIT, Component

_Approximation: TypeAlias = Callable[[Array, Array], Array]
"""The visits, given what enters and the size against which to measure each state's residual."""

_AIM = 5e-12  # the relative error that BiCGSTAB may leave
_SLACK = 0.05  # the share by which a guess at the error may be wrong
_ROUNDS = 12  # of refinement; each reaches states that are rarer by `_DEEPER`
_DEEPER = 1e-6
_TINY = 1e-200  # fewer visits may have lost digits to underflow
_FEWEST_STEPS = 150  # that BiCGSTAB takes
_CHEAP = 5e8  # products; sparse LU then takes less time than compiling BiCGSTAB
_ROUND_STEPS = 6  # what a round's residual costs, in steps of BiCGSTAB


class ResidualSolver:
    """With A the chances of leaving less the transitions, the visits x solve x A = entering.

    A's inverse is nonnegative. So if y A is at least the size of the residual, y bounds the error.
    `factorizing` is the cost of sparse LU in products, or infinite if there is no room for it.
    """

    def __init__(self, part: Component, size: int, factorizing: float, budget: Budget) -> None:
        from scipy import sparse  # Most games never need it, and it is slow to import.

        edges, self._factorizing, self._budget = part.bounds[size], factorizing, budget
        rows = (part.chances[:edges].astype(np.longdouble), part.targets[:edges].copy())
        steps = sparse.csr_array((*rows, part.bounds[: size + 1].copy()), shape=(size, size))
        self._arriving = steps.T
        self._leaving = part.out[:size] + steps.sum(axis=1)
        # The chances of steps out were summed as floats.
        summed = part.roundings[:size] * (part.out[:size] > 0)
        wide = part.roundings[:size].max() * np.finfo(np.longdouble).eps
        self._error = CHANCE_ROUNDINGS * UNIT + wide
        self._out_error = summed * UNIT * part.out[:size]
        self._step_cost = 1.3 * edges + 12 * size  # in products
        is_cheap = factorizing < max(_CHEAP, _FEWEST_STEPS * self._step_cost)
        self._krylov = None if is_cheap else Krylov(part, size)
        self._krylov_steps, self._is_promising = 0.0, False
        self._factors: _Approximation | None = None
        self._is_too_loose = False

    def solve(self, visits: Array, loosest: float) -> bool:
        """Turns the bounds on what enters into bounds on the visits, if it can prove them.

        It gives up if it would add more than the relative error `loosest`. BiCGSTAB needs far less
        memory than sparse LU, so it may take a few times as long first.
        """
        if self._krylov and not self._is_too_loose:
            self._krylov_steps, self._is_promising = 3 * self._factorizing / self._step_cost, False
            if self._proved(visits, self._iterated, loosest):
                return True
            self._krylov = None
        if self._is_too_loose:
            return False
        if not self._factors and self._factorizing < self._budget.left * PRODUCTS_PER_UNIT:
            self._spend(self._factorizing)
            self._factors, self._factorizing = self._factorized(), np.inf
        return self._factors is not None and self._proved(visits, self._factors, loosest)

    def _spend(self, products: float) -> None:
        doing = f"solving for {len(self._leaving):,} states at once"
        self._budget.spend(products / PRODUCTS_PER_UNIT, doing)

    def _iterated(self, entering: Array, scale: Array) -> Array:
        assert self._krylov is not None
        affordable = 0.9 * self._budget.left * PRODUCTS_PER_UNIT / self._step_cost - _ROUND_STEPS
        most = int(min(self._krylov_steps, affordable))
        if most < 1:
            return np.full(len(entering), np.nan)
        visits, steps = self._krylov.solve(entering, scale, most)
        self._krylov_steps -= steps
        self._spend(products := (steps + _ROUND_STEPS) * self._step_cost)
        if steps < most and not (self._is_promising or self._budget.is_tentative):
            self._is_promising = True  # About four more such rounds finish it.
            self._budget.allow(6 * products / PRODUCTS_PER_UNIT)
        return visits

    def _factorized(self) -> _Approximation | None:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        matrix = (sparse.diags_array(self._leaving) - self._arriving).astype(float).tocsc()
        try:
            lu = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError:  # Games last so long that the matrix is singular in floats.
            return None
        return lambda entering, _: lu.solve(entering)

    def _proved(self, visits: Array, approximate: _Approximation, loosest: float) -> bool:
        low, high = visits.astype(np.longdouble).T
        entering, aim = (low + high) / 2, _AIM if self._krylov else 0

        def tolerance(x: Array) -> Array:
            """A relative residual grows into an error about as much as games are long."""
            leaves = x * self._leaving
            return (
                leaves * max(self._error / 4, aim * entering.sum() / (leaves.sum() + FLOOR))
                + 1e20 * FLOOR
            )

        with np.errstate(all="ignore"):  # A failed approximation may hold anything.
            if (x := self._refined(entering, approximate, tolerance)) is None:
                return False
            product, doubt = self._times(x)
            residual = abs(entering - product) + doubt + (high - low) / 2 + UNIT * high + FLOOR
            residual += tolerance(x)  # which makes it smooth, and so easier to solve for
            if (guess := self._refined(residual, approximate, lambda _: _SLACK * residual)) is None:
                return False
            product, doubt = self._times(error := (1 + 2 * _SLACK) * guess)
        if not (np.isfinite(error) & (product - doubt >= residual)).all():
            return False
        given = ((high - low) / (high + FLOOR)).max(where=high > _TINY, initial=0)
        self._is_too_loose = (error / (x + _TINY)).max() > loosest + given
        if self._is_too_loose:
            return False
        visits[:, 0] = np.maximum(0, x - error) * (1 - 4 * UNIT)
        visits[:, 1] = (x + error) * (1 + 4 * UNIT)
        return True

    def _refined(
        self, entering: Array, approximate: _Approximation, tolerance: Callable[[Array], Array]
    ) -> Array | None:
        """Iterative refinement, until each state's residual is within its tolerance."""
        x, residual, allowed = np.zeros_like(entering), entering, tolerance(0 * entering)
        for done in range(_ROUNDS):
            scale = np.maximum(allowed / allowed.max(), _DEEPER ** (done + 1))
            size = abs(residual / scale).max()
            x = abs(x + size * approximate((residual / size).astype(float), scale.astype(float)))
            residual, allowed = entering - x * self._leaving + self._arriving @ x, tolerance(x)
            if not np.isfinite(x).all():
                break
            if (abs(residual) <= allowed).all():
                return x
        return None

    def _times(self, x: Array) -> tuple[Array, Array]:
        """x A, and a bound on what rounding and the chances' own errors have done to it."""
        leaves, arrives = x * self._leaving, self._arriving @ x
        return leaves - arrives, self._error * (leaves + arrives) + self._out_error * x
