# mypy: allow-untyped-decorators
"""Lane compaction: a queue of unfinished trials, from which full vectors are made again."""

from oddsmith.codegen import WIDTH
from oddsmith.codegen.runtime import instructions as v
from oddsmith.codegen.runtime.memory import INCOMING, QUEUE_ROW
from oddsmith.codegen.runtime.routines import Words, inlined


@inlined
def enqueue(queue: int, rows: int, waiting: int, playing: Words) -> int:
    """Add the incoming lanes that still play, at most half of them. Returns how many now wait."""
    lanes = v.packed(playing)
    for at in range(WIDTH // 2):  # always that many, as a loop that varies is mispredicted
        lane = INCOMING + v.lowest_bit(lanes | 1 << (WIDTH - 1))
        for row in range(rows):
            v.poke(queue, row * QUEUE_ROW + waiting + at, v.peek(queue, row * QUEUE_ROW + lane))
        lanes &= lanes - 1
    return int(waiting + v.how_many(playing))


@inlined
def dequeue(queue: int, rows: int, waiting: int) -> int:
    """How many still wait once a vector has left. A last, short vector is filled with copies."""
    for at in range(waiting, WIDTH):
        for row in range(rows):
            v.poke(queue, row * QUEUE_ROW + at, v.peek(queue, row * QUEUE_ROW))
    return max(0, waiting - WIDTH)
