"""Makes a loop of a function that calls itself last, or adds to that call as a die explodes."""

import ast
from copy import deepcopy

_SUM = "_added"


def as_loop(function: ast.FunctionDef) -> ast.FunctionDef:
    """The function with no call to itself, or as it was if that cannot be done."""
    if not _calls(function, function.name) or _SUM in ast.unparse(function):
        return function
    looper = _Looper(changed := deepcopy(function))
    body = looper.block(_with_early_return(changed.body))
    returns = (isinstance(node, ast.Return) for part in body for node in ast.walk(part))
    if not (_always_leaves(body) and any(returns)):
        return function
    changed.body = [ast.While(ast.Constant(True), body, [])]
    if looper.start is not None:
        for node in ast.walk(changed):
            if isinstance(node, ast.Return) and node.value is not None:
                node.value = ast.copy_location(_added(node.value), node)
        changed.body.insert(0, ast.Assign([ast.Name(_SUM, ast.Store())], looper.start))
    return function if _calls(changed, function.name) else changed


def _calls(node: ast.AST, name: str) -> bool:
    called = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return any(isinstance(func, ast.Name) and func.id == name for func in called)


def _added(value: ast.expr) -> ast.expr:
    return ast.BinOp(ast.Name(_SUM, ast.Load()), ast.Add(), value)


def _always_leaves(body: list[ast.stmt]) -> bool:
    match body:
        case [*_, ast.If(_, yes, no)]:
            return _always_leaves(yes) and _always_leaves(no)
    return bool(body) and isinstance(body[-1], ast.Return | ast.Continue)


def _with_early_return(body: list[ast.stmt]) -> list[ast.stmt]:
    """`if ...: x += f()` before `return x`, as `if ...: return x + f()`."""
    match body:
        case [
            *_,
            ast.If(_, [*_, ast.AugAssign(ast.Name(name), ast.Add(), value) as last] as block),
            ast.Return(ast.Name(returned) as total),
        ] if name == returned and not any(isinstance(node, ast.Global) for node in body):
            block[-1] = ast.copy_location(ast.Return(ast.BinOp(total, ast.Add(), value)), last)
    return body


class _Looper:
    def __init__(self, function: ast.FunctionDef) -> None:
        self.function = function
        self.start: ast.expr | None = None  # of the sum, if there is one

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        changed: list[ast.stmt] = []
        for node in body:
            if isinstance(node, ast.If):
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            if isinstance(node, ast.Return) and node.value and _calls(node, self.function.name):
                changed += (ast.copy_location(part, node) for part in self.returning(node.value))
            else:
                changed.append(node)
        return changed

    def returning(self, value: ast.expr) -> list[ast.stmt]:
        match value:
            case ast.IfExp(test, yes, no):
                return [ast.If(test, self.returning(yes), self.returning(no))]
            case ast.BinOp(term, ast.Add(), rest) if _calls(rest, self.function.name):
                is_list = isinstance(term, ast.List)
                self.start = ast.List([], ast.Load()) if is_list else self.start or ast.Constant(0)
                adding = ast.Assign([ast.Name(_SUM, ast.Store())], _added(term))
                return [adding, *self.returning(rest)]
            case ast.BinOp(rest, ast.Add(), ast.Constant(int()) as term):
                return self.returning(ast.BinOp(term, ast.Add(), rest))
            case ast.Call(ast.Name(self.function.name)) if again := self.again(value):
                return again
        return [ast.Return(value)]

    def again(self, call: ast.Call) -> list[ast.stmt]:
        """What starts the body again with the call's arguments, if they fit."""
        arguments = self.function.args
        names = [arg.arg for arg in arguments.args]
        given = dict(zip(names, call.args, strict=False))
        given |= {str(word.arg): word.value for word in call.keywords}
        if len(given) != len(call.args) + len(call.keywords):
            return []
        for name, default in zip(names[::-1], arguments.defaults[::-1], strict=False):
            if isinstance(default, ast.Constant):
                given.setdefault(name, ast.copy_location(ast.Constant(default.value), default))
        if given.keys() != set(names):
            return []
        given = {n: v for n, v in given.items() if not (isinstance(v, ast.Name) and v.id == n)}
        targets = ast.Tuple([ast.Name(name, ast.Store()) for name in given], ast.Store())
        assignment = ast.Assign([targets], ast.Tuple([*given.values()], ast.Load()))
        return [assignment, ast.Continue()] if given else [ast.Continue()]
