# mypy: allow-untyped-decorators
"""Teaches Numba the functions of `jit`. It is imported only when one has to be compiled."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from oddsmith.exact.compiled import jit

_OPTIONS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_BYTES = ir.IntType(8).as_pointer()


def register() -> None:
    while jit.unregistered:
        register_jitable(**_OPTIONS)(jit.unregistered.pop())


@intrinsic
def pointer(context: Any, address: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], _BYTES)

    return types.voidptr(types.int64), lower


@intrinsic
def _call(context: Any, frame: Any, source: Any, drawn: Any, target: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, *words = (builder.extract_value(values[0], at) for at in range(len(frame)))
        words += values[1:]
        kind = ir.FunctionType(address.type, [address.type] * len(words))
        return builder.call(builder.inttoptr(address, kind.as_pointer()), words)

    return types.int64(frame, types.int64, types.int64, types.int64), lower


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        small = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, small, small, small])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        builder.call(fetch, [builder.inttoptr(values[0], _BYTES), small(0), small(3), small(1)])
        return context.get_dummy_value()

    return types.none(types.int64), lower


@overload(jit.call_game, jit_options=_OPTIONS, strict=False)
def _call_game(frame: Any, source: Any, drawn: Any, target: Any) -> Any:
    return lambda frame, source, drawn, target: _call(frame, source, drawn, target)


@overload(jit.prefetch, jit_options=_OPTIONS, strict=False)
def _prefetch_address(address: Any) -> Any:
    return lambda address: _prefetch(address)
