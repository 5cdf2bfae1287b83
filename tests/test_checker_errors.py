"""Mistakes in rules and questions: each message has the line, the cause and a remedy."""

import textwrap

import pytest
from helpers import Rules

from oddsmith.errors import OddsmithError
from oddsmith.experiment.project import Project
from oddsmith.frontend.builtins import BUILTINS

FIRST_LINE = 7  # of the turn
TEMPLATE = """\
params: {{sides: 6}}
setup: |
  step = 0
  result = "win"
repeat: 3
turn: |
{turn}
questions:
  q: {question}
{more}
"""


@pytest.fixture
def load(tmp_path):
    def load(turn="pass", question="mean(step)", more=""):
        text = TEMPLATE.format(turn=textwrap.indent(turn, "  "), question=question, more=more)
        (tmp_path / "game.yaml").write_text(text, encoding="utf-8")
        return Project(tmp_path).load(str(tmp_path / "game.yaml"))

    return load


@pytest.fixture
def refusal(load):
    def refusal(*args, **parts):
        with pytest.raises(OddsmithError) as caught:
            load(*args, **parts)
        return str(caught.value)

    return refusal


@pytest.mark.parametrize(
    ("turn", "says"),
    [
        ("step += d(sdies)", "Did you mean 'sides'?"),
        ("step += 2d6", 'roll("2d6")'),
        ("step += d6", "d(6)"),
        ("step = 2(step + 1)", "To multiply"),
        ("step = sides(sides - 1)", "sides * (...)"),
        ("step += np.random.randint(1, 6)", "d(6)"),
        ("if step = 6: pass", "=="),
        ("step = step && 1", "'and'"),
        ("result = “win”", "straight"),
        ("result = win", "in quotes"),
        ('step = result == "wni"', "Did you mean 'win'?"),
        ('step = result in ["win", "wni"]', "Did you mean 'win'?"),
        ("import os", "not part of the language"),
        ("step = step.__class__", "has no field"),
        ("open('file')", "not part of the language"),
        ("step = max(step, 1,000)", "without commas"),
        ("step = chance(0,05)", "without commas"),
        ("if (step >= 1,500): pass", "always true"),
        ("step = 010", "Leave out the zeros"),
        ("sides = sides_ = 4", "is a param"),
        ("step = [true for true in [1]][0]", "built in"),
        ("step = sorted([1], reverse=True, reverse=False)[0]", "once"),
        ('step = roll("4d6k3")', "kh3"),
        ('step = roll("1d6r1")', "ro1"),
        ('step = roll("1d1!")', "never stops"),
        ("step = 9 ** 9 ** 9", "limits.digits"),
        ("xs = [0] * 10**9", "limits.list_length"),
        ("xs = dice(10**9, 6)", "limits.list_length"),
        ("step = sum(i for i in range(10**12))", "limits.constant_steps"),
        pytest.param("step = " + "(" * 10_000, "limits.nesting", id="brackets"),
        pytest.param("step = 1" + "+1" * 10_000, "limits.nesting", id="long sum"),
        pytest.param("step = 0x" + "f" * 50_000, "limits.digits", id="long number"),
        pytest.param(f"xs = [{'1e9999,' * 1000}]", "limits.program_size", id="long numbers"),
        pytest.param(
            f"step = roll('{'(' * 80}1{('+1' * 15 + ')') * 80}')", "limits.nesting", id="notation"
        ),
    ],
)
def test_mistakes_in_a_turn(refusal, turn, says):
    message = refusal(turn)
    assert f"game.yaml:{FIRST_LINE}: " in message
    assert says in message


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("probabilty(step > 1)", "Did you mean 'probability'?"),
        ("probability(step = 1)", "=="),
        ("mean(d(6))", "cannot draw"),
        ("mean(result)", "needs a number"),
        ("quantile(step, 95)", "from 0 to 1"),
        ("mean(step, givne=step)", "Did you mean 'given'?"),
    ],
)
def test_mistakes_in_a_question(refusal, question, says):
    message = refusal("die = d(6)", question)
    assert f"game.yaml:{FIRST_LINE + 2}: " in message
    assert says in message


def test_carets_stand_under_the_name_after_wide_characters(refusal):
    *_, line, carets = refusal("dé = 1; step += sdies").splitlines()
    assert (carets.index("^"), carets.strip()) == (line.index("sdies"), "^^^^^")


def test_each_mistake_is_reported_once_and_all_together(refusal):
    message = refusal("die = d(sdies)\nstep += die\nstep += stpe", "mean(setp)")
    assert message.count("game.yaml:") == 3


def test_a_misspelt_assignment_to_the_state_is_refused(refusal, load):
    said = refusal('if d(6) == 1:\n  reslut = "lose"')
    assert f"game.yaml:{FIRST_LINE + 1}: 'reslut' is assigned but never used" in said
    assert "Did you mean 'result'?" in said
    assert load("_steps = d(6)\nburnt = d(6)\nsteps = d(6)\nstep += steps").points


def test_recursion_is_refused(refusal):
    assert "calls itself" in refusal("step = f()", more="functions: |\n  def f(): return f()")


@pytest.mark.parametrize(
    "body",
    [
        "while True:\n  if d(6) > 1: return 1\n  break",
        "while d(6) > 1:\n  return 1",
        "if d(6) > 1:\n  while True: return 1",
    ],
)
def test_a_function_of_numbers_cannot_just_end(body):
    rules = Rules(functions=f"def f():\n{textwrap.indent(body, '  ')}", setup="x = f()")
    with pytest.raises(OddsmithError, match="ended with no value"):
        rules.interpreted(1, 50)


def test_a_function_may_return_from_an_endless_loop():
    rules = Rules(
        functions="def f():\n while True:\n  x = d(6)\n  if x > 1: return x",
        setup="step = f()",
        q="mean(step)",
    )
    inline = Rules(setup="step = roll('1d6rr1')", q="mean(step)")
    assert rules.interpreted(1, 50) == inline.interpreted(1, 50)
    assert rules.solved() == inline.solved()


def test_a_list_from_an_endless_loop_is_state():
    setup = "while True:\n  xs = dice(2, 6)\n  if xs[0] != xs[1]: break"
    rules = Rules(setup=setup, q="mean(max(xs))")
    assert list(rules.game.program.columns) == ["xs_0", "xs_1"]
    assert rules.solved()["q"].rows[()].fraction == "14/3"


def test_a_generator_after_in_stops_at_the_first_match():
    rest = "\nnext_roll = d(1000)"
    rules = Rules(setup="none = d(3) not in (d(3) for _ in range(4))" + rest)
    spelt_out = Rules(setup="_x = d(3)\nnone = not any(d(3) == _x for _ in range(4))" + rest)
    assert rules.interpreted(1, 50) == spelt_out.interpreted(1, 50)


def test_a_long_chain_of_constants_meets_a_limit(refusal):
    chain = "a0 = 1\n" + "".join(f"a{n + 1} = a{n} + 1\n" for n in range(3000))
    assert "limits.nesting" in refusal(chain)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("step = true", "step = True  # the same"),
        ("step, result = 1, 'lose'", '[step, result] = [1, "lose"]'),
        ("if step: pass\nelse:\n pass\n if turns: pass", "if step: pass\nelif turns: pass"),
    ],
)
def test_spellings_of_one_rule_share_their_canonical_text(load, one, other):
    assert load(one).canonical_rules == load(other).canonical_rules


def test_case_and_spaces_in_notation_mean_nothing(load):
    spaced, tight = (load(f'step = roll("{text}")') for text in ("4D6 KH3 + 2", "4d6kh3+2"))
    assert spaced.game(spaced.baseline).program.turn == tight.game(tight.baseline).program.turn


@pytest.mark.parametrize(
    ("setup", "says"),
    [
        ("x = d({red: 10, blue: 2 * 3})", '{"red": 10, "blue": 2 * 3}'),
        ('x = d({"red": 10, blue: 5})', '{"blue": 5, ...}'),
        ("x = {red: 10}[1]", '{"red": 10}'),
        ("x = higest([1], 1)", f"'highest'? Known functions: {', '.join(sorted(BUILTINS))}."),
        ("x = zzz(1)", f"Known functions: {', '.join(sorted(BUILTINS))}."),
        ("with step: pass", "Rules have assignments, if, for, while"),
    ],
)
def test_a_message_holds_its_own_help(setup, says):
    with pytest.raises(OddsmithError) as caught:
        Rules(setup=setup)
    assert says in str(caught.value)
