"""Reads a question's values off one outcome, for the solver and the tables alike."""

from collections.abc import Mapping

from oddsmith.ir.evaluate import Evaluator, Values
from oddsmith.ir.nodes import Expr, Point
from oddsmith.ir.types import Key, Value, cast
from oddsmith.limits import Limits
from oddsmith.questions.question import Question


class QuestionReader:
    def __init__(
        self, question: Question, point: Point, limits: Limits, slots: Mapping[str, int]
    ) -> None:
        self._evaluator = Evaluator(point, limits, slots, exact=True)
        self._given = self._evaluator.compile(question.given)
        self._by = [(self._evaluator.compile(expr), expr) for expr in question.by]
        self._values = [(self._evaluator.compile(expr), expr) for expr in question.values]

    def matches(self, outcome: Values) -> bool:
        self._evaluator.steps = 0
        return bool(self._given(outcome))

    def read(self, outcome: Values) -> tuple[Key, Key]:
        """The outcome's group and its values."""
        self._evaluator.steps = 0
        group, values = (
            tuple([_as_typed(closure(outcome), expr) for closure, expr in part])
            for part in (self._by, self._values)
        )
        return group, values


def _as_typed(value: Value, expr: Expr) -> Value:
    return value if type(value) is int and expr.type.kind == "whole" else cast(value, expr.type)
