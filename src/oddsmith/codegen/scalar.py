"""Prints a kernel that plays one trial at a time, with real branches.

A trial that bails out gets the status of its site at once, but runs on to the end of its turn:
each jump would cost more to compile than it saves. Python has no goto, so a `Leave` sets
`leaving` to its label, and everything up to the end of that scope is skipped.
"""

from functools import lru_cache
from typing import assert_never

from oddsmith.codegen import FIRST_SITE, NEEDS_CAPACITY, ROOM, TOO_MANY_TURNS
from oddsmith.codegen import form as f
from oddsmith.codegen.form import name_of
from oddsmith.codegen.printer import SFC_WORD, KernelSource, Printer, from_word, sfc_step


@lru_cache(maxsize=128)
def print_kernel(form: f.Form, is_legacy: bool = False) -> KernelSource:
    printer = ScalarPrinter(form, is_legacy)
    printer.trials()
    return KernelSource(printer.text(), width=1)


class ScalarPrinter(Printer):
    def __init__(self, form: f.Form, is_legacy: bool) -> None:
        super().__init__(form)
        self.is_legacy = is_legacy

    def trials(self) -> None:
        form = self.form
        with self.looping("for index in range(start, count)"):
            self.line("status = steps = leaving = turns = v.word(0)")
            if not self.is_legacy:
                self.line("sfc_a, sfc_b, sfc_c = philox.start_one(keys, first + index)")
                self.line("sfc_n = v.word(1)")
            self.block(form.variables + form.setup)
            if form.turn is not None:
                self._turns(form.turn)
            with self.nested("if status"):
                self.line("v.poke(out, index, status)")
                self.line("return index")
            self.line("v.poke(out, out_stride + index, turns)")
            self.record(
                self._load, lambda n, x: f"v.poke(out, (2 + {n}) * out_stride + index, {x})"
            )

    def _turns(self, turn: f.Block) -> None:
        form = self.form
        repeat = None if form.repeat is None else self._computed(form.repeat)
        with self.looping("while not status"):
            with self.nested("if walks"):
                spare = "v.peek(walk_starts, index + 1) - 1"  # only a trial gone wrong gets past it
                row = self.let(f"v.least(v.peek(walk_starts, index) + turns, {spare})")
                self.record(
                    self._load, lambda n, x: f"v.poke(walks, {n} * walk_stride + {row}, {x})"
                )
            if repeat is not None:
                self._break_if(f"turns == {repeat}")
            if form.until is not None:
                self._break_if(self._computed(form.until))
            with self.nested("if turns == turn_limit"):
                self._stop("1", TOO_MANY_TURNS)
                self.line("break")
            self.block(turn)
            self.line("turns += 1")

    def _computed(self, computed: f.Computed) -> str:
        self.block(computed.block)
        return name_of(computed.value)

    def _break_if(self, condition: str) -> None:
        with self.nested(f"if {condition}"):
            self.line("break")

    def _stop(self, condition: str, status: int) -> None:
        self.line(f"status = v.first_status(status, {condition}, {status})")

    def block(self, block: f.Block) -> None:
        """Each run of statements that follows a possible `Leave` is guarded, side by side."""
        runs: list[list[f.Statement]] = [[]]
        for statement in block:
            runs[-1].append(statement)
            if f.exits((statement,)):
                runs.append([])
        for statement in runs[0]:
            self.statement(statement)
        for run in filter(None, runs[1:]):
            with self.nested("if not leaving"):
                for statement in run:
                    self.statement(statement)

    def routine_argument(self, value: f.Value) -> str:
        return f"v.word({name_of(value)})"

    def assignment(self, statement: f.Declare | f.Set | f.Most) -> None:
        match statement:
            case f.Declare(cell, value) | f.Set(cell, value):
                self._assign(cell, value)
            case f.Most(target, count):
                self._assign(target, count)
            case _:
                assert_never(statement)

    def _assign(self, target: f.Cell | f.Temporary, value: f.Value) -> None:
        """A literal would have a Numba type of its own, and what follows would be typed twice."""
        text = name_of(value)
        if target.kind is f.Kind.FLAG and value.kind is not f.Kind.FLAG:
            text = f"v.flag({text})"
        elif isinstance(value, f.Literal):
            text = f"v.word({text})"
        self.line(f"{name_of(target)} = {text}")

    def _offset(self, buffer: int, index: str) -> str:
        return f"{index} * {self.form.buffers} + {buffer}"

    def _load(self, buffer: int, index: str) -> str:
        return f"v.peek(work, {self._offset(buffer, index)})"

    def memory(self, statement: f.Memory) -> None:
        match statement:
            case f.Reserve(length):
                with self.nested(f"if {name_of(length)} >= capacity"):
                    self.line(f"return {NEEDS_CAPACITY}")
            case f.Load(target, buffer, index):
                self.line(f"{name_of(target)} = {self._load(buffer, name_of(index))}")
            case f.Store(buffer, index, value):
                self.line(f"v.poke(work, {self._offset(buffer, name_of(index))}, {name_of(value)})")
            case f.Sort(buffer, length):
                stride, items = f"v.word({self.form.buffers})", self.routine_argument(length)
                self.line(f"routines.sort(v.word(0), work + {8 * buffer}, {stride}, {items})")
            case _:
                assert_never(statement)

    def draw(self, draw: f.Draw) -> str:
        if self.is_legacy and isinstance(draw, f.Below):
            return f"twister.below(stream, {self.routine_argument(draw.n)})"
        if self.is_legacy:
            return from_word(draw, "twister.word(stream)")
        word = self.let(SFC_WORD)
        for name, text in sfc_step(word).items():
            self.line(f"{name} = {text}")
        self.line("sfc_n += 1")
        return from_word(draw, word)

    def check(self, statement: f.BailOut | f.CheckSize) -> None:
        if isinstance(statement, f.BailOut):
            fails = name_of(statement.condition)
        else:
            fails = f"v.lt(v.add({name_of(statement.value)}, {ROOM}), 0)"
        self._stop(fails, FIRST_SITE + statement.site.number)

    def control(self, statement: f.Control) -> None:
        match statement:
            case f.If():
                self._if(statement)
            case f.Repeat(index, count, body, place):
                with self.looping(f"for {name_of(index)} in range({name_of(count)})", place):
                    self.block(body)
            case f.Loop():
                self._loop(statement)
            case f.Scope(label, body):
                self.block(body)
                if label in f.exits(body):
                    self.line(f"leaving = v.keep(v.ne(leaving, {label}), leaving)")
            case f.Leave(label):
                self.line(f"leaving = v.word({label})")
            case _:
                assert_never(statement)

    def _if(self, branch: f.If) -> None:
        with self.nested(f"if {name_of(branch.condition)}", branch.place):
            self.block(branch.body)
            for merge in branch.merges:
                self._assign(merge.target, merge.yes)
        if branch.otherwise or branch.merges:
            with self.nested("else", branch.place):
                self.block(branch.otherwise)
                for merge in branch.merges:
                    self._assign(merge.target, merge.no)

    def _loop(self, loop: f.Loop) -> None:
        self._assign(loop.index, f.ZERO)
        going = self.let(f"v.unless({name_of(loop.first)}, status)")
        with self.looping(f"while {going}", loop.site.place):
            self.line("steps += 1")
            self._stop("v.gt(steps, step_limit)", FIRST_SITE + loop.site.number)
            self.block(loop.body)
            if f.exits(loop.body):
                self._break_if("leaving")
            self.line(f"{going} = v.unless({name_of(loop.again)}, status)")
            self.line(f"{name_of(loop.index)} += 1")
