"""The distribution of a roll, in whole-number weights."""

import math
from collections import Counter, defaultdict
from typing import TypeAlias

from oddsmith.exact.attempt import Attempt
from oddsmith.ir.dice import Die
from oddsmith.ir.types import Value

Ways: TypeAlias = tuple[dict[Value, int], int]
"""Weights and their total. Any shortfall from the total is a tail that was cut."""


def first_roll(die: Die, attempt: Attempt) -> Ways:
    """One die with its rerolls, before any explosion."""
    attempt.spend(len(die.faces) / 4, len(die.faces))
    weights: dict[Value, int] = Counter(() if die.weights else die.faces)
    if not (die.weights or die.reroll):
        return weights, die.total
    for face, weight in zip(die.faces, die.weights or (), strict=False):
        weights[face] += weight
    if die.reroll:
        failing = sum(face in die.rerolled for face in weights)
        once = failing if die.reroll == "ro" else 0
        weights = {face: (face not in die.rerolled) * die.total + once for face in weights}
    return {face: weight for face, weight in weights.items() if weight}, sum(weights.values())


def one_die(die: Die, attempt: Attempt, in_order: bool = True) -> Ways:
    """What one die adds to the list, with its rerolls and explosions."""
    first, total = first_roll(die, attempt)
    exploding = set(die.exploding)
    additions: dict[Value, int] = {
        (f,): weight for f, weight in first.items() if f not in exploding
    }
    going = {(face,): weight for face, weight in first.items() if face in exploding}
    if not going:
        return additions, total
    if die.explodes_once:
        depth, exploding = 1, set()
    else:
        depth = math.ceil(attempt.cut_bits / math.log2(die.total / len(exploding)))
    additions = defaultdict(int, {faces: w * die.total**depth for faces, w in additions.items()})
    for left in reversed(range(depth)):
        longer: dict[Value, int] = defaultdict(int)
        scale = die.total**left
        for faces, ways in going.items():
            attempt.spend(die.total, len(additions) + len(longer) + die.total)
            for face in die.faces:
                after = (*faces, face) if die.explode == "!" else (faces[0] + face,)
                after = after if in_order else tuple(sorted(after))
                if face in exploding:
                    longer[after] += ways
                else:
                    additions[after] += ways * scale
        going = longer
    return additions, total * die.total**depth


def roll_ways(die: Die, attempt: Attempt, in_order: bool = True) -> Ways:
    """One face, or every list of faces, die by die."""
    if die.count is None:
        return first_roll(die, attempt)
    if die.count == 0:
        return {(): 1}, 1
    additions, each = one_die(die, attempt, in_order)
    lists: dict[Value, int] = {(): 1}
    total = 1
    for dealt in range(die.count):
        longer: dict[Value, int] = defaultdict(int)
        for faces, ways in lists.items():
            attempt.spend(len(additions) * (1 + dealt / 20) / 2, len(longer))
            for added, weight in additions.items():
                if left := weight - (faces.count(added[0]) if die.deal else 0):
                    after = faces + added
                    longer[after if in_order else tuple(sorted(after))] += ways * left
        lists, total = longer, total * (each - dealt if die.deal else each)
    return lists, total
