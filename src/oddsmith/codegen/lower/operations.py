"""The table of rules: how each operation is lowered, once its arguments have been."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from oddsmith.codegen.form import TRUE, Cause, Value
from oddsmith.codegen.lower import bits, lists, lookups, numbers, reals, tables
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.items import Held, Items, Span, single, word
from oddsmith.ir.nodes import Op
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.reals import FUNCTIONS
from oddsmith.ir.types import REAL

Rule: TypeAlias = Callable[..., Held]
"""Takes the builder, the `Op` and each lowered argument, and gives the result."""


def _plain(lower: Callable[..., Held]) -> Rule:
    """The rule for a function of the builder and the arguments."""
    return lambda b, op, *args: lower(b, *args)


def _typed(lower: Callable[..., Held]) -> Rule:
    """The rule for a function of the builder, the result's type and the arguments."""
    return lambda b, op, *args: lower(b, op.type, *args)


def _on_words(lower: Callable[..., Held]) -> Rule:
    """The rule for a function of the builder and whole numbers."""
    return lambda b, op, *args: lower(b, *map(word, args))


def _checked(routine: str) -> Rule:
    """The rule for a routine on whole numbers that can fail."""
    return lambda b, op, *args: b.checked(routine, *map(word, args))


def _equal(b: Builder, op: Op, left: Held, right: Held) -> Value:
    if isinstance(left, Items) and isinstance(right, Items):
        return lists.equal(b, left, right)
    return numbers.compare("eq", b, single(left), single(right))


def _unequal(b: Builder, op: Op, left: Held, right: Held) -> Value:
    if isinstance(left, Items) and isinstance(right, Items):
        return b.negate(lists.equal(b, left, right))
    return numbers.compare("ne", b, single(left), single(right))


def _length(b: Builder, op: Op, held: Held) -> Value:
    return held.length if isinstance(held, Items) else tables.length(b, word(held))


def _real_function(b: Builder, op: Op, *args: Held) -> Value:
    result = reals.apply(op.name, b, *map(word, args))
    return result if op.type == REAL else reals.to_whole(b, result)


def _float(b: Builder, op: Op, held: Held) -> Held:
    if op.type.is_single:
        return reals.from_number(b, single(held))
    if isinstance(held, Items) and op.type.is_flat_list:
        return lists.as_reals(b, held)
    b.bail_out(TRUE, Cause.MIXED_ROWS)
    return held


REAL_RULES: dict[str, Rule] = {
    **dict.fromkeys(FUNCTIONS, _real_function),
    **{name: _on_words(partial(reals.compare, name)) for name in ("<", "<=", ">", ">=")},
}
"""These take the place of `RULES` where the first operand is a real."""

RULES: dict[str, Rule] = {
    "float": _float,
    "+": _plain(numbers.add),
    "-": _plain(numbers.subtract),
    "*": _plain(numbers.multiply),
    "/": _plain(numbers.divide),
    "//": _plain(numbers.floor_divide),
    "%": _plain(numbers.remainder),
    "**": _checked("power"),
    "fraction**": _plain(numbers.fraction_power),
    "comb": _checked("comb"),
    "factorial": _checked("factorial"),
    "prod": _typed(lists.product),
    "gcd": _on_words(lambda b, left, right: b.call("gcd", left, right)),
    "&": _on_words(partial(bits.bitwise, "bit_and")),
    "|": _on_words(partial(bits.bitwise, "bit_or")),
    "^": _on_words(partial(bits.bitwise, "xor")),
    "<<": _on_words(bits.shift_left),
    ">>": _on_words(bits.shift_right),
    "abs": _plain(numbers.absolute),
    "round": _plain(numbers.rounded),
    "min": _plain(numbers.least),
    "max": _plain(numbers.greatest),
    "==": _equal,
    "!=": _unequal,
    "<": _plain(partial(numbers.compare, "lt")),
    "<=": _plain(partial(numbers.compare, "le")),
    ">": _plain(partial(numbers.compare, "gt")),
    ">=": _plain(partial(numbers.compare, "ge")),
    "not": lambda b, op, value: b.negate(word(value)),
    "list": _typed(lists.written),
    "range": lambda b, op, *bounds: Span(b, *map(word, bounds)),
    "len": _length,
    "index": _plain(lists.item_at),
    "replace": _typed(lists.replaced),
    "without": _plain(lists.without),
    "position": _plain(lists.position_of),
    "scaled": _plain(lists.scaled),
    "concatenate": _typed(lists.concatenate),
    "repeat": _plain(lists.repeat),
    "slice": _plain(lists.sliced),
    "distinct": _plain(lists.distinct),
    "matches": _plain(lists.matches),
    "kinds": _plain(lists.kinds),
    "copies": _plain(lists.copies),
    **{name: _plain(partial(lists.ranked, name)) for name in RANKINGS},
    "keys": _typed(tables.keys),
    "values": _typed(tables.values),
    "has": tables.has,
    "look_up": tables.look_up,
    "get": tables.get,
    "strategy": lookups.choice,
}
