"""The registry of operations, the printer and the verifier."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
from generated import PARAMS, generate
from helpers import Rules
from typer.testing import CliRunner

from oddsmith.cli import app
from oddsmith.errors import GameError
from oddsmith.ir.nodes import (
    TRUE,
    TURNS,
    Assign,
    Clause,
    Draw,
    Each,
    For,
    If,
    Leave,
    Loop,
    Op,
    Program,
    Require,
    Roll,
    Scope,
    StateVariable,
    Var,
    whole,
)
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.passes.draws import simplify_draws
from oddsmith.ir.passes.increments import find_increments
from oddsmith.ir.passes.pools import find_pools
from oddsmith.ir.passes.slicing import evaluate_early, slice_for
from oddsmith.ir.printer import format_expression, format_program
from oddsmith.ir.signatures import REAL_NUMBER
from oddsmith.ir.types import BOOLEAN, FRACTION, LABEL, WHOLE, Table, join, list_of, type_of
from oddsmith.ir.verifier import MalformedProgramError, verify, verify_block
from oddsmith.limits import Limits

SAMPLES = [True, 0, 2, Fraction(1, 2), 0.5, "a", (1, 0), ("a", "b"), ((1,), (2, 3)), Table({2: 5})]
X, XS = Var(WHOLE, "x"), Var(list_of(WHOLE), "xs")


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - {"summary", "strategy"}))
def test_each_meaning_gives_what_its_typing_rule_says(name):
    operation, compared = OPERATIONS[name], 0
    arity = operation.signature.arity or 2
    for values in product(SAMPLES, repeat=arity):
        if (type_ := operation.signature.result_for(list(map(type_of, values)))) is None:
            continue
        if float in map(type, values) and REAL_NUMBER not in operation.signature.operands:
            continue  # With reals, its meaning is that in `reals.FUNCTIONS`.
        try:
            result = operation(*[Limits()] * operation.takes_limits, *values)
        except (GameError, ZeroDivisionError):
            continue
        found = type_of(tuple(result) if isinstance(result, range) else result)
        assert join(found, type_) == type_, values
        compared += 1
    assert compared
    text = format_expression(Op(WHOLE, name, tuple(Var(WHOLE, f"v{n}") for n in range(arity))))
    assert all(text.count(f"v{n}") == 1 for n in range(arity))


def test_the_printer_shows_the_whole_program():
    rules = Rules(
        {"sides": 6},
        setup='xs = dice("2d6!!")\ntag = "a"',
        turn="""
            while chance(1 / sides):
                if sum(v for v in xs if v > 2) > 3 - (turns - 1):
                    break
                tag = d(["a", "b"])
        """,
        until='tag == "b"',
    )
    assert format_program(rules.game.program).splitlines() == [
        "state:",
        "  xs: list[whole] of length 2",
        "  tag: label",
        "setup:",
        '  #1: list[whole] ~ roll(sides=6, count=2, explode="!!")',
        "  xs: list[whole] = #1",
        '  tag: label = "a"',
        "turn:",
        "  scope 1:",
        "    loop:",
        "      #2: boolean ~ chance(1 / $sides)",
        "      if #2:",
        "        pass",
        "      else:",
        "        leave 1",
        "      if sum(#3 for #3 in xs if (#3 > 2)) > (3 - (turns - 1)):",
        "        leave 1",
        '      #4: label ~ roll(faces=["a", "b"])',
        "      tag: label = #4",
        'until: tag == "b"',
    ]


def test_check_prints_the_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.yaml").write_text("setup: x = d(6) + 1\nquestions: {q: mean(x)}\n")
    assert "  x: whole = #1 + 1\n" in CliRunner().invoke(app, ["check", "--ir", "g.yaml"]).output


@pytest.mark.parametrize(
    ("statement", "says"),
    [
        (Assign(X, Op(WHOLE, "tower", (X, X))), "'tower' is not in the registry"),
        (Assign(X, Op(WHOLE, "+", (X,))), "takes (number, number), not (whole)"),
        (Assign(X, Op(WHOLE, "+", (X, XS))), "not (whole, list[whole])"),
        (Assign(X, Op(WHOLE, "/", (X, X))), "declared whole but gives fraction"),
        (Assign(X, XS), "declared whole but gives list[whole]"),
        (Assign(X, Var(WHOLE, "y")), "y is read before it is assigned"),
        (Assign(Var(FRACTION, "x"), X), "x has two types"),
        (Require(Op(BOOLEAN, "==", (X, Var(LABEL, "x"))), ""), "x has two types"),
        (If(X, ()), "not a boolean"),
        (For(Var(WHOLE, "v"), X, ()), "not given a list"),
        (Leave(1), "outside its scope"),
        (Scope(1, (Scope(1, ()),)), "inside itself"),
        (Draw(X, Roll()), "sides or else faces"),
        (Draw(X, Roll(sides=X, count=X)), "gives list[whole]"),
        (Assign(X, Each(WHOLE, "prod", (Clause(X, XS, TRUE),), X)), "does not gather"),
    ],
)
def test_the_verifier_names_each_fault(statement, says):
    with pytest.raises(MalformedProgramError) as caught:
        verify_block((Loop((statement,)),), [X, XS])
    assert says in str(caught.value)


def test_the_verifier_checks_the_state_and_the_end():
    program = Program((Assign(X, whole(1)),), (), whole(3), None, (StateVariable(X),))
    verify(program)
    for change in ({"setup": ()}, {"repeat": None}, {"repeat": X}, {"until": X}):
        with pytest.raises(MalformedProgramError):
            verify(replace(program, **change))


@pytest.mark.parametrize("seed", range(30))
def test_passes_give_well_formed_blocks(seed):
    program = Rules(PARAMS, **generate(seed, size=4, draws=8, turns=2)).game.program
    state = [TURNS, *(part.var for part in program.state)]
    setup, turn = slice_for([program.setup, program.turn], {"a", "flag"})
    game = (*setup, Loop(turn))
    for step in (tuple, simplify_draws, lambda block: find_pools(block)[0], evaluate_early):
        verify_block(game := step(game), [TURNS])
    increments = find_increments(turn, frozenset(), "#input")
    verify_block(increments.body, [*state, *increments.inputs.values()])
