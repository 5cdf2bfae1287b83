"""Reads rule text with `ast`, and refuses everything that is not on the allow-list."""

import ast
import keyword
import re
import unicodedata
import warnings
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from oddsmith.caching import cached_property
from oddsmith.errors import InputError, Place, Problems
from oddsmith.frontend.percentages import mark_percentages
from oddsmith.frontend.spellings import respelled
from oddsmith.limits import Limits

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Invert: "~",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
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
    *(
        ast.List,
        ast.Tuple,
        ast.Dict,
        ast.DictComp,
        ast.ListComp,
        ast.GeneratorExp,
        ast.comprehension,
    ),
    *(ast.Load, ast.Store, ast.Set, ast.SetComp, ast.Lambda, ast.Global, ast.Assert),
)
_INSTEAD: dict[type[ast.AST], str] = {
    ast.Import: "Nothing needs importing: d(6), chance(p) and the rest are built in.",
    ast.ImportFrom: "Nothing needs importing: d(6), chance(p) and the rest are built in.",
    ast.Starred: "Take a slice instead, as in rest = xs[1:], and join lists with +.",
    ast.Try: "Test first instead, as in: if key in table.",
    ast.Nonlocal: "For a variable of the game, write 'global'.",
    ast.Yield: "Append each item to a list, and return the list.",
    ast.NamedExpr: "Assign on a line of its own.",
    ast.Match: "A case takes plain values, | and _. For any other, write if and elif.",
    ast.ClassDef: (
        "A class stands at the top level of a block, with no base class. It has __init__ or is a "
        "dataclass, and has only plain methods and properties. Put its constants beside it."
    ),
    ast.Delete: "Delete one item or slice at a time: del xs[i]. A variable cannot be deleted.",
    ast.AnnAssign: "Assign with =, as in x = 0.",
    ast.JoinedStr: 'An f-string takes labels and whole numbers with no format: f"{n} hits".',
}
_WHAT_IS_ALLOWED = (
    "Rules have assignments, if, for, while, break, continue, assert, def and return, on numbers, "
    "labels, lists, sets, tables and records, with arithmetic, comparisons, calls, indexes, slices "
    "and comprehensions."
)
_NO_COMMAS = "Write numbers without commas, as in 1000, 1_000 or 0.5."
_SPELLINGS = (
    (r"[“”‘’„]", 'Replace the curly quotes with straight ones: "win".'),
    (r"[−–—×÷≤≥≠]", "Write operators in plain characters: - * / <= >= !=."),
    (r"\xa0", "Replace the non-breaking space with a plain one."),
    (r"\b\d+[dD][\dF%][\w!]*", 'Dice notation goes in quotes: roll("{0}").'),
    (r"\d,0\d", _NO_COMMAS),
    (r"(?<![\w.])0+[1-9]", "Leave out the zeros before the number."),
    (r"(?<=\w\.)(?:class|def|from|in|pass|yield)\b", 'Python keeps that word: write x["{0}"].'),
    (r"&&", "Write 'and' for &&."),
    (r"\|\|", "Write 'or' for ||."),
    (r"\+\+|--", "Write += 1 or -= 1."),
    (r"\belse\s+if\b", "Write 'elif'."),
    (r"=>|=<|<>|===", "Comparisons are written >= <= != ==."),
    (r"!(?!=)", "Write 'not' for !."),
    (r"(?:[^\W\d]|[)\]])%\s*(?:$|[,:)\]}*/])", "Only a number takes %. Write x / 100."),
    (r"^\s*(?:if|elif|while)\b[^:]*?[^=!<>]=(?!=)", "Compare with ==; one = assigns."),
    (r"^\s*(?:if|elif|else|while|for|def)\b[^:]*$", "End the line with a colon."),
)
MUTATORS = {  # the methods that change a list, with the examples that their errors show
    "append": "xs.append(item)",
    "extend": "xs.extend(ys)",
    "insert": "xs.insert(0, item)",
    "pop": "xs.pop() or xs.pop(0)",
    "remove": "xs.remove(item)",
    "sort": "xs.sort() or xs.sort(key=abs, reverse=True)",
    "reverse": "xs.reverse()",
    "clear": "xs.clear()",
    "shuffle": "shuffle(xs)",
    "add": "seen.add(item)",
    "discard": "seen.discard(item)",
    "update": "seen.update(items)",
    "subtract": "counts.subtract(items)",
}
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

    def written(self, node: ast.expr) -> str:
        """The node as the user wrote it, on one line."""
        place = self.place(node)
        text = place.text[place.column : place.column + place.width]
        if node.end_lineno != node.lineno:
            text = ast.get_source_segment(self.text, node) or ""
        return " ".join(text.split())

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
            text, percentages = (
                mark_percentages(code.lines) if "%" in code.text else (code.text, {})
            )
            tree = respelled(_tree(text, mode))
    except SyntaxError as error:
        raise _explain(error, code, mode) from None
    except (RecursionError, MemoryError):
        raise limits.passed("nesting", code.start) from None
    except ValueError:
        raise InputError("the rules hold a character that is not text.", code.start) from None
    if isinstance(tree, ast.Module):
        tree.body = [node for node in tree.body if not isinstance(node, ast.Pass)]
    problems = Problems()
    digits = 0
    pending: list[tuple[ast.AST, ast.AST, int]] = [(tree, tree, 0)]
    while pending:
        node, located, depth = pending.pop()
        located = node if hasattr(node, "lineno") else located
        if depth > limits.nesting:
            raise limits.passed("nesting", code.place(located))
        if isinstance(node, ast.Constant) and isinstance(node.value, complex):
            _read_percentage(node, code, percentages, limits)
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
        match node:
            case ast.Call(ast.Name()):
                children = [c.value if isinstance(c, ast.Starred) else c for c in children]
        pending += [(child, located, depth + 1) for child in reversed(children)]
    problems.raise_any()
    return tree


def _tree(text: str, mode: str) -> ast.AST:
    """An expression can go on over several lines, as if it were in brackets."""
    try:
        return ast.parse(text, mode=mode)
    except SyntaxError as error:
        if mode != "eval" or "\n" not in text:
            raise
        try:
            return ast.increment_lineno(ast.parse(f"(\n{text}\n)", mode=mode), -1)
        except SyntaxError:
            raise error from None


def _read_percentage(
    node: ast.Constant, code: Code, widths: dict[tuple[int, int], int], limits: Limits
) -> None:
    """Give the node its value, if it stands for a percentage."""
    place = code.place(node)
    if width := widths.get((node.lineno, place.column)):
        number = place.text[place.column : place.column + place.width - 1]
        node.value = exact_decimal(number, limits, place) / 100  # type: ignore[assignment]
        node.end_col_offset = node.col_offset + width


def _refusal(node: ast.AST) -> str | None:
    """What to write instead of a node that is not allowed."""
    if not isinstance(node, _ALLOWED):
        return _INSTEAD.get(type(node), _WHAT_IS_ALLOWED)
    match node:
        case ast.Constant(value=str(text)) if re.search("[\ud800-\udfff]", text):
            return "A label is plain text."
        case ast.Constant(value=value) if not isinstance(
            value, int | float | Fraction | str | None
        ):
            return "Values are numbers, True, False, None, labels, lists, sets, tables and records."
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
        case ast.Attribute(value=ast.Name(id="np" | "numpy")):
            return (
                "Draw with d(6), chance(p), pick(weights), draw(count, deck), uniform(a, b), "
                "normal(mean, sd) and the like, with nothing before their names."
            )
        case ast.Lambda(args) if len(args.args) != 1 or len(list(ast.iter_child_nodes(args))) != 1:
            return "A lambda is a key, with one argument. Else write a def under 'functions'."
        case ast.keyword(arg=None) | ast.comprehension(is_async=1):
            return _WHAT_IS_ALLOWED
        case ast.Dict(keys=keys) if None in keys:
            return _WHAT_IS_ALLOWED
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


def mutated_name(node: ast.AST) -> str | None:
    """The variable whose list this call changes, as `xs.append(v)` does."""
    match node:
        case ast.Call(ast.Attribute(ast.Name(name), method)) if method in MUTATORS:
            return name
    return None


def dealt_name(node: ast.AST) -> str | None:
    """The variable that this call deals from, unless the rules have a `deal` of their own."""
    match node:
        case ast.Call(ast.Name("deal"), [_, ast.Name(name)]):
            return name
    return None


def unread_names(body: list[ast.stmt]) -> list[ast.Name]:
    """The targets of `=` that the block never reads."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    for node in nodes:  # notation reads names in its braces
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "{" in node.value:
            read.update(re.findall(r"\w+", normal_name(node.value)))
    targets = (target for n in nodes if isinstance(n, ast.Assign) for target in n.targets)
    names = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
    return [name for name in names if name.id not in read]
