"""The project as the workflow sees it: the files to ask for, and what each is made from."""

import json
import shutil
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import Plan, Recipe, Shard, fingerprint
from oddsmith.experiment.project import Project
from oddsmith.language.program import Point
from oddsmith.pipeline.keys import WORK, code_version, exact_paths, report_stamp, tables_stamp

RESULTS = Path("results")
TABLES = tuple(
    f"{name}.{ext}"
    for name in ("summary", "by_seed", "comparison", "runs")
    for ext in ("csv", "parquet")
)
_PER_EXPERIMENT = (*TABLES, "tables", "experiment.json", "figures", "report.html", "headlines.json")
_TRIALS_PER_THREAD = 2_000_000
_TURNS_PER_MINUTE = 300_000_000  # far below what a kernel does, so that a cluster never cuts it off


class Targets:
    """A stamp is an empty file named by a fingerprint of a plan. When the plan changes, a new stamp
    is made, and being newer than the outputs it brings them up to date, with or without .snakemake.
    """

    def __init__(self, project: Project) -> None:
        self.plans = {experiment.name: Plan(experiment) for experiment in project.experiments()}
        if not self.plans:
            raise InputError(
                f"there are no experiments. Add a file to {project.folder}; "
                "config/examples has some to copy."
            )
        self.indexed = list(project.files)  # all the experiments, whatever `only` says
        self.index_stamp = _stamp("index", fingerprint([self.indexed, code_version("report")]))
        self.tables_stamps: dict[str, str] = {}
        self.report_stamps: dict[str, str] = {}
        self.exact: dict[str, list[str]] = {}
        self.shards: dict[str, tuple[Recipe, Shard]] = {}
        self.points: dict[str, tuple[Experiment, Point]] = {}
        for name, plan in self.plans.items():
            self._add(name, plan)

    def _add(self, name: str, plan: Plan) -> None:
        exact = self.exact[name] = exact_paths(plan)
        self.tables_stamps[name] = _stamp(f"tables-{name}", tables_stamp(plan, exact))
        self.report_stamps[name] = _stamp(f"report-{name}", report_stamp(plan.experiment))
        recipes = {recipe.key: recipe for recipe in plan.recipes}
        self.shards |= {f"{RESULTS}/{s.path}": (recipes[s.key], s) for s in plan.shards}
        for path, point in zip(exact, plan.experiment.points, strict=True):
            self.points[f"{RESULTS}/{path}"] = plan.experiment, point

    def files(self) -> list[str]:
        """Every file, as Snakemake would not miss one that only an existing file was made from."""
        return [
            f"{RESULTS}/index.html",
            self.index_stamp,
            *(f"{RESULTS}/{name}/{file}" for name in self.plans for file in _PER_EXPERIMENT),
            *self.tables_stamps.values(),
            *self.report_stamps.values(),
            *self.shards,
            *self.points,
        ]

    def sources(self, name: str) -> list[str]:
        """The raw files and exact answers of an experiment."""
        raw = [shard.path for shard in self.plans[name].shards]
        return [f"{RESULTS}/{path}" for path in dict.fromkeys(raw + self.exact[name])]

    def drop_incomplete_folders(self) -> None:
        """Snakemake sees a folder as one output, so one that lost a file has to go as a whole."""
        for name, plan in self.plans.items():
            folder = RESULTS / name
            tables = [q.name for q in plan.experiment.questions.values() if q.is_table]
            try:
                figures = json.loads((folder / "headlines.json").read_bytes())["figures"]
            except (OSError, ValueError, LookupError, TypeError):
                figures = ["?"]
            wanted = {
                "tables": [f"{q}.{ext}" for q in tables for ext in ("csv", "parquet")],
                "figures": figures,
            }
            if not Path(self.tables_stamps[name]).exists():
                del wanted["tables"]  # they are due to be made anyway, and stay until that can be
            for part, files in wanted.items():
                if not all((folder / part / file).exists() for file in files):
                    shutil.rmtree(folder / part, ignore_errors=True)

    def threads_for(self, name: str) -> int:
        trials = sum(shard.count for shard in self.plans[name].shards)
        return min(16, 1 + trials // _TRIALS_PER_THREAD)

    def minutes_for(self, path: str) -> int:
        """A generous run time for a shard, as the length of a game is not known beforehand."""
        recipe, shard = self.shards[path]
        turns = 1 if recipe.program.turn is None else 300
        return 10 + shard.count * turns // _TURNS_PER_MINUTE


def _stamp(stage: str, value: str) -> str:
    return f"{RESULTS}/{WORK}/stamps/{fingerprint(stage)}/{value}"
