"""Finds pools: dice or cards that are read only in ways that ignore their order.

A pool's variable then holds just the summaries that are read, and each read becomes a `summary` Op.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

from oddsmith.ir.nodes import (
    TRUE,
    Block,
    Draw,
    Each,
    Expr,
    For,
    Loop,
    Op,
    Statement,
    Var,
    blocks_of,
    rewrite,
    target_of,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.passes.draws import cannot_fail, drawn_lists
from oddsmith.ir.types import BOOLEAN, REAL, WHOLE

SummaryKind: TypeAlias = Literal["sum", "any", "distinct", "matches", "list", "multiset", "set"]


@dataclass(frozen=True)
class Summary:
    """One value that the rules read of a pool."""

    kind: SummaryKind
    windows: tuple[tuple[str, tuple[Expr, ...]], ...] = ()  # rankings and slices, innermost first
    var: str = ""  # what `item` calls a face
    item: Expr = TRUE

    @property
    def reads(self) -> frozenset[str]:
        bounds = (arg.reads for _, args in self.windows for arg in args)
        return (self.item.reads - {self.var}).union(*bounds)


@dataclass
class Pools:
    summaries: dict[str, list[Summary]] = field(default_factory=dict)
    unordered: set[str] = field(default_factory=set)  # lists that may be held sorted

    @property
    def reads(self) -> dict[str, frozenset[str]]:
        return {
            name: frozenset().union(*(s.reads for s in of)) for name, of in self.summaries.items()
        }


_COUNTS: dict[str, SummaryKind] = {"len": "sum", "distinct": "distinct", "matches": "matches"}
_WHOLE_POOL = (("drop_lowest", (whole(0),)),)


def find_pools(game: Block) -> tuple[Block, Pools]:
    """A read that is not known to ignore order keeps its list as it is."""
    pools = Pools()
    drawn = drawn_lists(game)
    for name, var in drawn.items():
        rewriter = _ReadRewriter(var, game)
        changed = rewriter.block(game, ())
        if rewriter.is_ordered or any(name in reads for reads in pools.reads.values()):
            continue
        if all(isinstance(s, Draw) for s in walk(game) if target_of(s) == var):
            game, pools.summaries[name] = changed, rewriter.found
        else:
            pools.unordered.add(name)
    return game, pools


class _ReadRewriter:
    """Rewrites the reads of one drawn list, and notes whether any depends on its order."""

    def __init__(self, pool: Var, game: Block) -> None:
        self.pool = pool
        self.found: list[Summary] = []
        self.is_ordered = False
        self._order = list(walk(game))
        self._position = {id(statement): at for at, statement in enumerate(self._order)}
        self._draws = [at for at, s in enumerate(self._order) if target_of(s) == pool]

    def block(self, block: Block, loops: tuple[Statement, ...]) -> Block:
        return tuple(self._statement(statement, loops) for statement in block)

    def _statement(self, statement: Statement, loops: tuple[Statement, ...]) -> Statement:
        inner = (*loops, statement) if isinstance(statement, For | Loop) else loops
        is_steady = partial(self._is_steady, statement, loops)
        changed = with_expressions(statement, lambda e: rewrite(e, partial(self._read, is_steady)))
        return (
            with_blocks(changed, lambda body: self.block(body, inner))
            if blocks_of(statement)
            else changed
        )

    def _is_steady(
        self, use: Statement, loops: tuple[Statement, ...], names: frozenset[str]
    ) -> bool:
        """Whether these variables have at the draw the values that they have at the use."""
        if not names or len(self._draws) > 1:
            return not names
        start, end = self._draws[0], self._position[id(use)]
        for loop in loops:
            if (at := self._position[id(loop)]) > start:
                end = max(end, at + len(list(walk((loop,)))))
        before = {var.name for s in self._order[:start] if (var := target_of(s))}
        between = {var.name for s in self._order[start:end] if (var := target_of(s))}
        return names <= before - between

    def _windows(self, expr: Expr) -> tuple[tuple[str, tuple[Expr, ...]], ...] | None:
        """The rankings and slices that make the expression from the pool, if nothing else does."""
        if isinstance(expr, Op) and expr.name in (*RANKINGS, "slice"):
            inner = self._windows(expr.args[0])
            if inner or (inner is not None and expr.name != "slice"):
                return (*inner, (expr.name, expr.args[1:]))
        return () if expr == self.pool else None

    def _held(self, summary: Summary, like: Expr) -> Expr:
        """Adds the summary to the pool's, and gives the expression that reads it."""
        if summary not in self.found:
            self.found.append(summary)
        return Op(like.type, "summary", (self.pool, whole(self.found.index(summary))))

    def _read(self, is_steady: Callable[[frozenset[str]], bool], expr: Expr) -> Expr | None:
        if self.pool.name not in expr.reads or _is_summary(expr):
            return expr
        if expr == self.pool:
            self.is_ordered = True
            return expr
        for summary, use in self._readings(expr):
            if is_steady(summary.reads):
                return use(summary)
        if (unordered := self._sorted_within(expr)) is None:
            return None
        return rewrite(
            unordered, lambda part: None if part is unordered else self._read(is_steady, part)
        )

    def _readings(self, expr: Expr) -> list[tuple[Summary, Callable[[Summary], Expr]]]:
        """The summaries that could stand for the expression, and how."""
        held = partial(self._held, like=expr)
        if windows := self._windows(expr):
            return [(Summary("list", windows), held)]
        if isinstance(expr, Op) and expr.name in _COUNTS:
            items = expr.args[0]
            if expr.name == "len" and isinstance(items, Each):
                return self._readings(replace(items, type=WHOLE, gather="sum", item=whole(1)))
            if (windows := self._windows(items)) is not None:
                return [(Summary(_COUNTS[expr.name], windows, "", whole(1)), held)]
        if not isinstance(expr, Each) or len(expr.clauses) > 1 or expr.gather == "list":
            return []
        clause = expr.clauses[0]
        if (windows := self._windows(clause.items)) is None:
            return []
        if expr.gather in ("min", "max"):
            if (expr.item, clause.condition) != (clause.var, TRUE):
                return []
            end = ("highest" if expr.gather == "max" else "lowest", (whole(1),))

            def extreme(summary: Summary) -> Expr:
                return replace(
                    expr, clauses=(replace(clause, items=self._held(summary, clause.items)),)
                )

            return [(Summary("list", (*windows, end)), extreme)]
        item = Op(BOOLEAN, "not", (expr.item,)) if expr.gather == "all" else expr.item
        item = Op(item.type, "if", (clause.condition, item, whole(0)))
        if not cannot_fail(item) or expr.type == REAL:  # A sum of reals is rounded as it goes.
            return []
        summary = Summary("sum" if expr.gather == "sum" else "any", windows, clause.var.name, item)
        return [
            (summary, (lambda s: Op(BOOLEAN, "not", (held(s),))) if expr.gather == "all" else held)
        ]

    def _mapped(self, items: Expr, kind: SummaryKind) -> Expr | None:
        """The ranks or the suits of a hand are held sorted, without the cards that they are of."""
        if not isinstance(items, Each) or items.parts[:-1] != (self.pool, TRUE):
            return None
        name = items.clauses[0].var.name
        is_plain = (
            items.item.reads == {name} and items.item.type.is_whole and cannot_fail(items.item)
        )
        return self._held(Summary(kind, (), name, items.item), items) if is_plain else None

    def _sorted_within(self, expr: Expr) -> Expr | None:
        """The expression over the sorted pool, if its value does not depend on the order."""

        def source(items: Expr) -> Expr:
            if items == self.pool:
                return self._held(Summary("list", _WHOLE_POOL), items)
            if isinstance(items, Each) and items.gather == "list":
                return over_sources(items)
            if isinstance(items, Op) and items.name == "concatenate":
                return replace(items, args=tuple(map(source, items.args)))
            return items

        def over_sources(each: Each) -> Each:
            clauses = tuple(replace(clause, items=source(clause.items)) for clause in each.clauses)
            return replace(each, clauses=clauses)

        if isinstance(expr, Each) and expr.gather != "list":
            return over_sources(expr)
        if isinstance(expr, Op) and expr.name in (*RANKINGS, *_COUNTS):
            if mapped := self._mapped(
                expr.args[0], "set" if expr.name == "distinct" else "multiset"
            ):
                return replace(expr, args=(mapped, *expr.args[1:]))
            return replace(expr, args=(source(expr.args[0]), *expr.args[1:]))
        return None


def _is_summary(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.name == "summary"
