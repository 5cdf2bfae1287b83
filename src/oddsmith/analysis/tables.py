"""Puts an experiment's tables together."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from oddsmith.analysis.counting import Counts, is_compared
from oddsmith.analysis.rows import Answerer
from oddsmith.analysis.tally import Tally
from oddsmith.exact.answers import Exact
from oddsmith.experiment.model import ANSWER_COLUMNS
from oddsmith.experiment.plan import Plan, shards_of
from oddsmith.language.program import Question
from oddsmith.store.raw import RawFile
from oddsmith.store.tables import Row, TableBuilder

_KINDS = {
    **dict.fromkeys(("seed", "trials", "matched", "observed", "first_trial"), "whole"),
    **dict.fromkeys(("exact_ways", "exact_out_of"), "whole"),
    **dict.fromkeys(("question", "exact_fraction", "exact_method", "exact_note"), "text"),
    **dict.fromkeys(("raw_kind", "raw_path", "raw_digest"), "text"),
    **dict.fromkeys(("agrees", "formula_holds"), "boolean"),
}
_POOLED = tuple(name for name in ANSWER_COLUMNS if name != "seed")
_CUMULATIVE = ("estimate_at_least", "estimate_at_most", "exact_at_least", "exact_at_most")
_RUNS = ("seed", "first_trial", "trials", "raw_kind", "raw_path", "raw_digest")


def answer_tables(
    plan: Plan,
    counts: Counts,
    exact_at: Callable[[int], dict[str, Exact]],
    seeds: tuple[int, ...] = (),
) -> dict[str, Any]:
    """By file name. With `seeds`, just those seeds' rows of `by_seed`."""
    experiment, questions = plan.experiment, plan.experiment.questions
    trials = experiment.trials[-1] * len(experiment.seeds)
    baseline = experiment.points.index(experiment.baseline)
    columns = {"summary": _kinds(_POOLED), "by_seed": _kinds(ANSWER_COLUMNS)}
    columns |= {"comparison": _kinds(_POOLED)}
    columns |= {f"tables/{name}": _table_columns(q) for name, q in questions.items() if q.is_table}
    rows = {name: TableBuilder(_param_kinds(plan) | kinds) for name, kinds in columns.items()}

    def answerers(point: int) -> dict[str, Answerer]:
        exact, values = exact_at(point), experiment.points[point]
        return {name: Answerer(experiment, values, name, exact[name]) for name in sorted(questions)}

    base = answerers(baseline)
    for point in range(len(experiment.points)):
        for name, answerer in (base if point == baseline else answerers(point)).items():
            question, tally = answerer.question, counts.pooled[point, name]
            pooled = rows[f"tables/{name}" if question.is_table else "summary"]
            pooled.add(answerer.rows(tally, trials))
            for seed in () if question.is_table else seeds or experiment.seeds:
                running = Tally()
                for stage, count in enumerate(experiment.trials):
                    running.add(counts.staged[point, name, seed, stage])
                    rows["by_seed"].add(
                        row | {"seed": seed} for row in answerer.rows(running, count)
                    )
            if is_compared(question) and point != baseline:
                tallies, pairs = (tally, counts.pooled[baseline, name]), counts.pairs[point, name]
                rows["comparison"].add([answerer.difference(base[name], tallies, pairs, trials)])
    return {name: rows[name].table() for name in (["by_seed"] if seeds else rows)}


def runs_table(plan: Plan, counts: Counts, results: Path, seeds: tuple[int, ...] = ()) -> Any:
    def rows() -> Iterator[Row]:
        for point, recipe in zip(plan.experiment.points, plan.recipes, strict=True):
            cells = plan.experiment.cells(point)
            shards = [
                s
                for kind in ("outcomes", "walks")
                for s in shards_of(plan.experiment, recipe.key, kind)
            ]
            for shard in sorted(shards, key=lambda shard: shard.seed):
                if seeds and shard.seed not in seeds:
                    continue
                if shard not in counts.digests:
                    file = RawFile(results / shard.path, shard)
                    counts.digests[shard] = file.checked_digest(recipe, shard.kind)
                values = shard.seed, shard.first, shard.count, shard.kind, shard.path
                yield cells | dict(zip(_RUNS, (*values, counts.digests[shard]), strict=True))

    builder = TableBuilder(_param_kinds(plan) | _kinds(_RUNS))
    builder.add(rows())
    return builder.table()


def _kinds(names: tuple[str, ...]) -> dict[str, str]:
    return {name: _KINDS.get(name, "fraction") for name in names}


def _param_kinds(plan: Plan) -> dict[str, str]:
    return {name: type_.kind for name, type_ in plan.experiment.param_types.items()}


def _table_columns(question: Question) -> dict[str, str]:
    more = ("observed", "exact_ways", "exact_out_of") if question.kind == "distribution" else ()
    values = {name: type_.kind for name, type_ in question.columns.items()}
    return (
        {"question": "text"}
        | values
        | _kinds(_POOLED + more + _CUMULATIVE * question.is_cumulative)
    )
