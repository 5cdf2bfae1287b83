"""Says whether each formula holds."""

from dataclasses import dataclass

import pandas as pd

from oddsmith.questions.question import Question
from oddsmith.report.answers import is_formula_tested, simulated_value
from oddsmith.report.digits import amount, counted
from oddsmith.report.study import Study, is_false, rows_of


@dataclass(frozen=True)
class Verdict:
    question: str
    formula: str
    text: str
    fails: bool


def verdicts(study: Study) -> list[Verdict]:
    return [_verdict(study, study.questions[name]) for name in study.experiment.text.formulas]


def _verdict(study: Study, question: Question) -> Verdict:
    frame = study.answers(question)
    unit = "row" if question.is_table else "point"
    checked = int(frame["formula_holds"].notna().sum())
    failed = frame.loc[is_false(frame, "formula_holds")]
    if len(failed):
        row, as_percent = rows_of(failed[:1])[0], question.is_chance
        given, exact = _told_apart(row["formula"], row["exact"], as_percent)
        text = (
            f"Fails at {len(failed):,} of {counted(checked, unit)}. It gives {given}"
            f"{study.at_row(row, list(question.columns))}, where the exact answer is {exact}."
        )
        if given == exact:
            text += " They differ beyond these digits."
    elif checked:
        text = f"Holds at all {checked:,} {unit}s checked." if checked > 1 else "Holds."
    elif len(tested := frame.loc[is_formula_tested(frame)]):
        checked, failed = len(tested), tested.loc[is_false(tested, "agrees")]
        text = _against_trials(study, question, checked, failed)
    else:
        text = "Not checked, as there is no exact answer to compare it with."
    if 0 < checked < len(frame):
        text += f" {counted(len(frame) - checked, unit)} could not be checked."
    formula = " ".join(study.experiment.text.formulas[question.name].text.split())
    return Verdict(question.name, formula, text, fails=not failed.empty)


def _against_trials(study: Study, question: Question, checked: int, failed: pd.DataFrame) -> str:
    rows = counted(checked, "row" if question.is_table else "point")
    if failed.empty:
        where = f" at all {rows}" if checked > 1 else ""
        return f"There is no exact answer, but the simulation agrees with the formula{where}."
    row, as_percent = rows_of(failed[:1])[0], question.is_chance
    return (
        f"Fails at {len(failed):,} of {rows}. It gives {amount(row['formula'], as_percent)}"
        f"{study.at_row(row, list(question.columns))}, where the simulation gives "
        f"{simulated_value(row, as_percent)}."
    )


def _told_apart(first: float | None, second: float | None, as_percent: bool) -> list[str]:
    for digits in range(4, 16):
        texts = [
            "no value" if x is None else amount(x, as_percent, digits) for x in (first, second)
        ]
        if texts[0] != texts[1]:
            break
    return texts
