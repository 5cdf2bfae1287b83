"""The operations and draws that take reals, which every reader computes from these tables.

A real is a finite float64 whose zero has no sign, so two are equal just if their bits are. Adding
0.0 is what takes the sign off a zero.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from oddsmith.errors import GameError
from oddsmith.ir import elementary, variates
from oddsmith.ir.floats import FLOATS, Floats, Real
from oddsmith.ir.nodes import Op
from oddsmith.ir.types import REAL, Table, Value

OVERFLOW = (
    "overflow: this real is beyond 1.8e308. Cap it with min(), or keep its logarithm instead."
)

_BY_ZERO = "division by zero. Guard it with an if."
_ANGLE = "an angle can be at most 1e9 in size. Keep it small, with angle % (2 * pi)."


@dataclass(frozen=True)
class RealFunction:
    """`compute` takes a `Floats` and the operands, and gives something not finite if it fails."""

    arity: int
    compute: Callable[..., Real]
    fault: Callable[..., str] | None = lambda *operands: OVERFLOW  # why it failed, if it can

    def __call__(self, *operands: float) -> float:
        result = self.compute(FLOATS, *operands)
        if self.fault and not math.isfinite(result):
            raise GameError(self.fault(*operands))
        return float(result)


def _division_fault(a: float, b: float) -> str:
    return "overflow: this quotient is too large. Use smaller units." if b else _BY_ZERO


def _power_fault(x: float, y: float) -> str:
    if x < 0 and y % 1:
        return f"{x!r} is negative, so it has only whole powers. Use abs(), or guard it with an if."
    return OVERFLOW if x else _BY_ZERO


def _outside(name: str, domain: str) -> Callable[[float], str]:
    return lambda x: f"{name} needs a number {domain}, and this is {x!r}. Guard it with an if."


_log_fault = _outside("log", "above 0")


def _base_fault(x: float, base: float) -> str:
    return _log_fault(x) if x <= 0 else f"a base is above 0 and is not 1, and this is {base!r}."


FUNCTIONS = {
    "+": RealFunction(2, lambda f, a, b: a + b),
    "-": RealFunction(2, lambda f, a, b: a - b),
    "*": RealFunction(2, lambda f, a, b: a * b + 0.0),
    "/": RealFunction(2, elementary.divide, _division_fault),
    "//": RealFunction(2, lambda f, a, b: elementary.divide_whole(f, a, b)[0], _division_fault),
    "%": RealFunction(2, lambda f, a, b: elementary.divide_whole(f, a, b)[1], _division_fault),
    "abs": RealFunction(1, lambda f, x: abs(x), None),
    "round": RealFunction(1, elementary.rounded, None),
    "min": RealFunction(2, lambda f, a, b: f.select(b < a, b, a), None),
    "max": RealFunction(2, lambda f, a, b: f.select(b > a, b, a), None),
    "square": RealFunction(1, lambda f, x: x * x),
    "sqrt": RealFunction(1, elementary.sqrt, _outside("sqrt", "that is not negative")),
    "exp": RealFunction(1, elementary.exp),
    "log": RealFunction(1, elementary.log, _log_fault),
    "log_base": RealFunction(2, elementary.log_base, _base_fault),
    "sin": RealFunction(1, elementary.sin, lambda x: _ANGLE),
    "cos": RealFunction(1, elementary.cos, lambda x: _ANGLE),
    "real**": RealFunction(2, elementary.power, _power_fault),
}
"""By the operation's name. Where the operation's type is whole, so is the float that it gives."""


def _natural(f: Floats, x: Real) -> Real:
    return f.select(x < 0.0, math.nan, x)


def _if_negative(what: str, number: float) -> str:
    if number < 0:
        return f"{what} cannot be negative, and this is {number!r}. Use max(0, ...) or abs(...)."
    return OVERFLOW


def _poisson_fault(v: float, mean: float) -> str:
    if mean < 0:
        return _if_negative("a Poisson mean", mean)
    return (
        f"poisson takes a mean of at most {variates.LARGEST_POISSON_MEAN:,}, and this is {mean!r}. "
        "Cap it with min(), or use round(normal(mean, sqrt(mean))), which is then very close."
    )


CONTINUOUS_LAWS = {
    "uniform": RealFunction(3, lambda f, v, a, b: a + (b - a) * v),
    "exponential": RealFunction(
        2,
        lambda f, v, mean: _natural(f, mean) * variates.exponential(f, v),
        lambda v, mean: _if_negative("an exponential's mean", mean),
    ),
    "normal": RealFunction(
        3,
        lambda f, v, mean, sd: mean + _natural(f, sd) * variates.normal(f, v),
        lambda v, mean, sd: _if_negative("a standard deviation (sd)", sd),
    ),
}
INVERTED_LAWS = CONTINUOUS_LAWS | {"poisson": RealFunction(2, variates.poisson, _poisson_fault)}
"""Each takes the `unit` of one word of the stream, and then the inputs of its `Roll`."""


def unit(word: int) -> float:
    """The middle of one of 2**52 equal parts of the interval from 0 to 1."""
    return ((word >> 12) + 0.5) / 2**52


def function_of(op: Op) -> RealFunction | None:
    """The function that the operation stands for, if its operands are reals."""
    return FUNCTIONS.get(op.name) if op.args and op.args[0].type == REAL else None


def as_real(value: Value) -> Value:
    """The nearest real to a number, or to each number in a list or a table."""
    if isinstance(value, tuple | range):
        return tuple(map(as_real, value))
    if isinstance(value, Table):
        return Table({key: as_real(item) for key, item in value.items()})
    try:
        return float(value) + 0.0
    except OverflowError:
        raise GameError(OVERFLOW) from None


def special(name: str, x: float) -> float:
    """One of `SPECIAL`, rounded from FLINT's ball arithmetic and so the same on every machine."""
    import flint  # Few games need it, and it is slow to import.

    with flint.ctx.workprec(_SPECIAL_BITS):
        ball = getattr(flint.arb(x), name)()
        result = float(ball.mid()) if ball.is_finite() else math.nan
    if not math.isfinite(result):
        raise GameError(f"{name} has no finite value at {x!r}. Guard it with an if.")
    return result + 0.0


SPECIAL = ("erf", "erfc", "gamma", "lgamma", "asin", "acos", "atan", "sinh", "cosh", "tanh")
"""The functions that only constants and formulas can use."""
_SPECIAL_BITS = 192
