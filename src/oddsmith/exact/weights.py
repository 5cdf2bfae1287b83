"""Probabilities, as exact fractions or rounded to a high precision."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from flint import arb, fmpq

Weight: TypeAlias = Any
"""An fmpq or, when rounding, an arb of which only the midpoint counts."""

PRECISION = 192  # bits; within any budget, rounding to these stays far below a float's last digit
SPARE_BITS = 16  # weights are cut one by one, so each must lie well below the cut as a whole


def rational(weight: Weight) -> Weight:
    """The weight as an fmpq."""
    if isinstance(weight, arb):
        mantissa, exponent = weight.mid().man_exp()
        return fmpq(mantissa) * fmpq(2) ** int(exponent)
    return weight


def add_to(weights: dict[Any, Weight], key: Any, weight: Weight) -> None:
    weights[key] = weights[key] + weight if key in weights else weight


def merge(weights: dict[Any, Weight], more: Mapping[Any, Weight]) -> None:
    for key, weight in more.items():
        weights[key] = weights[key] + weight if key in weights else weight
