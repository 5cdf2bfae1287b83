"""What a visit to a state adds to the one counter that is kept outside the states."""

import numpy as np

from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.ir.machine import PauseKind
from oddsmith.ir.passes.rewards import REWARD

_TOP, _BOTTOM = 3, 4  # among a state's words, after its pause, its params' end and one ticket


class NegativeRewardError(Exception):
    """Sums of both signs would lose their digits, so the counter must stay in the state."""


def rewards_of(graph: Graph, start: int = 0) -> Array:
    """For each state from this one on. Each may have been rounded three times.

    If the rules earn no reward, the counter is `turns`.
    """
    earning = [number for number, p in enumerate(graph.machine.pauses) if REWARD in p.params]
    pauses = graph.rows.pauses[start : len(graph)]
    if not earning:
        return 1.0 * (graph.pause_kinds[pauses] == PauseKind.TURN)
    rewards = np.zeros(len(pauses))
    if len(states := np.flatnonzero(np.isin(pauses, earning))):
        words = graph.words(start + states)
        rewards[states] = words[:, _TOP] / words[:, _BOTTOM]
    if (rewards < 0).any():
        raise NegativeRewardError
    return rewards
