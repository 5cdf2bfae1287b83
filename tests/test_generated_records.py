"""On generated games whose records are shared and changed, the solver agrees with `exec`.

Set ODDSMITH_GAMES to multiply the number of games.
"""

from fractions import Fraction
from random import Random

import pytest
from helpers import Rules
from python_games import distribution_in_python
from test_generated_games import MORE

FUNCTIONS = """\
def hurt(who, amount=1):
    who["hp"] -= amount
    return who["hp"]
def weaker(one, other):
    return one if one["hp"] < other["hp"] else other
def pack(items, item):
    items.append(item)
def scored():
    global score
    score += 1
    return score, "point"
"""
SETUP = """\
score = 0
boss = {"name": "boss", "hp": 3, "bag": [1]}
party = [{"name": name, "hp": 1 + d(2), "bag": []} for name in ["ann"]] + [boss]
party.append({"name": "bob", "hp": 2, "bag": [2, 0]})
focus = party[0]
grid = [[0, 1], [2, 0]]
seen = {}
piles = defaultdict(list)
piles["old"].append(0)
kept = [[0]]
"""
QUESTION = (
    'distribution(score, boss["hp"], focus["name"], party[0]["hp"], party[-1]["hp"], len(party),'
    ' sum(sum(x["bag"]) for x in party), grid[0][1], sum(grid[1]), len(seen), sum(seen.values()),'
    " len(piles), sum(sum(x) for x in piles.values()), sum(sum(x) for x in grid + kept))"
)
FORMS = {
    "r": [
        *("boss", "focus", "party[0]", "party[{w} % len(party)]", "weaker({r}, {r})"),
        *('min(party, key=lambda x: x["hp"])', "({r} if {w} > 1 else {r})"),
    ],
    "w": [
        *("score", "turns", '{r}["hp"]', 'len({r}["bag"])', "hurt({r})", "grid[{w} % 2][0]"),
        *("({w} + {w})", "scored()[0]", 'seen.get({r}["name"], 0)', "({r} is {r})"),
        'sum(x["hp"] for x in party if x is not focus)',
    ],
}
STATEMENTS = [
    *("focus = {r}", '{r}["hp"] += {w}', '{r}["hp"] = {w}', "score += {w}", "hurt({r}, {w})"),
    *(
        'pack({r}["bag"], {w} + 0)',
        '{r}["bag"] += [d(2)]',
        '{r}["bag"] = [score]',
        "party.reverse()",
    ),
    *("grid[{w} % 2][{w} % 2] += 1", 'seen[{r}["name"]] = {w} + 0', "party[0] = {r}"),
    *('party.sort(key=lambda x: (x["hp"], x["name"]))', "focus, party[0] = party[0], focus"),
    'party = [x for x in party if x["hp"] > 1] + [boss]',
    'for x in party:\n    if x["hp"] > score:\n        x["hp"] -= 1',
    "for row in grid:\n    row[1] += score",
    'twin = dict(boss)\ntwin["hp"] += {w}\nscore += twin["hp"] - boss["hp"]',
    'if focus["bag"]:\n    score += len(focus["bag"]) * focus["bag"].pop()',
]
MAKING = [
    *('party.append({{"name": "new", "hp": {w} + 0, "bag": []}})', "party.append(dict({r}))"),
    *('focus = {{"name": "imp", "hp": d(2), "bag": [turns]}}', "party.insert(0, focus)"),
    *("grid.append([{w} + 0, d(2)])", "grid.append(grid[0])\ngrid.pop(1)", "grid.reverse()"),
    *('piles[{r}["name"]].append({w} + 0)', "piles[focus['name']] = [score] * d(2)"),
    *('score += sum(piles[{r}["name"]])', 'seen.update({{x["name"]: x["hp"] for x in party}})'),
    *("score += party.count({r})", "if len(party) > 1:\n    party.remove(party[-1])"),
    'piles["old"] = focus["bag"][:]\nold = focus["bag"]\nfocus["bag"] = [7]\nscore += sum(old)',
    'kept.append(boss["bag"])\nboss["bag"] = [d(2)]',
    'for _ in range(d(2)):\n    party.append({{"name": "twin", "hp": len(party), "bag": [1]}})',
]


def generate(seed, making=0):
    random = Random(seed)

    class Parts(dict):
        depth = 0

        def __missing__(self, kind):
            self.depth += 1
            text = random.choice(FORMS[kind][: 2 if self.depth > 2 else None]).format_map(self)
            self.depth -= 1
            return text

    forms = random.sample(STATEMENTS, 4 - making) + random.sample(MAKING, making)
    turn = "\n".join(form.format_map(Parts()) for form in random.sample(forms, 4))
    return {"functions": FUNCTIONS, "setup": SETUP, "turn": turn, "repeat": 2, "all": QUESTION}


@pytest.mark.parametrize("seed", range(4 * MORE))
def test_the_solver_gives_what_python_gives(seed):
    texts = generate(seed, making=seed % 4)
    rows = Rules(**texts).solved()["all"].rows
    exact = {key: Fraction(row.fraction) for key, row in rows.items()}
    assert exact == distribution_in_python(texts, {}), texts["turn"]
