"""The instructions that kernels are written in. Most work on vectors and on single words alike."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

from oddsmith.codegen import WIDTH
from oddsmith.codegen.runtime.intrinsics import (
    INDEX,
    LOW_HALF,
    VECTOR,
    WORD,
    as_mask,
    at,
    call,
    each,
    instruction,
    is_vector,
    like,
    vector_at,
)

_on_vectors = partial(instruction, vectors_only=True)


def _comparison(operator: str, signed: bool = True) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.icmp_signed if signed else builder.icmp_unsigned
        return as_mask(builder, compare(operator, a, b))

    return instruction("wwm", emit)


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, like(mask, 0))


def _select(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    return builder.select(_is_set(builder, mask), yes, no)


def _packed(builder: Any, mask: Any) -> Any:
    """A bit for each lane."""
    bits = _is_set(builder, mask)
    return builder.zext(builder.bitcast(bits, ir.IntType(WIDTH)) if is_vector(mask) else bits, WORD)


def _most(builder: Any, words: Any) -> Any:
    name = f"llvm.vector.reduce.smax.v{WIDTH}i64"
    return call(builder, name, WORD, words) if is_vector(words) else words


def _high_word(signed: bool) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        wide = ir.VectorType(ir.IntType(128), WIDTH) if is_vector(a) else ir.IntType(128)
        widen = builder.sext if signed else builder.zext
        product = builder.mul(widen(a, wide), widen(b, wide))
        return builder.trunc(builder.lshr(product, widen(like(a, 64), wide)), a.type)

    return emit


def _scale(builder: Any, word: Any, n: Any) -> Any:
    """floor(word * n / 2**64) for n below 2**32, from the 32-bit multiplies that vectors have."""
    low_half, half = like(n, LOW_HALF), like(n, 32)
    n = builder.and_(n, low_half)
    low = builder.lshr(builder.mul(builder.and_(word, low_half), n), half)
    return builder.lshr(builder.add(builder.mul(builder.lshr(word, half), n), low), half)


def _gather(builder: Any, address: Any, offsets: Any) -> Any:
    if not is_vector(offsets):
        return builder.load(at(builder, address, offsets))
    result = each(0)
    for lane in map(INDEX, range(WIDTH)):
        word = builder.load(at(builder, address, builder.extract_element(offsets, lane)))
        result = builder.insert_element(result, word, lane)
    return result


def _scatter(builder: Any, address: Any, offsets: Any, values: Any) -> None:
    for lane in map(INDEX, range(WIDTH)):
        pointer = at(builder, address, builder.extract_element(offsets, lane))
        builder.store(builder.extract_element(values, lane), pointer)


def _load_as(builder: Any, width: Any, address: Any, offset: Any) -> Any:
    return builder.load((vector_at if is_vector(width) else at)(builder, address, offset), align=8)


def _store(builder: Any, address: Any, offset: Any, value: Any) -> None:
    builder.store(value, (vector_at if is_vector(value) else at)(builder, address, offset), align=8)


def _first_status(builder: Any, status: Any, stops: Any, new: Any) -> Any:
    """A trial keeps the first status that it gets."""
    has_none = builder.icmp_signed("==", status, like(status, 0))
    return builder.select(has_none, builder.and_(stops, new), status)


def _align_stack(builder: Any) -> None:
    """Else a vector set aside on the stack may straddle two pages, and halve a kernel's speed."""
    builder.function.attributes.add("nounwind")  # without one, llvmlite leaves out the next
    builder.function.attributes.alignstack = 8 * WIDTH


word = instruction("ww", lambda b, x: x)
flag = instruction("mm", lambda b, x: x)
as_wide_as = instruction("www", lambda b, width, x: x)
never = instruction("wm", lambda b, width: like(width, 0))
add = instruction("www", lambda b, x, y: b.add(x, y))
sub = instruction("www", lambda b, x, y: b.sub(x, y))
mul = instruction("www", lambda b, x, y: b.mul(x, y))
truncating_divide = instruction("www", lambda b, x, y: b.sdiv(x, y))
high_word = instruction("www", _high_word(signed=False))
signed_high_word = instruction("www", _high_word(signed=True))
scale = instruction("www", _scale)
bit_and = instruction("www", lambda b, x, y: b.and_(x, y))
bit_or = instruction("www", lambda b, x, y: b.or_(x, y))
xor = instruction("www", lambda b, x, y: b.xor(x, y))
shift_left = instruction("www", lambda b, x, y: b.shl(x, y))
shift_right = instruction("www", lambda b, x, y: b.lshr(x, y))
rotate_left = instruction(
    "www", lambda b, x, y: b.or_(b.shl(x, y), b.lshr(x, b.sub(like(y, 64), y)))
)
least = instruction("www", lambda b, x, y: b.select(b.icmp_signed("<", x, y), x, y))
greatest = instruction("www", lambda b, x, y: b.select(b.icmp_signed(">", x, y), x, y))
most = instruction("wi", _most)
lowest_bit = instruction("ii", lambda b, bits: b.cttz(bits, ir.IntType(1)(0)))
leading_zeros = instruction("ii", lambda b, bits: b.ctlz(bits, ir.IntType(1)(0)))

eq, ne, lt, le, gt, ge = map(_comparison, ("==", "!=", "<", "<=", ">", ">="))
below = _comparison("<", signed=False)
both = instruction("mmm", lambda b, x, y: b.and_(x, y))
either = instruction("mmm", lambda b, x, y: b.or_(x, y))
unless = instruction("mmm", lambda b, x, y: b.and_(x, b.not_(y)))
select = instruction("mwww", _select)
select_flag = instruction("mmmm", _select)
keep = instruction("mww", lambda b, mask, x: b.and_(mask, x))
some = instruction("mb", lambda b, mask: b.icmp_unsigned("!=", _packed(b, mask), WORD(0)))
first_status = instruction("wmww", _first_status)

peek = instruction("iww", _gather)
fetch = instruction("iwww", lambda b, address, x, y: _gather(b, address, b.add(x, y)))
load_as = instruction("wiiw", _load_as)
poke = instruction("iiwn", _store)

align_stack = instruction("n", _align_stack)
lanes = _on_vectors("ww", lambda b, x: x)
mask = _on_vectors("mm", lambda b, x: x)
offset_by_lane = _on_vectors("ww", lambda b, x: b.add(x, ir.Constant(VECTOR, list(range(WIDTH)))))
packed = _on_vectors("mi", _packed)
how_many = _on_vectors("mi", lambda b, mask: b.ctpop(_packed(b, mask)))
load = _on_vectors("iiw", lambda b, address, offset: _load_as(b, each(0), address, offset))
store = _on_vectors("iiwn", _store)
scatter = _on_vectors("iwwn", _scatter)
