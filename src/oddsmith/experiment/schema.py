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
from oddsmith.experiment import fields
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.model import DEFAULT_RNG
from oddsmith.experiment.tree import Node
from oddsmith.language.syntax import Code
from oddsmith.limits import Limits

_TEXT = {"type": ["string", "number", "boolean", "null"]}
_NUMBER = {"type": ["number", "string", "null"]}
_RANGE = {
    "type": "object",
    "properties": dict.fromkeys(("from", "to", "step"), _NUMBER),
    "required": ["from", "to"],
    "additionalProperties": False,
}
_NUMBERS = {"anyOf": [_NUMBER, {"type": "array", "items": _NUMBER, "minItems": 1}, _RANGE]}
_MAPPING = {"type": ["object", "null"]}
_EXPRESSIONS = _MAPPING | {"additionalProperties": _TEXT}
_GRID = _MAPPING | {"additionalProperties": {"minItems": 1}}
_SWEEP = {"anyOf": [_GRID, {"type": "array", "items": _GRID, "minItems": 1}]}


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
_Block = Annotated[Code | None, _by(fields.block), WithJsonSchema(_TEXT)]
_Expression = Annotated[Code | None, _by(fields.expression), WithJsonSchema(_TEXT)]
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
    extends: _Text = Field("", description="An experiment in the same folder to start from.")
    params: Annotated[dict[str, Choices], _by(fields.params), WithJsonSchema(_MAPPING)] = Field(
        {}, description="Named constants. Their values are the baseline point."
    )
    functions: _Block = Field(None, description="Defs for setup and turn to call.")
    setup: _Block = Field(None, description="Code run once per trial. It assigns the state.")
    turn: _Block = Field(None, description="Code run once per turn.")
    repeat: _Expression = Field(None, description="The most turns to play.")
    until: _Expression = Field(None, description="A condition checked before every turn.")
    questions: _Questions = Field(
        {}, description="By name: probability, mean, std, quantile or distribution."
    )
    formulas: _Questions = Field(
        {}, description="By question: an expression to compare with its exact answer."
    )
    sweep: Annotated[list[dict[str, Choices]], _by(fields.sweep), WithJsonSchema(_SWEEP)] = Field(
        [], description="By param: a list or {from, to, step}. All combinations are run."
    )
    rng: Annotated[str, _by(fields.rng), WithJsonSchema({"enum": [*fields.RNGS, None]})] = Field(
        DEFAULT_RNG, description="The random stream."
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
                problems.add(InputError(_unknown(key, model), node.key_place))
                failed.update(get_close_matches(key.lower()[:100], model.model_fields, 1) or [key])
            else:
                problems.add(error["ctx"]["error"].args[0])
                failed.add(key)
        return model.model_validate(given, context=limits), failed


def _unknown(key: str, model: type[Sampling]) -> str:
    if key in Config.model_fields:
        return f"{key!r} is set for the whole project. Move it to config/config.yaml."
    if key in ExperimentFile.model_fields:
        return f"{key!r} is set for each experiment. Move it to a file in config/experiments."
    return f"unknown key {key[:60]!r}. {suggest(key, model.model_fields, 'keys')}"


def json_schema() -> dict[str, Any]:
    """The contents of config/experiment.schema.json."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | ExperimentFile.model_json_schema()
