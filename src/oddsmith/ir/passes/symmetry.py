"""Rewrites reads by position that treat all positions alike, so that the list can be held sorted.

These are a loop that visits each position once, and a position that is drawn uniformly. The second
rewrite is exact only if nothing else reads the list's order, so it is kept only then.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Draw,
    Each,
    Expr,
    For,
    Op,
    Roll,
    Statement,
    Var,
    assigned_in,
    can_leave,
    rewrite,
    subexpressions,
    whole,
    with_blocks,
)
from oddsmith.ir.passes.editing import (
    Reshaping,
    appended,
    changes_to,
    edited,
    emptied,
    expressions_in,
    gathered,
    in_order,
    is_read,
    is_var,
    live_after,
    live_on_entry,
    operands,
    substituted,
    weights_of,
    with_reads,
)
from oddsmith.ir.passes.order import unordered_lists
from oddsmith.ir.types import BOOLEAN, WHOLE, list_of


def forget_positions(game: Block, context: Reshaping) -> Block:
    for var in assigned_in(game).values():
        if var.type.is_flat_list and any(index.reads for index in _indexes(var, game)):
            changed = _Rewriter(var, game, context).block(game)
            if not _indexes(var, changed) and var.name in unordered_lists(changed, context):
                game = changed
    return game


def _indexes(items: Var, block: Block) -> set[Expr]:
    """The positions at which the list is read or changed."""
    reading = (expr for expr in expressions_in(block) if items.name in expr.reads)
    accesses = (operands(part, "index", "replace") for e in reading for part in subexpressions(e))
    return {args[1] for args in accesses if args and is_var(args[0], items)}


def _fixed_length(items: Var, game: Block, context: Reshaping) -> int | None:
    """The length that every assignment gives the list, if there is one."""
    lengths = set()
    for change in changes_to(items, game):
        if isinstance(change, Draw) and change.roll.explode != "!":
            lengths.add(context.value(change.roll.count))
        elif not isinstance(change, Assign):
            return None
        elif listed := operands(change.value, "list"):
            lengths.add(len(listed))
        elif not _new_item(change, items):
            lengths.add(context.value(Op(WHOLE, "len", (change.value,))))
    return lengths.pop() if len(lengths) == 1 else None


def _new_item(statement: Statement, items: Var) -> Expr | None:
    """The value, if the statement is `items[i] = value`."""
    if not (isinstance(statement, Assign) and is_var(statement.var, items)):
        return None
    args = operands(statement.value, "replace")
    return args[2] if args and is_var(args[0], items) else None


class _Rewriter:
    def __init__(self, items: Var, game: Block, context: Reshaping) -> None:
        self._items, self._game, self._context = items, game, context
        self._length = _fixed_length(items, game, context)
        self._len = Op(WHOLE, "len", (items,))

    def block(self, block: Block) -> Block:
        done: list[Statement] = []
        while block:
            first, used = block[0], 1
            if isinstance(first, For) and (mapped := self._over_items(first)):
                done += mapped
            elif isinstance(first, Draw) and (dealt := self._dealing(first, block[1:])):
                done += dealt
                used += 1
            elif isinstance(first, Draw) and (picked := self._picking(first, block[1:])):
                done += picked[0]
                used += picked[1]
            else:
                done += with_reads((with_blocks(first, self.block),), self._each_over_items)
            block = block[used:]
        return tuple(done)

    def _known(self, expr: Expr) -> Expr:
        return expr if self._length is None else substituted(expr, {self._len: whole(self._length)})

    def _is_all_positions(self, expr: Expr) -> bool:
        if operands(expr, "range") == (whole(0), self._len, whole(1)):
            return True
        positions = self._context.value(self._known(expr))
        return self._length is not None and positions == range(self._length)

    def _item_read(self, item: Var, expr: Expr) -> Expr | None:
        args = operands(expr, "index")
        return item if args and is_var(args[0], self._items) else None

    def _each_over_items(self, expr: Expr) -> Expr | None:
        """`xs[i] for i in range(len(xs))` is `x for x in xs`."""
        if not isinstance(expr, Each) or len(expr.clauses) > 1:
            return None
        (clause,) = expr.clauses
        if self._items.name not in expr.reads or not self._is_all_positions(clause.items):
            return None
        item = self._context.fresh(self._items.type.element)
        changes: dict[Expr, Expr] = {Op(item.type, "index", (self._items, clause.var)): item}
        condition, value = (substituted(part, changes) for part in expr.parts[1:])
        if clause.var.name in condition.reads | value.reads:
            return None
        clause = replace(clause, var=item, items=self._items, condition=condition)
        return replace(expr, clauses=(clause,), item=value)

    def _over_items(self, loop: For) -> Block | None:
        """A loop over the positions becomes one over the items, which builds any new list."""
        items, context = self._items, self._context
        if _indexes(items, loop.body) != {loop.var} or not self._is_all_positions(loop.value):
            return None
        changes = changes_to(items, loop.body)
        if can_leave(loop.body) or not all(_new_item(change, items) for change in changes):
            return None
        old, item = (context.fresh(items.type.element, items.name) for _ in range(2))

        def to_item(statement: Statement) -> Block | None:
            value = _new_item(statement, items)
            return None if value is None else (Assign(item, value, loop.place),)

        body = with_reads(edited(loop.body, to_item), partial(self._item_read, item))
        if is_read(loop.var, body) or (changes and is_read(items, body)):
            return None
        if loop.var.name in live_after(loop, self._game):
            return None
        new = context.fresh(items.type, items.name)
        body += (appended(new, item),) if changes else ()
        if item.name in live_on_entry(body):
            loop = For(old, items, (Assign(item, old), *body), loop.place)
        else:
            loop = replace(loop, value=self._known(loop.value), body=body)
        return (emptied(new), loop, Assign(items, new)) if changes else (loop,)

    def _picking(self, draw: Draw, rest: Block) -> tuple[Block, int] | None:
        """A uniform position becomes a random item. Also gives how much of `rest` is replaced."""
        items, context = self._items, self._context
        if self._length is None or draw.roll.count or draw.roll.reroll or draw.roll.explode:
            return None
        drawn: dict[Expr, Expr] = {draw.var: draw.var}  # each variable in terms of the draw
        names, region, used = {draw.var.name}, list[Statement](), 0
        for at, statement in enumerate(rest):
            if names & assigned_in((statement,)).keys():
                break
            if isinstance(statement, Assign) and set() < statement.value.reads <= names:
                if at > used or region or not context.is_total(statement.value):
                    return None
                drawn[statement.var] = substituted(statement.value, drawn)
                names.add(statement.var.name)
            elif any(names & expr.reads for expr in expressions_in((statement,))):
                region += with_reads(rest[used : at + 1], drawn.get)
            else:
                continue
            used = at + 1
        indexes = _indexes(items, tuple(region))
        if len(indexes) != 1 or not self._is_uniform(draw, indexes.pop()):
            return None
        if not all(_new_item(change, items) for change in changes_to(items, tuple(region))):
            return None
        leaving = (s for s in rest[:used] if s is rest[used - 1] or can_leave((s,)))
        if any(names & live_after(s, self._game) for s in leaving):
            return None
        item = context.fresh(items.type.element, items.name)
        body = edited(tuple(region), partial(self._exchanged, item))
        body = with_reads(body, partial(self._item_read, item))
        if is_read(draw.var, body):
            return None
        return (Draw(item, Roll(faces=items), draw.place), *body), used

    def _dealing(self, draw: Draw, rest: Block) -> Block | None:
        """A loop over positions that are dealt from all becomes one over dealt items."""
        items, loop = self._items, rest[0] if rest else None
        if not (draw.roll.deal and isinstance(loop, For) and loop.value == draw.var):
            return None
        die = self._context.die(draw)
        if not die or die.total != self._length or set(weights_of(die).values()) != {1}:
            return None
        if is_read(draw.var, edited(self._game, lambda s: loop.body if s == loop else None)):
            return None
        one = Draw(loop.var, replace(draw.roll, count=None, deal=False))
        if not (picked := self._picking(one, loop.body)):
            return None
        (pick, *body), after = picked[0], loop.body[picked[1] :]
        if changes_to(items, after) or not isinstance(pick, Draw):
            return None
        hand = self._context.fresh(items.type, items.name)
        ranked = in_order(items)
        kinds, copies = Op(items.type, "kinds", (ranked,)), Op(list_of(WHOLE), "copies", (ranked,))
        roll = Roll(faces=kinds, weights=copies, count=draw.roll.count, deal=True)
        return Draw(hand, roll, draw.place), For(pick.var, hand, (*body, *after), loop.place)

    def _is_uniform(self, draw: Draw, index: Expr) -> bool:
        roll: dict[str, Any] = {name: self._known(expr) for name, expr in draw.roll.inputs.items()}
        die = self._context.die(replace(draw, roll=replace(draw.roll, **roll)))
        if die is None or self._length is None or len(die.faces) > 10 * self._length:
            return False
        chances = Counter[int]()
        for face, weight in weights_of(die).items():
            at = self._context.value(self._known(index), **{draw.var.name: face})
            if at is None or not -self._length <= at < self._length:
                return False
            chances[at % self._length] += weight
        return len(chances) == self._length and len(set(chances.values())) == 1

    def _exchanged(self, item: Var, statement: Statement) -> Block | None:
        """`xs[i] = value` changes one of the items that equal the one that was picked."""
        items, value = self._items, _new_item(statement, self._items)
        if value is None or not isinstance(statement, Assign):
            return None
        new, other = (self._context.fresh(item.type) for _ in range(2))
        rank = gathered("sum", WHOLE, other, items, Op(BOOLEAN, "<", (other, item)))
        changed = Op(items.type, "replace", (in_order(items), rank, new))
        value = rewrite(value, partial(self._item_read, item))
        return Assign(new, value, statement.place), Assign(items, changed), Assign(item, new)
