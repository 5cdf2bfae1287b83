"""The lowering and its two back ends, the warnings of a slow game, and the cache of kernels.

Most kernels here are emulated, which takes milliseconds where compiling takes seconds.
Set ODDSMITH_GAMES to multiply the number of generated games.
"""

import os
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from emulated import emulated
from generated import PARAMS, generate
from helpers import Rules

from oddsmith.codegen import MissingRuleError, compiler, form
from oddsmith.codegen.listing import listing
from oddsmith.codegen.lower import lower, operations
from oddsmith.codegen.lower.expressions import LAZY_RULES
from oddsmith.codegen.runtime import instructions, reals, routines
from oddsmith.errors import GameError
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.reals import SPECIAL
from oddsmith.limits import Limits
from oddsmith.results.audit.games import Recorder
from oddsmith.simulate import kernel, slowdown

MORE = int(os.environ.get("ODDSMITH_GAMES", "1"))
BACK_ENDS = pytest.mark.parametrize(
    ("rng", "is_scalar"),
    [("philox-sfc64", False), ("philox-sfc64", True), ("numpy-legacy", True)],
    ids=["simd", "scalar", "legacy"],
)


@pytest.fixture
def emulating(monkeypatch):
    monkeypatch.setattr(kernel, "compiled", emulated)


@pytest.fixture
def warnings(caplog):
    slowdown.warn_once.cache_clear()
    return lambda: [record.getMessage() for record in caplog.records]


@pytest.mark.parametrize("seed", range(100, 100 + 40 * MORE))
def test_both_back_ends_play_what_the_interpreter_plays(emulating, seed):
    texts = generate(seed, size=4, draws=10, turns=3)
    if seed % 4 == 3:  # ends by `until` alone
        texts |= {"repeat": "", "until": f"turns >= 3 or ({texts['until']})"}
    rules = Rules(PARAMS, **texts)
    expected = rules.interpreted(seed, 11)
    for is_scalar in (False, True):
        assert rules.compiled(seed, 11, is_scalar=is_scalar) == expected
        assert rules.player.interpreted == 0
    rules.recipe = replace(rules.recipe, rng="numpy-legacy")
    assert rules.compiled(seed, 3) == rules.interpreted(seed, 3)
    assert rules.player.interpreted == 0


def test_the_compiled_routines_of_the_scalar_back_end():
    rules = Rules(
        setup="""
        a, b = d(2**30) - 2**29, d(2000) - 1000
        quotient, rest = a * 2**31 // (2 * b + 1), a % (2 * b + 1)
        fraction = round(a / 6 + b / 4)
        grown = (d(7) - 4) ** d(20) + comb(d(30), d(9)) - factorial(d(12))
        mixed = gcd(a, b) + (a >> d(70)) + (b << d(40) ^ a | 5) + roll("3d4!>=3") + roll("2d4!!o")
        middle = sorted(dice(d(30), 1000))[0] + pick([2**40, 2**41, 5])
        """
    )
    assert rules.compiled(2, 500, is_scalar=True) == rules.interpreted(2, 500)
    assert rules.player.interpreted == 0


@BACK_ENDS
def test_arithmetic_near_the_edge_of_64_bits_is_right_or_an_error(emulating, rng, is_scalar):
    edges = [
        sign * (2**bits + step) for bits in (0, 31, 61, 62) for step in (-1, 0) for sign in (1, -1)
    ]
    forms = ["a + b", "a - b", "a * b", "a // b", "a % b", "abs(a) + a", "sum([a, b, a])"]
    forms += ["round(a / b)", "a / 3 < b / 5", "(a if a > b else b) + b", "len(range(a, b, 7))"]
    forms += ["(a ^ b) + (a | b)", "a << b % 65", "a >> b % 70", "gcd(a, b)", "prod([a, b])"]
    random, errors = Random(0), 0
    for text in forms:
        for _ in range(6):
            params = {"xs": tuple(random.sample(edges, 2))}
            rules = Rules(params, rng=rng, setup=f"a = d(xs)\nb = d(xs)\nx = {text}")
            try:
                expected = rules.interpreted(1, 6)
            except GameError as error:
                errors += 1
                with pytest.raises(GameError, match=error.message[:20]):
                    rules.compiled(1, 6, is_scalar=is_scalar)
            else:
                assert rules.compiled(1, 6, is_scalar=is_scalar) == expected, (text, params)
    assert 0 < errors < 3 * len(forms)


@BACK_ENDS
@pytest.mark.parametrize("limits", [Limits(), Limits(loop_steps=25), Limits(turns=2)])
def test_walks_and_limits_across_loops_that_are_left(emulating, rng, is_scalar, limits):
    turn = """
    for row in range(d(3)):
        while True:
            if d(3) == 1:
                break
            if d(9) == 1:
                continue
            x += find(dice(2, 4))
    """
    find = "def find(xs):\n    for v in xs:\n        if v > 2:\n            return v\n    return 0"
    rules = Rules({}, limits, rng, functions=find, setup="x = 0", turn=turn, until="x > 11")
    games = list(map(Recorder(rules.recipe, 6).record, range(40)))
    failed = next((game for game in games if game.error), None)
    assert (failed is None) == (limits == Limits())
    if failed is None:
        walks = [row for game in games for row in game.rows("walks")]
        assert rules.compiled(6, 40, kind="walks", is_scalar=is_scalar) == walks
        assert rules.compiled(6, 40, is_scalar=is_scalar) == rules.interpreted(6, 40)
    else:
        with pytest.raises(GameError) as caught:
            rules.compiled(6, 40, is_scalar=is_scalar)
        assert str(caught.value) == str(failed.error)


def test_every_operation_has_a_rule_or_cannot_reach_a_kernel():
    constant_only, solver_only = {"table", "same", "turn_count", "defined"}, {"summary"}
    solver_only |= {"first_turn"}  # and the tables
    constant_only |= {"rational", *SPECIAL}
    assert {
        *operations.RULES,
        *operations.REAL_RULES,
        *LAZY_RULES,
    } == OPERATIONS.keys() - constant_only - solver_only


def test_every_primitive_is_in_the_runtime():
    for name, primitive in form.PRIMITIVES.items():
        assert hasattr(
            {"v": instructions, "routines": routines, "reals": reals}[primitive.module], name
        )


def test_a_missing_rule_fails_by_name(monkeypatch, warnings):
    monkeypatch.delitem(operations.RULES, "%")
    rules = Rules(setup="x = d(6)\ny = x % 4")
    with pytest.raises(MissingRuleError, match=r":2: .* no rule for the operation '%'"):
        lower(rules.game.program)
    assert rules.compiled(1, 20) == rules.interpreted(1, 20)
    (warning,) = warnings()
    assert ":2: warning: every trial" in warning and "'%'" in warning


def test_the_form_is_listed_with_its_types():
    program = Rules({"n": 6}, setup="x = d(n)\nif x > 3:\n    x = 12 // (x - 4)").game.program
    assert listing(lower(program)).splitlines() == [
        "variables:",
        "  cell x1: word = 0",
        "setup:",
        "  t2: word = draw below(c5)",
        "  t3: word = add(t2, 1)",
        "  x1 = t3",
        "  t4: flag = gt(x1, 3)",
        "  if t4:",
        "    t5: word = sub(x1, 4)",
        "    t6: flag = eq(t5, 0)",
        "    bail out if t6 [invalid, line 3]",
        "    t7: word, t8: word = divide(12, t5)",
        "    x1 = t7",
        "state: x1",
    ]


@BACK_ENDS
@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("x = x * 2**59 + 2**61", "needs more than 62 bits. Cap it"),
        ("x = 2**62 + 5", "a constant here"),
        ("x = round(sorted([x / 2, half])[0])", "Use whole numbers"),
    ],
)
def test_a_game_that_bails_out_often_is_reported_once_with_its_line(
    emulating, warnings, rng, is_scalar, line, remedy
):
    setup = f"x = d(6)\ny = x * x\nif x > 3:\n    {line}\nz = y * y"
    rules = Rules({"half": Fraction(1, 2)}, rng=rng, setup=setup)
    for seed in (1, 2):
        assert rules.compiled(seed, 30, is_scalar=is_scalar) == rules.interpreted(seed, 30)
    (warning,) = warnings()
    assert ":4: warning: more than 1% of the trials" in warning
    assert remedy in warning and line in warning


@BACK_ENDS
def test_a_rare_bail_out_costs_one_trial_and_is_not_reported(emulating, warnings, rng, is_scalar):
    rules = Rules(rng=rng, setup="x = d(250)\nif x == 1:\n    x = 2**62")
    rows = rules.compiled(1, 2000, is_scalar=is_scalar)
    assert rows == rules.interpreted(1, 2000)
    assert 0 < rules.player.interpreted == rows.count([0, 2**62]) <= 20
    assert not warnings()


@BACK_ENDS
def test_rules_too_deep_to_compile_are_interpreted_and_reported(warnings, rng, is_scalar):
    loops = [f"{' ' * depth}for _i{depth} in range(x > 0):" for depth in range(22)]
    rules = Rules(rng=rng, setup="\n".join(["x = d(6)", *loops, f"{' ' * 22}x += d(6)"]))
    assert rules.compiled(1, 10, is_scalar=is_scalar) == rules.interpreted(1, 10)
    (warning,) = warnings()
    assert ":21: warning: every trial is played in the interpreter" in warning
    assert "too deep" in warning


def test_a_kernel_is_compiled_once_unless_the_cache_fails(monkeypatch, tmp_path):
    compile_with_numba, compiles = compiler._compile, []

    def counted(*args):
        compiles.append(args)
        return compile_with_numba(*args)

    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr(kernel, "compiled", compiler.compile_or_load)
    monkeypatch.setattr(compiler, "_compile", counted)
    rules = Rules(rng="numpy-legacy", setup="x = d(17) + chance(1/3) + d(5)")

    def compiles_after_playing():
        assert rules.compiled(1, 9) == rules.interpreted(1, 9)
        return len(compiles)

    assert [compiles_after_playing(), compiles_after_playing()] == [1, 1]
    (binary,) = tmp_path.rglob("*.bin")
    binary.write_bytes(binary.read_bytes()[:-1])
    assert [compiles_after_playing(), compiles_after_playing()] == [2, 2]
    monkeypatch.setenv("ODDSMITH_CACHE", str(binary))  # no folder can be made there
    assert compiles_after_playing() == 3
