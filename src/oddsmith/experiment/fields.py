"""Reads the value of each key of an experiment file or of config.yaml."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import TypeVar

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment import literals
from oddsmith.experiment.names import check_file_name, check_param_name, param_name
from oddsmith.experiment.range_spellings import whole_range
from oddsmith.experiment.rule_text import expression
from oddsmith.experiment.tree import Node
from oddsmith.experiment.yaml_errors import NUMBER_ADVICE
from oddsmith.frontend.syntax import Code, normal_name
from oddsmith.ir.types import LARGEST, Value
from oddsmith.limits import Limits
from oddsmith.simulate.recipe import DEFAULT_RNG, LEGACY_RNG

T = TypeVar("T")
_LEVELS = re.compile(
    r"((?:quantile|percentile)\(.*?, *)\[(?P<levels>(?: *[\d.]+%? *,)* *[\d.]+%? *)\]"
    r"( *(?:, *(?:given|by) *=.*)?\))"
)
MOST_TRIALS = 2**62 - 1
RNGS = (DEFAULT_RNG, LEGACY_RNG)
LIMIT_CEILINGS: dict[str, int] = {item.name: item.metadata["most"] for item in fields(Limits)}


@dataclass(frozen=True)
class Choices:
    """The values written for one param: one in `params`, any number in a sweep."""

    values: list[Value]
    place: Place
    size: int = 1  # the mean size of a value, as limits.file_values counts it


def by_name(
    node: Node, example: str, read: Callable[[str, Node], T], reads_nulls: bool = False
) -> dict[str, T]:
    if not isinstance(node.data, dict):
        literals.refuse_no_break_space(node)
        message = f"{node.key_name!r} needs indented 'name: value' lines, such as '{example}'."
        raise InputError(message, node.place)
    problems = Problems()
    entries = {}
    for name, entry in node.data.items():
        with problems.gather():
            if entry.data is not None or (reads_nulls and literals.is_null(entry)):
                entries[name] = read(name, entry)
            else:
                _refuse_stray(name, entry.key_place, example)
    problems.raise_any()
    return entries


def _refuse_stray(name: str, place: Place, example: str) -> None:
    """`name:` counts as left out. But within braces, YAML takes any stray text for such a key."""
    if name.isdigit():
        raise InputError(f"the comma splits this number. {NUMBER_ADVICE}", place)
    if ":" in name:
        raise InputError("put a space after the colon.", place)
    if place.text and not place.text[place.column + place.width :].lstrip().startswith(":"):
        if name.count(")") > name.count("("):
            message = "within braces a comma ends the value. Put the whole call in quotes,"
            raise InputError(f"{message} or drop the braces and give each entry a line.", place)
        raise InputError(
            f"{name[:60]!r} is not a 'name: value' pair, such as '{example}'. Within braces a "
            "comma ends the value, so put a list in square brackets and write decimals with a dot.",
            place,
        )


def _by_param(entries: dict[str, Choices]) -> dict[str, Choices]:
    named: dict[str, Choices] = {}
    for name, choices in entries.items():
        if (other := named.setdefault(param_name(name), choices)) is not choices:
            message = f"{name!r} is given twice, on lines {other.place.line} and "
            raise InputError(f"{message}{choices.place.line}. Keep one.", choices.place)
    return named


def text(node: Node, limits: Limits) -> str:
    if not isinstance(node.data, str):
        raise InputError(f"{node.key_name!r} needs text. Put it in quotes.", node.key_place)
    return node.data.strip()


def questions(node: Node, limits: Limits) -> dict[str, Code]:
    def read(name: str, entry: Node) -> Code:
        check_file_name(name, "a question", entry.key_place)
        return expression(entry, limits)

    example = "win: 1 / 6" if node.key_name == "formulas" else "win: probability(step >= 60)"
    return {
        name + suffix: part
        for name, code in by_name(node, example, read).items()
        for suffix, part in _by_level(code).items()
    }


def _by_level(code: Code) -> dict[str, Code]:
    """`quantile(x, [0.5, 0.9])` as a question for each level, by what it adds to the name."""
    if not (found := _LEVELS.fullmatch(code.text)):
        return {"": code}
    levels = [level.strip() for level in found["levels"].split(",")]
    return {
        f"_{level.removesuffix('%')}": replace(code, text=f"{found[1]}{level}{found[3]}")
        for level in levels
    }


def params(node: Node, limits: Limits) -> dict[str, Choices]:
    def read(name: str, entry: Node) -> Choices:
        if entry.data is not None:
            check_param_name(normal_name(name), entry.key_place, may_be_field=True)
        return Choices([literals.read_value(entry, limits)], entry.key_place)

    return _by_param(by_name(node, "sides: 6", read, reads_nulls=True))


def data(node: Node, limits: Limits) -> dict[str, Node]:
    """Each node holds the path of a sheet."""

    def read(name: str, entry: Node) -> Node:
        check_param_name(normal_name(name), entry.key_place)
        if not isinstance(entry.data, str):
            message = f"{name!r} needs the path of a sheet, such as {name}.csv."
            raise InputError(f"{message} A table written out goes in 'params'.", entry.key_place)
        return entry

    return by_name(node, "weapons: weapons.csv", read)


def sweep(node: Node, limits: Limits) -> list[dict[str, Choices]]:
    def read(name: str, entry: Node) -> Choices:
        values = literals.read_values(entry, limits, f"the sweep of {name!r}")
        return Choices(values, entry.key_place, max(1, entry.size // len(values)))

    grids, points = [], 0
    for part in literals.listed(node, "'sweep'"):
        if isinstance(part.data, dict):
            for entry in part.data.values():
                literals.refuse_split_call(entry)
            counts = (_count(entry, limits) for entry in part.data.values())
            points += math.prod(counts)
            limits.check("points", points, node.key_place)
        grids.append(_by_param(by_name(replace(part, key=node.key), "sides: [4, 6]", read)))
    return grids


def _count(entry: Node, limits: Limits) -> int:
    """How many values an entry of a sweep has, found without reading them."""
    if literals.is_range(entry):
        return literals.read_range(entry, limits, "points").count
    return max(1, len(entry.data)) if isinstance(entry.data, list) else len(whole_range(entry)) or 1


def _counts(node: Node, limits: Limits, what: str, least: int, most: int) -> tuple[int, ...]:
    if literals.is_range(node):
        assert isinstance(node.data, dict)
        for entry in node.data.values():
            literals.refuse_thousands_dot(entry)
        numbers = literals.read_range(node, limits, "seeds").numbers()
        counts = {literals.need_count(n, what, least, most, node.place) for n in numbers}
        return tuple(sorted(counts))
    literals.refuse_split_call(node)
    problems = Problems()
    counts = set()
    for item in literals.listed(node, repr(node.key_name)):
        with problems.gather():
            counts.add(literals.read_count(item, limits, what, least, most))
    problems.raise_any()
    return tuple(sorted(counts))


def seeds(node: Node, limits: Limits) -> tuple[int, ...]:
    return _counts(node, limits, "a seed", 0, LARGEST)


def trials(node: Node, limits: Limits) -> tuple[int, ...]:
    return _counts(node, limits, "a number of trials", 1, MOST_TRIALS)


def keep_walks(node: Node, limits: Limits) -> int:
    return literals.read_count(node, limits, "'keep_walks'", 0, MOST_TRIALS)


def shard_trials(node: Node, limits: Limits) -> int:
    return literals.read_count(node, limits, "'shard_trials'", 1, MOST_TRIALS)


def rng(node: Node, limits: Limits) -> str:
    if (name := text(node, limits)) not in RNGS:
        raise InputError(f"unknown rng {name!r}. {suggest(name, RNGS, 'generators')}", node.place)
    return name


def exact(node: Node, limits: Limits) -> bool:
    if not isinstance(value := literals.read_value(node, limits), bool):
        raise InputError("'exact' is true, or false to skip the solver.", node.place)
    return value


def confidence(node: Node, limits: Limits) -> float:
    level = literals.read_number(node, limits)
    if not (0 < level < 1 and 0 < float(level) < 1):
        raise InputError("'confidence' lies between 0 and 1, such as 0.95 or 95%.", node.place)
    return float(level)


def limit_settings(node: Node, limits: Limits) -> dict[str, int]:
    def read(name: str, entry: Node) -> int:
        if name not in LIMIT_CEILINGS:
            advice = suggest(name, LIMIT_CEILINGS, "limits")
            raise InputError(f"unknown limit {name!r}. {advice}", entry.key_place)
        return literals.read_count(entry, limits, f"limits.{name}", 1, LIMIT_CEILINGS[name])

    return by_name(node, "turns: 1000000", read)


def names(node: Node, limits: Limits) -> list[str]:
    items = [node] if isinstance(node.data, str) else literals.listed(node, repr(node.key_name))
    return [text(item, limits) for item in items]


def only(node: Node, limits: Limits) -> list[str]:
    if isinstance(node.data, str):
        picked = [name.strip() for name in node.data.split(",") if name.strip()]
    else:
        picked = names(node, limits)
    if not picked:
        raise InputError("'only' needs a name, as in only=stairs,galileo.", node.place)
    return list(dict.fromkeys(picked))
