"""Lowers statements."""

from typing import assert_never

from oddsmith.codegen import form as f
from oddsmith.codegen.lower import lists
from oddsmith.codegen.lower.draws import lower_chance, lower_roll
from oddsmith.codegen.lower.expressions import Expressions
from oddsmith.codegen.lower.items import Buffer, Cells, Held, Window, assign
from oddsmith.errors import Place
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Op,
    Require,
    Scope,
    Statement,
    Var,
    assigned_in,
)


def lower_block(e: Expressions, block: Block) -> None:
    for statement in block:
        with e.b.at(_place_of(statement)):
            _statement(e, statement)


def _place_of(statement: Statement) -> Place | None:
    if isinstance(statement, If):
        return statement.value.place if isinstance(statement.value, Op) else None
    return None if isinstance(statement, Scope | Leave) else statement.place


def _statement(e: Expressions, statement: Statement) -> None:
    b = e.b
    match statement:
        case Assign():
            _assignment(e, statement)
        case Draw(var):
            _bind(e, var, lower_roll(e, statement))
        case Chance(var):
            _bind(e, var, lower_chance(e, statement))
        case Choose():
            raise NotImplementedError("a choice is played only as a strategy's look-up")
        case Require(condition):
            b.bail_out(b.negate(e.word(condition)))
        case If(condition, body, otherwise):
            b.branch(
                e.word(condition), lambda: lower_block(e, body), lambda: lower_block(e, otherwise)
            )
        case For():
            _for(e, statement)
        case Loop(body):
            with b.loop(f.TRUE):
                lower_block(e, body)
        case Scope(label, body):
            with b.block() as inner:
                lower_block(e, body)
            b.emit(f.Scope(label, tuple(inner)))
        case Leave(label):
            b.emit(f.Leave(label))
        case _:
            assert_never(statement)


def _bind(e: Expressions, var: Var, drawn: Held) -> None:
    if var.name in e.holders:
        assign(e.b, e.holders[var.name], drawn)
    else:
        e.bound[var.name] = drawn


def _assignment(e: Expressions, statement: Assign) -> None:
    """A list that changes one item or gains one is changed where it is, without a copy."""
    var, value = statement.var, statement.value
    holder = e.holders[var.name]
    if isinstance(holder, Buffer | Cells) and isinstance(value, Op) and value.args[:1] == (var,):
        match value.name, value.args[1:]:
            case "replace", (index, item):
                changed = e.single(item)
                holder.replace(lists.position(e.b, holder, e.value(index)), changed)
                return
            case "concatenate", (Op(name="list", args=(item,)),) if isinstance(holder, Buffer):
                holder.append(e.single(item))
                return
    e.assign(holder, var.type, value)


def _for(e: Expressions, loop: For) -> None:
    items = e.items(loop.value)
    if (
        isinstance(items, Buffer | Cells | Window)
        and loop.value.reads & assigned_in((loop,)).keys()
    ):
        items = lists.copy(e.b, items)
    with items.stepping() as (_, item):
        assign(e.b, e.holders[loop.var.name], item)
        lower_block(e, loop.body)
