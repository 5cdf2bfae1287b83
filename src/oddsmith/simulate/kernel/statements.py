"""Writes statements."""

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
    Require,
    Scope,
    Statement,
    assigned_in,
    can_leave,
)
from oddsmith.simulate.kernel import lists
from oddsmith.simulate.kernel.constants import Slot
from oddsmith.simulate.kernel.draws import DrawWriter
from oddsmith.simulate.kernel.items import (
    Buffer,
    Held,
    Span,
    Stored,
    single,
)
from oddsmith.simulate.kernel.writer import Code


class StatementWriter(DrawWriter):
    def __init__(self, unusable: frozenset[Slot], is_legacy: bool) -> None:
        super().__init__(unusable, is_legacy)
        self.holders: dict[str, Held] = {}
        self.left: dict[int, Code] = {}  # the lanes that wait at the end of each scope
        self.state: set[str] = set()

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
                outer, self.left[label] = self.mask, self.flag("0")
                self.block(body)
                rejoined = self.call("either", self.mask, self.left.pop(label))
                self.mask = rejoined if can_leave((statement,)) else outer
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
        outer, holds = self.mask, self.call("mask", self.whole(statement.value))
        masks, ends = (self.within(holds), self.within(self.negate(holds))), []
        for self.mask, body in zip(masks, (statement.body, statement.otherwise), strict=True):
            self.block(body)
            ends.append(self.mask)
        self.mask = self.call("either", *ends) if can_leave((statement,)) else outer

    def loop(self, loop: For | Loop) -> None:
        outer = self.mask
        if isinstance(loop, Loop):
            going = self.flag(outer)
            with self.repeating(going, loop.place):
                self.block(loop.body)
                self.update(going, self.mask)
            self.mask = "0"
            return
        items, staying = self.items(loop.value), self.flag(outer)
        if isinstance(items, Span):
            items.start, items.step = self.cell(items.start), self.cell(items.step)
        elif isinstance(items, Stored) and not items.is_even:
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
        self.mask = staying if can_leave(loop.body) else outer
