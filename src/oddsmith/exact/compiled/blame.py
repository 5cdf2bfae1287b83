"""Names the variables that make a model's states many."""

from collections import defaultdict

import numpy as np

from oddsmith.exact.compiled.graph import Graph
from oddsmith.ir.types import Value

_SAMPLE = 4000
_MOST_NAMED = 4


def blame(graph: Graph) -> str:
    """A sentence to follow the refusal, from evenly spaced states; empty if it has no culprit."""
    spaced = np.unique(np.linspace(0, len(graph) - 1, _SAMPLE).astype(int)).tolist()
    seen: dict[str, set[Value]] = defaultdict(set)
    for state in spaced:
        if graph.rows.pauses[state] < graph.tables.lost_pause:
            for name, value in graph.values(state).items():
                seen[graph.machine.summaries.get(name, (name,))[0]].add(value)
    # The compiler's own variables have names that a user cannot write.
    counts = sorted(((-len(v), n) for n, v in seen.items() if n.isidentifier() and len(v) > 1))
    named = [f"{name} ({-count:,} values or more)" for count, name in counts[:_MOST_NAMED]]
    if len(counts) > _MOST_NAMED:
        named.append(f"{len(counts) - _MOST_NAMED} more")
    if not named:
        return ""
    listed = named[0] if len(named) == 1 else f"{', '.join(named[:-1])} and {named[-1]}"
    return f". The states differ most in {listed}"
