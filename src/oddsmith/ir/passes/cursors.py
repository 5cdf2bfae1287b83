"""Draws a long list as a cursor moves along it, and holds only the few items under the cursor.

That covers `cards[i]` with `i += 1`, `cards.pop()`, neighbours, and `cards.index("ace")`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from oddsmith.ir.dice import Die
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Const,
    Draw,
    Each,
    Expr,
    For,
    If,
    Loop,
    Op,
    Require,
    Statement,
    Var,
    expressions_of,
    rewrite,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.dealing import Dealer, deal_as_read, long_draws
from oddsmith.ir.passes.draws import drawn_lists
from oddsmith.ir.passes.editing import (
    Reshaping,
    all_blocks,
    asked_in,
    changes_to,
    edited,
    expressions_in,
    following,
    infix,
    is_read,
    items_read,
    numbers,
    operands,
    outside_loops,
    substituted,
    weights_of,
    with_reads,
)
from oddsmith.ir.passes.slicing import SAFE
from oddsmith.ir.types import BOOLEAN, WHOLE, list_of, show

_WIDEST = 6  # items under the cursor, each of which multiplies the states by the number of faces


def pops_as_cursors(game: Block, context: Reshaping) -> Block:
    """A drawn list that is only popped at one end stays whole, and the pops are counted."""
    for draw in walk(game):
        if isinstance(draw, Draw) and draw.roll.count and not draw.roll.explode:
            game = _with_cursor(game, draw, context)
    return game


def _with_cursor(game: Block, draw: Draw, context: Reshaping) -> Block:
    pool = draw.var
    pops = [change for change in changes_to(pool, game) if change != draw]
    removed = {operands(s.value, "without") if isinstance(s, Assign) else () for s in pops}
    if len(removed) != 1 or (args := removed.pop())[:1] != (pool,):
        return game
    if context.value(args[1]) not in (0, -1) or (count := context.value(draw.roll.count)) is None:
        return game
    taken, top = context.fresh(WHOLE, pool.name), Op(pool.type.element, "index", args)
    whole_list = context.fresh(pool.type, pool.name)
    reads: dict[Expr, Expr] = {
        top: replace(top, args=(whole_list, taken)),
        Op(WHOLE, "len", (pool,)): infix("-", whole(count), taken),
    }

    def change(statement: Statement) -> Block | None:
        if statement == draw:
            return replace(draw, var=whole_list), Assign(taken, whole(0))
        if not (isinstance(statement, Assign) and statement in pops):
            return None
        has_more = Require(infix("<", taken, count), "the list is empty.", statement.place)
        return has_more, Assign(taken, infix("+", taken, 1))

    changed = with_reads(edited(game, change), reads.get)
    return game if is_read(pool, changed) else changed


def deal_at_cursor(game: Block, name: str, context: Reshaping) -> Block:
    draw, die = next(found for found in long_draws(game, context) if found[0].var.name == name)
    looped = edited(game, partial(as_loop, draw.var, die, context))
    if (dealt := deal_as_read(looped, name, context)) is not looped:
        return dealt
    return _windowed(looped, die, draw.var, context) or game


def as_loop(pool: Var, die: Die, context: Reshaping, statement: Statement) -> Block | None:
    """A sum or a search along the list, as a loop over its positions."""
    if not isinstance(statement, Assign):
        return None
    found = next(_scans(statement.value, pool), None)
    if found is None:
        return None
    at, result = context.fresh(WHOLE), context.fresh(WHOLE)
    card, items = Op(pool.type.element, "index", (pool, at)), numbers(tuple(range(die.count or 0)))
    if isinstance(found, Each):
        (clause,) = found.clauses
        cut = operands(clause.items, "slice")
        if is_sliced := cut[:1] == (pool,):
            positions: Expr = Op(items.type, "slice", (items, *cut[1:]))
        elif operands(clause.items, "range"):
            positions = clause.items
        else:
            return None
        changes = {clause.var: card if is_sliced else at}
        test, item = (substituted(part, changes) for part in found.parts[1:])
        add = Assign(result, infix("+", result, item), statement.place)
        loop = For(at, positions, (add if test == TRUE else If(test, (add,)),), statement.place)
        before: Block = (Assign(result, whole(0)), loop)
    elif (sought := context.value(found.parts[1])) is not None:
        hit = If(infix("==", card, found.parts[1]), (Assign(result, at),))
        before = (
            Assign(result, whole(-1)),
            For(at, items, (If(infix("<", result, 0), (hit,)),), statement.place),
            Require(infix(">=", result, 0), f"{show(sought)} is not in the list.", statement.place),
        )
    else:
        return None
    return *before, replace(statement, value=substituted(statement.value, {found: result}))


def _scans(expr: Expr, pool: Var) -> Iterator[Expr]:
    """The sums and searches that read the list, and are evaluated whenever the expression is."""
    if isinstance(expr, Each) and expr.gather == "sum" and expr.type == WHOLE:
        yield from [expr] if len(expr.clauses) == 1 and pool.name in expr.reads else []
    elif operands(expr, "position")[:1] == (pool,):
        yield expr
    for arg in operands(expr, *SAFE):
        yield from _scans(arg, pool)


def _is_linear(expr: Expr) -> bool:
    args = operands(expr, "+", "-", "*")
    is_product = bool(operands(expr, "*")) and all(arg.reads for arg in args)
    is_simple = expr.is_constant or isinstance(expr, Var)
    return is_simple or (bool(args) and not is_product and all(map(_is_linear, args)))


def _least(cursor: Var, draw: Draw, game: Block, context: Reshaping) -> int | None:
    """The cursor's least value, if it never falls between the draw and any read of the list."""
    changes, later = changes_to(cursor, game), following(draw, game)
    if len(changes) == 1 and isinstance(loop := changes[0], For):
        cut = operands(loop.value, "slice")
        values = context.value(cut[0] if cut and context.value(cut[3]) == 1 else loop.value)
        is_once = any(statement is loop for statement in outside_loops(later))
        if not is_once or is_read(draw.var, edited(later, lambda s: () if s is loop else None)):
            return None
        return values[0] if values and list(values) == sorted(values) else None

    def rises(change: Statement) -> bool:
        if not isinstance(change, Assign):
            return False
        args = operands(change.value, "+")
        step = context.value(args[1]) if args[:1] == (cursor,) else None
        return change.value == cursor or (step is not None and step >= 0)

    block = next(block for block in all_blocks(game) if any(s is draw for s in block))
    first_read = next(at for at, s in enumerate(block) if is_read(draw.var, (s,)))
    match [change for change in changes if not rises(change)]:
        case [Assign(value=value) as start] if any(s is start for s in block[:first_read]):
            return context.value(value)  # type: ignore[no-any-return]
    return None


def _windowed(game: Block, die: Die, pool: Var, context: Reshaping) -> Block | None:
    (draw,) = changes_to(pool, game)
    assert isinstance(draw, Draw)
    later, count = following(draw, game), die.count or 0
    # The turns must decide whether the game is over before they draw.
    ends = (s.body[0] for s in game if isinstance(s, Loop) and s.body)
    if pool.name in asked_in(game) or is_read(pool, tuple(ends)):
        return None
    if is_read(pool, edited(game, lambda s: () if any(s is each for each in later) else None)):
        return None
    accesses = items_read(pool, expressions_in(later))
    names = {name for access in accesses for name in access.parts[1].reads}
    if len(names) != 1 or not all(_is_linear(access.parts[1]) for access in accesses):
        return None
    cursor = Var(WHOLE, names.pop())
    ends_of = {a: [context.value(a.parts[1], **{cursor.name: n}) for n in (0, 1)] for a in accesses}
    if any(None in pair for pair in ends_of.values()):
        return None
    offsets = {access: first for access, (first, _) in ends_of.items()}
    stride, *others = {second - first for first, second in ends_of.values()}
    lowest, width = min(offsets.values()), max(offsets.values()) - min(offsets.values()) + 1
    least = _least(cursor, draw, game, context)
    if others or stride < 1 or width > _WIDEST or least is None or least * stride + lowest < 0:
        return None
    dealer = Dealer(draw, weights_of(die), context)
    window, dealt = context.fresh(pool.type, pool.name), context.fresh(WHOLE, pool.name)
    card = context.fresh(pool.type.element, pool.name)
    spent = Const(pool.type, (die.faces[0],) * count)  # reading it is an error

    def filled(offset: int) -> If:
        at = infix("+", infix("*", cursor, stride), offset)
        kept = (Op(card.type, "index", (window, whole(n))) for n in range(1, width))
        moved = Assign(window, Op(pool.type, "list", (*kept, card)))
        is_new = Op(BOOLEAN, "and", (infix("<=", dealt, at), infix("<", at, count)))
        return If(is_new, (*dealer.one_more(card), moved, Assign(dealt, infix("+", at, 1))))

    def read(expr: Expr) -> Expr | None:
        if expr not in offsets:
            return None
        assert isinstance(expr, Op)
        at = expr.args[1]
        held = replace(expr, args=(window, infix("-", at, dealt)))
        return Op(expr.type, "if", (infix("<", at, count), held, replace(expr, args=(spent, at))))

    def change(statement: Statement) -> Block | None:
        if statement is draw:
            empty = Assign(window, Const(pool.type, spent.value[:1] * width))
            return *dealer.start, empty, Assign(dealt, whole(0))
        if not (own := items_read(pool, expressions_of(statement))):
            return None
        changed = with_expressions(statement, partial(rewrite, change=read))
        fills = map(filled, range(lowest, max(offsets[access] for access in own) + 1))
        return *fills, with_blocks(changed, partial(edited, change=change))

    changed = edited(game, change)
    return None if is_read(pool, changed) else changed


def roll_in_loops(game: Block, context: Reshaping) -> Block:
    """Dice that one loop alone reads are rolled as it goes, however many they are."""
    for pool in drawn_lists(game).values():
        match changes_to(pool, game):
            case [Draw(roll=roll) as draw] if not (roll.deal or roll.explode):
                game = _rolled_in_loop(game, draw, context)
    return game


def _rolled_in_loop(game: Block, draw: Draw, context: Reshaping) -> Block:
    """The draw stays, for its errors and its length."""
    one = replace(draw.roll, count=None)
    later = outside_loops(following(draw, game))
    loop = next((s for s in later if isinstance(s, For) and s.value == draw.var), None)
    if loop is None or not all(expr.is_constant for expr in one.inputs.values()):
        return game
    if is_read(draw.var, edited(game, lambda s: loop.body if s is loop else None)):
        return game
    passes = Op(list_of(WHOLE), "range", (whole(0), Op(WHOLE, "len", (draw.var,)), whole(1)))
    body = (Draw(loop.var, one, draw.place), *loop.body)
    rolled = For(context.fresh(WHOLE), passes, body, loop.place)
    return edited(game, lambda s: (rolled,) if s is loop else None)
