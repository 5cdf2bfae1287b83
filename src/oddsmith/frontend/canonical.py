"""One spelling for each piece of rule text, whatever its comments and layout.

Raw files are keyed by this text and carry it, so it never changes for text that is already valid.
It is itself valid rule text. `ast.unparse` would not do: it changes with Python.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from typing import TypeVar

from oddsmith.frontend.syntax import OPERATORS

_Node = TypeVar("_Node", ast.stmt, ast.expr)


def block_text(body: list[ast.stmt]) -> str:
    return "".join(f"{line}\n" for statement in body for line in _lines(statement))


def with_tuples_written(node: _Node) -> _Node:
    """A copy in whose text each tuple keeps its round brackets."""

    class Writer(ast.NodeTransformer):
        def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
            self.generic_visit(node)
            return ast.Name(f"({_listed(node.elts)}{',' * (len(node.elts) == 1)})")

    written: _Node = Writer().visit(deepcopy(node))
    return written


def _indented(body: list[ast.stmt]) -> list[str]:
    return [f" {line}" for statement in body for line in _lines(statement)] or [" pass"]


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Pass():
            return True
    return False


def _lines(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.Assign(targets, value):
            yield " = ".join(map(expression_text, [*targets, value]))
        case ast.AugAssign(target, op, value):
            yield f"{expression_text(target)} {OPERATORS[type(op)]}= {expression_text(value)}"
        case ast.If(test, body, orelse):
            yield f"if {expression_text(test)}:"
            yield from _indented(body)
            orelse = [statement for statement in orelse if not _does_nothing(statement)]
            if len(orelse) == 1 and isinstance(orelse[0], ast.If):
                first, *rest = _lines(orelse[0])
                yield from (f"el{first}", *rest)
            elif orelse:
                yield from ("else:", *_indented(orelse))
        case ast.For(target, items, body, orelse):
            yield f"for {expression_text(target)} in {expression_text(items)}:"
            yield from _indented(body)
            yield from ("else:", *_indented(orelse)) if orelse else ()
        case ast.While(test, body, orelse):
            yield from (f"while {expression_text(test)}:", *_indented(body))
            yield from ("else:", *_indented(orelse)) if orelse else ()
        case ast.Global(shared):
            yield f"global {', '.join(shared)}"
        case ast.Assert(test, message):
            yield f"assert {_listed([test, message] if message else [test])}"
        case ast.FunctionDef(name, args, body):
            defaults = [f"={expression_text(default)}" for default in args.defaults]
            defaults = [""] * (len(args.args) - len(defaults)) + defaults
            names = (arg.arg + default for arg, default in zip(args.args, defaults, strict=True))
            yield from (f"def {name}({', '.join(names)}):", *_indented(body))
        case ast.Return(value):
            yield "return" if value is None else f"return {expression_text(value)}"
        case _ if _does_nothing(node):
            return
        case ast.Expr(value):
            yield expression_text(value)
        case ast.Break():
            yield "break"
        case ast.Continue():
            yield "continue"
        case _:
            raise NotImplementedError(f"{type(node).__name__} has no canonical text")


def _operand(node: ast.expr) -> str:
    compound = ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Compare | ast.IfExp | ast.Lambda
    return f"({expression_text(node)})" if isinstance(node, compound) else expression_text(node)


def _listed(nodes: list[ast.expr]) -> str:
    return ", ".join(map(expression_text, nodes))


def _constant(value: object) -> str:
    if isinstance(value, str):
        plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(plain)}"'
    if isinstance(value, Fraction) and value.denominator != 1:
        decimals = value.denominator.bit_length()
        digits = str(value * 10**decimals)
        kept = digits.rstrip("0")
        return f"{kept}e{len(digits) - len(kept) - decimals}"
    return str(value)


def expression_text(node: ast.expr) -> str:
    match node:
        case ast.Constant(value):
            return _constant(value)
        case ast.Name(name):
            return {"true": "True", "false": "False"}.get(name, name)
        case ast.BinOp(left, op, right):
            return f"{_operand(left)} {OPERATORS[type(op)]} {_operand(right)}"
        case ast.BoolOp(op, values):
            return f" {OPERATORS[type(op)]} ".join(map(_operand, values))
        case ast.UnaryOp(op, operand):
            return (
                f"{'not ' if isinstance(op, ast.Not) else OPERATORS[type(op)]}{_operand(operand)}"
            )
        case ast.Compare(left, ops, others):
            links = zip(ops, others, strict=True)
            return _operand(left) + "".join(
                f" {OPERATORS[type(o)]} {_operand(x)}" for o, x in links
            )
        case ast.IfExp(test, body, orelse):
            return f"{_operand(body)} if {_operand(test)} else {_operand(orelse)}"
        case ast.Call(function, args, keywords):
            named = [f"{word.arg}={expression_text(word.value)}" for word in keywords]
            return f"{_operand(function)}({', '.join([*map(expression_text, args), *named])})"
        case ast.Attribute(ast.Constant() as value, name):
            return f"({expression_text(value)}).{name}"
        case ast.Attribute(value, name):
            return f"{_operand(value)}.{name}"
        case ast.Subscript(value, index):
            return f"{_operand(value)}[{expression_text(index)}]"
        case ast.Slice(lower, upper, step):
            return ":".join(_operand(part) if part else "" for part in (lower, upper, step))
        case ast.List(items) | ast.Tuple(items):
            return f"[{_listed(items)}]"
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return "{" + ", ".join(f"{_operand(k)}: {_operand(v)}" for k, v in pairs if k) + "}"
        case ast.Starred(items):
            return f"*{_operand(items)}"
        case ast.Set(items):
            return f"{{{_listed(items)}}}"
        case ast.Lambda(args, body):
            return f"lambda {args.args[0].arg}: {expression_text(body)}"
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() | ast.SetComp():
            return _comprehension_text(node)
        case _:
            raise NotImplementedError(f"{type(node).__name__} has no canonical text")


def _comprehension_text(node: ast.ListComp | ast.GeneratorExp | ast.DictComp | ast.SetComp) -> str:
    if isinstance(node, ast.DictComp):
        text = f"{_operand(node.key)}: {_operand(node.value)}"
    else:
        text = expression_text(node.elt)
    for clause in node.generators:
        text += f" for {expression_text(clause.target)} in {_operand(clause.iter)}"
        text += "".join(f" if {_operand(test)}" for test in clause.ifs)
    if isinstance(node, ast.DictComp | ast.SetComp):
        return f"{{{text}}}"
    return f"[{text}]" if isinstance(node, ast.ListComp) else f"({text})"
