"""Thrift's compact protocol, as far as Parquet's headers need it."""

from functools import lru_cache
from typing import TypeAlias


class Long(int):
    """An i64. A plain int is an i32."""


Struct: TypeAlias = dict[int, "Field"]
"""Fields by number, in rising order and less than 16 apart."""

Field: TypeAlias = "int | bytes | list[Field] | Struct"

_TYPES = {int: 5, Long: 6, bytes: 8, list: 9, dict: 12}
_LONG_LIST = 15  # from this length on, a list's length follows its first byte


@lru_cache(maxsize=1 << 12)
def varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first."""
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])


def zigzag(number: int) -> bytes:
    """A signed number as a varint."""
    return varint(number << 1 ^ number >> 63)


def encode(value: Field) -> bytes:
    if isinstance(value, int):
        return zigzag(value)
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, list):
        length, item_type = len(value), _TYPES[type(value[0]) if value else dict]
        head = bytes([min(length, _LONG_LIST) << 4 | item_type])
        return head + varint(length) * (length >= _LONG_LIST) + b"".join(map(encode, value))
    data, last = bytearray(), 0
    for number, field in value.items():
        data.append(number - last << 4 | _TYPES[type(field)])
        data += encode(field)
        last = number
    return bytes(data) + b"\0"


def leading_numbers(data: bytes, count: int) -> list[int]:
    """The first fields of an encoded struct, which must be numbers."""
    numbers, at = [], 0
    for _ in range(count):
        start = at + 1  # after the byte that has the field's number and type
        at = start + 1
        while data[at - 1] & 0x80:
            at += 1
        number = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(data[start:at]))
        numbers.append(number >> 1 ^ -(number & 1))
    return numbers
