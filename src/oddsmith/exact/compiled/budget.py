"""What compiled work costs, in the units of the fraction solver."""

import sys
import time

from oddsmith.exact.attempt import TooBigError
from oddsmith.limits import Limits

# A compiled state takes about a sixteenth of the memory of one in the fraction solver.
STATES_PER_UNIT = 16
TRANSITIONS_PER_STATE = 12
FACTOR_BYTES_PER_STATE = 250  # the room for a direct method
# How many of each take as long as one unit of work.
RESULTS_PER_UNIT = 40  # results of draws, and words of their keys
PRODUCTS_PER_UNIT = 700  # of a chance and a weight
_QUIET_SECONDS, _QUIET_WORK = 5, 300_000  # with less work, the time went on compiling


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits, self.work = limits, 0.0
        self.most_states = min(STATES_PER_UNIT * limits.solver_states, 2**30)
        self._allowed = float(limits.solver_work)
        self.is_tentative = False  # whether the model in hand may prove too small a part
        self._reported = time.monotonic()

    @property
    def left(self) -> float:
        return self._allowed - self.work

    def allow(self, work: float) -> None:
        """Leave room for this much more. The limit is there to end what may never succeed."""
        self._allowed = max(self._allowed, self.work + work)

    def spend(self, work: float, doing: str) -> None:
        """Charge the work. A long solve also says what it is doing, every few seconds."""
        self.work += work
        if self.left < 0:
            self.work = self._allowed  # Refused work, whose price may be infinite, is not done.
            most = f"{self.limits.solver_work:,}"
            raise TooBigError(f"it needs more than {most} units of work (limits.solver_work)")
        if self.work > _QUIET_WORK and time.monotonic() > self._reported + _QUIET_SECONDS:
            self._reported = time.monotonic()
            share = self.work / self._allowed
            print(f"Solving: {doing}, {share:.0%} of limits.solver_work used", file=sys.stderr)

    def hold(self, states: float, transitions: float = 0, key_words: float = 0) -> None:
        """Check that a model of this size may be held."""
        for amount, per_state, what in (
            (states, 1, "states"),
            (transitions, TRANSITIONS_PER_STATE, "transitions"),
            (8 * key_words, 64, "bytes for its states"),
        ):
            if amount > (most := per_state * self.most_states):
                raise TooManyStatesError(
                    f"it needs more than {most:,} {what} "
                    f"({per_state * STATES_PER_UNIT:,} times limits.solver_states)"
                )


class TooManyStatesError(TooBigError):
    """The model does not fit in the memory that the limits allow."""
