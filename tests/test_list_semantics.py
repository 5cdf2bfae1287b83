"""Lists that change: each case gives Python's answer, a refusal, or a warning of the copy."""

import json
from dataclasses import replace
from fractions import Fraction
from textwrap import dedent

import pytest
from generated import PARAMS, generate, play_in_python
from helpers import Rules

from oddsmith.errors import InputError
from oddsmith.experiment.document import from_document, to_document
from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.project import Project
from oddsmith.questions.game import check_game
from oddsmith.simulate.stream import TrialStream

FUNCTIONS = """\
def bump(items):
    items[0] += 1
    return items
def same(items):
    return items
def tally(items):
    found = 0
    for v in items:
        items[2] = 4
        found += v
    return found
def first_of(a, b):
    a[0] = 9
    return b[0]
def through(items):
    return bump(items)[0]
"""
START = "total = 0\nxs = [1, 1, 1]\n"
SEEN = "for v in xs:\n  xs[2] = 4\n  total += v"

LIVE = [
    SEEN,
    "for v in xs:\n  xs[-1] += v\n  total += v",
    "for v in xs:\n  xs[1], xs[2] = 5, v\n  total += v",
    "for v in xs:\n  if len(xs) < 6:\n    xs += [v + 1]\n  total += v",
    "for v in xs:\n  xs *= 0\n  total += v",
    "for v in xs:\n  xs[2] += 3\n  xs = [7, 7, 7]\n  xs[1] = 9\n  total += v",
    "for v in xs:\n  if total == 1:\n    xs = [0, 0, 0]\n  xs[2] += 3\n  total += v",
    "for v in xs:\n  for w in xs:\n    xs[2] += 1\n    total += v * w",
    "for v in xs:\n  total += v\n  if v == 1:\n    xs[1] = 3\n    continue\n  break",
    "for xs[2] in xs:\n  xs[1] = 5\n  total += xs[2]",
    "ys = []\nfor v in xs:\n  xs[2] = 4\n  ys += [v]\ntotal = sum(ys)",
    "total = tally(list(xs))",
]
UNCHANGED = [
    "for v in xs:\n  xs = [5, 5, 5]\n  total += v",
    "for v in xs:\n  xs = xs + [5]\n  total += v",
    "for v in xs:\n  xs = [5, 5, 5]\n  xs[2] = 4\n  total += v",
    "for v in list(xs):\n  xs[2] = 4\n  total += v",
    "for v in xs[:]:\n  xs[2] = 4\n  total += v",
    "for v in [x for x in xs]:\n  xs[2] = 4\n  total += v",
    "for i in range(len(xs)):\n  xs[2] = 4\n  total += xs[i]",
    "for v in xs:\n  total += v\n  if total == 2:\n    xs[2] = 4\n    break",
    "for v in (v + 1 for v in xs):\n  total += v",
    "ys = list(xs)\nys[0] = 5\ntotal = sum(xs)",
    "ys = xs\nys = [0, 0]\nys[0] = 5\ntotal = sum(xs)",
    "xs = bump(xs)\ntotal = sum(xs)",
    "ys = [2, 2, 2]\nxs, ys = ys, xs\nxs[0] = 5\ntotal = sum(ys)",
    "for i in range(3):\n  _old = xs\n  xs = [0, 0, 0]\n  xs[i] = _old[0] + 1\ntotal = sum(xs)",
    "a = total\na += 1\ntotal += a",
    "ys = row\nys[0] = 5\ntotal = sum(ys)",
    "ys = grid[0]\nzs = grid[1]\nys[0] = 5\ntotal = sum(zs)",
]
COPIED = [
    "ys = xs\nys[0] = 5\ntotal = sum(xs)",
    "ys = xs\nxs[0] = 5\ntotal = sum(ys)",
    "ys = xs\nys += [5]\ntotal = sum(xs)",
    "ys = zs = [0, 0]\nys[0] = 5\ntotal = sum(zs)",
    "ys = xs if total == 0 else [0, 0, 0]\nys[0] = 5\ntotal = sum(xs)",
    "ys = xs\nfor v in xs:\n  ys[2] = 4\n  total += v",
    "for v in same(xs):\n  xs[2] = 4\n  total += v",
    "ys = same(xs)\nys[0] = 5\ntotal = sum(xs)",
    "bump(xs)\ntotal = sum(xs)",
    "total = through(items=xs)\ntotal = sum(xs)",
    "for v in xs:\n  total += v + bump(xs)[0]",
    "total = first_of([1], [1])\n_ys = [1]\ntotal = first_of(_ys, _ys)",
    "ys = row\nys[0] = 5\ntotal = sum(row)",
    "ys = grid[0]\nys[0] = 5\ntotal = grid[0][0]",
    "ys = grid[0]\nzs = grid[0]\nys[0] = 5\ntotal = sum(zs)",
    "for ys in grid:\n  ys[0] = 0\ntotal = sum(sum(r) for r in grid)",
    "ys, zs, us = grid\nys[0] = 0\ntotal = grid[0][0]",
    't = {"a": [1, 2]}\nys = t["a"]\nys[0] = 5\ntotal = t["a"][0]',
    "rows = [[1], [2]]\nys = rows[:1][0]\nys[0] = 5\ntotal = rows[0][0]",
]


def rules(setup, **more):
    return Rules(PARAMS, functions=FUNCTIONS, setup=START + setup, **more)


def in_python(setup):
    names = {"row": list(PARAMS["row"]), "grid": list(map(list, PARAMS["grid"]))}
    exec(FUNCTIONS + START + setup, names)
    return names["total"]


@pytest.mark.parametrize("setup", LIVE + UNCHANGED)
def test_a_loop_over_a_list_means_what_it_does_in_python(setup):
    game = rules(setup, q="mean(total)")
    assert game.interpreted(0, 1)[0][1] == in_python(setup)
    assert Fraction(game.solved()["q"].rows[()].fraction) == in_python(setup)
    assert not game.game.warnings
    assert ("language" in game.recipe.identity) == (setup in LIVE)


@pytest.mark.parametrize("setup", COPIED)
def test_a_copy_that_gives_another_result_than_python_gets_a_warning(setup):
    game = rules(setup)
    assert game.interpreted(0, 1)[0][1] != in_python(setup)
    (message,) = game.game.warnings.values()
    assert "copies it" in message and "list(...)" in message
    assert "language" not in game.recipe.identity


def test_a_copy_made_in_one_turn_is_followed_into_the_next():
    game = rules("ys = [0, 0, 0]", turn="xs[0] += 1\nys = xs", repeat=2)
    assert not game.game.warnings  # ys is assigned again before anything reads it
    game = rules("ys = [0, 0, 0]", turn="xs[0] += 1\ntotal += ys[0]\nys = xs", repeat=2)
    ((place, message),) = game.game.warnings.items()
    assert place.text == "xs[0] += 1" and "'ys'" in message


@pytest.mark.parametrize(
    ("setup", "says"),
    [
        ("for v in (x for x in xs):\n  xs[2] = 4", "square brackets"),
        ("for v in (x + total for x in xs):\n  total += v", "square brackets"),
        ("for v in (xs if total else [1]):\n  xs[2] = 4", "list(...)"),
    ],
)
def test_other_changes_are_refused(setup, says):
    with pytest.raises(InputError) as caught:
        rules(setup)
    assert says in str(caught.value)


def test_a_list_built_in_such_a_loop_is_still_state():
    game = rules("ys = []\nfor v in xs:\n  xs[2] = 4\n  ys += [v]")
    assert game.interpreted(0, 1) == [[0, 0, 1, 1, 4, 1, 1, 4]]


@pytest.mark.parametrize("seed", range(40))
def test_generated_loops_mean_what_python_means(seed):
    texts = generate(seed, size=2, draws=6, turns=3, live_loops=True)
    expected = [play_in_python(texts, TrialStream(seed), trial) for trial in range(3)]
    assert Rules(PARAMS, **texts).interpreted(seed, 3) == expected


def test_the_kernel_plays_such_loops():
    turn = """
        ys = [d(3), d(3)]
        for v in ys:
            if len(ys) < 5 and chance(0.5):
                ys += [v + 1]
            if chance(0.25):
                ys = [0, 0]
            ys[-1] += 1
            for w in xs:
                xs[2] = d(4)
                total += v * w
    """
    game = rules("", turn=turn, repeat=2)
    assert game.compiled(1, 200) == game.interpreted(1, 200)


def test_stored_rules_keep_the_meaning_that_they_were_run_with(tmp_path, caplog):
    path = tmp_path / "g.yaml"
    path.write_text(
        dedent("""\
        setup: |
          total = 0
          xs = [1, 1, 1]
          for v in xs:
              xs[2] = 4
              total += v
        questions: {q: mean(total)}
        """)
    )
    now = Project(tmp_path).load(str(path))
    document = json.loads(json.dumps(to_document(now)))
    assert recipe_of(from_document(document, "e.json"), {}).key == recipe_of(now, {}).key
    assert not caplog.text
    del document["language"]  # as version 1 wrote it
    assert recipe_of(from_document(document, "e.json"), {}).key == "6c99c4371553d79662745950"
    assert recipe_of(now, {}).key != "6c99c4371553d79662745950"
    assert "may be wrong" in caplog.text

    game = rules(SEEN)
    game.game = check_game(replace(game.text, language=1), {}, {}, game.limits)
    assert game.interpreted(0, 1)[0][1] == 3
