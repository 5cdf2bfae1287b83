"""Checks the methods that change a list. Each becomes an assignment of the whole list."""

import ast
from typing import TYPE_CHECKING

from oddsmith.errors import InputError
from oddsmith.frontend import mappings, mixed, sets
from oddsmith.frontend.allocation import contained
from oddsmith.frontend.builtins import sorted_list
from oddsmith.frontend.context import need, need_whole
from oddsmith.frontend.draws import draw_from, emit_roll
from oddsmith.frontend.new_keys import will_change_keys
from oddsmith.frontend.pairings import is_pure
from oddsmith.frontend.references import as_list, store
from oddsmith.frontend.referents import (
    COUNTS,
    ITEMS,
    MAPPING,
    RECORD,
    NeedsReferencesError,
    is_reference,
)
from oddsmith.frontend.syntax import MUTATORS
from oddsmith.ir.nodes import Expr, For, Require, Roll, Var, whole
from oddsmith.ir.types import common_type

if TYPE_CHECKING:
    from oddsmith.frontend.statements import Checker

_SET_TO_0 = "Set the value to 0, as in table[key] = 0: a weight of 0 is never drawn."
_SLICING = "assigning a slice"
_RESIZING = (*(MUTATORS.keys() - {"sort", "reverse", "shuffle"}), "deal", _SLICING)


def call_for_value(checker: "Checker", node: ast.Call, method: ast.Attribute) -> Expr:
    """The item that `pop` takes. No other of these methods has a value."""
    if method.attr != "pop":
        raise InputError(
            f"{method.attr} changes its list and gives no value. Put it on a line of its own, or "
            "make a new list: sorted(xs), xs[::-1], xs + [item]."
        )
    if (table := _table(checker, method.value)) is not None:
        return _pop_key(checker, node, method.value, table)
    name, items = _variable(checker, method)
    match node.args, node.keywords:
        case [], []:
            index: Expr = whole(-1)
        case [argument], []:
            index = need_whole(checker.number_of(argument), "pop")
        case _:
            raise _misuse("pop")
    message = "cannot pop from an empty list. Check its len() first."
    checker.out.append(Require(checker.truth(node, items), message, checker.place(node)))
    if name in checker.unordered.decks:
        item: Expr = emit_roll(checker, node, Roll(faces=items))
        index = checker.op("position", node, items, item)
    else:
        item = checker.held(node, checker.index(node, items, index))
    _put(checker, node, name, checker.op("without", node, items, index), resizes=True)
    return item


def _table(checker: "Checker", owner: ast.expr) -> Expr | None:
    """The table or record whose method is called, if it is one."""
    if not (is_pure(owner) and checker.frame.may_draw):
        return None
    with checker.capture():
        type_ = checker.reference(owner).type
    is_table = type_.key is not None or type_.role in (RECORD, MAPPING)
    return checker.reference(owner) if is_table or type_.role == COUNTS else None


def _pop_key(checker: "Checker", node: ast.Call, owner: ast.expr, table: Expr) -> Expr:
    if not mappings.is_mapping(table):
        raise will_change_keys(checker, owner, _SET_TO_0)
    if len(node.args) not in (1, 2) or node.keywords:
        raise InputError("pop cannot take these arguments. Write it as in table.pop(key).")
    key, *default = (checker.held(arg, checker.expression(arg)) for arg in node.args)
    return mappings.pop(checker, node, table, key, *default)


def _change_table(checker: "Checker", node: ast.Call, method: ast.Attribute, table: Expr) -> None:
    """`update` of named values is an assignment to each key. A Counter's `update` adds."""
    owner, is_counter = method.value, table.type.role == COUNTS
    match method.attr, node.args, node.keywords:
        case "update", [ast.Dict(keys, values)], [] if not is_counter:
            pass
        case "update", [], words if not is_counter:
            keys, values = [ast.Constant(w.arg) for w in words], [w.value for w in words]
        case _ if not mappings.is_mapping(table):
            raise will_change_keys(checker, owner, "Assign each value: table[key] = 0.")
        case "clear", [], []:
            return mappings.clear(checker, node, checker.held(node, table))
        case "update" | "subtract", [items], [] if is_counter or method.attr == "update":
            sign = "-" if method.attr == "subtract" else "+" * is_counter
            other = checker.expression(items)
            if not (other.type.key or other.type.role):
                other = checker.listed(items, other, "Counter")
            return mappings.update(checker, node, table, as_list(checker, node, other), sign)
        case _:
            raise _misuse(method.attr)
    targets = ast.Tuple([ast.Subscript(owner, key, ast.Store()) for key in keys if key])
    assignment = ast.copy_location(ast.Assign([targets], ast.Tuple(values)), node)
    checker.out += checker.block([ast.fix_missing_locations(assignment)])


def dealt_at_once(checker: "Checker", node: ast.ListComp | ast.GeneratorExp) -> Expr | None:
    """`[deck.pop() for _ in range(n)]` as one draw, if each card is taken at random."""
    match node:
        case ast.ListComp(
            ast.Call(ast.Attribute(ast.Name(name), "pop") as method),
            [ast.comprehension(_, ast.Call(ast.Name("range"), [count], []), [])],
        ) if name in checker.unordered.decks and "range" not in checker.functions:
            many = need_whole(checker.number_of(count), "range")
            return _dealt(checker, node, method, checker.op("max", node, many, whole(0)))
    return None


def dealt_from_list(checker: "Checker", node: ast.Call, deck: ast.expr, count: Expr) -> Expr:
    """`deal(count, deck)`."""
    if isinstance(deck, ast.Name) and deck.id in checker.params.keys() - checker.frame.names.keys():
        raise checker.copying(deck.id)
    return _dealt(checker, node, ast.Attribute(deck, "deal"), count)


def _dealt(checker: "Checker", node: ast.AST, method: ast.Attribute, count: Expr) -> Expr:
    owner, cards = _variable(checker, method)
    hand = draw_from(checker, node, Roll(faces=cards), count)
    card = checker.temporary(cards.type.element)
    with checker.capture() as body:
        left = checker.op("without", node, cards, checker.op("position", node, cards, card))
        _put(checker, node, owner, sets.with_role(left, cards.type.role), resizes=True)
    checker.out.append(For(card, hand, tuple(body), checker.place(node)))
    return hand


def store_slice(checker: "Checker", target: ast.Subscript, bounds: ast.Slice, new: Expr) -> None:
    """`xs[a:b] = ys`."""
    if bounds.step:
        raise InputError("a slice with a step cannot be assigned. Assign each item in a loop.")
    new = checker.held(target, checker.listed(target, new, "a slice"))
    owner, items = _variable(checker, ast.Attribute(target.value, _SLICING))
    start, stop = (
        checker.held(part, need_whole(checker.number_of(part), "a slice")) if part else None
        for part in (bounds.lower, bounds.upper)
    )
    head = checker.sliced(target, items, stop=start or whole(0))
    gone = checker.sliced(target, items, start, stop)
    end = checker.op("+", target, *(checker.op("len", target, part) for part in (head, gone)))
    changed = checker.arithmetic("+", target, head, new)
    changed = checker.arithmetic("+", target, changed, checker.sliced(target, items, end))
    _put(checker, target, owner, changed, resizes=True)


def call_as_statement(checker: "Checker", node: ast.Call, method: ast.Attribute) -> None:
    if method.attr == "pop":
        call_for_value(checker, node, method)
        return
    is_for_tables = method.attr in ("update", "subtract", "clear")
    if is_for_tables and (table := _table(checker, method.value)) is not None:
        _change_table(checker, node, method, table)
        return
    name, items = _variable(checker, method)
    if method.attr == "shuffle" and name in checker.unordered.decks:
        changed = checker.op("drop_highest", node, items, whole(0))
    else:
        changed = _changed(checker, node, method.attr, items)
    if items.type.role == sets.SET:
        changed = sets.with_role(changed, sets.SET)
    _put(checker, node, name, changed, resizes=method.attr in _RESIZING)


def _variable(checker: "Checker", method: ast.Attribute) -> tuple[str | Expr, Expr]:
    """The list's name or the reference to it, and the list."""
    owner, frame = method.value, checker.frame
    if not (frame.may_draw or frame.game):
        raise InputError(
            f"{frame.title} cannot change a list. Read it with xs[-1] or sorted(xs), or change it "
            "in 'setup' or 'turn'."
        )
    items = checker.reference(owner)
    if is_reference(items):
        row = checker.held(owner, items)
        items = checker.listing(owner, row)
        return row, need(items, items.type.is_flat_list, method.attr, "a list")
    if items.type.kind == "list" and not (items.type.is_flat_list and _is_named(checker, owner)):
        raise NeedsReferencesError(
            f"{method.attr} changes a list that has a name of its own. Assign the list first, in "
            "a statement before this one."
        )
    need(items, items.type.is_flat_list, method.attr, "a list of numbers or labels")
    if items.type.role == sets.COUNTER:
        raise InputError("a Counter cannot change. Count again, or keep a table with every key.")
    if (
        not isinstance(owner, ast.Name)
        or (method.attr == "pop" and owner.id not in frame.popped)
        or items.reads & checker.clause_variables
    ):
        raise InputError(
            f"{method.attr} changes a list that has a name of its own. Assign the list first, in "
            "a statement before this one."
        )
    if method.attr in _RESIZING and isinstance(items, Var):
        checker.resized.add(items.name)
    return owner.id, items


def _is_named(checker: "Checker", owner: ast.expr) -> bool:
    """Whether it is a variable that holds a list of its own, and not the row of a loop."""
    known = checker.frame.names.get(owner.id) if isinstance(owner, ast.Name) else None
    return isinstance(owner, ast.Name) and not (isinstance(known, Var) and "#" in known.name)


def _put(checker: "Checker", node: ast.AST, owner: str | Expr, items: Expr, resizes: bool) -> None:
    if isinstance(owner, str):
        checker.mutate(node, owner, items, resizes)
    else:
        store(checker, node, owner, ITEMS, items)


def _changed(checker: "Checker", node: ast.Call, method: str, items: Expr) -> Expr:
    def with_item(before: Expr, argument: ast.expr) -> Expr:
        item = checker.display(node, [contained(checker, argument, 0)])
        item = mixed.fitted(checker, node, item, items.type)
        common_type([items.type, item.type], "the list and the item")
        return checker.arithmetic("+", node, before, item)

    match method, node.args, node.keywords:
        case "append", [item], []:
            return with_item(items, item)
        case "extend", [others], []:
            more = checker.listed(others, checker.expression(others), method)
            return checker.arithmetic("+", node, items, more)
        case "insert", [index, item], []:
            at = need_whole(checker.number_of(index), method)
            before = with_item(checker.sliced(node, items, stop=at), item)
            return checker.arithmetic("+", node, before, checker.sliced(node, items, start=at))
        case "remove", [item], []:
            at = checker.position(node, items, checker.sought(item))
            return checker.op("without", node, items, at)
        case "add", [item], []:
            return sets.set_of(checker, node, with_item(items, item))
        case "update", [others], []:
            more = checker.listed(others, checker.expression(others), method)
            return sets.combine(checker, "|", node, items, more)
        case "discard", [item], []:
            unwanted = checker.display(node, [checker.sought(item)])
            return sets.combine(checker, "-", node, items, unwanted)
        case "shuffle", [], []:
            return draw_from(checker, node, Roll(faces=items), checker.op("len", node, items))
        case "sort", [], words if {word.arg for word in words} <= {"key", "reverse"}:
            return sorted_list(checker, node, items)
        case "reverse", [], []:
            return checker.sliced(node, items, step=whole(-1))
        case "clear", [], []:
            return checker.display(node, [])
    raise _misuse(method)


def _misuse(method: str) -> InputError:
    return InputError(f"{method} cannot take these arguments. Write it as in {MUTATORS[method]}.")
