"""The work of each rule. Each imports what it needs when it runs, to keep start-up short."""

import json
from pathlib import Path

from oddsmith.errors import CheckError, Place
from oddsmith.exact.answers import Exact
from oddsmith.experiment.document import to_document
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, Recipe, Shard
from oddsmith.language.program import Point
from oddsmith.store.files import write_text
from oddsmith.store.versions import METHODS, software


def simulate(recipe: Recipe, shard: Shard, results: Path) -> None:
    from oddsmith.simulate.player import play_shard
    from oddsmith.store.raw import write_raw

    write_raw(results / shard.path, recipe, shard, play_shard(recipe, shard))


def solve_here(experiment: Experiment, point: Point) -> dict[str, Exact]:
    from oddsmith.exact.solve import solve

    return solve(experiment.game(point), point, experiment.limits)


def write_solution(path: Path, answers: dict[str, Exact]) -> None:
    write_text(path, json.dumps({name: exact.to_data() for name, exact in answers.items()}))


def _read_solution(path: Path) -> dict[str, Exact]:
    try:
        return {name: Exact.from_data(data) for name, data in json.loads(path.read_bytes()).items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        message = "these exact answers are damaged. Delete the file and run snakemake again."
        raise CheckError(message, Place(str(path))) from None


def tabulate(plan: Plan, exact_paths: list[str], results: Path, threads: int = 1) -> None:
    from oddsmith.analysis.counting import count_outcomes
    from oddsmith.analysis.tables import answer_tables, runs_table
    from oddsmith.store.tables import write_table

    counts = count_outcomes(plan, results, threads)
    tables = answer_tables(plan, counts, lambda point: _read_solution(results / exact_paths[point]))
    tables["runs"] = runs_table(plan, counts, results)
    folder = results / plan.experiment.name
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():  # `runs` is last, so a run cut short is seen to be
        write_table(folder, name, table)


def describe(experiment: Experiment, results: Path) -> None:
    document = to_document(experiment) | {"software": software(), "methods": METHODS}
    text = json.dumps(document, indent=1, ensure_ascii=False)
    write_text(results / experiment.name / "experiment.json", text + "\n")


def stamp(path: Path) -> None:
    """Replace the folder's stamp. Going back to an earlier plan must find its stamp gone."""
    for old in path.parent.iterdir():
        old.unlink()
    path.touch()
