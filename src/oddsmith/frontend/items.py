"""Checks assignments to an item of a list, a key of a table or a field of a record."""

import ast
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend import allocation, mappings, mixed, references
from oddsmith.frontend.context import need_whole
from oddsmith.frontend.new_keys import check_key, check_kind
from oddsmith.frontend.piles import is_pile, position
from oddsmith.frontend.referents import ITEMS, ROW, NeedsReferencesError, is_reference
from oddsmith.ir.nodes import Expr
from oddsmith.ir.types import LABEL, UNKNOWN, WHOLE, common_type

if TYPE_CHECKING:
    from oddsmith.frontend.statements import Checker

_Target = ast.Subscript | ast.Attribute


def store_item(checker: "Checker", target: _Target, value: Expr) -> None:
    owner, key = _owner_and_key(checker, target)
    check_key(checker, target.value, owner, key)
    _store(checker, target, owner, key, value)


def augment_item(
    checker: "Checker", node: ast.AST, target: _Target, operator: str, operand: ast.expr
) -> None:
    owner, key = _owner_and_key(checker, target)
    item = checker.index(target, owner, key)
    if item.type.role == ROW and operator in ("+", "*"):  # whoever shares the list sees the change
        row = checker.held(target, item)
        more = checker.expression(operand)
        changed = checker.arithmetic(operator, node, checker.listing(target, row), more)
        references.store(checker, target, row, ITEMS, changed)
        return
    item = checker.before_mutation(target, checker.listing(target, item))
    _store(
        checker,
        target,
        owner,
        key,
        checker.arithmetic(operator, node, item, checker.expression(operand)),
    )


def _owner_and_key(checker: "Checker", target: _Target) -> tuple[Expr, Expr]:
    if isinstance(target, ast.Attribute):
        key: ast.expr = ast.copy_location(ast.Constant(target.attr), target)
    elif isinstance(key := target.slice, ast.Slice):
        raise InputError("a slice takes only a plain =. Write xs[:2] = xs[:2] + ys.")
    owner, name = checker.reference(target.value), target.value
    if is_reference(owner) and not (
        isinstance(name, ast.Name)
        and name.id in checker.params
        and name.id not in checker.frame.names
    ):
        return checker.held(name, owner), checker.held(key, checker.sought(key))
    if not isinstance(name, ast.Name):
        raise NeedsReferencesError("only an item of a variable can be assigned, as in xs[i] = v.")
    if owner.type.key == UNKNOWN:
        raise NeedsReferencesError("this table has no keys, and cannot gain any here.")
    if owner.type.key is not None or is_reference(owner):
        checker.will_change(name.id, owner)
        wanted = checker.sought(key)
        check_kind(checker, name, owner, wanted)
        return owner, checker.key(owner, wanted)
    if owner.type.role:
        raise InputError("a set or a Counter has no items to assign. Use a table with every key.")
    if not owner.type.is_flat_list:
        error = InputError if owner.type.is_single else NeedsReferencesError
        raise error(f"{owner.type.describe()} cannot be changed by item. Use a list.")
    return owner, need_whole(checker.number_of(key), "an index")


def _store(checker: "Checker", target: _Target, owner: Expr, key: Expr, value: Expr) -> None:
    if mappings.is_mapping(owner):
        mappings.put(checker, target, owner, key, value)
        return
    if not value.type.is_single:
        if not checker.has_references:
            raise NeedsReferencesError(f"this item cannot become {value.type.describe()}.")
        current = checker.held(target, checker.index(target, owner, key))
        if is_reference(current) and not allocation.is_shared(checker, target, current, owner):
            allocation.overwrite(checker, target, current, value)
            return
        value = allocation.boxed(checker, target, value)
    if not is_reference(owner):
        assert isinstance(target.value, ast.Name)
        if owner.type.key is None or is_pile(owner):  # else it is a pile in the next pass
            checker.mutate(
                target, target.value.id, _with(checker, target, owner, key, value), resizes=False
            )
        else:
            value = mixed.beside(checker, target, value, owner.type.element)
            common_type([owner.type.element, value.type], "the table and the item")
    elif owner.type.role != ROW and key.is_constant:
        references.store(checker, target.value, owner, checker.value(key), value)
    else:
        changed = _with(
            checker, target, references.opened(checker, target.value, owner), key, value
        )
        if owner.type.role == ROW:
            references.store(checker, target.value, owner, ITEMS, changed)
        else:
            references.store_table(checker, target.value, owner, changed)


def _with(checker: "Checker", node: ast.AST, items: Expr, key: Expr, item: Expr) -> Expr:
    """The list or the table, with that item changed."""
    item = mixed.beside(checker, node, item, items.type.element)
    if items.type.key is None:
        if item.type == LABEL and items.type.element == WHOLE and not is_reference(item):
            items = mixed.held_as_mixed(checker, node, items)
        common_type([items.type, checker.display(node, [item]).type], "the list and the item")
        return checker.op("replace", node, items, need_whole(key, "an index"), item)
    common_type([items.type.element, item.type], "the table and the item")
    keys, values = (checker.op(part, node, items) for part in ("keys", "values"))
    at = (
        position(checker, node, items, key) if is_pile(items) else checker.position(node, keys, key)
    )
    return checker.op("table", node, keys, checker.op("replace", node, values, at, item))
