"""Prints a kernel that plays `WIDTH` trials side by side, one in each lane of a vector.

Where games differ in length, a vector would idle until its longest game ended. So the kernel uses
lane compaction: once half its lanes are done, the rest join a queue, and go on when there are
enough of them to fill a vector.
"""

from functools import lru_cache

from oddsmith.codegen import NEEDS_ORDER, SPARE_CELLS, TOO_MANY_TURNS, WIDTH, CannotCompileError
from oddsmith.codegen import form as f
from oddsmith.codegen.form import name_of
from oddsmith.codegen.masks import ALL, Mask, MaskedPrinter
from oddsmith.codegen.printer import KernelSource
from oddsmith.codegen.runtime.memory import AHEAD, INCOMING, QUEUE_ROW

_PROGRESS = ("indexes", "sfc_a", "sfc_b", "sfc_c", "sfc_n", "turns", "steps")


@lru_cache(maxsize=128)
def print_kernel(form: f.Form, counted: tuple[int, ...] | None = None) -> KernelSource:
    """With `counted`, it records no walks, but takes a census of those of the state's columns."""
    p, queued = MaskedPrinter(form), _queued(form) if counted is None else {}
    p.line("v.align_stack()")
    p.line("index, following, waiting = start, start, 0")
    with p.looping(f"for ahead in range(start, start + {AHEAD})"):
        p.line("philox.prepare(keys, stream, first, ahead)")
    p.line("philox.advance(keys, stream, start)")
    with p.looping("while following < count or waiting"):
        p.line("large = status = steps = turns = v.lanes(0)")
        p.line("bailing, passes = v.mask(0), 0")
        p.block(form.variables)
        if queued:
            with p.nested(f"if waiting < {WIDTH} and following < count"):
                _begin(p)
            with p.nested("else"):
                _resume(p, queued)
        else:
            _begin(p)
        playing = ALL if form.turn is None else _turns(p, form.turn, bool(queued), counted)
        _finish(p, compacts=bool(queued))
        if queued:
            _enqueue(p, queued, playing)
    return KernelSource(p.text(), WIDTH, len(queued) * QUEUE_ROW)


def _queued(form: f.Form) -> dict[str, f.Kind]:
    """All that a trial takes along to the queue. It is empty if the kernel does not compact."""
    cells = {name_of(part): part.kind for part in form.state if isinstance(part, f.Cell)}
    is_uneven = form.turn is not None and form.until is not None and form.repeat is None
    if not is_uneven or len(cells) < len(form.state):
        return {}
    return dict.fromkeys(_PROGRESS, f.Kind.WORD) | cells


def _begin(p: MaskedPrinter) -> None:
    """Lanes past the last trial take no turns, and nobody reads their rows or status."""
    p.line(f"index, following = following, following + {WIDTH}")
    p.line("indexes = v.offset_by_lane(index)")
    p.line("sfc_a, sfc_b, sfc_c = philox.start(keys, stream, first, index)")
    p.line("sfc_n = v.lanes(1)")
    p.block(p.form.setup)


def _resume(p: MaskedPrinter, queued: dict[str, f.Kind]) -> None:
    p.line(f"waiting = compaction.dequeue(queue, {len(queued)}, waiting)")
    for row, (name, kind) in enumerate(queued.items()):
        words = f"v.load(queue, {row * QUEUE_ROW} + waiting)"
        p.line(f"{name} = {f'v.mask({words})' if kind is f.Kind.FLAG else words}")
    p.line("passes = v.most(steps)")


def _enqueue(p: MaskedPrinter, queued: dict[str, f.Kind], playing: Mask) -> None:
    with p.nested("if queue"):
        for row, name in enumerate(queued):
            p.line(f"v.store(queue, {row * QUEUE_ROW + INCOMING}, {name})")
        p.line(f"waiting = compaction.enqueue(queue, {len(queued)}, waiting, {playing})")


def _turns(
    p: MaskedPrinter, turn: f.Block, compacts: bool, counted: tuple[int, ...] | None
) -> Mask:
    """Returns the lanes whose trials have not ended."""
    repeat, until = p.form.repeat, p.form.until
    if repeat is not None:
        p.block(repeat.block)
        p.line(f"repeat = v.most({name_of(repeat.value)})")
    playing = Mask(p.let("v.lt(indexes, count)"))
    few = p.let(f"{WIDTH // 2} if queue and following < count else 0") if compacts else "0"
    for at in range(0 if counted is None else 1 + 2 * len(counted)):
        p.line(f"box{at} = v.peek(walk_starts, {at})")
    with p.looping("for turn in range(v.most(turns), turn_limit + 1)"):
        if counted is None:
            with p.nested("if walks"):
                _record_walks(p, playing)
        else:
            _count_states(p, playing, counted)
        if repeat is not None:
            with p.nested("if turn == repeat"):
                p.line("break")
        if until is not None:
            p.mask = p.playing = playing
            p.block(until.block)
            p.line(f"{playing} = v.unless({playing}, {name_of(until.value)})")
            with p.nested("if turn & 255 == 255"):  # a lane that has bailed out might never end
                p.settle()
                p.line(f"{playing} = v.unless({playing}, status)")
            with p.nested(f"if v.how_many({playing}) <= {few}"):
                p.line("break")
        with p.nested("if turn == turn_limit"):
            p.stop(playing.name, TOO_MANY_TURNS)
            p.line("break")
        p.block(turn)
        p.line("turns = v.lanes(turn + 1)" if until is None else f"turns = v.add(turns, {playing})")
    p.mask = p.playing = ALL
    return playing


def _record_walks(p: MaskedPrinter, playing: Mask) -> None:
    row = p.let("v.add(v.load(walk_starts, index), turn)")
    is_kept = f"v.both({playing}, v.lt({row}, v.load(walk_starts, index + 1)))"
    row = p.let(f"v.select({is_kept}, {row}, walk_stride - 1)")
    p.record(p.load, lambda n, x: f"v.scatter(walks, v.add({row}, {n} * walk_stride), {x})")


def _count_states(p: MaskedPrinter, playing: Mask, counted: tuple[int, ...]) -> None:
    """`walks` is a table of counts, and `walk_starts` is its box.

    The box has the number of turns, and then the least value and the bits of each counted column.
    """
    held = [
        part for part in p.form.state for _ in range(1 if isinstance(part, f.Cell) else part.count)
    ]
    cell, inside = p.let("v.lanes(turn)"), p.let(f"v.both({playing}, v.lt(turn, box0))")
    for side, at in enumerate(counted):
        if not isinstance(column := held[at], f.Cell):
            raise CannotCompileError("a census of a list that is held in a buffer")
        low, bits = f"box{2 * side + 1}", f"box{2 * side + 2}"
        offset = p.let(f"v.sub({name_of(column)}, {low})")
        inside = p.let(f"v.both({inside}, v.eq(v.shift_right({offset}, {bits}), 0))")
        cell = p.let(f"v.add(v.shift_left({cell}, {bits}), {offset})")
    spare, scratch = f"v.offset_by_lane(walk_stride - {SPARE_CELLS})", f"walk_stride - {WIDTH}"
    p.line(f"v.store(walks, {scratch}, v.select({inside}, {cell}, {spare}))")
    with p.looping(f"for lane in range({WIDTH})"):
        p.line(f"cell = v.peek(walks, {scratch} + lane)")
        p.line("v.poke(walks, cell, v.peek(walks, cell) + 1)")


def _finish(p: MaskedPrinter, compacts: bool) -> None:
    def store(row: str, value: str) -> str:
        if compacts:  # a trial that is still playing writes over its row later
            return f"v.scatter(out + 8 * ({row}) * out_stride, indexes, {value})"
        return f"v.store(out, ({row}) * out_stride + index, {value})"

    p.settle()
    if p.form.turn is not None:  # else the row stays 0
        p.line(store("1", "turns"))
    p.record(p.load, lambda column, value: store(f"2 + {column}", value))
    with p.nested("if v.some(status)"):
        p.line("v.store(out, index, status)")
        p.line(f"return {NEEDS_ORDER} if queue else index")
