"""Reads the value of each key of an experiment file or of config.yaml."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import TypeVar

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.experiment import literals
from oddsmith.experiment.model import DEFAULT_RNG, LEGACY_RNG
from oddsmith.experiment.names import check_file_name, check_param_name
from oddsmith.experiment.tree import Node
from oddsmith.experiment.yaml_errors import NUMBER_ADVICE, bar_advice
from oddsmith.language.syntax import Code, normal_name
from oddsmith.language.types import LARGEST, Value
from oddsmith.limits import Limits

T = TypeVar("T")
MOST_TRIALS = 2**62 - 1
RNGS = (DEFAULT_RNG, LEGACY_RNG)
LIMIT_CEILINGS: dict[str, int] = {item.name: item.metadata["most"] for item in fields(Limits)}


@dataclass(frozen=True)
class Choices:
    """The values written for one param: one in `params`, any number in a sweep."""

    values: list[Value]
    place: Place
    size: int = 1  # the mean size of a value, as limits.file_values counts it


def _key(node: Node) -> str:
    return str(node.key.data) if node.key else "this"


def _entries(node: Node, example: str, read: Callable[[str, Node], T]) -> dict[str, T]:
    if not isinstance(node.data, dict):
        message = f"{_key(node)!r} needs indented 'name: value' lines, such as '{example}'."
        raise InputError(message, node.place)
    problems = Problems()
    entries = {}
    for name, entry in node.data.items():
        with problems.gather():
            if entry.data is not None:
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
        raise InputError(
            f"{name[:60]!r} is not a 'name: value' pair, such as '{example}'. Within braces a "
            "comma ends the value, so put a list in square brackets and write decimals with a dot.",
            place,
        )


def _by_param(entries: dict[str, Choices]) -> dict[str, Choices]:
    named: dict[str, Choices] = {}
    for name, choices in entries.items():
        if (other := named.setdefault(normal_name(name), choices)) is not choices:
            message = f"{name!r} is given twice, on lines {other.place.line} and "
            raise InputError(f"{message}{choices.place.line}. Keep one.", choices.place)
    return named


def text(node: Node, limits: Limits) -> str:
    if not isinstance(node.data, str):
        raise InputError(f"{_key(node)!r} needs text. Put it in quotes.", node.key_place)
    return node.data.strip()


def block(node: Node, limits: Limits) -> Code:
    if not isinstance(node.data, str) or node.is_folded:
        message = f"YAML does not keep these lines as code. {bar_advice(_key(node))}"
        raise InputError(message, node.key_place)
    return Code(node.data, node.place.file, node.place.line + (node.style in ("|", ">")))


def expression(node: Node, limits: Limits) -> Code:
    if not isinstance(node.data, str):
        message = f"{_key(node)!r} needs one expression. If this is one, put it in quotes."
        raise InputError(message, node.key_place)
    blank = len(node.data) - len(node.data.lstrip("\n"))
    line = node.place.line + (1 + blank if node.style in ("|", ">") else 0)
    return Code(node.data.strip(), node.place.file, line)


def questions(node: Node, limits: Limits) -> dict[str, Code]:
    def read(name: str, entry: Node) -> Code:
        check_file_name(name, "a question", entry.key_place)
        return expression(entry, limits)

    example = "win: 1 / 6" if _key(node) == "formulas" else "win: probability(step >= 60)"
    return _entries(node, example, read)


def params(node: Node, limits: Limits) -> dict[str, Choices]:
    def read(name: str, entry: Node) -> Choices:
        check_param_name(normal_name(name), entry.key_place)
        return Choices([literals.read_value(entry, limits)], entry.key_place)

    return _by_param(_entries(node, "sides: 6", read))


def sweep(node: Node, limits: Limits) -> list[dict[str, Choices]]:
    def read(name: str, entry: Node) -> Choices:
        values = literals.read_values(entry, limits, f"the sweep of {name!r}")
        return Choices(values, entry.key_place, max(1, entry.size // len(values)))

    grids, points = [], 0
    for part in literals.listed(node, "'sweep'"):
        if isinstance(part.data, dict):
            counts = (_count(entry, limits) for entry in part.data.values())
            points += math.prod(counts)
            limits.check("points", points, node.key_place)
        grids.append(_by_param(_entries(replace(part, key=node.key), "sides: [4, 6]", read)))
    return grids


def _count(entry: Node, limits: Limits) -> int:
    """How many values an entry of a sweep has, found without reading them."""
    if literals.is_range(entry):
        return literals.read_range(entry, limits, "points").count
    return max(1, len(entry.data)) if isinstance(entry.data, list) else 1


def _counts(node: Node, limits: Limits, what: str, least: int, most: int) -> tuple[int, ...]:
    if literals.is_range(node):
        assert isinstance(node.data, dict)
        for entry in node.data.values():
            literals.refuse_thousands_dot(entry)
        numbers = literals.read_range(node, limits, "seeds").numbers()
        counts = {literals.need_count(n, what, least, most, node.place) for n in numbers}
        return tuple(sorted(counts))
    problems = Problems()
    counts = set()
    for item in literals.listed(node, repr(_key(node))):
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

    return _entries(node, "turns: 1000000", read)


def only(node: Node, limits: Limits) -> list[str]:
    if isinstance(node.data, str):
        names = [name.strip() for name in node.data.split(",") if name.strip()]
    else:
        names = [text(item, limits) for item in literals.listed(node, "'only'")]
    if not names:
        raise InputError("'only' needs a name, as in only=stairs,galileo.", node.place)
    return list(dict.fromkeys(names))
