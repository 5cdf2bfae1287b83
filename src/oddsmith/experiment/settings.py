"""Reads a project's settings from config/config.yaml and from Snakemake's config.

Snakemake has already parsed its config, and has lost lines and spellings: to it, `010` in a file is
eight. So each value is traced back to the text that it came from, which is then read as in a file.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, Place, Problems
from oddsmith.experiment.own_keys import mistake_in
from oddsmith.experiment.python_data import tree_of
from oddsmith.experiment.schema import Config, validate
from oddsmith.experiment.tree import Node, parse_tree, read_tree
from oddsmith.experiment.yaml_errors import NUMBER_ADVICE, explain
from oddsmith.experiment.yaml_text import read_text, shown_path, trimmed_lines
from oddsmith.limits import Limits

COMMAND_LINE = Place("--config")
CONFIG_LIMITS = Limits(file_bytes=20_000_000)  # a user's own keys may hold long lists


@dataclass(frozen=True)
class Settings:
    config: Config
    sources: dict[str, Node]  # every key in force, ours or the user's, and where it is written
    untraced: dict[str, Any]  # Snakemake's values for which no text was found


def read_settings(
    path: Path,
    overrides: Mapping[str, Any],
    typed: Sequence[str] | None,
    configfiles: Iterable[str | os.PathLike[str]],
) -> Settings:
    """The arguments after the path of config.yaml are those of `Project`."""
    stored = _read_file(path) if os.path.lexists(path) else {}
    given = {str(key): data for key, data in overrides.items()}
    paths = [Path(file) for file in configfiles if given and os.path.isfile(file)]
    files = [*(_read_file(file) for file in reversed(paths)), stored]
    texts: dict[str, list[str]] = {}
    for argument in reversed(typed or ()):
        key, _, text = argument.partition("=")
        texts.setdefault(key, []).append(text.strip("'\""))  # Snakemake strips them too

    unknown = COMMAND_LINE if typed is None else Place("config")
    problems, traced, untraced = Problems(), {}, {}
    for key, data in given.items():
        written = [file[key] for file in files if key in file]
        place = COMMAND_LINE if key in texts else written[0].key_place if written else unknown
        with problems.gather():
            if not _is_ours(key):
                traced[key] = Node(_outline(data, place), place)
                continue
            written[:0] = [_typed_node(text, data) for text in texts.get(key, [])]
            if (node := _trace(data, written)) is None:
                untraced[key] = data
                _refuse_lost_dot(key, data, unknown)
                node = tree_of(data, unknown, CONFIG_LIMITS)
            traced[key] = replace(node, key=Node(key, node.key_place))
    sources = stored | traced
    for key, node in sources.items():
        if not _is_ours(key) and (mistake := mistake_in(key)):
            problems.add(InputError(mistake, node.key_place))
    return Settings(_validated([stored, traced], problems), sources, untraced)


def read_own_keys(path: Path) -> dict[str, Any]:
    """The keys that are not ours. PyYAML reads them, as it does for Snakemake: `no` is False."""
    import yaml

    lines = trimmed_lines(read_text(path, CONFIG_LIMITS))
    try:
        data = yaml.safe_load("\n".join(lines)) or {}
    except (yaml.YAMLError, ValueError) as error:  # a date such as 2024-13-01 is a ValueError
        raise explain(error, lines, shown_path(path)) from None
    return {key: value for key, value in data.items() if not _is_ours(key)}


def _is_ours(key: str) -> bool:
    return key in Config.model_fields


def _read_file(path: Path) -> dict[str, Node]:
    root = read_tree(path, CONFIG_LIMITS, _is_ours)
    if not isinstance(root.data, dict | None):
        raise InputError("expected 'key: value' lines, such as 'trials: 1000'.", root.place)
    return root.data or {}


def _outline(data: Any, place: Place) -> dict[str, Node] | None:
    """Of a user's own value, only the names directly within it matter here."""
    return {str(name): Node(None, place) for name in data} if isinstance(data, Mapping) else None


def _typed_node(text: str, data: Any) -> Node:
    if not isinstance(data, Mapping | list):
        return Node(text, COMMAND_LINE)
    return replace(parse_tree(text, COMMAND_LINE.file, Limits()), place=COMMAND_LINE)


def _trace(data: Any, written: list[Node]) -> Node | None:
    """The first of the written values that Snakemake would have read as this data."""
    if not isinstance(data, Mapping):
        return next((node for node in written if _reads_as(node, data)), None)
    mappings = [node.data for node in written if isinstance(node.data, dict)]
    entries = {}
    for name, item in data.items():  # Snakemake merges mappings by name
        found = _trace(item, [mapping[name] for mapping in mappings if name in mapping])
        if found is None:
            return None
        entries[name] = found
    return replace(written[0], data=entries) if mappings else None


def _reads_as(node: Node, data: Any) -> bool:
    if isinstance(node.data, list):
        is_alike = isinstance(data, list) and len(data) == len(node.data)
        return is_alike and all(map(_reads_as, node.data, data))
    if isinstance(node.data, dict):
        return False
    if node.data is None or data is None:
        return not node.data and data is None
    if isinstance(data, bool):
        return node.data.lower() in (("true", "yes", "on") if data else ("false", "no", "off"))
    if isinstance(data, int | float):
        return data in numbers_in(node.data)
    return node.data == str(data)


def numbers_in(text: str) -> list[int | float]:
    """What Snakemake may read this text as. Its YAML, version 1.1, has bases 2, 8, 16 and 60."""
    text = text.replace("_", "").lower()
    patterns: dict[str, Callable[[str], int | float]] = {
        r"[-+]?[0-9]{1,99}": int,
        r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?": float,
        r"[-+]?0[0-7]+": lambda digits: int(digits, 8),
        r"[-+]?0(?:x[0-9a-f]+|b[01]+)": lambda digits: int(digits, 0),
        r"[0-9]{1,99}(?::[0-5]?[0-9]){1,9}": lambda digits: sum(
            int(part) * 60**power for power, part in enumerate(reversed(digits.split(":")))
        ),
    }
    return [read(text) for pattern, read in patterns.items() if re.fullmatch(pattern, text)]


def _refuse_lost_dot(key: str, data: Any, place: Place) -> None:
    """Without its text, the count 10.0 may have been written 10.000 for ten thousand."""
    items = data.values() if isinstance(data, Mapping) else data if type(data) is list else [data]
    for item in items:
        is_suspect = isinstance(item, float) and 1 <= item < 1000 and place == COMMAND_LINE
        if is_suspect and key not in ("confidence", "only"):
            message = f"{key!r} arrived as {item}, so its dot may have marked thousands."
            raise InputError(f"{message} {NUMBER_ADVICE}", place)


def _validated(layers: list[dict[str, Node]], problems: Problems) -> Config:
    """Later layers replace keys, and merge `limits` by name."""
    limits: dict[str, int] = {}
    for nodes in layers:  # limits come first, as they bound the other settings
        if "limits" in nodes:
            alone = Node({"limits": nodes["limits"]}, COMMAND_LINE)
            limits |= validate(Config, alone, Limits(), problems)[0].limits
    values: dict[str, Any] = {}
    for nodes in layers:
        ours = Node({key: node for key, node in nodes.items() if _is_ours(key)}, COMMAND_LINE)
        config, _ = validate(Config, ours, Limits(**limits), problems)
        values |= {key: getattr(config, key) for key in config.model_fields_set}
    problems.raise_any()
    values["limits"] = limits
    return Config.model_construct(**values)
