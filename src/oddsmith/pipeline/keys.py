"""Fingerprints of all that a derived file depends on, the code that makes it included."""

import hashlib
from dataclasses import asdict
from functools import cache
from pathlib import Path

from oddsmith.experiment.document import to_document
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, Recipe, fingerprint
from oddsmith.experiment.values import encode, encode_type
from oddsmith.language.canonical import expression_text
from oddsmith.language.program import Point
from oddsmith.language.syntax import Code, parse_expression

WORK = ".work"  # in the results folder: caches and logs, all of which can be deleted


@cache
def code_version(*packages: str) -> str:
    """Snakemake does not track imported modules, so their content is part of each fingerprint."""
    digest, root = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(path for name in packages for path in (root / name).rglob("*.*")):
        if "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _canonical(experiment: Experiment, texts: dict[str, Code]) -> dict[str, str]:
    return {n: expression_text(parse_expression(c, experiment.limits)) for n, c in texts.items()}


def exact_paths(plan: Plan) -> list[str]:
    """Where each point's exact answers are kept, relative to the results folder."""
    experiment = plan.experiment
    shared = fingerprint(
        [
            _canonical(experiment, experiment.text.questions),
            asdict(experiment.limits),
            code_version("language", "exact"),
        ]
    )

    def path(point: Point, recipe: Recipe) -> str:
        questions = experiment.game(point).questions.values()
        read = {n for q in questions for e in (*q.expressions, q.level) if e for n in e.params}
        game = recipe.identity | {"rng": None}
        return (
            f"{WORK}/exact/{fingerprint([shared, game, {n: encode(point[n]) for n in read}])}.json"
        )

    return [path(*pair) for pair in zip(experiment.points, plan.recipes, strict=True)]


def tables_stamp(plan: Plan, exact: list[str]) -> str:
    experiment = plan.experiment
    return fingerprint(
        [
            [[name, encode_type(type_)] for name, type_ in experiment.param_types.items()],
            [encode(tuple(point.values())) for point in (experiment.baseline, *experiment.points)],
            [recipe.key for recipe in plan.recipes],
            {name: list(question.columns) for name, question in experiment.questions.items()},
            _canonical(experiment, experiment.text.formulas),
            [experiment.seeds, experiment.trials, experiment.keep_walks, experiment.shard_trials],
            [exact, experiment.confidence, code_version("analysis", "store")],
        ]
    )


def report_stamp(experiment: Experiment) -> str:
    return fingerprint([to_document(experiment), code_version("report")])
