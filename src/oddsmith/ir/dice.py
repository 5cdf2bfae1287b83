"""The die that a `Roll` describes, once the values of its inputs are known."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

from oddsmith.caching import cached_property
from oddsmith.errors import GameError, Place
from oddsmith.ir.evaluate import Evaluator, Values
from oddsmith.ir.nodes import Draw
from oddsmith.ir.types import LARGEST, Value, show

MOST_SIDES = 2**32 - 1


@dataclass(frozen=True)
class Die:
    faces: Sequence[Value]
    weights: tuple[int, ...] | None = None
    count: int | None = None
    deal: bool = False
    reroll: str = ""
    rerolled: range = range(0)
    explode: str = ""
    explodes_from: int | None = None  # by default the top face
    explodes_once: bool = False

    @cached_property
    def exploding(self) -> Sequence[Value]:
        """The faces that explode. A die that can explode has its faces in rising order."""
        if not self.explode:
            return ()
        if self.explodes_from is None:
            return self.faces[-1:]
        return self.faces[bisect_left(self.faces, self.explodes_from) :]

    @cached_property
    def running_totals(self) -> list[int]:
        return list(accumulate(self.weights or ()))

    @cached_property
    def total(self) -> int:
        return len(self.faces) if self.weights is None else sum(self.weights)

    def face(self, ticket: int) -> Value:
        """The face for a whole number below `total`."""
        at = ticket if self.weights is None else bisect_right(self.running_totals, ticket)
        return self.faces[at]


def checked_chance(chance: Value, place: Place | None) -> Value:
    if not 0 <= chance <= 1:
        raise GameError(
            f"a chance lies from 0 to 1, and this is {show(chance)}. Cap it with min(1, p), or "
            "write a percentage with its sign.",
            place,
        )
    return chance


def compile_die(draw: Draw, evaluator: Evaluator) -> Callable[[Values], Die]:
    """A closure that gives the draw's die, or raises if it cannot be rolled."""
    roll = draw.roll
    names = list(roll.inputs)
    closures = [evaluator.compile(expr) for expr in roll.inputs.values()]

    @lru_cache(maxsize=1024)
    def build(*inputs: Value) -> Die:
        given = dict(zip(names, inputs, strict=True))
        count, sides = given.get("count"), given.get("sides")
        if count is not None:
            evaluator.limits.check("list_length", count, draw.place)
        if count == 0:
            return Die((), count=0)
        if sides is not None and not 1 <= sides <= MOST_SIDES:
            raise GameError(f"a die has 1 to {MOST_SIDES:,} sides, not {sides}.", draw.place)
        faces = given["faces"] if sides is None else range(1, sides + 1)
        rerolled = range(given["lowest"], given["highest"] + 1) if roll.reroll else range(0)
        weights = given.get("weights")
        die = Die(faces, weights, count, roll.deal, roll.reroll, rerolled, roll.explode)
        if roll.explode:
            lowest = given.get("explodes_from")
            die = replace(die, explodes_from=lowest, explodes_once=roll.explodes_once)
        if fault := fault_of(die):
            raise GameError(fault, draw.place)
        return die

    if all(expr.is_constant for expr in roll.inputs.values()):
        fixed = lru_cache(maxsize=1)(lambda: build(*[closure(()) for closure in closures]))
        return lambda values: fixed()
    return lambda values: build(*[closure(values) for closure in closures])


def fault_of(die: Die) -> str:
    """Why the die cannot be rolled, or nothing."""
    if die.count is not None and die.count < 0:
        return f"cannot draw {die.count} times. Use max(0, count)."
    if die.weights and min(die.weights) < 0:
        return "a weight cannot be negative."
    if die.total == 0:
        return (
            "there is nothing to draw: no face has any weight. Check before drawing, as in "
            "sum(pile.values()) > 0."
        )
    if die.total > LARGEST:
        return "overflow: the weights add up to more than 64 bits hold. Scale them down."
    if die.deal and (die.count or 0) > die.total:
        return f"cannot draw {die.count} from a deck of {die.total}."
    if die.reroll == "rr" and die.faces[0] in die.rerolled and die.faces[-1] in die.rerolled:
        return "this die never stops: every face is rerolled. Let one pass, or reroll once with ro."
    if len(die.exploding) == die.total and not die.explodes_once:
        if die.total > 1:
            return "this die never stops: every face explodes. Raise the number, or use !o."
        return "this die never stops: its only face explodes. Give it more sides or drop the '!'."
    return ""
