"""The functions of Python's `random`, as the language's own draws."""

import ast
from dataclasses import replace

from oddsmith.errors import InputError
from oddsmith.frontend.builtins import builtin, keyword_of
from oddsmith.frontend.context import need_whole
from oddsmith.frontend.draws import draw_from, emit_roll, one_of, shown_as, weights_of
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.frontend.pairings import filled
from oddsmith.ir.nodes import Expr, Roll, whole
from oddsmith.ir.types import FRACTION

IN_RANDOM = ("choice", "choices", "randint", "randrange", "sample", "shuffle")


@builtin(2, 2, randint="randint(1, 6)")
@builtin(1, 2, randrange="randrange(6) or randrange(1, 7)")
def _between(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    *_, low, high = whole(0), *(need_whole(checker.number_of(arg), name) for arg in node.args)
    if name == "randint" and low == whole(1):
        return emit_roll(checker, node, Roll(sides=high))
    below = checker.op("-", node, low, whole(1))
    sides = checker.op("-", node, high, below if name == "randint" else low)
    rolled = emit_roll(checker, node, Roll(sides=sides))
    return shown_as(checker, checker.op("+", node, rolled, below))


def _population(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.listed(node, checker.expression(node.args[0]), name)


@builtin(1, 1, choice="choice(xs)")
def _choice(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return one_of(checker, node, Roll(faces=_population(checker, node, name)))


@builtin(1, 2, choices="choices(xs, weights=[3, 1], k=2)")
def _choices(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    roll = Roll(faces=_population(checker, node, name))
    if given := node.args[1] if node.args[1:] else keyword_of(node, "weights"):
        weights = checker.listed(given, checker.expression(given), name)
        if weights.type.element == FRACTION:  # as in Python, they can have any total
            with checker.naming({"W": checker.once(node, weights)}):
                weights = checker.expression(filled("[_w / sum(W) for _w in W]", given))
        roll = replace(roll, weights=weights_of(checker, node, weights))
    if count := keyword_of(node, "k"):
        return emit_roll(
            checker, node, replace(roll, count=need_whole(checker.number_of(count), "k"))
        )
    return checker.display(node, [one_of(checker, node, roll)])


@builtin(1, 2, sample="sample(xs, 5)")
def _sample(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    cards = _population(checker, node, name)
    if not (count := node.args[1] if node.args[1:] else keyword_of(node, "k")):
        raise InputError("sample needs a count. Write it as in sample(xs, 5).")
    return draw_from(checker, node, Roll(faces=cards), need_whole(checker.number_of(count), name))


@builtin(1, 1, shuffle="shuffle(deck)")
def _shuffled(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    """Where its value is used, it gives a shuffled copy."""
    cards = _population(checker, node, name)
    return draw_from(checker, node, Roll(faces=cards), checker.op("len", node, cards))
