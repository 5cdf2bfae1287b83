"""Holds each list whose order does not matter as the least that the rules need of it.

A list that is only extended, and read by folds such as `sum` or `highest`, becomes one running
value for each fold. Any other is kept sorted. Either way, equal states then merge.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Draw,
    Each,
    Expr,
    For,
    Op,
    Statement,
    Var,
    assigned_in,
    expressions_of,
    rewrite,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.editing import Reshaping, edited, in_order, operands, substituted
from oddsmith.ir.passes.order import unordered_lists
from oddsmith.ir.types import UNKNOWN, WHOLE

_LIST = Var(UNKNOWN, "#list")  # stands for the list in a fold
_JOINS = {"sum": "+", "len": "+", "any": "max", "all": "min"}


@dataclass(frozen=True)
class _Fold:
    """A value of a list that can be worked out from the same value of each of its parts."""

    kind: str
    template: Expr

    def of(self, items: Expr) -> Expr:
        return substituted(self.template, {_LIST: items})

    def joined(self, left: Expr, right: Expr) -> Expr:
        if self.kind in _JOINS:
            return Op(self.template.type, _JOINS[self.kind], (left, right))
        return self.of(Op(self.template.type, "concatenate", (left, right)))


@dataclass(frozen=True)
class _Reading:
    fold: _Fold
    items: Expr
    finish: Callable[[Expr], Expr] = lambda value: value


def hold_as_multisets(game: Block, context: Reshaping) -> Block:
    return with_multisets(game, context)[0]


def with_multisets(game: Block, context: Reshaping) -> tuple[Block, dict[Expr, Expr]]:
    """The new game, and what each of its running values and sorted lists holds of the old one."""
    free = unordered_lists(game, context)
    built = {s.var.name for s in walk(game) if isinstance(s, Assign)} & free
    built -= {s.var.name for s in walk(game) if isinstance(s, For)}

    def drawn_aside(statement: Statement) -> Block | None:
        """A draw gets a variable of its own, so that it can be folded as a pool."""
        if not (isinstance(statement, Draw) and statement.var.name in built):
            return None
        pool = context.fresh(statement.var.type, statement.var.name)
        return replace(statement, var=pool), Assign(statement.var, pool, statement.place)

    game = edited(game, drawn_aside)
    if not free:
        return game, {}
    folder = _Folder(game, free, built, context)
    lists = {name: var for name, var in assigned_in(game).items() if name in built}
    meanings: dict[Expr, Expr] = {var: in_order(var) for var in lists.values()}
    for name, running in folder.running.items():
        meanings |= {var: fold.of(lists[name]) for fold, var in running.items()}
    return folder.block(game), meanings


def _parts(items: Expr) -> list[Expr]:
    """The lists that are concatenated to make this one."""
    args = operands(items, "concatenate")
    return [part for arg in args for part in _parts(arg)] if args else [items]


def _end(items: Expr, name: str, kept: int, finish: Callable[[Expr], Expr]) -> _Reading:
    return _Reading(_Fold(name, Op(items.type, name, (_LIST, whole(kept)))), items, finish)


def _reading(expr: Expr, context: Reshaping) -> _Reading | None:
    """The expression as a fold of a list, if it is one."""
    if isinstance(expr, Each):
        return _gathering(expr, context)
    if not isinstance(expr, Op) or not expr.args or not expr.args[0].type.is_flat_list:
        return None
    if expr.name == "len":
        return _Reading(_Fold("len", Op(WHOLE, "len", (_LIST,))), expr.args[0])
    if expr.name in ("highest", "lowest"):
        kept = context.value(expr.args[1])
        if kept is not None and kept >= 0:
            return _end(expr.args[0], expr.name, kept, lambda value: value)
    return _end_of_sorted(expr, context) if expr.name == "slice" else None


def _gathering(each: Each, context: Reshaping) -> _Reading | None:
    clause, *others = each.clauses
    if others or not clause.items.type.is_flat_list:
        return None

    def over(items: Expr) -> Expr:
        return replace(each, clauses=(replace(clause, items=items),))

    if each.gather in ("min", "max") and (each.item, clause.condition) == (clause.var, TRUE):
        return _end(clause.items, "highest" if each.gather == "max" else "lowest", 1, over)
    is_plain = all(p.reads <= {clause.var.name} and context.is_total(p) for p in each.parts[1:])
    if each.gather in _JOINS and each.type.is_whole and is_plain:
        return _Reading(_Fold(each.gather, over(_LIST)), clause.items)
    return None


def _end_of_sorted(cut: Op, context: Reshaping) -> _Reading | None:
    """`sorted(xs)[:3]` and `sorted(xs)[-3:]` need only three items."""
    ranked = cut.args[0]
    if not isinstance(ranked, Op) or ranked.name not in ("drop_lowest", "drop_highest"):
        return None
    dropped, start, stop, step = map(context.value, (ranked.args[1], *cut.args[1:]))
    if (dropped, step) != (0, 1) or start is None or stop is None:
        return None
    longest = context.limits.list_length
    from_front = (start >= 0 or start <= -longest) and 0 <= stop < longest
    if not (from_front or (-longest < start < 0 and (stop < 0 or stop >= longest))):
        return None

    def finish(items: Expr) -> Expr:
        return replace(cut, args=(replace(ranked, args=(items, whole(0))), *cut.args[1:]))

    name = "highest" if from_front == (ranked.name == "drop_lowest") else "lowest"
    return _end(ranked.args[0], name, stop if from_front else -start, finish)


class _Folder:
    def __init__(self, game: Block, free: set[str], built: set[str], context: Reshaping) -> None:
        self._free, self._built, self._context = free, built, context
        # The folds that are needed of each list, in a fixed order. None stands for all its items.
        self._needs: dict[str, dict[_Fold | None, None]] = defaultdict(dict)
        sources = []
        for statement in walk(game):
            if isinstance(statement, Assign) and statement.var.name in built:
                sources.append(statement)
            else:
                for expr in expressions_of(statement):
                    self._note(expr)
        self._pass_on(sources)
        for name in built:
            self._needs[name] = self._needs[name] or {None: None}
        self._pass_on(sources)
        self.running = {
            name: {fold: context.fresh(fold.template.type, name) for fold in needs if fold}
            for name in sorted(built)
            if None not in (needs := self._needs[name])
        }

    def _pass_on(self, sources: list[Assign]) -> None:
        """What is needed of a list is needed of those that it is made from."""
        size = -1
        while size < (size := sum(map(len, self._needs.values()))):
            for assign in sources:
                self._need(assign.value, dict(self._needs[assign.var.name]))

    def _need(self, items: Expr, folds: dict[_Fold | None, None]) -> None:
        for part in _parts(items):
            if isinstance(part, Var):
                self._needs[part.name] |= folds
            else:
                self._note(part)

    def _note(self, expr: Expr) -> None:
        if not expr.reads & self._built:
            return
        if isinstance(expr, Var):
            self._needs[expr.name][None] = None
        elif reading := _reading(expr, self._context):
            self._need(reading.items, {reading.fold: None})
        else:
            for part in expr.parts:
                self._note(part)

    def _folded(self, fold: _Fold, items: Expr) -> Expr:
        values = [
            self.running[part.name][fold]
            if isinstance(part, Var) and part.name in self.running
            else fold.of(rewrite(part, self._read))
            for part in _parts(items)
        ]
        return reduce(fold.joined, values)

    def _read(self, expr: Expr) -> Expr | None:
        if not expr.reads & self._free:
            return expr
        reading = _reading(expr, self._context)
        if reading and (expr.reads & self.running.keys() or len(_parts(reading.items)) > 1):
            return reading.finish(self._folded(reading.fold, reading.items))
        return None

    def block(self, block: Block) -> Block:
        return tuple(new for statement in block for new in self._statement(statement))

    def _statement(self, statement: Statement) -> Block:
        if isinstance(statement, Assign) and statement.var.name in self.running:
            return self._updates(statement)
        changed = with_expressions(statement, partial(rewrite, change=self._read))
        if (isinstance(changed, Assign) and changed.var.name in self._built) or (
            isinstance(changed, For) and self._is_drawn(changed.value)
        ):
            changed = replace(changed, value=in_order(changed.value))
        return (with_blocks(changed, self.block),)

    def _is_drawn(self, items: Expr) -> bool:
        return isinstance(items, Var) and items.name in self._free - self._built

    def _updates(self, assign: Assign) -> Block:
        running = self.running[assign.var.name]
        values = {var: self._folded(fold, assign.value) for fold, var in running.items()}
        names = {var.name for var in values}
        if not any(value.reads & (names - {var.name}) for var, value in values.items()):
            return tuple(Assign(var, value, assign.place) for var, value in values.items())
        # One running value reads another, as in `xs += [len(xs)]`, so all change at once.
        held = {var: self._context.fresh(var.type) for var in values}
        first = (Assign(held[var], value, assign.place) for var, value in values.items())
        return (*first, *(Assign(var, held[var]) for var in values))
