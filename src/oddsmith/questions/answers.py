"""Exact answers and estimates, as they are stored and passed on."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from oddsmith.ir.types import Key
from oddsmith.ir.values import decode, encode

MOST_DIGITS = 4000  # in the numerator or the denominator of a fraction in a table

# Trials that never vary say nothing of how far a rare value could move the answer.
ONE_VALUE = "Every trial gave one value, so there is no interval."
ONE_DIFFERENCE = "Every pair of trials gave one difference, so there is no interval."
MAY_BE_ZERO = "The trials cannot tell the divisor from 0, so there is no interval."
SKETCHED = "The estimate is within {} of the trials' own quantile."
NEVER_VARIES = "One of the two values never varies, so there is no correlation."
NEGATIVE_ROOT = "The number under the root is negative, so it has no value."
ZERO_DIVISOR = "The divisor is 0, so the ratio has no value."

NO_MATCH = "No game meets the condition."
NO_MATCH_FOUND = "The solver found no game that meets the condition."
NO_VALUE = (NO_MATCH, NO_MATCH_FOUND, NEVER_VARIES, NEGATIVE_ROOT, ZERO_DIVISOR)  # by any method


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

    def is_within(self, relative: float, floor: float = 0.0) -> bool:
        return self.error <= relative * max(abs(self.value), floor)


@dataclass
class Exact:
    """The answer to one question at one point."""

    method: str  # "fraction", "float" or "none"
    note: str = ""
    rows: dict[Key, ExactRow] = field(default_factory=dict)  # by the value columns
    unlisted: float = 0.0  # bounds the chance of a value that has no row
    undefined: dict[Key, str] = field(default_factory=dict)  # why a group has no answer
    last_turn: int | None = None  # the last that was solved, for a question by turn

    def without_rows(self) -> "Exact":
        """No answer, with the best reason that it has."""
        note = self.note or next(iter(self.undefined.values()), "A part has no exact answer.")
        return Exact("none", note)

    def as_floats(self) -> "Exact":
        rows = {}
        for key, row in self.rows.items():
            error = row.error + 2 * math.ulp(row.value) * bool(row.value)
            rows[key] = replace(row, fraction=None, error=error, ways=None, out_of=None)
        return replace(self, method="float", rows=rows)

    def columns(
        self, row: ExactRow | None, estimate_note: str = "", group: Key = ()
    ) -> dict[str, Any]:
        """The `exact*` columns that every answer table has. A row's notes share one column."""
        note = self.note or ("" if row else "The solver found no game in this group.")
        note = self.undefined.get(group, note)
        if estimate_note == note:
            estimate_note = ""
        fraction = row.fraction if row else None
        if fraction and max(map(len, fraction.lstrip("-").split("/"))) > MOST_DIGITS:
            fraction = None
        return {
            "exact": row.value if row else None,
            "exact_fraction": fraction,
            "exact_method": self.method if row else "none",
            "exact_error": row.error if row else None,
            "exact_note": f"{note} {estimate_note}".strip() or None,
        }

    def to_data(self) -> dict[str, Any]:
        rows = [[encode(key), asdict(row)] for key, row in self.rows.items()]
        undefined = [[encode(key), why] for key, why in self.undefined.items()]
        return vars(self) | {"rows": rows, "undefined": undefined}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Exact":
        rows = {decode(key): ExactRow(**row) for key, row in data["rows"]}
        undefined = {decode(key): why for key, why in data["undefined"]}
        return cls(
            data["method"], data["note"], rows, data["unlisted"], undefined, data["last_turn"]
        )


@dataclass(frozen=True)
class Estimate:
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    note: str = ""  # why it has no interval, or how closely a sketch gives it

    def columns(self) -> dict[str, float | None]:
        return {name: value for name, value in vars(self).items() if name != "note"}

    def beside(self, *exact: ExactRow | None) -> "Estimate":
        """Where the solver shows that no other value can occur, the estimate has no error."""
        if self.note in (ONE_VALUE, ONE_DIFFERENCE) and all(
            row and row.facts.get("is_constant") for row in exact
        ):
            return Estimate(self.estimate, 0.0, self.estimate, self.estimate)
        return self


@dataclass(frozen=True)
class Answer:
    """One row of an answer table."""

    key: Key  # its value columns
    estimate: Estimate
    exact: ExactRow | None
    agrees: bool | None
    extra: dict[str, Any] = field(default_factory=dict)  # further columns, from the trials
