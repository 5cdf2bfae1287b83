"""How a kernel holds a list: in a buffer, as a few vectors, among the constants or as a range."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from oddsmith.language.operations import RANKINGS
from oddsmith.language.types import FRACTION, WHOLE, Type
from oddsmith.simulate.kernel import WIDTH
from oddsmith.simulate.kernel.numbers import choose
from oddsmith.simulate.kernel.writer import ALL, Code, Ratio, Single, Writer, as_ratio

FEW = 6


class Items(ABC):
    """Reading is safe in any lane and at any index; past a lane's length it gives nonsense."""

    length: Code
    is_even = False  # whether `length` is a plain integer, the same in all lanes

    def __init__(self, w: Writer, item: Type) -> None:
        self.w = w
        self.item = item

    @abstractmethod
    def pick(self, index: Code) -> "Held":
        """The item at an index that differs between lanes."""

    def at(self, index: Code) -> "Held":
        """The item at a plain index that some lane has."""
        return self.pick(index)

    def bound(self) -> Code:
        return self.length if self.is_even else self.w.most(self.length)

    def has(self, index: Code) -> Code:
        return ALL if self.is_even else self.w.call("lt", index, self.length)

    @contextmanager
    def each(self) -> Iterator[tuple[Code, "Held"]]:
        """Go through the items, masked to the lanes that have each."""
        with self.w.counting(self.bound()) as index, self.w.masked(self.has(index)):
            yield index, self.at(index)


Held = Single | Items
"""Any value. A table is the Code of its offset among the constants."""


def single(value: Held) -> Single:
    assert not isinstance(value, Items)
    return value


def word(value: Held) -> Code:
    """The one word that stands for a value. A whole number may have been held as a Ratio."""
    return value.offset if isinstance(value, Stored) else as_ratio(single(value)).numerator


def from_word(w: Writer, code: Code, type_: Type) -> Held:
    """The value that a word among the constants stands for."""
    if type_ == FRACTION:
        return Ratio(fetch(w, code, 0), fetch(w, code, 1))
    return Stored(w, type_.element, code) if type_.kind == "list" else code


def fetch(w: Writer, offset: Code, more: int | Code) -> Code:
    if isinstance(more, int) and offset in w.slots.values():
        return w.call("peek", "constants", f"{offset} + {more}")
    return w.call("gather", "constants", w.call("add", offset, str(more)))


class Stored(Items):
    def __init__(self, w: Writer, item: Type, offset: Code) -> None:
        super().__init__(w, item)
        self.offset = offset
        self.is_even = offset in w.slots.values()
        self.length = fetch(w, offset, 0)

    def pick(self, index: Code) -> Held:
        w = self.w
        exists = w.call("below", index, self.length)
        at = w.select(exists, w.call("add", self.offset, w.call("add", index, "1")), "0")
        return from_word(w, w.call("gather", "constants", at), self.item)

    def at(self, index: Code) -> Held:
        if not self.is_even:
            return self.pick(index)
        found = self.w.call("peek", "constants", f"{self.offset} + 1 + {index}")
        return from_word(self.w, found, self.item)


class Span(Items):
    def __init__(self, w: Writer, start: Code, stop: Code, step: Code) -> None:
        super().__init__(w, WHOLE)
        self.start, self.step = start, step
        count = w.subtract(stop, start)
        if step != "1":
            w.doubt(w.call("eq", step, "0"))
            count = w.subtract("0", w.routine("divide", w.subtract(start, stop), step)[0])
        self.length = w.call("greatest", count, "0")

    def pick(self, index: Code) -> Held:
        return self.w.call("add", self.start, self.w.call("mul", index, self.step))


class Few(Items):
    """A short list whose length is written in the rules, held as separate vectors."""

    is_even = True

    def __init__(self, w: Writer, item: Type, words: list[Code]) -> None:
        super().__init__(w, item)
        self.words, self.length = words, str(len(words))

    def pick(self, index: Code) -> Held:
        result = self.words[0] if self.words else "0"
        for at, other in enumerate(self.words[1:], 1):
            result = self.w.select(self.w.call("eq", index, str(at)), other, result)
        return result

    def ranked(self, name: str, count: int) -> "Few":
        descending, drops = RANKINGS[name]
        words = list(self.words)
        for end in range(1, len(words)):
            for at in range(end, 0, -1):
                pair, bits = words[at - 1 : at + 1], max(map(self.w.bits, words))
                words[at - 1 : at + 1] = [
                    self.w.call(f, *pair, bits=bits) for f in ("least", "greatest")
                ]
        kept = max(0, len(words) - count) if drops else count
        return Few(self.w, self.item, (words[::-1] if descending else words)[:kept])


class Buffer(Items):
    """Row i of buffer k is at (i * BUFFERS + k) * WIDTH. No lane's length reaches `capacity`."""

    def __init__(self, w: Writer, item: Type, length: Code, is_even: bool = False) -> None:
        super().__init__(w, item)
        self.length, self.is_even = length, is_even
        self.parts = range(w.buffers, w.buffers + (2 if item == FRACTION else 1))
        self.bits = 62
        w.buffers = self.parts.stop

    @classmethod
    def sized(cls, w: Writer, item: Type, length: Code, is_even: bool = False) -> "Buffer":
        length = length if is_even else w.valid(length, "0", "list_limit")
        buffer = cls(w, item, length, is_even)
        w.make_room(buffer.bound())
        return buffer

    def _joined(self, words: list[Code]) -> Single:
        return Ratio(*words) if len(words) == 2 else words[0]

    def _split(self, value: Single) -> Iterator[tuple[int, Code]]:
        ratio = as_ratio(value)
        return zip(self.parts, (ratio.numerator, ratio.denominator), strict=False)

    def _offsets(self, index: Code, part: int) -> Code:
        w = self.w
        row = w.select(w.call("below", index, "capacity"), index, "0")
        return w.call("offset_by_lane", f"v.add(v.mul({row}, STRIDE), {part * WIDTH})")

    def at(self, index: Code) -> Single:
        rows = (f"({index}) * STRIDE + {part * WIDTH}" for part in self.parts)
        return self._joined([self.w.call("load", "work", row, bits=self.bits) for row in rows])

    def pick(self, index: Code) -> Single:
        offsets = [self._offsets(index, part) for part in self.parts]
        return self._joined([self.w.call("gather", "work", at, bits=self.bits) for at in offsets])

    def put(self, index: Code, value: Single, mask: Code = ALL) -> None:
        value = value if mask == ALL else choose(self.w, mask, value, self.at(index))
        for part, code in self._split(value):
            self.w.line(f"v.store(work, ({index}) * STRIDE + {part * WIDTH}, {code})")

    def place(self, index: Code, value: Single, mask: Code = ALL) -> None:
        value = value if mask == ALL else choose(self.w, mask, value, self.pick(index))
        for part, code in self._split(value):
            self.w.line(f"v.scatter(work, {self._offsets(index, part)}, {code})")

    def append(self, value: Single) -> None:
        w = self.w
        is_full = w.call("ge", self.length, "list_limit")
        w.doubt(is_full)
        self.place(self.length, value)
        w.update(self.length, w.call("add", self.length, w.call("unless", w.mask, is_full)))
        w.make_room(w.call("most", self.length))

    def take(self, source: Items) -> None:
        """Become a copy of the source, in the lanes that run."""
        w = self.w
        w.make_room(bound := source.bound())
        with w.counting(bound) as index:
            self.put(index, single(source.at(index)), w.mask)
        w.update(self.length, source.length, w.mask)
