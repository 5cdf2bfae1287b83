"""Finds the variables that a loop which is sure to run leaves for the statements after it."""

import ast

from oddsmith.frontend.context import Context
from oddsmith.frontend.effects import count_bindings, nodes_in, reads_in
from oddsmith.ir.nodes import Expr, Var


def carried_out(
    checker: Context,
    loop: ast.For,
    items: Expr,
    before: dict[str, Expr],
    tails: list[dict[str, Expr]],
) -> dict[str, Var]:
    """Those that only its body assigns. `tails` has the names wherever a pass can end."""
    frame = checker.frame
    if not (tails and items.is_constant):
        return {}
    inside, anywhere = count_bindings(loop.body), count_bindings(frame.body)
    after = {name for name in reads_in(frame.body) if name.lineno > (loop.end_lineno or 0)}
    for node in nodes_in(frame.body):  # inside these, a name may mean something else
        if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp):
            own = set(count_bindings([ast.Expr(clause.target) for clause in node.generators]))
        elif isinstance(node, ast.Lambda):
            own = {argument.arg for argument in node.args.args}
        else:
            continue
        after -= {name for name in reads_in([node]) if name.id in own}
    later = {name.id for name in after}
    found = {}
    for name, known in tails[0].items():
        is_wanted = name in later and name not in before and 0 < inside[name] == anywhere[name]
        if is_wanted and isinstance(known, Var) and known.name in checker.types:
            var = checker.stored(known.name)
            is_plain = "#" not in var.name and var.name not in checker.holders
            is_plain &= var.type.is_single or var.type.is_flat_list
            if is_plain and all(name in tail for tail in tails):
                found[name] = var
    return found if found and checker.value_if_defined(items) else {}
