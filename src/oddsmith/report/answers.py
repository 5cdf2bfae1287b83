"""Says answers and disagreements in plain words."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd

from oddsmith.ir.nodes import TRUE
from oddsmith.questions.answers import (
    MAY_BE_ZERO,
    NEVER_VARIES,
    ONE_DIFFERENCE,
    ONE_VALUE,
    SKETCHED,
)
from oddsmith.questions.histogram import BIN_HIGH
from oddsmith.questions.question import Question
from oddsmith.report.digits import amount, counted, number, percent, with_interval
from oddsmith.report.headlines import Headline
from oddsmith.report.study import (
    Row,
    Study,
    about,
    clip,
    floats,
    is_false,
    likelihood,
    rows_of,
    select,
)

_LONGEST_FRACTION = 15
_WIDE_ERROR = 1e-4  # relative
_MOST_VARIANTS = 4  # in a headline, besides the first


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
    return bool((row.get("exact_error") or 0) > _WIDE_ERROR * abs(row["exact"]))


def is_rough(frame: pd.DataFrame) -> bool:
    """Whether any of the exact answers has too wide an error to be called so."""
    exact = np.abs(floats(frame, "exact"))
    return bool(((exact > 0) & (floats(frame, "exact_error") > _WIDE_ERROR * exact)).any())


def _is_rounded_to(row: Row, value: int) -> bool:
    """Whether a fraction too long to store has this for its nearest float."""
    is_unwritten = row.get("exact_method") == "fraction" and not row.get("exact_fraction")
    return is_unwritten and row["exact"] == value


def _digits_beside_estimate(row: Row) -> int:
    """Four, or as many as the estimate shows."""
    if None in (row["exact"], row["ci_low"], row["ci_high"]):
        return 4
    size, half = abs(row["exact"]), (row["ci_high"] - row["ci_low"]) / 2
    if half < 2e-15 * size:
        return 6
    if not (0 < size < math.inf and 2e-15 * size < half < math.inf):
        return 4
    return min(9, max(4, 1 + math.floor(math.log10(size)) - math.floor(math.log10(half))))


def short_fraction(row: Row) -> str:
    text = row.get("exact_fraction") or ""
    return text.replace("-", "−") if "/" in text and len(text) <= _LONGEST_FRACTION else ""


def simulated_value(row: Row, as_percent: bool) -> str:
    if row["estimate"] is None:
        return ""
    if is_unvaried(row) or _has_note(row, MAY_BE_ZERO):
        return amount(row["estimate"], as_percent, 6)
    low, high = (math.nan if row[end] is None else row[end] for end in ("ci_low", "ci_high"))
    return with_interval(row["estimate"], low, high, as_percent)


def is_unvaried(row: Row) -> bool:
    """Whether the estimate has no interval because its trials never varied."""
    return _has_note(row, ONE_VALUE, ONE_DIFFERENCE)


def is_formula_tested(frame: pd.DataFrame) -> "pd.Series[bool]":
    """The rows in which `agrees` is about a formula, as there is no exact answer."""
    return (frame["exact_method"] == "none") & frame["formula"].notna() & frame["agrees"].notna()


def formula_value(row: Row, as_percent: bool) -> str:
    if row.get("formula") is None:
        return ""
    return amount(
        row["formula"], as_percent, _digits_beside_estimate(row | {"exact": row["formula"]})
    )


def row_labels(study: Study, question: Question, row: Row) -> dict[str, str]:
    """The row's cells in the question's own columns. A bin has both its edges."""
    labels = {column: clip(study.label(column, row[column]), 60) for column in question.columns}
    if question.has_bins:
        name = question.value_names[0]
        labels[name] = f"{number(row[name], 8)} to {number(row[BIN_HIGH], 8)}"
    return labels


def _has_note(row: Row, *notes: str) -> bool:
    return str(row.get("exact_note")).endswith(notes)


def _is_possible(row: Row) -> bool:
    if row.get("exact_fraction"):
        return bool(row["exact_fraction"] != "0")
    return bool(row["exact"]) or _is_rounded_to(row, 0)


def _exact_clause(row: Row, as_percent: bool) -> str:
    value, fraction = exact_value(row, as_percent), short_fraction(row)
    if not value:
        formula = formula_value(row, as_percent)
        return f"{formula} by its formula" if formula else "no exact value"
    if any(hedge in value for hedge in ("at most", "less than", "within", "±")):
        return f"calculated as {value}"
    return f"{value} exactly" + (f" ({fraction})" if fraction else "")


def _simulated_clause(row: Row, as_percent: bool) -> str:
    games = counted(row["trials"], "game")
    if not row["matched"]:
        return f"no estimate, as the condition never held in {games}"
    if row["matched"] < row["trials"]:
        games = f"the {row['matched']:,} of {games} that met the condition"
    if row["estimate"] is None and _has_note(row, MAY_BE_ZERO, NEVER_VARIES):
        return f"no estimate from {games}"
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
    caveat = " (every game gave one value, so there is no interval)" if is_unvaried(row) else ""
    return f"simulated {simulated_value(row, as_percent)} in {games}{caveat}"


def sentence(row: Row, as_percent: bool) -> str:
    return f"{_exact_clause(row, as_percent)}; {_simulated_clause(row, as_percent)}"


def _curve_sentence(question: Question, frame: pd.DataFrame) -> str:
    """Where the curve starts, and the whole answer at its end."""
    first, last = rows_of(frame.iloc[[0, -1]])
    start = first["estimate"] if first["exact"] is None else first["exact"]
    end = f"at turn {last['turn']:,}, {sentence(last, question.is_chance)}"
    if start is None or len(frame) == 1:
        return end
    return f"{amount(start, question.is_chance, 4)} at turn {first['turn']:,}; {end}"


def _table_sentence(study: Study, question: Question, frame: pd.DataFrame) -> str:
    if frame.empty:
        return f"no answer, as the condition never held in {counted(study.games, 'game')}"
    if question.lists_values and not question.by:
        chances = likelihood(frame)
        row = rows_of(frame.iloc[[int(chances.argmax())]])[0]
        value = study.describe(row, list(question.columns))
        if question.has_bins:
            ((name, span),) = row_labels(study, question, row).items()
            value = f"{name} from {span}"
        ties = int(np.isclose(chances, chances.max(), rtol=1e-9, atol=0).sum()) - 1
        tied = f" (tied with {counted(ties, 'other')})" if ties else ""
        lead = "most often" if row["exact"] is None else "most likely"
        lead = "most turns end on" if question.counts_turns else lead
        return f"{lead} {value}{tied}: {sentence(row, True)}"
    if question.is_by_turn and len(question.columns) == 1:
        return _curve_sentence(question, frame)
    groups = counted(len(frame[list(dict.fromkeys(question.by_names))].drop_duplicates()), "group")
    if question.lists_values:
        return f"a distribution for each of {groups}"
    sources = {
        "exact": "as calculated" if is_rough(frame) else "exactly",
        "estimate": "as simulated",
    }
    for column, word in sources.items():
        values = floats(frame, column)
        if not np.isnan(values).all():
            ends = (np.nanmin(values), np.nanmax(values))
            low, high = (amount(end, question.is_chance, 3) for end in ends)
            return f"{low if low == high else f'from {low} to {high}'} {word}, over {groups}"
    return f"too few games for an estimate in any of {groups}"


def _other_variants(study: Study, question: Question) -> str:
    """The single numbers of the first few other variants, at the baseline."""
    if question.is_table:
        return ""
    frame = select(study.answers(question), {name: study.baseline[name] for name in study.sweep})
    others = []
    for row in rows_of(frame[1 : 1 + _MOST_VARIANTS]):
        text = exact_value(row, question.is_chance) or "no answer"
        if row["exact"] is None and row["estimate"] is not None:
            text = f"about {amount(row['estimate'], question.is_chance, 3)}"
            if question.is_chance and row["estimate"] == 0:
                text = "never seen"
        others.append(f"{study.variant_name(row)}: {text}")
    if (more := len(frame) - 1 - len(others)) > 0:
        others.append(f"and {more:,} more")
    return f". For {'; '.join(others)}"


def headline(study: Study, question: Question) -> Headline:
    """The question's answer at the baseline."""
    frame = study.at_baseline(study.answers(question))
    if question.is_table:
        text = _table_sentence(study, question, frame)
    else:
        text = sentence(rows_of(frame)[0], question.is_chance)
    if study.variant_columns:
        text = f"for {study.variant_name(study.baseline)}, {text}{_other_variants(study, question)}"
    return Headline(
        question=question.name,
        asked=study.asked(question),
        text=text,
        is_table=question.is_table,
        disagrees=bool(is_false(frame, "agrees").any()),
    )


def notes(study: Study, question: Question) -> list[str]:
    """What a reader should know about the answer, at the baseline or elsewhere."""
    frame, swept = study.answers(question), study.experiment.swept
    found = [question.remark] if question.remark else []
    solver_notes = frame["exact_note"].fillna("").str.removesuffix(ONE_VALUE)
    solver_notes = solver_notes.str.removesuffix(MAY_BE_ZERO)
    solver_notes = solver_notes.str.replace(SKETCHED.format(r"\S+"), "", regex=True).str.strip()
    reasons = [reason for reason in solver_notes.unique() if reason]
    for reason in reasons[:3]:
        rows = frame.loc[solver_notes == reason]
        points = rows_of(rows[swept].drop_duplicates()) if swept else []
        lead = "No exact value" if rows["exact"].isna().all() else "On the exact value"
        if 0 < len(points) < len(study.experiment.points):
            more = f" and {counted(len(points) - 1, 'other point')}" if points[1:] else ""
            lead += f" at {study.describe(points[0], swept)}{more}"
        found.append(f"{lead}: {reason.rstrip('.')}.")
    if len(reasons) > 3:
        found.append("The column exact_note of the table has more such notes.")
    found += _unvaried_notes(study, question)
    here = study.at_baseline(frame)
    if study.games and question.lists_values and (question.given == TRUE or here["matched"].any()):
        unseen = int(((floats(here, "observed") == 0) & (floats(here, "exact") > 0)).sum())
        if unseen:
            verb = "was" if unseen == 1 else "were"
            noun = "possible bin" if question.has_bins else "possible value"
            found.append(f"{counted(unseen, noun)} in the table {verb} never seen.")
    return found


def _unvaried_notes(study: Study, question: Question) -> list[str]:
    found = []
    for frame, note in (
        (study.answers(question), ONE_VALUE),
        (about(study.comparison, question), ONE_DIFFERENCE),
        (study.answers(question), MAY_BE_ZERO),
    ):
        rows = frame.loc[frame["exact_note"].fillna("").str.endswith(note)]
        if note == ONE_DIFFERENCE:  # A difference that is known to be 0 needs no caution.
            rows = rows.loc[floats(rows, "exact") != 0]
        if len(rows):
            where = study.at_row(rows_of(rows[:1])[0], list(question.columns))
            more = f" (and {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
            why = "" if note == MAY_BE_ZERO else " A rare value may not have been seen yet."
            found.append(f"{note[:-1]}{where}{more}.{why}")
    return found


def disagreements(study: Study) -> list[str]:
    """A line for each question whose simulation and exact answer disagree anywhere."""
    lines = []
    for question in study.questions.values():
        sources = [(study.answers(question), list(question.columns))]
        if not question.is_table:
            sources.append((about(study.by_seed, question), ["seed", "trials"]))
        for frame, columns in sources:
            wrong = frame.loc[is_false(frame, "agrees") & ~is_formula_tested(frame)]
            if len(wrong):
                row, as_percent = rows_of(wrong[:1])[0], question.is_chance
                more = f" (and {counted(len(wrong) - 1, 'more row')})" if len(wrong) > 1 else ""
                exact = exact_value(row, as_percent)
                expected = f"{exact} exactly" if exact else "the condition cannot hold"
                lines.append(
                    f"{question.name}{study.at_row(row, columns)}: {expected}, but simulated "
                    f"{simulated_value(row, as_percent)}{more}"
                )
                break
    return lines
