"""The limits that keep a mistaken or hostile file from running away."""

from dataclasses import dataclass, field, fields
from typing import Any

from oddsmith.errors import LimitError, Place


def _limit(default: int, counts: str, most: int = 2**60) -> Any:
    return field(default=default, metadata={"counts": counts, "most": most})


@dataclass(frozen=True)
class Limits:
    """Each is a setting under `limits` in config/config.yaml."""

    turns: int = _limit(1_000_000, "turns in one trial")
    loop_steps: int = _limit(10_000_000, "loop steps in one trial")
    constant_steps: int = _limit(1_000_000, "steps in one exact expression")
    list_length: int = _limit(100_000, "items in one list")
    digits: int = _limit(20_000, "digits in one exact number")
    state_columns: int = _limit(5_000, "columns of state")
    nesting: int = _limit(100, "levels of nesting", most=150)
    program_size: int = _limit(10_000, "operations in the rules")
    file_bytes: int = _limit(200_000, "bytes in one file")
    file_values: int = _limit(15_000, "values in one file, with aliases written out")
    points: int = _limit(10_000, "points in one sweep")
    seeds: int = _limit(100_000, "seeds, or counts in a range of trials")
    shards: int = _limit(200_000, "shards in one experiment")
    table_rows: int = _limit(1_000_000, "values or groups in one question")
    solver_states: int = _limit(200_000, "states at once in the solver")
    solver_work: int = _limit(6_000_000, "units of solver work")

    def passed(self, name: str, place: Place | None = None, hint: str = "") -> LimitError:
        """The error for passing the named limit."""
        counts = next(item.metadata["counts"] for item in fields(self) if item.name == name)
        return LimitError(
            f"more than {getattr(self, name):,} {counts}. {hint}{' ' if hint else ''}"
            f"If that is meant, raise limits.{name} in config/config.yaml.",
            place,
        )

    def check(self, name: str, amount: float, place: Place | None = None) -> None:
        if amount > getattr(self, name):
            raise self.passed(name, place)
