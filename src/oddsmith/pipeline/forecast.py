"""What a run of an experiment will take, judged from a few games."""

from dataclasses import dataclass

from oddsmith.audit.games import first_walks
from oddsmith.experiment.plan import Plan
from oddsmith.pipeline.keys import exact_paths

_FILE_BYTES = 2500
_FIXED_JOBS = 5  # two stamps, the tables, the description and the report


@dataclass(frozen=True)
class Forecast:
    jobs: int
    trials: int
    disk_bytes: int


def forecast(plan: Plan) -> Forecast:
    walks = first_walks(plan.experiment)
    columns = zip(*(walk[-1] for walk in walks if walk), strict=True)
    row_bytes = sum(map(_bits, columns)) / 8
    rows = {"outcomes": 1, "walks": sum(map(len, walks)) / len(walks) / 2}  # walks pack tighter
    return Forecast(
        jobs=len(plan.shards) + len(set(exact_paths(plan))) + _FIXED_JOBS,
        trials=sum(shard.count for shard in plan.shards if shard.kind == "outcomes"),
        disk_bytes=round(
            sum(_FILE_BYTES + s.count * rows[s.kind] * row_bytes for s in plan.shards)
        ),
    )


def _bits(column: tuple[int | str, ...]) -> int:
    """What a value takes once it is stored as a difference from the one before."""
    numbers = [value for value in column if not isinstance(value, str)]
    span = max(numbers) - min(numbers) if numbers else len(set(column)) - 1
    return span if span < 2 else (2 * span).bit_length()
