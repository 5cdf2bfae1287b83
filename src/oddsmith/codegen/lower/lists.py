"""Lowers the operations on lists."""

from collections.abc import Callable
from functools import partial

from oddsmith.codegen import MISSING
from oddsmith.codegen import form as f
from oddsmith.codegen.form import FALSE, ONE, TRUE, ZERO, Cause, Kind, Literal, Value
from oddsmith.codegen.lower import reals
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.items import (
    Buffer,
    Few,
    Held,
    Items,
    Span,
    Window,
    assign,
    holder_of,
    limited_length,
    single,
    within_limit,
    word,
)
from oddsmith.codegen.lower.numbers import choose, compare, multiply, split
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.types import FRACTION, LARGEST, REAL, WHOLE, Type

_PAIRWISE_UP_TO = Literal(64)  # items, above which sorting finds the distinct ones faster


def _build(b: Builder, item: Type, length: Value, item_at: Callable[[Value], Held]) -> Buffer:
    result = Buffer.sized(b, item, length)
    with b.repeat(result.bound()) as index:
        result.fill(index, single(item_at(index)))
    return result


def copy(b: Builder, items: Items, item: Type | None = None) -> Buffer:
    return _build(b, item or items.item, b.snapshot(limited_length(items)), items.at)


def as_reals(b: Builder, items: Items) -> Buffer:
    result = Buffer.sized(b, REAL, b.snapshot(limited_length(items)))
    with b.repeat(result.bound()) as index, b.when(result.has(index)):
        result.fill(index, reals.from_number(b, single(items.at(index))))
    return result


def bounded(b: Builder, items: Items) -> Items:
    """The list, for going through with no count of steps. A range could be of any length."""
    return copy(b, items) if isinstance(items, Span) else items


def written(b: Builder, type_: Type, *items: Held) -> Buffer:
    result = Buffer.sized(b, type_.element, Literal(len(items)))
    for index, item in enumerate(items):
        result.fill(Literal(index), single(item))
    return result


def _from_the_start(b: Builder, items: Items, index: Value) -> Value:
    """A negative index counts from the end."""
    if isinstance(index, Literal) and index.number >= 0:
        return index
    return b.call("add", index, b.select(b.call("lt", index, ZERO), items.length, ZERO))


def position(b: Builder, items: Items, index: Held) -> Value:
    at = _from_the_start(b, items, word(index))
    b.bail_out(b.negate(b.call("below", at, items.length)))
    return at


def item_at(b: Builder, items: Items, index: Held) -> Held:
    return items.pick(position(b, items, index))


def replaced(b: Builder, type_: Type, items: Items, index: Held, item: Held) -> Buffer:
    result = copy(b, items, type_.element)
    result.replace(position(b, result, index), single(item))
    return result


def without(b: Builder, items: Items, index: Held) -> Buffer:
    gap = position(b, items, index)
    length = b.call("greatest", b.call("sub", items.length, ONE), ZERO)
    return _build(
        b, items.item, length, lambda at: items.pick(b.call("add", at, b.call("ge", at, gap)))
    )


def position_of(b: Builder, items: Items, wanted: Held) -> Value:
    found, is_missing = b.cell(ZERO), b.cell(TRUE, Kind.FLAG)
    with bounded(b, items).each() as (_, item):
        b.set(is_missing, b.both(is_missing, compare("ne", b, single(item), single(wanted))))
        b.set(found, b.call("add", found, is_missing))
    b.bail_out(is_missing)
    return found


def product(b: Builder, type_: Type, items: Items) -> Held:
    result = single(holder_of(b, type_))
    assign(b, result, reals.REAL_ONE if type_ == REAL else ONE)
    times = partial(reals.apply, "*") if type_ == REAL else multiply
    with bounded(b, items).each() as (_, item):
        assign(b, result, times(b, result, single(item)))
    return result


def scaled(b: Builder, chances: Items) -> Buffer:
    """The chances times their least common denominator."""
    scale, total, weights = b.cell(ONE), b.cell(ZERO), Buffer.empty(b, WHOLE)
    with chances.each() as (_, chance):
        lacking = b.results("reduced", scale, split(single(chance), 2)[1])[1]
        b.set(scale, b.multiply(scale, lacking))
    with chances.each() as (_, chance):
        top, bottom = split(single(chance), 2)
        weights.append(weight := b.multiply(top, b.results("divide", scale, bottom)[0]))
        b.set(total, b.add(total, weight))
    hundreds, rest = b.results("divide", total, Literal(100))
    is_percent = b.both(b.call("eq", hundreds, scale), b.call("eq", rest, ZERO))
    b.bail_out(b.both(b.call("ne", total, scale), b.negate(is_percent)))
    return weights


def concatenate(b: Builder, type_: Type, left: Items, right: Items) -> Buffer:
    def item(index: Value) -> Held:
        later = single(right.pick(b.call("sub", index, left.length)))
        return choose(b, b.call("lt", index, left.length), single(left.pick(index)), later)

    return _build(b, type_.element, within_limit(b, b.call("add", left.length, right.length)), item)


def repeat(b: Builder, items: Items, times: Held) -> Buffer:
    def item(index: Value) -> Held:
        return items.pick(b.results("divide", index, items.length)[1])

    length = b.multiply(items.length, b.call("greatest", word(times), ZERO))
    return _build(b, items.item, within_limit(b, length), item)


def _clamped(b: Builder, items: Items, end: Value) -> Value:
    if end == ZERO:
        return end
    return b.call("least", b.call("greatest", _from_the_start(b, items, end), ZERO), items.length)


def sliced(b: Builder, items: Items, start: Held, stop: Held, step: Held) -> Items:
    if step == ONE and isinstance(items, Buffer):
        first, last = (_clamped(b, items, word(end)) for end in (start, stop))
        return Window(b, items, first, b.call("greatest", b.call("sub", last, first), ZERO))
    backwards = b.call("lt", word(step), ZERO)
    low, high = b.call("sub", ZERO, backwards), b.call("sub", items.length, backwards)

    def clamped(end: Held) -> Value:
        return b.call("least", b.call("greatest", _from_the_start(b, items, word(end)), low), high)

    span = Span(b, clamped(start), clamped(stop), word(step))
    return _build(b, items.item, limited_length(span), lambda at: items.pick(word(span.at(at))))


def equal(b: Builder, left: Items, right: Items) -> Value:
    is_as_long = b.call("eq", left.length, right.length)
    result = b.cell(is_as_long, Kind.FLAG)
    with b.when(is_as_long), bounded(b, left).each() as (index, item):
        other = right.pick(index)
        if isinstance(item, Items) and isinstance(other, Items):
            is_equal = equal(b, item, other)
        else:
            is_equal = compare("eq", b, single(item), single(other))
        b.set(result, b.both(result, is_equal))
    return result


def _as_words(b: Builder, items: Items) -> Items:
    """The list, for an operation that compares items by their one word."""
    if items.item == FRACTION:
        b.bail_out(TRUE, Cause.FRACTION_LIST)
    return bounded(b, items)


def _sort_key(b: Builder, items: Items, item: Held) -> Value:
    """The word by which an item sorts, or the item for that word."""
    return reals.in_order(b, word(item)) if items.item == REAL else word(item)


def _sorted(b: Builder, items: Items, descending: bool) -> Buffer:
    def flipped(item: Held) -> Value:
        return b.call("xor", word(item), Literal(-1)) if descending else word(item)

    ranked_word = partial(_sort_key, b, items)

    def padded(index: Value) -> Held:
        return b.select(items.has(index), flipped(ranked_word(items.at(index))), Literal(LARGEST))

    result = _build(b, items.item, b.snapshot(items.length), padded)
    b.emit(f.Sort(result.parts[0], bound := result.bound()))
    with b.repeat(bound) as index:
        result.fill(
            index, b.select(result.has(index), ranked_word(flipped(result.at(index))), ZERO)
        )
    result.bits = items.bits if isinstance(items, Buffer) else result.bits
    return result


def _sorted_words(b: Builder, words: list[Value]) -> list[Value]:
    """In rising order, by an insertion network."""
    words, bits = list(words), max((value.bits for value in words), default=0)
    for end in range(1, len(words)):
        for at in range(end, 0, -1):
            pair = words[at - 1 : at + 1]
            words[at - 1 : at + 1] = [b.call(p, *pair, bits=bits) for p in ("least", "greatest")]
    return words


def ranked(name: str, b: Builder, items: Items, count: Held) -> Items:
    descending, drops = RANKINGS[name]
    if isinstance(items, Few) and isinstance(count, Literal) and count.number >= 0:
        keys = _sorted_words(b, [_sort_key(b, items, each) for each in items.words])
        words = [_sort_key(b, items, key) for key in keys][:: -1 if descending else 1]
        end = max(0, len(words) - count.number) if drops else count.number
        return Few(b, items.item, words[:end])
    result = _sorted(b, _as_words(b, items), descending)
    b.bail_out(b.call("lt", word(count), ZERO))
    kept = b.call("sub", result.length, word(count)) if drops else word(count)
    result.length = b.call("least", b.call("greatest", kept, ZERO), result.length)
    return result


def distinct(b: Builder, items: Items) -> Value:
    items = _as_words(b, items)
    count = b.cell(ZERO)

    def pairwise() -> None:
        with items.each() as (index, item):
            is_repeat = b.cell(FALSE, Kind.FLAG)
            with b.repeat(index) as earlier:
                is_same = b.call("eq", word(item), word(items.at(earlier)))
                b.set(is_repeat, b.call("either", is_repeat, is_same))
            b.set(count, b.call("add", count, b.negate(is_repeat)))

    def by_sorting() -> None:
        last = b.cell(Literal(MISSING))
        with _sorted(b, items, descending=False).each() as (_, item):
            b.set(count, b.call("add", count, b.call("ne", word(item), last)))
            b.set(last, word(item))

    b.branch(b.call("le", items.bound(), _PAIRWISE_UP_TO), pairwise, by_sorting)
    return count


def _tallied(b: Builder, items: Items, gives_copies: bool) -> Buffer:
    """Each different item in order of appearance, or how many copies it has."""
    items = _as_words(b, items)
    result, bound = Buffer.empty(b, WHOLE if gives_copies else items.item), items.bound()
    with items.each() as (index, item):
        count, is_first = b.cell(ZERO), b.cell(TRUE, Kind.FLAG)
        with b.repeat(bound) as other:
            is_same = b.both(b.call("eq", word(item), word(items.at(other))), items.has(other))
            b.set(count, b.call("add", count, is_same))
            b.set(is_first, b.call("unless", is_first, b.both(is_same, b.call("lt", other, index))))
        with b.when(is_first):
            result.append(count if gives_copies else word(item))
    return result


def kinds(b: Builder, items: Items) -> Buffer:
    return _tallied(b, items, gives_copies=False)


def copies(b: Builder, items: Items) -> Buffer:
    return _tallied(b, items, gives_copies=True)


def matches(b: Builder, items: Items) -> Buffer:
    return _sorted(b, copies(b, items), descending=True)
