"""Reads `variants`: sets of named points, written in the file or in sheets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import count, islice

from oddsmith.errors import InputError, Place, Problems, suggest, warn
from oddsmith.experiment import fields
from oddsmith.experiment.columns import column_names, read_columns, row_names
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.literals import listed
from oddsmith.experiment.names import check_param_name, param_name
from oddsmith.experiment.sheets import Sheet
from oddsmith.experiment.tree import Node
from oddsmith.frontend.syntax import normal_name
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import NOTHING
from oddsmith.limits import Limits

_EXAMPLE = "as in 'rogue: {attacks: 1}'"
_MOST_SUGGESTIONS = 5
_MOST_COMPARED = 50


@dataclass(frozen=True)
class WrittenSet:
    """One set of variants as it is written, with only the params that each variant gives."""

    place: Place
    column: str = ""  # empty where the file does not name it
    variants: dict[str, dict[str, Choices]] = field(default_factory=dict)

    @property
    def params(self) -> dict[str, Place]:
        """Each param that some variant gives, with the first place where one does."""
        places: dict[str, Place] = {}
        for given in self.variants.values():
            for name, choices in given.items():
                places.setdefault(name, choices.place)
        return places

    def points(self, defaults: Point) -> list[Point]:
        """Each variant's name, and its value for each param of the set."""
        params = self.params
        return [
            {self.column: name}
            | {n: given[n].values[0] if n in given else defaults[n] for n in params}
            for name, given in self.variants.items()
        ]


def read_variants(node: Node, limits: Limits) -> list[WrittenSet | Node]:
    """A node stands for a sheet, and holds its path."""
    problems, sets = Problems(), list[WrittenSet | Node]()
    for part in listed(node, "'variants'"):
        with problems.gather():
            if isinstance(part.data, str):
                sets.append(part)
            elif part.data != {}:
                sets.append(_inline(part, limits, is_listed=part is not node))
    problems.raise_any()
    if len(sets) > 1 and all(isinstance(s, WrittenSet) and len(s.variants) == 1 for s in sets):
        raise InputError(
            "a list under 'variants' combines sets of variants, and each of these has only one. "
            "To compare them, remove the dashes.",
            node.key_place,
        )
    return sets


def _inline(node: Node, limits: Limits, is_listed: bool) -> WrittenSet:
    if not isinstance(node.data, dict):
        message = f"'variants' takes a sheet's path, or a line for each variant, {_EXAMPLE}."
        raise InputError(message, node.place)
    (first, inner), *others = node.data.items()
    entries, column = node.data, ""
    below = inner.data if is_listed and not others and isinstance(inner.data, dict) else {}
    if len(below) > 1 and all(isinstance(entry.data, dict | None) for entry in below.values()):
        entries, column = below, first  # The one key names the set, and the variants are below it.
        if not column.isidentifier() or column != normal_name(column):
            message = f"{column[:60]!r} cannot name a column. Use a word such as 'build'."
            raise InputError(message, inner.key_place)
    problems, variants = Problems(), {}
    for name, entry in entries.items():
        with problems.gather():
            if not name or name != name.strip() or not name.isprintable():
                message = "a variant's name is text on one line, with no space at either end."
                raise InputError(f"{message} Rename it.", entry.key_place)
            if not isinstance(entry.data, dict | None):
                message = f"the variant {name[:60]!r} needs its params, {_EXAMPLE}."
                raise InputError(message, entry.key_place)
            given = fields.params(entry, limits) if entry.data else {}
            nulls = {
                n: replace(c, values=[NOTHING]) for n, c in given.items() if "None" in c.values
            }
            variants[name] = given | nulls
    problems.raise_any()
    return WrittenSet(node.key_place, column, variants)


def _from_sheet(
    sheet: Sheet, defaults: Point, words: Collection[str], tested: Collection[str], limits: Limits
) -> WrittenSet:
    words = {*words, *defaults}
    first = sheet.columns[0]
    column = column_names(sheet, words)[first]
    if not column.isidentifier():
        message = f"{column[:60]!r} cannot name the column of variants. Use a word such as 'build'."
        raise sheet.error(sheet.header, first, message)
    blanks = dict.fromkeys(tested, NOTHING) | dict.fromkeys(defaults)
    columns = read_columns(sheet, words, blanks, limits)
    for other in columns:
        check_param_name(other.name, sheet.place(sheet.header))
    variants = {}
    for at, (name, row) in enumerate(zip(row_names(sheet), sheet.rows, strict=True)):
        place = sheet.place(row)
        given = ((param_name(other.name), other.values[at]) for other in columns)
        variants[name] = {n: Choices([value], place) for n, value in given if value is not None}
    return WrittenSet(sheet.place(sheet.header), column, variants)


def settled_sets(
    sources: list[WrittenSet | Sheet],
    defaults: Point,
    words: Collection[str],
    tested: Collection[str],
    limits: Limits,
) -> list[WrittenSet]:
    """The sets, each with a column and params of its own. `words` are those of the rules."""
    problems, sets = Problems(), []
    for source in sources:
        with problems.gather():
            if isinstance(source, Sheet):
                source = _from_sheet(source, defaults, words, tested, limits)
            sets.append(source)
            _refuse_missing(source, defaults)
    problems.raise_any()
    params = {*defaults, *(name for one in sets for name in one.params)}
    taken = params | {one.column for one in sets}
    free = (c for n in count(1) if (c := f"variant_{n}".removesuffix("_1")) not in taken)
    sets = [one if one.column else replace(one, column=next(free)) for one in sets]
    _refuse_shared(sets, params)
    return sets


def _refuse_missing(one: WrittenSet, defaults: Point) -> None:
    """A param needs no entry in `params` only if every variant gives it."""
    problems = Problems()
    missing = (
        (param, place, name)
        for param, place in one.params.items()
        if param not in defaults
        for name in islice((n for n, given in one.variants.items() if param not in given), 1)
    )
    for param, place, name in islice(missing, _MOST_SUGGESTIONS):
        message = f"{param!r} is not in 'params', so the variant {name[:60]!r} has no value for it."
        advice = suggest(param, defaults, "params") if defaults else ""
        remedy = f"{advice} Otherwise add" if advice.startswith("Did") else "Add"
        problems.add(InputError(f"{message} {remedy} it to 'params' or to every variant.", place))
    problems.raise_any()


def _refuse_shared(sets: list[WrittenSet], params: Collection[str]) -> None:
    columns: dict[str, Place] = {}
    owners: dict[str, WrittenSet] = {}
    for one in sets:
        if one.column in params or one.column in columns:
            other = "a param" if one.column in params else f"the column of {columns[one.column]}"
            message = f"the column of these variants is {one.column!r}, and so is {other}."
            raise InputError(f"{message} Rename one.", one.place)
        columns[one.column] = one.place
        for name, place in one.params.items():
            if (owner := owners.setdefault(name, one)) is not one:
                raise InputError(
                    f"both this set of variants and that of {owner.place} give {name!r}, so a "
                    "combination would have two values for it. Rename one.",
                    place,
                )


def warn_of_near_params(sets: list[WrittenSet], defaults: Point, words: Collection[str]) -> None:
    """A misspelt param makes a new one, and leaves the one that was meant at its default."""
    given = {name: place for one in sets for name, place in one.params.items()}
    others = [name for name in defaults if name not in given]
    unread = (name for name in given if name not in words and name not in defaults)
    for name in islice(unread, _MOST_COMPARED):
        for meant in get_close_matches(name[:100], others, n=1, cutoff=0.7):
            message = f"the variants set {name[:60]!r}, which nothing reads."
            warn(f"{message} Did you mean {meant!r}?", given[name])


def picked(sets: list[WrittenSet], picks: Mapping[str, list[str]]) -> list[WrittenSet]:
    """The sets with only those variants, by column."""
    return [
        replace(one, variants={name: one.variants[name] for name in picks[one.column]})
        if one.column in picks
        else one
        for one in sets
    ]
