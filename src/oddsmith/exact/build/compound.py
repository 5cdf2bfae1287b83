"""The total of a random number of dice: a compound distribution, as one polynomial.

With a chance w[n] of n dice, it is the sum of w[n] * die ** n. Halving the range of n takes a few
long products, where a table for each n would take the square of the total's range.
"""

from functools import cache
from typing import Any

from flint import arb, fmpq, fmpq_poly, fmpz, fmpz_poly

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.weights import SPARE_BITS, Weight, rational

# With fewer sizes of pool than this, a table for each is as cheap and can be used again.
FEWEST_SIZES = 8
_FRACTION_PASSES = 2  # a long fraction is reduced here, and again by whatever reads it


def compound_total(
    marks: dict[int, int], sizes: dict[int, Weight], attempt: Attempt
) -> tuple[dict[int, Weight], Weight]:
    """The weight of each total, and the weight that was cut, or None.

    `marks` has the weight of each amount that one die adds, and `sizes` of each number of dice.
    """
    lowest, sides, fewest, most = min(0, *marks), sum(marks.values()), min(sizes), max(sizes)
    span = max(0, *marks) - lowest
    totals = span * most + 1
    attempt.spend(totals * (1 + most.bit_length() / 2), totals)
    unit = None
    if attempt.is_rounding:
        # Each product is rounded down to whole units, and all that this loses counts as cut.
        bits = attempt.cut_bits + SPARE_BITS + 2 * totals.bit_length()
        attempt.calculate(totals * bits / 100)
        unit = fmpz(2) ** bits
    else:
        bits = most * sides.bit_length() + sizes[most].height_bits()
        attempt.calculate(_FRACTION_PASSES * totals * (bits / 400) ** 1.3)

    def polynomial(weights: list[Weight]) -> Any:
        exact = [fmpq(rational(weight)) for weight in weights]
        return fmpz_poly([(w * unit).floor() for w in exact]) if unit else fmpq_poly(exact)

    def product(left: Any, right: Any) -> Any:
        return left * right // unit if unit else left * right

    die = polynomial([fmpq(marks.get(lowest + at, 0), sides) for at in range(span + 1)])

    @cache
    def power(count: int) -> Any:
        if count < 2:
            return die if count else polynomial([1])
        return product(power(count // 2), power(count - count // 2))

    def mixed(start: int, stop: int) -> Any:
        """The sizes from `start` to `stop`, each less `start` dice. Term 0 is the least total."""
        if stop - start == 1:
            return polynomial([sizes.get(start, 0)])
        middle = (start + stop) // 2
        fewer = mixed(start, middle).left_shift(-lowest * (stop - middle))
        return fewer + product(power(middle - start), mixed(middle, stop))

    terms = product(power(fewest), mixed(fewest, most + 1)).coeffs()
    weights = {total: term for total, term in enumerate(terms, lowest * most) if term}
    if not unit:
        return weights, None
    cut = sum(map(rational, sizes.values())) - fmpq(sum(terms), unit)
    return {total: arb((term, -bits)) for total, term in weights.items()}, arb(cut) if cut else None
