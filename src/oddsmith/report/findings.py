"""Says what each find found, in plain words."""

from oddsmith.experiment.finds import Find
from oddsmith.experiment.model import Experiment
from oddsmith.report.digits import amount, number
from oddsmith.report.headlines import Headline
from oddsmith.report.study import Row, clip
from oddsmith.results.resultset import ResultSet

_RELATIONS = {"==": "", ">=": "at least ", "<=": "at most ", ">": "above ", "<": "below "}


def found_rows(results: ResultSet) -> list[Row]:
    rows: list[Row] = results.arrow_table("found").to_pylist() if results.experiment.finds else []
    return rows


def find_label(experiment: Experiment, row: Row) -> str:
    """The find's name, with its variant if there are several."""
    names = ", ".join(clip(row[one.column], 40) for one in experiment.compared_variants)
    return f"{row['find']} ({names})" if names else str(row["find"])


def value_text(find: Find, value: float, digits: int = 4) -> str:
    """With more digits if the range is narrow beside the value."""
    if value == int(value):
        return number(value, 15)
    extra = len(str(int(abs(value) / float(find.high - find.low)))) - 1
    return number(value, min(15, digits + extra))


def target_text(experiment: Experiment, find: Find) -> str:
    if isinstance(find.target, str):
        return find.target
    return amount(float(find.target or 0), experiment.questions[find.question].is_chance, 8)


def find_aim(experiment: Experiment, find: Find) -> str:
    if find.is_optimum:
        return f"to {find.goal} {find.question}"
    return f"where {find.question} {find.goal} {target_text(experiment, find)}"


def found_sentence(experiment: Experiment, row: Row, digits: int = 4) -> str:
    """As in "win is 50% at fall = 0.006922"."""
    find, digits = experiment.finds[row["find"]], digits if row["method"] == "exact" else 4
    if row["value"] is None:
        return f"no value found. {row['note']}"
    answer = amount(row["answer"], experiment.questions[find.question].is_chance)
    at, target = (
        f"{find.param} = {value_text(find, row['value'], digits)}",
        target_text(experiment, find),
    )
    if find.is_optimum:
        word = "highest" if find.goal == "maximize" else "lowest"
        text = f"{find.question} is {word} at {at}, where it is {answer}"
    elif find.goal != "==":
        relation = _RELATIONS[find.goal]
        text = f"{find.question} is first {relation}{target} at {at}, where it is {answer}"
    elif row["note"]:
        text = f"{find.question} is {answer} at {at}"
    elif isinstance(find.target, str):
        text = f"{find.question} equals {target} at {at}, where both are {answer}"
    else:
        text = f"{find.question} is {target} at {at}"
    if row["method"] == "simulated":
        low, high = (
            "beyond the range" if end is None else value_text(find, end)
            for end in (row["ci_low"], row["ci_high"])
        )
        has_interval = row["ci_low"] is not None or row["ci_high"] is not None
        text += (
            f" (simulated; {find.param} from {low} to {high})" if has_interval else " (simulated)"
        )
    return f"{text}. {row['note']}" if row["note"] else text


def find_headlines(results: ResultSet) -> list[Headline]:
    experiment = results.experiment
    return [
        Headline(
            question=find_label(experiment, row),
            asked=f"find {find.span}, {find_aim(experiment, find)}",
            text=found_sentence(experiment, row),
            is_table=False,
            disagrees=False,
        )
        for row in found_rows(results)
        for find in [experiment.finds[row["find"]]]
    ]
