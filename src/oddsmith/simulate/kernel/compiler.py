"""Compiles a kernel's source with Numba, and keeps the machine code in the user's cache folder."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import cast
from uuid import uuid4

import numba

from oddsmith.simulate.kernel.source import ARGUMENTS

Kernel = Callable[..., int]
_SIGNATURE = numba.int64(*[numba.int64] * len(ARGUMENTS))
_LOCK = threading.Lock()


def cache_folder() -> Path:
    """Not in the project: a results folder from someone else must not bring machine code along."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("ODDSMITH_CACHE") or Path(home, "oddsmith")) / "kernels"


def compiled(text: str) -> Kernel:
    with _LOCK:
        return _compile(text)


@cache
def _library() -> bytes:
    """The code that is compiled into every kernel, which Numba's own cache does not track."""
    names = ("__init__.py", "intrinsics.py", "lanes.py", "philox.py", "routines.py")
    return b"".join(Path(__file__).with_name(name).read_bytes() for name in names)


@cache
def _compile(text: str) -> Kernel:
    name = f"oddsmith_kernel_{hashlib.sha256(_library() + text.encode()).hexdigest()[:24]}"
    path = cache_folder() / f"{name}.py"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(text, path, "exec"), vars(module))
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{uuid4().hex}")
            partial.write_text(text)
            partial.replace(path)
        return cast(Kernel, numba.njit(_SIGNATURE, cache=True, **options)(module.play))
    except Exception:  # a cache that is full, read-only or damaged only costs the time to compile
        return cast(Kernel, numba.njit(_SIGNATURE, **options)(module.play))
