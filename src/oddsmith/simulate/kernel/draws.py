"""Writes draws. Each takes its words in the lanes that run, and in no others."""

from collections.abc import Callable

from oddsmith.language.dice import MOST_SIDES
from oddsmith.language.program import Chance, Draw, Expr, Roll
from oddsmith.language.types import WHOLE
from oddsmith.simulate.kernel import lists
from oddsmith.simulate.kernel.constants import Slot
from oddsmith.simulate.kernel.expressions import ExpressionWriter
from oddsmith.simulate.kernel.items import (
    FEW,
    Buffer,
    Few,
    Held,
    Items,
    single,
    word,
)
from oddsmith.simulate.kernel.writer import ALL, Code, as_ratio


class DrawWriter(ExpressionWriter):
    def __init__(self, unusable: frozenset[Slot], is_legacy: bool) -> None:
        super().__init__(unusable)
        self.is_legacy = is_legacy
        self.playing = ALL  # the lanes whose trial has not ended

    @property
    def branch(self) -> Code:
        """The mask, for values that no longer matter in a trial that has ended."""
        return ALL if self.mask == self.playing else self.mask

    def _word(self) -> Code:
        if self.is_legacy:
            return self.let(f"routines.legacy_word(stream, v.lanes({self.mask}))")
        drawn = self.let("v.add(v.add(sfc_a, sfc_b), sfc_n)")
        rotated = "v.bit_or(v.shift_left(sfc_c, 24), v.shift_right(sfc_c, 40))"
        self.update("sfc_a", "v.xor(sfc_b, v.shift_right(sfc_b, 11))", self.branch)
        self.update("sfc_b", "v.add(sfc_c, v.shift_left(sfc_c, 3))", self.branch)
        self.update("sfc_c", f"v.add({rotated}, {drawn})", self.branch)
        self.update("sfc_n", f"v.add(sfc_n, {self.branch})")
        return drawn

    def _below(self, n: Code, is_small: bool) -> Code:
        """floor(u * n)"""
        if self.is_legacy:
            return self.let(f"routines.legacy_below(stream, v.lanes({self.mask}), v.lanes({n}))")
        if is_small:
            return self.call("scale", self._word(), n, bits=min(32, self.bits(n)))
        return self.call("high_word", self._word(), n)

    def chance(self, chance: Chance) -> Code:
        if chance.value.is_constant:
            threshold, kept = (self.slot(Slot(chance.value, use)) for use in ("threshold", "kept"))
            return self.call("below", self.call("bit_and", self._word(), kept), threshold)
        p = as_ratio(single(self.value(chance.value)))
        numerator = self.valid(p.numerator, "0", p.denominator)
        return self.call("lt", self.call("high_word", self._word(), p.denominator), numerator)

    def _amount(self, expr: Expr, use: str) -> Code:
        if expr.is_constant:
            return self.slot(Slot(expr, use))
        low, high = ("1", str(MOST_SIDES)) if use == "sides" else ("0", "list_limit")
        return self.valid(self.whole(expr), low, high)

    def draw(self, draw: Draw) -> Held:
        roll = draw.roll
        if roll.count is None:
            return self._die(roll, ALL)[0]()
        count, is_even = self._amount(roll.count, "count"), roll.count.is_constant
        face, top = self._die(roll, self.call("gt", count, "0"))
        if count.isdecimal() and int(count) <= FEW and not (roll.explode or roll.reroll):
            return Few(self, draw.var.type.element, [face() for _ in range(int(count))])
        if roll.explode == "!":
            result = lists.empty(self, WHOLE)
        else:
            result = Buffer.sized(self, draw.var.type.element, count, is_even)
        if roll.sides is not None and not roll.explode:
            result.bits = 32
        with (
            self.counting(count if is_even else self.most(count)) as index,
            self.masked(ALL if is_even else self.call("lt", index, count)),
        ):
            last = self._rerolled(draw, face) if roll.reroll else face()
            total = self._exploded(draw, face, last, top, result) if roll.explode else last
            if roll.explode != "!":
                result.put(index, total)
        return result

    def _die(self, roll: Roll, is_rolled: Code) -> tuple[Callable[[], Code], Code]:
        """A function that writes one roll of the die, and the die's top face."""
        if roll.sides is not None:
            sides = self._amount(roll.sides, "sides")
            return lambda: self.add(self._below(sides, is_small=True), "1"), sides
        assert roll.faces is not None
        faces = self.items(roll.faces)
        if roll.weights is not None:
            weights = self.items(roll.weights)
            weights = lists.copy(self, weights) if roll.deal else weights
            total = self._total(weights)
            return lambda: word(faces.pick(self._weighted(weights, total, roll.deal))), "0"
        self.doubt(self.call("both", is_rolled, self.call("eq", faces.length, "0")))
        top = word(faces.pick(self.call("sub", faces.length, "1"))) if roll.explode else "0"
        return lambda: word(faces.pick(self._below(faces.length, is_small=True))), top

    def _total(self, weights: Items) -> Code:
        total = self.cell("0")
        with weights.each() as (_, weight):
            self.doubt(self.call("lt", word(weight), "0"))
            self.update(total, self.add(total, word(weight)), self.mask)
        return total

    def _weighted(self, weights: Items, total: Code, deal: bool) -> Code:
        self.doubt(self.call("le", total, "0"))
        ticket, index = self.cell(self._below(total, is_small=False)), self.cell("0")
        with weights.each() as (_, weight):
            self.update(ticket, self.call("sub", ticket, word(weight)))
            self.update(index, self.call("add", index, self.within(self.call("ge", ticket, "0"))))
        if deal:
            assert isinstance(weights, Buffer)
            weights.place(index, self.call("sub", word(weights.pick(index)), self.mask))
            self.update(total, self.call("sub", total, self.mask))
        return index

    def _rerolled(self, draw: Draw, face: Callable[[], Code]) -> Code:
        assert draw.roll.lowest is not None and draw.roll.highest is not None
        lowest, highest = self.whole(draw.roll.lowest), self.whole(draw.roll.highest)
        result = self.cell(face())
        fails = f"v.both(v.ge({result}, {lowest}), v.le({result}, {highest}))"
        going = self.flag(self.within(fails))
        with self.repeating(going, draw.place, is_sure=False):
            self.update(result, face(), going)
            self.update(going, "0" if draw.roll.reroll == "ro" else f"v.both({going}, {fails})")
        return result

    def _exploded(
        self, draw: Draw, face: Callable[[], Code], first: Code, top: Code, result: Buffer
    ) -> Code:
        adds_dice = draw.roll.explode == "!"
        total, going = self.cell(first), self.flag(self.within(self.call("eq", first, top)))
        if adds_dice:
            result.append(first)
        with self.repeating(going, draw.place, is_sure=False):
            another = face()
            if adds_dice:
                result.append(another)
            else:
                self.update(total, self.add(total, another), going)
            self.update(going, self.call("both", going, self.call("eq", another, top)))
        return total
