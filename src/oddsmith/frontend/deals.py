"""`deal`, which draws cards as `draw` does and takes them out of the pile."""

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from oddsmith.errors import InputError
from oddsmith.frontend import mappings
from oddsmith.frontend.builtins import builtin
from oddsmith.frontend.context import Mutation, need_whole
from oddsmith.frontend.draws import emit_roll, shown_as
from oddsmith.frontend.list_methods import dealt_from_list
from oddsmith.frontend.piles import is_pile, position
from oddsmith.frontend.references import opened, store_table
from oddsmith.frontend.referents import RECORD, NeedsReferencesError
from oddsmith.ir.nodes import Assign, Const, Expr, For, Roll, Var, whole
from oddsmith.ir.types import WHOLE, list_of

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker
    from oddsmith.frontend.statements import Checker

_FEW_KINDS = 16  # of card. Up to here each is counted on its own, which the solver can fold.


@builtin(2, 2, deal='deal(5, deck), after deck = {"land": 24, "spell": 36}')
def _deal(checker: "ExpressionChecker", node: ast.Call, name: str) -> Expr:
    count = need_whole(checker.number_of(node.args[0]), "the number of cards")
    deck = checker.expression(source := node.args[1])
    if deck.type.role == RECORD:
        record = checker.held(source, deck)
        deck = checker.held(source, opened(checker, source, record))
        _need_copies(deck)
        left = checker.temporary(list_of(WHOLE))
        checker.out.append(Assign(left, checker.op("values", node, deck), checker.place(node)))
        deck = checker.op("table", node, checker.op("keys", node, deck), left)
        hand = _dealt(checker, node, deck, left, count)
        store_table(checker, source, record, deck)
        return hand
    if mappings.is_mapping(deck):
        table = checker.held(source, deck)
        cards, copies = mappings.columns(checker, source, table)
        _need_copies(copies)
        hand = emit_roll(checker, node, Roll(faces=cards, weights=copies, count=count, deal=True))
        mappings.update(checker, node, table, hand, "-")
        return hand
    if deck.type.kind == "list":
        return dealt_from_list(cast("Checker", checker), node, source, count)
    if not (isinstance(source, ast.Name) and deck.type.kind == "table"):
        is_part = deck.type.kind == "table" and isinstance(source, ast.Subscript | ast.Attribute)
        raise (NeedsReferencesError if is_part else InputError)(
            "deal needs a variable that holds a list, or a table of copies, as in deck = "
            '{"ace": 4, "other": 48}.'
        )
    _need_copies(deck)
    with checker.at(source):
        checker.will_change(source.id, deck)
    cards, copies = checker.op("keys", node, deck), checker.op("values", node, deck)
    if not (is_pile(deck) and isinstance(copies, Var)):  # until the next pass
        return emit_roll(checker, node, Roll(faces=cards, weights=copies, count=count, deal=True))
    return _dealt(checker, node, deck, copies, count)


def _need_copies(deck: Expr) -> None:
    if not deck.type.element.is_whole:
        raise InputError("a deck's values are whole numbers: how many copies it has of each card.")


def _dealt(
    checker: "ExpressionChecker", node: ast.AST, deck: Expr, copies: Var, count: Expr
) -> Expr:
    cards = checker.op("keys", node, deck)
    assert is_pile(deck)
    place, kinds = checker.place(node), checker.value(cards)
    if count == whole(1):
        indexes = checker.op("range", node, whole(0), whole(len(kinds)), whole(1))
        at = emit_roll(checker, node, Roll(faces=indexes, weights=copies))
        dealt = shown_as(checker, checker.op("index", node, cards, at))
        checker.out.append(_change(checker, node, copies, _without_one(checker, node, copies, at)))
        return checker.display(node, [dealt])
    hand = emit_roll(checker, node, Roll(faces=cards, weights=copies, count=count, deal=True))
    if len(kinds) > _FEW_KINDS:
        card = checker.temporary(cards.type.element)
        left = _without_one(checker, node, copies, position(checker, node, deck, card))
        checker.out.append(For(card, hand, (_change(checker, node, copies, left),), place))
        return hand
    counts: list[Expr] = []
    for index, kind in enumerate(kinds):
        card = checker.temporary(cards.type.element)
        is_kind = checker.op("==", node, card, Const(card.type, kind))
        had = checker.op("index", node, copies, whole(index))
        counts.append(checker.op("-", node, had, checker.each("sum", node, card, hand, is_kind)))
    checker.out.append(_change(checker, node, copies, checker.display(node, counts)))
    return hand


def _change(checker: "ExpressionChecker", node: ast.AST, copies: Var, left: Expr) -> Assign:
    assign = Assign(copies, left, checker.place(node))
    checker.mutations[id(assign)] = Mutation(assign, resizes=False)
    return assign


def _without_one(checker: "ExpressionChecker", node: ast.AST, copies: Var, at: Expr) -> Expr:
    fewer = checker.op("-", node, checker.op("index", node, copies, at), whole(1))
    return checker.op("replace", node, copies, at, fewer)


def repeated_draws(nodes: Iterable[ast.AST], drawn: set[str]) -> Iterator[ast.Name]:
    """Each deck that `draw` is given again, unchanged. `drawn` has those that it was given."""
    for node in nodes:
        match node:
            case ast.If(test, body, orelse) | ast.IfExp(test, body, orelse):
                yield from repeated_draws([test], drawn)
                paths = [set(drawn), set(drawn)]
                for branch, path in zip((body, orelse), paths, strict=True):
                    steps = branch if isinstance(branch, list) else [branch]
                    yield from repeated_draws(steps, path)
                    if isinstance(steps[-1] if steps else None, ast.Return | ast.Continue):
                        path.clear()
                drawn.clear()
                drawn.update(*paths)
            case ast.FunctionDef(body=body):
                yield from repeated_draws(body, set())
            case ast.Assign(targets, value):
                yield from repeated_draws([value, *targets], drawn)
            case ast.Call(ast.Name("draw"), [_, ast.Name(name) as deck]):
                if name in drawn:
                    yield deck
                drawn.add(name)
            case (
                ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Call(ast.Attribute(ast.Name(name), "remove" | "pop"))
                | ast.Call(ast.Name("deal"), [_, ast.Name(name)])
            ):
                drawn.discard(name)
            case _:
                yield from repeated_draws(ast.iter_child_nodes(node), drawn)
