"""Seeded random games that use the whole language, and what Python itself makes of them."""

import ast
import math
import random
import re
from collections import Counter
from fractions import Fraction
from itertools import accumulate

from oddsmith.ir.types import Table

PARAMS = {
    "n": 3,
    "p": Fraction(1, 3),
    "row": (2, 0, 5, 2),
    "grid": ((1, 2), (3, 1, 1), (4,)),
    "jump": Table({1: 4, 3: 0, -2: 7}),
    "far": Table({10**9: 1, 2: 3}),
    "bag": Table({"red": 2, "blue": 1, "green": 3}),
    "odds": (Fraction(1, 4), Fraction(1), Fraction(0)),
}
FUNCTIONS = """\
def clamp(value, top=4):
    if value > top:
        return top
    return max(value, -top)
def hunt(items, goal):
    for at in range(len(items)):
        if items[at] >= goal:
            return at + d(2)
    return -1
"""
WHOLES = [
    *("({w} + {w})", "({w} - {w})", "({w} * {s})", "({w} // {d})", "({w} % {d})", "-{s}"),
    *("min({w}, {w})", "max({w}, {w}, {s})", "abs({w})", "({w} if {b} else {w})", "({w} or {w})"),
    *("({w} and {s})", "sum({l})", "len({l})", "len(set({l}))", "{l}.count({s})", "max({l} + [0])"),
    *("min([9] + {l})", "jump.get({w}, {s})", "far.get({w}, 0)", "bag[{t}]", "xs[{w} % 3]"),
    *("row[-1 - {w} % 4]", "grid[{w} % 3][-1]", "round({f})", "({f} // 1)", "({b} + {b})"),
    *("sum(v * v for v in {l} if v != {s})", "({s} ** ({w} % 3))", "comb(6, {w} % 8)"),
    *("factorial({w} % 5)", "sum(u * v for u in {l} for v in range(u % 3))", "({l} + [1])[0]"),
    *("len([v for v in {l} if v > {s}])", "sum(len(r) for r in grid if r[0] > {s})"),
    *("({w} & {w})", "({w} | {s})", "({w} ^ {w})", "~({w} + 0)", "({w} << {w} % 3)", "int({f})"),
    *("({w} >> {w} % 3)", "gcd({w}, {w})", "prod({l}[:3])", "floor({f})", "math.ceil({f})"),
    *("divmod({w}, {d})[{w} % 2]", "({l} + [1]).index(1)", "sum(u * v for u, v in zip({l}, {l}))"),
    "sum(u * v for u, v in enumerate({l}, {s}) if v)",
]
WHOLE_DRAWS = [
    *("pick([p, 1 - p])", "d({{0: 25%, 3: 75%}})", "pick([{w} % 1 + 50%, 1 / 6, p])"),
    *('roll("1d3!o>=2")', 'roll("{{n - 2}}d{{2 + a % 2}}")'),
    *("d(n)", "d(2)", "d(1 + {w} % 3)", "d(row)", "d([{s}, 1])", "pick(row)", "d(jump)"),
    *(
        "pick([1, abs({s})])",
        "pick(grid[{w} % 3])",
        'roll("2d2+1")',
        'roll("3d2kh2")',
        "clamp({w})",
    ),
    *('roll("1d{{n}}ro1")', 'roll("dF")', "hunt({l}, {s})", "sum(d(2) for _ in range({w} % 3))"),
    *("clamp({w}, top=n)", "max(dice(2, 3))", "sum(highest(dice(3, 2), {w} % 4))"),
    *("len(set(draw(3, row)))", "matches(dice(3, 2))[0]", "sum(v == {s} for v in dice(2, n))"),
]
BOOLEANS = [
    *("({w} < {w})", "({w} == {w})", "({s} <= {w} < {w})", "(not {b})", "({b} and {b})"),
    *("({b} or {b})", "({w} in {l})", "({w} not in [1, 3])", "({w} in jump)", "({t} == {t})"),
    *("({t} < {t})", "({f} >= {f})", "any(v > {s} for v in {l})", "all(v for v in {l})"),
    *("({l} == {l})", "({w} in range(1, n))", "flag"),
    *("({b} & {b})", "({b} ^ {b})"),
]
BOOLEAN_DRAWS = [
    *("chance(p)", "chance(odds[{w} % 3])", "chance(({w} % 4) / 3)", "(2 in dice(2, 3))"),
    "any(d(2) == 1 for _ in range(2))",
]
FRACTIONS = ["({w} / {d})", "({f} + {f})", "({f} * p)", "({f} - {w})", "odds[{w} % 3]", "p"]
FRACTIONS += [
    "abs({f})",
    "({f} * 50%)",
    "prod([{f}, p])",
    "min({f}, {w})",
    "({f} % p)",
    "(p ** ({w} % 3 - 1))",
    "sum(v / 2 for v in {l})",
]
LISTS = [
    *("[{w}, {w}]", "({l} + {l})", "({l} * ({w} % 3))", "{l}[{s}:]", "{l}[::-1]", "{l}[:{s}:2]"),
    *("sorted({l})", "highest({l}, {w} % 3)", "lowest({l}, 2)", "matches({l})", "grid[{w} % 3]"),
    *("[v + {s} for v in {l} if v % 2]", "list(range({w} % 4))", "({l} if {b} else {l})"),
    *("sorted({l}, reverse=True)", "list(range({s}, -2, -2))", "list(jump)"),
    "list(reversed({l}))",
]
LIST_DRAWS = ["dice({w} % 3, 2)", "draw(2, row)", "draw(2, xs)", "[d(2) + v for v in xs[:2]]"]
LABELS = ['("red" if {b} else {t})', "max({t}, {t})", "list(bag)[{w} % 3]"]
LABEL_DRAWS = ["d(bag)", "draw(2, bag)[1]", 'd(["red", "blue"])']
KINDS = {  # pure forms, forms that draw or call, and leaves
    "w": (WHOLES, WHOLE_DRAWS, ["a", "b", "n", "1", "2", "turns"]),
    "s": (None, None, ["a", "b", "0", "1", "2"]),
    "d": (None, None, ["n", "2", "-3", "(abs(a) + 1)"]),
    "b": (BOOLEANS, BOOLEAN_DRAWS, ["flag", "(a > b)"]),
    "f": (FRACTIONS, None, ["p", "(a / 2)"]),
    "l": (LISTS, LIST_DRAWS, ["xs", "row"]),
    "t": (LABELS, LABEL_DRAWS, ["tag", '"green"']),
}


class Generator:
    kinds = KINDS

    def __init__(self, seed, draws, live_loops):
        self.live_loops = live_loops
        self.random, self.draws, self.names = random.Random(seed), draws, 0
        self.in_turn = True

    def expression(self, kind, depth, may_draw=True):
        pure, drawing, leaves = self.kinds[kind]
        if drawing and may_draw and self.draws > 0 and self.random.random() < 0.25:
            self.draws -= 1
            form = self.random.choice(drawing)
        elif pure and depth > 0:
            form = self.random.choice(pure)
        else:
            return self.random.choice(leaves)
        generator = self

        class Parts(dict):
            def __missing__(self, part):
                return generator.expression(part, depth - 1, may_draw)

        return form.format_map(Parts())

    def block(self, depth, count, in_loop=False):
        return [line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def make(kind):
            return self.expression(kind, self.random.randint(1, 2))

        def inner(looping=in_loop):
            return [
                f"    {line}" for line in self.block(depth - 1, self.random.randint(1, 2), looping)
            ]

        self.names += 1
        name, target = f"_k{self.names}", self.random.choice("ab")
        forms = [
            lambda: [f"{target} = {make('w')} % 7"],
            lambda: [f"{target} {self.random.choice('+-')}= {make('w')} % 3"],
            lambda: [f"flag = {make('b')}"],
            lambda: [f"tag = {make('t')}"],
            lambda: [f"xs[{make('w')} % 3] = {make('w')} % 5"],
            lambda: [f"xs[{make('w')} % 3] += 1"],
            lambda: [f"a, b = b, {make('w')} % 5"],
            lambda: [
                f"{name} = {make('l')}",
                f"{target} = sum({name}) % 5 + {name}.count({target})",
            ],
            lambda: [f"{name} = {make('f')}", f"flag = {name} > {make('f')}"],
        ]
        forms += [
            lambda: [f"xs.sort(reverse={make('b')})"],
            lambda: [f"{target} {self.random.choice(['&', '|', '^'])}= {make('w')} % 5"],
            lambda: [
                f"{name} = {make('l')} + [1, {make('w')}]",
                f"{name}.{self.random.choice(['remove(1)', 'append(a)', 'insert(b, 2)'])}",
                f"{target} = ({name}[-1] + len({name}) * {name}.pop() + sum({name})) % 7",
            ],
        ]
        if self.in_turn:  # after setup, the length must be plain from the params
            forms += [lambda: [f"xs = ({make('l')} + xs)[:3]"]]
        if depth and self.live_loops:
            forms += [
                lambda: [
                    f"for {name} in xs:",
                    *inner(True),
                    f"    xs[{make('w')} % 3] = ({name} + 1) % 5",
                    f"    b = (2 * b + {name}) % 11",
                    *inner(True),
                ],
                lambda: [
                    f"{name} = [a, b] + {make('l')}[:1]",
                    f"for {name}v in {name}:",
                    f"    if len({name}) < 5 and {make('b')}:",
                    f"        {name} += [{name}v + 1]",
                    f"    if {make('b')}:",
                    f"        {name} = {name} + [7]",
                    f"    {name}[-1] += 1",
                    f"    a = (2 * a + {name}v) % 11",
                    *inner(True),
                ],
                lambda: [
                    f"{name} = [a, b] + {make('l')}[:2]",
                    f"for {name}i, ({name}u, {name}v) in enumerate(zip(reversed({name}), xs)):",
                    f"    if {make('b')}:",
                    f"        {name}.{self.random.choice(['pop(0)', 'append(b)', 'sort()'])}",
                    f"    a = (2 * a + {name}i * {name}u + {name}v) % 11",
                    *inner(True),
                ],
            ] * 4
        if in_loop:
            forms += [
                lambda: [f"if {make('b')}:", f"    {self.random.choice(['break', 'continue'])}"]
            ] * 3
        if depth:
            forms += [
                lambda: [f"if {make('b')}:", *inner()],
                lambda: [
                    f"if {make('b')}:",
                    *inner(),
                    f"elif {make('w')}:",
                    *inner(),
                    "else:",
                    *inner(),
                ],
                lambda: [f"for {name} in {make('l')}[:2]:", f"    b += {name} % 2", *inner(True)],
                lambda: [
                    f"for {name}, {name}v in zip({make('l')}[:2], reversed(xs)):",
                    f"    b += ({name} + {name}v) % 2",
                    *inner(True),
                ],
                lambda: [f"for {name} in range({make('w')} % 3):", *inner(True)],
                lambda: [
                    f"{name} = 0",
                    f"while {name} < 2 and {make('b')}:",
                    f"    {name} += 1",
                    *inner(True),
                ],
            ]
        return self.random.choice(forms)()


def generate(seed, size, draws, turns, live_loops=False):
    """The rule texts of a game of about `size` statements, with at most `draws` that draw.

    With `live_loops`, many loops change, extend or rebind the list that they go through.
    """
    generator = Generator(seed, draws, live_loops)
    start = ["a = d(2)", "b = 0", "flag = False", 'tag = "blue"', "xs = [1, 0, 2]"]
    turn = generator.block(2, size)
    generator.in_turn = False
    return {
        "functions": FUNCTIONS,
        "setup": "\n".join(start + generator.block(1, size // 2)),
        "turn": "\n".join(turn),
        "repeat": str(turns),
        "until": generator.expression("b", 1, False) + " and a > 1" if seed % 2 else "",
    }


class _AsPython(ast.NodeTransformer):
    """The language's two departures from Python: / is exact, and assigning a list copies it."""

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            return ast.Call(ast.Name("Fraction", ast.Load()), [node.left, node.right], [])
        return node

    def visit_Assign(self, node):
        self.generic_visit(node)
        node.value = ast.Call(ast.Name("copy", ast.Load()), [node.value], [])
        return node


def play_in_python(texts, stream, trial, extend=lambda names: None):
    """One trial's turns and state, by `exec`, with draws written from their definitions.

    `extend` may add to the names that the rules run with.
    """

    def pick(weights):
        scale = math.lcm(*(weight.denominator for weight in weights))
        weights = [int(weight * scale) for weight in weights]
        ticket = stream.below(sum(weights))
        return next(at for at, total in enumerate(accumulate(weights)) if total > ticket)

    def d(die):
        if isinstance(die, dict):
            return list(die)[pick(list(die.values()))]
        return die[stream.below(len(die))] if isinstance(die, list) else stream.below(die) + 1

    def draw(count, deck):
        left, cards = dict(Counter(deck)), []
        for _ in range(count):
            cards.append(d(left))
            left[cards[-1]] -= 1
        return cards

    def plain(value):
        return list(map(plain, value)) if isinstance(value, tuple) else value

    notation = {
        "2d2+1": lambda: d(2) + d(2) + 1,
        "3d2kh2": lambda: sum(sorted([d(2), d(2), d(2)])[1:]),
        "1d{n}ro1": lambda: first if (first := d(3)) != 1 else d(3),
        "1d3!o>=2": lambda: first + d(3) if (first := d(3)) >= 2 else first,
        "{n - 2}d{2 + a % 2}": lambda: d(2 + names["a"] % 2),
        "dF": lambda: d([-1, 0, 1]),
    }
    names = {name: plain(value) for name, value in PARAMS.items()} | {
        "Fraction": Fraction,
        "copy": lambda value: list(value) if isinstance(value, list) else value,
        "math": math,
        **{
            name: getattr(math, name)
            for name in ["comb", "factorial", "floor", "ceil", "gcd", "prod"]
        },
        "d": d,
        "pick": pick,
        "draw": draw,
        "dice": lambda count, die: [d(die) for _ in range(count)],
        "chance": lambda p: stream.chance(Fraction(p)),
        "roll": lambda text: notation[text](),
        "highest": lambda xs, k: sorted(xs, reverse=True)[:k],
        "lowest": lambda xs, k: sorted(xs)[:k],
        "matches": lambda xs: sorted(Counter(xs).values(), reverse=True),
        "turns": 0,
    }

    def code(text, mode="exec"):
        text = re.sub(r"(\d+)%", r"Fraction(\1, 100)", text)
        return compile(
            ast.fix_missing_locations(_AsPython().visit(ast.parse(text, mode=mode))), "", mode
        )

    extend(names)
    stream.start(trial)
    exec(code(texts["functions"] + texts["setup"]), names)
    turn, until = code(texts["turn"]), code(texts["until"] or "False", "eval")
    while names["turns"] < int(texts["repeat"]) and not eval(until, names):
        exec(turn, names)
        names["turns"] += 1
    return [names["turns"], names["a"], names["b"], names["flag"], names["tag"], *names["xs"]]
