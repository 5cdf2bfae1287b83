"""One attempt at a solution: its arithmetic, its budget and what it has had to leave out."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from oddsmith.language.types import Value
from oddsmith.limits import Limits

Weight: TypeAlias = Any
"""An fmpq or, when rounding, an arb of which only the midpoint counts."""

State: TypeAlias = tuple[Value, ...]
PRECISION = 192  # bits; within any budget, rounding to these stays far below a float's last digit

CUT, ENDLESS, FAULT = -1, -2, -3  # labels of the ways out that lose probability


class Exit(NamedTuple):
    """Where probability goes when it leaves a block. A FAULT's state is its message."""

    label: int
    state: State = ()


Distribution: TypeAlias = dict[State, Weight]
Exits: TypeAlias = dict[Exit, Weight]


class TooBigError(Exception):
    """The game has too many states, in any arithmetic."""


class TooCostlyError(Exception):
    """This way of calculating has used up its share of the budget."""


@dataclass
class Attempt:
    """A unit of work is about one state passing one statement. Work, unlike time, is repeatable."""

    limits: Limits
    is_rounding: bool
    cut_bits: int  # a tail is cut where its probability falls below 2 ** -cut_bits
    is_boundless: bool = False  # some chain has had too many states to list
    work: float = 0
    arithmetic: float = 0
    rounding: float = 0  # bounds the relative error from steps taken in float64

    def ratio(self, numerator: int, denominator: int = 1) -> Weight:
        exact = fmpq(numerator, denominator)
        return arb(exact).mid() if self.is_rounding else exact

    def divisor(self, weight: Weight) -> Weight:
        return weight.mid() if self.is_rounding else weight

    def spend(self, work: float, states: int = 0) -> None:
        """Work that any arithmetic would need, with the number of states now held."""
        self.work += work
        if states > self.limits.solver_states:
            most = f"{self.limits.solver_states:,}"
            raise TooBigError(f"it needs more than {most} states at once (limits.solver_states)")
        if self.work > self.limits.solver_work:
            most = f"{self.limits.solver_work:,}"
            raise TooBigError(f"it needs more than {most} units of work (limits.solver_work)")

    def calculate(self, work: float) -> None:
        """Work that rounding, or stepping in place of eliminating, might save."""
        self.arithmetic += work
        if self.arithmetic > self.limits.solver_work / 3:
            raise TooCostlyError

    def cost(self, weight: Weight) -> float:
        """The work of one operation on a weight of this size."""
        return 0.5 if self.is_rounding else float(0.5 + (weight.height_bits() / 400) ** 1.3)


def rational(weight: Weight) -> Weight:
    """The weight as an fmpq."""
    if isinstance(weight, arb):
        mantissa, exponent = weight.mid().man_exp()
        return fmpq(mantissa) * fmpq(2) ** int(exponent)
    return weight


def add_to(weights: dict[Any, Weight], key: Any, weight: Weight) -> None:
    weights[key] = weights[key] + weight if key in weights else weight
