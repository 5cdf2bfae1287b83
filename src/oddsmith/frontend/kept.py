"""Variables of the turn that `until` or a question reads. They are state that starts empty."""

import ast
from collections.abc import Collection, Mapping

from oddsmith.frontend.effects import nodes_in
from oddsmith.ir.types import Type

HAS_PLAYED = "has_played"
ENDED = "it ends with the turn. To keep it, assign it in 'setup' as well."


def _names(nodes: list[ast.stmt]) -> set[str]:
    return {node.id for node in nodes_in(nodes) if isinstance(node, ast.Name)}


def start_of(type_: Type | None) -> str:
    if type_ is None or not type_.is_flat_list:
        return "None"
    return "set()" if type_.role == "set" else "[]"


def with_kept(
    bodies: dict[str, list[ast.stmt]], until: ast.expr | None, kept: Mapping[str, str]
) -> dict[str, list[ast.stmt]]:
    setup = [_assignment(name, kept[name]) for name in sorted(kept)]
    turn = []
    if until is not None and waits_a_turn(until, kept):
        setup.append(_assignment(HAS_PLAYED, "False"))
        turn.append(_assignment(HAS_PLAYED, "True"))
    return bodies | {"setup": bodies["setup"] + setup, "turn": bodies["turn"] + turn}


def waits_a_turn(until: ast.expr, kept: Collection[str]) -> bool:
    return not _names([ast.Expr(until)]).isdisjoint(kept)


def _assignment(name: str, value: str) -> ast.stmt:
    return ast.parse(f"{name} = {value}").body[0]
