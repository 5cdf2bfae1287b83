"""Reals for many rows at once, with the interpreter's bits. A `Vector` holds each as its word."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.ir.floats import Floats, Real, Test, real_of
from oddsmith.ir.reals import RealFunction
from oddsmith.ir.types import LARGEST, Value
from oddsmith.questions.vectors import ONE, Integers, Mask, Vector

Doubles: TypeAlias = NDArray[np.float64]

_EXACT = 2**53  # whole numbers up to this are reals as they are
_CHUNK = 1 << 14  # rows, so that the many passes of a function stay in the processor's cache
_MANTISSA_BITS, _LEAST_EXPONENT = 52, -1075
_WINDOW_BITS = 3  # reals whose exponents differ only in so many bits share a scale


class _NumpyFloats(Floats):
    def select(self, test: Test, yes: Real, no: Real) -> Real:
        return np.where(test, yes, no)

    def sqrt(self, x: Real) -> Real:
        return np.sqrt(x)

    def split(self, x: Real) -> tuple[Real, Real]:
        half, exponent = np.frexp(x)
        return 2 * half, exponent - 1.0

    def power_of_two(self, exponent: Real) -> Real:
        biased = np.asarray(exponent + (2.0**52 + 1023))  # which leaves it in the lowest bits
        return (biased.view(np.int64) << _MANTISSA_BITS).view(np.float64)


_ARRAYS = _NumpyFloats()


@dataclass(frozen=True, eq=False)
class Reals(Vector):
    """A vector that is known to hold reals."""

    def take(self, rows: NDArray[Any]) -> "Reals":
        return Reals(self.top.take(rows))

    def number(self, parts: Iterator[int]) -> Value:
        return real_of(next(parts))

    def scaled(self) -> tuple[Integers, Integers]:
        """Whole numbers, each with the code of the power of two that multiplies it."""
        words = self.top.array
        biased = np.maximum((words >> _MANTISSA_BITS) & 0x7FF, 1)
        windows = biased >> _WINDOW_BITS
        shifts = (-_LEAST_EXPONENT - (windows << _WINDOW_BITS)).astype(np.int32)
        wholes = np.ldexp(doubles(self), shifts).astype(np.int64)
        return Integers(wholes, 2 ** (_MANTISSA_BITS + 2**_WINDOW_BITS) - 1), Integers(windows, 255)


def scale_of(codes: NDArray[Any]) -> NDArray[Any]:
    """The exponent of two for each code."""
    return np.asarray((codes << _WINDOW_BITS) + _LEAST_EXPONENT)


def doubles(vector: Vector) -> Doubles:
    array: Doubles = vector.top.array.astype(np.int64, copy=False).view(np.float64)
    return array


def of_doubles(array: Doubles) -> Reals:
    return Reals(Integers(array.view(np.int64), LARGEST))


def from_numbers(vector: Vector) -> Reals | None:
    """None if only the interpreter can round these numbers."""
    if max(part.bound for part in vector.parts) > LARGEST:
        return None
    top = vector.top.array.astype(np.float64)
    if vector.bottom is ONE:
        return of_doubles(top)
    if max(np.abs(part.array).max() for part in vector.parts) > _EXACT:
        return None
    return of_doubles(top / vector.bottom.array)


def compared(relation: Callable[..., Mask], left: Vector, right: Vector) -> Vector:
    return Vector.of_mask(relation(doubles(left), doubles(right)))


def applied(function: RealFunction, operands: list[Vector], active: Mask) -> Reals | None:
    """None if the function fails in an active row. Any other row where it does gets 0."""
    arrays = list(map(doubles, operands))
    result = np.empty(max(map(len, arrays)))
    with np.errstate(all="ignore"):
        for start in range(0, len(result), _CHUNK):
            rows = slice(start, start + _CHUNK)
            result[rows] = function.compute(
                _ARRAYS, *(a[rows] if a[1:].size else a for a in arrays)
            )
    if function.fault and not (is_finite := np.isfinite(result)).all():
        if (active & ~is_finite).any():
            return None
        result[~is_finite] = 0
    return of_doubles(result)


def as_wholes(vector: Vector, active: Mask) -> Vector | None:
    """Of reals that have no fraction, or None if one in an active row passes 64 bits."""
    array = doubles(vector)
    if not (fits := np.abs(array) < 2.0**63).all() and (active & ~fits).any():
        return None
    wholes = np.where(fits, array, 0).astype(np.int64)
    return Vector(Integers(wholes, int(np.abs(wholes).max())))
