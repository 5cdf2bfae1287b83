"""Rewrites a `return` or a `continue` that ends the turn, by moving the rest into a branch."""

import ast
from copy import deepcopy


def with_early_ends(body: list[ast.stmt]) -> list[ast.stmt]:
    """One inside a loop, or one that only some paths of a branch reach, sets a flag instead."""
    if not any(_can_end(node, is_in_loop=False) for node in body):
        return body
    body = [_flag(body[0], False), *_block(deepcopy(body), is_in_loop=False)]
    return ast.fix_missing_locations(ast.Module(body, [])).body


def _is_end(node: ast.stmt, is_in_loop: bool) -> bool:
    is_return = isinstance(node, ast.Return) and node.value is None
    return is_return or (isinstance(node, ast.Continue) and not is_in_loop)


def _can_end(node: ast.stmt, is_in_loop: bool) -> bool:
    if isinstance(node, ast.If | ast.For | ast.While):
        is_inside = is_in_loop or not isinstance(node, ast.If)
        return any(_can_end(inner, is_inside) for inner in node.body) or any(
            _can_end(inner, is_in_loop) for inner in node.orelse
        )
    return _is_end(node, is_in_loop)


def _flag(place: ast.stmt, is_set: bool) -> ast.stmt:
    flag = ast.Name("_turn_is_over", ast.Store())
    return ast.copy_location(ast.Assign([flag], ast.Constant(is_set)), place)


def _block(body: list[ast.stmt], is_in_loop: bool) -> list[ast.stmt]:
    for at, node in enumerate(body):
        if not _can_end(node, is_in_loop):
            continue
        leave: list[ast.stmt] = [ast.copy_location(ast.Break(), node)] * is_in_loop
        if not isinstance(node, ast.If | ast.For | ast.While):
            return [*body[:at], _flag(node, True), *leave]
        rest = body[at + 1 :]
        if isinstance(node, ast.If) and _is_end(node.body[-1], is_in_loop):
            node.orelse, rest = node.orelse + rest, []
        node.body = _block(node.body, is_in_loop or not isinstance(node, ast.If))
        node.orelse = _block(node.orelse, is_in_loop)
        is_over = ast.Name("_turn_is_over", ast.Load())
        after = ast.copy_location(ast.If(is_over, leave, _block(rest, is_in_loop)), node)
        return [*body[:at], node, *([after] if rest or leave else [])]
    return body
