"""Exact answers as they are stored and passed on."""

from dataclasses import asdict, dataclass, field
from typing import Any

from oddsmith.experiment.values import decode, encode
from oddsmith.language.answering import Key

MOST_DIGITS = 4000  # in the numerator or the denominator of a fraction in a table


@dataclass
class ExactRow:
    """One number: an answer, one group's answer, or the chance of one value."""

    value: float
    fraction: str | None = None  # at any length
    error: float = 0.0
    at_least: float | None = None
    at_most: float | None = None
    ways: int | None = None
    out_of: int | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # what the test of agreement needs


@dataclass
class Exact:
    """The answer to one question at one point."""

    method: str  # "fraction", "float" or "none"
    note: str = ""
    rows: dict[Key, ExactRow] = field(default_factory=dict)  # by the value columns
    unlisted: float = 0.0  # bounds the chance of a value that has no row

    def columns(self, row: ExactRow | None) -> dict[str, Any]:
        """The `exact*` columns that every answer table has."""
        fraction = row.fraction if row else None
        if fraction and max(map(len, fraction.lstrip("-").split("/"))) > MOST_DIGITS:
            fraction = None
        return {
            "exact": row.value if row else None,
            "exact_fraction": fraction,
            "exact_method": self.method if row else "none",
            "exact_error": row.error if row else None,
            "exact_note": self.note or (None if row else "The solver found no game in this group."),
        }

    def to_data(self) -> dict[str, Any]:
        rows = [[encode(key), asdict(row)] for key, row in self.rows.items()]
        return vars(self) | {"rows": rows}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Exact":
        rows = {decode(key): ExactRow(**row) for key, row in data["rows"]}
        return cls(data["method"], data["note"], rows, data["unlisted"])


def distribution_columns(row: ExactRow | None, is_cumulative: bool) -> dict[str, Any]:
    """The further `exact*` columns of a distribution."""
    names = (("at_least", "at_most") if is_cumulative else ()) + ("ways", "out_of")
    return {f"exact_{name}": getattr(row, name, None) for name in names}
