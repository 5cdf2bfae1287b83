"""What to write instead, for the words that people first try in a question over time."""

import ast
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from oddsmith.errors import InputError
from oddsmith.frontend.statements import Checker

# These take a list, and get a sentence more when they are given anything else.
_OVER_TURNS = {"max": "peak", "min": "trough", "sum": "total", "any": "ever", "all": "always"}
_UNKNOWN = {
    "never": "Write not ever({}).",
    "last": "A question reads the last state, so write just {}.",
    "final": "A question reads the last state, so write just {}.",
    "count": "For the number of turns after which it holds, write total({}).",
}
_NESTED = (
    "a question cannot stand inside another, which reads one game at a time. Combine questions "
    "with arithmetic, as in mean(x * x) - mean(x) ** 2."
)
_BY_TURN = "For the answer after each turn, write by=turn."


@contextmanager
def hinting(
    checker: Checker, question: ast.expr, kinds: Collection[str], has_turns: bool
) -> Iterator[None]:
    """Rewords an error that lies at one of those words."""
    try:
        yield
    except InputError as error:
        for node, hint in _hints(checker, question, kinds, has_turns, error.message):
            if checker.place(node) == error.place:
                raise InputError(hint, error.place) from None
        raise


def _hints(
    checker: Checker, question: ast.expr, kinds: Collection[str], has_turns: bool, message: str
) -> Iterator[tuple[ast.AST, str]]:
    for node in ast.walk(question):
        match node:
            case ast.Call(ast.Name(name)) if name in checker.functions:
                pass
            case ast.Call(ast.Name(name)) if name in kinds:
                inner = (part for child in ast.iter_child_nodes(node) for part in ast.walk(child))
                for part in inner:
                    called = getattr(part.func, "id", "") if isinstance(part, ast.Call) else ""
                    if called in kinds and called not in checker.functions:
                        yield part, _NESTED
            case ast.Call(ast.Name(name), [argument], []) if has_turns:
                written = checker.frame.code.written(argument)[:80]
                if name in _UNKNOWN:
                    yield node, f"unknown function {name!r}. {_UNKNOWN[name].format(written)}"
                elif name in _OVER_TURNS and message.startswith(f"{name} needs a list"):
                    instead = f"{_OVER_TURNS[name]}({written})"
                    yield argument, f"{message} Over the turns, write {instead}."
            case ast.keyword("by", ast.Name(name) as group) if has_turns:
                if not checker.is_known(name):
                    yield group, f"{message} {_BY_TURN}"
