"""Writes down how the checked rules hold their tuples and referents."""

from oddsmith.frontend.arenas import bounds_key, has_lists
from oddsmith.frontend.context import Context
from oddsmith.frontend.referents import RECORD, ROW, TUPLE, Referent
from oddsmith.ir.legend import Legend, Part, Shape
from oddsmith.ir.types import Value

_KINDS = {RECORD: "record", TUPLE: "tuple", ROW: "list"}


def legend_of(checker: Context) -> Legend:
    heap, shapes, pooled = checker.heap, {}, set[str]()
    for label, referent in heap.referents.items():
        if referent.role in _KINDS and not _goes_by_its_label(checker, referent):
            parts = {key: _part(checker, referent, key) for key in referent.keys}
            name = label.removesuffix("0") if referent.is_arena else label
            shapes[name] = Shape(_KINDS[referent.role], parts)
            pooled.update(referent.variables.values() if referent.is_arena else ())
    labels = {field: tuple(sorted(known)) for field, known in checker.packed_labels.items()}
    return Legend(labels, shapes, frozenset(pooled))


def _goes_by_its_label(checker: Context, referent: Referent) -> bool:
    """A constant's label is its name or its text. A record's starts the names of its columns, and
    so does that of a list in the state.
    """
    is_state = not checker.heap.state.isdisjoint(referent.variables.values())
    is_named = referent.role == RECORD or (referent.role == ROW and is_state)
    return not referent.is_arena and (referent.is_interned or referent.is_param or is_named)


def _part(checker: Context, referent: Referent, key: Value) -> Part:
    if key not in referent.variables:
        return Part(referent.constants[key].type, referent.constants[key].value)
    var, bounds = checker.stored(referent.variables[key]), referent.variables.get(bounds_key(key))
    is_column = referent.is_arena and not has_lists(referent)
    return Part(var.type.element if is_column else var.type, None, var.name, bounds or "")
