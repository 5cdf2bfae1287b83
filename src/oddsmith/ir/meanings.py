"""The meanings of the operations that Python has no function for, or that can fail."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import islice

from oddsmith.errors import GameError
from oddsmith.ir.types import Table, Value, show
from oddsmith.limits import Limits

_DIGITS_PER_BIT = math.log10(2)
_ROOT_BITS = 200

FAULT = "fault: "  # starts a key that is the message of the look-up that fails on it
TOO_LARGE = "a number in this tuple is past"  # starts a key that is looked up in order to fail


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


def item_at(items: Sequence[Value], index: int) -> Value:
    return items[_position(items, index)]


def replace_item(items: tuple[Value, ...], index: int, item: Value) -> tuple[Value, ...]:
    at = _position(items, index)
    return (*items[:at], item, *items[at + 1 :])


def look_up(table: Table, key: Value) -> Value:
    if key not in table:
        if key == "None":
            raise GameError("this is None. Test 'is not None' first, in a question with given=.")
        if isinstance(key, str) and key.startswith(TOO_LARGE):
            raise GameError(f"{key} Keep such a number in a list or a variable of its own.")
        if isinstance(key, str) and key.startswith(FAULT):
            raise GameError(key.removeprefix(FAULT))
        keys = ", ".join([*(show(k)[:20] for k in islice(table, 6)), *["..."] * (len(table) > 6)])
        raise GameError(
            f"the table has no key {show(key)}. Use one of its keys ({keys}), or "
            "table.get(key, default)."
        )
    return table[key]


def checked_range(start: int, stop: int, step: int) -> range:
    _need(step != 0, "a range's step cannot be 0.")
    _need(abs(stop - start) < 2**63, "this range is too long: its length overflows 64 bits.")
    return range(start, stop, step)


def sliced(items: tuple[Value, ...], start: int, stop: int, step: int) -> tuple[Value, ...]:
    _need(step != 0, "a slice's step cannot be 0.")
    return items[start:stop:step]


def ranking(descending: bool, drop: bool) -> Callable[[tuple[Value, ...], int], Value]:
    def ranked(items: tuple[Value, ...], count: int) -> tuple[Value, ...]:
        _need(count >= 0, "the number to keep or drop cannot be negative.")
        kept = max(0, len(items) - count) if drop else count
        return tuple(sorted(items, reverse=descending)[:kept])

    return ranked


def without_item(items: tuple[Value, ...], index: int) -> tuple[Value, ...]:
    at = _position(items, index)
    return items[:at] + items[at + 1 :]


def position_of(items: Sequence[Value], item: Value) -> int:
    if item not in items:
        raise GameError(f"{show(item)} is not in the list. Test for it first, with 'in'.")
    return items.index(item)


def scaled_weights(limits: Limits, chances: Sequence[Value]) -> tuple[int, ...]:
    """The chances times their least common denominator."""
    scale = 1
    for chance in chances:
        scale = math.lcm(scale, chance.denominator)
        check_digits(limits, bits(scale))
    weights = tuple(int(chance * scale) for chance in chances)
    if sum(weights) not in (scale, 100 * scale):
        raise GameError(
            "weights that are fractions must add up to exactly 1 or 100, and these add up to "
            f"{show(Fraction(sum(weights), scale))}. Correct one (a third is 1/3), or make them "
            "all whole numbers, which can have any total. So can those of choices(xs, weights)."
        )
    return weights


def matches(items: tuple[Value, ...]) -> tuple[int, ...]:
    return tuple(sorted(Counter(items).values(), reverse=True))


def turn_count(count: int) -> int:
    _need(count >= 0, f"'repeat' cannot be negative, and this is {count}.")
    return count


def first_turn(waited: int, has_held: bool, condition: str) -> int:
    if not has_held:
        raise GameError(
            f"{condition} never holds in this game, so it has no first turn. To ask about the "
            f"games in which it does, add given=ever({condition})."
        )
    return waited


def sqrt(number: Value) -> Fraction:
    _need(number >= 0, "sqrt needs a number that is not negative.")
    scaled = (number.numerator * number.denominator) << (2 * _ROOT_BITS)
    return Fraction(math.isqrt(scaled), number.denominator << _ROOT_BITS)


def _power(limits: Limits, base: Value, exponent: int) -> Value:
    if base not in (0, 1, -1):
        check_digits(limits, (bits(base) - 1) * abs(exponent))
    return base**exponent


def fraction_power(limits: Limits, base: Value, exponent: int) -> Value:
    return _power(limits, Fraction(base), exponent)


def whole_power(limits: Limits, base: int, exponent: int) -> Value:
    _need(exponent >= 0, "a negative power is not a whole number. Write 1 / base ** power.")
    return _power(limits, base, exponent)


def comb(limits: Limits, n: int, k: int) -> int:
    _need(n >= 0 and k >= 0, "comb needs numbers that are not negative.")
    if (fewer := min(k, n - k)) > 0:
        check_digits(limits, fewer * (n // fewer).bit_length())
    return math.comb(n, k)


def factorial(limits: Limits, n: int) -> int:
    _need(n >= 0, "factorial needs a number that is not negative.")
    check_digits(limits, n * (n.bit_length() - 2))
    return math.factorial(n)


def shift_left(limits: Limits, number: int, count: int) -> int:
    _need(count >= 0, "a shift cannot be negative.")
    check_digits(limits, count if number else 0)
    return number << count


def shift_right(number: int, count: int) -> int:
    _need(count >= 0, "a shift cannot be negative.")
    return number >> count


def product(limits: Limits, numbers: Sequence[Value]) -> Value:
    result = 1
    for number in numbers:
        result *= number
        check_digits(limits, bits(result))
    return result


def concatenate(limits: Limits, left: tuple[Value, ...], right: tuple[Value, ...]) -> Value:
    limits.check("list_length", len(left) + len(right))
    return left + right


def repeat(limits: Limits, items: tuple[Value, ...], times: int) -> tuple[Value, ...]:
    limits.check("list_length", len(items) * times)
    return items * times if items and times > 0 else ()
