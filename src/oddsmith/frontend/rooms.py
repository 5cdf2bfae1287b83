"""Decides how many items each list in the state has room for, if its length changes."""

from collections.abc import Iterator

from oddsmith.frontend.arenas import is_slots
from oddsmith.frontend.context import Context
from oddsmith.frontend.growing import changes_of, varies
from oddsmith.frontend.referents import COUNTS, MAPPING
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Draw,
    Expr,
    For,
    Loop,
    Op,
    Var,
    blocks_of,
    subexpressions,
    walk,
)
from oddsmith.ir.passes.lengths import fixed_length, fixed_lengths

_LEAST_ROOM = 64
_MOST_TURNS = 200  # for which any list has room to gain an item each
_LOG_ROOM = 256  # of a list that only grows, in a game of no fixed length
_SHARED_ROOM = 1_000  # of all the lists together
_LEAST_SHARE = 16  # above what the list starts with


def room_asserted(checker: Context, condition: Expr) -> int:
    """The n of `assert len(xs) <= n`, and else 0."""
    match condition:
        case Op(name="<=" | "<", args=(Op(name="len"), most)) if most.is_constant:
            return int(checker.value_if_defined(most) or 0) if most.type.is_whole else 0
    return 0


def rooms_needed(
    checker: Context,
    lists: list[Var],
    starts: dict[str, int],
    setup: Block,
    turn: Block,
    repeat: Expr | None,
) -> dict[str, int]:
    """The room for each list that changes length. `starts` has the known lengths after setup."""
    ends = fixed_lengths(turn, checker.value_if_defined, starts)
    growing = [var for var in lists if varies(checker, var, starts, ends, turn)]
    if not growing:
        return {}
    turns = checker.value_if_defined(repeat) if repeat else None
    constants = [
        len(checker.value_if_defined(part) or ())
        for statement in walk(turn)
        if isinstance(statement, Assign) and statement.var in growing
        for part in subexpressions(statement.value)
        if part.is_constant and part.type.kind == "list" and not is_slots(part)
    ]
    cards = sum(starts.get(var.name, 0) for var in growing)
    room = max(_LEAST_ROOM, cards + min(turns or 0, _MOST_TURNS), *constants)
    always, rooms, wanted = fixed_lengths(turn, checker.value_if_defined), {}, {}
    for var in growing:
        start, changes = starts.get(var.name), set(changes_of(var, turn))
        if start is not None and var.name in always:
            rooms[var.name] = max(start, always[var.name])
        elif start is not None and changes <= {"shrinks", "keeps"}:
            rooms[var.name] = start
        else:
            most = _after_setup(checker, var, setup) if start is None else start
            if changes - {"keeps"} == {"grows"}:
                most = _foreseen(checker, var, most, turn, turns, always)
            wanted[var.name] = max(room, most)
    for name, most in wanted.items():
        share = max(_SHARED_ROOM // len(wanted), starts.get(name, 0) + _LEAST_SHARE, *constants)
        rooms[name] = max(min(most, share), checker.asserted_room)
    return rooms


def _after_setup(checker: Context, var: Var, setup: Block) -> int:
    """How long a list of no fixed length may get: as its loops allow, or as another list is."""
    known = fixed_lengths(setup, checker.value_if_defined)
    sources = [
        fixed_length(part, checker.value_if_defined, known) or 0
        for statement in walk(setup)
        if isinstance(statement, Assign) and statement.var == var
        for part in subexpressions(statement.value)
        if part.type.kind == "list" and not is_slots(part)
    ]
    loops = tuple(statement for statement in walk(setup) if isinstance(statement, Loop))
    if any(_gains(checker, var, loops, known)):
        sources += [_LOG_ROOM, *_die_sizes(checker, loops)]
    return max([sum(_gains(checker, var, setup, known)), *sources])


def _foreseen(
    checker: Context, var: Var, start: int, turn: Block, turns: int | None, known: dict[str, int]
) -> int:
    """How long a list that only grows may get. One with no repeats is bounded by its die."""
    tables = (r for r in checker.heap.referents.values() if r.role in (MAPPING, COUNTS))
    is_keyed = var.type.role == "set" or any(var.name in r.variables.values() for r in tables)
    is_keyed &= not var.type.element.parts
    most = start + sum(_gains(checker, var, turn, known)) * (turns or _SHARED_ROOM)
    if turns and not is_keyed:
        return most
    faces = max(_die_sizes(checker, turn), default=0)
    return min(most, max(start + faces, 0 if is_keyed else _LOG_ROOM))


def _gains(checker: Context, var: Var, block: Block, known: dict[str, int]) -> Iterator[int]:
    """What each statement can add to the list. A number that is not known counts as 1."""

    def count(items: Expr) -> int:
        return fixed_length(items, checker.value_if_defined, known) or 1

    for statement in block:
        if isinstance(statement, Assign) and statement.var == var:
            for part in subexpressions(statement.value):
                if isinstance(part, Op) and part.name == "concatenate" and var in part.args:
                    yield from (count(more) for more in part.args if more != var)
        for inner in blocks_of(statement):
            if gain := sum(_gains(checker, var, inner, known)):
                yield gain * (count(statement.value) if isinstance(statement, For) else 1)


def _die_sizes(checker: Context, block: Block) -> Iterator[int]:
    for draw in walk(block):
        if isinstance(draw, Draw) and (die := draw.roll.faces or draw.roll.sides):
            size = checker.value_if_defined(die) if die.is_constant else None
            size = len(size) if isinstance(size, tuple) else size or 0
            yield size if size <= _SHARED_ROOM else 0
