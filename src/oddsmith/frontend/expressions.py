"""Checks expressions, and gives each its type."""

import ast
import math
import operator
import re
from abc import ABC, abstractmethod
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import islice

from oddsmith.errors import InputError, suggest
from oddsmith.frontend import (
    allocation,
    mappings,
    mixed,
    optionals,
    references,
    sets,
    tables,
    text_methods,
    texts,
)
from oddsmith.frontend.context import (
    Context,
    FollowOnError,
    need,
    need_number,
    need_one_shape,
    need_whole,
)
from oddsmith.frontend.dispatch import dispatched
from oddsmith.frontend.equality import equal_records, equal_tables, equal_to_optional_list
from oddsmith.frontend.ordering import compare_lists
from oddsmith.frontend.packing import as_whole, is_packed, none_beside
from oddsmith.frontend.piles import Pile, is_pile
from oddsmith.frontend.pitfalls import (
    warn_of_pitfalls,
    warn_of_real_equality,
    warn_of_turn_as_index,
)
from oddsmith.frontend.referents import (
    COUNTS,
    MAPPING,
    MIXED,
    RECORD,
    ROW,
    TUPLE,
    NeedsReferencesError,
    is_reference,
)
from oddsmith.frontend.shuffles import sees_order
from oddsmith.frontend.syntax import OPERATORS, parse_expression
from oddsmith.frontend.unset import NOT_IN_SETUP, SOME_PATHS
from oddsmith.ir.nodes import (
    TRUE,
    TURNS,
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
from oddsmith.ir.passes.widening import made_real
from oddsmith.ir.types import (
    BOOLEAN,
    FRACTION,
    LABEL,
    REAL,
    UNKNOWN,
    WHOLE,
    Type,
    common_type,
    join,
    list_of,
    type_of,
)

NONE = Const(LABEL, "None")
NEVER_A_RECORD = "this is never a list, a table or a record, so it has no items or fields."
_TAKE_LETTERS = ("'for'", "list", "choice", "choices", "sample", "Counter", "set", "sorted")
_FALSE = ("0", "", NONE.value)  # of the numbers among labels
_PAST_ANY_END = 2**60
_MOST_KEYS_SHOWN = 8
_QUICK_POWERS = {Fraction(2): "square", Fraction(1, 2): "sqrt"}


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
            return self.listing(node, self._noted(node))

    def number_of(self, node: ast.expr) -> Expr:
        """As `expression`, for a use that needs a number."""
        return texts.as_number(self, node, self.ordered(node))

    def ordered(self, node: ast.expr) -> Expr:
        """As `expression`, for a use that puts numbers or labels in order."""
        return mixed.as_number(self, node, self.expression(node))

    def reference(self, node: ast.expr) -> Expr:
        """As `expression`, for a use that passes a row on and does not look inside it."""
        with self.at(node):
            return self._noted(node)

    def listing(self, node: ast.AST, expr: Expr) -> Expr:
        return references.opened(self, node, expr) if expr.type.role == ROW else expr

    def _noted(self, node: ast.expr) -> Expr:
        expr = self._expression(node)
        if not expr.type.is_single:
            self.list_types[node] = expr.type
        is_variable = isinstance(node, ast.Name) and not expr.type.is_single
        return expr if is_variable else self.before_mutation(node, expr)

    def before_mutation(self, node: ast.AST, expr: Expr) -> Expr:
        """Hold the value if a later part of the statement may change a list that it reads.

        In `len(xs) + xs.pop()` the length is that before the pop.
        """
        for name in self.frame.popped:
            known = self.frame.names.get(name)
            if isinstance(known, Var) and known.name in expr.reads and self.frame.may_draw:
                return self.held(node, expr)
        return expr

    def _expression(self, node: ast.expr) -> Expr:
        match node := dispatched(self, node) or node:
            case ast.Constant(None):
                self.labels.add(NONE.value)
                return NONE
            case ast.Constant(value):
                if isinstance(value, str):
                    self.labels.add(value)
                return Const(type_of(value), int(value) if type_of(value) == WHOLE else value)  # type: ignore[arg-type]
            case ast.Name() if optional := optionals.name_of(self, node):
                return optionals.number(self, node, optional)
            case ast.Name(name):
                named = self.name(name)
                if named.type.has_tuples and not self.has_references:
                    raise NeedsReferencesError("this list's items differ in kind.")
                is_param = named == Param(named.type, name)
                named = mixed.with_nulls(self, named) if named.type.has_nulls else named
                is_param &= self.has_references
                return allocation.param(self, node, name, named) if is_param else named
            case ast.BinOp(left, op, right):
                warn_of_pitfalls(self, node)
                operands = self.expression(left), self.expression(right)
                return self.arithmetic(OPERATORS[type(op)], node, *operands)
            case ast.UnaryOp(ast.Not(), operand):
                return self.op("not", node, self.condition(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                number = need_whole(self.number_of(operand), "~")
                if number.type == BOOLEAN:
                    self.warnings[self.place(node)] = "~ gives -1 or -2, both true. Write 'not'."
                return self.op("-", node, whole(-1), number)
            case ast.UnaryOp(op, operand):
                number = need_number(self.number_of(operand), "a sign")
                if isinstance(number, Const) and isinstance(op, ast.USub):
                    return Const(type_of(-number.value), 0 - number.value)
                return self.arithmetic(OPERATORS[type(op)], node, whole(0), number)
            case ast.BoolOp():
                return self._logic(node, as_condition=False)
            case ast.Compare():
                if (equality := optionals.equality(self, node)) is not None:
                    return equality
                if (found := self._in_join(node)) is not None:
                    return found
                warn_of_pitfalls(self, node)
                is_of_none = (
                    isinstance(other := node.comparators[0], ast.Constant) and other.value is None
                )
                first = self.reference(node.left) if is_of_none else self._side(node, node.left)
                return self._chain(node, first, 0)
            case ast.IfExp(test, body, orelse):
                condition = self.condition(test)
                return self.choose(node, condition, *map(self.referring_branch, (body, orelse)))
            case ast.List() | ast.Tuple():
                return allocation.written_list(self, node)
            case ast.Set(items):
                return sets.set_of(
                    self, node, self.sought(ast.copy_location(ast.List(items), node))
                )
            case ast.SetComp(item, loops):
                listed = ast.copy_location(ast.ListComp(item, loops), node)
                return sets.set_of(self, node, self.comprehension(listed, "list"))
            case ast.Lambda():
                raise InputError("a lambda is only a key= here. Write a def under 'functions'.")
            case ast.Dict([]) if self.has_references and self.frame.may_draw:
                return mappings.empty(self, node, MAPPING)
            case ast.Dict():
                return tables.written_table(self, node)
            case ast.DictComp():
                return tables.table_comprehension(self, node)
            case ast.Attribute():
                return tables.attribute(self, node)
            case ast.Subscript(value, ast.Slice() as bounds):
                return self._slice(
                    node, references.as_list(self, node, self.expression(value)), bounds
                )
            case ast.Subscript(value, index):
                warn_of_turn_as_index(self, node, indexed := self.expression(value))
                return self.index(node, indexed, self.sought(index))
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node, "list")
            case ast.Call():
                return self.call(node)
            case ast.Starred():
                raise InputError(
                    "* spreads a list only in a def, min, max or zip. Give the list itself."
                )
        raise InputError("this is not part of the language.")

    def name(self, name: str) -> Expr:
        frame, written, name = self.frame, name, self.meant(name)
        if (known := frame.names.get(name) or frame.dormant.get(name)) is not None:
            changed = self.bound_in_turn if is_reference(known) else self.assigned_in_turn
            if name in self.unordered.decks | self.unordered.discards:
                self.check_order_unseen(written)
            if name not in frame.names and name not in self.read_later and known.type.has_role:
                self.read_later.add(name)
                self.has_widened |= self.has_references
            if name not in frame.names and (known.reads or name in changed):
                self.record(name)
            if isinstance(known, Var) and known.name in self.types:
                return self.read(known.name)
            return known
        if name in self.params:
            self.named.add(name)
            return Param(self.params[name], name)
        if name in ("true", "false"):
            return Const(BOOLEAN, name == "true")
        if name in frame.failed:
            raise FollowOnError
        if name in frame.gone:
            is_asked = not frame.may_draw and frame.game is None
            if is_asked:
                self.wanted_kept.add(name)
            if not is_asked and frame.gone[name].endswith((SOME_PATHS, NOT_IN_SETUP)):
                self.wanted_unset.add(name)
            raise InputError(f"{name!r} cannot be used here: {frame.gone[name]}")
        if (
            frame.assignments[name]
            and frame.game
            and name in {*frame.game.names, *frame.game.dormant}
        ):
            raise InputError(f"{name!r} is the function's own here. Add 'global {name}' above.")
        if frame.assignments[name]:
            raise InputError(f"{name!r} is used before it is assigned. Assign it in 'setup' first.")
        if name == "turn" and (title := (frame.game or frame).title) in ("'turn'", "'until'"):
            return Op(WHOLE, "+", (TURNS, whole(1))) if title == "'turn'" else TURNS
        if name == "pi":
            return Const(REAL, math.pi)
        advice = suggest(name, [*frame.names, *self.params])
        if name == "e":
            advice = "Write exp(x) for e ** x."
        elif name in self.functions:
            advice = f"A function is no value. Choose with if and elif, and call it: {name}(...)."
        elif name in self.labels and not re.fullmatch(r"d\d+", name):
            advice = f'A label goes in quotes: "{name}".'
        elif name[0] == "d" and name[1:].isdecimal():
            advice = f"Write d({name[1:]}) to roll that die."
        raise InputError(f"unknown name {name!r}. {advice}")

    def check_order_unseen(self, name: str) -> None:
        frame = self.frame
        is_asked = not frame.may_draw and frame.game is None
        if is_asked and sees_order(parse_expression(frame.code, self.limits), name):
            raise InputError(
                f"the rules never see the order of {name!r}, so it is kept sorted. Ask for its "
                "len() or a count(), or keep the card that you mean in a variable."
            )

    def sought(self, node: ast.expr) -> Expr:
        """As `expression`, where a label is only looked for and so may be a typo."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            self.sought_labels.setdefault(node.value, self.place(node))
            return Const(LABEL, node.value)
        if isinstance(node, ast.List | ast.Tuple) and not self.has_references:
            with self.at(node):
                return self.display(node, [self.sought(item) for item in node.elts])
        return self.expression(node)

    def display(self, node: ast.AST, items: list[Expr]) -> Expr:
        if self.has_references:
            items = [allocation.boxed(self, node, item) for item in items]
        items = mixed.alike(self, items) if all(item.type.is_single for item in items) else items
        type_ = common_type([item.type for item in items], "the list's items")
        return self.op("list", node, *(tables.widened(self, item, type_) for item in items))

    def pairs(self, node: ast.Dict) -> tuple[Expr, Expr]:
        """The list of keys and the list of values of a table that is written out."""
        keys, values = self.entries(node)
        return self.display(node, keys), self.display(node, values)

    def entries(self, node: ast.Dict) -> tuple[list[Expr], list[Expr]]:
        keys, values = [], []
        for key, value in zip(node.keys, node.values, strict=True):
            assert key is not None
            if isinstance(key, ast.Name) and not self.is_known(key.id):
                raise InputError(self._bare_keys(node, key.id), self.place(key))
            keys.append(self.expression(key))
            name = (
                self.value_if_defined(keys[-1])
                if self.has_references and keys[-1].is_constant
                else None
            )
            values.append(allocation.contained(self, value, name))
        if len(set(keys)) < len(keys):
            raise InputError("this table has a key twice. Keep one.")
        return keys, values

    def is_known(self, name: str) -> bool:
        """Whether the name is that of a param or a variable, usable here or not."""
        frame = self.frame
        groups = (frame.names, frame.failed, frame.gone, frame.dormant, frame.assignments)
        return name in ("true", "false") or any(name in g for g in (*groups, self.params))

    def _bare_keys(self, node: ast.Dict, name: str) -> str:
        """The message for a table written as in YAML, with the table as rules need it."""
        pairs = [
            f'"{key.id}": {ast.get_source_segment(self.frame.code.text, value)}'
            for key, value in islice(zip(node.keys, node.values, strict=True), _MOST_KEYS_SHOWN)
            if isinstance(key, ast.Name)
        ]
        shown = "{" + ", ".join(pairs + ["..."] * (len(pairs) < len(node.keys))) + "}"
        return f"unknown name {name!r}. In rules, a label goes in quotes, also as a key: {shown}."

    def arithmetic(self, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
        left, right = (references.as_list(self, node, side) for side in (left, right))
        if name != "+" and left.type.role == right.type.role == sets.SET:
            return sets.combine(self, name, node, left, right)
        if name in ("+", "-", "&") and left.type.role == right.type.role == sets.COUNTER:
            return sets.combine_counts(self, name, node, left, right)
        if mappings.is_mapping(left) or mappings.is_mapping(right):
            are_counts = {left.type.role, right.type.role} <= {COUNTS, sets.COUNTER}
            if name in (("+", "-") if are_counts else ("|",)):
                return mappings.combined(self, name, node, left, right)
        if name == "+" and texts.is_text(left) and texts.is_text(right):
            return texts.of_text(self, node, LABEL, operator.add, left, right)
        if name == "+" and left.type.kind == right.type.kind == "list":
            left, right = mixed.alike(self, [left, right])
            common_type([left.type, right.type], "the two sides of +")
            return self.op("concatenate", node, left, right)
        if name == "|" and left.type.kind == right.type.kind == "table":
            return tables.merged(self, node, left, right)
        left, right = texts.beside_numbers(self, node, left, right)
        left, right = (mixed.as_number(self, node, side) for side in (left, right))
        if name == "*" and "list" in (left.type.kind, right.type.kind):
            items, times = (left, right) if left.type.kind == "list" else (right, left)
            return self.op("repeat", node, items, need_whole(times, "a list's *"))
        need_number(left, name)
        need_number(right, name)
        if name == "^" and not (left.type.is_whole and right.type.is_whole):
            raise InputError("^ is the exclusive or of whole numbers. For a power, write **.")
        if name in ("&", "|", "<<", ">>"):
            need_whole(left, name)
            need_whole(right, name)
        if name == "**":
            if left.type == REAL or not right.type.is_whole:
                return self._real_power(node, made_real(left), right)
            if left.type == FRACTION or _is_negated(right):
                name = "fraction**"
        return self.op(name, node, left, right)

    def _real_power(self, node: ast.AST, base: Expr, exponent: Expr) -> Expr:
        if isinstance(exponent, Const) and exponent.value in _QUICK_POWERS:
            return self.op(_QUICK_POWERS[exponent.value], node, base)
        return self.op("real**", node, base, made_real(exponent))

    def condition(self, node: ast.expr) -> Expr:
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return self._logic(node, as_condition=True)
            if name := optionals.name_of(self, node):
                return self.truth(node, self.name(name))
            if isinstance(node, ast.Tuple) and node.elts:
                raise InputError(
                    "a comma makes this a list, which is always true. Join conditions with 'and' "
                    "or 'or', and write numbers without commas."
                )
            return self.truth(node, self.listing(node, self._noted(node)))

    def truth(self, node: ast.AST, expr: Expr) -> Expr:
        if expr.type == BOOLEAN:
            return expr
        if mixed.is_mixed(expr):
            noes = (text for text, is_yes in texts.written_answers(self).items() if not is_yes)
            falses = Const(list_of(LABEL), (*_FALSE, *noes))
            return self.op("not", node, self.contains(node, falses, expr))
        if mappings.is_mapping(expr):
            return self.truth(node, self.listed(node, expr, "a condition"))
        if texts.is_text(expr) and (answer := texts.as_answer(self, node, expr)) is not None:
            return answer
        if texts.is_text(expr) and "" in self.labels:
            return self.op(
                "not", node, self.contains(node, Const(list_of(LABEL), _FALSE[1:]), expr)
            )
        if expr.type == LABEL and (
            NONE.value in self.labels or expr.type.role or texts.may_be_null(self, expr)
        ):
            return self.op("!=", node, expr, NONE)
        if expr.type == LABEL:
            raise InputError('a label is neither true nor false. Compare it: result == "win".')
        amount = expr if expr.type.is_number else self.op("len", node, expr)
        return self.op("!=", node, amount, whole(0))

    def branch(self, node: ast.expr, as_condition: bool = False) -> tuple[list[Statement], Expr]:
        with self.capture() as statements:
            return statements, self.condition(node) if as_condition else self.expression(node)

    def referring_branch(self, node: ast.expr) -> tuple[list[Statement], Expr]:
        with self.capture() as statements:
            return statements, self.reference(node)

    def choose(
        self,
        node: ast.AST,
        condition: Expr,
        yes: tuple[list[Statement], Expr],
        no: tuple[list[Statement], Expr],
    ) -> Expr:
        """One of two branches, of which only the one taken draws."""
        yes, no = (
            (yes[0], none_beside(no[1].type, yes[1])),
            (no[0], none_beside(yes[1].type, no[1])),
        )
        if is_reference(yes[1]) != is_reference(no[1]) and not (
            yes[1].type.is_single and no[1].type.is_single
        ):
            yes, no = (self._opened(node, *branch) for branch in (yes, no))
        if self._needs_mixing(node, yes[1], no[1]):
            yes, no = ((first, mixed.held_as_mixed(self, node, x)) for first, x in (yes, no))
        if yes[1].type.is_number != no[1].type.is_number:
            yes, no = (self._numbered(node, *branch) for branch in (yes, no))
        need_one_shape([yes[1].type, no[1].type])
        type_ = common_type([yes[1].type, no[1].type], "the two choices")
        yes, no = ((before, tables.widened(self, value, type_)) for before, value in (yes, no))
        if not yes[0] and not no[0]:
            return self.op("if", node, condition, yes[1], no[1])
        for keys in (value.args[0] for _, value in (yes, no) if is_pile(value)):
            pile = Pile(self.value(keys))
            yes, no = ((before, pile.write(self, node, value)) for before, value in (yes, no))
            return self.op("table", node, keys, self.choose(node, condition, yes, no))
        result, place = self.temporary(type_), self.place(node)
        blocks = [(*before, Assign(result, value, place)) for before, value in (yes, no)]
        self.out.append(If(condition, *blocks))
        return result

    def _needs_mixing(self, node: ast.AST, *choices: Expr) -> bool:
        """As in `"bust" if n > 21 else n`. A variable holds a number or None in a better way."""
        labels = [choice for choice in choices if texts.is_text(choice)]
        numbers = [c for c in choices if c.type in (WHOLE, BOOLEAN) and not is_packed(c)]
        is_assigned = isinstance(self.frame.statement, ast.Assign) and self.frame.may_draw
        is_optional = labels == [NONE] and (is_assigned or self.packs_tuples)
        return bool(isinstance(node, ast.IfExp) and labels and numbers) and not is_optional

    def _opened(
        self, node: ast.AST, before: list[Statement], value: Expr
    ) -> tuple[list[Statement], Expr]:
        with self.capture() as statements:
            statements += before
            return statements, references.opened(self, node, value)

    def _numbered(
        self, node: ast.AST, before: list[Statement], value: Expr
    ) -> tuple[list[Statement], Expr]:
        with self.capture() as statements:
            statements += before
            return statements, mixed.as_number(self, node, value)

    def _logic(self, node: ast.BoolOp, as_condition: bool) -> Expr:
        name = OPERATORS[type(node.op)]
        if name == "or" and (optional := optionals.name_of(self, node.values[0])):
            before, left = list[Statement](), self.name(optional)  # None is held as 0
            left = self.truth(node, left) if as_condition else left
        else:
            before, left = self.branch(node.values[0], as_condition)
        self.out += before
        self.limits.check("nesting", len(node.values) // 4)
        for value in node.values[1:]:
            left = self._link(name, node, left, self.branch(value, as_condition))
        return left

    def _link(
        self, name: str, node: ast.AST, left: Expr, right: tuple[list[Statement], Expr]
    ) -> Expr:
        left, last = texts.beside_numbers(self, node, left, right[1])
        sides, right = (left, last), (right[0], last)
        if not right[0] and all(side.type.is_whole and not is_packed(side) for side in sides):
            return self.op(name, node, left, right[1])
        kept: tuple[list[Statement], Expr] = ([], left)
        yes, no = (right, kept) if name == "and" else (kept, right)
        return self.choose(node, self.truth(node, left), yes, no)

    def _in_join(self, node: ast.Compare) -> Expr | None:
        name, sides = OPERATORS[type(node.ops[0])], [node.left, *node.comparators]
        joined, sought, *others = sides[::-1] if name.endswith("in") else sides
        return None if others else text_methods.searched(self, node, name, joined, sought)

    def _side(self, node: ast.Compare, side: ast.expr) -> Expr:
        """A name in an equality may hold None in place of a list, so its list is not read yet."""
        match node.ops, side:
            case [ast.Eq() | ast.NotEq()], ast.Name() if NONE.value in self.labels:
                with self.at(side):
                    return self._noted(side)
        return self.sought(side)

    def _chain(self, node: ast.Compare, left: Expr, at: int) -> Expr:
        name, other = OPERATORS[type(node.ops[at])], node.comparators[at]
        is_last = at + 1 == len(node.ops)
        if name in ("in", "not in") and isinstance(other, ast.GeneratorExp) and is_last:
            found = self.comprehension(other, "any", left)  # it stops drawing at the first match
            return found if name == "in" else self.op("not", node, found)
        right = self._side(node, other)
        if name in ("in", "not in"):
            holds = self.contains(node, right, left)
            holds = holds if name == "in" else self.op("not", node, holds)
        else:
            warn_of_real_equality(self, node, name, left, right)
            holds = self.compare(name, node, left, right)
        if is_last:
            return holds
        with self.capture() as statements, self.at(other):
            rest = self._chain(node, right, at + 1)
        return self._link("and", node, holds, (statements, rest))

    def compare(self, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
        """It holds no part of a side, which may be an item of a search inside an expression."""
        calls_midway, self.frame.calls_midway = self.frame.calls_midway, False
        try:
            return self._compare(name, node, left, right)
        finally:
            self.frame.calls_midway = calls_midway

    def _compare(self, name: str, node: ast.AST, left: Expr, right: Expr) -> Expr:
        if name in ("==", "!=") and left.type.role == right.type.role == RECORD:
            is_same = equal_records(self, node, left, right)
            return is_same if name == "==" else self.op("not", node, is_same)
        has_mapping = any(map(mappings.is_mapping, (left, right)))
        if name in ("==", "!=") and has_mapping and NONE not in (left, right):
            is_same = equal_tables(self, node, left, right)
            return is_same if name == "==" else self.op("not", node, is_same)
        name = {"is": "==", "is not": "!="}.get(name, name)
        if name not in ("==", "!="):
            left, right = texts.beside_numbers(self, node, left, right)
            left, right = (mixed.as_number(self, node, side) for side in (left, right))
        elif NONE not in (left, right):
            left, right = texts.beside_numbers(self, node, left, right)
        for one, other in ((left, right), (right, left)):
            if mixed.is_mixed(one) and other.type.is_single and not is_reference(other):
                is_same = mixed.equals(self, node, one, other)
                return is_same if name == "==" else self.op("not", node, is_same)
        for one, other in ((left, right), (right, left)):
            if is_packed(one) and other == NONE:
                return self.op(name, node, as_whole(one), whole(0))
        if name in ("==", "!=") and (same := equal_to_optional_list(self, node, left, right)):
            return same if name == "==" else self.op("not", node, same)
        if NONE not in (left, right):
            left, right = self.listing(node, left), self.listing(node, right)
            if "list" in (left.type.kind, right.type.kind) and self.packs_tuples:
                left, right = (references.as_list(self, node, side) for side in (left, right))
            if left.type.role == right.type.role == TUPLE:
                return references.compare_tuples(self, name, node, left, right)
            if is_reference(left) != is_reference(right) and UNKNOWN not in (left.type, right.type):
                raise InputError(
                    "this compares a whole record or tuple with a value. Compare one of its parts."
                )
        type_ = join(left.type, right.type)
        if type_ is None and NONE in (left, right) and name in ("==", "!="):
            return Const(BOOLEAN, name == "!=")  # as for an argument that is None in another call
        if type_ is None and left.type.is_number != right.type.is_number:
            label = right if left.type.is_number else left
            if name not in ("==", "!=") and isinstance(label, Var):  # it may be None for now
                self.wanted_optional.add(label.name.rpartition(".")[2])
            elif name in ("==", "!=") and self.mixed_numbers and texts.is_text(label):
                return Const(BOOLEAN, name == "!=")  # as in a function that takes any card
        if type_ is None:
            raise InputError(
                f"cannot compare {left.type.describe()} with {right.type.describe()}. "
                "Compare like with like; sum(xs) and xs[0] make a number of a list."
            )
        if type_.key == LABEL:
            raise (InputError if self.has_references else NeedsReferencesError)(
                f"{name} cannot compare {type_.describe()}. Compare one of its fields."
            )
        if not (type_.is_single or type_.is_flat_list):
            raise InputError(f"{name} cannot compare {type_.describe()}. Compare its items.")
        if type_.is_flat_list and name not in ("==", "!="):
            if type_.role == sets.SET:
                return sets.combine(self, name, node, left, right)
            return compare_lists(self, name, node, left, right)
        return self.op(name, node, left, right)

    def contains(self, node: ast.AST, items: Expr, item: Expr) -> Expr:
        items = references.as_list(self, node, items)
        if items.type.key and MIXED in (items.type.key.role, item.type.role):
            items = self.listed(node, items, "'in'")
        if mappings.is_mapping(items):
            items = self.listed(node, items, "'in'")
        if texts.is_text(items) and texts.is_text(item):
            for side in (items, item):  # a part of a label need not be a label elsewhere
                if isinstance(side, Const):
                    self.sought_labels.pop(side.value, None)
            return texts.of_text(self, node, BOOLEAN, operator.contains, items, item)
        if items.type.role == RECORD:
            return references.has_field(self, node, items, item)
        if items.type.key is not None:
            return self.op("has", node, items, self.key(items, item))
        need(items, items.type.kind == "list", "'in'", "a list or a table on its right")
        if isinstance(items, Op) and items.name == "list" and 0 < len(items.args) <= 8:
            tests = [self.compare("==", node, item, option) for option in items.args]
            return reduce(lambda a, b: self.op("or", node, a, b), tests)
        if (span := as_range(items)) and span.args[2] == whole(1) and item.type.is_whole:
            above = self.compare(">=", node, item, span.args[0])
            return self.op("and", node, above, self.compare("<", node, item, span.args[1]))
        var = self.temporary(items.type.element)
        return self.each("any", node, var, items, self.compare("==", node, var, item))

    def position(self, node: ast.AST, items: Expr, item: Expr) -> Expr:
        """The index of the first such item."""
        if items.type.element.role in (RECORD, ROW, TUPLE, MIXED):
            var = self.temporary(items.type.element)
            items, item = (
                self.each("list", node, var, items, self.compare("==", node, var, item)),
                TRUE,
            )
        elif items.type.kind == "list" and not items.type.is_flat_list:
            raise NeedsReferencesError("this list cannot be searched here. Search a list of names.")
        need(items, items.type.is_flat_list, "looking for an item", "a list of numbers or labels")
        common_type([items.type.element, item.type], "the list's items and this one")
        return self.op("position", node, items, item)

    def key(self, table: Expr, key: Expr) -> Expr:
        wanted = table.type.key or key.type
        fits = key.type.is_single and join(wanted, key.type) not in (None, FRACTION, REAL)
        return need(key, fits, "this table", f"{wanted.describe()} as its key")

    def is_unsettled(self, expr: Expr) -> bool:
        """Whether a later assignment may show the value to be a record."""
        return expr.type == UNKNOWN or (texts.is_text(expr) and NONE.value in self.labels)

    def is_only_none(self, node: ast.AST, expr: Expr) -> bool:
        """Whether it is None wherever it is known so far, and may yet prove to be a tuple."""
        is_open = self.packs_tuples and self.is_unsettled(expr)
        return is_open and (expr.type == UNKNOWN or set(self.possible(node, expr)) <= {NONE.value})

    def index(self, node: ast.AST, items: Expr, index: Expr) -> Expr:
        if mappings.is_mapping(items):
            return mappings.value_at(self, node, items, index)
        items = mixed.as_label(items)
        if self.is_unsettled(items) and (
            items.type == UNKNOWN or index.type == LABEL or self.is_only_none(node, items)
        ):
            return self.not_yet_known(node, NEVER_A_RECORD)
        if texts.is_text(items) and index.type.is_whole and not index.is_constant:
            return self.op("index", node, texts.split(self, node, items, list), index)
        if texts.is_text(items) and index.type.is_whole:
            return texts.of_text(self, node, LABEL, operator.getitem, items, index)
        if is_reference(items):
            return references.item_of(self, node, items, index)
        if items.type.key is not None:
            index = mixed.fitted(self, node, index, items.type.key)
            return tables.look_up(self, node, items, self.key(items, index))
        if items.type.role == sets.COUNTER:
            return sets.count_of(self, node, items, index)
        need(items, items.type.kind == "list", "indexing", "a list or a table")
        return self.op(
            "index", node, items, need_whole(mixed.as_number(self, node, index), "an index")
        )

    def _slice(self, node: ast.AST, items: Expr, bounds: ast.Slice) -> Expr:
        items = mixed.as_label(items)
        need(items, items.type.kind == "list" or texts.is_text(items), "a slice", "a list")
        start, stop, step = (
            need_whole(self.number_of(part), "a slice") if part else None
            for part in (bounds.lower, bounds.upper, bounds.step)
        )
        return self.sliced(node, items, start, stop, step)

    def sliced(
        self,
        node: ast.AST,
        items: Expr,
        start: Expr | None = None,
        stop: Expr | None = None,
        step: Expr | None = None,
    ) -> Expr:
        step = step or whole(1)
        forwards = self.compare(">", node, step, whole(0))
        first, last = whole(-_PAST_ANY_END), whole(_PAST_ANY_END)
        start = start or self.op("if", node, forwards, first, last)
        stop = stop or self.op("if", node, forwards, last, first)
        if texts.is_text(items):
            return texts.of_text(
                self, node, LABEL, lambda x, *ends: x[slice(*ends)], items, start, stop, step
            )
        return self.op("slice", node, items, start, stop, step)

    def items(self, node: ast.expr, what: str) -> Expr:
        """A list to go through: a list, a table's keys, or a range that is never written out."""
        expr = self.expression(node)
        with self.at(node):
            return as_range(expr) or self.listed(node, expr, what)

    def listed(self, node: ast.AST, expr: Expr, what: str) -> Expr:
        if mappings.is_mapping(expr):
            return references.part_of(self, node, expr, mappings.KEYS)
        if expr.type.role == RECORD:
            keys = references.keys_of(self, node, expr)
            return Const(type_of(keys), keys)
        expr = references.opened(self, node, expr)
        if expr.type.key is not None:
            return self.op("keys", node, expr)
        if expr.type.role == sets.COUNTER:
            return self.op("kinds", node, expr)
        if expr.is_constant and expr.type == LABEL and what in _TAKE_LETTERS:
            self.labels.update(letters := tuple(self.value(expr)))
            return Const(list_of(LABEL), letters)
        if texts.is_text(expr) and what in _TAKE_LETTERS and not self.is_unsettled(expr):
            return texts.split(self, node, expr, list)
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
    if not item.type.is_single or item.type.role:
        raise NeedsReferencesError(f"{gather} cannot compare these here. Give it a key=.")
    return item.type


def _is_negated(expr: Expr) -> bool:
    if isinstance(expr, Const):
        return bool(expr.value < 0)
    return isinstance(expr, Op) and expr.name == "-" and expr.args[0] == whole(0)
