"""The settings of the process that hold while any thread solves."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import flint

from oddsmith.exact.weights import PRECISION
from oddsmith.process import SharedScope


@contextmanager
def _solver_settings() -> Iterator[None]:
    """Sets FLINT's precision, and stops the collector, which would scan the states in vain."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with flint.ctx.workprec(PRECISION):
            yield
    finally:
        if was_collecting:
            gc.enable()


while_solving = SharedScope(_solver_settings)
