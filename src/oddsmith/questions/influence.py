"""The delta method: the error of a smooth estimate, from how much each trial moves it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product
from typing import TypeAlias

from oddsmith.ir.values import to_float
from oddsmith.questions.answers import ONE_DIFFERENCE, ONE_VALUE, Estimate
from oddsmith.questions.intervals import t_interval
from oddsmith.questions.law import LAST_DIGIT
from oddsmith.questions.tally import Pairs, Sample

Term: TypeAlias = tuple[int, ...]
"""A product of a question's values, by their positions. The empty one is 1."""
Polynomial: TypeAlias = dict[Term, Fraction]


@dataclass(frozen=True)
class Linearized:
    """An estimate, whose error is about the mean of `influence` over the matching trials."""

    value: Fraction
    influence: Polynomial


@cache
def products_of(terms: tuple[Term, ...]) -> list[Term]:
    """The sums that it takes to square any polynomial in these terms."""
    return sorted({tuple(sorted(a + b)) for a in terms for b in terms})


class Products:
    """The sums of a sample that was tallied with `products_of(terms)`."""

    def __init__(self, sample: Sample, terms: tuple[Term, ...], unit: int) -> None:
        self._sums, self._unit = dict(zip(products_of(terms), sample.sums, strict=True)), unit
        self._terms = terms

    def sum(self, term: Term) -> Fraction:
        return Fraction(self._sums[tuple(sorted(term))], self._unit ** len(term))

    def sum_of_squares(self, polynomial: Polynomial) -> Fraction:
        pairs = polynomial.items()
        return Fraction(sum(c * d * self.sum(a + b) for a, c in pairs for b, d in pairs))

    def sum_of_crossed(self, ours: Polynomial, theirs: Polynomial, pairs: Pairs) -> Fraction:
        """The sum over paired trials of one polynomial here times another at the baseline."""
        sums = dict(zip(product(self._terms, repeat=2), pairs.products, strict=False))
        return sum(
            (
                c * d * Fraction(sums.get((a, b), 0), self._unit ** len(a + b))
                for (a, c), (b, d) in product(ours.items(), theirs.items())
            ),
            Fraction(0),
        )


@dataclass(frozen=True)
class Expansion:
    """An estimate, whose error is about the sum of `errors` over the trials."""

    value: Fraction
    errors: Polynomial
    products: Products
    trials: int
    scale: Fraction = Fraction(0)  # the largest number that went into it

    def estimate(self, confidence: float) -> Estimate:
        return self._interval(self.products.sum_of_squares(self.errors), confidence, ONE_VALUE)

    def less(self, base: "Expansion", pairs: Pairs, confidence: float) -> Estimate:
        squares = sum(side.products.sum_of_squares(side.errors) for side in (self, base))
        crossed = self.products.sum_of_crossed(self.errors, base.errors, pairs)
        scale = max(abs(self.value), abs(base.value), self.scale, base.scale)
        trials = min(self.trials, base.trials)
        gap = Expansion(self.value - base.value, {}, self.products, trials, scale)
        return gap._interval(squares - 2 * crossed, confidence, ONE_DIFFERENCE)

    def _interval(self, squares: Fraction, confidence: float, unvaried: str) -> Estimate:
        n, rounding = self.trials, Fraction(LAST_DIGIT**2) * max(abs(self.value), self.scale)
        if n > 1 and squares <= rounding**2:
            return Estimate(to_float(self.value), note=unvaried)
        return t_interval(self.value, squares * n / max(1, n - 1), n - 1, confidence)


def centred(a: int, b: int, means: Sequence[Fraction], less: Fraction) -> Polynomial:
    """The product of two values' distances from their means, less a constant."""
    return combined(
        (1, {(a, b): Fraction(1), (): means[a] * means[b] - less}),
        (-means[b], {(a,): Fraction(1)}),
        (-means[a], {(b,): Fraction(1)}),
    )


def combined(*parts: tuple[Fraction | int, Polynomial]) -> Polynomial:
    """The sum of the polynomials, each times its weight."""
    total: Polynomial = {}
    for weight, polynomial in parts:
        for term, coefficient in polynomial.items():
            total[term] = total.get(term, 0) + weight * coefficient
    return total
