"""Rewrites a simple class, straight after parsing, as a def that makes a record and one a method.

The record has a field that names its class. The method `hit` of `Unit` is the def `Unit__hit`.
"""

import ast
from collections.abc import Collection
from copy import deepcopy

from oddsmith.frontend.pairings import filled

CLASS, DATACLASS = "_class", "_dataclass"  # that field; only a dataclass compares by its fields
_UNUSED = ("__repr__", "__str__")


def as_defs(node: ast.stmt) -> list[ast.stmt]:
    """Any other statement stays, and so does a class that is not simple, to be refused."""
    if not isinstance(node, ast.ClassDef) or node.bases or node.keywords:
        return [node]
    marks = [ast.unparse(mark).partition("(")[0] for mark in node.decorator_list]
    is_dataclass = marks in (["dataclass"], ["dataclasses.dataclass"])
    methods: dict[str, ast.FunctionDef] = {}
    fields: list[ast.AnnAssign] = []
    for part in node.body:
        match part:
            case ast.FunctionDef(name, ast.arguments(args=[_, *_])):
                methods[name] = part
            case ast.AnnAssign(ast.Name()) if is_dataclass:
                fields.append(part)
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                return [node]
    start = methods.pop("__init__", None)
    others = [method for name, method in methods.items() if name not in _UNUSED]
    if (marks and not is_dataclass) or any(method.name.startswith("__") for method in others):
        return [node]
    for method in others:
        is_property = [*map(ast.unparse, method.decorator_list)] == ["property"]
        method.decorator_list = [] if is_property else method.decorator_list
        method.name = f"{node.name}__{'get_' * is_property}{method.name}"
    maker = _maker(node, start or _init_of(node, fields), DATACLASS if is_dataclass else CLASS)
    return [maker, *others]


def _init_of(node: ast.ClassDef, fields: list[ast.AnnAssign]) -> ast.FunctionDef:
    arguments = ast.arguments([], [ast.arg("self")], None, [], [], None, [])
    body: list[ast.stmt] = []
    for field in fields:
        name = ast.unparse(field.target)
        value, default = filled(name, field), field.value
        match default:
            case ast.Call(ast.Name("field"), [], [ast.keyword("default_factory", factory)]):
                default = filled("F()", field, F=factory)
                if ast.unparse(factory) not in ("list", "set"):  # A default cannot make these.
                    value, default = default, filled("None", field)
                    says = ast.Constant(f"{name} starts as its default. Assign it afterwards.")
                    test = filled(f"{name} is None", field)
                    body.append(ast.copy_location(ast.Assert(test, says), field))
        arguments.args.append(ast.copy_location(ast.arg(name), field))
        arguments.defaults += [default] if default else []
        target = ast.Attribute(ast.Name("self", ast.Load()), name, ast.Store())
        body.append(ast.copy_location(ast.Assign([target], value), field))
    return ast.copy_location(ast.FunctionDef("__init__", arguments, body, []), node)


def _maker(node: ast.ClassDef, start: ast.FunctionDef, mark: str) -> ast.FunctionDef:
    """The fields are variables until a statement needs the record itself."""
    me, names, rest = start.args.args.pop(0).arg, dict[str, None](), list(start.body)
    body: list[ast.stmt] = []
    while rest:
        renamer = _Fields(me, names)
        statement = renamer.visit(deepcopy(rest[0]))
        if renamer.needs_record:
            break
        names, rest = renamer.names, rest[1:]
        body.append(statement)
    entries = [f"{mark!r}: {node.name!r}", *(f"{name!r}: {me}_{name}" for name in names)]
    made = ast.Assign([ast.Name(me, ast.Store())], filled(f"{{{', '.join(entries)}}}", start))
    ending = ast.Return(filled(me, start))
    start.name = node.name
    start.body = [*body, ast.copy_location(made, start), *rest, ast.copy_location(ending, start)]
    return start


class _Fields(ast.NodeTransformer):
    def __init__(self, me: str, names: dict[str, None]) -> None:
        self.me, self.names, self.needs_record = me, dict(names), False

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_field = isinstance(node.ctx, ast.Store) or node.attr in self.names
        if not (isinstance(node.value, ast.Name) and node.value.id == self.me and is_field):
            return self.generic_visit(node)
        self.names[node.attr] = None
        return ast.copy_location(ast.Name(f"{self.me}_{node.attr}", node.ctx), node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.needs_record |= node.id == self.me
        return node


def method_calls(node: ast.AST, functions: Collection[str]) -> dict[str, ast.Call]:
    """By class, the call of a def that `x.hit(2)` or the property `x.alive` may stand for."""
    match node:
        case ast.Call(ast.Attribute(owner, name), args, words):
            pass
        case ast.Attribute(owner, field, ast.Load()):
            name, args, words = f"get_{field}", [], []
        case _:
            return {}
    return {
        maker: ast.copy_location(
            ast.Call(filled(f"{maker}__{name}", node), [owner, *args], words), node
        )
        for maker in functions
        if f"{maker}__{name}" in functions
    }
