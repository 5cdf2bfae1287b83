"""Says whether each formula holds."""

from dataclasses import dataclass

from oddsmith.language.program import Question
from oddsmith.report.digits import amount, counted
from oddsmith.report.study import Study, is_false, is_probability, rows_of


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
        row, as_percent = rows_of(failed[:1])[0], is_probability(question)
        given, exact = _told_apart(row["formula"], row["exact"], as_percent)
        text = (
            f"Fails at {len(failed):,} of {counted(checked, unit)}. It gives {given}"
            f"{study.place(row, list(question.columns))}, where the exact answer is {exact}."
        )
        if given == exact:
            text += " They differ beyond these digits."
    elif checked:
        text = f"Holds at all {checked:,} {unit}s checked." if checked > 1 else "Holds."
    else:
        text = "Not checked, as there is no exact answer to compare it with."
    if 0 < checked < len(frame):
        text += f" {counted(len(frame) - checked, unit)} could not be checked."
    formula = " ".join(study.experiment.text.formulas[question.name].text.split())
    return Verdict(question.name, formula, text, fails=not failed.empty)


def _told_apart(first: float | None, second: float | None, as_percent: bool) -> list[str]:
    for digits in range(4, 16):
        texts = [
            "no value" if x is None else amount(x, as_percent, digits) for x in (first, second)
        ]
        if texts[0] != texts[1]:
            break
    return texts
