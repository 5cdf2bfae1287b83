"""Lists in the state whose length changes.

Between turns such a list is padded to the most that it can hold, and a second variable has its
length. Each turn cuts the padding off first, so the back ends see only lists of fixed length.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from oddsmith.errors import Place
from oddsmith.frontend.context import NEW_KINDS, Context
from oddsmith.frontend.effects import nodes_in
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Const,
    Each,
    Expr,
    Op,
    Require,
    Var,
    walk,
    whole,
)
from oddsmith.ir.types import LABEL, WHOLE, list_of


@dataclass(frozen=True)
class Growing:
    room: int
    length: Var

    def items(self, padded: Var) -> Expr:
        return Op(padded.type, "slice", (padded, whole(0), self.length, whole(1)))

    def padding(self, checker: Context, node: ast.AST, var: Var, place: Place | None) -> Block:
        """The statements that end `setup` and each turn."""
        blank = Const(list_of(LABEL), ("",)) if var.type.element == LABEL else _ZERO
        blank = replace(blank, type=var.type) if var.type.element.parts else blank
        unused = checker.op("-", node, whole(self.room), self.length)
        blanks = checker.op("repeat", node, blank, unused)
        filled = checker.op("concatenate", node, var, blanks)
        name = var.name if place else "xs"  # a part of a record or a row has no name in the rules
        message = (
            f"{var.name!r} has more than {self.room} items, and the state has no room for more. "
            f"Give the lists more room with a line in 'setup': assert len({name}) <= "
            f"{4 * self.room}{'' if place else ', for any list xs'}. Or keep only a count."
        )
        if var.name in checker.unordered.discards:
            filled = checker.op(
                "concatenate", node, checker.op("drop_highest", node, var, whole(0)), blanks
            )
        return (
            Assign(self.length, checker.op("len", node, var), place),
            Require(checker.op("<=", node, self.length, whole(self.room)), message, place),
            Assign(var, checker.op("slice", node, filled, whole(0), whole(self.room), whole(1))),
        )


_ZERO = Const(list_of(WHOLE), (0,))


def varies(
    checker: Context, var: Var, starts: dict[str, int], ends: dict[str, int], turn: Block
) -> bool:
    """Where the length is not plain, a list that version 1 could hold is taken to keep it."""
    if var.name not in starts or var.name in checker.witnessed:
        return True
    if any(
        r.is_arena and var.name in r.variables.values() for r in checker.heap.referents.values()
    ):
        return True  # Its length in `starts` counts the slots that are freed.
    if var.name in ends:
        return ends[var.name] != starts[var.name]
    if var.type.element.parts or not (var.type.element.is_whole and starts[var.name]):
        return True
    if checker.language < NEW_KINDS:  # These rules were stored by a run in which it kept it.
        return False
    is_new = var.name in checker.resized
    return is_new or set(changes_of(var, turn)) - {"keeps"} in ({"grows"}, {"shrinks"})


def sized_by_chance(turn: list[ast.stmt], assignments: Counter[str]) -> Iterator[str]:
    """The names that a turn gives only a filtered list, or as many dice as it works out."""
    for node in nodes_in(turn):
        match node:
            case ast.Assign(_, ast.ListComp(_, [clause])) if _omits_one(clause):
                pass
            case ast.Assign([ast.Name(name)], ast.ListComp(_, [ast.comprehension(ifs=[_, *_])])):
                yield from [name] * (assignments[name] == 1)
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("dice" | "draw"), [count, _])):
                read = {n.id for n in ast.walk(count) if isinstance(n, ast.Name)} - {name}
                yield from [name] * (assignments[name] == 1 and bool(read & assignments.keys()))


def _omits_one(clause: ast.comprehension) -> bool:
    """Whether it is like `for p in range(4) if p != dealer`, which gives as many every time."""
    match clause:
        case ast.comprehension(
            ast.Name(item),
            ast.Call(ast.Name("range")),
            [ast.Compare(ast.Name(left), [ast.NotEq()], [ast.Name(right)])],
        ):
            return item in (left, right)
    return False


def changes_of(var: Var, turn: Block) -> list[str]:
    return [_change(var, s.value) for s in walk(turn) if isinstance(s, Assign) and s.var == var]


def _change(var: Var, value: Expr) -> str:
    """What assigning the value does to the list's length."""
    match value:
        case Op(name="replace" | "drop_highest", args=(items, *_)) if items == var:
            return "keeps"
        case Op(name="without" | "slice", args=(items, *_)) if items == var:
            return "shrinks"
        case Op(name="concatenate", args=args) if var in args:
            return "grows"
        case Op(name="drop_highest", args=(Op(name="kinds", args=(items,)), _)):  # a set's `add`
            return "grows" if var.type.role and _change(var, items) == "grows" else "replaces"
        case Each(clauses=(clause,)) if clause.items == var:
            return "keeps" if clause.condition == TRUE else "shrinks"
    return "replaces"
