"""Numba kernels, written from a `Program`.

A kernel plays `WIDTH` trials side by side, one in each lane of a vector. A branch does not jump:
both sides run, and a mask says which lanes keep the result.

A kernel never raises. It marks a lane as in *doubt* when the lane meets an error, a number beyond
62 bits or anything else that it cannot settle, and the interpreter then plays that trial.
"""

WIDTH = 8
ROOM = 2**62  # a kernel checks that its numbers lie from -ROOM to ROOM, where a wrap would show
MOST_DRIFT = 2**60  # how far past that small, unchecked sums may take them in a whole trial
MISSING = -(2**63)  # marks an empty place in a table
DOUBT, TOO_MANY_TURNS, FIRST_LOOP = 1, 2, 3  # a lane's status, if it is not 0
NEEDS_CAPACITY = -1  # a kernel's result when a list outgrew its buffer
NEEDS_ORDER = -2  # and when a lane has a status while trials are parked, and so out of order
MT_WORDS = 624  # of MT19937, for numpy-legacy; a kernel keeps the position among them in one more
YARD_ROW = 3 * WIDTH  # the parked values of one cell, and then room for a whole vector of it
