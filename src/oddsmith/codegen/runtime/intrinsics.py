# mypy: allow-untyped-decorators, allow-subclassing-any
"""Vectors of 64-bit lanes as Numba types, and how an instruction is written in LLVM's terms.

Memory is addressed by integers, and offsets count 64-bit words.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from oddsmith.codegen import WIDTH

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


def is_vector(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def like(value: Any, number: int) -> Any:
    """The number as a vector if the value is one, and else as a word."""
    return each(number) if is_vector(value) else WORD(number)


def as_mask(builder: Any, bits: Any) -> Any:
    """The fence costs nothing. Without it LLVM narrows masks, and widens them again at each use."""
    if not is_vector(bits):
        return builder.sext(bits, WORD)
    floats = ir.VectorType(ir.DoubleType(), WIDTH)
    wide = builder.bitcast(builder.sext(bits, VECTOR), floats)
    return builder.bitcast(
        call(builder, f"llvm.arithmetic.fence.v{WIDTH}f64", floats, wide), VECTOR
    )


def _converted(builder: Any, value: Any, given: Any, letter: str, on_vectors: bool) -> Any:
    if letter == "i":
        return value
    if given == MASK:
        return value if letter == "m" else builder.neg(value)
    if letter == "m":
        value = builder.sext(builder.icmp_signed("!=", value, like(value, 0)), value.type)
    if given == LANES or not on_vectors:
        return value
    first = builder.insert_element(each(0), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INDEX, WIDTH), None))


def _result_type(letter: str, on_vectors: bool) -> Any:
    word, flag = (LANES, MASK) if on_vectors else (types.int64, types.int64)
    by_letter = {"w": word, "m": flag, "i": types.int64, "b": types.boolean, "n": types.none}
    return types.UniTuple(word, 3) if letter == "3" else by_letter[letter]


def instruction(shape: str, emit: Callable[..., Any], vectors_only: bool = False) -> Any:
    """An intrinsic that works on vectors if any argument is one, and else on single integers.

    `shape` has a letter for each argument and one for the result: w for words, m for a mask, i for
    a single integer, b for a single boolean, 3 for three words and n for nothing. Arguments are
    converted to match. `emit` sees a mask as all bits set or clear; a single one is 1 or 0 outside.
    """

    def typed(*args: Any) -> Any:
        given = [arg if isinstance(arg, VectorType) else types.int64 for arg in args]
        on_vectors = vectors_only or any(isinstance(arg, VectorType) for arg in args)
        result = _result_type(shape[-1], on_vectors)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = zip(values, given, shape[:-1], strict=True)
            value = emit(builder, *(_converted(builder, *arg, on_vectors) for arg in arguments))
            if result == types.none:
                return context.get_dummy_value()
            if shape[-1] == "3":
                return context.make_tuple(builder, result, value)
            return builder.neg(value) if shape[-1] == "m" and not on_vectors else value

        return result(*given), lower

    by_count: dict[int, Callable[..., Any]] = {
        0: lambda context: typed(),
        1: lambda context, a: typed(a),
        2: lambda context, a, b: typed(a, b),
        3: lambda context, a, b, c: typed(a, b, c),
        4: lambda context, a, b, c, d: typed(a, b, c, d),
    }
    return intrinsic(by_count[len(shape) - 1])
