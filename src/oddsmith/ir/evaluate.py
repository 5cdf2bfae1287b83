"""Turns pure expressions into Python closures over a sequence of variable values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import itemgetter
from typing import TypeAlias, assert_never

from oddsmith.errors import GameError, LimitError, Place
from oddsmith.ir.meanings import bits, check_digits
from oddsmith.ir.nodes import TRUE, Clause, Const, Each, Expr, Op, Param, Point, Var
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.reals import FUNCTIONS, function_of
from oddsmith.ir.types import BOOLEAN, LARGEST, REAL, SMALLEST, WHOLE, Value
from oddsmith.limits import Limits

Values: TypeAlias = Sequence[Value]
Closure: TypeAlias = Callable[[Values], Value]

_FRACTION_STEPS = 8  # the cost of making a fraction, in steps on whole numbers
ENDLESS_LOOP = "Check that the loop can end."
OVERFLOW = "overflow: this number does not fit in 64 bits. Cap it with min() or use smaller units."
_LONG_FRACTION = (
    "overflow: this fraction does not fit in 64 bits. Make it a real, as in bank = float(1), or "
    "round it."
)


def fitted(number: Value, place: Place | None) -> Value:
    """The number, if a game can hold it."""
    if SMALLEST <= number.numerator <= LARGEST and number.denominator <= LARGEST:
        return number
    is_long = number.denominator > 1 and abs(number) <= LARGEST
    raise GameError(_LONG_FRACTION if is_long else OVERFLOW, place)


def _located(error: Exception, place: Place | None) -> GameError:
    if not isinstance(error, GameError):
        return GameError("division by zero. Guard it with an if.", place)
    return error if error.place else type(error)(error.message, place)


class Evaluator:
    """Compiles expressions for one point.

    In a game, numbers have 64 bits and steps count against the trial's `loop_steps`. With `exact`,
    as for questions and constants, numbers have any size and each expression has `constant_steps`.
    Closures share this object's counter, so a thread needs an Evaluator of its own.
    """

    def __init__(
        self, point: Point, limits: Limits, slots: Mapping[str, int], exact: bool = False
    ) -> None:
        self.point = point
        self.limits = limits
        self.slots = slots
        self.exact = exact
        self.steps = 0
        self._step_limit = "constant_steps" if exact else "loop_steps"
        self._most_steps = getattr(limits, self._step_limit)
        self._bound: dict[str, list[Value]] = {}

    def step(self, place: Place | None, count: int = 1) -> None:
        self.steps += count
        if self.steps > self._most_steps:
            raise self.limits.passed(self._step_limit, place, "" if self.exact else ENDLESS_LOOP)

    def compile(self, expr: Expr) -> Closure:
        match expr:
            case Const() | Param():
                value = expr.value if isinstance(expr, Const) else self.point[expr.name]
                return lambda values: value
            case Var():
                if (cell := self._bound.get(expr.name)) is not None:
                    return lambda values: cell[0]
                return itemgetter(self.slots[expr.name])
            case Op() | Each():
                return self._once(expr) if expr.is_constant else self._compound(expr)
            case _:
                assert_never(expr)

    def compile_stored(self, expr: Expr, place: Place | None) -> Closure:
        """As `compile`, for a value that goes into a variable, where constants must fit too."""
        closure = self.compile(expr)
        if (
            expr.type == BOOLEAN
            or expr.type.holds_reals
            or (isinstance(expr, Op) and expr.name in ("+", "-", "*") and expr.reads)
        ):
            return closure
        if expr.type.is_number:
            return lambda values: fitted(closure(values), place)
        if expr.type.is_flat_list and expr.type.element.is_number:
            return lambda values: tuple([fitted(item, place) for item in closure(values)])
        return closure

    def _compound(self, expr: Op | Each) -> Closure:
        if isinstance(expr, Each):
            return self._each(expr)
        args = [self.compile(arg) for arg in expr.args]
        match expr.name, args:
            case "and", [left, right]:
                return lambda values: left(values) and right(values)
            case "or", [left, right]:
                return lambda values: left(values) or right(values)
            case "if", [test, yes, no]:
                return lambda values: yes(values) if test(values) else no(values)
        return self._operation(expr, args)

    def _once(self, expr: Op | Each) -> Closure:
        """A constant is worked out when first reached: one on a branch not taken cannot fail."""
        known: list[Value] = []

        def constant_value(values: Values) -> Value:
            if not known:
                inner = self if self.exact else Evaluator(self.point, self.limits, {}, exact=True)
                known.append(inner._compound(expr)(()))
            return known[0]

        return constant_value

    def _operation(self, expr: Op, args: list[Closure]) -> Closure:
        place, operation = expr.place, OPERATIONS[expr.name]
        if operation.is_lazy:
            raise NotImplementedError(f"the interpreter has no rule for the lazy {expr.name!r}")
        if function := function_of(expr):
            return self._of_reals(expr, function, args)
        if expr.name == "prod" and expr.type == REAL:
            return self._of_reals(expr, lambda items: reduce(FUNCTIONS["*"], items, 1.0), args)
        apply = operation.meaning
        if operation.takes_limits:
            apply = partial(apply, self.limits)
        if len(args) == 2:
            left, right = args
            if expr.name in ("==", "!=", "<", "<=", ">", ">=", "min", "max"):
                return lambda values: apply(left(values), right(values))
            if expr.name in ("+", "-", "*") and expr.type == WHOLE:

                def whole_result(values: Values) -> Value:
                    result = apply(left(values), right(values))
                    return result if SMALLEST <= result <= LARGEST else self._large(result, place)

                return whole_result
        can_overflow = operation.can_overflow
        builds_list = self.exact and expr.type.kind == "list" and expr.name != "range"

        def result(values: Values) -> Value:
            operands = [arg(values) for arg in args]
            try:
                value = apply(*operands)
            except (GameError, ZeroDivisionError) as error:
                raise _located(error, place) from None
            if builds_list:
                self.step(place, len(value) // 8)
            return self._large(value, place) if can_overflow and bits(value) > 63 else value

        return result

    def _of_reals(
        self, expr: Op | Each, function: Callable[..., float], args: list[Closure]
    ) -> Closure:
        def result(values: Values) -> Value:
            operands = [arg(values) for arg in args]
            try:
                return function(*operands)
            except GameError as error:
                raise _located(error, expr.place) from None

        if expr.type == REAL:
            return result
        return lambda values: self._large(int(result(values)), expr.place)

    def _large(self, number: Value, place: Place | None) -> Value:
        if not self.exact:
            return fitted(number, place)
        try:
            check_digits(self.limits, bits(number))
        except GameError as error:
            raise _located(error, place) from None
        self.step(place, bits(number) // 512 + (0 if type(number) is int else _FRACTION_STEPS))
        return number

    def _each(self, expr: Each) -> Closure:
        items, place = self._items(expr, expr.clauses), expr.place
        if expr.gather in ("any", "all"):
            test = any if expr.gather == "any" else all
            return lambda values: test(items(values))
        if expr.gather == "sum" and expr.type == REAL:
            return self._of_reals(expr, lambda terms: reduce(FUNCTIONS["+"], terms, 0.0), [items])

        def total(values: Values) -> Value:
            result = 0
            for item in items(values):
                result += item
                if type(result) is not int or not SMALLEST <= result <= LARGEST:
                    self._large(result, place)
            return result

        def listed(values: Values) -> Value:
            result = []
            for item in items(values):
                result.append(item)
                if len(result) > self.limits.list_length:
                    raise self.limits.passed("list_length", place)
            return tuple(result)

        def extreme(values: Values) -> Value:
            result = (min if expr.gather == "min" else max)(items(values), default=None)
            if result is None:
                raise GameError(f"{expr.gather} of an empty list. Check its len() first.", place)
            return result

        return {"sum": total, "list": listed, "min": extreme, "max": extreme}[expr.gather]

    def _items(
        self, expr: Each, clauses: tuple[Clause, ...]
    ) -> Callable[[Values], Iterator[Value]]:
        clause, is_last = clauses[0], len(clauses) == 1
        source = self.compile(clause.items)
        is_counted = expr.counted or self.exact
        if is_last and expr.item == clause.var and clause.condition == TRUE and not is_counted:
            return source
        cost = 1 + (expr.item.size + clause.condition.size) // 3 if self.exact else 1
        cell = self._bound[clause.var.name] = [None]
        condition = self.compile(clause.condition)
        inner = self.compile(expr.item) if is_last else self._items(expr, clauses[1:])

        def items(values: Values) -> Iterator[Value]:
            for cell[0] in source(values):
                if is_counted:
                    self.step(expr.place, cost)
                if not condition(values):
                    continue
                if is_last:
                    yield inner(values)
                else:
                    yield from inner(values)

        return items


def constant(expr: Expr, point: Point, limits: Limits) -> Value:
    """The exact value of an expression of params alone."""
    return Evaluator(point, limits, {}, exact=True).compile(expr)(())


def constant_if_defined(expr: Expr, point: Point, limits: Limits) -> Value | None:
    """As `constant`, but None for one that has no value, such as a division by zero.

    That is no error yet: a branch may guard it, and a trial that does reach it reports it.
    """
    try:
        return constant(expr, point, limits)
    except LimitError:
        raise
    except GameError:
        return None
