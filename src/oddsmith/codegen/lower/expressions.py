"""Lowers expressions: variables, constants, operations and comprehensions."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeVar, assert_never

from oddsmith.codegen import MissingRuleError
from oddsmith.codegen.constants import Slot
from oddsmith.codegen.form import FALSE, TRUE, TURNS, ZERO, Cause, Kind, Value
from oddsmith.codegen.lower import lists, numbers, reals
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.items import (
    Buffer,
    Few,
    Held,
    Items,
    assign,
    from_word,
    held_in,
    holder_of,
    single,
    word,
)
from oddsmith.codegen.lower.numbers import Single
from oddsmith.codegen.lower.operations import REAL_RULES, RULES
from oddsmith.ir.nodes import Clause, Const, Each, Expr, Op, Param, Var
from oddsmith.ir.types import BOOLEAN, FRACTION, REAL, Type

_Rule = TypeVar("_Rule")


def rule_for(b: Builder, rules: Mapping[str, _Rule], what: str, name: str) -> _Rule:
    if name not in rules:
        raise MissingRuleError(f"kernels have no rule for the {what} {name!r}.", b.place)
    return rules[name]


class Expressions:
    """Lowers expressions into a builder, and knows where each variable is."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self.holders: dict[str, Held] = {"turns": TURNS}  # of the variables that are assigned
        self.bound: dict[str, Held] = {}  # the results of draws, and the items of comprehensions

    def value(self, expr: Expr) -> Held:
        match expr:
            case Var(type_, name):
                if name in self.bound:
                    return self.bound[name]
                return held_in(self.b, self.holders[name], type_)
            case Const() | Param():
                return self._constant(expr)
            case Op() | Each():
                with self.b.at(expr.place):
                    return self._compound(expr)
            case _:
                assert_never(expr)

    def _constant(self, expr: Expr) -> Held:
        return from_word(self.b, self.b.constant(Slot(expr)), expr.type)

    def _compound(self, expr: Op | Each) -> Held:
        b = self.b
        is_range = isinstance(expr, Op) and expr.name == "range"  # it may be too long to store
        if expr.is_constant and not is_range:
            return self._constant(expr)
        if isinstance(expr, Each):
            return rule_for(b, GATHERS, "comprehension", expr.gather)(self, expr)
        if expr.name in LAZY_RULES:
            return LAZY_RULES[expr.name](self, expr)
        is_real = expr.name in REAL_RULES and expr.args[0].type == REAL
        rules = REAL_RULES if is_real else RULES
        return rule_for(b, rules, "operation", expr.name)(b, expr, *map(self.value, expr.args))

    def word(self, expr: Expr) -> Value:
        return word(self.value(expr))

    def single(self, expr: Expr) -> Single:
        return single(self.value(expr))

    def items(self, expr: Expr) -> Items:
        items = self.value(expr)
        assert isinstance(items, Items)
        return items

    def assign(self, holder: Held, type_: Type, expr: Expr) -> None:
        """Put the value in a holder whose type may be wider."""
        value = self.value(expr)
        is_stored = not (type_.is_single or type_.is_flat_list)
        if is_stored and not _is_stored_alike(type_, expr.type):
            self.b.bail_out(TRUE, Cause.MIXED_ROWS)  # stored words cannot be read as another type
        else:
            assign(self.b, holder, value)


def _is_stored_alike(wide: Type, narrow: Type) -> bool:
    if wide.is_single or narrow.is_single:
        return (wide == FRACTION) == (narrow == FRACTION)
    names: list[str | None] = [name for name, _ in narrow.fields or wide.fields]
    return all(_is_stored_alike(wide.at(name), narrow.at(name)) for name in names or [None])


def _and(e: Expressions, op: Op) -> Held:
    first = e.word(op.args[0])
    if_false = FALSE if op.type == BOOLEAN else ZERO
    return e.b.branch(first, lambda: [e.word(op.args[1])], lambda: [if_false])[0]


def _or(e: Expressions, op: Op) -> Held:
    first = e.word(op.args[0])
    if_true = TRUE if op.type == BOOLEAN else first
    return e.b.branch(first, lambda: [if_true], lambda: [e.word(op.args[1])])[0]


def _if(e: Expressions, op: Op) -> Held:
    b, (test, yes, no) = e.b, op.args
    holds = e.word(test)
    if op.type.is_single:
        count = 2 if op.type == FRACTION else 1
        words = b.branch(
            holds,
            lambda: numbers.split(e.single(yes), count),
            lambda: numbers.split(e.single(no), count),
        )
        return numbers.joined(words)
    result = holder_of(b, op.type)
    b.branch(holds, lambda: e.assign(result, op.type, yes), lambda: e.assign(result, op.type, no))
    return held_in(b, result, op.type)


LAZY_RULES: dict[str, Callable[[Expressions, Op], Held]] = {"and": _and, "or": _or, "if": _if}
"""For the operations that do not always work out all their arguments."""


def _for_each(
    e: Expressions,
    each: Each,
    take: Callable[[Single], None],
    wanted: Value = TRUE,
    outermost: Items | None = None,
) -> None:
    """Lower `take` for each item of the comprehension, for as long as the flag `wanted` holds."""
    b = e.b

    def with_item(clauses: tuple[Clause, ...], item: Held) -> None:
        e.bound[clauses[0].var.name] = item
        with b.when(e.word(clauses[0].condition)):
            if len(clauses) == 1:
                take(e.single(each.item))
            else:
                go_through(clauses[1:], e.items(clauses[1].items))

    def go_through(clauses: tuple[Clause, ...], items: Items) -> None:
        if each.counted:
            with items.stepping() as (loop, item):
                with_item(clauses, item)
                loop.again = wanted
        else:
            with lists.bounded(b, items).each() as (_, item), b.when(wanted):
                with_item(clauses, item)

    go_through(each.clauses, outermost or e.items(each.clauses[0].items))


def _list(e: Expressions, each: Each) -> Held:
    result = Buffer.empty(e.b, each.type.element)
    _for_each(e, each, result.append)
    return result


def _sum(e: Expressions, each: Each) -> Held:
    b, clause = e.b, each.clauses[0]
    items = e.items(clause.items)
    add: Callable[..., Any] = partial(reals.apply, "+") if each.type == REAL else numbers.add
    if isinstance(items, Few) and not each.counted and each.item == clause.var:
        return reduce(partial(add, b), items.words or [ZERO])
    total = single(holder_of(b, each.type))
    _for_each(e, each, lambda item: assign(b, total, add(b, total, item)), outermost=items)
    return total


def _any(e: Expressions, each: Each) -> Held:
    b, none_yet = e.b, e.b.cell(TRUE, Kind.FLAG)
    _for_each(e, each, lambda x: b.set(none_yet, b.call("unless", none_yet, word(x))), none_yet)
    return b.negate(none_yet)


def _all(e: Expressions, each: Each) -> Held:
    b, all_yet = e.b, e.b.cell(TRUE, Kind.FLAG)
    _for_each(e, each, lambda item: b.set(all_yet, b.both(all_yet, word(item))), all_yet)
    return all_yet


def _extreme(
    e: Expressions, each: Each, better: Callable[[Builder, Single, Single], Single]
) -> Held:
    b, better = e.b, partial(reals.apply, each.gather) if each.type == REAL else better
    best, is_empty = single(holder_of(b, each.type)), b.cell(TRUE, Kind.FLAG)

    def take(item: Single) -> None:
        assign(b, best, numbers.choose(b, is_empty, item, better(b, best, item)))
        b.set(is_empty, FALSE)

    _for_each(e, each, take)
    b.bail_out(is_empty)
    return best


GATHERS: dict[str, Callable[[Expressions, Each], Held]] = {
    "list": _list,
    "sum": _sum,
    "any": _any,
    "all": _all,
    "min": lambda e, each: _extreme(e, each, numbers.least),
    "max": lambda e, each: _extreme(e, each, numbers.greatest),
}
