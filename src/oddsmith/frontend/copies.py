"""Warns where the copy that assigning or passing a list makes gives another result than Python."""

import ast
from collections.abc import Mapping

from oddsmith.errors import Place
from oddsmith.frontend.aliasing import AliasFlow
from oddsmith.frontend.context import Context
from oddsmith.frontend.effects import count_assignments
from oddsmith.frontend.syntax import Code


def copy_warnings(
    checker: Context,
    blocks: Mapping[str, tuple[Code, list[ast.stmt]]],
    readers: list[ast.expr],
    state: list[str],
) -> dict[Place, str]:
    """`readers` are the expressions that read the game after setup and after each turn."""
    functions = {name: function for name, (function, _) in checker.functions.items()}
    flow = AliasFlow(checker.list_types, functions)
    flow.shared = checker.shared_arguments

    def play(name: str) -> None:
        _, body = blocks[name]
        flow.block([node for node in body if not isinstance(node, ast.FunctionDef)])
        flow.forget(*count_assignments(body).keys() - set(state))
        for variable in state:
            flow.read(variable)
        for reader in readers:
            flow.evaluate(reader)

    play("setup")
    before: object = ()
    while flow.facts != before:
        before = known = flow.facts
        play("turn")
        flow.merge(known)
    checker.wants_references |= any(
        _is_field(node) and any(name.isidentifier() for name in names - checker.params.keys())
        for node, names in flow.missed.items()
    )
    return {
        code.place(node): _message(flow.missed[node], name == "functions")
        for name, (code, body) in blocks.items()
        for statement in body
        for node in ast.walk(statement)
        if node in flow.missed
    }


def _is_field(node: ast.AST) -> bool:
    match node:
        case ast.Attribute() | ast.Subscript(slice=ast.Constant(str())):
            return True
    return False


def _message(names: set[str], in_function: bool) -> str:
    spelled = sorted(name for name in names if not name.startswith("<"))
    other = repr(spelled[0]) if spelled else "the other name for it"
    remedy = "Return the list and assign it" if in_function else "Use one name for one list"
    return (
        f"this does not change {other}, as it would in Python: here, assigning or passing a list "
        f"copies it. {remedy}, or write list(...) where you mean a copy."
    )
