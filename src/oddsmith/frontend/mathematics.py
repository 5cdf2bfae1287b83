"""The built-in functions on numbers that Python has, on their own or in `math`."""

import ast
from functools import reduce

from oddsmith.errors import InputError
from oddsmith.frontend import reals, texts
from oddsmith.frontend.builtins import builtin
from oddsmith.frontend.context import need, need_number, need_whole
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.ir.nodes import Expr, whole

AVERAGES = ("mean", "median")
IN_MATH = ("ceil", "comb", "factorial", "floor", "gcd", "lcm", "prod", "trunc", *reals.IN_MATH)


@builtin(1, 1, floor="floor(x)", ceil="ceil(x)", int="int(x)", trunc="trunc(x)")
def _to_whole(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = checker.ordered(node.args[0])
    if name == "int" and texts.is_text(number):
        return texts.as_whole(checker, node, number)
    if need_number(number, name).type.is_whole:
        return checker.op("+", node, number, whole(0))  # which makes a boolean a number

    def negated(value: Expr) -> Expr:
        return checker.op("-", node, whole(0), value)

    floor = checker.op("//", node, number, whole(1))
    ceiling = negated(checker.op("//", node, negated(number), whole(1)))
    if name in ("floor", "ceil"):
        return floor if name == "floor" else ceiling
    return checker.op("if", node, checker.op("<", node, number, whole(0)), ceiling, floor)


@builtin(1, 1, bool="bool(x)")
def _bool(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.condition(node.args[0])


@builtin(2, 2, divmod="quotient, remainder = divmod(a, b)")
def _divmod(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    operands = [need_number(checker.number_of(arg), name) for arg in node.args]
    return checker.display(node, [checker.op(part, node, *operands) for part in ("//", "%")])


@builtin(1, 100, gcd="gcd(a, b)", lcm="lcm(a, b)")
def _common(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    def gcd(a: Expr, b: Expr) -> Expr:
        return checker.op("gcd", node, a, b)

    def lcm(a: Expr, b: Expr) -> Expr:
        lacking = checker.op("//", node, b, checker.op("max", node, gcd(a, b), whole(1)))
        return checker.op("abs", node, checker.op("*", node, a, lacking))

    numbers = [need_whole(checker.number_of(arg), name) for arg in node.args]
    if len(numbers) == 1:
        return checker.op("abs", node, numbers[0])
    return reduce(gcd if name == "gcd" else lcm, numbers)


def average(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    """`mean` or `median` of a list, in the rules. In a question these names are the question's."""
    if len(node.args) != 1 or node.keywords:
        raise InputError(f"{name} cannot take these arguments. Write it as in {name}(xs).")
    items = checker.once(node, checker.listed(node, checker.expression(node.args[0]), name))
    need(items, items.type.element.is_number, name, "numbers")
    count = checker.op("len", node, items)
    if name == "mean":
        var = checker.temporary(items.type.element)
        return checker.arithmetic("/", node, checker.each("sum", node, var, items, var), count)
    items = checker.once(node, checker.op("lowest", node, items, count))
    places = (checker.op("-", node, count, whole(1)), count)
    low, high = (checker.index(node, items, checker.op("//", node, at, whole(2))) for at in places)
    return checker.arithmetic("/", node, checker.arithmetic("+", node, low, high), whole(2))


@builtin(1, 1, prod="prod(xs)")
def _prod(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    items = checker.listed(node, checker.expression(node.args[0]), name)
    return checker.op(name, node, need(items, items.type.element.is_number, name, "numbers"))
