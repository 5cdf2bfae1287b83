"""Iteration, list methods, bits and `math` mean what Python's own `exec` makes of them."""

from fractions import Fraction

import pytest
from emulated import emulated
from generated import PARAMS, play_in_python
from helpers import Rules

from oddsmith.errors import OddsmithError
from oddsmith.frontend.canonical import expression_text
from oddsmith.frontend.syntax import Code, parse_expression
from oddsmith.limits import Limits
from oddsmith.simulate import kernel
from oddsmith.simulate.stream import TrialStream

START = 'a = d(9) - 5\nb = 0\nflag = False\ntag = "blue"\nxs = dice(3, 4)\n'
NOTE = "b = (7 * b + {}) % 1000003".format
TURNS = [
    f"for x, y in zip(xs, dice(d(4), 6)):\n  {NOTE('x * y')}",
    f"for i, (x, t) in enumerate(zip(xs, bag), start=a):\n  tag = t\n  {NOTE('i * x')}",
    f"for pair in zip(xs, range(a, 10**12)):\n  a += 1\n  {NOTE('pair[0] * pair[1]')}",
    f"for i, x in enumerate(xs):\n  xs[(i + 1) % 3] += x\n  {NOTE('x')}",
    f"for i, x in list(enumerate(xs)):\n  xs[(i + 1) % 3] += x\n  {NOTE('x')}",
    f"for x, y in zip(xs, xs[1:]):\n  xs[1] += 1\n  xs[2] += 2\n  {NOTE('x * y')}",
    f"for x, y in zip(xs, list(xs)):\n  xs[2] += 1\n  xs = xs[::-1]\n  {NOTE('x * y')}",
    f"for i, x in reversed(list(enumerate(xs, 1))):\n  {NOTE('i * x')}",
    f"for x, y in zip(reversed(xs), row):\n  xs[0] += 1\n  {NOTE('x * y')}",
    f"ys = dice(5, 3)\nfor y in reversed(ys):\n  ys.pop(0)\n  ys.append(9)\n  {NOTE('y')}",
    f"ys = dice(5, 3)\nfor y in reversed(ys):\n  ys.remove(y)\n  {NOTE('y + len(ys)')}",
    f"ys = dice(6, 3)\nfor y in ys:\n  if y < 3:\n    ys.remove(y)\n  {NOTE('y')}",
    f"ys = [6]\nfor i, y in enumerate(ys):\n  if y > 2:\n    ys.append(d(6))\n  {NOTE('i * y')}",
    f"for x in xs:\n  xs.sort(reverse=x > 2)\n  {NOTE('x')}",
    "ys = dice(5, 9)\nb = len(ys) * ys[-1] + ys.pop() * ys[-1] - ys.pop(a % 3) * sum(ys)",
    "ys = dice(5, 9)\nys[-1] += ys.pop(0)\nys.append(ys.pop(0))\nxs = ys[1:]",
    "ys = dice(5, 9)\nxs = [ys.pop() + len(ys) for _ in range(3)]\nb = sum(ys + [ys.pop()])",
    "ys = dice(5, 9)\nwhile ys and ys[-1] > 2 and len(ys) > ys.pop() - 5:\n  b += 1",
    "ys = xs.copy()\nys.insert(a, 9)\nys.extend(range(2))\nys.reverse()\nxs = ys[2:5]",
    "ys = list(bag)\nys.remove(d(bag))\nys.sort()\ntag = ys.pop()\nb += list(bag).index(tag)",
    "b = sum(i * x * y for i, (x, y) in enumerate(zip(sorted(xs), reversed(row)), a))",
    "b = sum(x * y + d(2) for r in grid for x, y in zip(r[::-1], xs) if x < y)",
    "b = sum(u * v for u, v in [[1, 2], [3, 4]] if u > a) + list(zip(row, row))[a % 4][1]",
    "b, a = divmod(a - 7, d([-3, 2]))\nq, r = divmod(a, p + 1)\nxs[q % 3] = int(r * 9)",
    "xs = [int(a / 3), math.floor(a / 3), ceil(a / 3)]\nb = int(a > 0)",
    "xs = [gcd(a, 6 * xs[0], -12), math.lcm(a, xs[1]), prod(x - 2 for x in dice(d(4) - 1, 5))]",
    "xs = [a & -3 | xs[0], ~a ^ xs[1], a << xs[2] % 5 >> 2]\nb = a >> 99\nflag ^= a > 0",
    "a <<= 3\na |= 5\na ^= xs[0]\na &= -2\na >>= 1\nflag = flag | (a > 0) & (xs[0] > 2)",
]


@pytest.mark.parametrize("turn", TURNS)
def test_a_turn_means_what_python_means(turn, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)
    texts = {"functions": "", "setup": START, "turn": turn, "repeat": "2", "until": ""}
    expected = [play_in_python(texts, TrialStream(1), trial) for trial in range(12)]
    rules = Rules(PARAMS, **texts)
    assert rules.interpreted(1, 12) == expected
    for is_scalar in (False, True):
        assert rules.compiled(1, 12, is_scalar=is_scalar) == expected
        assert rules.player.interpreted == 0


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("x = xs.index(7)", "7 is not in the list"),
        ("xs.remove(7)", "7 is not in the list"),
        ("x = xs.pop() + xs.pop() + xs.pop()", "empty list"),
        ("x = xs.pop(2)", "out of range"),
        ("x = 1 << -xs[0]", "shift cannot be negative"),
        ("x = 1 >> -xs[0]", "shift cannot be negative"),
        ("x = xs[0] << 63", "overflow"),
        ("x, y = divmod(1, xs[0] * 0)", "division by zero"),
        ("x = pick([xs[0] / 7, 0])", "add up to exactly 1"),
        ("x = pick([xs[0] + 50%, (50%) - xs[0]])", "cannot be negative"),
        ("x = d({1: 33%, 2: 33%, 3: 33%})", "add up to 0.99"),
        ("x = draw(1, {1: 50%, 2: 50%})", "whole number of each card"),
        ("x = xs.sort()", "line of its own"),
        ("x = sorted(xs).pop()", "name of its own"),
        ("row_ = row.pop()", "is a param"),
        ("x = [xs.pop() for _ in xs]", "list that it goes through"),
        ("x = [1 for i, u, v in enumerate(zip(xs, xs))]", "gives 2 values"),
        ("x = p ^ 2", "write **"),
        ("x = chance(n%)", "x / 100"),
        ("x = math.tau(2)", "math.tau is not"),
    ],
)
def test_an_error_says_what_is_wrong(line, says, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)
    with pytest.raises(OddsmithError) as caught:
        Rules(PARAMS, setup=f"xs = dice(2, 6)\n{line}").compiled(1, 8)
    assert says in str(caught.value)
    assert caught.value.place.line == 2


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("50%", "0.5"),
        ("[2.5 %, 100%]", "[0.025, 1]"),
        ("5% + 1% * n", "0.05 + 0.01 * n"),
        ("50%==n % 50%", "0.5 == n % 0.5"),
        ("5% if 7 % -n else 7%n", "0.05 if 7 % (-n) else 7 % n"),
        ("7% -n", "7 % (-n)"),
        ("(7%\n n)", "7 % n"),
        ("['é5%', 5%]  # 5%", "['é5%', 0.05]"),
    ],
)
def test_a_percent_sign_with_no_right_operand_makes_a_number(text, same):
    left, right = (parse_expression(Code(each), Limits()) for each in (text, same))
    assert expression_text(left) == expression_text(right)


def test_an_error_after_a_percentage_keeps_its_column():
    with pytest.raises(OddsmithError) as caught:
        Rules(setup="é = 12.5% * nope")
    assert (caught.value.place.column, caught.value.place.width) == (12, 4)


def test_chances_from_params_roll_as_their_whole_weights():
    chances = {"odds": (Fraction(1, 4), Fraction(1, 6), Fraction(7, 12))}
    by_chances = Rules(chances, setup="x = pick(odds)").interpreted(1, 50)
    assert by_chances == Rules(setup="x = pick([3, 2, 7])").interpreted(1, 50)


def test_a_users_own_names_win():
    functions = "def zip(xs):\n  return xs + [9]\ndef floor(x):\n  return 7"
    setup = """
    math, gcd = [1, 1], 0
    for x in zip(math):
        math[1] += 1
        gcd += x
    prod = floor(1) + math.count(1) + ceil
    """
    assert Rules({"ceil": 1}, functions=functions, setup=setup).interpreted(1, 1) == [
        [0, 1, 4, 11, 9]
    ]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("x = chance(5% + p)", "(5%)"),
        ("x = n ^ 2", "**"),
        ("x = n > 1 & n < 5", "'and'"),
        ("x = ~(n > 1)", "'not'"),
        ("xs = dice(2, 6)\nys = xs\nys.sort()", "does not change 'xs'"),
        ("x = 5 % -n + (n ^ 0b10) + (0 < (n & 1) < 2) + chance((5%) + p)", None),
    ],
)
def test_a_likely_slip_gets_a_warning(line, says):
    warnings = list(Rules(PARAMS, setup=line).game.warnings.values())
    assert [says in warning for warning in warnings] == [True] * bool(says)
