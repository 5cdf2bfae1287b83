"""Tables that gain or lose keys, as referents with a list of keys and one of values."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.allocation import boxed, contained, make
from oddsmith.frontend.mixed import held_as_mixed
from oddsmith.frontend.references import opened, part_of, store, targets_of
from oddsmith.frontend.referents import COUNTS, MAPPING, MIXED, NeedsReferencesError
from oddsmith.ir.nodes import Clause, Each, Expr, For, If, whole
from oddsmith.ir.types import WHOLE

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

KEYS, VALUES = "keys", "values"


def is_mapping(expr: Expr) -> bool:
    return expr.type.role in (MAPPING, COUNTS)


def empty(checker: "ExpressionChecker", node: ast.AST, role: str, factory: str = "") -> Expr:
    """`factory` names the function that gives a missing key its value."""
    if not checker.has_references:
        raise NeedsReferencesError("a table that gains keys cannot be made here. Use Counter(xs).")
    nothing = checker.display(node, [])
    table = make(checker, node, role, {KEYS: nothing, VALUES: nothing}, is_copy=True)
    for referent in targets_of(checker, node, table).values() if factory else ():
        checker.has_widened |= not referent.factory
        referent.factory = factory
    return table


def of_table(checker: "ExpressionChecker", node: ast.AST, table: Expr, role: str = MAPPING) -> Expr:
    """A copy of a table, which can gain and lose keys."""
    if not checker.has_references:
        raise NeedsReferencesError("this table cannot be copied here. Use it as it is.")
    keys, values = columns(checker, node, table)
    if checker.heap.path[0] in checker.heap.needs.mixed_keys:
        keys = held_as_mixed(checker, node, keys)
    return make(checker, node, role, {KEYS: keys, VALUES: values}, is_copy=True)


def combined(checker: "ExpressionChecker", name: str, node: ast.AST, a: Expr, b: Expr) -> Expr:
    """`a | b` of tables, or `a + b` or `a - b` of Counters, as a new one."""
    with checker.heap.under(*checker.heap.path, "new"):  # `b` may be the last one made
        table = of_table(checker, node, a, MAPPING if name == "|" else COUNTS)
    update(checker, node, table, b, name.strip("|"))
    if name != "|":
        keep_positive(checker, node, table)
    return of_table(checker, node, table, table.type.role)


def columns(checker: "ExpressionChecker", node: ast.AST, table: Expr) -> list[Expr]:
    """The keys and the values of any table."""
    if is_mapping(table):
        return [part_of(checker, node, table, part) for part in (KEYS, VALUES)]
    if table.type.role == "counter":
        return [checker.op(part, node, table) for part in ("kinds", "copies")]
    table = opened(checker, node, table)
    return [checker.op(part, node, table) for part in (KEYS, VALUES)]


def pop(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, default: Expr | None = None
) -> Expr:
    value = checker.held(node, _found(checker, node, table, key, default))
    keys = part_of(checker, node, table, KEYS)
    with checker.capture() as removing:
        at = checker.held(node, checker.position(node, keys, key))
        for part in (KEYS, VALUES):
            left = checker.op("without", node, part_of(checker, node, table, part), at)
            store(checker, node, table, part, left)
    if default is None:
        checker.out += removing
    else:
        checker.out.append(If(checker.contains(node, keys, key), tuple(removing), ()))
    return value


def clear(checker: "ExpressionChecker", node: ast.AST, table: Expr) -> None:
    for part in (KEYS, VALUES):
        store(checker, node, table, part, checker.display(node, []))


def value_at(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, default: Expr | None = None
) -> Expr:
    factories = {referent.factory for referent in targets_of(checker, node, table).values()}
    if default is not None or not any(factories):
        return _found(checker, node, table, key, default)
    if len(factories) > 1:
        raise InputError("these tables differ in their defaults. Write table.setdefault(key, []).")
    written = ast.parse(f"{factories.pop()}()", mode="eval").body
    for part in ast.walk(written):
        ast.copy_location(part, node)
    if checker.frame.may_draw:
        return set_default(checker, node, table, key, lambda: contained(checker, written))
    return _found(checker, node, table, key, contained(checker, written))


def _found(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, default: Expr | None
) -> Expr:
    keys, values = columns(checker, node, table)
    found = checker.op("index", node, values, checker.position(node, keys, key))
    if default is None and table.type.role == MAPPING:
        return found
    is_there = checker.contains(node, keys, key)
    return checker.choose(node, is_there, ([], found), ([], default or whole(0)))


def set_default(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, default: Callable[[], Expr]
) -> Expr:
    """The key's value, which is first made the default if it has none."""
    table, key = checker.held(node, table), checker.held(node, key)
    with checker.capture() as adding:
        _add(checker, node, table, key, boxed(checker, node, default()))
    is_there = checker.contains(node, part_of(checker, node, table, KEYS), key)
    checker.out.append(If(is_there, (), tuple(adding)))
    return checker.held(node, _found(checker, node, table, key, None))


def put(checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, value: Expr) -> Expr:
    """Returns the value as the table holds it."""
    value = checker.held(node, boxed(checker, node, value))
    with checker.capture() as adding:
        _add(checker, node, table, key, value)
    keys, values = columns(checker, node, table)
    with checker.capture() as changing:
        changed = checker.op("replace", node, values, checker.position(node, keys, key), value)
        store(checker, node, table, VALUES, changed)
    checker.out.append(If(checker.contains(node, keys, key), tuple(changing), tuple(adding)))
    return value


def _add(checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, value: Expr) -> None:
    if not key.type.is_single:
        raise InputError("a key is a number, a label, or a tuple of them in round brackets.")
    for part, item in ((KEYS, key), (VALUES, value)):
        items = part_of(checker, node, table, part)
        item = held_as_mixed(checker, node, item) if items.type.element.role == MIXED else item
        longer = checker.arithmetic("+", node, items, checker.display(node, [item]))
        store(checker, node, table, part, longer)


def update(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, other: Expr, operator: str = ""
) -> None:
    """Give the table the values of another, or with an operator, count that table or list."""
    table = checker.held(node, table)
    is_listed = bool(operator) and other.type.kind == "list" and other.type.role != "counter"
    lists = [other] if is_listed else columns(checker, node, other)
    keys, *values = (checker.held(node, items) for items in lists)
    at = checker.temporary(WHOLE)
    with checker.capture() as body:
        key = checker.held(node, checker.op("index", node, keys, at))
        value = checker.op("index", node, values[0], at) if values else whole(1)
        if operator:
            value = checker.arithmetic(operator, node, value_at(checker, node, table, key), value)
        put(checker, node, table, key, value)
    checker.out.append(For(at, _indexes(checker, node, keys), tuple(body), checker.place(node)))


def keep_positive(checker: "ExpressionChecker", node: ast.AST, table: Expr) -> None:
    """As a Counter does after `+=` and `-=`."""
    lists, at = columns(checker, node, table), checker.temporary(WHOLE)
    is_kept = checker.op(">", node, checker.op("index", node, lists[1], at), whole(0))
    clause = Clause(at, _indexes(checker, node, lists[1]), is_kept)
    for part, items in zip((KEYS, VALUES), lists, strict=True):
        kept = Each(items.type, "list", (clause,), checker.op("index", node, items, at))
        store(checker, node, table, part, kept)


def _indexes(checker: "ExpressionChecker", node: ast.AST, items: Expr) -> Expr:
    return checker.op("range", node, whole(0), checker.op("len", node, items), whole(1))
