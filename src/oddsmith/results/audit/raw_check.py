"""Plays a raw file's trials again, and compares every value."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from oddsmith.experiment.strategies import Strategies
from oddsmith.ir.batch import Batch
from oddsmith.limits import Limits
from oddsmith.results.audit.games import RawRow, Recorder, row_difference, rows_in, rows_of
from oddsmith.results.audit.metadata import described_by
from oddsmith.results.store.digest import label_words
from oddsmith.results.store.raw import DigestError, RawFile, column_kinds
from oddsmith.results.store.strategies import StoredStrategies
from oddsmith.simulate.player import play_shard
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard

_SAMPLE = 16  # trials of each file that the interpreter plays, so the kernel is not its own judge


def verify_raw(
    path: Path, most: Limits, expected: Shard | None = None, strategies: Strategies | None = None
) -> Shard:
    """By default a strategy is looked for beside the file, and is else found again."""
    file = RawFile(path, expected)
    recipe, shard = described_by(file, most)
    strategies = strategies or StoredStrategies(path.joinpath(*[".."] * 4).resolve())
    recipe = recipe.with_best_play(strategies.best_play)
    file.expect_strategy(recipe)
    spread = np.linspace(0, shard.count - 1, _SAMPLE).astype(np.int64).tolist()
    offsets = range(min(_SAMPLE, shard.count)) if recipe.rng == LEGACY_RNG else spread
    sample = sorted({shard.first + min(at, shard.count - 1) for at in offsets})
    recorder = Recorder(recipe, shard.seed)
    for trial, rows in groupby(_checked_rows(file, recipe, shard, sample), key=itemgetter(0)):
        if difference := recorder.difference(trial, shard.kind, map(itemgetter(1), rows)):
            raise file.damaged(
                f"the interpreter differs at seed {shard.seed}, trial {trial}, {difference}"
            )
    return shard


def _checked_rows(
    file: RawFile, recipe: Recipe, shard: Shard, sample: list[int]
) -> Iterator[tuple[int, RawRow]]:
    """Compares the whole file with the kernel, and gives the sampled trials' rows on the way."""
    for stored, played in _in_step(file.batches(recipe, shard.kind), play_shard(recipe, shard)):
        if stored is None or played is None:
            rest = stored or played
            assert rest is not None
            fault = "is missing" if stored is None else "should not be there"
            raise file.damaged(f"seed {shard.seed}, trial {rest.trial[0]}: a row {fault}")
        if difference := _first_difference(stored, played, recipe, shard.kind):
            raise file.damaged(f"seed {shard.seed}, {difference}")
        for trial in sample:
            low, high = np.searchsorted(stored.trial, [trial, trial + 1])
            if low < high:
                yield from ((trial, row) for row in rows_in(stored[low:high], recipe))


def _in_step(
    left: Iterator[Batch], right: Iterator[Batch]
) -> Iterator[tuple[Batch | None, Batch | None]]:
    """Pieces of equal length, and then None beside whatever one side has left over."""
    a = b = None
    while True:
        b = b or next(right, None)
        try:
            a = a or next(left, None)
        except DigestError:
            if b is None:
                raise
            a = None  # rows are missing, which says more than the digest can
        if a is None or b is None:
            if a or b:
                yield a, b
            return
        rows = min(len(a), len(b))
        yield a[:rows], b[:rows]
        a, b = a[rows:], b[rows:]


def _first_difference(stored: Batch, played: Batch, recipe: Recipe, kind: str) -> str:
    kinds = list(column_kinds(recipe, kind).values())[1:]
    differs = np.zeros(len(stored), bool)
    columns = ((side.trial, side.turn, *side.state) for side in (stored, played))
    for column_kind, theirs, ours in zip(kinds, *columns, strict=True):
        if column_kind == "label":
            theirs, ours = label_words(stored.labels)[theirs], label_words(played.labels)[ours]
        differs |= theirs != ours
    if not differs.any():
        return ""
    at = int(differs.argmax())
    trial, found = int(played.trial[at]), int(stored.trial[at])
    if found != trial:
        return f"trial {trial}, column 'trial': its row is missing, and trial {found} stands there"
    rows = (rows_of(side[at : at + 1], recipe, trial) for side in (stored, played))
    return f"trial {trial}, {row_difference(next(rows), next(rows), recipe, kind)}"
