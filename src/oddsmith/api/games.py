"""`oddsmith.game` and the `Game` that it gives."""

from os import PathLike
from typing import Any, SupportsIndex

from oddsmith.api import display
from oddsmith.api.arguments import (
    Params,
    Sweep,
    Wholes,
    check_shapes,
    chosen,
    joined_params,
    warn_of_unread,
)
from oddsmith.api.opening import open_definition, open_project
from oddsmith.api.replays import Replay, replay_game
from oddsmith.api.results import Results
from oddsmith.api.scope import entry_point
from oddsmith.api.solving import solve_experiment
from oddsmith.errors import InputError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.resolve import Definition
from oddsmith.experiment.schema import ExperimentFile
from oddsmith.results.analysis.memory import MemoryResults

_SETTINGS = ("confidence", "limits")  # of config/config.yaml, which `game` takes as keys too


@entry_point
def game(
    source: str | PathLike[str] | None = None,
    /,
    *,
    project: str | PathLike[str] = ".",
    **keys: Any,
) -> "Game":
    """A game from an experiment's name, a file's path, dice notation, or a file's keys.

    A name is looked for in the `project` folder, then among the bundled experiments. The keys
    extend a named game, as a file with `extends` would. `confidence` and `limits` replace the
    project's settings.

    >>> six = oddsmith.game(
    ...     params={"sides": 6}, setup="x = d(sides)", questions={"top": "probability(x == sides)"}
    ... )
    >>> six.solve(sides=20).exact("top")
    Fraction(1, 20)
    >>> oddsmith.game("stairs", params={"rolls": 10}).params["rolls"]
    10
    >>> oddsmith.game("2d20kh1").solve().exact("mean")
    Fraction(553, 40)
    """
    if source is None and not keys:
        raise InputError("name a game, as in game('stairs'), or give its 'setup' and 'questions'.")
    opened = open_project(project, {key: keys.pop(key) for key in _SETTINGS if key in keys})
    check_shapes(keys)
    if source is None and not keys.keys() & {"question", "questions", "extends"}:
        raise InputError("there are no questions. Add some, as in questions={'x': 'mean(x)'}.")
    if source is not None and (strays := keys.keys() - ExperimentFile.model_fields.keys()):
        for name in sorted(strays & open_definition(opened, source, {}).experiment.baseline.keys()):
            raise InputError(f"{name!r} is a param, not a key. Write params={{{name!r}: ...}}.")
    definition = open_definition(opened, source, keys)
    if source is not None:
        warn_of_unread(definition.experiment, keys.get("params") or {})
    return Game(definition)


class Game:
    """Rules, params and questions, ready to be solved or played. `oddsmith.game` makes one.

    The methods take params as keywords, or in `params={...}` if one is named like an argument.
    Any other keyword that is a key of a file, such as `keep_walks`, extends the game for that call.
    A `sweep` is written as in a file, and as there the baseline is always one of its points.
    A variant is chosen by its column, as in `variant="rogue"`; a sweep has every variant.
    """

    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    @property
    def experiment(self) -> Experiment:
        """The resolved experiment."""
        return self._definition.experiment

    @property
    def params(self) -> dict[str, Any]:
        """Each param's baseline value."""
        return display.plain({n: self.experiment.baseline[n] for n in self.experiment.param_types})

    @property
    def questions(self) -> dict[str, str]:
        """Each question as it is written."""
        return {name: code.text.strip() for name, code in self.experiment.text.questions.items()}

    @entry_point
    def solve(
        self, /, *, params: Params | None = None, sweep: Sweep | None = None, **values: Any
    ) -> Results:
        """The exact answers at the baseline, or with those params, or over that sweep.

        >>> dice = oddsmith.game(params={"n": 1}, setup="x = d(n)", questions={"x": "mean(x)"})
        >>> dice.solve(sweep={"n": range(1, 4)}).summary()["exact"].tolist()
        [1.0, 1.5, 2.0]
        """
        experiment = self._chosen(params, values, sweep is None, sweep=sweep)
        return Results.of(MemoryResults(experiment, solve_experiment(experiment), simulate=False))

    @entry_point
    def simulate(
        self,
        /,
        trials: Wholes | float | None = None,
        *,
        seed: Wholes | None = None,
        seeds: Wholes | None = None,
        params: Params | None = None,
        sweep: Sweep | None = None,
        **values: Any,
    ) -> Results:
        """Estimates at the baseline, or with those params, or over that sweep.

        It plays `trials` games for each seed and point. By default the trials are the game's own,
        and the seed is the first of the game's. `seed` and `seeds` mean the same.

        >>> played = oddsmith.game("d6").simulate(trials=1000, seed=1)
        >>> len(played.outcomes()), round(played.estimate("mean") * 2) / 2
        (1000, 3.5)
        """
        experiment = self._chosen(
            params,
            values,
            sweep is None,
            sweep=sweep,
            trials=trials,
            seeds=_either(seed, seeds, self.experiment.seeds[0]),
        )
        return Results.of(MemoryResults(experiment, [], simulate=True))

    @entry_point
    def run(
        self,
        /,
        trials: Wholes | float | None = None,
        *,
        seed: Wholes | None = None,
        seeds: Wholes | None = None,
        params: Params | None = None,
        sweep: Sweep | None = None,
        **values: Any,
    ) -> Results:
        """The game's own sweep, seeds and trials, solved and simulated as the pipeline does.

        An argument replaces the game's own. A param that is given a value leaves the sweep.

        >>> oddsmith.game("d6").run(trials=1000).summary()["agrees"].tolist()
        [True, True]
        """
        seeds = _either(seed, seeds, None)
        experiment = self._chosen(params, values, False, sweep=sweep, trials=trials, seeds=seeds)
        return Results.of(MemoryResults(experiment, solve_experiment(experiment), simulate=True))

    @entry_point
    def replay(
        self,
        /,
        *,
        seed: SupportsIndex | None = None,
        trial: SupportsIndex | None = None,
        where: str | None = None,
        params: Params | None = None,
        **values: Any,
    ) -> Replay:
        """One game, draw by draw: that trial, or the first that ends with `where` true.

        By default it is trial 0 of the game's first seed.

        >>> oddsmith.game("d6").replay(where="total == 6").final
        {'total': 6}
        """
        experiment = self._chosen(params, values, True)
        return replay_game(experiment, experiment.baseline, seed, trial, where, None)

    def _chosen(
        self, params: Params | None, values: Params, is_one_point: bool, /, **keys: Any
    ) -> Experiment:
        experiment, values = self.experiment, dict(values)
        keys |= {"sweep": {}} if is_one_point else {}
        for key in ExperimentFile.model_fields:
            if key in values and key not in experiment.baseline:
                keys[key] = values.pop(key)
        check_shapes(keys)
        values = joined_params(experiment, params, values)
        return chosen(self._definition, values, keys, first_variants=is_one_point)

    @entry_point
    def __repr__(self) -> str:
        return display.game_view(self.experiment).text()

    @entry_point
    def _repr_html_(self) -> str:
        return display.game_view(self.experiment).html()


def _either(seed: Wholes | None, seeds: Wholes | None, default: int | None) -> Wholes | None:
    if seed is not None and seeds is not None:
        raise InputError("'seed' and 'seeds' mean the same. Keep one.")
    return next((given for given in (seed, seeds) if given is not None), default)
