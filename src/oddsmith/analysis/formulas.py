"""Compares a user's formula with the exact answer."""

from fractions import Fraction
from typing import Any

from oddsmith.errors import GameError
from oddsmith.exact.answers import ExactRow
from oddsmith.experiment.values import to_float
from oddsmith.language.answering import Key
from oddsmith.language.evaluate import Evaluator
from oddsmith.language.game import Game
from oddsmith.language.program import Op, Point, subexpressions
from oddsmith.limits import Limits

_TOLERANCE = 1e-9  # relative, where one side is not a fraction


class Formula:
    """One question's formula at one point, if it has one."""

    def __init__(self, game: Game, question: str, point: Point, limits: Limits) -> None:
        expr = game.formulas.get(question)
        slots = {name: at for at, name in enumerate(game.questions[question].columns)}
        self._evaluator = Evaluator(point, limits, slots, exact=True)
        self._value = expr and self._evaluator.compile(expr)
        parts = subexpressions(expr) if expr else ()
        self._has_root = any(isinstance(part, Op) and part.name == "sqrt" for part in parts)

    def columns(self, key: Key, exact: ExactRow | None) -> dict[str, Any]:
        if not self._value:
            return {}
        self._evaluator.steps = 0
        try:
            value = self._value(key)
        except GameError:
            return {"formula_holds": exact and False}
        if exact is None:
            holds = None
        elif exact.fraction is not None and not self._has_root:
            holds = value == Fraction(exact.fraction)
        else:
            allowed = exact.error + _TOLERANCE * abs(exact.value)
            holds = abs(to_float(value) - exact.value) <= allowed
        return {"formula": to_float(value), "formula_holds": holds}
