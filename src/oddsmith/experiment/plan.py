"""The plan of an experiment: the key of each point, and the shards that are simulated."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oddsmith.experiment.model import LEGACY_RNG, Experiment
from oddsmith.experiment.values import canonical_json, encode
from oddsmith.language.program import Point, Program
from oddsmith.language.types import Type
from oddsmith.limits import Limits

STREAM_VERSION = 1


def fingerprint(data: Any) -> str:
    return hashlib.sha256(canonical_json(data).encode()).hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that it takes to play a point's trials."""

    rules: dict[str, str]  # in canonical form
    params: Point  # those that the rules read
    param_types: dict[str, Type]
    program: Program
    rng: str
    limits: Limits

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What decides the rolls and the state."""
        return {
            "rules": self.rules,
            "params": {name: encode(value) for name, value in self.params.items()},
            "state": [[name, type_.kind] for name, type_ in self.program.columns.items()],
            "rng": self.rng,
            "stream": STREAM_VERSION,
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


def recipe_of(experiment: Experiment, point: Point) -> Recipe:
    game = experiment.game(point)
    names = [name for name in point if name in game.rule_params]
    return Recipe(
        experiment.canonical_rules,
        {name: point[name] for name in names},
        {name: experiment.param_types[name] for name in names},
        game.program,
        experiment.rng,
        experiment.limits,
    )


def shard_starts(experiment: Experiment, kind: str) -> range:
    """The first trial of each shard; the range stops at the number of trials."""
    trials = experiment.trials[-1]
    if kind == "walks":  # in a game without turns, the outcome is the whole walk
        trials = min(trials, experiment.keep_walks) if "turn" in experiment.text.rules else 0
    return range(
        0, trials, max(1, trials) if experiment.rng == LEGACY_RNG else experiment.shard_trials
    )


def shards_of(experiment: Experiment, key: str, kind: str) -> list[Shard]:
    starts = shard_starts(experiment, kind)
    return [
        Shard(key, kind, seed, first, min(starts.step, starts.stop - first))
        for seed in experiment.seeds
        for first in starts
    ]


class Plan:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.recipes = [recipe_of(experiment, point) for point in experiment.points]

    @cached_property
    def shards(self) -> list[Shard]:
        """Each once: points that differ only in what the questions read share theirs."""
        return [
            shard
            for key in dict.fromkeys(recipe.key for recipe in self.recipes)
            for kind in ("outcomes", "walks")
            for shard in shards_of(self.experiment, key, kind)
        ]
