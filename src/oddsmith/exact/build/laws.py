"""The odds of the named laws that count: binomial, geometric and Poisson."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from flint import arb

from oddsmith.errors import Place
from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt, TooBigError
from oddsmith.exact.model import State
from oddsmith.exact.weights import Weight, rational
from oddsmith.ir.dice import checked_chance
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.laws import checked_tries, inverted, possible_chance
from oddsmith.ir.nodes import Draw
from oddsmith.ir.types import Value

if TYPE_CHECKING:
    from oddsmith.exact.build.odds import Odds

_MOST_FRACTION_BITS = 2**15  # in the chances of one binomial, beyond which they are rounded
_ALL_COUNTS = 200  # a rounded binomial with at most so many tries has no tails cut off


def law_odds(draw: Draw, evaluator: Evaluator, attempt: Attempt) -> Callable[[State], "Odds"]:
    inputs, place = list(map(evaluator.compile, draw.roll.inputs.values())), draw.place

    @cache
    def odds(*values: Value) -> "Odds":
        match draw.roll.law, values:
            case "binomial", (tries, chance):
                return _binomial(tries, chance, place, attempt)
            case "geometric", (chance,):
                return _geometric(possible_chance(chance, place), attempt)
            case "poisson", (mean,):
                inverted(draw, 0, mean)  # raises where a game would
                return _poisson(Fraction(mean), attempt)
        raise TooBigError(f"{draw.roll.law} is a continuous draw, with endless results")

    return lambda state: odds(*[closure(state) for closure in inputs])


def _binomial(tries: int, chance: Value, place: Place | None, attempt: Attempt) -> "Odds":
    n, p = checked_tries(tries, place), Fraction(checked_chance(chance, place))
    if not (n and 0 < p < 1):
        return [(int(n * p), attempt.ratio(1))], None
    hit, ways = p.as_integer_ratio()
    miss = ways - hit
    if attempt.is_rounding and n > _ALL_COUNTS:
        mode = int((n + 1) * p)
        chance = arb.bin_uiui(n, mode) * _ball(p) ** mode * _ball(1 - p) ** (n - mode)
        return _around(mode, chance, lambda k: Fraction((n - k) * hit, (k + 1) * miss), 0, attempt)
    if not attempt.is_rounding and n * ways.bit_length() > _MOST_FRACTION_BITS:
        raise ArithmeticBudgetError
    attempt.spend(n)
    chances = [attempt.ratio(miss, ways) ** n]
    attempt.calculate(n * attempt.cost(chances[0]))
    for k in range(n):
        chances.append(chances[-1] * attempt.ratio((n - k) * hit, (k + 1) * miss))
    return list(enumerate(chances)), None


def _geometric(p: Fraction, attempt: Attempt) -> "Odds":
    if p == 1:
        return [(1, attempt.ratio(1))], None
    return _around(1, _ball(p), lambda k: 1 - p, 1, attempt)


def _poisson(mean: Fraction, attempt: Attempt) -> "Odds":
    if not mean:
        return [(0, attempt.ratio(1))], None
    mode, ball = math.floor(mean), _ball(mean)
    chance = (mode * ball.log() - ball - arb(mode + 1).lgamma()).exp()
    return _around(mode, chance, lambda k: mean / (k + 1), 0, attempt)


def _ball(number: Fraction) -> Weight:
    return arb(number.numerator) / number.denominator


def _around(
    mode: int, chance: Weight, growth: Callable[[int], Fraction], least: int, attempt: Attempt
) -> "Odds":
    """The counts on both sides of the likeliest, as far as the attempt's cut.

    `growth(k)` is the chance of k + 1 over that of k. It never rises, so a geometric series bounds
    what is cut from each tail. With a cut the answer is a float, so fractions are not worth trying.
    """
    if not attempt.is_rounding:
        raise ArithmeticBudgetError
    chances, cut = {mode: chance.mid()}, arb(0)
    negligible = arb(2) ** -(attempt.cut_bits + 1)
    for step in (1, -1):
        k, weight = mode, chances[mode]
        while k + step >= least and (ratio := growth(k) if step > 0 else 1 / growth(k - 1)):
            attempt.spend(2, len(chances))
            k, weight = k + step, (weight * _ball(ratio)).mid()
            if (
                weight < negligible
                and ratio < 1
                and (rest := weight / _ball(1 - ratio)) < negligible
            ):
                cut += rest.mid()
                break
            chances[k] = weight
    return sorted(chances.items()), cut.mid() if rational(cut) else None
