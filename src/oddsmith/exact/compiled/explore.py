"""Expands states: lists the results of each one's draw, and numbers the states that they lead to.

A state's words are packed into a key of a few bytes each, and keys are numbered in a hash table
with open addressing. Nothing here allocates. Where an array is full, or a table of odds is missing,
`expand` returns before it changes the state's row, and is called again once that is mended.

States with few results are listed in batches, so that their slots are fetched from memory together.
"""

from typing import Any, NamedTuple

import numpy as np

from oddsmith.codegen import NEEDS_CAPACITY, ROOM
from oddsmith.exact.compiled.jit import Array, call_game, helper, jit, prefetch
from oddsmith.ir.dice import MOST_SIDES
from oddsmith.ir.machine import PauseKind

DONE, PAUSED, NEEDS_ROOM, NEEDS_ODDS, NEEDS_LONGER_LISTS = range(5)
# The counters. ASKED is the length of the words that NEEDS_ODDS asks about.
# With HAS_REALS a word may be any size, and the game's own code checks its whole numbers.
POSITION, TRANSITIONS, RESULTS, ROW_SIZE, KEY_WORDS, ASKED, HAS_REALS = range(7)
COUNT, USED = range(2)  # of an index: its keys, and the words that they take

_START, _TURN, _UNIFORM, _WEIGHTED, _CHANCE, _TABLE, _CHOICE, _END = map(int, list(PauseKind)[:8])
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOW = 2**32 - 1
_BATCH = 32  # results; a batch takes no further state once it has so many


class Index(NamedTuple):
    """Numbers keys in the order in which they come."""

    slots: Array  # 0, or the high half of a key's hash over its number plus 1
    starts: Array  # where each number's key starts, and then where the last ends
    keys: Array
    sizes: Array  # COUNT and USED


class Rows(NamedTuple):
    """The transitions of the states that have been expanded."""

    pauses: Array  # of each state
    first: Array  # its first transition
    degree: Array  # how many it has; 0 for an exit, and until it is expanded
    marks: Array  # where it last stood in a row as a target
    targets: Array
    chances: Array


class Odds(NamedTuple):
    """The results of the draws that the fraction solver has worked out."""

    bounds: Array  # for each number in their index, its first result; then the end of the last
    chances: Array  # of each result
    starts: Array  # where its words start; then where the last ends
    words: Array  # 0 and the words drawn, or 1 and the state that it leads to


class Scratch(NamedTuple):
    source: Array
    paused: Array
    drawn: Array
    target: Array
    asked: Array
    members: Array  # the states of the batch
    member_ends: Array  # where each one's results end
    keys: Array  # of the batch's results
    ends: Array  # of each one's key
    hashes: Array
    pauses: Array
    chances: Array
    carries: Array


@helper
def _pack(words: Array, length: int, keys: Array, at: int) -> tuple[int, Any]:
    """Writes the key from `at` on, and gives its end and its hash.

    Each word takes 7 bits to a byte, with its sign last. A last byte of 1 marks the key's end.
    """
    key, hashed = np.uint64(0), np.uint64(0)
    shift: Any = 0
    for index in range(length):
        word = words[np.uint64(index)]
        rest = np.uint64((word << 1) ^ (word >> 63))
        has_more: Any = True
        while has_more:  # Two bytes are written at once, as a branch on their number is slow.
            low, high = rest & np.uint64(127), rest >> np.uint64(7) & np.uint64(127)
            is_long, has_more = rest > np.uint64(127), rest >= np.uint64(2**14)
            code = low | np.uint64(128 * is_long + 2**15 * has_more) | high << np.uint64(8)
            key |= code << np.uint64(shift)
            shift, rest = shift + 8 + 8 * is_long, rest >> np.uint64(14)
            if shift >= 64:
                keys[np.uint64(at)], hashed = key, _mixed(hashed, key)
                key = code >> np.uint64(8) if shift > 64 else np.uint64(0)
                shift, at = shift - 64, at + 1
    keys[np.uint64(at)] = key = key | np.uint64(1) << np.uint64(shift)
    return at + 1, np.int64(_mixed(hashed, key) * _GOLDEN >> np.uint64(33))


@helper
def _mixed(hashed: Any, key: Any) -> Any:
    product = (hashed ^ key) * _GOLDEN
    return product ^ product >> np.uint64(29)


@jit
def unpack(keys: Array, start: int, stop: int, words: Array) -> int:
    return _unpack(keys, start, stop, words)


@jit
def unpack_all(keys: Array, starts: Array, states: Array, words: Array, table: Array) -> int:
    """Writes as many of each state's words as fit its row, and gives the most that any has."""
    most = 0
    for row in range(len(states)):
        length = _unpack(keys, starts[states[row]], starts[states[row] + 1], words)
        for at in range(min(length, table.shape[1])):
            table[row, at] = words[at]
        most = max(most, length)
    return most


@helper
def _unpack(keys: Array, start: int, stop: int, words: Array) -> int:
    """The inverse of `_pack`. It gives the number of words."""
    length, rest, shift = 0, np.uint64(0), 0
    for at in range(start, stop):
        key = keys[at]
        for _ in range(8):
            if at == stop - 1 and key == 1 and not shift:
                break
            rest |= (key & np.uint64(127)) << np.uint64(shift)
            shift += 7
            if not key & np.uint64(128):
                words[length] = np.int64(rest >> np.uint64(1)) ^ -np.int64(rest & np.uint64(1))
                length, rest, shift = length + 1, np.uint64(0), 0
            key >>= np.uint64(8)
    return length


@helper
def _find(index: Index, keys: Array, start: int, stop: int, hashed: int, adds: bool) -> int:
    """The key's number. A new key gets the next one if `adds`, and else gives -1."""
    slots, starts, known, sizes = index.slots, index.starts, index.keys, index.sizes
    at, length = hashed * len(slots) >> 31, stop - start
    while slots[np.uint64(at)]:
        slot = slots[np.uint64(at)]
        if slot >> 32 == hashed:
            number = (slot & _LOW) - 1
            other = starts[np.uint64(number)]
            same = starts[np.uint64(number + 1)] - other == length
            for offset in range(length if same else 0):
                same &= known[np.uint64(other + offset)] == keys[np.uint64(start + offset)]
            if same:
                return int(number)
        at = at + 1 & len(slots) - 1
    if not adds:
        return -1
    number, used = sizes[COUNT], sizes[USED]
    for offset in range(length):
        known[used + offset] = keys[start + offset]
    slots[at], starts[number + 1] = hashed << 32 | number + 1, used + length
    sizes[COUNT], sizes[USED] = number + 1, used + length
    return int(number)


@jit
def add_key(index: Index, words: Array, keys: Array) -> int:
    stop, hashed = _pack(words, len(words), keys, 0)
    return _find(index, keys, 0, stop, hashed, len(words) > 0)


@jit
def rehash(old: Array, slots: Array) -> int:
    for slot in old:
        if slot:
            at = (slot >> 32) * len(slots) >> 31
            while slots[at]:
                at = at + 1 & len(slots) - 1
            slots[at] = slot
    return DONE


@helper
def _is_wide(words: Array, length: int, counters: Array) -> bool:
    """Whether a number is too large for compiled code to work with."""
    bits = 0
    for at in range(length):
        bits |= words[np.uint64(at)] + ROOM
    return bits < 0 and not counters[HAS_REALS]


@helper
def _tickets(kind: int, words: Array) -> tuple[int, int]:
    """How many results a draw has, and their total weight; none if a table must say."""
    if kind in (_START, _TURN):
        return 1, 1
    if kind in (_UNIFORM, _CHOICE):
        return words[2] if 1 <= words[2] <= MOST_SIDES else 0, words[2]
    if kind == _CHANCE:
        return 2 if 0 <= words[2] <= words[3] else 0, words[3]
    total = 0
    for at in range(words[2] if kind == _WEIGHTED else 0):
        total += words[3 + at]
        if words[3 + at] < 0 or total < 0:
            return 0, 0
    return words[2] if total else 0, total


@jit
def expand(
    frame: tuple[int, ...],
    kinds: Array,
    states: Index,
    rows: Rows,
    known: Index,
    odds: Odds,
    scratch: Scratch,
    counters: Array,
    queue: Array,
    closes: int,
    most_states: int,
    most_results: int,
) -> int:
    """Expands the states in the queue or, if it is empty, the first states. It starts at POSITION.

    The last pause is that of a result at which compiled code bailed out. Its params are the state
    and the result, so that a table can say what follows.
    """
    source, paused, drawn, target = scratch.source, scratch.paused, scratch.drawn, scratch.target
    asked, keys, ends, hashes = scratch.asked, scratch.keys, scratch.ends, scratch.hashes
    pauses, chances = scratch.pauses, scratch.chances
    source_at, paused_at = np.int64(source.ctypes.data), np.int64(paused.ctypes.data)
    drawn_at, target_at = np.int64(drawn.ctypes.data), np.int64(target.ctypes.data)
    odds_at, slots_at = np.int64(odds.words.ctypes.data), np.int64(states.slots.ctypes.data)
    position, members, listed, found, used = counters[POSITION], 0, 0, 0, 0
    while True:
        is_last = position >= (len(queue) or min(states.sizes[COUNT], most_states))
        if is_last or found >= _BATCH:
            if not _has_room(states, rows, counters[TRANSITIONS], found, used):
                return NEEDS_ROOM
            _add_rows(kinds, states, rows, scratch, counters, members)
            counters[RESULTS] += listed + used + members
            counters[POSITION] = position
            if not members:
                return DONE
            if counters[RESULTS] > most_results:
                return PAUSED
            members = listed = found = used = 0
            continue
        state, position = queue[position] if len(queue) else position, position + 1
        kind = kinds[rows.pauses[state]]
        if kind >= _END or rows.degree[state]:
            continue
        length = _unpack(states.keys, states.starts[state], states.starts[state + 1], source)
        is_wide = _is_wide(source, length, counters)
        if kind == _TURN and not (closes or is_wide):  # A turn's first draw needs no state.
            drawn[0] = 0
            size = call_game(frame, source_at, drawn_at, paused_at)
            # A pause with one ticket may hold a reward, which only a state of its own can show.
            is_draw = size > 0 and _TURN < kinds[paused[0]] < _CHOICE
            if is_draw and not (kinds[paused[0]] == _UNIFORM and paused[2] == 1):
                for at in range(size):
                    source[at] = paused[at]
                kind, length, is_wide = kinds[source[0]], size, _is_wide(source, size, counters)

        count, total = _tickets(kind, source)
        first = -1
        if not count:
            counters[KEY_WORDS] = used + 2 * source[1] + 1
            if counters[KEY_WORDS] > len(keys):
                return NEEDS_ROOM
            stop, hashed = _pack(source, source[1], keys, used)
            number = _find(known, keys, used, stop, hashed, count > 0)
            if number < 0:
                for at in range(source[1]):
                    asked[at] = source[at]
                counters[ASKED] = source[1]
                return NEEDS_ODDS
            first, count = odds.bounds[number], odds.bounds[number + 1] - odds.bounds[number]
        counters[ROW_SIZE] = found + count
        if found + count > len(ends):
            return NEEDS_ROOM

        for result in range(count):
            given, start, stop, size = drawn_at, 0, 0, 0
            if first >= 0:
                chance = odds.chances[first + result]
                start, stop = odds.starts[first + result] + 1, odds.starts[first + result + 1]
                given = odds_at + 8 * start
            else:
                weight = 1
                drawn[0] = closes if kind == _TURN else result + 1
                if kind == _WEIGHTED:
                    weight = source[3 + result]
                elif kind == _CHANCE:
                    drawn[0], weight = result, source[2] if result else total - source[2]
                if not weight:
                    continue
                chance = 1.0 if kind == _CHOICE else weight / total
            if first >= 0 and odds.words[start - 1]:
                size = stop - start
                for at in range(size):
                    target[at] = odds.words[start + at]
            elif not is_wide:
                size = call_game(frame, source_at, given, target_at)
            if size == NEEDS_CAPACITY:
                return NEEDS_LONGER_LISTS
            if not size:
                size = 2 + length + (stop - start if first >= 0 else 1)
                target[0], target[1] = len(kinds) - 1, size
                for at in range(length):
                    target[2 + at] = source[at]
                for at in range(size - length - 2):
                    target[2 + length + at] = odds.words[start + at] if first >= 0 else drawn[0]
            counters[KEY_WORDS] = used + 2 * size + 1
            if counters[KEY_WORDS] > len(keys):
                return NEEDS_ROOM
            used, hashed = _pack(target, size, keys, used)
            prefetch(slots_at + 8 * (hashed * len(states.slots) >> 31))
            ends[found], hashes[found] = used, hashed
            pauses[found], chances[found] = target[0], chance
            found += 1
        scratch.members[members], scratch.member_ends[members] = state, found
        members, listed = members + 1, listed + count


@helper
def _has_room(states: Index, rows: Rows, transitions: int, results: int, words: int) -> Any:
    most = states.sizes[COUNT] + results
    return (
        most <= len(rows.first)
        and 3 * most <= 2 * len(states.slots)
        and states.sizes[USED] + words <= len(states.keys)
        and transitions + results <= len(rows.targets)
    )


@helper
def _add_rows(
    kinds: Array, states: Index, rows: Rows, scratch: Scratch, counters: Array, members: int
) -> None:
    """Numbers the results of the batch, and gives each of its states their transitions."""
    ends, carries, first = scratch.ends, scratch.carries, 0
    for member in range(members):
        state, last = scratch.members[member], scratch.member_ends[member]
        is_choice, row, degree = kinds[rows.pauses[state]] == _CHOICE, counters[TRANSITIONS], 0
        for result in range(first, last):
            start, newest = ends[result - 1] if result else 0, states.sizes[COUNT]
            hashed = scratch.hashes[result]
            other = _find(states, scratch.keys, start, ends[result], hashed, members > 0)
            if other == newest:
                rows.pauses[other] = scratch.pauses[result]
            mark, chance = rows.marks[other], scratch.chances[result]
            if mark < degree and rows.targets[row + mark] == other and not is_choice:
                before = rows.chances[row + mark]
                rows.chances[row + mark] = after = before + chance
                carries[mark] += min(before, chance) - (after - max(before, chance))
            else:
                rows.marks[other], carries[degree] = degree, 0.0
                rows.targets[row + degree], rows.chances[row + degree] = other, chance
                degree += 1
        for mark in range(degree):  # Compensated sums round once, however many results merge.
            rows.chances[row + mark] += carries[mark]
        rows.first[state], rows.degree[state], first = row, degree, last
        counters[TRANSITIONS] += degree
