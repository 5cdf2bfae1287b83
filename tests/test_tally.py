"""Tallies in arrays against the same questions in plain Python, one trial at a time."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from helpers import Rules

from oddsmith.errors import GameError
from oddsmith.ir.batch import Batch
from oddsmith.limits import Limits
from oddsmith.questions.outcomes import OutcomeReader, OutcomeRows
from oddsmith.questions.tally import Pairs, Sample, pairs_of
from oddsmith.questions.vectorize import BailOut, VectorEvaluator

SETUP = (
    'a = d(6)\nb = d(6)\nxs = [d(6), d(6), d(6)]\nok = chance(1/2)\nhue = "red" if ok else "tan"'
)
LABELS = ["red", "tan"]
ENDS = [-(2**63), 2**63 - 1, 2**62, -(2**31), 2**44, -(2**22), -1, 0, 1]


def batch_of(seed, size, length=60):
    """Values within ±size, or with no size, those at which machine integers turn over."""
    rng = np.random.default_rng(seed)
    numbers = rng.integers(-size, size + 1, (5, length)) if size else rng.choice(ENDS, (5, length))
    state = [*numbers, *rng.integers(0, 2, (2, length))]
    return Batch(range(100, 100 + length), np.zeros(length, np.int64), state, LABELS)


def reader_for(question, limits=None):
    game = Rules(setup=SETUP, q=question, limits=limits).game
    assert list(game.program.columns) == ["a", "b", "xs_0", "xs_1", "xs_2", "ok", "hue"]
    question = game.questions["q"]
    return question, OutcomeReader(question, game.program, {}, limits or Limits())


def read(reader, batch):
    return reader.read(OutcomeRows(batch, reader.columns), 1)


def in_python(text, batch):
    """The expression's value in each trial. A division gives a Fraction, as in a question."""
    code = compile(text.replace(" / ", " * ONE / "), "", "eval")
    names = dict(ONE=Fraction(1), comb=math.comb, highest=lambda xs, n: sorted(xs)[::-1][:n])
    names |= dict(floor=math.floor, ceil=math.ceil, gcd=math.gcd, prod=math.prod)
    for a, b, *xs, ok, hue in np.transpose(batch.state).tolist():
        yield eval(code, names | dict(a=a, b=b, xs=xs, ok=bool(ok), hue=LABELS[hue]))


def number(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "a", "b", "xs[1]", "ok", "(a * 0)", "3", "(-7)", "10 ** 19"])
    x, y, test = (
        number(rng, depth - 1),
        number(rng, rng.randrange(depth)),
        condition(rng, depth - 1),
    )
    form = rng.choice(
        [
            *(f"{x} {sign} {y}" for sign in "+-**"),
            *(f"{x} {sign} {y} if {y} != 0 else 1" for sign in ("/", "//", "%")),
            *(f"{x} {sign} {c}" for sign in ("/", "//", "%") for c in [rng.choice([-4, 10, 997])]),
            *(f"{name}({x}, {y})" for name in ("min", "max")),
            *(f"{name}({x})" for name in ("abs", "round")),
            *(f"int({x}) {sign} floor({y})" for sign in "&|^"),
            f"ceil({x}) {rng.choice(['<<', '>>'])} {rng.choice(['3', '70', 'b % 5'])}",
            f"gcd(a, int({x})) + prod(xs) + (xs + [a]).index(a)",
            f"sum(i * u * v for i, (u, v) in enumerate(zip(xs, reversed(xs)))) + {x}",
            f"{x} ** 2",
            f"{x} / (131 + b % 2)",
            f"{x} if {test} else {y}",
            f"round({x} / 2)",
            f"sum(v * {x} for v in xs if v > b)",
            f"max(v - {x} for v in xs[1:] + [a])",
            f"sum(highest(xs, 2)) + {x}",
            f"[5, -1, 8][round({x}) % 3]",
            f"xs[a % 3] + comb(b % 9, 2) + {x}",
            f"len([v for v in xs if v > {x}])",
        ]
    )
    return f"({form})"


def condition(rng, depth):
    if not depth:
        return rng.choice(["ok", "(hue == 'red')", "(hue != 'tan')", "(a > b)", "(a in xs)"])
    x, y, test = number(rng, depth), number(rng, 0), condition(rng, depth - 1)
    forms = [f"{x} {relation} {y}" for relation in ("<", "<=", "==", "!=", ">", ">=")]
    forms += [f"{test} and {x} > 0", f"not {test} or {x} < 0", "b != 0 and a % b == 0"]
    forms += [f"{name}(v > {x} for v in xs if v != a)" for name in ("any", "all")]
    return f"({rng.choice(forms)})"


@pytest.mark.parametrize("seed", range(80))
def test_generated_questions_are_tallied_as_python_would(seed):
    rng = random.Random(seed)
    value, given = number(rng, rng.randint(1, 3)), condition(rng, rng.randint(0, 1))
    by = rng.choice(["ok", "hue", "(a % 3)", "('x' if a > b else hue)", "(a % 4 / (1 + b % 2))"])
    question, _ = reader_for(text := f"std({value}, given={given}, by={by})")
    listing, _ = reader_for(f"distribution({value}, by={by})")
    for size, length in ((1, 100), (10**9, 60), (2**62, 40), (0, 40), (5, 1)):
        batch, expected = batch_of(seed, size, length), defaultdict(list)
        for matches, group, x in in_python(f"{given}, {by}, {value}", batch):
            if matches:
                expected[group,].append(x)
        in_units = {g: [x * question.unit // 1 for x in xs] for g, xs in expected.items()}
        assert question.tally(readings := read(reader_for(text)[1], batch)) == {
            group: Sample(
                len(xs), [sum(x**k for x in xs) for k in (1, 2, 3, 4)], (min(xs), max(xs))
            )
            for group, xs in in_units.items()
        }, (value, given, by)
        assert {group: sample.counts for group, sample in listing.tally(readings).items()} == {
            group: Counter((x,) for x in xs) for group, xs in expected.items()
        }


@pytest.mark.parametrize(
    "value", ["a", "a * b", "a / 6", "a / 997", "a / (131 + b % 3)", "a / (abs(b) + 1)", "7"]
)
@pytest.mark.parametrize("size", [1, 10**9, 0])
def test_pairs_are_summed_as_python_would(value, size):
    question, reader = reader_for(f"mean({value}, given=ok)")
    batches = batch_of(1, size, 200), batch_of(2, size, 200)
    sides = (in_python(f"ok, ({value}) * {question.unit} // 1", batch) for batch in batches)
    both = [(x, y) for (here, x), (there, y) in zip(*sides, strict=True) if here and there]
    assert both
    assert pairs_of(*(read(reader, batch) for batch in batches), question.unit) == Pairs(
        len(both), *map(sum, zip(*((x, y, x * y) for x, y in both), strict=True))
    )


@pytest.mark.parametrize("end", [-(2**63) + 1, 2**63 - 1, 2**44 - 1, -(2**22)])
def test_a_full_batch_of_extreme_values_does_not_overflow(end):
    length = 1 << 18
    batch = batch_of(0, 1, length)
    batch.state[0][:], batch.state[0][0] = end, 0
    question, reader = reader_for("std(a)")
    sums = question.tally(read(reader, batch))[()].sums
    assert sums == [(length - 1) * end**k for k in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "mean(a * b - max(a, b), given=a % 7 == 0 or hue == 'red', by=b % 10)",
        "mean(a / b, given=b != 0)",
        "mean(gcd(a, b) + (a & b | a >> 3) + prod(xs) + int(a / 3))",
        "probability(all(u < v for u, v in zip(xs, xs[1:])))",
        "probability(b != 0 and (a / b) ** 2 < 0.5)",
        "std(sum(highest(xs, 2)) - min(xs) + xs.count(a))",
        "distribution({0: 'even', 1: 'odd'}[a % 2], a in [1, 2, 3])",
    ],
)
def test_everyday_questions_are_not_interpreted_trial_by_trial(text, monkeypatch):
    monkeypatch.delattr(OutcomeReader, "_interpreted")
    question, reader = reader_for(text)
    assert question.tally(read(reader, batch_of(0, 10**9)))


@pytest.mark.parametrize(
    "value",
    [
        "len(xs) + xs.count(2) + len([x for x in xs if x > 1])",
        "xs[-1] * 10 + xs[len(xs) // 2] + [x for x in xs if x][0] if any(xs) else 0",
        "max(x / 2 for x in xs if x) - min(xs) if sum(xs) else all(x < 0 for x in xs)",
    ],
)
def test_lists_that_differ_in_length_are_tallied_all_at_once(value, monkeypatch):
    monkeypatch.delattr(OutcomeReader, "_interpreted")
    rules = Rules(setup="xs = [d(4) - 1 for _ in range(d(5) - 1)]", q=f"distribution({value})")
    rows = np.array(rules.interpreted(1, 50))
    question = rules.game.questions["q"]
    reader = OutcomeReader(question, rules.game.program, {}, Limits())
    found = question.tally(read(reader, Batch(range(50), rows[:, 0], list(rows.T[1:]), [])))
    lists = (row[1 : 1 + row[-1]] for row in rows.tolist())
    assert found[()].counts == Counter((eval(value, {"xs": xs}),) for xs in lists)


@pytest.mark.parametrize("size", [2, 50])
@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        ("mean(a / b)", {}, "division by zero"),
        ("mean(a, given=ok and a % b == 0)", {}, "division by zero"),
        ("mean(a if ok else 1 // 0)", {}, "division by zero"),
        ("mean(xs[a * 2])", {}, "out of range"),
        ("mean(2 ** a)", {}, "negative power"),
        ("mean({0: 1}[a])", {}, "no key"),
        ("mean(max(v for v in xs if v > a))", {}, "empty list"),
        ("mean((a * 10**6) ** 8)", {"digits": 40}, "limits.digits"),
        ("mean(sum(a * i for i in range(90)))", {"constant_steps": 100}, "limits.constant_steps"),
        ("mean(len([a + i for i in range(9) for v in xs]))", {"list_length": 20}, "list_length"),
    ],
)
def test_errors_are_the_interpreters(text, limits, message, size, monkeypatch):
    def bail_out(*args):
        raise BailOut

    errors, batch = [], batch_of(3, size, 1000)
    for _ in range(2):
        with pytest.raises(GameError, match=rf"{message}.*seed 1, trial \d+") as raised:
            read(reader_for(text, replace(Limits(), **limits))[1], batch)
        errors.append(str(raised.value))
        monkeypatch.setattr(VectorEvaluator, "vector", bail_out)
    assert errors[0] == errors[1]
    if text == "mean(a / b)":
        assert f"trial {100 + batch.state[1].tolist().index(0)}." in errors[0]


@pytest.mark.parametrize(
    ("low", "width", "length"),
    [(-3, 7, 500), (2**15 - 9, 9, 700), (1 - 2**15, 200, 60), (-90, 181, 2**18), (0, 182, 300_000)],
)
def test_columns_of_16_bits_give_the_rows_that_words_give(low, width, length):
    words = np.random.default_rng(1).integers(low, low + width, (2, length))
    rows = OutcomeRows(Batch(range(length), words[0], list(words.astype(np.int16)), []), (0, 1))
    assert all(column.dtype == np.int64 for column in rows.columns)
    assert (rows.merged is None) == (length == 60)
    which = rows.merged.which if rows.merged else np.arange(length)
    assert which.dtype == np.int64 and np.array_equal(np.array(rows.columns)[:, which], words)
