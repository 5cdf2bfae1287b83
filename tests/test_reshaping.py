"""The passes that reshape lists, on generated games, against the solver with them switched off.

Each kind of game mixes lines that allow a pass with near misses that must stop it.
ODDSMITH_GAMES sets how many games of each kind are tried.
"""
# ruff: noqa: E501

import math
import os
import random
import re
from functools import partial

import pytest
from helpers import Rules

from oddsmith.errors import InputError
from oddsmith.exact.build import loops, statements, task
from oddsmith.ir.passes.editing import Reshaping

GAMES = int(os.environ.get("ODDSMITH_GAMES", "6"))

UNORDERED = (
    "sum(xs)|max(xs)|min(xs + [2])|len(xs)|sum(highest(xs, 2))|sum(lowest(xs + xs, 3))|"
    "xs.count(2)|(1 in xs)|all(v > 1 for v in xs)|len(set(xs))|matches(xs)[0]|sorted(xs)[1]|"
    "sum(sorted(xs)[-2:])|sum(sorted(xs)[:2])|sum(sorted(xs, reverse=True)[1:2])|"
    "sum(sorted(xs)[-3:-1])|sum(sorted(xs)[1:])|sum(v % 2 for v in xs if v > 1)|"
    "sum(6 // (v - 1) for v in xs)|sum(v > t for v in xs)|sum(xs[i] for i in range(len(xs)))|"
    "len(set([v % 2 for v in xs]))|sorted([v // 2 for v in xs])[1]"
)
ORDERED = (
    "xs[0]|xs[-1]|xs[t]|sum(xs[:2])|(xs == sorted(xs))|any(2 // (v - 1) == 2 for v in xs)|"
    "sum(i * xs[i] for i in range(len(xs)))|sum(xs[i] for i in range(2))|[v for v in xs][1]"
)
READ = f"<{UNORDERED}|{UNORDERED}|{ORDERED}>"
DRAW = "<dice(4, 3)|draw(4, {1: 2, 2: 1, 3: 3})|draw(4, [0, 1, 2, 3])|dice('4d3ro1')|dice(4, {1: 2, 3: 1})>"
PART = "<xs[:2]|xs[2:]|xs[1:3]|xs[::2]|xs[::-1][:2]|xs[1:][1:]|xs|xs[:t]|xs[5:]|xs[-1:]>"
OF_PART = (
    f"<sum({PART})|{PART}.count(1)|max({PART})|len(set({PART}))|{PART}[0]|xs[<0|3|-1|4>]|len(xs)|"
    "<sum|any|all|max>(xs[i] <==|!=|%> i for i in <range(4)|range(1, 3)|[2, 0]|[1, 1]|range(5)>)|"
    "sum(xs[i] == xs[i + 1] for i in range(3))|[xs[i] + i for i in range(4) if xs[i] != 1][-1]|"
    "max(sum(xs[2 * i:2 * i + 2]) for i in range(2))>"
)
COUNTED = (
    "<a.count(f)|b.count(f)|(f in a)|len([v for v in b if v == f])|a.count(f)|b.count(<f|1|t>)>"
)
FACES = "<range(1, 4)|range(1, 4)|[3, 1]|range(5)|[1, 2, 1]|range(t + 1)>"
POSITION = "<d(3) - 1|d(3) - 1|d(len(xs)) - 1|pick([1, 1, 1])|d(6) % 3|-d(3)|d(2)|d(4) - 1|d(4) % 3|t|binomial(2, 1/2)>"

# Each <a|b> is a choice. A kind has setup, turn and the value that is asked.
KINDS = {
    "built": (
        f"""
        xs = <[]|[2]|dice(2, 2)|[d(3) for _ in range(2)]>
        for i in range(<2|3>):
          <xs += [d(3)]|xs = [max(d(2), d(3))] + xs|xs += dice(d(2) - 1, 2)|xs += [len(xs) + d(2)]>
          <pass|pass|t += {READ}|if chance(1/3): break|ys = list(xs); t += ys[0]|xs = highest(xs, 2)>
        x = {READ} + 10 * {READ}
        """,
        "",
        "x, t",
    ),
    "looped": (
        """
        xs = <dice(3, 3)|[d(2), d(3), 2]|[1] * 3>
        x = 0
        """,
        """
        <for v in xs:|for v in list(xs):>
          <x += v|x = max(x, v)|x -= d(v)|x = v|x = 2 * x + v|if v == 2: break|_y = d(v); x += _y>
          <pass|pass|x += 1|x = min(x, 2)|t = t or v|if x > 2: t += v>
        for i in <range(3)|range(len(xs))|range(2)>:
          <if xs[i] == 1: xs[i] = d(3)|xs[i] = d(2)|x += xs[i]|xs[i] = min(3, xs[i] + chance(1/2))>
          <pass|pass|pass|x += i * xs[i]|t += xs[i] == 2|xs[i] = max(xs)|x += xs[i - 1]|if xs[i] == 2: break>
        <pass|pass|xs = [v if v != 2 else d(3) for v in xs]|xs = [xs[i] if chance(1/2) else 1 for i in range(3)]>
        """,
        f"x, t, {READ}",
    ),
    "flags": (
        "xs = <[0] * 3|[0, 1, 2]|dice(3, 2)>\nx = 0",
        f"""
        i = {POSITION}
        <pass|pass|pass|x += xs[i]|j = i; x += xs[j]|x += sum(xs)|if xs[i] == 1: xs[{POSITION}] = 0|i = 2 - i>
        <xs[i] += 1|xs[i] = 1|if xs[i] != 2: xs[i] += d(2)|xs[i] = turns|xs[i] = 2 // (xs[i] - 1)|xs[i] = xs[0] + 1>
        <pass|pass|pass|x += xs[i]|t = i|xs[{POSITION}] += 1|xs[0] += 1|if xs[i] == 1: xs[i] = 3; x += 1|xs[i - 1] = 0>
        """,
        f"<x|x|t|turns>, <{READ}|{READ}|xs[0]|xs[1] - xs[-1]>",
    ),
    "sliced": (
        f"xs = {DRAW}\n<pass|pass|pass|xs[1] = 2|if t == 1: xs = {DRAW}>\nx = {OF_PART}",
        f"<||x += {OF_PART}>",
        f"x, <t|{OF_PART}>",
    ),
    "dealt": (
        f"""
        xs = {DRAW}
        x = 0
        for <_ in [0]|_ in range(2)>: pass
        <for c in {PART}:|for i in <range(4)|[3, 1]|range(5)|[0, 0]>:\n          c = xs[<i|i|i|3 - i|0>]|for i in range(2):\n          c = sum(xs[2 * i:2 * i + 2])>
          <x = 2 * x + c % 2|x += c == 1|x += 2 // c|t = c|if c == 2: break>
          <pass|if c % 2: continue|if x: break>
          x += <1|c == 3|t>
        <pass|pass|for c in {PART}: x = 3 * x + (c == 3)|for _ in range(2):\n          for c in xs[3:]: x += c>
        """,
        "",
        f"x, <t|t|{OF_PART}>",
    ),
    "dealt by turn": (
        f"xs = <{DRAW}|dice(2, 3)|draw(2, [1, 2, 3])>\nx = 0",
        """
        <c = xs[turns]|c = xs[turns] % 2|c = xs[turns - 1]|c = xs[t]|c = xs[turns] + xs[0]>
        <x = 2 * x + c % 2|x += c == 3|t = c|if x: t += xs[turns] == 1>
        x += <c % 2|1>
        """,
        "x, <t|turns|t|xs[1]>",
    ),
    "counted": (
        f"""
        a = <dice(3, 3)|draw(3, {{1: 2, 2: 1, 3: 3}})|dice(t, 3)|dice(t - 2, 2)|dice('2d3ro1')>
        <pass|pass|pass|t += sum(a)>
        b = <dice(2, 4)|draw(2, [1, 1, 3])|dice(2, {{1: 2, 3: 1}})|list(a)>
        x = 0
        <pass|for f in {FACES}:\n          x = 2 * x + {COUNTED} - {COUNTED}\n          <pass|if {COUNTED}: break>>
        x += <0|0|sum(a)|<sum|max|any>({COUNTED} * {COUNTED} for f in {FACES})|<sum|all|min>({COUNTED} for f in <a|b>)>
        x += <0|0|0|a[0]|max(b)|[{COUNTED} + f for f in {FACES} if {COUNTED}][0]>
        """,
        "",
        "x, t",
    ),
    "named": (
        f"""
        n = <4|4|3 + (t == 1)>
        deck = <{{1: 2, 2: 1, 3: 3}}|{{0: 1, 1: 1, 2: 2, 3: 1, 4: 2}}>
        xs = <deal(n, deck)|draw(n, deck)|dice(n, 3)|[d(2) for _ in range(n)]>
        <pass|pass|xs.sort()|xs = xs[1:]|if t == 1: xs = [1, 2, 3]>
        ys = <{PART}|{PART} + {PART}|[v % 2 for v in {PART}]|[v for v in xs if v > 1]|sorted({PART}, reverse=True)|[6 // v for v in xs]>
        <pass|pass|t = d(2)|zs = deal(2, deck); t = sum(zs)|xs[0] = 3|n = t>
        x = 0
        for c in <ys|ys|{PART}>:
          r = <c % 2|c // 2|c|6 // c>
          <x += r|if r: x += c % 2|x -= r * t|if c > 1: t += 1|x += x|if x: x += 1>
          <pass|pass|if r == 1: r = 3|x += r > 0|t = r|x += d(2)>
        x += <0|len(ys)|sum(v % 2 for v in ys)|sum({{1: 5, 2: 5, 3: 7, 4: 0}}[v] for v in {PART})|sum(ys.count(v) for v in ys)|ys[<0|1>]|xs[t] % 2>
        """,
        "<|||x += sum(v % 2 for v in ys); ys = [v + t for v in ys]>",
        "x, <t|t|deck[1]|n|len(ys)>",
    ),
    "cursor": (
        f"""
        xs = {DRAW}
        i = <0|0|1|-1|t>
        x = 0
        <pass|pass|pass|x = xs[i]; i += 1|x = xs[0]>
        <for _ in range(<3|5>):|while x in (0, 1, 2):|for i in <range(1, 4)|range(3)|[0, 0, 2]|[2, 1]>:>
          <x += xs[i]|x += xs[i] == xs[i <+|-> 1]|if xs[i] % 2: x += xs[i + 1]|x += xs[2 * i] % 2|t = xs[i] + xs[0]>
          <i += 1|i += 1|i += 2|x += 1|x += 1; i += t|x += 1; i -= 1>
        """,
        "<||x += xs[i]; i += 1>",
        "x, <t|t|i|xs[3]>",
    ),
    "scanned": (
        f"""
        xs = {DRAW}
        ys = <dice(2, 2)|dice(3, 2)>
        x = <xs.index(<1|3>)|sum(a == b for a, b in zip(xs, <ys|xs[1:]>))|sum(xs[:t + 1])|xs[t:].count(1)|sum(xs[i] != xs[i - 1] for i in range(<1|0>, 4))|sum(i == c for i, c in enumerate(xs))|sum(xs[t::-1])>
        <pass|pass|pass|x += sum(min(a, b) for a, b in zip([xs.count(f) for f in range(3)], [ys.count(f) for f in range(<3|2>)]))>
        """,
        "",
        "x, t",
    ),
    "popped": (
        f"""
        _xs = {DRAW}
        x = <0|_xs.pop()|_xs.pop(0)>
        <for _ in range(<2|3|4>):|while len(_xs) > t:>
          <x = 2 * x + _xs.pop() % 2|if _xs.pop() == 1: break|x += _xs.pop(0)|x += _xs[-1]; _xs.pop()>
        x += <0|len(_xs)|sum(_xs)>
        """,
        "",
        "x, t",
    ),
    "ranked": (
        """
        a = <sorted(dice(3, 3), reverse=True)|highest(dice(3, 3), 2)|sorted(draw(3, {1: 2, 2: 1, 3: 3}))|lowest(dice(3, {3: 1, 1: 2}), 2)|sorted(dice(t, 3))>
        b = dice(<2|3>, 3)
        <b.sort()|b = highest(b, 2)|b.sort(reverse=True)|pass>
        x = <0|sum(v > w for v, w in zip(a, b))|0|a[0]>
        <for v, w in zip(a, b):|for i in range(<2|3|1, 2>):\n          v, w = a[i], b[<i|i|1 - i>]>
          <x += v > w|x = 2 * x + v - w|if v == w: break|x += 2 // (v - w)>
          x += <0|1|t>
        """,
        "",
        "x, t",
    ),
    "packs": (
        "xs = <[0] * 3|[0, 1, 2]|[0] * 4>\nx = 0",
        """
        for c in <draw(2, [0, 1, 2])|draw(2, [0, 1, 2])|dice(2, [0, 1, 2])|draw(2, [0, 1, 2, 0, 1, 2])|draw(2, [0, 1, -2])>:
          <xs[c] = 1|xs[c] += 1|if xs[c] == 0: x += 1; xs[c] = d(2)|xs[c] = sum(xs)|x += xs[c - 1]>
          <pass|x += xs[c]|if x: break|t = c|xs = [0, 1, 1]|xs[0] += 1>
        """,
        f"x, t, {READ}",
    ),
    "tallied": (
        "xs = <[0] * 3|[-1, 0, 4]>\nx = 0",
        """
        i = d(3) - 1
        <pass|if xs[i]: x += 1|if xs[i] == 1: x += 1|x += not xs[i]|x += xs[i]|t = xs[i] or 1>
        xs[i] += <1|1|2|-1>
        <pass|pass|xs[0] += 1|xs[i] += 1|xs[i] = 0|xs[i] = xs[0] + 1>
        """,
        "x, t, <(min(xs) > 0)|all(xs)|(0 in xs)|xs.count(1)|(max(xs) > 1)|(xs[0] == t)|max(xs)|sum(xs)>",
    ),
    "shuffled": (
        """
        _deck = <[1, 1, 2, 3, 3]|list(range(5))|[1, 2, 3, t]>
        shuffle(_deck)
        a = [_deck.pop() for _ in range(2)]
        <pass|pass|pass|t = _deck.pop()|_deck.remove(1)|t += len(_deck)>
        b = [_deck.pop() for _ in range(<2|3|t|4>)]
        x = <sum(c % 2 for c in a + b)|a[0] + sum(b)|(a + b).count(1)> + 9 * <a.count(3)|b[0]|sum(_deck)>
        """,
        "",
        "x, t",
    ),
    "bred": (
        "n = <d(9)|d(9) - 2>\nx = 0",
        "n = <sum(dice(n, [0, 1, 2]))|sum(v > 1 for v in dice(n, 3))|sum(dice(n, [-1, 1]))>\nx = n % 4",
        "x, <t|turns|n>",
    ),
    "rolled": (
        """
        n = <d(12)|d(12) - 3|sum(dice(3, 4))>
        x = <0|t>
        <for i in range(n): x <+=|-=|*=> <d(3)|d(3) == 1|d(2) + i|d(t + 1)|binomial(2, 1/3)>|x += sum(dice(n, <3|[-2, 0, 1]|{2: 1, 3: 4}|t + 1>))|x -= sum(v == 1 for v in dice(n, 3))|x += sum(d(2) for v in dice(min(n, 4), 3) if v > 1)>
        """,
        "",
        "x, <t|n|0>",
    ),
}


def chosen(text, rng, share):
    """Near misses are listed last, and some games are kept clear of them."""

    def choice(match):
        options = match[1].split("|")
        return rng.choice(options[: math.ceil(len(options) * share)])

    while (less := re.sub("<([^<>]*)>", choice, text)) != text:
        text = less
    return text.replace("≻", ">")


def generated(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    share = (0.45, 0.7, 1)[seed % 3]
    setup, turn, value = (chosen(text.replace(" > ", " ≻ "), rng, share) for text in KINDS[kind])
    setup, turn = (re.sub("(?m)^ {8}", "", text) for text in (setup, turn))
    asked = rng.choice(["", "", ", given=x > 1", ", by=[t == 1]"])
    rules = {"setup": f"t = d(2)\n{setup}", "q": f"distribution({value}{asked})"}
    if turn:
        rules |= {"turn": turn, "repeat": 2 + (kind == "dealt by turn")}
        rules["until"] = rng.choice(["", "x > 2"])
    return rules


def answer(rules):
    """Errors count by their total chance: which of two comes first may depend on the order."""
    exact = rules.solved()["q"]
    rows = {key: row.fraction or pytest.approx(row.value) for key, row in exact.rows.items()}
    return exact.method, rows, "An error" in exact.note


@pytest.mark.parametrize("kind", KINDS)
def test_reshaping_changes_no_answer(kind, monkeypatch):
    reshape, changed = task.reshape, []

    def noted(game, context):
        changed.append((reshaped := reshape(game, context)) != game)
        return reshaped

    monkeypatch.setattr(task, "Reshaping", partial(Reshaping, few=0))
    for seed in range(GAMES):
        texts = generated(kind, seed)
        try:
            rules = Rules(**texts)
        except InputError:
            continue
        with monkeypatch.context() as plain:
            plain.setattr(task, "reshape", lambda game, context: game)
            plain.setattr(loops, "_MOST_BULK_PASSES", 0)
            plain.setattr(statements, "FEWEST_SIZES", 1000)
            expected = answer(rules)
        monkeypatch.setattr(task, "reshape", noted)
        assert answer(rules) == expected, "\n".join(f"{k}:\n{v}" for k, v in texts.items())
    assert len(changed) >= GAMES / 2
    assert any(changed) or kind == "bred"  # The builder takes that kind apart, and no pass.
