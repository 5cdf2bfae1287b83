"""Generated games that also have records, piles, a list of labels and a fraction in their state."""

from fractions import Fraction
from typing import ClassVar

import generated
from generated import FUNCTIONS, KINDS, Generator

from oddsmith.ir.types import Table, cast, type_of

BEASTS = Table(
    rat=Table(name="rat", legs=4, hit=Fraction(1, 2), blow=1, drops=(1,)),
    owl=Table(name="owl", legs=2, hit=1, blow="dF", drops=(2, 3)),
    ant=Table(name="ant", legs=6, hit=Fraction(1, 3), blow="2d2+1", drops=(0, 0, 1)),
)
PARAMS = generated.PARAMS | {
    "beasts": cast(BEASTS, type_of(BEASTS)),
    "imp": Table(name="imp", legs=3, hit=0, blow=2, drops=(5,)),
    "bow": Table(shots=2, hit=Fraction(2, 3)),
}
MORE_FUNCTIONS = """\
def stronger(one, other):
    return one if one.legs >= other["legs"] else other
def shifted(cards, kind):
    cards[kind] += 1
    return cards
"""
_FORMS = {  # pure forms, and forms that draw or call
    "w": (
        [
            *("{r}.legs", '{r}["legs"]', "pile[{t}]", "pile.red", "sum({p}.values())", "len(pile)"),
            *("spare.get({t}, {s})", "sum(v for k, v in {p}.items() if k != {t})", "bow.shots"),
            *("sum(m.legs for m in beasts.values() if m.legs > {s})", "names.count({t})"),
            *('row[bow["shots"]]', "{{k: v + {s} for k, v in pile.items()}}[{t}]"),
        ],
        ["roll({r}.blow)", "roll(foe.blow)", 'roll(d(["dF", "2d2+1"]))'],
    ),
    "b": (['({r}.name == "owl")', "({t} in pile)", "({t} in names)"], ["chance({r}.hit)"]),
    "f": (["{r}.hit", "bank", "bow.hit"], []),
    "l": (["{r}.drops[:]", "list({p}.values())"], []),
    "t": (["names[{w} % 2]", "list(pile.keys())[{w} % 3]"], []),
}
_KINDS = {
    kind: (pure + _FORMS[kind][0] * 3, (drawing or []) + _FORMS[kind][1] * 4, leaves)
    for kind, (pure, drawing, leaves) in KINDS.items()
    if kind in _FORMS
}
_KINDS["r"] = (
    ["beasts[list(beasts)[{w} % 3]]", "({r} if {b} else {r})", "foe", "beasts.owl"],
    ["d(list(beasts.values()))", "stronger({r}, {r})", "d([imp, beasts.rat])"],
    ["foe", "imp"],
)
_KINDS["p"] = (["({p} if {b} else {p})", "pile", "bag"], [], ["pile", "spare"])
_STATEMENTS = [
    *("foe = {r}", "pile[{t}] += {w} % 3", "spare.red = {w} % 4", "pile, spare = spare, pile"),
    *("spare = {p}.copy()", "pile = shifted(pile, {t})", "names[{w} % 2] = {t}"),
    *("names = [{t}, names[0]]", "bank = (bank + {f}) % 3", "bank /= 2"),
    "if sum(pile.values()) > 1:\n    names = deal(2, pile)",
    "if sum(spare.values()):\n    a = spare.red + (deal(1, spare)[0] == {t}) - spare.red",
    "for _k, _v in pile.items():\n    pile.green += _v % 2\n    b = (b + _v) % 5",
    "for _k in spare:\n    spare[_k] += 1",
    "spare = {{k: 1 + abs({w}) % 2 for k in bag}}",
]
_START = """\
a = d(2)
b = 0
flag = False
tag = "blue"
xs = [1, 0, 2]
foe = beasts["rat" if a == 1 else "ant"]
pile = bag
spare = {"red": 1, "blue": 0, "green": a}
names = ["red", tag]
bank = a / 3
pile.blue += 1
names[0] = "blue"
"""
NEW_STATE = "distribution(a, b, foe.name, pile.red, pile.blue, spare.green, names[0], bank)"


class TableGenerator(Generator):
    kinds: ClassVar = KINDS | _KINDS

    def statement(self, depth, in_loop):
        if self.random.random() < 0.4:
            return super().statement(depth, in_loop)
        generator = self

        class Parts(dict):
            def __missing__(self, kind):
                return generator.expression(kind, generator.random.randint(0, 2))

        return self.random.choice(_STATEMENTS).format_map(Parts()).splitlines()


def generate(seed, size, draws, turns):
    """The texts of the rules, and of a question that reads all of the new state."""
    turn = TableGenerator(seed, draws, live_loops=False).block(1, size)
    rules = {"functions": FUNCTIONS + MORE_FUNCTIONS, "setup": _START, "turn": "\n".join(turn)}
    return rules | {"repeat": str(turns), "until": "", "all": NEW_STATE}


class Record(dict):
    """A dict whose keys are attributes too."""

    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__

    @classmethod
    def of(cls, value):
        if isinstance(value, dict):
            return cls({key: cls.of(item) for key, item in value.items()})
        return list(value) if isinstance(value, tuple | list) else value


def play_in_python(texts, stream, trial):
    """One trial's answer to `NEW_STATE`, by `exec`."""
    scopes = []

    def extend(names):
        draw, roll = names["draw"], names["roll"]

        def deal(count, pile):
            cards = draw(count, pile)
            for card in cards:
                pile[card] -= 1
            return cards

        names |= {"beasts": Record.of(BEASTS), "deal": deal, "copy": Record.of}
        names |= {name: Record.of(PARAMS[name]) for name in ("imp", "bow")}
        names["roll"] = lambda blow: blow if isinstance(blow, int) else roll(blow)
        names["distribution"] = lambda *values: values
        scopes.append(names)

    generated.play_in_python(texts, stream, trial, extend)
    return eval(NEW_STATE, scopes[0])
