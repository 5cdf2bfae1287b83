"""Any input gives an Experiment that can be played, or an error that says where.

ODDSMITH_FUZZ_CASES sets the number of cases of each kind. A case depends only on its number.
"""

import copy
import json
import os
import random
import re
import textwrap
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from oddsmith.errors import GameError, OddsmithError
from oddsmith.experiment.document import from_document, to_document
from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.project import Project
from oddsmith.frontend.syntax import Code
from oddsmith.ir.interpreter import Interpreter
from oddsmith.ir.passes.playing import at_random
from oddsmith.simulate.stream import open_stream

CASES = int(os.environ.get("ODDSMITH_FUZZ_CASES", "200"))
BUNDLED = sorted((Path(__file__).parent.parent / "config").glob("*/*.yaml"))
LIMITS = {"turns": 30, "loop_steps": 500, "constant_steps": 2000, "list_length": 200, "points": 50}
SCRAPS = [
    *"\t\n\r\0\x0c\x85\xa0\u2028\ufeff:,-#&*!|>'\"%@`?[]{}()=.\\/é0_",
    *("\n  ", ": ", "- ", "---\n", "&a ", "*a", "<<: ", "!!str ", "%YAML 1.1\n---\n", "~", "null"),
    *("1e400", "-1", "0.5", "9" * 30, '"\\ud800"', '"\\U99999999"', "true", "[]", "{}", "turns"),
    *("\nextends: game\n", "\nrng: numpy-legacy\n", "\nuntil: 0\n", "{from: 1, to: 3}", "[[1]]"),
]
JSON_SCRAPS = [None, True, -1, 0, 2**70, 0.5, float("nan"), "", "x", "\ud800", "1\0", [], {}, [[]]]
JSON_SCRAPS += [{"fraction": "4/2"}, {"table": [[[1], 2]]}, {"table": []}, ["unknown"], ["label"]]
JSON_SCRAPS += [["fraction"], ["list", ["whole"]], ["table", ["whole"], ["list", ["label"]]]]
NOTATION = [*"dD0126+-*()!% ", "d6", "2d6", "dF", "{n}", "{x}", "{", "kh", "dl", "ro", "rr", "<="]
NOTATION += [">", "k", "r", "!!", "9" * 25, "d20", "3d{n}", "kl2", "ro1", "rr>=3"]
# A capital letter stands for: Whole, Boolean, Fraction, List, Text, Statement.
GRAMMAR = {
    "W": "x;y;n;turns;0;1;2;6;-1;d(6);2**62;W + W;W - W;W * W;(W // W);(W % W);(W ** W);d(W);d(L);"
    "pick(L);sum(L);len(L);max(L);min(W, W);abs(W);L[W];t[W];t.get(W, W);L.count(W);round(F);"
    "round(W, W);(W if B else W);(W or W);f(W);f(W, b=W);comb(W, W);factorial(W);len(set(L));"
    "d({1: W, 2: W});roll('{x}d{n}!');sum(W for i in L if B);max(i * W for i in L);B;d(t)",
    "B": "flag;true;False;chance(p);chance(F);(W < W);(W <= W < F);(not B);(B and B);(B or B);"
    "(W in L);(W not in t);(T == T);(L == L);any(B for i in L);all(L);(T in names)",
    "F": "p;0.5;1.0;1e-3;(W / W);(F * W);(F + F);(F ** W);(-F);round(F, W);W",
    "L": "xs;faces;[];[W];[W, W];(W, W);dice(2, 6);dice(W, W);draw(W, L);draw(W, t);range(W);"
    "range(W, W, W);(L + L);(L * W);L[W:];L[::W];sorted(L);highest(L, W);lowest(L, W);matches(L);"
    "[W for i in L];[i + j for i in L for j in L if B];rows[W];list(t);dice('3d6!kh2');"
    "(L if B else L)",
    "T": "s;'a';'b';d(names);names[W];(T if B else T);max(T, T)",
    "S": "x = W;y += W;flag = B;s = T;xs[W] = W;xs = L;z = L;_q = F;x, y = W, W;x, y = L;pass;"
    "x, s = W, T;x = y = W;xs[W] *= W;'note';if B:>;if B:>else:>;if B:>elif B:>;for i in L:>;"
    "while B:>;for x in L:>;for i in L:>  if B: break;while B:>  continue",
}
RULES = {symbol: options.split(";") for symbol, options in GRAMMAR.items()}


def grow(rng, template, depth):
    def expand(found):
        if found[0] == ":>":
            body = "\n".join(grow(rng, "S", depth - 1) for _ in range(rng.randint(1, 2)))
            return f":\n{textwrap.indent(body, '  ')}\n"
        symbol = found[0] if found[0] == "S" or rng.random() > 0.02 else rng.choice("WBFLT")
        options = RULES[symbol] if depth > 0 and rng.random() > 0.3 else RULES[symbol][:3]
        return grow(rng, rng.choice(options), depth - 1)

    return re.sub(r"\b[WBFLTS]\b|:>", expand, template)


def game_file(functions="", setup="", turn="pass", question="mean(x)"):
    start = "x = d(3)\ny = 1\nflag = False\ns = d(['a', 'b'])\nxs = [1, 2]\n"
    blocks = {"functions": functions, "setup": start + setup, "turn": turn}
    return (
        "params: {n: 3, p: 0.25, faces: [1, 1, 2], t: {1: 2, 2: 1}, names: [a, b], "
        "rows: [[1], [2, 3]]}\nsweep: {n: [0, 2]}\nrepeat: n\n"
        + "".join(f"{key}: |\n{textwrap.indent(code, '  ')}\n" for key, code in blocks.items())
        + f"questions:\n  q: {json.dumps(question)}\n"
    )


def generated(rng):
    function = grow(rng, "def f(x, b=2):\n  y = b\n  if x > 1: return y\n  return W", 1)
    question = rng.choice(["mean(x)"] * 4 + ["mean(F, given=B)", "distribution(W, by=T)"])
    return game_file(function, grow(rng, "S", 3), grow(rng, "S\nS", 3), grow(rng, question, 1))


def mutated(rng):
    text = rng.choice(BUNDLED).read_text("utf-8") if rng.random() < 0.7 else generated(rng)
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(pieces))
        new = rng.choice([[], [rng.choice(SCRAPS)], [rng.choice(pieces)]])
        pieces[at : at + rng.choice([0, 1, 1, 3])] = new
    return "".join(pieces)


def with_notation(rng):
    pieces = [rng.choice(["2d6", "{n}d4", "d{x}", ""]), *rng.choices(NOTATION, k=rng.randint(1, 4))]
    return game_file(turn=rng.choice(["y = roll('%s')", "y = len(dice('%s'))"]) % "".join(pieces))


def outcomes(experiment, point):
    played = []
    program, stream = at_random(experiment.game(point).program), open_stream(experiment.rng, 1)
    with suppress(GameError):
        interpreter = Interpreter(program, point, experiment.limits, stream)
        played.extend(interpreter.play(trial) for trial in range(2))
    return played


def exercise(experiment):
    """Play it, store it, and check that its canonical text is the same game."""
    rules = experiment.canonical_rules
    codes = {name: Code(text) for name, text in rules.items()}
    again = replace(experiment, text=replace(experiment.text, rules=codes))
    assert again.canonical_rules == rules
    for point in experiment.points[:2]:
        assert recipe_of(again, point).key == recipe_of(experiment, point).key
        assert outcomes(again, point) == outcomes(experiment, point)
    data = json.loads(json.dumps(to_document(experiment)))
    assert to_document(from_document(data, "e.json")) == data


def run_cases(make, read):
    accepted = 0
    for number in range(CASES):
        case = make(random.Random(number))
        try:
            try:
                experiment = read(case)
            except OddsmithError as error:
                assert re.match(r"\S*(game\.yaml:\d+|e\.json): ", str(error))
                continue
            exercise(experiment)
            accepted += 1
        except Exception as error:
            error.add_note(f"case {number}:\n{case}")
            raise
    assert accepted > CASES // 50, "too few cases are valid to test what follows the checks"


@pytest.mark.parametrize("make", [generated, mutated, with_notation])
def test_experiment_files(make, tmp_path):
    project, path = Project(tmp_path, {"limits": LIMITS}), tmp_path / "game.yaml"

    def read(text):
        path.write_bytes(text.encode())
        return project.load(str(path))

    run_cases(make, read)


def test_stored_documents(tmp_path):
    project = Project(tmp_path)
    documents = [to_document(project.load(str(path))) for path in BUNDLED]
    small = Project(tmp_path, {"limits": LIMITS | {"turns": 100}}).limits

    def damaged(rng):
        holder = parent = [copy.deepcopy(rng.choice(documents))]
        key = 0
        while isinstance(part := parent[key], dict | list) and part and rng.random() < 0.9:
            parent = part
            key = rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if parent is not holder and rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = rng.choice(JSON_SCRAPS)
        return holder[0]

    run_cases(damaged, lambda data: from_document(data, "e.json", small))
