"""Exact arithmetic on a number for each of many rows. Nothing here overflows or rounds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.nodes import Number
from oddsmith.ir.types import LARGEST

Mask: TypeAlias = NDArray[np.bool_]


def _dtype(bound: int) -> type:
    return np.int64 if bound <= LARGEST else object


@dataclass(frozen=True, eq=False)
class Integers:
    """Machine integers while `bound` shows that they fit, and Python's beyond that."""

    array: NDArray[Any]  # a single item stands for every row
    bound: int  # on their magnitudes

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "Integers":
        bound = max(map(abs, numbers))
        return cls(np.array(numbers, _dtype(bound)), int(bound))

    @property
    def is_uniform(self) -> bool:
        return len(self.array) == 1

    def take(self, rows: NDArray[Any]) -> "Integers":
        return self if self.is_uniform else Integers(self.array[rows], self.bound)

    def filled(self, length: int) -> NDArray[Any]:
        """An integer array with an item for each row."""
        array: NDArray[Any] = self.array.astype(_dtype(self.bound), copy=False)
        return array if len(array) == length else np.repeat(array, length)

    def apply(self, function: Callable[..., Any], other: "Integers", bound: int) -> "Integers":
        """The function of both, given a bound on its results."""
        wide = _dtype(max(self.bound, other.bound, bound))
        result = function(*(side.array.astype(wide, copy=False) for side in (self, other)))
        return Integers(result.astype(_dtype(bound), copy=False), bound)

    def __add__(self, other: "Integers") -> "Integers":
        return self.apply(np.add, other, self.bound + other.bound)

    def __sub__(self, other: "Integers") -> "Integers":
        return self.apply(np.subtract, other, self.bound + other.bound)

    def __mul__(self, other: "Integers") -> "Integers":
        if ONE in (self, other):
            return other if self is ONE else self
        return self.apply(np.multiply, other, self.bound * other.bound)

    def __floordiv__(self, other: "Integers") -> "Integers":
        least = abs(int(other.array[0])) if other.is_uniform else 1
        return self.apply(np.floor_divide, other, -(-self.bound // least))

    def __mod__(self, other: "Integers") -> "Integers":
        if other.is_uniform and self.bound + other.bound <= LARGEST:
            # NumPy divides by a constant several times faster than it takes the remainder.
            return self.apply(lambda a, b: a - a // b * b, other, other.bound)
        return self.apply(np.remainder, other, other.bound)


ONE = Integers.of([1])


def _where(test: Mask, yes: Integers, no: Integers) -> Integers:
    if yes is no:
        return yes
    return yes.apply(lambda a, b: np.where(test, a, b), no, max(yes.bound, no.bound))


@dataclass(frozen=True, eq=False)
class Vector:
    """Fractions, not in lowest terms. A boolean is 0 or 1, and a label is its code."""

    top: Integers
    bottom: Integers = ONE  # positive

    @classmethod
    def of(cls, numbers: Sequence[Number]) -> "Vector":
        bottom = Integers.of([number.denominator for number in numbers])
        top = Integers.of([int(number.numerator) for number in numbers])
        return cls(top, ONE if bottom.bound == 1 else bottom)

    @classmethod
    def of_mask(cls, mask: Mask) -> "Vector":
        return cls(Integers(mask, 1))

    @property
    def parts(self) -> tuple[Integers, ...]:
        return (self.top,) if self.bottom is ONE else (self.top, self.bottom)

    @property
    def is_true(self) -> Mask:
        return self.top.array.astype(bool, copy=False)

    def take(self, rows: NDArray[Any]) -> "Vector":
        return Vector(self.top.take(rows), self.bottom.take(rows))

    def number(self, parts: Iterator[int]) -> Number:
        """One row's number, from the next of these values of its `parts`."""
        return next(parts) if self.bottom is ONE else Fraction(next(parts), next(parts))

    def _aligned(self, other: "Vector") -> tuple[Integers, Integers, Integers]:
        """Both numerators, and their common denominator."""
        a, b = self.bottom, other.bottom
        if a is b or (a.is_uniform and b.is_uniform and a.array[0] == b.array[0]):
            return self.top, other.top, a
        return self.top * b, other.top * a, a * b

    def __add__(self, other: "Vector") -> "Vector":
        left, right, bottom = self._aligned(other)
        return Vector(left + right, bottom)

    def __sub__(self, other: "Vector") -> "Vector":
        left, right, bottom = self._aligned(other)
        return Vector(left - right, bottom)

    def __mul__(self, other: "Vector") -> "Vector":
        return Vector(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: "Vector") -> "Vector":
        top, bottom, _ = self._aligned(other)
        if not (is_negative := bottom.array < 0).any():
            return Vector(top, bottom)
        sign = Integers(1 - 2 * is_negative, 1)
        return Vector(top * sign, bottom * sign)

    def __floordiv__(self, other: "Vector") -> "Vector":
        left, right, _ = self._aligned(other)
        return Vector(left // right)

    def __mod__(self, other: "Vector") -> "Vector":
        left, right, bottom = self._aligned(other)
        return Vector(left % right, bottom)

    def bitwise(self, function: np.ufunc, other: "Vector") -> "Vector":
        """`function` is NumPy's and, or or exclusive or. Both hold whole numbers."""
        bound = 1 << max(self.top.bound, other.top.bound).bit_length()
        return Vector(self._whole().apply(function, other._whole(), bound))

    def gcd(self, other: "Vector") -> "Vector":
        bound = max(self.top.bound, other.top.bound)
        return Vector(self._whole().apply(np.gcd, other._whole(), bound))

    def _whole(self) -> Integers:
        return self.top if self.bottom is ONE else self.top // self.bottom

    def __abs__(self) -> "Vector":
        return Vector(Integers(np.abs(self.top.array), self.top.bound), self.bottom)

    def __round__(self) -> "Vector":
        """To the nearest whole number, and a half to the even one."""
        two = Integers.of([2])
        top, bottom = self.top * two + self.bottom, self.bottom * two
        nearest = top // bottom
        is_odd_tie = ((top % bottom).array == 0) & ((nearest % two).array == 1)
        return Vector(nearest - Integers(is_odd_tie, 1))

    def compare(self, relation: Callable[..., Mask], other: "Vector") -> "Vector":
        left, right, _ = self._aligned(other)
        return Vector.of_mask(relation(left.array, right.array))

    def extreme(self, pick: np.ufunc, other: "Vector") -> "Vector":
        """`pick` is np.minimum or np.maximum."""
        left, right, bottom = self._aligned(other)
        return Vector(left.apply(pick, right, max(left.bound, right.bound)), bottom)


def select(test: Mask, yes: Vector, no: Vector) -> Vector:
    return Vector(_where(test, yes.top, no.top), _where(test, yes.bottom, no.bottom))
