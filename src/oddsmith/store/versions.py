"""The versions that stored results carry."""

import platform
from functools import cache
from importlib.metadata import version

from oddsmith import __version__

RAW_FORMAT = 1
METHODS = 1  # rises when intervals, tests of agreement or the solver's methods improve


@cache
def software() -> dict[str, str]:
    libraries = ("numpy", "numba", "pyarrow", "scipy", "python-flint")
    ours = {"oddsmith": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in libraries}
