"""What the two back ends share: a kernel's arguments, its lines of text, and the walk of a block.

Every name and number in a kernel is our own. No text of the user's reaches it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import assert_never

from oddsmith.codegen import CannotCompileError
from oddsmith.codegen import form as f
from oddsmith.codegen.constants import FIRST_SLOT
from oddsmith.codegen.form import name_of
from oddsmith.errors import Place

ARGUMENTS = (
    "first",  # the trial at index 0
    "start",  # the first index to play
    "count",  # the index to stop before
    "keys",  # of Philox
    "stream",  # the ring of Philox or, for numpy-legacy, the state of MT19937
    "constants",
    "work",  # the buffers
    "capacity",
    "out",  # rows of `out_stride` words: the status, the turns, and each column of the state
    "out_stride",
    "walks",  # 0, or rows of `walk_stride` for the state's columns, each with a spare last word
    "walk_stride",
    "walk_starts",  # where each index's walk starts; that of the next index is its end
    "queue",  # 0, or room for lane compaction
    "turn_limit",
    "step_limit",
    "list_limit",
)

_MODULE = '''"""Written by Oddsmith. It returns the first index that it could not finish."""

from oddsmith.codegen.runtime import compaction, philox, reals, routines, twister
from oddsmith.codegen.runtime import instructions as v


def play({arguments}):
{body}
    return count
'''
_MOST_LOOPS, _MOST_INDENTS = 20, 99  # that Python's compiler takes


@dataclass(frozen=True)
class KernelSource:
    text: str
    width: int  # how many trials it plays side by side
    queue_words: int = 0


class Printer(ABC):
    """A back end gives a rule for each family of statements."""

    def __init__(self, form: f.Form) -> None:
        self.form = form
        self._lines: list[str] = []
        self._indents, self._loops = 1, 0
        self._numbers = count(1)
        for at, slot in enumerate(form.slots.values(), FIRST_SLOT):
            self.line(f"{slot.name} = v.peek(constants, {at})")

    def text(self) -> str:
        return _MODULE.format(arguments=", ".join(ARGUMENTS), body="\n".join(self._lines))

    def line(self, text: str) -> None:
        self._lines.append("    " * self._indents + text)

    def let(self, text: str) -> str:
        """Give the value a name of the printer's own."""
        self.line(f"{(name := f'p{next(self._numbers)}')} = {text}")
        return name

    @contextmanager
    def nested(self, header: str, place: Place | None = None) -> Iterator[None]:
        self.line(f"{header}:")
        self._indents += 1
        if self._indents > _MOST_INDENTS or self._loops > _MOST_LOOPS:
            raise CannotCompileError(
                "loops and branches lie too deep inside each other here. "
                "Look values up in a table, or move inner parts out.",
                place,
            )
        before = len(self._lines)
        yield
        if len(self._lines) == before:
            self.line("pass")
        self._indents -= 1

    @contextmanager
    def looping(self, header: str, place: Place | None = None) -> Iterator[None]:
        self._loops += 1
        with self.nested(header, place):
            yield
        self._loops -= 1

    def statement(self, statement: f.Statement) -> None:
        match statement:
            case f.Let(targets, primitive, args):
                names = map(self.routine_argument if primitive.is_routine else name_of, args)
                function = f"{primitive.module}.{primitive.name}"
                self.line(f"{', '.join(map(name_of, targets))} = {function}({', '.join(names)})")
            case f.Declare() | f.Set() | f.Most():
                self.assignment(statement)
            case f.Reserve() | f.Load() | f.Store() | f.Sort():
                self.memory(statement)
            case f.Below() | f.Word() | f.Chance() | f.FixedChance():
                self.line(f"{name_of(statement.target)} = {self.draw(statement)}")
            case f.BailOut() | f.CheckSize():
                self.check(statement)
            case f.If() | f.Repeat() | f.Loop() | f.Scope() | f.Leave():
                self.control(statement)
            case _:
                assert_never(statement)

    @abstractmethod
    def routine_argument(self, value: f.Value) -> str:
        """The value in the one type that routines are compiled for."""

    @abstractmethod
    def assignment(self, statement: f.Declare | f.Set | f.Most) -> None: ...

    @abstractmethod
    def memory(self, statement: f.Memory) -> None: ...

    @abstractmethod
    def draw(self, draw: f.Draw) -> str:
        """Print what the draw needs, and return the text of its result."""

    @abstractmethod
    def check(self, statement: f.BailOut | f.CheckSize) -> None: ...

    @abstractmethod
    def control(self, statement: f.Control) -> None: ...

    def record(self, load: Callable[[int, str], str], store: Callable[[str, str], str]) -> None:
        """Print `store(column, value)` for the state. `load(buffer, index)` reads a list's item."""
        column = self.let("0")
        for part in self.form.state:
            if isinstance(part, f.Cell):
                self.line(store(column, name_of(part)))
                self.line(f"{column} += 1")
            else:
                with self.looping(f"for item in range({part.length.name})"):
                    word = load(part.buffer, "item")
                    if part.padding:
                        end, blank = map(name_of, part.padding)
                        word = f"v.select(v.lt(item, {end}), {word}, {blank})"
                    self.line(store(column, word))
                    self.line(f"{column} += 1")


def from_word(draw: f.Draw, word: str) -> str:
    """The result of a draw that takes this 64-bit word from the stream."""
    match draw:
        case f.Below(_, n, is_small):
            return f"v.{'scale' if is_small else 'high_word'}({word}, {name_of(n)})"
        case f.Word():
            return word
        case f.Chance(_, numerator, denominator):
            return f"v.lt(v.high_word({word}, {name_of(denominator)}), {name_of(numerator)})"
        case f.FixedChance(_, _, threshold, kept):
            return f"v.below(v.bit_and({word}, {name_of(kept)}), {name_of(threshold)})"
        case _:
            assert_never(draw)


SFC_WORD = "v.add(v.add(sfc_a, sfc_b), sfc_n)"


def sfc_step(word: str) -> dict[str, str]:
    """The new values of SFC64's state after it gave the word, besides counting up `sfc_n`."""
    return {
        "sfc_a": "v.xor(sfc_b, v.shift_right(sfc_b, 11))",
        "sfc_b": "v.add(sfc_c, v.shift_left(sfc_c, 3))",
        "sfc_c": f"v.add(v.rotate_left(sfc_c, 24), {word})",
    }
