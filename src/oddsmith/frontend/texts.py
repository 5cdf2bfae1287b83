"""Labels as text: joined, sliced and searched. Each result is looked up in a constant table."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from math import prod

from oddsmith.errors import InputError
from oddsmith.frontend.context import Context, need
from oddsmith.ir.meanings import FAULT
from oddsmith.ir.nodes import Const, Expr
from oddsmith.ir.types import BOOLEAN, LABEL, WHOLE, Table, Type, Value, labels_in, list_of, show

ANSWERS = dict.fromkeys(("yes", "y", "on"), True) | dict.fromkeys(("no", "n", "off"), False)
_MOST_LABELS, _MOST_LETTERS, _MOST_SHOWN = 1000, 40, 5
TARGET = re.compile(r"[0-9]{1,3}\+\+?")
_NUMBERS = range(-20, 101)  # those that a game can write into a label
_FEW_NUMBERS = range(31)  # where that would make too many labels, as two numbers in one do


def is_text(expr: Expr) -> bool:
    return expr.type == LABEL and not expr.type.role


def as_text(checker: Context, node: ast.AST, expr: Expr) -> Expr:
    """Python's `str` of a label, a boolean or a whole number."""
    if is_text(expr):
        return expr
    need(expr, expr.type.is_whole, "str", "a label or a whole number")
    if expr.is_constant:
        return of_text(checker, node, LABEL, str, expr)
    if expr.type == BOOLEAN:
        checker.labels.update(("True", "False"))
        return checker.op("if", node, expr, Const(LABEL, "True"), Const(LABEL, "False"))
    numbers = _FEW_NUMBERS if checker.has_few_numbers else _NUMBERS
    table = Const(Type("table", LABEL, WHOLE), Table((n, str(n)) for n in numbers))
    checker.labels.update(table.value.values())
    message = (
        f"only numbers from {numbers[0]} to {numbers[-1]} can go into this label. Keep the "
        "number in a variable, and ask for both: distribution(kind, number)."
    )
    return looked_up(checker, node, table, expr, message)


def looked_up(checker: Context, node: ast.AST, table: Expr, key: Expr, message: str) -> Expr:
    """The table's value, with this message for a game in which it lacks the key."""
    is_listed, value = (checker.op(name, node, table, key) for name in ("has", "look_up"))
    nothing = Const(Type("table", value.type, LABEL), Table())
    fault = checker.op("look_up", node, nothing, Const(LABEL, FAULT + message))
    return checker.op("if", node, is_listed, value, fault)


def split(checker: Context, node: ast.AST, text: Expr, pieces: Callable[[str], list[str]]) -> Expr:
    """The list of the label's letters or words."""
    try:
        lists = Table((option, tuple(pieces(option))) for option in checker.possible(node, text))
    except (TypeError, ValueError) as error:
        raise InputError(f"{error}. Write it as in card.split('-').") from None
    checker.labels.update(*lists.values())
    if text.is_constant:
        return Const(list_of(LABEL), lists[checker.value(text)])
    return checker.op("look_up", node, Const(Type("table", list_of(LABEL), LABEL), lists), text)


def written_answers(checker: Context) -> dict[str, bool]:
    labels = sorted(labels_in(tuple(checker.point.values())))
    return {text: ANSWERS[text.lower()] for text in labels if text.lower() in ANSWERS}


def may_be_null(checker: Context, label: Expr) -> bool:
    """Whether it may come from a param that is null here, or at another point."""
    written = labels_in(tuple(checker.point.values()))
    return "None" in written or (bool(label.params) and "none" not in map(str.lower, written))


def as_answer(checker: Context, node: ast.AST, label: Expr) -> Expr | None:
    """The truth of a yes or a no from the params, which YAML 1.2 reads as a label."""
    written = written_answers(checker)
    if not written or not {*checker.possible(node, label)} <= {*written, "None"}:
        return None
    if set(checker.possible(node, label)) == {"None"}:
        return None
    answers = Table((str(x), ANSWERS.get(x.lower(), False)) for x in checker.possible(node, label))
    return checker.op("look_up", node, Const(Type("table", BOOLEAN, LABEL), answers), label)


def as_whole(checker: Context, node: ast.AST, label: Expr) -> Expr:
    """Python's `int` of a label. A roll to reach, such as "3+", is its number too."""
    return of_text(checker, node, WHOLE, lambda text: int(text.rstrip("+")), label)


def as_number(checker: Context, node: ast.AST, label: Expr) -> Expr:
    """Where a number is needed, a wargame's "3+" from the params is 3, and its yes is True."""
    if not is_text(label):
        return label
    if (answer := as_answer(checker, node, label)) is not None:
        return answer
    is_param = label.is_constant and label.params  # which may be one at another point
    if not (is_param or TARGET.search(" ".join(map(show, checker.point.values())))):
        return label
    options = [option for option in checker.possible(node, label) if option != "None"]
    if not all(TARGET.fullmatch(option) or option.isdecimal() for option in options):
        return label
    table = Table((option, int(option.rstrip("+"))) for option in options)
    return checker.op("look_up", node, Const(Type("table", WHOLE, LABEL), table), label)


def beside_numbers(checker: Context, node: ast.AST, *sides: Expr) -> list[Expr]:
    """The sides, each `as_number` if one of them is a number."""
    has_number = any(side.type.is_number for side in sides)
    return [as_number(checker, node, side) if has_number else side for side in sides]


def of_text(
    checker: Context, node: ast.AST, type_: Type, meaning: Callable[..., Value], *args: Expr
) -> Expr:
    """What Python makes of the arguments. Those that are not labels must be constant."""
    if not all(arg.is_constant or is_text(arg) for arg in args):
        raise InputError("the place in a label must be fixed by the params. Use a list of labels.")
    varying = [arg for arg in args if not arg.is_constant]
    options = [checker.possible(node, arg) for arg in args]
    is_endless = any(len(str(x)) > _MOST_LETTERS for found in options for x in found)
    if prod(map(len, options)) > _MOST_LABELS or (varying and type_ == LABEL and is_endless):
        if not checker.has_few_numbers and str(_NUMBERS[-1]) in checker.labels:
            checker.has_few_numbers = checker.has_widened = True
            checker.answers.clear()
            checker.asked.clear()
        raise InputError(
            "this can make too many labels. Keep a list of labels, or only the last letters, in "
            "one statement: last = (last + flip)[-3:]. For many numbers, keep each in a variable, "
            "and ask for both: distribution(a, b)."
        )

    def tabled(given: tuple[Value, ...]) -> Value:
        if len(given) == len(args):
            result = meaning(*given)
            checker.labels.update([result] if type_ == LABEL else [])
            return result
        if args[len(given)].is_constant:
            return tabled((*given, *options[len(given)]))
        table = Table()
        for label in options[len(given)]:
            with suppress(IndexError, ValueError):  # an error only in a game that gets here
                table[label] = tabled((*given, label))
        return table

    held = type_
    for _ in varying:
        held = Type("table", held, LABEL)
    try:
        result: Expr = Const(held, tabled(()))
    except (IndexError, ValueError):
        result, varying = Const(Type("table", type_, LABEL), Table()), [args[0]]
    except TypeError as error:
        raise InputError(f"{error}. Give it what it takes in Python.") from None
    if len(varying) == 1:
        found = checker.value(result)
        if lacking := [x for x in checker.possible(node, varying[0]) if x not in found]:
            shown = ", ".join(map(repr, lacking[:_MOST_SHOWN]))
            message = f"this has no value for a label such as {shown}. Test for it first."
            return looked_up(checker, node, result, varying[0], message)
    for arg in varying:
        result = checker.op("look_up", node, result, arg)
    return result
