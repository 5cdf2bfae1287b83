"""Reads rule text with `ast`, and refuses everything that is not on the allow-list."""

import ast
import keyword
import re
import sys
import unicodedata
import warnings
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate

from oddsmith.errors import InputError, Place, Problems
from oddsmith.limits import Limits

# Every reader of a program recurses over it, a few frames for each level of limits.nesting;
# and limits.digits is what bounds the length of numbers.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))
sys.set_int_max_str_digits(0)

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "-",
    ast.UAdd: "+",
}
_ALLOWED = (
    *OPERATORS,
    *(ast.Module, ast.Expression, ast.FunctionDef, ast.arguments, ast.arg, ast.Return),
    *(ast.Assign, ast.AugAssign, ast.If, ast.For, ast.While, ast.Break, ast.Continue),
    *(ast.Pass, ast.Expr, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare),
    *(ast.Call, ast.keyword, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Name),
    *(ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.Load, ast.Store),
)
_INSTEAD: dict[type[ast.AST], str] = {
    ast.Import: "Nothing needs importing: d(6), chance(p) and the rest are built in.",
    ast.ImportFrom: "Nothing needs importing: d(6), chance(p) and the rest are built in.",
    ast.BitAnd: "Write 'and'.",
    ast.BitOr: "Write 'or'.",
    ast.BitXor: "Write ** for a power, or != for 'exactly one of the two'.",
    ast.Invert: "Write 'not'.",
    ast.LShift: "Write x * 2 ** n.",
    ast.RShift: "Write x // 2 ** n.",
    ast.Is: "Write ==.",
    ast.IsNot: "Write !=.",
    ast.Set: "Write a list, in square brackets.",
    ast.SetComp: "Write len(set(x for ...)) to count different values.",
    ast.Lambda: "Write a def under 'functions'.",
    ast.AnnAssign: "Assign with =, as in x = 0.",
    ast.JoinedStr: 'Leave out the f: notation takes {name} as it is, as in roll("{n}d6").',
}
_NO_COMMAS = "Write numbers without commas, as in 1000, 1_000 or 0.5."
_SPELLINGS = (
    (r"[“”‘’„]", 'Replace the curly quotes with straight ones: "win".'),
    (r"[−–—×÷≤≥≠]", "Write operators in plain characters: - * / <= >= !=."),
    (r"\xa0", "Replace the non-breaking space with a plain one."),
    (r"\b\d+[dD][\dF%][\w!]*", 'Dice notation goes in quotes: roll("{0}").'),
    (r"\d,0\d", _NO_COMMAS),
    (r"(?<![\w.])0+[1-9]", "Leave out the zeros before the number."),
    (r"&&", "Write 'and' for &&."),
    (r"\|\|", "Write 'or' for ||."),
    (r"\+\+|--", "Write += 1 or -= 1."),
    (r"\belse\s+if\b", "Write 'elif'."),
    (r"=>|=<|<>|===", "Comparisons are written >= <= != ==."),
    (r"!(?!=)", "Write 'not' for !."),
    (r"\d%(?!\s*[\w(])", "In rules, write a percentage as a decimal: 0.05 for 5%."),
    (r"^\s*(?:if|elif|while)\b[^:]*?[^=!<>]=(?!=)", "Compare with ==; one = assigns."),
    (r"^\s*(?:if|elif|else|while|for|def)\b[^:]*$", "End the line with a colon."),
)
METHODS = ("get", "count")
_SHORT_NUMBER = 20  # digits; a longer number counts as several operations


@dataclass(frozen=True)
class Code:
    """A piece of rule text, and the line of the file on which it starts."""

    text: str
    file: str = "<text>"
    line: int = 1

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.text)

    @property
    def start(self) -> Place:
        return Place(self.file, self.line, self.lines[0])

    def place(self, node: ast.AST) -> Place:
        if not isinstance(node, ast.expr | ast.stmt | ast.keyword | ast.arg):
            return self.start
        text = self.lines[node.lineno - 1]
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        column = _column(text, node.col_offset)
        stop = len(text) if end is None else _column(text, end)
        return Place(self.file, self.line + node.lineno - 1, text, column, stop - column)


def _column(line: str, offset: int) -> int:
    """The column for an offset of `ast`, which counts UTF-8 bytes."""
    return offset if line.isascii() else bisect_left(_byte_offsets(line), offset)


@lru_cache(maxsize=16)
def _byte_offsets(line: str) -> list[int]:
    return list(accumulate((len(char.encode()) for char in line), initial=0))


def normal_name(name: str) -> str:
    """The name as Python reads it in code."""
    return unicodedata.normalize("NFKC", name)


def bracket_depth_passed(text: str, limits: Limits) -> int:
    """The line on which brackets first nest too deeply, or 0. Cheap enough to precede parsing."""
    depth = 0
    for match in re.finditer(r"[(\[{]|[)\]}]", text):
        depth = depth + 1 if match[0] in "([{" else max(0, depth - 1)
        if depth > limits.nesting:
            return text.count("\n", 0, match.start()) + 1
    return 0


def exact_decimal(text: str, limits: Limits, place: Place | None) -> Fraction:
    mantissa, _, exponent = text.replace("_", "").lower().partition("e")
    limits.check("digits", len(text), place)
    limits.check("digits", len(mantissa) + abs(int(exponent or 0)), place)
    return Fraction(mantissa) * Fraction(10) ** int(exponent or 0)


@lru_cache(maxsize=512)
def parse_block(code: Code, limits: Limits) -> list[ast.stmt]:
    tree = _parse(code, limits, "exec")
    assert isinstance(tree, ast.Module)
    return tree.body


@lru_cache(maxsize=512)
def parse_expression(code: Code, limits: Limits) -> ast.expr:
    tree = _parse(code, limits, "eval")
    assert isinstance(tree, ast.Expression)
    return tree.body


def _parse(code: Code, limits: Limits, mode: str) -> ast.AST:
    limits.check("file_bytes", len(code.text), code.start)
    if line := bracket_depth_passed(code.text, limits):
        raise limits.passed("nesting", Place(code.file, code.line + line - 1))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.text, mode=mode)
    except SyntaxError as error:
        raise _explain(error, code, mode) from None
    except (RecursionError, MemoryError):
        raise limits.passed("nesting", code.start) from None
    except ValueError:
        raise InputError("the rules hold a character that is not text.", code.start) from None
    problems = Problems()
    digits = 0
    pending: list[tuple[ast.AST, ast.AST, int]] = [(tree, tree, 0)]
    while pending:
        node, located, depth = pending.pop()
        located = node if hasattr(node, "lineno") else located
        if depth > limits.nesting:
            raise limits.passed("nesting", code.place(located))
        if (refusal := _refusal(node)) is not None:
            message = f"this is not part of the language. {refusal}"
            problems.add(InputError(message, code.place(located)))
            continue
        if isinstance(node, ast.Constant) and node.value == 0:
            place = code.place(node)
            if re.match(r"\d,00", place.text[max(place.column - 2, 0) : place.column + 2]):
                problems.add(InputError(f"the comma splits this number. {_NO_COMMAS}", place))
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            place = code.place(node)
            literal = place.text[place.column : place.column + place.width]
            node.value = exact_decimal(literal, limits, place)  # type: ignore[assignment]
        if isinstance(node, ast.Constant) and isinstance(node.value, int | Fraction):
            length = max(abs(node.value.numerator), node.value.denominator).bit_length() * 0.3
            digits += int(length)
            if length > _SHORT_NUMBER:
                limits.check("digits", length, code.place(node))
                limits.check("program_size", digits // _SHORT_NUMBER, code.place(node))
        children = list(ast.iter_child_nodes(node))
        pending += [(child, located, depth + 1) for child in reversed(children)]
    problems.raise_any()
    return tree


def _refusal(node: ast.AST) -> str | None:
    """What to write in place of a node that is not allowed."""
    general = "docs/language.md lists what is."
    if not isinstance(node, _ALLOWED):
        return _INSTEAD.get(type(node), general)
    match node:
        case ast.Constant(value=str(text)) if re.search("[\ud800-\udfff]", text):
            return "A label is plain text."
        case ast.Constant(value=value) if not isinstance(value, int | float | str):
            return "Values are numbers, True, False, labels, lists and tables."
        case (
            ast.Name(id=name)
            | ast.arg(arg=name)
            | ast.keyword(arg=str(name))
            | ast.FunctionDef(name)
        ) if keyword.iskeyword(name):
            return f"{name!r} is a word of the language: write it in plain letters."
        case (
            ast.Name("true" | "false", ast.Store())
            | ast.arg("true" | "false")
            | ast.FunctionDef("true" | "false")
        ):
            return "true and false are built in. Choose another name."
        case ast.Tuple(items) if any(isinstance(item, ast.Slice) for item in items):
            return "Take one index or slice at a time, as in rows[0][1:]."
        case ast.Call(keywords=words) if len({word.arg for word in words}) < len(words):
            return "Give each named argument once."
        case ast.Attribute(attr="append"):
            return "Write xs += [item]."
        case ast.Attribute(value=ast.Name(id="random" | "np" | "numpy")):
            return "Draw with d(6), chance(p), pick(weights) or draw(count, deck)."
        case ast.Attribute(attr=name) if name not in METHODS:
            return "The only methods are table.get(key, default) and xs.count(value)."
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            return "A loop has no 'else': set a variable before 'break'."
        case ast.keyword(arg=None) | ast.comprehension(is_async=1):
            return general
        case ast.Dict(keys=keys) if None in keys:
            return general
        case ast.FunctionDef(args=args, decorator_list=decorators) if (
            decorators or args.posonlyargs or args.kwonlyargs or args.vararg or args.kwarg
        ):
            return "A function takes plain arguments, as in def attack(bonus, armour=10)."
    return None


def _explain(error: SyntaxError, code: Code, mode: str) -> InputError:
    number = min(max(error.lineno or 1, 1), len(code.lines))
    text = code.lines[number - 1]
    place = Place(code.file, code.line + number - 1, text, max((error.offset or 1) - 1, 0), 1)
    for pattern, remedy in _SPELLINGS:
        if found := re.search(pattern, text.partition("#")[0]):
            return InputError(f"cannot read this line. {remedy.format(found[0])}", place)
    remedy = "Rules are written as in Python."
    if isinstance(error, IndentationError):
        remedy = "Indent with spaces, and line up the lines of one block."
    elif re.search(r"[^=!<>]=(?!=)", text) and mode == "eval":
        remedy = "Compare with ==; one = assigns."
    return InputError(f"cannot read this line: {error.msg.rstrip('.')}. {remedy}", place)


def unread_names(body: list[ast.stmt]) -> list[ast.Name]:
    """The targets of `=` that the block never reads."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    targets = (target for n in nodes if isinstance(n, ast.Assign) for target in n.targets)
    names = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
    return [name for name in names if name.id not in read]
