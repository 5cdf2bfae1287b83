"""`Results`, which solving, simulating, running and loading all give."""

from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np
import pandas as pd

from oddsmith.api import display
from oddsmith.api.arguments import Params, Wholes, find_point, joined_params, whole_numbers
from oddsmith.api.numbers import Selection
from oddsmith.api.replays import Replay, replay_game
from oddsmith.api.scope import entry_point
from oddsmith.errors import InputError, suggest, warn
from oddsmith.experiment.plan import recipe_of, shards_of
from oddsmith.ir.batch import Words
from oddsmith.ir.nodes import Point
from oddsmith.limits import Limits
from oddsmith.questions.question import Question
from oddsmith.results.analysis.strategy_table import STRATEGY
from oddsmith.results.audit.earlier import is_earlier, project_root
from oddsmith.results.find.found import find_tables
from oddsmith.results.resultset import ResultSet
from oddsmith.results.store.results import StoredResults
from oddsmith.simulate.recipe import Shard

if TYPE_CHECKING:
    from oddsmith.report.gallery import Picture


def load(name: str, results: str | PathLike[str] = "results") -> "Results":
    """What the pipeline stored for the experiment of that name, in the `results` folder.

    It warns if the experiment's file has changed since.
    """
    loaded = Results(name, results)
    _warn_if_earlier(name, Path(results))
    return loaded


@entry_point
def _warn_if_earlier(name: str, results: Path) -> None:
    if is_earlier(name, results, project_root(results)):
        warn(
            f"the results of {name!r} are of an earlier version of its file. "
            "Run snakemake to bring them up to date."
        )


class Results:
    """An experiment's answers and games. Frames have the columns of the stored tables.

    A method that takes params picks a point with them, and those left out have their baseline
    values. They are keywords, or go in `params={...}` if one is named like an argument.
    """

    @entry_point
    def __init__(
        self, name: str, results: str | PathLike[str] = "results", most: Limits | None = None
    ) -> None:
        """As `oddsmith.load`. With `most`, the stored limits cannot pass those."""
        if not isinstance(name, str | PathLike):
            raise InputError("give the name of an experiment that was run, as in load('stairs').")
        self._open(StoredResults(name, results, most))

    @classmethod
    def of(cls, source: ResultSet) -> Self:
        """The face of results that are already open. `Game` makes its results with this."""
        results = cls.__new__(cls)
        results._open(source)
        return results

    def _open(self, source: ResultSet) -> None:
        self._source = source
        self.experiment = source.experiment
        self.software = source.software

    @entry_point
    def exact(
        self, question: str, /, *, params: Params | None = None, **values: Any
    ) -> Fraction | float:
        """The exact answer: a Fraction, or a float where the method is float.

        Over a sweep, name the point. For a distribution or a question with `by`, name the row.

        >>> solved = oddsmith.game("2d6").solve()
        >>> solved.exact("mean"), solved.exact("distribution", total=7)
        (Fraction(7, 1), Fraction(1, 6))
        """
        if not self._source.is_solved:
            raise InputError(
                "these results were only simulated, so they have no exact answers. "
                "Use estimate(), or the game's solve() or run()."
            )
        return self._select(question, params, values).exact()

    @entry_point
    def estimate(self, question: str, /, *, params: Params | None = None, **values: Any) -> float:
        """The answer from the trials of all seeds. The arguments are those of `exact`."""
        self._need_trials()
        return self._select(question, params, values).simulated("estimate")

    @entry_point
    def interval(
        self, question: str, /, *, params: Params | None = None, **values: Any
    ) -> tuple[float, float]:
        """The ends of the estimate's confidence interval. The arguments are those of `exact`.

        >>> low, high = oddsmith.game("d6").simulate(trials=1000, seed=1).interval("mean")
        >>> round(high - low, 1)
        0.2
        """
        self._need_trials()
        selection = self._select(question, params, values)
        return selection.simulated("ci_low"), selection.simulated("ci_high")

    @entry_point
    def summary(self) -> pd.DataFrame:
        """A row for each point and single-number question, with the seeds pooled."""
        return self._source.frame("summary")

    @entry_point
    def by_seed(self) -> pd.DataFrame:
        """As `summary`, for each seed and trial count."""
        return self._source.frame("by_seed")

    @entry_point
    def comparison(self) -> pd.DataFrame:
        """Each other point's difference from the baseline."""
        return self._source.frame("comparison")

    @entry_point
    def found(self) -> pd.DataFrame:
        """A row for each find and variant. For results in memory, the first call searches.

        >>> game = oddsmith.game(params={"n": 1}, setup="x = d(n)", questions={"x": "mean(x)"})
        >>> find = {"ten": {"param": "n", "from": 1, "to": 100, "where": "x >= 10"}}
        >>> game.solve(find=find).found()[["find", "value", "answer"]].values.tolist()
        [['ten', 19, 10.0]]
        """
        return self._find_table("found")

    @entry_point
    def searched(self) -> pd.DataFrame:
        """The curve of each find: its question's answer at values of its param."""
        return self._find_table("searched")

    def _find_table(self, name: str) -> pd.DataFrame:
        if self.experiment.finds:
            return self._source.frame(name)
        empty: pd.DataFrame = find_tables([], [])[name].to_pandas()
        return empty

    @entry_point
    def strategy(self) -> pd.DataFrame:
        """Best play: a row for each point and each choice that a game can reach.

        >>> game = oddsmith.game(
        ...     setup="x = d(2)\\nif choose(['keep', 'again']) == 'again': x = d(2)",
        ...     questions={"prize": "mean(x)"},
        ...     maximize="prize",
        ... )
        >>> game.solve().strategy()[["x", "choice", "value", "margin"]].values.tolist()
        [[1, 'again', 1.5, 0.5], [2, 'keep', 2.0, 0.5]]
        """
        if self.experiment.objective is None:
            raise InputError("this game has no choose, so it has no strategy.")
        return self._source.frame(STRATEGY)

    @entry_point
    def runs(self) -> pd.DataFrame:
        """The shards behind the tables, with their raw files if they are stored."""
        return self._source.frame("runs")

    @entry_point
    def table(self, question: str) -> pd.DataFrame:
        """One question's rows, at every point.

        >>> oddsmith.game("d2").solve().table("distribution")[["total", "exact_fraction"]]
           total exact_fraction
        0      1            1/2
        1      2            1/2
        """
        if self._question(question).is_table:
            return self._source.frame(f"tables/{question}")
        summary = self.summary()
        return summary[summary["question"] == question].reset_index(drop=True)

    @entry_point
    def outcomes(
        self,
        /,
        seed: Wholes | None = None,
        *,
        trial: Wholes | None = None,
        params: Params | None = None,
        **values: Any,
    ) -> pd.DataFrame:
        """The final state of each trial at one point. By default, of all seeds and trials.

        >>> played = oddsmith.game("d6").simulate(trials=1000, seed=[1, 2, 3])
        >>> played.outcomes(seed=[1, 3], trial=7)[["seed", "trial"]].values.tolist()
        [[1, 7], [3, 7]]
        """
        return self._raw("outcomes", seed, trial, params, values)

    @entry_point
    def walks(
        self,
        /,
        seed: Wholes | None = None,
        *,
        trial: Wholes | None = None,
        params: Params | None = None,
        **values: Any,
    ) -> pd.DataFrame:
        """The state after setup and after each turn, of those trials or of the kept ones."""
        return self._raw("walks", seed, trial, params, values)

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
        """One game at one point, as `Game.replay` gives it, checked against any stored rows."""
        point = self.point(joined_params(self.experiment, params, values))
        root = self._source.root if isinstance(self._source, StoredResults) else None
        return replay_game(self.experiment, point, seed, trial, where, root)

    @entry_point
    def figures(self) -> dict[str, "Picture"]:
        """The report's figures by name. Each has a `caption`, and `files` by "png" and "svg"."""
        return {picture.name: picture for picture in display.pictures(self._source)}

    @entry_point
    def point(self, params: Params) -> Point:
        """The point that has these values."""
        return find_point(self.experiment, joined_params(self.experiment, params, {}))

    @entry_point
    def shards(self, point: Point, kind: str, seed: Wholes | None = None) -> list[Shard]:
        """The shards of "outcomes" or of "walks" at that point."""
        seeds, key = self._seeds(seed), recipe_of(self.experiment, point).key
        return [shard for shard in shards_of(self.experiment, key, kind) if shard.seed in seeds]

    @entry_point
    def stored_table(self, name: str) -> Any:
        """The Arrow table with that file name, such as "summary" or "tables/win"."""
        return self._source.arrow_table(name)

    @property
    def is_stored(self) -> bool:
        """Whether `load` read them, so that they have a `folder`."""
        return isinstance(self._source, StoredResults)

    @property
    def root(self) -> Path:
        """The results folder that `load` read."""
        return self.folder.parent

    @property
    def folder(self) -> Path:
        """The experiment's folder inside `root`."""
        if not isinstance(self._source, StoredResults):
            raise InputError("these results are in memory. To store them, run the pipeline.")
        return self._source.folder

    def _question(self, name: str) -> Question:
        questions = self.experiment.questions
        if not isinstance(name, str) or name not in questions:
            advice = suggest(str(name), questions, "questions")
            raise InputError(f"unknown question {name!r:.200}. {advice}")
        return questions[name]

    def _select(self, question: str, params: Params | None, values: Params) -> Selection:
        values = joined_params(self.experiment, params, values)
        return Selection(self._source, self.table(question), self._question(question), values)

    def _need_trials(self) -> None:
        if not self._source.is_simulated:
            raise InputError(
                "these results were only solved, so they have no trials. "
                "Use exact(), or the game's simulate() or run()."
            )

    def _raw(
        self,
        kind: str,
        seed: Wholes | None,
        trial: Wholes | None,
        params: Params | None,
        values: Params,
    ) -> pd.DataFrame:
        self._need_trials()
        values = joined_params(self.experiment, params, values)
        if trial is not None and "trial" in self.experiment.baseline.keys() - values.keys():
            values, trial = values | {"trial": trial}, None  # In version 1 this named the param.
        point = self.point(values)
        trials = None if trial is None else self._trials(trial)
        return self._source.raw_frame(kind, point, self._seeds(seed), trials)

    def _seeds(self, given: Wholes | None) -> list[int]:
        known, seeds = set(self.experiment.seeds), set[int]()
        for seed in known if given is None else whole_numbers(given, "seed"):
            if seed not in known:
                first = ", ".join(map(str, self.experiment.seeds[:10]))
                raise InputError(f"seed {seed} was not run. The seeds begin: {first}.")
            seeds.add(seed)
        return sorted(seeds)

    def _trials(self, given: Wholes) -> Words:
        count, trials = self.experiment.trials[-1], []
        for trial in whole_numbers(given, "trial"):
            if not 0 <= trial < count:
                raise InputError(
                    f"trial {trial} was not run. The trials are 0 to {count - 1}; "
                    "replay() plays a later one."
                )
            trials.append(trial)
        return np.unique(np.array(trials, np.int64))

    @entry_point
    def __repr__(self) -> str:
        return display.results_view(self._source).text()

    @entry_point
    def _repr_html_(self) -> str:
        finds = ["finds"] if self._source.is_solved else []
        pictures = display.pictures(self._source, [*finds, *display.SHOWN_SECTIONS])
        return display.results_view(self._source).html(pictures)
