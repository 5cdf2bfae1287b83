"""The solve command."""

import json
import os
import re
import sys
from typing import Any

from oddsmith.analysis.formulas import Formula
from oddsmith.audit.games import first_walks
from oddsmith.cli.text import say, say_table
from oddsmith.errors import GameError, InputError
from oddsmith.exact.answers import Exact, ExactRow, distribution_columns
from oddsmith.exact.solve import solve
from oddsmith.experiment.model import describe_point
from oddsmith.experiment.overrides import at_point, point_with
from oddsmith.experiment.project import Project
from oddsmith.experiment.values import cell
from oddsmith.language.constants import ConstantGuard
from oddsmith.language.game import Game, GameText, check_game
from oddsmith.language.program import Question
from oddsmith.language.syntax import Code
from oddsmith.language.types import show
from oddsmith.limits import Limits

_LOOKS_LIKE_NOTATION = re.compile(
    r"[-+(\s]*(\d+\s*)?(d\s*[\d%{]|df\b|[-+*]|$)|\d+\s*d", re.IGNORECASE
)
_LONGEST_FRACTION = 60


def solve_one(name: str, settings: list[str], as_json: bool) -> None:
    project = Project()
    is_file = name in project.files or os.path.isfile(name) or name.endswith((".yaml", ".yml"))
    if not is_file and _LOOKS_LIKE_NOTATION.match(name):
        if settings:
            raise InputError("bare notation has no params to --set. Write the numbers in it.")
        game, point, title = _notation_game(name, project.limits), {}, name
    else:
        experiment = project.load(name)
        experiment = at_point(experiment, point := point_with(experiment, settings))
        game, title = experiment.game(point), experiment.title
        try:
            first_walks(experiment)  # the solver sees only the rules that a question depends on
        except GameError as error:
            print(f"A run of this game would stop with an error:\n{error}\n", file=sys.stderr)
    answers = solve(game, point, project.limits)
    if as_json:
        print(json.dumps({n: _as_data(game.questions[n], e) for n, e in answers.items()}, indent=1))
        return
    say(f"{title} ({describe_point(point)})" if point else title)
    for question in game.questions.values():
        _say_answer(
            question, answers[question.name], Formula(game, question.name, point, project.limits)
        )


def _notation_game(notation: str, limits: Limits) -> Game:
    questions = {kind: Code(f"{kind}(total)") for kind in ("mean", "std", "distribution")}
    text = GameText({"setup": Code(f"total = roll({notation!r})", "notation")}, questions)
    game = check_game(text, {}, {}, limits)
    ConstantGuard(limits).check(game.program, [], {})
    return game


def _as_data(question: Question, exact: Exact) -> Any:
    if not question.is_table:
        return exact.columns(exact.rows.get(()))
    rows = [
        {
            name: cell(value, t)
            for (name, t), value in zip(question.columns.items(), key, strict=True)
        }
        | exact.columns(row)
        | (
            distribution_columns(row, question.is_cumulative)
            if question.kind == "distribution"
            else {}
        )
        for key, row in exact.rows.items()
    ]
    return rows or [exact.columns(None)]


def _in_words(row: ExactRow, verdict: bool | None) -> str:
    text = f"{row.value:.10g}"
    if row.fraction and "/" in row.fraction and len(row.fraction) <= _LONGEST_FRACTION:
        text += f" = {row.fraction}"
    elif row.error:
        text += f" (to within {row.error:.1g})"
    return text + {None: "", True: "; the formula holds", False: "; THE FORMULA FAILS"}[verdict]


def _say_answer(question: Question, exact: Exact, formula: Formula) -> None:
    rows = [
        [*map(show, key), _in_words(row, formula.columns(key, row).get("formula_holds"))]
        for key, row in exact.rows.items()
    ]
    if not rows:
        say(f"{question.name}: no exact answer.")
    elif question.is_table:
        say(f"{question.name}:")
        heading = "chance" if question.kind == "distribution" else question.kind
        say_table([[*question.columns, heading], *rows], indent="  ")
    else:
        say(f"{question.name}: {rows[0][0]}")
    if exact.note:
        say(f"  {exact.note}")
