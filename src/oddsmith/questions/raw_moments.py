"""The moments of a question's values, where the solver does not list the values themselves."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

from oddsmith.questions.law import Rational

Powers: TypeAlias = tuple[int, ...]  # one for each value: (2, 1) stands for x ** 2 * y


@dataclass
class RawMoments:
    """Each of `sizes` is a mean with all its terms made positive.

    Rounding is relative to the size, which is far larger than the mean if the terms cancel.
    """

    means: dict[Powers, Rational] = field(default_factory=dict)
    sizes: dict[Powers, Rational] = field(default_factory=dict)

    def add(self, powers: Powers, amount: Rational, size: Rational) -> None:
        self.means[powers] = self.means.get(powers, 0) + amount
        self.sizes[powers] = self.sizes.get(powers, 0) + size

    def divided(self, weight: Rational) -> "RawMoments":
        parts = self.means, self.sizes
        return RawMoments(*({powers: x / weight for powers, x in part.items()} for part in parts))

    def marginal(self, at: int) -> "RawMoments":
        """Those of one value."""
        marginal = RawMoments()
        for powers, mean in self.means.items():
            if powers[at] == sum(powers):
                marginal.add((powers[at],), mean, self.sizes[powers])
        return marginal

    def central(self, powers: Powers) -> Rational:
        """The mean of the product of those powers of each value's distance from its mean."""
        return _shifted(self.means, powers, -1)

    def central_size(self, powers: Powers) -> Rational:
        return _shifted(self.sizes, powers, 1)


def _shifted(raw: dict[Powers, Rational], powers: Powers, sign: int) -> Rational:
    """By the binomial theorem, the moment once each value has moved by `sign` times its mean."""
    places = range(len(powers))
    shifts = [sign * raw[tuple(int(other == at) for other in places)] for at in places]
    return sum(
        (raw[kept] if any(kept) else 1)
        * math.prod(
            math.comb(n, k) * shift ** (n - k)
            for n, k, shift in zip(powers, kept, shifts, strict=True)
        )
        for kept in product(*(range(n + 1) for n in powers))
    )
