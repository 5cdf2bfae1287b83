"""One attempt at a solution: its arithmetic, the depth of its cut, and its budget."""

import math
from dataclasses import dataclass

from flint import arb, fmpq

from oddsmith.exact.weights import Weight
from oddsmith.limits import Limits

FLOAT_CUT_BITS = 900  # the deepest cut at which a float64 (down to 2 ** -1022) keeps all its digits


class TooBigError(Exception):
    """The game passes a limit, in any arithmetic."""


class ArithmeticBudgetError(Exception):
    """The weights cost too much in this arithmetic. Rounded ones may cost less."""


class OutgrownError(Exception):
    """The model is one for the compiled solver.

    If that is a guess, fractions are tried again when it has at most `unless_states` states.
    """

    def __init__(self, unless_states: float = 0) -> None:
        self.unless_states = unless_states


@dataclass
class Attempt:
    """A unit of work is about one state passing one statement. Work, unlike time, is repeatable."""

    limits: Limits
    is_rounding: bool
    cut_bits: int  # a tail is cut where its probability falls below 2 ** -cut_bits
    found_unlistable: bool = False  # some model has had too many states to list
    work: float = 0
    arithmetic: float = 0
    rounding: float = 0  # bounds the relative error from steps taken in float64
    may_hand_over: bool = False  # whether OutgrownError may be raised
    may_guess: bool = False  # and whether a guess at the model's size is reason enough
    hand_over_at: float = math.inf  # the work and arithmetic at which OutgrownError is raised

    @property
    def arithmetic_budget(self) -> float:
        """A third each for fractions and for rounded weights, which leaves a third for states."""
        return self.limits.solver_work / 3

    def start_rounding(self) -> None:
        """Begin again with rounded weights. Half of the work so far stays charged."""
        self.is_rounding, self.arithmetic, self.work = True, 0, self.work / 2

    def ratio(self, numerator: int, denominator: int = 1) -> Weight:
        exact = fmpq(numerator, denominator)
        return arb(exact).mid() if self.is_rounding else exact

    def divisor(self, weight: Weight) -> Weight:
        """The weight without an arb's radius, which could grow to include 0."""
        return weight.mid() if self.is_rounding else weight

    def spend(self, work: float, states: int = 0) -> None:
        """Charge work that any arithmetic would need, given the number of states now held."""
        self.work += work
        if self.work + self.arithmetic > self.hand_over_at:
            raise OutgrownError
        if states > self.limits.solver_states:
            most = f"{self.limits.solver_states:,}"
            raise TooBigError(f"it needs more than {most} states at once (limits.solver_states)")
        if self.work > self.limits.solver_work:
            most = f"{self.limits.solver_work:,}"
            raise TooBigError(f"it needs more than {most} units of work (limits.solver_work)")

    def calculate(self, work: float) -> None:
        """Charge work that grows with the length of the weights."""
        self.arithmetic += work
        if self.work + self.arithmetic > self.hand_over_at:
            raise OutgrownError
        if self.arithmetic > self.arithmetic_budget:
            raise ArithmeticBudgetError

    def cost(self, weight: Weight) -> float:
        """The work of one operation on a weight of this size. A gcd makes it more than linear."""
        return 0.5 if self.is_rounding else float(0.5 + (weight.height_bits() / 400) ** 1.3)
