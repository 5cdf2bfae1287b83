"""The instructions on reals, made by running the definitions of `ir/reals.py` on LLVM's values.

A kernel holds a real as the word of its bits. No instruction has a fast-math flag, so LLVM neither
fuses nor reorders them.
"""

import operator
from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any

from llvmlite import ir

from oddsmith.codegen import ROOM, WIDTH
from oddsmith.codegen.form import REAL_FUNCTIONS
from oddsmith.codegen.runtime.intrinsics import as_mask, call, instruction, is_vector, like
from oddsmith.ir.floats import Floats, Real, Test, bits_of

_MANTISSA_BITS, _BIAS = 52, 1023
_ONE, _TWO_TO_52 = bits_of(1.0), bits_of(2.0**52)


class _Value:
    """One of LLVM's floats or truths, or a vector of them, with Python's operators."""

    def __init__(self, floats: "_LlvmFloats", value: Any) -> None:
        self.floats, self.value = floats, value

    def _binary(self, name: str, other: Real, is_reflected: bool = False) -> "_Value":
        operands = [self.value, self.floats.raw(other)][:: -1 if is_reflected else 1]
        return _Value(self.floats, getattr(self.floats.builder, name)(*operands))

    def _compared(self, relation: str, other: Real) -> "_Value":
        floats = self.floats
        return _Value(floats, floats.builder.fcmp_ordered(relation, self.value, floats.raw(other)))

    __add__ = __radd__ = partialmethod(_binary, "fadd")
    __mul__ = __rmul__ = partialmethod(_binary, "fmul")
    __sub__ = partialmethod(_binary, "fsub")
    __rsub__ = partialmethod(_binary, "fsub", is_reflected=True)
    __truediv__ = partialmethod(_binary, "fdiv")
    __rtruediv__ = partialmethod(_binary, "fdiv", is_reflected=True)
    __and__ = partialmethod(_binary, "and_")
    __or__ = partialmethod(_binary, "or_")
    __lt__ = partialmethod(_compared, "<")
    __le__ = partialmethod(_compared, "<=")
    __gt__ = partialmethod(_compared, ">")
    __ge__ = partialmethod(_compared, ">=")
    __eq__ = partialmethod(_compared, "==")  # type: ignore[assignment]

    def __abs__(self) -> "_Value":
        return self.floats.intrinsic("fabs", self)


class _LlvmFloats(Floats):
    """Its values are vectors if `word` is one."""

    def __init__(self, builder: Any, word: Any) -> None:
        self.builder, self._word = builder, word
        self.type = ir.VectorType(ir.DoubleType(), WIDTH) if is_vector(word) else ir.DoubleType()

    def raw(self, x: Real) -> Any:
        if isinstance(x, _Value):
            return x.value
        return ir.Constant(self.type, [float(x)] * WIDTH if is_vector(self._word) else float(x))

    def real(self, word: Any) -> _Value:
        return _Value(self, self.builder.bitcast(word, self.type))

    def bits(self, x: Real) -> Any:
        return self.builder.bitcast(self.raw(x), self._word.type)

    def _each(self, number: int) -> Any:
        return like(self._word, number)

    def intrinsic(self, name: str, x: Real) -> _Value:
        suffix = f"v{WIDTH}f64" if is_vector(self._word) else "f64"
        return _Value(self, call(self.builder, f"llvm.{name}.{suffix}", self.type, self.raw(x)))

    def _any(self, test: Test) -> Any:
        if not is_vector(self._word):
            return test.value
        packed = self.builder.bitcast(test.value, ir.IntType(WIDTH))
        return self.builder.icmp_unsigned("!=", packed, packed.type(0))

    def _merged(self, *ways: tuple[Real, Any]) -> Any:
        phi = self.builder.phi(self.type)
        for value, block in ways:
            phi.add_incoming(self.raw(value), block)
        return phi

    def select(self, test: Test, yes: Real, no: Real) -> Real:
        return _Value(self, self.builder.select(test.value, self.raw(yes), self.raw(no)))

    def rarely(self, test: Test, yes: Callable[[], Real], no: Real) -> Real:
        is_needed, before = self._any(test), self.builder.block
        with self.builder.if_then(is_needed, likely=False):
            chosen, inside = self.select(test, yes(), no), self.builder.block
        return _Value(self, self._merged((no, before), (chosen, inside)))

    def sqrt(self, x: Real) -> Real:
        return self.intrinsic("sqrt", x)

    def split(self, x: Real) -> tuple[Real, Real]:
        b, bits = self.builder, self.bits(x)
        mantissa = b.or_(b.and_(bits, self._each(2**_MANTISSA_BITS - 1)), self._each(_ONE))
        exponent = b.or_(b.lshr(bits, self._each(_MANTISSA_BITS)), self._each(_TWO_TO_52))
        return self.real(mantissa), operator.sub(self.real(exponent), 2.0**52 + _BIAS)

    def power_of_two(self, exponent: Real) -> Real:
        biased = self.bits(exponent + (2.0**52 + _BIAS))  # which leaves it in the lowest bits
        return self.real(self.builder.shl(biased, self._each(_MANTISSA_BITS)))

    def repeat(
        self, test: Callable[..., Test], step: Callable[..., tuple[Real, ...]], *state: Real
    ) -> tuple[Real, ...]:
        b, before = self.builder, self.builder.block
        head, body, end = (b.append_basic_block(name) for name in ("head", "body", "end"))
        b.branch(head)
        b.position_at_end(head)
        values = tuple(_Value(self, self._merged((start, before))) for start in state)
        is_going = test(*values)
        b.cbranch(self._any(is_going), body, end)
        b.position_at_end(body)
        for old, new in zip(values, step(*values), strict=True):
            old.value.add_incoming(self.select(is_going, new, old).value, b.block)
        b.branch(head)
        b.position_at_end(end)
        return values


def _on_reals(compute: Callable[..., Real], builder: Any, *words: Any) -> Any:
    f = _LlvmFloats(builder, words[0])
    result = compute(f, *map(f.real, words))
    return f.bits(result) if result.value.type == f.type else as_mask(builder, result.value)


def _from_whole(builder: Any, word: Any) -> Any:
    f = _LlvmFloats(builder, word)
    return builder.bitcast(builder.sitofp(word, f.type), word.type)


def _to_whole(builder: Any, word: Any) -> Any:
    """LLVM's conversion has no value out of range, so there this gives 0."""
    f = _LlvmFloats(builder, word)
    x = f.real(word)
    return builder.fptosi(f.select(operator.lt(abs(x), float(ROOM)), x, 0.0).value, word.type)


def _unit(builder: Any, word: Any) -> Any:
    """As `reals.unit`. The top 52 bits become the fraction of a number from 1 to 2."""
    f = _LlvmFloats(builder, word)
    from_one = f.real(builder.or_(builder.lshr(word, like(word, 12)), like(word, _ONE)))
    return f.bits(operator.sub(from_one, 1 - 2.0**-53))


def _threshold(builder: Any, word: Any) -> Any:
    """ceil(chance * 2**64) for a chance from 0 up to 1, and else 1."""
    f = _LlvmFloats(builder, word)
    chance: Real = f.real(word)
    scaled = f.select((chance >= 0.0) & (chance < 1.0), chance * 2.0**64, 1.0)
    floor = builder.fptoui(scaled.value, word.type)
    has_fraction = scaled > _Value(f, builder.uitofp(floor, f.type))
    return builder.add(floor, builder.zext(has_fraction.value, word.type))


real_of_whole = instruction("ww", _from_whole)
whole_of_real = instruction("ww", _to_whole)
unit = instruction("ww", _unit)
threshold = instruction("ww", _threshold)
real_lt = instruction("wwm", partial(_on_reals, lambda f, a, b: a < b))
real_le = instruction("wwm", partial(_on_reals, lambda f, a, b: a <= b))
real_within = instruction("wwm", partial(_on_reals, lambda f, x, bound: abs(x) < bound))
globals().update(
    (name, instruction("w" * (function.arity + 1), partial(_on_reals, function.compute)))
    for name, function in REAL_FUNCTIONS.items()
)
