"""Finds the lists whose order cannot change the distribution of anything that is asked."""

from oddsmith.ir.nodes import (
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
    can_leave,
    expressions_of,
    walk,
)
from oddsmith.ir.operations import RANKINGS
from oddsmith.ir.passes.editing import (
    Reshaping,
    changes_to,
    is_var,
    live_after,
    live_on_entry,
    operands,
)

_IGNORING_ORDER = (*RANKINGS, "len", "distinct", "matches")
_KEEPING_ITEMS = ("concatenate", "repeat", "if")
_COMMUTING = (("+", "-"), ("max",), ("min",), ("concatenate",))


def unordered_lists(game: Block, context: Reshaping) -> set[str]:
    """Starts from all lists, and strikes out those read in order until no more are."""
    statements = list(walk(game))
    free = {name for name, var in assigned_in(game).items() if var.type.is_flat_list}
    loops = [s for s in statements if isinstance(s, For) and s.value.reads & free]
    appends = {id(loop): appended_by(loop, game, context) for loop in loops}

    def visit(expr: Expr, is_free: bool) -> None:
        """`is_free` says that the order of the expression's own value does not matter."""
        if not expr.reads & free:
            return
        if isinstance(expr, Var) and not is_free:
            free.remove(expr.name)
        elif isinstance(expr, Op):
            is_free = expr.name in _IGNORING_ORDER or (is_free and expr.name in _KEEPING_ITEMS)
            for arg in expr.args:
                visit(arg, is_free and arg.type.is_flat_list)
        elif isinstance(expr, Each):
            if expr.gather in ("any", "all"):  # These stop early, perhaps before an error.
                is_free = all(map(context.is_total, expr.parts[1:]))
            for clause in expr.clauses:
                visit(clause.items, is_free or expr.gather in ("sum", "min", "max"))
                visit(clause.condition, False)
            visit(expr.item, False)

    before = None
    while before != free:
        before = set(free)
        for statement in statements:
            if isinstance(statement, Assign):
                visit(statement.value, statement.var.name in free)
            elif isinstance(statement, For):
                lists = appends.get(id(statement))
                visit(statement.value, lists is not None and lists <= free)
            else:
                faces = _plain_faces(statement)
                for expr in expressions_of(statement):
                    visit(expr, expr is faces)
    return free


def _plain_faces(statement: Statement) -> Expr | None:
    """The faces of a draw that is as likely to give one as another."""
    if not isinstance(statement, Draw):
        return None
    roll = statement.roll
    return None if roll.weights or roll.reroll or roll.explode else roll.faces


def appended_by(loop: For, game: Block, context: Reshaping) -> set[str] | None:
    """The lists that the loop extends, if the order of its passes affects nothing but their order.

    That holds if each variable that it assigns either lasts for one pass or only accumulates.
    """
    if can_leave(loop.body):
        return None
    lasting = live_after(loop, game)
    lasting |= live_on_entry(loop.body) - {loop.var.name}
    kept = [var for name, var in assigned_in((loop,)).items() if name in lasting]
    if not all(_only_accumulates(var, loop) for var in kept):
        return None
    return {var.name for var in kept if not var.type.is_single}


def _only_accumulates(var: Var, loop: For) -> bool:
    changes = changes_to(var, (loop,))
    others = (s for s in walk(loop.body) if not any(s is change for change in changes))
    if any(var.name in expr.reads for s in others for expr in expressions_of(s)):
        return False

    def accumulates(change: Statement, names: tuple[str, ...]) -> bool:
        args = operands(change.value, *names) if isinstance(change, Assign) else ()
        return bool(args) and is_var(args[0], var) and var.name not in args[1].reads

    return any(all(accumulates(change, names) for change in changes) for names in _COMMUTING)
