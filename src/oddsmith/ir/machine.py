"""A game as a machine that runs without chance from one pause to the next.

A pause is a draw, a choice, the start of a turn or the end of the game. A pause, with the values of
its `params` and `kept` variables, is a state of the compiled solver's model.
"""

from dataclasses import dataclass
from enum import IntEnum

from oddsmith.caching import cached_property
from oddsmith.ir.nodes import Block, Var, assigned_in
from oddsmith.ir.types import WHOLE

RESUME = Var(WHOLE, "#resume")  # the number of the pause to go on from; 0 while the rules run
PAUSE = Var(WHOLE, "#pause")  # the number of the pause that they reach
TICKET = Var(WHOLE, "#ticket")
OPTIONS, SIDE = Var(WHOLE, "#options"), Var(WHOLE, "#side")


class PauseKind(IntEnum):
    """How the ways on from a pause are found. TICKET counts them from 1."""

    START = 0
    TURN = 1  # TICKET is 0 to play the turn, and 1 to end the game as it stands
    UNIFORM = 2  # the first param is the number of equally likely tickets; a second is a reward
    WEIGHTED = 3  # the param is the list of the tickets' weights
    CHANCE = 4  # the param is the chance that the drawn variable is true
    TABLE = 5  # the fraction solver works out the block, once for each value of the params
    CHOICE = 6  # the params are the number of tickets that a player chooses from, and the side
    END = 7
    LOST = 8  # to an error, an endless loop or a cut tail; the rules never pause here


@dataclass(frozen=True)
class Pause:
    kind: PauseKind
    params: tuple[Var, ...] = ()
    drawn: tuple[Var, ...] = ()  # what is given to the rules when they go on
    block: Block = ()  # sets `drawn` from `params`, or fails as the game would
    kept: frozenset[str] = frozenset()  # the other variables that are still to be read


@dataclass(frozen=True)
class Machine:
    body: Block  # has no draws; it goes on from RESUME, and sets PAUSE
    pauses: tuple[Pause, ...]  # the first is the start
    summaries: dict[str, tuple[str, int]]  # for a variable, the pool and which summary it holds

    @property
    def has_reals(self) -> bool:
        return any(var.type.holds_reals for var in self.variables)

    @cached_property
    def variables(self) -> tuple[Var, ...]:
        """Those that outlast a pause, in the order of a state's words. Params come first."""
        params = {var.name: var for pause in self.pauses for var in pause.params}
        drawn = {var.name: var for pause in self.pauses for var in pause.drawn}
        kept = frozenset().union(*(pause.kept for pause in self.pauses))
        others = {name: var for name, var in assigned_in(self.body).items() if name in kept}
        return tuple((params | others | drawn).values())
