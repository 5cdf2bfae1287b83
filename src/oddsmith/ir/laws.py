"""Draws from the named laws, such as normal and binomial, as the interpreter makes them."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from oddsmith.errors import GameError, Place
from oddsmith.ir.dice import checked_chance
from oddsmith.ir.evaluate import Evaluator, Values
from oddsmith.ir.nodes import Draw
from oddsmith.ir.reals import CONTINUOUS_LAWS, INVERTED_LAWS, unit
from oddsmith.ir.types import Value

if TYPE_CHECKING:
    from oddsmith.ir.interpreter import Stream

MOST_TRIES = 100_000  # of a binomial, each of which takes a word of the stream


def checked_tries(tries: int, place: Place | None) -> int:
    if tries < 0:
        raise GameError(f"binomial cannot try {tries} times. Use max(0, n).", place)
    if tries > MOST_TRIES:
        raise GameError(
            f"binomial takes at most {MOST_TRIES:,} tries, and this is {tries:,}. Use "
            "round(normal(n * p, sqrt(n * p * (1 - p)))), or poisson(n * p) if p is tiny: "
            "either is then very close.",
            place,
        )
    return tries


def possible_chance(chance: Value, place: Place | None) -> Fraction:
    if not chance:
        raise GameError("geometric never succeeds with a chance of 0. Guard it with an if.", place)
    return Fraction(checked_chance(chance, place))


def inverted(draw: Draw, word: int, *inputs: float) -> Value:
    """The result of a draw that takes just this word."""
    try:
        result = INVERTED_LAWS[draw.roll.law](unit(word), *inputs)
    except GameError as error:
        raise GameError(error.message, draw.place) from None
    return result if draw.roll.law in CONTINUOUS_LAWS else int(result)


def compile_law(draw: Draw, evaluator: Evaluator, stream: "Stream") -> Callable[[Values], Value]:
    inputs, place = list(map(evaluator.compile, draw.roll.inputs.values())), draw.place

    def binomial(tries: int, chance: Value) -> int:
        tries, chance = checked_tries(tries, place), Fraction(checked_chance(chance, place))
        return sum(stream.chance(chance) for _ in range(tries))

    def geometric(chance: Value) -> int:
        chance, tries = possible_chance(chance, place), 0
        while True:
            evaluator.step(place)
            tries += 1
            if stream.chance(chance):
                return tries

    def by_inversion(*values: float) -> Value:
        return inverted(draw, stream.word(), *values)

    laws: dict[str, Callable[..., Value]] = {"binomial": binomial, "geometric": geometric}
    law = by_inversion if draw.roll.law in INVERTED_LAWS else laws[draw.roll.law]
    return lambda values: law(*[closure(values) for closure in inputs])
