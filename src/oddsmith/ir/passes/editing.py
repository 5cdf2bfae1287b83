"""What the solver's passes share: building expressions, editing blocks, and facts about both."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from typing import Any

from oddsmith.errors import GameError
from oddsmith.ir.dice import Die, compile_die
from oddsmith.ir.evaluate import Evaluator, constant
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Clause,
    Const,
    Draw,
    Each,
    Expr,
    For,
    Leave,
    Loop,
    Op,
    Point,
    Require,
    Scope,
    Statement,
    Var,
    blocks_of,
    expressions_of,
    rewrite,
    subexpressions,
    target_of,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.passes.slicing import SAFE, live_before, reads_of
from oddsmith.ir.types import BOOLEAN, WHOLE, Type, Value, list_of
from oddsmith.limits import Limits

_TOTAL = SAFE | {"if", "and", "or", "get", "has", "list", "concatenate"}
_TOTAL |= {"len", "distinct", "matches"}


@dataclass
class Reshaping:
    """The point for which a game is reshaped, and a source of new variables."""

    point: Point
    limits: Limits
    few: int = 2_000  # a draw with no more results than this is cheaper to list than to take apart
    lengths: dict[str, int] = field(default_factory=dict)  # of the lists that have only one
    _numbers: Iterator[int] = field(default_factory=count)

    def fresh(self, type_: Type, origin: str = "") -> Var:
        """A new variable, named after the one that it stands for."""
        return Var(type_, f"{origin}#f{next(self._numbers)}")

    def value(self, expr: Expr | None, **given: Value) -> Value:
        """The value, or None if it reads a variable that is not given or it fails."""
        if expr is None or not expr.reads <= given.keys():
            return None
        try:
            if expr.is_constant:
                return constant(expr, self.point, self.limits)
            slots = {name: slot for slot, name in enumerate(given)}
            return Evaluator(self.point, self.limits, slots).compile(expr)(list(given.values()))
        except GameError:
            return None

    def die(self, draw: Draw) -> Die | None:
        """The draw's die, if the params fix it and it can be rolled."""
        if draw.roll.law or not all(expr.is_constant for expr in draw.roll.inputs.values()):
            return None
        try:
            return compile_die(draw, Evaluator(self.point, self.limits, {}))(())
        except GameError:
            return None

    def is_total(self, expr: Expr) -> bool:
        """Whether the expression is known to have a value at this point, unless it overflows."""
        if expr.is_constant:
            return self.value(expr) is not None
        if isinstance(expr, Op) and expr.name in ("//", "%", "slice"):
            has_value = bool(self.value(expr.args[-1]))
        elif isinstance(expr, Op) and expr.name in RANKINGS:
            has_value = (kept := self.value(expr.args[1])) is not None and kept >= 0
        elif (args := operands(expr, "index")) and isinstance(args[0], Var):
            at, length = self.value(args[1]), self.lengths.get(args[0].name, 0)
            has_value = at is not None and -length <= at < length
        elif isinstance(expr, Op):
            has_value = expr.name in _TOTAL
        else:
            has_value = not (isinstance(expr, Each) and expr.gather in ("min", "max"))
        return has_value and all(map(self.is_total, expr.parts))


def maximal_in(expr: Expr, name: str) -> Iterator[Expr]:
    """The outermost parts that read this variable and no other."""
    if expr.reads == {name}:
        yield expr
    elif name in expr.reads:
        for part in expr.parts:
            yield from maximal_in(part, name)


def weights_of(die: Die) -> dict[Value, int]:
    """The weight of each face that can show, before any reroll or explosion."""
    weights: dict[Value, int] = {}
    for face, weight in zip(die.faces, die.weights or (1,) * len(die.faces), strict=True):
        if weight:
            weights[face] = weights.get(face, 0) + weight
    return weights


def operands(expr: Expr, *names: str) -> tuple[Expr, ...]:
    """The operands if the expression is one of these operations, and else none."""
    return expr.args if isinstance(expr, Op) and expr.name in names else ()


def infix(name: str, left: Expr, right: Expr | int) -> Op:
    """Arithmetic on whole numbers, or a comparison."""
    type_ = WHOLE if name in ("+", "-", "*") else BOOLEAN
    return Op(type_, name, (left, whole(right) if isinstance(right, int) else right))


def is_var(expr: Expr, var: Var) -> bool:
    return isinstance(expr, Var) and expr.name == var.name


def gathered(gather: str, type_: Type, var: Var, items: Expr, item: Expr | None = None) -> Each:
    return Each(type_, gather, (Clause(var, items, TRUE),), item or var)


def in_order(items: Expr) -> Expr:
    """The list sorted, lowest first."""
    return Op(items.type, "drop_highest", (items, whole(0)))


def emptied(var: Var) -> Assign:
    return Assign(var, Const(var.type, ()))


def appended(var: Var, item: Expr) -> Assign:
    return Assign(var, Op(var.type, "concatenate", (var, Op(var.type, "list", (item,)))))


def numbers(values: range | tuple[int, ...]) -> Const:
    return Const(list_of(WHOLE), tuple(values))


def substituted(expr: Expr, changes: Mapping[Any, Expr]) -> Expr:
    return rewrite(expr, changes.get)


def edited(block: Block, change: Callable[[Statement], Block | None]) -> Block:
    """The block with its outermost statements for which `change` gives something replaced."""
    done: list[Statement] = []
    for statement in block:
        changed = change(statement)
        inner = partial(edited, change=change)
        done += [with_blocks(statement, inner)] if changed is None else changed
    return tuple(done)


def replaced(block: Block, old: Statement, new: Block) -> Block:
    return edited(block, lambda statement: new if statement == old else None)


def with_reads(block: Block, change: Callable[[Expr], Expr | None]) -> Block:
    """The block with `rewrite` applied to every expression in it."""
    own, inner = partial(rewrite, change=change), partial(with_reads, change=change)
    return tuple(with_blocks(with_expressions(s, own), inner) for s in block)


def expressions_in(block: Block) -> Iterator[Expr]:
    return (expr for statement in walk(block) for expr in expressions_of(statement))


def items_read(items: Var, expressions: Iterable[Expr]) -> set[Expr]:
    """Each `items[position]` in the expressions."""
    parts = (part for expr in expressions for part in subexpressions(expr))
    return {part for part in parts if operands(part, "index")[:1] == (items,)}


def is_read(var: Var, block: Block) -> bool:
    return any(var.name in expr.reads for expr in expressions_in(block))


def changes_to(var: Var, block: Block) -> list[Statement]:
    return [s for s in walk(block) if (target := target_of(s)) and target.name == var.name]


def all_blocks(block: Block) -> Iterator[Block]:
    yield block
    for statement in walk(block):
        yield from blocks_of(statement)


def following(statement: Statement, game: Block) -> Block:
    """The statements that come after this one in its own block."""
    blocks = all_blocks(game)
    return next(block[at + 1 :] for block in blocks for at, s in enumerate(block) if s is statement)


def outside_loops(block: Block) -> Iterator[Statement]:
    """The statements that run at most once when the block runs."""
    for statement in block:
        yield statement
        if not isinstance(statement, For | Loop):
            for inner in blocks_of(statement):
                yield from outside_loops(inner)


def asked_in(game: Block) -> frozenset[str]:
    """The variables that the question reads, in the statements with which the game ends."""
    closing = takewhile(lambda statement: isinstance(statement, Require), reversed(game))
    return frozenset(reads_of(closing))


def labels_left(block: Block) -> set[int]:
    return {s.label for s in walk(block) if isinstance(s, Leave)}


def live_after(statement: Statement, game: Block) -> frozenset[str]:
    """The variables that may still be read once the statement has ended or has been left."""
    wanted = asked_in(game)
    found = set(wanted)

    def visit(block: Block, live: frozenset[str], labels: dict[int, frozenset[str]]) -> None:
        for each in reversed(block):
            before = live_before((each,), live, labels, {})
            if each is statement:
                leaves = (s.label for s in walk((each,)) if isinstance(s, Leave))
                found.update(live, *(labels.get(label, ()) for label in leaves))
            for inner in blocks_of(each):
                visit(
                    inner,
                    live | before if isinstance(each, For | Loop) else live,
                    labels | {each.label: live} if isinstance(each, Scope) else labels,
                )
            live = before

    visit(game, wanted, dict.fromkeys(labels_left(game), wanted))
    return frozenset(found)


def live_on_entry(block: Block) -> frozenset[str]:
    """The variables that the block may read before it assigns them."""
    labels = dict.fromkeys(labels_left(block), frozenset[str]())
    return live_before(block, frozenset(), labels, {})
