"""Plays a few short games, to see whether a list that is taken to keep its length really does.

Version 1 gave fixed columns to each list of whole numbers that starts with items, and stopped a
game that changed its length. Rules that never do keep those columns, and so their key.
"""

import hashlib
from contextlib import suppress
from dataclasses import replace
from itertools import count

from oddsmith.errors import GameError, LimitError
from oddsmith.frontend.context import Context
from oddsmith.ir.interpreter import Interpreter
from oddsmith.ir.nodes import Choose, Number, Program, walk
from oddsmith.ir.passes.lengths import fixed_lengths

_TRIALS = 12
_LIMITS = {"turns": 40, "loop_steps": 2_000, "list_length": 1_000}


def length_message(name: str) -> str:
    return (
        f"{name!r} is state, so it must end each turn with the length 'setup' gave it. For a "
        f"length that varies, write {name}[:] = ... in place of {name} = ... in 'turn'."
    )


def resized_in_play(checker: Context, program: Program) -> set[str]:
    """The lists that a game shows to need room. A game with choices cannot be played yet."""
    turn = program.turn or ()
    starts = {
        part.var.name: part.length
        for part in program.state
        if part.length and part.keys is None and not part.is_padded
    }
    ends = fixed_lengths(turn, checker.value_if_defined, starts) if starts else {}
    if not (doubtful := starts.keys() - ends.keys()):
        return set()
    if any(isinstance(statement, Choose) for statement in walk(program.setup + turn)):
        return doubtful
    checker.played_with.update(*(expr.params for expr in program.expressions))
    limits = {name: min(most, getattr(checker.limits, name)) for name, most in _LIMITS.items()}
    player = Interpreter(program, checker.point, replace(checker.limits, **limits), _Stream())
    for trial in range(_TRIALS):
        try:
            with suppress(LimitError):
                player.play(trial)
        except GameError as error:  # Any other is for the run to report, with its seed.
            if found := {name for name in doubtful if length_message(name) in error.message}:
                return found
    return set()


class _Stream:
    """Its words decide a game's columns, so they may never change."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self._counter = count()

    def start(self, trial: int) -> None:
        pass

    def word(self) -> int:
        return int.from_bytes(hashlib.sha256(b"%d" % next(self._counter)).digest()[:8])

    def below(self, n: int) -> int:
        return self.word() * n >> 64

    def chance(self, p: Number) -> bool:
        return self.word() < p * 2**64
