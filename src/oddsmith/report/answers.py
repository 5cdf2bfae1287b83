"""Says answers and disagreements in plain words."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd

from oddsmith.language.program import TRUE, Question
from oddsmith.report.digits import amount, counted, number, percent, with_interval
from oddsmith.report.headlines import Answer
from oddsmith.report.study import (
    Row,
    Study,
    about,
    floats,
    is_false,
    is_probability,
    likelihood,
    rows_of,
)

_LONGEST_FRACTION = 15


def exact_value(row: Row, as_percent: bool) -> str:
    """The exact answer, with no more digits than its error allows; empty if there is none."""
    digits = _digits_beside_estimate(row)
    if row.get("exact_fraction"):
        fraction = Fraction(row["exact_fraction"])
        ends_soon = 0.001 <= abs(fraction) < 10**4 and 10**4 % fraction.denominator == 0
        return amount(fraction, as_percent, 8 if ends_soon else digits)
    value, error = row["exact"], row.get("exact_error") or 0
    if value is None:
        return ""
    if _is_rounded_to(row, 0):
        return "less than 10⁻³⁰⁸"
    if as_percent and _is_rounded_to(row, 1):
        return "100% to within 10⁻¹⁶"
    if error and as_percent and value - error <= 0 and error < 1e-4:
        return f"at most {percent(value + error, 2)}"
    if error and as_percent and value + error >= 1 and error < 1e-4:
        return "100% to within " + number(error + abs(1 - value), 1)
    if has_wide_error(row):
        return f"{amount(value, as_percent)} ± {amount(error, as_percent, 2)}"
    return amount(value, as_percent, digits if error * 10**digits <= abs(value) else 4)


def has_wide_error(row: Row) -> bool:
    """Whether the error bound of the exact answer reaches its first four digits."""
    return bool((row.get("exact_error") or 0) > 1e-4 * abs(row["exact"]))


def is_rough(frame: pd.DataFrame) -> bool:
    """Whether any of the exact answers has too wide an error to be called so."""
    return any(row["exact"] and has_wide_error(row) for row in rows_of(frame))


def _is_rounded_to(row: Row, value: int) -> bool:
    """Whether a fraction too long to store has this for its nearest float."""
    is_unwritten = row.get("exact_method") == "fraction" and not row.get("exact_fraction")
    return is_unwritten and row["exact"] == value


def _digits_beside_estimate(row: Row) -> int:
    """Four, or as many as the estimate shows."""
    if None in (row["exact"], row["ci_low"], row["ci_high"]):
        return 4
    size, half = abs(row["exact"]), (row["ci_high"] - row["ci_low"]) / 2
    if not (0 < size < math.inf and 0 < half < math.inf):
        return 4
    return min(9, max(4, 1 + math.floor(math.log10(size)) - math.floor(math.log10(half))))


def short_fraction(row: Row) -> str:
    text = row.get("exact_fraction") or ""
    return text.replace("-", "−") if "/" in text and len(text) <= _LONGEST_FRACTION else ""


def simulated_value(row: Row, as_percent: bool) -> str:
    if row["estimate"] is None:
        return ""
    low, high = (math.nan if row[end] is None else row[end] for end in ("ci_low", "ci_high"))
    return with_interval(row["estimate"], low, high, as_percent)


def _is_possible(row: Row) -> bool:
    if row.get("exact_fraction"):
        return bool(row["exact_fraction"] != "0")
    return bool(row["exact"]) or _is_rounded_to(row, 0)


def _exact_clause(row: Row, as_percent: bool) -> str:
    value, fraction = exact_value(row, as_percent), short_fraction(row)
    if not value:
        return "no exact value"
    if any(hedge in value for hedge in ("at most", "less than", "within", "±")):
        return f"calculated as {value}"
    return f"{value} exactly" + (f" ({fraction})" if fraction else "")


def _simulated_clause(row: Row, as_percent: bool) -> str:
    games = counted(row["trials"], "game")
    if not row["matched"]:
        return f"no estimate, as the condition never held in {games}"
    if row["matched"] < row["trials"]:
        games = f"the {row['matched']:,} of {games} that met the condition"
    if row["estimate"] is None:
        return f"too few games for an estimate ({games})"
    if as_percent and row["estimate"] == 0:
        if _is_possible(row):
            return f"possible, but never seen in {games}"
        bound = "" if row["exact"] == 0 else f", so likely below {percent(row['ci_high'], 2)}"
        return f"never seen in {games}{bound}"
    if as_percent and row["estimate"] == 1:
        bound = "" if row["exact"] else f", so likely above {percent(row['ci_low'], 2)}"
        return f"seen every time in {games}{bound}"
    return f"simulated {simulated_value(row, as_percent)} in {games}"


def sentence(row: Row, as_percent: bool) -> str:
    return f"{_exact_clause(row, as_percent)}; {_simulated_clause(row, as_percent)}"


def _table_sentence(study: Study, question: Question, frame: pd.DataFrame) -> str:
    if frame.empty:
        return f"no answer, as the condition never held in {counted(study.games, 'game')}"
    if question.kind == "distribution" and not question.by:
        chances = likelihood(frame)
        row = rows_of(frame.iloc[[int(chances.argmax())]])[0]
        value = study.describe(row, list(question.columns))
        ties = int(np.isclose(chances, chances.max(), rtol=1e-9, atol=0).sum()) - 1
        tied = f" (tied with {counted(ties, 'other')})" if ties else ""
        lead = "most often" if row["exact"] is None else "most likely"
        return f"{lead} {value}{tied}: {sentence(row, True)}"
    groups = counted(len(frame[list(dict.fromkeys(question.by_names))].drop_duplicates()), "group")
    if question.kind == "distribution":
        return f"a distribution for each of {groups}"
    sources = {
        "exact": "as calculated" if is_rough(frame) else "exactly",
        "estimate": "as simulated",
    }
    for column, word in sources.items():
        values = floats(frame, column)
        if not np.isnan(values).all():
            ends = (np.nanmin(values), np.nanmax(values))
            low, high = (amount(end, is_probability(question), 3) for end in ends)
            return f"{low if low == high else f'from {low} to {high}'} {word}, over {groups}"
    return f"too few games for an estimate in any of {groups}"


def headline(study: Study, question: Question) -> Answer:
    """The question's answer at the baseline."""
    frame = study.at_baseline(study.answers(question))
    if question.is_table:
        text = _table_sentence(study, question, frame)
    else:
        text = sentence(rows_of(frame)[0], is_probability(question))
    return Answer(
        question=question.name,
        asked=study.asked(question),
        text=text,
        is_table=question.is_table,
        disagrees=bool(is_false(frame, "agrees").any()),
    )


def notes(study: Study, question: Question) -> list[str]:
    """What a reader should know about the answer, at the baseline or elsewhere."""
    frame, swept = study.answers(question), study.experiment.swept
    found = []
    reasons = frame["exact_note"].dropna().unique()
    for reason in reasons[:3]:
        rows = frame.loc[frame["exact_note"] == reason]
        points = rows_of(rows[swept].drop_duplicates()) if swept else []
        lead = "No exact value" if rows["exact"].isna().all() else "On the exact value"
        if 0 < len(points) < len(study.experiment.points):
            more = f" and {counted(len(points) - 1, 'other point')}" if points[1:] else ""
            lead += f" at {study.describe(points[0], swept)}{more}"
        found.append(f"{lead}: {reason.rstrip('.')}.")
    if len(reasons) > 3:
        found.append("The column exact_note of the table has more such notes.")
    here = study.at_baseline(frame)
    if question.kind == "distribution" and (question.given == TRUE or here["matched"].any()):
        unseen = int(((floats(here, "observed") == 0) & (floats(here, "exact") > 0)).sum())
        if unseen:
            verb = "was" if unseen == 1 else "were"
            found.append(f"{counted(unseen, 'possible value')} in the table {verb} never seen.")
    return found


def disagreements(study: Study) -> list[str]:
    """A line for each question whose simulation and exact answer disagree anywhere."""
    lines = []
    for question in study.questions.values():
        sources = [(study.answers(question), list(question.columns))]
        if not question.is_table:
            sources.append((about(study.by_seed, question), ["seed", "trials"]))
        for frame, columns in sources:
            wrong = frame.loc[is_false(frame, "agrees")]
            if len(wrong):
                row, as_percent = rows_of(wrong[:1])[0], is_probability(question)
                more = f" (and {counted(len(wrong) - 1, 'more row')})" if len(wrong) > 1 else ""
                exact = exact_value(row, as_percent)
                expected = f"{exact} exactly" if exact else "the condition cannot hold"
                lines.append(
                    f"{question.name}{study.place(row, columns)}: {expected}, but simulated "
                    f"{simulated_value(row, as_percent)}{more}"
                )
                break
    return lines
