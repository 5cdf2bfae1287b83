"""Compiles a `Program` to a Numba kernel. See docs/kernels.md.

`lower` turns the program into the typed form of `form`. From that, `simd` prints a kernel that
plays `WIDTH` trials side by side, and `scalar` prints one that plays a trial at a time.

A kernel never raises. It *bails out* of a trial that meets an error, a number beyond 62 bits or
anything else that it cannot settle, and the interpreter then plays that trial.
"""

from oddsmith.errors import OddsmithError

WIDTH = 8
ROOM = 2**62  # a kernel checks that its numbers lie from -ROOM to ROOM, where a wrap would show
MISSING = -(2**63)  # stands for the value of a key that a table does not have
SPARE_CELLS = 2 * WIDTH  # after a census's table: a cell for each lane not counted, then scratch

# A trial's status is 0 if it was played to its end. FIRST_SITE + n says that it stopped at site n.
BAILED_OUT, TOO_MANY_TURNS, FIRST_SITE = 1, 2, 3

# A kernel returns the index of the first trial that it could not finish, or one of these.
NEEDS_CAPACITY = -1  # a list outgrew its buffer
NEEDS_ORDER = -2  # a trial got a status while lane compaction had the trials out of order


class CannotCompileError(OddsmithError):
    """No kernel can be made of these rules."""


class MissingRuleError(CannotCompileError):
    """The rules use an operation that kernels have not been taught."""
