"""The few things that the functions of reals ask of a number, beyond + - * / and comparisons.

Each function is written once, on a `Floats`. Here that is Python's floats; questions give it
NumPy arrays, and kernels give it LLVM's values. Every step is exact or is rounded as IEEE 754
says, so all three get the same bits on every machine.
"""

import math
import struct
from collections.abc import Callable
from typing import Any, TypeAlias

Real: TypeAlias = Any
"""A float64, or one for each of many trials."""
Test: TypeAlias = Any
"""The result of a comparison. Tests combine with & and |."""

_DOUBLE, _WORD = struct.Struct("<d"), struct.Struct("<q")


def bits_of(number: float) -> int:
    """The signed 64-bit word that holds the float."""
    return int(_WORD.unpack(_DOUBLE.pack(number))[0])


def real_of(word: int) -> float:
    return float(_DOUBLE.unpack(_WORD.pack(word))[0])


def word_of(number: int | float) -> int:
    """How a kernel or a batch holds a whole number or a real."""
    return bits_of(number) if isinstance(number, float) else int(number)


class Floats:
    def select(self, test: Test, yes: Real, no: Real) -> Real:
        return yes if test else no

    def rarely(self, test: Test, yes: Callable[[], Real], no: Real) -> Real:
        """As `select`, but `yes` is worked out only if some trial needs it."""
        return yes() if test else no

    def sqrt(self, x: Real) -> Real:
        """Of a number that is not negative."""
        return math.sqrt(x)

    def split(self, x: Real) -> tuple[Real, Real]:
        """The m from 1 up to 2 and the whole e for which a positive, normal x is m * 2**e."""
        half, exponent = math.frexp(x)
        return 2 * half, exponent - 1.0

    def power_of_two(self, exponent: Real) -> Real:
        """For a whole exponent from -1022 to 1023."""
        return math.ldexp(1.0, int(exponent))

    def repeat(
        self, test: Callable[..., Test], step: Callable[..., tuple[Real, ...]], *state: Real
    ) -> tuple[Real, ...]:
        """Replace the state by `step(*state)` for as long as `test(*state)` holds."""
        while test(*state):
            state = step(*state)
        return state


FLOATS = Floats()
