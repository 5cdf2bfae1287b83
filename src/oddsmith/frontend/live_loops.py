"""Rewrites a loop over a list that its body changes, so that it sees the change as in Python.

A `For` goes through the list as it was at the start. The rewritten loop reads each item by its
index when it reaches it, so the back ends need nothing more.
"""

import ast
from dataclasses import replace
from functools import reduce

from oddsmith.errors import InputError
from oddsmith.frontend.aliasing import changes_list, followed_names, loop_sees_change
from oddsmith.frontend.context import Context
from oddsmith.frontend.iteration import Part, Source, indexes, item_of
from oddsmith.frontend.syntax import mutated_name
from oddsmith.ir.nodes import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Scope,
    Statement,
    Var,
    target_of,
    walk,
    whole,
    with_blocks,
)
from oddsmith.ir.types import BOOLEAN, WHOLE

LIVE_LOOPS = 2
"""The first version of the language in which a loop sees changes to its list."""


def desugar_for(checker: Context, node: ast.For, loop: For) -> Block:
    """The statements that give a checked loop over one list its meaning in Python."""
    source = Source(node.iter, loop.value)
    if not _is_live(checker, node, [source]):
        return (loop,)
    return _by_index(checker, node, {source: loop.var}, loop.body, is_live=True)


def desugar_stream(checker: Context, node: ast.For, takers: dict[Part, Var], body: Block) -> Block:
    """The loop that gives each variable an item of its part, and then runs the body."""
    sources = [part for part in takers if isinstance(part, Source)]
    return _by_index(checker, node, takers, body, _is_live(checker, node, sources))


def _is_live(checker: Context, node: ast.For, sources: list[Source]) -> bool:
    """Whether the loop must see changes to its lists. One that must and cannot is refused."""
    sources = [source for source in sources if not _are_keys(checker, source)]
    if checker.problems.errors or checker.new_piles or not sources:
        return False
    _refuse_changes_by_calls(checker, node, sources)
    is_changed = loop_sees_change(node, checker.list_types, checker.functions)
    stale = [source.node for source in sources if _changes_generator(node, source.node)]
    if not is_changed and not stale:
        return False
    if checker.language < LIVE_LOOPS:
        checker.warnings[checker.place(node.iter)] = (
            "these results were stored when a loop did not see the changes that its body makes, "
            "so they may be wrong. Run the experiment again."
        )
        return False
    changed = {changes_list(part, checker.list_types) for part in ast.walk(node)}
    stale += [
        source.node
        for source in sources
        if not _is_variable(source) and followed_names(source.node, checker.functions) & changed
    ]
    if stale and isinstance(stale[0], ast.GeneratorExp):
        raise InputError(
            "the loop changes something that this generator reads. Use square brackets to make "
            "all its items first, or loop over the list itself.",
            checker.place(stale[0]),
        )
    if stale:
        raise InputError(
            "the loop changes a list that it may be going through. Write a loop for each list, or "
            "put list(...) around this to go through the items as they are at the start.",
            checker.place(stale[0]),
        )
    checker.language_needed = max(checker.language_needed, LIVE_LOOPS)
    return True


def _refuse_changes_by_calls(checker: Context, node: ast.For, sources: list[Source]) -> None:
    changed = checker.effects.changed_by_calls(node.body)
    for source in sources:
        if followed_names(source.node, checker.functions) & changed:
            raise InputError(
                "a function that the loop calls changes the list that it goes through. Put "
                "list(...) around this to go through the items as they are at the start.",
                checker.place(source.node),
            )


def _is_variable(source: Source) -> bool:
    """Whether it is a list's name, or the values of a pile."""
    match source.node:
        case ast.Name() | ast.Call(ast.Attribute(attr="values" | "items")):
            return isinstance(source.items, Var)
    return False


def _are_keys(checker: Context, source: Source) -> bool:
    """A table keeps its keys, whatever the loop does to its values."""
    type_ = checker.list_types.get(source.node)
    return source.items.is_constant or (type_ is not None and type_.key is not None)


def _changes_generator(loop: ast.For, generator: ast.expr) -> bool:
    """Whether the loop assigns a variable that this generator would, in Python, read later."""
    if not isinstance(generator, ast.GeneratorExp):
        return False
    at_once = set(ast.walk(generator.generators[0].iter))
    names = [n for n in ast.walk(generator) if isinstance(n, ast.Name) and n not in at_once]
    at_once |= {call.func for call in ast.walk(generator) if isinstance(call, ast.Call)}
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    assigned = set[str | None]()
    for node in (node for part in (loop.target, *loop.body) for node in ast.walk(part)):
        match node:
            case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
                assigned.add(name)
            case ast.Call():
                assigned.add(mutated_name(node))
    return any(name.id in assigned - own for name in names if name not in at_once)


def _by_index(
    checker: Context, node: ast.For, takers: dict[Part, Var], body: Block, is_live: bool
) -> Block:
    place, at = checker.place(node), checker.temporary(WHOLE)
    start: list[Statement] = []
    takes: list[Statement] = []
    sources: list[Source] = []
    ended: list[Expr] = []  # for each list, whether it has no item for this pass
    is_resized = False
    for part, var in takers.items():
        if not isinstance(part, Source):
            takes.append(Assign(var, item_of(checker, node, part, at), place))
            continue
        items, body, resizes = _followed(checker, part, body, start, is_live)
        sources.append(replace(part, items=items))
        is_resized |= resizes
        index: Expr = at
        length = checker.op("len", node, items)
        if part.is_reversed:  # Python counts down from the length at the start
            last, rest = checker.temporary(WHOLE), checker.op("-", node, length, whole(1))
            start.append(Assign(last, rest, place))
            index = checker.op("-", node, last, at)
            ended.append(checker.op("<", node, index, whole(0)))
        ended.append(checker.op(">=", node, index, length))
        takes.append(Assign(var, checker.op("index", node, items, index), place))
    if not is_resized:
        return (*start, For(at, indexes(checker, node, tuple(sources)), (*takes, *body), place))
    end = checker.number("label")
    stop = If(reduce(lambda a, b: checker.op("or", node, a, b), ended), (Leave(end),))
    advance = Assign(at, checker.op("+", node, at, whole(1)), place)
    passes = Loop((stop, *takes, advance, *body), place)
    return (*start, Assign(at, whole(0), place), Scope(end, (passes,)))


def _followed(
    checker: Context, source: Source, body: Block, start: list[Statement], is_live: bool
) -> tuple[Expr, Block, bool]:
    """The list to take items from, the body that keeps it current, and whether its length changes.

    What must run before the loop is added to `start`.
    """
    variable, place = source.items, checker.place(source.node)
    writes = [s for s in walk(body) if (var := target_of(s)) and var.name in variable.reads]
    is_followed = is_live and _is_variable(source)
    changes = [s for s in writes if is_followed and id(s) in checker.mutations]
    resizes = any(checker.mutations[id(s)].resizes for s in changes)
    if len(changes) == len(writes):
        return variable, body, resizes
    items = checker.temporary(variable.type)
    start.append(follow := Assign(items, variable, place))
    if changes:  # Once the name is bound to another list, the loop keeps the one that it had.
        is_bound = checker.temporary(BOOLEAN)
        start.append(Assign(is_bound, TRUE, place))
        after: dict[int, Statement] = {id(s): Assign(is_bound, FALSE, place) for s in writes}
        after |= {id(s): If(is_bound, (follow,)) for s in changes}
        body = _inserting(body, after)
    return items, body, resizes


def _inserting(block: Block, after: dict[int, Statement]) -> Block:
    """The block with a statement put after each one whose id is in `after`."""
    result: list[Statement] = []
    for statement in block:
        result.append(with_blocks(statement, lambda inner: _inserting(inner, after)))
        if id(statement) in after:
            result.append(after[id(statement)])
    return tuple(result)
