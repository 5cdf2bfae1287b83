"""Lowers dice and chances to the form's own draws, which know nothing of a generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from oddsmith.codegen import form as f
from oddsmith.codegen.constants import Slot
from oddsmith.codegen.form import FALSE, LIST_LIMIT, ONE, TRUE, ZERO, Cause, Kind, Literal, Value
from oddsmith.codegen.lower import lists, reals
from oddsmith.codegen.lower.builder import Builder
from oddsmith.codegen.lower.expressions import Expressions, rule_for
from oddsmith.codegen.lower.items import Buffer, Few, Held, Items, word
from oddsmith.codegen.lower.numbers import split
from oddsmith.ir.dice import MOST_SIDES
from oddsmith.ir.laws import MOST_TRIES
from oddsmith.ir.nodes import Chance, Draw, Expr, Op, Roll, whole
from oddsmith.ir.passes.widening import made_real, widened_to
from oddsmith.ir.reals import CONTINUOUS_LAWS, INVERTED_LAWS
from oddsmith.ir.types import BOOLEAN, REAL

_FEW = 6  # the most dice that are held as separate words
_UNIT = Roll(law="uniform", lowest=made_real(whole(0)), highest=made_real(whole(1)))
_SIDES_BITS = MOST_SIDES.bit_length()


@dataclass(frozen=True)
class _Die:
    roll: Callable[[], Value]  # lowers one roll, and gives its face
    explodes_from: Value = ZERO  # the lowest face that explodes
    explodes_once: bool = False


def lower_chance(e: Expressions, chance: Chance) -> Value:
    return _coin(e, chance.value)()


def _coin(e: Expressions, chance: Expr) -> Callable[[], Value]:
    """A function that lowers one toss, and gives whether it holds."""
    b, is_fixed = e.b, chance.is_constant or chance.type == REAL
    if chance.is_constant:
        words: Sequence[Value] = [b.slot(Slot(chance, use)) for use in ("threshold", "kept")]
    elif chance.type == REAL:
        words = reals.chance_words(b, e.word(chance))
    else:
        numerator, denominator = split(e.single(chance), 2)
        words = b.in_range(numerator, ZERO, denominator), denominator

    def toss() -> Value:
        holds = b.temporary(Kind.FLAG)
        b.emit(f.FixedChance(holds, chance, *words) if is_fixed else f.Chance(holds, *words))
        return holds

    return toss


def _inverted(e: Expressions, roll: Roll) -> Value:
    b, inputs = e.b, list(map(e.word, roll.inputs.values()))
    b.emit(f.Word(drawn := b.temporary()))
    if roll == _UNIT:
        return b.call("unit", drawn)
    result = reals.apply(roll.law, b, b.call("unit", drawn), *inputs)
    return result if roll.law in CONTINUOUS_LAWS else reals.to_whole(b, result)


def _binomial(e: Expressions, roll: Roll) -> Value:
    assert roll.tries is not None and roll.chance is not None
    b, tries = e.b, e.b.in_range(e.word(roll.tries), ZERO, Literal(MOST_TRIES))
    toss, hits = _coin(e, roll.chance), b.cell(ZERO)
    with (
        b.repeat(b.most(tries)) as index,
        b.when(TRUE if tries.is_uniform else b.call("lt", index, tries)),
    ):
        b.set(hits, b.call("add", hits, toss()))
    return hits


def _geometric(e: Expressions, roll: Roll) -> Value:
    assert roll.chance is not None
    b, toss, tries = e.b, _coin(e, roll.chance), e.b.cell(ZERO)
    is_possible = e.word(Op(BOOLEAN, "!=", (roll.chance, widened_to(roll.chance.type, whole(0)))))
    b.bail_out(b.negate(is_possible))
    with b.loop(is_possible) as loop:
        b.set(tries, b.call("add", tries, ONE))
        loop.again = b.negate(toss())
    return tries


LAWS = dict.fromkeys(INVERTED_LAWS, _inverted) | {"binomial": _binomial, "geometric": _geometric}


def lower_roll(e: Expressions, draw: Draw) -> Held:
    b, roll, item = e.b, draw.roll, draw.var.type.element
    if roll.law:
        return rule_for(b, LAWS, "law", roll.law)(e, roll)
    if roll.count is None:
        return _die(e, roll, TRUE).roll()
    count = _amount(e, roll.count, "count", ZERO, LIST_LIMIT)
    die = replace(_die(e, roll, b.call("gt", count, ZERO)), explodes_once=roll.explodes_once)
    if roll.explodes_from is not None:
        die = replace(die, explodes_from=e.word(roll.explodes_from))
    if isinstance(count, Literal) and count.number <= _FEW and not (roll.explode or roll.reroll):
        return Few(b, item, [die.roll() for _ in range(count.number)])
    reroll = rule_for(b, REROLLS, "reroll", roll.reroll)
    gather = rule_for(b, EXPLOSIONS, "explosion", roll.explode)
    result = gather(b, die, Buffer.sized(b, item, count), lambda: reroll(e, roll, die))
    if roll.sides is not None and not roll.explode:
        result.bits = _SIDES_BITS
    return result


def _amount(e: Expressions, expr: Expr, use: str, low: Value, high: Value) -> Value:
    if expr.is_constant:
        return e.b.constant(Slot(expr, use))
    return e.b.in_range(e.word(expr), low, high)


def _below(b: Builder, n: Value, is_small: bool) -> Value:
    ticket = b.temporary(bits=min(_SIDES_BITS, n.bits) if is_small else f.FULL_BITS)
    b.emit(f.Below(ticket, n, is_small))
    return ticket


def _die(e: Expressions, roll: Roll, is_rolled: Value) -> _Die:
    b = e.b
    if roll.sides is not None:
        sides = _amount(e, roll.sides, "sides", ONE, Literal(MOST_SIDES))
        return _Die(lambda: b.add(_below(b, sides, is_small=True), ONE), sides)
    assert roll.faces is not None
    faces = e.items(roll.faces)
    if roll.weights is not None:
        pick = _weighted(b, e.items(roll.weights), roll.deal)
        return _Die(lambda: word(faces.pick(pick())))
    b.bail_out(b.both(is_rolled, b.call("eq", faces.length, ZERO)))
    top = word(faces.pick(b.call("sub", faces.length, ONE))) if roll.explode else ZERO
    return _Die(lambda: word(faces.pick(_below(b, faces.length, is_small=True))), top)


def _weighted(b: Builder, given: Items, deal: bool) -> Callable[[], Value]:
    """A function that lowers the draw of an index. A deal takes 1 from that index's weight."""
    deck = lists.copy(b, given) if deal else None
    weights, total = deck or given, b.cell(ZERO)
    with weights.each() as (_, weight):
        b.bail_out(b.call("lt", word(weight), ZERO))
        b.set(total, b.add(total, word(weight)))

    def pick() -> Value:
        b.bail_out(b.call("le", total, ZERO))
        ticket, index = b.cell(_below(b, total, is_small=False)), b.cell(ZERO)
        with weights.each() as (_, weight):
            b.set(ticket, b.call("sub", ticket, word(weight)))
            b.set(index, b.call("add", index, b.call("ge", ticket, ZERO)))
        if deck is not None:
            deck.replace(index, b.call("sub", word(deck.pick(index)), ONE))
            b.set(total, b.call("sub", total, ONE))
        return index

    return pick


def _rerolled(e: Expressions, roll: Roll, die: _Die, once: bool) -> Value:
    assert roll.lowest is not None and roll.highest is not None
    b, lowest, highest = e.b, e.word(roll.lowest), e.word(roll.highest)
    face = b.cell(die.roll())

    def fails() -> Value:
        return b.both(b.call("ge", face, lowest), b.call("le", face, highest))

    with b.loop(fails(), Cause.INVALID) as loop:
        b.set(face, die.roll())
        loop.again = FALSE if once else fails()
    return face


def _explode(b: Builder, die: _Die, face: Value, take: Callable[[Value], None]) -> None:
    with b.loop(b.call("ge", face, die.explodes_from), Cause.INVALID) as loop:
        take(another := die.roll())
        loop.again = FALSE if die.explodes_once else b.call("ge", another, die.explodes_from)


def _plain_dice(b: Builder, die: _Die, dice: Buffer, first_face: Callable[[], Value]) -> Buffer:
    with b.repeat(dice.bound()) as index, b.when(dice.has(index)):
        dice.fill(index, first_face())
    return dice


def _added_dice(b: Builder, die: _Die, dice: Buffer, first_face: Callable[[], Value]) -> Buffer:
    result = Buffer.empty(b, dice.item)
    with b.repeat(dice.bound()) as index, b.when(dice.has(index)):
        result.append(face := first_face())
        _explode(b, die, face, result.append)
    return result


def _summed_dice(b: Builder, die: _Die, dice: Buffer, first_face: Callable[[], Value]) -> Buffer:
    def chain() -> Value:
        total = b.cell(face := first_face())
        _explode(b, die, face, lambda another: b.set(total, b.add(total, another)))
        return total

    return _plain_dice(b, die, dice, chain)


REROLLS: dict[str, Callable[[Expressions, Roll, _Die], Value]] = {
    "": lambda e, roll, die: die.roll(),
    "ro": lambda e, roll, die: _rerolled(e, roll, die, once=True),
    "rr": lambda e, roll, die: _rerolled(e, roll, die, once=False),
}
"""Each lowers one die up to the face that stands."""

EXPLOSIONS = {"": _plain_dice, "!": _added_dice, "!!": _summed_dice}
"""Each lowers the list of all the dice, given a buffer with room for those first thrown."""
