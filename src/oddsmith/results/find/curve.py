"""A find's answer as a function of its param: solved, or played on the same trials each time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from oddsmith.errors import InputError, OddsmithError
from oddsmith.experiment.checks import checked
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.searches import Search
from oddsmith.ir.nodes import Number
from oddsmith.ir.values import to_float
from oddsmith.questions.answers import NO_VALUE, Estimate
from oddsmith.results.analysis.sections import SECTIONS, Sectioned, paired_difference, sectioned
from oddsmith.results.analysis.solving import solve_point

_STEPS = 10  # of the first grid
_FEW_WHOLES = 21  # Up to this many, trying them all costs little more than a search.
WHY_UNANSWERED = "No game meets its condition, or it divides by 0 or takes a negative root."


class UnsolvedError(Exception):
    """The solver has no answer at some value, so the search must simulate.

    Its text says why, if other values had one.
    """


@dataclass(frozen=True)
class Probe:
    """What one value of the param gives."""

    answer: float
    target: float | None
    gap: Fraction | float  # the answer less any target
    low: float  # The true gap lies between these: surely if solved, and likely if played.
    high: float
    played: Sectioned | None = None


class Curve(ABC):
    """Tries each value once, and keeps what it gave."""

    is_exact: bool

    def __init__(self, search: Search) -> None:
        self.search, self.find, self.is_whole = search, search.find, search.is_whole
        self.probes: dict[Number, Probe] = {}
        self.step = self.find.step or int(self.is_whole)  # 0 where any value can be tried
        low, span = self.find.low, self.find.high - self.find.low
        steps = span // self.step if span < _FEW_WHOLES * self.step else _STEPS
        values = [low + Fraction(span * step, steps) for step in range(steps + 1)]
        tried = [self.rounded(value) if self.step else value for value in values]
        self.unanswered = [value for value in tried if self._try(value) is None]
        self.grid = sorted(self.probes)

    def __getitem__(self, value: Number) -> Probe:
        if (probe := self.probes.get(value) or self._try(value)) is None:
            raise InputError(
                f"{self.find.question!r} has no answer at {self.describe(value)}. {WHY_UNANSWERED} "
                "Search a range that leaves this value out.",
                self.find.place,
            )
        return probe

    def _try(self, value: Number) -> Probe | None:
        try:
            probe = self._probe(checked(self.search.draft_at(value), {}))
        except OddsmithError as error:
            raise self.find.failed(f"stopped at {self.describe(value)}", error) from None
        if probe:
            self.probes[value] = probe
        return probe

    @abstractmethod
    def _probe(self, experiment: Experiment) -> Probe | None:
        """None if a question has no answer there."""

    def _constant(self, experiment: Experiment) -> Number:
        """The target, unless it is a question."""
        target = self.find.target
        if isinstance(target, str):
            return 0 if target in experiment.text.questions else experiment.baseline[target]
        return target or 0

    def describe(self, value: Number) -> str:
        return f"{self.find.param} = {self.text(value)}"

    def text(self, value: Number) -> str:
        return str(value) if self.is_whole else f"{float(value):.6g}"

    def rounded(self, value: Number | float) -> Number:
        """A value of the param that is short to write, which keeps fractions small."""
        if step := self.find.step:
            near = self.find.low + round((Fraction(value) - self.find.low) / step) * step
            return int(near) if self.is_whole else near
        if self.is_whole:
            return round(value)
        return min(max(Fraction(f"{float(value):.13g}"), self.find.low), self.find.high)

    def steps(self, start: Number, end: Number) -> list[tuple[Number, Number]]:
        """The neighbouring pairs among the values tried, on the way from start to end."""
        least, most = sorted((start, end))
        inside = (value for value in self.probes if least <= value <= most)
        return list(pairwise(sorted(inside, reverse=end < start)))

    def is_resolved(self, a: Number, b: Number) -> bool:
        """Whether no value between these two is worth trying."""
        if self.step:
            return max(a, b) - min(a, b) <= self.step
        return abs(float(a - b)) <= min(self.tolerance(a), self.tolerance(b))

    def tolerance(self, value: Number) -> float:
        """Relative, with a floor so that a search that closes in on 0 ends."""
        relative = 1e-10 if self.is_exact else 1e-4
        return relative * max(abs(float(value)), relative * float(self.find.high - self.find.low))


class SolvedCurve(Curve):
    is_exact = True

    def _probe(self, experiment: Experiment) -> Probe | None:
        answers = solve_point(experiment, experiment.baseline)
        sides: list[Fraction | float] = []
        error = 0.0
        for name in filter(answers.__contains__, self.find.names):
            if answers[name].note in NO_VALUE:
                return None
            if (row := answers[name].rows.get(())) is None:
                at = self.describe(experiment.baseline[self.find.param])
                why = f"It was simulated, as there is no exact answer at {at}. {answers[name].note}"
                raise UnsolvedError(why if self.probes else "")
            sides.append(row.value if row.fraction is None else Fraction(row.fraction))
            error += row.error if row.fraction is None else 0.0
        answer, target = (*sides, Fraction(self._constant(experiment)))[:2]
        gap, shown = answer - target, None if self.find.is_optimum else to_float(target)
        return Probe(to_float(answer), shown, gap, to_float(gap) - error, to_float(gap) + error)


class PlayedCurve(Curve):
    is_exact = False

    def _probe(self, experiment: Experiment) -> Probe | None:
        is_paired = self.find.is_optimum or len(experiment.text.questions) > 1
        answers = sectioned(experiment, sections=SECTIONS if is_paired else 1)
        ours, *other = (answers[name][()] for name in self.find.names if name in answers)
        target = other[0].whole.estimate if other else to_float(self._constant(experiment))
        if (answer := ours.whole.estimate) is None or target is None:
            return None
        if other:
            low, high = _ends(paired_difference(ours, other[0], experiment.confidence))
        else:
            low, high = (end - target for end in _ends(ours.whole))
        shown = None if self.find.is_optimum else target
        return Probe(answer, shown, answer - target, low, high, ours)


def _ends(estimate: Estimate) -> tuple[float, float]:
    """Trials that never varied are taken at their word, and too few trials bound nothing."""
    if estimate.estimate is not None and estimate.note:
        return estimate.estimate, estimate.estimate
    low, high = estimate.ci_low, estimate.ci_high
    return -float("inf") if low is None else low, float("inf") if high is None else high
