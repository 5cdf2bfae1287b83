"""Checks tables and records: how they are written, and how their fields are read."""

import ast
import math
from dataclasses import replace
from typing import TYPE_CHECKING

from oddsmith.errors import InputError, suggest
from oddsmith.frontend import allocation, mappings, mixed, references
from oddsmith.frontend.classes import CLASS, DATACLASS
from oddsmith.frontend.context import NEW_KINDS, Context, need
from oddsmith.frontend.notation import parse_notation
from oddsmith.frontend.pairings import filled
from oddsmith.frontend.pitfalls import infinity
from oddsmith.frontend.referents import MAPPING, RECORD, NeedsReferencesError, is_reference
from oddsmith.ir.nodes import Const, Expr, Op, Var
from oddsmith.ir.passes.widening import widened_to
from oddsmith.ir.types import (
    LABEL,
    REAL,
    UNKNOWN,
    WHOLE,
    Table,
    Type,
    cast,
    common_type,
    list_of,
    record_of,
    table_of,
)

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker


def written_table(checker: "ExpressionChecker", node: ast.Dict) -> Expr:
    keys, values = checker.entries(node)
    if keys[:1] in ([Const(LABEL, CLASS)], [Const(LABEL, DATACLASS)]):
        if not checker.has_references:
            raise NeedsReferencesError("an object cannot be made here. Make it in the rules.")
        fields = dict(zip(map(checker.value, keys), values, strict=True))
        return allocation.make(checker, node, RECORD, fields, is_copy=CLASS in fields)
    if checker.has_references and checker.frame.may_draw and any(key.reads for key in keys):
        keys, values = ([checker.held(node, x) for x in items] for items in (keys, values))
        table = mappings.empty(checker, node, MAPPING)
        for key, value in zip(keys, values, strict=True):
            mappings.put(checker, node, table, key, value)
        return table
    if checker.has_references and all(key.is_constant for key in keys):
        parts = dict(zip(map(checker.value, keys), values, strict=True))
        if allocation.is_record({key: part.type for key, part in parts.items()}):
            return allocation.make(checker, node, RECORD, parts)
    names = [key.value for key in keys if isinstance(key, Const) and key.type == LABEL]
    if len(names) == len(keys):
        type_ = record_of({name: value.type for name, value in zip(names, values, strict=True)})
        if type_.kind == "record":
            if not all(value.is_constant for value in values):
                raise NeedsReferencesError("a record cannot be built from variables here.")
            return Const(type_, Table(zip(names, map(checker.value, values), strict=True)))
        if type_.fields and all(value.is_constant for value in values):
            numbers = list(map(checker.value_if_defined, values))
            if None not in numbers:
                return Const(type_, Table(zip(names, numbers, strict=True)))
    return table_from(checker, node, checker.display(node, keys), checker.display(node, values))


def table_from(checker: Context, node: ast.AST, keys: Expr, values: Expr) -> Expr:
    table_of([keys.type.element], [values.type.element])
    if not keys.is_constant:
        raise NeedsReferencesError(
            "a table's keys cannot depend on variables here. Build it in 'setup' or 'turn'."
        )
    if not values.is_constant and len(found := checker.value(keys)) > len(set(found)):
        raise InputError("this table has a key twice. Keep one.")
    return checker.op("table", node, keys, values)


def merged(checker: "ExpressionChecker", node: ast.AST, left: Expr, right: Expr) -> Expr:
    """`left | right`, in which a key of both has the value on the right."""
    sources: dict[Expr, Expr] = {}
    for table in (left, right):
        if not (keys := checker.op("keys", node, table)).is_constant:
            raise InputError("| needs tables whose keys the params fix. Assign each key instead.")
        sources |= {Const(keys.type.element, key): table for key in checker.value(keys)}
    values = [checker.op("look_up", node, table, key) for key, table in sources.items()]
    return table_from(
        checker, node, checker.display(node, [*sources]), checker.display(node, values)
    )


def with_default(
    checker: "ExpressionChecker", node: ast.AST, table: Expr, key: Expr, default: Expr
) -> Expr:
    """`table.get(key, default)`. A table of numbers may have a default that can be a label."""
    if mixed.is_mixed(default) and table.type.element.is_number:
        keys, values = (checker.op(part, node, table) for part in ("keys", "values"))
        table = checker.op("table", node, keys, mixed.held_as_mixed(checker, node, values))
    common_type([table.type.element, default.type], "the table and the default")
    return checker.op("get", node, table, key, default)


def table_comprehension(checker: "ExpressionChecker", node: ast.DictComp) -> Expr:
    """A comprehension for the keys and another for the values, or else a loop that adds each."""
    deciding = [node.key, *(test for clause in node.generators for test in clause.ifs)]
    deciding += [clause.iter for clause in node.generators[1:]]
    read = {n.id for part in deciding for n in ast.walk(part) if isinstance(n, ast.Name)}
    clauses = [_without_values(clause, read) for clause in node.generators]

    def listed(item: ast.expr, loops: list[ast.comprehension]) -> Expr:
        return checker.comprehension(ast.copy_location(ast.ListComp(item, loops), node), "list")

    with checker.capture() as statements:
        keys = listed(node.key, clauses)
    if keys.is_constant or not (checker.has_references and checker.frame.may_draw):
        checker.out += statements
        return table_from(checker, node, keys, listed(node.value, node.generators))
    checker.bound += statements
    with checker.heap.under(*checker.heap.path, "new"):  # The loop may read the last one made.
        table = mappings.empty(checker, node, MAPPING)
    with checker.naming({"_table": table}):
        listed(filled("_table.__setitem__(K, V)", node, K=node.key, V=node.value), node.generators)
    return mappings.of_table(checker, node, table)


def _without_values(clause: ast.comprehension, read: set[str]) -> ast.comprehension:
    """`for k, v in t.items()` as `for k in t` if v is not read, as only a pile's keys are fixed."""
    match clause.target, clause.iter:
        case ast.Tuple([key, ast.Name(name)]), ast.Call(ast.Attribute(table, "items"), []):
            if name not in read:
                return ast.comprehension(key, table, clause.ifs, 0)
    return clause


def attribute(checker: "ExpressionChecker", node: ast.Attribute) -> Expr:
    """`w.hit`, which is `w["hit"]`."""
    match node:
        case ast.Attribute(ast.Name("math"), "pi" | "e" | "tau") if not checker.is_known("math"):
            return Const(REAL, getattr(math, node.attr))
        case ast.Attribute(ast.Name("math"), "inf") if not checker.is_known("math"):
            return infinity(checker, node)
    record = checker.expression(node.value)
    if record.type.role == RECORD:
        return references.part_of(checker, node, record, node.attr)
    if checker.is_unsettled(record):
        return checker.not_yet_known(node, f"this is never a record, so it has no {node.attr!r}.")
    if record.type.key != LABEL:
        raise InputError(
            f"{record.type.describe()} has no field {node.attr!r}. A method is called with "
            "brackets, as in xs.count(6)."
        )
    checker.sought_labels.setdefault(node.attr, checker.place(node))
    if record.type.kind == "table" and record.type.fields:
        checker.language_needed = max(checker.language_needed, NEW_KINDS)
    return look_up(checker, node, record, Const(LABEL, node.attr))


def look_up(checker: Context, node: ast.AST, table: Expr, key: Expr) -> Expr:
    """A field has its own kind where the params decide which field it is."""
    fields = dict(table.type.fields)
    name = checker.value_if_defined(key) if fields and key.is_constant else None
    if table.type.kind == "record" and name is not None:
        if name not in fields:
            advice = suggest(name, fields, "fields", list_all=True)
            raise InputError(f"this record has no field {name!r}. {advice}")
        return _field(checker, node, table, name)
    if table.type.kind == "record" and not key.is_constant:
        table = _with_fields_sought(checker, node, table, key)
    if table.type == UNKNOWN:
        return table
    value = checker.op("look_up", node, uniform(checker, table), key)
    if fields.get(name) == WHOLE:  # type: ignore[arg-type]
        checker.has_whole_fields = True
        if checker.keeps_field_kinds:
            checker.language_needed = max(checker.language_needed, NEW_KINDS)
            return checker.op("round", node, value)
    return value


def _with_fields_sought(checker: Context, node: ast.AST, record: Expr, key: Expr) -> Expr:
    """A table of the fields that the key can name, if they are of one kind, as in a chart."""
    fields = dict(record.type.fields)
    names = tuple(name for name in checker.possible(node, key) if name in fields)
    if not names:
        return checker.not_yet_known(node, f"this names none of the fields: {', '.join(fields)}.")
    types = [fields[name] for name in names]
    if not (all(type_.is_number for type_ in types) or set(types) == {LABEL}):
        return record
    values = checker.op("list", node, *(_field(checker, node, record, name) for name in names))
    return checker.op("table", node, Const(list_of(LABEL), names), values)


def _field(checker: Context, node: ast.AST, record: Expr, name: str) -> Expr:
    """The field of a row of known rows is read from a column of those fields."""
    type_, place = record.type.at(name), checker.place(node)
    match record:
        case Op(name="look_up" | "index", args=(Const(held, rows), key)) if held.kind != "record":
            records = rows.values() if held.key else rows
            if all(name in row for row in records):
                cells = tuple(row[name] for row in records)
                column = Table(zip(rows, cells, strict=True)) if held.key else cells
                held = Type("table", type_, held.key) if held.key else list_of(type_)
                return Op(type_, record.name, (Const(held, column), key), place)
    return Op(type_, "look_up", (record, Const(LABEL, name)), place)


def uniform(checker: Context, table: Expr) -> Expr:
    """The table, for a use that needs one kind of value. Numbers among notation are notation."""
    if table.type.kind != "record":
        return table
    if table.is_constant and {type_ for _, type_ in table.type.fields} == {LABEL, WHOLE}:
        type_ = Type("table", LABEL, LABEL)
        texts = cast(checker.value(table), type_)
        if all(_is_notation(checker, text) for text in texts.values()):
            return Const(type_, texts)
    example = table.type.fields[0][0]
    raise InputError(
        f'the fields of this record differ in kind, so read each by its name: record["{example}"].'
    )


def _is_notation(checker: Context, text: str) -> bool:
    try:
        parse_notation(text, checker.limits)
    except InputError:
        return False
    return True


def table_view(checker: "ExpressionChecker", node: ast.Call, table: Expr, method: str) -> Expr:
    """`table.keys()` or `table.values()`, as a list."""
    if mappings.is_mapping(table) and method != "items":
        return references.part_of(checker, node, table, method)
    if is_reference(table) and method == "keys":
        return checker.listed(node, table, method)
    table = references.opened(checker, node, table)
    need(table, table.type.key is not None, f"{method}()", "a table")
    if method == "items":
        raise InputError("items() belongs in a loop, as in: for key, value in table.items().")
    return checker.op(method, node, uniform(checker, table) if method == "values" else table)


def widened(checker: Context, expr: Expr, type_: Type) -> Expr:
    """A table or a record as one of a wider type, in which 3 may be the notation "3"."""
    expr = widened_to(type_, expr)
    if expr.type == type_ or not _holds_records(type_):
        return expr
    if expr.is_constant:
        value = checker.value_if_defined(expr)
        return expr if value is None else Const(type_, cast(value, type_))
    match expr:
        case Var(_, name) if name in checker.types:
            return checker.variable(name, type_)
        case Op(name="if", args=(test, yes, no)):
            args = (test, widened(checker, yes, type_), widened(checker, no, type_))
            return replace(expr, type=type_, args=args)
        case Op(name="look_up" | "index", args=(rows, key)) if rows.type.kind != "record":
            held = Type(rows.type.kind, type_, rows.type.key)
            return replace(expr, type=type_, args=(widened(checker, rows, held), key))
    return expr


def _holds_records(type_: Type) -> bool:
    return type_.key == LABEL or (type_.item is not None and _holds_records(type_.item))
