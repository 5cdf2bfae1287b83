"""Exact sums of products over the groups of some rows, in machine arithmetic where it can be."""

from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.batch import Words
from oddsmith.ir.types import LARGEST
from oddsmith.questions.distinct import Distinct
from oddsmith.questions.vectors import ONE, Integers

Factors = tuple[Integers, ...]


class Sums:
    """A product past 64 bits is kept as limbs, which are short enough that no sum overflows.

    Each result is an array of Python integers, with an item for each group.
    """

    def __init__(
        self, groups: Distinct, length: int, weights: Integers = ONE, is_sorted: bool = False
    ) -> None:
        """With `is_sorted`, the rows have been put in the order of their groups."""
        self._groups, self._length = groups, length
        self._runs: list[slice] = []
        if is_sorted or len(groups) == 1:
            self._runs = list(starmap(slice, pairwise([0, *accumulate(groups.counts.tolist())])))
        self._weights = () if weights is ONE else (weights,)
        self._limb_bits = (62 - length.bit_length()) // 2
        self._known: dict[Factors, list[Words]] = {}

    def of(self, *factors: Integers) -> NDArray[Any]:
        """The sum of the factors' product, each row counted as often as its weight says."""
        factors = self._weights + factors
        if not factors:
            return self._groups.counts.astype(object)
        if self._runs and len(factors) == 1 and self._is_mask(mask := factors[0].array):
            return np.array([int(np.count_nonzero(mask[run])) for run in self._runs], object)
        if any(factor.bound > LARGEST for factor in factors):
            return self._total(self._product(factors))
        if _bound(factors) * self._length <= LARGEST:
            return self._total(self._product(factors))
        half = (len(factors) + 1) // 2
        total: NDArray[Any] = np.zeros(len(self._groups), object)
        is_square = (
            factors[:half] == factors[half:]
        )  # Each product then occurs twice, or is square.
        for i, left in enumerate(self._limbs(factors[:half])):
            for j, right in enumerate(self._limbs(factors[half:])):
                if not is_square or i <= j:
                    doubling = is_square and i < j
                    total += self._dot(left, right) << self._limb_bits * (i + j) + doubling
        return total

    def extremes(self, numbers: Integers) -> tuple[NDArray[Any], NDArray[Any]]:
        is_mask = self._is_mask(numbers.array)
        array = numbers.array.view(np.uint8) if is_mask else numbers.filled(self._length)
        if self._runs:
            starts = [run.start for run in self._runs]
            low, high = np.minimum.reduceat(array, starts), np.maximum.reduceat(array, starts)
        else:
            ends = array.max(keepdims=True), array.min(keepdims=True)
            low, high = (end.repeat(len(self._groups)) for end in ends)
            np.minimum.at(low, self._groups.which, array)
            np.maximum.at(high, self._groups.which, array)
        return low.astype(object), high.astype(object)

    def _is_mask(self, array: NDArray[Any]) -> bool:
        """Booleans are counted as they are, which is faster than widening them."""
        return array.dtype == bool and len(array) == self._length

    def _product(self, factors: Factors) -> NDArray[Any]:
        product = ONE
        for factor in factors:
            product = product * factor
        return product.filled(self._length)

    def _total(self, terms: NDArray[Any]) -> NDArray[Any]:
        if self._runs:
            return np.array([int(terms[run].sum()) for run in self._runs], object)
        totals = np.zeros(len(self._groups), terms.dtype)
        np.add.at(totals, self._groups.which, terms)
        return totals.astype(object)

    def _dot(self, left: Words, right: Words) -> NDArray[Any]:
        if self._runs:
            return np.array([int(np.dot(left[run], right[run])) for run in self._runs], object)
        return self._total(left * right)

    def _limbs(self, factors: Factors) -> list[Words]:
        """The product, least significant limb first. Only the last limb has a sign."""
        if factors not in self._known:
            bound, bits = _bound(factors), self._limb_bits
            count = max(1, -(-bound.bit_length() // bits))
            if bound <= LARGEST:
                limbs = [self._product(factors)]
            else:
                left, right = self._limbs(factors[:1]), self._limbs(factors[1:])
                limbs = [np.zeros(self._length, np.int64) for _ in left + right[1:]]
                for i, a in enumerate(left):
                    for j, b in enumerate(right):
                        limbs[i + j] += a * b
            for at in range(max(count, len(limbs)) - 1):
                carry, limbs[at] = limbs[at] >> bits, limbs[at] & (1 << bits) - 1
                limbs[at + 1 : at + 2] = [carry + limbs[at + 1] if limbs[at + 1 :] else carry]
            self._known[factors] = limbs
        return self._known[factors]


def _bound(factors: Factors) -> int:
    bound = 1
    for factor in factors:
        bound *= max(1, factor.bound)
    return bound
