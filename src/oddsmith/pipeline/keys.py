"""Fingerprints of all that a derived file depends on, the code that makes it included."""

from dataclasses import asdict

from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.searches import Search
from oddsmith.frontend.canonical import expression_text
from oddsmith.frontend.syntax import Code, parse_expression
from oddsmith.ir.nodes import Point
from oddsmith.ir.passes.choices import choices_in
from oddsmith.ir.values import encode, encode_type, fingerprint
from oddsmith.results.store.receipts import WORK
from oddsmith.results.store.versions import code_version, software
from oddsmith.simulate.recipe import Recipe


def _canonical(experiment: Experiment, texts: dict[str, Code]) -> dict[str, str]:
    return {n: expression_text(parse_expression(c, experiment.limits)) for n, c in texts.items()}


def exact_paths(plan: Plan) -> list[str]:
    """Where each point's exact answers are kept, relative to the results folder."""
    experiment = plan.experiment
    shared = fingerprint(
        [
            _canonical(experiment, experiment.text.questions),
            [asdict(experiment.limits), experiment.exact],
            code_version("ir", "frontend", "questions", "codegen", "exact"),
        ]
    )

    def path(point: Point, recipe: Recipe) -> str:
        questions = experiment.game(point).questions.values()
        read = {n for q in questions for n in q.params}
        game = recipe.identity | {"rng": None}
        return (
            f"{WORK}/exact/{fingerprint([shared, game, {n: encode(point[n]) for n in read}])}.json"
        )

    return [path(*pair) for pair in zip(experiment.points, plan.recipes, strict=True)]


def search_path(search: Search) -> str:
    """Where what a search finds is kept. It may have to simulate, so the trials are part of it."""
    experiment, plan = search.experiment, Plan(search.experiment)
    target = search.find.target
    made_from = [
        [search.find.to_data(), search.is_whole, exact_paths(plan), plan.recipes[0].key],
        encode(experiment.baseline.get(target)) if isinstance(target, str) else None,
        [experiment.seeds, experiment.trials[-1], experiment.confidence],
        code_version("results/find", "results/analysis"),
    ]
    return f"{WORK}/found/{fingerprint(made_from)}.json"


def tables_fingerprint(plan: Plan, exact: list[str], found: list[str]) -> str:
    experiment = plan.experiment
    choice_lines = [repr((c.place, c.names)) for c in choices_in(plan.recipes[0].program)]
    return fingerprint(
        [
            [[name, encode_type(type_)] for name, type_ in experiment.column_types.items()],
            experiment.references,
            [encode(tuple(point.values())) for point in (experiment.baseline, *experiment.points)],
            [recipe.key for recipe in plan.recipes],
            [[name, *question.columns] for name, question in experiment.questions.items()],
            _canonical(experiment, experiment.text.formulas),
            [experiment.seeds, experiment.trials, experiment.keep_walks, experiment.shard_trials],
            [list(experiment.finds), found],
            *([choice_lines] if choice_lines else []),
            [exact, experiment.confidence, code_version("results"), software()],
        ]
    )
