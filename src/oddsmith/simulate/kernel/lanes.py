# mypy: allow-untyped-decorators, allow-subclassing-any
"""A vector of 64-bit lanes as a Numba type, and the operations on it.

Each operation takes vectors or plain integers, which stand for the same value in every lane.
Memory is addressed by integers, and offsets count 64-bit words.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from oddsmith.simulate.kernel import WIDTH

_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, WIDTH)
_LOW_HALF = 2**32 - 1


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{WIDTH}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


LANES = LanesType()
_KINDS = {
    "v": LANES,
    "i": types.int64,
    "b": types.boolean,
    "n": types.none,
    "3": types.UniTuple(LANES, 3),
}


def _each(number: int) -> Any:
    return ir.Constant(_VECTOR, [number] * WIDTH)


def _spread(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_each(0), word, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _operation(shape: str, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose `shape` is a letter of _KINDS for each argument and for the result."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            _spread(builder, arg) if kind == "v" and arg.type != _VECTOR else arg
            for kind, arg in zip(shape, args, strict=False)
        ]
        result = emit(builder, *operands)
        if isinstance(result, list):
            return context.make_tuple(builder, signature.return_type, result)
        return context.get_dummy_value() if shape[-1] == "n" else result

    def typed(*args: Any) -> Any:
        return _KINDS[shape[-1]](*(arg if arg == LANES else types.int64 for arg in args)), lower

    by_count: dict[int, Callable[..., Any]] = {
        1: lambda context, a: typed(a),
        2: lambda context, a, b: typed(a, b),
        3: lambda context, a, b, c: typed(a, b, c),
    }
    return intrinsic(by_count[len(shape) - 1])


def _comparison(operator: str, signed: bool = True) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.icmp_signed if signed else builder.icmp_unsigned
        return builder.zext(compare(operator, a, b), _VECTOR)

    return _operation("vvv", emit)


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("!=", mask, _each(0))


def _packed(builder: Any, mask: Any) -> Any:
    """A bit for each lane."""
    return builder.zext(builder.bitcast(_is_set(builder, mask), ir.IntType(WIDTH)), _WORD)


def _most(builder: Any, values: Any) -> Any:
    name = f"llvm.vector.reduce.smax.v{WIDTH}i64"
    function = builder.module.globals.get(name)
    function = function or ir.Function(builder.module, ir.FunctionType(_WORD, [_VECTOR]), name)
    return builder.call(function, [values])


def _high_word(signed: bool) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        wide = ir.VectorType(ir.IntType(128), WIDTH)
        widen = builder.sext if signed else builder.zext
        product = builder.mul(widen(a, wide), widen(b, wide))
        return builder.trunc(builder.lshr(product, ir.Constant(wide, [64] * WIDTH)), _VECTOR)

    return emit


def _scale(builder: Any, word: Any, n: Any) -> Any:
    """floor(word * n / 2**64) for n below 2**32, from the 32-bit multiplies that vectors have."""
    n = builder.and_(n, _each(_LOW_HALF))
    low = builder.lshr(builder.mul(builder.and_(word, _each(_LOW_HALF)), n), _each(32))
    return builder.lshr(builder.add(builder.mul(builder.lshr(word, _each(32)), n), low), _each(32))


def _at(builder: Any, address: Any, offset: Any) -> Any:
    return builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [offset])


def _vector_at(builder: Any, address: Any, offset: Any) -> Any:
    return builder.bitcast(_at(builder, address, offset), _VECTOR.as_pointer())


def _gather(builder: Any, address: Any, offsets: Any) -> Any:
    result = _each(0)
    for lane in map(_INDEX, range(WIDTH)):
        word = builder.load(_at(builder, address, builder.extract_element(offsets, lane)))
        result = builder.insert_element(result, word, lane)
    return result


def _scatter(builder: Any, address: Any, offsets: Any, values: Any) -> None:
    for lane in map(_INDEX, range(WIDTH)):
        place = _at(builder, address, builder.extract_element(offsets, lane))
        builder.store(builder.extract_element(values, lane), place)


def _wide_product(builder: Any, constant: int, words: Any) -> tuple[Any, Any]:
    """The high and low words, from 32-bit multiplies. That beats one scalar multiply a lane."""
    half, low_half = _each(32), _each(_LOW_HALF)
    low, high = builder.and_(words, low_half), builder.lshr(words, half)
    times_low, times_high = _each(constant & _LOW_HALF), _each(constant >> 32)
    least = builder.mul(low, times_low)
    first = builder.add(builder.mul(high, times_low), builder.lshr(least, half))
    second = builder.add(builder.mul(low, times_high), builder.and_(first, low_half))
    carries = builder.add(builder.lshr(first, half), builder.lshr(second, half))
    bottom = builder.or_(builder.shl(second, half), builder.and_(least, low_half))
    return builder.add(builder.mul(high, times_high), carries), bottom


def _philox(builder: Any, seed: Any, counters: Any) -> list[Any]:
    """Three words of Philox 4x64-10, for a key and a counter of one word each."""
    state = [counters, _each(0), _each(0), _each(0)]
    for round_ in range(10):
        key0 = builder.add(seed, _each(0x9E3779B97F4A7C15 * round_ % 2**64))
        key1 = _each(0xBB67AE8584CAA73B * round_ % 2**64)
        high0, low0 = _wide_product(builder, 0xD2E7470EE14C6C93, state[0])
        high1, low1 = _wide_product(builder, 0xCA5A826395121157, state[2])
        first = builder.xor(builder.xor(state[1], key0), high1)
        state = [first, low1, builder.xor(builder.xor(state[3], key1), high0), low0]
    return state[:3]


lanes = _operation("vv", lambda b, x: x)
offset_by_lane = _operation("vv", lambda b, x: b.add(x, ir.Constant(_VECTOR, list(range(WIDTH)))))
add = _operation("vvv", lambda b, x, y: b.add(x, y))
sub = _operation("vvv", lambda b, x, y: b.sub(x, y))
mul = _operation("vvv", lambda b, x, y: b.mul(x, y))
truncating_divide = _operation("vvv", lambda b, x, y: b.sdiv(x, y))
high_word = _operation("vvv", _high_word(signed=False))
signed_high_word = _operation("vvv", _high_word(signed=True))
scale = _operation("vvv", _scale)
both = _operation("vvv", lambda b, x, y: b.and_(x, y))
either = _operation("vvv", lambda b, x, y: b.or_(x, y))
xor = _operation("vvv", lambda b, x, y: b.xor(x, y))
unless = _operation("vvv", lambda b, x, y: b.and_(x, b.xor(y, _each(1))))
shift_left = _operation("vvv", lambda b, x, y: b.shl(x, y))
shift_right = _operation("vvv", lambda b, x, y: b.lshr(x, y))
eq, ne, lt, le, gt, ge = map(_comparison, ("==", "!=", "<", "<=", ">", ">="))
below = _comparison("<", signed=False)
select = _operation("vvvv", lambda b, mask, x, y: b.select(_is_set(b, mask), x, y))
least = _operation("vvv", lambda b, x, y: b.select(b.icmp_signed("<", x, y), x, y))
greatest = _operation("vvv", lambda b, x, y: b.select(b.icmp_signed(">", x, y), x, y))
packed = _operation("vi", _packed)
some = _operation("vb", lambda b, mask: b.icmp_unsigned("!=", _packed(b, mask), _WORD(0)))
how_many = _operation("vi", lambda b, mask: b.ctpop(_packed(b, mask)))
lowest_bit = _operation("ii", lambda b, bits: b.cttz(bits, ir.IntType(1)(0)))
most = _operation("vi", _most)
load = _operation("iiv", lambda b, at, offset: b.load(_vector_at(b, at, offset), align=8))
store = _operation("iivn", lambda b, at, offset, x: b.store(x, _vector_at(b, at, offset), align=8))
peek = _operation("iii", lambda b, at, offset: b.load(_at(b, at, offset)))
poke = _operation("iiin", lambda b, at, offset, x: b.store(x, _at(b, at, offset)))
gather = _operation("ivv", _gather)
scatter = _operation("ivvn", _scatter)
philox = _operation("vv3", _philox)
