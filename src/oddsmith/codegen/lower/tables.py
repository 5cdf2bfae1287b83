"""Lowers the operations on tables, which `constants.Layout` lays out."""

from oddsmith.codegen import MISSING
from oddsmith.codegen.form import FALSE, TRUE, ZERO, Cause, Literal, Value
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.items import (
    Held,
    Stored,
    assign,
    fetch,
    few_constants,
    from_word,
    held_in,
    holder_of,
    single,
    word,
)
from oddsmith.codegen.lower.numbers import choose
from oddsmith.ir.nodes import Const, Expr, Op
from oddsmith.ir.types import FRACTION, LABEL, WHOLE, Type

_KEYS, _VALUES, _LEAST_KEY, _SPAN, _BY_KEY = range(5)


def keys(b: Builder, type_: Type, table: Value) -> Stored:
    return Stored(b, type_.element, fetch(b, table, _KEYS))


def values(b: Builder, type_: Type, table: Value) -> Stored:
    return Stored(b, type_.element, fetch(b, table, _VALUES))


def length(b: Builder, table: Value) -> Value:
    return fetch(b, fetch(b, table, _KEYS), 0)


def _find(b: Builder, op: Op, table: Value, key: Held) -> tuple[Value, Value]:
    """Whether the table has the key, and if so the word of its value."""
    span, at = fetch(b, table, _SPAN), b.call("sub", word(key), fetch(b, table, _LEAST_KEY))
    at = b.select(b.call("below", at, span), at, span)
    found = fetch(b, b.call("add", table, Literal(_BY_KEY)), at)
    if op.args[0].type.key == LABEL:
        return b.call("ne", found, Literal(MISSING)), found
    found = b.cell(found)
    with b.when(b.most(b.call("eq", span, ZERO))):  # the keys lie too far apart to index by
        stored_keys, stored_values = (
            Stored(b, WHOLE, fetch(b, table, n)) for n in (_KEYS, _VALUES)
        )
        with stored_keys.each() as (index, other):
            is_match = b.call("eq", word(key), word(other))
            b.set(found, b.select(is_match, word(stored_values.at(index)), found))
    return b.call("ne", found, Literal(MISSING)), found


def _find_among_few(b: Builder, table: Expr, key: Held) -> tuple[Value, Value] | None:
    """As `_find`, if the table is small and known."""
    if not isinstance(table, Const) or table.type.kind != "table":
        return None
    known = few_constants(b, table.type.key or WHOLE, table.value.keys())
    items = few_constants(b, table.type.element, table.value.values())
    if known is None or items is None:
        return None
    is_there: Value = FALSE
    found: Value = ZERO
    for other, item in zip(known.words, items.words, strict=True):
        is_match = b.call("eq", word(key), other)
        is_there, found = b.call("either", is_there, is_match), b.select(is_match, item, found)
    return is_there, found


def _value(b: Builder, op: Op, is_there: Value, found: Value) -> Held:
    """MISSING must not be read as an offset, but a word that is the value itself needs no care."""
    type_ = op.type if op.name == "look_up" else op.args[0].type.element
    is_offset = not type_.is_single or type_ == FRACTION
    return from_word(b, b.select(is_there, found, ZERO) if is_offset else found, type_)


def has(b: Builder, op: Op, table: Value, key: Held) -> Value:
    return _find(b, op, table, key)[0]


def look_up(b: Builder, op: Op, table: Value, key: Held) -> Held:
    is_there, found = _find_among_few(b, op.args[0], key) or _find(b, op, table, key)
    b.bail_out(b.negate(is_there))
    return _value(b, op, is_there, found)


def get(b: Builder, op: Op, table: Value, key: Held, default: Held) -> Held:
    is_there, found = _find(b, op, table, key)
    value = _value(b, op, is_there, found)
    if op.type.is_single:
        return choose(b, is_there, single(value), single(default))
    result = holder_of(b, op.type)
    if op.type.is_flat_list or op.args[2].type == op.args[0].type.element:
        b.branch(is_there, lambda: assign(b, result, value), lambda: assign(b, result, default))
    else:
        b.bail_out(TRUE, Cause.MIXED_ROWS)
    return held_in(b, result, op.type)
