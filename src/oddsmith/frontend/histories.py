"""ever, always, first, peak, trough and total: values that a question takes from a whole walk."""

import ast
from dataclasses import replace
from typing import Literal

from oddsmith.errors import InputError
from oddsmith.frontend.context import need_number, need_whole
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.ir.nodes import TURNS, Const, Expr, Op, Var, subexpressions, whole
from oddsmith.ir.passes.histories import History
from oddsmith.ir.passes.widening import widened_to
from oddsmith.ir.types import BOOLEAN, LABEL, WHOLE

HISTORIES = {
    "ever": "ever(step >= 60)",
    "always": "always(step > 0)",
    "first": "first(step >= 60)",
    "peak": "peak(step)",
    "trough": "trough(step)",
    "total": "total(step)",
}
_FAR = 2**61  # within the 62 bits of a constant in a kernel


def check_history(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    """An expression of hidden variables, which are added to `checker.histories`."""
    if not checker.frame.walk_names:
        raise InputError(
            f"{name}(...) looks back over a game, so only a question can use it. In the rules, "
            "keep a variable: give it a value in 'setup', and update it in 'turn'."
        )
    if len(node.args) != 1 or node.keywords:
        raise InputError(f"{name} cannot take these arguments. Write it as in {HISTORIES[name]}.")
    frame = checker.frame
    if "turn" not in checker.params:  # The user's own name wins.
        frame = replace(frame, names={"turn": TURNS} | frame.names)
    with checker.inside(frame):
        return _history(checker, node, name)


def _history(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    (argument,) = node.args
    if name in ("ever", "always", "first"):
        holds = checker.condition(argument)
        is_of_turn = holds.reads & checker.kept.keys()  # so it has no value after 'setup'
        begins = Const(BOOLEAN, name == "always") if is_of_turn else holds
        history = History(Var(BOOLEAN, ""), begins, "and" if name == "always" else "or", holds)
        held = _hidden(checker, node, history)
        return _first(checker, node, held) if name == "first" else held
    value = checker.expression(argument)
    if value.type.kind == "list":
        instead = {"peak": "max", "trough": "min", "total": "sum"}[name]
        raise InputError(
            f"{name} follows one number over the turns. For a list, write {instead}(...)."
        )
    need_number(value, name)
    if name == "total":
        type_ = checker.op("+", node, whole(0), value).type
        start = widened_to(type_, whole(0))
        return _hidden(checker, node, History(Var(type_, ""), start, "+", value))
    if (
        value.reads & checker.kept.keys()
    ):  # It is None after 'setup', so its first value is a turn's.
        need_whole(value, name)
        op: Literal["max", "min"] = "max" if name == "peak" else "min"
        far = whole(-_FAR if name == "peak" else _FAR)
        held = _hidden(checker, node, History(Var(WHOLE, ""), far, op, value))
        return checker.op(op, node, held, value)  # which fails in a game of no turns
    if name == "peak":
        return _hidden(checker, node, History(Var(value.type, ""), value, "max", value))
    return _hidden(checker, node, History(Var(value.type, ""), value, "min", value))


def _first(checker: ExpressionChecker, node: ast.Call, held: Var) -> Expr:
    """It counts the turns that begin before the condition has held."""
    waits = History(Var(WHOLE, ""), whole(0), "+", checker.op("not", node, held), is_before=True)
    condition = Const(LABEL, checker.frame.code.written(node.args[0]))
    return checker.op("first_turn", node, _hidden(checker, node, waits), held, condition)


def _hidden(checker: ExpressionChecker, node: ast.Call, history: History) -> Var:
    """Names the history's variable. Questions that ask for the same history share it."""
    known = checker.histories
    if any(isinstance(p, Op) and p.name == "first_turn" for p in subexpressions(history.value)):
        raise InputError(
            "first(...) has no value until its condition holds, so it cannot be followed over the "
            "turns. Use ever(...) inside, or total(not ever(...)) for the turns of waiting."
        )
    if history not in known:
        if history.value.reads - checker.frame.walk_names - {h.var.name for h in known.values()}:
            raise InputError(
                "this cannot read the variable of a comprehension around it. "
                "Write it once for each item."
            )
        var = Var(history.var.type, f"history.{len(known) + 1}")
        known[history] = replace(history, var=var, place=checker.place(node))
    return known[history].var
