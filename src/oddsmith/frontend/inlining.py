"""Inlines the calls of the user's functions: as statements in the rules, and else as a value."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING, assert_never

from oddsmith.errors import InputError
from oddsmith.frontend.allocation import blank, boxed
from oddsmith.frontend.context import NEW_KINDS, FollowOnError, Frame
from oddsmith.frontend.effects import arguments_of, count_bindings, is_procedure
from oddsmith.frontend.expressions import NONE
from oddsmith.frontend.mixed import held_as_mixed
from oddsmith.frontend.pairings import filled, is_pure
from oddsmith.frontend.references import keys_of
from oddsmith.frontend.referents import TUPLE, NeedsReferencesError, is_reference
from oddsmith.ir.nodes import (
    FALSE,
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Require,
    Scope,
    Var,
    can_leave,
    rewrite,
    whole,
)
from oddsmith.ir.types import LABEL, UNKNOWN

if TYPE_CHECKING:
    from oddsmith.frontend.statements import Checker

_DEEPEST, _WIDEST = 12, 32  # of the tree of calls that a function makes of itself


def _spread(checker: "Checker", node: ast.Call, name: str) -> ast.Call:
    """`f(*xs)` as `f(xs[0], xs[1])`."""
    if not (node.args and isinstance(spread := node.args[-1], ast.Starred)):
        return node
    arguments, items = checker.functions[name][0].args, spread.value
    if arguments.defaults or node.keywords or not is_pure(items):
        raise InputError("* cannot spread this here. Give each argument: f(xs[0], xs[1]).")
    count = len(arguments.args) - len(node.args) + 1
    value, message = checker.expression(items), f"{name} needs {count} items after the *."
    if value.type.role == TUPLE:
        if len(keys_of(checker, node, value)) != count:
            checker.not_yet_known(node, message)
    elif checker.frame.may_draw and value.type.kind == "list":
        fits = checker.op("==", node, checker.op("len", node, value), whole(count))
        checker.out.append(Require(fits, message, checker.place(node)))
    parts = [filled(f"X[{at}]", spread, X=items) for at in range(count)]
    return ast.copy_location(ast.Call(node.func, [*node.args[:-1], *parts], []), node)


def _check_recursion(checker: "Checker", name: str) -> None:
    reach = checker.effects.reach(name)
    if checker.calls[-1] != name or reach.tables or not checker.frame.may_draw:
        raise InputError(
            f"{name!r} calls itself in a way that is not allowed. Use a loop, or end "
            f"with 'return x + {name}(...)'."
        )


def _most_calls(checker: "Checker", name: str) -> int:
    """How many calls of itself, one inside another, are written out."""
    calls = checker.effects.calls_in([checker.functions[name][0]])
    width = sum(called == name for _, called in calls)
    return max(depth for depth in range(1, _DEEPEST + 1) if width ** (depth - 1) <= _WIDEST)


def _too_deep(checker: "Checker", node: ast.Call, name: str, most: int) -> Expr:
    message = f"{name!r} calls itself more than {most} deep. Write it with a loop."
    checker.out.append(Require(FALSE, message, checker.place(node)))
    if is_procedure(checker.functions[name][0]):
        return NONE
    if (type_ := checker.variable(f"{checker.frame.prefix}return", UNKNOWN).type) == UNKNOWN:
        return checker.not_yet_known(node, f"{name!r} only ever calls itself. Add a plain return.")
    return blank(type_)


def inline(checker: "Checker", node: ast.Call, name: str) -> Expr:
    if name in checker.calls:
        _check_recursion(checker, name)
        if checker.calls.count(name) >= (most := _most_calls(checker, name)):
            return _too_deep(checker, node, name, most)
    node = _spread(checker, node, name)
    if checker.frame.may_draw:
        return _as_statements(checker, node, name)
    title = checker.frame.title
    with checker.capture() as statements:
        result = _as_statements(checker, node, name)
    try:
        if checker.effects.reach(name).variables or checker.effects.reach(name).tables:
            raise _NoExpressionError
        return _Substitution(checker, node, result).value(tuple(statements), {}, {})
    except _NoExpressionError:
        raise InputError(
            f"{title} cannot call {name!r}, which draws, changes the game, or has a loop of no "
            "fixed length. Call it in 'setup' or 'turn', and keep the result in a variable."
        ) from None


def _arguments(checker: "Checker", node: ast.Call, function: ast.FunctionDef) -> dict[str, Expr]:
    names = [arg.arg for arg in function.args.args]
    given = [*names[: len(node.args)], *(str(word.arg) for word in node.keywords)]
    values = [checker.reference(arg) for arg in (*node.args, *(w.value for w in node.keywords))]
    defaults = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
    left_out = [name for name in defaults if name not in given]
    if len(node.args) > len(names) or sorted(given + left_out) != sorted(names):
        raise InputError(f"call it as {function.name}({', '.join(names)}).")
    with checker.inside(Frame(checker.functions[function.name][1], "a default")):
        values += [checker.expression(defaults[name]) for name in left_out]
    return dict(zip(given + left_out, values, strict=True))


def _shared(checker: "Checker", node: ast.Call, name: str, values: dict[str, Expr]) -> set[str]:
    """The arguments that are the caller's own variables, so that it sees them change."""
    reach, shared = checker.effects.reach(name), set()
    for argument, given in arguments_of(node, checker.functions[name][0]).items():
        value = values[argument]
        if value.type.is_single:
            continue
        is_changed = argument in (reach.tables if value.type.key else reach.arguments)
        is_own = isinstance(given, ast.Name) and given.id not in checker.params
        is_part = isinstance(given, ast.Subscript | ast.Attribute)
        if is_changed and not is_own and (is_part or isinstance(given, ast.Name)):
            if not checker.has_references:
                raise NeedsReferencesError("this cannot be changed here. Pass a variable.")
            if isinstance(given, ast.Name):
                checker.will_refer(given.id)
        if not (is_own and isinstance(given, ast.Name)):
            continue
        if value.type.key is not None and argument in reach.tables:
            checker.will_change(given.id, value)
        elif argument not in reach.arguments:
            continue
        if isinstance(known := checker.frame.names.get(given.id), Var):
            values[argument] = known
            shared.add(argument)
            checker.shared_arguments.add(given)
            checker.language_needed = max(checker.language_needed, NEW_KINDS)
    return shared


def _frame_of(checker: "Checker", name: str, label: int) -> Frame:
    """A function sees the game's variables that its own names do not hide."""
    caller, (function, code) = checker.frame, checker.functions[name]
    title = "a function" if caller.may_draw else f"a function that {caller.title} calls"
    frame = Frame(code, title, caller.may_draw, f"{name}@{label}.", returning=label)
    hidden = checker.effects.reach(name).local | checker.params.keys()
    game = frame.game = caller.game or caller
    visible = game.names if game.at_statement is None else game.at_statement
    frame.names = {name: known for name, known in visible.items() if name not in hidden}
    frame.dormant = {name: known for name, known in game.dormant.items() if name not in hidden}
    frame.gone = {name: why for name, why in game.gone.items() if name not in hidden}
    frame.failed = game.failed - hidden
    frame.assignments = checker.effects.assignments(function.body)
    frame.state, frame.body = frozenset(frame.names), function.body
    return frame


def _as_statements(checker: "Checker", node: ast.Call, name: str) -> Expr:
    function, code = checker.functions[name]
    arguments = _arguments(checker, node, function)
    shared = _shared(checker, node, name, arguments)
    label, reach = checker.number("label"), checker.effects.reach(name)
    frame = _frame_of(checker, name, label)
    frame.state |= shared
    for argument, value in arguments.items():
        if (name, argument) in checker.heap.needs.boxed and argument not in shared:
            value = boxed(checker, node, value)
        is_plain = isinstance(value, Var) and value.name not in checker.holders
        is_plain &= not (reach.variables and value.type.is_single)
        counts = count_bindings(function.body) if is_reference(value) else frame.assignments
        changes = counts[argument] or frame.prefix + argument in checker.holders
        if argument in shared or ((value.is_constant or is_plain) and not changes):
            frame.names[argument] = value
        else:
            if frame.prefix + argument in checker.mixing:
                value = held_as_mixed(checker, node, value)
            var = frame.names[argument] = checker.variable(frame.prefix + argument, value.type)
            frame.assignments[argument] += 1
            checker.set(node, var, value)
    checker.calls.append(name)
    try:
        with checker.inside(frame):
            body = checker.block(function.body)
            if label in frame.exits and frame.is_reachable and _can_reach_end(body):
                body += _ending(checker, function)
    finally:
        checker.calls.pop()
    checker.bound += body if frame.failed or checker.problems.errors else ()
    if is_procedure(function):
        checker.out += (Scope(label, body),) if label in frame.exits else body
        return NONE
    lacks_return = _can_reach_end(body) or label not in frame.exits
    if frame.is_reachable and lacks_return and not frame.failed:
        message = f"{name!r} does not return a value on every path. End it with a 'return'."
        raise InputError(message, code.place(function))
    if label not in frame.exits:
        raise FollowOnError
    is_straight = len(frame.exits[label]) == 1 and body[-1] == Leave(label)
    checker.out += body[:-1] if is_straight else (Scope(label, body),)
    return checker.read(f"{frame.prefix}return")


def _ending(checker: "Checker", function: ast.FunctionDef) -> Block:
    """What follows the last statement: None, if that can stand in for what it returns."""
    returned = checker.types.get(f"{checker.frame.prefix}return", UNKNOWN)
    if is_procedure(function) or not checker.frame.may_draw:
        return ()
    if returned == LABEL:
        return checker.block([ast.copy_location(ast.Return(None), function)])
    with checker.capture() as statements:
        message = f"{function.name!r} ended with no value. End it with a 'return'."
        checker.fail(function, message)
    return tuple(statements)


def _can_reach_end(block: Block) -> bool:
    if not block:
        return True
    match last := block[-1]:
        case If():
            return _can_reach_end(last.body) or _can_reach_end(last.otherwise)
        case Leave() | Loop():  # a Loop that can end is inside a Scope
            return False
        case Assign() | Draw() | Chance() | Choose() | Require() | For() | Scope():
            return True
        case _:
            assert_never(last)


class _NoExpressionError(Exception):
    """The statements do something that no expression can."""


_Known = dict[str, Expr]


class _Substitution:
    """Turns statements that only compute into the expression of their result."""

    def __init__(self, checker: "Checker", node: ast.AST, result: Expr) -> None:
        self.checker, self.node, self.result = checker, node, result

    def value(self, block: Block, known: _Known, exits: dict[int, Block]) -> Expr:
        """The result once the block has run. `exits` has what follows each open scope."""
        for at, statement in enumerate(block):
            rest = block[at + 1 :]
            if isinstance(statement, If) and can_leave((statement,)):
                ends = (self.value(b + rest, known, exits) for b in _branches(statement))
                return self.checker.op("if", self.node, self.filled(statement.value, known), *ends)
            if isinstance(statement, Scope):
                return self.value(statement.body + rest, known, exits | {statement.label: rest})
            if isinstance(statement, Leave):
                return self.value(exits[statement.label], known, exits)
            if isinstance(statement, For) and can_leave((statement,)):
                return self.value(self.unrolled(statement, known) + rest, known, exits)
            known = self.after((statement,), known)
        return self.filled(self.result, known)

    def after(self, block: Block, known: _Known) -> _Known:
        """What the variables hold after statements that do not jump."""
        for statement in block:
            match statement:
                case Assign(var, value):
                    known = known | {var.name: _typed(self.filled(value, known), var)}
                case If(test):
                    holds = self.filled(test, known)
                    yes, no = (self.after(branch, known) for branch in _branches(statement))
                    known = {
                        name: value
                        if value is no[name]
                        else self.checker.op("if", self.node, holds, value, no[name])
                        for name, value in yes.items()
                        if name in no
                    }
                case For():
                    known = self.after(self.unrolled(statement, known), known)
                case Draw() | Chance() | Choose() | Require() | Loop() | Scope() | Leave():
                    raise _NoExpressionError
                case _:
                    assert_never(statement)
        return known

    def unrolled(self, loop: For, known: _Known) -> Block:
        checker, items = self.checker, self.filled(loop.value, known)
        length = checker.length_in_state(items)
        if length is None:
            raise _NoExpressionError
        checker.limits.check("program_size", length)
        picks = (checker.op("index", self.node, items, whole(at)) for at in range(length))
        return tuple(s for item in picks for s in (Assign(loop.var, item), *loop.body))

    def filled(self, expr: Expr, known: _Known) -> Expr:
        filled = rewrite(expr, lambda part: known.get(part.name) if isinstance(part, Var) else None)
        self.checker.check_extent(filled)
        return filled


def _branches(statement: If) -> tuple[Block, Block]:
    return statement.body, statement.otherwise


def _typed(value: Expr, var: Var) -> Expr:
    """An empty list takes the type of its variable."""
    return replace(value, type=var.type) if value.is_constant and var.type.item else value
