"""The project as the workflow sees it: what each file is made from, and whether it is current."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from oddsmith.caching import cached_property
from oddsmith.errors import InputError
from oddsmith.exact.workers import memory_mb
from oddsmith.experiment.document import to_document
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, recipe_of
from oddsmith.experiment.project import Project
from oddsmith.experiment.searches import Search, searches_of
from oddsmith.ir.nodes import Point
from oddsmith.ir.values import fingerprint
from oddsmith.pipeline.keys import exact_paths, search_path, tables_fingerprint
from oddsmith.pipeline.stages import TABLES as TABLES  # The rules of release 1.0 import it here.
from oddsmith.pipeline.stages import Outline
from oddsmith.pipeline.steps import description
from oddsmith.results.audit.earlier import record_sources, version_of
from oddsmith.results.store.receipts import Receipt
from oddsmith.results.store.strategies import StoredStrategies
from oddsmith.results.store.versions import code_version
from oddsmith.simulate.recipe import Recipe, Shard

_TRIALS_PER_THREAD = 2_000_000
_TURNS_PER_MINUTE = 300_000_000  # far below what a kernel does, so that a cluster never cuts it off


@dataclass(frozen=True)
class Target:
    """An experiment's plan, and the receipt of each stage of its results, in the order made."""

    plan: Plan
    exact: list[str]  # each point's exact answers, relative to the results folder
    searches: list[Search]
    found: list[str]  # what each search finds, likewise
    outline: Outline
    tables: Receipt
    description: Receipt
    report: Receipt

    @property
    def sources(self) -> list[str]:
        """The raw files and exact answers, relative to the results folder."""
        return list(dict.fromkeys([*(shard.path for shard in self.plan.shards), *self.exact]))


def _target(experiment: Experiment, results: Path) -> Target:
    if experiment.objective:
        experiment = replace(experiment, strategies=StoredStrategies(results))
    plan = Plan(experiment)
    exact, searches = exact_paths(plan), searches_of(experiment)
    found = list(map(search_path, searches))
    outline = _outline(plan, exact, found)
    receipts = (outline.receipt(stage, results) for stage in outline.plans)
    return Target(plan, exact, searches, found, outline, *receipts)


def _outline(plan: Plan, exact: list[str], found: list[str]) -> Outline:
    experiment = plan.experiment
    tables = tables_fingerprint(plan, exact, found)
    described = fingerprint([tables, hashlib.sha256(description(experiment)).hexdigest()])
    drawn = fingerprint([described, code_version("report")])
    plans = {"tables": tables, "description": described, "report": drawn}

    strategies = {recipe.key: _strategy_of(recipe) for recipe in plan.recipes}
    inputs: dict[str, list[str]] = {path: [] for path in plan.choosing}
    inputs |= {shard.path: strategies[shard.key] for shard in plan.shards}
    inputs |= {path: strategies[r.key] for path, r in zip(exact, plan.recipes, strict=True)}
    inputs |= {path: [] for path in found}
    extras = ["found.csv"] * bool(found) + ["strategy.csv"] * bool(experiment.objective)
    threads = min(16, 1 + sum(shard.count for shard in plan.shards) // _TRIALS_PER_THREAD)
    return Outline(experiment.name, plans, inputs, extras, threads)


def _strategy_of(recipe: Recipe) -> list[str]:
    return [recipe.strategy_path] if recipe.best_play else []


class Targets:
    """Experiments are read when they are first needed, also those that `only` leaves out."""

    def __init__(self, project: Project, results: Path) -> None:
        self.project, self.results = project, results
        self.names = list(project.files)  # all the experiments, whatever `only` says
        self.loaded: dict[str, Target] = {}
        self._shards: dict[Path, tuple[Recipe, Shard]] = {}
        self._points: dict[Path, tuple[Experiment, Point]] = {}
        self._searches: dict[Path, Search] = {}

    @cached_property
    def selected(self) -> list[str]:
        """Those that `only` picks, or else all. Each has been validated."""
        experiments = self.project.experiments()
        if not experiments:
            raise InputError(
                f"there are no experiments. Add a file to {self.project.folder}; "
                "config/examples has some to copy."
            )
        for experiment in experiments:
            self._add(experiment)
        return [experiment.name for experiment in experiments]

    def __getitem__(self, name: str) -> Target:
        if name not in self.loaded:
            self._add(self.project.load(name))
        return self.loaded[name]

    def _add(self, experiment: Experiment) -> None:
        target = self.loaded[experiment.name] = _target(experiment, self.results)
        recipes = {recipe.key: recipe for recipe in target.plan.recipes}
        self._shards |= {self.results / s.path: (recipes[s.key], s) for s in target.plan.shards}
        for path, point, recipe in zip(
            target.exact, experiment.points, target.plan.recipes, strict=True
        ):
            self._points[self.results / path] = experiment, point
            if recipe.best_play:
                self._points[self.results / recipe.strategy_path] = experiment, point
        for path, search in zip(target.found, target.searches, strict=True):
            self._searches[self.results / path] = search

    def record_sources(self, name: str) -> None:
        experiment = self[name].plan.experiment
        version = version_of(to_document(experiment))
        record_sources(version, experiment.sources, self.project.root, self.results)

    def shard_at(self, path: str) -> tuple[Recipe, Shard]:
        return self._shards[self._planned(Path(path))]

    def point_at(self, path: str) -> tuple[Experiment, Point]:
        return self._points[self._planned(Path(path))]

    def strategy_for(self, path: str) -> list[str]:
        """The strategy that a shard or a point's exact answers are made from, if there is one."""
        if (planned := self._planned(Path(path))) in self._shards:
            recipe, _ = self._shards[planned]
        else:
            recipe = recipe_of(*self._points[planned])
        return _strategy_of(recipe)

    def search_at(self, path: str) -> Search:
        return self._searches[self._planned(Path(path))]

    def _planned(self, path: Path) -> Path:
        unread = (name for name in [*self.selected, *self.names] if name not in self.loaded)
        while not any(path in made for made in (self._shards, self._points, self._searches)):
            if (name := next(unread, None)) is None:
                raise InputError(f"no experiment makes {path}. Its raw files are in its runs.csv.")
            self._add(self.project.load(name))
        return path

    def threads_for(self, name: str) -> int:
        return self[name].outline.threads

    @property
    def solver_mb(self) -> int:
        return memory_mb(self.project.limits)

    def minutes_for(self, path: str) -> int:
        """A generous run time for a shard, as the length of a game is not known beforehand."""
        recipe, shard = self.shard_at(path)
        turns = 1 if recipe.program.turn is None else 300
        return 10 + shard.count * turns // _TURNS_PER_MINUTE
