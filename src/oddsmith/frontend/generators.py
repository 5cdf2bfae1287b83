"""Python's generators of lists, such as `groupby` and `zip(*rows)`, as loops that count passes.

Each pass works out its item from its number, so no list of lists is ever built.
"""

import ast
from collections.abc import Container
from dataclasses import dataclass

from oddsmith.frontend.pairings import filled

GENERATORS = ("combinations", "groupby", "pairwise", "permutations", "product", "zip")
_DIGITS = "[X[AT // len(X) ** (N - 1 - _j) % len(X)] for _j in range(N)]"
_PLACES = "[AT // len(X) ** _j % len(X) for _j in range(N)]"
_BIT = "AT >> (len(X) - 1 - _j) & 1"
_RUN_END = "min(_j for _j in range(AT + 1, len(X) + 1) if _j == len(X) or X[_j] != X[AT])"
# The numbers of the passes, which of them count, and the item, for the list X and the size N.
_LOOPS = {
    "combinations": (
        "range(2 ** len(X) - 1, -1, -1)",  # Falling bit masks give the parts in Python's order.
        f"sum({_BIT} for _j in range(len(X))) == N",
        f"[X[_j] for _j in range(len(X)) if {_BIT}]",
    ),
    "groupby": ("range(len(X))", "AT == 0 or X[AT] != X[AT - 1]", f"X[AT], X[AT : {_RUN_END}]"),
    "pairwise": ("range(len(X) - 1)", "", "X[AT], X[AT + 1]"),
    "permutations": ("range(len(X) ** N)", f"len(set({_PLACES})) == N", _DIGITS),
    "product": ("range(len(X) ** N)", "", _DIGITS),
    "zip": (
        "range(min([len(_row) for _row in X], default=0))",
        "",
        "[_row[AT] for _row in X]",
    ),
}


class Let(ast.List):
    """The list of one item in `for name in [value]`, which only names the value."""


@dataclass(frozen=True)
class Passes:
    named: list[tuple[ast.Name, ast.expr]]  # the arguments, which are worked out once
    number: ast.Name
    numbers: ast.expr
    tests: list[ast.expr]
    item: ast.expr


def _arguments(call: ast.expr, hidden: Container[str]) -> tuple[str, list[ast.expr]]:
    match call:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("itertools"), name), args, words) if (
            name not in hidden
        ):
            match name, args, words:
                case "zip", [ast.Starred(rows)], []:
                    return name, [rows]
                case "product", [items], [ast.keyword("repeat", size)]:
                    return name, [items, size]
                case ("combinations" | "permutations", [_, _], []) | (
                    "groupby" | "pairwise" | "permutations",
                    [_],
                    [],
                ):
                    return name, args
    return "", []


def passes_of(call: ast.expr, hidden: Container[str]) -> Passes | None:
    """None if it is no such generator. `hidden` has the names of the user's own functions."""
    name, args = _arguments(call, hidden)
    if not name:
        return None

    def target(word: str) -> ast.Name:
        variable = f"_{word}{call.lineno}_{call.col_offset}"
        return ast.copy_location(ast.Name(variable, ast.Store()), call)

    names = {word: filled(target(word).id, call) for word in ("X", "N", "AT")}
    named = [(target("X"), args[0] if name == "zip" else filled("list(A)", call, A=args[0]))]
    if args[1:]:
        named.append((target("N"), args[1]))
    else:
        names["N"] = filled("len(X)", call, **names)
    numbers, test, item = _LOOPS[name]
    tests = [filled(test, call, **names)] if test else []
    return Passes(
        named, target("AT"), filled(numbers, call, **names), tests, filled(item, call, **names)
    )


def _let(target: ast.expr, value: ast.expr) -> ast.comprehension:
    return ast.comprehension(target, ast.copy_location(Let([value], ast.Load()), value), [], 0)


def as_clauses(clause: ast.comprehension, hidden: Container[str]) -> list[ast.comprehension]:
    if (passes := passes_of(clause.iter, hidden)) is None:
        return [clause]
    pairs = [(clause.target, passes.item)]
    if isinstance(clause.target, ast.Tuple | ast.List):
        targets = clause.target.elts
        items = [filled(f"X[{at}]", clause.iter, X=passes.item) for at in range(len(targets))]
        if isinstance(passes.item, ast.Tuple) and len(passes.item.elts) == len(targets):
            items = passes.item.elts
        pairs = [*zip(targets, items, strict=True)]
    last = [_let(*pair) for pair in pairs]
    last[-1].ifs = clause.ifs
    counting = ast.comprehension(passes.number, passes.numbers, passes.tests, 0)
    return [*(_let(*pair) for pair in passes.named), counting, *last]


def as_statements(loop: ast.For, hidden: Container[str]) -> list[ast.stmt]:
    if (passes := passes_of(loop.iter, hidden)) is None:
        return [loop]
    body: list[ast.stmt] = [ast.Assign([loop.target], passes.item), *loop.body]
    for test in passes.tests:
        body = [ast.If(test, body, [])]
    statements: list[ast.stmt] = [ast.Assign([name], value) for name, value in passes.named]
    statements.append(ast.For(passes.number, passes.numbers, body, loop.orelse))
    return [ast.fix_missing_locations(ast.copy_location(one, loop)) for one in statements]
