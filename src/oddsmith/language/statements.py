"""Checks statements, tracks which names are assigned on every path, and inlines functions."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import oddsmith.language.draws  # noqa: F401  (registers the drawing built-ins)
from oddsmith.errors import InputError, LimitError, OddsmithError, suggest
from oddsmith.language.builtins import BUILTINS, call_builtin, call_method
from oddsmith.language.comprehensions import Comprehension, check_comprehension
from oddsmith.language.context import FollowOnError, Frame, need, need_whole
from oddsmith.language.expressions import ExpressionChecker
from oddsmith.language.program import (
    TRUE,
    Assign,
    Block,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Require,
    Scope,
    Var,
    whole,
)
from oddsmith.language.syntax import OPERATORS
from oddsmith.language.types import BOOLEAN, FRACTION, WHOLE, common_type

_INSTEAD = {
    "randint": "Write d(6) for a die, or d(b - a + 1) + a - 1 for a number from a to b.",
    "randrange": "Write d(n) - 1.",
    "random": "Write chance(p) for an event of chance p.",
    "rand": "Write chance(p) for an event of chance p.",
    "choice": "Write d(xs).",
    "sample": "Write draw(count, xs).",
    "shuffle": "Write xs = draw(len(xs), xs).",
    "int": "Booleans already count as 0 and 1; x // 1 rounds a fraction down.",
    "floor": "Write x // 1.",
    "ceil": "Write -(-x // 1).",
    "set": "It is allowed only as len(set(xs)).",
    "enumerate": "Write for i in range(len(xs)).",
    "zip": "Write for i in range(len(xs)).",
    "reversed": "Write xs[::-1].",
    "print": "Use 'oddsmith replay' to watch a game.",
}
_SEVERAL = (ast.Tuple, ast.List)
_SOME_PATHS = "it is not assigned on every path. Give it a value before the 'if' or the loop."


def count_assignments(body: list[ast.stmt]) -> Counter[str]:
    """How many places assign each name or one of its items."""
    counts: Counter[str] = Counter()
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
            name = node if isinstance(node, ast.Name) else node.value
            counts.update([name.id] if isinstance(name, ast.Name) else [])
        elif isinstance(node, ast.comprehension) and isinstance(node.target, ast.Name):
            counts[node.target.id] -= 1
    return +counts


class Checker(ExpressionChecker):
    def comprehension(self, node: Comprehension, gather: str, wanted: Expr | None = None) -> Expr:
        return check_comprehension(self, node, gather, wanted)

    def block(self, body: list[ast.stmt]) -> Block:
        with self.capture() as statements:
            for node in body:
                if self.frame.is_reachable:
                    with self.recovering(node), self.at(node):
                        self._statement(node)
        return tuple(statements)

    @contextmanager
    def recovering(self, node: ast.stmt) -> Iterator[None]:
        """Note an error and go on, with no second error at each use of what it left unassigned."""
        try:
            yield
        except LimitError:
            raise
        except (OddsmithError, FollowOnError) as error:
            if isinstance(error, OddsmithError):
                self.problems.add(error)
            self.frame.failed |= set(count_assignments([node]))
            self.frame.is_reachable = not isinstance(node, ast.Return)

    def _statement(self, node: ast.stmt) -> None:
        frame = self.frame
        match node:
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AugAssign(target, op, value):
                self._augment(node, target, OPERATORS[type(op)], value)
            case ast.If(test, body, orelse):
                self._if(self.condition(test), body, orelse)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.Break() | ast.Continue() if frame.loops:
                self._leave(frame.loops[-1][isinstance(node, ast.Continue)])
            case ast.Return(ast.expr() as value) if frame.returning is not None:
                result = self.expression(value)
                var = self.variable(f"{frame.prefix}return", result.type)
                self.out.append(Assign(var, result, self.place(node)))
                self._leave(frame.returning)
            case ast.Break() | ast.Continue():
                raise InputError("this belongs inside a loop. To end the game, use 'until'.")
            case ast.Return():
                raise InputError("'return' belongs in a function, and takes a value.")
            case ast.FunctionDef():
                raise InputError("a def belongs at the top level of 'functions'. Move it there.")
            case ast.Expr(ast.Call() as value):
                self.expression(value)
            case ast.Expr(value) if not isinstance(value, ast.Constant):
                self.expression(value)
                raise InputError("this value is not used. Assign it with one =, as in x = ...")

    def _assign(self, targets: list[ast.expr], node: ast.expr) -> None:
        if isinstance(targets[0], _SEVERAL) and isinstance(node, _SEVERAL) and len(targets) == 1:
            if len(targets[0].elts) != len(node.elts):
                raise InputError(
                    "the two sides of = differ in length. Give one value to each name."
                )
            values = [self._held(item, self.expression(item)) for item in node.elts]
            for target, value in zip(targets[0].elts, values, strict=True):
                self._store(target, value)
            return
        value = self.expression(node)
        value = self._held(node, value) if len(targets) > 1 else value
        for target in targets:
            self._store(target, value)

    def _held(self, node: ast.AST, value: Expr) -> Expr:
        """The value as it is now, whatever is assigned next."""
        if value.is_constant or (isinstance(value, Var) and value.name.startswith("#")):
            return value
        var = self.temporary(value.type)
        self.out.append(Assign(var, value, self.place(node)))
        return var

    def _augment(self, node: ast.AST, target: ast.expr, operator: str, operand: ast.expr) -> None:
        if isinstance(target, ast.Subscript):
            name, items, index = self._item(target)
            item = self.index(target, items, index)
            value = self.arithmetic(operator, node, item, self.expression(operand))
            self._store_item(target, name, items, index, value)
        else:
            current = self.expression(target)
            self._store(target, self.arithmetic(operator, node, current, self.expression(operand)))

    def _item(self, target: ast.Subscript) -> tuple[str, Expr, Expr]:
        if not isinstance(target.value, ast.Name) or isinstance(target.slice, ast.Slice):
            raise InputError("only one item of a list variable can be assigned, as in xs[i] = v.")
        items = self.expression(target.value)
        if not items.type.is_flat_list:
            raise InputError(f"{items.type.describe()} cannot be changed by item. Use a flat list.")
        return target.value.id, items, need_whole(self.expression(target.slice), "an index")

    def _store_item(self, node: ast.AST, name: str, items: Expr, index: Expr, item: Expr) -> None:
        type_ = common_type([items.type, self.display(node, [item]).type], "the list and the item")
        self.bind(node, name, self.op("replace", type_, node, items, index, item))

    def _store(self, target: ast.expr, value: Expr) -> None:
        with self.at(target):
            if isinstance(target, ast.Name):
                self.bind(target, target.id, value)
            elif isinstance(target, ast.Subscript):
                self._store_item(target, *self._item(target), value)
            elif isinstance(target, ast.Tuple | ast.List):
                need(value, value.type.kind == "list", "assigning several names", "a list")
                items, count = self._held(target, value), len(target.elts)
                fits = self.compare(
                    "==", target, self.op("len", WHOLE, target, items), whole(count)
                )
                message = f"the list must have {count} items, one for each name."
                self.out.append(Require(fits, message, self.place(target)))
                for at, part in enumerate(target.elts):
                    self._store(part, self.index(target, items, whole(at)))
            else:
                raise InputError("this cannot be assigned. Assign a name or an item of a list.")

    def _target(self, name: str, value: Expr, default: str) -> Var:
        """The variable that assigning the name sets: the one it has, or else `default`."""
        frame = self.frame
        if name in ("turns", "true", "false") or (name in self.params and name not in frame.names):
            what = "a param" if name in self.params else "built in"
            raise InputError(
                f"{name!r} is {what} and cannot be assigned. Copy it to a variable of another name."
            )
        if name in frame.state and FRACTION in (value.type, value.type.element):
            raise InputError(
                f"{name!r} is state, and state is whole, but this is a fraction. "
                "Count in smaller units (cents), or use // or round()."
            )
        known = frame.names.get(name)
        var = self.variable(known.name if isinstance(known, Var) else default, value.type)
        frame.names[name] = var
        return var

    def bind(self, node: ast.AST, name: str, value: Expr) -> None:
        frame = self.frame
        var = self._target(name, value, frame.prefix + name)
        if value.is_constant and frame.assignments[name] == 1 and name not in frame.state:
            self.check_extent(value)
            frame.names[name] = value  # so it stays exact, and can fix a length or be notation
            if FRACTION in (var.type, var.type.element):
                var, value = self.temporary(BOOLEAN), self.op("defined", BOOLEAN, node, value)
        self.out.append(Assign(var, value, self.place(node)))

    def _if(self, condition: Expr, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        frame, before = self.frame, self.frame.names
        blocks, ends = [], []
        for branch in (body, orelse):
            frame.names, frame.is_reachable = dict(before), True
            blocks.append(self.block(branch))
            ends += [frame.names] if frame.is_reachable else []
        self._merge(ends)
        self.out.append(If(condition, *blocks))

    def _merge(self, ends: list[dict[str, Expr]]) -> None:
        """Go on from wherever one of these paths ends."""
        frame = self.frame
        frame.is_reachable = bool(ends)
        seen = set(frame.names).union(*ends)
        frame.names = {
            name: known
            for name, known in (ends or [frame.names])[0].items()
            if all(name in end and _identity(end[name]) == _identity(known) for end in ends)
        }
        frame.gone |= dict.fromkeys(seen - set(frame.names), _SOME_PATHS)

    def _leave(self, label: int) -> None:
        self.out.append(Leave(label))
        self.frame.exits.setdefault(label, []).append(dict(self.frame.names))
        self.frame.is_reachable = False

    def _scoped(self, label: int, body: Block) -> Block:
        return (Scope(label, body),) if label in self.frame.exits else body

    def _loop(self, node: ast.For | ast.While) -> None:
        frame = self.frame
        end, again = self.number("label"), self.number("label")
        ends = []
        with self.capture() as head:  # what begins each pass: the loop's variable, or its test
            if isinstance(node, ast.For):
                items = self.items(node.iter, "'for'")
                start, head[:] = tuple(head), []  # the items are drawn once, before the loop
                ends.append(dict(frame.names))
                var = self._loop_variable(node, items, end)
                ends[0] |= self._kept_after(node, items)
            elif (condition := self.condition(node.test)) != TRUE:
                self.out.append(If(condition, (), (Leave(end),)))
                frame.exits[end] = [dict(frame.names)]
        frame.loops.append((end, again))
        body = (*head, *self._scoped(again, self.block(node.body)))
        frame.loops.pop()
        self._merge(ends + frame.exits.get(end, []))
        place = self.place(node)
        if isinstance(node, ast.For):
            self.out += (*start, *self._scoped(end, (For(var, items, body, place),)))
        else:
            self.out += self._scoped(end, (Loop(body, place),))
            frame.is_reachable = True  # even after `while True` with no break, which a limit ends

    def _loop_variable(self, node: ast.For, items: Expr, label: int) -> Var:
        element = self.temporary(items.type.element)
        if isinstance(node.target, ast.Name) and node.target.id not in self.frame.names:
            with self.at(node.target):
                return self._target(node.target.id, element, f"{node.target.id}#{label}")
        self._store(node.target, element)
        return element

    def _kept_after(self, node: ast.For, items: Expr) -> dict[str, Expr]:
        """The loop's variable, if it is read after a loop that is sure to run."""
        name = node.target.id if isinstance(node.target, ast.Name) else ""
        if self.frame.assignments[name] == 1 and items.is_constant and not items.params:
            with suppress(OddsmithError):
                return {name: self.frame.names[name]} if self.value(items) else {}
        return {}

    def call(self, node: ast.Call) -> Expr:
        if isinstance(node.func, ast.Attribute):
            return call_method(self, node, node.func)
        if not isinstance(node.func, ast.Name):
            raise InputError("only a function can be called. To multiply, write *: 2 * (x + 1).")
        name = node.func.id
        if name in self.functions:
            return self._inline(node, name)
        if name in BUILTINS:
            return call_builtin(self, node, name)
        if name not in _INSTEAD and (name in self.params or name in self.frame.names):
            raise InputError(
                f"{name!r} is not a function. Write {name} * (...) to multiply, or {name}[i] for "
                "an item of a list."
            )
        advice = _INSTEAD.get(name) or suggest(name, [*BUILTINS, *self.functions], "functions")
        raise InputError(f"the function {name!r} is not part of the language. {advice}")

    def _arguments(self, node: ast.Call, function: ast.FunctionDef) -> dict[str, Expr]:
        names = [arg.arg for arg in function.args.args]
        given = [*names[: len(node.args)], *(str(word.arg) for word in node.keywords)]
        values = [self.expression(arg) for arg in (*node.args, *(w.value for w in node.keywords))]
        defaults = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
        left_out = [name for name in defaults if name not in given]
        if len(node.args) > len(names) or sorted(given + left_out) != sorted(names):
            raise InputError(f"call it as {function.name}({', '.join(names)}).")
        with self.inside(Frame(self.functions[function.name][1], "a default")):
            values += [self.expression(defaults[name]) for name in left_out]
        return dict(zip(given + left_out, values, strict=True))

    def _inline(self, node: ast.Call, name: str) -> Expr:
        if not self.frame.may_draw:
            raise InputError(
                f"{self.frame.title} cannot call a function. Call it in 'setup' or 'turn', and "
                "keep the result in a variable."
            )
        if name in self.calls:
            raise InputError(f"{name!r} calls itself, and recursion is not allowed. Use a loop.")
        function, code = self.functions[name]
        arguments = self._arguments(node, function)
        label = self.number("label")
        frame = Frame(code, "a function", True, f"{name}@{label}.", returning=label)
        frame.assignments = count_assignments(function.body)
        for argument, value in arguments.items():
            if not frame.assignments[argument] and (value.is_constant or isinstance(value, Var)):
                frame.names[argument] = value
            else:
                var = frame.names[argument] = self.variable(frame.prefix + argument, value.type)
                frame.assignments[argument] += 1
                self.out.append(Assign(var, value, self.place(node)))
        self.calls.append(name)
        with self.inside(frame):
            body = self.block(function.body)
        self.calls.pop()
        lacks_return = _can_reach_end(body) or label not in frame.exits
        if frame.is_reachable and lacks_return and not frame.failed:
            message = f"{name!r} does not return a value on every path. End it with a 'return'."
            raise InputError(message, code.place(function))
        if label not in frame.exits:
            raise FollowOnError
        is_straight = len(frame.exits[label]) == 1 and body[-1] == Leave(label)
        self.out += body[:-1] if is_straight else (Scope(label, body),)
        return Var(self.types[f"{frame.prefix}return"], f"{frame.prefix}return")


def _can_reach_end(block: Block) -> bool:
    """A loop that a condition or a `break` ends is inside a Scope, so a bare one has no end."""
    match block:
        case [*_, If(_, body, otherwise)]:
            return _can_reach_end(body) or _can_reach_end(otherwise)
        case [*_, Leave() | Loop()]:
            return False
    return True


def _identity(known: Expr) -> object:
    return known.name if isinstance(known, Var) else known
