"""What all kinds of question share, and what each kind must say for itself."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Self

from oddsmith.errors import InputError, Place
from oddsmith.frontend.context import need, need_number
from oddsmith.frontend.statements import Checker
from oddsmith.ir.nodes import Expr, Point
from oddsmith.ir.passes.histories import History
from oddsmith.ir.types import Key, Type
from oddsmith.limits import Limits
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.influence import Expansion, Linearized, Products, Term, combined
from oddsmith.questions.law import LOOSEST, Law
from oddsmith.questions.tally import Pairs, Readings, Sample, Tally, pairs_of, tally_of
from oddsmith.questions.units import unit_of


@dataclass(frozen=True)
class Question(ABC):
    """A checked question. The rest of the package asks it, and never tests its kind."""

    kind: ClassVar[str]  # the function's name in an experiment file
    usage: ClassVar[str]  # an example for messages
    power_sums: ClassVar[int] = 0  # how many the tally keeps; with none, it counts each value
    degree: ClassVar[int] = 0  # the highest moment that the exact answer needs
    is_chance: ClassVar[bool] = False  # whether its answers are probabilities
    lists_values: ClassVar[bool] = False  # whether it has a row for each value
    has_bins: ClassVar[bool] = False  # whether those rows are the bins of a histogram
    counts_turns: ClassVar[bool] = False  # whether it pools the states after all turns

    name: str
    values: tuple[Expr, ...]
    given: Expr
    by: tuple[Expr, ...]
    value_names: tuple[str, ...]
    by_names: tuple[str, ...]
    level: Expr | None = None  # the share of games that lie at or below the answer
    turn_at: int | None = None  # the position of `turn` in `by`, where it is written as `turns`
    histories: tuple[History, ...] = ()  # the hidden state that it reads
    named: tuple[str, ...] = ()  # the other questions that it is written in, directly or not
    params: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # that it names
    remark: str = field(default="", compare=False)  # on how it may have been meant
    place: Place | None = field(default=None, compare=False, repr=False)

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        """The fields that the positional arguments give. By default they are one number."""
        if len(args) != 1:
            raise cls.misused()
        with checker.at(args[0]):
            return {"values": (need_number(checker.number_of(args[0]), cls.kind),)}

    @classmethod
    def misused(cls) -> InputError:
        return InputError(f"write it as in {cls.usage}, with given= or by= if need be.")

    def at(self, point: Point, limits: Limits) -> Self:
        """The question with its constant arguments evaluated, ready to be answered."""
        return self

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.given, *self.by, *self.values)

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(expr.reads for expr in self.expressions))

    @property
    def depends_on(self) -> frozenset[str]:
        """What it reads, with `turns` if the length of a game bears on its rows."""
        return self.reads | {"turns"} if self.reads_walks else self.reads

    @property
    def subject(self) -> str:
        """What its answers are, in a few words for an axis or a heading."""
        return f"{self.kind}({', '.join(self.value_names)})"

    @property
    def is_by_turn(self) -> bool:
        return self.turn_at is not None

    @property
    def reads_walks(self) -> bool:
        """Whether it reads the state after every turn, and not just the last."""
        return self.is_by_turn or self.counts_turns

    @property
    def is_replayed(self) -> bool:
        """Whether the stored outcomes do not hold enough, so that the trials are played again."""
        return self.reads_walks or bool(self.histories)

    @property
    def is_table(self) -> bool:
        return self.lists_values or bool(self.by)

    @property
    def is_event(self) -> bool:
        """Whether it asks for the chance of one condition."""
        return self.is_chance and not self.lists_values

    @property
    def is_cumulative(self) -> bool:
        """Whether it is the distribution of one number, which has `at_least` and `at_most`."""
        return self.lists_values and [value.type.is_number for value in self.values] == [True]

    @property
    def is_compared(self) -> bool:
        """Whether `comparison` has its difference from the baseline."""
        return not self.is_table and type(self).difference is not Question.difference

    @property
    def column_names(self) -> tuple[str, ...]:
        """Its value columns as written: the groups, then any values that it lists."""
        return self.by_names + (self.value_names if self.lists_values else ())

    @property
    def columns(self) -> dict[str, Type]:
        pairs = zip(self.column_names, self.by + self.values, strict=False)
        return {name: expr.type for name, expr in pairs}

    @property
    def extra_columns(self) -> tuple[str, ...]:
        """The columns that its table has beyond those of every answer."""
        return ()

    @property
    def unit(self) -> int:
        """The tally sums its values as whole multiples of 1 / unit."""
        return max(unit_of(value.type) for value in self.values)

    def tally(self, readings: Readings) -> Tally:
        """What is kept of some trials."""
        return tally_of(readings, self.power_sums, self.unit)

    def pairs(self, ours: Readings, baseline: Readings) -> Pairs:
        """What `difference` needs of the same trials at two points."""
        return pairs_of(ours, baseline, self.unit)

    @abstractmethod
    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        """Add the rows that answer one group, whose values follow this law."""

    def is_tight(self, row: ExactRow, exact: Exact) -> bool:
        """Whether the row's error is small enough for it to be shown as an exact answer."""
        return row.is_within(LOOSEST, floor=1)

    def exact_columns(self, row: ExactRow | None) -> dict[str, Any]:
        """Those of its `extra_columns` that come from the solver."""
        return {}

    @abstractmethod
    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        """The table's rows for one group. `listed` has the values of the solver's rows for it."""

    def as_listed(self, exact: Exact) -> Iterator[Answer]:
        """The solver's rows as a table without trials shows them."""
        return (Answer(key, Estimate(), row, None) for key, row in exact.rows.items())

    def difference(
        self, base: Self, x: Sample, y: Sample, pairs: Pairs, confidence: float
    ) -> Estimate:
        """The estimate from x, less that of `base` from y. A kind that defines this is compared."""
        raise NotImplementedError(self.kind)


class Statistic(Question):
    """A question whose answer is one number for each group."""

    terms: ClassVar[tuple[Term, ...]] = ()  # those of its influence, if `linearized` gives one

    def linearized(self, sample: Sample) -> Linearized:
        """The estimate as arithmetic on questions needs it for the delta method."""
        raise NotImplementedError(self.kind)

    @abstractmethod
    def exact(self, law: Law) -> ExactRow:
        """The exact answer, with a bound on its error."""

    @abstractmethod
    def estimate(self, sample: Sample, confidence: float) -> Estimate:
        """The estimate and its interval, from at least one trial."""

    @abstractmethod
    def agrees(self, sample: Sample, estimate: Estimate, exact: ExactRow) -> bool | None:
        """Whether the trials are consistent with the exact answer, or None if it cannot be told."""

    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        exact.rows[group] = self.exact(law)

    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        row = exact.rows.get(group)
        if not sample.matched:
            yield Answer(group, Estimate(), row, None)
            return
        estimate = self.estimate(sample, confidence)
        if row is not None:
            agrees = self.agrees(sample, estimate, row)
        else:  # A solution in fractions lists every group that can happen.
            agrees = False if exact.method == "fraction" and group not in exact.undefined else None
        yield Answer(group, estimate.beside(row), row, agrees)


class SmoothStatistic(Statistic):
    """One that is compared with the baseline by the delta method."""

    def products(self, sample: Sample) -> Products:
        return Products(sample, self.terms, self.unit)

    def pairs(self, ours: Readings, baseline: Readings) -> Pairs:
        return pairs_of(ours, baseline, self.unit, self.terms)

    def difference(
        self, base: Self, x: Sample, y: Sample, pairs: Pairs, confidence: float
    ) -> Estimate:
        sides = []
        for sample in (x, y):
            if (estimate := self.estimate(sample, confidence)).estimate is None:
                return estimate
            linear = self.linearized(sample)
            errors = combined((Fraction(1, sample.matched), linear.influence))
            sides.append(Expansion(linear.value, errors, self.products(sample), sample.matched))
        return sides[0].less(sides[1], pairs, confidence)


def check_single(checker: Checker, node: ast.expr, user: str) -> Expr:
    """A value that fits one cell of a table."""
    with checker.at(node):
        value = checker.expression(node)
        return need(
            value,
            value.type.is_single and not value.type.parts,
            user,
            "single values, such as xs[0] or sum(xs)",
        )
