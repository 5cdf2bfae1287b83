"""Writes out each pass of a loop that makes records, so that each has variables of its own."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from itertools import count
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.allocation import contained
from oddsmith.frontend.context import FollowOnError
from oddsmith.frontend.effects import count_bindings
from oddsmith.frontend.iteration import (
    Part,
    Source,
    Stream,
    as_one_value,
    check_stream,
    item_of,
    matched,
    parts_of,
)
from oddsmith.ir.nodes import Expr, Op, whole
from oddsmith.ir.passes.lengths import fixed_length, fixed_lengths

if TYPE_CHECKING:
    from oddsmith.frontend.statements import Checker

_Pass = list[tuple[ast.expr, Expr]]  # each target, with its value


def _passes(checker: "Checker", target: ast.expr, items: ast.expr) -> Iterator[_Pass] | None:
    """None if the params do not fix their number."""
    with checker.capture() as before:
        stream = check_stream(checker, items)
        sources = [part for part in parts_of(stream) if isinstance(part, Source)]
        held = {part: checker.held(items, part.items) for part in sources}
    known = fixed_lengths((*checker.out, *before), checker.value_if_defined)
    lengths = [fixed_length(each, checker.value_if_defined, known) for each in held.values()]
    if None in lengths:
        return None
    checker.out += before

    def item(at: int, part: Part) -> Expr:
        part = Source(items, held[part], part.is_reversed) if isinstance(part, Source) else part
        return item_of(checker, items, part, whole(at))

    def value(at: int, taken: Stream) -> Expr:
        return as_one_value(checker, items, taken, partial(item, at))

    passes = range(min(length or 0 for length in lengths))
    return ([(t, value(at, taken)) for t, taken in matched(target, stream)] for at in passes)


def _names(checker: "Checker", pairs: _Pass) -> dict[str, Expr]:
    names: dict[str, Expr] = {}
    for target, value in pairs:
        if isinstance(target, ast.Tuple | ast.List):
            items = [checker.index(target, value, whole(at)) for at in range(len(target.elts))]
            names |= _names(checker, list(zip(target.elts, items, strict=True)))
        elif isinstance(target, ast.Name):
            names[target.id] = checker.held(target, value)
        else:
            raise InputError("write a name after 'for'.")
    return names


@contextmanager
def _unrolling(checker: "Checker", node: ast.AST) -> Iterator[None]:
    checker.heap.unrolling.append(checker.site(node))
    try:
        yield
    finally:
        checker.heap.unrolling.pop()


def unrolled_list(checker: "Checker", node: ast.ListComp | ast.GeneratorExp) -> Expr:
    numbers = count()

    def gathered(clauses: list[ast.comprehension]) -> list[Expr]:
        """Lists, to be joined."""
        if not clauses:
            return [checker.display(node, [contained(checker, node.elt, next(numbers))])]
        if (passes := _passes(checker, clauses[0].target, clauses[0].iter)) is None:
            checker.heap.needs.rolled.add(checker.site(node))
            raise FollowOnError  # the next check keeps it a loop
        lists = []
        for pairs in passes:
            with checker.naming(_names(checker, pairs)):
                lists += kept(clauses[0].ifs, clauses[1:])
        return lists

    def kept(tests: list[ast.expr], clauses: list[ast.comprehension]) -> list[Expr]:
        if not tests:
            return gathered(clauses)
        test = checker.condition(tests[0])
        if test.is_constant:
            return kept(tests[1:], clauses) if checker.value(test) else []
        with checker.capture() as statements:
            items = joined(kept(tests[1:], clauses))
        return [
            checker.held(node, checker.choose(node, test, (statements, items), ([], joined([]))))
        ]

    def joined(lists: list[Expr]) -> Expr:
        if all(isinstance(each, Op) and each.name == "list" for each in lists):
            return checker.display(node, [item for each in lists for item in each.parts])
        return reduce(lambda a, b: checker.held(node, checker.arithmetic("+", node, a, b)), lists)

    with _unrolling(checker, node):
        return joined(gathered(node.generators))


def unroll_loop(checker: "Checker", node: ast.For) -> bool:
    """Whether it could. A loop that assigns its own variable, or has an else, stays a loop."""
    frame, own = checker.frame, count_bindings([ast.Expr(node.target)])
    if node.orelse or own.keys() & {*count_bindings(node.body), *frame.names}:
        return False
    if (passes := _passes(checker, node.target, node.iter)) is None:
        return False
    end = checker.number("label")
    with checker.capture() as body, _unrolling(checker, node):
        for pairs in passes:
            if frame.is_reachable:
                frame.names = frame.names | _names(checker, pairs)
                body += checker.loop_body(node.body, end)
    checker.merge([frame.names] * frame.is_reachable + frame.exits.get(end, []))
    frame.names = {name: known for name, known in frame.names.items() if name not in own}
    checker.out += checker.scoped(end, tuple(body))
    return True
