"""Tells whether games are likely to reach the states that have yet to be expanded."""

import numpy as np

from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array, jit
from oddsmith.ir.machine import PauseKind

_WALKS, _FEWEST_WALKS = 1000, 20
_END = int(PauseKind.END)


def is_frontier_near(graph: Graph, start: int) -> bool:
    """Whether one of some games from this state gets there, or too few end to tell.

    The games are the same on every machine.
    """
    rows = graph.rows
    arrays = (rows.pauses, rows.first, rows.degree, rows.targets, rows.chances)
    return bool(_walk(graph.pause_kinds, *arrays, start, 4 * len(graph) + 10**5))


@jit
def _walk(
    kinds: Array,
    pauses: Array,
    first: Array,
    degree: Array,
    targets: Array,
    chances: Array,
    start: int,
    steps: int,
) -> int:
    state, walks, seed = start, 0, np.uint64(1)
    for _ in range(steps):
        if not degree[state]:
            if kinds[pauses[state]] < _END:
                return 1
            if walks == _WALKS:
                break
            state, walks = start, walks + 1
            continue
        seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        edge, left = first[state], (seed >> np.uint64(11)) / 2**53
        while left >= chances[edge] and edge + 1 < first[state] + degree[state]:
            edge, left = edge + 1, left - chances[edge]
        state = targets[edge]
    return int(walks < _FEWEST_WALKS)
