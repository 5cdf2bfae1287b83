"""Raw Parquet files of outcomes and walks."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.errors import CheckError, InputError, Place
from oddsmith.ir.batch import Batch, Words, batch_rows
from oddsmith.ir.values import encode_type
from oddsmith.results.store.arrays import words_of
from oddsmith.results.store.column import Column
from oddsmith.results.store.digest import Digest, hash_of_start
from oddsmith.results.store.files import replacing
from oddsmith.results.store.narrow import read_narrow
from oddsmith.results.store.parquet import ParquetWriter
from oddsmith.results.store.versions import RAW_FORMAT, software
from oddsmith.simulate.recipe import Recipe, Shard

_METADATA_KEY = b"oddsmith"
_ARROW_TYPES = {
    "whole": pa.int64(),
    "boolean": pa.bool_(),
    "real": pa.float64(),
    "label": pa.string(),
}


def column_kinds(recipe: Recipe, kind: str) -> dict[str, str]:
    leading = ("seed", "trial", "turn" if kind == "walks" else "turns")
    state = {name: type_.kind for name, type_ in recipe.program.columns.items()}
    return dict.fromkeys(leading, "whole") | state


def write_raw(path: Path, recipe: Recipe, shard: Shard, batches: Iterable[Batch]) -> None:
    kinds = column_kinds(recipe, shard.kind)
    digest = Digest(kinds)
    # It is not synced: it is checked whenever it is read, and its seed gives it again.
    with replacing(path, durable=False) as partial, partial.open("wb") as file:
        writer = ParquetWriter(file, kinds, is_gradual=shard.kind == "walks")
        for batch in filter(len, batches):
            columns = [Column.constant(shard.seed, len(batch))]
            columns += map(Column.of, (batch.trials, batch.turn, *batch.state))
            digest.update(columns, batch.labels)
            writer.add(columns, batch.labels)
        metadata = {
            **_description(recipe),
            "key": shard.key,
            **recipe.identity,
            "limits": vars(recipe.limits),
            "kind": shard.kind,
            "seed": shard.seed,
            "first_trial": shard.first,
            "trials": shard.count,
            **({"strategy": recipe.strategy.digest} if recipe.best_play else {}),
            "digest": digest.hexdigest(),
            "pages": [writer.size, writer.hash.hexdigest()],
            "software": software(),
        }
        writer.finish(_METADATA_KEY, json.dumps(metadata).encode())


def _description(recipe: Recipe) -> dict[str, Any]:
    """The format, and what it takes besides the recipe's identity to check the rules again."""
    program, types = recipe.program, recipe.param_types
    is_new = program.language > 1 or any(type_.has_records for type_ in types.values())
    is_new |= recipe.objective is not None
    return {
        "format": 2 if is_new else 1,
        "param_types": {name: encode_type(type_, is_new) for name, type_ in types.items()},
        **({"variables": [part.var.name for part in program.state]} if is_new else {}),
    }


class DigestError(CheckError):
    """All of a file could be read, but it is not what was written."""


class RawFile:
    """A raw file open for reading. Whatever is wrong with it is a CheckError that names it."""

    def __init__(self, path: Path, expected: Shard | None) -> None:
        self.path = path
        with self._reading():
            if not path.stat().st_size:
                raise self.damaged("it is empty, as a power cut or a full disk can leave it")
            self._footer = pq.read_metadata(path)
            self.metadata = json.loads(self._footer.metadata[_METADATA_KEY])
            version = int(self.metadata["format"])
            self.digest = str(self.metadata["digest"])
        if version > RAW_FORMAT:
            raise InputError(
                f"this raw file has format {version}, and this Oddsmith reads up to {RAW_FORMAT}. "
                "Upgrade Oddsmith.",
                Place(str(path)),
            )
        if expected:
            self._expect(expected)

    def damaged(self, what: str) -> CheckError:
        remedy = "Delete it and run snakemake again: it comes back the same."
        return CheckError(f"this raw file is damaged: {what}. {remedy}", Place(str(self.path)))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            message = "this raw file is missing. Run snakemake again: it comes back the same."
            raise CheckError(message, Place(str(self.path))) from None
        except (
            OSError,
            pa.ArrowException,
            ValueError,
            LookupError,
            TypeError,
            RecursionError,
            OverflowError,
        ):
            raise self.damaged("it cannot be read as Parquet with Oddsmith's metadata") from None

    def _expect(self, shard: Shard) -> None:
        """Raise unless this is that shard's file."""
        names = ("key", "kind", "seed", "first_trial", "trials")
        for name, wanted in zip(names, vars(shard).values(), strict=True):
            if (found := self.metadata.get(name)) != wanted:
                raise self.damaged(
                    f"it holds {name} {str(found)[:40]} where {name} {wanted} belongs"
                )

    def expect_strategy(self, recipe: Recipe) -> None:
        """Raise unless its trials were played by the recipe's strategy."""
        if recipe.best_play and self.metadata.get("strategy") != recipe.strategy.digest:
            raise self.damaged("it was played by another strategy than its point has")

    def checked_digest(self, recipe: Recipe, kind: str) -> str:
        for _ in self.batches(recipe, kind):
            pass
        return self.digest

    def batches(self, recipe: Recipe, kind: str, rows: int | None = None) -> Iterator[Batch]:
        """The rows. After the last, raises unless they are the rows that were written."""
        kinds = column_kinds(recipe, kind)
        digest, labels = Digest(kinds), list[str]()
        with self._reading():
            found = {field.name: field.type for field in self._footer.schema.to_arrow_schema()}
            if list(found) != list(kinds) or any(
                getattr(found[name], "value_type", found[name])
                not in (_ARROW_TYPES[k], pa.large_string())
                for name, k in kinds.items()
            ):
                raise self.damaged("its columns are not those of its game")
            for columns in self._columns(
                kinds, batch_rows(recipe.program) if rows is None else rows, labels
            ):
                digest.update(list(map(Column.of, columns)), labels)
                if (strangers := columns[0] != self.metadata.get("seed")).any():
                    at = strangers.argmax()
                    where = f"seed {self.metadata.get('seed')}, trial {columns[1][at]}"
                    raise self.damaged(f"{where}, column 'seed': stored {columns[0][at]}")
                yield Batch(columns[1], columns[2], columns[3:], labels)
        if digest.hexdigest() != self.digest:
            raise DigestError(*self.damaged("its values do not match its digest").args)

    def outcomes(self, recipe: Recipe, rows: int, wanted: set[int]) -> Iterator[Batch]:
        """As `batches`, but only the `wanted` columns of the state (-1 is the turns) are sure to be
        filled, and they may be 16 bits wide. While a file has the very bytes that were written,
        the others need not be decoded.
        """
        kinds = list(column_kinds(recipe, "outcomes").items())[2:]
        with self._reading():
            size, written = self.metadata["pages"]
            is_untouched = hash_of_start(self.path, size) == written
        if not is_untouched:
            yield from self.batches(recipe, "outcomes", rows)
            return
        places, labels = sorted(at + 1 for at in wanted or {-1}), list[str]()
        with self._reading():
            first = self.metadata["first_trial"]
            some = dict(kinds[at] for at in places)
            narrow = read_narrow(self.path, self._footer, list(some), rows)
            for found in narrow or self._columns(some, rows, labels):
                trials = range(first, first := first + len(found[0]))
                columns = dict(zip(places, found, strict=True))
                turns, *state = (columns.get(at, found[0]) for at in range(len(kinds)))
                yield Batch(trials, turns, state, labels)

    def _columns(
        self, kinds: dict[str, str], rows: int, labels: list[str]
    ) -> Iterator[list[Words]]:
        with pq.ParquetFile(
            self.path,
            metadata=self._footer,
            read_dictionary=[name for name, kind in kinds.items() if kind == "label"],
            page_checksum_verification=True,
            pre_buffer=False,
        ) as file:
            for stored in file.iter_batches(rows, columns=list(kinds), use_threads=False):
                yield [words_of(stored[name], labels) for name in kinds]
