"""The versions that stored results carry."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from oddsmith import __version__

RAW_FORMAT = 2  # the newest; a file has the oldest that can describe its game
STRATEGY_FORMAT = 1
METHODS = 2  # rises when intervals, tests of agreement or the solver's methods improve


@cache
def software() -> dict[str, str]:
    libraries = ("numpy", "numba", "pyarrow", "scipy", "python-flint")
    ours = {"oddsmith": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in libraries}


@cache
def code_version(*packages: str) -> str:
    """Snakemake does not track imported modules, so their content is part of each fingerprint."""
    digest, root = hashlib.sha256(), Path(__file__).parents[2]
    for path in sorted(path for name in packages for path in (root / name).rglob("*.*")):
        if "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()
