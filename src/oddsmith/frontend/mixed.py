"""Numbers among labels, as in the deck [2, 3, "J", "Q"].

Each is held as a label with a role, and a constant table gives its number where one is needed.
"""

import ast
from dataclasses import replace

from oddsmith.frontend.context import NEW_KINDS, Context
from oddsmith.frontend.referents import EITHER, MIXED
from oddsmith.frontend.texts import looked_up
from oddsmith.ir.nodes import TRUE, Clause, Const, Each, Expr, Require, whole
from oddsmith.ir.types import (
    BOOLEAN,
    FRACTION,
    LABEL,
    NOTHING,
    NULL,
    OPTIONAL,
    WHOLE,
    Table,
    Type,
    Value,
    cast,
    list_of,
    type_of,
)

_NUMBERS = range(-100, 1001)  # those that a game can put among labels


def is_mixed(expr: Expr) -> bool:
    return expr.type.role == MIXED


def as_label(expr: Expr) -> Expr:
    """For a use that only a label has, such as a slice."""
    return replace(expr, type=LABEL) if is_mixed(expr) else expr


def as_mixed(checker: Context, expr: Expr) -> Expr:
    """A constant number or label, or a list of them, in that form. Anything else stays."""
    is_list = expr.type.is_flat_list
    kind = expr.type.element if is_list else expr.type
    if not expr.is_constant or kind.role or kind not in (WHOLE, FRACTION, LABEL):
        return expr
    checker.language_needed = max(checker.language_needed, NEW_KINDS)
    value = cast(checker.value(expr), expr.type)
    for item in value if is_list else [value]:
        if kind != LABEL and str(item) not in checker.mixed_numbers:
            checker.mixed_numbers[str(item)], checker.has_widened = item, True
    if is_list:
        return Const(list_of(EITHER), tuple(map(str, value)))
    return Const(EITHER, str(value))


def held_as_mixed(checker: Context, node: ast.AST, expr: Expr) -> Expr:
    """As `as_mixed`, for a whole number that varies as well, or a list of them."""
    if expr.type == list_of(WHOLE) and not expr.is_constant and not expr.type.element.parts:
        var = checker.temporary(WHOLE)
        clause = Clause(var, expr, TRUE)
        return Each(list_of(EITHER), "list", (clause,), held_as_mixed(checker, node, var))
    if expr.type not in (WHOLE, BOOLEAN) or expr.type.parts:
        return as_mixed(checker, expr)
    number = checker.op("+", node, expr, whole(0))
    if number.is_constant and checker.value_if_defined(number) is not None:
        return as_mixed(checker, number)
    labels = as_mixed(checker, Const(list_of(WHOLE), tuple(_NUMBERS)))
    table = Table(zip(_NUMBERS, checker.value(labels), strict=True))
    return looked_up(
        checker,
        node,
        Const(Type("table", EITHER, WHOLE), table),
        number,
        f"only numbers from {_NUMBERS[0]} to {_NUMBERS[-1]:,} can stand among labels or None. "
        "Keep the number in a variable of its own.",
    )


def beside(checker: Context, node: ast.AST, value: Expr, others: Type) -> Expr:
    """The value, for an item or a field that has held values of that type, such as None."""
    is_labels = others == LABEL and others.role in ("", MIXED)
    return held_as_mixed(checker, node, value) if is_labels and value.type == WHOLE else value


def with_nulls(checker: Context, param: Expr) -> Expr:
    """The param, with that form for each part of it that can be null."""

    def held(type_: Type) -> Type:
        if type_ in (NULL, OPTIONAL):
            return EITHER
        fields = tuple((name, held(part)) for name, part in type_.fields)
        return replace(type_, item=type_.item and held(type_.item), fields=fields)

    def note(value: Value, type_: Type) -> None:
        if type_ == OPTIONAL and value is not NOTHING:
            as_mixed(checker, Const(type_of(value), value))
            checker.labels.update([value] * isinstance(value, str))
        elif not type_.is_single and type_.has_nulls:
            for key, item in value.items() if type_.key else enumerate(value):
                note(item, type_.at(key))

    checker.language_needed = max(checker.language_needed, NEW_KINDS)
    checker.labels.add("None")
    checker.has_nulls = True
    note(value := checker.value(param), param.type)
    return Const(held(param.type), cast(value, held(param.type)))


def alike(checker: Context, exprs: list[Expr]) -> list[Expr]:
    """Single values or lists, of one kind if some hold labels and others constant numbers."""
    kinds = [expr.type.element if expr.type.is_flat_list else expr.type for expr in exprs]
    has_labels = any(kind == LABEL and kind.role in ("", MIXED) for kind in kinds)
    numbers = [e for e, kind in zip(exprs, kinds, strict=True) if kind in (WHOLE, FRACTION)]
    if has_labels and numbers and all(number.is_constant for number in numbers):
        return [as_mixed(checker, expr) for expr in exprs]
    return exprs


def _numbers(checker: Context) -> Const:
    """The table from each label that stands for a number to that number."""
    table = Table(checker.mixed_numbers)
    is_whole = all(number.denominator == 1 for number in table.values())
    type_ = Type("table", WHOLE if is_whole else FRACTION, LABEL)
    return Const(type_, cast(table, type_))


def _is_number(checker: Context, node: ast.AST, expr: Expr) -> Expr:
    return checker.op("has", node, _numbers(checker), expr)


def is_instance(checker: Context, node: ast.AST, expr: Expr, kind: str) -> Expr:
    """Whether it is an `int`, or a `str`."""
    if kind == "str":
        return checker.op("not", node, _is_number(checker, node, expr))
    wholes = Table((x, n) for x, n in _numbers(checker).value.items() if "/" not in x)
    return checker.op("has", node, Const(Type("table", WHOLE, LABEL), wholes), expr)


def as_number(checker: Context, node: ast.AST, expr: Expr) -> Expr:
    """Its number, which is an error in a game where it is a label. Anything else stays."""
    if not is_mixed(expr):
        return expr
    if checker.has_nulls:
        message = "this needs a number, and here it is None or a label. Test for that first."
        return looked_up(checker, node, _numbers(checker), expr, message)
    if checker.frame.may_draw and not expr.reads & checker.clause_variables:
        message = "this needs a number, and here it has a label. Test for each label first."
        checker.out.append(Require(_is_number(checker, node, expr), message, checker.place(node)))
    return number_in(checker, node, expr)


def number_in(checker: Context, node: ast.AST, expr: Expr) -> Expr:
    return checker.op("look_up", node, _numbers(checker), expr)


def equals(checker: Context, node: ast.AST, expr: Expr, other: Expr) -> Expr:
    if other.type == LABEL:
        return checker.op("==", node, expr, other)
    number = number_in(checker, node, expr)
    is_same = checker.op("==", node, number, other)
    return checker.op("and", node, _is_number(checker, node, expr), is_same)


def fitted(checker: Context, node: ast.AST, value: Expr, wanted: Type) -> Expr:
    """The value, for a variable or a key of the wanted type."""
    if wanted in (WHOLE, FRACTION):
        return as_number(checker, node, value)
    return as_mixed(checker, value) if MIXED in (wanted.role, wanted.element.role) else value
