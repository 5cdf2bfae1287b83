"""The `find` key: searches for the value of a param that meets a target, or that is best."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from oddsmith.errors import InputError, OddsmithError, Place, suggest
from oddsmith.experiment import fields, literals
from oddsmith.experiment.names import check_file_name, param_name
from oddsmith.experiment.tree import Node
from oddsmith.ir.nodes import Number
from oddsmith.ir.types import show
from oddsmith.ir.values import encode
from oddsmith.limits import Limits

MIRRORED = {"==": "==", ">=": "<=", "<=": ">=", ">": "<", "<": ">"}  # each comparison, reversed
OPTIMA = ("maximize", "minimize")
GOAL_KEYS = ("where", *OPTIMA)
RANGE_KEYS = ("param", "from", "to")
_EXAMPLE = "fair: {param: fall, from: 0, to: 0.05, where: win == 50%}"
_LARGEST_END = 10**15  # A float in the table holds every whole number up to here.


@dataclass(frozen=True)
class Find:
    param: str
    low: Number
    high: Number
    goal: str  # a key of MIRRORED, or one of OPTIMA
    question: str
    target: str | Number | None = None  # of a comparison: a question, a param or a number
    place: Place | None = field(default=None, compare=False)
    step: Number | None = None  # between the values that may be tried, the last of which is `high`

    def __post_init__(self) -> None:
        if self.low >= self.high:
            raise InputError(
                f"the range from {show(self.low)[:40]} to {show(self.high)[:40]} leaves nothing to "
                "search. Make 'to' greater than 'from'.",
                self.place,
            )
        if self.step is not None and (self.step <= 0 or (self.high - self.low) % self.step):
            raise InputError("'step' must lead from 'from' to 'to'. Change one.", self.place)
        if max(-self.low, self.high) > _LARGEST_END:
            raise InputError("a find searches within ±10^15. Narrow the range.", self.place)

    @property
    def is_optimum(self) -> bool:
        return self.goal in OPTIMA

    @property
    def names(self) -> tuple[str, ...]:
        """The question, and the target if that is a name."""
        return (self.question, self.target) if isinstance(self.target, str) else (self.question,)

    @property
    def span(self) -> str:
        steps = f" in steps of {show(self.step)}" if self.step else ""
        return f"{self.param} from {show(self.low)} to {show(self.high)}{steps}"

    def failed(self, how: str, error: OddsmithError) -> OddsmithError:
        """The error of the rules, under the line of the find."""
        message = f"this find {how}. Change 'from' or 'to', or mend the rules:\n{error}"
        return type(error)(message, self.place and Place(self.place.file, self.place.line))

    def to_data(self) -> dict[str, Any]:
        """All that decides its result, as JSON data."""
        left_out = ("place",) if self.step else ("place", "step")
        return {name: encode(value) for name, value in vars(self).items() if name not in left_out}

    def __str__(self) -> str:
        if self.is_optimum:
            return f"{self.span}, to {self.goal} {self.question}"
        return f"{self.span}, where {self.question} {self.goal} {show(self.target)}"


def read_finds(node: Node, limits: Limits) -> dict[str, Find | None]:
    """A find is None where the word `none` drops an inherited one."""

    def read(name: str, entry: Node) -> Find | None:
        if isinstance(entry.data, str) and entry.data.strip().lower() == "none":
            return None
        if not isinstance(entry.data, dict):
            raise InputError(f"a find has a name and keys, as in '{_EXAMPLE}'.", entry.key_place)
        check_file_name(name, "a find", entry.key_place)
        return _find(entry.data, entry.key_place, limits)

    return fields.by_name(node, _EXAMPLE, read)


def _find(nodes: dict[str, Node], place: Place, limits: Limits) -> Find:
    for key, node in nodes.items():
        if key not in (*RANGE_KEYS, "step", *GOAL_KEYS):
            advice = suggest(key, (*RANGE_KEYS, "step", *GOAL_KEYS), "keys")
            raise InputError(f"a find has no key {key[:60]!r}. {advice}", node.key_place)
    given = {key: node for key, node in nodes.items() if node.data is not None}
    if missing := [key for key in RANGE_KEYS if key not in given]:
        raise InputError(f"this find needs {missing[0]!r}, as in '{_EXAMPLE}'.", place)
    goals = [key for key in GOAL_KEYS if key in given]
    if len(goals) != 1:
        raise InputError("a find takes one of 'where', 'maximize' and 'minimize'.", place)
    param = param_name(fields.text(given["param"], limits))
    low, high = (literals.read_number(given[key], limits) for key in ("from", "to"))
    step = literals.read_number(given["step"], limits) if "step" in given else None
    if step and 0 < step <= high - low:
        high -= (high - low) % step
    if goals[0] in OPTIMA:
        question = fields.text(given[goals[0]], limits)
        return Find(param, low, high, goals[0], question, None, place, step)
    return Find(param, low, high, *_comparison(given["where"], limits), place, step)


def _comparison(node: Node, limits: Limits) -> tuple[str, str, str | Number]:
    """The operator, the question and the target, with the question put first."""
    parts = [part.strip() for part in re.split(r"([=<>!]+)", fields.text(node, limits))]
    if len(parts) != 3 or parts[1] not in MIRRORED or not all(parts):
        raise InputError(
            "'where' is one comparison with ==, >=, <=, > or <, as in 'where: win == 50%'.",
            node.place,
        )
    left, right = (_name_or_number(replace(node, data=part), limits) for part in parts[::2])
    if isinstance(left, str):
        return parts[1], left, right
    if isinstance(right, str):
        return MIRRORED[parts[1]], right, left
    raise InputError("'where' names no question. Write it as in 'where: win == 50%'.", node.place)


def _name_or_number(node: Node, limits: Limits) -> str | Number:
    text = str(node.data)
    is_name = re.search(r"[^\W\d_]", re.sub(r"(?<=[\d.])[eE](?=[-+]?\d)", "", text))
    return text if is_name else literals.read_number(node, limits)
