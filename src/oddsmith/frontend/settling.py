"""Answers, at the end of a pass, what the pass could not know until it had seen all the rules."""

from oddsmith.frontend.context import Context
from oddsmith.frontend.picks import Pick, source_of
from oddsmith.frontend.piles import Pile
from oddsmith.frontend.possible import PossibleValues
from oddsmith.ir.nodes import Program
from oddsmith.ir.types import cast


def settle(checker: Context, program: Program) -> None:
    """Another pass follows if anything is new."""
    if not (checker.asked or checker.new_piles or checker.picked):
        return
    possible = PossibleValues(checker, program)
    for site, expr in checker.asked:
        known = checker.answers.setdefault(site, {})
        if new := [value for value in possible.of(expr) if value not in known]:
            known |= dict.fromkeys(new)
            checker.has_widened = True
    for name, table in checker.new_piles.items():
        for first in possible.of(table)[:1]:
            checker.holders[name] = Pile(tuple(first))
            checker.has_widened = True
    for name, records in checker.picked.items():
        if not isinstance(holder := checker.holders.get(name), Pile):
            type_ = checker.types[name]
            values = [cast(value, type_) for record in records for value in possible.of(record)]
            sources = {source_of(checker, record) for record in records}
            is_one_source = len(sources) == 1 and None not in sources
            pick = Pick(sources.pop() if is_one_source else tuple(dict.fromkeys(values)))
            if pick != holder and pick.options:
                checker.holders[name] = pick
                checker.has_widened = True
