"""Variables with a name that the results keep: `turns`, or that of a param. Each gets another."""

import ast
from collections.abc import Collection, Mapping
from copy import deepcopy

from oddsmith.frontend.effects import count_bindings, nodes_in

RESERVED_PREFIXES = ("exact_", "estimate_", "ci_", "raw_")
RAW_COLUMNS = ("seed", "trial", "turn", "turns")


def unreserved(name: str) -> str:
    """The name, with `own_` before it if it starts as a column of the results does."""
    return f"own_{name}" if name.startswith(RESERVED_PREFIXES) else name


def other_names(bodies: dict[str, list[ast.stmt]]) -> dict[str, str]:
    """For each such name that `setup` assigns, one that is free."""
    setup = [node for node in bodies["setup"] if not isinstance(node, ast.FunctionDef)]
    taken = {n.id for body in bodies.values() for n in nodes_in(body) if isinstance(n, ast.Name)}
    bound = count_bindings(setup)
    others = {name: f"{name}_" for name in RAW_COLUMNS if name in bound}
    others |= {name: unreserved(name) for name in bound if name != unreserved(name)}
    return {name: other for name, other in others.items() if other not in taken}


class FromParam(ast.Assign):
    """`gold_ = gold`, where alone the name still means the param."""


def with_other_names(
    bodies: dict[str, list[ast.stmt]], others: Mapping[str, str], params: Collection[str]
) -> dict[str, list[ast.stmt]]:
    bodies = deepcopy(bodies)
    nodes = [node for body in bodies.values() for node in nodes_in(body)]
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        match node:
            case ast.Name(name) if node not in called:
                node.id = others.get(name, name)
            case ast.arg(name):
                node.arg = others.get(name, name)
            case ast.Call(ast.Name(function), _, words) if function in functions:
                for word in words:
                    word.arg = others.get(str(word.arg), word.arg)
            case ast.Global(names):
                node.names = [others.get(name, name) for name in names]
    copies = [
        FromParam([ast.Name(other, ast.Store())], ast.Name(name, ast.Load()))
        for name, other in sorted(others.items())
        if name in params
    ]
    bodies["functions"][:0] = ast.fix_missing_locations(ast.Module([*copies], [])).body
    return bodies
