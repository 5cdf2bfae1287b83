"""The values of a Markov chain in floats by sparse LU, for where sweeps are too slow."""

from typing import Any

import numpy as np

from oddsmith.exact.attempt import TooBigError
from oddsmith.exact.best.ending import NEVER, ranks
from oddsmith.exact.best.model import ChoiceModel
from oddsmith.exact.compiled.budget import PRODUCTS_PER_UNIT, Budget
from oddsmith.exact.compiled.jit import Array

_FEW_STATES = 2000  # so few are factorized at once, however their matrix fills in
_LU_PRODUCTS_PER_STATE = 500
# Strategy iteration costs at least as much as this many sweeps, and this many products besides.
_COMPILED_COST, _PYTHON_COST = (200, 2 * 10**6), (20, 50_000)
_PROVING_SWEEPS = 2000


class ImpreciseError(TooBigError):
    def __init__(self) -> None:
        super().__init__(
            "it is too large for fractions, and its games can last too long for floats to prove "
            "which play is best"
        )


class Patience:
    """How many products the sweeps of each component may take before it goes to LU.

    A component that has once been too slow goes there at once in later passes.
    """

    def __init__(self, model: ChoiceModel, budget: Budget, may_sweep: bool = True) -> None:
        self.budget, self._sweep = budget, model.sweep_products
        sweeps, self._spare = _PYTHON_COST if model.is_small else _COMPILED_COST
        self.products = may_sweep * np.minimum(sweeps * self._sweep + self._spare, self._most)
        self._priced: set[int] = set()

    @property
    def _most(self) -> int:
        return int(min(self.budget.left * PRODUCTS_PER_UNIT / 3, 2**60))

    def is_renewed(self, number: int, part: ChoiceModel) -> bool:
        """Whether a slow component gets more sweeps, because LU would cost far more so far."""
        if self.products[number] and number not in self._priced and not part.is_small:
            self._priced.add(number)
            price = _lu_products(_steps(part))  # One with every option costs several with one.
            if price > 2 * self.products[number]:
                self.products[number] = min(price, self._most)
                return True
        self.products[number] = 0
        return False

    def to_check(self, number: int) -> int:
        """For the sweeps that prove what LU has found."""
        return int(min(_PROVING_SWEEPS * self._sweep[number] + self._spare, self._most))


def chain_values(chain: ChoiceModel, budget: Budget, entering: Array = None) -> Array:
    """Or, given what is `entering` each state, the visits. Each must be able to reach an exit."""
    from scipy import sparse  # Most games never need it, and it is slow to import.

    steps = _steps(chain)
    wide = steps.astype(np.longdouble)
    # Rounded chances need not sum to 1, and over a long game the difference would add up.
    matrix = (sparse.diags_array(np.where(chain.exits, 1, wide.sum(axis=1))) - wide).tocsr()
    # Options not taken leave many states that no cycle leads to. In order, they are a triangle.
    order, starts = chain.components
    in_cycles = np.zeros(len(chain), bool)
    in_cycles[order] = np.repeat(chain.is_cyclic, np.diff(starts))
    is_core = ranks(chain.reversed(), in_cycles) < NEVER
    core, rest = np.flatnonzero(is_core), order[~is_core[order]]
    products = _lu_products(steps[core][:, core]) + _LU_PRODUCTS_PER_STATE * len(rest)
    budget.spend(products / PRODUCTS_PER_UNIT, f"{len(chain):,} states factorized")
    blocks, known = [(core, "COLAMD"), (rest, "NATURAL")], chain.rewards
    if entering is not None:
        matrix, blocks, known = matrix.T.tocsr(), blocks[::-1], entering
    factors = [(at, _lu(matrix[at][:, at], ordering)) for at, ordering in blocks if len(at)]
    values = np.zeros(len(chain), np.longdouble)
    for states, lu in factors * 3:  # iterative refinement
        values[states] += lu.solve((known - matrix @ values)[states].astype(float))
    if not np.isfinite(values := values.astype(float)).all():
        raise ImpreciseError
    return np.where(chain.exits & (entering is None), known, values)


def _steps(model: ChoiceModel) -> Any:
    from scipy import sparse

    rows = model.chances, model.targets, model.bounds
    return sparse.csr_array(rows, (len(model), len(model)), copy=True)


def _lu(matrix: Any, ordering: str) -> Any:
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.astype(float).tocsc(), ordering, diag_pivot_thresh=0)
    except RuntimeError:  # Games last so long that the matrix is singular in floats.
        raise ImpreciseError from None


def _lu_products(steps: Any) -> float:
    """The cost of LU, from the widest front in the reverse Cuthill-McKee order."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size, widest = steps.shape[0], 0
    if size > _FEW_STATES:
        position = np.argsort(reverse_cuthill_mckee(steps))
        ends = np.sort(position[np.array(steps.nonzero())], axis=0)
        earliest = np.arange(size)
        np.minimum.at(earliest, ends[1], ends[0])
        widest = int(np.cumsum(np.bincount(earliest, minlength=size) - 1).max())
    return float(10**5 + widest**3 / 5 + _LU_PRODUCTS_PER_STATE * size)
