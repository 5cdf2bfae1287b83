"""The methods of Python's `str`, on labels."""

import ast
from functools import reduce
from typing import TYPE_CHECKING

from oddsmith.errors import InputError, suggest
from oddsmith.frontend import texts
from oddsmith.frontend.context import need
from oddsmith.frontend.pairings import filled
from oddsmith.ir.nodes import TRUE, Clause, Const, Each, Expr, For, whole
from oddsmith.ir.passes.lengths import fixed_length, fixed_lengths
from oddsmith.ir.types import BOOLEAN, LABEL, UNKNOWN, WHOLE, list_of

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

_TESTS = "endswith isalnum isalpha isdecimal isdigit islower isnumeric isupper startswith"
_CHANGES = "capitalize lower lstrip removeprefix removesuffix replace rstrip strip title upper"
_RESULTS = (
    dict.fromkeys(_TESTS.split(), BOOLEAN)
    | dict.fromkeys(("count", "find", "index", "rfind"), WHOLE)
    | dict.fromkeys(_CHANGES.split(), LABEL)
)
_ON_LETTERS = {  # for the list of letters J of a join, and the letters P of a label
    "==": "J == P",
    "!=": "J != P",
    "in": "any(J[_at : _at + len(P)] == P for _at in range(len(J) + 1))",
    "not in": "all(J[_at : _at + len(P)] != P for _at in range(len(J) + 1))",
    "startswith": "J[: len(P)] == P",
    "endswith": "J[max(0, len(J) - len(P)) :] == P",
}


def call(checker: "ExpressionChecker", node: ast.Call, method: str, owner: Expr) -> Expr:
    if method not in (known := [*_RESULTS, "join", "split"]):
        advice = 'Write an f-string: f"{n} hits".' * (method == "format")
        raise InputError(
            f"a label has no method {method!r}. {advice or suggest(method, known, 'methods')}"
        )
    if node.keywords:
        raise InputError(f"{method} takes no named arguments here. Give them in order.")
    if method == "join" and len(node.args) == 1:
        return _joined(checker, node, owner)
    args = [checker.expression(arg) for arg in node.args]
    if method == "split" and all(arg.is_constant for arg in args):
        given = [*map(checker.value, args)]
        return texts.split(checker, node, owner, lambda text: text.split(*given))
    if method not in _RESULTS:
        raise InputError('write it as in "-".join(xs) or card.split("-").')
    return texts.of_text(checker, node, _RESULTS[method], getattr(str, method), owner, *args)


def _items(checker: "ExpressionChecker", node: ast.Call) -> Expr:
    items = checker.listed(node, checker.expression(node.args[0]), "list")
    is_of_labels = items.type.element in (LABEL, UNKNOWN)
    need(items, is_of_labels, "join", "a list of labels, such as [str(x) for x in xs]")
    return items


def _joined(checker: "ExpressionChecker", node: ast.Call, mark: Expr) -> Expr:
    items = checker.once(node, _items(checker, node))
    if items.is_constant:
        return texts.of_text(checker, node, LABEL, str.join, mark, items)
    known = checker.lengths | fixed_lengths(tuple(checker.out), checker.value_if_defined)
    if (length := fixed_length(items, checker.value_if_defined, known)) is None:
        raise InputError(
            "join needs a list whose length the params fix, unless it is compared at once, as in "
            '"HH" in "".join(flips). Name the items: "".join([xs[-2], xs[-1]]), or keep the list.'
        )
    checker.limits.check("program_size", length)
    parts = [checker.op("index", node, items, whole(at)) for at in range(length)]
    return reduce(
        lambda a, b: texts.of_text(checker, node, LABEL, lambda x, m, y: x + m + y, a, mark, b),
        parts or [Const(LABEL, "")],
    )


def searched(
    checker: "ExpressionChecker", node: ast.AST, name: str, joined: ast.expr, sought: ast.expr
) -> Expr | None:
    """A test on `"".join(xs)`. It reads the letters as a list, which can be of any length."""
    match joined:
        case ast.Call(ast.Attribute(ast.Constant(""), "join"), [_], []) if name in _ON_LETTERS:
            pass
        case _:
            return None
    if not isinstance(sought, ast.Constant | ast.Name | ast.Subscript | ast.Attribute):
        return None
    items, text = _items(checker, joined), checker.expression(sought)
    need(text, texts.is_text(text), name, "a label here")
    item, letter = checker.temporary(LABEL), checker.temporary(LABEL)
    checker.bound.append(For(item, items, ()))
    clauses = (
        Clause(item, items, TRUE),
        Clause(letter, texts.split(checker, joined, item, list), TRUE),
    )
    letters = checker.once(node, Each(list_of(LABEL), "list", clauses, letter))
    with checker.naming({"J": letters, "P": texts.split(checker, node, text, list)}):
        return checker.expression(filled(_ON_LETTERS[name], node))
