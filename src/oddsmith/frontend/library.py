"""Functions of Python's library that one expression of the language defines."""

import ast

from oddsmith.frontend.builtins import builtin
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.frontend.pairings import filled
from oddsmith.ir.nodes import Expr

_SQUARES = "sum((_x - _mean) ** 2 for _mean in [sum(xs) / len(xs)] for _x in xs)"
_DEFINITIONS = {
    "accumulate(xs)": "[sum(xs[: _at + 1]) for _at in range(len(xs))]",
    "bisect(xs, x)": "sum(_item <= x for _item in xs)",
    "bisect_left(xs, x)": "sum(_item < x for _item in xs)",
    "bisect_right(xs, x)": "sum(_item <= x for _item in xs)",
    "chain(xs, ys)": "list(xs) + list(ys)",
    "Fraction(a, b)": "a / b",
    "frozenset(xs)": "set(xs)",
    "lognormvariate(mean, sd)": "exp(normal(mean, sd))",
    "mode(xs)": "max(xs, key=xs.count)",
    "nlargest(k, xs)": "sorted(xs, reverse=True)[: max(k, 0)]",
    "nsmallest(k, xs)": "sorted(xs)[: max(k, 0)]",
    "perm(n, k)": "comb(n, k) * factorial(k)",
    "pstdev(xs)": f"sqrt({_SQUARES} / len(xs))",
    "stdev(xs)": f"sqrt({_SQUARES} / (len(xs) - 1))",
    "triangular(low, high, mode)": (
        "[low + sqrt(_u * (high - low) * (mode - low)) if _u * (high - low) < mode - low"
        " else high - sqrt((1 - _u) * (high - low) * (high - mode)) for _u in [uniform()]][0]"
    ),
}


def _define(usage: str, definition: str) -> None:
    function, _, listed = usage.rstrip(")").partition("(")
    arguments = listed.split(", ")

    @builtin(len(arguments), len(arguments), **{function: usage})
    def check(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
        values = [checker.once(arg, checker.expression(arg)) for arg in node.args]
        hidden = {argument: ast.Name(f"<{argument}>", ast.Load()) for argument in arguments}
        parts = {argument: ast.copy_location(part, node) for argument, part in hidden.items()}
        with checker.naming({part.id: v for part, v in zip(parts.values(), values, strict=True)}):
            return checker.expression(filled(definition, node, **parts))


for _usage, _definition in _DEFINITIONS.items():
    _define(_usage, _definition)
