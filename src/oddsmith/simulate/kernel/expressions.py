"""Writes pure expressions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

from oddsmith.errors import Place
from oddsmith.language.operations import RANKINGS
from oddsmith.language.program import TRUE, Clause, Each, Expr, Op, Var
from oddsmith.language.types import BOOLEAN, FRACTION, Type
from oddsmith.simulate.kernel import MISSING, lists, numbers
from oddsmith.simulate.kernel.constants import Slot
from oddsmith.simulate.kernel.items import (
    Buffer,
    Few,
    Held,
    Items,
    Span,
    Stored,
    fetch,
    from_word,
    single,
    word,
)
from oddsmith.simulate.kernel.writer import ALL, Code, Ratio, Writer, as_ratio


class ExpressionWriter(Writer):
    def __init__(self, unusable: frozenset[Slot]) -> None:
        super().__init__(unusable)
        self.variables: dict[str, Held] = {}

    def value(self, expr: Expr) -> Held:
        if isinstance(expr, Var):
            return self.held(self.variables[expr.name], expr.type)
        if isinstance(expr, Op) and expr.name == "range":
            return Span(self, *map(self.whole, expr.args))
        if expr.is_constant:
            return from_word(self, self.slot(Slot(expr)), expr.type)
        if isinstance(expr, Each):
            return self._gather(expr)
        assert isinstance(expr, Op)
        if expr.name in ("and", "or", "if"):
            return self._lazy(expr)
        args = [self.value(arg) for arg in expr.args]
        if expr.args[0].type.kind == "table":
            return self._of_table(expr, word(args[0]), args[1:])
        if expr.name == "list":
            result = Buffer.sized(self, expr.type.element, str(len(args)), is_even=True)
            for index, item in enumerate(args):
                result.put(str(index), single(item))
            return result
        if isinstance(args[0], Items):
            return self._of_list(expr, args[0], args[1:])
        write = numbers.unary if len(args) == 1 else numbers.binary
        return write(self, expr.name, *map(single, args))

    def whole(self, expr: Expr) -> Code:
        return word(self.value(expr))

    def items(self, expr: Expr) -> Items:
        items = self.value(expr)
        assert isinstance(items, Items)
        return items

    def holder(self, type_: Type) -> Held:
        """Somewhere to keep a value of the type, which `assign` can change."""
        if type_.is_flat_list:
            return lists.empty(self, type_.element)
        if type_ == FRACTION:
            return Ratio(self.cell("0"), self.cell("1"))
        if type_ == BOOLEAN:
            return self.flag("0")
        return self.cell("0")  # also for the offset of a table or of a list of lists

    def assign(self, holder: Held, value: Held, mask: Code | None = None) -> None:
        mask = mask or self.mask
        if isinstance(holder, Buffer):
            assert isinstance(value, Items)
            holder.take(value)
        elif isinstance(holder, Ratio):
            ratio = as_ratio(single(value))
            self.update(holder.numerator, ratio.numerator, mask)
            self.update(holder.denominator, ratio.denominator, mask)
        else:
            self.update(word(holder), word(value), mask)

    def held(self, holder: Held, type_: Type) -> Held:
        if isinstance(holder, str) and type_.kind == "list":
            return Stored(self, type_.element, holder)
        return holder

    def widened(self, expr: Expr, type_: Type) -> Held:
        """The value in a wider type. Constants of one type cannot be read as another."""
        value = self.value(expr)
        is_nested = not (type_.is_single or type_.is_flat_list)
        if is_nested and _holds_fractions(type_) != _holds_fractions(expr.type):
            self.doubt()
            return self.held("0", type_)
        return value

    def _lazy(self, op: Op) -> Held:
        first = self.whole(op.args[0])
        holds = self.call("mask", first)
        if op.name != "if":
            with self.masked(holds if op.name == "and" else self.negate(holds)):
                second = self.whole(op.args[1])
            if op.type.kind == "boolean":
                return self.call("both" if op.name == "and" else "either", first, second)
            return self.select(holds, *((second, first) if op.name == "and" else (first, second)))
        if op.type.is_single:
            with self.masked(holds):
                yes = single(self.value(op.args[1]))
            with self.masked(self.negate(holds)):
                return numbers.choose(self, holds, yes, single(self.value(op.args[2])))
        result = self.holder(op.type)
        for condition, branch in zip((holds, self.negate(holds)), op.args[1:], strict=True):
            with self.masked(condition):
                self.assign(result, self.widened(branch, op.type))
        return self.held(result, op.type)

    def _of_table(self, op: Op, table: Code, args: list[Held]) -> Held:
        if op.name in ("keys", "values"):
            return Stored(self, op.type.element, fetch(self, table, int(op.name == "values")))
        if op.name == "len":
            return fetch(self, fetch(self, table, 0), 0)
        found = lists.find(self, table, word(args[0]))
        is_there = self.call("ne", found, str(MISSING))
        if op.name == "has":
            return is_there
        value = from_word(self, self.select(is_there, found, "0"), op.args[0].type.element)
        if op.name == "look_up":
            self.doubt(self.negate(is_there))
            return value
        if op.type.is_single:
            return numbers.choose(self, is_there, single(value), single(args[1]))
        result = self.holder(op.type)
        if not op.type.is_flat_list and op.args[2].type != op.args[0].type.element:
            self.doubt()
            return self.held(result, op.type)
        self.assign(result, args[1])
        with self.masked(is_there):
            self.assign(result, value)
        return self.held(result, op.type)

    def _of_list(self, op: Op, items: Items, args: list[Held]) -> Held:
        match op.name, args:
            case "len", _:
                return items.length
            case "index", [index]:
                return items.pick(lists.position(self, items, word(index)))
            case "replace", [index, item]:
                result = lists.copy(self, items, op.type.element)
                result.place(lists.position(self, result, word(index)), single(item))
                return result
            case "concatenate", [Items() as other]:
                return lists.concatenate(self, op.type.element, items, other)
            case "repeat", [times]:
                return lists.repeat(self, items, word(times))
            case "slice", bounds:
                return lists.sliced(self, items, *map(word, bounds))
            case "==" | "!=", [Items() as other]:
                is_equal = lists.equal(self, items, other)
                return is_equal if op.name == "==" else self.negate(is_equal)
            case "distinct", _:
                return lists.distinct(self, items)
            case name, [count] if name in RANKINGS:
                return lists.ranked(self, name, items, word(count))
        return lists.counted(self, op.name, items)

    def _gather(self, each: Each) -> Held:
        items = self.items(each.clauses[0].items)
        if (
            isinstance(items, Few)
            and each.gather == "sum"
            and not each.counted
            and each.item == each.clauses[0].var
        ):
            return reduce(self.add, items.words or ["0"])
        result = self.holder(each.type)
        is_open = self.flag("1")  # nothing has settled an any or an all; or a min has no item yet

        def take_item() -> None:
            item = single(self.value(each.item))
            if isinstance(result, Buffer):
                result.append(item)
            elif each.gather == "sum":
                self.assign(result, numbers.binary(self, "+", single(result), item))
            elif each.gather in ("any", "all"):
                settles = word(item) if each.gather == "any" else self.negate(word(item))
                self.update(is_open, self.call("unless", is_open, self.within(settles)))
            else:
                best = numbers.binary(self, each.gather, single(result), item)
                self.assign(result, numbers.choose(self, is_open, item, best))
                self.update(is_open, "0", self.mask)

        wanted = is_open if each.gather in ("any", "all") else ALL
        self._clauses(each, each.clauses, wanted, take_item, items)
        if each.gather in ("any", "all"):
            return is_open if each.gather == "all" else self.negate(is_open)
        if each.gather in ("min", "max"):
            self.doubt(is_open)
        return result

    def _clauses(
        self,
        each: Each,
        clauses: tuple[Clause, ...],
        wanted: Code,
        take_item: Callable[[], None],
        items: Items | None = None,
    ) -> None:
        if not clauses:
            take_item()
            return
        clause, items = clauses[0], items or self.items(clauses[0].items)
        if each.counted:
            with self.going_through(items, each.place) as (going, item):
                self.variables[clause.var.name] = item
                self._filtered(each, clauses, wanted, take_item)
                self.update(going, self.call("both", going, wanted))
            return
        if isinstance(items, Span):
            items = lists.copy(self, items)
        with items.each() as (_, item), self.masked(self.flag(wanted) if wanted != ALL else ALL):
            self.variables[clause.var.name] = item
            self._filtered(each, clauses, wanted, take_item)

    def _filtered(
        self, each: Each, clauses: tuple[Clause, ...], wanted: Code, take_item: Callable[[], None]
    ) -> None:
        condition = clauses[0].condition
        with self.masked(ALL if condition == TRUE else self.whole(condition)):
            self._clauses(each, clauses[1:], wanted, take_item)

    @contextmanager
    def going_through(self, items: Items, place: Place | None) -> Iterator[tuple[Code, Held]]:
        """A counted loop over the items. It gives the cell of lanes that go on, and the item."""
        index = self.let("0")
        going = self.flag(self.within(self.call("lt", "0", items.length)))
        with self.repeating(going, place):
            yield going, items.at(index)
            self.line(f"{index} += 1")
            self.update(going, self.call("both", going, self.call("lt", index, items.length)))


def _holds_fractions(type_: Type) -> bool:
    return type_ == FRACTION or (type_.item is not None and _holds_fractions(type_.item))
