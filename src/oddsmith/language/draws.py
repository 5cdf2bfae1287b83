"""The built-in functions that draw. Each emits its draw as a statement."""

import ast
from dataclasses import replace

from oddsmith.errors import InputError
from oddsmith.language.builtins import builtin
from oddsmith.language.context import need, need_number, need_whole
from oddsmith.language.dice import Die, fault_of
from oddsmith.language.expressions import ExpressionChecker
from oddsmith.language.notation import Amount, Arithmetic, Notation, Term, parse_notation
from oddsmith.language.program import Chance, Draw, Expr, Roll, Var, whole
from oddsmith.language.syntax import normal_name
from oddsmith.language.types import BOOLEAN, LABEL, WHOLE, Type, list_of

_KEEPING = {"kh": "highest", "kl": "lowest", "dh": "drop_highest", "dl": "drop_lowest"}
_PAST_ANY_FACE = 2**40


def _result(checker: ExpressionChecker, type_: Type) -> Var:
    if not checker.frame.may_draw:
        raise InputError(
            f"{checker.frame.title} cannot draw. Draw in 'setup' or 'turn', and keep the result "
            "in a variable."
        )
    return checker.temporary(type_)


def _emit(checker: ExpressionChecker, node: ast.AST, roll: Roll) -> Var:
    face = WHOLE if roll.faces is None else roll.faces.type.element
    var = _result(checker, face if roll.count is None else list_of(face))
    checker.out.append(Draw(var, roll, checker.place(node)))
    return var


def _weights(weights: Expr) -> Expr:
    if not (weights.type.kind == "list" and weights.type.element.is_whole):
        raise InputError(
            f"weights are whole numbers, and this is {weights.type.describe()}. "
            "For chances of 0.25 and 0.75, write 1 and 3."
        )
    return weights


def _die(checker: ExpressionChecker, node: ast.expr) -> Roll:
    if isinstance(node, ast.Dict):
        faces, weights = checker.pairs(node)
        roll = Roll(faces=faces, weights=_weights(weights))
    elif (die := checker.expression(node)).type.kind == "table":
        weights = checker.op("values", list_of(die.type.element), node, die)
        roll = Roll(faces=checker.listed(node, die, "a die"), weights=_weights(weights))
    elif die.type == LABEL:
        raise InputError(
            'a die is a number of sides, a list or a table. For notation, use roll("2d6").'
        )
    elif die.type.is_single:
        return Roll(sides=need_whole(die, "a die's sides"))
    else:
        roll = Roll(faces=die)
    assert roll.faces is not None
    face = roll.faces.type.element
    need(roll.faces, face.is_whole or face == LABEL, "a die", "faces that are whole or labels")
    return roll


@builtin(1, 1, d="d(6), d([0, 0, 1]) or d({1: 3, 2: 1}); for several, dice(2, 6)")
def _d(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return _emit(checker, node, _die(checker, node.args[0]))


@builtin(1, 1, pick="pick([3, 1])")
def _pick(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    weights = _weights(checker.expression(node.args[0]))
    length = checker.op("len", WHOLE, node, weights)
    indexes = checker.op("range", list_of(WHOLE), node, whole(0), length, whole(1))
    return _emit(checker, node, Roll(faces=indexes, weights=weights))


@builtin(1, 1, chance="chance(0.25)")
def _chance(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    chance = need_number(checker.expression(node.args[0]), name)
    var = _result(checker, BOOLEAN)
    checker.out.append(Chance(var, chance, checker.place(node)))
    return var


@builtin(2, 2, draw='draw(5, deck) or draw(7, {"land": 24, "spell": 36})')
def _draw(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    count = need_whole(checker.expression(node.args[0]), "the number of cards")
    deck = _die(checker, node.args[1])
    if deck.faces is None:
        raise InputError("a deck is a list or a table of copies, such as list(range(52)).")
    if deck.weights is None:
        kinds = checker.op("kinds", deck.faces.type, node, deck.faces)
        deck = Roll(faces=kinds, weights=checker.op("copies", list_of(WHOLE), node, deck.faces))
    return _emit(checker, node, replace(deck, count=count, deal=True))


@builtin(1, 2, dice='dice(3, 6) or dice("7d10!")')
def _dice(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if len(node.args) == 2:
        count = need_whole(checker.expression(node.args[0]), "the number of dice")
        return _emit(checker, node, replace(_die(checker, node.args[1]), count=count))
    term = _notation(checker, node.args[0], name)
    if not isinstance(term, Term):
        raise InputError('dice() takes one term, such as "4d6kh3". For a total, use roll().')
    return _term(checker, node, term)


@builtin(1, 1, roll='roll("4d6kh3+2")')
def _roll(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return _total(checker, node, _notation(checker, node.args[0], name))


def _notation(checker: ExpressionChecker, node: ast.expr, name: str) -> Notation:
    text = checker.expression(node)
    if text.type != LABEL or not text.is_constant:
        raise InputError(
            f'{name}() with one argument takes notation in quotes, such as "2d6" or "{{n}}d6", '
            "or a param that holds it. For a plain die, write d(6) or dice(3, 6)."
        )
    with checker.at(node):
        return parse_notation(checker.value(text), checker.limits)


def _amount(checker: ExpressionChecker, amount: Amount) -> Expr:
    if isinstance(amount, int):
        return whole(amount)
    return need_whole(checker.name(normal_name(amount)), f"{{{amount}}} in notation")


def _total(checker: ExpressionChecker, node: ast.AST, notation: Notation) -> Expr:
    if isinstance(notation, Arithmetic):
        left = _total(checker, node, notation.left)
        right = _total(checker, node, notation.right)
        return checker.arithmetic(notation.operator, node, left, right)
    if not isinstance(notation, Term):
        return _amount(checker, notation)
    var = checker.temporary(WHOLE)
    return checker.each("sum", node, var, _term(checker, node, notation), var)


def _term(checker: ExpressionChecker, node: ast.AST, term: Term) -> Expr:
    count = _amount(checker, term.count)
    roll = Roll(count=count, reroll=term.reroll, explode=term.explode)
    if term.sides is None:
        roll = replace(roll, faces=checker.display(node, [whole(-1), whole(0), whole(1)]))
    else:
        roll = replace(roll, sides=_amount(checker, term.sides))
    if term.reroll:
        threshold = _amount(checker, term.threshold)
        lowest = whole(-_PAST_ANY_FACE) if term.comparison == "<=" else threshold
        highest = whole(_PAST_ANY_FACE) if term.comparison == ">=" else threshold
        roll = replace(roll, lowest=lowest, highest=highest)
    _refuse_endless(term)
    rolled = _emit(checker, node, roll)
    if not term.keep:
        return rolled
    return checker.op(_KEEPING[term.keep], rolled.type, node, rolled, _amount(checker, term.kept))


def _refuse_endless(term: Term) -> None:
    """A die that is written out in full is checked now; one with a {name}, when it is rolled."""
    if isinstance(term.sides, str) or isinstance(term.threshold, str):
        return
    faces = range(-1, 2) if term.sides is None else range(1, min(term.sides, _PAST_ANY_FACE) + 1)
    lowest = -_PAST_ANY_FACE if term.comparison == "<=" else term.threshold
    highest = _PAST_ANY_FACE if term.comparison == ">=" else term.threshold
    die = Die(faces, reroll=term.reroll, rerolled=range(lowest, highest + 1), explode=term.explode)
    if fault := fault_of(die):
        raise InputError(fault)
