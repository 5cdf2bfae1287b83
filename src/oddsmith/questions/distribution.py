"""distribution(x, ...)"""

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from oddsmith.frontend.statements import Checker
from oddsmith.ir.types import LARGEST, Key
from oddsmith.questions import agreement, intervals
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.law import AIM, Law, as_float
from oddsmith.questions.question import Question, check_single
from oddsmith.questions.tally import Sample

_CUMULATIVE = ("estimate_at_least", "estimate_at_most", "exact_at_least", "exact_at_most")


class Distribution(Question):
    kind = "distribution"
    usage = "distribution(step)"
    is_chance = True
    lists_values = True

    @classmethod
    def check_arguments(cls, checker: Checker, args: list[ast.expr]) -> dict[str, Any]:
        if not args:
            raise cls.misused()
        return {"values": tuple(check_single(checker, arg, cls.kind) for arg in args)}

    @property
    def extra_columns(self) -> tuple[str, ...]:
        return ("observed", "exact_ways", "exact_out_of") + _CUMULATIVE * self.is_cumulative

    def exact_columns(self, row: ExactRow | None) -> dict[str, Any]:
        names = (("at_least", "at_most") if self.is_cumulative else ()) + ("ways", "out_of")
        return {f"exact_{name}": getattr(row, name, None) for name in names}

    def add_exact(self, exact: Exact, group: Key, law: Law) -> None:
        slack, chances = law.slack, law.chances
        if slack > AIM and group and not exact.note:
            return  # This group lies far out in a tail that was cut.
        exact.unlisted = max(exact.unlisted, slack / AIM if slack < AIM**2 else slack)
        for (values, chance), upto in zip(
            chances.items(), accumulate(chances.values()), strict=True
        ):
            row = law.chance_row(chance)
            if slack < AIM**2 and row.value * AIM < slack:
                continue  # The cut tail is too close to this chance for its digits to hold.
            row.at_least, row.at_most = as_float(1 - upto + chance), as_float(upto)
            if 0 < law.out_of <= LARGEST:
                row.ways, row.out_of = int((chance * law.out_of).p), int(law.out_of.p)
            exact.rows[group + values] = row

    def answers(
        self, group: Key, sample: Sample, exact: Exact, listed: list[Key], confidence: float
    ) -> Iterator[Answer]:
        """The values that were seen, and those that the solver lists."""
        n, below, exact_below = sample.matched, 0, 0.0
        for values in sorted({*listed, *sample.counts}):
            seen, row = sample.counts[values], exact.rows.get(group + values)
            if row is None and (listed or exact.method == "fraction"):
                fraction = "0" if exact.method == "fraction" else None
                row = ExactRow(0.0, fraction, exact.unlisted, max(0, 1 - exact_below), exact_below)
            exact_below = (row and row.at_most) or 0.0
            estimate = intervals.proportion(seen, n, confidence) if n else Estimate()
            agrees = agreement.chance_agrees(seen, n, row) if row and n else None
            extra: dict[str, Any] = {"observed": seen}
            if n:
                extra["estimate_at_least"] = (n - below) / n
                extra["estimate_at_most"] = (below + seen) / n
            below += seen
            yield Answer(group + values, estimate, row, agrees, extra)
