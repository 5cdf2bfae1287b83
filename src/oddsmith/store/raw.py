"""Raw Parquet files of outcomes and walks."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.errors import CheckError, InputError, Place
from oddsmith.experiment.plan import Recipe, Shard
from oddsmith.experiment.values import encode_type
from oddsmith.simulate.batch import Batch, Words, batch_rows
from oddsmith.store.digest import Digest, hash_of_start, label_words
from oddsmith.store.files import replacing
from oddsmith.store.versions import RAW_FORMAT, software

_METADATA_KEY = b"oddsmith"
_ARROW_TYPES = {"whole": pa.int64(), "boolean": pa.bool_(), "label": pa.string()}


def column_kinds(recipe: Recipe, kind: str) -> dict[str, str]:
    leading = ("seed", "trial", "turn" if kind == "walks" else "turns")
    state = {name: type_.kind for name, type_ in recipe.program.columns.items()}
    return dict.fromkeys(leading, "whole") | state


def write_raw(path: Path, recipe: Recipe, shard: Shard, batches: Iterable[Batch]) -> None:
    kinds = column_kinds(recipe, shard.kind)
    types = _ARROW_TYPES | {"label": pa.dictionary(pa.int32(), pa.string())}
    schema = pa.schema([pa.field(name, types[kind], False) for name, kind in kinds.items()])
    digest = Digest(list(kinds))
    with (
        replacing(path) as partial,
        pq.ParquetWriter(
            partial,
            schema,
            compression="zstd",
            use_dictionary=[name for name, kind in kinds.items() if kind == "label"],
            column_encoding={n: "DELTA_BINARY_PACKED" for n, k in kinds.items() if k == "whole"},
            write_statistics=["trial"],
            write_batch_size=batch_rows(recipe),
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for batch in batches:
            arrays = []
            columns = (np.full(len(batch), shard.seed), batch.trial, batch.turn, *batch.state)
            for (name, kind), words in zip(kinds.items(), columns, strict=True):
                digest.update(name, label_words(batch.labels)[words] if kind == "label" else words)
                arrays.append(_array(words, kind, batch.labels))
            writer.write_batch(pa.record_batch(arrays, schema=schema))
        metadata = {
            "format": RAW_FORMAT,
            "key": shard.key,
            **recipe.identity,
            "param_types": {name: encode_type(t) for name, t in recipe.param_types.items()},
            "limits": vars(recipe.limits),
            "kind": shard.kind,
            "seed": shard.seed,
            "first_trial": shard.first,
            "trials": shard.count,
            "digest": digest.hexdigest(),
            "pages": [size := partial.stat().st_size, hash_of_start(partial, size)],
            "software": software(),
        }
        writer.add_key_value_metadata({_METADATA_KEY: json.dumps(metadata)})


def _array(words: Words, kind: str, labels: list[str]) -> Any:
    if kind == "label":
        return pa.DictionaryArray.from_arrays(words.astype(np.int32), pa.array(labels, pa.string()))
    return pa.array(words.astype(bool) if kind == "boolean" else words)


class DigestError(CheckError):
    """All of a file could be read, but it is not what was written."""


class RawFile:
    """A raw file open for reading. Whatever is wrong with it is a CheckError that names it."""

    def __init__(self, path: Path, expected: Shard | None) -> None:
        self.path = path
        with self._reading():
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

    def checked_digest(self, recipe: Recipe, kind: str) -> str:
        for _ in self.batches(recipe, kind):
            pass
        return self.digest

    def batches(self, recipe: Recipe, kind: str, rows: int | None = None) -> Iterator[Batch]:
        """The rows. After the last, raises unless they are the rows that were written."""
        kinds = column_kinds(recipe, kind)
        digest, labels = Digest(list(kinds)), list[str]()
        with self._reading():
            found = {field.name: field.type for field in self._footer.schema.to_arrow_schema()}
            if list(found) != list(kinds) or any(
                getattr(found[name], "value_type", found[name])
                not in (_ARROW_TYPES[k], pa.large_string())
                for name, k in kinds.items()
            ):
                raise self.damaged("its columns are not those of its game")
            for columns in self._columns(
                kinds, batch_rows(recipe) if rows is None else rows, labels
            ):
                for (name, k), words in zip(kinds.items(), columns, strict=True):
                    digest.update(name, label_words(labels)[words] if k == "label" else words)
                if (strangers := columns[0] != self.metadata.get("seed")).any():
                    at = strangers.argmax()
                    where = f"seed {self.metadata.get('seed')}, trial {columns[1][at]}"
                    raise self.damaged(f"{where}, column 'seed': stored {columns[0][at]}")
                yield Batch(columns[1], columns[2], columns[3:], labels)
        if digest.hexdigest() != self.digest:
            raise DigestError(*self.damaged("its values do not match its digest").args)

    def outcomes(self, recipe: Recipe, rows: int, wanted: set[int]) -> Iterator[Batch]:
        """As `batches`, but only the `wanted` columns of the state (-1 is the turns) are sure to be
        filled. While a file has the very bytes that were written, the others need not be decoded.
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
            for found in self._columns(dict(kinds[at] for at in places), rows, labels):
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
                yield [_words(stored[name], labels) for name in kinds]


def _words(array: Any, labels: list[str]) -> Words:
    """A column as integers. Labels that are new are added to the list."""
    if array.null_count:
        raise ValueError
    if not pa.types.is_dictionary(array.type):
        return np.asarray(array.to_numpy(zero_copy_only=False), np.int64)
    names = array.dictionary.to_pylist()
    labels += [name for name in names if name not in labels]
    codes: Words = np.array([labels.index(name) for name in names], np.int64)
    return codes[np.asarray(array.indices.to_numpy(), np.intp)]
