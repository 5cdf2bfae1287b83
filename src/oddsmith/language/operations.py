"""What each pure operation means. The interpreter, the solver and the tables all use these."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction

from oddsmith.errors import GameError
from oddsmith.language.types import Table, Value, show
from oddsmith.limits import Limits

_DIGITS_PER_BIT = math.log10(2)
_ROOT_BITS = 200


def bits(number: Value) -> int:
    return int(max(number.numerator.bit_length(), number.denominator.bit_length()))


def check_digits(limits: Limits, bit_count: int) -> None:
    limits.check("digits", min(bit_count, 2**70) * _DIGITS_PER_BIT)


def _need(holds: bool, message: str) -> None:
    if not holds:
        raise GameError(message)


def _position(items: Sequence[Value], index: int) -> int:
    if not -len(items) <= index < len(items):
        raise GameError(
            f"index {index} is out of range for a list of {len(items)}. Indexes start at 0."
        )
    return index % len(items)


def _replace(items: tuple[Value, ...], index: int, item: Value) -> tuple[Value, ...]:
    at = _position(items, index)
    return (*items[:at], item, *items[at + 1 :])


def _look_up(table: Table, key: Value) -> Value:
    if key not in table:
        raise GameError(f"the table has no key {show(key)}. Use table.get(key, default).")
    return table[key]


def _range(start: int, stop: int, step: int) -> range:
    _need(step != 0, "a range's step cannot be 0.")
    _need(abs(stop - start) < 2**63, "this range is too long: its length overflows 64 bits.")
    return range(start, stop, step)


def _slice(items: tuple[Value, ...], start: int, stop: int, step: int) -> tuple[Value, ...]:
    _need(step != 0, "a slice's step cannot be 0.")
    return items[start:stop:step]


def _ranked(descending: bool, drop: bool) -> Callable[[tuple[Value, ...], int], Value]:
    def ranked(items: tuple[Value, ...], count: int) -> tuple[Value, ...]:
        _need(count >= 0, "the number to keep or drop cannot be negative.")
        kept = max(0, len(items) - count) if drop else count
        return tuple(sorted(items, reverse=descending)[:kept])

    return ranked


def _turn_count(count: int) -> int:
    _need(count >= 0, f"'repeat' cannot be negative, and this is {count}.")
    return count


def _sqrt(number: Value) -> Fraction:
    _need(number >= 0, "sqrt needs a number that is not negative.")
    scaled = (number.numerator * number.denominator) << (2 * _ROOT_BITS)
    return Fraction(math.isqrt(scaled), number.denominator << _ROOT_BITS)


def _power(limits: Limits, base: Value, exponent: int) -> Value:
    if base not in (0, 1, -1):
        check_digits(limits, (bits(base) - 1) * abs(exponent))
    return base**exponent


def _whole_power(limits: Limits, base: int, exponent: int) -> Value:
    _need(exponent >= 0, "a negative power is not a whole number. Write 1 / base ** power.")
    return _power(limits, base, exponent)


def _comb(limits: Limits, n: int, k: int) -> int:
    _need(n >= 0 and k >= 0, "comb needs numbers that are not negative.")
    if (fewer := min(k, n - k)) > 0:
        check_digits(limits, fewer * (n // fewer).bit_length())
    return math.comb(n, k)


def _factorial(limits: Limits, n: int) -> int:
    _need(n >= 0, "factorial needs a number that is not negative.")
    check_digits(limits, n * (n.bit_length() - 2))
    return math.factorial(n)


def _concatenate(limits: Limits, left: tuple[Value, ...], right: tuple[Value, ...]) -> Value:
    limits.check("list_length", len(left) + len(right))
    return left + right


def _repeat(limits: Limits, items: tuple[Value, ...], times: int) -> tuple[Value, ...]:
    limits.check("list_length", len(items) * times)
    return items * times if items and times > 0 else ()


RANKINGS = {  # name: (highest first, the count says how many to drop)
    "highest": (True, False),
    "lowest": (False, False),
    "drop_lowest": (True, True),
    "drop_highest": (False, True),
}

OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "not": operator.not_,
    "abs": abs,
    "min": min,
    "max": max,
    "round": round,
    "sqrt": _sqrt,
    "same": lambda value: value,  # a number that a kernel takes as data, not as a literal
    "turn_count": _turn_count,
    "defined": lambda value: True,  # works a constant out for its errors alone
    "list": lambda *items: items,
    "range": _range,
    "len": len,
    "index": lambda items, index: items[_position(items, index)],
    "summary": operator.getitem,  # one of the summaries that the solver keeps of a pool
    "replace": _replace,
    "slice": _slice,
    "distinct": lambda items: len(set(items)),
    "matches": lambda items: tuple(sorted(Counter(items).values(), reverse=True)),
    "kinds": lambda items: tuple(Counter(items)),
    "copies": lambda items: tuple(Counter(items).values()),
    "table": lambda keys, values: Table(zip(keys, values, strict=True)),
    "keys": tuple,
    "values": lambda table: tuple(table.values()),
    "has": operator.contains,
    "look_up": _look_up,
    "get": lambda table, key, default: table.get(key, default),
    **{name: _ranked(*how) for name, how in RANKINGS.items()},
}

# These could build something huge, so they take the limits first and check before they work.
GROWING: dict[str, Callable[..., Value]] = {
    "**": _whole_power,
    "fraction**": lambda limits, base, exponent: _power(limits, Fraction(base), exponent),
    "comb": _comb,
    "factorial": _factorial,
    "concatenate": _concatenate,
    "repeat": _repeat,
}

# These give a new number, which in a game must fit in 64 bits.
ARITHMETIC = frozenset(
    ("+", "-", "*", "/", "//", "%", "**", "fraction**", "abs", "round", "comb", "factorial")
)
