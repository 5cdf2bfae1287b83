"""Rewrites a `Counter(xs)` that the rules go on to change, as an empty one and an update."""

import ast
from copy import deepcopy

from oddsmith.frontend.effects import nodes_in, reads_in
from oddsmith.frontend.pairings import filled


def with_changing_counters(bodies: dict[str, list[ast.stmt]]) -> dict[str, list[ast.stmt]]:
    nodes = [node for body in bodies.values() for node in body]
    if not any(name.id == "Counter" for name in reads_in(nodes)):
        return bodies
    rewriter = _Rewriter([node for node in nodes if not isinstance(node, ast.FunctionDef)])
    trees = {key: rewriter.visit(ast.Module(deepcopy(body), [])) for key, body in bodies.items()}
    return {key: ast.fix_missing_locations(tree).body for key, tree in trees.items()}


class _Rewriter(ast.NodeTransformer):
    def __init__(self, scope: list[ast.stmt]) -> None:
        self._changed: set[str] = set()
        for node in nodes_in(scope):
            match node:
                case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Call(
                    ast.Attribute(ast.Name(name), "update" | "subtract" | "pop" | "clear")
                ):
                    self._changed.add(name)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return _Rewriter(node.body).generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("Counter"), [items], [])) if (
                name in self._changed and all(read.id != name for read in reads_in([items]))
            ):
                node.value = filled("Counter()", node.value)
                counting = ast.Expr(filled(f"{name}.update(X)", node, X=items))
                return [node, ast.copy_location(counting, node)]
        return [node]
