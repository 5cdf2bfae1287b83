"""Tallies the questions that read every turn, by playing the trials again from their seeds."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from oddsmith.errors import GameError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import watched_recipe
from oddsmith.ir.batch import Batch, Words
from oddsmith.questions.outcomes import OutcomeReader, OutcomeRows
from oddsmith.questions.tally import Tally
from oddsmith.questions.turns import check_rows
from oddsmith.results.analysis.counts import Counts
from oddsmith.simulate.recipe import Shard

if TYPE_CHECKING:
    from oddsmith.simulate.census import States


def count_walks(experiment: Experiment, point: int, span: Shard, names: list[str]) -> Counts:
    """Questions share a pass over the trials where one reads all the columns that the others do."""
    from oddsmith.simulate.census import counted, walked  # Numba is slow to import.

    values, counts = experiment.points[point], Counts()
    game, recipe = experiment.game(values), watched_recipe(experiment, values)
    readers = {
        name: OutcomeReader(game.questions[name], game.watched, values, experiment.limits)
        for name in names
    }

    def tallied(names: list[str], batches: Iterable["States"]) -> Counts:
        walk = _Walks(experiment, point, span.seed, {name: readers[name] for name in names})
        for states in batches:
            walk.add(states)
        return walk.counts

    if any(game.questions[name].counts_turns for name in names):  # These need whole walks.
        return tallied(names, walked(recipe, span))
    passes: dict[frozenset[int], list[str]] = {}
    for name in sorted(names, key=lambda name: -len(readers[name].columns)):
        read = frozenset(readers[name].columns) - {-1}
        passes.setdefault(next((wide for wide in passes if read <= wide), read), []).append(name)
    for columns, together in passes.items():
        try:
            counts.add(tallied(together, counted(recipe, span, tuple(sorted(columns)))))
        except GameError:
            tallied(together, walked(recipe, span))  # Only walks show which trial has the error.
            raise
    return counts


class _Walks:
    def __init__(
        self, experiment: Experiment, point: int, seed: int, readers: dict[str, OutcomeReader]
    ) -> None:
        self._questions = experiment.game(experiment.points[point]).questions
        self._limits, self._point, self._seed = experiment.limits, point, seed
        self._readers, self.counts = readers, Counts()

    def add(self, states: "States") -> None:
        counts, point, rows = self.counts, self._point, states.rows
        counts.longest[point] = max(counts.longest[point], int(states.outcomes.turn.max()))
        for name in self._readers:
            question, pooled = self._questions[name], counts.pooled[point, name]
            if question.counts_turns:
                pooled.add(self._tally(name, rows[rows.turn > 0]))
            else:
                pooled.add(self._tally(name, rows, states.weights))
                counts.ended[point, name].add(self._tally(name, states.outcomes))
            check_rows(question, pooled.rows, self._limits)

    def _tally(self, name: str, batch: Batch, weights: Words | None = None) -> Tally:
        if not len(batch):
            return Tally()
        reader = self._readers[name]
        rows = OutcomeRows(batch, reader.columns, weights)
        return self._questions[name].tally(reader.read(rows, self._seed))
