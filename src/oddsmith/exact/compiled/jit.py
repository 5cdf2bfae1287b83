"""Compiles the functions that are the same for every game, and keeps them in the kernel cache.

They are plain Python until their first call, so with a warm cache Numba is never imported. They
take arrays, numbers and tuples of those, and return a whole number. They must not allocate or
raise: such code needs Numba's runtime, and could not be cached.
"""

import ctypes
import hashlib
import struct
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from oddsmith.codegen.compiler import compiled

Array: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)

_MODULE = '''"""Written by Oddsmith for a source with the digest {digest}."""

import numpy as np
from numba import carray

import {module} as module
from oddsmith.exact.compiled.intrinsics import pointer, register

register()
function = module.{name}.__wrapped__


def play(address):
    words = carray(pointer(address), {words}, np.int64)
    floats = carray(pointer(address), {words}, np.float64)
    return function({arguments})
'''

unregistered: list[Callable[..., Any]] = []  # the functions that Numba has yet to be told of


def helper(function: _Function) -> _Function:
    """For a function that is compiled into its callers, which must be in the same file."""
    unregistered.append(function)
    return function


def jit(function: _Function) -> _Function:
    """For a function that Python calls, always with arguments of the same types."""
    loaded: list[tuple[Any, struct.Struct]] = []

    @wraps(helper(function))
    def call(*arguments: Any) -> int:
        words = _words(arguments, [])
        if not loaded:
            text = _source(function, arguments, len(words))
            layout = struct.Struct("".join("d" if isinstance(w, float) else "q" for w in words))
            loaded.append((_PROTOTYPE(compiled(text).address), layout))
        code, layout = loaded[0]
        return int(code(layout.pack(*words)))

    return cast(_Function, call)


def uncompiled(function: _Function) -> _Function:
    """A `jit` function as plain Python, for arrays too small to repay compiling it."""

    def call(*arguments: Any) -> Any:
        views = (a.data if isinstance(a, np.ndarray) else a for a in arguments)
        return function.__wrapped__(*views)  # type: ignore[attr-defined]

    return cast(_Function, call)


def call_game(frame: tuple[int, ...], source: Any, drawn: Any, target: Any) -> int:
    """Calls a game's function. The frame has its address and its first arguments."""
    raise NotImplementedError("only compiled code can call this")


def prefetch(address: int) -> None:
    """Asks for the memory at this address to be brought into the processor's cache."""


def _words(values: tuple[Any, ...], words: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, np.ndarray):
            words += (value.ctypes.data, *value.shape)
        elif isinstance(value, tuple):
            _words(value, words)
        else:
            words.append(value)
    return words


def _source(function: Callable[..., Any], arguments: tuple[Any, ...], words: int) -> str:
    """The digest covers the function's file and the numbers that it imports."""
    module, numbers = sys.modules[function.__module__], count()
    paths = (Path(module.__file__ or ""), Path(__file__).with_name("intrinsics.py"))
    constants = {name: x for name, x in vars(module).items() if isinstance(x, int | float)}
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, paths)) + repr(constants).encode())
    return _MODULE.format(
        digest=digest.hexdigest(),
        module=module.__name__,
        name=function.__name__,
        words=words,
        arguments=", ".join(_rebuilt(argument, numbers) for argument in arguments),
    )


def _rebuilt(value: Any, numbers: Iterator[int]) -> str:
    """The code that makes the value again from its words."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        address, shape = next(numbers), "".join(f"words[{next(numbers)}], " for _ in value.shape)
        return f"carray(pointer(words[{address}]), ({shape}), np.{value.dtype.name})"
    if isinstance(value, tuple):
        kind = "" if type(value) is tuple else f"module.{type(value).__name__}"
        return f"{kind}({''.join(_rebuilt(item, numbers) + ', ' for item in value)})"
    return f"{'floats' if isinstance(value, float) else 'words'}[{next(numbers)}]"
