"""Plays a game's text with Python's own `exec`, on every path, for its exact distribution."""

import copy
import math
import re
import sys
import textwrap
from collections import Counter, defaultdict
from fractions import Fraction
from types import SimpleNamespace


class Paths:
    """Makes each possible sequence of choices in turn."""

    def __init__(self):
        self.path, self.at, self.chance = [], 0, Fraction(1)

    def choose(self, options, weights=None):
        options = list(options)
        weights = list(weights or [1] * len(options))
        if self.at == len(self.path):
            self.path.append([at for at, weight in enumerate(weights) if weight])
        at = self.path[self.at][-1]
        self.at, self.chance = self.at + 1, self.chance * weights[at] / sum(weights)
        return options[at]

    def advance(self):
        while self.path and len(self.path[-1]) == 1:
            self.path.pop()
        if self.path:
            self.path[-1].pop()
        self.at, self.chance = 0, Fraction(1)
        return bool(self.path)


def builtins_on(choose):
    def d(die):
        if isinstance(die, dict):
            return choose(die, die.values())
        return choose(range(1, die + 1) if isinstance(die, int) else die)

    def sample(cards, count):
        left = list(cards)
        return [left.pop(choose(range(len(left)))) for _ in range(count)]

    def shuffle(cards):
        cards[:] = sample(cards, len(cards))

    def deal(count, pile):
        if isinstance(pile, list):
            return [pile.pop(choose(range(len(pile)))) for _ in range(count)]
        hand = []
        for _ in range(count):
            hand.append(d(pile))
            pile[hand[-1]] -= 1
        return hand

    def roll(text):
        dice = re.sub(r"(\d+)d(\d+)", r"sum(d(\2) for _ in range(\1))", str(text))
        return eval(dice, {"d": d})

    random = {
        "randint": lambda low, high: choose(range(low, high + 1)),
        "randrange": lambda *bounds: choose(range(*bounds)),
        "choice": choose,
        "choices": lambda xs, weights=None, k=1: [choose(xs, weights) for _ in range(k)],
        "sample": sample,
        "shuffle": shuffle,
    }
    return random | {
        "random": SimpleNamespace(**random),
        "d": d,
        "deal": deal,
        "roll": roll,
        "dice": lambda count, die: [d(die) for _ in range(count)],
        "draw": lambda count, cards: sample(cards, count),
        "chance": lambda p: choose([True, False], [p, 1 - p]),
        "distribution": lambda *values: values,
        "Counter": Counter,
        "defaultdict": defaultdict,
        "Fraction": Fraction,
        "copy": copy,
        "math": math,
    }


def _as_function(turn):
    names = ", ".join(set(re.findall(r"(\w+) \+?= ", turn)))
    return f"def _turn():\n  global {names}\n{textwrap.indent(turn, '  ')}\n_turn()"


def distribution_in_python(texts, params):
    def code(key, mode="exec"):
        return compile(texts.get(key) or "False", key, mode)

    if re.search(r"(?m)^ +return$", texts.get("turn", "")):  # as if the turn were a function
        texts = texts | {"turn": _as_function(texts["turn"])}
    functions, setup, turn = map(code, ("functions", "setup", "turn"))
    until, question = code("until", "eval"), code("all", "eval")
    paths, found = Paths(), Counter()
    while True:
        names = builtins_on(paths.choose) | copy.deepcopy(params) | {"turns": 0}
        exec(functions, names)
        exec(setup, names)
        most = texts.get("repeat", sys.maxsize) if "turn" in texts else 0
        while names["turns"] < most and not eval(until, names):
            names["turn"] = names["turns"] + 1
            exec(turn, names)
            names["turns"] += 1
        found[eval(question, names)] += paths.chance
        if not paths.advance():
            return dict(found)
