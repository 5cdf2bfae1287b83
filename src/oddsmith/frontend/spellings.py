"""Rewrites Python's other spellings of what the language has, straight after parsing."""

import ast
from functools import reduce
from typing import TypeVar

from oddsmith.frontend.classes import as_defs
from oddsmith.frontend.matching import as_branches
from oddsmith.frontend.pairings import Pairings, filled, is_pure
from oddsmith.frontend.recursion import as_loop

_Node = TypeVar("_Node", bound=ast.AST)
MODULES = (  # are built in
    *("bisect", "collections", "copy", "fractions", "heapq", "itertools", "math", "random"),
    *("dataclasses", "statistics"),
)


def respelled(tree: ast.AST) -> ast.AST:
    if isinstance(tree, ast.Module):
        tree.body = [new for statement in tree.body for new in as_defs(_as_def(statement))]
    _Respeller().visit(tree)
    Pairings().visit(tree)
    return ast.fix_missing_locations(tree)


def _as_def(node: ast.stmt) -> ast.stmt:
    """`f = lambda x: ...` as a def."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Lambda(args, body)):
            return _at(node, ast.FunctionDef(name, args, [_at(body, ast.Return(body))], []))
    return node


def _at(place: ast.AST, node: _Node) -> _Node:
    return ast.copy_location(node, place)


def method_call(place: ast.AST, owner: ast.expr, method: str, *args: ast.expr) -> ast.Call:
    return _at(place, ast.Call(_at(place, ast.Attribute(owner, method, ast.Load())), [*args], []))


def spread(place: ast.AST, items: list[ast.expr]) -> ast.expr:
    """`[a, *xs]` as `[a] + list(xs)`."""
    lists = (
        filled("list(X)", item, X=item.value)
        if isinstance(item, ast.Starred)
        else filled("[X]", item, X=item)
        for item in items
    )
    return reduce(lambda a, b: _at(place, ast.BinOp(a, ast.Add(), b)), lists)


class _Respeller(ast.NodeTransformer):
    def __init__(self) -> None:
        self._matches = 0

    def visit_Match(self, node: ast.Match) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        self._matches += 1
        return as_branches(node, f"_match{self._matches}") or node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        for argument in node.args.args:
            argument.annotation = None
        self.generic_visit(node)
        return as_loop(ast.fix_missing_locations(node))

    def visit_Import(self, node: ast.Import) -> ast.stmt:
        is_idle = all(name.name in MODULES and not name.asname for name in node.names)
        return _at(node, ast.Pass()) if is_idle else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        is_idle = node.module in MODULES and not any(name.asname for name in node.names)
        return _at(node, ast.Pass()) if is_idle else node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        says = node.exc.args[0] if isinstance(node.exc, ast.Call) and node.exc.args else None
        text = says.value if isinstance(says, ast.Constant) else ast.unparse(node)
        return _at(node, ast.Assert(ast.Constant(False), ast.Constant(str(text))))

    def visit_List(self, node: ast.List) -> ast.expr:
        self.generic_visit(node)
        is_spread = any(isinstance(item, ast.Starred) for item in node.elts)
        return spread(node, node.elts) if is_spread and isinstance(node.ctx, ast.Load) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return node
        return self.generic_visit(_at(node, ast.Assign([node.target], node.value)))

    def visit_Delete(self, node: ast.Delete) -> ast.AST:
        meant: ast.stmt = node
        match node.targets:
            case [ast.Subscript(ast.Name(name) as items, ast.Slice(None, ast.expr() as end, None))]:
                rest = ast.Subscript(items, ast.Slice(end), ast.Load())
                meant = ast.Assign([_at(items, ast.Name(name, ast.Store()))], rest)
            case [ast.Subscript(owner, index)] if not isinstance(index, ast.Slice):
                meant = ast.Expr(method_call(node, owner, "pop", index))
            case [ast.Subscript(owner, bounds) as part]:
                part = _at(part, ast.Subscript(owner, bounds, ast.Store()))
                meant = ast.Assign([part], ast.List([], ast.Load()))
        return self.generic_visit(_at(node, meant))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("roll" | "dice"), [ast.JoinedStr(parts) as text], []):
                pieces = [_piece(part) for part in parts]
                if None not in pieces:
                    node.args = [_at(text, ast.Constant("".join(map(str, pieces))))]
            case ast.Call(
                ast.Attribute(ast.Name("dict"), "fromkeys"),
                [keys, ast.Constant() | ast.UnaryOp(operand=ast.Constant()) | ast.Name() as value],
                [],
            ):
                return self.generic_visit(filled("{_key: V for _key in K}", node, K=keys, V=value))
            case ast.Call(ast.Attribute(owner, "popleft"), [], []):
                node = method_call(node, owner, "pop", ast.Constant(0))
            case ast.Call(ast.Attribute(owner, "appendleft"), [item], []):
                node = method_call(node, owner, "insert", ast.Constant(0), item)
            case ast.Call(ast.Name("print"), args):
                node.args = [part for arg in args for part in _printed(arg)]
            case ast.Call(ast.Attribute(ast.Name("random"), "shuffle"), [items], []):
                node = method_call(node, items, "shuffle")
        return self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        """`{**a, "hp": 1}` is `dict(a, hp=1)`, and `{**a, **b}` is `a | b`."""
        self.generic_visit(node)
        names = [str(key.value) for key in node.keys if isinstance(key, ast.Constant)]
        are_names = all(name.isascii() and name.isidentifier() for name in names)
        if None not in node.keys:
            return node
        if node.keys[0] or len(names) != len(node.keys) - 1 or not are_names:
            pairs = zip(node.keys, node.values, strict=True)
            tables = [_at(v, ast.Dict([k], [v])) if k else v for k, v in pairs]
            return reduce(lambda a, b: _at(node, ast.BinOp(a, ast.BitOr(), b)), tables)
        words = [_at(v, ast.keyword(n, v)) for n, v in zip(names, node.values[1:], strict=True)]
        return _at(node, ast.Call(ast.Name("dict", ast.Load()), node.values[:1], words))

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        node.test, assignments = _without_walrus(node.test)
        return [*assignments, node]

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        test, assignments = (node.test, []) if node.orelse else _without_walrus(node.test)
        if assignments:
            leaving = _at(test, ast.If(ast.UnaryOp(ast.Not(), test), [ast.Break()], []))
            node.test, node.body = ast.Constant(True), [*assignments, leaving, *node.body]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Attribute(table, "setdefault"), [key, value], []) if is_pure(
                ast.Tuple([table, key, value])
            ):
                lacks = filled("K not in T", node, K=key, T=table)
                target = _at(node, ast.Subscript(table, key, ast.Store()))
                return _at(node, ast.If(lacks, [ast.Assign([target], value)], []))
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        parts: list[ast.expr] = []
        for part in node.values:
            match part:
                case ast.FormattedValue(value, -1, None):
                    parts.append(_at(node, ast.Call(ast.Name("str", ast.Load()), [value], [])))
                case ast.Constant(text):
                    parts.append(_at(node, ast.Constant(text)))
                case _:
                    return node
        if not parts:
            return _at(node, ast.Constant(""))
        return self.generic_visit(reduce(lambda a, b: _at(node, ast.BinOp(a, ast.Add(), b)), parts))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`random.random() < p` is `chance(p)`, which has an exact answer."""
        self.generic_visit(node)
        match node:
            case ast.Compare(
                ast.Call(ast.Attribute(ast.Name("random"), "random"), [], []),
                [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as op],
                [bound],
            ):
                is_below = _at(node, ast.Call(ast.Name("chance", ast.Load()), [bound], []))
                if isinstance(op, ast.Lt | ast.LtE):
                    return is_below
                return _at(node, ast.UnaryOp(ast.Not(), is_below))
        return node


def _without_walrus(test: ast.expr) -> tuple[ast.expr, list[ast.stmt]]:
    """The test, and the `x := v` that it begins with as a statement to put before it."""
    found: list[ast.stmt] = []
    match test:
        case ast.NamedExpr(target, value):
            name = _at(target, ast.Name(target.id, ast.Load()))
            return name, [_at(test, ast.Assign([target], value))]
        case ast.Compare() | ast.BinOp():
            test.left, found = _without_walrus(test.left)
        case ast.BoolOp():
            test.values[0], found = _without_walrus(test.values[0])
        case ast.UnaryOp():
            test.operand, found = _without_walrus(test.operand)
    return test, found


def _printed(node: ast.expr) -> list[ast.expr]:
    """The values in an f-string, or else the node."""
    if isinstance(node, ast.JoinedStr):
        return [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
    return [node]


def _piece(part: ast.expr) -> str | None:
    """A piece of an f-string, as notation has it."""
    match part:
        case ast.Constant(str(text)):
            return text
        case ast.FormattedValue(value, -1, None):
            return f"{{{ast.unparse(value)}}}"
        case ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant("+" | "+d")])):
            return f"+{{{ast.unparse(value)}}}"
    return None
