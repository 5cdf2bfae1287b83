"""Variables that are read where only some paths have assigned them. They start as None."""

import ast
from collections.abc import Collection
from copy import deepcopy

from oddsmith.frontend.effects import count_bindings, nodes_in

SOME_PATHS = "it is not assigned on every path. Give it a value before the 'if' or the loop."
NOT_IN_SETUP = "'setup' does not assign it on every path. Give it a value at the top."
LOOPED = "a loop variable ends with 'setup'. Copy it to another name."


def meant_to_be_set(bodies: dict[str, list[ast.stmt]]) -> set[str]:
    """The names that each branch of some `if` and `elif` assigns, or that a loop does."""
    names: set[str] = set()
    for node in nodes_in(statement for body in bodies.values() for statement in body):
        match node:
            case ast.If(_, first, [ast.If(_, second, [])]):
                names |= count_bindings(first).keys() & count_bindings(second).keys()
            case ast.For() | ast.While():
                names |= count_bindings([node]).keys()
    return names


def _assign_in_body(loop: ast.For, names: Collection[str]) -> None:
    """`for x in xs` becomes `for _each_x in xs: x = _each_x`, so that x outlasts the loop."""
    for target in ast.walk(loop.target):
        if isinstance(target, ast.Name) and target.id in names:
            kept, target.id = ast.Name(target.id, ast.Store()), f"_each_{target.id}"
            copy = ast.Assign([kept], ast.Name(target.id, ast.Load()))
            loop.body.insert(0, ast.fix_missing_locations(ast.copy_location(copy, target)))


def with_starts(
    bodies: dict[str, list[ast.stmt]], names: Collection[str]
) -> dict[str, list[ast.stmt]]:
    """A variable of the turn starts in `setup`, as Python would keep it from turn to turn."""

    def starts(bound: Collection[str]) -> list[ast.stmt]:
        return [ast.parse(f"{name} = None").body[0] for name in sorted(names) if name in bound]

    def started(node: ast.stmt) -> ast.stmt:
        if isinstance(node, ast.FunctionDef):
            inner = list(nodes_in(node.body))
            others = {name for part in inner if isinstance(part, ast.Global) for name in part.names}
            others |= {argument.arg for argument in node.args.args}
            node.body = starts(count_bindings(node.body).keys() - others) + node.body
        return node

    bodies = deepcopy(bodies)
    for loop in list(nodes_in(statement for body in bodies.values() for statement in body)):
        if isinstance(loop, ast.For):
            _assign_in_body(loop, names)
    rules = [s for s in bodies["setup"] + bodies["turn"] if not isinstance(s, ast.FunctionDef)]
    bodies = {key: [*map(started, body)] for key, body in bodies.items()}
    return bodies | {"setup": starts(count_bindings(rules)) + bodies["setup"]}
