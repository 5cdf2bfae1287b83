"""Warns of operators that are valid Python, but seldom mean what their writer thinks."""

import ast
import re

from oddsmith.errors import InputError
from oddsmith.frontend.context import Context
from oddsmith.ir.nodes import Expr, whole
from oddsmith.ir.types import REAL

_FIRST_TURN = "'turn' is 1 in the first turn, while 'turns', the number finished, is 0."


def warn_of_pitfalls(checker: Context, node: ast.BinOp | ast.Compare) -> None:
    if message := _pitfall(checker, node):
        checker.warnings[checker.place(node)] = message


def infinity(checker: Context, node: ast.AST, sign: int = 1) -> Expr:
    """A whole number, so that the least or the greatest found so far stays exact."""
    checker.warnings[checker.place(node)] = (
        "the language has no infinity, so this is 10 ** 15. That serves to start a search for the "
        "least or the greatest. Write 10 ** 15 to say so."
    )
    return whole(sign * 10**15)


def warn_of_turn_as_index(checker: Context, node: ast.Subscript, items: Expr) -> None:
    match node.slice:
        case ast.Name("turn") | ast.BinOp(ast.Name("turn"), ast.Mod()):
            if items.type.kind == "list" and _is_the_turn(checker):
                message = f"{_FIRST_TURN} For an index that starts at 0, write 'turns'."
                checker.warnings[checker.place(node)] = message


def _is_the_turn(checker: Context) -> bool:
    """Whether `turn` is the number of the turn being played, and not a name of the user's."""
    frame = checker.frame
    is_own = any("turn" in names for names in (frame.names, frame.dormant, checker.params))
    return not is_own and (frame.game or frame).title == "'turn'"


def warn_of_real_equality(checker: Context, node: ast.AST, relation: str, *sides: Expr) -> None:
    """A test for 0 is left alone: `max(0, x)` and a value that was never changed do give 0."""
    if relation in ("==", "!=") and any(x.type == REAL for x in sides) and whole(0) not in sides:
        checker.warnings[checker.place(node)] = (
            f"{relation} compares reals, which are rounded, and equal only if every bit is. "
            "Use < or >=, or allow a margin: abs(a - b) < 1e-9."
        )


def _pitfall(checker: Context, node: ast.BinOp | ast.Compare) -> str | None:
    def written(part: ast.expr) -> tuple[str, str]:
        """The text of the part, and the rest of its line."""
        place = checker.place(part)
        end = place.column + place.width
        return place.text[place.column : end], place.text[end:]

    match node:
        case ast.Compare(ast.Name("turn"), _, [ast.Constant(0)]) if _is_the_turn(checker):
            raise InputError(f"{_FIRST_TURN} Compare it with 1, or write 'turns'.")
        case ast.BinOp(left, ast.Mod(), ast.UnaryOp()):
            text, rest = written(left)
            number = re.search(r"(?<![\w.])[\d.]+$", text)
            if number and re.match(r"%\s*[-+]", rest):
                return (
                    f"this % has a right operand, so it gives a remainder. For a percentage write "
                    f"({number[0]}%), in brackets; for a remainder, put a space before the %."
                )
        case ast.BinOp(left, ast.BitXor(), right):
            if written(left)[0] in ("2", "10") or written(right)[0] in ("2", "3"):
                return (
                    "^ is the exclusive or of bits. For a power write **; for bits, write the "
                    "number in binary, as in 0b10."
                )
        case ast.Compare(comparators=[ast.BinOp(op=ast.BitAnd() | ast.BitOr()) as middle, _, *_]):
            if not written(middle)[1].lstrip().startswith(")"):
                return "& and | are worked out before the comparisons. Write 'and' or 'or'."
    return None
