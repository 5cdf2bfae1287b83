"""Finds the def that a method or a property of an object stands for. See `classes`."""

import ast
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend.classes import CLASS, DATACLASS, method_calls
from oddsmith.frontend.references import targets_of
from oddsmith.frontend.referents import RECORD

if TYPE_CHECKING:
    from oddsmith.frontend.expressions import ExpressionChecker


def dispatched(checker: "ExpressionChecker", node: ast.AST) -> ast.Call | None:
    """None unless its owner is an object, as a list may have a method of the same name."""
    if not (calls := method_calls(node, checker.functions)):
        return None
    first = next(iter(calls.values()))
    if isinstance(name := first.args[0], ast.Name) and not checker.is_known(name.id):
        return None  # a module
    with checker.capture() as statements:
        owner = checker.reference(first.args[0])
        found = targets_of(checker, node, owner) if owner.type.role == RECORD else None
    checker.bound += statements
    if not found:  # A later pass knows the class.
        return first if found is not None or checker.is_unsettled(owner) else None
    marks = (r.constants.get(CLASS) or r.constants.get(DATACLASS) for r in found.values())
    classes = {mark.value for mark in marks if mark}
    if len(classes) > 1 and classes & calls.keys():
        raise InputError(
            f"this can be of the classes {' or '.join(sorted(classes))}. Use one class, with a "
            "field for its kind."
        )
    return calls.get(classes.pop()) if classes else None
