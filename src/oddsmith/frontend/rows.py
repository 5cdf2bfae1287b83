"""A loop or a `choice` over a sheet gives rows, and not keys, if a field is read from them."""

import ast
from collections.abc import Mapping
from copy import deepcopy

from oddsmith.frontend.effects import nodes_in
from oddsmith.frontend.spellings import method_call
from oddsmith.ir.types import LABEL, Type


def with_loops_over_rows(body: list[ast.stmt], params: Mapping[str, Type]) -> list[ast.stmt]:
    sheets = {name for name, type_ in params.items() if type_.key and type_.element.key == LABEL}
    sheets -= {node.arg for node in nodes_in(body) if isinstance(node, ast.arg)}
    if not sheets:
        return body
    body = deepcopy(body)
    for node in list(nodes_in(body)):
        match node:
            case ast.Assign(
                [ast.Name() as row],
                ast.Call(
                    ast.Name("choice") | ast.Attribute(attr="choice"), [ast.Name(name)]
                ) as call,
            ) if name in sheets and _is_record(row, ast.Module(body, [])):
                call.args = [method_call(call, call.args[0], "values")]
        loops = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
        for loop in loops:
            match loop.target, loop.iter:
                case ast.Name() as row, ast.Name(name) if name in sheets and _is_record(row, node):
                    loop.iter = method_call(loop.iter, loop.iter, "values")
    return body


def _is_record(row: ast.Name, scope: ast.AST) -> bool:
    """Whether the scope reads a field of the variable, and never gives the name another value."""
    methods = {node.func for node in ast.walk(scope) if isinstance(node, ast.Call)}
    has_field = False
    for node in ast.walk(scope):
        match node:
            case ast.Name(row.id, ast.Store()) | ast.arg(row.id) if node is not row:
                return False
            case ast.Attribute(ast.Name(row.id)) | ast.Subscript(
                ast.Name(row.id), ast.Constant(str())
            ):
                has_field |= node not in methods
    return has_field
