"""What a first draft guesses, where Python's `exec` cannot say what it means."""

from fractions import Fraction
from textwrap import dedent

import pytest
from emulated import emulated
from helpers import Rules

import oddsmith
from oddsmith.errors import OddsmithError
from oddsmith.experiment.document import from_document, to_document
from oddsmith.experiment.searches import searches_of
from oddsmith.results.find.found import run_search
from oddsmith.simulate import kernel


def solved(text, folder, **files):
    for name, content in {"game.yaml": text, **{f"{n}.csv": c for n, c in files.items()}}.items():
        (folder / name).write_text(content)
    return oddsmith.game(folder / "game.yaml", project=folder)


@pytest.mark.parametrize(
    ("setup", "mean"),
    [
        ("n = d(2) / 4\nx = d({1: n, 0: 100 - n})", "3/800"),
        ("n = d(2) / 2\nx = choices([1, 0], weights=[n, 3])[0]", "11/56"),
    ],
)
def test_fractional_weights(setup, mean, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)
    rules = Rules(setup=setup, x="mean(x)")
    assert rules.solved()["x"].rows[()].fraction == mean
    assert rules.compiled(1, 8) == rules.interpreted(1, 8)
    assert rules.player.interpreted == 0


def test_the_extremes_of_a_number_are_questions():
    answers = Rules(setup='x = roll("2d6")', a="min(x)", b="max(x, given=x < 9)").solved()
    assert [answers[name].rows[()].fraction for name in "ab"] == ["2", "8"]


def test_the_distribution_of_a_list_has_a_column_for_each_item():
    rules = Rules(setup="xs = dice(2, 2)", all="distribution(sorted(xs))")
    rows = {key: row.fraction for key, row in rules.solved()["all"].rows.items()}
    assert rows == {(1, 1): "1/4", (1, 2): "1/2", (2, 2): "1/4"}


def test_a_question_by_turn_reads_the_turn():
    rules = Rules(setup="x = 0", turn="x += d(2) - 1", repeat=2, p="mean(x == turn, by=turn)")
    assert [row.fraction for row in rules.solved()["p"].rows.values()] == ["1", "1/2", "1/4"]


def test_a_column_of_yes_and_no_is_a_condition(tmp_path):
    text = """
    data: {ships: ships.csv}
    setup: x = 1 if ships[d(list(ships))].sustain else 0
    questions: {x: mean(x)}
    """
    game = solved(text, tmp_path, ships="ship,sustain\na,no\nb,Yes\nc,no")
    assert game.solve().exact("x") == Fraction(1, 3)


@pytest.mark.parametrize(
    ("turn", "says"),
    [
        ("def f(n):\n  return f(n + 1) * 2 if n else 1\nx = f(1)", "more than 12 deep"),
        ('if x < 1:\n  raise ValueError("too low")', "too low"),
        ("if x:\n  y = 1\nx = y + 1", "this is None"),
        ('x = "a" if x else d(2) + 1000', "from -100 to 1,000"),
        ("def f():\n  x += 1\nf()", "Add 'global x'"),
        ("x += turn == 0", "is 1 in the first turn"),
        ('x = int(d(["miss", "crit"]))', "such as 'miss', 'crit'. Test for it first"),
        ('x = "a".count(x)', "fixed by the params"),
        ('x = "a".count(1)', "must be str"),
        ('x = len("".join(dice(d(3), ["a"])))', "whose length the params fix"),
    ],
)
def test_a_refusal_has_a_remedy(turn, says):
    with pytest.raises(OddsmithError, match=says):
        Rules(setup="x = 0", turn=turn, repeat=1).interpreted(1, 1)


CAPPED = """
setup: |
  x = d(6)
  if cap is not None:
      x = min(x, cap)
      left = cap
      left -= 1
      x += 0 * left * len(range(cap))
questions: {x: mean(x)}
"""


@pytest.mark.parametrize(
    "given",
    [
        "params: {cap: null}\nsweep: {cap: [2]}",
        "sweep: {cap: [null, 2]}",
        "variants: {free: {cap: null}, low: {cap: 2}}",
        "params: {cap: 2}\nvariants: {free: {cap: None}, low: {}}",
        "variants: caps.csv",
    ],
)
def test_a_param_can_be_null(given, tmp_path):
    game = solved(CAPPED + given, tmp_path, caps="name,cap\nfree,\nlow,2")
    assert game.solve().exact("x") == game.solve(cap=None).exact("x") == Fraction(7, 2)
    assert game.solve(cap=2).exact("x") == Fraction(11, 6)
    assert from_document(to_document(game.experiment), "e.json").points == game.experiment.points


def test_a_null_that_names_a_variable_is_left_out(tmp_path):
    assert not solved("params: {x: null}\nsetup: x = 1\nquestions: {x: mean(x)}", tmp_path).params


def test_a_blank_cell_that_the_rules_test_is_none(tmp_path):
    text = """
    data: {foes: foes.csv}
    setup: |
      foe = choice(foes)
      x = (foe.ward or 7) + (roll(foe.bite) if foe.bite else 0)
    questions: {x: mean(x)}
    """
    game = solved(text, tmp_path, foes="name,ward,bite\nrat,,1d3\norc,0.5,\nelf,,2")
    assert game.solve().exact("x") == Fraction(9 + Fraction(1, 2) + 9, 3)


def test_a_grid_is_read_by_its_headers(tmp_path):
    text = """
    data: {odds: odds.csv, wounds: wounds.csv, types: types.csv}
    setup: |
      x = (odds[d(2)][d(["1-2", "2-1"])] == "X") + wounds[d(2)][d(2)]
      x += types[d(["fire", "ice"])][d(["fire", "ice"])]
    questions: {x: mean(x)}
    """
    game = solved(
        text,
        tmp_path,
        odds="die,1-2,2-1\n1,NE,D\n2,D,X",
        wounds="S,1,2\n1,4,5\n2,3,4",
        types="attack,fire,ice\nfire,1,2\nice,0.5,0.5",
    )
    assert game.solve().exact("x") == Fraction(21, 4)


def test_a_field_is_swept_and_found_in_steps(tmp_path):
    text = """
    title: Trolls: how tough?
    params: {troll: {hp: 1, name: Bert}}
    setup: x = d(100) + troll.hp
    questions:
      x: mean(x)
      low: quantile(x, [10%, 0.5])
    sweep: {troll.hp: 1..3}
    find: {tough: {param: troll.hp, from: 2, to: 400, step: 5, where: x >= 100}}
    """
    game = solved(dedent(text), tmp_path)
    assert game.experiment.swept == ["troll.hp"]
    answers = game.solve(params={"troll.hp": 3})
    assert [answers.exact(name) for name in ("x", "low_10", "low_0.5")] == [
        Fraction(107, 2),
        13,
        53,
    ]
    assert [point["troll"]["hp"] for point in game.experiment.points] == [1, 2, 3]
    assert run_search(*searches_of(game.experiment))["found"]["value"] == 52


def test_infinity_starts_a_search_and_gets_a_warning():
    rules = Rules(setup='x = float("inf")\nfor y in dice(2, 2):\n  x = min(x, y)', x="mean(x)")
    assert rules.solved()["x"].rows[()].fraction == "5/4"
    assert "10 ** 15" in str(rules.game.warnings)


def test_a_question_puts_a_label_among_numbers():
    rules = Rules(setup="x = d(3)", all='distribution("bust" if x > 2 else x)')
    assert list(rules.solved()["all"].rows) == [("1",), ("2",), ("bust",)]


def test_rules_may_count_the_turn_for_themselves():
    rules = Rules(setup="turn = 5", turn="turn += 2", until="turn > 8", n="mean(turn)")
    assert rules.solved()["n"].rows[()].fraction == "9"
    assert list(rules.game.program.columns) == ["turn_"]


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("params: {n: 2}\nsetup: m, x = n + 1, 0\nturn: x += 1\nrepeat: m", 3),
        ("setup: m, x = d(2), 0\nturn: x += 2\nrepeat: m", 3),
        ('setup: x, w = 0, "b"\nturn: x, w = x + 1, d(["a", "b"])\nuntil: "a" == w', 2),
        ("setup: x = 0\nturn: x += 1\nuntil: |\n  x > 3 or\n  x < 0", 4),
        ("params: {exact_end: false}\nsweep: {exact_end: [no, yes]}\nsetup: x = 2 + exact_end", 2),
        ("params: {die: d3}\nsetup: x = d(die) + sum(dice(2, die))", 6),
        ('params: {hit: 2d3, n: -1}\nsetup: x = roll(f"{hit}{n:+}")', 3),
        ('params: {hits: [d3, d7]}\nsetup: |\n  h = d(hits)\n  x = roll(f"{d(3)}{h}")', 6),
        ("params: {r: yes, s: no}\nsetup: x = (d(2) > 0 and r) + r + s + (r == True)", 3),
        ("params: {r: no}\nsetup: |\n  x = r\n  if x:\n    x = False\n  x = 5 if x else 1", 1),
        ("params: {a: 3+}\nsweep: {a: [7, null]}\nsetup: x = min(a, 5) if a else 0", 3),
        ('params: {a: all}\nsweep: {a: [1]}\nsetup: x = 6 if a == "all" else a', 6),
    ],
)
def test_a_guess_at_the_keys(text, mean, tmp_path):
    game = solved(f"{text}\nquestions: {{x: mean(x)}}", tmp_path)
    assert game.solve().exact("x") == mean


def test_a_range_of_one_value_gets_a_warning(tmp_path, caplog):
    text = "setup: x = chance(p)\nsweep: {p: {from: 1%, to: 9%}}\nquestions: {x: mean(x)}"
    solved(text, tmp_path)
    assert "Give it a 'step'" in caplog.text


def test_a_variable_of_the_turn_has_answers_by_turn_from_the_first():
    rules = Rules(turn="x = d(3) * turn", repeat=2, x="mean(x, by=turn)")
    assert {key: row.fraction for key, row in rules.solved()["x"].rows.items()} == {
        (1,): "2",
        (2,): "4",
    }


def test_ever_and_always_leave_out_setup_for_a_variable_of_the_turn():
    rules = Rules(turn="x = d(2)", repeat=2, a="mean(ever(x > 1))", b="mean(always(x == 1))")
    assert [rules.solved()[name].rows[()].fraction for name in "ab"] == ["3/4", "1/4"]


def test_a_question_reads_the_variable_of_a_loop():
    setup = "for tries, need in enumerate([6, 5, 4], 1):\n  if d(6) >= need:\n    break"
    answers = oddsmith.game(setup=setup, questions={"q": "mean(tries)", "r": "mean(need)"}).solve()
    assert answers.exact("q") == 1 + Fraction(5, 6) + Fraction(5, 6) * Fraction(4, 6)
    assert answers.exact("r") == 7 - answers.exact("q")


@pytest.mark.parametrize("bits", ["log(rare, 2)", "log2(rare)", "log10(rare) / log10(2)"])
def test_the_logarithm_of_an_answer_may_have_a_base(bits):
    row = Rules(setup="x = d(8)", rare="probability(x == 1)", bits=bits).solved()["bits"].rows[()]
    assert abs(row.value + 3) <= row.error < 1e-12
