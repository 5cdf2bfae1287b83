"""Rolls notation. One that a game picks, such as `foe.blow`, has a branch for each text."""

import ast
from collections.abc import Callable

from oddsmith.errors import InputError
from oddsmith.frontend.expressions import NONE, ExpressionChecker
from oddsmith.frontend.notation import Notation, parse_notation
from oddsmith.ir.nodes import Assign, Const, Expr, If, Require
from oddsmith.ir.types import LABEL, Type


def roll_notation(
    checker: ExpressionChecker,
    node: ast.AST,
    text: Expr,
    type_: Type,
    roll: Callable[[Notation], Expr],
) -> Expr:
    """What `roll` gives for the notation that the text turns out to be."""
    if text.is_constant and checker.value(text) != NONE.value:
        with checker.at(node):
            notation = parse_notation(checker.value(text), checker.limits)
        return roll(notation)
    place, result, held = checker.place(node), checker.temporary(type_), checker.temporary(LABEL)
    start = Const(type_, 0 if type_.is_single else ())
    checker.out += (Assign(held, text, place), Assign(result, start, place))
    for option in dict.fromkeys(str(x) for x in checker.possible(node, text) if x != ""):
        if option == NONE.value:
            is_dice = checker.op("!=", node, held, NONE)
            checker.out.append(Require(is_dice, "this is None. Test 'is not None' first.", place))
            continue
        try:
            notation = parse_notation(option, checker.limits)
        except InputError as error:
            raise InputError(f"this can be {option[:60]!r}: {error.message}") from None
        with checker.capture() as body:
            checker.out.append(Assign(result, roll(notation), place))
        checker.out.append(If(checker.op("==", node, held, Const(LABEL, option)), tuple(body)))
    return result
