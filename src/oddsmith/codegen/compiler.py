"""Compiles a kernel's source with Numba, and keeps the machine code in the user's cache folder.

The cache holds plain object files, which LLVM loads by itself. Numba's own cache would have every
process import and set up Numba, which takes as long as playing 10**8 short trials.
"""

import ctypes
import hashlib
import os
import threading
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import llvmlite.binding as llvm

from oddsmith.codegen import CannotCompileError
from oddsmith.codegen.printer import ARGUMENTS

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(ARGUMENTS))
_ENTRY = "oddsmith_play"
_DIGEST_BYTES = hashlib.sha256().digest_size
_LOCK = threading.Lock()


class MachineCode:
    """A kernel that can be called with `ARGUMENTS`. The call releases the GIL."""

    def __init__(self, address: int, owner: object) -> None:
        self.address = address  # for compiled callers, whose functions may take other arguments
        self._function = _PROTOTYPE(address)
        self._owner = owner  # of the memory that the code is in

    def __call__(self, *arguments: int) -> int:
        return int(self._function(*arguments))


def cache_folder() -> Path:
    """Not in the project: a results folder from someone else must not bring machine code along."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("ODDSMITH_CACHE") or Path(home, "oddsmith")) / "kernels"


def compiled(text: str) -> MachineCode:
    with _LOCK:
        return _remembered(text)


def compile_or_load(text: str) -> MachineCode:
    """A cache that is full, read-only or damaged only costs the time to compile."""
    source, binary = _path(text, ".py"), _path(text, ".bin")
    if (code := _read(binary)) is not None:
        return _load(code)
    function = _compile(text, source)
    module = llvm.parse_assembly(function.inspect_llvm())
    if _calls_outside(module):
        _prune(module, function.native_name)
    if _calls_outside(module):  # it could not be loaded without Numba
        return MachineCode(function.address, function)
    module.get_function(function.native_name).name = _ENTRY
    code = _machine().emit_object(module)
    with suppress(OSError):
        _write(source, text.encode())
        _write(binary, hashlib.sha256(code).digest() + code)
    return _load(code)


_remembered = cache(compile_or_load)


def is_cached(text: str) -> bool:
    return os.path.exists(_path(text, ".bin"))


def _path(text: str, suffix: str) -> Path:
    name = hashlib.sha256(_surroundings() + f"{processor()}{text}".encode()).hexdigest()[:24]
    return cache_folder() / f"{name}{suffix}"


def _compile(text: str, path: Path) -> Any:
    import numba  # only now, as a kernel from the cache does not need it

    names: dict[str, Any] = {"__name__": __name__}
    exec(compile(text, path, "exec"), names)
    signature = numba.int64(*[numba.int64] * names["play"].__code__.co_argcount)
    try:
        return numba.cfunc(signature, error_model="numpy")(names["play"])
    except RecursionError:
        raise CannotCompileError(
            "the rules have more branches than Numba can follow. Look values up in a table."
        ) from None


def _prune(module: Any, entry: str) -> None:
    """Optimize the module as a whole, which drops the counting of references to borrowed arrays."""
    for function in module.functions:
        if not function.is_declaration and function.name != entry:
            function.linkage = "internal"
    passes = llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(2))
    passes.getModulePassManager().run(module, passes)


def _calls_outside(module: Any) -> bool:
    symbols = (*module.functions, *module.global_variables)
    return any(s.is_declaration and not s.name.startswith("llvm.") for s in symbols)


def processor() -> dict[str, str]:
    """This one, unless Numba's settings name another, such as NUMBA_CPU_NAME=generic."""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return {"cpu": name, "features": os.environ.get("NUMBA_CPU_FEATURES", "")}
    return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(**processor(), opt=3, jit=True)


def _load(code: bytes) -> MachineCode:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return MachineCode(engine.get_function_address(_ENTRY), engine)


@cache
def _surroundings() -> bytes:
    """All that decides the machine code besides the source and the processor."""
    package = Path(__file__).parent
    paths = [Path(__file__), package / "__init__.py", *sorted(package.glob("runtime/*.py"))]
    paths += [package.parent / "ir" / f"{name}.py" for name in ("elementary", "variates", "reals")]
    tools = version("numba"), version("llvmlite"), llvm.get_process_triple()
    return b"".join(path.read_bytes() for path in paths) + repr(tools).encode()


def _read(path: Path) -> bytes | None:
    """The code, if it is there and matches the digest before it."""
    with suppress(OSError):
        saved = path.read_bytes()
        digest, code = saved[:_DIGEST_BYTES], saved[_DIGEST_BYTES:]
        if hashlib.sha256(code).digest() == digest:
            return code
    return None


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{uuid4().hex}")
    partial.write_bytes(content)
    partial.replace(path)
