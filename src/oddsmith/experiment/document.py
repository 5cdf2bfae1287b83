"""The resolved experiment as JSON data, for results/NAME/experiment.json, and back again."""

import re
from dataclasses import asdict
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from oddsmith.errors import InputError, OddsmithError, Place, printable
from oddsmith.experiment.checks import check_sweep_size, checked
from oddsmith.experiment.fields import LIMIT_CEILINGS, MOST_TRIALS, RNGS
from oddsmith.experiment.finds import MIRRORED, OPTIMA, Find
from oddsmith.experiment.literals import need_count
from oddsmith.experiment.model import Experiment, VariantSet
from oddsmith.experiment.names import check_experiment_name, check_file_name, check_param_name
from oddsmith.frontend.game import LANGUAGE, RULES, GameText
from oddsmith.frontend.syntax import Code
from oddsmith.ir.types import LARGEST, Table, Value, type_of
from oddsmith.ir.values import decode, decode_type, encode, encode_type
from oddsmith.limits import Limits

FORMAT_VERSION = 2  # the newest; an experiment has the oldest that can describe it
_REMEDY = "Run the workflow again to rewrite it."


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Code(_Strict):
    text: str
    file: str
    line: Annotated[int, Field(ge=0, le=LARGEST)]

    def code(self) -> Code:
        return Code(self.text, printable(self.file), self.line)


class _VariantSet(_Strict):
    column: str
    names: list[str]
    params: list[str]


class _Find(_Strict):
    name: str
    param: str
    low: Any
    high: Any
    goal: str
    question: str
    target: Any
    step: Any = None

    def find(self, limits: Limits, place: Place) -> Find:
        check_file_name(self.name, "a find", place)
        low, high = _value(self.low, limits), _value(self.high, limits)
        target = None if self.target is None else _value(self.target, limits)
        numbers = [low, high, *([] if isinstance(target, str | None) else [target])]
        step = None if self.step is None else _value(self.step, limits)
        numbers += [] if step is None else [step]
        goals = OPTIMA if target is None else MIRRORED
        if self.goal not in goals or any(type(n) not in (int, Fraction) for n in numbers):
            raise _damaged(f"its find {self.name!r} cannot be read")
        return Find(self.param, low, high, self.goal, self.question, target, place, step)


class _Document(_Strict):
    format: Literal[1, 2]
    name: str
    file: str
    title: str
    description: str
    rules: dict[str, _Code]
    questions: dict[str, _Code]
    formulas: dict[str, _Code]
    objective: dict[Literal["maximize", "minimize"], str] = {}
    param_types: dict[str, Any]
    baseline: dict[str, Any]
    points: list[dict[str, Any]]  # only what differs between them
    variants: list[_VariantSet] = []
    data: list[str] = []
    finds: list[_Find] = []
    sweep_order: dict[str, list[str]] = {}
    seeds: Annotated[list[Annotated[int, Field(ge=0, le=LARGEST)]], Field(min_length=1)]
    trials: Annotated[list[Annotated[int, Field(ge=1, le=MOST_TRIALS)]], Field(min_length=1)]
    keep_walks: Annotated[int, Field(ge=0, le=MOST_TRIALS)]
    rng: str
    exact: bool = True
    confidence: Annotated[float, Field(gt=0, lt=1)]
    shard_trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)]
    limits: dict[str, int]
    software: dict[str, str] = {}
    methods: int = 0
    language: Annotated[int, Field(ge=1, le=LANGUAGE)] = 1


def to_document(experiment: Experiment) -> dict[str, Any]:
    """The order of params and questions matters, so it must be written without sorting keys."""
    text = experiment.text
    sections = {"rules": text.rules, "questions": text.questions, "formulas": text.formulas}
    language = experiment.game(experiment.baseline).program.language
    variants = [
        {"column": one.column, "names": list(one.names), "params": list(one.params)}
        for one in experiment.variants
    ]
    finds = [{"name": name} | find.to_data() for name, find in experiment.finds.items()]
    order = {name: list(texts) for name, texts in experiment.sweep_order.items()}
    objective = {aim: code.text for aim, code in text.objective.items()}
    is_newer = variants or experiment.data or finds or objective or not experiment.exact
    return {
        "format": FORMAT_VERSION if is_newer else 1,
        "name": experiment.name,
        "file": experiment.file,
        "title": experiment.title,
        "description": experiment.description,
        **{key: {n: asdict(code) for n, code in codes.items()} for key, codes in sections.items()},
        **({"objective": objective} if objective else {}),
        "param_types": {name: encode_type(type_) for name, type_ in experiment.param_types.items()},
        "baseline": {name: encode(value) for name, value in experiment.baseline.items()},
        "points": [
            {n: encode(point[n]) for n in experiment.differing} for point in experiment.points
        ],
        **({"variants": variants} if variants else {}),
        **({"data": list(experiment.data)} if experiment.data else {}),
        **({"finds": finds} if finds else {}),
        **({"sweep_order": order} if order else {}),
        "seeds": list(experiment.seeds),
        "trials": list(experiment.trials),
        "keep_walks": experiment.keep_walks,
        "rng": experiment.rng,
        **({} if experiment.exact else {"exact": False}),
        "confidence": experiment.confidence,
        "shard_trials": experiment.shard_trials,
        "limits": asdict(experiment.limits),
        **({"language": language} if language > 1 else {}),
    }


def read_limits(data: Any, file: str, most: Limits | None = None) -> Limits:
    """Stored limits. With `most`, those of the reader's own project, a file cannot raise any."""
    if not isinstance(data, dict) or not data.keys() <= LIMIT_CEILINGS.keys():
        raise InputError(f"the stored limits are not those of Oddsmith. {_REMEDY}", Place(file))
    for name, value in data.items():
        need_count(value, f"the stored limits.{name}", 1, LIMIT_CEILINGS[name], Place(file))
    return Limits(**{n: min(v, getattr(most, n)) if most else v for n, v in data.items()})


def from_document(data: Any, file: str, most: Limits | None = None) -> Experiment:
    """The experiment in data that may come from anyone. `most` is as for `read_limits`."""
    try:
        _check_format(data)
        limits = read_limits(data.get("limits"), file, most)
        _check_size(data, limits)
        return checked(_draft(_validated(data), limits, Place(file)), {})
    except OddsmithError as error:
        if error.place is not None and error.place.file == file:
            raise
        raise type(error)(str(error), Place(file)) from None


def _damaged(what: str) -> InputError:
    return InputError(f"this is not a stored experiment: {printable(what[:200])}. {_REMEDY}")


def _check_format(data: Any) -> None:
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise _damaged("it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"this has a newer format ({min(version, LARGEST)}) than this Oddsmith reads "
            f"({FORMAT_VERSION}). Upgrade Oddsmith."
        )


def _check_size(data: Any, limits: Limits) -> None:
    """Bound what pydantic and `decode` will recurse over."""
    level, depth = [data], 0
    while level:
        depth += 1
        limits.check("nesting", (depth - 5) / 3)  # a stored table takes three levels
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict):
                below += (*item, *item.values())
                if isinstance(fraction := item.get("fraction"), str):
                    limits.check("digits", len(fraction) // 3)
            elif isinstance(item, list):
                below += item
            elif isinstance(item, str):
                limits.check("file_bytes", len(item))
                if re.search("[\ud800-\udfff]", item):
                    raise _damaged("it holds an escape that is not a character")
            elif isinstance(item, int):
                limits.check("digits", item.bit_length() * 0.3)
        level = below


def _validated(data: Any) -> _Document:
    try:
        document = _Document.model_validate(data)
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        raise _damaged(f"at {'.'.join(map(str, error['loc']))}, {error['msg'].lower()}") from None
    if not document.rules.keys() <= set(RULES):
        raise _damaged(f"its rules are not among {', '.join(RULES)}")
    if document.rng not in RNGS:
        raise _damaged(f"its rng is not {' or '.join(RNGS)}")
    names = document.baseline.keys()
    params, columns = document.param_types.keys(), [one.column for one in document.variants]
    if sorted([*params, *columns]) != sorted(names) or any(
        p.keys() - names for p in document.points
    ):
        raise _damaged("its types, baseline and points name different params")
    if not params >= {*document.data, *(name for one in document.variants for name in one.params)}:
        raise _damaged("its variants or its data name an unknown param")
    for one in document.variants:
        if not one.column.isidentifier():
            raise _damaged("a column of variants has no valid name")
        used = [p[one.column] for p in (document.baseline, *document.points) if one.column in p]
        known = set(one.names)
        if len(known) < len(one.names) or not all(isinstance(n, str) and n in known for n in used):
            raise _damaged("its points and its variants have different names")
    return document


def _value(data: Any, limits: Limits) -> Value:
    try:
        value = decode(data)
    except TypeError:
        raise _damaged("a table's key is not a single value") from None
    pending = [value]
    while pending:
        if isinstance(part := pending.pop(), tuple | Table):
            limits.check("list_length", len(part))
            pending += part.values() if isinstance(part, Table) else part
    type_of(value)
    return value


def _draft(document: _Document, limits: Limits, place: Place) -> Experiment:
    check_experiment_name(document.name, place)
    for name in document.param_types:
        check_param_name(name, place, may_be_field=True)
    for name in document.questions:
        check_file_name(name, "a question", place)
    limits.check("points", len(document.points))
    check_sweep_size(len(document.points) * len(document.baseline), limits, place)
    baseline = {name: _value(data, limits) for name, data in document.baseline.items()}
    points = ({n: _value(data, limits) for n, data in point.items()} for point in document.points)
    sections = (document.rules, document.questions, document.formulas)
    rules, questions, formulas = ({n: c.code() for n, c in codes.items()} for codes in sections)
    objective = {str(aim): Code(name, place.file) for aim, name in document.objective.items()}
    return Experiment(
        name=document.name,
        file=printable(document.file),
        title=document.title,
        description=document.description,
        text=GameText(rules, questions, formulas, document.language, objective=objective),
        param_types={name: decode_type(data) for name, data in document.param_types.items()},
        baseline=baseline,
        points=tuple(baseline | point for point in points),
        seeds=tuple(sorted(set(document.seeds))),
        trials=tuple(sorted(set(document.trials))),
        keep_walks=document.keep_walks,
        rng=document.rng,
        exact=document.exact,
        confidence=document.confidence,
        shard_trials=document.shard_trials,
        limits=limits,
        sweep_order={name: tuple(texts) for name, texts in document.sweep_order.items()},
        variants=tuple(VariantSet(v.column, (*v.names,), (*v.params,)) for v in document.variants),
        data=tuple(document.data),
        finds={stored.name: stored.find(limits, place) for stored in document.finds},
    )
