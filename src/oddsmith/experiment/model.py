"""A resolved experiment: nothing is left to defaults or to other files."""

from dataclasses import dataclass, field
from functools import cached_property

from oddsmith.errors import GameError
from oddsmith.experiment.values import cell
from oddsmith.language.game import Game, GameText, check_game
from oddsmith.language.program import Point, Question
from oddsmith.language.types import Type, Value, show
from oddsmith.limits import Limits

DEFAULT_RNG = "philox-sfc64"
LEGACY_RNG = "numpy-legacy"

ANSWER_COLUMNS = (
    *("question", "seed", "trials", "matched", "estimate", "std_error", "ci_low", "ci_high"),
    *("exact", "exact_fraction", "exact_method", "exact_error", "exact_note", "agrees"),
    *("formula", "formula_holds"),
)


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    file: str
    title: str
    description: str
    text: GameText
    param_types: dict[str, Type]  # in the order written, joined over all the points
    baseline: Point
    points: tuple[Point, ...]  # each once, the baseline among them, sorted by `cells`
    seeds: tuple[int, ...]  # sorted, each once
    trials: tuple[int, ...]  # sorted, each once
    keep_walks: int
    rng: str
    confidence: float
    shard_trials: int
    limits: Limits
    _games: dict[tuple[str, ...], dict[tuple[Value, ...], Game]] = field(
        default_factory=dict, init=False, repr=False
    )

    def game(self, point: Point) -> Game:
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

    @cached_property
    def canonical_rules(self) -> dict[str, str]:
        return self.text.canonical_rules(self.limits)

    @cached_property
    def swept(self) -> list[str]:
        """The params that differ between points."""
        return [n for n, value in self.baseline.items() if any(p[n] != value for p in self.points)]

    def cells(self, point: Point) -> dict[str, Value]:
        """The point as the first columns of a table."""
        return {name: cell(point[name], type_) for name, type_ in self.param_types.items()}


def describe_point(point: Point) -> str:
    return ", ".join(f"{name}={show(value)[:60]}" for name, value in point.items())


def in_trial(error: GameError, point: Point, seed: int, trial: int) -> GameError:
    """The error, with all that it takes to replay it."""
    params = f" with {describe_point(point)}" if point else ""
    return type(error)(f"{error.message} (In seed {seed}, trial {trial}{params}.)", error.place)
