# mypy: allow-untyped-decorators, allow-subclassing-any
"""Vectors of 64-bit lanes as Numba types, and how an operation on them is written in LLVM's terms.

Memory is addressed by integers, and offsets count 64-bit words.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from oddsmith.simulate.kernel import WIDTH

WORD, INDEX = ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(WORD, WIDTH)
LOW_HALF = 2**32 - 1


class VectorType(types.Type):
    pass


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


LANES = VectorType(f"Lanes{WIDTH}")
MASK = VectorType(f"Mask{WIDTH}")
"""Lanes of 0 and 1, with a 1 held as all bits set, which is how processors compare and select."""

_KINDS = {
    "v": LANES,
    "m": MASK,
    "i": types.int64,
    "b": types.boolean,
    "n": types.none,
    "3": types.UniTuple(LANES, 3),
}


def each(number: int) -> Any:
    return ir.Constant(VECTOR, [number] * WIDTH)


def at(builder: Any, address: Any, offset: Any) -> Any:
    return builder.gep(builder.inttoptr(address, WORD.as_pointer()), [offset])


def vector_at(builder: Any, address: Any, offset: Any) -> Any:
    return builder.bitcast(at(builder, address, offset), VECTOR.as_pointer())


def call(builder: Any, name: str, result: Any, argument: Any) -> Any:
    """Call one of LLVM's own functions."""
    function = builder.module.globals.get(name)
    kind = ir.FunctionType(result, [argument.type])
    return builder.call(function or ir.Function(builder.module, kind, name), [argument])


def as_mask(builder: Any, bits: Any) -> Any:
    """The fence costs nothing. Without it LLVM narrows masks, and widens them again at each use."""
    floats = ir.VectorType(ir.DoubleType(), WIDTH)
    wide = builder.bitcast(builder.sext(bits, VECTOR), floats)
    return builder.bitcast(
        call(builder, f"llvm.arithmetic.fence.v{WIDTH}f64", floats, wide), VECTOR
    )


def _converted(builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if given == wanted:
        return value
    if given == MASK:
        return builder.sub(each(0), value)
    if given == LANES:
        return builder.sext(builder.icmp_signed("!=", value, each(0)), VECTOR)
    if wanted == MASK:
        value = builder.sext(builder.icmp_signed("!=", value, WORD(0)), WORD)
    first = builder.insert_element(each(0), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INDEX, WIDTH), None))


def operation(shape: str, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose `shape` is a letter of _KINDS for each argument and for the result.

    An argument is converted to its kind. A plain integer is the same in every lane, and as a mask
    any number but 0 is 1. The letter x stands for m where all its arguments are masks, else v.
    """

    def typed(*args: Any) -> Any:
        given = [arg if isinstance(arg, VectorType) else types.int64 for arg in args]
        masks = all(arg == MASK for letter, arg in zip(shape, given, strict=False) if letter == "x")
        *wanted, result = (_KINDS[c] for c in shape.replace("x", "m" if masks else "v"))

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = zip(values, given, wanted, strict=True)
            value = emit(builder, *(_converted(builder, *argument) for argument in arguments))
            if result == types.none:
                return context.get_dummy_value()
            return context.make_tuple(builder, result, value) if isinstance(value, list) else value

        return result(*given), lower

    by_count: dict[int, Callable[..., Any]] = {
        0: lambda context: typed(),
        1: lambda context, a: typed(a),
        2: lambda context, a, b: typed(a, b),
        3: lambda context, a, b, c: typed(a, b, c),
        4: lambda context, a, b, c, d: typed(a, b, c, d),
    }
    return intrinsic(by_count[len(shape) - 1])
