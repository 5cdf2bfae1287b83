"""Reads from the text alone which names a block or a call assigns, or whose lists it changes."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from oddsmith.frontend.classes import method_calls
from oddsmith.frontend.syntax import Code, dealt_name, mutated_name

_TARGETS = (ast.Name, ast.Subscript, ast.Attribute)


def nodes_in(parts: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for part in parts for node in ast.walk(part))


def reads_in(parts: Iterable[ast.AST]) -> Iterator[ast.Name]:
    return (n for n in nodes_in(parts) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))


def count_assignments(body: list[ast.stmt]) -> Counter[str]:
    """How often the text assigns each name, or changes its list."""
    counts = count_bindings(body)
    for node in nodes_in(body):
        if changed := _stored_into(node) or mutated_name(node):
            counts[changed] += 1
    return counts


def count_bindings(body: list[ast.stmt]) -> Counter[str]:
    """How often the text assigns each name as a whole."""
    counts: Counter[str] = Counter()
    for node in nodes_in(body):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            counts[node.id] += 1
        elif isinstance(node, ast.comprehension):
            counts.subtract(n.id for n in ast.walk(node.target) if isinstance(n, ast.Name))
    return +counts


def _stored_into(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(ast.Name(name), _, ast.Store()):
            return name
        case ast.Attribute(ast.Name(name), _, ast.Store()):
            return name
    return None


def owner_of(statement: ast.stmt) -> str | None:
    """The variable that the statement assigns or changes, in whole or in part."""
    match statement:
        case (
            ast.Assign([target, *_])
            | ast.AugAssign(target)
            | ast.Expr(ast.Call(ast.Attribute(target)))
        ):
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            return target.id if isinstance(target, ast.Name) else None
    return None


def arguments_of(call: ast.Call, function: ast.FunctionDef) -> dict[str, ast.expr]:
    given = dict(zip((arg.arg for arg in function.args.args), call.args, strict=False))
    return given | {str(word.arg): word.value for word in call.keywords}


def is_procedure(function: ast.FunctionDef) -> bool:
    return not any(isinstance(n, ast.Return) and n.value for n in ast.walk(function))


@dataclass(frozen=True)
class Reach:
    """What a function changes outside itself."""

    local: frozenset[str] = frozenset()  # its own names, which hide the game's
    variables: frozenset[str] = frozenset()  # of the game
    arguments: frozenset[str] = frozenset()  # whose lists the caller sees change
    tables: frozenset[str] = frozenset()  # arguments that it sees change if they are tables


class Effects:
    def __init__(self, functions: Mapping[str, tuple[ast.FunctionDef, Code]]) -> None:
        self.functions = functions
        self._reaches: dict[str, Reach] = {}

    def reach(self, name: str) -> Reach:
        if name not in self._reaches:
            self._reaches[name] = Reach()  # recursion is refused later
            self._reaches[name] = self._reach_of(self.functions[name][0])
        return self._reaches[name]

    def _reach_of(self, function: ast.FunctionDef) -> Reach:
        """Version 1 copied a list for a function that changes it by item and returns a value."""
        nodes = list(nodes_in(function.body))
        arguments = {arg.arg for arg in function.args.args}
        shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        bound = set(count_bindings(function.body))
        local = (arguments | bound) - shared
        by_method = {name for node in nodes if (name := mutated_name(node) or self._dealt(node))}
        by_method |= self.changed_by_calls(function.body)
        by_item = {name for node in nodes if (name := _stored_into(node))}
        by_item |= self.changed_by_calls(function.body, or_tables=True)
        changed = by_method | by_item
        seen = changed if is_procedure(function) else by_method
        return Reach(
            frozenset(local),
            frozenset((changed | bound) - local),
            frozenset(seen & arguments - bound),
            frozenset(changed & arguments - bound),
        )

    def _dealt(self, node: ast.AST) -> str | None:
        return None if "deal" in self.functions else dealt_name(node)

    def calls_in(self, parts: Iterable[ast.AST]) -> Iterator[tuple[ast.Call, str]]:
        for node in nodes_in(parts):
            match node:
                case ast.Call(ast.Name(name)) if name in self.functions:
                    yield node, name
                case ast.Call() | ast.Attribute():
                    calls = method_calls(node, self.functions).values()
                    yield from ((call, ast.unparse(call.func)) for call in calls)

    def changed_by_calls(self, parts: Iterable[ast.AST], or_tables: bool = False) -> set[str]:
        changed: set[str] = set()
        for call, name in self.calls_in(parts):
            reach = self.reach(name)
            changed |= reach.variables
            for argument, given in arguments_of(call, self.functions[name][0]).items():
                if argument in (reach.tables if or_tables else reach.arguments):
                    changed |= {given.id} if isinstance(given, ast.Name) else set()
        return changed

    def assignments(self, body: list[ast.stmt]) -> Counter[str]:
        """As `count_assignments`, with what `deal` and the functions that it calls change."""
        dealt = Counter(name for node in nodes_in(body) if (name := self._dealt(node)))
        return count_assignments(body) + Counter(self.changed_by_calls(body)) + dealt

    def bindings(self, body: list[ast.stmt]) -> Counter[str]:
        """As `count_bindings`, with the names that any function declares global."""
        nodes = nodes_in(function for function, _ in self.functions.values())
        shared = (name for node in nodes if isinstance(node, ast.Global) for name in node.names)
        return count_bindings(body) + Counter(shared)

    def changed_midway(self, statement: ast.stmt) -> frozenset[str]:
        """The names that change while the statement's own expressions are worked out."""
        parts = _worked_out(statement)
        popped = {name for n in nodes_in(parts) if (name := mutated_name(n) or self._dealt(n))}
        return frozenset(popped | self.changed_by_calls(parts, or_tables=True))

    def calls_midway(self, statement: ast.stmt) -> bool:
        """Whether a record may change while the statement's own expressions are worked out."""
        if any(self.calls_in(_worked_out(statement))):
            return True
        for node in nodes_in(_worked_out(statement)):
            match node:
                case ast.Call(ast.Attribute(attr="pop" | "setdefault") | ast.Name("deal")):
                    return True
        return False


def _worked_out(statement: ast.stmt) -> list[ast.expr]:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr=method)) as call) if method != "pop":
            return [call.func, *call.args, *(word.value for word in call.keywords)]
    return [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]
