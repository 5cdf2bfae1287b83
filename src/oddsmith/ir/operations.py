"""The registry of pure operations: each one's arity, typing rule, meaning and printed form.

The front end takes an `Op`'s type from here, and the verifier checks it against the same rule.
The interpreter, the solver and the tables all compute with the meaning given here.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from oddsmith.ir import meanings, reals
from oddsmith.ir.signatures import (
    ANY,
    FLAT_LIST,
    INTEGER,
    LIST,
    NUMBER,
    NUMBERS,
    REAL_NUMBER,
    SINGLE,
    SIZED,
    TABLE,
    Signature,
    compared,
    first,
    item_of_first,
    joined,
    keys_of,
    promoted,
)
from oddsmith.ir.types import (
    BOOLEAN,
    FRACTION,
    REAL,
    UNKNOWN,
    WHOLE,
    Table,
    Type,
    Value,
    as_real_type,
    list_of,
)


@dataclass(frozen=True)
class Operation:
    name: str
    signature: Signature
    meaning: Callable[..., Value]
    spelling: str = ""  # a format for the printed operands; by default it prints as a call
    can_overflow: bool = False  # it makes a new number, which in a game must fit in 64 bits
    takes_limits: bool = False  # it could build something huge, so `meaning` takes Limits first
    selects: bool = False  # it picks among values that exist, and builds none
    is_lazy: bool = False  # the first operand decides which of the others are evaluated

    def __call__(self, *operands: Value) -> Value:
        return self.meaning(*operands)


RANKINGS = {  # name: (highest first, the count says how many to drop)
    "highest": (True, False),
    "lowest": (False, False),
    "drop_lowest": (True, True),
    "drop_highest": (False, True),
}

_WHOLES = list_of(WHOLE)
_OF_TWO_WHOLES = Signature((INTEGER, INTEGER), WHOLE)


def _product_type(items: Type) -> Type | None:
    return promoted(items.element) if items.element.is_number else None


def _at_least_fraction(*numbers: Type) -> Type | None:
    return joined(FRACTION, *numbers)


def _infix(
    name: str, result: Type | Callable[..., Type | None] | None, meaning: Callable[..., Value]
) -> Operation:
    signature = Signature((NUMBER, NUMBER), result or promoted)
    return Operation(name, signature, meaning, f"{{}} {name} {{}}", can_overflow=True)


def _comparison(name: str, meaning: Callable[..., Value]) -> Operation:
    operand = ANY if name in ("==", "!=") else SINGLE
    return Operation(name, Signature((operand, operand), compared), meaning, f"{{}} {name} {{}}")


def _growing(name: str, signature: Signature, meaning: Callable[..., Value]) -> Operation:
    return Operation(name, signature, meaning, can_overflow=True, takes_limits=True)


_NUMBERS = (
    _infix("+", None, operator.add),
    _infix("-", None, operator.sub),
    _infix("*", None, operator.mul),
    _infix("/", _at_least_fraction, Fraction),
    _infix("//", WHOLE, operator.floordiv),
    _infix("%", None, operator.mod),
    Operation(
        "**",
        Signature((INTEGER, INTEGER), WHOLE),
        meanings.whole_power,
        "{} ** {}",
        can_overflow=True,
        takes_limits=True,
    ),
    _growing("fraction**", Signature((NUMBER, INTEGER), FRACTION), meanings.fraction_power),
    _growing("comb", Signature((INTEGER, INTEGER), WHOLE), meanings.comb),
    _growing("factorial", Signature((INTEGER,), WHOLE), meanings.factorial),
    _growing("prod", Signature((FLAT_LIST,), _product_type), meanings.product),
    Operation("gcd", _OF_TWO_WHOLES, math.gcd, can_overflow=True),
    Operation("abs", Signature((NUMBER,), promoted), abs, can_overflow=True),
    Operation("round", Signature((NUMBER,), WHOLE), round, can_overflow=True),
    Operation("sqrt", Signature((NUMBER,), _at_least_fraction), meanings.sqrt),
    Operation("min", Signature((SINGLE, SINGLE), joined), min),
    Operation("max", Signature((SINGLE, SINGLE), joined), max),
)

# Where one of the operations above is given reals, its meaning is that in `reals.FUNCTIONS`.
_REALS = (
    Operation("float", Signature((NUMBERS,), as_real_type), reals.as_real),
    Operation("rational", Signature((REAL_NUMBER,), FRACTION), Fraction),
    *(
        Operation(name, Signature((REAL_NUMBER,), REAL), partial(reals.special, name))
        for name in reals.SPECIAL
    ),
    *(
        Operation(name, Signature((REAL_NUMBER,) * function.arity, REAL), function)
        for name, function in reals.FUNCTIONS.items()
        if name not in {entry.name for entry in _NUMBERS}
    ),
)

_BITS = (
    *(
        Operation(name, Signature((INTEGER, INTEGER), joined), meaning, f"{{}} {name} {{}}", True)
        for name, meaning in (("&", operator.and_), ("|", operator.or_), ("^", operator.xor))
    ),
    Operation("<<", _OF_TWO_WHOLES, meanings.shift_left, "{} << {}", True, takes_limits=True),
    Operation(">>", _OF_TWO_WHOLES, meanings.shift_right, "{} >> {}", can_overflow=True),
)

_LOGIC = (
    _comparison("==", operator.eq),
    _comparison("!=", operator.ne),
    _comparison("<", operator.lt),
    _comparison("<=", operator.le),
    _comparison(">", operator.gt),
    _comparison(">=", operator.ge),
    Operation("not", Signature((INTEGER,), BOOLEAN), operator.not_, "not {}"),
    Operation(
        "and",
        Signature((INTEGER, INTEGER), joined),
        lambda left, right: left and right,
        "{} and {}",
        is_lazy=True,
    ),
    Operation(
        "or",
        Signature((INTEGER, INTEGER), joined),
        lambda left, right: left or right,
        "{} or {}",
        is_lazy=True,
    ),
    Operation(
        "if",
        Signature((INTEGER, ANY, ANY), lambda test, yes, no: joined(yes, no)),
        lambda test, yes, no: yes if test else no,
        "{1} if {0} else {2}",
        selects=True,
        is_lazy=True,
    ),
)

_LISTS = (
    Operation(
        "list",
        Signature((ANY,), lambda *items: (item := joined(*items)) and list_of(item), repeats=True),
        lambda *items: items,
        "[{all}]",
    ),
    Operation("range", Signature((INTEGER,) * 3, _WHOLES), meanings.checked_range),
    Operation("len", Signature((SIZED,), WHOLE), len),
    Operation(
        "index", Signature((LIST, INTEGER), item_of_first), meanings.item_at, "{}[{}]", selects=True
    ),
    Operation(
        "replace",
        Signature((LIST, INTEGER, SINGLE), lambda items, at, item: joined(items, list_of(item))),
        meanings.replace_item,
    ),
    Operation("without", Signature((FLAT_LIST, INTEGER), first), meanings.without_item),
    Operation("position", Signature((FLAT_LIST, SINGLE), WHOLE), meanings.position_of),
    Operation(
        "scaled",
        Signature((FLAT_LIST,), lambda items: _WHOLES if items.element.is_number else None),
        meanings.scaled_weights,
        takes_limits=True,
    ),
    Operation("slice", Signature((LIST, *(INTEGER,) * 3), first), meanings.sliced, "{}[{}:{}:{}]"),
    Operation(
        "concatenate", Signature((LIST, LIST), joined), meanings.concatenate, takes_limits=True
    ),
    Operation("repeat", Signature((LIST, INTEGER), first), meanings.repeat, takes_limits=True),
    Operation("distinct", Signature((FLAT_LIST,), WHOLE), lambda items: len(set(items))),
    Operation("matches", Signature((FLAT_LIST,), _WHOLES), meanings.matches),
    Operation("kinds", Signature((FLAT_LIST,), first), lambda items: tuple(Counter(items))),
    Operation(
        "copies", Signature((FLAT_LIST,), _WHOLES), lambda items: tuple(Counter(items).values())
    ),
    *(
        Operation(name, Signature((FLAT_LIST, INTEGER), first), meanings.ranking(*how))
        for name, how in RANKINGS.items()
    ),
)

_TABLES = (
    Operation(
        "table",
        Signature((FLAT_LIST, LIST), lambda keys, items: Type("table", items.item, keys.item)),
        lambda keys, items: Table(zip(keys, items, strict=True)),
    ),
    Operation("keys", Signature((TABLE,), keys_of), tuple),
    Operation(
        "values",
        Signature((TABLE,), lambda table: list_of(table.element)),
        lambda table: tuple(table.values()),
    ),
    Operation("has", Signature((TABLE, SINGLE), BOOLEAN), operator.contains, "{1} in {0}"),
    Operation(
        "look_up",
        Signature((TABLE, SINGLE), item_of_first),
        meanings.look_up,
        "{}[{}]",
        selects=True,
    ),
    Operation(
        "get",
        Signature((TABLE, SINGLE, ANY), lambda table, key, default: joined(table.element, default)),
        lambda table, key, default: table.get(key, default),
        selects=True,
    ),
)

_INTERNAL = (
    # The index of the option that a `Lookup` has for these values.
    Operation(
        "strategy",
        Signature((ANY,), WHOLE, repeats=True),
        lambda lookup, *values: lookup.choice(*values),
    ),
    # A number that a kernel takes as data and not as a literal, so that one kernel serves all.
    Operation("same", Signature((ANY,), first), lambda value: value),
    Operation("turn_count", Signature((INTEGER,), WHOLE), meanings.turn_count),
    # The value of `first(cond)`, from the turns waited, whether it held, and how it is written.
    Operation("first_turn", Signature((INTEGER, INTEGER, SINGLE), WHOLE), meanings.first_turn),
    # Evaluates a constant only to raise its errors.
    Operation("defined", Signature((ANY,), BOOLEAN), lambda value: True),
    # One of the summaries that the solver keeps of a pool. The pass that makes it gives its type.
    Operation("summary", Signature((LIST, INTEGER), UNKNOWN), operator.getitem),
)

OPERATIONS = {
    entry.name: entry
    for entry in (*_NUMBERS, *_REALS, *_BITS, *_LOGIC, *_LISTS, *_TABLES, *_INTERNAL)
}
