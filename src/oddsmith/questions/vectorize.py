"""Evaluates an expression on many outcomes at once, with the interpreter's meaning.

An operation with no rule here is interpreted, once for each distinct set of operands. Whatever
could fail or pass a limit raises `BailOut`, so that the interpreter alone words every error.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from oddsmith.errors import GameError
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.floats import real_of
from oddsmith.ir.nodes import Clause, Const, Each, Expr, Op, Point, Var
from oddsmith.ir.operations import OPERATIONS, RANKINGS
from oddsmith.ir.reals import FUNCTIONS
from oddsmith.ir.types import REAL, Type, Value
from oddsmith.limits import Limits
from oddsmith.questions import reals
from oddsmith.questions.distinct import Distinct
from oddsmith.questions.vectors import Integers, Mask, Vector, select

Operand: TypeAlias = Any
"""A Vector, a Value that all rows share, or a tuple of operands."""

EVERY_ROW: Mask = np.ones(1, bool)

_MOST_BITS = 1024
_OPERATION_STEPS = 10  # the most that the interpreter counts for arithmetic on so many bits
_MOST_STEPS = 50_000  # each costs a pass over the rows
_MOST_ITEMS = 1 << 23  # in all the rows of one list, which bounds the memory
_MOST_SORTED = 16  # items; sorting them by exchanges takes quadratic time

_RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_DIVISIONS = ("/", "//", "%")
_ARITHMETIC: dict[str, Callable[..., Vector]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": lambda a, b: a.bitwise(np.bitwise_and, b),
    "|": lambda a, b: a.bitwise(np.bitwise_or, b),
    "^": lambda a, b: a.bitwise(np.bitwise_xor, b),
    "gcd": Vector.gcd,
    "abs": abs,
    "round": lambda a: round(a),
    "not": lambda a: Vector.of_mask(~a.is_true),
    "min": lambda a, b: a.extreme(np.minimum, b),
    "max": lambda a, b: a.extreme(np.maximum, b),
}
# These move a list's items without looking at them, so the items may be vectors.
_REARRANGING = ("len", "index", "slice", "concatenate", "repeat")


class BailOut(Exception):
    """These rows are for the interpreter."""


class VectorEvaluator:
    """For one point, in one thread. `active` marks the rows that reach an expression."""

    def __init__(self, point: Point, limits: Limits) -> None:
        self._point, self._limits = point, limits
        self._constants: dict[Expr, tuple[Value, int]] = {}
        self.start({}, 0, [])

    def start(self, variables: dict[str, Operand], length: int, labels: list[str]) -> None:
        """Take new rows. Any further label that an expression gives is added to `labels`."""
        self._variables, self._length, self._labels = dict(variables), length, labels
        self._steps = 0  # at least what the interpreter would count for any one row

    def vector(self, expr: Expr, active: Mask) -> Vector:
        return self.as_vector(self._evaluate(expr, active))

    def as_vector(self, operand: Operand) -> Vector:
        return operand if isinstance(operand, Vector) else self.packed([operand])

    def packed(self, values: list[Value]) -> Vector:
        """A value for each row."""
        if any(isinstance(value, float) for value in values):
            return reals.of_doubles(np.array(values, float))
        if isinstance(values[0], str):
            self._labels += [label for label in dict.fromkeys(values) if label not in self._labels]
            codes = {label: code for code, label in enumerate(self._labels)}
            values = [codes[label] for label in values]
        return Vector.of(values)

    def _evaluate(self, expr: Expr, active: Mask) -> Operand:
        if isinstance(expr, Var):
            return self._variables[expr.name]
        if expr.is_constant:
            if expr not in self._constants:
                self._constants[expr] = self._interpreter(expr, [])([])
            value, steps = self._constants[expr]
            self._count(steps)
            return value
        if isinstance(expr, Each):
            return self._checked(self._each(expr, active))
        if not isinstance(expr, Op):
            raise BailOut
        if OPERATIONS[expr.name].is_lazy:
            return self._checked(self._lazy(expr, active))
        if expr.name in ("len", "index") and _is_ragged(expr.args[0]):
            return self._checked(self._of_ragged(expr, active))
        operands = [self._evaluate(arg, active) for arg in expr.args]
        return self._checked(self._operation(expr, operands, active))

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > min(self._limits.constant_steps, _MOST_STEPS):
            raise BailOut

    def _checked(self, result: Operand) -> Operand:
        """The result of one operation, if the interpreter is sure to allow it."""
        self._count(_OPERATION_STEPS)
        if isinstance(result, Vector):
            bits = max(part.bound for part in result.parts).bit_length()
            if bits > min(_MOST_BITS, 3 * self._limits.digits):
                raise BailOut
        elif isinstance(result, tuple):
            self._check_length(len(result))
            self._count(len(result) // 8)
        return result

    def _check_length(self, items: int) -> None:
        if items > self._limits.list_length or items * self._length > _MOST_ITEMS:
            raise BailOut

    def _lazy(self, expr: Op, active: Mask) -> Operand:
        if expr.name not in ("and", "or", "if") or not expr.type.is_single:
            raise BailOut
        first = self.vector(expr.args[0], active)
        test = first.is_true

        def branch(arg: Expr, taken: Mask) -> Vector:
            reached = active & taken
            return self.vector(arg, reached) if reached.any() else Vector.of([0])

        yes = first if expr.name == "or" else branch(expr.args[1], test)
        no = first if expr.name == "and" else branch(expr.args[-1], ~test)
        if expr.type.kind == "boolean":
            return Vector.of_mask((test & yes.is_true) | (~test & no.is_true))
        return select(test, yes, no)

    def _operation(self, expr: Op, operands: list[Operand], active: Mask) -> Operand:
        name, types = expr.name, [arg.type for arg in expr.args]
        if name in ("list", "same"):
            return OPERATIONS[name].meaning(*operands)
        if not any(map(_varies, operands)) or (
            name in _REARRANGING and not any(isinstance(x, Vector) for x in operands)
        ):
            value, steps = self._interpreter(expr, types)(operands)
            self._count(steps)
            return value
        if name == "float" or any(type_.holds_reals for type_ in types):
            return self._on_reals(expr, operands, active) or self._by_rows(expr, operands, active)
        are_numbers = all(type_.is_number for type_ in types)
        are_labels = all(type_.kind == "label" for type_ in types)
        if name in _RELATIONS and (are_numbers or (are_labels and name in ("==", "!="))):
            left, right = map(self.as_vector, operands)
            return left.compare(OPERATIONS[name].meaning, right)
        if name in _ARITHMETIC and are_numbers:
            vectors = list(map(self.as_vector, operands))
            if name in _DIVISIONS:
                vectors[1] = _divisor(vectors[1], active)
            return _ARITHMETIC[name](*vectors)
        last = operands[-1]
        is_count = isinstance(last, int) and last >= 0
        if name in ("**", "fraction**") and is_count and last:
            power = operands[0]
            for _ in range(last - 1):
                power = self._checked(power * operands[0])
            return power
        if name in ("<<", ">>") and is_count and last < _MOST_BITS:
            scale = Vector.of([1 << last])
            return operands[0] * scale if name == "<<" else operands[0] // scale
        if name == "prod":
            factors = map(self.as_vector, operands[0])
            return reduce(lambda a, b: self._checked(a * b), factors)
        is_sortable = name in RANKINGS and types[0].element.is_whole
        if is_sortable and is_count and len(operands[0]) <= _MOST_SORTED:
            descending, drops = RANKINGS[name]
            items = _ascending(list(map(self.as_vector, operands[0])))[:: -1 if descending else 1]
            return tuple(items[: max(0, len(items) - last) if drops else last])
        return self._by_rows(expr, operands, active)

    def _of_ragged(self, expr: Op, active: Mask) -> Vector:
        """The length or an item of lists whose lengths may differ from row to row."""
        if not expr.type.is_single:
            raise BailOut
        members = list(self._members(expr.args[0], active))
        self._check_length(len(members))
        counts = accumulate((kept for _, kept in members), initial=np.zeros(1, np.int64))
        *places, length = (Vector(Integers(count, len(members))) for count in counts)
        if expr.name == "len":
            return length
        zero, index = Vector.of([0]), self.vector(expr.args[1], active)
        index = select(index.compare(operator.lt, zero).is_true, index + length, index)
        found, is_missing = zero, active
        for (item, kept), place in zip(members, places, strict=True):
            is_here = kept & index.compare(operator.eq, place).is_true
            found, is_missing = select(is_here, self.as_vector(item), found), is_missing & ~is_here
        if is_missing.any():
            raise BailOut
        return found

    def _members(self, expr: Expr, active: Mask) -> Iterator[tuple[Operand, Mask]]:
        """Each item of a list, with the rows whose lists have it."""
        match expr:
            case Each() if _is_ragged(expr):
                yield from self._items(expr, expr.clauses, active, EVERY_ROW)
            case Op(args=(padded, _, size, _)) if _is_ragged(expr):
                length = self.vector(size, active)
                if length.compare(operator.lt, Vector.of([0])).is_true.any():
                    raise BailOut
                for at, item in enumerate(self._evaluate(padded, active)):
                    is_there = length.compare(operator.gt, Vector.of([at])).is_true
                    if not is_there.any():
                        return
                    yield item, is_there
            case _:
                yield from ((item, EVERY_ROW) for item in self._evaluate(expr, active))

    def _on_reals(self, expr: Op, operands: list[Operand], active: Mask) -> Operand | None:
        """None where the operation is left to the interpreter."""
        name, first = expr.name, expr.args[0].type
        if name == "prod":
            return reduce(partial(self._real, "*", active), operands[0])
        if name in RANKINGS and isinstance(count := operands[1], int) and count >= 0:
            descending, drops = RANKINGS[name]
            columns = np.broadcast_arrays(*(reals.doubles(self.as_vector(x)) for x in operands[0]))
            rows = np.sort(columns, axis=0)[:: -1 if descending else 1]
            return tuple(
                map(reals.of_doubles, rows[: max(0, len(rows) - count) if drops else count])
            )
        if name == "float" and first.is_number:
            return reals.from_numbers(operands[0])
        if name in _RELATIONS and first == REAL:
            return reals.compared(OPERATIONS[name].meaning, *map(self.as_vector, operands))
        if name in FUNCTIONS:
            result = self._real(name, active, *operands)
            return result if expr.type == REAL else reals.as_wholes(result, active)
        return None

    def _real(self, name: str, active: Mask, *operands: Operand) -> Vector:
        result = reals.applied(FUNCTIONS[name], list(map(self.as_vector, operands)), active)
        if result is None:
            raise BailOut
        return result

    def _each(self, expr: Each, active: Mask) -> Operand:
        items = self._items(expr, expr.clauses, active, EVERY_ROW)
        if expr.gather in ("any", "all"):
            deciding = expr.gather == "any"  # the truth of an item that decides the result
            is_decided = ~EVERY_ROW
            for item, kept in items:
                is_decided = is_decided | (kept & (self.as_vector(item).is_true == deciding))
            return Vector.of_mask(is_decided == deciding)
        if expr.gather == "sum":
            total = zero = Vector.of([0])  # The real 0 has the word 0 too.
            add = partial(self._real, "+", active) if expr.type == REAL else operator.add
            for item, kept in items:
                term = self.as_vector(item)
                total = self._checked(add(total, term if kept.all() else select(kept, term, zero)))
            return total
        if expr.gather in ("min", "max") and expr.type.is_number:
            return self._extreme(expr, items, active)
        listed = []
        for item, kept in items:
            listed.append(item)
            self._check_length(len(listed))
            if not kept.all():  # the rows' lists differ in length
                raise BailOut
        if expr.gather != "list":
            raise BailOut
        return tuple(listed)

    def _extreme(self, expr: Each, items: Iterator[tuple[Operand, Mask]], active: Mask) -> Vector:
        is_real = expr.type == REAL
        pick = partial(self._real, expr.gather, active) if is_real else _ARITHMETIC[expr.gather]
        best, has_any = Vector.of([0]), ~EVERY_ROW
        for item, kept in items:
            term = self.as_vector(item)
            better = pick(best, term) if has_any.any() else term
            better = better if has_any.all() else select(has_any, better, term)
            best = self._checked(better if kept.all() else select(kept, better, best))
            has_any = has_any | kept
        if (active & ~has_any).any():
            raise BailOut
        return best

    def _items(
        self, expr: Each, clauses: tuple[Clause, ...], active: Mask, kept: Mask
    ) -> Iterator[tuple[Operand, Mask]]:
        """Each item of a comprehension, with the rows whose conditions keep it."""
        if not clauses:
            yield self._evaluate(expr.item, active), kept
            return
        clause = clauses[0]
        for value, is_there in self._members(clause.items, active):
            self._count(1 + (expr.item.size + clause.condition.size) // 3)
            self._variables[clause.var.name] = value
            if not (present := active & is_there).any():
                continue
            holds = is_there & self.vector(clause.condition, present).is_true
            if (reached := active & holds).any():
                yield from self._items(expr, clauses[1:], reached, kept & holds)

    def _interpreter(
        self, expr: Expr, types: list[Type]
    ) -> Callable[[list[Value]], tuple[Value, int]]:
        """Gives the value, and the steps it took, from the values of an operation's operands."""
        if isinstance(expr, Op) and types:
            expr = replace(expr, args=tuple(Var(type_, str(at)) for at, type_ in enumerate(types)))
        slots = {str(at): at for at in range(len(types))}
        evaluator = Evaluator(self._point, self._limits, slots, exact=True)
        closure = evaluator.compile(expr)

        def interpret(operands: list[Value]) -> tuple[Value, int]:
            evaluator.steps = 0
            try:
                return closure(operands), evaluator.steps
            except GameError:
                raise BailOut from None

        return interpret

    def _by_rows(self, expr: Op, operands: list[Operand], active: Mask) -> Operand:
        """Interpret the operation once for each distinct set of operands."""
        if not (expr.type.is_single or expr.type.is_flat_list):
            raise BailOut
        types = [arg.type for arg in expr.args]
        rows = np.flatnonzero(np.broadcast_to(active, self._length))
        parts = [part for vector in _vectors(tuple(operands)) for part in vector.parts]
        found = Distinct([part.take(rows).filled(len(rows)) for part in parts], len(rows))
        interpret, results, most_steps = self._interpreter(expr, types), [], 0
        varying = [at for at, operand in enumerate(operands) if _varies(operand)]
        values = list(operands)
        for row in map(iter, found.rows):
            for at in varying:
                values[at] = self._value(operands[at], types[at], row)
            result, steps = interpret(values)
            if not expr.type.is_single:
                self._check_length(len(result))
            results.append(result)
            most_steps = max(most_steps, steps)
        self._count(most_steps)
        which = np.zeros(self._length, np.int64)
        which[rows] = found.which
        if expr.type.is_single:
            return self.packed(results).take(which)
        if len(set(map(len, results))) > 1:
            raise BailOut
        return tuple(self.packed(list(item)).take(which) for item in zip(*results, strict=True))

    def _value(self, operand: Operand, type_: Type, row: Iterator[int]) -> Value:
        """The operand in one row, which has the parts of its vectors in order."""
        if isinstance(operand, Vector) and type_ == REAL:
            return real_of(next(row))
        if isinstance(operand, Vector):
            return self._labels[next(row)] if type_.kind == "label" else operand.number(row)
        if isinstance(operand, tuple):
            return tuple(self._value(item, type_.element, row) for item in operand)
        return operand


def _is_ragged(expr: Expr) -> bool:
    """Whether it is a list of the state without its padding, or a comprehension."""
    match expr:
        case Op(name="slice", args=(Var(), Const(_, 0), Var(), Const(_, 1))):
            return True
    return isinstance(expr, Each) and expr.gather == "list" and not expr.is_constant


def _vectors(operand: Operand) -> Iterator[Vector]:
    if isinstance(operand, Vector):
        yield operand
    elif isinstance(operand, tuple):
        for item in operand:
            yield from _vectors(item)


def _varies(operand: Operand) -> bool:
    return next(_vectors(operand), None) is not None


def _divisor(vector: Vector, active: Mask) -> Vector:
    """With 1 for each 0 in a row that does not reach the division."""
    if (is_nonzero := vector.is_true).all():
        return vector
    if (active & ~is_nonzero).any():
        raise BailOut
    return select(is_nonzero, vector, Vector.of([1]))


def _ascending(items: list[Vector]) -> list[Vector]:
    for end in range(1, len(items)):
        for at in range(end, 0, -1):
            a, b = items[at - 1 : at + 1]
            items[at - 1 : at + 1] = a.extreme(np.minimum, b), a.extreme(np.maximum, b)
    return items
