"""Writes the operations on lists and tables."""

from collections.abc import Callable

from oddsmith.language.operations import RANKINGS
from oddsmith.language.types import FRACTION, LARGEST, WHOLE, Type
from oddsmith.simulate.kernel import MISSING, ROOM, WIDTH
from oddsmith.simulate.kernel.items import (
    Buffer,
    Few,
    Held,
    Items,
    Span,
    Stored,
    fetch,
    single,
    word,
)
from oddsmith.simulate.kernel.numbers import choose, compare
from oddsmith.simulate.kernel.writer import Code, Writer

_PAIRWISE_UP_TO = 64


def empty(w: Writer, item: Type) -> Buffer:
    return Buffer(w, item, w.cell("0"))


def build(
    w: Writer, item: Type, length: Code, item_at: Callable[[Code], Held], is_even: bool = False
) -> Buffer:
    result = Buffer.sized(w, item, length, is_even)
    with w.counting(result.bound()) as index:
        result.put(index, single(item_at(index)))
    return result


def copy(w: Writer, items: Items, item: Type | None = None) -> Buffer:
    return build(w, item or items.item, items.length, items.at, items.is_even)


def position(w: Writer, items: Items, index: Code) -> Code:
    index = w.call("add", index, w.select(w.call("lt", index, "0"), items.length, "0"))
    w.doubt(w.negate(w.call("below", index, items.length)))
    return index


def concatenate(w: Writer, item: Type, left: Items, right: Items) -> Buffer:
    def item_at(index: Code) -> Held:
        later = single(right.pick(w.call("sub", index, left.length)))
        return choose(w, w.call("lt", index, left.length), single(left.pick(index)), later)

    return build(w, item, w.call("add", left.length, right.length), item_at)


def repeat(w: Writer, items: Items, times: Code) -> Buffer:
    length = w.multiply(items.length, w.call("greatest", times, "0"))
    return build(
        w, items.item, length, lambda at: items.pick(w.routine("divide", at, items.length)[1])
    )


def sliced(w: Writer, items: Items, start: Code, stop: Code, step: Code) -> Buffer:
    backwards = w.call("lt", step, "0")
    low, high = w.call("sub", "0", backwards), w.call("sub", items.length, backwards)

    def clamped(end: Code) -> Code:
        end = w.call("add", end, w.select(w.call("lt", end, "0"), items.length, "0"))
        return w.call("least", w.call("greatest", end, low), high)

    span = Span(w, clamped(start), clamped(stop), step)
    return build(w, items.item, span.length, lambda at: items.pick(word(span.at(at))))


def equal(w: Writer, left: Items, right: Items) -> Code:
    result = w.flag(w.call("eq", left.length, right.length))
    with w.masked(w.flag(result)), left.each() as (index, item):
        differs = compare(w, "!=", single(item), single(right.pick(index)))
        w.update(result, w.call("unless", result, w.within(differs)))
    return result


def _sorted(w: Writer, items: Items, descending: bool) -> Buffer:
    """Sorted by the words alone, so a list of fractions is left to the interpreter."""
    if items.item == FRACTION:
        w.doubt()
    flip = "-1" if descending else "0"

    def padded(index: Code) -> Held:
        return w.select(items.has(index), w.call("xor", word(items.at(index)), flip), str(LARGEST))

    result = build(w, items.item, items.length, padded, items.is_even)
    bound = result.bound()
    w.line(
        f"routines.sort(work + {8 * WIDTH * result.parts[0]}, np.int64(STRIDE), np.int64({bound}))"
    )
    with w.counting(bound) as index:
        result.put(
            index, w.select(result.has(index), w.call("xor", word(result.at(index)), flip), "0")
        )
    result.bits = items.bits if isinstance(items, Buffer) else result.bits
    return result


def ranked(w: Writer, name: str, items: Items, count: Code) -> Items:
    if isinstance(items, Few) and count.isdecimal():
        return items.ranked(name, int(count))
    descending, drops = RANKINGS[name]
    result = _sorted(w, items, descending)
    count = w.valid(count, "0", str(ROOM))
    kept = w.call("sub", result.length, count) if drops else count
    result.length = w.call("least", w.call("greatest", kept, "0"), result.length)
    result.is_even = False
    return result


def distinct(w: Writer, items: Items) -> Code:
    if items.item == FRACTION:
        w.doubt()
    count = w.cell("0")
    with w.nested(f"if {items.bound()} <= {_PAIRWISE_UP_TO}"), items.each() as (index, item):
        is_repeat = w.flag("0")
        with w.counting(index) as earlier:
            is_same = w.call("eq", word(item), word(items.at(earlier)))
            w.update(is_repeat, w.call("either", is_repeat, is_same))
        w.update(count, w.call("add", count, w.call("unless", w.mask, is_repeat)))
    with w.nested("else"):
        last = w.cell(str(MISSING))
        with _sorted(w, items, False).each() as (_, item):
            w.update(count, w.call("add", count, w.within(w.call("ne", word(item), last))))
            w.update(last, word(item))
    return count


def counted(w: Writer, name: str, items: Items) -> Buffer:
    """`kinds`, `copies` or `matches`: each different item in order of appearance, or its count."""
    if items.item == FRACTION:
        w.doubt()
    result, bound = empty(w, items.item if name == "kinds" else WHOLE), items.bound()
    with items.each() as (index, item):
        copies, is_first = w.cell("0"), w.flag("1")
        with w.counting(bound) as other:
            is_same = w.call(
                "both", w.call("eq", word(item), word(items.at(other))), items.has(other)
            )
            w.update(copies, w.call("add", copies, is_same))
            w.update(
                is_first,
                w.call("unless", is_first, w.call("both", is_same, w.call("lt", other, index))),
            )
        with w.masked(is_first):
            result.append(word(item) if name == "kinds" else copies)
    return _sorted(w, result, descending=True) if name == "matches" else result


def find(w: Writer, table: Code, key: Code) -> Code:
    """The word of the table's value for the key, or MISSING."""
    span, at = fetch(w, table, 3), w.call("sub", key, fetch(w, table, 2))
    at = w.select(w.call("below", at, span), at, span)
    found = w.cell(fetch(w, table, w.call("add", at, "4")))
    with w.nested(f"if v.some(v.eq({span}, 0))"):
        values = Stored(w, WHOLE, fetch(w, table, 1))
        with Stored(w, WHOLE, fetch(w, table, 0)).each() as (index, other):
            w.update(found, word(values.at(index)), w.within(w.call("eq", key, word(other))))
    return found
