"""The exact distribution that the solver hands to a question."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from flint import fmpq

from oddsmith.ir.types import Key, Value
from oddsmith.questions.answers import ExactRow

if TYPE_CHECKING:
    from oddsmith.questions.raw_moments import RawMoments

Rational: TypeAlias = Any  # FLINT's fmpq, which has no type hints

AIM = 1e-9  # the relative error that a float aims at
LOOSEST = 1e-4  # an answer with a larger relative error is withheld
LAST_DIGIT = 2.0**-51  # covers the conversion to float, and all the rounding at high precision


def as_fmpq(number: Value) -> Rational:
    return fmpq(*number.as_integer_ratio())


def as_float(number: Rational) -> float:
    try:
        return int(number.p) / int(number.q)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def square_root(number: Rational) -> Rational:
    """The square root: exact where it is rational, and else to 128 bits."""
    top, bottom = int(number.p), int(number.q)
    return fmpq(math.isqrt(top * bottom << 256), bottom << 128)


@dataclass(frozen=True)
class Law:
    """The distribution of a question's values among the games of one group."""

    chances: dict[Key, Rational]  # in order of value; they sum to 1
    is_exact: bool  # nothing was lost or rounded
    has_lost: bool  # some games were lost to a cut tail, an error or an endless loop
    slack: float  # bounds how far the lost games could move a chance
    rounding: float  # bounds the relative error of each chance
    reach: float  # bounds the size of the value in any game, lost or not
    out_of: Rational  # the group's equally likely ways, or 0 if they cannot be counted
    moments: "RawMoments | None"  # if `chances` lacks them; at least to the square of each value

    @property
    def moment_rounding(self) -> float:
        """Bounds the error of each raw moment, relative to its size."""
        return self.rounding - LAST_DIGIT + 2.0**-100

    def row(self, value: Rational, error: float) -> ExactRow:
        fraction = str(value) if self.is_exact else None
        if value and not as_float(value):  # too small for a float, which must not pass for a true 0
            return ExactRow(0.0, fraction, max(error, math.ulp(0)))
        return ExactRow(as_float(value), fraction, 0.0 if self.is_exact else error)

    def chance_row(self, chance: Rational) -> ExactRow:
        return self.row(chance, self.slack + self.rounding * as_float(chance))
