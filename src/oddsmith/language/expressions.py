"""Checks expressions, and gives each its type."""

import ast
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import reduce

from oddsmith.errors import InputError, suggest
from oddsmith.language.context import Context, FollowOnError, need, need_number, need_whole
from oddsmith.language.program import (
    TRUE,
    Assign,
    Clause,
    Const,
    Each,
    Expr,
    If,
    Op,
    Param,
    Statement,
    Var,
    whole,
)
from oddsmith.language.syntax import OPERATORS
from oddsmith.language.types import (
    BOOLEAN,
    FRACTION,
    LABEL,
    WHOLE,
    Type,
    common_type,
    join,
    list_of,
    table_of,
    type_of,
)

_PAST_ANY_END = 2**60


class ExpressionChecker(Context, ABC):
    """Each method returns a pure expression, after emitting the statements that it needs."""

    @abstractmethod
    def call(self, node: ast.Call) -> Expr: ...

    @abstractmethod
    def comprehension(
        self, node: ast.ListComp | ast.GeneratorExp, gather: str, wanted: Expr | None = None
    ) -> Expr: ...

    def expression(self, node: ast.expr) -> Expr:
        with self.at(node):
            return self._expression(node)

    def _expression(self, node: ast.expr) -> Expr:
        match node:
            case ast.Constant(value):
                if isinstance(value, str):
                    self.labels.add(value)
                return Const(type_of(value), int(value) if type_of(value) == WHOLE else value)  # type: ignore[arg-type]
            case ast.Name(name):
                return self.name(name)
            case ast.BinOp(left, op, right):
                operands = self.expression(left), self.expression(right)
                return self.arithmetic(OPERATORS[type(op)], node, *operands)
            case ast.UnaryOp(ast.Not(), operand):
                return self.op("not", BOOLEAN, node, self.condition(operand))
            case ast.UnaryOp(op, operand):
                number = need_number(self.expression(operand), "a sign")
                if isinstance(number, Const) and isinstance(op, ast.USub):
                    return Const(type_of(-number.value), -number.value)
                return self.arithmetic(OPERATORS[type(op)], node, whole(0), number)
            case ast.BoolOp():
                return self._logic(node, as_condition=False)
            case ast.Compare():
                return self._chain(node, self.sought(node.left), 0)
            case ast.IfExp(test, body, orelse):
                condition = self.condition(test)
                return self.choose(node, condition, self.branch(body), self.branch(orelse))
            case ast.List(items) | ast.Tuple(items):
                return self.display(node, [self.expression(item) for item in items])
            case ast.Dict():
                keys, values = self.pairs(node)
                type_ = table_of([keys.type.element], [values.type.element])
                return self.op("table", type_, node, keys, values)
            case ast.Subscript(value, ast.Slice() as bounds):
                return self._slice(node, self.expression(value), bounds)
            case ast.Subscript(value, index):
                return self.index(node, self.expression(value), self.sought(index))
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node, "list")
            case ast.Call():
                return self.call(node)
        raise InputError("this is not part of the language. Methods are called: xs.count(6).")

    def name(self, name: str) -> Expr:
        frame = self.frame
        if (known := frame.names.get(name)) is not None:
            if isinstance(known, Var):
                return Var(self.types.get(known.name, known.type), known.name)
            return known
        if name in self.params:
            self.named.add(name)
            return Param(self.params[name], name)
        if name in ("true", "false"):
            return Const(BOOLEAN, name == "true")
        if name in frame.failed:
            raise FollowOnError
        if name in frame.gone:
            raise InputError(f"{name!r} cannot be used here: {frame.gone[name]}")
        if frame.assignments[name]:
            raise InputError(f"{name!r} is used before it is assigned. Assign it in 'setup' first.")
        advice = suggest(name, [*frame.names, *self.params])
        if name in self.labels:
            advice = f'A label goes in quotes: "{name}".'
        elif name[0] == "d" and name[1:].isdecimal():
            advice = f"Write d({name[1:]}) to roll that die."
        elif frame.returning is not None:
            advice += " A function sees only its arguments and the params."
        raise InputError(f"unknown name {name!r}. {advice}")

    def sought(self, node: ast.expr) -> Expr:
        """As `expression`, for a place where a label is only looked for and so may be a typo."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            self.sought_labels.setdefault(node.value, self.place(node))
            return Const(LABEL, node.value)
        if isinstance(node, ast.List | ast.Tuple):
            with self.at(node):
                return self.display(node, [self.sought(item) for item in node.elts])
        return self.expression(node)

    def display(self, node: ast.AST, items: list[Expr]) -> Expr:
        type_ = common_type([item.type for item in items], "the list's items")
        return self.op("list", list_of(type_), node, *items)

    def pairs(self, node: ast.Dict) -> tuple[Expr, Expr]:
        """The keys and the values of a table that is written out."""
        keys, values = [], []
        for key, value in zip(node.keys, node.values, strict=True):
            assert key is not None
            keys.append(self.expression(key))
            values.append(self.expression(value))
        if len(set(keys)) < len(keys):
            raise InputError("this table has a key twice. Keep one.")
        return self.display(node, keys), self.display(node, values)

    def arithmetic(self, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
        if name == "+" and left.type.kind == right.type.kind == "list":
            type_ = common_type([left.type, right.type], "the two sides of +")
            return self.op("concatenate", type_, node, left, right)
        if name == "*" and "list" in (left.type.kind, right.type.kind):
            items, times = (left, right) if left.type.kind == "list" else (right, left)
            return self.op("repeat", items.type, node, items, need_whole(times, "a list's *"))
        need_number(left, name)
        need_number(right, name)
        type_ = common_type([WHOLE, left.type, right.type], "")
        if name == "**":
            need(right, right.type.is_whole, "a power", "an exponent that is whole")
            if type_ == FRACTION or _is_negated(right):
                name, type_ = "fraction**", FRACTION
        return self.op(name, {"/": FRACTION, "//": WHOLE}.get(name, type_), node, left, right)

    def condition(self, node: ast.expr) -> Expr:
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return self._logic(node, as_condition=True)
            if isinstance(node, ast.Tuple) and node.elts:
                raise InputError(
                    "a comma makes this a list, which is always true. Join conditions with 'and' "
                    "or 'or', and write numbers without commas."
                )
            return self.truth(node, self._expression(node))

    def truth(self, node: ast.AST, expr: Expr) -> Expr:
        if expr.type == BOOLEAN:
            return expr
        if expr.type == LABEL:
            raise InputError('a label is neither true nor false. Compare it: result == "win".')
        amount = expr if expr.type.is_number else self.op("len", WHOLE, node, expr)
        return self.op("!=", BOOLEAN, node, amount, whole(0))

    def branch(self, node: ast.expr, as_condition: bool = False) -> tuple[list[Statement], Expr]:
        with self.capture() as statements:
            return statements, self.condition(node) if as_condition else self.expression(node)

    def choose(
        self,
        node: ast.AST,
        condition: Expr,
        yes: tuple[list[Statement], Expr],
        no: tuple[list[Statement], Expr],
    ) -> Expr:
        """One of two branches, of which only the one taken draws."""
        type_ = common_type([yes[1].type, no[1].type], "the two choices")
        if not yes[0] and not no[0]:
            return self.op("if", type_, node, condition, yes[1], no[1])
        result, place = self.temporary(type_), self.place(node)
        blocks = [(*before, Assign(result, value, place)) for before, value in (yes, no)]
        self.out.append(If(condition, *blocks))
        return result

    def _logic(self, node: ast.BoolOp, as_condition: bool) -> Expr:
        name = OPERATORS[type(node.op)]
        before, left = self.branch(node.values[0], as_condition)
        self.out += before
        self.limits.check("nesting", len(node.values) // 4)
        for value in node.values[1:]:
            left = self._link(name, node, left, self.branch(value, as_condition))
        return left

    def _link(
        self, name: str, node: ast.AST, left: Expr, right: tuple[list[Statement], Expr]
    ) -> Expr:
        if not right[0] and left.type.is_whole and right[1].type.is_whole:
            return self.op(name, common_type([left.type, right[1].type], ""), node, left, right[1])
        kept: tuple[list[Statement], Expr] = ([], left)
        yes, no = (right, kept) if name == "and" else (kept, right)
        return self.choose(node, self.truth(node, left), yes, no)

    def _chain(self, node: ast.Compare, left: Expr, at: int) -> Expr:
        name, other = OPERATORS[type(node.ops[at])], node.comparators[at]
        is_last = at + 1 == len(node.ops)
        if name in ("in", "not in") and isinstance(other, ast.GeneratorExp) and is_last:
            found = self.comprehension(other, "any", left)  # it stops drawing at the first match
            return found if name == "in" else self.op("not", BOOLEAN, node, found)
        right = self.sought(other)
        if name in ("in", "not in"):
            holds = self._contains(node, right, left)
            holds = holds if name == "in" else self.op("not", BOOLEAN, node, holds)
        else:
            holds = self.compare(name, node, left, right)
        if is_last:
            return holds
        with self.capture() as statements, self.at(other):
            rest = self._chain(node, right, at + 1)
        return self._link("and", node, holds, (statements, rest))

    def compare(self, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
        type_ = join(left.type, right.type)
        if type_ is None:
            raise InputError(
                f"cannot compare {left.type.describe()} with {right.type.describe()}. "
                "Compare like with like; sum(xs) and xs[0] make a number of a list."
            )
        if not type_.is_single and not (type_.is_flat_list and name in ("==", "!=")):
            raise InputError(f"{name} cannot compare {type_.describe()}. Compare its items.")
        return self.op(name, BOOLEAN, node, left, right)

    def _contains(self, node: ast.AST, items: Expr, item: Expr) -> Expr:
        if items.type.kind == "table":
            return self.op("has", BOOLEAN, node, items, self.key(items, item))
        need(items, items.type.kind == "list", "'in'", "a list or a table on its right")
        if isinstance(items, Op) and items.name == "list" and 0 < len(items.args) <= 8:
            tests = [self.compare("==", node, item, option) for option in items.args]
            return reduce(lambda a, b: self.op("or", BOOLEAN, node, a, b), tests)
        if (span := as_range(items)) and span.args[2] == whole(1) and item.type.is_whole:
            above = self.compare(">=", node, item, span.args[0])
            return self.op("and", BOOLEAN, node, above, self.compare("<", node, item, span.args[1]))
        var = self.temporary(items.type.element)
        return self.each("any", node, var, items, self.compare("==", node, var, item))

    def key(self, table: Expr, key: Expr) -> Expr:
        wanted = table.type.key or key.type
        fits = key.type.is_single and join(wanted, key.type) not in (None, FRACTION)
        return need(key, fits, "this table", f"{wanted.describe()} as its key")

    def index(self, node: ast.AST, items: Expr, index: Expr) -> Expr:
        if items.type.kind == "table":
            return self.op("look_up", items.type.element, node, items, self.key(items, index))
        need(items, items.type.kind == "list", "indexing", "a list or a table")
        return self.op("index", items.type.element, node, items, need_whole(index, "an index"))

    def _slice(self, node: ast.AST, items: Expr, bounds: ast.Slice) -> Expr:
        need(items, items.type.kind == "list", "a slice", "a list")
        start, stop, step = (
            part and need_whole(self.expression(part), "a slice")
            for part in (bounds.lower, bounds.upper, bounds.step)
        )
        step = step or whole(1)
        forwards = self.compare(">", node, step, whole(0))
        first, last = whole(-_PAST_ANY_END), whole(_PAST_ANY_END)
        start = start or self.op("if", WHOLE, node, forwards, first, last)
        stop = stop or self.op("if", WHOLE, node, forwards, last, first)
        return self.op("slice", items.type, node, items, start, stop, step)

    def items(self, node: ast.expr, what: str) -> Expr:
        """A list to go through: a list, a table's keys, or a range that is never written out."""
        expr = self.expression(node)
        with self.at(node):
            return as_range(expr) or self.listed(node, expr, what)

    def listed(self, node: ast.AST, expr: Expr, what: str) -> Expr:
        if expr.type.key is not None:
            return self.op("keys", list_of(expr.type.key), node, expr)
        return need(expr, expr.type.kind == "list", what, "a list")

    def each(self, gather: str, node: ast.AST, var: Var, items: Expr, item: Expr) -> Each:
        type_ = gathered_type(gather, item)
        each = Each(type_, gather, (Clause(var, items, TRUE),), item, place=self.place(node))
        return replace(each, counted=gather != "list" and as_range(items) is not None)


def as_range(expr: Expr) -> Op | None:
    """The range that the list merely writes out, if it does."""
    if isinstance(expr, Each) and expr.gather == "list" and len(expr.clauses) == 1:
        clause = expr.clauses[0]
        if expr.item == clause.var and clause.condition == TRUE:
            expr = clause.items
    return expr if isinstance(expr, Op) and expr.name == "range" else None


def gathered_type(gather: str, item: Expr) -> Type:
    if gather == "list":
        return list_of(item.type)
    if gather in ("any", "all"):
        return BOOLEAN
    if gather == "sum":
        return common_type([WHOLE, need_number(item, "sum").type], "")
    return need(item, item.type.is_single, gather, "numbers or labels").type


def _is_negated(expr: Expr) -> bool:
    if isinstance(expr, Const):
        return bool(expr.value < 0)
    return isinstance(expr, Op) and expr.name == "-" and expr.args[0] == whole(0)
