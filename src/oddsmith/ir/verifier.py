"""Checks that a `Program` is well formed, so that a back end can rely on it.

A failure here is a fault in the front end or in a pass, never in a user's rules.
"""

from collections.abc import Iterable
from operator import is_
from typing import assert_never

from oddsmith.ir.nodes import (
    GATHERS,
    TURNS,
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
    Scope,
    Statement,
    Var,
)
from oddsmith.ir.operations import OPERATIONS
from oddsmith.ir.passes.widening import widened_operands
from oddsmith.ir.printer import format_type
from oddsmith.ir.reals import CONTINUOUS_LAWS
from oddsmith.ir.signatures import promoted
from oddsmith.ir.types import (
    BOOLEAN,
    LABEL,
    REAL,
    UNKNOWN,
    WHOLE,
    Type,
    as_real_type,
    join,
    list_of,
    type_of,
)


class MalformedProgramError(Exception):
    """The front end or a pass has made a program that breaks a rule of the IR."""


def verify(program: Program) -> None:
    verifier = _Verifier([TURNS], ())
    verifier.block(program.setup)
    for part in program.state:
        name, type_ = part.var.name, part.var.type
        verifier.expression(part.var)
        _ensure(type_.is_single or type_.is_flat_list, f"the state cannot hold {name}")
        _ensure((part.length is None) == type_.is_single, f"{name} has the wrong kind of length")
    verifier = _Verifier([TURNS, *(part.var for part in program.state)], ())
    if program.repeat is not None:
        _ensure(verifier.expression(program.repeat).is_whole, "'repeat' is not whole")
        _ensure(program.repeat.is_constant, "'repeat' is not constant")
    if program.until is not None:
        verifier.condition(program.until)
    has_end = program.repeat is not None or program.until is not None
    _ensure(has_end == (program.turn is not None), "a turn and an end must come together")
    verifier.block(program.turn or ())


def verify_block(block: Block, inputs: Iterable[Var] = (), labels: Iterable[int] = ()) -> None:
    """Check a block that may read `inputs` and leave to `labels`, such as the output of a pass."""
    _Verifier(inputs, labels).block(block)


def _ensure(holds: bool, fault: str) -> None:
    if not holds:
        raise MalformedProgramError(fault)


def _ensure_fits(found: Type, declared: Type, what: str) -> None:
    is_left_exact = declared.holds_reals and as_real_type(found) != found
    if join(found, declared) != declared or is_left_exact:
        raise MalformedProgramError(
            f"{what} is declared {format_type(declared)} but gives {format_type(found)}"
        )


class _Verifier:
    """Goes through statements in the order written, with the variables assigned so far."""

    def __init__(self, inputs: Iterable[Var], labels: Iterable[int]) -> None:
        self.types = {var.name: var.type for var in inputs}
        self.labels = list(labels)

    def block(self, block: Block) -> None:
        for statement in block:
            self.statement(statement)

    def statement(self, statement: Statement) -> None:
        match statement:
            case Assign(var, value):
                self.assign(var, self.expression(value))
            case Draw(var):
                self.assign(var, self.drawn(statement))
            case Chance(var, value):
                _ensure(self.expression(value).is_number, "a chance is not a number")
                self.assign(var, BOOLEAN)
            case Choose(var, options, side, _, sees):
                self.element(options)
                _ensure(self.expression(side).is_whole, "a choice's side is not whole")
                for seen in sees:
                    self.expression(seen)
                self.assign(var, WHOLE)
            case Require(value):
                self.condition(value)
            case If(value, body, otherwise):
                self.condition(value)
                self.block(body)
                self.block(otherwise)
            case For(var, value, body):
                self.assign(var, self.element(value))
                self.block(body)
            case Loop(body):
                self.block(body)
            case Scope(label, body):
                _ensure(label not in self.labels, f"scope {label} is inside itself")
                self.labels.append(label)
                self.block(body)
                self.labels.pop()
            case Leave(label):
                _ensure(label in self.labels, f"leave {label} is outside its scope")
            case _:
                assert_never(statement)

    def assign(self, var: Var, type_: Type) -> None:
        _ensure(self.types.setdefault(var.name, var.type) == var.type, f"{var.name} has two types")
        _ensure_fits(type_, var.type, var.name)

    def condition(self, expr: Expr) -> None:
        _ensure(self.expression(expr) == BOOLEAN, "a condition is not a boolean")

    def element(self, items: Expr) -> Type:
        _ensure(self.expression(items).kind == "list", "a loop or a die is not given a list")
        return items.type.element

    def drawn(self, draw: Draw) -> Type:
        roll = draw.roll
        if roll.law:
            types = list(map(self.expression, roll.inputs.values()))
            _ensure(all(type_.is_number for type_ in types), "a law's input is not a number")
            _ensure(roll.count is None, "a law is drawn more than once")
            return REAL if roll.law in CONTINUOUS_LAWS else WHOLE
        for name, part in roll.inputs.items():
            if name != "faces":
                type_ = self.element(part) if name == "weights" else self.expression(part)
                _ensure(type_.is_whole, f"a roll's input {name!r} is not whole")
        _ensure((roll.sides is None) != (roll.faces is None), "a die needs sides or else faces")
        _ensure(not roll.deal or roll.weights is not None, "a deal has no weights")
        _ensure(not roll.reroll or None not in (roll.lowest, roll.highest), "a reroll lacks bounds")
        is_known = roll.reroll in ("", "ro", "rr") and roll.explode in ("", "!", "!!")
        _ensure(is_known, "a roll has an unknown modifier")
        face = WHOLE if roll.faces is None else self.element(roll.faces)
        _ensure(face.is_whole or face == LABEL, "a die's faces are not whole numbers or labels")
        return face if roll.count is None else list_of(face)

    def expression(self, expr: Expr) -> Type:
        match expr:
            case Const():
                _ensure_fits(type_of(expr.value), expr.type, "a constant")
            case Param():
                pass
            case Var(type_, name):
                _ensure(name in self.types, f"{name} is read before it is assigned")
                _ensure(self.types[name] == type_, f"{name} has two types")
            case Op():
                _ensure_fits(self.operation(expr), expr.type, repr(expr.name))
            case Each():
                _ensure_fits(self.gathered(expr), expr.type, repr(expr.gather))
            case _:
                assert_never(expr)
        return expr.type

    def operation(self, op: Op) -> Type:
        _ensure(op.name in OPERATIONS, f"{op.name!r} is not in the registry of operations")
        signature = OPERATIONS[op.name].signature
        types = [self.expression(arg) for arg in op.args]
        if (result := signature.result_for(types)) is None:
            given = ", ".join(map(format_type, types))
            raise MalformedProgramError(f"{op.name!r} takes {signature}, not ({given})")
        is_widened = all(map(is_, widened_operands(op.name, op.args), op.args))
        _ensure(is_widened, f"{op.name!r} mixes reals with exact numbers")
        return result

    def gathered(self, each: Each) -> Type:
        _ensure(each.gather in GATHERS, f"{each.gather!r} does not gather items")
        _ensure(bool(each.clauses), "a comprehension has no 'for'")
        bound = [clause.var.name for clause in each.clauses]
        shadowed = {name: self.types.pop(name) for name in bound if name in self.types}
        for clause in each.clauses:
            self.assign(clause.var, self.element(clause.items))
            self.condition(clause.condition)
        item = self.expression(each.item)
        for name in bound:
            del self.types[name]
        self.types |= shadowed
        if each.gather == "list":
            return list_of(item)
        _ensure(item.is_single, f"{each.gather!r} is not given single values")
        if each.gather in ("min", "max"):
            return item
        _ensure(item.is_number, f"{each.gather!r} is not given numbers")
        return (promoted(item) or UNKNOWN) if each.gather == "sum" else BOOLEAN
