"""Finds the decks whose order nothing sees but `pop`, so that a shuffle can be put off.

Shuffling such a deck sorts it, and each `pop` then takes a card at random. The chances are the
same, but the solver has a state for each choice of the cards left, and not for each order of them.
"""

import ast
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass

from oddsmith.frontend.effects import arguments_of, nodes_in
from oddsmith.frontend.spellings import method_call
from oddsmith.frontend.syntax import mutated_name

_BLIND = ("len", "sum", "min", "max", "sorted", "set", "any", "all", "bool")
_Body = list[ast.stmt]


@dataclass(frozen=True)
class Unordered:
    decks: frozenset[str] = frozenset()
    discards: frozenset[str] = frozenset()  # lists whose order matters only to such a deck


def unordered_lists(
    blocks: list[_Body], until: list[ast.expr], functions: Mapping[str, ast.FunctionDef]
) -> Unordered:
    parts: list[ast.AST] = [s for block in blocks for s in block] + [*until, *functions.values()]
    shuffled = {mutated_name(n) for n in nodes_in(parts) if _method(n) == "shuffle"}
    if not shuffled:
        return Unordered()
    uses = _Uses(parts, functions)
    bodies = [*blocks, *(function.body for function in functions.values())]
    decks = {
        name
        for name in shuffled
        if name
        and all(uses.is_blind(use) or uses.is_dealt(use) for use in uses.of(name))
        and uses.is_passed_as_itself(name)
        and any(map(uses.is_dealt, uses.of(name)))
        and all(_owes_shuffle(name, body) is False for body in bodies)
    }
    discards = {
        name
        for name in {node.id for node in nodes_in(parts) if isinstance(node, ast.Name)} - decks
        if uses.is_passed_as_itself(name)
        and any(uses.feeds(use, decks) for use in uses.of(name))
        and all(uses.is_blind(use) or uses.feeds(use, decks) for use in uses.of(name))
    }
    return Unordered(frozenset(decks), frozenset(discards))


def with_shuffles_in_place(body: _Body) -> _Body:
    """`shuffle(xs)` as a method of the list, and `xs = shuffle(ys)` as a copy and that method."""
    if not any(isinstance(node, ast.Name) and node.id == "shuffle" for node in nodes_in(body)):
        return body
    return list(_InPlace().visit(ast.Module(deepcopy(body), [])).body)


class _InPlace(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(ast.Name("shuffle"), [items], []):
                node.value = method_call(node, items, "shuffle")
        return node

    def visit_Assign(self, node: ast.Assign) -> _Body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("shuffle"), [items], [])):
                node.value = method_call(items, items, "copy")
                deck = ast.copy_location(ast.Name(name, ast.Load()), node)
                return [node, ast.copy_location(ast.Expr(method_call(node, deck, "shuffle")), node)]
        return [node]


def sees_order(question: ast.expr, name: str) -> bool:
    uses = _Uses([question], {})
    return not all(map(uses.is_blind, uses.of(name)))


def _method(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(attr=method)):
            return method
    return None


class _Uses:
    def __init__(self, parts: list[ast.AST], functions: Mapping[str, ast.FunctionDef]) -> None:
        self.parts, self.functions = parts, functions
        self.parents = {c: node for node in nodes_in(parts) for c in ast.iter_child_nodes(node)}

    def of(self, name: str) -> Iterator[ast.Name]:
        for node in nodes_in(self.parts):
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
                yield node

    def is_passed_as_itself(self, name: str) -> bool:
        """Whether an argument of that name is always given the list of that name."""
        given = [
            arguments_of(call, function).get(name)
            for call in nodes_in(self.parts)
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
            if (function := self.functions.get(call.func.id))
            and name in (arg.arg for arg in function.args.args)
        ]
        return all(isinstance(value, ast.Name) and value.id == name for value in given)

    def is_blind(self, use: ast.Name) -> bool:
        """Whether the use is the same for any order. A function may take it by the same name."""
        match parent := self.parents.get(use):
            case None | ast.If() | ast.While() | ast.UnaryOp(ast.Not()):
                return True
            case ast.IfExp(test):
                return test is use
            case ast.BoolOp():
                return isinstance(self.parents.get(parent), ast.If | ast.While | None)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [items]):
                return items is use
            case ast.Attribute(_, method):
                return method in ("shuffle", "count", "append", "extend", "clear", "remove")
            case ast.Call(ast.Name(name)) if name in self.functions:
                return arguments_of(parent, self.functions[name]).get(use.id) is use
            case ast.Call(ast.Name(name), [_], []):
                return name in _BLIND
        return False

    def is_dealt(self, use: ast.Name) -> bool:
        match self.parents.get(self.parents.get(use, use)):
            case ast.Call(ast.Attribute(owner, "pop"), [] | [ast.Constant(0)]):
                return owner is use
        return False

    def feeds(self, node: ast.AST, decks: set[str]) -> bool:
        """Whether the list goes into one of the decks, and nowhere else."""
        match parent := self.parents.get(node):
            case (
                ast.Assign([ast.Name(name)])
                | ast.AugAssign(ast.Name(name))
                | ast.Call(ast.Attribute(ast.Name(name), "extend"))
            ):
                return name in decks
            case ast.Tuple([first, _]) | ast.List([first, _]) if first is node:
                match self.parents.get(parent):
                    case ast.Assign(
                        [ast.Tuple([ast.Name(name), _]) | ast.List([ast.Name(name), _])]
                    ):
                        return name in decks
            case (
                ast.BinOp(op=ast.Add())
                | ast.Call(ast.Name("list") | ast.Attribute(attr="copy"))
                | ast.Attribute(attr="copy")
                | ast.Subscript(slice=ast.Slice(None, None, None))
            ):
                return self.feeds(parent, decks)
        return False


def _owes_shuffle(name: str, body: _Body, owes: bool = False) -> bool | None:
    """Whether a shuffle is still owed after the body, or None if the deck is used before it."""
    for statement in body:
        if isinstance(statement, ast.If | ast.For | ast.While):
            heads = [n for n in ast.iter_child_nodes(statement) if isinstance(n, ast.expr)]
            if _fills(name, heads):
                return None
            ends = [_owes_shuffle(name, b, owes) for b in (statement.body, statement.orelse)]
            if ends[0] and not isinstance(statement, ast.If):
                ends.append(_owes_shuffle(name, statement.body, True))
            if None in ends or (any(ends) and _may_deal(name, heads)):
                return None
            owes = any(ends)
        elif any(_method(n) == "shuffle" and mutated_name(n) == name for n in ast.walk(statement)):
            owes = False
        elif owes and (
            isinstance(statement, ast.Return | ast.Break | ast.Continue)
            or _may_deal(name, [statement])
        ):
            return None
        else:
            owes = owes or _fills(name, [statement])
    return owes


def _fills(name: str, parts: list[ast.stmt] | list[ast.expr]) -> bool:
    for node in nodes_in(parts):
        match node:
            case ast.Name(filled, ast.Store()) if filled == name:
                return True
            case ast.Call(ast.Attribute(ast.Name(filled), "append" | "extend" | "remove")):
                if filled == name:
                    return True
    return False


def _may_deal(name: str, parts: list[ast.stmt] | list[ast.expr]) -> bool:
    """A call of a function by name may, unless it is one of the built-ins that make decks."""
    for node in nodes_in(parts):
        match node:
            case ast.Call(ast.Attribute(ast.Name(deck), "pop")) if deck == name:
                return True
            case ast.Call(ast.Name(called)) if called not in (*_BLIND, "range", "list", "dict"):
                return True
    return False
