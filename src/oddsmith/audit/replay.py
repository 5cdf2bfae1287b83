"""Replays one game beside what was stored of it, and finds games worth a look."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oddsmith.analysis.outcomes import OutcomeReader
from oddsmith.audit.games import Recorder, Recording, Row, row_difference, rows_of
from oddsmith.errors import CheckError, InputError, suggest
from oddsmith.experiment.model import LEGACY_RNG, Experiment
from oddsmith.experiment.plan import Recipe, Shard, recipe_of, shard_starts, shards_of
from oddsmith.language.game import GameText
from oddsmith.language.program import Point
from oddsmith.language.syntax import Code
from oddsmith.language.types import labels_in
from oddsmith.simulate.batch import Batch
from oddsmith.store.raw import RawFile

MATCHES, NOT_STORED = "matches", "not stored"


@dataclass(frozen=True)
class Replay:
    seed: int
    game: Recording
    verdicts: dict[str, str]  # by raw kind: MATCHES, NOT_STORED, or what is wrong

    @property
    def is_sound(self) -> bool:
        return set(self.verdicts.values()) <= {MATCHES, NOT_STORED}


def check_seed(experiment: Experiment, seed: int) -> None:
    bits = 32 if experiment.rng == LEGACY_RNG else 63
    if not 0 <= seed < 2**bits:
        raise InputError(f"a seed of this experiment lies from 0 to 2^{bits} - 1. Check --seed.")


def replay(experiment: Experiment, point: Point, seed: int, trial: int, results: Path) -> Replay:
    check_seed(experiment, seed)
    if not 0 <= trial < 2**62:
        raise InputError("trials count from 0, and stay below 2^62. Check --trial.")
    if experiment.rng == LEGACY_RNG and trial >= 100 * max(experiment.trials[-1], 10_000):
        raise InputError(
            "with numpy-legacy every earlier trial is played first. Choose an earlier one."
        )
    recipe = recipe_of(experiment, point)
    game = Recorder(recipe, seed).record(trial)
    verdicts = {}
    for kind in ("outcomes", "walks"):
        starts = shard_starts(experiment, kind)
        first = trial - trial % starts.step
        shard = Shard(recipe.key, kind, seed, first, min(starts.step, starts.stop - first))
        is_stored = trial < starts.stop and (results / shard.path).exists()
        verdicts[kind] = _compare(results, shard, recipe, game) if is_stored else NOT_STORED
    return Replay(seed, game, verdicts)


def _stored(results: Path, shard: Shard, recipe: Recipe) -> Iterator[Batch]:
    file = RawFile(results / shard.path, shard)
    return file.batches(recipe, shard.kind)


def _compare(results: Path, shard: Shard, recipe: Recipe, game: Recording) -> str:
    rows: list[Row] = []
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
    experiment: Experiment, point: Point, condition: str, seed: int | None, results: Path
) -> Iterator[tuple[int, int]]:
    """The seed and trial of each of the experiment's games that ends with the condition true."""
    text = GameText(
        experiment.text.rules, {"": Code(f"probability({condition.strip()})", "--where")}
    )
    game = replace(experiment, text=text).game(point)
    known = experiment.game(point).labels | labels_in(
        tuple(v for p in experiment.points for v in p.values())
    )
    for label, place in game.sought_labels.items():
        if label not in known and place.file == "--where":
            raise InputError(
                f"no game has the label {label!r}. {suggest(label, known, 'labels')}", place
            )
    recipe = recipe_of(experiment, point)
    if seed is not None:
        check_seed(experiment, seed)
        experiment = replace(experiment, seeds=(seed,))
    for shard in shards_of(experiment, recipe.key, "outcomes"):
        reader = OutcomeReader(game.questions[""], game.program, point, experiment.limits)
        for batch in (
            _stored(results, shard, recipe)
            if (results / shard.path).exists()
            else _played(recipe, shard)
        ):
            found = reader.distinct(batch)
            holds = np.array([bool(r and r[1][0]) for r in reader.read(batch, found, shard.seed)])
            yield from ((shard.seed, trial) for trial in batch.trial[holds[found.which]].tolist())


def _played(recipe: Recipe, shard: Shard) -> Iterator[Batch]:
    from oddsmith.simulate.player import play_shard  # Numba is slow to load, and seldom needed here

    return play_shard(recipe, shard)
