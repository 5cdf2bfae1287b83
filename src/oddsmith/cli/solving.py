"""The solve command."""

import json
import shlex
from dataclasses import replace
from typing import Any

from oddsmith.api.opening import is_notation, open_definition
from oddsmith.api.solving import solve_experiment
from oddsmith.cli.text import say, say_table
from oddsmith.errors import InputError
from oddsmith.experiment.model import Experiment, VariantSet
from oddsmith.experiment.overrides import at_point, point_with, sweep_with, trials_of
from oddsmith.experiment.project import Project
from oddsmith.ir.types import show
from oddsmith.ir.values import cell, describe_point
from oddsmith.questions.answers import Answer, Estimate, Exact, ExactRow
from oddsmith.questions.histogram import BIN_HIGH
from oddsmith.questions.question import Question
from oddsmith.questions.tally import Sample
from oddsmith.report.answers import simulated_value
from oddsmith.report.choices import best_play_sentences
from oddsmith.report.findings import find_label, found_rows, found_sentence
from oddsmith.report.order import LabelOrder
from oddsmith.report.study import Row, Study, rows_of
from oddsmith.report.terminal import exact_text
from oddsmith.results.analysis.formulas import Formula
from oddsmith.results.analysis.memory import MemoryResults
from oddsmith.results.resultset import ResultSet

_FORMULA_VERDICTS = {None: "", True: "; the formula holds", False: "; THE FORMULA FAILS"}
_FOUND_DIGITS = 9


def solve(name: str, settings: list[str], as_json: bool, sweep: bool, trials: str | None) -> None:
    project = Project()
    if settings and is_notation(project, name):
        raise InputError("bare notation has no params to --set. Write the numbers in it.")
    experiment = open_definition(project, name, {}).experiment
    if trials is not None:
        count = trials_of(trials, "--simulate", experiment.limits)
        experiment = replace(experiment, trials=(count,), seeds=experiment.seeds[:1])
    named = {setting.partition("=")[0].strip() for setting in settings}
    unchosen = [
        one for one in experiment.compared_variants if not sweep and one.column not in named
    ]
    if sweep:
        experiment = sweep_with(experiment, settings)
    else:
        experiment = at_point(experiment, point_with(experiment, settings))
    results = MemoryResults(experiment, solve_experiment(experiment), simulate=trials is not None)
    if as_json:
        print(json.dumps(_as_data(results, sweep), indent=1))
    else:
        _say_results(results, sweep, unchosen)
    if not settings:  # At another point, a find may well have nothing to find.
        _require_found(results)


def _require_found(results: ResultSet) -> None:
    found = {row["find"] for row in found_rows(results) if row["value"] is not None}
    for name, find in results.experiment.finds.items():
        if name not in found:
            message = f"the find {name!r} has no value. Change its range or its goal."
            raise InputError(message, find.place)


def _say_results(results: ResultSet, sweep: bool, unchosen: list[VariantSet]) -> None:
    experiment = results.experiment
    fixed = experiment.shown(experiment.baseline)
    fixed = {name: value for name, value in fixed.items() if name not in experiment.differing}
    say(f"{experiment.title} ({describe_point(fixed)})" if fixed else experiment.title)
    if sweep or results.is_simulated:
        _say_tables(results)
    else:
        _say_answers(experiment, results.exact_answers(experiment.baseline))
    for sentence in best_play_sentences(experiment):
        say(sentence)
    for row in found_rows(results):
        say(f"{find_label(experiment, row)}: {found_sentence(experiment, row, _FOUND_DIGITS)}")
    for one in unchosen:
        other = shlex.quote(f"{one.column}={one.names[1]}")
        say(
            f"For another {one.column}, add --set {other}; for all {len(one.names):,}, add --sweep."
        )


def _as_data(results: ResultSet, sweep: bool) -> dict[str, Any]:
    """By question and by find. Whatever may have several rows is a list."""
    experiment, data = results.experiment, dict[str, Any]()
    for name, question in experiment.questions.items():
        if sweep or results.is_simulated:
            rows = _rows(results, question)
            data[name] = rows if sweep or question.is_table else rows[0]
        else:
            data[name] = _exact_data(question, results.exact_answers(experiment.baseline)[name])
    for name in experiment.finds:
        rows = [row for row in found_rows(results) if row["find"] == name]
        data[name] = rows if sweep and experiment.variants else rows[0]
    return data


def _rows(results: ResultSet, question: Question) -> list[Row]:
    table = results.arrow_table(f"tables/{question.name}" if question.is_table else "summary")
    return [row for row in table.to_pylist() if row["question"] == question.name]


def _exact_data(question: Question, exact: Exact) -> Any:
    if not question.is_table:
        return exact.columns(exact.rows.get(()))
    rows = [
        {
            name: cell(value, t)
            for (name, t), value in zip(question.columns.items(), answer.key, strict=True)
        }
        | {name: answer.extra[name] for name in _bin_columns(question)}
        | exact.columns(answer.exact)
        | question.exact_columns(answer.exact)
        for answer in question.as_listed(exact)
    ]
    return rows or [exact.columns(None)]


def _bin_columns(question: Question) -> list[str]:
    return [BIN_HIGH] * question.has_bins


def _say_tables(results: ResultSet) -> None:
    """Every row of every question, with any estimates beside the exact answers."""
    study = Study(results)
    simulated = [f"simulated ({study.level} interval)"] if results.is_simulated else []
    if simulated:
        say(f"{study.games:,} games at each point, from seed {study.experiment.seeds[0]}.")
    for question in study.questions.values():
        columns, rows = (
            [*study.experiment.swept, *question.columns, *_bin_columns(question)],
            rows_of(study.answers(question)),
        )
        lines = [
            [*(study.label(column, row[column]) for column in columns), _exact_cell(row)]
            + [_simulated_cell(row) for _ in simulated]
            for row in rows
        ]
        if columns:
            say(f"{question.name}:")
            say_table([[*columns, "exact", *simulated], *lines], indent="  ")
        else:
            say(f"{question.name}: {'; simulated '.join(lines[0])}")
        notes = [results.exact_answers(p)[question.name].note for p in study.experiment.points]
        for note in filter(None, dict.fromkeys(notes)):
            say(f"  {note}")


def _by_formula(value: float | None) -> str:
    return "" if value is None else f" (its formula gives {exact_text(ExactRow(value))})"


def _exact_cell(row: Row) -> str:
    if row["exact"] is None:
        return "no exact answer" + _by_formula(row["formula"])
    text = exact_text(ExactRow(row["exact"], row["exact_fraction"], row["exact_error"]))
    return text + _FORMULA_VERDICTS[row["formula_holds"]]


def _simulated_cell(row: Row) -> str:
    text = simulated_value(row, as_percent=False) or "no estimate"
    return f"{text} DISAGREES" if row["agrees"] is False else text


def _say_answers(experiment: Experiment, answers: dict[str, Exact]) -> None:
    point = experiment.baseline
    game, order = experiment.game(point), LabelOrder(experiment)
    for name, question in game.questions.items():
        _say_answer(question, answers[name], Formula(game, name, point, experiment.limits), order)


def _in_words(question: Question, answer: Answer, formula: Formula) -> list[str]:
    assert answer.exact is not None
    cells = [*answer.key, *(answer.extra[name] for name in _bin_columns(question))]
    verdict = _FORMULA_VERDICTS[formula.columns(answer, Sample()).get("formula_holds")]
    return [*map(show, cells), exact_text(answer.exact) + verdict]


def _say_answer(question: Question, exact: Exact, formula: Formula, order: LabelOrder) -> None:
    listed = {answer.key: answer for answer in question.as_listed(exact)}
    rows = [_in_words(question, listed[key], formula) for key in order.sorted_keys(listed)]
    if not rows:
        lone = (
            {}
            if question.is_table
            else formula.columns(Answer((), Estimate(), None, None), Sample())
        )
        say(f"{question.name}: no exact answer{_by_formula(lone.get('formula'))}.")
    elif question.is_table:
        say(f"{question.name}:")
        heading = "chance" if question.lists_values else question.kind
        heading = "share of turns" if question.counts_turns else heading
        say_table([[*question.columns, *_bin_columns(question), heading], *rows], indent="  ")
    else:
        say(f"{question.name}: {rows[0][0]}")
    if exact.note:
        say(f"  {exact.note}")
