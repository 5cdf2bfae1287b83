"""Finds the raw files that no current experiment uses."""

from pathlib import Path

from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project


def unused_raw_files(project: Project, results: Path) -> list[Path]:
    """Every experiment counts, whatever `only` says; one that cannot be read is an error."""
    plans = (Plan(project.load(name)) for name in project.files)
    used = {results / shard.path for plan in plans for shard in plan.shards}
    ours = (
        path
        for pattern in ("*.parquet", ".*.partial")
        for path in results.glob(f"raw/*/*/{pattern}")
    )
    return sorted(set(ours) - used)


def delete_raw_files(paths: list[Path]) -> None:
    for path in paths:
        path.unlink()
        for folder in path.parents[0], path.parents[1]:
            if not any(folder.iterdir()):
                folder.rmdir()
