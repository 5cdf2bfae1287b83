"""A game: checked rules, with the questions and formulas that read their outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from oddsmith.caching import cached_property
from oddsmith.errors import InputError, Place, suggest
from oddsmith.frontend.game import GameText, RulesPass, check_rules
from oddsmith.ir.nodes import Expr, Point, Program
from oddsmith.ir.passes.histories import with_histories
from oddsmith.ir.types import Type
from oddsmith.limits import Limits
from oddsmith.questions.checking import QuestionChecker, check_formula
from oddsmith.questions.objective import Objective, check_objective, with_objective
from oddsmith.questions.question import Question


@dataclass(frozen=True, eq=False)
class CheckedGame:
    """Valid at every point that agrees with the checked one on the `consulted` params."""

    program: Program
    questions: dict[str, Question]
    formulas: dict[str, Expr]
    consulted: frozenset[str]
    rule_params: frozenset[str]  # the params that decide the rolls and the state
    labels: frozenset[str]
    sought_labels: dict[str, Place]
    warnings: dict[Place, str]
    objective: Objective | None = None  # of a game with choices

    @cached_property
    def watched(self) -> Program:
        """The program with the hidden state of all its questions. Its rolls are the same."""
        histories = (h for question in self.questions.values() for h in question.histories)
        return with_histories(self.program, histories)


def check_game(
    text: GameText, params: Mapping[str, Type], point: Point, limits: Limits
) -> CheckedGame:
    return check_rules(text, params, point, limits, _with_questions)


def _with_questions(rules: RulesPass) -> CheckedGame:
    checker, text = rules.checker, rules.text
    rule_params = frozenset(checker.named)
    questions, formulas = _questions(rules), {}
    for name, code in text.formulas.items():
        with rules.part(code, "a formula"):
            if name not in text.questions:
                advice = suggest(name, text.questions, "questions")
                message = f"a formula for the unknown question {name!r}. {advice}"
                raise InputError(message, code.start)
            if name in questions:
                formulas[name] = check_formula(checker, code, questions[name])
    program, objective = rules.program, None
    with checker.problems.gather():
        objective = check_objective(text, program, questions, checker.limits)
    if objective:
        rule_params |= objective.question.params
        program, objective = with_objective(program, objective)
    return CheckedGame(
        program,
        questions,
        formulas,
        frozenset(checker.consulted),
        rule_params,
        frozenset(checker.labels),
        checker.sought_labels,
        rules.warnings(),
        objective,
    )


def _questions(rules: RulesPass) -> dict[str, Question]:
    """Those that have no error. Each is checked when it is first needed, so order is free."""
    codes, begun = rules.text.questions, set[str]()
    checked: dict[str, Question | None] = {}

    def question(name: str) -> Question | None:
        if name in checked:
            return checked[name]
        if name in begun:
            raise InputError(f"{name!r} needs this question, and this one needs it. Write one out.")
        begun.add(name)
        found = None
        with rules.part(codes[name], "a question"):
            others = {other: partial(question, other) for other in codes if other != name}
            found = QuestionChecker(rules.checker, rules.program, others).question(name)
        checked[name] = found
        return found

    return {name: found for name in codes if (found := question(name))}
