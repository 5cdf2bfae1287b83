"""Finds the lists whose length, after setup, the params fix. Only those can be state."""

from collections.abc import Callable
from typing import TypeAlias

from oddsmith.errors import GameError, LimitError
from oddsmith.language.operations import OPERATIONS, RANKINGS
from oddsmith.language.program import (
    TRUE,
    Assign,
    Block,
    Draw,
    Each,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Scope,
    Statement,
    Var,
    rewrite,
    whole,
)
from oddsmith.language.types import Value

Lengths: TypeAlias = dict[str, int]
_MOST_PASSES = 5_000  # over loop bodies, after which a list that still grows counts as unfixed


def fixed_lengths(setup: Block, value_of: Callable[[Expr], Value]) -> Lengths:
    return _Analysis(value_of).run(setup, {}) or {}


def _meet(*paths: Lengths | None) -> Lengths | None:
    reached = [path for path in paths if path is not None]
    if not reached:
        return None
    return {name: n for name, n in reached[0].items() if all(p.get(name) == n for p in reached)}


class _Analysis:
    """Runs the block on lengths in place of values. None stands for a path that is not reached."""

    def __init__(self, value_of: Callable[[Expr], Value]) -> None:
        self.value_of = value_of
        self.exits: dict[int, list[Lengths]] = {}
        self.passes = 0

    def run(self, block: Block, known: Lengths | None) -> Lengths | None:
        for statement in block:
            known = None if known is None else self.statement(statement, known)
        return known

    def statement(self, statement: Statement, known: Lengths) -> Lengths | None:
        match statement:
            case Assign(var, value) if var.type.kind == "list":
                return _with(known, var, self.length(value, known))
            case Draw(var, roll) if roll.count is not None:
                count = None if roll.explode == "!" else self.constant(roll.count, known)
                return _with(known, var, count)
            case If(condition, body, otherwise):
                if (holds := self.constant(condition, known)) is not None:
                    return self.run(body if holds else otherwise, known)
                return _meet(self.run(body, known), self.run(otherwise, known))
            case For(_, items, body):
                return self.loop(body, known, self.length(items, known))
            case Loop(body):
                self.loop(body, known, None)
                return None  # only a Leave gets out of it
            case Scope(label, body):
                return _meet(self.run(body, known), *self.exits.pop(label, []))
            case Leave(label):
                self.exits.setdefault(label, []).append(known)
                return None
        return known

    def loop(self, body: Block, known: Lengths | None, count: int | None) -> Lengths | None:
        while count != 0:
            self.passes += 1
            count = None if count is None or self.passes > _MOST_PASSES else count - 1
            after = self.run(body, known)
            after = _meet(known, after) if count is None else after
            if after == known:
                break
            known = after
        return known

    def constant(self, expr: Expr, known: Lengths) -> Value:
        def fill(part: Expr) -> Expr | None:
            if isinstance(part, Op) and part.name == "len" and part.reads:
                length = self.length(part.args[0], known)
                return None if length is None else whole(length)
            return None

        filled = rewrite(expr, fill)
        try:
            return self.value_of(filled) if filled.is_constant else None
        except LimitError:
            raise
        except GameError:
            return None  # a trial that reaches it reports it

    def length(self, expr: Expr, known: Lengths) -> int | None:
        if isinstance(expr, Var):
            return known.get(expr.name)
        if (value := self.constant(expr, known)) is not None:
            return len(value)
        if isinstance(expr, Each):
            total = 1
            for clause in expr.clauses:
                if clause.condition != TRUE or (n := self.length(clause.items, known)) is None:
                    return None
                total *= n
            return total
        return self.length_of_result(expr, known) if isinstance(expr, Op) else None

    def length_of_result(self, op: Op, known: Lengths) -> int | None:
        if op.name == "list":
            return len(op.args)
        if op.name in ("index", "look_up") and (rows := self.constant(op.args[0], known)):
            sizes = set(map(len, rows.values() if op.name == "look_up" else rows))
            return sizes.pop() if len(sizes) == 1 else None
        lengths = [self.length(arg, known) for arg in op.args if arg.type.kind == "list"]
        sizes_known = [length for length in lengths if length is not None]
        if len(sizes_known) < len(lengths) or not lengths:
            return None
        if op.name in ("replace", "if"):
            return sizes_known[0] if len(set(lengths)) == 1 else None
        if op.name == "concatenate":
            return sum(sizes_known)
        if op.name not in ("repeat", "slice", *RANKINGS):
            return None
        numbers = [self.constant(arg, known) for arg in op.args[1:]]
        if None in numbers or (op.name == "slice" and not numbers[2]):
            return None
        if op.name == "slice":
            return len(OPERATIONS["slice"](range(sizes_known[0]), *numbers))
        count = max(0, int(numbers[0]))
        if op.name == "repeat":
            return sizes_known[0] * count
        return (
            max(0, sizes_known[0] - count) if RANKINGS[op.name][1] else min(sizes_known[0], count)
        )


def _with(known: Lengths, var: Var, length: int | None) -> Lengths:
    others = {name: n for name, n in known.items() if name != var.name}
    return others if length is None or length < 0 else others | {var.name: length}
