"""Games in everyday Python get the answers that `exec` gives, from every engine."""

from fractions import Fraction

import pytest
import yaml
from emulated import emulated
from helpers import ROOT, Rules
from python_games import distribution_in_python

from oddsmith.errors import OddsmithError
from oddsmith.experiment.tree import parse_tree
from oddsmith.frontend.game import GameText
from oddsmith.frontend.syntax import Code
from oddsmith.ir.types import Table, cast, type_of
from oddsmith.limits import Limits
from oddsmith.questions.game import check_game
from oddsmith.simulate import kernel

DRAFTS = yaml.safe_load((ROOT / "tests/data/drafts.yaml").read_text())
DRAFTS |= yaml.safe_load((ROOT / "tests/data/forms.yaml").read_text())


def as_param(value):
    if isinstance(value, dict):
        return Table({key: as_param(item) for key, item in value.items()})
    return tuple(map(as_param, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("name", DRAFTS)
def test_a_draft_means_what_python_means(name, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)
    texts = dict(DRAFTS[name])
    params = texts.pop("params", {})
    values = {key: as_param(value) for key, value in params.items()}
    rules = Rules({key: cast(value, type_of(value)) for key, value in values.items()}, **texts)
    assert not rules.game.warnings

    rows = rules.solved()["all"].rows
    exact = {key: Fraction(row.fraction) for key, row in rows.items()}
    assert exact == distribution_in_python(texts, params)

    played = rules.interpreted(1, 8)
    assert rules.compiled(1, 8) == played
    assert rules.player.interpreted == 0

    program = rules.game.program
    written = rules.text.canonical_rules(rules.limits, program.packs_tuples)
    stored = GameText(
        {key: Code(text) for key, text in written.items()},
        language=program.language,
        recorded=frozenset(part.var.name for part in program.state),
    )
    rules.game = check_game(stored, rules.experiment.param_types, rules.params, rules.limits)
    assert rules.game.program.columns == program.columns
    assert rules.interpreted(1, 8) == played


@pytest.mark.parametrize(
    ("setup", "turn", "says"),
    [
        ("seen = []", "seen.append((d(6), d(6) * 2**40))", "is past 1,073,741,823"),
        ('foe = {"hp": 1, "is": "rat"}', "foe.mana = 1", "every field"),
        ('word = ""', 'word += d(["H", "T"])', "last letters"),
        ("xs = [1, 2]\ndef drop():\n  xs.pop()", "for x in xs:\n  drop()", "list(...)"),
        ("xs = [1]", "xs = (xs + [0]) * 9", "assert len(xs) <= 256"),
        ("class Orc(Foe):\n  pass", "x = 1", "no base class"),
        ("x = 0", 'assert x, "no x"', "no x"),
    ],
)
def test_what_cannot_be_held_is_refused_with_a_remedy(setup, turn, says):
    with pytest.raises(OddsmithError) as caught:
        Rules(setup=setup, turn=turn, repeat=2).interpreted(1, 1)
    assert says in str(caught.value)


def test_a_question_cannot_see_the_order_of_a_deck_that_is_kept_sorted():
    with pytest.raises(OddsmithError, match="kept sorted"):
        Rules(setup="deck = [1, 2, 3]\nshuffle(deck)\nx = deck.pop()", top="mean(deck[0])")


def test_a_changing_field_is_a_column_named_for_its_record():
    rules = Rules(**{key: text for key, text in DRAFTS["duel"].items() if key != "all"})
    assert list(rules.game.program.columns) == ["hero_hp", "orc_hp"]


def test_a_users_own_deal_and_shuffle_leave_a_game_as_version_1_had_it():
    functions = """
    def deal(n, cards):
        return draw(n, cards)
    def shuffle(cards):
        return deal(2, cards)
    """
    rules = Rules({"deck": Table({1: 2, 2: 2})}, functions=functions, setup="xs = shuffle(deck)")
    assert rules.game.program.language == 1
    assert rules.interpreted(1, 9) == Rules(setup="xs = draw(2, {1: 2, 2: 2})").interpreted(1, 9)


def test_rules_may_count_turns_for_themselves():
    rules = Rules(setup="turns = 1", turn="turns += 2", until="turns > 6", n="mean(turns)")
    assert rules.solved()["n"].rows[()].fraction == "7"


def test_print_shows_nothing_and_its_draws_are_still_made():
    printing = Rules(setup='print(f"a {d(6)}", [1])\nx = d(6)')
    assert "oddsmith replay" in str(printing.game.warnings)
    assert printing.interpreted(1, 9) == Rules(setup="_y = d(6)\nx = d(6)").interpreted(1, 9)


def test_other_names_for_questions():
    answers = Rules(setup="x = d(20)", a="percentile(x, 95)", b="average(x)").solved()
    assert [answers[name].rows[()].fraction for name in "ab"] == ["19", "21/2"]


def test_a_label_among_numbers_stops_a_game_that_computes_with_it():
    with pytest.raises(OddsmithError, match="Test for each label first"):
        Rules(setup='x = d([1, "miss"]) + 1').interpreted(1, 20)


def test_a_colon_inside_a_call_needs_no_quotes():
    question = "mean(max(xs, key=lambda x: {1: 2}[x]))"
    tree = parse_tree(f"questions:\n  best: {question}  # why: (\n", "game.yaml", Limits())
    assert tree.data["questions"].data["best"].data == question


def test_computing_with_none_stops_the_game():
    with pytest.raises(OddsmithError, match="this is None"):
        Rules(setup="x = None\nif chance(0.5):\n  x = 1\ny = x + 1").interpreted(1, 20)


def test_an_until_that_reads_a_variable_of_the_turn_waits_for_one():
    rules = Rules(turn="throw = d(6)", until="throw < 3", n="mean(turns)", x="mean(throw)")
    assert [rules.solved()[name].rows[()].fraction for name in "nx"] == ["3", "3/2"]


def test_the_peak_of_a_variable_of_the_turn_leaves_out_setup():
    answers = Rules(turn="x = d(2) - 3", repeat=2, a="mean(peak(x))", b="mean(trough(-x))").solved()
    assert [answers[name].rows[()].fraction for name in "ab"] == ["-5/4", "5/4"]


def test_a_loop_that_reads_fields_goes_through_the_rows_of_a_sheet():
    sheet = as_param({"rat": {"hp": 1, "blow": "1d4"}, "orc": {"hp": 5, "blow": "1d8"}})
    setup = """
    x = sum(row.hp for row in foes) + sum(foes[key].hp for key in foes)
    for foe in foes:
        x += 100 * foe["hp"]
    """
    assert Rules({"foes": sheet}, setup=setup).interpreted(1, 1) == [[0, 612]]


@pytest.mark.parametrize(("word", "holds"), [("yes", 1), ("No", 0), ("on", 1), ("off", 0)])
def test_a_param_of_yes_or_no_is_a_condition(word, holds):
    assert Rules({"swap": word}, setup="x = 1 if swap else 0").interpreted(1, 1) == [[0, holds]]


def test_a_roll_to_reach_is_its_number_beside_a_number():
    params = {"save": "3+", "units": as_param({"orc": {"hit": "5+"}, "elf": {"hit": "2+"}})}
    setup = 'x = d(6) >= save + 1 and units[d(["orc", "elf"])].hit <= d(6)'
    assert Rules(params, setup=setup, p="mean(x)").solved()["p"].rows[()].fraction == "7/24"


def test_a_list_that_no_sample_game_resizes_keeps_the_columns_of_version_1():
    turn = "xs = [x for x in xs if x > 3] + [d(6) for x in xs if x <= 3]\nxs = sorted(xs)"
    program = Rules(setup="xs = dice(2, 6)", turn=turn, repeat=3).game.program
    assert (program.language, list(program.columns)) == (1, ["xs_0", "xs_1"])


@pytest.mark.parametrize(
    ("setup", "turn", "end", "room"),
    [
        ("xs = []", "xs.append(d(6))", {"repeat": 500}, 500),
        ("xs = []", "for _ in range(10):\n  xs.append(d(6))", {"repeat": 9}, 90),
        ("xs = []", "xs.append(d(6))", {"until": "1 in xs"}, 256),
        ("xs = set()", "xs.add(d(6))", {"until": "1 in xs"}, 64),
        ("xs = set()", "xs.add(d(365))", {"until": "len(xs) < turns"}, 365),
        ("xs = set(dice(100, 365))", "", {}, 100),
    ],
)
def test_a_list_has_room_for_what_the_rules_can_add(setup, turn, end, room):
    program = Rules(setup=setup, turn=turn, **end, n="mean(len(xs))").game.program
    assert program.state[0].length == room


def test_many_rows_that_change_length_share_their_room():
    turn = "rows[d(20) - 1].append(d(6))"
    rules = Rules(
        setup="rows = [[] for _ in range(20)]", turn=turn, repeat=1, n="mean(rows[0] > [])"
    )
    assert len(rules.game.program.columns) < 200
    assert rules.solved()["n"].rows[()].fraction == "1/20"
