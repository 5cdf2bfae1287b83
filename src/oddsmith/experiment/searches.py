"""What each find searches: its experiment, cut down to one point and the questions that it asks."""

from dataclasses import dataclass, replace
from fractions import Fraction

from oddsmith.errors import InputError, suggest
from oddsmith.experiment.finds import Find
from oddsmith.experiment.model import Experiment
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import FRACTION, Value

FOUND_COLUMNS = ("find", "param", "value", "answer", "method", "ci_low", "ci_high", "note")
SEARCHED_COLUMNS = ("find", "param", "value", "answer", "target", "ci_low", "ci_high")


@dataclass(frozen=True)
class Search:
    """One find, for one variant."""

    name: str
    find: Find
    experiment: Experiment
    variant: dict[str, Value]  # the cells that lead its rows

    @property
    def is_whole(self) -> bool:
        return self.experiment.param_types[self.find.param].kind == "whole"

    def draft_at(self, *values: Value) -> Experiment:
        """The experiment at those values of the param, not yet checked."""
        points = tuple(self.experiment.baseline | {self.find.param: value} for value in values)
        return replace(self.experiment, baseline=points[0], points=points)


def searches_of(experiment: Experiment) -> list[Search]:
    """In the order of the rows of `found`."""
    points = experiment.variant_baselines if experiment.finds else []
    return [_search(experiment, name, point) for point in points for name in experiment.finds]


def _search(experiment: Experiment, name: str, point: Point) -> Search:
    find, types = experiment.finds[name], dict(experiment.param_types)
    if any(number.denominator > 1 for number in (find.low, find.high, find.step or 1)):
        types[find.param] = FRACTION
    named = (q.named for q in experiment.questions.values() if q.name in find.names)
    needed = set(find.names).union(*named)
    asked = {n: code for n, code in experiment.text.questions.items() if n in needed}
    point = point | {find.param: find.low}
    narrowed = replace(
        experiment,
        text=experiment.text.asking(asked),
        param_types=types,
        baseline=point,
        points=(point,),
        keep_walks=0,
        finds={},
    )
    return Search(name, find, narrowed, {v.column: point[v.column] for v in experiment.variants})


def check_find(experiment: Experiment, name: str) -> None:
    """Refuse a find that names anything but a param that is a number, and single-number answers."""
    find, types, questions = experiment.finds[name], experiment.param_types, experiment.questions
    if name in questions:
        raise InputError(f"{name!r} is also a question's name. Rename the find.", find.place)
    for one in experiment.variants:
        if one.column in (*FOUND_COLUMNS, *SEARCHED_COLUMNS):
            message = f"the tables of a find have a column {one.column!r}, as the variants do."
            raise InputError(f"{message} Give their sheet another first header.", find.place)
    if find.param not in types:
        advice = suggest(find.param, types, "params")
        raise InputError(f"unknown param {find.param[:60]!r}. {advice}", find.place)
    if not _is_number(experiment, find.param):
        raise InputError(
            f"{find.param!r} is {types[find.param].describe()}, and a find searches numbers. "
            "Sweep it instead.",
            find.place,
        )
    is_chance = find.question in questions and questions[find.question].is_event
    if is_chance and isinstance(find.target, int | Fraction) and not 0 <= find.target <= 1:
        raise InputError(
            f"{find.question!r} is a probability, so its target lies from 0 to 1. "
            "Write a percentage with its sign, as in 50%.",
            find.place,
        )
    for at, named in enumerate(find.names):
        if named in questions and questions[named].is_table:
            raise InputError(
                f"{named!r} is a table, and a find needs one number. Add a question for the row "
                "that you mean, such as probability(x == 3) or mean(x, given=y == 3).",
                find.place,
            )
        if named not in questions and not (at and _is_number(experiment, named)):
            raise InputError(
                f"{named[:60]!r} is not the name of a question. "
                f"{suggest(named, questions, 'questions')} To search on anything else, give it a "
                "name under 'questions'.",
                find.place,
            )


def _is_number(experiment: Experiment, param: str) -> bool:
    type_ = experiment.param_types.get(param)
    return type_ is not None and type_.kind in ("whole", "fraction")
