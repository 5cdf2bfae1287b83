"""The readers play a strategy that is given by hand, whatever kind of value it looks at."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from helpers import Rules

from oddsmith.exact.solve import solve
from oddsmith.frontend.syntax import Code
from oddsmith.ir.lookup import Lookup
from oddsmith.ir.nodes import assigned_in
from oddsmith.ir.passes.playing import played
from oddsmith.ir.strategy import Decisions, Seen, Strategy
from oddsmith.ir.types import WHOLE, Table
from oddsmith.questions.game import check_game
from oddsmith.simulate.player import Player

FOES = (Table(hp=3, name="rat"), Table(hp=3, name="bat"), Table(hp=9, name="orc"))
KINDS = {
    "number": (-5, 2**40, 0),
    "share": (Fraction(1, 2), Fraction(1, 3), 2),
    "word": ("b", "c", "a"),
    "hand": ((), (0,), (0, 0)),
    "words": (("a", "b"), ("b",), ("b", "a")),
    "foe": FOES,
    "grid": (((1, 2), (3,)), ((1,), (2, 3)), ((1, 2), (4,))),
}


def with_strategy(options):
    """A choice for each kind. It takes the option whose index is that of the value that it sees."""
    setup = "at = d(3) - 1\n" + "".join(
        f"_{kind} = all_{kind}[at]\n{kind}_took = choose([0, 1, 2])\n" for kind in KINDS
    )
    right = " and ".join(f"{kind}_took == at" for kind in KINDS)
    rules = Rules({f"all_{kind}": values for kind, values in KINDS.items()}, setup="x = 0")
    text = replace(
        rules.text,
        rules={"setup": Code(setup)},
        questions={"right": Code(f"probability({right})")},
        objective={"maximize": Code("right")},
    )
    game = check_game(text, rules.experiment.param_types, rules.params, rules.limits)
    variables, rows = assigned_in(game.program.setup), np.array(options)
    strategy = Strategy(
        tuple(
            Decisions(
                site,
                (Seen.of(variables[f"_{kind}"], [values[at] for at in options]),),
                rows,
                3 * np.arange(len(rows) + 1),
                np.zeros(3 * len(rows)),
                np.ones(len(rows)),
            )
            for site, (kind, values) in enumerate(KINDS.items(), 1)
        )
    ).in_order()
    rules.game = replace(game, program=played(game.program, strategy), objective=None)
    rules.recipe = replace(rules.recipe, program=rules.game.program, params=rules.params)
    return rules, strategy


def test_every_reader_takes_the_option_of_the_row():
    rules, _ = with_strategy([2, 0, 1])
    games = rules.interpreted(1, 40)
    assert {tuple(game[1:]) for game in games} == {(at,) * (1 + len(KINDS)) for at in range(3)}
    assert rules.compiled(1, 40) == games and rules.player.interpreted == 0
    assert solve(rules.game, rules.params, rules.limits)["right"].rows[()].fraction == "1"


def test_a_state_with_no_row_takes_the_first_option_and_one_kernel_serves_all_strategies():
    (whole, _), (partial, _) = with_strategy([0, 1, 2]), with_strategy([1])
    games = partial.interpreted(1, 40)
    assert {tuple(game[1:]) for game in games} == {(at, *[at % 2] * len(KINDS)) for at in range(3)}
    assert partial.compiled(1, 40) == games
    assert Player(whole.recipe, 1)._kernel.source.text == partial.player._kernel.source.text


def test_the_digest_does_not_depend_on_the_order_of_the_rows():
    digests = [with_strategy(rows)[1].digest for rows in ([0, 1, 2], [2, 0, 1], [0, 1])]
    assert digests[0] == digests[1] != digests[2]


def test_a_large_lookup_finds_each_row_and_no_other():
    keys = np.indices((300, 300)).reshape(2, -1, 1)
    choices = np.arange(90_000) % 7
    lookup = Lookup([WHOLE] * 2, [(column, np.ones(90_000, int)) for column in keys], choices)
    for x, y in np.random.default_rng(1).integers(-50, 350, (3000, 2)).tolist():
        row = 300 * x + y if 0 <= x < 300 and 0 <= y < 300 else None
        assert (lookup.row(x, y), lookup.choice(x, y)) == (row, (row or 0) % 7)
