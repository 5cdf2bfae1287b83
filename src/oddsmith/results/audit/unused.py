"""Finds the raw files that no current experiment uses."""

from pathlib import Path

from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.simulate.recipe import STRATEGY_FILE


def unused_raw_files(project: Project, results: Path) -> list[Path]:
    """Every experiment counts, whatever `only` says; one that cannot be read is an error."""
    plans = [Plan(project.load(name)) for name in project.files]
    used = {results / shard.path for plan in plans for shard in plan.shards}
    ours = (
        path
        for pattern in ("*.parquet", ".*.partial")
        for path in results.glob(f"raw/*/*/{pattern}")
    )
    used |= {results / path for plan in plans for path in plan.choosing}
    return sorted({*ours, *results.glob(f"raw/*/{STRATEGY_FILE}")} - used)


def delete_raw_files(paths: list[Path]) -> None:
    for path in paths:
        path.unlink()
        for folder in path.parents[: 1 if path.name == STRATEGY_FILE else 2]:
            if not any(folder.iterdir()):
                folder.rmdir()
