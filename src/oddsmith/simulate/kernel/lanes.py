"""The operations that kernels are written in. Each takes lanes, masks or plain integers alike."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from oddsmith.simulate.kernel import WIDTH
from oddsmith.simulate.kernel.intrinsics import (
    INDEX,
    LOW_HALF,
    VECTOR,
    WORD,
    as_mask,
    at,
    call,
    each,
    operation,
    vector_at,
)


def _comparison(operator: str, signed: bool = True) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.icmp_signed if signed else builder.icmp_unsigned
        return as_mask(builder, compare(operator, a, b))

    return operation("vvm", emit)


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, each(0))


def _packed(builder: Any, mask: Any) -> Any:
    """A bit for each lane."""
    return builder.zext(builder.bitcast(_is_set(builder, mask), ir.IntType(WIDTH)), WORD)


def _high_word(signed: bool) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        wide = ir.VectorType(ir.IntType(128), WIDTH)
        widen = builder.sext if signed else builder.zext
        product = builder.mul(widen(a, wide), widen(b, wide))
        return builder.trunc(builder.lshr(product, ir.Constant(wide, [64] * WIDTH)), VECTOR)

    return emit


def _scale(builder: Any, word: Any, n: Any) -> Any:
    """floor(word * n / 2**64) for n below 2**32, from the 32-bit multiplies that vectors have."""
    n = builder.and_(n, each(LOW_HALF))
    low = builder.lshr(builder.mul(builder.and_(word, each(LOW_HALF)), n), each(32))
    return builder.lshr(builder.add(builder.mul(builder.lshr(word, each(32)), n), low), each(32))


def _gather(builder: Any, address: Any, offsets: Any) -> Any:
    result = each(0)
    for lane in map(INDEX, range(WIDTH)):
        word = builder.load(at(builder, address, builder.extract_element(offsets, lane)))
        result = builder.insert_element(result, word, lane)
    return result


def _scatter(builder: Any, address: Any, offsets: Any, values: Any) -> None:
    for lane in map(INDEX, range(WIDTH)):
        place = at(builder, address, builder.extract_element(offsets, lane))
        builder.store(builder.extract_element(values, lane), place)


def _align_stack(builder: Any) -> None:
    """Else a vector set aside on the stack may straddle two pages, and halve a kernel's speed."""
    builder.function.attributes.add("nounwind")  # without one, llvmlite leaves out the next
    builder.function.attributes.alignstack = 8 * WIDTH


align_stack = operation("n", _align_stack)
lanes = operation("vv", lambda b, x: x)
mask = operation("mm", lambda b, x: x)
offset_by_lane = operation("vv", lambda b, x: b.add(x, ir.Constant(VECTOR, list(range(WIDTH)))))
add = operation("vvv", lambda b, x, y: b.add(x, y))
sub = operation("vvv", lambda b, x, y: b.sub(x, y))
mul = operation("vvv", lambda b, x, y: b.mul(x, y))
truncating_divide = operation("vvv", lambda b, x, y: b.sdiv(x, y))
high_word = operation("vvv", _high_word(signed=False))
signed_high_word = operation("vvv", _high_word(signed=True))
scale = operation("vvv", _scale)
bit_and = operation("vvv", lambda b, x, y: b.and_(x, y))
bit_or = operation("vvv", lambda b, x, y: b.or_(x, y))
xor = operation("vvv", lambda b, x, y: b.xor(x, y))
shift_left = operation("vvv", lambda b, x, y: b.shl(x, y))
shift_right = operation("vvv", lambda b, x, y: b.lshr(x, y))
least = operation("vvv", lambda b, x, y: b.select(b.icmp_signed("<", x, y), x, y))
greatest = operation("vvv", lambda b, x, y: b.select(b.icmp_signed(">", x, y), x, y))
most = operation("vi", lambda b, x: call(b, f"llvm.vector.reduce.smax.v{WIDTH}i64", WORD, x))

eq, ne, lt, le, gt, ge = map(_comparison, ("==", "!=", "<", "<=", ">", ">="))
below = _comparison("<", signed=False)
both = operation("mmm", lambda b, x, y: b.and_(x, y))
either = operation("mmm", lambda b, x, y: b.or_(x, y))
unless = operation("mmm", lambda b, x, y: b.and_(x, b.not_(y)))
select = operation("mxxx", lambda b, mask, x, y: b.select(_is_set(b, mask), x, y))
packed = operation("mi", _packed)
some = operation("mb", lambda b, mask: b.icmp_unsigned("!=", _packed(b, mask), WORD(0)))
how_many = operation("mi", lambda b, mask: b.ctpop(_packed(b, mask)))
lowest_bit = operation("ii", lambda b, bits: b.cttz(bits, ir.IntType(1)(0)))

load = operation("iiv", lambda b, to, offset: b.load(vector_at(b, to, offset), align=8))
store = operation("iivn", lambda b, to, offset, x: b.store(x, vector_at(b, to, offset), align=8))
peek = operation("iii", lambda b, to, offset: b.load(at(b, to, offset)))
poke = operation("iiin", lambda b, to, offset, x: b.store(x, at(b, to, offset)))
gather = operation("ivv", _gather)
scatter = operation("ivvn", _scatter)
