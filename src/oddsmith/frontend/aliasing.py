"""Finds where Python, whose lists are shared, would see a change to a list through another name.

A `Program`'s lists are values. A loop over a list that its body changes is rewritten to see the
change. Assigning or passing a list copies it, and gets a warning where the copy alters the result.
"""

import ast
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from oddsmith.frontend.syntax import dealt_name, mutated_name
from oddsmith.ir.types import Type

ListTypes: TypeAlias = Mapping[ast.AST, Type]
"""The type of each piece of syntax that gives a list or a table."""


@dataclass(frozen=True)
class _Shares:
    """In Python the two names may be one list."""

    name: str
    other: str


@dataclass(frozen=True)
class _Within:
    """In Python the name may be one of the lists that `other` holds."""

    name: str
    other: str


@dataclass(frozen=True)
class _Follows:
    """The loop called `name` may still be going through the list in the variable `other`."""

    name: str
    other: str


@dataclass(frozen=True)
class _Missed:
    """In Python `name` may have been changed at `node`, through another name."""

    name: str
    node: ast.AST


_CHANGED = "<changed>"  # what a loop follows once its list has been changed
_Fact: TypeAlias = _Shares | _Within | _Follows | _Missed
_Facts: TypeAlias = frozenset[_Fact] | None  # None on a path that is not reached


@dataclass(frozen=True)
class _CallEffects:
    """What a function does with lists. Each name is one of its arguments, or a param."""

    changes: frozenset[_Missed]
    returns: frozenset[str]
    reads: frozenset[str]


def changes_list(node: ast.AST, lists: ListTypes) -> str | None:
    """The variable whose list this syntax mutates, as `xs[i] = v` and `xs.pop()` do."""
    match node:
        case ast.Subscript(ast.Name(name), ctx=ast.Store()):
            return name
        case ast.Attribute(ast.Name(name), ctx=ast.Store()):
            return name
        case ast.Call(args=[_, deck]) if deck in lists and lists[deck].key and dealt_name(node):
            return dealt_name(node)
        case ast.AugAssign(ast.Name(name) as target) if target in lists:
            return name
    return mutated_name(node)


def loop_sees_change(loop: ast.For, lists: ListTypes, functions: Container[str]) -> bool:
    """Whether a pass of the loop can begin after its body has mutated the list."""
    changed = {changes_list(node, lists) for node in ast.walk(loop)}
    if not followed_names(loop.iter, functions) & changed:
        return False
    flow = AliasFlow(lists, {}, defined=functions)
    flow.block([loop])
    return loop in flow.changed_loops


def followed_names(node: ast.expr, defined: Container[str]) -> set[str]:
    """The variables whose lists a loop over this expression reads as it goes.

    `defined` has the names of the user's own functions.
    """
    match node:
        case ast.Name(name) | ast.Call(ast.Attribute(ast.Name(name), "values" | "items")):
            return {name}
        case ast.IfExp(_, body, orelse):
            parts = [body, orelse]
        case ast.BoolOp(_, values):
            parts = values
        case ast.GeneratorExp(generators=[outermost, *_]):
            parts = [outermost.iter]
        case ast.Call(ast.Name("zip" | "enumerate" | "reversed" as name)) if name not in defined:
            parts = node.args if name == "zip" else node.args[:1]
        case _:
            parts = []
    return {name for part in parts for name in followed_names(part, defined)}


def _merged(*paths: _Facts) -> _Facts:
    reached = [facts for facts in paths if facts is not None]
    return frozenset().union(*reached) if reached else None


def _hidden(kind: str, name: object) -> str:
    """A name that no rules can spell."""
    return f"<{kind} {name}>"


class AliasFlow:
    """A forward may-analysis of checked syntax, which notes each read that misses a change."""

    def __init__(
        self,
        lists: ListTypes,
        functions: Mapping[str, ast.FunctionDef],
        defined: Container[str] = (),
    ) -> None:
        """Calls of `functions` are followed. `defined` may name more of the user's functions."""
        self.defined = defined or functions
        self.lists = lists
        self.functions = functions
        self.facts: _Facts = frozenset()
        self.missed: dict[ast.AST, set[str]] = {}  # each change, and the names that miss it
        self.changed_loops: set[ast.For] = set()
        self.shared: Container[ast.expr] = ()  # the arguments that calls do not copy
        self._effects: dict[str, _CallEffects] = {}
        self._solved: dict[ast.AST, tuple[_Facts, _Facts]] = {}  # at each loop's head and end
        self._breaks: _Facts = None
        self._continues: _Facts = None
        self._returns: _Facts = None

    def block(self, body: list[ast.stmt]) -> None:
        for node in body:
            if self.facts is not None:
                self._statement(node)

    def read(self, name: str) -> None:
        for fact in self.facts or ():
            if isinstance(fact, _Missed) and fact.name == name:
                self.missed.setdefault(fact.node, set()).add(name)

    def forget(self, *names: str) -> None:
        self.facts = self.facts and frozenset(
            fact
            for fact in self.facts
            if fact.name not in names and (isinstance(fact, _Missed) or fact.other not in names)
        )

    def merge(self, path: _Facts) -> None:
        """Go on from here or from the end of that other path."""
        self.facts = _merged(self.facts, path)

    def _add(self, facts: Iterable[_Fact]) -> None:
        if self.facts is not None:
            self.facts |= frozenset(facts)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(
                [ast.Tuple(targets) | ast.List(targets)], ast.Tuple(values) | ast.List(values)
            ):
                held = [self._hold(value) for value in values]
                for target, name in zip(targets, held, strict=False):
                    self._store(target, name)
                self.forget(*held)
            case ast.Assign(targets, value):
                name = self._hold(value)
                for target in targets:
                    self._store(target, name)
                self.forget(name)
            case ast.AugAssign(target, _, value):
                self.evaluate(target)
                self.evaluate(value)
                if changed := changes_list(node, self.lists) or changes_list(target, self.lists):
                    self._change(changed, target)
            case ast.If(test, body, orelse):
                self.evaluate(test)
                before = self.facts
                self.block(body)
                after, self.facts = self.facts, before
                self.block(orelse)
                self.merge(after)
            case ast.For(_, items):
                name = self._hold(items)
                self._add(_Follows(name, other) for other in followed_names(items, self.defined))
                self._loop(node, name)
                self.forget(name)
            case ast.While():
                self._loop(node, "")
            case ast.Break():
                self._breaks, self.facts = _merged(self._breaks, self.facts), None
            case ast.Continue():
                self._continues, self.facts = _merged(self._continues, self.facts), None
            case ast.Return(ast.expr() as value):
                self._copy(_hidden("result", ""), self._hold(value))
                self._returns, self.facts = _merged(self._returns, self.facts), None
            case ast.Return():
                self._returns, self.facts = _merged(self._returns, self.facts), None
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assert(test):
                self.evaluate(test)
            case ast.Pass() | ast.Global():
                pass
            case _:
                raise NotImplementedError(f"aliasing has no rule for {type(node).__name__}")

    def _loop(self, node: ast.For | ast.While, items: str) -> None:
        """Iterate to a fixed point. A loop inside another goes on from what it found before."""
        outer = self._breaks, self._continues
        head, end = self._solved.get(node, (None, None))
        while (entry := _merged(head, self.facts)) != head:
            self.facts, head, self._breaks, self._continues = entry, entry, None, None
            if isinstance(node, ast.While):
                self.evaluate(node.test)
            end = _merged(end, self.facts)
            if isinstance(node, ast.For):
                self._next_item(node, items)
            self.block(node.body)
            end, self.facts = _merged(end, self._breaks), _merged(self.facts, self._continues)
        self._solved[node], self.facts = (head, end), end
        self._breaks, self._continues = outer
        self.block(node.orelse)
        self.merge(end)

    def _next_item(self, loop: ast.For, items: str) -> None:
        if _Follows(items, _CHANGED) in (self.facts or ()):
            self.changed_loops.add(loop)
        self.read(items)
        item = _hidden("item", id(loop))
        if self._holds_lists(loop.iter):
            self._copy(item, items, is_part=True)
        self._store(loop.target, item)
        self.forget(item)

    def _change(self, name: str, node: ast.AST) -> None:
        """Note that `node` mutates the list of `name`."""
        facts = self.facts or frozenset()
        loops = {f.name for f in facts if isinstance(f, _Follows) and f.other == name}
        others = {f.other for f in facts if isinstance(f, _Shares | _Within) and f.name == name}
        self._add(_Follows(loop, _CHANGED) for loop in loops)
        self._add(_Missed(other, node) for other in others - loops)

    def _store(self, target: ast.expr, held: str) -> None:
        match target:
            case ast.Name(name):
                self.forget(name)
                self._copy(name, held)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    item = _hidden("item", id(part))
                    self._copy(item, held, is_part=True)
                    self._store(part, item)
                    self.forget(item)
            case _:
                self.evaluate(target)
                if changed := changes_list(target, self.lists):
                    self._change(changed, target)

    def _copy(self, name: str, source: str, is_part: bool = False) -> None:
        """Make `name` the list that `source` is, or with `is_part` one that it holds."""
        facts = self.facts or frozenset()
        known = [f for f in facts if isinstance(f, _Shares | _Within) and f.name == source]
        same = {source, *(fact.other for fact in known if isinstance(fact, _Shares))} - {name}
        self._add(replace(fact, name=name) for fact in known if isinstance(fact, _Within))
        if is_part:
            self._add(_Within(name, other) for other in same)
        elif not source.startswith("<single"):
            self._add(fact for s in same for fact in (_Shares(name, s), _Shares(s, name)))

    def _hold(self, node: ast.expr) -> str:
        """Evaluate the expression into a hidden name."""
        name = _hidden("list" if node in self.lists else "single", id(node))
        self.forget(name)
        self.evaluate(node, name if node in self.lists else "")
        return name

    def evaluate(self, node: ast.AST, into: str = "") -> None:
        """Note the expression's reads and calls, and make `into` share what its value shares."""
        match node:
            case ast.Name(name):
                if node in self.lists:
                    self.read(name)
                if into:
                    self._copy(into, name)
            case ast.IfExp(test, body, orelse):
                self.evaluate(test)
                self.evaluate(body, into)
                self.evaluate(orelse, into)
            case ast.BoolOp(_, values):
                for value in values:
                    self.evaluate(value, into)
            case ast.Call(ast.Name(name)) if name in self.functions:
                self._call(node, self.functions[name], into)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.evaluate(child)
                if isinstance(node, ast.Call) and (changed := changes_list(node, self.lists)):
                    self._change(changed, node)
                if isinstance(node, ast.Subscript) and node in self.lists:
                    self.read(ast.unparse(node))
                if into:
                    self._take_parts(node, into)

    def _take_parts(self, node: ast.AST, into: str) -> None:
        """A row of a list of lists, or of a table of lists, is not a new list in Python."""
        match node:
            case ast.Subscript(_, index) if not isinstance(index, ast.Slice):
                self._copy(into, ast.unparse(node))
            case ast.Call(ast.Attribute(attr="get"), [_, ast.Name(default)]):
                self._copy(into, default)
            case ast.Call(ast.Attribute(attr="get")):
                pass
            case _ if not self._holds_lists(node):
                return
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and self._holds_lists(part):
                self._copy(into, part.id, is_part=True)

    def _holds_lists(self, node: ast.AST) -> bool:
        return node in self.lists and not self.lists[node].element.is_single

    def _call(self, node: ast.Call, function: ast.FunctionDef, into: str) -> None:
        given = dict(zip((arg.arg for arg in function.args.args), node.args, strict=False))
        given |= {str(word.arg): word.value for word in node.keywords}
        own = {_hidden("argument", n): ast.unparse(v) for n, v in given.items() if v in self.shared}
        held = {
            _hidden("argument", n): self._hold(v) for n, v in given.items() if v not in self.shared
        }
        effects = self._effects_of(function)
        for name in effects.reads:
            self.read(name)
        for change in effects.changes:
            if change.name in held:
                self._change(held[change.name], change.node)
            elif change.name in own:
                self._change(own[change.name], change.node)
            else:
                self._add([change])
        for name in held.values():  # one list may be passed as two arguments
            self.read(name)
        for name in effects.returns if into else ():
            self._copy(into, (own | held).get(name, name))
        self.forget(*held.values())

    def _effects_of(self, function: ast.FunctionDef) -> _CallEffects:
        if function.name not in self._effects:
            inner = AliasFlow(self.lists, self.functions)
            inner.missed, inner._effects, inner.shared = self.missed, self._effects, self.shared
            names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
            own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            for arg in function.args.args:
                own.add(arg.arg)
                inner._copy(arg.arg, _hidden("argument", arg.arg))
            inner.block(function.body)
            inner.merge(inner._returns)
            inner.forget(*own)
            facts, result = inner.facts or frozenset(), _hidden("result", "")
            outer = {name.id for name in names if name in self.lists} - own
            seen = outer | {_hidden("argument", arg.arg) for arg in function.args.args}
            self._effects[function.name] = _CallEffects(
                frozenset(f for f in facts if isinstance(f, _Missed) and f.name in seen),
                frozenset(
                    fact.other
                    for fact in facts
                    if isinstance(fact, _Shares) and fact.name == result and fact.other in seen
                ),
                frozenset(outer),
            )
        return self._effects[function.name]
