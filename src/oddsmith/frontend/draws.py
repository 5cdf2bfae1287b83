"""The built-in functions that draw. Each emits its draw as a statement."""

import ast
import operator
import re
from copy import deepcopy
from dataclasses import replace
from functools import partial, reduce

from oddsmith.errors import InputError
from oddsmith.frontend import mappings
from oddsmith.frontend.builtins import builtin
from oddsmith.frontend.context import need_number, need_whole
from oddsmith.frontend.expressions import ExpressionChecker
from oddsmith.frontend.mixed import as_number
from oddsmith.frontend.notation import Amount, Combination, Notation, Term
from oddsmith.frontend.references import opened, part_of
from oddsmith.frontend.referents import NeedsReferencesError
from oddsmith.frontend.syntax import Code, normal_name, parse_expression
from oddsmith.frontend.tables import uniform
from oddsmith.frontend.texts import is_text, of_text
from oddsmith.frontend.varied_notation import roll_notation
from oddsmith.ir.dice import Die, fault_of
from oddsmith.ir.nodes import Chance, Const, Draw, Expr, Op, Roll, Var, whole
from oddsmith.ir.types import BOOLEAN, LABEL, WHOLE, Type, list_of

_KEEPING = {"kh": "highest", "kl": "lowest", "dh": "drop_highest", "dl": "drop_lowest"}
_PLAIN_DIE = re.compile(r"1?[dD][0-9]{1,9}")
_NAMED = re.compile(r"""\{([^\W\d][\w.\[\]'"]*)\}""")
_PAST_ANY_FACE = 2**40


def result_of_draw(checker: ExpressionChecker, type_: Type) -> Var:
    if not checker.frame.may_draw:
        raise InputError(
            f"{checker.frame.title} cannot draw. Draw in 'setup' or 'turn', and keep the result "
            "in a variable."
        )
    return checker.temporary(type_)


def emit_roll(checker: ExpressionChecker, node: ast.AST, roll: Roll) -> Var:
    face = WHOLE if roll.faces is None else roll.faces.type.element
    if not (face.is_whole or face == LABEL):
        error = InputError if face.is_single else NeedsReferencesError
        raise error("these faces are not whole numbers or labels, as this needs.")
    var = result_of_draw(checker, face if roll.count is None else list_of(face))
    checker.out.append(Draw(var, roll, checker.place(node)))
    return var


def shown_as(checker: ExpressionChecker, value: Expr) -> Expr:
    """The value that the last draw stands for, which a replay then shows in its place."""
    draw = checker.out[-1]
    if isinstance(draw, Draw) and value.type.is_single:
        checker.out[-1] = replace(draw, shown=value)
    return value


def weights_of(checker: ExpressionChecker, node: ast.AST, weights: Expr) -> Expr:
    """Whole weights as they are, and fractions scaled to whole numbers."""
    if not (weights.type.kind == "list" and weights.type.element.is_number):
        raise InputError(
            f"weights are a list of numbers, and this is {weights.type.describe()}. "
            "Write whole numbers such as [1, 3], or chances such as [25%, 75%]."
        )
    if weights.type.holds_reals:
        raise InputError(
            "weights are exact, and these are reals. Scale and round them, as in "
            "[round(1e9 * w) for w in weights], or use chance(p) for one of two."
        )
    if weights.type.element.is_whole:
        return weights
    scaled = checker.op("scaled", node, weights)
    if scaled.is_constant and not scaled.params:
        checker.value(scaled)  # a wrong sum is reported even on a path that is rarely taken
    return scaled


def _die(checker: ExpressionChecker, node: ast.expr) -> Roll:
    if isinstance(node, ast.Dict):
        faces, weights = checker.pairs(node)
        roll = Roll(faces=faces, weights=weights_of(checker, node, weights))
    elif mappings.is_mapping(die := checker.expression(node)):
        faces, weights = (part_of(checker, node, die, x) for x in (mappings.KEYS, mappings.VALUES))
        roll = Roll(faces=faces, weights=weights_of(checker, node, weights))
    elif (die := opened(checker, node, die)).type.key is not None:
        if not die.type.element.is_single or die.type.has_role:
            raise InputError(
                "a table as a die has a weight for each face. To draw a key of this one, write "
                "d(list(table)), or d({key: row.weight for key, row in table.items()})."
            )
        weights = checker.op("values", node, uniform(checker, die))
        roll = Roll(
            faces=checker.listed(node, die, "a die"), weights=weights_of(checker, node, weights)
        )
    elif is_text(die):
        if all(_PLAIN_DIE.fullmatch(text) for text in {*checker.possible(node, die)} - {"None"}):
            sides = of_text(checker, node, WHOLE, lambda x: int(x.lower().partition("d")[2]), die)
            return Roll(sides=sides)
        raise InputError(
            'a die is a number of sides, a list or a table. For notation, use roll("2d6").'
        )
    elif die.type.is_single:
        return Roll(sides=need_whole(as_number(checker, node, die), "a die's sides"))
    else:
        roll = Roll(faces=die)
    return roll


@builtin(1, 1, d="d(6), d([0, 0, 1]) or d({1: 3, 2: 1}); for several, dice(2, 6)")
def _d(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return one_of(checker, node, _die(checker, node.args[0]))


def one_of(checker: ExpressionChecker, node: ast.AST, roll: Roll) -> Expr:
    if roll.faces is None or roll.faces.type.element.is_whole or roll.faces.type.element == LABEL:
        return emit_roll(checker, node, roll)
    indexes = checker.op("range", node, whole(0), checker.op("len", node, roll.faces), whole(1))
    at = emit_roll(checker, node, replace(roll, faces=indexes))
    return shown_as(checker, checker.op("index", node, roll.faces, at))


@builtin(1, 1, pick="pick([3, 1])")
def _pick(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    weights = weights_of(checker, node, checker.expression(node.args[0]))
    length = checker.op("len", node, weights)
    indexes = checker.op("range", node, whole(0), length, whole(1))
    return emit_roll(checker, node, Roll(faces=indexes, weights=weights))


@builtin(1, 1, chance="chance(0.25)")
def _chance(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    chance = need_number(checker.number_of(node.args[0]), name)
    var = result_of_draw(checker, BOOLEAN)
    checker.out.append(Chance(var, chance, checker.place(node)))
    return var


@builtin(2, 2, draw='draw(5, deck) or draw(7, {"land": 24, "spell": 36})')
def _draw(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    count = need_whole(checker.number_of(node.args[0]), "the number of cards")
    return draw_from(checker, node, _die(checker, node.args[1]), count)


def draw_from(checker: ExpressionChecker, node: ast.AST, deck: Roll, count: Expr) -> Expr:
    if deck.faces is None:
        raise InputError("a deck is a list or a table of copies, such as list(range(52)).")
    if isinstance(deck.weights, Op) and deck.weights.name == "scaled":
        raise InputError(
            "a deck has a whole number of each card. To draw by chances, with replacement, "
            "write dice(count, table)."
        )
    if deck.weights is None and deck.faces.type.is_flat_list:
        kinds = checker.op("kinds", node, deck.faces)
        deck = Roll(faces=kinds, weights=checker.op("copies", node, deck.faces))
    return emit_roll(checker, node, replace(deck, count=count, deal=True))


@builtin(1, 2, dice='dice(3, 6) or dice("7d10!")')
def _dice(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if len(node.args) == 2:
        count = need_whole(checker.number_of(node.args[0]), "the number of dice")
        return emit_roll(checker, node, replace(_die(checker, node.args[1]), count=count))

    def listed(term: Notation) -> Expr:
        if not isinstance(term, Term):
            raise InputError('dice() takes one term, such as "4d6kh3". For a total, use roll().')
        return _term(checker, node, term)

    text = _notation(checker, node, checker.expression(node.args[0]), name)
    return roll_notation(checker, node.args[0], text, list_of(WHOLE), listed)


@builtin(1, 1, roll='roll("4d6kh3+2")')
def _roll(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    text = checker.expression(node.args[0])
    if text.type == WHOLE:
        if isinstance(node.args[0], ast.Constant):
            checker.warnings[checker.place(node)] = (
                "roll() of a number is that number. For a die with so many sides, write d(...)."
            )
        return text
    total = partial(_total, checker, node)
    return roll_notation(checker, node.args[0], _notation(checker, node, text, name), WHOLE, total)


def _notation(checker: ExpressionChecker, node: ast.AST, text: Expr, name: str) -> Expr:
    """The text, with the label that each name in braces holds, as in f"{damage}+1"."""
    if text.type != LABEL:
        raise InputError(
            f'{name}() with one argument takes notation in quotes, such as "2d6" or "{{n}}d6", '
            "or a name that holds it. For a plain die, write d(6) or dice(3, 6)."
        )
    if not isinstance(text, Const):
        return text
    parts: list[Expr] = []
    for at, piece in enumerate(_NAMED.split(text.value)):
        value = checker.expression(_parsed(checker, node, piece)) if at % 2 else None
        written = Const(LABEL, f"{{{piece}}}" if at % 2 else piece)
        parts.append(value if value is not None and is_text(value) else written)
    if all(isinstance(part, Const) for part in parts):
        return Const(LABEL, "".join(map(checker.value, parts)))
    return reduce(partial(of_text, checker, node, LABEL, operator.add), parts)


def _parsed(checker: ExpressionChecker, node: ast.AST, text: str) -> ast.expr:
    try:
        tree = deepcopy(parse_expression(Code(text), checker.limits))
    except InputError as error:
        raise InputError(f"{{{text}}} in notation: {error.message}") from None
    for part in ast.walk(tree):  # the notation may come from a param, so errors point at the call
        ast.copy_location(part, node)
    return tree


def _amount(checker: ExpressionChecker, node: ast.AST, amount: Amount) -> Expr:
    if isinstance(amount, int):
        return whole(amount)
    what = f"{{{amount}}} in notation"
    if amount.isidentifier() and amount not in ("True", "False"):
        named = ast.copy_location(ast.Name(normal_name(amount), ast.Load()), node)
        return need_whole(checker.number_of(named), what)
    return need_whole(checker.number_of(_parsed(checker, node, amount)), what)


def _total(checker: ExpressionChecker, node: ast.AST, notation: Notation) -> Expr:
    if isinstance(notation, Combination):
        left = _total(checker, node, notation.left)
        right = _total(checker, node, notation.right)
        return checker.arithmetic(notation.operator, node, left, right)
    if not isinstance(notation, Term):
        return _amount(checker, node, notation)
    var = checker.temporary(WHOLE)
    return checker.each("sum", node, var, _term(checker, node, notation), var)


def _term(checker: ExpressionChecker, node: ast.AST, term: Term) -> Expr:
    count = _amount(checker, node, term.count)
    roll = Roll(count=count, reroll=term.reroll, explode=term.explode)
    roll = replace(roll, explodes_once=term.explodes_once)
    if term.sides is None:
        roll = replace(roll, faces=checker.display(node, [whole(-1), whole(0), whole(1)]))
    else:
        roll = replace(roll, sides=_amount(checker, node, term.sides))
    if term.reroll:
        threshold = _amount(checker, node, term.threshold)
        lowest = whole(-_PAST_ANY_FACE) if term.comparison == "<=" else threshold
        highest = whole(_PAST_ANY_FACE) if term.comparison == ">=" else threshold
        roll = replace(roll, lowest=lowest, highest=highest)
    if term.explodes_from is not None:
        roll = replace(roll, explodes_from=_amount(checker, node, term.explodes_from))
    kept = _amount(checker, node, term.kept)
    _refuse_endless(term)
    rolled = emit_roll(checker, node, roll)
    if not term.keep:
        return rolled
    return checker.op(_KEEPING[term.keep], node, rolled, kept)


def _refuse_endless(term: Term) -> None:
    """A die that is written out in full is checked now; one with braces, when it is rolled."""
    if isinstance(term.sides, str) or isinstance(term.threshold, str):
        return
    if isinstance(term.explodes_from, str):
        return
    faces = range(-1, 2) if term.sides is None else range(1, min(term.sides, _PAST_ANY_FACE) + 1)
    lowest = -_PAST_ANY_FACE if term.comparison == "<=" else term.threshold
    highest = _PAST_ANY_FACE if term.comparison == ">=" else term.threshold
    die = Die(faces, reroll=term.reroll, rerolled=range(lowest, highest + 1), explode=term.explode)
    die = replace(die, explodes_from=term.explodes_from, explodes_once=term.explodes_once)
    if fault := fault_of(die):
        raise InputError(fault)
