"""Plays a raw file's trials again, and compares every value."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from oddsmith.audit.games import Recorder, Row, row_difference, rows_of
from oddsmith.audit.metadata import described_by
from oddsmith.experiment.model import LEGACY_RNG
from oddsmith.experiment.plan import Recipe, Shard
from oddsmith.limits import Limits
from oddsmith.simulate.batch import Batch
from oddsmith.simulate.player import play_shard
from oddsmith.store.digest import label_words
from oddsmith.store.raw import DigestError, RawFile, column_kinds

_SAMPLE = 16  # trials of each file that the interpreter plays, so the kernel is not its own judge


def verify_raw(path: Path, most: Limits, expected: Shard | None = None) -> Shard:
    file = RawFile(path, expected)
    recipe, shard = described_by(file, most)
    spread = np.linspace(0, shard.count - 1, _SAMPLE).astype(np.int64).tolist()
    places = range(min(_SAMPLE, shard.count)) if recipe.rng == LEGACY_RNG else spread
    sample: dict[int, list[Row]] = {shard.first + min(at, shard.count - 1): [] for at in places}
    for stored, played in _in_step(file.batches(recipe, shard.kind), play_shard(recipe, shard)):
        if stored is None or played is None:
            rest = stored or played
            assert rest is not None
            fault = "is missing" if stored is None else "should not be there"
            raise file.damaged(f"seed {shard.seed}, trial {rest.trial[0]}: a row {fault}")
        if difference := _first_difference(stored, played, recipe, shard.kind):
            raise file.damaged(f"seed {shard.seed}, {difference}")
        for trial, rows in sample.items():
            if stored.trial[0] <= trial <= stored.trial[-1]:
                rows += rows_of(stored, recipe, trial)
    recorder = Recorder(recipe, shard.seed)
    for trial, rows in sample.items():
        if difference := row_difference(
            rows, recorder.record(trial).rows(shard.kind), recipe, shard.kind
        ):
            raise file.damaged(
                f"the interpreter differs at seed {shard.seed}, trial {trial}, {difference}"
            )
    return shard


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
