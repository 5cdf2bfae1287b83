"""Random games that mix reals with every other kind of number, in state, lists and questions."""

import random

FUNCTIONS = (
    *("sqrt(abs({}))", "exp(-abs({}))", "log(1 + abs({}))", "sin({} % 99)", "cos(min({}, 9) % 7)"),
    *("(1 + abs({})) ** -0.3", "sin({} % 5) ** 2", "cos({} % 5) ** 3", "log(2 + abs({}), 10)"),
    *("float(floor({} % 50))", "float(round({} % 9, 1))", "float(int(4 - {} % 9))", "-({})"),
)
OPERATORS = (
    *("({} + {})", "({} - {})", "({} * cos({} % 3))", "({} / (1 + abs({})))", "min({}, {})"),
    *("max({}, {})", "({} % (1 + abs({})))", "hypot({}, {})", "({} % 9 // (1 + abs({})))"),
)
READINGS = (
    *("x", "y", "n", "share", "pi", "0.3", "2", "turns", "xs[n % 3]", "sum(xs)", "max(xs)"),
    *(
        "min(v * 2 for v in xs)",
        "sorted(xs)[1]",
        "highest(xs + [n, 0.5], 2)[1]",
        "prod(xs[:2]) % 3",
    ),
    *("xs.index(min(xs))", "len(set(xs))", "[1, 2.5, pi][n % 3]", "{0: 1, 1: sqrt(2)}.get(n, 0.5)"),
    "sum([n, share, 1][i] * xs[i] for i in range(3))",
)
DRAWS = (
    *("uniform()", "uniform(-2, {})", "normal()", "normal({}, 2)", "normal(0, abs({}))"),
    *("exponential(abs({}))", "poisson(abs({}) % 30)", "poisson(250 + n)", "d(6)"),
    *("binomial(n % 5, sin({} % 3))", "binomial(3, share)", "geometric(0.3 + {} % 0.7)"),
    "chance({} % 1)",
)


class RealGame:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def number(self, depth, may_draw):
        pick = self.random
        if not depth:
            return pick.choice(READINGS)
        choices = "({} if {} < {} else {})", "({} if {} >= {} else {})"
        form = pick.choice(pick.choice([FUNCTIONS, OPERATORS, choices, *[DRAWS] * 2 * may_draw]))
        for _ in range(form.count("{}")):
            form = form.replace("{}", f"({self.number(pick.randrange(depth), may_draw)})", 1)
        return form

    def statement(self):
        value = self.number(3, True)
        return self.random.choice(
            [
                f"x = {value}",
                f"y += {value}",
                f"xs[d(3) - 1] = {value}",
                f"n = floor(abs({value}) % 7)",
                f"xs = sorted(xs[1:] + [{value}], reverse=n > 2)",
                f"if {self.number(1, True)} > 0.5:\n  y = {value}\nelse:\n  x = share",
                f"for v in [1, n]:\n  v = v * {value}\n  y = v",
                f"while uniform() < 0.3:\n  x = {value}",
            ]
        )

    def rules(self, statements=4):
        return {
            "setup": "x, y, n, share = normal(), 0, d(6), d(3) / 4\nxs = [uniform(), 1, share]",
            "turn": "\n".join(self.statement() for _ in range(statements)),
            "repeat": "4",
            "until": "x + y + sum(xs) + share > 9",
            "asked": f"mean({self.number(3, False)})",
        }
