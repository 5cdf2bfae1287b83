"""The models that validate experiment files and config.yaml, and the editors' JSON Schema."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)

from oddsmith.errors import InputError, OddsmithError, Problems, suggest
from oddsmith.experiment import fields, rule_text
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.finds import GOAL_KEYS, RANGE_KEYS, read_finds
from oddsmith.experiment.tree import Node
from oddsmith.experiment.variants import read_variants
from oddsmith.frontend.syntax import Code
from oddsmith.limits import Limits
from oddsmith.simulate.recipe import DEFAULT_RNG

_TEXT = {"type": ["string", "number", "boolean", "null"]}
_NUMBER = {"type": ["number", "string", "null"]}
_RANGE = {
    "type": "object",
    "properties": dict.fromkeys(("from", "to", "step", "times"), _NUMBER),
    "required": ["from", "to"],
    "additionalProperties": False,
}
_NUMBERS = {"anyOf": [_NUMBER, {"type": "array", "items": _NUMBER, "minItems": 1}, _RANGE]}
_MAPPING = {"type": ["object", "null"]}
_NONE = {"const": "none", "description": "Drops the inherited value."}
_PARAMS = {"anyOf": [_MAPPING, _NONE]}
_EXPRESSIONS = {"anyOf": [_MAPPING | {"additionalProperties": _TEXT}, _NONE]}
_GRID = _MAPPING | {"additionalProperties": {"minItems": 1}}
_SWEEP = {"anyOf": [_GRID, {"type": "array", "items": _GRID, "minItems": 1}, _NONE]}
_SHEET = {"type": "string", "description": "The path of a CSV file, from this file's folder."}
_DATA = {"anyOf": [_MAPPING | {"additionalProperties": _SHEET | _TEXT}, _NONE]}
_VARIANT_SET = _MAPPING | {"additionalProperties": _MAPPING}
_VARIANTS = {
    "anyOf": [_VARIANT_SET, _SHEET, {"type": "array", "items": {"anyOf": [_VARIANT_SET, _SHEET]}}]
}
_FIND = {
    "type": "object",
    "properties": dict.fromkeys(("param", *GOAL_KEYS), _TEXT)
    | dict.fromkeys(("from", "to", "step"), _NUMBER),
    "required": list(RANGE_KEYS),
    "additionalProperties": False,
}
_FINDS = {"anyOf": [_MAPPING | {"additionalProperties": {"anyOf": [_FIND, _NONE]}}, _NONE]}
_NAMES = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
_FLAG = {"enum": [True, False, "none", None]}
_RNG = {"enum": [*fields.RNGS, "none", None]}


def _by(read: Callable[[Node, Limits], Any]) -> PlainValidator:
    """Validate a node with `read`. Pydantic gathers only ValueErrors, so ours travel in one."""

    def validate(node: Node, info: ValidationInfo) -> Any:
        assert isinstance(info.context, Limits)
        try:
            return read(node, info.context)
        except OddsmithError as error:
            raise ValueError(error) from None

    return PlainValidator(validate)


_Text = Annotated[str, _by(fields.text), WithJsonSchema(_TEXT)]
_Block = Annotated[Code | None, _by(rule_text.block), WithJsonSchema(_TEXT)]
_Expression = Annotated[Code | None, _by(rule_text.expression), WithJsonSchema(_TEXT)]
_Questions = Annotated[dict[str, Code], _by(fields.questions), WithJsonSchema(_EXPRESSIONS)]


class Sampling(BaseModel):
    """The keys for which config.yaml holds the defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seeds: Annotated[tuple[int, ...], _by(fields.seeds), WithJsonSchema(_NUMBERS)] = Field(
        (1, 2, 3), description="A whole number from 0 to 2^63 - 1, a list or {from, to, step}."
    )
    trials: Annotated[tuple[int, ...], _by(fields.trials), WithJsonSchema(_NUMBERS)] = Field(
        (1000, 10_000, 100_000), description="Games per seed and point: a number or a list."
    )
    keep_walks: Annotated[int, _by(fields.keep_walks), WithJsonSchema(_NUMBER)] = Field(
        1000, description="How many trials per seed and point have every turn stored."
    )


class Config(Sampling):
    """config/config.yaml."""

    confidence: Annotated[float, _by(fields.confidence)] = 0.95
    shard_trials: Annotated[int, _by(fields.shard_trials)] = 1_000_000
    limits: Annotated[dict[str, int], _by(fields.limit_settings)] = {}
    only: Annotated[list[str] | None, _by(fields.only)] = None


class ExperimentFile(Sampling):
    """A game of chance, the questions to ask of it, and the points at which to ask them."""

    model_config = ConfigDict(title="Oddsmith experiment")

    title: _Text = Field("", description="The heading of the report.")
    description: _Text = Field("", description="Text for the report.")
    extends: _Text = Field(
        "", description="An experiment in the same folder to start from. 'none' drops a key of it."
    )
    params: Annotated[dict[str, Choices], _by(fields.params), WithJsonSchema(_PARAMS)] = Field(
        {}, description="Named constants. Their values are the baseline point."
    )
    data: Annotated[dict[str, Any], _by(fields.data), WithJsonSchema(_DATA)] = Field(
        {}, description="By name: a sheet, read as a table of records keyed by its first column."
    )
    functions: _Block = Field(None, description="Defs for setup and turn to call.")
    setup: _Block = Field(None, description="Code run once per trial. It assigns the state.")
    turn: _Block = Field(None, description="Code run once per turn.")
    repeat: _Expression = Field(None, description="The most turns to play.")
    until: _Expression = Field(None, description="A condition checked before every turn.")
    questions: _Questions = Field(
        {}, description="By name: a question such as probability(x > 3) or mean(turns)."
    )
    formulas: _Questions = Field(
        {}, description="By question: an expression to compare with its exact answer."
    )
    maximize: _Expression = Field(
        None, description="The probability or mean question that each choose makes highest."
    )
    minimize: _Expression = Field(
        None, description="The probability or mean question that each choose makes lowest."
    )
    variants: Annotated[list[Any], _by(read_variants), WithJsonSchema(_VARIANTS)] = Field(
        [], description="Named points to compare: params by name, a sheet, or a list of these."
    )
    sweep: Annotated[list[dict[str, Choices]], _by(fields.sweep), WithJsonSchema(_SWEEP)] = Field(
        [], description="By param: a list, {from, to, step} or {from, to, times}. All combine."
    )
    find: Annotated[dict[str, Any], _by(read_finds), WithJsonSchema(_FINDS)] = Field(
        {}, description="By name: {param, from, to} with one of where, maximize and minimize."
    )
    not_inherited: Annotated[list[str], _by(fields.names), WithJsonSchema(_NAMES)] = Field(
        [], description="This file's questions and finds that a file which extends it does not get."
    )
    rng: Annotated[str, _by(fields.rng), WithJsonSchema(_RNG)] = Field(
        DEFAULT_RNG, description="The random stream."
    )
    exact: Annotated[bool, _by(fields.exact), WithJsonSchema(_FLAG)] = Field(
        True, description="With false, the solver is skipped and the answers are estimates alone."
    )


Model = TypeVar("Model", bound=Sampling)


def validate(
    model: type[Model], root: Node, limits: Limits, problems: Problems
) -> tuple[Model, set[str]]:
    """The keys that are right, as a model; and the keys that are not, or that a typo hides."""
    if not isinstance(root.data, dict | None):
        raise InputError("expected 'key: value' lines, such as 'trials: 1000'.", root.place)
    nodes = root.data or {}
    given = {k: n for k, n in nodes.items() if n.data is not None or k not in model.model_fields}
    try:
        return model.model_validate(given, context=limits), set()
    except ValidationError as failure:
        failed = set()
        for error in failure.errors(include_input=False):
            node = given.pop(key := str(error["loc"][0]))
            if error["type"] == "extra_forbidden":
                problems.add(InputError(_unknown(key), node.key_place))
                failed.update(get_close_matches(key.lower()[:100], model.model_fields, 1) or [key])
            else:
                problems.add(error["ctx"]["error"].args[0])
                failed.add(key)
        return model.model_validate(given, context=limits), failed


def _unknown(key: str) -> str:
    if key in Config.model_fields:
        return f"{key!r} is set for the whole project. Move it to config/config.yaml."
    return f"unknown key {key[:60]!r}. {suggest(key, ExperimentFile.model_fields, 'keys')}"


def json_schema() -> dict[str, Any]:
    """The contents of config/experiment.schema.json."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | ExperimentFile.model_json_schema()
