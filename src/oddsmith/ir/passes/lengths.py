"""Finds the lists whose length, after setup, the params fix."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, assert_never

from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Chance,
    Choose,
    Const,
    Draw,
    Each,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Param,
    Require,
    Scope,
    Statement,
    Var,
    rewrite,
    target_of,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.operations import OPERATIONS, RANKINGS
from oddsmith.ir.types import Value

Lengths: TypeAlias = dict[str, int]
_MOST_PASSES = 5_000  # over loop bodies, after which a list that still grows counts as unfixed


def fixed_lengths(
    block: Block, value_of: Callable[[Expr], Value], before: Lengths | None = None
) -> Lengths:
    """`value_of` gives a constant's value, or None if it has none."""
    return _LengthAnalysis(value_of).run(block, before or {}) or {}


def plain_lengths(block: Block, value_of: Callable[[Expr], Value]) -> Lengths:
    """As `fixed_lengths`, without the lists that are topped up, which version 1 did not record."""
    return _LengthAnalysis(value_of, tops_up=False).run(block, {}) or {}


def fixed_length(items: Expr, value_of: Callable[[Expr], Value], known: Lengths) -> int | None:
    return _LengthAnalysis(value_of).length(items, known)


def with_lengths(
    game: Block, value_of: Callable[[Expr], Value], is_total: Callable[[Expr], bool]
) -> tuple[Block, Lengths]:
    """The game with each known `len` written as a number, and the lists that have one length."""
    analysis = _LengthAnalysis(value_of)
    found: dict[str, set[int | None]] = {}

    def filled(block: Block, known: Lengths) -> Block:
        def fill(part: Expr) -> Expr | None:
            if isinstance(part, Op) and part.name == "len" and part.reads:
                items = part.args[0]
                if items.type.kind == "list" and is_total(items):
                    length = analysis.length(items, known)
                    return None if length is None else whole(length)
            return None

        done = []
        for statement in block:
            inside = known
            if isinstance(statement, For | Loop):
                inside = analysis.loop(statement.body, known, None) or {}
            changed = with_expressions(statement, partial(rewrite, change=fill))
            done.append(with_blocks(changed, partial(filled, known=inside)))
            after = analysis.statement(statement, known)
            known = inside if after is None else after
            if (var := target_of(statement)) and var.type.kind == "list":
                found.setdefault(var.name, set()).add(known.get(var.name))
        return tuple(done)

    game = filled(game, {})
    single = {name: lengths.pop() for name, lengths in found.items() if len(lengths) == 1}
    return game, {name: length for name, length in single.items() if length is not None}


def _meet(*paths: Lengths | None) -> Lengths | None:
    reached = [path for path in paths if path is not None]
    if not reached:
        return None
    return {name: n for name, n in reached[0].items() if all(p.get(name) == n for p in reached)}


class _LengthAnalysis:
    """Runs the block on lengths instead of values. None stands for a path that is not reached."""

    def __init__(self, value_of: Callable[[Expr], Value], tops_up: bool = True) -> None:
        self.value_of, self.tops_up = value_of, tops_up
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
                return _with(known, var, count) | self.topped_up(statement, known)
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
            case Assign() | Draw() | Chance() | Choose() | Require():
                return known
            case _:
                assert_never(statement)

    def topped_up(self, draw: Draw, known: Lengths) -> Lengths:
        """`dice(5 - len(kept), 6)` and `kept` have 5 items together, whatever each has."""
        match draw.roll.count:
            case Op(name="-", args=(total, Op(name="len", args=(Var(name=kept),)))) if self.tops_up:
                count = self.constant(total, known)
                if count is not None and draw.roll.explode != "!" and kept != draw.var.name:
                    return {_together(draw.var.name, kept): count}
        return {}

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
        return self.value_of(filled) if filled.is_constant else None

    def length(self, expr: Expr, known: Lengths) -> int | None:
        if (value := self.constant(expr, known)) is not None:
            return len(value)
        match expr:
            case Var():
                return known.get(expr.name)
            case Const() | Param():
                return None
            case Op():
                return self.length_of_result(expr, known)
            case Each():
                total = 1
                for clause in expr.clauses:
                    if clause.condition != TRUE or (n := self.length(clause.items, known)) is None:
                        return None
                    total *= n
                return total
            case _:
                assert_never(expr)

    def length_of_result(self, op: Op, known: Lengths) -> int | None:
        """None, which is always safe, for an operation with no rule here."""
        if op.name == "list":
            return len(op.args)
        if op.name in ("index", "look_up") and (rows := self.constant(op.args[0], known)):
            sizes = set(map(len, rows.values() if op.name == "look_up" else rows))
            return sizes.pop() if len(sizes) == 1 else None
        match op:
            case Op(name="concatenate", args=(Var(name=a), Var(name=b))) if (
                _together(a, b) in known
            ):
                return known[_together(a, b)]
        lengths = [self.length(arg, known) for arg in op.args if arg.type.kind == "list"]
        sizes_known = [length for length in lengths if length is not None]
        if len(sizes_known) < len(lengths) or not lengths:
            return None
        if op.name in ("replace", "if"):
            return sizes_known[0] if len(set(lengths)) == 1 else None
        if op.name == "without":
            return sizes_known[0] - 1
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


def _together(*names: str) -> str:
    """The key for the sum of these lists' lengths."""
    return "+".join(sorted(names))


def _with(known: Lengths, var: Var, length: int | None) -> Lengths:
    others = {name: n for name, n in known.items() if var.name not in name.split("+")}
    return others if length is None or length < 0 else others | {var.name: length}
