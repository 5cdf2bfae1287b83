"""The lines of a kernel as it is written: masks, loops, doubts and checked arithmetic.

Every name and number in those lines is our own. No text of the user's reaches them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from oddsmith.errors import Place
from oddsmith.language.program import Const
from oddsmith.simulate.kernel import DOUBT, FIRST_LOOP, NEEDS_CAPACITY, ROOM
from oddsmith.simulate.kernel.constants import FIRST_SLOT, Slot

Code: TypeAlias = str
"""A name or a literal in the kernel: a vector, or an integer that is the same in all lanes."""

ALL: Code = "1"
_FULL_BITS, _SMALL_BITS = 62, 33
_GIVES_MASK = ("eq", "ne", "lt", "le", "gt", "ge", "below", "mask", "both", "either", "unless")


@dataclass(frozen=True)
class Ratio:
    numerator: Code
    denominator: Code


Single: TypeAlias = Code | Ratio


def as_ratio(value: Single) -> Ratio:
    return value if isinstance(value, Ratio) else Ratio(value, "1")


class Writer:
    def __init__(self, unusable: frozenset[Slot]) -> None:
        self.lines: list[str] = []
        self.mask = ALL  # the lanes for which the code being written really runs
        self.slots: dict[Slot, Code] = {}
        self.loops: list[Place | None] = []
        self.buffers = 0
        self.drift = 1  # the most that unchecked sums can add to a number in one turn
        self._loop_depth = 0
        self._unusable = unusable
        self._depth = 0
        self._names = 0
        self._flags = {"doubt"}  # the cells that hold masks
        self._bits: dict[Code, int] = {}  # of the values known to be small

    def line(self, text: str) -> None:
        self.lines.append("    " * self._depth + text)

    @contextmanager
    def nested(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        self._depth += 1
        self.line("pass")
        yield
        self._depth -= 1

    @contextmanager
    def masked(self, condition: Code) -> Iterator[None]:
        outer, self.mask = self.mask, self.within(condition)
        yield
        self.mask = outer

    def name(self) -> Code:
        self._names += 1
        return f"t{self._names}"

    def let(self, text: str, bits: int = _FULL_BITS) -> Code:
        name = self.name()
        self.line(f"{name} = {text}")
        self._bits[name] = bits
        return name

    def call(self, function: str, *args: Code, bits: int = _FULL_BITS) -> Code:
        return self.let(f"v.{function}({', '.join(args)})", 1 if function in _GIVES_MASK else bits)

    def cell(self, start: Code) -> Code:
        """A vector that is assigned again, with `update`."""
        return self.call("lanes", start)

    def flag(self, start: Code) -> Code:
        """A cell for a mask."""
        self._flags.add(cell := self.call("mask", start))
        return cell

    def update(self, cell: Code, value: Code, mask: Code = ALL) -> None:
        value = f"v.{'mask' if cell in self._flags else 'lanes'}({value})"
        self.line(f"{cell} = {value if mask == ALL else f'v.select({mask}, {value}, {cell})'}")

    def routine(self, function: str, *args: Code) -> tuple[Code, Code]:
        first, second = self.name(), self.name()
        vectors = ", ".join(f"v.lanes({arg})" for arg in args)
        self.line(f"{first}, {second} = routines.{function}({vectors})")
        return first, second

    def checked(self, function: str, *args: Code) -> Code:
        result, failed = self.routine(function, *args)
        self.doubt(failed)
        return result

    def within(self, condition: Code) -> Code:
        if ALL in (self.mask, condition):
            return condition if self.mask == ALL else self.mask
        return self.call("both", self.mask, condition)

    def negate(self, condition: Code) -> Code:
        return self.call("unless", ALL, condition)

    def select(self, condition: Code, yes: Code, no: Code) -> Code:
        return self.call("select", condition, yes, no, bits=max(self.bits(yes), self.bits(no)))

    def doubt(self, condition: Code = ALL) -> None:
        self.line(f"doubt = v.either(doubt, {self.within(condition)})")

    def valid(self, value: Code, low: Code, high: Code) -> Code:
        """The value, or `low` in lanes that are masked off or, being out of range, in doubt."""
        is_out = self.call("either", self.call("lt", value, low), self.call("gt", value, high))
        self.doubt(is_out)
        return self.select(self.call("unless", self.mask, is_out), value, low)

    def slot(self, slot: Slot) -> Code:
        expr = slot.expr
        if (
            isinstance(expr, Const)
            and expr.type.is_whole
            and slot.use in ("value", "sides", "count")
        ):
            low, high = (-ROOM, ROOM) if slot.use == "value" else (1, 1000)
            if low <= expr.value < high and slot.use != "count":
                return str(int(expr.value))
        name = self.slots.setdefault(slot, f"c{FIRST_SLOT + len(self.slots)}")
        if slot in self._unusable:
            self.doubt()
        elif isinstance(expr, Const) and slot.use == "count":
            return str(int(expr.value))
        return name

    def bits(self, value: Code) -> int:
        return (
            int(value).bit_length()
            if value[0] in "-0123456789"
            else self._bits.get(value, _FULL_BITS)
        )

    def add(self, a: Code, b: Code, function: str = "add") -> Code:
        bits = max(self.bits(a), self.bits(b)) + 1
        result = self.call(function, a, b, bits=min(bits, _FULL_BITS))
        smaller = min(self.bits(a), self.bits(b))
        if bits > _FULL_BITS and smaller <= _SMALL_BITS and not self._loop_depth:
            self.drift += 2**smaller
        elif bits > _FULL_BITS:  # unmasked, as a needless doubt costs only time
            self.line(f"large = v.bit_or(large, v.add({result}, {ROOM}))")
        return result

    def subtract(self, a: Code, b: Code) -> Code:
        return self.add(a, b, "sub")

    def multiply(self, a: Code, b: Code) -> Code:
        if "1" in (a, b):
            return b if a == "1" else a
        bits = self.bits(a) + self.bits(b)
        return (
            self.call("mul", a, b, bits=bits) if bits <= _FULL_BITS else self.checked("times", a, b)
        )

    def most(self, count: Code) -> Code:
        """The largest count of any lane that runs, as a plain integer."""
        return self.call("most", count if self.mask == ALL else self.select(self.mask, count, "0"))

    def make_room(self, count: Code) -> None:
        with self.nested(f"if {count} >= capacity"):
            self.line(f"return {NEEDS_CAPACITY}")

    @contextmanager
    def _looping(self, header: str) -> Iterator[None]:
        self._loop_depth += 1
        with self.nested(header):
            yield
        self._loop_depth -= 1

    @contextmanager
    def counting(self, count: Code) -> Iterator[Code]:
        index = self.name()
        with self._looping(f"for {index} in range({count})"):
            yield index

    @contextmanager
    def repeating(self, going: Code, place: Place | None, is_sure: bool = True) -> Iterator[None]:
        """Loop while a lane is left in the cell `going`, counting each pass as a loop step.

        A lane that passes the limit gets this loop's status or, if not `is_sure`, is in doubt.
        """
        self.loops.append(place)
        status = FIRST_LOOP + len(self.loops) - 1 if is_sure else DOUBT
        outer = self.mask
        with self._looping(f"while v.some({going})"):
            self.line(f"steps = v.add(steps, {going})")
            self.line("passes += 1")
            with self.nested("if passes > step_limit"):
                over = self.call("both", going, self.call("gt", "steps", "step_limit"))
                self.stop(over, status)
                self.update(going, self.call("unless", going, over))
            self.mask = going
            yield
        self.mask = outer

    def settle(self) -> None:
        """Give the lanes that are in doubt that status, unless they have one."""
        self.line("doubt = v.either(doubt, v.shift_right(large, 63))")
        self.line("status = v.select(status, status, doubt)")

    def stop(self, lanes: Code, status: int) -> None:
        self.settle()
        self.line(f"status = v.select(status, status, v.select({lanes}, {status}, 0))")
