"""The results of a pause's draw or choice, with their chances as fractions."""

from functools import cache
from typing import TypeAlias

from flint import fmpq

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.compiled.tables import Blocks
from oddsmith.exact.model import Exit, State
from oddsmith.exact.weights import Weight
from oddsmith.ir.machine import Machine, PauseKind
from oddsmith.ir.nodes import Point
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.types import Value

Results: TypeAlias = list[tuple[Weight, State | Exit]]  # each with the values that are drawn


class ExactOdds:
    def __init__(self, machine: Machine, pools: Pools, point: Point, attempt: Attempt) -> None:
        self._machine, self._attempt = machine, attempt
        self._blocks = Blocks(machine, pools, point, attempt)
        self.results = cache(self._results)

    def _results(self, number: int, *params: Value) -> Results:
        """It raises ArithmeticBudgetError or TooBigError where they cost too much."""
        pause = self._machine.pauses[number]
        drawn = len(pause.drawn)  # A result that nothing reads is left out.
        if pause.kind == PauseKind.START:
            return [(fmpq(1), ())]
        if pause.kind in (PauseKind.UNIFORM, PauseKind.CHOICE) and (count := params[0]) > 0:
            self._attempt.spend(count, count)
            chance = fmpq(1, 1 if pause.kind == PauseKind.CHOICE else count)
            return [(chance, (ticket + 1,) * drawn) for ticket in range(count)]
        if pause.kind == PauseKind.CHANCE and 0 < params[0] < 1:
            chance = fmpq(*params[0].as_integer_ratio())
            return [(1 - chance, (False,) * drawn), (chance, (True,) * drawn)]
        given = {var.name: value for var, value in zip(pause.params, params, strict=True)}
        ends, exits = self._blocks.run(number, given)
        return [
            *((w, tuple(values[var.name] for var in pause.drawn)) for w, values in ends),
            *((weight, way) for way, weight in exits.items()),
        ]
