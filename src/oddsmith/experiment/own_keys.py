"""Tells a key of the user's own, in a project's config, from a mistaken key of ours."""

from oddsmith.experiment.fields import LIMIT_CEILINGS
from oddsmith.experiment.schema import Config

# The keys of an experiment, without those that are also common in other workflows.
_EXPERIMENT_KEYS = ("extends", "turn", "repeat", "until", "questions", "formulas", "sweep", "rng")
_SHORT_KEY = 5  # letters; one more in a key this short often makes another word, as in "speeds"


def mistake_in(key: str) -> str:
    """The message for a key that was surely meant for Oddsmith, or "" for the user's own."""
    otherwise = "If it is a key of your own, give it another name."
    if key in _EXPERIMENT_KEYS:
        advice = "Move it to a file in config/experiments."
        return f"{key!r} is set for each experiment. {advice} {otherwise}"
    if key in LIMIT_CEILINGS and ("_" in key or key == "turns"):
        return f"{key!r} is a limit. Set it as in 'limits: {{{key}: 1000}}'. {otherwise}"
    for ours in Config.model_fields:
        if _is_one_slip(_letters(key), _letters(ours)):
            return f"unknown key {key!r}. Did you mean {ours!r}? {otherwise}"
    return ""


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def _is_one_slip(typed: str, meant: str) -> bool:
    """Whether they differ by at most one letter changed, lost or added, or by two swapped."""
    at = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    at = min(len(typed), len(meant)) if at is None else at
    left, right = typed[at:], meant[at:]
    is_doubled = at > 0 and left[:1] == typed[at - 1]
    return (
        left == right[1:]
        or left == right[1:2] + right[:1] + right[2:]
        or (at > 0 and len(left) == len(right) and left[1:] == right[1:])
        or (left[1:] == right and (is_doubled or len(meant) > _SHORT_KEY))
    )
