"""`choose`, which leaves a decision to the strategy."""

import ast
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.builtins import builtin
from oddsmith.frontend.context import need_whole
from oddsmith.ir.nodes import Choose, Expr, Require, Var, whole
from oddsmith.ir.types import BOOLEAN, WHOLE

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

_USAGE = 'choose(["hit", "stand"]), choose(range(1, 7)) or choose(options, side=who)'
_EMPTY = 'choose has no options here. Check len() first, or add an option such as "pass".'
_SIDES = "side must be 0, for the player who serves the objective, or 1, for the opponent."


@builtin(1, 100, choose=_USAGE)
def _choose(checker: "ExpressionChecker", node: ast.Call, name: str) -> Expr:
    if not checker.frame.may_draw:
        raise InputError(
            f"{checker.frame.title} cannot choose. Choose in 'setup' or 'turn', and keep the "
            "result in a variable."
        )
    if len(node.args) > 1:
        raise InputError(f"choose takes one list of options. Write it as in {_USAGE}.")
    options = checker.items(node.args[0], name)
    count = checker.op("len", node, options)
    _require(checker, node, checker.op(">", node, count, whole(0)), _EMPTY)
    side: Expr = whole(0)
    for keyword in node.keywords:
        with checker.at(keyword.value):
            side = need_whole(checker.number_of(keyword.value), "side")
            if side.type != BOOLEAN:
                bounds = (
                    checker.op(">=", node, side, whole(0)),
                    checker.op("<=", node, side, whole(1)),
                )
                _require(checker, keyword.value, checker.op("and", node, *bounds), _SIDES)
    at = checker.temporary(WHOLE)
    names = tuple(
        (known.name, written)
        for written, known in checker.frame.names.items()
        if isinstance(known, Var)
    )
    checker.out.append(
        Choose(at, options, side, checker.number("choice"), (), names, checker.place(node))
    )
    return checker.op("index", node, options, at)


def _require(checker: "ExpressionChecker", node: ast.AST, holds: Expr, message: str) -> None:
    """What the text alone decides is checked now, and the rest when a game gets here."""
    if holds.reads or holds.params:
        checker.out.append(Require(holds, message, checker.place(node)))
    elif not checker.value(holds):
        raise InputError(message)
