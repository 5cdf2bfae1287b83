"""Makes referents: from what the rules write out or copy, and from params.

Each place in the rules makes one referent, however often it runs. That is Python's meaning as long
as nothing still refers to the referent when the place runs again, which is checked here. Where
something may, its loops are written out or it is given an arena.
"""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend import arenas
from oddsmith.frontend.context import Context, Frame
from oddsmith.frontend.effects import nodes_in, reads_in
from oddsmith.frontend.mixed import as_mixed
from oddsmith.frontend.packing import is_packed, packed
from oddsmith.frontend.references import (
    fitted_part,
    keys_of,
    make_variable,
    opened,
    part_of,
    store,
    store_table,
    targets_of,
)
from oddsmith.frontend.referents import (
    COUNTS,
    ITEMS,
    MAPPING,
    MIXED,
    RECORD,
    ROW,
    TUPLE,
    NeedsReferencesError,
    Referent,
    content_of,
    is_reference,
    reference_to,
)
from oddsmith.ir.nodes import Assign, Block, Const, Expr, expressions_of, walk
from oddsmith.ir.types import (
    LABEL,
    MIXED_LIST,
    WHOLE,
    Table,
    Type,
    Value,
    cast,
    join,
    list_of,
    record_of,
    type_of,
)

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker


def make(
    checker: Context, node: ast.AST, role: str, parts: dict[Value, Expr], is_copy: bool = False
) -> Expr:
    """A reference to a referent with these parts."""
    heap = checker.heap
    values = {key: checker.value_if_defined(v) for key, v in parts.items() if v.is_constant}
    constants = {
        k: Const(parts[k].type, cast(v, parts[k].type)) for k, v in values.items() if v is not None
    }
    is_param = heap.path[0] in checker.params
    can_change = checker.frame.may_draw or is_param
    if len(constants) == len(parts) and not (
        can_change and (is_copy or content_of(role, constants) in heap.needs.changed)
    ):
        return heap.intern(role, constants)
    if not can_change:
        raise InputError(
            f"{checker.frame.title} cannot build a {role} from variables. Build it in the rules."
        )
    keys, site = tuple(parts), checker.site(node)
    is_arena = site in heap.needs.many and not is_param
    label = heap.arena_for(role, keys, site) if is_arena else heap.label_for(role, keys)
    referent = heap.referents.setdefault(label, Referent(role, keys, constants))
    referent.is_param, referent.is_arena = is_param, is_arena
    if is_param:
        return reference_to(label, role)
    if not is_arena:
        if label in dict(heap.made) or heap.loops or _game_of(checker).prefix:
            _check_remade(checker, node, label)
        heap.made.append((label, site))
        heap.passes[label] = [*heap.unrolling]
    changing = {
        key: checker.held(node, part) if referent.variables else part
        for key, part in parts.items()
        if key in referent.variables
        or key not in constants
        or constants[key] != referent.constants.get(key)
    }
    changing = {k: fitted_part(checker, node, referent, k, part) for k, part in changing.items()}
    if is_arena:
        return arenas.add(checker, node, label, changing)
    for key, part in changing.items():
        var = make_variable(checker, label, key, part.type)
        checker.out.append(Assign(var, part, checker.place(node)))
    return reference_to(label, role)


def _game_of(checker: Context) -> Frame:
    return checker.frame.game or checker.frame


def boxed(checker: Context, node: ast.AST, value: Expr, is_copy: bool = False) -> Expr:
    """A list or a table as a reference. Any other value stays as it is."""
    if value.type.is_single:
        return value
    if value.type.kind == "list":
        return make(checker, node, ROW, {ITEMS: value}, is_copy)
    if (listed := checker.op("keys", node, value)).is_constant:
        keys = checker.value(listed)
    elif len(found := set(map(tuple, checker.possible(node, value)))) == 1:
        (keys,) = found
    else:
        raise InputError("these tables differ in their keys. Give each of them every key.")
    parts = {key: checker.op("look_up", node, value, Const(type_of(key), key)) for key in keys}
    return make(checker, node, RECORD, parts, is_copy)


def contained(checker: "ExpressionChecker", node: ast.expr, key: object = None) -> Expr:
    """A value that is put in a list or a table, under that key."""
    if not checker.has_references:
        return checker.expression(node)
    heap = checker.heap
    with heap.under(*heap.path, *([] if key is None else [key])), checker.at(node):
        value = checker.reference(node)
        if isinstance(node, ast.Name) and not value.type.is_single:
            checker.will_refer(node.id)
        return boxed(checker, node, value)


def written_list(checker: "ExpressionChecker", node: ast.List | ast.Tuple) -> Expr:
    """A list, or a tuple of values that differ in kind."""
    items = [contained(checker, item, at) for at, item in enumerate(node.elts)]
    if isinstance(node, ast.Tuple) and (number := packed(checker, node, items)):
        return number
    roles = (item.type.role for item in items if item != Const(LABEL, "None"))
    kinds = {role.replace(MIXED, "") for role in roles}
    is_mixed = len(kinds) > 1 or any(join(item.type, items[0].type) is None for item in items)
    if not is_mixed:
        return checker.display(node, items)
    if not checker.has_references:
        raise NeedsReferencesError("these items differ in kind. Use one kind for all.")
    return make(checker, node, TUPLE, dict(enumerate(items)))


def is_record(types: dict[Value, Type]) -> bool:
    """Whether a table with values of these types needs a kind for each."""
    if not all(isinstance(key, str) for key in types):
        return False
    return bool(record_of(types).fields) or len({type_.role for type_ in types.values()}) > 1


def param(checker: Context, node: ast.AST, name: str, value: Expr) -> Expr:
    """The param, with a reference for each record, list and table inside it."""
    heap, type_ = checker.heap, value.type
    is_boxed = ("", name) in heap.needs.boxed
    is_flat = type_.element.is_single and not (type_.fields or type_.has_tuples)
    if type_.is_single or (is_flat and not is_boxed):
        return value
    if name not in heap.params:
        with heap.under(name):
            flat = _flattened(checker, node, checker.value(value), type_)
            heap.params[name] = boxed(checker, node, flat) if is_boxed else flat
    return heap.params[name]


def _flattened(checker: Context, node: ast.AST, value: Value, type_: Type) -> Expr:
    if type_.is_single:
        return Const(type_, cast(value, type_))
    heap, parts = checker.heap, {}
    is_tuple = type_ == MIXED_LIST
    fields: dict[Value, Type] = dict(type_.fields)
    for key, item in value.items() if type_.key else enumerate(value):
        with heap.under(*heap.path, key):
            kind = type_of(item) if is_tuple else fields.get(key, type_.element)
            inner = _flattened(checker, node, item, kind)
            parts[key] = boxed(checker, node, inner)
    if is_tuple:
        return make(checker, node, TUPLE, parts)
    if type_.key == MIXED_LIST:
        keys = [as_mixed(checker, Const(type_of(key), key)) for key in parts]
        lists = (checker.op("list", node, *items) for items in (keys, parts.values()))
        table = checker.op("table", node, *lists)
        return Const(table.type, checker.value(table))
    if is_record({key: part.type for key, part in parts.items()}):
        return make(checker, node, RECORD, parts)
    items = checker.op("list", node, *parts.values())
    if type_.key:
        items = checker.op("table", node, Const(list_of(type_.key), tuple(parts)), items)
    return Const(items.type, checker.value(items))


def copied(checker: Context, node: ast.AST, value: Expr, is_deep: bool) -> Expr:
    """A new referent with the parts of this one. Lists and tables are values already."""
    heap = checker.heap

    def inner(key: Value, part: Expr) -> Expr:
        with heap.under(*heap.path, *([] if key == ITEMS else [key])):
            return copied(checker, node, part, is_deep) if is_deep else part

    if is_packed(value):
        return value
    if is_reference(value):
        if not targets_of(checker, node, value):
            raise InputError("there is never anything here to copy.")
        keys = keys_of(checker, node, value)
        parts = {key: inner(key, part_of(checker, node, value, key)) for key in keys}
        return make(checker, node, value.type.role, parts, is_copy=True)
    if not (is_deep and value.type.element.role):
        return value
    if not value.is_constant:
        raise InputError("this changes, so it cannot be copied whole. Write [dict(x) for x in xs].")
    found = checker.value(value)
    pairs = found.items() if isinstance(found, Table) else enumerate(found)
    labels = Table((k, checker.value(inner(k, Const(value.type.element, x)))) for k, x in pairs)
    return Const(value.type, labels if isinstance(found, Table) else tuple(labels.values()))


def as_item(checker: Context, node: ast.AST, value: Expr) -> Expr:
    """The value to put in an item or a field. A row that can change goes there as a copy."""
    is_row = is_reference(value) and value.type.role == ROW
    if is_row and not all(r.is_interned for r in targets_of(checker, node, value).values()):
        return opened(checker, node, value)
    return value


def overwrite(checker: Context, node: ast.AST, reference: Expr, value: Expr) -> None:
    """Put a list or a table where an item or a field refers to one."""
    if value.type.kind == "list" and reference.type.role == ROW:
        store(checker, node, reference, ITEMS, value)
    elif value.type.key and reference.type.role == RECORD:
        store_table(checker, node, reference, value)
    else:
        raise InputError(
            f"this holds a {reference.type.role}, and cannot take {value.type.describe()}."
        )


def _check_remade(checker: Context, node: ast.AST, label: str) -> None:
    """If a name may still need the last referent made here, the next check makes several."""
    heap, needs = checker.heap, checker.heap.needs
    if not any(label in reachable(checker, node, value) for _, value in _needed_later(checker)):
        return
    if heap.loops and all(map(needs.can_unroll, heap.loops)):
        needs.unrolled.update(heap.loops)
    else:
        needs.many.add(checker.site(node))
        needs.rolled.update(heap.unrolling)


def is_shared(checker: Context, node: ast.AST, reference: Expr, owner: Expr) -> bool:
    """Whether anything that is still needed, besides the owner, may hold the same referent."""
    labels = targets_of(checker, node, reference).keys()
    owners = targets_of(checker, node, owner).keys() if is_reference(owner) else set()
    for _, value in _needed_later(checker):
        holders = [] if value.reads & owner.reads else [value]
        for label in sorted(reachable(checker, node, value) - owners):
            holders += _parts(checker, checker.heap.referents[label])
        if any(labels & _held_by(checker, node, holder).keys() for holder in holders):
            return True
    return False


def _needed_later(checker: Context) -> Iterator[tuple[str, Expr]]:
    """The references that may be read during or after the statement being checked."""
    for frame in checker.frames:
        if (statement := frame.statement) is None:
            continue
        is_simple = not isinstance(statement, ast.If | ast.For | ast.While)
        end = (statement.end_lineno or 0) if is_simple else statement.lineno
        later = {name.id for name in reads_in(frame.body) if name.lineno > end}
        later |= frame.before_loop | frame.state | frame.dormant.keys()
        now = _read_whole(statement) if is_simple else set()
        for name, known in (frame.dormant | frame.names).items():
            outlasts_setup = not (
                frame.prefix or name.startswith("_") or "#" in "".join(known.reads)
            )
            is_needed = (name in later or outlasts_setup) and not _replaces(statement, name)
            if known.type.has_role and (is_needed or name in now):
                yield name, checker.current(known)


def _read_whole(statement: ast.stmt) -> set[str]:
    """The names that it reads, but not just for a field on the right of an `=`."""
    value = statement.value if isinstance(statement, ast.Assign) else None
    parts = (
        n
        for n in nodes_in([value] if value else [])
        if isinstance(n, ast.Subscript | ast.Attribute)
    )
    owners = {
        part.value
        for part in parts
        if isinstance(part, ast.Attribute) or isinstance(part.slice, ast.Constant)
    }
    return {name.id for name in reads_in([statement]) if name not in owners}


def _replaces(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)]):
            return target == name
    return False


def reachable(checker: Context, node: ast.AST, value: Expr) -> set[str]:
    """The labels of the referents that the value can hold, and of those that they hold."""
    found: set[str] = set()
    pending = [value]
    while pending:
        for label, referent in _held_by(checker, node, pending.pop()).items():
            if label not in found:
                found.add(label)
                pending += _parts(checker, referent)
    return found


def _parts(checker: Context, referent: Referent) -> list[Expr]:
    return [*map(checker.stored, referent.variables.values()), *referent.constants.values()]


def _held_by(checker: Context, node: ast.AST, value: Expr) -> dict[str, Referent]:
    """The referents that the value or its items can stand for."""
    if not value.type.has_role:
        return {}
    if not value.type.is_single:
        items = checker.op("values", node, value) if value.type.key else value
        value = checker.op("index", node, items, checker.temporary(WHOLE))
    return targets_of(checker, node, value)


def declarations(checker: Context, block: Block, is_setup: bool) -> Block:
    """The block, after a first value for each referent's variable that it may need too early."""
    heap, assigned, needed = checker.heap, set[str](), set[str]()
    for statement in block:
        inner = list(walk((statement,)))
        needed.update(*(expr.reads - assigned for s in inner for expr in expressions_of(s)))
        if isinstance(statement, Assign):
            assigned.add(statement.var.name)
    wanted = needed | (heap.state - assigned) if is_setup else needed - heap.state
    firsts = [
        Assign(var := checker.stored(name), first or blank(var.type))
        for referent in heap.referents.values()
        for key, name in referent.variables.items()
        if name in wanted
        for first in [arenas.first_value(key) if referent.is_arena else referent.constants.get(key)]
    ]
    return (*firsts, *block)


def blank(type_: Type) -> Const:
    return Const(type_, "" if type_ == LABEL else cast(0, type_) if type_.is_single else ())


def find_state(checker: Context, roots: list[tuple[str, Expr]]) -> None:
    """Make state, from the next pass on, of the referents that these variables can reach.

    An arena or a mapping takes many columns, so it is state only if it is read after setup.
    """
    heap, read = checker.heap, checker.recorded | checker.read_later | {""}
    labels = {label for label, referent in heap.referents.items() if referent.is_param}
    params = [("", reference_to(label, heap.referents[label].role)) for label in sorted(labels)]
    for name, root in roots + params:
        for label in reachable(checker, ast.Module([], []), root):
            referent = heap.referents[label]
            names = set(referent.variables.values())
            is_large = referent.is_arena or referent.role in (MAPPING, COUNTS)
            if not is_large or name in read or names & read:
                checker.has_widened |= not names <= heap.state
                heap.state |= names
