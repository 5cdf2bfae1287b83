"""A game's sparse model, in flat arrays that grow as compiled code expands its states.

State 0 is the start. A state is a pause of the `Machine` with its variables, and its kind is the
pause's. At a CHOICE, each transition is one choice, in order and with the chance 1. At an END or
LOST state there are none. Elsewhere the transitions are chances, one for each distinct target.
Visiting a TURN earns the reward 1.
"""

from typing import Any

import numpy as np

from oddsmith.codegen.compiler import compiled
from oddsmith.codegen.successors import Successors, labels_for
from oddsmith.exact.attempt import Attempt
from oddsmith.exact.compiled import explore as x
from oddsmith.exact.compiled.budget import RESULTS_PER_UNIT, Budget
from oddsmith.exact.compiled.jit import Array
from oddsmith.exact.compiled.tables import Tables
from oddsmith.exact.model import Exit
from oddsmith.ir.machine import Machine, PauseKind
from oddsmith.ir.nodes import Point
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.types import Value

_FIRST_CAPACITY = 64
_FIRST_ROOM = 2**12  # for states and transitions; each growth takes a return to Python
_RESULTS_AT_ONCE = 2**23  # then Python checks the budget, and can be interrupted
_ALL = np.zeros(0, np.int32)


def _arrays(*kinds: Any, size: int = 64) -> list[Array]:
    return [np.zeros(size, kind) for kind in kinds]


def _grow(array: Array, size: int) -> None:
    """In place, so that a large array is not held twice. No view of it may be kept."""
    if size > len(array):
        array.resize(size + max(size // 8, min(size, 2**16)), refcheck=False)


def _with_room(index: x.Index, keys: int, words: int) -> x.Index:
    count, used = index.sizes.tolist()
    _grow(index.starts, count + keys + 1)
    _grow(index.keys, used + words)
    if 3 * (count + keys) <= 2 * len(index.slots):
        return index
    slots = np.zeros(1 << (3 * (count + keys) // 2).bit_length(), np.int64)
    x.rehash(index.slots, slots)
    return index._replace(slots=slots)


def _new_index() -> x.Index:
    arrays = _arrays(np.int64, np.int64, np.uint64, size=_FIRST_ROOM)
    return x.Index(*arrays, np.zeros(2, np.int64))  # type: ignore[call-arg]


class Graph:
    def __init__(
        self,
        machine: Machine,
        pools: Pools,
        point: Point,
        cut_bits: int,
        budget: Budget,
        code: Successors | None = None,  # the machine's, if it has been printed already
    ) -> None:
        self.machine, self.budget, limits = machine, budget, budget.limits
        self._code = code or Successors(machine, point, limits, labels_for(machine, point))
        self.codec = self._code.codec
        self._address = compiled(self._code.text).address
        self._attempt = Attempt(limits, True, cut_bits)
        self.tables = Tables(machine, self._code.codec, pools, point, self._attempt)
        kinds = [*(pause.kind for pause in machine.pauses), PauseKind.LOST, PauseKind.TABLE]
        self.pause_kinds = np.array(kinds, np.int8)
        self._roles = np.array([*self._code.roles, 0], np.int64)
        self._constants = np.zeros(0, np.int64)
        self.listing_work = 0.0  # what `expand` has cost
        self._states, self._known = _new_index(), _new_index()
        self.rows = x.Rows(*_arrays(np.int32, np.int64, *[np.int32] * 3, float, size=_FIRST_ROOM))
        self._odds = x.Odds(*_arrays(np.int64, float, np.int64, np.int64))
        words = [np.int64] * 7
        self._scratch = x.Scratch(*_arrays(*words, np.uint64, *words[:3], float, float))
        self._counters = np.zeros(7, np.int64)
        self._counters[x.HAS_REALS] = machine.has_reals
        self._work, self._capacity = np.zeros(0, np.int64), 0
        self._fit_lists(_FIRST_CAPACITY)
        x.add_key(self._states, np.array([0, 2], np.int64), self._scratch.keys)
        self._make_room()

    def __len__(self) -> int:
        return int(self._states.sizes[x.COUNT])

    @property
    def transitions(self) -> int:
        return int(self._counters[x.TRANSITIONS])

    def kinds(self) -> Array:
        return self.pause_kinds[self.rows.pauses[: len(self)]]

    def expand(self, states: Array = _ALL, closes: bool = False, most: int = 2**62) -> None:
        """Give rows to these states, or to all that can be reached up to the number `most`.

        With `closes`, a TURN leads to the end of the game as it stands.
        """
        counters, budget = self._counters, self.budget
        counters[x.POSITION], status = 0, None
        while status != x.DONE:
            counters[x.RESULTS] = 0
            arguments: tuple[Any, ...] = (
                *(self._frame(), self.pause_kinds, self._states, self.rows, self._known),
                *(self._odds, self._scratch, counters, states, int(closes), most),
                int(min(_RESULTS_AT_ONCE, budget.left * RESULTS_PER_UNIT)),
            )
            status = x.expand(*arguments)
            before = self._attempt.work + self._attempt.arithmetic
            if status == x.NEEDS_ODDS:
                self._add_odds(self._scratch.asked[: counters[x.ASKED]].copy())
            elif status == x.NEEDS_ROOM:
                self._make_room()
            elif status == x.NEEDS_LONGER_LISTS:
                self._fit_lists(4 * self._capacity)
            work = self._attempt.work + self._attempt.arithmetic - before
            work += 60 + counters[x.RESULTS] / RESULTS_PER_UNIT
            self.listing_work += work
            budget.hold(len(self), self.transitions, self._states.sizes[x.USED])
            budget.spend(work, f"{len(self):,} states found")

    def forget_index(self) -> None:
        """Frees what only expanding needs, once every state has its row."""
        self._states = self._states._replace(slots=np.zeros(0, np.int64))
        self.rows = self.rows._replace(marks=_ALL)
        for array in self.rows[4:]:
            array.resize(self.transitions, refcheck=False)

    def forget_rows(self) -> None:
        """Frees all but the states' words and pauses."""
        self._states = self._states._replace(slots=np.zeros(0, np.int64))
        self.rows = x.Rows(self.rows.pauses, *(np.zeros(0, a.dtype) for a in self.rows[1:]))

    def values(self, state: int) -> dict[str, Value]:
        """The variables of a state at one of the machine's pauses."""
        return self.tables.decode(iter(self._words(state)))[1]

    def words(self, states: Array) -> Array:
        """A row of words for each state, padded with zeros."""
        index, states = self._states, states.astype(np.int64)
        width = len(self._words(int(states[0]))) if len(states) else 0
        while True:
            table = np.zeros((len(states), width), np.int64)
            width = x.unpack_all(index.keys, index.starts, states, self._scratch.asked, table)
            if width <= table.shape[1]:
                return table

    def lost_exit(self, state: int) -> Exit:
        return self.tables.lost[self._words(state)[2]]

    def _words(self, state: int) -> list[int]:
        start, stop = self._states.starts[state : state + 2]
        words = self._scratch.asked
        return list(words[: x.unpack(self._states.keys, start, stop, words)].tolist())

    def _frame(self) -> tuple[int, ...]:
        limits, words = self.budget.limits, self._code.codec.words
        if len(self._constants) != len(words) + 1:  # A draw may have added a table.
            self._constants = np.array([*words, 0], np.int64)
        return (
            *(self._address, self._constants.ctypes.data, self._work.ctypes.data, self._capacity),
            *(limits.loop_steps, limits.list_length, self._roles.ctypes.data),
        )

    def _fit_lists(self, capacity: int, words: int = 0) -> None:
        """Make room for lists of this length, and for a table's result of this many words."""
        self._capacity, buffers = capacity, self._code.buffers
        _grow(self._work, capacity * buffers + 1)
        state = 4 + 2 * len(self.machine.variables) + capacity * buffers
        for array in self._scratch[:5]:  # A state that bailed out holds a state and a result.
            _grow(array, 2 * max(state, words) + 4)
        _grow(self._scratch.keys, 2 * len(self._scratch.source) + 1)

    def _make_room(self) -> None:
        size, words = (int(self._counters[at]) for at in (x.ROW_SIZE, x.KEY_WORDS))
        self.budget.hold(size, key_words=words)
        _grow(self._scratch.keys, words)
        for array in self._scratch[8:]:
            _grow(array, size)
        for array in self.rows[:4]:
            _grow(array, len(self) + size)
        for array in self.rows[4:]:
            _grow(array, self.transitions + size)
        self._states = _with_room(self._states, size, words)
        _grow(self._states.starts, len(self.rows.first) + 1)

    def _add_odds(self, asked: Array) -> None:
        results, odds = self.tables.results(asked.tolist()), self._odds
        self._known = _with_room(self._known, 1, 2 * len(asked) + 1)
        number = x.add_key(self._known, asked, self._scratch.keys)
        _grow(odds.bounds, number + 2)
        first = int(odds.bounds[number])
        odds.bounds[number + 1] = last = first + len(results)
        _grow(odds.chances, last)
        _grow(odds.starts, last + 1)
        sizes, words = [len(w) for _, w in results], [word for _, w in results for word in w]
        start = int(odds.starts[first])
        _grow(odds.words, start + len(words) + 2)
        odds.chances[first:last] = [chance for chance, _ in results]
        odds.starts[first + 1 : last + 1] = start + np.cumsum(sizes)
        odds.words[start : start + len(words)] = words
        if 2 * max(sizes) + 4 > len(self._scratch.source) or max(sizes) > self._capacity:
            self._fit_lists(max(self._capacity, *sizes), max(sizes))
