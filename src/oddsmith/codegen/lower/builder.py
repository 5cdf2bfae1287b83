"""Builds statements of the low-level form, and checks arithmetic that could overflow."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from oddsmith.codegen import ROOM, MissingRuleError
from oddsmith.codegen import form as f
from oddsmith.codegen.constants import FIRST_SLOT, Slot
from oddsmith.codegen.form import FALSE, FULL_BITS, ONE, TRUE, Cause, Kind, Value
from oddsmith.errors import Place
from oddsmith.ir.nodes import Const

_SMALL_BITS = 33  # of any die's face
_LITERAL_SIDES = 1000  # a larger die's sides are data
_COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


@dataclass
class OpenLoop:
    """A loop whose body is being built. The body says when to go round `again`."""

    index: Value
    again: Value = TRUE


class Builder:
    def __init__(self, unusable: frozenset[Slot], place: Place | None) -> None:
        self.place = place  # of the code being lowered
        self.slots: dict[Slot, f.Input] = {}
        self.sites: list[f.Site] = []
        self.buffers = 0
        self.drift = 1  # the most that unchecked sums can add to a number in one turn
        self._unusable = unusable
        self._statements: list[f.Statement] = []
        self._numbers = count(1)
        self._loop_depth = 0

    def emit(self, statement: f.Statement) -> None:
        self._statements.append(statement)

    @contextmanager
    def block(self, is_loop: bool = False) -> Iterator[list[f.Statement]]:
        """Collect the statements that are emitted inside."""
        outer, self._statements = self._statements, []
        self._loop_depth += is_loop
        yield self._statements
        self._loop_depth -= is_loop
        self._statements = outer

    @contextmanager
    def at(self, place: Place | None) -> Iterator[None]:
        outer, self.place = self.place, place or self.place
        yield
        self.place = outer

    def temporary(
        self, kind: Kind = Kind.WORD, bits: int = FULL_BITS, is_uniform: bool = False
    ) -> f.Temporary:
        return f.Temporary(next(self._numbers), kind, 1 if kind is Kind.FLAG else bits, is_uniform)

    def results(self, name: str, *args: Value, bits: int = FULL_BITS) -> tuple[Value, ...]:
        """Apply a primitive."""
        if (primitive := f.PRIMITIVES.get(name)) is None:
            raise MissingRuleError(f"kernels have no primitive {name!r}.", self.place)
        is_uniform = not primitive.is_routine and all(arg.is_uniform for arg in args)
        targets = tuple(self.temporary(kind, bits, is_uniform) for kind in primitive.results)
        self.emit(f.Let(targets, primitive, args))
        return targets

    def call(self, name: str, *args: Value, bits: int = FULL_BITS) -> Value:
        """Apply a primitive that has one result."""
        match args:
            case f.Literal(left), f.Literal(right) if name in _COMPARISONS:
                return TRUE if _COMPARISONS[name](left, right) else FALSE
        (result,) = self.results(name, *args, bits=bits)
        return result

    def truth(self, value: Value) -> Value:
        return value if value.kind is Kind.FLAG else self.call("ne", value, f.ZERO)

    def negate(self, value: Value) -> Value:
        return self.call("unless", TRUE, value)

    def both(self, left: Value, right: Value) -> Value:
        if TRUE in (left, right):
            return self.truth(right if left == TRUE else left)
        return self.call("both", left, right)

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        if isinstance(condition, f.Literal):
            return yes if condition.number else no
        if not (yes.kind is no.kind is Kind.FLAG):
            return self.call("select", condition, yes, no, bits=max(yes.bits, no.bits))
        if no == FALSE:
            return self.call("both", condition, yes)
        if yes == TRUE:
            return self.call("either", condition, no)
        return self.call("select_flag", condition, yes, no)

    def most(self, amount: Value) -> Value:
        if amount.is_uniform:
            return amount
        self.emit(f.Most(bound := self.temporary(is_uniform=True), amount))
        return bound

    def cell(self, start: Value, kind: Kind = Kind.WORD, is_state: bool = False) -> f.Cell:
        self.emit(f.Declare(cell := f.Cell(next(self._numbers), kind, is_state), start))
        return cell

    def set(self, cell: Value, value: Value) -> None:
        assert isinstance(cell, f.Cell), cell
        self.emit(f.Set(cell, value))

    def snapshot(self, value: Value) -> Value:
        """The value as it is now, even if it is a cell that is set later."""
        return self.cell(value, value.kind) if isinstance(value, f.Cell) else value

    def slot(self, slot: Slot) -> f.Input:
        """A constant as data."""
        if slot in self._unusable:
            self.bail_out(TRUE, Cause.CONSTANT)
        return self.slots.setdefault(slot, f.Input(f"c{FIRST_SLOT + len(self.slots)}"))

    def constant(self, slot: Slot) -> Value:
        """A constant as a literal if it is written as one, and else as data."""
        expr = slot.expr
        if not (isinstance(expr, Const) and expr.type.is_whole):
            return self.slot(slot)
        literal = f.Literal(int(expr.value))
        if slot.use == "value" and -ROOM <= literal.number < ROOM:
            return self.truth(literal) if expr.type.kind == "boolean" else literal
        if slot.use == "sides" and 1 <= literal.number < _LITERAL_SIDES:
            return literal
        data = self.slot(slot)  # a count is checked against the limits when the slots are laid out
        return literal if slot.use == "count" and slot not in self._unusable else data

    def site(self, cause: Cause) -> f.Site:
        self.sites.append(site := f.Site(len(self.sites), cause, self.place))
        return site

    def bail_out(self, condition: Value, cause: Cause = Cause.INVALID) -> None:
        if condition != FALSE:
            self.emit(f.BailOut(self.truth(condition), self.site(cause)))

    def in_range(
        self, value: Value, low: Value, high: Value, cause: Cause = Cause.INVALID
    ) -> Value:
        """The value, or `low` in a trial that bails out because the value is out of range."""
        is_out = self.call("either", self.call("lt", value, low), self.call("gt", value, high))
        self.bail_out(is_out, cause)
        return self.select(is_out, low, value)

    def checked(self, routine: str, *args: Value) -> Value:
        result, failed = self.results(routine, *args)
        self.bail_out(failed, Cause.LARGE_NUMBER)
        return result

    def add(self, left: Value, right: Value, primitive: str = "add") -> Value:
        """A small term outside any loop goes unchecked, and counts towards `drift` instead."""
        smaller, larger = sorted((left.bits, right.bits))
        result = self.call(primitive, left, right, bits=min(larger + 1, FULL_BITS))
        if larger >= FULL_BITS and smaller <= _SMALL_BITS and not self._loop_depth:
            self.drift += 2**smaller
        elif larger >= FULL_BITS:
            self.emit(f.CheckSize(result, self.site(Cause.LARGE_NUMBER)))
        return result

    def subtract(self, left: Value, right: Value) -> Value:
        return self.add(left, right, "sub")

    def multiply(self, left: Value, right: Value) -> Value:
        if ONE in (left, right):
            return right if left == ONE else left
        if (bits := left.bits + right.bits) <= FULL_BITS:
            return self.call("mul", left, right, bits=bits)
        return self.checked("times", left, right)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        condition = self.truth(condition)
        with self.block() as body:
            yield
        if condition == TRUE:
            self._statements += body
        else:
            self.emit(f.If(condition, tuple(body), (), (), self.place))

    def branch(
        self,
        condition: Value,
        yes: Callable[[], Sequence[Value] | None],
        no: Callable[[], Sequence[Value] | None],
    ) -> list[Value]:
        """An `If` of what the two functions emit. It merges the values that they return."""
        condition = self.truth(condition)
        with self.block() as body:
            after_yes = yes() or ()
        with self.block() as otherwise:
            after_no = no() or ()
        pairs = list(zip(after_yes, after_no, strict=True))
        if all(isinstance(statement, f.Let | f.Load) for statement in body + otherwise):
            self._statements += body + otherwise  # neither has an effect, so both can run
            return [self.select(condition, *pair) for pair in pairs]
        merges = tuple(
            f.Merge(
                self.temporary(a.kind if a.kind is b.kind else Kind.WORD, max(a.bits, b.bits)), a, b
            )
            for a, b in pairs
        )
        self.emit(f.If(condition, tuple(body), tuple(otherwise), merges, self.place))
        return [merge.target for merge in merges]

    @contextmanager
    def repeat(self, times: Value) -> Iterator[Value]:
        assert times.is_uniform, times
        index = self.temporary(is_uniform=True)
        with self.block(is_loop=True) as body:
            yield index
        self.emit(f.Repeat(index, times, tuple(body), self.place))

    @contextmanager
    def loop(self, first: Value, cause: Cause = Cause.LOOP_LIMIT) -> Iterator[OpenLoop]:
        index, site = self.temporary(is_uniform=True), self.site(cause)
        with self.block(is_loop=True) as body:
            yield (loop := OpenLoop(index))
        self.emit(f.Loop(index, first, tuple(body), loop.again, site))
