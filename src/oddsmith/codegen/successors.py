"""Prints a `Machine` as a function from one state and one drawn result to the next state.

A state's words are its pause, the index at which its params end, and then its variables in the
machine's order. A fraction takes two words, and a list takes its length and its items. A table or
a list of lists is its offset among the constants.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from oddsmith.codegen import form as f
from oddsmith.codegen.constants import Layout, Slot, labels_of
from oddsmith.codegen.form import name_of
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.expressions import Expressions
from oddsmith.codegen.lower.items import Buffer, Held, Items, holder_of, single
from oddsmith.codegen.lower.numbers import Ratio, split
from oddsmith.codegen.lower.statements import lower_block
from oddsmith.codegen.scalar import ScalarPrinter
from oddsmith.ir.floats import real_of
from oddsmith.ir.machine import PAUSE, RESUME, Machine
from oddsmith.ir.nodes import Point, Program, Var, assigned_in
from oddsmith.ir.types import BOOLEAN, FRACTION, LABEL, REAL, Type, Value, labels_in
from oddsmith.limits import Limits

ARGUMENTS = (
    *("constants", "work", "capacity", "step_limit", "list_limit"),
    "roles",  # for each pause and variable, HELD or DRAWN or neither
    "source",  # the state to go on from
    "drawn",  # the words of the variables that were drawn
    "target",  # room for the next state
)
HELD, DRAWN = 1, 2

_MODULE = '''"""Written by Oddsmith. It returns how many words it wrote, or 0 if it bailed out."""

from oddsmith.codegen.runtime import instructions as v
from oddsmith.codegen.runtime import reals, routines


def play({arguments}):
{body}
'''


class Successors:
    """A machine's source, and its constants at one point."""

    def __init__(self, machine: Machine, point: Point, limits: Limits, labels: list[str]) -> None:
        form, holders = _lowered(machine, frozenset())
        self.codec = Codec(list(form.slots), point, limits, labels)
        if self.codec.unusable:
            form, holders = _lowered(machine, frozenset(self.codec.unusable))
        self.text = _SuccessorPrinter(form, machine, holders).text()
        self.buffers = form.buffers
        self.roles = [
            HELD * (var.name in pause.kept or var in pause.params) + DRAWN * (var in pause.drawn)
            for pause in machine.pauses
            for var in machine.variables
        ]


def labels_for(machine: Machine, point: Point, values: Iterable[Value] = ()) -> list[str]:
    blocks = machine.body + tuple(s for pause in machine.pauses for s in pause.block)
    written = labels_of(Program(blocks, None, None, None, ()), point)
    return sorted({*written, *labels_in(tuple(values))})


def _lowered(machine: Machine, unusable: frozenset[Slot]) -> tuple[f.Form, dict[str, Held]]:
    b = Builder(unusable, None)
    e = Expressions(b)
    with b.block() as variables:
        for var in (*machine.variables, *assigned_in(machine.body).values()):
            if var.name not in e.holders:
                e.holders[var.name] = holder_of(b, var.type)
    with b.block() as body:
        for var in machine.variables if machine.has_reals else ():
            if not var.type.holds_reals:
                _check_size(b, e.holders[var.name])
        lower_block(e, machine.body)
    form = f.Form(
        tuple(variables), tuple(body), None, None, None, (), b.slots, tuple(b.sites), b.buffers, 1
    )
    return form, e.holders


def _check_size(b: Builder, held: Held) -> None:
    if isinstance(held, Items):
        with held.each() as (_, item):
            _check_size(b, item)
        return
    for word in _cells(held):
        b.emit(f.CheckSize(word, b.site(f.Cause.LARGE_NUMBER)))


class _SuccessorPrinter(ScalarPrinter):
    """Each variable is read and written in one place, with no branch on the pause."""

    def __init__(self, form: f.Form, machine: Machine, holders: dict[str, Held]) -> None:
        super().__init__(form, is_legacy=False)
        resume, pause = (_cells(holders[var.name])[0] for var in (RESUME, PAUSE))
        params = {var for each in machine.pauses for var in each.params}
        count = len(machine.variables)
        self.line("status = steps = leaving = turns = v.word(0)")
        self.block(form.variables)
        self.line(f"{name_of(resume)} = v.peek(source, 0)")
        self.line(f"row = {name_of(resume)} * {count}")
        self.line("at = v.peek(source, 1)")
        self.line("drawn_at = v.word(0)")
        for number, var in enumerate(machine.variables):
            if var not in params:
                self._read(holders[var.name], f"v.peek(roles, row + {number})")
        self.block(form.setup)
        with self.nested("if status"):
            self.line("return 0")
        self.line(f"v.poke(target, 0, {name_of(pause)})")
        self.line(f"row = {name_of(pause)} * {count}")
        self.line("at = v.word(2)")
        for group in (params, set(machine.variables) - params):
            self.line("v.poke(target, 1, at)")
            for number, var in enumerate(machine.variables):
                if var in group:
                    self._write(holders[var.name], f"v.peek(roles, row + {number}) & {HELD}")
        self.line("return at")

    def text(self) -> str:
        return _MODULE.format(arguments=", ".join(ARGUMENTS), body="\n".join(self._lines))

    def _read(self, holder: Held, role: str) -> None:
        """A variable that is neither held nor drawn becomes 0."""
        role = self.let(role)
        start = self.let(f"v.select({role} & {DRAWN}, drawn + 8 * drawn_at, source + 8 * at)")
        cells = _cells(holder)
        size = str(len(cells))
        for offset, cell in enumerate(cells):
            self.line(f"{name_of(cell)} = v.keep({role}, v.peek({start}, {offset}))")
        if isinstance(holder, Buffer):
            self.memory(f.Reserve(holder.length))
            size = f"1 + {len(holder.parts)} * {name_of(holder.length)}"
            with self.looping(f"for item in range({name_of(holder.length)})"):
                for offset, part in enumerate(holder.parts, 1):
                    word = f"v.peek({start}, {len(holder.parts)} * item + {offset})"
                    self.line(f"v.poke(work, {self._offset(part, 'item')}, {word})")
        self.line(f"at += v.keep({role} & {HELD}, {size})")
        self.line(f"drawn_at += v.keep({role} & {DRAWN}, {size})")

    def _write(self, holder: Held, is_held: str) -> None:
        is_held = self.let(is_held)
        for cell in _cells(holder):
            self.line(f"v.poke(target, at, {name_of(cell)})")
            self.line(f"at += {is_held}")
        if isinstance(holder, Buffer):
            with self.looping(f"for item in range({is_held} * {name_of(holder.length)})"):
                for part in holder.parts:
                    self.line(f"v.poke(target, at, {self._load(part, 'item')})")
                    self.line("at += 1")


def _cells(holder: Held) -> list[f.Value]:
    """The words of a single value, or the length of a list."""
    if isinstance(holder, Buffer):
        return [holder.length]
    return list(split(single(holder), 2 if isinstance(holder, Ratio) else 1))


class Codec(Layout):
    """Turns values into a state's words and back. A new table is added to the constants."""

    def __init__(self, slots: list[Slot], point: Point, limits: Limits, labels: list[str]) -> None:
        self.labels = labels
        self._stored: dict[int, Value] = {0: ()}  # by offset
        self._encoded_at: dict[tuple[Value, Type], int] = {}
        super().__init__(slots, point, limits, labels)

    def _word(self, value: Value, type_: Type) -> int:
        if type_.is_single:
            return super()._word(value, type_)
        if (value, type_) not in self._encoded_at:
            self._encoded_at[value, type_] = offset = super()._word(value, type_)
            self._stored[offset] = value
        return self._encoded_at[value, type_]

    def encode(self, variables: Iterable[Var], values: dict[str, Value]) -> list[int]:
        return [word for var in variables for word in self._encoded(values[var.name], var.type)]

    def decode(self, variables: Iterable[Var], words: Iterator[int]) -> dict[str, Value]:
        return {var.name: self._decoded(words, var.type) for var in variables}

    def _encoded(self, value: Value, type_: Type) -> list[int]:
        if type_.is_flat_list:
            return [len(value), *(w for item in value for w in self._encoded(item, type_.element))]
        if type_ == FRACTION:
            return [int(value.numerator), value.denominator]
        return [int(value) if type_.is_whole else self._word(value, type_)]

    def _decoded(self, words: Iterator[int], type_: Type) -> Value:
        word = next(words)
        if type_.is_flat_list:
            return tuple([self._decoded(words, type_.element) for _ in range(word)])
        if type_ == FRACTION:
            return word if (denominator := next(words)) == 1 else Fraction(word, denominator)
        if type_ == REAL:
            return real_of(word)
        if type_ == LABEL:
            return self.labels[word]
        if type_.is_single:
            return bool(word) if type_ == BOOLEAN else word
        return self._stored[word]
