"""Sums of fractions as whole numbers of a tiny unit, so that they are the same in any order."""

import math
from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.types import FRACTION, REAL, Type
from oddsmith.questions.distinct import Distinct
from oddsmith.questions.reals import Reals, scale_of
from oddsmith.questions.sums import Sums
from oddsmith.questions.vectors import Integers, Vector

# The unit is far below the least float. Reals, decimals and small denominators need no rounding.
_FRACTION_UNIT = math.lcm(2**1100, 10**30, *range(1, 21))
_SHIFT = 1100  # more than any real's scale lies below 1
_LONG_RUN = 1000  # rows for each group, for it to pay to sort reals by group
_LEAST_ROWS = 8  # for each denominator, for it to pay to sum by denominators


def unit_of(type_: Type) -> int:
    """How many units make 1."""
    return _FRACTION_UNIT if type_ in (FRACTION, REAL) else 1


def distinct_rows(parts: list[Integers], length: int) -> Distinct:
    return Distinct([part.filled(length) for part in parts], length)


class UnitSums:
    """Sums of products of some vectors, each value first rounded down to a whole number of units.

    That number is (top * unit - remainder) / bottom. So among rows that share their denominators,
    a sum needs only the sums of products of tops and remainders, which are machine integers.
    A real is a whole number times a power of two, and rows are grouped by that power likewise.
    Each result has an item for each of `rows`, which start with the values of `by`.
    """

    def __init__(
        self, by: list[Integers], vectors: list[Vector], weights: Integers, length: int, unit: int
    ) -> None:
        varying = [vector.bottom for vector in vectors if not vector.bottom.is_uniform]
        scaled = {at: x.scaled() for at, x in enumerate(vectors) if isinstance(x, Reals)}
        codes = [code for _, code in scaled.values()]
        groups = distinct_rows(by + codes + varying, length)
        is_rounded = bool(varying) and _LEAST_ROWS * len(groups) > length  # each value by itself
        if is_rounded:
            groups = distinct_rows(by + codes, length)
        wholes = {at: whole for at, (whole, _) in scaled.items()}
        is_sorted = len(scaled) == len(vectors) and 1 < len(groups) <= length // _LONG_RUN
        if is_sorted:
            order = np.argsort(groups.which.astype(np.min_scalar_type(len(groups))), kind="stable")
            wholes, weights = {at: x.take(order) for at, x in wholes.items()}, weights.take(order)
        self.rows, self._sums = groups.rows, Sums(groups, length, weights, is_sorted)
        self._bottoms: list[NDArray[Any]] = []
        self._terms: list[list[tuple[Integers, Any]]] = []  # each with its coefficient
        scales = map(scale_of, groups.columns[len(by) :])
        columns = iter(groups.columns[len(by) + len(codes) :])
        for at, vector in enumerate(vectors):
            if at in scaled or is_rounded:
                if at in scaled:
                    sizes = unit << (next(scales) + _SHIFT).astype(object) >> _SHIFT
                    self._terms.append([(wholes[at], sizes)])
                else:
                    self._terms.append([(_in_units(vector, unit, length), 1)])
                self._bottoms.append(np.ones(1, object))
                continue
            top, bottom = vector.top, vector.bottom
            bottoms = (bottom.array if bottom.is_uniform else next(columns)).astype(object)
            terms, excess = [(top, unit)], Integers.of((unit % bottoms).tolist())
            if excess.bound:
                terms.append((top % bottom * excess.take(groups.which) % bottom, -1))
            self._bottoms.append(bottoms)
            self._terms.append(terms)

    def of(self, *positions: int) -> NDArray[Any]:
        """The sum of the product of the vectors at these positions."""
        coefficients: dict[tuple[Integers, ...], Any] = defaultdict(int)
        for terms in product(*(self._terms[at] for at in positions)):
            factors = tuple(sorted((factor for factor, _ in terms), key=id))
            coefficients[factors] += math.prod(coefficient for _, coefficient in terms)
        total: Any = sum(self._sums.of(*factors) * c for factors, c in coefficients.items())
        return np.asarray(total // math.prod(self._bottoms[at] for at in positions))

    def extremes(self, position: int) -> list[NDArray[Any]]:
        """The least and the greatest value of one vector."""
        (top, size), *_ = self._terms[position]
        return [ends * size // self._bottoms[position] for ends in self._sums.extremes(top)]


def _in_units(vector: Vector, unit: int, length: int) -> Integers:
    tops, bottoms = (part.filled(length).astype(object) for part in (vector.top, vector.bottom))
    return Integers.of((tops * unit // bottoms).tolist())
