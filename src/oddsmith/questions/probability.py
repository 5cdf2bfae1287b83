"""probability(cond)"""

import ast
from fractions import Fraction
from typing import Any, Self

from flint import fmpq

from oddsmith.frontend.statements import Checker
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Estimate, ExactRow
from oddsmith.questions.influence import Linearized
from oddsmith.questions.law import Law
from oddsmith.questions.question import Statistic
from oddsmith.questions.tally import Pairs, Sample


class Probability(Statistic):
    kind = "probability"
    usage = "probability(step >= 60)"
    power_sums = 1
    is_chance = True
    terms = ((), (0,))

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        if len(args) != 1:
            raise cls.misused()
        return {"values": (checker.condition(args[0]),)}

    def exact(self, law: Law) -> ExactRow:
        return law.chance_row(law.chances.get((True,), fmpq()))

    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        return intervals.proportion(sample.sums[0], sample.matched, confidence)

    def linearized(self, sample: Sample) -> Linearized:
        share = Fraction(sample.sums[0], sample.matched)
        return Linearized(share, {(0,): Fraction(1), (): -share})

    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool:
        return agreement.chance_agrees(sample.sums[0], sample.matched, exact)

    def difference(
        self, base: Self, x: Sample, y: Sample, pairs: Pairs, confidence: float
    ) -> Estimate:
        return intervals.proportion_difference(x, y, pairs, confidence)
