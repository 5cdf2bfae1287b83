"""The named values that the rules work out, just before a choice, from what the choice looks at.

A hand's `total` is one. A player thinks in those, so a figure may be drawn over them.
"""

import numpy as np
import pandas as pd

from oddsmith.errors import GameError
from oddsmith.ir.interpreter import Interpreter
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    Loop,
    Program,
    assigned_in,
    blocks_of,
    walk,
)
from oddsmith.ir.passes.editing import live_on_entry
from oddsmith.ir.strategy import distinct_rows
from oddsmith.ir.values import cell
from oddsmith.results.analysis.strategy_table import ChoiceRows
from oddsmith.simulate.stream import open_stream

_MOST_KINDS = 20_000  # of row, each of which the interpreter runs


def workings(rows: ChoiceRows) -> pd.DataFrame:
    """A column for each, with a cell for each of the choice's rows."""
    none = pd.DataFrame(index=range(len(rows.decisions)))
    lead = _lead(rows.game, rows.choose)
    names = {
        var: title
        for var in assigned_in(lead).values()
        if var.type.is_single and not rows.recipe.program.legend.explains(var.type)
        if (title := rows.names.of(var)).removesuffix("()").isidentifier()
    }
    read = live_on_entry(lead)
    given = {v: seen for v, seen in rows.seen.items() if v.name in read}
    if not (names and given):
        return none
    firsts, kinds = distinct_rows(np.hstack([seen.words for seen in given.values()]))
    if len(firsts) > _MOST_KINDS:
        return none
    recipe = rows.recipe
    program = Program((*(Assign(var, var) for var in given), *lead), None, None, None, ())
    interpreter = Interpreter(program, recipe.params, recipe.limits, open_stream(recipe.rng, 0))
    try:
        ends = [
            interpreter.run_setup(
                {v.name: s.value(s.words[row].tolist()) for v, s in given.items()}
            )
            for row in firsts
        ]
    except GameError:  # The rules guard this part against some of the rows.
        return none
    columns = {title: [cell(end[v.name], v.type) for end in ends] for v, title in names.items()}
    return pd.DataFrame(columns).iloc[kinds].reset_index(drop=True)


def _lead(game: Block, choose: Choose) -> Block:
    """The longest run of statements up to the choice that its `sees` decide and that keeps them."""
    seen = frozenset().union(*(expr.reads for expr in choose.sees))
    before, longest = _before(game, choose)[0], 0
    for size in range(1, len(before) + 1):
        statements = before[-size:]
        if any(isinstance(s, Draw | Chance | Choose) for s in walk(statements[:1])):
            break
        if live_on_entry(statements) <= seen - assigned_in(statements).keys():
            longest = size
    return before[len(before) - longest :]


def _before(block: Block, choose: Choose) -> tuple[Block, bool]:
    """What runs on the way to the choice, and whether that starts at the top of a loop."""
    at = next(n for n, statement in enumerate(block) if _holds((statement,), choose))
    inner: Block = ()
    for body in (body for body in blocks_of(block[at]) if _holds(body, choose)):
        inner, is_in_loop = _before(body, choose)
        if is_in_loop or isinstance(block[at], Loop):
            return inner, True
    return block[:at] + inner, False


def _holds(block: Block, choose: Choose) -> bool:
    return any(statement is choose for statement in walk(block))
