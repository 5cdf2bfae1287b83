"""How a value is held. A list is in a buffer, in a few words, among the constants or a range."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from oddsmith.codegen import form as f
from oddsmith.codegen.constants import Slot
from oddsmith.codegen.form import CAPACITY, LIST_LIMIT, ONE, TRUE, ZERO, Cause, Literal, Value
from oddsmith.codegen.lower.builder import Builder, OpenLoop
from oddsmith.codegen.lower.numbers import Ratio, Single, as_ratio, joined, split
from oddsmith.ir.nodes import Const
from oddsmith.ir.types import BOOLEAN, FRACTION, WHOLE, Type

MOST_CELLS = 8  # items of a list, above which memory serves better


class Items(ABC):
    """A list. Reading is safe at any index, and gives nonsense past the end."""

    def __init__(self, b: Builder, item: Type, length: Value) -> None:
        self.b = b
        self.item = item
        self.length = length

    @abstractmethod
    def pick(self, index: Value) -> "Held":
        """The item at any index."""

    def at(self, index: Value) -> "Held":
        """The item at a uniform index that is below `bound()`."""
        return self.pick(index)

    def bound(self) -> Value:
        return self.b.most(self.length)

    def has(self, index: Value) -> Value:
        """Whether there is an item at an index that is below `bound()`."""
        return TRUE if self.length.is_uniform else self.b.call("lt", index, self.length)

    @contextmanager
    def each(self) -> Iterator[tuple[Value, "Held"]]:
        """Go through the indexes and items without counting loop steps."""
        with self.b.repeat(self.bound()) as index, self.b.when(self.has(index)):
            yield index, self.at(index)

    @contextmanager
    def stepping(self) -> Iterator[tuple[OpenLoop, "Held"]]:
        """Go through the items, with a loop step for each."""
        b = self.b
        with b.loop(b.call("lt", ZERO, self.length)) as loop:
            yield loop, self.at(loop.index)
            has_more = b.call("lt", b.call("add", loop.index, ONE), self.length)
            loop.again = b.both(loop.again, has_more)


Held: TypeAlias = Single | Items
"""Any value. A table is the word of its offset among the constants."""


def single(value: Held) -> Single:
    assert not isinstance(value, Items)
    return value


def word(value: Held) -> Value:
    """The one word that stands for a value. A whole number may have been held as a Ratio."""
    return value.offset if isinstance(value, Stored) else as_ratio(single(value)).numerator


def fetch(b: Builder, offset: Value, more: int | Value) -> Value:
    """The word among the constants at offset + more."""
    return b.call("fetch", f.CONSTANTS, offset, Literal(more) if isinstance(more, int) else more)


def from_word(b: Builder, code: Value, type_: Type) -> Held:
    """The value that a word among the constants stands for."""
    if type_ == FRACTION:
        return Ratio(fetch(b, code, 0), fetch(b, code, 1))
    return Stored(b, type_.element, code) if type_.kind == "list" else code


class Stored(Items):
    """A list among the constants."""

    def __init__(self, b: Builder, item: Type, offset: Value) -> None:
        super().__init__(b, item, fetch(b, offset, 0))
        self.offset = offset
        self._first = b.call("add", offset, ONE)

    def pick(self, index: Value) -> Held:
        b = self.b
        at = b.select(b.call("below", index, self.length), b.call("add", self._first, index), ZERO)
        return from_word(b, fetch(b, at, 0), self.item)

    def at(self, index: Value) -> Held:
        if not self.length.is_uniform:
            return self.pick(index)
        return from_word(self.b, fetch(self.b, self._first, index), self.item)


class Span(Items):
    """A range."""

    def __init__(self, b: Builder, start: Value, stop: Value, step: Value) -> None:
        if step == ONE:
            count = b.subtract(stop, start)
        else:
            b.bail_out(b.call("eq", step, ZERO))
            count = b.subtract(ZERO, b.results("divide", b.subtract(start, stop), step)[0])
        super().__init__(b, WHOLE, b.call("greatest", count, ZERO))
        self._start, self._step = b.snapshot(start), b.snapshot(step)

    def pick(self, index: Value) -> Held:
        distance = index if self._step == ONE else self.b.call("mul", index, self._step)
        return self.b.call("add", self._start, distance)


class Window(Items):
    """Neighbouring items of a list, which must not change while this is read."""

    def __init__(self, b: Builder, items: Items, start: Value, length: Value) -> None:
        super().__init__(b, items.item, length)
        self._items, self._start = items, start

    def pick(self, index: Value) -> Held:
        is_first = self._start == ZERO
        return self._items.pick(index if is_first else self.b.call("add", self._start, index))


class Few(Items):
    """A short list whose length is written in the rules, held as separate words."""

    def __init__(self, b: Builder, item: Type, words: list[Value]) -> None:
        super().__init__(b, item, Literal(len(words)))
        self.words = words

    def pick(self, index: Value) -> Held:
        result = self.words[0] if self.words else ZERO
        for at, other in enumerate(self.words[1:], 1):
            result = self.b.select(self.b.call("eq", index, Literal(at)), other, result)
        return result


def few_constants(b: Builder, item: Type, values: Collection[object]) -> Few | None:
    """Choosing among a few constants is faster than fetching each lane's own from memory."""
    if not (0 < len(values) <= MOST_CELLS and item.is_single and item != FRACTION):
        return None
    return Few(b, item, [b.slot(Slot(Const(item, value))) for value in values])


class Cells(Few):
    """A variable that holds a short list of one length, with a cell for each item."""

    def __init__(self, b: Builder, item: Type, length: int, is_state: bool) -> None:
        super().__init__(b, item, [b.cell(ZERO, is_state=is_state) for _ in range(length)])

    def pick(self, index: Value) -> Held:
        return self.b.snapshot(word(super().pick(index)))

    def replace(self, index: Value, value: Single) -> None:
        b, new = self.b, self.b.snapshot(word(value))
        for at, cell in enumerate(self.words):
            b.set(cell, b.select(b.call("eq", index, Literal(at)), new, cell))

    def take(self, source: Items) -> None:
        """Become a copy of the source, which has the same length."""
        words = [word(source.pick(Literal(at))) for at in range(len(self.words))]
        for cell, new in zip(self.words, words, strict=True):
            self.b.set(cell, new)


class Buffer(Items):
    """A list in memory. A list of fractions takes two of the form's buffers."""

    def __init__(self, b: Builder, item: Type, length: Value) -> None:
        super().__init__(b, item, length)
        self.parts = range(b.buffers, b.buffers + (2 if item == FRACTION else 1))
        self.bits = f.FULL_BITS  # of each item
        b.buffers = self.parts.stop

    @classmethod
    def empty(cls, b: Builder, item: Type, is_state: bool = False) -> "Buffer":
        """One whose length can change."""
        return cls(b, item, b.cell(ZERO, is_state=is_state))

    @classmethod
    def sized(cls, b: Builder, item: Type, length: Value) -> "Buffer":
        """One to `fill`, of a length that is known to be within the limit."""
        buffer = cls(b, item, length)
        b.emit(f.Reserve(buffer.bound()))
        return buffer

    def _safe(self, index: Value) -> Value:
        return self.b.select(self.b.call("below", index, CAPACITY), index, ZERO)

    def _store(self, index: Value, value: Single, overwrites: bool) -> None:
        for part, code in zip(self.parts, split(value, len(self.parts)), strict=True):
            self.b.emit(f.Store(part, index, code, overwrites))

    def at(self, index: Value) -> Single:
        loads = [f.Load(self.b.temporary(bits=self.bits), part, index) for part in self.parts]
        for load in loads:
            self.b.emit(load)
        return joined([load.target for load in loads])

    def pick(self, index: Value) -> Single:
        return self.at(self._safe(index))

    def fill(self, index: Value, value: Single) -> None:
        """Give a new list its item at a uniform index that is below `bound()`."""
        self._store(index, value, overwrites=False)

    def replace(self, index: Value, value: Single) -> None:
        self._store(self._safe(index), value, overwrites=True)

    def append(self, value: Single) -> None:
        b = self.b
        has_room = b.call("lt", self.length, LIST_LIMIT)
        b.bail_out(b.negate(has_room), Cause.LONG_LIST)
        self._store(self._safe(self.length), value, overwrites=False)
        b.set(self.length, b.call("add", self.length, has_room))
        b.emit(f.Reserve(self.bound()))

    def take(self, source: Items) -> None:
        """Become a copy of the source."""
        length = limited_length(source)
        self.b.emit(f.Reserve(bound := self.b.most(length)))
        with self.b.repeat(bound) as index:
            self._store(index, single(source.at(index)), overwrites=True)
        self.b.set(self.length, length)


def within_limit(b: Builder, length: Value) -> Value:
    return b.in_range(length, ZERO, LIST_LIMIT, Cause.LONG_LIST)


def limited_length(items: Items) -> Value:
    """The length for a copy. Only a range can be longer than a list may be."""
    return within_limit(items.b, items.length) if isinstance(items, Span) else items.length


def holder_of(b: Builder, type_: Type, is_state: bool = False) -> Held:
    """Somewhere to keep a value of the type, which `assign` can change."""
    if type_.is_flat_list:
        return Buffer.empty(b, type_.element, is_state)
    if type_ == FRACTION:
        return Ratio(b.cell(ZERO, is_state=is_state), b.cell(ONE, is_state=is_state))
    # A table or a list of lists is held as its offset among the constants.
    return b.cell(ZERO, f.Kind.FLAG if type_ == BOOLEAN else f.Kind.WORD, is_state)


def held_in(b: Builder, holder: Held, type_: Type) -> Held:
    if isinstance(holder, f.Cell) and type_.kind == "list":
        return Stored(b, type_.element, b.snapshot(holder))
    return holder


def assign(b: Builder, holder: Held, value: Held) -> None:
    if isinstance(holder, Buffer | Cells):
        assert isinstance(value, Items)
        holder.take(value)
    elif isinstance(holder, Ratio):
        for cell, part in zip(split(holder, 2), split(single(value), 2), strict=True):
            b.set(cell, part)
    else:
        b.set(word(holder), word(value))
