"""Finds the labels, tables and records that an expression can give.

None of these is made during a game: each is a constant that the rules pick and pass on. So the
constants that flow to an expression include every value that it can have.
"""

from collections import defaultdict
from collections.abc import Iterator

from oddsmith.frontend.arenas import Slots
from oddsmith.frontend.context import Context
from oddsmith.ir.nodes import (
    Assign,
    Draw,
    Each,
    Expr,
    For,
    Op,
    Program,
    Var,
    subexpressions,
    walk,
)
from oddsmith.ir.types import Table, Value


class PossibleValues:
    def __init__(self, checker: Context, program: Program) -> None:
        self._checker = checker
        self._seen: set[tuple[str, int]] = set()  # the variables followed for one answer
        self._open: set[Expr] = set()  # the expressions being answered
        self._steps = 0
        # What each variable is given, with 1 where it is given an item of that.
        self._sources: defaultdict[str, list[tuple[Expr, int]]] = defaultdict(list)
        for statement in walk((*program.setup, *(program.turn or ()), *checker.bound)):
            if isinstance(statement, Assign | For):
                source = statement.value, int(isinstance(statement, For))
                self._sources[statement.var.name].append(source)
            elif isinstance(statement, Draw) and (faces := statement.roll.faces):
                self._sources[statement.var.name].append((faces, int(not statement.roll.count)))
        for expr in (*program.expressions, *(expr for _, expr in checker.asked)):
            for part in subexpressions(expr):
                for clause in part.clauses if isinstance(part, Each) else ():
                    self._sources[clause.var.name].append((clause.items, 1))

    def of(self, expr: Expr) -> list[Value]:
        """The distinct values, in the order written. A pile stands as its keys, with zeros."""
        if expr in self._open:
            return []
        self._steps *= bool(self._open)
        outer, self._seen = self._seen, set()
        self._open.add(expr)
        found = list(dict.fromkeys(self._within(expr, 0)))
        self._open.remove(expr)
        self._seen = outer
        return found

    def _within(self, expr: Expr, depth: int) -> Iterator[Value]:
        """The values that lie so many levels of lists or tables inside the expression's."""
        self._steps += 1
        self._checker.limits.check("program_size", self._steps)
        if expr.is_constant:
            if (value := self._checker.value_if_defined(expr)) is not None:
                yield from _inside(value, depth)
        elif isinstance(expr, Var):
            if (followed := (expr.name, depth)) not in self._seen:
                self._seen.add(followed)
                for source, levels in self._sources[expr.name]:
                    yield from self._within(source, depth + levels)
        elif isinstance(expr, Each):
            yield from self._within(expr.item, depth - (expr.gather == "list"))
        elif isinstance(expr, Op):
            yield from self._of_operation(expr, depth)

    def _of_operation(self, op: Op, depth: int) -> Iterator[Value]:
        match op.name, op.args:
            case "table", (keys, _) if not depth:
                yield Table(dict.fromkeys(self._within(keys, 1), 0))
            case "table", (_, values):
                yield from self._within(values, depth)
            case "keys", (table,):
                yield from (key for found in self.of(table) for key in found)
            case "look_up", (table, key) if key.is_constant:
                wanted = self._checker.value_if_defined(key)
                for found in self.of(table):
                    yield from _inside(found[wanted], depth) if wanted in found else ()
            case "index" | "look_up" | "get", (items, _, *defaults):
                yield from self._within(items, depth + 1)
                for default in defaults:
                    yield from self._within(default, depth)
            case _:  # Any other operation passes on operands of its own kind, or makes them items.
                for arg in op.args:
                    if arg.type.kind == op.type.kind or op.name == "values":
                        yield from self._within(arg, depth)
                    elif arg.type == op.type.element:
                        yield from self._within(arg, depth - 1)


def _inside(value: Value, depth: int) -> Iterator[Value]:
    if not depth:
        yield value
        return
    value = value[:1] if isinstance(value, Slots) else value
    for item in value.values() if isinstance(value, Table) else value:
        yield from _inside(item, depth - 1)
