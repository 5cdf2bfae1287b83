"""The parts from which the typing rules of operations are written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from oddsmith.ir.types import BOOLEAN, REAL, UNKNOWN, WHOLE, Type, as_real_type, join, list_of


@dataclass(frozen=True)
class TypeClass:
    """The types that an operand may have."""

    name: str
    accepts: Callable[[Type], bool]


ANY = TypeClass("value", lambda type_: True)
SINGLE = TypeClass("single value", lambda type_: type_.is_single)
NUMBER = TypeClass("number", lambda type_: type_.is_number)
NUMBERS = TypeClass("number, or numbers", lambda type_: as_real_type(type_).holds_reals)
REAL_NUMBER = TypeClass("real", lambda type_: type_ == REAL)
INTEGER = TypeClass("whole number or boolean", lambda type_: type_.is_whole)
SIZED = TypeClass("list or table", lambda type_: not type_.is_single)
LIST = TypeClass("list", lambda type_: type_.kind == "list")
FLAT_LIST = TypeClass("flat list", lambda type_: type_.is_flat_list)
TABLE = TypeClass("table", lambda type_: type_.key is not None)


@dataclass(frozen=True)
class Signature:
    operands: tuple[TypeClass, ...]
    result: Type | Callable[..., Type | None]  # a function takes the operands' types
    repeats: bool = False  # the one operand may be given any number of times

    @property
    def arity(self) -> int | None:
        return None if self.repeats else len(self.operands)

    def result_for(self, types: Sequence[Type]) -> Type | None:
        """The type of the result, or None if operands of these types do not fit."""
        operands = self.operands * len(types) if self.repeats else self.operands
        if len(types) != len(operands):
            return None
        if not all(operand.accepts(t) for operand, t in zip(operands, types, strict=True)):
            return None
        return self.result if isinstance(self.result, Type) else self.result(*types)

    def __str__(self) -> str:
        names = [operand.name for operand in self.operands]
        return f"({', '.join([*names, '...'] if self.repeats else names)})"


def joined(*types: Type) -> Type | None:
    """The narrowest type that holds them all, if there is one."""
    common: Type | None = UNKNOWN
    for other in types:
        common = common and join(common, other)
    return common


def promoted(*types: Type) -> Type | None:
    """The type of arithmetic on these numbers, in which a boolean counts as 0 or 1."""
    return joined(WHOLE, *types)


def compared(left: Type, right: Type) -> Type | None:
    return join(left, right) and BOOLEAN


def first(operand: Type, *others: Type) -> Type:
    return operand


def item_of_first(items: Type, *others: Type) -> Type:
    return items.element


def keys_of(table: Type) -> Type:
    return list_of(table.key or UNKNOWN)
