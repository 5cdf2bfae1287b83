"""Writes a whole kernel: the statements, and the loops over trials and turns around them."""

from dataclasses import dataclass
from functools import lru_cache
from textwrap import indent

from oddsmith.errors import Place
from oddsmith.language.program import (
    Assign,
    Block,
    Chance,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Op,
    Program,
    Require,
    Scope,
    Statement,
    assigned_in,
    walk,
    whole,
)
from oddsmith.language.types import WHOLE
from oddsmith.simulate.kernel import TOO_MANY_TURNS, WIDTH, lists
from oddsmith.simulate.kernel.constants import Slot
from oddsmith.simulate.kernel.draws import DrawWriter
from oddsmith.simulate.kernel.lists import Buffer, Held, single
from oddsmith.simulate.kernel.writer import ALL, Code

ARGUMENTS = (
    "seed",
    "first",  # the trial of place 0
    "start",  # the first place to play
    "count",  # the place to stop before
    "stream",  # the state of MT19937, for numpy-legacy
    "constants",
    "work",  # the buffers
    "capacity",
    "out",  # rows of `out_stride` places: the status, the turns, and each column of the state
    "out_stride",
    "walks",  # 0, or rows of `walk_stride` for the state's columns, each with a spare last word
    "walk_stride",
    "walk_starts",  # where each place's walk starts; that of the next place is its end
    "turn_limit",
    "step_limit",
    "list_limit",
)

_MODULE = '''"""Written by Oddsmith. It returns the first place that it could not finish."""

import numpy as np

from oddsmith.simulate.kernel import lanes as v
from oddsmith.simulate.kernel import routines

STRIDE = {stride}


def play({arguments}):
{slots}
    for place in range(start, count, {step}):
{begin}
        doubt = large = status = steps = turns = v.lanes(0)
        passes = 0
{body}
        if v.some(status):
            v.store(out, place, status)
            return place
    return count
'''
# Lanes past the last trial repeat it, so they can raise nothing of their own. NumPy advances
# Philox's counter before its first block, so a trial's counter is one more than its number.
_BEGIN = """counters = v.least(v.offset_by_lane(first + place + 1), first + count)
sfc_a, sfc_b, sfc_c = v.philox(seed, counters)
sfc_n = v.lanes(1)"""


@dataclass(frozen=True)
class Source:
    text: str
    slots: list[Slot]
    loops: list[Place | None]
    buffers: int


@lru_cache(maxsize=128)
def write_kernel(
    program: Program, is_legacy: bool, unusable: frozenset[Slot] = frozenset()
) -> Source:
    writer = _KernelWriter(unusable, is_legacy)
    writer.trial(program)
    slots = [f"{name} = v.peek(constants, {name[1:]})" for name in writer.slots.values()]
    text = _MODULE.format(
        stride=writer.buffers * WIDTH,
        arguments=", ".join(ARGUMENTS),
        slots=indent("\n".join(slots), " " * 4),
        step=1 if is_legacy else WIDTH,
        begin=indent("" if is_legacy else _BEGIN, " " * 8),
        body=indent("\n".join(writer.lines), " " * 8),
    )
    return Source(text, list(writer.slots), writer.loops, writer.buffers)


class _KernelWriter(DrawWriter):
    def __init__(self, unusable: frozenset[Slot], is_legacy: bool) -> None:
        super().__init__(unusable, is_legacy)
        self.holders: dict[str, Held] = {}
        self.left: dict[int, Code] = {}  # the lanes that wait at the end of each scope
        self.state: set[str] = set()

    def trial(self, program: Program) -> None:
        statements = list(walk(program.setup + (program.turn or ())))
        for statement in statements:
            if isinstance(statement, Assign | For) and statement.var.name not in self.holders:
                self.holders[statement.var.name] = self.holder(statement.var.type)
        self.variables |= self.holders | {"turns": "turns"}
        self.state = {part.var.name for part in program.state}
        self.block(program.setup)
        if program.turn is not None:
            self.turns(program, program.turn)
        self.settle()
        self.line("v.store(out, out_stride + place, turns)")
        self.record(program, "v.store(out, (2 + {column}) * out_stride + place, {value})")

    def turns(self, program: Program, body: Block) -> None:
        repeat = self.most(self.whole(program.repeat)) if program.repeat else "-1"
        playing = self.cell("1")
        with self.counting("turn_limit + 1") as turn:
            with self.nested("if walks"):
                row = self.let(f"v.add(v.load(walk_starts, place), {turn})")
                is_kept = f"v.both({playing}, v.lt({row}, v.load(walk_starts, place + 1)))"
                row = self.select(is_kept, row, "walk_stride - 1")
                self.record(
                    program, f"v.scatter(walks, v.add({row}, {{column}} * walk_stride), {{value}})"
                )
            with self.nested(f"if {turn} == {repeat}"):
                self.line("break")
            if program.until is not None:
                self.mask = self.playing = playing
                self.update(playing, self.call("unless", playing, self.whole(program.until)))
                with self.nested(f"if {turn} & 255 == 255"):  # a lane gone wrong might never end
                    self.settle()
                    self.update(playing, "0", "status")
                with self.nested(f"if not v.some({playing})"):
                    self.line("break")
            with self.nested(f"if {turn} == turn_limit"):
                self.stop(playing, TOO_MANY_TURNS)
                self.line("break")
            self.block(body)
            self.update("turns", f"v.add(turns, {self.playing})")
        self.mask = self.playing = ALL

    def record(self, program: Program, template: str) -> None:
        """Write the template for each column of the state. The lists' lengths are data."""
        column = self.let("0")
        for part in program.state:
            holder = self.holders[part.var.name]
            if isinstance(holder, Buffer):
                assert part.length is not None
                length = self.slot(Slot(Op(WHOLE, "same", (whole(part.length),))))
                self.make_room(length)
                with self.counting(length) as index:
                    self.line(template.format(column=column, value=holder.at(index)))
                    self.line(f"{column} += 1")
            else:
                self.line(template.format(column=column, value=holder))
                self.line(f"{column} += 1")

    def block(self, block: Block) -> None:
        for statement in block:
            self.statement(statement)

    def statement(self, statement: Statement) -> None:
        match statement:
            case Assign():
                self.assignment(statement)
            case Draw(var):
                self.variables[var.name] = self.draw(statement)
            case Chance(var):
                self.variables[var.name] = self.chance(statement)
            case Require(condition):
                self.doubt(self.negate(self.whole(condition)))
            case If():
                self.branches(statement)
            case For() | Loop():
                self.loop(statement)
            case Scope(label, body):
                outer, self.left[label] = self.mask, self.cell("0")
                self.block(body)
                rejoined = self.call("either", self.mask, self.left.pop(label))
                self.mask = rejoined if _leaves((statement,)) else outer
            case Leave(label):
                self.update(self.left[label], self.call("either", self.left[label], self.mask))
                self.mask = "0"

    def assignment(self, assign: Assign) -> None:
        holder, value = self.holders[assign.var.name], assign.value
        if isinstance(holder, Buffer) and isinstance(value, Op) and value.args[:1] == (assign.var,):
            match value.name, value.args[1:]:
                case "replace", (index, item):
                    changed = single(self.value(item))
                    holder.place(
                        lists.position(self, holder, self.whole(index)), changed, self.mask
                    )
                    return
                case "concatenate", (Op(name="list", args=(item,)),):
                    holder.append(single(self.value(item)))
                    return
        mask = self.mask if assign.var.name in self.state else self.branch
        self.assign(holder, self.widened(value, assign.var.type), mask)

    def branches(self, statement: If) -> None:
        outer, holds = self.mask, self.call("ne", self.whole(statement.value), "0")
        masks, ends = (self.within(holds), self.within(self.negate(holds))), []
        for self.mask, body in zip(masks, (statement.body, statement.otherwise), strict=True):
            self.block(body)
            ends.append(self.mask)
        self.mask = self.call("either", *ends) if _leaves((statement,)) else outer

    def loop(self, loop: For | Loop) -> None:
        outer = self.mask
        if isinstance(loop, Loop):
            going = self.cell(outer)
            with self.repeating(going, loop.place):
                self.block(loop.body)
                self.update(going, self.mask)
            self.mask = "0"
            return
        items, staying = self.items(loop.value), self.cell(outer)
        if isinstance(items, lists.Span):
            items.start, items.step = self.cell(items.start), self.cell(items.step)
        elif isinstance(items, lists.Stored) and not items.is_even:
            items.offset = self.cell(items.offset)
        elif isinstance(items, Buffer) and loop.value.reads & assigned_in(loop.body).keys():
            items = lists.copy(self, items)
        with self.going_through(items, loop.place) as (going, item):
            self.assign(self.holders[loop.var.name], item)
            self.block(loop.body)
            self.update(
                staying, self.call("unless", staying, self.call("unless", going, self.mask))
            )
            self.update(going, self.mask)
        self.mask = staying if _leaves(loop.body) else outer


def _leaves(block: Block) -> bool:
    """Whether a lane can jump out of the block."""
    statements = list(walk(block))
    inner = {statement.label for statement in statements if isinstance(statement, Scope)}
    return any(isinstance(s, Leave) and s.label not in inner for s in statements)
