# mypy: allow-untyped-decorators
"""MT19937 and the draws of NumPy's RandomState, for `rng: numpy-legacy`.

The state at an address is the generator's words, and then the position among them.
"""

from numba import njit

from oddsmith.codegen.runtime import instructions as v
from oddsmith.codegen.runtime.memory import MT_WORDS
from oddsmith.codegen.runtime.routines import inlined

_MIDDLE = 397


@inlined
def _renew(address: int, at: int, following: int, ahead: int) -> None:
    y = (v.peek(address, at) & 0x80000000) | (v.peek(address, following) & 0x7FFFFFFF)
    v.poke(address, at, v.peek(address, ahead) ^ (y >> 1) ^ (0x9908B0DF & -(y & 1)))


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _twist(address: int) -> None:
    """In three parts, so that no index wraps round inside a loop and LLVM can use vectors."""
    for i in range(MT_WORDS - _MIDDLE):
        _renew(address, i, i + 1, i + _MIDDLE)
    for i in range(MT_WORDS - _MIDDLE, MT_WORDS - 1):
        _renew(address, i, i + 1, i + _MIDDLE - MT_WORDS)
    _renew(address, v.word(MT_WORDS - 1), v.word(0), v.word(_MIDDLE - 1))


@inlined
def _next(address: int) -> int:
    """The next 32 bits."""
    position = v.peek(address, MT_WORDS)
    if position == MT_WORDS:
        _twist(address)
        position = 0
    v.poke(address, MT_WORDS, position + 1)
    y = v.peek(address, position)
    y ^= y >> 11
    y ^= (y << 7) & 0x9D2C5680
    y ^= (y << 15) & 0xEFC60000
    return int(y ^ (y >> 18))


@inlined
def word(address: int) -> int:
    """`rand()` as a 64-bit word."""
    return int(v.shift_left(((_next(address) >> 5) << 26) + (_next(address) >> 6), 11))


@inlined
def below(address: int, n: int) -> int:
    """`randint(0, n)`: masked rejection, on 32 bits where they are enough."""
    if n <= 1:
        return 0
    bits = v.shift_right(-1, v.leading_zeros(n - 1))
    while True:
        drawn = _next(address)
        if bits > 0xFFFFFFFF:
            drawn = ((drawn & 0x7FFFFFFF) << 32) | _next(address)
        if drawn & bits < n:
            return int(drawn & bits)
