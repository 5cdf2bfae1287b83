"""The built-in functions that draw nothing. Each checks a call and gives its expression."""

import ast
from collections.abc import Callable
from functools import reduce

from oddsmith.errors import InputError
from oddsmith.language.context import need, need_number, need_whole
from oddsmith.language.expressions import ExpressionChecker
from oddsmith.language.program import Expr, whole
from oddsmith.language.types import FRACTION, WHOLE, common_type, list_of

Builtin = Callable[[ExpressionChecker, ast.Call, str], Expr]
BUILTINS: dict[str, tuple[Builtin, range, str]] = {}


def builtin(fewest: int, most: int, **usages: str) -> Callable[[Builtin], Builtin]:
    """Register a function under each name, with the example that its errors show."""

    def register(check: Builtin) -> Builtin:
        for name, usage in usages.items():
            BUILTINS[name] = (check, range(fewest, most + 1), usage)
        return check

    return register


def call_builtin(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    check, counts, usage = BUILTINS[name]
    keywords = {word.arg for word in node.keywords} - ({"reverse"} if name == "sorted" else set())
    if len(node.args) not in counts or keywords:
        raise InputError(f"{name} cannot take these arguments. Write it as in {usage}.")
    return check(checker, node, name)


def _flat_list(checker: ExpressionChecker, node: ast.expr, what: str) -> Expr:
    items = checker.listed(node, checker.expression(node), what)
    return need(items, items.type.is_flat_list, what, "a list of numbers or labels")


@builtin(1, 1, sum="sum(xs)", any="any(x == 6 for x in xs)", all="all(x > 1 for x in xs)")
def _gather(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    source = node.args[0]
    if isinstance(source, ast.GeneratorExp | ast.ListComp):
        return checker.comprehension(source, name)
    items = checker.items(source, name)
    var = checker.temporary(items.type.element)
    item = checker.truth(node, var) if name in ("any", "all") else var
    return checker.each(name, node, var, items, item)


@builtin(1, 100, min="min(a, b) or min(xs)", max="max(a, b) or max(xs)")
def _extreme(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if len(node.args) == 1:
        return _gather(checker, node, name)
    args = [checker.expression(arg) for arg in node.args]
    type_ = common_type([arg.type for arg in args], f"the arguments of {name}")
    need(args[0], type_.is_single, name, "numbers, labels or one list")
    return reduce(lambda a, b: checker.op(name, type_, node, a, b), args)


@builtin(1, 1, abs="abs(x)")
def _abs(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = need_number(checker.expression(node.args[0]), name)
    return checker.op(name, common_type([WHOLE, number.type], ""), node, number)


@builtin(1, 2, round="round(x) or round(x, 2)")
def _round(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = need_number(checker.expression(node.args[0]), name)
    if len(node.args) == 1:
        return checker.op(name, WHOLE, node, number)
    places = need_whole(checker.expression(node.args[1]), name)
    scale = checker.op("fraction**", FRACTION, node, whole(10), places)
    scaled = checker.op(name, WHOLE, node, checker.arithmetic("*", node, number, scale))
    return checker.arithmetic("//" if number.type.is_whole else "/", node, scaled, scale)


@builtin(1, 1, sqrt="sqrt(x)")
def _sqrt(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if not checker.may_take_roots:
        raise InputError("sqrt is for formulas alone: rules are exact. Compare squares instead.")
    return checker.op(name, FRACTION, node, need_number(checker.expression(node.args[0]), name))


@builtin(2, 2, comb="comb(n, k)")
@builtin(1, 1, factorial="factorial(n)")
def _count(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    args = [need_whole(checker.expression(arg), name) for arg in node.args]
    return checker.op(name, WHOLE, node, *args)


@builtin(1, 1, len="len(xs)")
def _len(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    match node.args[0]:
        case ast.Call(ast.Name("set"), [items], []):
            return checker.op("distinct", WHOLE, node, _flat_list(checker, items, "set"))
    return checker.op(name, WHOLE, node, checker.items(node.args[0], name))


@builtin(1, 3, range="range(stop) or range(start, stop, step)")
def _range(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    args = [need_whole(checker.expression(arg), name) for arg in node.args]
    bounds = [whole(0), *args] if len(args) == 1 else args
    span = checker.op(name, list_of(WHOLE), node, *[*bounds, whole(1)][:3])
    var = checker.temporary(WHOLE)
    return checker.each("list", node, var, span, var)


@builtin(1, 1, list="list(range(6))")
def _list(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.listed(node, checker.expression(node.args[0]), name)


@builtin(1, 1, sorted="sorted(xs) or sorted(xs, reverse=True)")
def _sorted(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    items = _flat_list(checker, node.args[0], name)
    rising = checker.op("drop_highest", items.type, node, items, whole(0))
    if not node.keywords:
        return rising
    falling = checker.op("drop_lowest", items.type, node, items, whole(0))
    return checker.op(
        "if", items.type, node, checker.condition(node.keywords[0].value), falling, rising
    )


@builtin(2, 2, highest="highest(xs, 2)", lowest="lowest(xs, 2)")
def _ranked(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    items = _flat_list(checker, node.args[0], name)
    count = need_whole(checker.expression(node.args[1]), name)
    return checker.op(name, items.type, node, items, count)


@builtin(1, 1, matches="matches(xs)")
def _matches(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.op(name, list_of(WHOLE), node, _flat_list(checker, node.args[0], name))


def call_method(checker: ExpressionChecker, node: ast.Call, method: ast.Attribute) -> Expr:
    owner = checker.expression(method.value)
    if method.attr == "get" and len(node.args) == 2 and not node.keywords:
        need(owner, owner.type.kind == "table", "get", "a table")
        key = checker.key(owner, checker.sought(node.args[0]))
        default = checker.expression(node.args[1])
        type_ = common_type([owner.type.element, default.type], "the table and the default")
        return checker.op("get", type_, node, owner, key, default)
    if method.attr == "count" and len(node.args) == 1 and not node.keywords:
        need(owner, owner.type.kind == "list", "count", "a list")
        var = checker.temporary(owner.type.element)
        is_equal = checker.compare("==", node, var, checker.sought(node.args[0]))
        return checker.each("sum", node, var, owner, is_equal)
    raise InputError("write the methods as table.get(key, default) and xs.count(value).")
