"""Draws a long list only as its parts are read, so that its orders are never listed.

Dice and shuffled cards are exchangeable: any positions that have not been looked at are as good as
the next ones. So a slice of dice is a roll of its own, and a loop may deal as it goes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from oddsmith.ir.dice import Die
from oddsmith.ir.nodes import (
    TRUE,
    TURNS,
    Assign,
    Block,
    Clause,
    Const,
    Draw,
    Each,
    Expr,
    For,
    If,
    Loop,
    Op,
    Roll,
    Statement,
    Var,
    rewrite,
    subexpressions,
    walk,
    whole,
)
from oddsmith.ir.passes.editing import (
    Reshaping,
    appended,
    changes_to,
    edited,
    emptied,
    expressions_in,
    following,
    gathered,
    is_read,
    is_var,
    live_after,
    numbers,
    operands,
    outside_loops,
    replaced,
    substituted,
    weights_of,
    with_reads,
)
from oddsmith.ir.passes.order import unordered_lists
from oddsmith.ir.types import BOOLEAN, WHOLE, Value, list_of

_MOST_UNROLLED = 16  # passes of a loop that cuts a slice in each
MOST_MARKS = 20_000  # evaluations spent on finding the cards that the rules treat alike


def long_draws(game: Block, context: Reshaping) -> list[tuple[Draw, Die]]:
    """The draws of lists with many orders, where the params fix the die and the list stays."""
    found = []
    for draw in walk(game):
        if not isinstance(draw, Draw) or not draw.roll.count or draw.roll.explode:
            continue
        die = context.die(draw)
        if die and die.count and len(die.faces) ** min(die.count, 64) > context.few:
            is_kept = len(changes_to(draw.var, game)) == 1
            found += [(draw, die)] if is_kept and len(die.faces) <= MOST_MARKS else []
    return found


def _positions(expr: Expr, draw: Draw, die: Die, context: Reshaping) -> range | None:
    """The positions that the expression holds, if it is the list or a fixed slice of it."""
    if is_var(expr, draw.var):
        return range(die.count or 0)
    if not (args := operands(expr, "slice")):
        return None
    inner = _positions(args[0], draw, die, context)
    start, stop, step = map(context.value, args[1:])
    return None if inner is None or None in (start, stop) or not step else inner[start:stop:step]


def _visited(expr: Expr, die: Die, context: Reshaping) -> Sequence[int] | None:
    """The items of a fixed list, if they are different positions of the draw."""
    items, count = context.value(expr), die.count or 0
    if items is None or expr.type != list_of(WHOLE) or len(items) > count:
        return None
    return items if len(set(items)) == len(items) and all(0 <= n < count for n in items) else None


@dataclass(frozen=True, eq=False)
class _Part:
    var: Var
    positions: Sequence[int]
    add: Statement  # gives it the item at one position


def split_into_parts(game: Block, name: str, context: Reshaping) -> Block:
    """Builds each part of the list that is read as a list of its own, where the list was drawn."""
    draw, die = next(found for found in long_draws(game, context) if found[0].var.name == name)
    pool, at = draw.var, context.fresh(WHOLE)
    card = Op(pool.type.element, "index", (pool, at))
    parts: dict[Expr, _Part] = {}

    def part(key: Expr, positions: Sequence[int], item: Expr = card, test: Expr = TRUE) -> Var:
        if key not in parts:
            var = context.fresh(list_of(item.type), pool.name)
            add = appended(var, item)
            parts[key] = _Part(var, positions, add if test == TRUE else If(test, (add,)))
        return parts[key].var

    def read(expr: Expr) -> Expr | None:
        if pool.name not in expr.reads:
            return expr
        if (positions := _positions(expr, draw, die, context)) is not None:
            return part(numbers(positions), positions) if positions.step > 0 else expr
        if (args := operands(expr, "index")) and is_var(args[0], pool):
            index, count = context.value(args[1]), die.count or 0
            if index is None or not -count <= index < count:
                return expr
            only = (index % count,)
            return Op(expr.type, "index", (part(numbers(only), only), whole(0)))
        if not isinstance(expr, Each) or len(expr.clauses) > 1 or expr.reads != {pool.name}:
            return None
        visited = _visited(expr.clauses[0].items, die, context)
        if visited is None or list(visited) != sorted(visited):
            return None
        test, item = (substituted(p, {expr.clauses[0].var: at}) for p in expr.parts[1:])
        bare = [substituted(p, {card: at}) for p in (test, item)]
        if not item.type.is_single or any(p.reads - {at.name} for p in bare):
            return None
        if not all(map(context.is_total, bare)):
            return None
        items = part(expr, visited, item, test)
        return gathered(expr.gather, expr.type, context.fresh(item.type), items)

    changed = with_reads(_unrolled(_with_length(game, draw, die), pool, context), read)
    if is_read(pool, changed):
        return game
    readers = [tuple(p for p in parts.values() if n in p.positions) for n in range(die.count or 0)]
    in_turn = [(own, tuple(run)) for own, run in groupby(range(len(readers)), readers.__getitem__)]
    # Positions that feed the same parts are drawn together, if no part has an order to keep.
    together = [(own, tuple(n for n, r in enumerate(readers) if r == own)) for own in readers]
    for runs in (list(dict.fromkeys(together)), in_turn):
        built = [emptied(p.var) for p in parts.values()]
        drawn = _drawn_by_runs([run for run in runs if run[0]], draw, die, at, context)
        result = replaced(changed, draw, (*built, *drawn))
        free = unordered_lists(result, context)
        ordered = {n for p in parts.values() if p.var.name not in free for n in p.positions}
        if all(len(p.positions) < 2 or p.var.name in free for p in parts.values()):
            break
    return result if len(ordered) < len(readers) - 1 else game


def _drawn_by_runs(
    runs: list[tuple[tuple[_Part, ...], tuple[int, ...]]],
    draw: Draw,
    die: Die,
    at: Var,
    context: Reshaping,
) -> Block:
    """Each run is a pool of its own, unless a part reads its items with their positions."""
    pool, done = draw.var, list[Statement]()
    card = Op(pool.type.element, "index", (pool, at))
    if any(part.add != appended(part.var, card) for own, _ in runs for part in own):
        loops = (For(at, numbers(run), tuple(p.add for p in own), draw.place) for own, run in runs)
        return draw, *loops
    roll, weights = draw.roll, weights_of(die)
    if die.deal:
        roll = replace(roll, faces=Const(pool.type, tuple(weights)), sides=None)
        roll = replace(roll, weights=numbers(tuple(weights.values())))
    left: list[Expr] = [whole(weight) for weight in weights.values()]
    for number, (own, run) in enumerate(runs, 1):
        some = context.fresh(pool.type, pool.name)
        done.append(Draw(some, replace(roll, count=whole(len(run))), draw.place))
        done += [Assign(p.var, Op(p.var.type, "concatenate", (p.var, some))) for p in own]
        if die.deal and number < len(runs):
            deck, one = context.fresh(list_of(WHOLE), pool.name), context.fresh(card.type)
            tests = (Op(BOOLEAN, "==", (one, Const(card.type, face))) for face in weights)
            counts = (gathered("sum", WHOLE, one, some, test) for test in tests)
            fewer = (Op(WHOLE, "-", pair) for pair in zip(left, counts, strict=True))
            done.append(Assign(deck, Op(deck.type, "list", tuple(fewer))))
            left = [Op(WHOLE, "index", (deck, whole(n))) for n in range(len(weights))]
            roll = replace(roll, weights=deck)
    return tuple(done)


def _with_length(game: Block, draw: Draw, die: Die) -> Block:
    length: dict[Expr, Expr] = {Op(WHOLE, "len", (draw.var,)): whole(die.count or 0)}
    return with_reads(game, length.get)


def _unrolled(game: Block, pool: Var, context: Reshaping) -> Block:
    """Writes out the short loops that cut a slice in each pass, so that the slices are fixed."""

    def cases(var: Var, items: Expr, inside: Sequence[Expr]) -> list[dict[Expr, Expr]]:
        slices = (operands(part, "slice") for expr in inside for part in subexpressions(expr))
        bounds = (bound for args in slices if args and is_var(args[0], pool) for bound in args[1:])
        values = context.value(items) if any(var.name in b.reads for b in bounds) else None
        if values is None or len(values) > _MOST_UNROLLED:
            return []
        return [{var: Const(var.type, value)} for value in values]

    def each(expr: Expr) -> Expr | None:
        if not isinstance(expr, Each) or len(expr.clauses) > 1 or expr.parts[1] != TRUE:
            return None
        (clause,) = expr.clauses
        items = tuple(
            substituted(expr.item, c) for c in cases(clause.var, clause.items, expr.parts)
        )
        if not items or (expr.gather in ("any", "all") and not context.is_total(expr.item)):
            return None
        var = context.fresh(expr.item.type)
        listed = Op(list_of(var.type), "list", tuple(rewrite(item, each) for item in items))
        return replace(expr, clauses=(Clause(var, listed, TRUE),), item=var)

    def loop(statement: Statement) -> Block | None:
        if not isinstance(statement, For) or changes_to(statement.var, statement.body):
            return None
        var, body = statement.var, statement.body
        passes = cases(var, statement.value, list(expressions_in(body)))
        return (
            tuple(s for c in passes for s in (Assign(var, c[var]), *with_reads(body, c.get)))
            or None
        )

    return with_reads(edited(game, loop), each)


@dataclass(frozen=True)
class _Visit:
    """A loop that looks at one new position in each pass."""

    loop: For | Loop  # its body reads `card` in place of the list
    card: Var
    index: Var | None
    positions: Sequence[int]


class Dealer:
    """Makes a long draw one item at a time. Of a deck, it keeps how many of each card are left."""

    def __init__(self, draw: Draw, weights: dict[Value, int], context: Reshaping) -> None:
        self._draw, self._faces = draw, Const(draw.var.type, tuple(weights))
        self._left, self._kind = context.fresh(list_of(WHOLE), draw.var.name), context.fresh(WHOLE)
        full = Assign(self._left, numbers(tuple(weights.values())))
        self.start: Block = (full,) if draw.roll.deal else ()

    def one_more(self, card: Var) -> Block:
        draw, left, kind = self._draw, self._left, self._kind
        if not draw.roll.deal:
            return (Draw(card, replace(draw.roll, count=None), draw.place),)
        fewer = Op(WHOLE, "-", (Op(WHOLE, "index", (left, kind)), whole(1)))
        kinds = numbers(range(len(self._faces.value)))
        return (
            Draw(kind, Roll(faces=kinds, weights=left), draw.place),
            Assign(left, Op(left.type, "replace", (left, kind, fewer))),
            Assign(card, Op(card.type, "index", (self._faces, kind))),
        )


def deal_as_read(game: Block, name: str, context: Reshaping) -> Block:
    """Where loops read each position at most once, each pass draws its own item."""
    draw, die = next(found for found in long_draws(game, context) if found[0].var.name == name)
    original, game = game, _with_length(game, draw, die)
    draw = next(s for s in changes_to(draw.var, game) if isinstance(s, Draw))
    loops = (s for s in outside_loops(following(draw, game)) if isinstance(s, For | Loop))
    visits = {id(s): visit for s in loops if (visit := _visit(s, draw, die, game, context))}
    positions = [n for visit in visits.values() for n in visit.positions]
    if not visits or len(set(positions)) < len(positions):
        return original
    weights = _classes(die, list(visits.values()), context) if die.deal else {}
    dealer = Dealer(draw, weights, context)

    def change(statement: Statement) -> Block | None:
        if statement is draw:
            return dealer.start
        if (visit := visits.get(id(statement))) is None:
            return None
        body, first = visit.loop.body, dealer.one_more(visit.card)
        if isinstance(visit.loop, Loop):
            first = (
                If(
                    _has_more(die),
                    first,
                    (Assign(visit.card, Const(visit.card.type, die.faces[0])),),
                ),
            )
        return (replace(visit.loop, body=(*first, *body)),)

    changed = edited(game, change)
    return original if is_read(draw.var, changed) else changed


def _visit(
    loop: For | Loop, draw: Draw, die: Die, game: Block, context: Reshaping
) -> _Visit | None:
    positions: Sequence[int] | None
    if isinstance(loop, Loop):
        if not changes_to(TURNS, loop.body):  # Only the loop of the turns counts them.
            return None
        index, positions = TURNS, range(die.count or 0)
    elif changes_to(loop.var, loop.body):
        return None
    elif (positions := _positions(loop.value, draw, die, context)) is not None:
        if loop.var.name in live_after(loop, game):
            return None
        passes = replace(loop, var=context.fresh(WHOLE), value=numbers(positions))
        return _Visit(passes, loop.var, None, positions)
    else:
        index, positions = loop.var, _visited(loop.value, die, context)
    card = context.fresh(draw.var.type.element, draw.var.name)

    def read(expr: Expr) -> Expr | None:
        if not isinstance(expr, Op) or operands(expr, "index") != (draw.var, index):
            return None
        if isinstance(loop, For):
            return card
        spent = Const(draw.var.type, (die.faces[0],) * (die.count or 0))  # reading it is an error
        return Op(card.type, "if", (_has_more(die), card, replace(expr, args=(spent, index))))

    body = with_reads(loop.body, read)
    if positions is None or not is_read(card, body):
        return None
    return _Visit(replace(loop, body=body), card, index, positions)


def _has_more(die: Die) -> Expr:
    return Op(BOOLEAN, "<", (TURNS, whole(die.count or 0)))


def _classes(die: Die, visits: list[_Visit], context: Reshaping) -> dict[Value, int]:
    """The deck, with one card standing for all those that no expression tells from it."""
    weights = weights_of(die)
    tests: list[tuple[Expr, str, dict[str, int]]] = []

    def collect(expr: Expr, visit: _Visit) -> None:
        card, index = visit.card.name, visit.index.name if visit.index else ""
        if expr.reads == {card}:
            tests.append((expr, card, {}))
        elif expr.reads == {card, index}:
            tests.extend((expr, card, {index: n}) for n in visit.positions)
        elif card in expr.reads:
            for part in expr.parts:
                collect(part, visit)

    for visit in visits:
        for expr in expressions_in(visit.loop.body):
            collect(expr, visit)
    if len(tests) * len(weights) > MOST_MARKS:
        return weights
    firsts: dict[tuple[Value, ...], Value] = {}
    classes: dict[Value, int] = {}
    for face, weight in weights.items():
        marks = tuple(context.value(expr, **{card: face}, **rest) for expr, card, rest in tests)
        first = face if None in marks else firsts.setdefault(marks, face)
        classes[first] = classes.get(first, 0) + weight
    return classes
