"""What compiled code asks of the fraction solver: folded odds, and what follows a bail-out."""

import math
from collections.abc import Iterator
from functools import cache

from oddsmith.codegen import ROOM, CannotCompileError
from oddsmith.codegen.successors import Codec
from oddsmith.errors import GameError
from oddsmith.exact.attempt import ArithmeticBudgetError, Attempt, TooBigError
from oddsmith.exact.build.loops import GameCompiler
from oddsmith.exact.build.statements import Transfer
from oddsmith.exact.model import Distribution, Exit, Exits
from oddsmith.exact.weights import Weight, rational
from oddsmith.ir.machine import PAUSE, RESUME, Machine
from oddsmith.ir.nodes import Assign, Block, Point, Var
from oddsmith.ir.passes.pauses import has_loop
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.types import Value
from oddsmith.questions.law import as_float

_DRAWN, _STATE = 0, 1  # what the words of a result are
_LEAST_CHANCE = 1e-300  # a smaller one would lose digits as a float


class Blocks:
    """Runs a pause's block, or the whole machine, in the fraction solver."""

    def __init__(self, machine: Machine, pools: Pools, point: Point, attempt: Attempt) -> None:
        self._machine, self._pools, self._point, self._attempt = machine, pools, point, attempt
        self._compiled = cache(self._compile)

    def run(
        self, number: int | None, values: dict[str, Value]
    ) -> tuple[list[tuple[Weight, dict[str, Value]]], Exits]:
        """The values at the block's end with their chances, and the results that are lost."""
        compiler, transfer = self._compiled(number)
        start: Distribution = {tuple(map(values.get, compiler.slots)): compiler.one}
        exits: Exits = {}
        ends = transfer(start, exits)
        self._attempt.spend(30 + 5 * len(ends))
        drawn = () if number is None else self._machine.pauses[number].drawn
        named = ((w, dict(zip(compiler.slots, end, strict=True))) for end, w in ends.items())
        return [(w, self._with_summaries(end, drawn)) for w, end in named], exits

    def _compile(self, number: int | None) -> tuple[GameCompiler, Transfer]:
        """For a pause's block, or for the whole machine."""
        machine = self._machine
        block: Block = machine.body
        given, wanted = machine.variables, {PAUSE.name, *(var.name for var in machine.variables)}
        if number is not None:
            block, given = machine.pauses[number].block, machine.pauses[number].params
            drawn = (var.name for var in machine.pauses[number].drawn)
            wanted = {machine.summaries.get(name, (name,))[0] for name in drawn}
        slotted = (*(Assign(var, var) for var in given), *block)
        compiler = GameCompiler(self._point, self._pools, slotted, self._attempt)
        with compiler.nested():
            return compiler, compiler.block(block, frozenset(wanted), {})

    def _with_summaries(self, values: dict[str, Value], drawn: tuple[Var, ...]) -> dict[str, Value]:
        for var in drawn:
            if var.name in self._machine.summaries:
                pool, index = self._machine.summaries[var.name]
                try:
                    values[var.name] = values[pool][index]
                except GameError as error:
                    raise CannotCompileError("a reading of a pool can fail.") from error
        return values


class Tables:
    """Two pauses follow the machine's own: that of the lost exits, and that of bailing out."""

    def __init__(
        self, machine: Machine, codec: Codec, pools: Pools, point: Point, attempt: Attempt
    ) -> None:
        self._machine, self._codec, self._attempt = machine, codec, attempt
        self._looping = {n for n, pause in enumerate(machine.pauses) if has_loop(pause.block)}
        self.most_loop_work = math.inf  # a table of a loop that takes more raises OutgrownError
        self._blocks = Blocks(machine, pools, point, attempt)
        self.lost_pause = len(machine.pauses)
        self.lost: list[Exit] = []  # a LOST state holds an index of this
        self._lost_words = cache(self._new_lost)
        self.held = cache(self._held)

    def results(self, words: list[int]) -> list[tuple[float, list[int]]]:
        """The chance and the words of each result, given a pause's words up to its params' end."""
        if words[0] > self.lost_pause:
            return self._resumed(iter(words[2:]))
        pause = self._machine.pauses[words[0]]
        params = self._codec.decode(pause.params, iter(words[2:]))
        ends, results = self._run(words[0], params)
        drawn = self._in_order({var.name for var in pause.drawn})
        for chance, values in ends:
            encoded = self._codec.encode(drawn, values)
            if not all(-ROOM <= word < ROOM for word in encoded):
                raise CannotCompileError("a draw gives a number beyond 62 bits.")
            results.append((chance, [_DRAWN, *encoded]))
        return results

    def decode(self, words: Iterator[int]) -> tuple[int, dict[str, Value]]:
        """A state's pause and variables."""
        pause, _ = next(words), next(words)
        return pause, self._codec.decode(self.held(pause), words)

    def _held(self, number: int) -> list[Var]:
        pause = self._machine.pauses[number]
        return self._in_order(pause.kept | {var.name for var in pause.params})

    def _in_order(self, names: set[str] | frozenset[str]) -> list[Var]:
        return [var for var in self._machine.variables if var.name in names]

    def _resumed(self, words: Iterator[int]) -> list[tuple[float, list[int]]]:
        """Runs the machine in Python, which finds the error or works with the large number."""
        number, values = self.decode(words)
        drawn = self._in_order({var.name for var in self._machine.pauses[number].drawn})
        values |= self._codec.decode(drawn, words) | {RESUME.name: number}
        ends, results = self._run(None, values)
        for chance, after in ends:
            pause = self._machine.pauses[number := after[PAUSE.name]]
            params_end = 2 + len(self._codec.encode(pause.params, after))
            encoded = self._codec.encode(self.held(number), after)
            results.append((chance, [_STATE, number, params_end, *encoded]))
        return results

    def _run(
        self, number: int | None, values: dict[str, Value]
    ) -> tuple[list[tuple[float, dict[str, Value]]], list[tuple[float, list[int]]]]:
        allowed = self.most_loop_work if number in self._looping else math.inf
        self._attempt.hand_over_at = self._attempt.work + self._attempt.arithmetic + allowed
        try:
            ends, exits = self._blocks.run(number, values)
        except ArithmeticBudgetError:
            raise TooBigError("its arithmetic passes limits.solver_work") from None
        lost = [(_chance(weight), self._lost_words(way)) for way, weight in exits.items()]
        return [(_chance(weight), end) for weight, end in ends], lost

    def _new_lost(self, way: Exit) -> list[int]:
        self.lost.append(way)
        return [_STATE, self.lost_pause, 2, len(self.lost) - 1]


def _chance(weight: object) -> float:
    if (chance := as_float(rational(weight))) < _LEAST_CHANCE:
        raise CannotCompileError("a chance is too small for a float.")
    return chance
