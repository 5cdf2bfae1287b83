"""Tells the user, once, when a game runs at the interpreter's speed, and which line causes it."""

from collections import Counter
from contextlib import suppress
from functools import cache

from oddsmith.codegen import TOO_MANY_TURNS, CannotCompileError
from oddsmith.codegen.form import Cause
from oddsmith.errors import Place, warn
from oddsmith.simulate.kernel import Kernel, Output
from oddsmith.simulate.recipe import Recipe

TOLERATED_SHARE = 0.01  # of a shard; the interpreter's part of it then takes most of the time
SAMPLE = 20  # trials that are looked at to find the usual cause

_SLOW = "in the interpreter, which is up to a few thousand times slower"
_REMEDIES = {
    Cause.LARGE_NUMBER: "a number here, or a step in working it out, needs more than 62 bits. "
    "Cap it with min() or use smaller units.",
    Cause.CONSTANT: "a constant here needs more than 62 bits, or is too long a list. "
    "Use a smaller one.",
    Cause.LONG_LIST: "a range here is longer than limits.list_length. "
    "Use a shorter one, or raise that limit in config/config.yaml.",
    Cause.FRACTION_LIST: "a list of fractions is sorted or counted here. "
    "Use whole numbers in the list, and divide afterwards.",
    Cause.LONG_FRACTION: "a fraction with more than 53 bits is made a real here. "
    "Make it one earlier, with float().",
    Cause.MIXED_ROWS: "lists of whole numbers and lists of fractions take each other's place "
    "here. Give them separate variables.",
    Cause.INVALID: "a value here is out of range, though unused. Guard the line with an if.",
}
_LONG_GAME = "the games have so many turns that a sum could overflow. Use shorter games."
_UNKNOWN = "look for numbers beyond 62 bits, and for lists of fractions that are sorted."


@cache
def warn_once(message: str, place: Place | None) -> None:
    """All the shards and points of an experiment would say the same."""
    warn(message, place)


def warn_of_no_kernel(recipe: Recipe, error: CannotCompileError) -> None:
    place = error.place or recipe.program.turn_place
    warn_once(f"every trial is played {_SLOW}: {error.message}", place)


def warn_of_bail_outs(
    recipe: Recipe, kernel: Kernel, seed: int, labels: list[str], statuses: dict[int, int]
) -> None:
    """`statuses` are those of some trials that bailed out, by trial."""
    if kernel.source.width > 1:  # lanes do not note where they bail out, but a scalar kernel does
        with suppress(CannotCompileError):
            kernel = Kernel(recipe, seed, labels, is_scalar=True)
            statuses = {trial: _status_of(recipe, kernel, trial) for trial in statuses}
    status = Counter(statuses.values()).most_common(1)[0][0]
    site = kernel.site_of(status)
    if site is not None:
        remedy, place = _REMEDIES[site.cause], site.place
    else:
        remedy = _LONG_GAME if status == TOO_MANY_TURNS else _UNKNOWN
        place = recipe.program.turn_place
    warn_once(f"more than {TOLERATED_SHARE:.0%} of the trials are played {_SLOW}: {remedy}", place)


def _status_of(recipe: Recipe, kernel: Kernel, trial: int) -> int:
    output = Output.of(len(recipe.program.columns), 1)
    kernel.play(trial, 0, 1, output)
    return int(output.rows[0, 0])
