"""The built-in functions that give reals, and the draws from named laws."""

import ast
import re
from fractions import Fraction
from typing import Any

from oddsmith.errors import InputError
from oddsmith.frontend.builtins import KEYWORDS, builtin
from oddsmith.frontend.context import need_number, need_whole
from oddsmith.frontend.draws import result_of_draw
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.frontend.pitfalls import infinity
from oddsmith.ir.laws import MOST_TRIES
from oddsmith.ir.nodes import Const, Draw, Expr, Require, Roll, whole
from oddsmith.ir.passes.widening import made_real
from oddsmith.ir.reals import CONTINUOUS_LAWS, SPECIAL
from oddsmith.ir.types import FRACTION, REAL, WHOLE

IN_MATH = ("cos", "exp", "hypot", "log", "log10", "log2", "pow", "sin", "sqrt", "tan", *SPECIAL)
IN_RANDOM = ("expovariate", "gauss", "normalvariate", "random", "uniform")

# For each law: its arguments in order, with the field of a Roll that each fills, and its default.
_ARGUMENTS: dict[str, dict[str, tuple[str, int | None]]] = {
    "uniform": {"a": ("lowest", 0), "b": ("highest", 1)},
    "exponential": {"mean": ("mean", 1)},
    "normal": {"mean": ("mean", 0), "sd": ("sd", 1)},
    "poisson": {"mean": ("mean", None)},
    "binomial": {"n": ("tries", None), "p": ("chance", None)},
    "geometric": {"p": ("chance", None)},
}
_USAGES = {
    "uniform": "uniform() or uniform(a, b)",
    "exponential": "exponential(mean), where the mean is 1 / rate",
    "normal": "normal(mean, sd), or normal() for mean 0 and sd 1",
    "poisson": "poisson(mean)",
    "binomial": "binomial(n, p)",
    "geometric": "geometric(p)",
}
KEYWORDS |= {name: tuple(arguments) for name, arguments in _ARGUMENTS.items()}
_INFINITY = re.compile(r"([-+]?)inf(?:inity)?")
_RARE_SUCCESS = (
    f"geometric rolls each try, so it takes a chance of at least 1/{MOST_TRIES:,}. For a "
    "smaller one, ceil(log(uniform()) / log(1 - p)) follows the same law."
)


def _reals(checker: ExpressionChecker, node: ast.Call, name: str) -> list[Expr]:
    return [made_real(need_number(checker.number_of(arg), name)) for arg in node.args]


@builtin(1, 1, float="float(x)")
def _float(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = checker.expression(node.args[0])
    if isinstance(number, Const) and (found := _INFINITY.fullmatch(str(number.value).lower())):
        return infinity(checker, node, -1 if found[1] == "-" else 1)
    return made_real(need_number(number, name))


@builtin(1, 1, exp="exp(x)", sin="sin(angle)", cos="cos(angle)")
def _elementary(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.op(name, node, *_reals(checker, node, name))


@builtin(1, 1, sqrt="sqrt(x)")
def _sqrt(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    """In a formula, the root of a fraction is a fraction with 200 correct bits."""
    number = need_number(checker.number_of(node.args[0]), name)
    return checker.op(name, node, number if checker.is_in_formula else made_real(number))


@builtin(1, 1, tan="tan(angle)")
def _tan(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    (angle,) = _reals(checker, node, name)
    return checker.op("/", node, checker.op("sin", node, angle), checker.op("cos", node, angle))


@builtin(2, 100, hypot="hypot(x, y)")
def _hypot(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    total, *squares = (checker.op("square", node, x) for x in _reals(checker, node, name))
    for square in squares:
        total = checker.op("+", node, total, square)
    return checker.op("sqrt", node, total)


@builtin(1, 2, log="log(x) or log(x, base)")
@builtin(1, 1, log2="log2(x)", log10="log10(x)")
def _log(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    args = _reals(checker, node, name)
    if base := name.removeprefix("log"):
        args.append(Const(REAL, float(base)))
    return checker.op("log" if len(args) == 1 else "log_base", node, *args)


@builtin(1, 1, **{name: f"{name}(x)" for name in SPECIAL})
def _special(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    (number,) = _reals(checker, node, name)
    if not (number.is_constant or checker.is_in_formula):
        raise InputError(
            f"{name} is for params and formulas. What varies from game to game can use sqrt, exp, "
            "log, sin, cos, tan and **."
        )
    return checker.op(name, node, number)


@builtin(2, 2, pow="pow(x, y)")
def _pow(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.arithmetic("**", node, *map(checker.expression, node.args))


@builtin(0, 0, random="random()")
@builtin(0, 2, gauss="gauss(mean, sd)", normalvariate="normalvariate(mean, sd)")
def _as_in_python(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return _law(checker, node, "uniform" if name == "random" else "normal")


@builtin(1, 1, expovariate="expovariate(rate)")
def _by_rate(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    mean = checker.arithmetic("/", node, whole(1), checker.expression(node.args[0]))
    return _drawn(checker, node, "exponential", {"mean": made_real(mean)})


@builtin(0, 2, **_USAGES)
def _law(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return _drawn(checker, node, name, _inputs(checker, node, name))


def _drawn(checker: ExpressionChecker, node: ast.Call, name: str, inputs: dict[str, Any]) -> Expr:
    if name == "geometric" and (chance := inputs["chance"]).is_constant:
        least = Const(FRACTION, Fraction(1, MOST_TRIES))
        is_rare = checker.compare("<", node, whole(0), chance)
        is_rare = checker.op("and", node, is_rare, checker.compare("<", node, chance, least))
        is_allowed = checker.op("not", node, is_rare)
        checker.out.append(Require(is_allowed, _RARE_SUCCESS, checker.place(node)))
    var = result_of_draw(checker, REAL if name in CONTINUOUS_LAWS else WHOLE)
    checker.out.append(Draw(var, Roll(law=name, **inputs), checker.place(node)))
    return var


def _inputs(checker: ExpressionChecker, node: ast.Call, name: str) -> dict[str, Expr]:
    """By the fields of a Roll."""
    arguments = _ARGUMENTS[name]
    written = dict(zip(arguments, node.args, strict=False))
    written |= {str(word.arg): word.value for word in node.keywords}
    lacking = [
        at for at, (_, default) in arguments.items() if at not in written and default is None
    ]
    is_half = name == "uniform" and len(written) == 1  # It could mean either end.
    if lacking or is_half or len(written) < len(node.args) + len(node.keywords):
        raise InputError(f"{name} cannot take these arguments. Write it as in {_USAGES[name]}.")
    given = {argument: checker.expression(value) for argument, value in written.items()}
    inputs = {}
    for argument, (field, default) in arguments.items():
        value = need_number(given.get(argument, whole(default or 0)), f"{name}'s {argument}")
        if field == "tries":
            inputs[field] = need_whole(value, f"{name}'s {argument}")
        else:
            inputs[field] = value if field == "chance" else made_real(value)
    return inputs
