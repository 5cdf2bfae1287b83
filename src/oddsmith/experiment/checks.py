"""Settles an experiment's types and points, and checks it at every point."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice, pairwise

from oddsmith.errors import InputError, OddsmithError, Place, Problems, suggest
from oddsmith.experiment.model import ANSWER_COLUMNS, LEGACY_RNG, Experiment, describe_point
from oddsmith.experiment.names import check_question_names
from oddsmith.experiment.plan import shard_starts
from oddsmith.experiment.values import cell
from oddsmith.language.constants import ConstantGuard
from oddsmith.language.game import Game, refuse_reserved
from oddsmith.language.program import Point, Question
from oddsmith.language.syntax import parse_block, unread_names
from oddsmith.language.types import UNKNOWN, Type, Value, cast, join, show, type_of
from oddsmith.limits import Limits

MOST_SUGGESTIONS = 5  # finding the nearest of thousands of names is slow

Places = Mapping[str, Place]
"""Where top-level keys are written, and params (`params.NAME`) and their sweeps (`sweep.NAME`)."""


def checked(draft: Experiment, places: Places, labels: set[str] | None = None) -> Experiment:
    """The experiment with its types widened to hold every point, and its points in order.

    Given the `labels` in the params, likely typos are errors too: a label that the rules look for
    and nothing holds, and a variable that nothing reads.
    """
    return _Checks(draft, places).run(labels)


def check_sweep_size(values: int, limits: Limits, place: Place | None) -> None:
    """Bound the param values of all the points together."""
    if values // 10 > limits.file_values:
        hint = "Each ten param values of the sweep's points count as one."
        raise limits.passed("file_values", place, hint)


class _Checks:
    def __init__(self, draft: Experiment, places: Places) -> None:
        self.experiment = draft
        self.places = places
        self.problems = Problems()

    def place(self, *keys: str) -> Place:
        found = (self.places[key] for key in keys if key in self.places)
        return next(found, Place(self.experiment.file, 1 if self.places else 0))

    def run(self, labels: set[str] | None) -> Experiment:
        for check in (self.check_parts, self.check_seeds):
            with self.problems.gather():
                check()
        with self.problems.gather():
            self.settle_points()
            with self.problems.gather():
                self.check_shards()
            if self.experiment.text.rules:
                self.check_games(labels)
        self.problems.raise_any()
        return self.experiment

    def check_parts(self) -> None:
        text = self.experiment.text
        if not text.rules.keys() & {"setup", "turn"}:
            message = "there is no game. Add a 'setup', such as 'setup: total = d(6) + d(6)'."
            self.problems.add(InputError(message, self.place("setup")))
        if not text.questions:
            message = "there are no questions. Add 'questions:' and below it, indented, one "
            raise InputError(f"{message}such as 'average: mean(total)'.", self.place("questions"))
        check_question_names({name: code.start for name, code in text.questions.items()})

    def check_seeds(self) -> None:
        experiment = self.experiment
        experiment.limits.check("seeds", len(experiment.seeds), self.place("seeds"))
        if experiment.rng == LEGACY_RNG and experiment.seeds[-1] >= 2**32:
            message = f"{LEGACY_RNG} takes seeds below 2^32. Use a smaller seed, or remove 'rng'."
            raise InputError(message, self.place("seeds", "rng"))

    def check_shards(self) -> None:
        experiment, limits = self.experiment, self.experiment.limits
        each = sum(len(shard_starts(experiment, kind)) for kind in ("outcomes", "walks"))
        if each * len(experiment.seeds) * len(experiment.points) > limits.shards:
            hint = "Use fewer points, seeds or trials, or a larger shard_trials."
            raise limits.passed("shards", self.place("trials", "seeds", "sweep"), hint)

    def param_type(self, name: str, values: list[Value]) -> Type:
        type_ = self.experiment.param_types.get(name, UNKNOWN)
        for value in values:
            if (joined := join(type_, other := type_of(value))) is None:
                advice = "Keep to one kind"
                if type_.kind == "list" and other.is_single:
                    advice = "A sweep of a list is a list of lists, as in [[1, 2], [3, 4]]"
                raise InputError(
                    f"{name!r} is {type_.describe()}, but {show(value)[:60]} is "
                    f"{other.describe()}. {advice}.",
                    self.place(f"sweep.{name}", f"params.{name}"),
                )
            type_ = joined
        return type_

    def settle_points(self) -> None:
        draft = self.experiment
        points = (draft.baseline, *draft.points)
        types: dict[str, Type] = {}
        settled: dict[str, dict[int, tuple[Value, Value]]] = {}
        for name in draft.baseline:
            values = {id(point[name]): point[name] for point in points}  # points share values
            type_ = types[name] = self.param_type(name, list(values.values()))
            casts = {key: cast(value, type_) for key, value in values.items()}
            settled[name] = {key: (value, cell(value, type_)) for key, value in casts.items()}
        rows = [[settled[name][id(point[name])] for name in types] for point in points]
        baseline = {name: value for name, (value, _) in zip(types, rows[0], strict=True)}
        rows.sort(key=lambda row: [shown for _, shown in row])
        distinct = rows[:1]
        for before, row in pairwise(rows):
            if row != before:
                self.check_apart(list(types), before, row)
                distinct.append(row)
        draft.limits.check("points", len(distinct), self.place("sweep"))
        ordered = ({n: value for n, (value, _) in zip(types, r, strict=True)} for r in distinct)
        self.experiment = replace(
            draft, param_types=types, baseline=baseline, points=tuple(ordered)
        )

    def check_apart(
        self, names: list[str], one: list[tuple[Value, Value]], other: list[tuple[Value, Value]]
    ) -> None:
        pairs = list(zip(names, one, other, strict=True))
        if all(a[1] == b[1] for _, a, b in pairs):
            name, a, b = next(pair for pair in pairs if pair[1] != pair[2])
            raise InputError(
                f"{name}={show(a[0])[:60]} and {name}={show(b[0])[:60]} would look the same in "
                "the tables, which hold fractions as floats. Keep one.",
                self.place(f"sweep.{name}", f"params.{name}"),
            )

    def check_games(self, labels: set[str] | None) -> None:
        experiment = self.experiment
        self.check_columns(experiment.questions)
        guard = ConstantGuard(experiment.limits)
        games: dict[Game, None] = {}
        for point in (experiment.baseline, *experiment.points):
            try:
                game = experiment.game(point)
                asked = [e for question in game.questions.values() for e in question.expressions]
                guard.check(game.program, [*asked, *game.formulas.values()], point)
            except OddsmithError as error:
                raise self.naming(point, error) from None
            games[game] = None
        if labels is not None:
            self.check_labels(list(games), labels.union(*(game.labels for game in games)))
            self.check_unread({part.var.name for game in games for part in game.program.state})

    def naming(self, point: Point, error: OddsmithError) -> OddsmithError:
        changed = {n: value for n, value in point.items() if value != self.experiment.baseline[n]}
        if not changed:
            return error
        message = f"with {describe_point(changed)}: {error.message}"
        return type(error)(message, error.place or self.place("sweep"))

    def check_columns(self, questions: Mapping[str, Question]) -> None:
        params = self.experiment.baseline
        has_counts = any(question.kind == "distribution" for question in questions.values())
        reserved = (*ANSWER_COLUMNS, "first_trial", *(["observed"] if has_counts else []))
        for name in params:
            with self.problems.gather():
                refuse_reserved(name, reserved, self.place(f"params.{name}"))
        for question in questions.values():
            is_distribution = question.kind == "distribution"
            names = [*question.by_names, *(question.value_names if is_distribution else ())]
            reserved = (*ANSWER_COLUMNS, *(["observed"] if is_distribution else []))
            for index, name in enumerate(names):
                with self.problems.gather():
                    refuse_reserved(name, reserved, question.place)
                    if name in params or name in names[:index]:
                        why = "every param is one already" if name in params else "it is repeated"
                        message = f"the table would have two columns {name!r}, as {why}."
                        raise InputError(f"{message} Leave it out.", question.place)

    def check_unread(self, state: set[str]) -> None:
        """A misspelt assignment to the state makes a new variable, and leaves the state alone."""
        for key in ("setup", "turn"):
            if code := self.experiment.text.rules.get(key):
                unread = unread_names(parse_block(code, self.experiment.limits))
                strays = (n for n in unread if n.id not in state and not n.id.startswith("_"))
                for name in islice(strays, MOST_SUGGESTIONS):
                    for meant in get_close_matches(name.id[:100], state, n=1, cutoff=0.7):
                        message = (
                            f"{name.id[:60]!r} is assigned but never used. Did you mean {meant!r}? "
                            "If not, start its name with _."
                        )
                        self.problems.add(InputError(message, code.place(name)))

    def check_labels(self, games: list[Game], known: set[str]) -> None:
        sought = {label: place for game in games for label, place in game.sought_labels.items()}
        for label in islice((label for label in sought if label not in known), MOST_SUGGESTIONS):
            message = f"the label {label[:60]!r} appears nowhere else, so it never matches."
            advice = suggest(label, known, "labels")
            self.problems.add(InputError(f"{message} {advice}", sought[label]))
