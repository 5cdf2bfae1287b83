"""Prints statements for the lanes of a vector.

A branch does not jump: both sides run, and a mask says which lanes keep the results. Only a
branch that is the same in all lanes is a real one.
"""

from dataclasses import dataclass
from typing import assert_never

from oddsmith.codegen import BAILED_OUT, FIRST_SITE, NEEDS_CAPACITY, ROOM, WIDTH
from oddsmith.codegen import form as f
from oddsmith.codegen.form import Kind, name_of
from oddsmith.codegen.printer import SFC_WORD, Printer, from_word, sfc_step


@dataclass(frozen=True, eq=False)
class Mask:
    """A set of lanes. Two masks are known to be equal only if they are the same object."""

    name: str

    def __str__(self) -> str:
        return self.name


ALL, NONE = Mask("1"), Mask("0")


class MaskedPrinter(Printer):
    def __init__(self, form: f.Form) -> None:
        super().__init__(form)
        self.mask = ALL  # the lanes that reach the statement being printed
        self.playing = ALL  # the lanes whose trials have not ended
        self._stride = form.buffers * WIDTH  # from one item of a buffer to the next
        self._declared: dict[f.Cell, Mask] = {}
        self._left: dict[int, str] = {}  # the lanes that wait at the end of each scope

    def block(self, block: f.Block) -> None:
        for statement in block:
            self.statement(statement)

    def _within(self, condition: f.Value) -> str:
        if self.mask is ALL or condition == f.TRUE:
            return name_of(condition) if self.mask is ALL else self.mask.name
        return f"v.both({self.mask}, {name_of(condition)})"

    @property
    def _branch(self) -> Mask:
        """The mask for values that no longer matter in a trial that has ended."""
        return ALL if self.mask is self.playing else self.mask

    def _vector(self, value: f.Value, kind: Kind) -> str:
        if value.kind is kind and not value.is_uniform:
            return name_of(value)
        return f"v.{'mask' if kind is Kind.FLAG else 'lanes'}({name_of(value)})"

    def routine_argument(self, value: f.Value) -> str:
        return self._vector(value, Kind.WORD)

    def _select(self, kind: Kind, condition: object, yes: str, no: str) -> str:
        return f"v.{'select_flag' if kind is Kind.FLAG else 'select'}({condition}, {yes}, {no})"

    def assignment(self, statement: f.Declare | f.Set | f.Most) -> None:
        match statement:
            case f.Declare(cell, value):
                self._declared[cell] = self.mask
                self.line(f"{name_of(cell)} = {self._vector(value, cell.kind)}")
            case f.Set(cell, value):
                mask, name = self.mask if cell.is_state else self._branch, name_of(cell)
                if mask is ALL or mask is self._declared[cell]:  # no other lane reads the cell
                    self.line(f"{name} = {self._vector(value, cell.kind)}")
                else:
                    self.line(f"{name} = {self._select(cell.kind, mask, name_of(value), name)}")
            case f.Most(target, count):
                here = (
                    name_of(count) if self.mask is ALL else f"v.keep({self.mask}, {name_of(count)})"
                )
                self.line(f"{name_of(target)} = v.most({here})")
            case _:
                assert_never(statement)

    def load(self, buffer: int, index: str) -> str:
        return f"v.load(work, {index} * {self._stride} + {buffer * WIDTH})"

    def _access(self, buffer: int, index: f.Value) -> tuple[str, str, str]:
        """The instructions that read and write at the index, and the offset that they take."""
        if index.is_uniform:
            return "load", "store", f"{name_of(index)} * {self._stride} + {buffer * WIDTH}"
        rows = f"v.add(v.mul({name_of(index)}, {self._stride}), {buffer * WIDTH})"
        return "peek", "scatter", self.let(f"v.offset_by_lane({rows})")

    def memory(self, statement: f.Memory) -> None:
        match statement:
            case f.Reserve(length):
                with self.nested(f"if {name_of(length)} >= capacity"):
                    self.line(f"return {NEEDS_CAPACITY}")
            case f.Load(target, buffer, index):
                read, _, offset = self._access(buffer, index)
                self.line(f"{name_of(target)} = v.{read}(work, {offset})")
            case f.Store(buffer, index, value, overwrites):
                read, write, offset = self._access(buffer, index)
                text = name_of(value)
                if overwrites and self.mask is not ALL:
                    text = f"v.select({self.mask}, {text}, v.{read}(work, {offset}))"
                self.line(f"v.{write}(work, {offset}, {text})")
            case f.Sort(buffer, length):
                address, sizes = (
                    8 * WIDTH * buffer,
                    f"v.word({self._stride}), v.word({name_of(length)})",
                )
                self.line(f"routines.sort(v.lanes(0), work + {address}, {sizes})")
            case _:
                assert_never(statement)

    def draw(self, draw: f.Draw) -> str:
        word, mask = self.let(SFC_WORD), self._branch
        for name, text in sfc_step(word).items():
            self.line(f"{name} = {text if mask is ALL else f'v.select({mask}, {text}, {name})'}")
        self.line(f"sfc_n = v.add(sfc_n, {mask})")
        return from_word(draw, word)

    def check(self, statement: f.BailOut | f.CheckSize) -> None:
        """Lanes note only that they bail out, and not where: that would slow every trial."""
        if isinstance(statement, f.BailOut):
            self.line(f"bailing = v.either(bailing, {self._within(statement.condition)})")
            return
        signed = f"v.add({name_of(statement.value)}, {ROOM})"  # negative if out of range
        here = signed if self.mask is ALL else f"v.keep({self.mask}, {signed})"
        self.line(f"large = v.bit_or(large, {here})")

    def settle(self) -> None:
        """Give the lanes that have bailed out their status, unless they have one."""
        bailed = "v.either(bailing, v.shift_right(large, 63))"
        self.line(f"status = v.first_status(status, {bailed}, {BAILED_OUT})")

    def stop(self, lanes: str, status: int) -> None:
        self.settle()
        self.line(f"status = v.first_status(status, {lanes}, {status})")

    def control(self, statement: f.Control) -> None:
        match statement:
            case f.If(condition, merges=()) if condition.is_uniform and not f.exits((statement,)):
                self._real_if(statement)
            case f.If():
                self._masked_if(statement)
            case f.Repeat(index, count, body, place):
                with self.looping(f"for {name_of(index)} in range({name_of(count)})", place):
                    self.block(body)
            case f.Loop():
                self._loop(statement)
            case f.Scope(label, body):
                outer, self._left[label] = self.mask, self.let("v.mask(0)")
                self.block(body)
                rejoined = f"v.either({self.mask}, {self._left.pop(label)})"
                self.mask = Mask(self.let(rejoined)) if f.exits((statement,)) else outer
            case f.Leave(label):
                self.line(f"{self._left[label]} = v.either({self._left[label]}, {self.mask})")
                self.mask = NONE
            case _:
                assert_never(statement)

    def _real_if(self, branch: f.If) -> None:
        outer = self.mask  # which an endless loop in either block would empty
        with self.nested(f"if {name_of(branch.condition)}", branch.place):
            self.block(branch.body)
        self.mask = outer
        if branch.otherwise:
            with self.nested("else", branch.place):
                self.block(branch.otherwise)
        self.mask = outer

    def _masked_if(self, branch: f.If) -> None:
        """Both masks are made first, as the condition may be a cell that the body sets."""
        outer, condition, can_leave = self.mask, name_of(branch.condition), f.exits((branch,))
        taken, others = Mask(self.let(self._within(branch.condition))), NONE
        if branch.otherwise or can_leave:
            others = Mask(self.let(f"v.unless({outer}, {condition})"))
        ends = []
        for self.mask, block in ((taken, branch.body), (others, branch.otherwise)):
            self.block(block)
            ends.append(self.mask)
        for merge in branch.merges:
            self.line(f"{name_of(merge.target)} = {self._merged(condition, merge)}")
        self.mask = Mask(self.let(f"v.either({ends[0]}, {ends[1]})")) if can_leave else outer

    def _merged(self, condition: str, merge: f.Merge) -> str:
        kind, yes, no = merge.target.kind, merge.yes, merge.no
        if kind is Kind.FLAG and no == f.FALSE:
            return f"v.both({condition}, {self._vector(yes, kind)})"
        if kind is Kind.FLAG and yes == f.TRUE:
            return f"v.either({condition}, {self._vector(no, kind)})"
        return self._select(kind, condition, self._vector(yes, kind), name_of(no))

    def _loop(self, loop: f.Loop) -> None:
        """No lane has more steps than `passes`, so until that nears the limit none is checked."""
        outer, index, site = self.mask, name_of(loop.index), loop.site
        status = FIRST_SITE + site.number if site.cause is f.Cause.LOOP_LIMIT else BAILED_OUT
        self.line(f"{index} = 0")
        self.mask = going = Mask(self.let(f"v.mask({self._within(loop.first)})"))
        with self.looping(f"while v.some({going})", site.place):
            self.line(f"steps = v.add(steps, {going})")
            self.line("passes += 1")
            with self.nested("if passes > step_limit", site.place):
                self.stop(over := self.let(f"v.both({going}, v.gt(steps, step_limit))"), status)
                self.line(f"{going} = v.unless({going}, {over})")
            self.block(loop.body)
            self.line(f"{going} = v.mask({self._within(loop.again)})")
            self.line(f"{index} += 1")
        self.mask = NONE if loop.first == loop.again == f.TRUE else outer
        if self.mask is outer:
            for label in sorted(f.exits(loop.body)):
                self.mask = Mask(self.let(f"v.unless({self.mask}, {self._left[label]})"))
