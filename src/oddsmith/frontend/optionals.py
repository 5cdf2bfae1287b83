"""Variables that hold a number or None. Each is a number, 0 for None, and a boolean beside it."""

import ast
from collections.abc import Collection
from copy import deepcopy
from typing import TYPE_CHECKING

from oddsmith.frontend.effects import nodes_in
from oddsmith.frontend.pairings import filled
from oddsmith.ir.nodes import Const, Expr, whole
from oddsmith.ir.types import LABEL, WHOLE, Table, Type

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker

_READERS = (
    *("abs", "all", "any", "enumerate", "len", "list", "max", "min", "range", "reversed"),
    *("set", "sorted", "sum", "zip"),
)
_METHODS = ("count", "get", "index", "items", "keys", "values")


def _flag(name: str) -> str:
    return f"{name}_is_none"


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def as_two_cases(value: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """Of an expression that may give None: the test for when it does not, and its value then."""
    match value:
        case ast.IfExp(test, number, other) if _is_none(other):
            return test, number
        case ast.IfExp(test, other, number) if _is_none(other):
            return filled("not T", value, T=test), number
        case ast.Call(ast.Name("next"), [ast.GeneratorExp(item, loops) as items, other], []) if (
            _is_none(other) and _only_reads(items)
        ):
            listed = ast.copy_location(ast.ListComp(item, loops), items)
            return filled("len(X) > 0", value, X=listed), filled("next(X)", value, X=items)
        case ast.Call(ast.Name("min" | "max"), [items], words) if _only_reads(items) and any(
            word.arg == "default" and _is_none(word.value) for word in words
        ):
            plain = ast.Call(value.func, [items], [word for word in words if word.arg != "default"])
            return filled("len(list(X)) > 0", value, X=items), ast.copy_location(plain, value)
        case ast.Call(ast.Attribute(table, "get"), [key], []) if _only_reads(value):
            return filled("K in T", value, K=key, T=table), filled("T[K]", value, K=key, T=table)
    return None


def _only_reads(node: ast.expr) -> bool:
    """Whether it surely draws nothing and changes nothing, so that it can be worked out twice."""
    calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return all(
        getattr(f, "id", None) in _READERS or getattr(f, "attr", None) in _METHODS for f in calls
    )


def can_be_optional(bodies: Collection[list[ast.stmt]]) -> set[str]:
    """The names that are given None, and are only ever assigned on their own."""
    nodes = [node for body in bodies for node in nodes_in(body)]
    given_none, plain = set[str](), set[ast.AST]()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name) as target], value):
                plain.add(target)
                given_none.update([name] * bool(_is_none(value) or as_two_cases(value)))
            case ast.AugAssign(target):
                plain.add(target)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    others = {n.id for n in names if isinstance(n.ctx, ast.Store) and n not in plain}
    others |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    taken = {n.id for n in names}
    return {name for name in given_none - others if _flag(name) not in taken}


def with_flags(body: list[ast.stmt], names: Collection[str]) -> list[ast.stmt]:
    class Flagger(ast.NodeTransformer):
        def visit_Global(self, node: ast.Global) -> ast.AST:
            node.names += [_flag(name) for name in node.names if name in names]
            return node

        def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
            match node.targets:
                case [ast.Name(name)] if name in names and (cases := as_two_cases(node.value)):
                    number, none = (
                        self.visit_Assign(
                            ast.copy_location(ast.Assign(deepcopy(node.targets), v), node)
                        )
                        for v in (cases[1], ast.Constant(None))
                    )
                    return [ast.copy_location(ast.If(cases[0], number, none), node)]
                case [ast.Name(name)] if name in names:
                    is_none = ast.Constant(_is_none(node.value))
                    node.value = ast.Constant(0) if is_none.value else node.value
                    flag = ast.Assign([ast.Name(_flag(name), ast.Store())], is_none)
                    return [node, ast.copy_location(flag, node)]
            return [node]

    Flagger().visit(tree := ast.Module(deepcopy(body), []))
    return ast.fix_missing_locations(tree).body


def name_of(checker: "ExpressionChecker", node: ast.expr) -> str | None:
    """The optional variable that the node names, if it names one."""
    if not (isinstance(node, ast.Name) and (name := checker.meant(node.id)) in checker.optional):
        return None
    return None if checker.name(name).reads & checker.clause_variables else name


def number(checker: "ExpressionChecker", node: ast.AST, name: str) -> Expr:
    """Its number, which is an error in a game where it is None."""
    value, is_none = checker.name(name), checker.name(_flag(name))
    # A look-up fails in place of a check, so that the solver and the questions see it too.
    key = checker.op("if", node, is_none, Const(LABEL, "None"), Const(LABEL, "a number"))
    zero = Const(Type("table", WHOLE, LABEL), Table({"a number": 0}))
    return checker.op("+", node, value, checker.op("look_up", node, zero, key))


def equality(checker: "ExpressionChecker", node: ast.Compare) -> Expr | None:
    """An `==`, `is` or their opposite with such a variable on one side."""
    op, sides = node.ops[0], [node.left, *node.comparators]
    if len(sides) > 2 or not isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return None
    names = [name_of(checker, side) for side in sides]
    if not any(names):
        return None
    nones, values = [], []
    for name, side in zip(names, sides, strict=True):
        is_none = checker.truth(node, whole(int(_is_none(side))))
        nones.append(checker.name(_flag(name)) if name else is_none)
        if name or not _is_none(side):
            values.append(checker.name(name) if name else checker.expression(side))
    holds = checker.op("==", node, *nones)
    if values[1:]:
        holds = checker.op("and", node, holds, checker.compare("==", node, *values))
    return holds if isinstance(op, ast.Eq | ast.Is) else checker.op("not", node, holds)
