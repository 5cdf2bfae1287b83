"""Replays one game beside what was stored of it, and finds games worth a look."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsmith.errors import CheckError, InputError, suggest
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of, shard_starts, shards_of, watched_recipe
from oddsmith.frontend.syntax import Code
from oddsmith.ir.batch import Batch
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import labels_in
from oddsmith.questions.outcomes import OutcomeReader, OutcomeRows
from oddsmith.results.audit.games import RawRow, Recorder, Recording, row_difference, rows_of
from oddsmith.results.store.raw import RawFile
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard

MATCHES, NOT_STORED = "matches", "not stored"


def check_seed(experiment: Experiment, seed: int) -> None:
    bits = 32 if experiment.rng == LEGACY_RNG else 63
    if not 0 <= seed < 2**bits:
        raise InputError(
            f"a seed of this experiment lies from 0 to 2^{bits} - 1. Choose one of those."
        )


def record_game(experiment: Experiment, point: Point, seed: int, trial: int) -> Recording:
    check_seed(experiment, seed)
    if not 0 <= trial < 2**62:
        raise InputError("trials count from 0, and stay below 2^62. Choose one of those.")
    if experiment.rng == LEGACY_RNG and trial >= 100 * max(experiment.trials[-1], 10_000):
        raise InputError(
            "with numpy-legacy every earlier trial is played first. Choose an earlier one."
        )
    return Recorder(recipe_of(experiment, point), seed).record(trial)


def stored_verdicts(
    experiment: Experiment, point: Point, seed: int, game: Recording, results: Path | None
) -> dict[str, str]:
    """For outcomes and for walks: MATCHES, NOT_STORED, or how the stored rows differ."""
    recipe, trial, verdicts = recipe_of(experiment, point), game.trial, {}
    for kind in ("outcomes", "walks"):
        starts = shard_starts(experiment, kind)
        first = trial - trial % starts.step
        shard = Shard(recipe.key, kind, seed, first, min(starts.step, starts.stop - first))
        if results and trial < starts.stop and (results / shard.path).exists():
            verdicts[kind] = _compare(results, shard, recipe, game)
        else:
            verdicts[kind] = NOT_STORED
    return verdicts


def _stored(results: Path, shard: Shard, recipe: Recipe) -> Iterator[Batch]:
    file = RawFile(results / shard.path, shard)
    return file.batches(recipe, shard.kind)


def _compare(results: Path, shard: Shard, recipe: Recipe, game: Recording) -> str:
    rows: list[RawRow] = []
    damage = ""
    try:
        for batch in _stored(results, shard, recipe):
            rows += rows_of(batch, recipe, game.trial)
    except CheckError as error:
        damage = str(error)
    difference = row_difference(rows, game.rows(shard.kind), recipe, shard.kind)
    if difference and (rows or not damage):
        return f"differs in {results / shard.path}: {difference}"
    return damage or MATCHES


def find_games(
    experiment: Experiment, point: Point, condition: Code, seed: int | None, results: Path | None
) -> Iterator[tuple[int, int]]:
    """The seed and trial of each of the experiment's games that ends with the condition true."""
    question = Code(f"probability({condition.text.strip()})", condition.file)
    asking = replace(experiment, text=experiment.text.asking({"": question}))
    game = asking.game(point)
    known = experiment.game(point).labels | labels_in(
        tuple(v for p in experiment.points for v in p.values())
    )
    for label, place in game.sought_labels.items():
        if label not in known and place.file == condition.file:
            raise InputError(
                f"no game has the label {label!r}. {suggest(label, known, 'labels')}", place
            )
    recipe = watched_recipe(asking, point)
    if game.questions[""].is_replayed:  # The stored outcomes lack its hidden state.
        results = None
    if seed is not None:
        check_seed(experiment, seed)
        experiment = replace(experiment, seeds=(seed,))
    for shard in shards_of(experiment, recipe.key, "outcomes"):
        reader = OutcomeReader(game.questions[""], game.watched, point, experiment.limits)
        for batch in (
            _stored(results, shard, recipe)
            if results and (results / shard.path).exists()
            else _played(recipe, shard)
        ):
            _, (holds,) = reader.read(OutcomeRows(batch, reader.columns), shard.seed).by_trial()
            found = batch.trial[np.broadcast_to(holds.is_true, len(batch))]
            yield from ((shard.seed, trial) for trial in found.tolist())


def _played(recipe: Recipe, shard: Shard) -> Iterator[Batch]:
    from oddsmith.simulate.player import play_shard  # Numba is slow to import.

    return play_shard(recipe, shard)
