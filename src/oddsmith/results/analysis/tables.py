"""Puts an experiment's tables together."""

from collections.abc import Callable, Iterator
from typing import Any

from oddsmith.experiment.model import ANSWER_COLUMNS
from oddsmith.experiment.plan import Plan, shards_of
from oddsmith.questions.answers import Exact
from oddsmith.questions.question import Question
from oddsmith.questions.tally import Tally
from oddsmith.questions.turns import with_ended
from oddsmith.results.analysis.counting import count_outcomes
from oddsmith.results.analysis.counts import Counts, CountsCache
from oddsmith.results.analysis.rows import Answerer
from oddsmith.results.analysis.sources import TrialSource
from oddsmith.results.store.tables import TableBuilder, TableRow

_KINDS = {
    **dict.fromkeys(("seed", "trials", "matched", "observed", "first_trial"), "whole"),
    **dict.fromkeys(("exact_ways", "exact_out_of"), "whole"),
    **dict.fromkeys(("question", "exact_fraction", "exact_method", "exact_note"), "text"),
    **dict.fromkeys(("raw_kind", "raw_path", "raw_digest"), "text"),
    **dict.fromkeys(("agrees", "formula_holds"), "boolean"),
}
_POOLED = tuple(name for name in ANSWER_COLUMNS if name != "seed")
_RUNS = ("seed", "first_trial", "trials", "raw_kind", "raw_path", "raw_digest")
_UNSOLVED = Exact("none", "The solver was not asked.")

ExactAnswers = Callable[[int], dict[str, Exact]]
"""Given a point's position in the experiment, the exact answer to each question."""


def make_tables(
    plan: Plan,
    source: TrialSource | None,
    exact_at: ExactAnswers | None,
    *,
    threads: int = 1,
    seeds: tuple[int, ...] = (),
    cache: CountsCache | None = None,
) -> dict[str, Any]:
    """All of an experiment's Arrow tables, by file name, with `runs` last.

    With no source, the estimates are empty, `trials` is 0, and `by_seed` and `runs` have no rows.
    With no exact answers, `exact_method` is "none". With `seeds`, there are just those seeds' rows
    of `by_seed` and `runs`. Exact answers are asked for only once the trials are counted.
    """
    counts = count_outcomes(plan, source, threads, seeds, cache=cache) if source else None
    unsolved = dict.fromkeys(plan.experiment.questions, _UNSOLVED)
    tables = _answer_tables(plan, counts, exact_at or (lambda point: unsolved), seeds)
    return tables | {"runs": _runs_table(plan, source, seeds)}


def _answer_tables(
    plan: Plan,
    counts: Counts | None,
    exact_at: ExactAnswers,
    seeds: tuple[int, ...] = (),
) -> dict[str, Any]:
    """By file name. With `seeds`, just those seeds' rows of `by_seed`."""
    experiment, questions = plan.experiment, plan.experiment.questions
    played = (seeds or experiment.seeds) if counts else ()
    counts, trials = counts or Counts(), experiment.trials[-1] * len(played)
    columns = {"summary": _kinds(_POOLED), "by_seed": _kinds(ANSWER_COLUMNS)}
    columns |= {"comparison": _kinds(_POOLED)}
    columns |= {f"tables/{name}": _table_columns(q) for name, q in questions.items() if q.is_table}
    rows = {name: TableBuilder(_param_kinds(plan) | kinds) for name, kinds in columns.items()}

    def answerers(point: int) -> dict[str, Answerer]:
        exact, values = exact_at(point), experiment.points[point]
        return {name: Answerer(experiment, values, name, exact[name]) for name in sorted(questions)}

    bases = {reference: answerers(reference) for reference in set(experiment.references)}
    for point, reference in enumerate(experiment.references):
        base = bases[reference]
        for name, answerer in (bases.get(point) or answerers(point)).items():
            question, tally = answerer.question, counts.pooled[point, name]
            if question.is_by_turn and played:
                last = max(counts.longest[point], answerer.exact.last_turn or 0)
                ended = counts.ended[point, name]
                tally = with_ended(question, tally, ended, last, experiment.limits)
            pooled = rows[f"tables/{name}" if question.is_table else "summary"]
            pooled.add(answerer.rows(tally, trials))
            for seed in () if question.is_table else played:
                running = Tally()
                for stage, count in enumerate(experiment.trials):
                    running.add(counts.staged[point, name, seed, stage])
                    rows["by_seed"].add(
                        row | {"seed": seed} for row in answerer.rows(running, count)
                    )
            if question.is_compared and point != reference:
                tallies, pairs = (tally, counts.pooled[reference, name]), counts.pairs[point, name]
                rows["comparison"].add([answerer.difference(base[name], tallies, pairs, trials)])
    return {name: rows[name].table() for name in (["by_seed"] if seeds else rows)}


def _runs_table(plan: Plan, source: TrialSource | None, seeds: tuple[int, ...]) -> Any:
    builder = TableBuilder(_param_kinds(plan) | _kinds(_RUNS))
    if source:
        builder.add(_runs(plan, source, seeds))
    return builder.table()


def _runs(plan: Plan, source: TrialSource, seeds: tuple[int, ...]) -> Iterator[TableRow]:
    experiment = plan.experiment
    for point, recipe in zip(experiment.points, plan.recipes, strict=True):
        cells = experiment.cells(point)
        shards = [
            s for kind in ("outcomes", "walks") for s in shards_of(experiment, recipe.key, kind)
        ]
        for shard in sorted(shards, key=lambda shard: shard.seed):
            if not seeds or shard.seed in seeds:
                span = {"seed": shard.seed, "first_trial": shard.first, "trials": shard.count}
                yield cells | span | {"raw_kind": shard.kind} | source.raw_columns(recipe, shard)


def _kinds(names: tuple[str, ...]) -> dict[str, str]:
    return {name: _KINDS.get(name, "fraction") for name in names}


def _param_kinds(plan: Plan) -> dict[str, str]:
    return {name: type_.kind for name, type_ in plan.experiment.column_types.items()}


def _table_columns(question: Question) -> dict[str, str]:
    values = {name: type_.kind for name, type_ in question.columns.items()}
    return {"question": "text"} | values | _kinds(_POOLED + question.extra_columns)
