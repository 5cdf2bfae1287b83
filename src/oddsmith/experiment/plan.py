"""The plan of an experiment: the key of each point, and the shards that are simulated."""

from dataclasses import replace

from oddsmith.caching import cached_property
from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard


def recipe_of(experiment: Experiment, point: Point) -> Recipe:
    game = experiment.game(point)
    names = [name for name in point if name in game.rule_params]
    return Recipe(
        experiment.text.canonical_rules(experiment.limits, keeps_tuples=True)
        if game.program.packs_tuples
        else experiment.canonical_rules,
        {name: point[name] for name in names},
        {name: experiment.param_types[name] for name in names},
        game.program,
        experiment.rng,
        experiment.limits,
        game.objective,
    ).with_best_play(experiment.strategies.best_play)


def watched_recipe(experiment: Experiment, point: Point) -> Recipe:
    """It plays the same trials, with the questions' hidden state too. It names no raw files."""
    game, recipe = experiment.game(point), recipe_of(experiment, point)
    histories = (h for question in game.questions.values() for h in question.histories)
    names = sorted({name for history in histories for name in history.value.params})
    return replace(
        recipe,
        params=recipe.params | {name: point[name] for name in names},
        param_types=recipe.param_types | {name: experiment.param_types[name] for name in names},
        program=game.watched,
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
    def choosing(self) -> dict[str, Recipe]:
        """The recipes that need a strategy, by its path."""
        return {recipe.strategy_path: recipe for recipe in self.recipes if recipe.best_play}

    @cached_property
    def shards(self) -> list[Shard]:
        """Each once: points that differ only in what the questions read share theirs."""
        return [
            shard
            for key in dict.fromkeys(recipe.key for recipe in self.recipes)
            for kind in ("outcomes", "walks")
            for shard in shards_of(self.experiment, key, kind)
        ]
