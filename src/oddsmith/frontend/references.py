"""Reads and changes what a reference stands for. See `referents` for how that is held."""

import ast
from functools import reduce
from typing import TYPE_CHECKING

from oddsmith.errors import InputError, suggest
from oddsmith.frontend import arenas
from oddsmith.frontend.context import Context
from oddsmith.frontend.mixed import alike, beside, held_as_mixed
from oddsmith.frontend.packing import as_whole, has_plain_order, is_packed, unpacked
from oddsmith.frontend.referents import COUNTS, ITEMS, MAPPING, ROW, TUPLE, Referent, is_reference
from oddsmith.ir.nodes import TRUE, Assign, Const, Expr, If, Op, Require, Var, whole
from oddsmith.ir.types import LABEL, WHOLE, Table, Type, Value, cast, common_type, show, type_of

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

_MOST_ROWS = 8  # that one statement can resize, above which an arena takes far less code


def targets_of(checker: Context, node: ast.AST, reference: Expr) -> dict[str, Referent]:
    """The referents that the reference is known to reach. The last pass has them all."""
    if is_packed(reference):
        return {}
    referents = checker.heap.referents
    found = ((x, referents.get(x)) for x in checker.possible(node, reference))
    return {
        x: referent for x, referent in found if referent and referent.role == reference.type.role
    }


def _candidates(
    checker: Context, node: ast.AST, reference: Expr, key: Value
) -> dict[str, Referent]:
    """Until a pass knows the targets, any referent of the right sort gives the types."""
    heap = checker.heap
    return targets_of(checker, node, reference) or {
        label: referent
        for label, referent in heap.referents.items()
        if referent.role == reference.type.role
        and (key is None or key in referent.keys)
        and (checker.frame.may_draw or heap.state.issuperset(referent.variables.values()))
    }


def keys_of(checker: Context, node: ast.AST, reference: Expr) -> tuple[Value, ...]:
    if is_packed(reference):
        return tuple(range(len(reference.type.parts)))
    known = targets_of(checker, node, reference)
    if not known:
        known = dict(list(_candidates(checker, node, reference, None).items())[-1:])
    first, *others = [referent.keys for referent in known.values()] or [()]
    if any(set(keys) != set(first) for keys in others):
        raise InputError("these records differ in their fields. Give each of them every field.")
    return first


def _value(checker: Context, node: ast.AST, reference: Expr, label: str, key: Value) -> Expr:
    referent = checker.heap.referents[label]
    if referent.is_arena:
        slot = arenas.slot_of(checker, node, label, reference)
        return arenas.read(checker, node, label, key, slot)
    name = referent.variables.get(key)
    return checker.read(name) if name else referent.constants[key]


def part_of(checker: Context, node: ast.AST, reference: Expr, key: Value) -> Expr:
    """The field of a record, the item of a tuple, or the list of a row."""
    if is_packed(reference):
        if key not in keys_of(checker, node, reference):
            raise InputError(f"this tuple has {len(reference.type.parts)} items, counted from 0.")
        return unpacked(checker, node, reference, key)
    candidates = _candidates(checker, node, reference, key)
    labels = [label for label, referent in candidates.items() if key in referent.keys]
    values = {label: _value(checker, node, reference, label, key) for label in labels}
    if not values:
        fields = dict.fromkeys(str(k) for referent in candidates.values() for k in referent.keys)
        advice = suggest(str(key), fields, "fields", list_all=True) if fields else ""
        raise InputError(f"this {reference.type.role} has no field {key!r}. {advice}")
    if reference.type.role == TUPLE:
        values = dict(zip(values, alike(checker, list(values.values())), strict=True))
    if {value.type for value in values.values()} == {LABEL, WHOLE}:  # 3 among dice notation
        values |= {x: Const(LABEL, str(v.value)) for x, v in values.items() if isinstance(v, Const)}
    type_ = common_type([value.type for value in values.values()], f"the fields {key!r}")
    if len(values) == 1 and checker.possible(node, reference) == list(values):
        (part,) = values.values()
    else:
        part = _chosen(checker, node, reference, values, type_)
    is_unsteady = checker.frame.calls_midway and any(v.reads for v in values.values())
    return checker.held(node, part) if is_unsteady and checker.frame.may_draw else part


def _chosen(
    checker: Context, node: ast.AST, reference: Expr, values: dict[str, Expr], type_: Type
) -> Expr:
    """The value for the referent that the reference stands for."""
    many = {x: value for x, value in values.items() if checker.heap.referents[x].is_arena}
    values = {x: value for x, value in values.items() if x not in many}
    if not values:
        label, part = many.popitem()
        if part.is_constant:  # which None must not give
            slot = arenas.slot_of(checker, node, label, reference)
            part = checker.op("if", node, checker.op("<", node, slot, whole(0)), part, part)
    elif all(isinstance(value, Const) for value in values.values()):
        column = Table((x, checker.value(value)) for x, value in values.items())
        held = Type("table", type_, LABEL)
        part = checker.op("look_up", node, Const(held, cast(column, held)), reference)
    elif type_.is_single:
        places = Table((label, at) for at, label in enumerate(values))
        at = checker.op("look_up", node, Const(type_of(places), places), reference)
        part = checker.op("index", node, checker.op("list", node, *values.values()), at)
    else:
        _, part = values.popitem()
        many = values | many
    for label, value in many.items():
        part = checker.op("if", node, _is(checker, node, reference, label), value, part)
    return part


def _is(checker: Context, node: ast.AST, reference: Expr, label: str) -> Expr:
    if checker.heap.referents[label].is_arena:
        return arenas.holds(checker, node, label, reference)
    return checker.op("==", node, reference, Const(LABEL, label))


def is_among(checker: Context, node: ast.AST, reference: Expr, labels: list[str]) -> Expr:
    """Whether the reference stands for one of these referents."""
    many = [label for label in labels if checker.heap.referents[label].is_arena]
    others = Table((label, 0) for label in labels if label not in many)
    tests = [_is(checker, node, reference, label) for label in many]
    if others or not tests:
        tests.append(checker.op("has", node, Const(Type("table", WHOLE, LABEL), others), reference))
    return reduce(lambda a, b: checker.op("or", node, a, b), tests)


def opened(checker: Context, node: ast.AST, value: Expr) -> Expr:
    """A row as its list, and a record whose fields are of one kind as a table."""
    if not is_reference(value):
        return value
    if value.type.role == ROW:
        return part_of(checker, node, value, ITEMS)
    if value.type.role in (MAPPING, COUNTS):
        raise InputError("this needs a table whose keys are all written at the start.")
    keys = keys_of(checker, node, value)
    parts = [part_of(checker, node, value, key) for key in keys]
    parts = alike(checker, parts) if value.type.role == TUPLE else parts
    try:
        common_type([part.type for part in parts], "")
    except InputError:
        message = f"the parts of this {value.type.role} differ in kind, so read each on its own"
        raise InputError(f"{message}, as in x[{keys[0]!r}].") from None
    values = checker.op("list", node, *parts)
    if value.type.role == TUPLE:
        return values
    return checker.op("table", node, Const(type_of(keys), keys), values)


def as_list(checker: Context, node: ast.AST, value: Expr) -> Expr:
    """A tuple as the list of its items. Any other value stays as it is."""
    return opened(checker, node, value) if value.type.role == TUPLE else value


def has_field(checker: Context, node: ast.AST, record: Expr, key: Expr) -> Expr:
    candidates = _candidates(checker, node, record, None)
    if not key.is_constant:
        keys = Table.fromkeys(keys_of(checker, node, record), 0)
        return checker.op("has", node, Const(type_of(Table(keys)), Table(keys)), key)
    holders = [x for x, referent in candidates.items() if checker.value(key) in referent.keys]
    return is_among(checker, node, record, holders)


def item_of(checker: "ExpressionChecker", node: ast.AST, reference: Expr, key: Expr) -> Expr:
    if reference.type.role == ROW or not key.is_constant:
        return checker.index(node, opened(checker, node, reference), key)
    name = checker.value(key)
    if reference.type.role == TUPLE and key.type.is_whole and name < 0:
        name += len(keys_of(checker, node, reference))
    return part_of(checker, node, reference, name)


def field_or(
    checker: "ExpressionChecker", node: ast.AST, record: Expr, key: Expr, default: Expr
) -> Expr:
    """`record.get(key, default)`."""
    candidates = _candidates(checker, node, record, None).values()
    if key.is_constant and not any(checker.value(key) in r.keys for r in candidates):
        return default
    with checker.capture() as statements:
        found = item_of(checker, node, record, key)
    is_there = has_field(checker, node, record, key)
    return checker.choose(node, is_there, (statements, found), ([], default))


def compare_tuples(
    checker: "ExpressionChecker", name: str, node: ast.AST, a: Expr, b: Expr
) -> Expr:
    """The first items that differ decide."""
    if is_packed(a) and a.type.shape == b.type.shape and has_plain_order(a.type):
        return checker.op(name, node, as_whole(a), as_whole(b))
    if (is_packed(a) or is_packed(b)) and keys_of(checker, node, a) != keys_of(checker, node, b):
        raise InputError("these tuples differ in length. Compare their items.")

    def decided(tie: Expr, key: Value) -> Expr:
        items = [checker.index(node, side, whole(key)) for side in (a, b)]
        inner = [item for item in items if item.type.role == TUPLE and not is_packed(item)]
        if len(inner) == 2 and not any(targets_of(checker, node, item) for item in inner):
            raise InputError("the tuples inside these cannot be compared here. Give a key=.")
        is_equal = checker.compare("==", node, *items)
        return checker.op("if", node, is_equal, tie, checker.compare(name, node, *items))

    tie = TRUE if name in ("==", "<=", ">=") else checker.op("not", node, TRUE)
    return reduce(decided, reversed(keys_of(checker, node, a)), tie)


def make_variable(checker: Context, label: str, key: Value, type_: Type) -> Var:
    """The variable of that part, which may have been a constant until now."""
    referent = checker.heap.referents[label]
    if key not in referent.variables:
        referent.variables[key] = checker.heap.variable_for(label, key)
        checker.has_widened = True
        if key in referent.constants:
            checker.variable(referent.variables[key], referent.constants[key].type)
    checker.resized.add(referent.variables[key])
    return checker.variable(referent.variables[key], type_)


def fitted_part(
    checker: Context, node: ast.AST, referent: Referent, key: Value, value: Expr
) -> Expr:
    """The value, as a number among labels if the part is also given None or a label."""
    if (name := referent.variables.get(key)) is None:
        first = referent.constants.get(key)
        return beside(checker, node, value, first.type) if first else value
    if name in checker.mixing:
        return held_as_mixed(checker, node, value)
    held = checker.types[name]
    return beside(checker, node, value, held.element if referent.is_arena else held)


def store(checker: Context, node: ast.AST, reference: Expr, key: Value, value: Expr) -> None:
    """Change one part of whichever referent the reference stands for."""
    if not checker.frame.may_draw:
        raise InputError(f"{checker.frame.title} cannot change the game.")
    if is_packed(reference):
        raise InputError("a tuple cannot change. Make a new one, or write a list: [a, b].")
    heap, place = checker.heap, checker.place(node)
    labels, targets = checker.possible(node, reference), targets_of(checker, node, reference)
    is_resized = key == ITEMS and not (isinstance(value, Op) and value.name == "replace")
    if is_resized and len(targets) > _MOST_ROWS:
        heap.pool(targets)
    if len(labels) > 1:
        reference, value = checker.held(node, reference), checker.held(node, value)
    if "None" in labels:
        is_there = checker.op("!=", node, reference, Const(LABEL, "None"))
        checker.out.append(Require(is_there, "None cannot be changed. Check for it first.", place))
    for label, referent in targets.items():
        if key not in referent.keys:
            raise InputError(
                f"this {referent.role} has no field {show(key)}, and cannot gain one. Give it "
                "every field at the start."
            )
        if referent.is_interned:
            heap.needs.changed.add(heap.contents[label])
            continue
        with checker.capture() as body:
            part = fitted_part(checker, node, referent, key, value)
            if referent.is_arena:
                slot = arenas.slot_of(checker, node, label, reference)
                arenas.write(checker, node, label, key, slot, part)
            else:
                body.append(Assign(make_variable(checker, label, key, part.type), part, place))
        checker.out += [If(_is(checker, node, reference, label), (*body,))] if labels[1:] else body


def store_table(checker: Context, node: ast.AST, record: Expr, table: Expr) -> None:
    """Give each field of the record the table's value for it."""
    record, table = checker.held(node, record), checker.held(node, table)
    keys = checker.value(checker.op("keys", node, table))
    if set(keys) != set(keys_of(checker, node, record)):
        raise InputError("a table that changes keeps its keys. Write every key each time.")
    for key in keys:
        value = checker.op("look_up", node, table, Const(type_of(key), key))
        store(checker, node, record, key, value)
