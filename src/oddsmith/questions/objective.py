"""The objective: the question that best play makes as high, or as low, as it can be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from oddsmith.errors import InputError, suggest
from oddsmith.frontend.canonical import expression_text
from oddsmith.frontend.game import GameText
from oddsmith.frontend.syntax import parse_expression
from oddsmith.ir.nodes import TRUE, Expr, Program, Var, rewrite
from oddsmith.ir.passes.choices import choices_in
from oddsmith.ir.passes.histories import with_histories
from oddsmith.ir.strategy import Strategy
from oddsmith.limits import Limits
from oddsmith.questions.answers import Exact
from oddsmith.questions.moments import Mean
from oddsmith.questions.probability import Probability
from oddsmith.questions.question import Question

AIMS = ("maximize", "minimize")


@dataclass(frozen=True)
class Objective:
    aim: str  # one of AIMS; side 1 has the other
    question: Question  # Its hidden state is part of the program's.
    name: str
    text: str  # of the question, in canonical form

    @property
    def is_maximum(self) -> bool:
        return self.aim == "maximize"


@dataclass(frozen=True)
class BestPlay:
    exact: Exact  # the objective's answer
    strategy: Strategy


def with_objective(program: Program, objective: Objective) -> tuple[Program, Objective]:
    """What the objective remembers of the walk becomes state, as a choice may look at it.

    That state gets names of its own, which the other questions do not change.
    """
    question = objective.question
    names: dict[Expr, Var] = {
        history.var: Var(history.var.type, f"objective.{number}")
        for number, history in enumerate(question.histories, 1)
    }
    renamed = partial(rewrite, change=names.get)
    histories = [
        replace(h, var=names[h.var], start=renamed(h.start), value=renamed(h.value))
        for h in question.histories
    ]
    question = replace(question, values=tuple(map(renamed, question.values)), histories=())
    return with_histories(program, histories), replace(objective, question=question)


def check_objective(
    text: GameText, program: Program, questions: Mapping[str, Question], limits: Limits
) -> Objective | None:
    """It is None for a game with no `choose`, and where its question has an error of its own."""
    choices = choices_in(program)
    if not text.objective:
        if choices:
            example = next(iter(text.questions), "win")
            raise InputError(
                "choose needs an objective: the question that best play serves. Add a line such "
                f"as 'maximize: {example}' or 'minimize: {example}'.",
                choices[0].place,
            )
        return None
    (aim, code), *others = text.objective.items()
    if others:
        message = "a game has one objective. Keep either 'maximize' or 'minimize'."
        raise InputError(message, others[0][1].start)
    if (name := code.text) not in text.questions:
        advice = suggest(name, text.questions, "questions")
        if not name.replace("-", "_").isidentifier():
            advice = f"Add it to 'questions' under a name, and write '{aim}: NAME'."
        raise InputError(
            f"{aim!r} takes a question's name, not {name[:60]!r}. {advice}", code.start
        )
    if name not in questions:
        return None
    question = questions[name]
    if type(question) not in (Probability, Mean):
        raise InputError(
            f"{aim!r} needs a probability or a mean, and {name!r} is neither. Add such a question "
            f"and name it here; {name!r} is then answered under that play.",
            code.start,
        )
    if question.given != TRUE or question.is_table:
        raise InputError(
            f"{aim!r} needs a question without given= or by=, as one strategy serves all games. "
            f"Add one without them and name it here; {name!r} is then answered under that play.",
            code.start,
        )
    written = expression_text(parse_expression(text.questions[name], limits))
    return Objective(aim, question, name, written) if choices else None
