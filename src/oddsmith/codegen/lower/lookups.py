"""Lowers the look-up in a strategy, which `ir.lookup` lays out. A kernel is given its address."""

from oddsmith.codegen.form import ONE, Literal, Value
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.items import Held, Items, single
from oddsmith.codegen.lower.numbers import split
from oddsmith.ir.lookup import BUCKETS, FIRST_OPTION, FOLD, MULTIPLIER, SALT, SHIFT
from oddsmith.ir.nodes import Op
from oddsmith.ir.types import FRACTION, Type


def choice(b: Builder, op: Op, address: Value, *keys: Held) -> Value:
    def fetch(offset: Value, more: int = 0) -> Value:
        return b.call("fetch", address, offset, Literal(more))

    hashed = b.cell(fetch(Literal(SALT)))

    def take(word: Value) -> None:
        mixed = b.call("mul", b.call("add", hashed, word), Literal(MULTIPLIER))
        b.set(hashed, b.call("xor", mixed, b.call("shift_right", mixed, Literal(FOLD))))

    def take_all(held: Held, type_: Type) -> None:
        if isinstance(held, Items):
            take(held.length)
            with held.each() as (_, item):
                take_all(item, type_.element)
        else:
            for word in split(single(held), 2 if type_ == FRACTION else 1):
                take(word)

    for key, expr in zip(keys, op.args[1:], strict=True):
        take_all(key, expr.type)
    bucket = b.call("shift_right", hashed, fetch(Literal(SHIFT)))
    start = fetch(bucket, BUCKETS)
    entries = b.call("shift_right", b.call("sub", fetch(bucket, BUCKETS + 1), start), ONE)
    found = b.cell(Literal(FIRST_OPTION - 1))
    with b.repeat(b.most(entries)) as probe:
        entry = b.call("add", start, b.call("shift_left", probe, ONE))
        b.set(found, b.select(b.call("eq", fetch(entry), hashed), entry, found))
    return fetch(found, 1)
