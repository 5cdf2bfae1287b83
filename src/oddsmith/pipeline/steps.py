"""The work of each rule. Each imports what it needs when it runs, to keep start-up short."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oddsmith.errors import CheckError, Place
from oddsmith.experiment.document import to_document
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.searches import Search, searches_of
from oddsmith.pipeline.stages import FIND_FILES, STRATEGY_FILES
from oddsmith.process import raised_limits
from oddsmith.questions.answers import Exact
from oddsmith.report.notice import mark_as_earlier
from oddsmith.results.audit.earlier import stored_version, version_of
from oddsmith.results.store.files import write_bytes, write_text
from oddsmith.results.store.receipts import WORK
from oddsmith.results.store.versions import METHODS, code_version, software
from oddsmith.simulate.recipe import Recipe, Shard


def simulate(recipe: Recipe, shard: Shard, results: Path) -> None:
    from oddsmith.results.store.raw import write_raw
    from oddsmith.simulate.player import play_shard

    write_raw(results / shard.path, recipe, shard, play_shard(recipe, shard))


def write_solution(path: Path, answers: dict[str, Exact]) -> None:
    data = {name: exact.to_data() for name, exact in answers.items()}
    write_text(path, json.dumps(data), durable=False)


def _read_solution(path: Path) -> dict[str, Exact]:
    try:
        return {name: Exact.from_data(data) for name, data in json.loads(path.read_bytes()).items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        message = "these exact answers are damaged. Delete the file and run snakemake again."
        raise CheckError(message, Place(str(path))) from None


def find(search: Search, path: Path) -> None:
    from oddsmith.results.find.found import run_search

    write_text(path, json.dumps(run_search(search)), durable=False)


def _find_tables(experiment: Experiment, paths: list[Path]) -> dict[str, Any]:
    from oddsmith.results.find.found import find_tables, warn_if_doubtful

    searches, found = searches_of(experiment), []
    for search, path in zip(searches, paths, strict=True):
        try:
            found.append(json.loads(path.read_bytes()))
            warn_if_doubtful(search, found[-1])
        except (ValueError, LookupError, TypeError):
            message = "this search's result is damaged. Delete the file and run snakemake again."
            raise CheckError(message, Place(str(path))) from None
    return find_tables(searches, found) if searches else {}


def tabulate(
    plan: Plan,
    exact_paths: list[str],
    results: Path,
    threads: int = 1,
    found_paths: Sequence[str] = (),
) -> None:
    """The new tables are written aside, and replace the old ones only once all are ready."""
    from oddsmith.results.analysis.counts import CountsCache
    from oddsmith.results.analysis.sources import StoredTrials
    from oddsmith.results.analysis.strategy_table import STRATEGY, strategy_table
    from oddsmith.results.analysis.tables import make_tables
    from oddsmith.results.store.tables import write_table, write_tables

    def exact_at(point: int) -> dict[str, Exact]:
        return _read_solution(results / exact_paths[point])

    code = code_version("ir", "frontend", "questions", "simulate", "results")
    cache = CountsCache(results / WORK / "tallies", code)
    tables = make_tables(plan, StoredTrials(results), exact_at, threads=threads, cache=cache)
    tables = _find_tables(plan.experiment, [results / path for path in found_paths]) | tables
    folder = results / plan.experiment.name
    extras = [folder / name for name in (*FIND_FILES, *STRATEGY_FILES)]
    aside = folder / ".partial"
    if aside.exists():
        shutil.rmtree(aside)
    try:
        write_tables(aside, tables)
        if plan.experiment.objective:
            write_table(aside, STRATEGY, strategy_table(plan))
        (folder / "tables").mkdir(exist_ok=True)
        for old in [*folder.glob("tables/[!.]*"), *extras]:
            if old.is_file() and not (aside / old.relative_to(folder)).exists():
                old.unlink()
        for new in sorted(aside.rglob("*.*")):
            new.replace(folder / new.relative_to(aside))
        describe(plan.experiment, results)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def description(experiment: Experiment) -> bytes:
    """The content of experiment.json."""
    document = to_document(experiment) | {"software": software(), "methods": METHODS}
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode()


def describe(experiment: Experiment, results: Path) -> None:
    folder = results / experiment.name
    if stored_version(folder) != version_of(to_document(experiment)):
        mark_as_earlier(folder)
    write_bytes(folder / "experiment.json", description(experiment))


@raised_limits
def report(name: str, results: Path) -> None:
    from oddsmith.report.build import build_report
    from oddsmith.results.store.results import StoredResults

    build_report(StoredResults(name, results))
