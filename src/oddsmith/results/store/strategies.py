"""The Parquet file of a point's strategy, which lies beside its raw files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from oddsmith.errors import CheckError, InputError, Place
from oddsmith.experiment.strategies import Strategies
from oddsmith.ir.batch import Words
from oddsmith.ir.nodes import Expr
from oddsmith.ir.strategy import Decisions, Seen, Strategy
from oddsmith.ir.values import decode, encode
from oddsmith.questions.answers import Exact
from oddsmith.questions.objective import BestPlay
from oddsmith.results.store.files import replacing
from oddsmith.results.store.versions import STRATEGY_FORMAT, software
from oddsmith.simulate.recipe import Recipe

_METADATA_KEY = b"oddsmith"
_SCHEMA = pa.schema(
    {
        "site": pa.int64(),
        "seen": pa.large_list(pa.int64()),
        "choice": pa.int64(),
        "values": pa.large_list(pa.float64()),
        "visits": pa.float64(),
    }
)
REMEDY = "Delete its folder and run snakemake again."


class StoredStrategies(Strategies):
    """Those in a results folder. A point that has none there is solved in memory."""

    def __init__(self, results: Path) -> None:
        super().__init__()
        self.results = results

    def obtain(self, recipe: Recipe) -> BestPlay:
        path = self.results / recipe.strategy_path
        return read_strategy(path, recipe) if path.exists() else super().obtain(recipe)


def write_strategy(path: Path, key: str, best: BestPlay) -> None:
    decisions = best.strategy.decisions
    metadata = {
        "format": STRATEGY_FORMAT,
        "key": key,
        "digest": best.strategy.digest,
        "sites": [
            {
                "site": part.site,
                "rows": len(part),
                "seen": [{"width": s.words.shape[1], "names": encode(s.names)} for s in part.seen],
            }
            for part in decisions
        ],
        "objective": best.exact.to_data(),
        "software": software(),
    }
    schema = _SCHEMA.with_metadata({_METADATA_KEY: json.dumps(metadata)})
    table = pa.Table.from_batches([_batch(part, schema) for part in decisions], schema)
    with replacing(path) as partial:
        pq.write_table(table, partial, compression="zstd", write_page_checksum=True)


def _batch(part: Decisions, schema: Any) -> Any:
    keys = part.keys
    seen = pa.LargeListArray.from_arrays(np.arange(len(part) + 1) * keys.shape[1], keys.ravel())
    values = pa.LargeListArray.from_arrays(part.starts, part.values)
    columns = [np.full(len(part), part.site), seen, part.choices, values, part.visits]
    return pa.record_batch(columns, schema=schema)


def read_strategy(path: Path, recipe: Recipe) -> BestPlay:
    """Whatever is wrong with the file is a CheckError that names it."""
    from oddsmith.exact.best.problem import problem_for  # Most results have no use for it.

    place = Place(str(path))
    assert recipe.objective is not None
    looks = problem_for(
        recipe.program, recipe.objective.question, recipe.params, recipe.limits
    ).looks
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            metadata, table = json.loads(file.metadata.metadata[_METADATA_KEY]), file.read()
        if metadata["format"] > STRATEGY_FORMAT:
            raise InputError("this strategy has a newer format. Upgrade Oddsmith.", place)
        decisions, start = [], 0
        for site in metadata["sites"]:
            decisions.append(_decisions(site, table.slice(start, site["rows"]), looks))
            start += site["rows"]
        best = BestPlay(Exact.from_data(metadata["objective"]), Strategy(tuple(decisions)))
        is_intact = (metadata["key"], metadata["digest"]) == (recipe.key, best.strategy.digest)
    except FileNotFoundError:
        raise CheckError("this strategy is missing. Run snakemake again.", place) from None
    except (OSError, pa.ArrowException, ValueError, LookupError, TypeError, AttributeError):
        message = "this strategy is damaged: it cannot be read as one for its game."
        raise CheckError(f"{message} {REMEDY}", place) from None
    if not is_intact:
        message = "this strategy is damaged: its rows do not match its key and digest."
        raise CheckError(f"{message} {REMEDY}", place)
    return best


def _decisions(site: dict[str, Any], rows: Any, looks: dict[int, tuple[Expr, ...]]) -> Decisions:
    def column(name: str) -> Any:
        return rows[name].combine_chunks()

    widths = [seen["width"] for seen in site["seen"]]
    words: Words = column("seen").flatten().to_numpy().reshape(site["rows"], sum(widths))
    parts = np.split(words, np.cumsum(widths, dtype=int), axis=1)[:-1]
    seen = tuple(
        Seen(expr, part, decode(stored["names"]))
        for expr, part, stored in zip(looks[site["site"]], parts, site["seen"], strict=True)
    )
    counts, choices = column("values").value_lengths().to_numpy(), column("choice").to_numpy()
    if not ((choices >= 0) & (choices < counts)).all():
        raise ValueError("a choice is not among its options")
    starts = np.concatenate([[0], np.cumsum(counts)])
    values, visits = column("values").flatten().to_numpy(), column("visits").to_numpy()
    return Decisions(site["site"], seen, choices, starts, values, visits)
