"""Joins the hands that are taken in turn from a shuffled list into slices of one deal.

Then the other passes see the whole deck at once, and can merge the cards that play alike.
"""

from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

from oddsmith.ir.nodes import Assign, Block, Draw, For, Op, Statement, Var, whole
from oddsmith.ir.passes.editing import Reshaping, changes_to, is_read, operands, weights_of


def join_hands(game: Block, context: Reshaping) -> Block:
    takings: dict[Var, list[int]] = {}
    for at, (draw, loop) in enumerate(pairwise(game)):
        if deck := _deck_of(draw, loop):
            takings.setdefault(deck, []).append(at)
    for deck, places in takings.items():
        if joined := _joined(game, deck, places, context):
            return join_hands(joined, context)
    return game


def _deck_of(draw: Statement, loop: Statement) -> Var | None:
    """The list, if the statements deal a hand and then remove each of its cards from that list."""
    match draw, loop:
        case Draw(hand, roll), For(card, items, (Assign(deck, value),)) if items == hand:
            found = operands(value, "without")
            is_removal = found[:1] == (deck,) and operands(found[1], "position") == (deck, card)
            return deck if roll.deal and is_removal else None
    return None


def _joined(game: Block, deck: Var, places: list[int], context: Reshaping) -> Block | None:
    draws = [draw for at in places if isinstance(draw := game[at], Draw)]
    counts, die = [context.value(draw.roll.count) for draw in draws], context.die(draws[0])
    start, *removals = changes_to(deck, game)
    if not die or None in counts or min(counts) < 0 or sum(counts) > die.total:
        return None
    if not isinstance(start, Assign) or start not in game or len(removals) != len(draws):
        return None
    if Counter(context.value(start.value) or ()) != weights_of(die):
        return None
    for roll in (draw.roll for draw in draws[1:]):
        if not (roll.faces and roll.weights):
            return None
        if not operands(roll.faces, "kinds") == operands(roll.weights, "copies") == (deck,):
            return None
    cards = context.fresh(draws[0].var.type, deck.name)
    changes: dict[int, Block] = {at + 1: () for at in places}
    for at, draw, ends in zip(places, draws, pairwise(accumulate([0, *counts])), strict=True):
        part = Op(cards.type, "slice", (cards, *map(whole, (*ends, 1))))
        changes[at] = (Assign(draw.var, part, draw.place),)
    deal = Draw(cards, replace(draws[0].roll, count=whole(sum(counts))), draws[0].place)
    changes[places[0]] = (deal, *changes[places[0]])
    joined = tuple(new for at, old in enumerate(game) for new in changes.get(at, (old,)))
    return None if is_read(deck, joined) else joined
