"""A resolved experiment: nothing is left to defaults or to other files."""

from dataclasses import dataclass, field
from pathlib import Path

from oddsmith.caching import cached_property
from oddsmith.experiment.field_params import record_of
from oddsmith.experiment.finds import Find
from oddsmith.experiment.strategies import Strategies
from oddsmith.frontend.game import GameText
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import LABEL, NULL, OPTIONAL, Type, Value
from oddsmith.ir.values import cell
from oddsmith.limits import Limits
from oddsmith.questions.game import CheckedGame, check_game
from oddsmith.questions.objective import Objective
from oddsmith.questions.question import Question

ANSWER_COLUMNS = (
    *("question", "seed", "trials", "matched", "estimate", "std_error", "ci_low", "ci_high"),
    *("exact", "exact_fraction", "exact_method", "exact_error", "exact_note", "agrees"),
    *("formula", "formula_holds"),
)


@dataclass(frozen=True)
class VariantSet:
    """Named points. Each point of the experiment holds the name of its variant under `column`."""

    column: str
    names: tuple[str, ...]  # in the order written
    params: tuple[str, ...]  # those that its variants set


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    file: str
    title: str
    description: str
    text: GameText
    param_types: dict[str, Type]  # in the order written, joined over all the points
    baseline: Point
    points: tuple[Point, ...]  # each once, the baseline among them, by variant and then by `cells`
    seeds: tuple[int, ...]  # sorted, each once
    trials: tuple[int, ...]  # sorted, each once
    keep_walks: int
    rng: str
    confidence: float
    shard_trials: int
    limits: Limits
    sources: tuple[Path, ...] = ()  # the files that it was read from; none if it is a stored one
    variants: tuple[VariantSet, ...] = ()  # Their columns are no params: the rules cannot see them.
    data: tuple[str, ...] = ()  # the params that hold a table from a sheet, and have no column
    finds: dict[str, Find] = field(default_factory=dict)
    # For each swept param that is no number, the text of its values in the order written.
    sweep_order: dict[str, tuple[str, ...]] = field(default_factory=dict)
    exact: bool = True  # whether the solver is run
    strategies: Strategies = field(default_factory=Strategies, repr=False)
    _games: dict[tuple[str, ...], dict[tuple[Value, ...], CheckedGame]] = field(
        default_factory=dict, init=False, repr=False
    )

    def game(self, point: Point) -> CheckedGame:
        """The checked game. Points share one unless notation or a list's length differs."""
        for names, games in list(self._games.items()):
            if game := games.get(tuple(point[name] for name in names)):
                return game
        game = check_game(self.text, self.param_types, point, self.limits)
        names = tuple(sorted(game.consulted))
        self._games.setdefault(names, {})[tuple(point[name] for name in names)] = game
        return game

    @property
    def questions(self) -> dict[str, Question]:
        return self.game(self.baseline).questions

    @property
    def objective(self) -> Objective | None:
        """None if the rules have no `choose`."""
        return self.game(self.baseline).objective

    @cached_property
    def canonical_rules(self) -> dict[str, str]:
        return self.text.canonical_rules(self.limits)

    @cached_property
    def differing(self) -> list[str]:
        """The columns of variants and the params whose values differ between points."""
        return [
            name
            for name, value in self.baseline.items()
            if any(p[name] is not value and p[name] != value for p in self.points)
        ]

    @cached_property
    def swept(self) -> list[str]:
        """What tells the points apart: the columns of variants, then the params of the sweep."""
        implied = {name for one in self.compared_variants for name in one.params}
        records = set(map(record_of, self.baseline))
        return [name for name in self.differing if name not in implied | records]

    @cached_property
    def compared_variants(self) -> list[VariantSet]:
        """The sets that have more than one variant."""
        return [one for one in self.variants if len(one.names) > 1]

    @cached_property
    def column_types(self) -> dict[str, Type]:
        """The first columns of every table: the variants, then the params."""
        params = {n: type_ for n, type_ in self.param_types.items() if n not in self.data}
        texts = {n: LABEL for n, type_ in params.items() if type_ in (NULL, OPTIONAL)}
        return {one.column: LABEL for one in self.variants} | params | texts

    def cells(self, point: Point) -> dict[str, Value]:
        """The point as the first columns of a table."""
        return {n: cell(point[n], self.param_types.get(n, LABEL)) for n in self.column_types}

    def shown(self, point: Point) -> Point:
        """The point without its data tables, for a heading."""
        return {name: point[name] for name in self.column_types}

    def variant(self, column: str, name: str) -> Point:
        """The variant's name, and the values that it gives to the params of its set."""
        (params,) = (one.params for one in self.variants if one.column == column)
        point = next(point for point in self.points if point[column] == name)
        return {key: point[key] for key in (column, *params)}

    @cached_property
    def variant_baselines(self) -> list[Point]:
        """Each combination of variants, with the other params at the baseline."""
        columns = {one.column for one in self.variants}
        sweep = [name for name in self.swept if name not in columns]
        return [p for p in self.points if all(p[name] == self.baseline[name] for name in sweep)]

    @cached_property
    def references(self) -> list[int]:
        """For each point, the position of the point that `comparison` sets it against.

        That is the first variant at the same point of the sweep or, with none, the baseline.
        """
        columns = [one.column for one in self.compared_variants]
        if not columns:
            return [self.points.index(self.baseline)] * len(self.points)
        sweep = [name for name in self.swept if name not in columns]
        keys = [tuple(point[name] for name in sweep) for point in self.points]
        firsts = {
            keys[at]: at
            for at, point in enumerate(self.points)
            if all(point[column] == self.baseline[column] for column in columns)
        }
        return [firsts.get(key, at) for at, key in enumerate(keys)]
