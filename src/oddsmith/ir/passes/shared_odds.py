"""Finds runs of statements whose odds are the same in most states.

A round of Risk rolls five dice, but its losses depend only on how many dice each side has. So its
odds are worked out six times, and a state has three ways on in place of 441.
"""

from dataclasses import dataclass

from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Draw,
    Expr,
    For,
    Loop,
    Op,
    Var,
    assigned_in,
    can_leave,
    rewrite,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.draws import cannot_fail
from oddsmith.ir.passes.increments import find_increments
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.passes.slicing import live_before, reads_of
from oddsmith.ir.types import WHOLE

_FEW = 12  # a cap or a modulus up to this leaves few values
_MOST_INPUTS = 4  # so there are at most some thousands of cases


@dataclass(frozen=True)
class SharedOdds:
    length: int  # how many statements it stands for
    inputs: dict[Expr, Var]  # all that `block` reads
    block: Block
    after: Block  # adds the block's results to the variables that the statements only added to


def shared_odds(
    block: Block, game: Block, wanted: frozenset[str], pools: Pools, prefix: str
) -> SharedOdds | None:
    """For the statements up to the first that can jump out, or else for the first statement."""
    straight = next((at for at in range(len(block)) if can_leave(block[at : at + 1])), len(block))
    for length in dict.fromkeys((straight, min(straight, 1))):
        if _draws_in(block[:length]) > 1 and (
            found := _shared(block[:length], game, wanted, pools, prefix)
        ):
            return found
    return None


def _draws_in(block: Block) -> int:
    """A draw in a loop counts as several."""
    statements = list(walk(block))
    loops = (_draws_in(s.body) for s in statements if isinstance(s, For | Loop))
    return sum(isinstance(s, Draw | Chance) for s in statements) + any(loops)


def _shared(
    run: Block, game: Block, wanted: frozenset[str], pools: Pools, prefix: str
) -> SharedOdds | None:
    pooled = frozenset().union(*pools.reads.values())
    found = find_increments(run, pooled, prefix)
    inputs, changed = dict(found.inputs), assigned_in(run)
    steady = reads_of(walk(run)) - changed.keys() - pools.summaries.keys()
    body = _hoisted(found.body, frozenset(steady), inputs, prefix)
    # A variable that the run may leave as it was counts as read, if anything else can read it.
    inside = {id(statement) for statement in walk(run)}
    seen = wanted | pooled | reads_of(s for s in walk(game) if id(s) not in inside)
    read = live_before(body, seen.intersection(changed), {}, pools.reads)
    if read - found.names - {var.name for var in inputs.values()} or len(inputs) > _MOST_INPUTS:
        return None
    if not all(cannot_fail(expr) and _is_few(expr) for expr in inputs):
        return None
    starts = [Assign(changed[name], whole(0)) for name in sorted(found.names)]
    sums = {changed[name]: Var(WHOLE, f"{prefix}{name}") for name in sorted(found.names)}
    block = _renamed((*starts, *body), sums)
    places = {
        s.var: s.value.place for s in walk(run) if isinstance(s, Assign) and isinstance(s.value, Op)
    }
    after = [Assign(var, Op(WHOLE, "+", (var, added), places[var])) for var, added in sums.items()]
    return SharedOdds(len(run), inputs, block, tuple(after))


def _hoisted(block: Block, steady: frozenset[str], inputs: dict[Expr, Var], prefix: str) -> Block:
    """The block with an input in place of each expression that reads only `steady` variables."""

    def hoist(expr: Expr) -> Expr | None:
        if expr.reads and expr.reads <= steady and _is_few(expr):
            return inputs.setdefault(expr, Var(expr.type, f"{prefix}{len(inputs)}"))
        return None

    changed = (with_expressions(s, lambda expr: rewrite(expr, hoist)) for s in block)
    return tuple(with_blocks(s, lambda b: _hoisted(b, steady, inputs, prefix)) for s in changed)


def _renamed(block: Block, names: dict[Var, Var]) -> Block:
    def rename(expr: Expr) -> Expr | None:
        return names.get(expr) if isinstance(expr, Var) else None

    done = []
    for statement in block:
        if isinstance(statement, Assign) and statement.var in names:
            statement = Assign(names[statement.var], statement.value, statement.place)
        statement = with_expressions(statement, lambda expr: rewrite(expr, rename))
        done.append(with_blocks(statement, lambda inner: _renamed(inner, names)))
    return tuple(done)


def _is_few(expr: Expr) -> bool:
    """Whether the expression is likely to take few values. A wrong guess costs only time."""
    if expr.is_constant or expr.type.kind in ("boolean", "label"):
        return True
    if not isinstance(expr, Op):
        return False
    is_small = [
        arg.is_constant and getattr(arg, "value", 0) in range(_FEW + 1) for arg in expr.args
    ]
    if expr.name in ("min", "%"):
        return any(is_small) if expr.name == "min" else is_small[1]
    return expr.name in ("if", "max", "+", "-", "*") and all(map(_is_few, expr.args))
