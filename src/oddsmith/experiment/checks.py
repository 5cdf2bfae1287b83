"""Settles an experiment's types and points, and checks it at every point."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from fractions import Fraction
from itertools import islice, pairwise

from oddsmith.errors import InputError, OddsmithError, Place, Problems, suggest, warn
from oddsmith.experiment.dice_values import as_notation
from oddsmith.experiment.field_params import with_fields
from oddsmith.experiment.literals import among_numbers
from oddsmith.experiment.model import ANSWER_COLUMNS, Experiment
from oddsmith.experiment.names import check_question_names
from oddsmith.experiment.plan import shard_starts
from oddsmith.experiment.range_spellings import range_advice
from oddsmith.experiment.searches import check_find, searches_of
from oddsmith.frontend.constants import ConstantGuard
from oddsmith.frontend.game import LANGUAGE, refuse_reserved
from oddsmith.frontend.syntax import parse_block, unread_names
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import (
    LABEL,
    OPTIONAL,
    UNKNOWN,
    WHOLE,
    Type,
    Value,
    cast,
    join,
    list_of,
    show,
    type_of,
)
from oddsmith.ir.values import cell, describe_point
from oddsmith.limits import Limits
from oddsmith.questions.game import CheckedGame
from oddsmith.questions.question import Question
from oddsmith.simulate.recipe import LEGACY_RNG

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
        is_file = any(place.line for place in self.places.values())
        return next(found, Place(self.experiment.file, 1 if is_file else 0))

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
        self.check_finds()
        return self.experiment

    def check_finds(self) -> None:
        """Each find's names, and then its game at both ends of its range."""
        for name in self.experiment.finds:
            with self.problems.gather():
                check_find(self.experiment, name)
        self.problems.raise_any()
        for search in searches_of(self.experiment):
            find = search.find
            try:
                checked(search.draft_at(find.low, find.high), {})
            except OddsmithError as error:
                raise find.failed(f"cannot take {find.span}", error) from None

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
        if type_ == WHOLE and all(
            isinstance(v, str) for v in as_notation([0, *values], self.experiment.limits)
        ):
            return LABEL
        has_numbers = type_ == OPTIONAL or any(type(v) in (int, Fraction) for v in values)
        for value in values:
            is_word = has_numbers and isinstance(value, str) and self.is_tested_for(value)
            other = OPTIONAL if is_word else type_of(value)
            if {type_, other} == {list_of(WHOLE), list_of(LABEL)}:  # ["3"] alone reads as numbers
                type_ = other = list_of(LABEL)
            if (joined := join(type_, other)) is None:
                is_single = type_.is_single and other.is_single
                advice = "Keep to one kind" + ", and write null for no value" * is_single
                if type_.kind == "list" and other.is_single:
                    advice = "A sweep of a list is a list of lists, as in [[1, 2], [3, 4]]"
                if type_.is_single and other.kind == "table":
                    advice = "For a range, write {from: 4, to: 12, step: 2}"
                advice = (isinstance(value, str) and range_advice(value).rstrip(".")) or advice
                raise InputError(
                    f"{name!r} is {type_.describe()}, but {show(value)[:60]} is "
                    f"{other.describe()}. {advice}.",
                    self.place(f"sweep.{name}", f"params.{name}"),
                )
            type_ = joined
        return type_

    def is_tested_for(self, label: str) -> bool:
        """Whether the rules have it in quotes. Any other word among numbers is likely a slip."""
        texts = (code.text for code in self.experiment.text.rules.values())
        return any(f"{quote}{label}{quote}" in text for text in texts for quote in "\"'")

    def settle_points(self) -> None:
        draft = self.experiment
        points = [with_fields(point) for point in (draft.baseline, *draft.points)]
        types: dict[str, Type] = {}
        settled: dict[str, dict[int, tuple[Value, Value]]] = {}
        for name in draft.baseline:
            values = {id(point[name]): point[name] for point in points}  # points share values
            alike = as_notation(among_numbers([*values.values()]), draft.limits)
            values = dict(zip(values, alike, strict=True))
            type_ = types[name] = self.param_type(name, list(values.values()))
            casts = {key: cast(value, type_) for key, value in values.items()}
            settled[name] = {key: (value, cell(value, type_)) for key, value in casts.items()}
        for one in draft.variants:  # They sort in the order written.
            order = {name: at for at, name in enumerate(one.names)}
            settled[one.column] = {k: (n, order[n]) for k, (n, _) in settled[one.column].items()}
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
        used = {one.column: {n for n, _ in settled[one.column].values()} for one in draft.variants}
        self.experiment = replace(
            draft,
            param_types={name: type_ for name, type_ in types.items() if name not in used},
            baseline=baseline,
            points=tuple(ordered),
            variants=tuple(
                replace(one, names=tuple(name for name in one.names if name in used[one.column]))
                for one in draft.variants
            ),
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
        self.check_variants_unread()
        self.check_columns(experiment.questions)
        guard = ConstantGuard(experiment.limits)
        games: dict[CheckedGame, None] = {}
        for point in (experiment.baseline, *experiment.points):
            try:
                game = experiment.game(point)
                asked = [e for question in game.questions.values() for e in question.expressions]
                guard.check(game.watched, [*asked, *game.formulas.values()], point)
            except OddsmithError as error:
                raise self.naming(point, error) from None
            games[game] = None
        if labels is not None or experiment.text.language < LANGUAGE:
            for place, message in {
                p: m for game in games for p, m in game.warnings.items()
            }.items():
                warn(message, place)
        if labels is not None:
            self.check_labels(list(games), labels.union(*(game.labels for game in games)))
            self.check_unread({part.var.name for game in games for part in game.program.state})

    def check_variants_unread(self) -> None:
        """Gives the remedy for rules that read the name of a variant, which they cannot see."""
        try:
            self.experiment.game(self.experiment.baseline)
        except InputError as error:
            for one in self.experiment.variants:
                if f"unknown name {one.column!r}" in error.message:
                    advice = f"The rules cannot read the name of a {one.column}. Give the variants"
                    message = f"{error.message}\n{advice} a param for what differs between them."
                    raise InputError(message, error.place) from None
            raise

    def naming(self, point: Point, error: OddsmithError) -> OddsmithError:
        changed = {n: value for n, value in point.items() if value != self.experiment.baseline[n]}
        changed = {one.column: point[one.column] for one in self.experiment.variants} | changed
        if point == self.experiment.baseline:
            return error
        message = f"with {describe_point(changed)}: {error.message}"
        return type(error)(message, error.place or self.place("sweep"))

    def check_columns(self, questions: Mapping[str, Question]) -> None:
        params = self.experiment.column_types
        has_counts = any(question.lists_values for question in questions.values())
        reserved = (*ANSWER_COLUMNS, "first_trial", *(["observed"] if has_counts else []))
        for name in params:
            with self.problems.gather():
                refuse_reserved(name, reserved, self.place(f"params.{name}"))
        for question in questions.values():
            names, reserved = question.column_names, ANSWER_COLUMNS + question.extra_columns
            for index, name in enumerate(names):
                with self.problems.gather():
                    refuse_reserved(name, reserved, question.place)
                    if name in params or name in names[:index]:
                        why = "every param is one already" if name in params else "it is repeated"
                        if name in params and name not in self.experiment.param_types:
                            why = "the variants have that column"
                        message = f"the table would have two columns {name!r}, as {why}."
                        raise InputError(f"{message} Leave it out.", question.place)

    def check_unread(self, state: set[str]) -> None:
        """A misspelt assignment to the state makes a new variable, and leaves the state alone."""
        text = self.experiment.text
        for key in ("setup", "turn"):
            if code := text.rules.get(key):
                others = [
                    c.text for c in (*text.rules.values(), *text.questions.values()) if c != code
                ]
                later = set(re.findall(r"\w+", " ".join(others))) if key == "setup" else ()
                unread = unread_names(parse_block(code, self.experiment.limits))
                unread = [name for name in unread if name.id not in later]
                strays = (n for n in unread if n.id not in state and not n.id.startswith("_"))
                for name in islice(strays, MOST_SUGGESTIONS):
                    for meant in get_close_matches(name.id[:100], state, n=1, cutoff=0.7):
                        message = (
                            f"{name.id[:60]!r} is assigned but never used. Did you mean {meant!r}? "
                            "If not, start its name with _."
                        )
                        self.problems.add(InputError(message, code.place(name)))

    def check_labels(self, games: list[CheckedGame], known: set[str]) -> None:
        sought = {label: place for game in games for label, place in game.sought_labels.items()}
        for label in islice((label for label in sought if label not in known), MOST_SUGGESTIONS):
            message = f"the label {label[:60]!r} appears nowhere else, so it never matches."
            advice = suggest(label, known, "labels")
            self.problems.add(InputError(f"{message} {advice}", sought[label]))
