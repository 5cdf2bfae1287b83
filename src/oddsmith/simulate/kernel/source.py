"""Writes a whole kernel: the loops over trials and turns around the game's statements.

Where games differ in length, a vector would idle until its longest ended. So once half its lanes
are done, the rest are parked in a yard, and go on when there are enough to fill a vector.
"""

from dataclasses import dataclass
from functools import lru_cache
from textwrap import indent

from oddsmith.errors import Place
from oddsmith.language.program import Assign, Block, For, Op, Program, walk, whole
from oddsmith.language.types import WHOLE
from oddsmith.simulate.kernel import MOST_DRIFT, NEEDS_ORDER, TOO_MANY_TURNS, WIDTH, YARD_ROW
from oddsmith.simulate.kernel.constants import Slot
from oddsmith.simulate.kernel.items import (
    Buffer,
    word,
)
from oddsmith.simulate.kernel.statements import StatementWriter
from oddsmith.simulate.kernel.writer import ALL, Code

ARGUMENTS = (
    "first",  # the trial of place 0
    "start",  # the first place to play
    "count",  # the place to stop before
    "keys",  # of Philox
    "stream",  # the ring of Philox or, for numpy-legacy, the state of MT19937
    "constants",
    "work",  # the buffers
    "capacity",
    "out",  # rows of `out_stride` places: the status, the turns, and each column of the state
    "out_stride",
    "walks",  # 0, or rows of `walk_stride` for the state's columns, each with a spare last word
    "walk_stride",
    "walk_starts",  # where each place's walk starts; that of the next place is its end
    "yard",  # 0, or room to park unfinished trials in
    "turn_limit",
    "step_limit",
    "list_limit",
)

_MODULE = '''"""Written by Oddsmith. It returns the first place that it could not finish."""

import numpy as np

from oddsmith.simulate.kernel import lanes as v
from oddsmith.simulate.kernel import philox, routines

STRIDE = {stride}


def play({arguments}):
    v.align_stack()
{body}
    return count
'''


@dataclass(frozen=True)
class Source:
    text: str
    slots: list[Slot]
    loops: list[Place | None]
    buffers: int
    yard_words: int
    safe_turns: int  # a longer game is left to the interpreter


@lru_cache(maxsize=128)
def write_kernel(
    program: Program, is_legacy: bool, unusable: frozenset[Slot] = frozenset()
) -> Source:
    writer = _KernelWriter(program, unusable, is_legacy)
    writer.trials()
    slots = [f"{name} = v.peek(constants, {name[1:]})" for name in writer.slots.values()]
    text = _MODULE.format(
        stride=writer.buffers * WIDTH,
        arguments=", ".join(ARGUMENTS),
        body=indent("\n".join(slots + writer.lines), " " * 4),
    )
    yard_words = len(writer.parked_cells) * YARD_ROW
    return Source(
        text,
        list(writer.slots),
        writer.loops,
        writer.buffers,
        yard_words,
        MOST_DRIFT // writer.drift,
    )


class _KernelWriter(StatementWriter):
    def __init__(self, program: Program, unusable: frozenset[Slot], is_legacy: bool) -> None:
        super().__init__(unusable, is_legacy)
        self.program = program
        self.state = {part.var.name for part in program.state}
        self.parked_cells: list[Code] = []  # all that a trial takes along to the yard
        is_uneven = program.until is not None and program.repeat is None
        self.parks = is_uneven and not is_legacy and all(p.length is None for p in program.state)

    def trials(self) -> None:
        program = self.program
        self.line("place, following, parked = start, start, 0")
        if not self.is_legacy:
            self.line("routines.begin_streams(keys, stream, first, start)")
        with self.nested("while following < count or parked"):
            self.line("large = status = steps = turns = v.lanes(0)")
            self.line("doubt, passes = v.mask(0), 0")
            for statement in walk(program.setup + (program.turn or ())):
                if isinstance(statement, Assign | For) and statement.var.name not in self.holders:
                    self.holders[statement.var.name] = self.holder(statement.var.type)
            self.variables |= self.holders | {"turns": "turns"}
            if self.parks:
                self.begin_or_resume()
            else:
                self.begin()
            playing = ALL if program.turn is None else self.turns(program.turn)
            self.finish(playing)

    def begin(self) -> None:
        self.line(f"place, following = following, following + {1 if self.is_legacy else WIDTH}")
        if not self.is_legacy:
            # Lanes past the last trial take no turns, and nobody reads their rows or status.
            self.line("places = v.offset_by_lane(place)")
            self.line("sfc_a, sfc_b, sfc_c = philox.start(keys, stream, first, place)")
            self.line("sfc_n = v.lanes(1)")
        self.block(self.program.setup)

    def begin_or_resume(self) -> None:
        state = [word(self.holders[part.var.name]) for part in self.program.state]
        self.parked_cells = ["places", "sfc_a", "sfc_b", "sfc_c", "sfc_n", "turns", "steps", *state]
        with self.nested(f"if parked < {WIDTH} and following < count"):
            self.begin()
        with self.nested("else"):
            self.line(f"parked = routines.unpark(yard, {len(self.parked_cells)}, parked)")
            for row, cell in enumerate(self.parked_cells):
                self.update(cell, f"v.load(yard, {row * YARD_ROW} + parked)")
            self.line("passes = v.most(steps)")

    def turns(self, body: Block) -> Code:
        """Returns the lanes whose trials have not ended."""
        program = self.program
        repeat = self.most(self.whole(program.repeat)) if program.repeat else "-1"
        playing, turn = self.flag(ALL if self.is_legacy else "v.lt(places, count)"), self.name()
        few = self.let(f"{WIDTH // 2} if yard and following < count else 0") if self.parks else "0"
        with self.nested(f"for {turn} in range(v.most(turns), turn_limit + 1)"):
            with self.nested("if walks"):
                row = self.let(f"v.add(v.load(walk_starts, place), {turn})")
                is_kept = f"v.both({playing}, v.lt({row}, v.load(walk_starts, place + 1)))"
                row = self.select(is_kept, row, "walk_stride - 1")
                self.record(f"v.scatter(walks, v.add({row}, {{column}} * walk_stride), {{value}})")
            with self.nested(f"if {turn} == {repeat}"):
                self.line("break")
            if program.until is not None:
                self.mask = self.playing = playing
                self.update(playing, self.call("unless", playing, self.whole(program.until)))
                with self.nested(f"if {turn} & 255 == 255"):  # a lane gone wrong might never end
                    self.settle()
                    self.update(playing, "0", "status")
                with self.nested(f"if v.how_many({playing}) <= {few}"):
                    self.line("break")
            with self.nested(f"if {turn} == turn_limit"):
                self.stop(playing, TOO_MANY_TURNS)
                self.line("break")
            self.block(body)
            self.update("turns", f"v.add(turns, {playing})" if program.until else f"{turn} + 1")
        self.mask = self.playing = ALL
        return playing

    def finish(self, playing: Code) -> None:
        self.settle()
        store = "v.store(out, ({row}) * out_stride + place, {value})"
        if self.parks:  # a trial that goes on writes over its place later
            store = "v.scatter(out + 8 * ({row}) * out_stride, places, {value})"
        if self.program.turn is not None:  # else the row stays 0
            self.line(store.format(row=1, value="turns"))
        self.record(store.replace("{row}", "2 + {column}"))
        with self.nested("if v.some(status)"):
            self.line("v.store(out, place, status)")
            self.line(f"return {NEEDS_ORDER} if yard else place")
        if self.parks:
            with self.nested("if yard"):
                for row, cell in enumerate(self.parked_cells, 1):
                    self.line(f"v.store(yard, {row * YARD_ROW - WIDTH}, {cell})")
                self.line(
                    f"parked = routines.park(yard, {len(self.parked_cells)}, parked, {playing})"
                )

    def record(self, template: str) -> None:
        """Write the template for each column of the state. The lists' lengths are data."""
        column = self.let("0")
        for part in self.program.state:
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
