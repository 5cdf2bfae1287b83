"""Tarjan's strongly connected components, without recursion."""

import numpy as np

from oddsmith.exact.compiled.jit import Array, helper, jit, uncompiled

_FINISHED = 2**31 - 1


def components(
    first: Array, degree: Array, targets: Array, count: int, is_small: bool = False
) -> tuple[Array, Array]:
    """The states in topological order of their components, and where each component starts.

    Within a component they are in reverse postorder, so that few transitions lead backwards. The
    last start is the number of states.
    """
    order, starts = np.empty(count, np.int32), np.empty(count + 1, np.int32)
    low, waiting = np.zeros(count, np.int32), np.empty(count, np.int32)
    path = np.empty((count, 4), np.int32)
    search = uncompiled(_search) if is_small else _search
    return order, starts[search(first, degree, targets, order, starts, low, waiting, path) :]


@helper
def _peel(first: Array, degree: Array, targets: Array, order: Array, low: Array) -> int:
    """Orders and finishes the states that no cycle leads to, and gives their number.

    Kahn's breadth-first order is much kinder to the processor's cache than a depth-first one.
    """
    for state in range(len(order)):
        for edge in range(first[state], first[state] + degree[state]):
            low[targets[edge]] += 0 if targets[edge] == state else 1
    peeled = 0
    for state in range(len(order)):
        if low[state] == 0:
            order[peeled] = state
            peeled += 1
    for at in range(len(order)):
        if at == peeled:
            break
        source = order[at]
        for edge in range(first[source], first[source] + degree[source]):
            target = targets[edge]
            if target != source:
                low[target] -= 1
                if low[target] == 0:
                    order[peeled] = target
                    peeled += 1
    for state in range(len(order)):
        low[state] = 0 if low[state] else _FINISHED
    return peeled


@jit
def _search(
    first: Array,
    degree: Array,
    targets: Array,
    order: Array,
    starts: Array,
    low: Array,  # 0 until the state is seen
    waiting: Array,  # the states that are done, but whose component is not
    path: Array,  # rows of a state, its next transition, its index, and the waiting before it
) -> int:
    count = len(order)
    seen, held, placed, found = 0, 0, count, count
    starts[count] = count
    peeled = _peel(first, degree, targets, order, low)
    for root in range(count):
        depth, entering = 0, -1 if low[root] else root
        while depth or entering >= 0:
            if entering >= 0:
                low[entering] = seen = seen + 1
                path[depth, 0], path[depth, 1] = entering, 0
                path[depth, 2], path[depth, 3] = seen, held
                depth, entering = depth + 1, -1
            state = path[depth - 1, 0]
            least, row = low[state], first[state]
            for at in range(path[depth - 1, 1], degree[state]):
                target = targets[row + at]
                if not low[target]:
                    entering, path[depth - 1, 1] = target, at
                    break
                least = min(least, low[target])
            low[state] = least
            if entering >= 0:
                continue
            depth -= 1
            waiting[held], held = state, held + 1
            if least == path[depth, 2]:
                for at in range(path[depth, 3], held):
                    placed -= 1
                    order[placed], low[waiting[at]] = waiting[at], _FINISHED
                held, found = path[depth, 3], found - 1
                starts[found] = placed
    for at in range(peeled):
        starts[found - peeled + at] = at
    return found - peeled
