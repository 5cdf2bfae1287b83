"""Prints a `Program` for people to read, as `oddsmith check --ir` does.

`$name` is a param and `#1` a temporary. Each assignment shows its variable's type.
"""

import json
from collections.abc import Iterator
from typing import assert_never

from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Chance,
    Choose,
    Const,
    Draw,
    Each,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Param,
    Program,
    Require,
    Roll,
    Scope,
    Statement,
    Var,
)
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.types import LABEL, Type


def format_program(program: Program) -> str:
    lines = ["state:"]
    for part in program.state:
        length = "" if part.length is None else f" of length {part.length}"
        lines.append(f"  {_declared(part.var)}{length}")
    lines += ["setup:", *_indented(program.setup)]
    if program.turn is not None:
        lines += ["turn:", *_indented(program.turn)]
    for name, expr in (("repeat", program.repeat), ("until", program.until)):
        if expr is not None:
            lines.append(f"{name}: {format_expression(expr)}")
    return "\n".join(lines)


def format_type(type_: Type) -> str:
    parts = [format_type(part) for part in (type_.key, type_.item) if part]
    return f"{type_.kind}[{', '.join(parts)}]" if parts else type_.kind


def format_expression(expr: Expr) -> str:
    match expr:
        case Const():
            return _quoted(expr.value) if expr.type == LABEL else str(expr.value)
        case Param():
            return f"${expr.name}"
        case Var():
            return expr.name
        case Op():
            if expr.name in OPERATIONS and (spelling := OPERATIONS[expr.name].spelling):
                operands = list(map(_operand, expr.args))
                return spelling.format(*operands, all=", ".join(operands))
            return f"{expr.name}({', '.join(map(format_expression, expr.args))})"
        case Each():
            text = format_expression(expr.item)
            for clause in expr.clauses:
                text += f" for {clause.var.name} in {_operand(clause.items)}"
                text += "" if clause.condition == TRUE else f" if {_operand(clause.condition)}"
            return f"{expr.gather}({text})"
        case _:
            assert_never(expr)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _operand(expr: Expr) -> str:
    """In brackets if it is spelled with spaces, as `a + b` is."""
    text = format_expression(expr)
    operation = OPERATIONS.get(expr.name) if isinstance(expr, Op) else None
    return f"({text})" if operation and " " in operation.spelling else text


def _declared(var: Var) -> str:
    return f"{var.name}: {format_type(var.type)}"


def _roll(roll: Roll) -> str:
    parts = [f"{name}={format_expression(expr)}" for name, expr in roll.inputs.items()]
    modifiers = {"reroll": roll.reroll, "explode": roll.explode}
    parts += [f"{name}={_quoted(how)}" for name, how in modifiers.items() if how]
    parts += ["explodes_once"] * roll.explodes_once
    return f"{roll.law or ('deal' if roll.deal else 'roll')}({', '.join(parts)})"


def _indented(block: Block) -> list[str]:
    return [f"  {line}" for statement in block for line in _lines(statement)] or ["  pass"]


def _lines(statement: Statement) -> Iterator[str]:
    match statement:
        case Assign(var, value):
            yield f"{_declared(var)} = {format_expression(value)}"
        case Draw(var, roll):
            yield f"{_declared(var)} ~ {_roll(roll)}"
        case Chance(var, value):
            yield f"{_declared(var)} ~ chance({format_expression(value)})"
        case Choose(var, options, side, site, sees):
            parts = [format_expression(options), f"side={format_expression(side)}", f"site={site}"]
            parts += [f"sees=[{', '.join(map(format_expression, sees))}]"] if sees else []
            yield f"{_declared(var)} = index of choose({', '.join(parts)})"
        case Require(value, message):
            yield f"require {format_expression(value)}, {_quoted(message)}"
        case If(value, body, otherwise):
            yield from (f"if {format_expression(value)}:", *_indented(body))
            if otherwise:
                yield from ("else:", *_indented(otherwise))
        case For(var, value, body):
            yield from (f"for {var.name} in {format_expression(value)}:", *_indented(body))
        case Loop(body):
            yield from ("loop:", *_indented(body))
        case Scope(label, body):
            yield from (f"scope {label}:", *_indented(body))
        case Leave(label):
            yield f"leave {label}"
        case _:
            assert_never(statement)
