"""What is simulated: a point's recipe, whose key names its raw files, and a shard of its trials."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from oddsmith.caching import cached_property
from oddsmith.ir.evaluate import constant_if_defined
from oddsmith.ir.nodes import Point, Program
from oddsmith.ir.passes.choices import can_choose
from oddsmith.ir.passes.playing import played
from oddsmith.ir.strategy import Strategy
from oddsmith.ir.types import Type
from oddsmith.ir.values import encode, fingerprint
from oddsmith.limits import Limits
from oddsmith.questions.objective import BestPlay, Objective

DEFAULT_RNG = "philox-sfc64"
LEGACY_RNG = "numpy-legacy"
STREAM_VERSION = 1
STRATEGY_FILE = "strategy.parquet"


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that it takes to play a point's trials."""

    rules: dict[str, str]  # in canonical form
    params: Point  # those that the rules read
    param_types: dict[str, Type]
    program: Program
    rng: str
    limits: Limits
    objective: Objective | None = None  # of rules that have a `choose`
    best_play: Callable[[], BestPlay] | None = None  # unless the params rule out every choice

    def with_best_play(self, find: Callable[["Recipe"], BestPlay]) -> "Recipe":
        """`find` is not called until the game is played."""
        value_of = partial(constant_if_defined, point=self.params, limits=self.limits)
        if self.objective is None or not can_choose(self.program, value_of):
            return self
        return replace(self, best_play=partial(find, self))

    @property
    def strategy(self) -> Strategy:
        return self.best_play().strategy if self.best_play else Strategy(())

    @property
    def strategy_path(self) -> str:
        """Relative to the results folder."""
        return f"raw/{self.key}/{STRATEGY_FILE}"

    def playable(self) -> "Recipe":
        """With a program in which each choice is a look-up."""
        return replace(self, program=self._played, objective=None) if self.objective else self

    @cached_property
    def _played(self) -> Program:
        return played(self.program, self.strategy)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What decides the rolls and the state.

        The language's version is named only where it matters, so that all other keys stay.
        """
        language, objective = self.program.language, self.objective
        return {
            "rules": self.rules,
            "params": {name: encode(value) for name, value in self.params.items()},
            "state": [[name, type_.kind] for name, type_ in self.program.columns.items()],
            "rng": self.rng,
            "stream": STREAM_VERSION,
            **({"language": language} if language > 1 else {}),
            **({"objective": [objective.aim, objective.text]} if objective else {}),
        }

    @cached_property
    def key(self) -> str:
        return fingerprint(self.identity)


@dataclass(frozen=True, order=True)
class Shard:
    key: str
    kind: str  # "outcomes" or "walks"
    seed: int
    first: int
    count: int

    @property
    def path(self) -> str:
        """Relative to the results folder."""
        return f"raw/{self.key}/{self.kind}/seed-{self.seed}_{self.first}_{self.count}.parquet"
