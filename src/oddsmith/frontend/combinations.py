"""Rewrites `combinations`, `permutations` and `product` as loops within loops."""

import ast
from copy import deepcopy

from oddsmith.frontend.effects import count_assignments, nodes_in
from oddsmith.frontend.generators import GENERATORS, as_clauses, as_statements
from oddsmith.frontend.pairings import filled, is_pure, nested

_MOST_ITEMS = 5


def with_plain_loops(body: list[ast.stmt], functions: list[ast.FunctionDef]) -> list[ast.stmt]:
    hidden = {function.name for function in functions}
    names = {"combinations", "permutations", "product"} - hidden
    if not any(_name(node) in GENERATORS for node in nodes_in(body)):
        return body
    tree = ast.Module(deepcopy(body), [])
    _Loops(names, functions).visit(tree)
    _Lists(names).visit(tree)
    _Counted(hidden).visit(tree)
    return ast.fix_missing_locations(tree).body


def _name(call: ast.AST) -> str | None:
    match call:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("itertools"), name)):
            return name
    return None


def _called(loop: ast.For | ast.comprehension) -> str | None:
    return _name(loop.iter)


class _Counted(ast.NodeTransformer):
    def __init__(self, hidden: set[str]) -> None:
        self._hidden = hidden

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        return as_statements(node, self._hidden)


class _Lists(ast.NodeTransformer):
    """Any other call that gives tuples of a known length, as a list of them."""

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if (name := _name(node)) not in self._names or not all(map(is_pure, node.args)):
            return node
        match name, node.args, node.keywords:
            case "product", [_], [ast.keyword("repeat", ast.Constant(int(size)))]:
                pass
            case "product", lists, []:
                size = len(lists)
            case "combinations" | "permutations", [_, ast.Constant(int(size))], []:
                pass
            case _:
                return node
        if not 2 <= size <= _MOST_ITEMS:
            return node
        if name == "permutations":
            places = [f"_at{at}" for at in range(size)]
            loops = "".join(
                f" for {place} in range(len(X))"
                + "".join(f" if {place} != {p}" for p in places[:at])
                for at, place in enumerate(places)
            )
            items = ", ".join(f"X[{place}]" for place in places)
            return filled(f"[({items}){loops}]", node, X=node.args[0])
        names = ", ".join(f"_item{at}" for at in range(size))
        listed = filled(f"[({names}) for {names} in X]", node, X=node)
        assert isinstance(listed, ast.ListComp)
        listed.generators = nested(listed.generators[0])
        return listed


class _Loops(ast.NodeTransformer):
    def __init__(self, names: set[str], functions: list[ast.FunctionDef]) -> None:
        self._names = names
        self._functions = {function.name: function for function in functions}
        self._count = 0

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp):
            node.generators = [loop for clause in node.generators for loop in self._loops(clause)]
        return node

    def _loops(self, clause: ast.comprehension) -> list[ast.comprehension]:
        is_whole = isinstance(clause.target, ast.Name) and _called(clause) == "combinations"
        return as_clauses(clause, self._functions) if is_whole else [clause]

    def visit_For(self, node: ast.For) -> ast.stmt | list[ast.stmt]:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and _called(node) == "combinations":
            return as_statements(node, self._functions)
        if _called(node) not in self._names - {"permutations"} or not self._is_steady(node):
            return node
        self._count += 1
        clause, stem = ast.comprehension(node.target, node.iter, [], 0), f"_in{self._count}_"
        clauses = nested(clause, stem)
        body = node.body
        for inner in reversed(clauses):
            for test in inner.ifs:
                body = [ast.copy_location(ast.If(test, body, []), node)]
            match inner.iter:
                case ast.List([item]) if inner is not clauses[0] and _called(node) != "product":
                    body = [ast.copy_location(ast.Assign([inner.target], item), node), *body]
                case items:
                    body = [ast.copy_location(ast.For(inner.target, items, body, []), node)]
        return body[0]

    def _is_steady(self, loop: ast.For) -> bool:
        """Whether it runs to its end, and nothing in it can change what it goes through."""
        read = {node.id for node in ast.walk(loop.iter) if isinstance(node, ast.Name)}
        changed = set(count_assignments([ast.Expr(loop.target), *loop.body]))
        inner = list(nodes_in(loop.body))
        if any(isinstance(node, ast.Name) and node.id in self._functions for node in inner):
            changed.update(count_assignments([*self._functions.values()]))
        leaves = any(isinstance(node, ast.Break) for node in inner)
        return not (leaves or loop.orelse or read & changed)
